// The global `Buffer` is a getter, so importing it saves a call per use.
import { Buffer } from 'node:buffer'
import { cloneBytes, copyInto, createBufferView, heapAllocator, type ItemKeys } from '#common'
import type { Change, Row } from '../engine/engine.ts'
import { EMPTY } from '../format/bytes.ts'
import { hashTimedKey } from '../format/timed-key.ts'
import { releaseMemory } from './release-memory.ts'
import { SHORT_BYTES, ShortCopyBuffer } from './short-copy-buffer.ts'

/** The write has not been flushed to the engine. */
export const DIRTY = 1
/** The write has not been sent to the changelog. */
export const UNLOGGED = 2
/** The row is deleted; the entry only describes its tombstone. */
export const DELETED = 4
/** The row was read since the last eviction. */
export const USED = 8
/** The item was replaced by a larger item with the same key. */
export const SUPERSEDED = 16
/** The row was read from the engine by its key, so its time is unknown. */
export const FETCHED = 32
/** The engine has no row with this key, so the engine delete can be skipped. */
export const UNSTORED = 64
/** The changelog has no value for this key, so the tombstone can be skipped. */
export const NEVER_LOGGED = 128
/** Only an argument of a deletion: its tombstone is logged even if the row has `NEVER_LOGGED`. */
export const NEEDS_TOMBSTONE = 256

// An item is four 32-bit words, the row's time as a float, the key and the entry, padded to 8 bytes.
// An item's id is the index of its first word.
const HASH = 0
const FLAGS_AND_KEY_LENGTH = 1
const ENTRY_LENGTH = 2
const SIZE = 3
const HEADER_BYTES = 24
const MIN_BYTES = 1024

const entryCopy = new ShortCopyBuffer()
const keyCopy = new ShortCopyBuffer()

/** Returns the size of an item in bytes, including header and padding. */
export function computeItemSize(keyLength: number, entryLength: number): number {
  return (HEADER_BYTES + keyLength + entryLength + 7) & ~7
}

/**
 * Stores rows as items in one buffer. There is no object per row, so the garbage collector has nothing to trace, and
 * the cache's byte count equals its memory use.
 */
export class Arena implements ItemKeys {
  private bytes: Buffer = Buffer.alloc(0)
  private memory: ArrayBuffer = new ArrayBuffer(0)
  private view: DataView = new DataView(this.memory)
  private words: Int32Array = new Int32Array(0)
  private times: Float64Array = new Float64Array(0)
  private endBytes = 0

  get usedBytes(): number {
    return this.endBytes
  }

  /** The id of the next appended item. */
  get end(): number {
    return this.endBytes >> 2
  }

  getNextItem(item: number): number {
    return item + (this.words[item + SIZE]! >> 2)
  }

  getSize(item: number): number {
    return this.words[item + SIZE]!
  }

  getHash(item: number): number {
    return this.words[item + HASH]!
  }

  getFlags(item: number): number {
    return this.words[item + FLAGS_AND_KEY_LENGTH]! & 0xff
  }

  setFlags(item: number, flags: number): void {
    this.words[item + FLAGS_AND_KEY_LENGTH] = (this.words[item + FLAGS_AND_KEY_LENGTH]! & ~0xff) | flags
  }

  /** NaN if the row has no time. */
  getTime(item: number): number {
    return this.times[(item >> 1) + 2]!
  }

  /** Appends an item without an entry or flags. The buffer's capacity doubles up to `limitBytes`. */
  append(key: Uint8Array, hash: number, size: number, limitBytes: number): number {
    this.reserve(size, limitBytes)
    const item = this.end
    this.words[item + HASH] = hash
    this.words[item + FLAGS_AND_KEY_LENGTH] = key.length << 8
    this.words[item + SIZE] = size
    copyInto(this.bytes, this.endBytes + HEADER_BYTES, key)
    this.endBytes += size
    return item
  }

  /** Appends a copy of an item of `source`. */
  appendCopy(source: Arena, sourceItem: number, limitBytes: number): number {
    const size = source.getSize(sourceItem)
    this.reserve(size, limitBytes)
    const { words, end } = this
    const sourceWords = source.words
    const wordCount = size >> 2
    if (size > 4 * SHORT_BYTES) words.set(sourceWords.subarray(sourceItem, sourceItem + wordCount), end)
    else for (let i = 0; i < wordCount; i++) words[end + i] = sourceWords[sourceItem + i]!
    this.endBytes += size
    return end
  }

  /** Removes all items, and frees the buffer if its capacity exceeds `limitBytes`. */
  clear(limitBytes: number): void {
    this.endBytes = 0
    this.trim(limitBytes)
  }

  /** Sets the item's entry and time. `entry` must fit in the item's size. */
  setEntry(item: number, entry: Uint8Array, timeMs: number): void {
    this.words[item + ENTRY_LENGTH] = entry.length
    this.times[(item >> 1) + 2] = timeMs
    copyInto(this.bytes, item * 4 + HEADER_BYTES + this.getKeyLength(item), entry)
  }

  /** Removes the items for which `shouldKeep` returns false. This changes the ids of the remaining items. */
  compact(shouldKeep: (item: number) => boolean, limitBytes: number): void {
    let keptBytes = 0
    for (let offset = 0, size = 0; offset < this.endBytes; offset += size) {
      size = this.getSize(offset >> 2)
      if (!shouldKeep(offset >> 2)) continue
      if (offset !== keptBytes) this.bytes.copyWithin(keptBytes, offset, offset + size)
      keptBytes += size
    }
    this.endBytes = keptBytes
    this.trim(limitBytes)
  }

  /** Shrinks the buffer if its capacity exceeds `limitBytes`. It keeps the room that the next append would reserve. */
  trim(limitBytes: number): void {
    const { endBytes } = this
    if (this.bytes.length > Math.max(limitBytes, endBytes))
      this.resize(Math.max(endBytes, Math.min(limitBytes, 2 * endBytes) & ~7))
  }

  /** The item's key, valid until the next call on any arena. */
  getKeyView(item: number): Buffer {
    const offset = item * 4 + HEADER_BYTES
    return this.getView(keyCopy, offset, this.getKeyLength(item))
  }

  /** The item's entry, valid until the next call on any arena. */
  getEntryView(item: number): Buffer {
    const offset = item * 4 + HEADER_BYTES + this.getKeyLength(item)
    return this.getView(entryCopy, offset, this.words[item + ENTRY_LENGTH]!)
  }

  /** Returns the item as zero-copy views, valid until the buffer is modified. */
  getChangeView(item: number): Change {
    const { memory } = this
    const keyOffset = item * 4 + HEADER_BYTES
    const key = new Uint8Array(memory, keyOffset, this.getKeyLength(item))
    const isDeleted = this.getFlags(item) & DELETED
    const entry = isDeleted ? null : new Uint8Array(memory, keyOffset + key.length, this.words[item + ENTRY_LENGTH])
    return { key, entry, time: this.getTimeOrNull(item) }
  }

  /** A copy of the item. With `omitsEntry`, its entry is empty. */
  copyRow(item: number, omitsEntry = false): Row {
    const keyOffset = item * 4 + HEADER_BYTES
    const keyLength = this.getKeyLength(item)
    const entry = omitsEntry ? EMPTY : this.copyBytes(keyOffset + keyLength, this.words[item + ENTRY_LENGTH]!)
    return { key: this.copyBytes(keyOffset, keyLength), entry, time: this.getTimeOrNull(item) }
  }

  /** Returns a negative number if the item's key sorts before `key`, and 0 if they are equal. */
  compareToKey(item: number, key: Uint8Array): number {
    const { bytes } = this
    const length = this.getKeyLength(item)
    const keyOffset = item * 4 + HEADER_BYTES
    for (let i = 0, end = Math.min(length, key.length); i < end; i++) {
      const difference = bytes[keyOffset + i]! - key[i]!
      if (difference !== 0) return difference
    }
    return length - key.length
  }

  compare(a: number, b: number, from: number): number {
    const { bytes } = this
    const aLength = this.getKeyLength(a)
    const bLength = this.getKeyLength(b)
    for (let i = HEADER_BYTES + from, end = HEADER_BYTES + Math.min(aLength, bLength); i < end; i++) {
      const difference = bytes[a * 4 + i]! - bytes[b * 4 + i]!
      if (difference !== 0) return difference
    }
    return aLength - bLength
  }

  /** Hashes the record key in the item's timed key. */
  hashTimedKey(item: number): number {
    const keyOffset = item * 4 + HEADER_BYTES
    return hashTimedKey(this.bytes, keyOffset, keyOffset + this.getKeyLength(item))
  }

  digit(item: number, index: number): number {
    return index < this.getKeyLength(item) ? this.bytes[item * 4 + HEADER_BYTES + index]! + 1 : 0
  }

  private getKeyLength(item: number): number {
    return this.words[item + FLAGS_AND_KEY_LENGTH]! >>> 8
  }

  private getTimeOrNull(item: number): number | null {
    const timeMs = this.getTime(item)
    return Number.isNaN(timeMs) ? null : timeMs
  }

  private getView(shortCopy: ShortCopyBuffer, offset: number, length: number): Buffer {
    return length > SHORT_BYTES
      ? createBufferView(this.memory, offset, length)
      : shortCopy.copyFrom(this.view, offset, length)
  }

  private copyBytes(offset: number, length: number): Buffer {
    if (length > SHORT_BYTES) return cloneBytes(createBufferView(this.memory, offset, length))
    const { bytes } = this
    const copy = heapAllocator.take(length)
    for (let i = 0; i < length; i++) copy[i] = bytes[offset + i]!
    return copy
  }

  private reserve(size: number, limitBytes: number): void {
    if (this.endBytes + size <= this.bytes.length) return
    const doubledCapacity = Math.min(limitBytes, Math.max(MIN_BYTES, this.bytes.length * 2))
    this.resize(Math.max(doubledCapacity & ~7, this.endBytes + size))
  }

  private resize(capacity: number): void {
    const bytes = Buffer.allocUnsafeSlow(capacity)
    this.bytes.copy(bytes, 0, 0, this.endBytes)
    releaseMemory(this.memory)
    this.bytes = bytes
    this.memory = bytes.buffer
    this.view = new DataView(this.memory)
    this.words = new Int32Array(this.memory)
    this.times = new Float64Array(this.memory)
  }
}
