import { SchemaMismatchError } from './mismatch.ts'

// Nulls and empty records take no bytes, so the input's length cannot bound their number.
const MAX_EMPTY_ITEMS = 1_000_000
// Seven bytes of a varint hold 49 bits, which arithmetic on numbers keeps exact.
const MAX_EXACT_BYTES = 7
// A string retains the text that it was sliced from, so that text must be short.
const TEXT_WINDOW_BYTES = 256
// For longer text, Node's decoder is as fast, and its encoder takes twice as long for a sliced string.
const MAX_SLICED_BYTES = 24
const TRUNCATED = 'they end before the value does'

/** Reads Avro's binary encoding of primitives. Throws a `SchemaMismatchError` for invalid or truncated bytes. */
export class BinaryReader {
  readonly bytes: Buffer
  offset: number
  private remainingItems: number
  /** The bytes from `windowStart` on, decoded as Latin-1. */
  private windowText = ''
  private windowStart = 0

  constructor(bytes: Buffer, offset = 0) {
    this.bytes = bytes
    this.offset = offset
    this.remainingItems = bytes.length + MAX_EMPTY_ITEMS
  }

  /** Advances by `length` bytes, and returns the previous offset. */
  skip(length: number): number {
    const start = this.offset
    if (length < 0) throw new SchemaMismatchError('a length is negative')
    if (length > this.bytes.length - start) throw new SchemaMismatchError(TRUNCATED)
    this.offset += length
    return start
  }

  /** Returns a view of the next `length` bytes. */
  readBytes(length: number): Buffer {
    return this.bytes.subarray(this.skip(length), this.offset)
  }

  /**
   * Decodes the bytes from `start` to `offset`, or returns undefined unless they are short and ASCII. Neighbouring strings
   * share one call to Node's decoder, whose overhead exceeds the decoding.
   */
  decodeShortAscii(start: number): string | undefined {
    const { bytes, offset: end } = this
    if (end - start > MAX_SLICED_BYTES) return undefined
    let bits = 0
    for (let index = start; index < end; index++) bits |= bytes[index]!
    if (bits > 0x7f) return undefined
    if (end > this.windowStart + this.windowText.length) {
      this.windowStart = start
      this.windowText = bytes.toString('latin1', start, start + TEXT_WINDOW_BYTES)
    }
    return this.windowText.slice(start - this.windowStart, end - this.windowStart)
  }

  /** Inexact beyond 2^52, but such an int, length or count is rejected anyway. */
  readVarint(): number {
    const first = this.bytes[this.offset]!
    if (first < 0x80) {
      this.offset++
      return (first >> 1) ^ -(first & 1)
    }
    const second = this.bytes[this.offset + 1]!
    if (second < 0x80) {
      this.offset += 2
      return ((second << 6) | ((first & 0x7f) >> 1)) ^ -(first & 1)
    }
    return this.readLongVarint()
  }

  private readLongVarint(): number {
    const isNegative = (this.bytes[this.offset]! & 1) === 1
    let zigzag = 0
    for (let weight = 1; ; weight *= 128) {
      const byte = this.bytes[this.offset++]
      if (byte === undefined) throw new SchemaMismatchError(TRUNCATED)
      if (weight === 2 ** 63 && byte > 1) throw new SchemaMismatchError('a number has more than 64 bits')
      zigzag += (byte & 0x7f) * weight
      if (byte < 0x80) return isNegative ? -(zigzag + 1) / 2 : zigzag / 2
    }
  }

  /** Exact over all 64 bits. */
  readLong(): number | bigint {
    const start = this.offset
    const value = this.readVarint()
    if (this.offset - start <= MAX_EXACT_BYTES) return value
    const groups = this.bytes.subarray(start, this.offset)
    const zigzag = groups.reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 0x7f), 0n)
    return (zigzag >> 1n) ^ -(zigzag & 1n)
  }

  readIndex(count: number, label: string): number {
    const index = this.readVarint()
    if (index < 0 || index >= count) throw new SchemaMismatchError(`${label} is not among the schema's ${count}`)
    return index
  }

  /** Returns the item count of the next block of an array or a map, which is 0 at its end. */
  readBlockCount(): number {
    const signedCount = this.readVarint()
    // A negative count is followed by the block's size in bytes.
    if (signedCount < 0) this.readVarint()
    const count = Math.abs(signedCount)
    this.remainingItems -= count
    if (this.remainingItems >= 0) return count
    throw new SchemaMismatchError(
      `an array or a map claims ${count} items, more than ${this.bytes.length} bytes can hold`,
    )
  }

  checkEnd(): void {
    if (this.offset < this.bytes.length)
      throw new SchemaMismatchError(`${this.bytes.length - this.offset} bytes follow the value`)
  }
}
