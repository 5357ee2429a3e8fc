import {
  cloneBytes,
  copyInto,
  createBufferView,
  heapAllocator,
  type Room,
  readInt64,
  SerdeError,
  writeInt64,
} from '#common'

/** Prefix of the formats that differ from Java's: "MR", then the format version. */
const FORMAT_PREFIX = Buffer.from([0x4d, 0x52, 1])
const NULL_LENGTH = -1
const INT64_SIZE = 8
/** Up to this length, copying in a loop is faster than creating a view. */
const MAX_LOOP_COPY_BYTES = 48

/** Creates the error for bytes that are not in the DSL's format. */
export function createFormatError(): SerdeError {
  return new SerdeError(
    'FOREIGN_STATE',
    "The bytes are not in the DSL's own format. If a Java application wrote this topic, let it drain and delete " +
      'the topic, or give the operator another name.',
  )
}

/** A field's bytes, or a number that is written as an int64. */
export type Field = Uint8Array | number | null

/** Concatenates `fields`, each prefixed with its int32 length. `suffix` follows them without a length. */
export function packFields(
  fields: readonly Field[],
  room: Room = heapAllocator,
  suffix: Uint8Array | null = null,
): Buffer {
  let size = FORMAT_PREFIX.length + (suffix?.length ?? 0)
  for (let index = 0; index < fields.length; index++) {
    const field = fields[index]!
    size += field === null ? 4 : 4 + (typeof field === 'number' ? INT64_SIZE : field.length)
  }
  const bytes = room.take(size)
  copyInto(bytes, 0, FORMAT_PREFIX)
  let offset = FORMAT_PREFIX.length
  for (let index = 0; index < fields.length; index++) offset = writeField(bytes, offset, fields[index]!)
  if (suffix) copyInto(bytes, offset, suffix)
  return bytes
}

/** Returns the offset after the field. */
function writeField(bytes: Buffer, offset: number, field: Field): number {
  const length = field === null ? NULL_LENGTH : typeof field === 'number' ? INT64_SIZE : field.length
  bytes[offset] = length >> 24
  bytes[offset + 1] = length >> 16
  bytes[offset + 2] = length >> 8
  bytes[offset + 3] = length
  if (field === null) return offset + 4
  if (typeof field === 'number') writeInt64(bytes, offset + 4, field)
  else copyInto(bytes, offset + 4, field)
  return offset + 4 + length
}

/** Reads the fields of `packFields` in order. Each method throws if no such field follows. */
export class FieldReader {
  private readonly bytes: Buffer
  /** The end of the last field that was read. */
  private offset: number = FORMAT_PREFIX.length

  constructor(bytes: Buffer) {
    if (bytes[0] !== FORMAT_PREFIX[0] || bytes[1] !== FORMAT_PREFIX[1] || bytes[2] !== FORMAT_PREFIX[2])
      throw createFormatError()
    this.bytes = bytes
  }

  get isAtEnd(): boolean {
    return this.offset === this.bytes.length
  }

  /** Returns a view of the next field. */
  readView(): Buffer | null {
    const { bytes } = this
    const length = this.advance()
    return length === NULL_LENGTH
      ? null
      : createBufferView(bytes.buffer, bytes.byteOffset + this.offset - length, length)
  }

  /** Returns a copy of the next field. */
  readCopy(): Buffer | null {
    const length = this.advance()
    return length === NULL_LENGTH ? null : copyRange(this.bytes, this.offset - length, this.offset)
  }

  readInt64(): number | null {
    const length = this.advance()
    if (length === NULL_LENGTH) return null
    if (length !== INT64_SIZE) throw createFormatError()
    return readInt64(this.bytes, this.offset - INT64_SIZE)
  }

  /** Moves past the next field, and returns its length. */
  private advance(): number {
    const { bytes, offset } = this
    if (offset + 4 > bytes.length) throw createFormatError()
    const length = (bytes[offset]! << 24) | (bytes[offset + 1]! << 16) | (bytes[offset + 2]! << 8) | bytes[offset + 3]!
    if (length < NULL_LENGTH || offset + 4 + length > bytes.length) throw createFormatError()
    this.offset = offset + 4 + Math.max(0, length)
    return length
  }
}

/** Reverses `packFields`, returning views of `bytes`. The field count must be a multiple of `rowSize`. */
export function unpackFields(bytes: Buffer, rowSize: number): (Buffer | null)[] {
  const reader = new FieldReader(bytes)
  const fields: (Buffer | null)[] = []
  while (!reader.isAtEnd) fields.push(reader.readView())
  if (fields.length % rowSize !== 0) throw createFormatError()
  return fields
}

/** Returns a copy of `bytes` from `start` up to `end`. */
export function copyRange(bytes: Buffer, start: number, end: number): Buffer {
  const length = end - start
  if (length > MAX_LOOP_COPY_BYTES) return cloneBytes(createBufferView(bytes.buffer, bytes.byteOffset + start, length))
  const copy = heapAllocator.take(length)
  for (let index = 0; index < length; index++) copy[index] = bytes[start + index]!
  return copy
}

/** Encodes a non-negative timestamp or partition as a big-endian int64, which preserves the sort order. */
export function encodeInt64(value: number): Buffer {
  const bytes = heapAllocator.take(INT64_SIZE)
  writeInt64(bytes, 0, value)
  return bytes
}

/** Reverses `encodeInt64`. */
export function decodeInt64(bytes: Buffer | null | undefined): number {
  if (bytes?.length !== INT64_SIZE) throw createFormatError()
  return bytes.readUInt32BE(0) * 2 ** 32 + bytes.readUInt32BE(4)
}

/** Reads the first entry of a store, so that one in Java's format fails the task at its start and is not ignored. */
export function assertDslFormat(entries: Iterator<unknown>): void {
  entries.next()
}
