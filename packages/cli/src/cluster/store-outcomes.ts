import {
  getExpectedBounds,
  hadExpiringChangelog,
  hasOtherTopicId,
  isExpiryIntended,
  type NodePlan,
  type ResolvedConfig,
  type SourcePlan,
  type StorePlan,
  type SubtopologyPlan,
  type TopologyPlan,
} from '#core/internal'
import type { CommittedOffset, TopicPartition } from '#kafka'
import { findSource } from '../records/topic-decoders.ts'
import { quoteNames } from '../text-format.ts'

/** An input or changelog partition before a reset. */
export interface PartitionState extends TopicPartition {
  readonly topicId: string
  readonly start: number
  readonly end: number
  readonly committed: CommittedOffset | undefined
}

/** What the outcomes of a reset depend on. */
export interface ResetState {
  readonly config: ResolvedConfig
  readonly partitions: readonly PartitionState[]
  readonly moves: readonly (TopicPartition & { readonly offset: number })[]
  readonly keepsState: boolean
  /** The partition count of each sub-topology's existing state. */
  readonly stateCounts: ReadonlyMap<SubtopologyPlan, number | undefined>
}

/** The state of a store once the application has caught up after a reset. */
export interface StoreResetOutcome {
  readonly name: string
  readonly outcome: 'rebuilt' | 'rebuilt in part' | 'stays empty' | 'kept' | 'kept in part' | 'emptied'
  /** Why the reset discards rows for good. It then requires `--accept-data-loss`. */
  readonly dataLoss?: string | undefined
}

type Outcome = Omit<StoreResetOutcome, 'name'>

const isEmpty = ({ start, end }: PartitionState): boolean => start === end

/** Predicts each store's outcome from the records that its inputs and its changelog still have. */
export function computeStoreOutcomes(plan: TopologyPlan, state: ResetState): StoreResetOutcome[] {
  const computeOutcome = (store: StorePlan, subtopology: SubtopologyPlan): Outcome => {
    if (store.backing === 'none' && store.description.persistent) return { outcome: 'kept' }
    const changelog = new ChangelogState(plan, subtopology, store, state)
    return state.keepsState
      ? computeKeptOutcome(store, changelog)
      : computeRebuiltOutcome(plan, store, changelog, state)
  }
  return [
    ...plan.subtopologies.flatMap((subtopology) =>
      subtopology.stores.map((store) => ({ name: store.name, ...computeOutcome(store, subtopology) })),
    ),
    ...plan.globalStores.map(({ store }): StoreResetOutcome => ({ name: store.name, outcome: 'kept' })),
  ]
}

/** Compares a store's changelog with what the committed offsets of its tasks record about it. */
class ChangelogState {
  readonly exists: boolean
  readonly hasRecords: boolean
  /** The partitions that have lost records since their tasks last committed. */
  readonly corruptedPartitions: readonly number[]
  /** Whether the reset moves an offset of a corrupted partition's task, which makes that task accept the loss. */
  readonly isLossAccepted: boolean

  constructor(plan: TopologyPlan, subtopology: SubtopologyPlan, store: StorePlan, state: ResetState) {
    const { sources } = subtopology
    const taskCount = state.stateCounts.get(subtopology) ?? Number.POSITIVE_INFINITY
    const isInput = ({ topic }: TopicPartition): boolean => sources.includes(findSource(plan, topic)!)
    const logs = store.backing === 'changelog' ? state.partitions.filter(({ topic }) => topic === store.topic) : []
    const committed = state.partitions.filter(isInput).flatMap((input) => input.committed ?? [])
    const mayExpire = isExpiryIntended(state.config, store) || hadExpiringChangelog(store)
    const isCorrupted = (partition: number): boolean => {
      const offsets = committed.filter((offset) => offset.partition % taskCount === partition)
      const { start = 0, end = 0, topicId = '' } = logs.find((log) => log.partition === partition) ?? {}
      const expected = getExpectedBounds(
        store,
        offsets.map(({ metadata = '' }) => ({ metadata })),
        start,
      )
      const isRecreated = offsets.some(({ metadata }) => hasOtherTopicId(metadata, store.topic, topicId))
      return isRecreated || end < expected.end || (start > expected.start && !mayExpire)
    }
    const partitions =
      store.backing === 'changelog' ? new Set(committed.map(({ partition }) => partition % taskCount)) : []
    this.exists = logs.length > 0
    this.hasRecords = !logs.every(isEmpty)
    this.corruptedPartitions = [...partitions].filter(isCorrupted)
    this.isLossAccepted = state.moves.some(
      (move) => isInput(move) && this.corruptedPartitions.includes(move.partition % taskCount),
    )
  }
}

function computeKeptOutcome(store: StorePlan, changelog: ChangelogState): Outcome {
  const { exists, hasRecords, corruptedPartitions, isLossAccepted } = changelog
  if (corruptedPartitions.length === 0) return { outcome: exists || store.backing === 'source' ? 'kept' : 'emptied' }
  const dataLoss = `its changelog has lost records in partitions ${corruptedPartitions.join(', ')}, and the store files may be their last copy`
  return { outcome: hasRecords ? 'kept in part' : 'emptied', dataLoss: isLossAccepted ? dataLoss : undefined }
}

function computeRebuiltOutcome(
  plan: TopologyPlan,
  store: StorePlan,
  changelog: ChangelogState,
  { partitions, moves }: ResetState,
): Outcome {
  const sources = findStoreSources(
    store,
    plan.subtopologies.flatMap(({ nodes }) => nodes),
  )
  const inputs = partitions.filter(({ topic }) => sources.has(findSource(plan, topic)!))
  const getFirstOffset = ({ topic, partition, start }: PartitionState): number => {
    // A read-only store is restored from the start of its topic, whatever the committed offset is.
    if (store.backing === 'source') return start
    return moves.find((move) => move.topic === topic && move.partition === partition)?.offset ?? start
  }
  const missingTopics = [...sources]
    .flatMap(({ topics }) => (topics instanceof RegExp ? [] : topics))
    .filter((topic) => !inputs.some((input) => input.topic === topic))
  const hasLostRecords = ({ topic, topicId, start, end, committed }: PartitionState): boolean =>
    start > 0 || (committed?.offset ?? 0) > end || hasOtherTopicId(committed?.metadata, topic, topicId)
  const incompleteTopics = new Set([...missingTopics, ...inputs.filter(hasLostRecords).map(({ topic }) => topic)])
  const isComplete = incompleteTopics.size === 0 && inputs.every((input) => getFirstOffset(input) === 0)
  const readsRecords = inputs.some((input) => getFirstOffset(input) < input.end)
  const hasState = changelog.hasRecords || changelog.corruptedPartitions.length > 0
  const dataLoss =
    hasState && incompleteTopics.size > 0 ? `records of ${quoteNames(incompleteTopics)} have been deleted` : undefined
  return { outcome: isComplete ? 'rebuilt' : readsRecords ? 'rebuilt in part' : 'stays empty', dataLoss }
}

function findStoreSources({ name }: StorePlan, nodes: readonly NodePlan[]): Set<SourcePlan> {
  const findUpstreamSources = (startNodes: readonly NodePlan[]): SourcePlan[] => {
    const visitedNodes = new Set(startNodes)
    for (const node of visitedNodes)
      for (const candidate of nodes) if (isPredecessor(candidate, node)) visitedNodes.add(candidate)
    return [...visitedNodes].filter((node): node is SourcePlan => node.kind === 'source' && !node.internal)
  }
  const connectedProcessors = nodes.filter((node) => node.kind === 'processor' && node.stores.includes(name))
  // Streams that are joined with a table only read its store.
  const tableSources = connectedProcessors
    .map((processor) => findUpstreamSources([processor]))
    .filter((sources) => sources.every(({ isTable }) => isTable))
  return new Set(tableSources.length > 0 ? tableSources.flat() : findUpstreamSources(connectedProcessors))
}

function isPredecessor(upstream: NodePlan, downstream: NodePlan): boolean {
  if (upstream.kind !== 'sink') return upstream.children.includes(downstream.name)
  return (
    downstream.kind === 'source' &&
    downstream.internal &&
    (downstream.topics as readonly unknown[]).includes(upstream.topic)
  )
}
