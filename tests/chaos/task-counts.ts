/** The task counts that an instance with standbys last reported. */
export interface TaskCounts {
  readonly tasks: number
  /** Counts only standbys with a low changelog lag. */
  readonly standbys: number
}

/** Reads the last line `share <tasks> <standbys>` of an instance's output. */
export function parseTaskCounts(lines: readonly string[]): TaskCounts {
  const [, tasks = 0, standbys = 0] = (lines.findLast((line) => line.startsWith('share ')) ?? '').split(' ').map(Number)
  return { tasks, standbys }
}

const sumField = (instanceCounts: readonly TaskCounts[], field: keyof TaskCounts): number =>
  instanceCounts.reduce((sum, taskCounts) => sum + taskCounts[field], 0)

/** Whether every task runs. Each of `subtopologyCount` sub-topologies has one task per partition. */
export function hasAllTasks(
  instanceCounts: readonly TaskCounts[],
  partitions: number,
  subtopologyCount: number,
): boolean {
  return sumField(instanceCounts, 'tasks') === subtopologyCount * partitions
}

/** Whether every task is running and has `replicas` standbys, and the tasks are evenly distributed. */
export function isBalanced(
  instanceCounts: readonly TaskCounts[],
  partitions: number,
  replicas: number,
  subtopologyCount = 2,
): boolean {
  const counts = instanceCounts.map(({ tasks }) => tasks)
  const maxDifference = partitions % instanceCounts.length === 0 ? 0 : subtopologyCount
  return (
    hasAllTasks(instanceCounts, partitions, subtopologyCount) &&
    sumField(instanceCounts, 'standbys') ===
      sumField(instanceCounts, 'tasks') * Math.min(replicas, instanceCounts.length - 1) &&
    Math.max(...counts) - Math.min(...counts) <= maxDifference
  )
}
