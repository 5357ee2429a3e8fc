import { cloneBytes, RecordHeaders, writeInt64 } from '#common'
import type { NewStoreEntry, StoreEditor, StoreEntry } from '#core/internal'
import type { RawRecord } from '#kafka'
import { EXPIRY_HEADER, encodeEntry, getEntryExpiry, withTimeHeader } from './format/entry.ts'
import { parseStoredRow, type RowFormat } from './inspection.ts'
import { TtlPartition } from './key-value/ttl-partition.ts'
import type { Partition } from './partition/partition.ts'
import { RetainedPartition } from './partition/retained-partition.ts'
import { SESSION_SUFFIX_BYTES } from './session/session-view.ts'
import { ALL_KEYS } from './table/ranges.ts'
import { Scan } from './table/scan.ts'
import { VersionedPartition } from './versioned/versioned-partition.ts'
import { WINDOW_SUFFIX_BYTES } from './window/window-view.ts'

function encodeChangelogKey({ kind }: RowFormat, { key, window, sequence = 0 }: NewStoreEntry): Buffer {
  if (!window) return key
  const suffix = Buffer.allocUnsafe(kind === 'window' ? WINDOW_SUFFIX_BYTES : SESSION_SUFFIX_BYTES)
  writeInt64(suffix, 0, kind === 'window' ? window.start : window.end)
  if (kind === 'window') suffix.writeInt32BE(sequence, 8)
  else writeInt64(suffix, 8, window.start)
  return Buffer.concat([key, suffix])
}

/** A version needs copies and must not become the last record of its key, so the partition itself logs it. */
function writeVersion(
  partition: VersionedPartition<unknown, unknown>,
  entry: NewStoreEntry,
  streamTimeMs: number,
): RawRecord[] {
  const timestamp = entry.timestamp ?? Math.max(0, streamTimeMs, partition.times.clockMs)
  partition.writeRegardlessOfAge(entry.key, encodeEntry(entry.value, timestamp, entry.headers, null))
  const records: RawRecord[] = []
  partition.drainChangelog((key, value, timestamp, headers) =>
    records.push({ offset: 0, key: cloneBytes(key), value: value && cloneBytes(value), timestamp, headers }),
  )
  return records
}

/** Wraps `partition`, which must be open with logging, so that it keeps every row that its changelog has. */
export function createStoreEditor(partition: Partition, format: RowFormat): StoreEditor {
  return {
    restore: (records) => partition.restore(records),
    close: () => partition.close(),
    *scanEntries(): Generator<StoreEntry> {
      for (const row of new Scan(partition.table, ALL_KEYS, (storedRow) => storedRow)) {
        const { key, entry } = row
        yield {
          ...parseStoredRow(partition, format, row),
          sequence: format.retainDuplicates ? key.readInt32BE(key.length - 4) : undefined,
          expiresAtMs: getEntryExpiry(entry) ?? undefined,
        }
      }
    },
    isExpired: ({ start, end }) =>
      partition instanceof RetainedPartition && (format.kind === 'window' ? start : end) <= partition.expiredThroughMs,
    write(entry, streamTimeMs) {
      if (partition instanceof VersionedPartition) return writeVersion(partition, entry, streamTimeMs)
      const { value, window } = entry
      const defaultTimestamp = window ? (format.kind === 'window' ? window.start : window.end) : streamTimeMs
      const timestamp = entry.timestamp ?? Math.max(0, defaultTimestamp)
      const expiryMs =
        value && partition instanceof TtlPartition
          ? (entry.expiresAtMs ?? partition.computeWriteExpiry(streamTimeMs, timestamp))
          : null
      const userHeaders = value ? entry.headers : RecordHeaders.empty
      const headers = expiryMs === null ? userHeaders : withTimeHeader(userHeaders, EXPIRY_HEADER, expiryMs)
      return [{ offset: 0, key: encodeChangelogKey(format, entry), value, timestamp, headers }]
    },
  }
}
