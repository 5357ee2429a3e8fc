import { abortable } from '#common'
import type { CursorOptions, Fetcher, OffsetLookups, PartitionBatch, RawRecord } from '#kafka'
import { PartitionCursor } from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'
import { unescapeRecord } from '../../task/escape.ts'
import type { TaskInput } from '../../task/options.ts'
import type { LocalStore } from '../state/local-store.ts'
import { requireCompleteChangelog } from './changelog-bounds.ts'
import { requireSameChangelog } from './topic-ids.ts'

/** The dependencies that all changelog readers of one kind share. */
export interface ChangelogReaderDependencies {
  readonly config: ResolvedConfig
  readonly offsets: OffsetLookups
  /** Undefined if the topology has no stores. */
  readonly fetcher: Fetcher | undefined
}

/** The store that a reader updates, and the partitions of the store's topic that it reads. */
export interface ChangelogReaderOptions extends Omit<CursorOptions, 'timeoutMs'> {
  readonly store: LocalStore
  /** One partition of a changelog, the task's partitions of a source topic, or all partitions for a global store. */
  readonly partitions: readonly number[]
  /** Schedules each synchronous step. Default: steps run immediately. */
  readonly throttle?: { run<T>(step: () => T): Promise<T> } | undefined
}

/** The start and end offsets of the partitions, in order, and the wall-clock time before they were requested. */
export interface LogBounds {
  readonly starts: readonly number[]
  readonly ends: readonly number[]
  readonly requestedAtMs: number
}

/** The values against which `seek` validates the store's checkpoint. */
export interface SeekOptions {
  /** The topic's id, or its generation if the brokers have no topic ids. */
  readonly changelogId: string
  /** The task's committed offsets, fetched before the bounds. */
  readonly committed?: readonly Pick<TaskInput, 'partition' | 'metadata'>[]
  /** The committed offsets, for a source-backed store. Default: the log end offsets. */
  readonly targetOffsets?: readonly number[] | undefined
  /** Skips the validation, for a store that tasks are already reading and that must not be wiped. */
  readonly isInUse?: boolean
}

/** Callbacks of a replay. If one throws, the replay rejects. */
export interface ReplayListener {
  /** Called in the same step as the write to the store, before it. */
  beforeApply?(): void
  /** Called in the same step as the write to the store, after it. */
  afterApply(records: readonly RawRecord[]): void
  /** Called in a separate step after every batch, including an empty one. The store may be committed here. */
  afterBatch(): void | Promise<void>
}

/**
 * Tracks a store's position in its changelog, and replays the changelog into the store. A restore replays to a fixed
 * end offset without a throttle; a standby replays indefinitely with one. A global store shares the positioning and
 * the checkpoints, and passes the records through its processor.
 *
 * Call `fetchBounds`, then `seek`, then `replay`.
 */
export class ChangelogReader {
  private readonly dependencies: ChangelogReaderDependencies
  private readonly options: ChangelogReaderOptions
  private changelogId = ''
  private positions: number[] = []
  private partitionIndex = 0
  /** The store contains every record that was written before this time. */
  private caughtUpAtMs = 0
  /** When the positions reach these end offsets, `caughtUpAtMs` advances to their request time. */
  private endSample: Omit<LogBounds, 'starts'> | undefined
  private cursor: PartitionCursor | undefined
  private isApplying = false
  private hasUnorderedRecords = false

  constructor(dependencies: ChangelogReaderDependencies, options: ChangelogReaderOptions) {
    this.dependencies = dependencies
    this.options = options
  }

  /** The offset of the next record to apply, for each partition. */
  get offsets(): readonly number[] {
    return this.positions
  }

  /** The offset of the next record to apply, in the selected partition. */
  get offset(): number {
    return this.positions[this.partitionIndex] ?? 0
  }

  /** Whether a write to the store has thrown, so that its contents are unknown. */
  get hasFailedWrite(): boolean {
    return this.isApplying
  }

  /** Whether the store contains only part of a sorted load, and so corresponds to no offset. */
  get isIncomplete(): boolean {
    return this.hasUnorderedRecords
  }

  /** Fetch the task's committed offsets first: the end offsets then cover all writes that those offsets caused. */
  async fetchBounds(): Promise<LogBounds> {
    const { config, offsets } = this.dependencies
    const { store, signal } = this.options
    const partitions = this.options.partitions.map((partition) => ({ topic: store.plan.topic, partition }))
    const requestedAtMs = config.clock.now()
    const [starts, ends] = await Promise.all([
      offsets.fetchStartOffsets(partitions, signal),
      offsets.fetchEndOffsets(partitions, signal),
    ])
    signal.throwIfAborted()
    return { starts, ends, requestedAtMs }
  }

  /**
   * Positions the reader at the store's checkpoint, and returns whether there is one. Wipes the store if the checkpoint
   * is invalid. Throws, and keeps the store, if the changelog was deleted or has lost records.
   */
  seek(bounds: LogBounds, { changelogId, committed = [], targetOffsets, isInUse }: SeekOptions): boolean {
    const { store } = this.options
    const { starts, ends, requestedAtMs } = bounds
    requireSameChangelog(store, changelogId, committed)
    const ranges = ends.map((end, index) => ({ start: starts[index]!, target: targetOffsets?.[index] ?? end, end }))
    if (store.plan.backing === 'changelog') {
      const changelog = { ...ranges[0]!, id: changelogId, partition: this.options.partitions[0]! }
      store.expectedLogStart = requireCompleteChangelog(store, changelog, committed)
    }
    const checkpoint = isInUse ? store.managed.checkpoint() : store.validateCheckpoint(changelogId, ranges)
    const savedOffsets = checkpoint?.partitionOffsets ?? [checkpoint?.offset ?? 0]
    const isAtEnd = ends.every((end, index) => store.isAtEndOffset(savedOffsets[index] ?? 0, end))
    this.changelogId = changelogId
    this.positions = starts.map((start, index) => Math.max(savedOffsets[index] ?? 0, start))
    this.caughtUpAtMs = checkpoint && !isAtEnd ? checkpoint.caughtUpAtMs : requestedAtMs
    this.recordEndOffsets(ends, requestedAtMs)
    return checkpoint !== undefined
  }

  /** Records a sample of the end offsets, unless an earlier sample has not been reached yet. */
  recordEndOffsets(ends: readonly number[], requestedAtMs: number): void {
    this.endSample ??= { ends, requestedAtMs }
  }

  /** Advances the caught-up time if the store has reached the sampled end offsets. */
  updateCaughtUpTime(): void {
    if (!this.endSample?.ends.every((end, index) => this.positions[index]! >= end)) return
    this.caughtUpAtMs = Math.max(this.caughtUpAtMs, this.endSample.requestedAtMs)
    this.endSample = undefined
  }

  /** Sets the caught-up time to now, for a caller that has observed a lag of 0. */
  markCaughtUp(): void {
    this.caughtUpAtMs = this.dependencies.config.clock.now()
  }

  /** Whether compaction may have removed a tombstone whose key the store still contains. */
  mayHaveMissedTombstones(): boolean {
    return this.options.store.isPastTombstoneRetention(this.caughtUpAtMs)
  }

  /** Selects the element of `partitions` that `replay` reads. Default: the first. */
  selectPartition(index: number): void {
    this.partitionIndex = index
  }

  /** Applies the records from the current offset to `endOffset`, which may be infinite. */
  async replay(endOffset: number, listener: ReplayListener): Promise<void> {
    for await (const { records, position } of this.readBatches(endOffset)) {
      if (position > this.offset) await this.apply(records, position, listener)
      await this.runStep(() => listener.afterBatch())
    }
  }

  /** Yields the unescaped records from the current offset to `endOffset`, without applying them. */
  async *readBatches(endOffset: number): AsyncGenerator<PartitionBatch> {
    const { store, partitions } = this.options
    const range = {
      topic: store.plan.topic,
      partition: partitions[this.partitionIndex]!,
      start: this.offset,
      end: endOffset,
    }
    this.cursor = new PartitionCursor(this.dependencies.fetcher!, [range], this.options)
    for await (const batch of this.cursor) yield { ...batch, records: batch.records.map(unescapeRecord) }
  }

  /** Makes a read in progress yield a batch, which is empty if no records are available. */
  wake(): void {
    this.cursor?.wake()
  }

  /** Writes records to the store. `position` is the offset after them, or undefined for part of a sorted load. */
  async apply(records: readonly RawRecord[], position: number | undefined, listener: ReplayListener): Promise<void> {
    const { store, signal } = this.options
    const pendingSerdes = store.managed.ready(records)
    if (pendingSerdes) await abortable(pendingSerdes, signal)
    await this.runStep(() => {
      listener.beforeApply?.()
      this.isApplying = true
      store.managed.restore(records)
      this.isApplying = false
      this.hasUnorderedRecords = position === undefined
      if (position !== undefined) this.positions[this.partitionIndex] = position
      listener.afterApply(records)
    })
  }

  /** Runs a synchronous step through the throttle, unless the signal has aborted by then. */
  async runStep<T>(step: () => T): Promise<T> {
    const { signal, throttle } = this.options
    const runUnlessAborted = (): T => {
      signal.throwIfAborted()
      return step()
    }
    return throttle ? throttle.run(runUnlessAborted) : runUnlessAborted()
  }

  /** Whether the saved checkpoint has another offset, or a stale caught-up time that a commit would advance. */
  isCheckpointOutdated(): boolean {
    const { store } = this.options
    const saved = store.managed.checkpoint()
    return saved?.offset !== this.offset || (store.isStale() && saved.caughtUpAtMs < this.caughtUpAtMs)
  }

  /** Commits the store with a checkpoint at `offset`. A global store passes 0, and the offset of each partition. */
  saveCheckpoint(offset: number, partitionOffsets?: number[]): void {
    const { changelogId, caughtUpAtMs } = this
    this.options.store.save({ changelogId, offset, caughtUpAtMs, ...(partitionOffsets && { partitionOffsets }) })
  }
}
