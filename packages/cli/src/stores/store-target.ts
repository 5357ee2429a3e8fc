import {
  decodePartitionHistories,
  encodePartitionHistories,
  findPartitionHistory,
  getResetTarget,
  type PartitionHistories,
  requireCompleteRestore,
  resolveCurrentCounts,
  type SourcePlan,
  type StoreInspector,
  type StorePlan,
  TopicCatalog,
  type TopologyPlan,
  updatePartitionHistory,
} from '#core/internal'
import {
  type CommittedOffset,
  fetchResetOffsets,
  type OffsetRange,
  type PartitionOffset,
  type TopicPartition,
  type Writer,
} from '#kafka'
import { readAccessibleMetadataEntries, writeMetadataEntries } from '../cluster/metadata-entries.ts'
import { commitAsNonMember } from '../cluster/reset.ts'
import { fetchLogRanges, type Session } from '../cluster/session.ts'
import { createNotFoundError, createUsageError } from '../errors.ts'
import { StoreReader } from '../records/store-reader.ts'
import { type BoundTopology, fetchTopicLayout, getLoggedStores } from '../savepoints/layout.ts'
import { quoteName } from '../text-format.ts'

interface InputPartition extends TopicPartition {
  readonly source: SourcePlan
  readonly committed: CommittedOffset | undefined
}

/** A store with a changelog, and the state of its topics on the brokers. */
export interface StoreTarget {
  readonly topology: TopologyPlan
  readonly plan: StorePlan
  readonly inspector: StoreInspector
  readonly partitionCount: number
  /** The changelog's partitions. It is empty if the changelog does not exist. */
  readonly ranges: readonly OffsetRange[]
  /** The input partitions of the store's sub-topology, including those of repartition topics that do not exist yet. */
  readonly inputs: readonly InputPartition[]
  /** Whether the sub-topology has neither committed offsets nor changelog records. */
  readonly isNew: boolean
  /** The histories that the sub-topology's first start would record. */
  readonly firstHistories: PartitionHistories
}

/**
 * Looks up the store `name`. With `isolation` set to `uncommitted`, it waits for the outcome of open transactions,
 * and its ranges include them.
 */
export async function fetchStoreTarget(
  session: Session,
  boundTopology: BoundTopology,
  name: string,
  isolation: 'committed' | 'uncommitted',
): Promise<StoreTarget> {
  const { admin, offsets } = session
  const topology = boundTopology.plan
  const { plan, inspector, subtopology } = new StoreReader(session, topology, name, () => {})
  if (plan.backing === 'source')
    throw createUsageError(
      `The store ${quoteName(name)} is read-only. Its contents are those of the topic ${quoteName(plan.topic)}.`,
    )
  const layout = await fetchTopicLayout(session, boundTopology)
  const { topics } = layout
  const entries = await readAccessibleMetadataEntries(session)
  requireCompleteRestore(entries)
  const histories = decodePartitionHistories(entries)
  const counts = resolveCurrentCounts(topology, layout.getTopicNames, topics, histories)
  const partitionCount = topics.get(plan.topic)?.partitionCount ?? counts.taskCounts.get(subtopology)!
  if (partitionCount === 0)
    throw createNotFoundError(
      `No input topic of the store ${quoteName(name)} exists, so its partition count is unknown.`,
    )

  const listPartitions = (topic: string, length = 0): TopicPartition[] =>
    Array.from({ length }, (_, partition) => ({ topic, partition }))
  const changelogs = getLoggedStores(subtopology).flatMap(({ topic }) =>
    listPartitions(topic, topics.get(topic)?.partitionCount),
  )
  const ranges = await fetchLogRanges(admin, changelogs, isolation)
  if (isolation === 'uncommitted') await session.waitUntilStable(changelogs)
  const inputs: InputPartition[] = []
  const inputTopics = layout.inputs.filter((input) => input.subtopology === subtopology)
  for (const { topic, source } of inputTopics) {
    const partitions = listPartitions(topic, counts.byTopic.get(topic))
    const committed = topics.has(topic) ? await offsets.committed(partitions) : []
    inputs.push(...partitions.map((partition, index) => ({ ...partition, source, committed: committed[index] })))
  }
  const taskLayout = { stores: subtopology.stores.map(({ name }) => name), taskCount: partitionCount, hasState: false }
  const firstHistories = new Map(
    inputTopics
      .flatMap(({ topic, source }) => (source.internal ? [] : topics.get(topic)!))
      .map((info) => [info.name, updatePartitionHistory(findPartitionHistory(histories, info), info, taskLayout)]),
  )
  const isNew = ranges.every(({ end }) => end === 0) && inputs.every(({ committed }) => !committed)
  return {
    topology,
    plan,
    inspector,
    partitionCount,
    ranges: ranges.filter(({ topic }) => topic === plan.topic),
    inputs,
    isNew,
    firstHistories,
  }
}

/**
 * Creates the missing internal topics. For a new sub-topology, it also records the offsets and partition counts of a
 * first start. An instance would take state without them for a sign of expired offsets, or of inputs that have grown.
 */
export async function prepareFirstWrite(
  session: Session,
  writer: Writer,
  { topology, ranges, inputs, isNew, firstHistories }: StoreTarget,
): Promise<void> {
  const { admin, config } = session
  const catalog = new TopicCatalog(topology, config, admin)
  if (ranges.length === 0 || isNew) await catalog.refresh()
  if (!isNew) return
  if (await catalog.provisionMetadataTopic())
    await writeMetadataEntries(session, writer, encodePartitionHistories(firstHistories))
  const commits: PartitionOffset[] = []
  for (const [source, sourceInputs] of Map.groupBy(inputs, (input) => input.source)) {
    const target = getResetTarget(source, config)
    if (target === 'none') continue
    const partitions = sourceInputs.map(({ topic, partition }) => ({ topic, partition }))
    const offsets = await fetchResetOffsets(admin, partitions, target)
    commits.push(...partitions.map((partition, index) => ({ ...partition, offset: offsets[index]! })))
  }
  if (commits.length > 0) await commitAsNonMember(session, commits)
}
