import { Buffer } from 'node:buffer'
import { createBufferView } from '#common'

const INITIAL_BYTES = 16 * 1024
const MAX_VARINT_BYTES = 10
// Below this magnitude, the zigzag encoding of a number is a safe integer.
const MAX_NUMBER_MAGNITUDE = 2 ** 52
// Up to this length, a JavaScript loop is faster than a call to Node's encoder.
const MAX_INLINE_LENGTH = 20
// A UTF-16 code unit takes up to 3 bytes. Longer text is measured, so that the buffer does not grow needlessly.
const MAX_UNMEASURED_LENGTH = 4096

/** Appends Avro's binary encoding of primitives to a buffer that grows as needed. It does not validate values. */
export class BinaryWriter {
  offset = 0
  private buffer = Buffer.allocUnsafeSlow(INITIAL_BYTES)

  /** Removes and returns the bytes from `start` on. They are valid until the next write. */
  takeFrom(start: number): Buffer {
    const bytes = createBufferView(this.buffer.buffer, start, this.offset - start)
    this.offset = start
    if (start === 0 && this.buffer.length > 64 * INITIAL_BYTES) this.buffer = Buffer.allocUnsafeSlow(INITIAL_BYTES)
    return bytes
  }

  writeLong(value: number | bigint): void {
    const buffer = this.reserve(MAX_VARINT_BYTES)
    if (typeof value === 'number' && value === (value | 0)) {
      let remaining = (value << 1) ^ (value >> 31)
      for (; remaining & ~0x7f; remaining >>>= 7) buffer[this.offset++] = remaining | 0x80
      buffer[this.offset++] = remaining
    } else this.writeLargeLong(buffer, value)
  }

  private writeLargeLong(buffer: Buffer, value: number | bigint): void {
    if (typeof value === 'number' && Math.abs(value) < MAX_NUMBER_MAGNITUDE) {
      let remaining = value < 0 ? -2 * value - 1 : 2 * value
      for (; remaining > 0x7f; remaining = Math.floor(remaining / 128))
        buffer[this.offset++] = (remaining & 0x7f) | 0x80
      buffer[this.offset++] = remaining
    } else {
      let remaining = (BigInt(value) << 1n) ^ (BigInt(value) >> 63n)
      for (; remaining > 0x7fn; remaining >>= 7n) buffer[this.offset++] = Number(remaining & 0x7fn) | 0x80
      buffer[this.offset++] = Number(remaining)
    }
  }

  writeBoolean(value: boolean): void {
    this.reserve(1)[this.offset++] = value ? 1 : 0
  }

  writeFloat(value: number): void {
    this.offset = this.reserve(4).writeFloatLE(value, this.offset)
  }

  writeDouble(value: number): void {
    this.offset = this.reserve(8).writeDoubleLE(value, this.offset)
  }

  writeFixed(bytes: Uint8Array): void {
    this.reserve(bytes.length).set(bytes, this.offset)
    this.offset += bytes.length
  }

  /** Writes `text`, and returns whether it is ASCII. A lone surrogate is written as U+FFFD. */
  writeString(text: string): boolean {
    if (text.length <= MAX_INLINE_LENGTH && this.writeShortAscii(text)) return true
    const start = this.offset
    const maxLength = text.length > MAX_UNMEASURED_LENGTH ? Buffer.byteLength(text) : 3 * text.length
    const buffer = this.reserve(2 * MAX_VARINT_BYTES + maxLength)
    // This is the byte length if the text is ASCII.
    this.writeLong(text.length)
    const textStart = this.offset
    const byteLength = buffer.write(text, textStart)
    if (byteLength !== text.length) {
      // The correct prefix may be longer, and must not overwrite the text.
      const movedStart = start + MAX_VARINT_BYTES
      buffer.copyWithin(movedStart, textStart, textStart + byteLength)
      this.offset = start
      this.writeLong(byteLength)
      buffer.copyWithin(this.offset, movedStart, movedStart + byteLength)
    }
    this.offset += byteLength
    return byteLength === text.length
  }

  private writeShortAscii(text: string): boolean {
    const buffer = this.reserve(text.length + 1)
    let { offset } = this
    buffer[offset++] = 2 * text.length
    for (let index = 0; index < text.length; index++) {
      const unit = text.charCodeAt(index)
      if (unit > 0x7f) return false
      buffer[offset++] = unit
    }
    this.offset = offset
    return true
  }

  private reserve(byteCount: number): Buffer {
    if (this.offset + byteCount > this.buffer.length) this.grow(byteCount)
    return this.buffer
  }

  private grow(byteCount: number): void {
    const buffer = Buffer.allocUnsafeSlow(2 * this.offset + byteCount)
    this.buffer.copy(buffer, 0, 0, this.offset)
    this.buffer = buffer
  }
}
