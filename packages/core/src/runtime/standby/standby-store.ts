import type { Logger, SerialQueue } from '#common'
import { abortable, monotonicNow, notifyListener, redactError } from '#common'
import type { TopicPartition } from '#kafka'
import { estimateRecordBytes, isZeroTopicId, KafkaError } from '#kafka'
import { supportsSortedRestore } from '../../spi/sorted-restore.ts'
import { createMissingInputError, type TopicCatalog } from '../kafka/topic-catalog.ts'
import { ChangelogReader, type ChangelogReaderDependencies, type ReplayListener } from '../restore/changelog-reader.ts'
import { findCommittedGeneration } from '../restore/topic-ids.ts'
import { CheckpointSchedule } from '../state/checkpoint-schedule.ts'
import { INCOMPLETE, type LocalStore } from '../state/local-store.ts'
import { CommitLimit } from './commit-limit.ts'
import { RECORDS_PER_STEP, SortedLoad } from './sorted-load.ts'
import type { StandbyProgress, StandbyUpdateListener, SuspendReason } from './standby-listener.ts'
import type { StandbyThrottle } from './standby-throttle.ts'

const LAG_TTL_MS = 10_000

/** The dependencies that all standby stores of an instance share. */
export interface StandbyStoreDependencies extends ChangelogReaderDependencies {
  readonly catalog: TopicCatalog
  readonly throttle: StandbyThrottle
  readonly sortedLoads: SerialQueue
  readonly listener: StandbyUpdateListener
}

/** One attempt to replicate one partition of a store. */
export interface StandbyJob {
  readonly store: LocalStore
  readonly partition: number
  /** The inputs of the store's task. */
  readonly inputs: readonly TopicPartition[]
  readonly logger: Logger
  readonly signal: AbortSignal
}

const createRetentionExceededError = (): KafkaError =>
  new KafkaError('OFFSET_OUT_OF_RANGE', 'retriable', 'The standby is behind by more than delete.retention.ms.')

/**
 * Replicates one store's topic into its file. Every checkpoint is either valid for a restore or marked as incomplete.
 */
export class StandbyStore {
  private readonly dependencies: StandbyStoreDependencies
  private readonly job: StandbyJob
  readonly store: LocalStore
  readonly topicPartition: TopicPartition
  private readonly checkpoints: CheckpointSchedule
  private readonly commitLimit = new CommitLimit()
  private readonly reader: ChangelogReader
  private state: 'starting' | 'running' | 'stopped' = 'starting'
  private topicId = ''
  private targetOffset = 0
  private targetUpdatedAtMs = 0
  private maxTimestampMs = -1
  private isEmpty = false

  constructor(dependencies: StandbyStoreDependencies, job: StandbyJob) {
    this.dependencies = dependencies
    this.job = job
    this.store = job.store
    this.topicPartition = { topic: job.store.plan.topic, partition: job.partition }
    this.reader = new ChangelogReader(dependencies, {
      store: job.store,
      partitions: [job.partition],
      signal: job.signal,
      throttle: dependencies.throttle,
      maxBatchRecords: RECORDS_PER_STEP,
      // The active task of a source-backed store processes the records from its committed offset on.
      getOffsetLimit: this.isSourceBacked ? () => this.targetOffset : undefined,
    })
    this.checkpoints = new CheckpointSchedule(dependencies.config)
  }

  /** Whether a source topic serves as the store's changelog. */
  get isSourceBacked(): boolean {
    return this.store.plan.backing === 'source'
  }

  get isRunning(): boolean {
    return this.state === 'running' && !this.reader.hasFailedWrite
  }

  get progress(): StandbyProgress {
    const { offset } = this.reader
    return {
      ...this.topicPartition,
      store: this.store.plan.name,
      offset,
      endOffset: Math.max(offset, this.targetOffset),
    }
  }

  /** Undefined unless the store is running and its target offset was updated within `LAG_TTL_MS`. */
  get lag(): number | undefined {
    const isKnown = this.isRunning && monotonicNow(this.dependencies.config.clock) - this.targetUpdatedAtMs < LAG_TTL_MS
    return isKnown ? Math.max(0, this.targetOffset - this.reader.offset) : undefined
  }

  /** Whether a promotion would have to restore the whole changelog. */
  get needsFullRestore(): boolean {
    return this.isEmpty
  }

  /** The maximum applied timestamp, which approximates the task's stream time. */
  get streamTimeMs(): number {
    return this.maxTimestampMs
  }

  recordEndOffset(end: number, requestedAtMs: number): void {
    if (!this.isSourceBacked) this.recordTargetOffset(end)
    this.reader.recordEndOffsets([end], requestedAtMs)
    this.reader.wake()
  }

  /** Advances the target: the changelog's end offset, or the committed offset for a source-backed store. */
  recordTargetOffset(offset: number): void {
    this.targetOffset = Math.max(this.targetOffset, offset)
    this.targetUpdatedAtMs = monotonicNow(this.dependencies.config.clock)
    this.reader.wake()
  }

  /** Never resolves. */
  async run(): Promise<void> {
    await this.seek()
    this.notifyListener((listener) => listener.onUpdateStart?.(this.progress))
    if (this.shouldLoadSorted) await this.loadSorted()
    await this.reader.replay(Number.POSITIVE_INFINITY, this.replayListener)
  }

  /** Call it after aborting the signal. Commits the store, unless it has failed or is incomplete. */
  suspend(reason: SuspendReason): void {
    if (this.state !== 'running') return
    const canSave = this.isRunning && !this.reader.isIncomplete && reason !== 'failed'
    this.state = 'stopped'
    try {
      if (canSave) this.save()
    } catch (err) {
      this.job.logger.warn({ err: redactError(err), store: this.store.plan.name }, "Could not save a standby's store")
    }
    this.notifyListener((listener) => listener.onUpdateSuspended?.(this.progress, reason))
  }

  /**
   * Fetches the committed offsets, then the log's start and end offsets. Wipes the store if its checkpoint is invalid.
   */
  private async seek(): Promise<void> {
    const { catalog, offsets } = this.dependencies
    const { store, inputs, signal } = this.job
    const { topicPartition } = this
    const topicId = catalog.getTopicInfo(topicPartition.topic)?.id ?? ''
    const hasGeneration = !this.isSourceBacked && isZeroTopicId(topicId)
    const committed = (await offsets.fetchCommitted(inputs, signal)).flatMap((offset) =>
      offset ? { ...offset, metadata: offset.metadata ?? '' } : [],
    )
    const bounds = await this.reader.fetchBounds()
    const [start, end] = [bounds.starts[0]!, bounds.ends[0]!]
    const [currentId] = await offsets.fetchTopicIds([topicPartition], signal)
    signal.throwIfAborted()
    if (currentId !== topicId) throw createMissingInputError()
    const changelogId = hasGeneration ? findCommittedGeneration(topicPartition.topic, committed) : topicId
    if (changelogId === undefined)
      throw new KafkaError('NO_VALID_OFFSET', 'retriable', 'The task has not committed yet.')
    const committedOffset = committed.find((offset) => offset.topic === topicPartition.topic)?.offset ?? start
    const targetOffset = this.isSourceBacked
      ? committedOffset >= start && committedOffset <= end
        ? committedOffset
        : start
      : end
    const hasCheckpoint = this.reader.seek(bounds, { changelogId, committed, targetOffsets: [targetOffset] })
    await abortable(Promise.resolve(store.managed.prepare()), signal)
    signal.throwIfAborted()

    this.topicId = topicId
    this.isEmpty = !hasCheckpoint && start < targetOffset
    this.recordTargetOffset(targetOffset)
    this.state = 'running'
  }

  private get shouldLoadSorted(): boolean {
    const { plan, managed, directory } = this.store
    const exceedsRecoveryLag =
      this.targetOffset - this.reader.offset > this.dependencies.config.placement!.acceptableRecoveryLag
    return (
      this.isEmpty &&
      exceedsRecoveryLag &&
      plan.description.persistent &&
      directory !== undefined &&
      supportsSortedRestore(managed)
    )
  }

  private loadSorted(): Promise<void> {
    const { dependencies, job, store } = this
    return new SortedLoad({
      directory: store.directory!,
      reader: this.reader,
      listener: this.replayListener,
      logger: job.logger.child({ store: store.plan.name }),
      clock: dependencies.config.clock,
      signal: job.signal,
      sortedLoads: dependencies.sortedLoads,
      seek: () => this.seek().then(() => ({ from: this.reader.offset, to: this.targetOffset })),
      requireSameTopic: () => this.requireSameTopic(),
      save: () => this.save(),
    }).run()
  }

  private requireSameTopic(): void {
    if (this.dependencies.catalog.getTopicInfo(this.topicPartition.topic)?.id !== this.topicId)
      throw createMissingInputError()
  }

  private readonly replayListener: ReplayListener = {
    beforeApply: () => {
      this.requireSameTopic()
      if (this.reader.mayHaveMissedTombstones()) throw createRetentionExceededError()
    },
    afterApply: (records) => {
      if (!this.isEmpty) this.commitLimit.recordApplied(estimateRecordBytes(records))
      this.isEmpty = this.reader.isIncomplete
      for (const { timestamp } of records) this.maxTimestampMs = Math.max(this.maxTimestampMs, timestamp)
      if (records.length > 0) this.notifyListener((listener) => listener.onBatchLoaded?.(this.progress, records.length))
    },
    afterBatch: () => {
      this.requireSameTopic()
      this.reader.updateCaughtUpTime()
      if (this.checkpoints.isDue() || this.commitLimit.isReached) {
        this.commitLimit.recordCommit(this.checkpoints.save(() => this.save()))
      }
    },
  }

  private save(): void {
    const { reader } = this
    if (!reader.isIncomplete && (this.isEmpty || !reader.isCheckpointOutdated())) return
    reader.saveCheckpoint(reader.isIncomplete ? INCOMPLETE : reader.offset)
  }

  private notifyListener(event: (listener: StandbyUpdateListener) => void): void {
    notifyListener(this.job.logger, 'standby listener', () => event(this.dependencies.listener))
  }
}
