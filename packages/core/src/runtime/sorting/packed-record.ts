// The layout of a record in a sorter's buffers and in a savepoint's files: the key, value and header lengths, the offset and
// the timestamp, followed by the key, value and headers. Savepoints make it a stored format.
import { copyInto, createBufferView, RecordHeaders } from '#common'
import type { RawRecord } from '#kafka'

const [KEY_LENGTH, VALUE_LENGTH, HEADERS_LENGTH, OFFSET, TIMESTAMP] = [0, 4, 8, 12, 20]
const NULL_LENGTH = -1

/** The size of the fixed-length fields that precede the key. */
export const PREFIX_BYTES = 28

/** Packs a record into the buffer that `reserve` returns, at the position that it returns. */
export function packRecord(record: RawRecord, reserve: (bytes: number) => { bytes: Buffer; position: number }): void {
  const { key, value, headers, offset, timestamp } = record
  const pairs = headers?.toArray().map((header) => [header.key, header.value?.toString('base64') ?? null])
  const headerBytes = pairs && Buffer.from(JSON.stringify(pairs))
  const keyLength = key?.length ?? 0
  const valueEnd = PREFIX_BYTES + keyLength + (value?.length ?? 0)
  const { bytes, position } = reserve(valueEnd + (headerBytes?.length ?? 0))
  bytes.writeInt32LE(key?.length ?? NULL_LENGTH, position + KEY_LENGTH)
  bytes.writeInt32LE(value?.length ?? NULL_LENGTH, position + VALUE_LENGTH)
  bytes.writeInt32LE(headerBytes?.length ?? 0, position + HEADERS_LENGTH)
  bytes.writeDoubleLE(offset, position + OFFSET)
  bytes.writeDoubleLE(timestamp, position + TIMESTAMP)
  if (key) copyInto(bytes, position + PREFIX_BYTES, key)
  if (value) copyInto(bytes, position + PREFIX_BYTES + keyLength, value)
  if (headerBytes) copyInto(bytes, position + valueEnd, headerBytes)
}

const readKeyLength = (bytes: Buffer, position: number): number => Math.max(0, bytes.readInt32LE(position + KEY_LENGTH))

/** The size of the whole packed record. */
export function readRecordLength(bytes: Buffer, position: number): number {
  const valueLength = Math.max(0, bytes.readInt32LE(position + VALUE_LENGTH))
  return PREFIX_BYTES + readKeyLength(bytes, position) + valueLength + bytes.readInt32LE(position + HEADERS_LENGTH)
}

/** The key and the value are views of `bytes`. */
export function unpackRecord(bytes: Buffer, position: number): RawRecord {
  const keyLength = readKeyLength(bytes, position)
  const valueLength = bytes.readInt32LE(position + VALUE_LENGTH)
  const headersLength = bytes.readInt32LE(position + HEADERS_LENGTH)
  const keyPosition = bytes.byteOffset + position + PREFIX_BYTES
  const record = {
    offset: bytes.readDoubleLE(position + OFFSET),
    key:
      bytes.readInt32LE(position + KEY_LENGTH) === NULL_LENGTH
        ? null
        : createBufferView(bytes.buffer, keyPosition, keyLength),
    value: valueLength === NULL_LENGTH ? null : createBufferView(bytes.buffer, keyPosition + keyLength, valueLength),
    timestamp: bytes.readDoubleLE(position + TIMESTAMP),
  }
  if (headersLength === 0) return record
  const end = position + readRecordLength(bytes, position)
  const pairs: [string, string | null][] = JSON.parse(bytes.toString('utf8', end - headersLength, end))
  const headers = pairs.map(([name, value]) => [name, value === null ? null : Buffer.from(value, 'base64')] as const)
  return { ...record, headers: RecordHeaders.from(headers) }
}
