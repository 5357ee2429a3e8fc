import { isUtf8 } from 'node:buffer'
import { getErrorMessage, type Serde } from '#common'
import type { RecordForm } from '#console'
import { toJsonText } from '#serdes/internal'
import { parseTime } from '../commands/shared/options.ts'
import { createUsageError } from '../errors.ts'
import { formatHex, parseExactJson, parseHex, parseJsonObject, parseRecordHeaders } from '../input/json-lines.ts'
import { formatData } from '../records/listing.ts'

/** A record to send. It holds data instead of bytes, so that a replay uses the reloaded module's serdes. */
export interface RecordStep {
  readonly topic: string
  /** A `Uint8Array` bypasses the serializer. */
  readonly key: unknown
  readonly value: unknown
  /** Default: the wall-clock time. */
  readonly timestamp: number | undefined
  readonly headers: readonly (readonly [string, string | Buffer | null])[]
}

/** What the user has done: sent a record, or advanced the wall clock. */
export type Step = RecordStep | { readonly durationMs: number }

/** A topic's serdes. */
export type TopicSerdes = readonly [key: Serde<any>, value: Serde<any>]

// `millrace peek --format json` also prints the last four, which are ignored.
const FIELD_NAMES = 'topic key value keyBytes valueBytes timestamp headers partition offset keyError valueError'.split(
  ' ',
)

/** Whether the form passes its text to `serde` without parsing it as JSON. */
function takesText(serde: Serde<any>): boolean {
  return ['string', 'uuid', 'bytes'].includes(serde.describe?.().name ?? '')
}

function parseFormJson(text: string, subject: string): unknown {
  try {
    return parseExactJson(text)
  } catch (error) {
    throw createUsageError(
      `${subject} must be JSON, such as "text", 5 or {"a": 1}. ${getErrorMessage(error)
        .replace(/^[^:]*: /, 'Cause: ')
        .replace('they are', 'it is')}`,
    )
  }
}

function parseTimestamp(value: unknown): number | undefined {
  if (value === undefined || value === null) return undefined
  const timeMs =
    typeof value !== 'string'
      ? value
      : /^\d+$/.test(value)
        ? Number(value)
        : parseTime('The timestamp', value, 'milliseconds or ')
  if (Number.isSafeInteger(timeMs) && (timeMs as number) >= 0) return timeMs as number
  throw createUsageError('The timestamp must be a non-negative integer of milliseconds.')
}

function parseHeaderPairs(data: unknown): RecordStep['headers'] {
  const headers = parseRecordHeaders(data)
  return headers.toArray().map(({ key, value }) => [key, value && isUtf8(value) ? value.toString() : value])
}

function parseData(fields: Readonly<Record<string, unknown>>, name: 'key' | 'value'): unknown {
  const bytesName = `${name}Bytes`
  if (!(bytesName in fields)) return fields[name] ?? null
  if (name in fields) throw createUsageError(`The line cannot have both "${name}" and "${bytesName}".`)
  // `millrace peek` prints no prefix.
  const bytes =
    parseHex(fields[bytesName]) ?? (typeof fields[bytesName] === 'string' && parseHex(`0x${fields[bytesName]}`))
  if (bytes) return bytes
  throw createUsageError(`"${bytesName}" must be 0x and pairs of hex digits.`)
}

/** Parses one line of a JSON Lines file. */
export function parseRecordLine(line: string, defaultTopic: string | undefined): RecordStep {
  const fields = parseJsonObject(line, FIELD_NAMES)
  if (!('value' in fields || 'valueBytes' in fields))
    throw createUsageError('The line must have "value", which is null for a tombstone.')
  const { topic = defaultTopic } = fields
  if (typeof topic !== 'string') throw createUsageError('"topic" must name one of the input topics.')
  const [key, value] = [parseData(fields, 'key'), parseData(fields, 'value')]
  return { topic, key, value, timestamp: parseTimestamp(fields.timestamp), headers: parseHeaderPairs(fields.headers) }
}

/** Parses the page's form. */
export function parseRecordForm(form: RecordForm, [keySerde, valueSerde]: TopicSerdes): RecordStep {
  const parseField = (text: string, serde: Serde<any>, subject: string): unknown =>
    text === '' ? null : takesText(serde) ? text : parseFormJson(text, subject)
  return {
    topic: form.topic,
    key: parseField(form.key, keySerde, 'The key'),
    value: parseField(form.value, valueSerde, 'The value'),
    timestamp: parseTimestamp(form.timestamp.trim() || undefined),
    headers: parseHeaderPairs(form.headers.trim() ? parseFormJson(form.headers, 'The headers') : undefined),
  }
}

/** The inverse of `parseRecordForm`. Raw bytes, which the form cannot send, become empty fields. */
export function formatRecordForm(step: RecordStep, [keySerde, valueSerde]: TopicSerdes): RecordForm {
  const formatField = (data: unknown, serde: Serde<any>): string =>
    data === null || data instanceof Uint8Array ? '' : takesText(serde) ? formatData(data) : toJsonText(data)
  return {
    topic: step.topic,
    key: formatField(step.key, keySerde),
    value: formatField(step.value, valueSerde),
    timestamp: step.timestamp === undefined ? '' : (new Date(step.timestamp).toJSON() ?? `${step.timestamp}`),
    headers:
      step.headers.length === 0
        ? ''
        : JSON.stringify(
            step.headers.map(([name, value]) => [name, Buffer.isBuffer(value) ? { bytes: formatHex(value) } : value]),
          ),
  }
}
