import type { Clock, Logger } from '#common'
import { monotonicNow, notifyListener } from '#common'
import type { TopicPartition } from '#kafka'

/** The restore progress of one partition of a store. */
export interface RestoreProgress extends TopicPartition {
  readonly store: string
  readonly startOffset: number
  readonly endOffset: number
  /** The offset of the next record to replay. */
  readonly offset: number
  readonly restoredRecords: number
}

/** The offset range of a restore. */
export type RestoreRange = Omit<RestoreProgress, 'offset' | 'restoredRecords'>

/** Receives the progress of restores, including those with an empty range. Errors that it throws are logged. */
export interface RestoreListener {
  onRestoreStart?(progress: RestoreProgress): void
  onBatchRestored?(progress: RestoreProgress): void
  onRestoreEnd?(progress: RestoreProgress): void
  /** Called when the restore is aborted, usually because its task was revoked. */
  onRestoreSuspended?(progress: RestoreProgress): void
}

const LOG_INTERVAL_MS = 5000

/** Returns the completed fraction of a restore, from 0 to 1. */
export function getCompletedFraction({ startOffset, endOffset, offset }: RestoreProgress): number {
  return endOffset > startOffset ? Math.min(1, (offset - startOffset) / (endOffset - startOffset)) : 1
}

/** Reports the progress of one restore to the listener and the log. */
export class RestoreReporter {
  private current: RestoreProgress
  private readonly listener: RestoreListener
  private readonly clock: Clock
  private readonly logger: Logger
  private readonly startedMs: number
  private loggedMs: number

  constructor(
    range: RestoreRange,
    { listener, clock, logger }: { listener: RestoreListener; clock: Clock; logger: Logger },
  ) {
    this.current = { ...range, offset: range.startOffset, restoredRecords: 0 }
    this.listener = listener
    this.clock = clock
    this.logger = logger
    this.startedMs = monotonicNow(clock)
    this.loggedMs = this.startedMs
    if (!this.isDone) logger.info(range, 'Restoring a store')
    this.notifyListener('onRestoreStart')
  }

  get progress(): RestoreProgress {
    return this.current
  }

  get isDone(): boolean {
    return this.progress.offset >= this.progress.endOffset
  }

  advance(offset: number, records: number): void {
    const { store, partition, startOffset, endOffset, restoredRecords } = this.progress
    this.current = {
      ...this.progress,
      offset: Math.min(offset, endOffset),
      restoredRecords: restoredRecords + records,
    }
    if (records > 0) this.notifyListener('onBatchRestored')
    const nowMs = monotonicNow(this.clock)
    const fraction = getCompletedFraction(this.progress)
    if (nowMs - this.loggedMs < LOG_INTERVAL_MS || this.isDone) return
    this.loggedMs = nowMs
    const secondsLeft =
      fraction > 0
        ? Math.ceil(((nowMs - this.startedMs) * (endOffset - offset)) / (offset - startOffset) / 1000)
        : undefined
    this.logger.info({ store, partition, percentDone: Math.floor(fraction * 100), secondsLeft }, 'Restoring a store')
  }

  end(): void {
    const { store, partition, restoredRecords, startOffset, endOffset } = this.progress
    const fields = {
      store,
      partition,
      restoredRecords,
      durationMs: Math.round(monotonicNow(this.clock) - this.startedMs),
    }
    if (this.isDone && endOffset > startOffset) this.logger.info(fields, 'Restored a store')
    this.notifyListener(this.isDone ? 'onRestoreEnd' : 'onRestoreSuspended')
  }

  private notifyListener(event: keyof RestoreListener): void {
    notifyListener(this.logger, 'restore listener', () => this.listener[event]?.(this.progress))
  }
}
