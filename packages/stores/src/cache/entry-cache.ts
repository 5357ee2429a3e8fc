import { sortByKey } from '#common'
import type { Change, Range, Row } from '../engine/engine.ts'
import {
  Arena,
  computeItemSize,
  DELETED,
  DIRTY,
  FETCHED,
  NEEDS_TOMBSTONE,
  NEVER_LOGGED,
  SUPERSEDED,
  UNLOGGED,
  UNSTORED,
  USED,
} from './arena.ts'
import { ItemIndex } from './item-index.ts'
import { ItemList } from './item-list.ts'
import { releaseMemory } from './release-memory.ts'
import { Renumbering } from './renumbering.ts'

/** The maximum overhead per item outside the arena: four hash buckets and one element in each item list. */
const INDEX_BYTES = 24
const INITIAL_BUCKET_COUNT = 16
const CHANGES_PER_BATCH = 256
/** If live rows use at most this fraction of the limit, an eviction removes only deleted and expired rows. */
const KEEP_ALL_SHARE = 0.7

/** A bucket has these bits of its key's hash, so that a probe seldom reads the item of another key. */
const TAG_BITS = 0xf << 28

// An item's id is even and below 2^29, so its half fits beside the tag. An empty bucket is 0.
const encodeBucket = (item: number, hash: number): number => (hash & TAG_BITS) | ((item >> 1) + 1)
/** Returns a negative number for an empty bucket. */
const decodeItem = (bucket: number): number => ((bucket & ~TAG_BITS) - 1) << 1

const NO_ITEMS: Int32Array = new Int32Array(0)
const seed = (Math.random() * 2 ** 32) | 0

function computeHash(key: Uint8Array): number {
  let hash = seed
  for (let i = 0; i < key.length; i++) hash = Math.imul(hash ^ key[i]!, 0x01000193)
  hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b)
  return hash ^ (hash >>> 13)
}

/** Receives what a write is about to replace. */
export interface OverwriteListener {
  saveItem(source: Arena, item: number): void
  saveKey(key: Uint8Array, isAbsent: boolean): void
}

/** A table's in-memory rows: a hash table and three sorted indexes. The caller decides when to evict. */
export class EntryCache {
  overwriteListener: OverwriteListener | undefined
  private readonly arena = new Arena()
  private readonly byKey = new ItemIndex(this.arena, 'key')
  private readonly byKeyHash = new ItemIndex(this.arena, 'keyHash')
  private readonly byTime = new ItemIndex(this.arena, 'time')
  private readonly indexes = [this.byKey, this.byKeyHash, this.byTime]
  /** Open addressing, with the values of `encodeBucket`. */
  private buckets = new Int32Array(INITIAL_BUCKET_COUNT)
  private items = 0
  private writtenRowCount = 0
  private unloggedSize = 0
  private dirty = new ItemList()
  /** The dirty items that `queueDirty` has moved out of `dirty`, in key order. */
  private flushQueue = NO_ITEMS
  private unlogged = new ItemList()
  /** The bucket of the last `get`. A write usually follows a read of the same key, and can then skip the lookup. */
  private lastReadBucket = 0

  get usedBytes(): number {
    return this.arena.usedBytes + this.items * INDEX_BYTES + this.byKey.bytes + this.byKeyHash.bytes + this.byTime.bytes
  }

  /** The memory used by unlogged rows. */
  get unloggedBytes(): number {
    return this.unloggedSize
  }

  get dirtyCount(): number {
    return this.dirty.length + this.flushQueue.length
  }

  get hasQueuedRows(): boolean {
    return this.flushQueue.length > 0
  }

  /** The number of rows that have neither the `DELETED` nor the `FETCHED` flag. */
  get writtenCount(): number {
    return this.writtenRowCount
  }

  /** The key's entry, valid until the next call of any cache; null if it is deleted; undefined if it is not cached. */
  get(key: Uint8Array): Buffer | null | undefined {
    this.lastReadBucket = this.findBucket(key, computeHash(key))
    const item = decodeItem(this.buckets[this.lastReadBucket]!)
    if (item < 0) return undefined
    const flags = this.arena.getFlags(item)
    this.arena.setFlags(item, flags | USED)
    return flags & DELETED ? null : this.arena.getEntryView(item)
  }

  /** Returns whether `key` is cached, even as deleted. */
  has(key: Uint8Array): boolean {
    return this.findItem(key) >= 0
  }

  /** Returns whether the engine's row for `key` is stale. */
  overrides(key: Uint8Array): boolean {
    const item = this.findItem(key)
    return item >= 0 && (this.arena.getFlags(item) & (DIRTY | DELETED)) !== 0
  }

  /** Returns whether a write of `key` has not been sent to the changelog yet. */
  isUnlogged(key: Uint8Array): boolean {
    const item = this.findItem(key)
    return item >= 0 && (this.arena.getFlags(item) & UNLOGGED) !== 0
  }

  /**
   * Copies a row into the cache. `newFlags` are added if `key` is not cached yet. Returns false, without changes, if
   * the cache would exceed `limitBytes`.
   */
  set(
    key: Uint8Array,
    entry: Uint8Array,
    time: number | null,
    flags: number,
    newFlags: number,
    limitBytes: number,
  ): boolean {
    const { arena } = this
    const lastReadItem = decodeItem(this.buckets[this.lastReadBucket]!)
    const wasRead = lastReadItem >= 0 && arena.compareToKey(lastReadItem, key) === 0
    const hash = wasRead ? arena.getHash(lastReadItem) : computeHash(key)
    const bucket = wasRead ? this.lastReadBucket : this.findBucket(key, hash)
    const size = computeItemSize(key.length, entry.length)
    const existingItem = decodeItem(this.buckets[bucket]!)
    if (existingItem >= 0 && arena.getSize(existingItem) >= size) {
      if (flags & DIRTY) this.reportOverwrite(existingItem)
      this.rewrite(existingItem, entry, time ?? Number.NaN, flags)
      return true
    }
    if (this.usedBytes + size + INDEX_BYTES > limitBytes) return false
    if (flags & DIRTY) {
      if (existingItem >= 0) this.reportOverwrite(existingItem)
      else this.overwriteListener?.saveKey(key, (newFlags & UNSTORED) !== 0)
    }
    const addedFlags = existingItem >= 0 ? this.supersede(existingItem) : newFlags
    const item = arena.append(key, hash, size, limitBytes)
    arena.setFlags(item, DELETED)
    this.addFlags(item, flags | addedFlags)
    arena.setEntry(item, entry, time ?? Number.NaN)
    this.buckets[bucket] = encodeBucket(item, hash)
    if (++this.items * 2 > this.buckets.length) this.rehash(this.buckets.length)
    return true
  }

  /** Returns copies of up to `limit` written rows in `range` that follow `after`. */
  readPage(range: Range, after: Row | undefined, limit: number): Row[] {
    const index = range.times ? this.byTime : range.isSingleKey ? this.byKeyHash : this.byKey
    return index.readPage(range, after, limit)
  }

  /** Adds up to `maxCount` new items to the index by key, and returns whether none remains. */
  sortItems(maxCount: number): boolean {
    return this.byKey.sortItems(maxCount)
  }

  /** Sorts every `stride`-th dirty row by key, and queues them for `takeQueued`. The queue must be empty. */
  queueDirty(expiredThroughMs: number, stride: number): void {
    const items = this.dirty.take(stride)
    let count = 0
    for (let index = 0; index < items.length; index++) {
      if (this.needsWrite(items[index]!, expiredThroughMs)) items[count++] = items[index]!
      else this.markClean(items[index]!)
    }
    this.flushQueue = items.slice(0, count)
    sortByKey(this.flushQueue, this.arena)
  }

  /** Marks the next batch of queued rows as clean, and returns their current contents as zero-copy views. */
  takeQueued(expiredThroughMs: number): Change[] {
    const { flushQueue } = this
    const changes: Change[] = []
    const count = Math.min(CHANGES_PER_BATCH, flushQueue.length)
    for (let index = 0; index < count; index++) {
      const item = flushQueue[index]!
      if (this.needsWrite(item, expiredThroughMs)) changes.push(this.arena.getChangeView(item))
      this.markClean(item)
    }
    this.flushQueue = count < flushQueue.length ? flushQueue.subarray(count) : NO_ITEMS
    return changes
  }

  /**
   * Deletes up to `maxCount` written rows with time <= `timeMs`. Returns the earliest remaining time, or -Infinity if
   * it stopped at `maxCount`. The deletions are dirty, unless `flags` has `UNSTORED` and no such row remains: the caller
   * must then delete the engine's rows. `tombstone` must not be longer than any entry.
   */
  removeThrough(
    timeMs: number,
    maxCount: number,
    tombstone: Uint8Array,
    flags: number,
    onRemoved?: (key: Buffer) => void,
  ): number {
    const { arena } = this
    const removedItems: number[] = []
    const earliestMs = this.byTime.takeThrough(timeMs, maxCount, (item) => {
      this.reportOverwrite(item)
      this.removeFromKeyIndexes(item)
      removedItems.push(item)
    })
    const addedFlags = flags & UNSTORED && earliestMs > timeMs ? flags : (flags & ~UNSTORED) | DIRTY
    for (const item of removedItems) {
      this.addFlags(item, addedFlags | DELETED)
      arena.setEntry(item, tombstone, Number.NaN)
      onRemoved?.(arena.getKeyView(item))
    }
    return earliestMs
  }

  /** Passes each unlogged row to `consume` in reused buffers, with deletions last. */
  takeUnlogged(consume: (key: Buffer, entry: Buffer) => void): void {
    const { arena } = this
    const items = this.unlogged.take()
    const take = (item: number): void => {
      const flags = arena.getFlags(item)
      if (!(flags & UNLOGGED)) return
      arena.setFlags(item, flags & ~(UNLOGGED | NEVER_LOGGED))
      consume(arena.getKeyView(item), arena.getEntryView(item))
    }
    let deletionCount = 0
    for (let index = 0; index < items.length; index++) {
      if (arena.getFlags(items[index]!) & DELETED) items[deletionCount++] = items[index]!
      else take(items[index]!)
    }
    for (let index = 0; index < deletionCount; index++) take(items[index]!)
    this.unloggedSize = 0
  }

  /**
   * Removes deleted and expired rows. If that frees too little, keeps the unlogged and dirty rows and, up to half of
   * `limitBytes`, the rows read since the last eviction (or the newest rows, if the table is scanned by key). Calls
   * `onEvicted` with the time of each other written row, or NaN.
   */
  evict(limitBytes: number, expiredThroughMs: number, onEvicted: (timeMs: number) => void): void {
    const { arena } = this
    const isGarbage = (item: number): boolean =>
      (arena.getFlags(item) & (DELETED | SUPERSEDED)) !== 0 || arena.getTime(item) <= expiredThroughMs
    let evictableBytes = 0
    for (let item = 0; item < arena.end; item = arena.getNextItem(item)) {
      if (!(arena.getFlags(item) & (UNLOGGED | DIRTY)) && !isGarbage(item))
        evictableBytes += arena.getSize(item) + INDEX_BYTES
    }
    const keepsAll = evictableBytes + this.unloggedSize <= limitBytes * KEEP_ALL_SHARE
    const keepsNewest = this.byKey.isInUse || this.byKeyHash.isInUse
    let remainingBytes = limitBytes / 2 - this.unloggedSize
    arena.compact((item) => {
      const flags = arena.getFlags(item)
      arena.setFlags(item, flags & ~USED)
      if (flags & (UNLOGGED | DIRTY)) return true
      if (isGarbage(item)) return false
      const bytes = arena.getSize(item) + INDEX_BYTES
      const isKept =
        keepsAll || (keepsNewest ? evictableBytes <= remainingBytes : flags & USED && bytes <= remainingBytes)
      evictableBytes -= bytes
      if (isKept) remainingBytes -= bytes
      else if (!(flags & FETCHED)) onEvicted(arena.getTime(item))
      return Boolean(isKept)
    }, limitBytes)
    for (const index of this.indexes) index.clear()
    this.reindex(limitBytes)
  }

  /**
   * Removes the deleted and superseded items that neither the engine nor the changelog needs, if they exceed
   * `minShare` of the used bytes. Returns whether it did.
   */
  removeObsoleteItems(minShare: number, limitBytes: number): boolean {
    const { arena } = this
    if (this.items - this.writtenRowCount < this.items * minShare) return false
    const isObsolete = (item: number): boolean => {
      const flags = arena.getFlags(item)
      return (flags & (DELETED | SUPERSEDED)) !== 0 && !(flags & UNLOGGED) && !this.needsWrite(item, -Infinity)
    }
    let obsoleteBytes = 0
    for (let item = 0; item < arena.end; item = arena.getNextItem(item))
      if (isObsolete(item)) obsoleteBytes += arena.getSize(item) + INDEX_BYTES
    if (obsoleteBytes <= this.usedBytes * minShare) return false
    const renumbering = new Renumbering()
    arena.compact((item) => {
      if (isObsolete(item)) return false
      renumbering.add(item, arena.getSize(item))
      return true
    }, limitBytes)
    const getNewId = renumbering.finish()
    for (const index of this.indexes) index.renumber(getNewId)
    this.reindex(limitBytes)
    return true
  }

  /** Frees capacity reserved beyond `limitBytes`. */
  trim(limitBytes: number): void {
    this.arena.trim(limitBytes)
  }

  /** Frees the rows' memory. The cache must not be used afterwards. */
  discard(): void {
    this.arena.clear(0)
    releaseMemory(this.buckets.buffer)
  }

  /** False for a row with time <= `expiredThroughMs`, and for the deletion of a row that the engine does not contain. */
  private needsWrite(item: number, expiredThroughMs: number): boolean {
    const flags = this.arena.getFlags(item)
    if (!(flags & DIRTY)) return false
    return flags & DELETED ? !(flags & UNSTORED) : !(this.arena.getTime(item) <= expiredThroughMs)
  }

  private markClean(item: number): void {
    const flags = this.arena.getFlags(item)
    if (flags & DIRTY)
      this.arena.setFlags(item, flags & DELETED ? (flags & ~DIRTY) | UNSTORED : flags & ~(DIRTY | UNSTORED))
  }

  private reportOverwrite(item: number): void {
    // An unlogged item was written since the last commit, and that write was reported.
    if (this.overwriteListener && !(this.arena.getFlags(item) & UNLOGGED))
      this.overwriteListener.saveItem(this.arena, item)
  }

  private findItem(key: Uint8Array): number {
    return decodeItem(this.buckets[this.findBucket(key, computeHash(key))]!)
  }

  /** Returns the bucket that contains `key`, or the empty bucket in which to insert it. */
  private findBucket(key: Uint8Array, hash: number): number {
    const { buckets, arena } = this
    const mask = buckets.length - 1
    for (let bucket = hash & mask; ; bucket = (bucket + 1) & mask) {
      const value = buckets[bucket]!
      if (value === 0) return bucket
      if ((value ^ hash) & TAG_BITS) continue
      const item = decodeItem(value)
      if (arena.getHash(item) === hash && arena.compareToKey(item, key) === 0) return bucket
    }
  }

  private rewrite(item: number, entry: Uint8Array, time: number, flags: number): void {
    const { arena, byKey, byTime } = this
    const movesByKey = ((arena.getFlags(item) ^ flags) & (DELETED | FETCHED)) !== 0
    const movesByTime = movesByKey || (byTime.isInUse && arena.getTime(item) !== time)
    if (movesByKey) this.removeFromKeyIndexes(item)
    if (movesByTime) byTime.removeItem(item)
    this.addFlags(item, flags)
    arena.setEntry(item, entry, time)
    if (movesByKey) {
      byKey.reinsert(item)
      this.byKeyHash.reinsert(item)
    }
    if (movesByTime) byTime.reinsert(item)
  }

  private removeFromKeyIndexes(item: number): void {
    this.byKey.removeItem(item)
    this.byKeyHash.removeItem(item)
  }

  /**
   * Adds `flags` to the item. `DELETED` and `FETCHED` are replaced rather than accumulated. Deleting a row that has
   * `NEVER_LOGGED` cancels its pending write.
   */
  private addFlags(item: number, flags: number): void {
    const previousFlags = this.arena.getFlags(item)
    let nextFlags = (previousFlags & ~(DELETED | FETCHED)) | flags
    // A value that is written without `UNLOGGED` may be in the changelog already, as in a restore.
    if (flags & NEEDS_TOMBSTONE || !(flags & (DELETED | UNLOGGED))) nextFlags &= ~(NEEDS_TOMBSTONE | NEVER_LOGGED)
    else if (nextFlags & DELETED && nextFlags & NEVER_LOGGED) nextFlags &= ~UNLOGGED
    if (nextFlags & ~previousFlags & DIRTY) this.dirty.push(item)
    if ((nextFlags ^ previousFlags) & UNLOGGED) {
      if (nextFlags & UNLOGGED) this.unlogged.push(item)
      this.unloggedSize += (nextFlags & UNLOGGED ? 1 : -1) * (this.arena.getSize(item) + INDEX_BYTES)
    }
    this.writtenRowCount += (flags & (DELETED | FETCHED) ? 0 : 1) - (previousFlags & (DELETED | FETCHED) ? 0 : 1)
    this.arena.setFlags(item, nextFlags)
  }

  /** Invalidates an item that is too small for its new entry. Returns the flags for the replacement item. */
  private supersede(item: number): number {
    const flags = this.arena.getFlags(item)
    this.removeFromKeyIndexes(item)
    this.byTime.removeItem(item)
    if (flags & UNLOGGED) this.unloggedSize -= this.arena.getSize(item) + INDEX_BYTES
    if (!(flags & (DELETED | FETCHED))) this.writtenRowCount--
    this.arena.setFlags(item, SUPERSEDED)
    return flags & ~(DELETED | FETCHED)
  }

  /** Reuses the lists and the buckets if they suit `limitBytes`, since only a major collection would free them. */
  private reindex(limitBytes: number): void {
    const { arena } = this
    this.items = 0
    this.writtenRowCount = 0
    const keepsCapacity = this.buckets.byteLength <= limitBytes / 4
    this.dirty.clear(keepsCapacity)
    this.unlogged.clear(keepsCapacity)
    this.flushQueue = NO_ITEMS
    for (let item = 0; item < arena.end; item = arena.getNextItem(item)) {
      this.items++
      if (arena.getFlags(item) & DIRTY) this.dirty.push(item)
      if (arena.getFlags(item) & UNLOGGED) this.unlogged.push(item)
      if (!(arena.getFlags(item) & (DELETED | FETCHED))) this.writtenRowCount++
    }
    this.rehash(keepsCapacity ? this.buckets.length : INITIAL_BUCKET_COUNT)
  }

  /** Rebuilds the buckets, at most half full. */
  private rehash(minLength: number): void {
    const { arena } = this
    let length = minLength
    while (length < this.items * 2) length *= 2
    const buckets = length === this.buckets.length ? this.buckets.fill(0) : new Int32Array(length)
    for (let item = 0; item < arena.end; item = arena.getNextItem(item)) {
      if (arena.getFlags(item) & SUPERSEDED) continue
      let bucket = arena.getHash(item) & (length - 1)
      while (buckets[bucket] !== 0) bucket = (bucket + 1) & (length - 1)
      buckets[bucket] = encodeBucket(item, arena.getHash(item))
    }
    if (buckets !== this.buckets) releaseMemory(this.buckets.buffer)
    this.buckets = buckets
    this.lastReadBucket = 0
  }
}
