import { cloneBytes, copyInto, ScratchBuffer } from '#common'
import { DELETED, DIRTY, FETCHED, NEEDS_TOMBSTONE, UNLOGGED, UNSTORED } from '../cache/arena.ts'
import { BeforeImages } from '../cache/before-images.ts'
import { isFullPage, type Range, type Row } from '../engine/engine.ts'
import { getSuccessorKey } from '../format/bytes.ts'
import { isNullEntry } from '../format/entry.ts'
import {
  applyOverlay,
  type BoundedPage,
  createTimeRangeThrough,
  mergePages,
  toBoundedPage,
  truncateRange,
} from './ranges.ts'
import { Scan } from './scan.ts'
import { ROWS_PER_BATCH } from './stored-rows.ts'
import { WriteBackCache } from './write-back-cache.ts'

/** Observes writes that may have to be undone. The `key` and `entry` buffers are reused after each call. */
export interface WriteObserver {
  /** With logging mode `last`, the write is sent to the changelog only if `isLogged` is true. */
  beforeWrite(key: Uint8Array, entry: Uint8Array, isDeletion: boolean, isLogged: boolean): void
  /** With logging mode `every`, receives each changelog record instead of the journal. */
  bufferRecord(key: Uint8Array, entry: Uint8Array): void
}

const MIN_SWEEP_ROWS = 20_000
/** The number of stale rows that scans may skip, in addition to one per dirty row, before a flush is cheaper. */
const MAX_STALE_ROWS = 32
/** The maximum number of dirty rows that `count` flushes. It extrapolates from them to the rest. */
const MAX_SAMPLED_DIRTY_ROWS = 8192
const WRITES_PER_FLUSHED_BATCH = 8
/** The number of cached rows that one step of a remote scan sorts. */
const SORTED_ROWS_PER_SCAN_STEP = 512
/** After a step of a remote scan, this many writes help to sort, so that the scan cannot fall behind them forever. */
const SORTING_WRITES_PER_SCAN_STEP = 50_000
const SORTED_ROWS_PER_WRITE = 16

/**
 * The rows of one partition: a write-back cache over an engine. Writes reach the engine sorted, when the cache is
 * full and at a commit. They are sent to the changelog independently. A scan merges the cache with the engine.
 */
export class Table extends WriteBackCache {
  /** A lower bound on the rows' times. */
  earliestMs: number = Number.POSITIVE_INFINITY
  /** Set while writes may have to be undone. */
  observer: WriteObserver | undefined
  private readonly absentKeyBuffer = new ScratchBuffer()
  private sortingWriteCount = 0
  /** The values that were put since the last sweep. Restored ones do not count. */
  private unsweptPutCount = 0

  /** Discards the cache and reinitializes from the engine. `rowCount` is the engine's row count, if known. */
  reset(rowCount: number | undefined): void {
    const { timing, clock } = this.setup
    this.release()
    this.uncached.clear()
    this.pool.addMember(this, clock.now())
    if (rowCount !== 0 && timing !== 'inKey') this.uncached.add(Number.NaN)
    for (const timeMs of this.stored.reset(rowCount, timing !== 'none')) this.uncached.add(timeMs)
    this.earliestMs = this.uncached.earliestMs
    this.expiredThroughMs = Number.NEGATIVE_INFINITY
    this.applyBudget()
    this.engine.assertUsable()
  }

  /** Declares the current rows committed, and saves the rows that later writes replace. Call it after `drain`. */
  markCommitted(): void {
    this.beforeImages ??= new BeforeImages(this.setup.timing !== 'none', (key) => {
      if (this.setup.timing === 'none') {
        const entry = this.engine.runGuarded((engine) => engine.get(key))
        return entry === null ? undefined : { key, entry, time: null }
      }
      const range = { from: key, to: getSuccessorKey(key), reverse: false }
      return this.engine.runGuarded((engine) => engine.scan(range, undefined, 1))[0]
    })
    this.beforeImages.clear()
    this.cache.overwriteListener = this.beforeImages
  }

  /** Stops saving replaced rows, because all writes from now on are committed ones. */
  discardBeforeImages(): void {
    this.beforeImages = undefined
    this.cache.overwriteListener = undefined
  }

  getBeforeImages(): BeforeImages | undefined {
    this.engine.assertUsable()
    return this.beforeImages
  }

  /** Whether the current write is tentative, and may be undone. */
  get isObserved(): boolean {
    return this.observer !== undefined
  }

  get pendingBytes(): number {
    return this.cache.unloggedBytes + this.journal.bytes
  }

  /** Returns the entry of `key`, valid until the next call. Pass `timeMs` if the key determines the row's time. */
  get(key: Uint8Array, timeMs?: number): Buffer | null {
    this.engine.assertUsable()
    const cached = this.cache.get(key)
    if (cached !== undefined || this.isFullyCached(timeMs)) {
      this.hits++
      return cached ?? null
    }
    this.misses++
    const entry = this.engine.runGuarded((engine) => engine.get(key))
    if (entry !== null) this.cacheRow(key, entry, null, FETCHED)
    else {
      this.absentKey = this.absentKeyBuffer.take(key.length)
      copyInto(this.absentKey, 0, key)
    }
    return entry
  }

  /** Writes a row. `logged` is false if the changelog already contains the write or does not need it. */
  put(key: Uint8Array, entry: Uint8Array, timeMs: number | null, logged: boolean): void {
    this.write(key, entry, timeMs, DIRTY, logged)
    if (logged) this.unsweptPutCount++
    if (timeMs !== null && timeMs < this.earliestMs) this.earliestMs = timeMs
  }

  /** Deletes a row. The entry describes the tombstone. */
  remove(key: Uint8Array, entry: Uint8Array, logged: boolean): void {
    this.write(key, entry, null, DIRTY | DELETED | this.getTombstoneFlag(false), logged)
  }

  /** Appends a changelog record without changing a row. Does nothing unless the logging mode is `every`. */
  logOnly(key: Uint8Array, entry: Uint8Array): void {
    if (this.setup.logging !== 'every') return
    if (this.observer) this.observer.bufferRecord(key, entry)
    else this.journal.append(key, entry, this.journalLimitBytes)
  }

  /** Runs `action`, and reports its writes to `observer`. */
  runWithObserver<T>(observer: WriteObserver | undefined, action: () => T): T {
    const outerObserver = this.observer
    this.observer = observer
    try {
      return action()
    } finally {
      this.observer = outerObserver
    }
  }

  /** Returns copies of up to `limit` rows in `range` that follow `after`. */
  readPage(range: Range, after: Row | undefined, limit: number): Row[] {
    this.engine.assertUsable()
    const { times } = range
    const span = times ?? range.impliedTimes
    if (span && Math.max(span.fromMs, this.earliestMs) > span.toMs) return []
    let rows = this.cache.readPage(range, after, limit)
    // If the cache returns a full page, only engine rows up to its last row can be in the result.
    const lastMs = rows.length === limit && (times || range.isSingleKey) ? rows[limit - 1]!.time : null
    const fromMs = (range.reverse ? lastMs : null) ?? span?.fromMs
    const toMs = (range.reverse ? null : lastMs) ?? span?.toMs
    if (span ? this.uncached.overlaps(fromMs!, toMs!) : !this.uncached.isEmpty) {
      const storedRange = !times && rows.length === limit ? truncateRange(range, rows[limit - 1]!.key) : range
      rows = mergePages(range, rows, this.readStoredPage(storedRange, after, limit), limit)
    }
    if (!after && isTimeScanFromStart(range, this.earliestMs)) this.earliestMs = rows[0]?.time ?? times!.toMs + 1
    return rows
  }

  /** Does a bounded part of the sorting that a read by key needs, and returns whether all of it is done. */
  prepareScanStep(): boolean {
    this.engine.assertUsable()
    this.sortingWriteCount = SORTING_WRITES_PER_SCAN_STEP
    return this.sortItems(SORTED_ROWS_PER_SCAN_STEP)
  }

  /** Like `readPage` for a range of keys, but the page may be short, so that the work is bounded. */
  readBoundedPage(range: Range, limit: number): BoundedPage {
    const { cache, engine, uncached } = this
    engine.assertUsable()
    const storedRows = uncached.isEmpty ? [] : engine.runGuarded((opened) => opened.scan(range, undefined, limit))
    return applyOverlay(range, toBoundedPage(storedRows, limit), cache, (key) => cache.overrides(key), limit)
  }

  findFirst(range: Range): Row | undefined {
    return this.readPage(range, undefined, 1)[0]
  }

  /** Returns a copy of the row of `key`. */
  findRow(key: Buffer): Row | undefined {
    if (this.setup.timing !== 'none') return this.findFirst({ from: key, to: getSuccessorKey(key), reverse: false })
    const entry = this.get(key)
    return entry === null ? undefined : { key, entry: cloneBytes(entry), time: null }
  }

  /** The row with the earliest time. */
  findEarliest(): Row | undefined {
    return this.findFirst(createTimeRangeThrough(Number.MAX_SAFE_INTEGER))
  }

  /** Returns the row count. It is an estimate only if the cache is incomplete and has many dirty rows. */
  count(): number {
    this.engine.assertUsable()
    if (this.uncached.isEmpty) return this.cache.writtenCount
    const storedCount = this.stored.count()
    const dirtyCount = this.cache.dirtyCount
    if (dirtyCount === 0) return storedCount
    this.flush(Math.ceil(dirtyCount / MAX_SAMPLED_DIRTY_ROWS))
    const addedPerRow = (this.stored.count() - storedCount) / (dirtyCount - this.cache.dirtyCount)
    return Math.max(0, Math.round(storedCount + addedPerRow * dirtyCount))
  }

  /** Returns the sweep's row limit: above the number of recent writes, but low enough not to stall a commit. */
  startSweep(): number {
    const rows = MIN_SWEEP_ROWS + 2 * this.unsweptPutCount
    this.unsweptPutCount = 0
    return rows
  }

  /** Excludes cached rows with time <= `timeMs` from flushes. The caller must filter them from reads. */
  expireThrough(timeMs: number): void {
    // A tentative write must not advance the expiry time, because it may be undone.
    if (!this.observer) this.expiredThroughMs = timeMs
  }

  /** Incrementally deletes rows with time <= `timeMs`, without tombstones. The caller must filter them from reads. */
  dropThrough(timeMs: number): void {
    this.expiredThroughMs = timeMs
    this.uncached.raiseLowerBound(timeMs + 1)
    if (this.stored.dropThrough(timeMs, this.startSweep()) > 0) this.changed = true
  }

  /**
   * Deletes up to `maxRows` rows with time <= `timeMs`, like `remove`. Returns false if such rows may remain. A row's
   * key must determine its time.
   *
   * @param hiddenThroughMs If given, uncached rows are deleted only up to this time, and without before-images, which
   * saves reading them. Committed queries must filter those rows.
   */
  removeThrough(
    timeMs: number,
    tombstone: Uint8Array,
    maxRows: number,
    isExpiry = false,
    hiddenThroughMs?: number,
  ): boolean {
    this.engine.assertUsable()
    if (timeMs < this.earliestMs) return true
    if (this.observer) {
      let remainingRows = maxRows
      for (const { key } of new Scan(this, createTimeRangeThrough(timeMs), (row) => row)) {
        if (remainingRows-- === 0) return false
        this.remove(key, tombstone, true)
      }
      return true
    }
    const { cache, uncached, stored } = this
    const { logging } = this.setup
    const log = logging === 'every' ? (key: Buffer) => this.logOnly(key, tombstone) : undefined
    const isCached = uncached.earliestMs > timeMs
    const flags = (logging === 'last' ? UNLOGGED : 0) | (isCached ? UNSTORED : 0) | this.getTombstoneFlag(isExpiry)
    const cachedCount = cache.writtenCount
    this.changed = true
    const earliestCachedMs = cache.removeThrough(timeMs, maxRows, tombstone, flags, log)
    if (earliestCachedMs <= timeMs) return false
    const storedThroughMs = hiddenThroughMs ?? timeMs
    if (isCached) stored.deferDeleteThrough(timeMs)
    else if (uncached.earliestMs <= storedThroughMs) {
      const maxStoredRows = maxRows - (cachedCount - cache.writtenCount)
      if (this.beforeImages && hiddenThroughMs === undefined)
        this.saveStoredRowsThrough(timeMs, maxStoredRows, this.beforeImages)
      for (const key of stored.takeThrough(storedThroughMs, maxStoredRows)) {
        if (cache.get(key) !== null) this.write(key, tombstone, null, DELETED | UNSTORED, true)
      }
      uncached.raiseLowerBound(stored.earliestMs)
    }
    this.earliestMs = Math.min(earliestCachedMs, uncached.earliestMs)
    return this.earliestMs > timeMs
  }

  /**
   * Passes unlogged writes to `consume` in reused buffers, without flushing the cache. In logging mode `last`, values
   * precede tombstones, so if a crash interrupts the send, a row that moved to another key is duplicated, not lost.
   */
  drain(consume: (key: Buffer, entry: Buffer) => void): void {
    this.engine.assertUsable()
    let spilledTombstones = false
    this.journal.forEach((key, entry) => {
      if (this.setup.logging === 'last' && isNullEntry(entry)) spilledTombstones = true
      else consume(key, entry)
    })
    this.cache.takeUnlogged(consume)
    if (spilledTombstones) {
      this.journal.forEach((key, entry) => {
        if (isNullEntry(entry) && this.isAbsent(key)) consume(key, entry)
      })
    }
    this.journal.clear(this.journalLimitBytes)
  }

  private getTombstoneFlag(isExpiry: boolean): number {
    return this.setup.omission === 'expired' && !isExpiry ? NEEDS_TOMBSTONE : 0
  }

  private saveStoredRowsThrough(timeMs: number, maxRows: number, beforeImages: BeforeImages): void {
    const range = createTimeRangeThrough(timeMs)
    beforeImages.fetchPendingRows()
    for (let last: Row | undefined, isFull = true, savedCount = 0; isFull && savedCount < maxRows;) {
      const rows = this.readStoredPage(range, last, ROWS_PER_BATCH)
      for (const row of rows) beforeImages.saveRow(row)
      savedCount += rows.length
      isFull = isFullPage(rows, ROWS_PER_BATCH)
      last = rows.at(-1)
    }
  }

  private sortItems(maxCount: number): boolean {
    const isCacheSorted = this.cache.sortItems(maxCount)
    return (this.beforeImages?.sortItems(maxCount) ?? true) && isCacheSorted
  }

  private isAbsent(key: Uint8Array): boolean {
    const cached = this.cache.get(key)
    if (cached !== undefined) return cached === null
    return this.engine.runGuarded((engine) => engine.get(key)) === null
  }

  /** The engine's rows that the cache does not override. */
  private readStoredPage(requestedRange: Range, after: Row | undefined, limit: number): Row[] {
    const { times } = requestedRange
    const fromMs = this.uncached.earliestMs
    const range =
      times && times.fromMs < fromMs ? { ...requestedRange, times: { fromMs, toMs: times.toMs } } : requestedRange
    const rows: Row[] = []
    for (let last = after, remainingCount = limit; !isFullPage(rows, limit); remainingCount = limit - rows.length) {
      if (this.staleRowsRead > MAX_STALE_ROWS + this.cache.dirtyCount) this.flush()
      const page = this.engine.runGuarded((engine) => engine.scan(range, last, remainingCount))
      for (const row of page) {
        if (this.cache.overrides(row.key)) this.staleRowsRead++
        else rows.push(row)
      }
      if (!isFullPage(page, remainingCount)) break
      last = page.at(-1)
    }
    if (!after && isTimeScanFromStart(requestedRange, fromMs))
      this.uncached.raiseLowerBound(rows[0]?.time ?? times!.toMs + 1)
    return rows
  }

  private write(key: Uint8Array, entry: Uint8Array, timeMs: number | null, flags: number, logged: boolean): void {
    this.engine.assertUsable()
    let logsLast = logged && this.setup.logging === 'last'
    if (this.observer) {
      // A write that overwrites an unlogged write must be logged too.
      logsLast &&= this.cache.isUnlogged(key)
      this.observer.beforeWrite(key, entry, (flags & DELETED) !== 0, logsLast)
    }
    this.cacheRow(key, entry, timeMs, logsLast ? flags | UNLOGGED : flags)
    if (logged) this.logOnly(key, entry)
    this.beforeImages?.limitLogSize(this.cache.unloggedBytes)
    if (this.sortingWriteCount > 0) {
      this.sortingWriteCount--
      this.sortItems(SORTED_ROWS_PER_WRITE)
    }
    this.changed = true
    if (++this.writeCount % WRITES_PER_FLUSHED_BATCH === 0) this.evictIncrementally()
  }
}

/** Returns whether the range is an ascending scan by time, over all keys, that starts at or before `timeMs`. */
function isTimeScanFromStart({ times, from, to, reverse }: Range, timeMs: number): boolean {
  return times !== undefined && times.fromMs <= timeMs && !reverse && from.length === 0 && to === null
}
