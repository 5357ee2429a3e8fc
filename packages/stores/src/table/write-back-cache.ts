import { DELETED, DIRTY, NEVER_LOGGED, UNLOGGED, UNSTORED } from '../cache/arena.ts'
import type { BeforeImages } from '../cache/before-images.ts'
import { CachePool, JOURNAL_SHARE, type PoolMember } from '../cache/cache-pool.ts'
import { EntryCache } from '../cache/entry-cache.ts'
import { areBytesEqual } from '../format/bytes.ts'
import type { GuardedEngine } from './guarded-engine.ts'
import { Journal } from './journal.ts'
import type { TableSetup } from './setup.ts'
import { StoredRows } from './stored-rows.ts'
import { UncachedRows } from './uncached-rows.ts'

const MIN_CACHE_BYTES = 2048
const MAX_CACHE_BYTES = 2 ** 30
const MAX_JOURNAL_BYTES = 2 ** 20
/** Up to this number of dirty rows are flushed in one step. */
const MAX_SYNCHRONOUS_FLUSH_ROWS = 4096
/** An incremental eviction starts at this fraction of the cache limit. The rest holds the writes until it completes. */
const EVICTION_THRESHOLD = 15 / 16
/** Writes may exceed the cache limit by this much while another cache is flushed to free memory for them. */
const MAX_WAITING_EXCESS_BYTES = 2 ** 20
/** A full cache with this fraction of obsolete items removes them instead of taking memory from other caches, */
const OBSOLETE_SHARE_BEFORE_GROWTH = 0.5
/** and with this fraction instead of flushing, which costs several times as much for each row. */
const OBSOLETE_SHARE_BEFORE_FLUSH = 0.2
const BATCHES_PER_FLUSH_STEP = 8
/** Adding a row to a bulk load costs much less than inserting it. */
const BATCHES_PER_BULK_LOAD_STEP = 80
/** From this number of rows, a restore into an empty file is quicker through a bulk load than through the cache. */
const BULK_LOAD_ROWS = 16_384
/** A cache that is full with fewer rows than this has large rows, for which a load's extra copy does not pay. */
const MIN_BULK_LOAD_ROWS = 1024

/**
 * The memory management of a table: it sizes the cache within the pool, flushes dirty rows to the engine in key order,
 * and evicts. It is the base class of `Table`, so that a read or write reaches the cache without an indirection.
 */
export abstract class WriteBackCache implements PoolMember {
  hits = 0
  misses = 0
  /** Whether any row was written since the last commit. */
  changed = false
  protected readonly engine: GuardedEngine
  protected readonly setup: TableSetup
  protected readonly pool: CachePool
  protected readonly uncached: UncachedRows = new UncachedRows()
  protected readonly stored: StoredRows
  protected cache: EntryCache = new EntryCache()
  protected journal: Journal
  /** Undefined until `markCommitted` is called. */
  protected beforeImages: BeforeImages | undefined
  private cacheLimitBytes = MIN_CACHE_BYTES
  protected journalLimitBytes: number = MIN_CACHE_BYTES
  /** Rows up to this time may remain in the cache, but are never written to the engine. */
  protected expiredThroughMs: number = Number.NEGATIVE_INFINITY
  /** Whether writes are flushing the queued rows, after which the cache is compacted. */
  private isEvicting = false
  /** Whether `prepareShrink` has queued the dirty rows since the last resize or commit. */
  private isShrinkPrepared = false
  /** The key that the engine last failed to find, until the engine is next written. */
  protected absentKey: Buffer | undefined
  protected staleRowsRead = 0
  protected writeCount = 0
  private lastAccessCount = -1
  private usedAtMs = 0

  constructor(engine: GuardedEngine, setup: TableSetup) {
    this.engine = engine
    this.setup = setup
    this.pool = CachePool.getOrCreate(setup.budget)
    this.stored = new StoredRows(engine)
    this.journal = new Journal(engine)
  }

  /** Discards the cache and the journal, and returns their memory to the pool. */
  release(): void {
    this.pool.removeMember(this)
    this.replaceCache()
    this.isShrinkPrepared = false
    this.beforeImages = undefined
    this.journal = new Journal(this.engine)
    this.changed = false
  }

  /** Flushes some rows. Returns false, without flushing, if so few are dirty that a commit is short. */
  flushStep(): boolean {
    if (this.engine.advanceBulkLoad()) return true
    if (!this.cache.hasQueuedRows) {
      if (this.cache.dirtyCount <= MAX_SYNCHRONOUS_FLUSH_ROWS) return false
      this.cache.queueDirty(this.expiredThroughMs, 1)
    }
    for (let count = 0; count < BATCHES_PER_FLUSH_STEP && this.cache.hasQueuedRows; count++) this.flushBatch()
    return true
  }

  /**
   * Returns whether the next restored rows can bypass the cache through `addToBulkLoad`. That starts when restored rows
   * dominate a full cache, or a large one over an empty file. Its dirty rows first move into the load, over several
   * calls if they are many. The rows must have no time.
   */
  prepareBulkLoad(): boolean {
    const { cache, engine } = this
    if (engine.acceptsBulkRows && cache.usedBytes === 0) return true
    if (cache.unloggedBytes > 0 || !(engine.acceptsBulkRows || this.tryToBeginBulkLoad())) return false
    for (let count = 0; count < BATCHES_PER_BULK_LOAD_STEP && cache.dirtyCount > 0; count++) {
      if (!cache.hasQueuedRows) cache.queueDirty(this.expiredThroughMs, 1)
      this.flushBatch()
    }
    if (cache.dirtyCount > 0) return false
    this.replaceCache()
    this.uncached.add(Number.NaN)
    return true
  }

  /** Writes a row without logging it, or deletes it if `entry` is null. `prepareBulkLoad` must have returned true. */
  addToBulkLoad(key: Uint8Array, entry: Uint8Array | null): void {
    this.engine.addToBulkLoad(key, entry)
    this.changed = true
    this.writeCount++
  }

  /** Commits the result of `encodeState`, which receives the row count if it is known. */
  commit(encodeState: (rowCount: number | undefined) => string): void {
    this.flush()
    this.engine.runGuarded((engine) => engine.commit(encodeState(this.stored.knownCount)))
    this.changed = false
    this.isShrinkPrepared = false
  }

  /** Adjusts the memory limits to the budget share, which changes as other stores open and close. */
  applyBudget(): void {
    const journalBytes = Math.floor(this.setup.budget.shareBytes * JOURNAL_SHARE)
    this.journalLimitBytes = Math.min(MAX_JOURNAL_BYTES, Math.max(MIN_CACHE_BYTES, journalBytes))
    this.getLastUsedMs(this.setup.clock.now())
    this.pool.reclaimExcess(this)
  }

  getLastUsedMs(nowMs: number): number {
    const accessCount = this.hits + this.misses + this.writeCount
    if (accessCount !== this.lastAccessCount) this.usedAtMs = nowMs
    this.lastAccessCount = accessCount
    return this.usedAtMs
  }

  prepareShrink(grantedBytes: number): boolean {
    const { cache } = this
    if (cache.dirtyCount <= MAX_SYNCHRONOUS_FLUSH_ROWS || cache.usedBytes <= grantedBytes / 2) return true
    try {
      if (cache.hasQueuedRows) this.flushBatch()
      else if (this.isShrinkPrepared) return true
      else if (this.removeObsoleteRows(OBSOLETE_SHARE_BEFORE_FLUSH) && cache.usedBytes <= grantedBytes / 2) return true
      else cache.queueDirty(this.expiredThroughMs, 1)
      this.isShrinkPrepared = true
      return false
    } catch {
      // As in `resize`, the engine has reported the error to its own task.
      return true
    }
  }

  resize(grantedBytes: number): void {
    this.isShrinkPrepared = false
    try {
      const engineBytes = this.engine.setCacheSize(Math.floor(grantedBytes / 4))
      this.cacheLimitBytes = Math.min(MAX_CACHE_BYTES, Math.max(MIN_CACHE_BYTES, grantedBytes - engineBytes))
      if (this.cache.usedBytes > this.cacheLimitBytes) this.evict()
      else this.cache.trim(this.cacheLimitBytes)
    } catch {
      // The caller may be another task. The engine has reported the error to its own task, and rejects further calls.
    }
  }

  /** Returns whether a cache miss at `timeMs` proves that the row does not exist. */
  protected isFullyCached(timeMs: number | null | undefined): boolean {
    const { uncached } = this
    if (typeof timeMs !== 'number' || this.setup.timing !== 'inKey') return uncached.isEmpty
    return !uncached.overlaps(timeMs, timeMs)
  }

  /** Spreads the flush of a large, nearly full cache over many writes, so that none of them blocks the event loop. */
  protected evictIncrementally(): void {
    const { cache, pool } = this
    if (pool.isWaiting(this)) pool.grow(this, this.setup.clock.now())
    if (cache.hasQueuedRows) this.flushBatch()
    else if (this.isEvicting) this.compact()
    else if (cache.dirtyCount > MAX_SYNCHRONOUS_FLUSH_ROWS && this.isNearlyFull())
      this.isEvicting = !this.makeRoom() && this.isNearlyFull() && this.flushStep()
  }

  protected cacheRow(key: Uint8Array, entry: Uint8Array, timeMs: number | null, flags: number): void {
    const { pool } = this
    do {
      if (this.tryToCache(key, entry, timeMs, flags, this.cacheLimitBytes)) return
    } while (!(flags & DIRTY && pool.isWaiting(this)) && this.makeRoom())
    if (flags & DIRTY && pool.isWaiting(this)) {
      do {
        if (this.tryToCache(key, entry, timeMs, flags, this.writeLimitBytes)) return
      } while (this.removeObsoleteRows(OBSOLETE_SHARE_BEFORE_FLUSH))
    }
    this.engine.assertUsable()
    this.evict()
    if (this.tryToCache(key, entry, timeMs, flags, this.cacheLimitBytes)) return
    // An oversized row may exceed the cache limit until the next eviction.
    this.tryToCache(key, entry, timeMs, flags, 2 * MAX_CACHE_BYTES - 8)
  }

  private get writeLimitBytes(): number {
    return this.cacheLimitBytes + (this.pool.isWaiting(this) ? MAX_WAITING_EXCESS_BYTES : 0)
  }

  private isNearlyFull(): boolean {
    return this.cache.usedBytes > this.writeLimitBytes * EVICTION_THRESHOLD
  }

  private replaceCache(): void {
    this.cache.discard()
    this.cache = new EntryCache()
    this.isEvicting = false
    this.absentKey = undefined
  }

  private tryToBeginBulkLoad(): boolean {
    const { cache } = this
    const { dirtyCount } = cache
    if (dirtyCount < Math.max(MIN_BULK_LOAD_ROWS, cache.writtenCount / 2)) return false
    if (dirtyCount < BULK_LOAD_ROWS || this.stored.knownCount !== 0) {
      if (cache.usedBytes < this.cacheLimitBytes / 2 || this.pool.grow(this, this.setup.clock.now())) return false
    }
    return this.stored.beginBulkLoad(this.cacheLimitBytes)
  }

  private tryToCache(key: Uint8Array, entry: Uint8Array, timeMs: number | null, flags: number, limit: number): boolean {
    let newFlags = 0
    if (flags & DIRTY && this.isFullyCached(timeMs)) {
      const canOmit = this.setup.omission !== 'none' && (flags & (UNLOGGED | DELETED)) === UNLOGGED
      newFlags = canOmit ? UNSTORED | NEVER_LOGGED : UNSTORED
    } else if (flags & DIRTY && this.absentKey !== undefined && areBytesEqual(this.absentKey, key)) newFlags = UNSTORED
    return this.cache.set(key, entry, timeMs, flags, newFlags, limit)
  }

  /** Makes room without a flush if it can, so that short-lived rows are deleted before they reach the engine. */
  private makeRoom(): boolean {
    return (
      this.removeObsoleteRows(OBSOLETE_SHARE_BEFORE_GROWTH) ||
      this.pool.grow(this, this.setup.clock.now()) ||
      this.removeObsoleteRows(OBSOLETE_SHARE_BEFORE_FLUSH)
    )
  }

  private removeObsoleteRows(minShare: number): boolean {
    if (this.cache.hasQueuedRows || !this.cache.removeObsoleteItems(minShare, this.cacheLimitBytes)) return false
    // With an empty queue this only applies the deferred delete, for whose rows the cache has no tombstones any more.
    this.flushBatch()
    this.isEvicting = false
    return true
  }

  private evict(): void {
    this.flush()
    this.compact()
  }

  private compact(): void {
    const { cache, uncached } = this
    this.isEvicting = false
    // The cached tombstones hide the engine's rows only until they are evicted.
    this.applyDeferredDelete()
    if (cache.unloggedBytes > this.cacheLimitBytes * 0.8) {
      cache.takeUnlogged((key, entry) => this.journal.append(key, entry, this.journalLimitBytes))
    }
    cache.evict(this.cacheLimitBytes, this.expiredThroughMs, (timeMs) => uncached.add(timeMs))
  }

  /** Writes every `stride`-th dirty row to the engine. */
  protected flush(stride = 1): void {
    const { cache, stored } = this
    while (cache.hasQueuedRows) this.flushBatch()
    cache.queueDirty(this.expiredThroughMs, stride)
    do this.flushBatch()
    while (cache.hasQueuedRows)
    this.staleRowsRead = 0
    // A store with short-lived rows, such as a buffer, becomes fully cached again some time after a restart.
    const isComplete = cache.dirtyCount === 0 && cache.writtenCount === stored.knownCount
    if (isComplete && this.setup.timing !== 'inKey') this.uncached.clear()
  }

  private applyDeferredDelete(): void {
    this.beforeImages?.fetchPendingRows()
    this.stored.applyDeferredDelete()
  }

  private flushBatch(): void {
    this.applyDeferredDelete()
    this.absentKey = undefined
    const changes = this.cache.takeQueued(this.expiredThroughMs)
    if (this.engine.acceptsBulkRows) for (const { key, entry } of changes) this.engine.addToBulkLoad(key, entry)
    else if (changes.length > 0) this.stored.write(changes)
  }
}
