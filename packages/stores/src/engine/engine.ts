/** A stored row. `time` is its key in the time index; a row whose `time` is null is not indexed. */
export interface Row {
  readonly key: Buffer
  readonly entry: Buffer
  readonly time: number | null
}

/** A page of rows ends with the row that takes it to this size. */
export const MAX_PAGE_BYTES: number = 1024 * 1024

/** Returns the size that a row counts towards `MAX_PAGE_BYTES`. */
export const getRowBytes = ({ key, entry }: Row): number => key.length + entry.length

/** Returns whether a page has reached `limit` rows or `MAX_PAGE_BYTES`, so that more rows may follow it. */
export function isFullPage(rows: readonly Row[], limit: number): boolean {
  if (rows.length >= limit) return true
  let pageBytes = 0
  for (let index = 0; index < rows.length; index++) pageBytes += getRowBytes(rows[index]!)
  return pageBytes >= MAX_PAGE_BYTES
}

/** A row to write, or to delete if `entry` is null. The caller reuses the buffers after the call. */
export interface Change {
  readonly key: Uint8Array
  readonly entry: Uint8Array | null
  readonly time: number | null
}

/** Integer bounds, both inclusive. */
export interface TimeSpan {
  readonly fromMs: number
  readonly toMs: number
}

/** The rows of a scan: by key, or by time and then key if `times` is given. */
export interface Range {
  /** Inclusive. */
  readonly from: Buffer
  /** Exclusive; null is unbounded. */
  readonly to: Buffer | null
  readonly times?: TimeSpan | undefined
  /** For a scan by key: the time range that the key range implies, if any. */
  readonly impliedTimes?: TimeSpan | undefined
  /** For a scan by key: whether `from` and `to` are timed keys of the same record key. They may be reused buffers. */
  readonly isSingleKey?: boolean
  /** Whether the caller ignores the entries, so that a row may have an empty one. */
  readonly ignoresEntries?: boolean
  readonly reverse: boolean
}

/** The keys of deleted rows, each valid until the next. */
export type DeletedKeys = Iterable<Uint8Array> & { readonly length: number }

/** Collects untimed rows in any order, and then writes the last version of each in key order. */
export interface BulkLoad {
  /** Whether the load has reached its limit of memory or disk space. It still accepts rows. */
  readonly isFull: boolean
  /** Whether `writeStep` has been called, after which no row may be added. */
  readonly isWriting: boolean
  /** Copies a row, or its deletion if `entry` is null. */
  add(key: Uint8Array, entry: Uint8Array | null): void
  /** Writes some rows. Returns the total change in the row count after the last row, and undefined before. */
  writeStep(): number | undefined
  /** Releases the temporary files. Unless the load is complete, the engine must then be rolled back or closed. */
  close(): void
}

/** The storage layer: ordered rows of bytes. Reads include uncommitted writes; nothing is durable before `commit`. */
export interface Engine {
  /** Whether another `commit` would release disk space, even without a write. */
  readonly needsVacuum?: boolean
  get(key: Uint8Array): Buffer | null
  /** The keys of `changes` must be distinct and ascending. Returns the change in the row count. */
  write(changes: readonly Change[]): number
  /** Returns up to `limit` rows in `range` that follow `after`. More may follow if `isFullPage` is true. */
  scan(range: Range, after: Row | undefined, limit: number): Row[]
  /** Deletes the earliest rows whose time is at most `timeMs`, up to `limit`, and returns how many. */
  deleteThrough(timeMs: number, limit: number): number
  /** Like `deleteThrough`, but returns the keys of the deleted rows in a reused buffer. */
  takeThrough(timeMs: number, limit: number): DeletedKeys
  count(): number
  /**
   * Starts a load that uses about `memoryBytes`, or returns undefined if the engine has no use for one. Until the load
   * is closed, only `setCacheSize` and `getDiskBytes` may be called.
   */
  beginBulkLoad?(memoryBytes: number): BulkLoad | undefined
  /** Stores a chunk of changelog records that does not fit in memory. `index` starts at 0. */
  writeSpill(index: number, chunk: Buffer): void
  readSpill(index: number): Buffer
  deleteSpill(index: number): void
  /** Returns the `state` argument of the last `commit`. */
  readState(): string | undefined
  commit(state: string): void
  rollback(): void
  wipe(): void
  /** Allows the engine a cache of `bytes`. Returns the number of bytes that the engine will use. */
  setCacheSize(bytes: number): number
  getDiskBytes(): number
  /** Converts a value thrown by another method into a user-facing error. */
  translateError(thrown: unknown): Error
  close(): void
}
