import { inspect } from 'node:util'
import type { RecordHeaders } from '#common'
import type { TracedRecord } from '#console'
import { toHeaderPairs } from '../records/decoding.ts'

const MAX_CHARACTERS = 4000

/** Formats a value on one line, as it is now: a processor may change the object later. */
export function formatValue(value: unknown): string {
  const text = inspect(value, { depth: 8, breakLength: Number.POSITIVE_INFINITY, compact: true })
  return text.length > MAX_CHARACTERS ? `${text.slice(0, MAX_CHARACTERS)}…` : text
}

/** Formats the key, value and headers of `record`. */
export function formatRecord(record: {
  readonly key: unknown
  readonly value: unknown
  readonly timestamp: number
  readonly headers: RecordHeaders
}): TracedRecord {
  const headers = toHeaderPairs(record.headers).map(([name, value]) => `${name}: ${formatValue(value)}`)
  const { key, value, timestamp } = record
  return { key: formatValue(key), value: formatValue(value), timestamp, headers: headers.join(', ') || undefined }
}
