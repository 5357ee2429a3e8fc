import { sortByKey } from '#common'
import type { Range, Row } from '../engine/engine.ts'
import { EMPTY } from '../format/bytes.ts'
import { hashTimedKey } from '../format/timed-key.ts'
import { type Arena, DELETED, FETCHED, SUPERSEDED } from './arena.ts'
import { CHUNK_ITEMS, Chunk } from './chunk.ts'
import { ItemList } from './item-list.ts'

/** The memory used per item in a half-full chunk. */
const BYTES_PER_ITEM = 18
/** It leaves room, so that the next insertions do not split every chunk. */
const RENUMBERED_CHUNK_ITEMS = 0.75 * CHUNK_ITEMS
/** From this size of unindexed items on, they are sorted first, so that consecutive insertions read the same memory. */
const MIN_PRESORTED_BYTES = 16 * 1024

/**
 * What an index sorts by, before the whole key. `keyHash` is the hash of the record key in a timed key. It serves scans
 * of one record key, whose search then reads no rows of other keys.
 */
export type ItemOrder = 'key' | 'time' | 'keyHash'

/**
 * An index of a cache's written rows, stored as a list of sorted chunks. New items are indexed lazily on read, so a
 * store that is never scanned has no indexing cost.
 */
export class ItemIndex {
  private readonly arena: Arena
  private readonly byTime: boolean
  private readonly byKeyHash: boolean
  private chunks: Chunk[] = []
  /** The id of the first item that has not been indexed. */
  private unsortedFrom = 0
  private count = 0
  // The cursor position, set by `seek`.
  private chunkIndex = 0
  private itemIndex = 0

  constructor(arena: Arena, order: ItemOrder) {
    this.arena = arena
    this.byTime = order === 'time'
    this.byKeyHash = order === 'keyHash'
  }

  get bytes(): number {
    return this.count * BYTES_PER_ITEM
  }

  /** Whether the index has been read since the last `clear`. */
  get isInUse(): boolean {
    return this.unsortedFrom > 0
  }

  /** Empties the index. Call it after compaction has changed the item ids. */
  clear(): void {
    this.chunks = []
    this.unsortedFrom = 0
    this.count = 0
  }

  /**
   * Updates the ids after a compaction that kept all indexed items, which saves sorting them again. `getNewId` maps a
   * removed item, and the arena's end, to the new id of what followed it. Sparse chunks are merged.
   */
  renumber(getNewId: (item: number) => number): void {
    const previousChunks = this.chunks
    this.chunks = []
    this.unsortedFrom = getNewId(this.unsortedFrom)
    for (const chunk of previousChunks) {
      for (let index = 0; index < chunk.length; index++)
        this.append(getNewId(chunk.getItem(index)), chunk.getHash(index), RENUMBERED_CHUNK_ITEMS)
    }
  }

  /** Removes `item` from the index. Call it before a change that affects the sort order, and `reinsert` afterwards. */
  removeItem(item: number): void {
    if (item >= this.unsortedFrom || !this.isIndexable(item)) return
    // A buffer removes its rows in order.
    if (this.chunks[0]!.getItem(0) === item) this.chunkIndex = this.itemIndex = 0
    else this.seekItem(item, this.computeItemHash(item))
    this.removeAt(this.chunkIndex, this.itemIndex, 1)
  }

  reinsert(item: number): void {
    if (item < this.unsortedFrom && this.isIndexable(item)) this.insert(item)
  }

  /** Indexes up to `maxCount` new items, and returns whether none remains. */
  sortItems(maxCount: number): boolean {
    const { arena } = this
    const batch = this.createBatch()
    for (let count = 0; this.unsortedFrom < arena.end && count < maxCount; count++) {
      if (this.isIndexable(this.unsortedFrom)) this.addToBatch(batch, this.unsortedFrom)
      this.unsortedFrom = arena.getNextItem(this.unsortedFrom)
    }
    if (batch) this.insertBatch(batch.take())
    return this.unsortedFrom === arena.end
  }

  /** Returns copies of up to `limit` rows in `range` that follow `after`. */
  readPage(range: Range, after: Row | undefined, limit: number): Row[] {
    const { arena } = this
    this.sortItems(Number.POSITIVE_INFINITY)
    const { from, to, times, reverse } = range
    const hash = this.byKeyHash ? hashTimedKey(from, 0, from.length) : 0
    if (after) this.seek(hash, after.time!, after.key, !reverse)
    else if (times) this.seek(hash, reverse ? times.toMs + 1 : times.fromMs, EMPTY, false)
    else this.seek(hash, 0, reverse ? to : from, false)
    const rows: Row[] = []
    while (rows.length < limit) {
      const item = reverse ? this.stepBack(hash) : this.step(hash)
      if (item < 0 || (times && (reverse ? arena.getTime(item) < times.fromMs : arena.getTime(item) > times.toMs)))
        break
      if (arena.compareToKey(item, from) >= 0 && (!to || arena.compareToKey(item, to) < 0))
        rows.push(arena.copyRow(item, range.ignoresEntries))
      else if (!times) break
    }
    return rows
  }

  /**
   * Removes up to `maxCount` items with time <= `timeMs`, and passes each to `remove`. Returns the earliest remaining
   * time, or -Infinity if it stopped at `maxCount`.
   */
  takeThrough(timeMs: number, maxCount: number, remove: (item: number) => void): number {
    const { arena } = this
    let remainingCount = maxCount
    for (let chunk = this.chunks[0]; chunk && arena.getTime(chunk.getItem(0)) <= timeMs; chunk = this.chunks[0]) {
      const endIndex = Math.min(chunk.length, remainingCount)
      let removedCount = 0
      while (removedCount < endIndex && arena.getTime(chunk.getItem(removedCount)) <= timeMs)
        remove(chunk.getItem(removedCount++))
      this.removeAt(0, 0, removedCount)
      remainingCount -= removedCount
      if (remainingCount === 0) return Number.NEGATIVE_INFINITY
    }
    const batch = this.createBatch()
    for (; this.unsortedFrom < arena.end; this.unsortedFrom = arena.getNextItem(this.unsortedFrom)) {
      if (!this.isIndexable(this.unsortedFrom)) continue
      if (arena.getTime(this.unsortedFrom) > timeMs) this.addToBatch(batch, this.unsortedFrom)
      else if (remainingCount-- > 0) remove(this.unsortedFrom)
      else break
    }
    if (batch) this.insertBatch(batch.take())
    if (this.unsortedFrom < arena.end) return Number.NEGATIVE_INFINITY
    return this.chunks.length === 0 ? Number.POSITIVE_INFINITY : arena.getTime(this.chunks[0]!.getItem(0))
  }

  private isIndexable(item: number): boolean {
    if (this.arena.getFlags(item) & (DELETED | SUPERSEDED | FETCHED)) return false
    return !this.byTime || !Number.isNaN(this.arena.getTime(item))
  }

  /** Returns a list for the unindexed items, or undefined if sorting them first is not worthwhile. */
  private createBatch(): ItemList | undefined {
    const unsortedBytes = this.arena.usedBytes - 4 * this.unsortedFrom
    return unsortedBytes < MIN_PRESORTED_BYTES || this.byKeyHash ? undefined : new ItemList()
  }

  private addToBatch(batch: ItemList | undefined, item: number): void {
    if (batch) batch.push(item)
    else this.insert(item)
  }

  private insertBatch(items: Int32Array): void {
    const { arena, byTime } = this
    // Times usually ascend or repeat. Where they do not, `insert` still finds the position.
    for (let start = 0, end = 0; start < items.length; start = end) {
      while (end < items.length && (!byTime || arena.getTime(items[end]!) === arena.getTime(items[start]!))) end++
      if (end - start > 1) sortByKey(items.subarray(start, end), arena)
    }
    for (let index = 0; index < items.length; index++) this.insert(items[index]!)
  }

  private insert(item: number): void {
    const { chunks } = this
    const lastChunk = chunks.at(-1)
    const hash = this.computeItemHash(item)
    this.count++
    if (
      !lastChunk ||
      (lastChunk.lastHash - hash || this.compareItems(lastChunk.getItem(lastChunk.length - 1), item)) < 0
    ) {
      this.append(item, hash, CHUNK_ITEMS)
      return
    }
    this.seekItem(item, hash)
    let chunk = chunks[this.chunkIndex]!
    let index = this.itemIndex
    if (chunk.length === CHUNK_ITEMS) {
      const upperChunk = chunk.split()
      chunks.splice(this.chunkIndex + 1, 0, upperChunk)
      if (index > chunk.length) [chunk, index] = [upperChunk, index - chunk.length]
    }
    chunk.insert(index, item, hash)
  }

  private append(item: number, hash: number, maxChunkLength: number): void {
    const lastChunk = this.chunks.at(-1)
    const chunk = lastChunk && lastChunk.length < maxChunkLength ? lastChunk : new Chunk()
    if (chunk !== lastChunk) this.chunks.push(chunk)
    chunk.insert(chunk.length, item, hash)
  }

  private removeAt(chunkIndex: number, index: number, count: number): void {
    const chunk = this.chunks[chunkIndex]!
    chunk.remove(index, count)
    this.count -= count
    if (chunk.length === 0) this.chunks.splice(chunkIndex, 1)
  }

  private compareItems(a: number, b: number): number {
    const { arena } = this
    return (this.byTime ? arena.getTime(a) - arena.getTime(b) : 0) || arena.compare(a, b, 0)
  }

  private computeItemHash(item: number): number {
    return this.byKeyHash ? this.arena.hashTimedKey(item) : 0
  }

  private seekItem(item: number, hash: number): void {
    this.search(hash, (other) => this.compareItems(other, item) < 0)
  }

  /** Moves the cursor to the first item >= (`hash`, `timeMs`, `key`), or > if `isExclusive`. A null `key` is unbounded. */
  private seek(hash: number, timeMs: number, key: Uint8Array | null, isExclusive: boolean): void {
    const { arena, byTime } = this
    const threshold = isExclusive ? 1 : 0
    this.search(
      hash,
      (item) => !key || ((byTime ? arena.getTime(item) - timeMs : 0) || arena.compareToKey(item, key)) < threshold,
    )
  }

  /** Calls `isBefore` only for items that have `hash`. */
  private search(hash: number, isBefore: (item: number) => boolean): void {
    const { chunks } = this
    let low = 0
    for (let high = chunks.length; low < high;) {
      const middle = (low + high) >> 1
      const chunk = chunks[middle]!
      if (chunk.lastHash === hash ? isBefore(chunk.getItem(chunk.length - 1)) : chunk.lastHash < hash) low = middle + 1
      else high = middle
    }
    this.chunkIndex = low
    const chunk = chunks[low]
    low = 0
    for (let high = chunk ? chunk.length - 1 : 0; low < high;) {
      const middle = (low + high) >> 1
      const itemHash = chunk!.getHash(middle)
      if (itemHash === hash ? isBefore(chunk!.getItem(middle)) : itemHash < hash) low = middle + 1
      else high = middle
    }
    this.itemIndex = low
  }

  /** Returns the item at the cursor and advances the cursor. Returns -1 after the last item that has `hash`. */
  private step(hash: number): number {
    const chunk = this.chunks[this.chunkIndex]
    if (!chunk || chunk.getHash(this.itemIndex) !== hash) return -1
    const item = chunk.getItem(this.itemIndex++)
    if (this.itemIndex === chunk.length) {
      this.chunkIndex++
      this.itemIndex = 0
    }
    return item
  }

  /** Moves the cursor back and returns the item there. Returns -1 before the first item that has `hash`. */
  private stepBack(hash: number): number {
    if (this.itemIndex === 0) {
      if (this.chunkIndex === 0) return -1
      this.itemIndex = this.chunks[--this.chunkIndex]!.length
    }
    const chunk = this.chunks[this.chunkIndex]!
    return chunk.getHash(--this.itemIndex) === hash ? chunk.getItem(this.itemIndex) : -1
  }
}
