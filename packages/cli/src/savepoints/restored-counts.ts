import { StreamsError } from '#common'
import { type PartitionCounts, resolvePartitionCounts, type SubtopologyPlan } from '#core/internal'
import { quoteName, quoteNames } from '../text-format.ts'
import type { BoundTopology, TopicLayout } from './layout.ts'
import { createRestoreError, type NameMapping } from './name-mapping.ts'

/** Returns the saved task count of each sub-topology that has a saved store. Throws if its stores disagree. */
export function findSavedTaskCounts({ plan }: BoundTopology, names: NameMapping): Map<SubtopologyPlan, number> {
  const savedTaskCounts = new Map<SubtopologyPlan, number>()
  for (const subtopology of plan.subtopologies) {
    const stores = subtopology.stores.flatMap(({ name }) => names.stores.get(name) ?? [])
    const [count, otherCount] = new Set(stores.flatMap(({ files }) => files?.length ?? []))
    if (otherCount !== undefined)
      throw createRestoreError(
        `The stores ${quoteNames(stores.map(({ name }) => name))} are now in one sub-topology, but were saved with ${count} and ${otherCount} partitions.`,
      )
    if (count !== undefined) savedTaskCounts.set(subtopology, count)
  }
  return savedTaskCounts
}

/** Returns undefined if no new application could run on these inputs, such as joined ones that grew from 2 to 4 and 6. */
function resolveNewCounts(...parameters: Parameters<typeof resolvePartitionCounts>): PartitionCounts | undefined {
  try {
    return resolvePartitionCounts(...parameters)
  } catch (error) {
    if (error instanceof StreamsError && error.code === 'NOT_COPARTITIONED') return undefined
    throw error
  }
}

/** Gives a sub-topology the task count of a new application if that is a multiple of the saved one, and else the saved one. */
export function resolveRestoredCounts(
  { plan }: BoundTopology,
  { inputs, topics, getTopicNames }: TopicLayout,
  names: NameMapping,
  savedTaskCounts: ReadonlyMap<SubtopologyPlan, number>,
  keepsTasks: boolean,
): PartitionCounts {
  const existingCounts = new Map(
    inputs.flatMap(({ topic, source }) =>
      source.internal ? [] : [[topic, topics.get(topic)!.partitionCount] as const],
    ),
  )
  const newCounts = keepsTasks ? undefined : resolveNewCounts(plan, getTopicNames, existingCounts)
  const selectCount = (savedCount: number, newCount: number | undefined): number =>
    newCount && newCount % savedCount === 0 ? newCount : savedCount
  for (const { topic } of plan.repartitions) {
    const savedCount = names.inputs.get(topic)?.offsets.length
    if (savedCount !== undefined && selectCount(savedCount, newCounts?.byTopic.get(topic)) === savedCount)
      existingCounts.set(topic, savedCount)
  }
  const taskCounts = new Map(
    Array.from(savedTaskCounts, ([subtopology, savedCount]) => [
      subtopology,
      selectCount(savedCount, newCounts?.taskCounts.get(subtopology)),
    ]),
  )
  const counts = resolvePartitionCounts(plan, getTopicNames, existingCounts, (subtopology) =>
    taskCounts.get(subtopology),
  )
  for (const [subtopology, taskCount] of taskCounts) {
    const inputCounts = getTopicNames(subtopology).map((topic) => counts.byTopic.get(topic)!)
    if (
      counts.taskCounts.get(subtopology) === taskCount &&
      inputCounts.every((count) => count < taskCount || count % taskCount === 0)
    )
      continue
    throw createRestoreError(
      `The store ${quoteName(subtopology.stores[0]!.name)} was saved with ${savedTaskCounts.get(subtopology)} partitions, but its inputs ` +
        `${quoteNames(getTopicNames(subtopology))} have ${inputCounts.join(', ')}. They need a multiple of the saved count.`,
    )
  }
  return counts
}
