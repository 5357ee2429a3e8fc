import { RecordHeaders } from '#common'
import { PunctuationType } from '#core'
import type { EventTimeLimit } from '#core/internal'
import type { StoreAccess } from '#core/spi'
import type { RawRecord } from '#kafka'
import type { Row } from '../engine/engine.ts'
import {
  EXPIRY_HEADER,
  encodeEntry,
  getEntryExpiry,
  getEntryHeaders,
  getEntryTimestamp,
  getEntryValue,
  readTimeHeader,
} from '../format/entry.ts'
import type { PartitionSetup } from '../partition/partition.ts'
import { ALL_KEYS, createTimeRangeThrough } from '../table/ranges.ts'
import { Scan } from '../table/scan.ts'
import { KeyValuePartition } from './key-value-partition.ts'

/**
 * How long the entries of a key-value store live. A restore does not extend an entry's life.
 *
 * An entry that was written before the store had a time to live expires `ttlMs` after the timestamp of the record that
 * wrote it. If no time is known, as for a write in `init` before the first record, the time to live starts at the first
 * commit at which the time is known.
 *
 * Global and read-only stores are rebuilt from their topic, so their entries expire `ttlMs` after their record's
 * timestamp. Use wall-clock time for a global store, because it has no stream time.
 */
export interface TtlOptions {
  /** The time to live, measured from an entry's last write. */
  readonly ttlMs: number
  /** Whether the time to live is measured in stream time or in wall-clock time. */
  readonly type: PunctuationType
}

/** A key-value store whose entries are hidden once they expire, and deleted with tombstones at a commit. */
export class TtlPartition<K, V> extends KeyValuePartition<K, V> {
  private readonly ttl: TtlOptions
  private limit: EventTimeLimit | undefined
  /** The largest value that stream time has had within the limit. */
  private expiryClockMs = -1
  /** The bound on the expiry clock as of the last `markCommitted`. */
  private committedLimitMs = -1

  constructor(setup: PartitionSetup, ttl: TtlOptions) {
    super(setup)
    this.ttl = ttl
  }

  setEventTimeLimit(limit: EventTimeLimit): void {
    if (this.ttl.type === PunctuationType.STREAM_TIME) this.limit = limit
    this.expiryClockMs = -1
  }

  override markCommitted(): void {
    super.markCommitted()
    this.committedLimitMs = Math.max(this.expiryClockMs, this.limit?.closingLimitMs ?? -1)
  }

  override read(key: Uint8Array, access: StoreAccess): Buffer | null {
    const entry = this.table.get(key)
    return entry !== null && this.isLive(entry, access) ? entry : null
  }

  override isLive(entry: Buffer, access: StoreAccess): boolean {
    const expiryMs = this.getExpiry(entry)
    return expiryMs === null || expiryMs > this.getExpiredThroughMs(access.streamTimeMs)
  }

  override write(key: Uint8Array, value: V | null, access: StoreAccess): void {
    const expiryMs = this.computeWriteExpiry(access.streamTimeMs, access.timestamp)
    this.writeRow(key, this.codec.serializeEntry(value, access, expiryMs), true, true)
  }

  /** Returns the expiry time of an entry that is written now, or null if the next sweep must assign one. */
  computeWriteExpiry(streamTimeMs: number, timestamp: number): number | null {
    // A source-backed store measures the TTL from the record's timestamp; otherwise each restore would extend it.
    const fromMs = this.setup.context.fedByTopic ? timestamp : this.getCurrentTimeMs(streamTimeMs)
    return fromMs < 0 ? this.computeRecordExpiry(timestamp) : this.computeExpiry(fromMs)
  }

  protected override restoreRecord(key: Buffer, record: RawRecord): boolean {
    const expiryMs = readTimeHeader(record.headers, EXPIRY_HEADER) ?? this.computeRecordExpiry(record.timestamp)
    this.writeRow(key, this.encodeRecordEntry(record, expiryMs), false)
    return true
  }

  /** An entry without an expiry time is indexed at time 0, so the next sweep finds it and assigns one. */
  protected override getRowTime(entry: Buffer): number {
    return this.getExpiry(entry) ?? 0
  }

  protected override sweep(streamTimeMs: number): void {
    if (!this.state.expiring) this.indexUntimedRows()
    const nowMs = this.getCurrentTimeMs(streamTimeMs)
    let remainingRows = this.table.startSweep()
    for (const { key, entry } of new Scan(
      this.table,
      createTimeRangeThrough(this.getExpiredThroughMs(streamTimeMs)),
      (row: Row) => row,
    )) {
      const newEntry =
        this.getExpiry(entry) === null
          ? encodeEntry(
              getEntryValue(entry),
              getEntryTimestamp(entry),
              getEntryHeaders(entry),
              this.computeExpiry(nowMs),
            )
          : encodeEntry(null, nowMs, RecordHeaders.empty, null)
      this.writeRow(key, newEntry, true)
      if (--remainingRows === 0) break
    }
  }

  protected override onLoaded(): void {
    if (this.state.checkpoint === undefined) this.state.expiring = true
  }

  /** Adds the rows that were written without a time to live to the time index. */
  private indexUntimedRows(): void {
    for (const { key, entry, time } of new Scan(this.table, ALL_KEYS, (row: Row) => row)) {
      if (time === null) this.writeRow(key, entry, false)
    }
    this.state.expiring = true
  }

  /** Null if the entry was written at an unknown time. */
  private getExpiry(entry: Buffer): number | null {
    return getEntryExpiry(entry) ?? this.computeRecordExpiry(getEntryTimestamp(entry))
  }

  /** Returns null for timestamp 0, which marks a write outside record processing, such as in `init`. */
  private computeRecordExpiry(timestamp: number): number | null {
    return timestamp > 0 ? this.computeExpiry(timestamp) : null
  }

  private computeExpiry(timeMs: number): number {
    return Math.min(timeMs + this.ttl.ttlMs, Number.MAX_SAFE_INTEGER)
  }

  private getExpiredThroughMs(streamTimeMs: number): number {
    if (!this.limit) return this.getCurrentTimeMs(streamTimeMs)
    if (this.isCommittedView) return Math.min(streamTimeMs, this.committedLimitMs)
    if (streamTimeMs > this.expiryClockMs)
      this.expiryClockMs = Math.max(this.expiryClockMs, Math.min(streamTimeMs, this.limit.closingLimitMs))
    return Math.min(streamTimeMs, this.expiryClockMs)
  }

  private getCurrentTimeMs(streamTimeMs: number): number {
    return this.ttl.type === PunctuationType.STREAM_TIME ? streamTimeMs : Math.floor(this.setup.context.clock.now())
  }
}
