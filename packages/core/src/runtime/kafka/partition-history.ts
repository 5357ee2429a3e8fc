import { StreamsError } from '#common'
import { isZeroTopicId, KafkaError, type TopicInfo } from '#kafka'
import type { StorePlan } from '../../topology/plan/plan-types.ts'
import type { MetadataEntry } from './metadata-topic.ts'

const ENTRY_TYPE = 'partitions'

/** What the metadata topic records about a global store's topic, or an external input of a sub-topology that has stores or writes a repartition topic. */
export interface PartitionHistory {
  readonly topicId: string
  /** The names of the sub-topology's stores. */
  readonly stores: readonly string[]
  /** It is 0 if no sub-topology with stores has read the topic. */
  readonly taskCount: number
  /** The partition counts that instances have seen with this `taskCount`, in ascending order. */
  readonly counts: readonly number[]
  /** Whether the topic has gained partitions since the application first read it, with any `taskCount`. */
  readonly hasGrown: boolean
  /** Set if a topic that feeds a store indirectly has grown to a count that is not a multiple, until that is accepted. */
  readonly isReordered?: true
}

/** Partition histories, by topic. */
export type PartitionHistories = ReadonlyMap<string, PartitionHistory>

/** Returns the partition histories among the entries of the metadata topic. */
export function decodePartitionHistories(entries: readonly MetadataEntry[]): Map<string, PartitionHistory> {
  return new Map(
    entries.flatMap(({ key, value }) => (key[0] === ENTRY_TYPE ? [[String(key[1]), value as PartitionHistory]] : [])),
  )
}

/** Returns the entries of the metadata topic that hold `histories`. */
export function encodePartitionHistories(histories: PartitionHistories): MetadataEntry[] {
  return Array.from(histories, ([topic, value]) => ({ key: [ENTRY_TYPE, topic], value }))
}

/** Returns the history of `topic`, unless it belongs to an earlier topic of the same name. */
export function findPartitionHistory(
  histories: PartitionHistories,
  topic: TopicInfo | undefined,
): PartitionHistory | undefined {
  const history = topic && histories.get(topic.name)
  if (!history) return undefined
  // Without topic ids, only a smaller partition count reveals that the topic was re-created.
  const isSameTopic = isZeroTopicId(history.topicId)
    ? topic.partitionCount >= history.counts.at(-1)!
    : history.topicId === topic.id
  return isSameTopic ? history : undefined
}

/**
 * Returns the number of partitions of the existing state of a sub-topology's `stores`: that of its changelogs, or else the recorded
 * task count of one of `inputTopics`. It is undefined for a sub-topology that is stateless or has never run.
 */
export function findStatePartitionCount(
  stores: readonly Pick<StorePlan, 'name' | 'backing' | 'topic'>[],
  inputTopics: readonly string[],
  topics: ReadonlyMap<string, TopicInfo>,
  histories: PartitionHistories,
): number | undefined {
  const changelog = stores.find(({ backing, topic }) => backing === 'changelog' && topics.has(topic))
  if (changelog) return topics.get(changelog.topic)!.partitionCount
  return inputTopics
    .map((topic) => findPartitionHistory(histories, topics.get(topic)))
    .find((history) => stores.some(({ name }) => history?.stores.includes(name)))?.taskCount
}

/**
 * Returns `previous` with the topic's current partition count. If there is no history, `hasState` says whether the
 * sub-topology has run before, in which case the partitions beyond `taskCount` may have been added since.
 */
export function updatePartitionHistory(
  previous: PartitionHistory | undefined,
  { name, id, partitionCount }: TopicInfo,
  { stores, taskCount, hasState }: Pick<PartitionHistory, 'stores' | 'taskCount'> & { readonly hasState: boolean },
): PartitionHistory {
  if (partitionCount < (previous?.counts.at(-1) ?? 0))
    throw new KafkaError('KAFKA_UNAVAILABLE', 'retriable', "A broker's partition count is outdated.", { topic: name })
  const assumedCounts = (previous || hasState) && taskCount < partitionCount ? [taskCount] : []
  const counts = [
    ...new Set([...(previous?.taskCount === taskCount ? previous.counts : assumedCounts), partitionCount]),
  ]
  return { topicId: id, stores, taskCount, counts, hasGrown: previous?.hasGrown || counts.length > 1 }
}

/**
 * Like `updatePartitionHistory`, for a global store or a sub-topology without stores, which fix no task count.
 * `isReordered` is set or kept only with `needsOrder`.
 */
export function updateStatelessHistory(
  previous: PartitionHistory | undefined,
  topic: TopicInfo,
  needsOrder: boolean,
): PartitionHistory {
  const { stores = [], taskCount = 0 } = previous ?? {}
  const base = previous ?? { topicId: topic.id, stores, taskCount, counts: [], hasGrown: false }
  const history = updatePartitionHistory(base, topic, { stores, taskCount, hasState: false })
  const isReordered = base.isReordered || topic.partitionCount % (base.counts.at(-1) ?? 1) !== 0
  return needsOrder && isReordered ? { ...history, isReordered: true } : history
}

/** Throws `PARTITIONS_CHANGED` if `isReordered` is set. Old partitions have then exchanged keys, so none can be read first. */
export function requireKeyOrder(topic: string, { counts, isReordered }: PartitionHistory): void {
  if (!isReordered) return
  const index = counts.findLastIndex((count, index) => index > 0 && count % counts[index - 1]! !== 0)
  throw new StreamsError(
    'PARTITIONS_CHANGED',
    `The topic went from ${counts[index - 1]} to ${counts[index]} partitions, which is not a multiple, so a key's records ` +
      'from before and after that can reach a store out of order. Adding more partitions does not help. The state and the ' +
      'offsets are intact. To accept that order, list the topic in unorderedTopics. Otherwise write the records to a new ' +
      'topic in the right order, and read that.',
    { topic },
  )
}

/** Whether every key stays with its task, and only moves to a descendant of its partition, when a topic grows. */
export function isValidGrowth(previousCount: number, count: number, taskCount: number): boolean {
  return previousCount % taskCount === 0 && count % previousCount === 0
}

/** Throws `PARTITIONS_CHANGED` if the topic has had a partition count with which keys changed their task or their order. */
export function requireValidHistory(topic: string, { counts, taskCount, stores }: PartitionHistory): void {
  const steps = counts[0]! > taskCount ? [taskCount, ...counts] : counts
  const index = steps.findIndex((count, index) => index > 0 && !isValidGrowth(steps[index - 1]!, count, taskCount))
  if (index < 0) return
  throw new StreamsError(
    'PARTITIONS_CHANGED',
    `The source topic went from ${steps[index - 1]} to ${steps[index]} partitions, and the state has ${taskCount}. Keys ` +
      'stay in order with their state only if each count is a multiple of the previous one and of the partitions of the ' +
      'state, so adding more partitions does not help. The state and the offsets are intact. To continue with them, ' +
      `add a repartition with partitionCount ${taskCount} directly after the source, and keep the names of the stores. ` +
      "A key's records from before and after the change can then be processed out of order.",
    { topic, store: stores[0] },
  )
}

/** Returns the partitions that can hold earlier records of the keys in `partition`, for any sequence of multiples. */
export function getAncestorPartitions(partition: number, counts: PartitionHistory['counts']): number[] {
  const ancestors = new Set<number>()
  for (const baseCount of counts) {
    for (let count = baseCount; count <= partition; count += baseCount)
      if (counts.at(-1)! % count === 0) ancestors.add(partition % count)
  }
  return [...ancestors]
}

/** Returns the partitions of a topic that the task `taskPartition` reads, in ascending order. */
export function getTaskPartitions(taskPartition: number, taskCount: number, partitionCount: number): number[] {
  const length = taskPartition < taskCount ? Math.ceil((partitionCount - taskPartition) / taskCount) : 0
  return Array.from({ length }, (_, index) => taskPartition + index * taskCount)
}
