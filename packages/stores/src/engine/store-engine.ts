/** The range of keys that `StoreEngine.scan` must return. */
export interface StoreEngineRange {
  /** The lower bound, which is inclusive. */
  readonly from: Buffer
  /** The upper bound, which is exclusive and always greater than `from`. */
  readonly to: Buffer
  /** Whether to start at the greatest key and descend. */
  readonly reverse: boolean
  /** The number of rows to return, unless the range has fewer. */
  readonly limit: number
}

/**
 * A custom storage engine for one partition of a store. An engine is a synchronous, transactional map of bytes, sorted
 * by key with bytes compared as unsigned. Its reads must see uncommitted writes. Millrace handles the serdes, the
 * cache, expiry and the changelog, and saves its checkpoint in the same map. The keys are in Millrace's own format, so
 * they are not your serialized keys.
 *
 * Throw a `StoreCorruptedError` to make Millrace wipe the engine and restore its contents. Any other error fails the
 * task.
 */
export interface StoreEngine {
  /** Returns the key's value, or null or undefined if the key is missing. */
  get(key: Buffer): Uint8Array | null | undefined
  /** Inserts or replaces an entry. The engine may keep both buffers without copying them. */
  put(key: Buffer, value: Buffer): void
  /** Deletes an entry, if it exists. */
  delete(key: Buffer): void
  /** Returns the entries of a range, in the order that the range asks for. */
  scan(range: StoreEngineRange): Iterable<readonly [key: Uint8Array, value: Uint8Array]>
  /** Commits all writes since the last commit, atomically. */
  commit(): void
  /** Discards all writes since the last commit. */
  rollback(): void
  /** Deletes all entries, durably. */
  wipe(): void
  /** Releases the storage without committing. */
  close(): void
  /** Returns the engine's size on disk, which Millrace reports in its metrics. */
  diskBytes?(): number
}

/** Identifies the store partition that an engine is opened for. */
export interface StoreEngineContext {
  readonly store: string
  readonly partition: number
  /** An existing directory that only this partition uses. It is undefined for an in-memory store. */
  readonly directory: string | undefined
}

/** Opens the engine for one partition of a store. Pass it to a builder's `withEngine`. */
export type StoreEngineFactory = (context: StoreEngineContext) => StoreEngine
