import type { TopologyDescription } from '#core'
import {
  findPartitionHistory,
  findStatePartitionCount,
  getMetadataTopicName,
  getSkipsTopicName,
  isPlacementTopic,
  type TopologyPlan,
} from '#core/internal'
import {
  type CommittedOffset,
  fetchResetOffsets,
  KafkaError,
  type OffsetResetTarget,
  type PartitionOffset,
  type TopicInfo,
  type TopicPartition,
} from '#kafka'
import { CommandError, createUsageError } from '../errors.ts'
import { hasRepartitionSuffix } from '../input/topology-summary.ts'
import { findSource } from '../records/topic-decoders.ts'
import { formatSuggestion, quoteName, quoteNames } from '../text-format.ts'
import { readPartitionHistories } from './partition-histories.ts'
import { getInputTopics, listPartitions, type Session } from './session.ts'
import { computeStoreOutcomes, type PartitionState, type StoreResetOutcome } from './store-outcomes.ts'

/** An input's new position: the log's start or end, the committed offset, or a timestamp in milliseconds. */
export type ResetTarget = OffsetResetTarget | 'current'

/** The parameters of a reset. */
export interface ResetRequest {
  /** If undefined, inputs that are not in `byTopic` keep their offsets. */
  readonly defaultTarget: ResetTarget | undefined
  readonly targetsByTopic: ReadonlyMap<string, ResetTarget>
  readonly keepsState: boolean
  /** Moves only the partitions whose committed offset is missing or outside the log. */
  readonly movesOnlyInvalid: boolean
  readonly extraDeletions: readonly string[]
}

/** A new offset for one partition of an input. */
export interface OffsetMove extends PartitionOffset {
  readonly from: number | undefined
  readonly target: ResetTarget
  /** With `movesOnlyInvalid`, an upper bound on the unprocessed records in the log that the move skips. */
  readonly maxSkipped?: number
  /** With `movesOnlyInvalid`, an upper bound on the processed records that are read again. */
  readonly maxRepeated?: number
}

/** The changes that `executeReset` applies. */
export interface ResetPlan {
  readonly moves: readonly OffsetMove[]
  readonly deletions: readonly string[]
  /** The partitions of the repartition topics among the deletions. */
  readonly repartitionPartitions: readonly TopicPartition[]
  readonly stores: readonly StoreResetOutcome[]
  /** Named like internal topics of the application, but not in its topology. */
  readonly unreferencedTopics: readonly string[]
  readonly missingTopics: readonly string[]
  /** The topics of tables that have gained partitions, and that the reset would rebuild from. */
  readonly grownTables: readonly string[]
}

/**
 * Plans a reset, and changes nothing. Only the topics that the topology names are deleted: by its name alone,
 * `app-eu-counts-changelog` could belong to `app` or to `app-eu`.
 */
export async function planReset(
  session: Session,
  description: TopologyDescription,
  topology: TopologyPlan,
  request: ResetRequest,
): Promise<ResetPlan> {
  const { admin, applicationId } = session
  const { defaultTarget, targetsByTopic, keepsState, movesOnlyInvalid, extraDeletions } = request
  await assertGroupEmpty(session)
  const existingTopics = await admin.listTopics()
  const internalTopics = [
    ...description.internalTopics.map(({ name }) => name),
    getSkipsTopicName(applicationId),
    getMetadataTopicName(applicationId),
    ...existingTopics.filter((topic) => isPlacementTopic(applicationId, topic)),
  ]
  const inputs = description.subtopologies.flatMap((subtopology) =>
    getInputTopics(subtopology, description, existingTopics),
  )
  const externalTopics = [...new Set(inputs)].filter((topic) => !internalTopics.includes(topic))
  const usedTopics = new Set([...internalTopics, ...externalTopics, ...getReferencedTopics(description)])
  const unreferencedTopics = existingTopics
    .filter((topic) => hasInternalTopicName(topic, applicationId) && !usedTopics.has(topic))
    .sort()
  const invalidTopic = extraDeletions.find(
    (topic) => !unreferencedTopics.includes(topic) && !internalTopics.includes(topic),
  )
  if (invalidTopic !== undefined) {
    const candidates =
      unreferencedTopics.length === 0 ? 'There are none.' : `Those are ${quoteNames(unreferencedTopics)}.`
    throw createUsageError(
      `--also-delete takes only unused internal topics, and ${quoteName(invalidTopic)} is not one. ${candidates}`,
    )
  }
  const movableTopics = keepsState ? [...new Set(inputs)] : externalTopics
  const unknownTopic = [...targetsByTopic.keys()].find((topic) => !movableTopics.includes(topic))
  if (unknownTopic !== undefined)
    throw createUsageError(
      `--topic takes an input, and ${quoteName(unknownTopic)} is not one.${formatSuggestion(unknownTopic, movableTopics)}`,
    )

  const getTarget = (topic: string): ResetTarget | undefined => {
    if (targetsByTopic.has(topic) || defaultTarget === undefined) return targetsByTopic.get(topic)
    const source = findSource(topology, topic)!
    if (!keepsState) return source.isTable ? 'earliest' : defaultTarget
    // A repartition record has its input's timestamp, which does not show whether it was processed. The log start does:
    // only processed records are purged.
    if (movesOnlyInvalid) return source.internal && defaultTarget !== 'current' ? 'earliest' : defaultTarget
    // With `keepsState`, tables keep their rows and repartition topics keep their in-flight records.
    return defaultTarget === 'current' || !(source.isTable || source.internal) ? defaultTarget : undefined
  }
  const changelogs = topology.subtopologies.flatMap(({ stores }) =>
    stores.flatMap(({ backing, topic }) => (backing === 'changelog' ? topic : [])),
  )
  const topicInfos = await admin.describeTopics(
    [...inputs, ...changelogs].filter((topic) => existingTopics.includes(topic)),
  )
  const partitions = await fetchPartitionStates(session, topicInfos)
  const movablePartitions = partitions.filter((partition) => !movesOnlyInvalid || hasInvalidOffset(partition))
  const moves: OffsetMove[] = []
  for (const topic of movableTopics) {
    const topicPartitions = movablePartitions.filter((partition) => partition.topic === topic)
    for (const move of await planOffsetMoves(session, topicPartitions, getTarget(topic))) {
      const state = topicPartitions.find(({ partition }) => partition === move.partition)!
      moves.push(movesOnlyInvalid ? { ...move, ...computeErrorBounds(state, move.offset) } : move)
    }
  }
  const deletions = [...new Set([...(keepsState ? [] : internalTopics), ...extraDeletions])]
    .filter((topic) => existingTopics.includes(topic))
    .sort()
  const histories = keepsState ? new Map() : await readPartitionHistories(session)
  const stateCounts = new Map(
    topology.subtopologies.map((subtopology) => {
      const topics = inputs.filter((topic) => subtopology.sources.includes(findSource(topology, topic)!))
      return [subtopology, findStatePartitionCount(subtopology.stores, topics, topicInfos, histories)]
    }),
  )
  const isGrownTable = (topic: string): boolean => {
    const [source, info] = [findSource(topology, topic)!, topicInfos.get(topic)]
    if (!source.isTable || !info) return false
    const history = findPartitionHistory(histories, info)
    const stateCount = stateCounts.get(topology.subtopologies.find(({ sources }) => sources.includes(source))!)
    return history?.hasGrown || info.partitionCount > (history?.counts[0] ?? stateCount ?? info.partitionCount)
  }
  return {
    moves,
    deletions,
    repartitionPartitions: listPartitions(
      deletions.filter((topic) => inputs.includes(topic)),
      topicInfos,
    ),
    stores: computeStoreOutcomes(topology, { config: session.config, partitions, moves, keepsState, stateCounts }),
    unreferencedTopics: unreferencedTopics.filter((topic) => !extraDeletions.includes(topic)),
    missingTopics: externalTopics.filter((topic) => !topicInfos.has(topic)),
    grownTables: keepsState ? [] : externalTopics.filter(isGrownTable),
  }
}

async function fetchPartitionStates(
  { admin, offsets }: Session,
  topicInfos: ReadonlyMap<string, TopicInfo>,
): Promise<PartitionState[]> {
  const partitions = listPartitions([...topicInfos.keys()], topicInfos)
  if (partitions.length === 0) return []
  const [committed, starts, ends] = await Promise.all([
    offsets.committed(partitions),
    admin.startOffsets(partitions),
    admin.endOffsets(partitions, 'uncommitted'),
  ])
  return partitions.map((partition, i) => {
    const topicId = topicInfos.get(partition.topic)!.id
    return { ...partition, topicId, start: starts[i]!, end: ends[i]!, committed: committed[i] }
  })
}

function hasInvalidOffset({ committed, start, end }: PartitionState): boolean {
  return committed ? committed.offset < start || committed.offset > end : end > 0
}

/** Bounds the effect of replacing an invalid offset. The first unprocessed record is known only if the log starts later. */
function computeErrorBounds(
  { committed, start, end }: PartitionState,
  offset: number,
): Pick<OffsetMove, 'maxSkipped' | 'maxRepeated'> {
  const isAllUnprocessed = committed !== undefined && committed.offset < start
  return { maxSkipped: Math.max(0, offset - start), maxRepeated: isAllUnprocessed ? 0 : Math.max(0, end - offset) }
}

async function planOffsetMoves(
  session: Session,
  states: readonly PartitionState[],
  target: ResetTarget | undefined,
): Promise<OffsetMove[]> {
  if (states.length === 0 || target === undefined) return []
  const partitions = states.map(({ topic, partition }) => ({ topic, partition }))
  const committedOffsets = states.map(({ committed }) => committed?.offset)
  const targets = target === 'current' ? committedOffsets : await fetchTargetOffsets(session, partitions, target)
  return partitions.flatMap((partition, i) =>
    targets[i] === undefined ? [] : { ...partition, from: committedOffsets[i], offset: targets[i], target },
  )
}

/** Throws if the plan discards rows that cannot be rebuilt. */
export function requireNoDataLoss({ stores }: ResetPlan): void {
  const names = stores.flatMap(({ name, dataLoss }) => (dataLoss ? name : []))
  if (names.length === 0) return
  throw new CommandError(
    'RESET_LOSES_DATA',
    `Nothing was changed, because this reset would lose rows of ${quoteNames(names)} for good. To do it anyway, add --accept-data-loss.`,
  )
}

/** Throws if the plan rebuilds a table whose old partitions can hold outdated rows. */
export function requireNoGrownTables({ grownTables }: ResetPlan): void {
  if (grownTables.length === 0) return
  throw new CommandError(
    'RESET_LOSES_DATA',
    `Nothing was changed, because ${quoteNames(grownTables)} gained partitions, and a rebuilt table could contain outdated or deleted rows. ` +
      'To get more tasks and keep the state, restore a savepoint. To rebuild anyway, add --rebuild-grown-tables.',
  )
}

/** Executes a plan. After a partial failure, planning and executing again completes the reset. */
export async function executeReset(
  session: Session,
  { moves, repartitionPartitions, deletions }: ResetPlan,
): Promise<void> {
  await assertGroupEmpty(session)
  // Commit first: the broker rejects the commit if an instance has just joined, and then no topic is deleted. Omitting
  // the metadata resets stream time. A repartition topic's old offsets would skip records of the recreated topic.
  const commits = [
    ...moves.map(({ topic, partition, offset }) => ({ topic, partition, offset })),
    ...repartitionPartitions.map((partition) => ({ ...partition, offset: 0 })),
  ]
  // Only a rejected commit reveals the members of a streams group. Deleting the topic deletes this offset too.
  if (commits.length === 0 && deletions.length > 0) commits.push({ topic: deletions[0]!, partition: 0, offset: 0 })
  if (commits.length > 0) await commitAsNonMember(session, commits)
  for (const topic of deletions) await session.admin.deleteTopic(topic)
}

/** Commits offsets from outside the group. Throws `APPLICATION_RUNNING` if it has members. */
export async function commitAsNonMember(
  { offsets, applicationId }: Session,
  commits: CommittedOffset[],
): Promise<void> {
  try {
    await offsets.commit(commits)
  } catch (error) {
    if (!(error instanceof KafkaError && error.kind === 'rebalance')) throw error
    throw new CommandError(
      'APPLICATION_RUNNING',
      `Nothing was changed, because the broker rejected the commit: the group ${quoteName(applicationId)} has members, ` +
        'such as a Java application with group.protocol=streams. Stop every instance first.',
    )
  }
}

/** Throws `APPLICATION_RUNNING` if the application's group has members. */
export async function assertGroupEmpty({ admin, applicationId }: Session): Promise<void> {
  const { members, otherProtocol } = await admin.describeGroup(applicationId)
  if (otherProtocol !== undefined) {
    throw new CommandError(
      'APPLICATION_RUNNING',
      `The group ${quoteName(applicationId)} has members under the protocol ${quoteName(otherProtocol)}, as a Java ` +
        'application with that group.protocol does. Stop every instance first.',
    )
  }
  if (members.length === 0) return
  const hosts = quoteNames(new Set(members.map(({ host }) => host.replace(/^\//, ''))))
  throw new CommandError(
    'APPLICATION_RUNNING',
    `The group ${quoteName(applicationId)} still has members: ${members.length}, on ${hosts}. Stop every instance first. ` +
      'A crashed instance or a static member remains in the group until its session times out.',
  )
}

async function fetchTargetOffsets(
  { admin }: Session,
  partitions: TopicPartition[],
  target: OffsetResetTarget,
): Promise<number[]> {
  const offsets = await fetchResetOffsets(admin, partitions, target)
  if (typeof target !== 'number') return offsets
  // A timestamp can resolve to an offset inside an open transaction.
  const stableOffsets = await fetchResetOffsets(admin, partitions, 'latest')
  return offsets.map((offset, index) => Math.min(offset, stableOffsets[index]!))
}

function getReferencedTopics({ subtopologies, globalStores }: TopologyDescription): string[] {
  return [
    ...subtopologies.flatMap(({ nodes }) => nodes.flatMap((node) => (node.kind === 'sink' && node.topic) || [])),
    ...globalStores.flatMap(({ source }) => source.topics ?? []),
  ]
}

function hasInternalTopicName(topic: string, applicationId: string): boolean {
  const hasSuffix = hasRepartitionSuffix(topic) || /-(changelog|[0-9a-f]{12}-lead)$/.test(topic)
  return hasSuffix && topic.startsWith(`${applicationId}-`)
}
