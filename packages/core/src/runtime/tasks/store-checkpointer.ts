import { monotonicNow } from '#common'
import type { CommittedOffset, TopicPartition } from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'
import { createTruncatedError } from '../restore/changelog-bounds.ts'
import { CheckpointSchedule } from '../state/checkpoint-schedule.ts'
import type { LocalStore } from '../state/local-store.ts'
import type { TaskStores } from '../state/task-stores.ts'

// Brokers expire the offsets of topics that the member is not subscribed to, by default after seven days.
const RECOMMIT_INTERVAL_MS = 60 * 60 * 1000

/** Returns the offset that a commit has reached in an input or a changelog, or undefined if it is unknown. */
export type OffsetLookup = (partition: TopicPartition) => number | undefined

/** Selects the store files that a task's commit includes, and saves them once Kafka has acknowledged that commit. */
export class StoreCheckpointer {
  /** The offsets of the commit in progress, which `save` records in each checkpoint. */
  inputOffsets: CommittedOffset[] = []
  private readonly config: ResolvedConfig
  private readonly stores: TaskStores
  private readonly partition: number
  private readonly topicIds: ReadonlyMap<string, string>
  private readonly inputs: readonly TopicPartition[]
  private readonly schedule: CheckpointSchedule
  private committedMs = Number.NEGATIVE_INFINITY
  private committedWatermarks = ''
  private selectedStores: readonly LocalStore[] = []

  constructor(
    config: ResolvedConfig,
    stores: TaskStores,
    partition: number,
    topicIds: ReadonlyMap<string, string>,
    inputs: readonly TopicPartition[],
  ) {
    this.inputs = inputs
    this.config = config
    this.stores = stores
    this.partition = partition
    this.topicIds = topicIds
    this.schedule = new CheckpointSchedule(config)
  }

  /** Whether the stores have changed, or the last commit is so old that its offsets must be renewed. */
  isCommitNeeded(isFinal: boolean): boolean {
    return (
      this.stores.hasUncommittedWrites() ||
      this.selectStores(isFinal).length > 0 ||
      monotonicNow(this.config.clock) - this.committedMs >= RECOMMIT_INTERVAL_MS ||
      this.stores.serializeWatermarks() !== this.committedWatermarks
    )
  }

  /** Selects the stores for `save`, and returns the changelogs whose end offsets it needs. */
  prepare(isFinal: boolean): TopicPartition[] {
    this.selectedStores = this.selectStores(isFinal)
    return this.stores.getChangelogPartitions(this.selectedStores)
  }

  /** Returns the bounds that a commit records for each changelog. Throws if one ends before the file's checkpoint. */
  getChangelogBounds(getEndOffset: OffsetLookup): Map<string, { start: number | undefined; end: number }> {
    const { partition } = this
    const loggedStores = this.stores.all.filter(({ plan }) => plan.backing === 'changelog')
    return new Map(
      loggedStores.map(({ plan, managed, expectedLogStart }) => {
        const savedOffset = managed.checkpoint()?.offset ?? 0
        const end = getEndOffset({ topic: plan.topic, partition }) ?? savedOffset
        if (end < savedOffset) throw createTruncatedError(plan, partition, end, savedOffset)
        return [plan.topic, { start: expectedLogStart, end }]
      }),
    )
  }

  /** Writes the cached rows of the selected stores to their files, without blocking the event loop. */
  async flush(signal: AbortSignal): Promise<void> {
    for (const store of this.selectedStores) {
      signal.throwIfAborted()
      await store.flush(signal)
    }
  }

  /** Commits each selected file atomically with its changelog offset. Skips a file whose offset is unknown. */
  save(getOffset: OffsetLookup, laggingTopics: readonly string[]): void {
    const { clock } = this.config
    this.committedMs = monotonicNow(clock)
    this.committedWatermarks = this.stores.serializeWatermarks()
    for (const store of this.selectedStores) {
      const { topic, backing } = store.plan
      const offset = backing === 'none' ? 0 : getOffset({ topic, partition: this.partition })
      if (offset === undefined && backing === 'changelog') continue
      // A source-backed store is behind its topic while its input has lag.
      const isBehind = backing === 'source' && laggingTopics.includes(topic)
      const caughtUpAtMs = (isBehind ? store.managed.checkpoint()?.caughtUpAtMs : undefined) ?? clock.now()
      const checkpoint = {
        changelogId: this.topicIds.get(topic) ?? '',
        offset: offset ?? 0,
        caughtUpAtMs,
        inputOffsets: this.inputOffsets,
      }
      const partitionOffsets = this.inputs.filter((input) => input.topic === topic).map((input) => getOffset(input)!)
      store.save(partitionOffsets.length > 1 ? { ...checkpoint, partitionOffsets } : checkpoint)
    }
  }

  /** Schedules the next checkpoint. `durationMs` is the time that saving took for all tasks of the commit. */
  recordDuration(durationMs: number): void {
    if (this.selectedStores.some(({ plan }) => plan.backing !== 'none')) this.schedule.recordCommit(durationMs)
  }

  /** Logged stores are saved only when a checkpoint is due, which limits disk writes. */
  private selectStores(isFinal: boolean): LocalStore[] {
    const { all } = this.stores
    // A final commit also saves unchanged stores, to record that they were still up to date.
    if (isFinal) return [...all]
    if (this.schedule.isDue()) return all.filter((store) => store.managed.isDirty() || store.isStale())
    return all.filter(({ plan, managed }) => plan.backing === 'none' && managed.isDirty())
  }
}
