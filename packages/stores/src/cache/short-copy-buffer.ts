// The global `Buffer` is a getter, so importing it saves a call per use.
import { Buffer } from 'node:buffer'

/** Up to this length, copying in a loop is faster than making a view. */
export const SHORT_BYTES = 32

/** A reusable buffer for short copies. It copies 32-bit words, which is faster than copying single bytes. */
export class ShortCopyBuffer {
  private readonly memory = new ArrayBuffer(SHORT_BYTES)
  private readonly target = new DataView(this.memory)
  private readonly viewsByLength = Array.from({ length: SHORT_BYTES + 1 }, (_, length) =>
    Buffer.from(this.memory, 0, length),
  )

  /** The result is valid until the next call. */
  copyFrom(source: DataView, start: number, length: number): Buffer {
    const { target } = this
    let offset = 0
    for (; offset + 4 <= length; offset += 4) target.setInt32(offset, source.getInt32(start + offset, true), true)
    for (; offset < length; offset++) target.setUint8(offset, source.getUint8(start + offset))
    return this.viewsByLength[length]!
  }
}
