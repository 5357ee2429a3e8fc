import { RecordHeaders } from '#common'
import type { RawRecord } from '#kafka'

// The Kafka client cannot write a timestamp of 0, and its binding can neither write nor read a null header value. On
// topics that Millrace itself consumes, a placeholder is written, and a reserved header records the original value.
const TIMESTAMP_HEADER = '__millrace.timestamp'
const NULL_HEADERS_HEADER = '__millrace.null-headers'

/** Replaces a timestamp of 0 with the placeholder 1. */
export function escapeTimestamp(timestamp: number): number {
  return timestamp === 0 ? 1 : timestamp
}

/** Replaces each null header value with empty bytes. Returns `headers` itself if there is none. */
function replaceNullValues(headers: RecordHeaders): RecordHeaders {
  if (headers.size === 0 || headers.toArray().every(({ value }) => value !== null)) return headers
  return RecordHeaders.from(headers.toArray().map(({ key, value }) => [key, value ?? ''] as const))
}

/** The headers to write for a record with this timestamp and these headers. */
export function escapeHeaders(timestamp: number, headers: RecordHeaders): RecordHeaders {
  let escaped = replaceNullValues(headers)
  if (escaped !== headers) {
    const nullIndexes = headers.toArray().flatMap((header, index) => (header.value === null ? [index] : []))
    escaped = escaped.add(NULL_HEADERS_HEADER, nullIndexes.join(','))
  }
  return timestamp === 0 ? escaped.add(TIMESTAMP_HEADER, '0') : escaped
}

/** The record as it was before it was escaped. */
export function unescapeRecord(record: RawRecord): RawRecord {
  const { headers } = record
  if (headers === undefined) return record
  const nullIndexes = headers.lastHeader(NULL_HEADERS_HEADER)?.value?.toString().split(',').map(Number)
  const wasZero = headers.lastHeader(TIMESTAMP_HEADER) !== undefined
  if (!nullIndexes && !wasZero) return record
  const userHeaders = headers.remove(TIMESTAMP_HEADER).remove(NULL_HEADERS_HEADER).toArray()
  return {
    offset: record.offset,
    key: record.key,
    value: record.value,
    timestamp: wasZero ? 0 : record.timestamp,
    headers: RecordHeaders.from(
      userHeaders.map(({ key, value }, index) => [key, nullIndexes?.includes(index) ? null : value] as const),
    ),
  }
}
