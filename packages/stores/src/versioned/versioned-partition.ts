import { RecordHeaders } from '#common'
import { PUT_RETURN_CODE_NOT_PUT, PUT_RETURN_CODE_VALID_TO_UNDEFINED, type VersionedKeyValueStore } from '#core'
import { SUPPORTS_SORTED_RESTORE } from '#core/internal'
import type { StoreAccess } from '#core/spi'
import type { RawRecord } from '#kafka'
import type { Row } from '../engine/engine.ts'
import { EMPTY } from '../format/bytes.ts'
import { encodeEntry, getEntryTimestamp, isNullEntry } from '../format/entry.ts'
import { decodeTimedKey, encodeTimeBound } from '../format/timed-key.ts'
import { RetainedPartition } from '../partition/retained-partition.ts'
import { createTimeRange, createTimeRangeThrough } from '../table/ranges.ts'
import { Scan } from '../table/scan.ts'
import { encodeCopyKey, parseCopyKey } from './version-copies.ts'
import { LATEST, VersionedView } from './versioned-view.ts'

/**
 * Stores one row per version, keyed by key and timestamp; a deletion is also a version. A value's row time is the
 * next version's timestamp, and a deletion's row time is its own timestamp. The latest value therefore never expires.
 */
export class VersionedPartition<K, V> extends RetainedPartition<VersionedKeyValueStore<K, V>, K, V> {
  /** The progress of the sweep that logs the copies which a changelog from Java or an earlier release lacks. */
  private copiedThroughMs = -1

  /** A version and its copy have different keys in the changelog. */
  override get [SUPPORTS_SORTED_RESTORE](): boolean {
    return false
  }

  view(access: StoreAccess): VersionedKeyValueStore<K, V> {
    return new VersionedView(this, access)
  }

  /** The entry of the value that is valid at a time. */
  read(key: Uint8Array, asOfMs: number): Buffer | null {
    // Expired history may be partially deleted, so only the latest version is reliable.
    const entry = this.findVersionAt(key, asOfMs < this.expiredThroughMs ? LATEST : asOfMs)?.entry
    return entry && !isNullEntry(entry) && getEntryTimestamp(entry) <= asOfMs ? entry : null
  }

  /** Returns the result of `put`. A rejected write is not logged: compaction would keep it over the latest version. */
  write(key: Uint8Array, entry: Buffer): number {
    return getEntryTimestamp(entry) < this.expiredThroughMs ? PUT_RETURN_CODE_NOT_PUT : this.insert(key, entry, true)
  }

  /** Like `write`, but also accepts a version that is older than the history retention, for an import. */
  writeRegardlessOfAge(key: Uint8Array, entry: Buffer): void {
    this.insert(key, entry, true)
  }

  override ready(records: readonly RawRecord[]): Promise<void> | undefined {
    return super.ready(
      records.map((record) => {
        const copy = record.key && parseCopyKey(record.key)
        return copy ? { ...record, key: copy.key, value: copy.isDeletion ? null : record.value } : record
      }),
    )
  }

  /** Returns the changelog records that restore one version, regardless of their order among those of other keys. */
  *toChangelogRecords(version: RawRecord & { readonly key: Buffer }, isLatestValue: boolean): Generator<RawRecord> {
    const { key, value, timestamp } = version
    if (!isLatestValue || this.isBehindRetention(timestamp))
      yield { ...version, key: encodeCopyKey({ key, timestamp, isDeletion: value === null }), value: value ?? EMPTY }
    if (isLatestValue) yield version
  }

  protected restoreRecord(key: Buffer, record: RawRecord): boolean {
    const copy = parseCopyKey(key)
    if (!this.state.hasVersionCopies) this.copiedThroughMs = -1
    if (!copy) {
      // A record without a timestamp counts as the newest, as it would in a plain table.
      const entry = this.encodeRecordEntry(record.timestamp < 0 ? { ...record, timestamp: this.state.clockMs } : record)
      // Java logs the writes that it rejects.
      if (!this.isBehindRetention(getEntryTimestamp(entry))) this.insert(key, entry, false)
    } else if (record.value === null) {
      const storedKey = encodeTimeBound(copy.key, copy.timestamp)
      const entry = this.table.get(storedKey)
      if (entry && isNullEntry(entry) === copy.isDeletion) this.removeVersion(storedKey)
    } else {
      const value = copy.isDeletion ? null : record.value
      this.insert(copy.key, this.encodeRecordEntry({ ...record, value, timestamp: copy.timestamp }), false)
    }
    return true
  }

  /** Deletes rows in time order, so a deletion is never removed before the value that it supersedes. */
  protected override sweep(): void {
    let remainingRows = this.table.startSweep()
    for (const row of new Scan(this.table, createTimeRangeThrough(this.expiredThroughMs), (storedRow) => storedRow)) {
      this.logCopy(row, 'removed')
      this.removeVersion(row.key)
      if (--remainingRows === 0) return
    }
    if (this.state.hasVersionCopies || this.setup.logging === 'off') return
    const fromMs = Math.max(this.copiedThroughMs, this.expiredThroughMs) + 1
    for (const row of new Scan(this.table, createTimeRange(fromMs, LATEST), (storedRow) => storedRow)) {
      if (--remainingRows < 0 && row.time! > this.copiedThroughMs) return
      this.logCopy(row, 'kept')
      this.copiedThroughMs = row.time!
    }
    this.state.hasVersionCopies = true
  }

  protected override toChangelogKey(stored: Buffer): Buffer {
    return decodeTimedKey(stored, 8)
  }

  protected override onLoaded(): void {
    this.copiedThroughMs = this.state.rowCount === 0 ? LATEST : -1
  }

  private removeVersion(storedKey: Buffer): void {
    this.table.remove(storedKey, encodeEntry(null, 0, RecordHeaders.empty, null), false)
  }

  /** Completes a partial value from the version that precedes it, or otherwise from the latest one. */
  private completeEntry(key: Uint8Array, entry: Buffer): Buffer {
    const timestamp = getEntryTimestamp(entry)
    return this.sourceRecords!.complete(entry, () => this.read(key, timestamp) ?? this.read(key, LATEST))
  }

  private insert(key: Uint8Array, inputEntry: Buffer, logged: boolean): number {
    const isMerged = this.sourceRecords?.hasPartialValues && !isNullEntry(inputEntry)
    const entry = isMerged ? this.completeEntry(key, inputEntry) : inputEntry
    const timestamp = getEntryTimestamp(entry)
    const latest = this.findVersionAt(key, LATEST)
    const isLatest = !latest || getEntryTimestamp(latest.entry) <= timestamp
    const validToMs = isLatest ? null : this.findNextVersionMs(key, timestamp)
    const previous = isLatest ? latest : this.findVersionAt(key, timestamp)
    const row = { key: encodeTimeBound(key, timestamp), entry, time: isNullEntry(entry) ? timestamp : validToMs }
    const replaced = previous?.key.equals(row.key) ? previous : undefined
    // A restore would take this write for a rejected one, although the task's limit has admitted it.
    const needsOwnCopy = this.isBehindRetention(timestamp)
    // `entry` is a reused buffer, which `logCopy` overwrites.
    if (logged && replaced && (replaced.time !== null || needsOwnCopy)) {
      row.entry = Buffer.from(entry)
      this.logCopy(replaced, 'removed')
    }
    const supersededRow =
      previous && !replaced && !isNullEntry(previous.entry) ? { ...previous, time: timestamp } : undefined
    if (supersededRow) this.table.put(supersededRow.key, supersededRow.entry, supersededRow.time, false)
    this.table.put(row.key, row.entry, row.time, logged)
    this.advanceClock(timestamp)
    if (logged) {
      // Compaction keeps the record that was logged last, so that must be the latest version.
      if (!isLatest) this.table.logOnly(latest.key, latest.entry)
      if (row.time !== null || needsOwnCopy) this.logCopy(row, 'kept')
      if (supersededRow) this.logCopy(supersededRow, 'kept')
    }
    return validToMs ?? PUT_RETURN_CODE_VALID_TO_UNDEFINED
  }

  private isBehindRetention(timestamp: number): boolean {
    return timestamp < this.state.clockMs - this.retentionMs
  }

  private logCopy({ key, entry }: Row, rowState: 'kept' | 'removed'): void {
    if (this.setup.logging === 'off') return
    const timestamp = getEntryTimestamp(entry)
    const isDeletion = isNullEntry(entry)
    const stored = encodeTimeBound(encodeCopyKey({ key: decodeTimedKey(key, 8), timestamp, isDeletion }), timestamp)
    if (rowState === 'kept' && !isDeletion) this.table.logOnly(stored, entry)
    else
      this.table.logOnly(stored, encodeEntry(rowState === 'kept' ? EMPTY : null, timestamp, RecordHeaders.empty, null))
  }

  private findNextVersionMs(key: Uint8Array, timeMs: number): number {
    const laterRange = {
      from: encodeTimeBound(key, timeMs + 1),
      to: encodeTimeBound(key, LATEST + 1),
      isSingleKey: true,
      reverse: false,
    }
    return getEntryTimestamp(this.table.findFirst(laterRange)!.entry)
  }

  private findVersionAt(key: Uint8Array, timeMs: number): Row | undefined {
    return this.table.findFirst({
      from: encodeTimeBound(key, 0),
      to: encodeTimeBound(key, timeMs + 1),
      isSingleKey: true,
      reverse: true,
    })
  }
}
