import type { Row } from '../engine/engine.ts'
import { EMPTY } from '../format/bytes.ts'
import { Arena, computeItemSize, DELETED, FETCHED } from './arena.ts'
import { EntryCache } from './entry-cache.ts'

const MAX_BYTES = 2 ** 31 - 8
/** Above this size the log is merged into the index, which removes repeated keys. */
const MAX_LOG_BYTES = 4 * 1024 * 1024

/**
 * The rows that a table's uncommitted writes have replaced. A write only appends to a log, which is indexed when a
 * query needs it. In the log, `DELETED` marks a key that had no row, and `FETCHED` a row to fetch from the engine.
 */
export class BeforeImages {
  private readonly log = new Arena()
  private readonly timed: boolean
  private readonly fetchRow: (key: Buffer) => Row | undefined
  private index: EntryCache | undefined
  private hasRowsToFetch = false
  /** The size of the log's items for keys that had no row. */
  private absentKeyBytes = 0
  /** The first item of the log that is not in the index. */
  private nextItem = 0
  /** The keys in the index. */
  keys: Buffer[] = []

  constructor(timed: boolean, fetchRow: (key: Buffer) => Row | undefined) {
    this.timed = timed
    this.fetchRow = fetchRow
  }

  /** Saves a cached item that is about to be overwritten. */
  saveItem(source: Arena, item: number): void {
    // The cache does not have the time of a fetched row.
    const flags = source.getFlags(item) & (this.timed ? DELETED | FETCHED : DELETED)
    this.setFlags(this.log.appendCopy(source, item, MAX_BYTES), flags)
  }

  /** Saves an uncached key that is about to be written. Unless `isAbsent`, the engine may have its row. */
  saveKey(key: Uint8Array, isAbsent: boolean): void {
    const item = this.log.append(key, 0, computeItemSize(key.length, 0), MAX_BYTES)
    this.log.setEntry(item, EMPTY, Number.NaN)
    this.setFlags(item, isAbsent ? DELETED : FETCHED)
    if (isAbsent) this.absentKeyBytes += this.log.getSize(item)
  }

  /** Saves a row of the engine that is about to be deleted. */
  saveRow({ key, entry, time }: Row): void {
    const item = this.log.append(key, 0, computeItemSize(key.length, entry.length), MAX_BYTES)
    this.log.setEntry(item, entry, time ?? Number.NaN)
  }

  /** Call this before the engine's rows are modified. */
  fetchPendingRows(): void {
    if (this.hasRowsToFetch) this.getIndex()
  }

  /** An unlogged row is saved only once, and a new key seldom again, so indexing would not shrink their part of the log. */
  limitLogSize(unloggedBytes: number): void {
    if (this.log.usedBytes > MAX_LOG_BYTES + Math.max(unloggedBytes, this.absentKeyBytes)) this.getIndex()
  }

  /** Returns each written key's row as of the last `clear`. A key that had no row is cached as deleted. */
  getIndex(): EntryCache {
    return this.indexLog(Number.POSITIVE_INFINITY)
  }

  /** Indexes and sorts up to `maxCount` saved rows, and returns whether none remains. */
  sortItems(maxCount: number): boolean {
    return this.indexLog(maxCount).sortItems(maxCount) && this.log.end === 0
  }

  clear(): void {
    this.clearLog()
    this.index?.discard()
    this.index = undefined
    this.keys = []
  }

  private indexLog(maxCount: number): EntryCache {
    const { log } = this
    this.index ??= new EntryCache()
    if (log.end === 0) return this.index
    for (let count = 0; this.nextItem < log.end; this.nextItem = log.getNextItem(this.nextItem)) {
      if (count++ === maxCount) return this.index
      const savedRow = log.copyRow(this.nextItem)
      const { key } = savedRow
      if (this.index.has(key)) continue
      const flags = log.getFlags(this.nextItem)
      const row = flags & DELETED ? undefined : flags & FETCHED ? this.fetchRow(key) : savedRow
      this.index.set(key, row?.entry ?? EMPTY, row?.time ?? null, row ? 0 : DELETED, 0, MAX_BYTES)
      this.keys.push(key)
    }
    this.clearLog()
    return this.index
  }

  private clearLog(): void {
    this.nextItem = 0
    this.absentKeyBytes = 0
    // The buffer is reused unless the write rate has dropped.
    this.log.clear(4 * this.log.usedBytes)
    this.hasRowsToFetch = false
  }

  private setFlags(item: number, flags: number): void {
    this.log.setFlags(item, flags)
    if (flags & FETCHED) this.hasRowsToFetch = true
  }
}
