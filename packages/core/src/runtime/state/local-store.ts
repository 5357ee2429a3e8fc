import type { Logger } from '#common'
import { assert, redactError, StoreCorruptedError, sleep } from '#common'
import type { ResolvedConfig } from '../../config/streams.ts'
import type { CacheBudget } from '../../spi/cache-budget.ts'
import type { ManagedStore, StoreCheckpoint, StoreContext } from '../../spi/store.ts'
import type { StorePlan } from '../../topology/plan/plan-types.ts'
import { getConfiguredTombstoneRetentionMs, type TopicSettings } from '../kafka/topic-settings.ts'
import { type RestoreListener, type RestoreRange, RestoreReporter } from './restore-progress.ts'
import type { StateDirectory } from './state-directory.ts'

/** How long a file that is behind stays valid if the `delete.retention.ms` of its topic cannot be read. */
const MAX_UNVERIFIED_AGE_MS = 5 * 60 * 1000
const MAX_CHECKPOINT_AGE_MS = 60 * 60 * 1000

/** The checkpoint offset of a partly loaded store. It exceeds any end offset, so every release wipes such a store. */
export const INCOMPLETE: number = Number.MAX_SAFE_INTEGER

/** The resources that all stores of an instance share. */
export interface StoreResources {
  readonly config: ResolvedConfig
  /** If it is undefined, stores are kept in memory. */
  readonly stateDirectory: Pick<StateDirectory, 'acquireStoreDirectory' | 'releaseStoreDirectory'> | undefined
  readonly budget: CacheBudget
  /** Undefined in the test driver, which has no brokers. */
  readonly topicSettings?: TopicSettings
}

/** The task that a store belongs to. */
export interface StoreOwner {
  readonly logger: Logger
  /** Aborted when the store is no longer needed. */
  readonly signal: AbortSignal
  readonly onFailure: (error: Error) => void
}

/** The start and end offsets of one partition of a store's topic, and the offset to replay to. */
export interface LogRange {
  readonly start: number
  /** Less than `end` only for a read-only store, whose task processes the remaining records. */
  readonly target: number
  readonly end: number
}

/** One open partition of a store, with the rules that validate its checkpoint. */
export class LocalStore {
  readonly plan: StorePlan
  readonly managed: ManagedStore
  readonly directory: string | undefined
  readonly logger: Logger
  /** The changelog's log start offset that the task's commits record. A restore sets it. */
  expectedLogStart: number | undefined
  private readonly resources: StoreResources
  private readonly taskLogger: Logger
  private reporters: readonly RestoreReporter[] = []
  private isCorrupted = false

  constructor(plan: StorePlan, partition: number | 'global', resources: StoreResources, owner: StoreOwner) {
    const { config, stateDirectory, budget } = resources
    this.plan = plan
    this.resources = resources
    this.taskLogger = owner.logger
    this.logger = owner.logger.child({ store: plan.name })
    this.directory = stateDirectory?.acquireStoreDirectory(plan.name, partition)
    try {
      this.managed = this.open({
        budget,
        signal: owner.signal,
        clock: config.clock,
        logger: this.logger,
        serdes: config.userConfig.serdes,
        partition: partition === 'global' ? 0 : partition,
        changelogTopic: plan.topic,
        logged: plan.backing === 'changelog',
        fedByTopic: plan.backing === 'source',
        directory: this.directory,
        reportFailure: (error) => {
          this.isCorrupted ||= error instanceof StoreCorruptedError
          owner.onFailure(error)
        },
      })
    } catch (error) {
      this.releaseDirectory()
      throw error
    }
  }

  /** The latest restore, with one entry for each partition of the topic that the store reads. */
  get restores(): readonly RestoreReporter[] {
    return this.reporters
  }

  /** Notifies the listener of a restore, and returns a progress reporter for each range. */
  beginRestore(ranges: readonly Omit<RestoreRange, 'store'>[], listener: RestoreListener): readonly RestoreReporter[] {
    const reporterOptions = { listener, clock: this.resources.config.clock, logger: this.taskLogger }
    this.reporters = ranges.map((range) => new RestoreReporter({ store: this.plan.name, ...range }, reporterOptions))
    return this.reporters
  }

  /** Whether it has writes that a commit must log, or save because there is no changelog. */
  hasUncommittedWrites(): boolean {
    return this.managed.pendingBytes() > 0 || (this.plan.backing === 'none' && this.managed.isDirty())
  }

  /** Does most of the work of the next `save`, in steps between which the event loop runs. */
  async flush(signal: AbortSignal): Promise<void> {
    while (this.managed.flushStep?.()) {
      await sleep(this.resources.config.clock, 0)
      signal.throwIfAborted()
    }
  }

  /** Commits the file. */
  save(checkpoint: StoreCheckpoint): void {
    assert(
      this.plan.backing !== 'changelog' || this.managed.pendingBytes() === 0,
      "a store's file is never ahead of its changelog",
    )
    this.managed.commit(checkpoint)
  }

  /** Rolls back to the last commit, or wipes the store if it is corrupted. */
  rollback(): void {
    try {
      if (!this.isCorrupted) this.managed.rollback()
    } catch (error) {
      if (!(error instanceof StoreCorruptedError)) throw error
      this.isCorrupted = true
    }
    if (this.isCorrupted) this.wipe('the store is corrupted')
  }

  /** Whether retention may delete rows from the store's topic without that being an error. */
  get allowsExpiry(): boolean {
    return this.resources.topicSettings?.allowsExpiry(this.plan) ?? false
  }

  /** Whether `validateCheckpoint` would return a checkpoint. */
  hasValidCheckpoint(changelogId: string, ranges: readonly LogRange[]): boolean {
    const checkpoint = this.managed.checkpoint()
    return checkpoint !== undefined && !this.getInvalidReason(checkpoint, changelogId, ranges)
  }

  /** Returns the checkpoint if a replay from it is correct. Otherwise wipes the store and returns undefined. */
  validateCheckpoint(changelogId: string, ranges: readonly LogRange[]): StoreCheckpoint | undefined {
    const checkpoint = this.managed.checkpoint()
    const invalidReason = checkpoint && this.getInvalidReason(checkpoint, changelogId, ranges)
    if (!invalidReason) return checkpoint
    this.wipe(invalidReason)
    return undefined
  }

  /** Whether compaction may have removed tombstones that were written after `caughtUpAtMs`. */
  isPastTombstoneRetention(caughtUpAtMs: number): boolean {
    return this.resources.config.clock.now() - caughtUpAtMs > this.getTombstoneRetentionMs()
  }

  /** Whether the checkpoint's caught-up time needs renewing, so that a small lag does not invalidate it. */
  isStale(): boolean {
    const checkpoint = this.plan.backing === 'none' ? undefined : this.managed.checkpoint()
    if (!checkpoint) return false
    const ageMs = this.resources.config.clock.now() - checkpoint.caughtUpAtMs
    return ageMs >= Math.min(MAX_CHECKPOINT_AGE_MS, this.getMaxValidAgeMs() / 2)
  }

  /**
   * Whether no record lies between `offset` and `end`. A checkpoint from inside a transaction precedes the commit
   * marker.
   */
  isAtEndOffset(offset: number, end: number): boolean {
    const markerCount = this.resources.config.exactlyOnce && this.plan.backing === 'changelog' ? 1 : 0
    return offset >= end - markerCount
  }

  close(): void {
    try {
      // Otherwise the next owner would accept the corrupted file's checkpoint.
      if (this.isCorrupted) this.wipe('the store is corrupted')
    } catch (err) {
      this.logger.error({ err: redactError(err) }, 'Could not wipe a corrupted store')
    }
    this.managed.close()
    this.releaseDirectory()
  }

  private releaseDirectory(): void {
    if (this.directory !== undefined) this.resources.stateDirectory?.releaseStoreDirectory(this.directory)
  }

  private open(context: StoreContext): ManagedStore {
    try {
      return this.plan.builder.open({ ...context })
    } catch (error) {
      if (!(error instanceof StoreCorruptedError)) throw error
      this.logWipe('the store is corrupted')
      this.isCorrupted = false
      return this.plan.builder.open(context)
    }
  }

  private getInvalidReason(
    checkpoint: StoreCheckpoint,
    changelogId: string,
    ranges: readonly LogRange[],
  ): string | undefined {
    if (checkpoint.changelogId !== changelogId) return 'the checkpoint belongs to another changelog'
    if (checkpoint.offset === INCOMPLETE) return 'the sorted load was interrupted'
    const isPastRetention = this.resources.config.clock.now() - checkpoint.caughtUpAtMs > this.getMaxValidAgeMs()
    const offsets = checkpoint.partitionOffsets ?? [checkpoint.offset]
    for (let index = 0; index < Math.max(offsets.length, ranges.length); index++) {
      // The store has no record of a partition that was added after the checkpoint.
      const offset = offsets[index] ?? 0
      const range = ranges[index]
      if (range === undefined || offset > range.target) return `checkpoint offset ${offset} is ahead of the changelog`
      if (this.isAtEndOffset(offset, range.end)) continue
      if (offset < range.start) return `checkpoint offset ${offset} is below log start offset ${range.start}`
      if (isPastRetention) return 'the checkpoint is older than delete.retention.ms, so tombstones may be missing'
    }
    return undefined
  }

  private getTombstoneRetentionMs(): number {
    const { config, topicSettings } = this.resources
    return (
      topicSettings?.getTombstoneRetentionMs(this.plan.topic) ?? getConfiguredTombstoneRetentionMs(config, this.plan)
    )
  }

  /** Returns the age up to which a checkpoint that is behind can be resumed. */
  private getMaxValidAgeMs(): number {
    const { topicSettings } = this.resources
    const isUnknown = topicSettings && topicSettings.getTombstoneRetentionMs(this.plan.topic) === undefined
    return Math.min(this.getTombstoneRetentionMs(), isUnknown ? MAX_UNVERIFIED_AGE_MS : Number.POSITIVE_INFINITY)
  }

  /** Deletes the contents, and logs the reason. */
  wipe(reason: string): void {
    this.logWipe(reason)
    this.managed.wipe()
    this.isCorrupted = false
  }

  private logWipe(reason: string): void {
    if (this.plan.backing === 'none') this.logger.error({ reason }, 'Wiping a store that has no changelog')
    else this.logger.warn({ reason }, 'Wiping a store, for a full restore')
  }
}
