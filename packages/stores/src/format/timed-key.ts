import { heapAllocator, type Room, readInt64, ScratchBuffer } from '#common'
import type { Range, TimeSpan } from '../engine/engine.ts'
import { EMPTY, readSortableTime, writeSortableTime } from './bytes.ts'

// A key followed by times. Each 00 in the key is written as 00 ff, and 00 00 ends it, so that the rows of one key
// stay together and keys keep their order even when one is a prefix of another.

const hashSeed = (Math.random() * 2 ** 32) | 0
const keyScratch = new ScratchBuffer()
const plainScratch = new ScratchBuffer()
const fromScratch = new ScratchBuffer()
const toScratch = new ScratchBuffer()

/** Returns the escaped `key` followed by `suffixBytes` unwritten bytes, in a buffer from `scratch`. */
export function encodeTimedKey(
  key: Uint8Array,
  suffixBytes: number,
  keyLength: number = key.length,
  scratch: Room = keyScratch,
): Buffer {
  const stored = scratch.take(keyLength + 2 + suffixBytes)
  for (let i = 0; i < keyLength; i++) {
    const byte = key[i]!
    if (byte === 0) return encodeKeyWithZeros(key, suffixBytes, keyLength, scratch)
    stored[i] = byte
  }
  stored[keyLength] = 0
  stored[keyLength + 1] = 0
  return stored
}

function encodeKeyWithZeros(key: Uint8Array, suffixBytes: number, keyLength: number, scratch: Room): Buffer {
  let zeroCount = 0
  for (let i = 0; i < keyLength; i++) if (key[i] === 0) zeroCount++
  const stored = scratch.take(keyLength + zeroCount + 2 + suffixBytes)
  let offset = 0
  for (let i = 0; i < keyLength; i++) {
    stored[offset++] = key[i]!
    if (key[i] === 0) stored[offset++] = 0xff
  }
  stored[offset] = 0
  stored[offset + 1] = 0
  return stored
}

/** Returns the unescaped key of `stored` followed by `freeBytes` unwritten bytes, valid until the next call. */
export function decodeTimedKey(stored: Buffer, suffixBytes: number, freeBytes = 0): Buffer {
  const end = stored.length - suffixBytes - 2
  let length = 0
  for (let offset = 0; offset < end; offset += stored[offset] === 0 ? 2 : 1) length++
  const key = plainScratch.take(length + freeBytes)
  for (let offset = 0, i = 0; offset < end; offset += stored[offset] === 0 ? 2 : 1) key[i++] = stored[offset]!
  return key
}

/** Hashes the escaped key that starts at `start`, without the times after it. The result differs between processes. */
export function hashTimedKey(bytes: Uint8Array, start: number, end: number): number {
  let hash = hashSeed
  for (let i = start; i < end && (bytes[i] !== 0 || bytes[i + 1] !== 0); i++)
    hash = Math.imul(hash ^ bytes[i]!, 0x01000193)
  return hash
}

/** Returns the rows of `key` whose first time component is within `impliedTimes`. Its bounds are in reused buffers. */
export function createSingleKeyRange(
  key: Uint8Array,
  impliedTimes: TimeSpan,
  reverse: boolean,
  ignoresEntries = false,
): Range {
  return {
    from: encodeTimeBound(key, impliedTimes.fromMs, fromScratch),
    to: encodeTimeBound(key, impliedTimes.toMs + 1, toScratch),
    impliedTimes,
    isSingleKey: true,
    ignoresEntries,
    reverse,
  }
}

/** Returns the lower bound of the rows of `key` whose first time component is >= `timeMs`. */
export function encodeTimeBound(key: Uint8Array, timeMs: number, room: Room = heapAllocator): Buffer {
  const bound = encodeTimedKey(key, 8, key.length, room)
  writeSortableTime(bound, bound.length - 8, timeMs)
  return bound
}

/** The bounds of all rows whose key is from `low` to `high`, inclusive. Null is unbounded. */
export function encodeKeyBounds(low: Uint8Array | null, high: Uint8Array | null): { from: Buffer; to: Buffer | null } {
  const from = low === null ? EMPTY : Buffer.from(encodeTimedKey(low, 0))
  const to = high === null ? null : Buffer.from(encodeTimedKey(high, 0))
  if (to) to[to.length - 1] = 1
  return { from, to }
}

/** The time that starts `fromEnd` bytes before the end of a stored key. */
export function readStoredTime(stored: Buffer, fromEnd: number): number {
  return readSortableTime(stored, stored.length - fromEnd)
}

/** The time that starts `fromEnd` bytes before the end of a changelog key, or NaN if there is none in range. */
export function readChangelogTime(changelogKey: Buffer, fromEnd: number): number {
  const timeMs = changelogKey.length < fromEnd ? Number.NaN : readInt64(changelogKey, changelogKey.length - fromEnd)
  return Number.isSafeInteger(timeMs) ? timeMs : Number.NaN
}
