import { RecordHeaders } from '#common'
import type { StoreDescription } from '#core'
import type { StoreCopy, StoreRow } from '#core/internal'
import type { RawRecord } from '#kafka'
import type { Row } from './engine/engine.ts'
import {
  EXPIRY_HEADER,
  getEntryExpiry,
  getEntryHeaders,
  getEntryTimestamp,
  getEntryValue,
  withTimeHeader,
} from './format/entry.ts'
import { readChangelogTime } from './format/timed-key.ts'
import { KeyValuePartition } from './key-value/key-value-partition.ts'
import type { Partition } from './partition/partition.ts'
import { RetainedPartition } from './partition/retained-partition.ts'
import { SESSION_SUFFIX_BYTES } from './session/session-view.ts'
import type { WindowStoreSupplier } from './suppliers.ts'
import { ALL_KEYS } from './table/ranges.ts'
import { Scan } from './table/scan.ts'
import { parseCopyKey } from './versioned/version-copies.ts'
import { VersionedPartition } from './versioned/versioned-partition.ts'
import { WINDOW_SUFFIX_BYTES } from './window/window-view.ts'

type ChangelogRecord = Omit<RawRecord, 'offset'>

/** A store's kind and, for a window store, how its windows end. */
export type RowFormat = Pick<StoreDescription, 'kind'> &
  Partial<Pick<WindowStoreSupplier, 'windowSizeMs' | 'getWindowEnd' | 'retainDuplicates'>>

/** Parses a changelog record. Returns undefined if it is not valid for the store's kind. */
export function parseChangelogRecord(
  { kind, windowSizeMs = 0, getWindowEnd }: RowFormat,
  record: ChangelogRecord,
): StoreRow | undefined {
  const { key, value, timestamp, headers = RecordHeaders.empty } = record
  if (key === null) return undefined
  const row = { key, value, timestamp, headers }
  if (kind === 'window' || kind === 'session') {
    const suffixBytes = kind === 'window' ? WINDOW_SUFFIX_BYTES : SESSION_SUFFIX_BYTES
    const timeMs = readChangelogTime(key, suffixBytes)
    if (Number.isNaN(timeMs)) return undefined
    const window =
      kind === 'window'
        ? { start: timeMs, end: getWindowEnd?.(timeMs) ?? timeMs + windowSizeMs }
        : { start: readChangelogTime(key, 8), end: timeMs }
    return { ...row, key: key.subarray(0, -suffixBytes), window }
  }
  const copy = kind === 'versioned' ? parseCopyKey(key) : undefined
  return copy ? { ...row, key: copy.key, timestamp: copy.timestamp, value: copy.isDeletion ? null : value } : row
}

/** Wraps `partition` as a copy that can only be restored from its changelog and listed. */
export function createStoreCopy(partition: Partition, format: RowFormat): StoreCopy {
  return {
    restore: (records) => partition.restore(records),
    close: () => partition.close(),
    checkpoint: () => partition.checkpoint(),
    *scanChangelogRecords() {
      for (const row of new Scan(partition.table, ALL_KEYS, (storedRow) => storedRow)) {
        const { entry } = row
        const expiryMs = getEntryExpiry(entry)
        const headers = getEntryHeaders(entry)
        const record = {
          offset: 0,
          key: partition.copyChangelogKey(row.key),
          value: getEntryValue(entry),
          timestamp: getEntryTimestamp(entry),
          headers: expiryMs === null ? headers : withTimeHeader(headers, EXPIRY_HEADER, expiryMs),
        }
        if (partition instanceof VersionedPartition) yield* partition.toChangelogRecords(record, row.time === null)
        else yield record
      }
    },
    *scanRows(streamTimeMs) {
      for (const row of new Scan(partition.table, ALL_KEYS, (storedRow) => storedRow)) {
        if (isVisible(partition, row, streamTimeMs)) yield parseStoredRow(partition, format, row)
      }
    },
  }
}

/** Converts a row of the partition's table. */
export function parseStoredRow(partition: Partition, format: RowFormat, { key, entry }: Row): StoreRow {
  return parseChangelogRecord(format, {
    key: partition.copyChangelogKey(key),
    value: getEntryValue(entry),
    timestamp: getEntryTimestamp(entry),
    headers: getEntryHeaders(entry),
  })!
}

/** Returns whether a row of the partition's table is neither expired nor a superseded version. */
export function isVisible(partition: Partition, { entry, time }: Row, streamTimeMs: number): boolean {
  // Only the latest version of a key has no end time.
  if (partition instanceof VersionedPartition) return time === null
  if (partition instanceof RetainedPartition) return time! > partition.expiredThroughMs
  const access = { streamTimeMs, timestamp: 0, headers: RecordHeaders.empty, assertWritable() {} }
  return !(partition instanceof KeyValuePartition) || partition.isLive(entry, access)
}
