import { RecordHeaders } from '#common'
import type { StateStore } from '#core'
import type { EventTimeLimit } from '#core/internal'
import { encodeEntry, isNullEntry } from '../format/entry.ts'
import type { Omission } from '../table/setup.ts'
import { Partition, type PartitionSetup } from './partition.ts'

const WRITES_PER_REMOVAL = 64

/** A partition whose rows expire relative to the latest time written to it, as far as its task's limit allows. */
export abstract class RetainedPartition<S extends StateStore, K, V> extends Partition<S, K, V> {
  protected readonly retentionMs: number
  private writeCount = 0
  private limit: EventTimeLimit | undefined
  /** The latest time written that was not too far in the future. */
  private trustedClockMs = -1
  /** The largest value that `trustedClockMs` has had within the limit. */
  private expiryClockMs = -1
  /** `expiredThroughMs` as of the last `markCommitted`. */
  private committedExpiryMs = Number.NEGATIVE_INFINITY

  /** An infinite `retentionMs` disables expiry. */
  constructor(setup: PartitionSetup, retentionMs: number) {
    super(setup)
    this.retentionMs = retentionMs
  }

  /** Rows with this time or an earlier one have expired. */
  get expiredThroughMs(): number {
    if (this.isCommittedView) return this.committedExpiryMs
    if (!this.limit) return this.state.clockMs - this.retentionMs
    // A read does not fix the clock, because the limit lacks the holds of operators that are not initialized yet.
    const expiryClockMs =
      this.expiryClockMs < 0 ? Math.min(this.trustedClockMs, this.limit.closingLimitMs) : this.expiryClockMs
    // Undoing a tentative write can decrease `state.clockMs`.
    return Math.min(this.state.clockMs, expiryClockMs) - this.retentionMs
  }

  /** Rows that are dropped without a tombstone leave no before-image, so committed queries must be done with them. */
  private get droppableThroughMs(): number {
    return this.committedState ? Math.min(this.committedExpiryMs, this.expiredThroughMs) : this.expiredThroughMs
  }

  override markCommitted(): void {
    super.markCommitted()
    this.committedExpiryMs = this.expiredThroughMs
  }

  setEventTimeLimit(limit: EventTimeLimit): void {
    if (this.retentionMs === Number.POSITIVE_INFINITY) return
    this.limit = limit
    this.trustedClockMs = limit.clampFuture(this.state.clockMs)
    this.expiryClockMs = -1
  }

  override expire(streamTimeMs: number): void {
    this.advanceExpiryClock(this.trustedClockMs)
    super.expire(streamTimeMs)
  }

  /** The tombstone of a deleted row may be needed to advance a restored clock. An expired row is behind the clock. */
  protected override getOmission(): Omission {
    if (this.retentionMs === Number.POSITIVE_INFINITY) return 'deleted'
    return this.retentionMs > 0 ? 'expired' : 'none'
  }

  protected advanceClock(timeMs: number): void {
    if (timeMs > this.state.clockMs) this.state.clockMs = timeMs
    if (!this.limit || timeMs <= this.expiryClockMs) return
    const trustedMs = Math.min(timeMs, this.limit.clampFuture(timeMs))
    this.trustedClockMs = Math.max(this.trustedClockMs, trustedMs)
    // After a restart, the first write may be older than the restored rows.
    this.advanceExpiryClock(this.expiryClockMs < 0 ? this.trustedClockMs : trustedMs)
  }

  private advanceExpiryClock(timeMs: number): void {
    if (this.limit && timeMs > this.expiryClockMs)
      this.expiryClockMs = Math.max(this.expiryClockMs, Math.min(timeMs, this.limit.closingLimitMs))
  }

  /** Writes or deletes a row. An already expired row is never returned, and the next sweep deletes it. */
  protected writeRow(stored: Buffer, entry: Buffer, timeMs: number, logged: boolean): void {
    if (isNullEntry(entry)) this.table.remove(stored, entry, logged)
    else this.table.put(stored, entry, timeMs, logged)
    this.advanceClock(timeMs)
    // A row that expires before it is flushed needs no write to the engine, but a logged one needs a tombstone.
    if (this.setup.logging === 'off') this.table.expireThrough(this.droppableThroughMs)
    else if (logged && ++this.writeCount % WRITES_PER_REMOVAL === 0 && !this.table.isObserved)
      this.removeExpired(2 * WRITES_PER_REMOVAL)
  }

  protected sweep(): void {
    if (this.setup.logging === 'off') this.table.dropThrough(this.droppableThroughMs)
    else this.removeExpired(this.table.startSweep())
  }

  /** The changelog is only compacted, so each expired row needs a tombstone. */
  private removeExpired(maxRows: number): void {
    const { table, expiredThroughMs } = this
    if (expiredThroughMs < table.earliestMs) return
    const tombstone = encodeEntry(null, Math.max(0, expiredThroughMs + this.retentionMs), RecordHeaders.empty, null)
    // If a commit is certain to follow, uncached rows wait for it. Otherwise their tombstones must cause one.
    const hiddenThroughMs = table.pendingBytes > 0 ? this.droppableThroughMs : undefined
    table.removeThrough(expiredThroughMs, tombstone, maxRows, true, hiddenThroughMs)
  }
}
