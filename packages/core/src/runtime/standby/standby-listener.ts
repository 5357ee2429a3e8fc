import type { TopicPartition } from '#kafka'

/** The progress of a standby in one partition of a store. */
export interface StandbyProgress extends TopicPartition {
  readonly store: string
  /** The offset of the next record to apply. */
  readonly offset: number
  /** The changelog's last known end offset, or the committed offset for a source-backed store. */
  readonly endOffset: number
}

/** Receives the progress of standbys. Errors that it throws are logged. */
export interface StandbyUpdateListener {
  onUpdateStart?(progress: StandbyProgress): void
  onBatchLoaded?(progress: StandbyProgress, records: number): void
  /** Called when the standby is promoted, is no longer assigned to this instance, or has failed and will restart. */
  onUpdateSuspended?(progress: StandbyProgress, reason: SuspendReason): void
}

/** The reason why a standby was suspended. */
export type SuspendReason = 'promoted' | 'migrated' | 'failed'
