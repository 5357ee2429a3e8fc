import type { SubtopologyPlan } from '../../topology/plan/plan-types.ts'

/** One partition of one sub-topology. */
export interface TaskRef {
  readonly subtopology: SubtopologyPlan
  readonly partition: number
}

/** Returns the name of a task, such as `0_3`. */
export function getTaskName({ subtopology, partition }: TaskRef): string {
  return `${subtopology.id}_${partition}`
}
