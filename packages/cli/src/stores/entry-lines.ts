// The property names in this file are the JSON Lines format of `store export` and `store import`. Never rename one.
import { isUtf8 } from 'node:buffer'
import { getRedactedMessage } from '#common'
import type { NewStoreEntry } from '#core/internal'
import { createUsageError } from '../errors.ts'
import { formatHex, type JsonObject, parseHeaders, parseHex, parseJsonObject } from '../input/json-lines.ts'
import { formatJsonLine } from '../records/listing.ts'
import { escapeControlCharacters } from '../text-format.ts'
import type { FieldCodec } from './field-codec.ts'
import type { StoreSnapshot } from './store-snapshot.ts'

const PROPERTY_NAMES =
  'key keyBytes value valueBytes timestamp window sequence expiresAt headers partition partitionCount'.split(' ')

type FieldName = 'key' | 'value'

async function formatField(name: FieldName, bytes: Buffer | null, codec: FieldCodec): Promise<string> {
  const json = bytes === null ? 'null' : await codec.toExactJson(bytes)
  return json === undefined ? `"${name}Bytes":"${formatHex(bytes!)}"` : `"${name}":${escapeControlCharacters(json)}`
}

/** Formats an entry as one line of JSON, without a line break. `location` is included if it is given. */
export async function formatEntryLine(
  { keyCodec, valueCodec }: StoreSnapshot,
  { key, value, timestamp, window, sequence, expiresAtMs, headers }: NewStoreEntry,
  location?: { readonly partition: number; readonly partitionCount: number },
): Promise<string> {
  const pairs = headers
    .toArray()
    .map(({ key, value }) => [key, value && (isUtf8(value) ? value.toString() : { bytes: formatHex(value) })])
  const otherFields = formatJsonLine({
    timestamp,
    window: window && { start: window.start, end: window.end },
    sequence,
    expiresAt: expiresAtMs,
    headers: pairs.length > 0 ? pairs : undefined,
    partition: location?.partition,
    partitionCount: location?.partitionCount,
  })
  const fields = [
    await formatField('key', key, keyCodec),
    await formatField('value', value, valueCodec),
    otherFields.slice(1, -1),
  ]
  return `{${fields.filter(Boolean).join(',')}}`
}

function parseField(line: JsonObject, name: FieldName, codec: FieldCodec): Buffer | null {
  const bytesName = `${name}Bytes`
  if (name in line === bytesName in line)
    throw createUsageError(`The line must have either "${name}" or "${bytesName}".`)
  if (bytesName in line) {
    const bytes = parseHex(line[bytesName])
    if (!bytes) throw createUsageError(`"${bytesName}" must be 0x and pairs of hex digits.`)
    return bytes
  }
  try {
    return name === 'value' && line.value === null ? null : codec.serializeData(line[name])
  } catch (error) {
    throw createUsageError(`The store's serde rejects "${name}": ${getRedactedMessage(error)}`)
  }
}

/** Parses and validates one line, and returns its entry and partition. Throws a usage error that names no line. */
export function parseEntryLine(store: StoreSnapshot, text: string): { entry: NewStoreEntry; partition: number } {
  const line = parseJsonObject(text, PROPERTY_NAMES)
  if ('partitionCount' in line && line.partitionCount !== store.partitionCount)
    throw createUsageError(
      `"partitionCount" is not the store's count, ${store.partitionCount}, so "partition" does not apply.`,
    )
  // `validateEntry` and `selectPartition` check the types of the numbers.
  const entry = store.validateEntry({
    key: parseField(line, 'key', store.keyCodec)!,
    value: parseField(line, 'value', store.valueCodec),
    timestamp: line.timestamp as number | undefined,
    window: line.window as NewStoreEntry['window'],
    sequence: line.sequence as number | undefined,
    expiresAtMs: line.expiresAt as number | undefined,
    headers: parseHeaders(line.headers),
  })
  return { entry, partition: store.selectPartition(entry.key, line.partition as number | undefined) }
}
