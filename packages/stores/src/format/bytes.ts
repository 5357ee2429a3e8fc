// The global `Buffer` is a getter, so importing it saves a call per use.
import { Buffer } from 'node:buffer'
import { copyInto, writeInt64 } from '#common'

const TWO_TO_32 = 2 ** 32

/** The empty buffer, which is the smallest key. */
export const EMPTY: Buffer = Buffer.alloc(0)

/** The same bytes as a Buffer, without a copy. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)
}

/** For keys, which are short, a loop is faster than `Buffer.equals`. */
export function areBytesEqual(first: Uint8Array, second: Uint8Array): boolean {
  if (first.length !== second.length) return false
  for (let index = 0; index < first.length; index++) if (first[index] !== second[index]) return false
  return true
}

/** The smallest key that is greater than `key`. */
export function getSuccessorKey(key: Uint8Array): Buffer {
  const next = Buffer.allocUnsafe(key.length + 1)
  copyInto(next, 0, key)
  next[key.length] = 0
  return next
}

/** The smallest key that is greater than all keys with this prefix, or null if there is none. */
export function getPrefixUpperBound(prefix: Uint8Array): Buffer | null {
  const lastIndex = prefix.findLastIndex((byte) => byte !== 0xff)
  if (lastIndex < 0) return null
  const end = Buffer.from(prefix.subarray(0, lastIndex + 1))
  end[lastIndex]!++
  return end
}

/** Writes an int64 with its sign bit flipped, so that negative times sort first. */
export function writeSortableTime(bytes: Buffer, offset: number, timeMs: number): void {
  writeInt64(bytes, offset, timeMs)
  bytes[offset]! ^= 0x80
}

/** Reads what `writeSortableTime` wrote. */
export function readSortableTime(bytes: Buffer, offset: number): number {
  return (bytes.readUInt32BE(offset) - 2 ** 31) * TWO_TO_32 + bytes.readUInt32BE(offset + 4)
}
