import { copyInto, type HeaderValue, RecordHeaders, readInt64, ScratchBuffer, writeInt64 } from '#common'

// All store kinds and value formats use one entry layout, so the value format can change over an existing file:
//   flags (1 byte) | timestamp (7) | [expiry (8)] | [length (4) | headers] | value
const IS_NULL = 1
const HAS_EXPIRY = 2
const HAS_HEADERS = 4

const RESERVED_PREFIX = '__millrace.'

/** The changelog header that holds the store's watermark, on tombstones. */
export const WATERMARK_HEADER = `${RESERVED_PREFIX}watermark`

/** The changelog header that holds the time at which an entry expires. */
export const EXPIRY_HEADER = `${RESERVED_PREFIX}expires`

const scratch = new ScratchBuffer()
const valueScratch = new ScratchBuffer()

/** Builds an entry, which is valid until the next call. Reserved headers are left out. */
export function encodeEntry(
  value: Uint8Array | null,
  timestamp: number,
  headers: RecordHeaders,
  expiryMs: number | null,
): Buffer {
  const headerBytes = headers.size === 0 ? undefined : encodeHeaders(headers)
  const headersStart = expiryMs === null ? 8 : 16
  const valueStart = headersStart + (headerBytes?.length ?? 0)
  const entry = scratch.take(valueStart + (value?.length ?? 0))
  writeInt64(entry, 0, timestamp)
  entry[0] = (value === null ? IS_NULL : 0) | (expiryMs === null ? 0 : HAS_EXPIRY) | (headerBytes ? HAS_HEADERS : 0)
  if (expiryMs !== null) writeInt64(entry, 8, expiryMs)
  if (headerBytes) entry.set(headerBytes, headersStart)
  if (value !== null) copyInto(entry, valueStart, value)
  return entry
}

function encodeHeaders(headers: RecordHeaders): Buffer | undefined {
  const userHeaders = headers.toArray().filter(({ key }) => !key.startsWith(RESERVED_PREFIX))
  if (userHeaders.length === 0) return undefined
  const length = userHeaders.reduce((sum, { key, value }) => sum + 8 + Buffer.byteLength(key) + (value?.length ?? 0), 0)
  const bytes = Buffer.allocUnsafe(4 + length)
  let offset = bytes.writeInt32BE(length)
  for (const { key, value } of userHeaders) {
    offset = bytes.writeInt32BE(Buffer.byteLength(key), offset)
    offset += bytes.write(key, offset)
    offset = bytes.writeInt32BE(value?.length ?? -1, offset)
    offset += value?.copy(bytes, offset) ?? 0
  }
  return bytes
}

const getHeadersOffset = (entry: Buffer): number => (entry[0]! & HAS_EXPIRY ? 16 : 8)

function getValueOffset(entry: Buffer): number {
  const offset = getHeadersOffset(entry)
  return entry[0]! & HAS_HEADERS ? offset + 4 + entry.readInt32BE(offset) : offset
}

/** Returns whether `entry` encodes a null value. */
export function isNullEntry(entry: Buffer): boolean {
  return (entry[0]! & IS_NULL) !== 0
}

/** A view of the serialized value, or null. */
export function getEntryValue(entry: Buffer): Buffer | null {
  return isNullEntry(entry) ? null : entry.subarray(getValueOffset(entry))
}

/** Returns the serialized value of a non-null entry in a reused buffer, valid until the next call. */
export function readValueIntoScratch(entry: Buffer): Buffer {
  return valueScratch.sliceTransient(entry, getValueOffset(entry), entry.length)
}

/** The timestamp of the entry's changelog record. */
export function getEntryTimestamp(entry: Buffer): number {
  return (entry.readUInt32BE(0) & 0xffffff) * 2 ** 32 + entry.readUInt32BE(4)
}

/** Returns the entry's expiry time, or null if it was written without a time to live. */
export function getEntryExpiry(entry: Buffer): number | null {
  return entry[0]! & HAS_EXPIRY ? readInt64(entry, 8) : null
}

/** A copy of the entry's headers. */
export function getEntryHeaders(entry: Buffer): RecordHeaders {
  if (!(entry[0]! & HAS_HEADERS)) return RecordHeaders.empty
  const headers: [string, HeaderValue][] = []
  let offset = getHeadersOffset(entry) + 4
  for (const end = offset + entry.readInt32BE(offset - 4); offset < end;) {
    const nameEnd = offset + 4 + entry.readInt32BE(offset)
    const length = entry.readInt32BE(nameEnd)
    const valueEnd = nameEnd + 4 + Math.max(0, length)
    headers.push([
      entry.toString('utf8', offset + 4, nameEnd),
      length < 0 ? null : entry.subarray(nameEnd + 4, valueEnd),
    ])
    offset = valueEnd
  }
  return RecordHeaders.from(headers)
}

/** Appends a reserved header that holds a time. */
export function withTimeHeader(headers: RecordHeaders, name: string, timeMs: number): RecordHeaders {
  const bytes = Buffer.allocUnsafe(8)
  writeInt64(bytes, 0, timeMs)
  return headers.add(name, bytes)
}

/** The time in a reserved header, or null if there is no such header or it holds no time. */
export function readTimeHeader(headers: RecordHeaders | undefined, name: string): number | null {
  const bytes = headers?.lastHeader(name)?.value
  const timeMs = bytes?.length === 8 ? readInt64(bytes, 0) : null
  return Number.isSafeInteger(timeMs) ? timeMs : null
}
