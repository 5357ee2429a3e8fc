import type { Clock, Logger, RecordHeaders, SerdeDescription, SerdeResolver } from '#common'
import type { CommittedOffset, RawRecord } from '#kafka'
import type { CacheBudget } from './cache-budget.ts'

/** The base interface of all state stores. */
export interface StateStore {
  readonly name: string
}

/** The properties of a store that its topics and upgrade checks depend on. A description must be plain JSON. */
export interface StoreDescription {
  readonly name: string
  /** The store's kind: `keyValue`, `window`, `session`, `versioned`, `timer`, or the name of a custom kind. */
  readonly kind: string
  /** What is stored with each value. */
  readonly values: 'plain' | 'timestamped' | 'headers'
  readonly persistent: boolean
  /** The topic settings of the changelog. They are absent if logging is disabled. */
  readonly changelog?: ChangelogSettings | undefined
  readonly retentionMs?: number | undefined
  readonly windowSizeMs?: number | undefined
  readonly retainDuplicates?: boolean | undefined
  readonly ttlMs?: number | undefined
  /** The secondary indexes, sorted by name. A fingerprint changes with the index's function or version. */
  readonly indexes?: readonly { readonly name: string; readonly fingerprint: string }[] | undefined
  /** Like `valueSerde`, it is absent if the store has no such serde. A serde without `describe` is named `unknown`. */
  readonly keySerde?: SerdeDescription | undefined
  readonly valueSerde?: SerdeDescription | undefined
}

/**
 * The settings of a changelog topic. The application's `topicConfig` takes precedence over `defaults`, and `overrides`
 * take precedence over both.
 */
export interface ChangelogSettings {
  /** The settings that this kind of store needs by default, such as `cleanup.policy`. */
  readonly defaults: Readonly<Record<string, string>>
  /** The settings that were computed for this store, such as its retention, or that were set on its builder. */
  readonly overrides: Readonly<Record<string, string>>
}

/**
 * Defines a store without opening it. `S` is the interface that processors use, and `Q` is the one that interactive
 * queries use.
 */
export interface StoreBuilder<S extends StateStore = StateStore, Q = unknown> {
  readonly name: string
  /** Describes the store, without loading an addon or touching a file. Missing serdes are looked up in `serdes`. */
  describe(serdes?: SerdeResolver): StoreDescription
  /** Opens one partition of the store. It must remove corrupted files before it throws a `StoreCorruptedError`. */
  open(context: StoreContext): ManagedStore<S>
  /**
   * Returns a read-only view of several partitions. The view calls `partitions` on each read to get the current list.
   * If that is shorter than `getPartitionCount()`, a key that is not found may be on another instance.
   */
  queryView(partitions: () => readonly S[], getPartitionCount?: () => number): Q
}

/** The context that a store partition receives when it is opened. */
export interface StoreContext {
  readonly partition: number
  /** The topic name to pass to the serdes, whether or not the topic exists. */
  readonly changelogTopic: string
  /**
   * Whether the store must keep its writes for `drainChangelog`. It is false for global and read-only stores,
   * regardless of the builder's setting.
   */
  readonly logged: boolean
  /** True for global and read-only stores, which are rebuilt from the records of their source topic. */
  readonly fedByTopic?: boolean | undefined
  /** An existing directory for this store and partition alone. If absent, the store must stay in memory. */
  readonly directory: string | undefined
  readonly serdes: SerdeResolver | undefined
  readonly budget: CacheBudget
  readonly clock: Clock
  readonly logger: Logger
  /** Aborted when the store's task ends. */
  readonly signal: AbortSignal
  /** Call this before you throw a storage failure, so that no processor or error handler can swallow it. */
  reportFailure(error: Error): void
}

/** Describes the caller that is using a store. A view must read these fields again on each call. */
export interface StoreAccess {
  /** The timestamp of the record that entered the node, or the time of the punctuation. It is never negative. */
  readonly timestamp: number
  readonly headers: RecordHeaders
  /** The task's stream time, or -1 while it is unknown. */
  readonly streamTimeMs: number
  /** Call this before each write. It throws if the caller is not allowed to write at this moment. */
  assertWritable(store: string): void
  /** Call this for a value that may be too large for the changelog, so that the error can name the input record. */
  noteLargeValue?(store: string, bytes: number): void
  /**
   * Makes the task call the running punctuator again, with the same time, before it takes another record. It may commit
   * in between. Returns false if the caller is not a punctuator.
   */
  repeatPunctuation?(): boolean
  /** Excludes what the running punctuator has done so far from a rollback. It does nothing for other callers. */
  keepPunctuationWrites?(): void
}

/** Bounds the event time by which a store expires rows or rejects writes. */
export interface EventTimeLimit {
  /**
   * Records with this timestamp may still be on their way, so no clock may advance beyond it. It is Infinity if nothing
   * is outstanding, and -1 while that is unknown. It can decrease, and is cheap to read for each record.
   */
  readonly closingLimitMs: number
  /** Returns `timestamp`, or the task's stream time if `timestamp` is too far ahead of the wall clock to be trusted. */
  clampFuture(timestamp: number): number
}

/** Records which changelog a store's committed contents come from, and how much of it they include. */
export interface StoreCheckpoint {
  /** The id of the changelog topic. It is empty for a store without a changelog. */
  readonly changelogId: string
  /** The next offset to replay. */
  readonly offset: number
  /**
   * When the contents were last known to be up to date. Millrace uses it to tell whether the store may have missed
   * tombstones.
   */
  readonly caughtUpAtMs: number
  /** For a global store, the next offset of each partition of its topic. `offset` is then 0. */
  readonly partitionOffsets?: readonly number[] | undefined
  /**
   * The offsets that the task committed together with these contents. It is absent after a restore, and in a standby.
   * Only `millrace savepoint create --from-state-dir` reads it.
   */
  readonly inputOffsets?: readonly CommittedOffset[] | undefined
}

/** Receives one changelog record. It copies the bytes, and may block. */
export type ChangelogEmitter = (
  key: Uint8Array,
  value: Uint8Array | null,
  timestamp: number,
  headers: RecordHeaders,
) => void

/** The statistics of one store partition. */
export interface StoreStatistics {
  readonly diskBytes: number
  readonly cacheHits: number
  readonly cacheMisses: number
}

/** Effects that are not final. The task calls either `keep` or `undo`, exactly once, unless it fails. */
export interface Undoable {
  keep(): void
  undo(): void
}

/**
 * A view of a store for one attempt of a call. The task calls either `keep` or `undo`, exactly once, before it next
 * drains or commits the store.
 */
export interface TentativeView<S extends StateStore = StateStore> {
  readonly store: S
  keep(): void
  /** Restores the values that this view overwrote, except for keys that another caller has written since. */
  undo(): void
}

/**
 * One open partition of a store, with the life-cycle methods that its task calls. No write is durable before `commit`.
 */
export interface ManagedStore<S extends StateStore = StateStore> {
  /** Returns the store's interface for one caller. It must be cheap, because each concurrent call gets its own view. */
  view(access: StoreAccess): S
  /**
   * Returns a view whose writes can be undone. Without this method, a call that has written to the store is not
   * retried.
   */
  tentativeView?(access: StoreAccess): TentativeView<S>
  /**
   * Starts a group of writes, which lasts until the next call. If a handler can return `rollback`, the task calls it
   * from each `assertWritable`, and undoes groups in reverse order. Without this method, a rollback of a write fails
   * the task.
   */
  beginUndoableWrites?(access: StoreAccess): Undoable
  /** Declares that Kafka has committed all writes so far. A `restore`, `rollback` or `wipe` cancels the call. */
  markCommitted?(): void
  /**
   * Returns a read-only view without the writes since `markCommitted`. Without this method, queries see uncommitted
   * writes.
   */
  committedView?(access: StoreAccess): S
  /** Returns the checkpoint of the last `commit`, or undefined for a new or wiped store. */
  checkpoint(): StoreCheckpoint | undefined
  /**
   * Runs the serdes' `prepare` hooks, and their `ready` hooks for the data on disk. The task awaits it before it uses
   * the store.
   */
  prepare(): void | Promise<void>
  /**
   * Runs the serdes' `ready` hooks for records that are about to be restored. It returns a promise only if it must
   * wait.
   */
  ready(records: readonly RawRecord[]): Promise<void> | undefined
  /** Applies changelog records, in order, without logging them. Records without a key are skipped. */
  restore(records: readonly RawRecord[]): void
  /**
   * Returns the size of the writes that `drainChangelog` has not emitted yet. It is 0 if and only if there are none.
   */
  pendingBytes(): number
  /** Returns whether `commit` has work: writes or restored records since the last one, or disk space to release. */
  isDirty(): boolean
  /**
   * Receives the limit for expiry by event time, before the task's processors start. It covers the inputs of every
   * processor that is connected to the store. A standby's store receives none.
   */
  setEventTimeLimit?(limit: EventTimeLimit): void
  /**
   * For a store of timers, returns a lower bound on their due times, or Infinity. It must be cheap. A processor with a
   * `SLOWEST_INPUT_TIME` schedule holds back closing downstream at this time, since its timers may still emit records.
   */
  earliestDueMs?(): number
  /** Deletes expired entries. The task calls it before each commit, even when it is idle. */
  expire(streamTimeMs: number): void
  /** Emits the writes since the last call. The task may call it several times before it commits. */
  drainChangelog(emit: ChangelogEmitter): void
  /**
   * Returns the event time up to which the store's processor has finished, or -1. The task also saves it in the offset
   * metadata.
   */
  watermark(): number
  /**
   * Adopts the watermark from the offset metadata, if that is larger. This does not count as a write for the changelog.
   */
  raiseWatermark(timeMs: number): void
  /**
   * Does a bounded part of the next `commit`'s work, and returns whether to call it again. The runtime yields to the
   * event loop between calls. It must change neither the visible contents nor what `rollback` returns to.
   */
  flushStep?(): boolean
  /** Makes the contents and the checkpoint durable, atomically. */
  commit(checkpoint: StoreCheckpoint): void
  /** Discards all changes since the last `commit`, including changes to the watermark. */
  rollback(): void
  /** Deletes all contents, durably. It must also work on a store that has reported corruption. */
  wipe(): void
  statistics(): StoreStatistics
  /**
   * Rolls back, closes the files and releases the store's share of the cache budget. Views throw from then on. This
   * method never throws.
   */
  close(): void
}
