import type { RecordHeaders, Windowed } from '#common'
import type { StateStore } from '../spi/store.ts'
import type { KeyValueIterator, ValueAndTimestamp, ValueTimestampHeaders, WatermarkedStore } from './store-types.ts'

/**
 * The read-only methods of a window store. Time bounds apply to the window's start, are inclusive and may be infinite.
 * Key bounds are inclusive, and null is unbounded. Rows are ordered by start, serialized key and order of writing.
 */
export interface ReadOnlyWindowStore<K, V> extends StateStore {
  /** Returns the value of one window, or null. If the window has duplicates, it returns the last one written. */
  fetch(key: K, startMs: number): V | null
  /** The windows of one key. Each row's `key` is the window's start. */
  fetch(key: K, fromMs: number, toMs: number): KeyValueIterator<number, V>
  /** The windows of a range of keys. The scan has to step over the other keys in its time range. */
  fetch(low: K | null, high: K | null, fromMs: number, toMs: number): KeyValueIterator<Windowed<K>, V>
  /** The rows of `fetch`, in reverse order. */
  backwardFetch(key: K, fromMs: number, toMs: number): KeyValueIterator<number, V>
  backwardFetch(low: K | null, high: K | null, fromMs: number, toMs: number): KeyValueIterator<Windowed<K>, V>
  /** The windows of all keys. It costs time in proportion to the rows that are read. */
  fetchAll(fromMs: number, toMs: number): KeyValueIterator<Windowed<K>, V>
  backwardFetchAll(fromMs: number, toMs: number): KeyValueIterator<Windowed<K>, V>
  all(): KeyValueIterator<Windowed<K>, V>
  backwardAll(): KeyValueIterator<Windowed<K>, V>
}

/**
 * Stores values by key and time window. A window expires when its start is a whole retention period behind the latest
 * start written to the store.
 */
export interface WindowStore<K, V> extends ReadOnlyWindowStore<K, V>, WatermarkedStore {
  /**
   * Writes a window's value. A null value deletes the window, except with `retainDuplicates`, where it does nothing. A
   * write to an expired window is ignored.
   */
  put(key: K, value: V | null, startMs: number): void
  /**
   * Deletes the windows that start at or before this time, duplicates too, with tombstones. It does not read them, so
   * it is much faster than a scan. Returns false if it stopped at `maxRows`, so that some may remain.
   */
  deleteThrough(startMs: number, maxRows?: number): boolean
}

/** A window store that keeps a timestamp with each value. */
export type TimestampedWindowStore<K, V> = WindowStore<K, ValueAndTimestamp<V>>

/** A window store that keeps a timestamp and headers with each value. */
export type TimestampedWindowStoreWithHeaders<K, V> = WindowStore<K, ValueTimestampHeaders<V>>

/**
 * The read-only methods of a session store. All bounds are inclusive; a null key and an infinite time are unbounded.
 * Rows are ordered by serialized key, then end, then start, except when you search by end time only.
 */
export interface ReadOnlySessionStore<K, V> extends StateStore {
  /** The value of exactly this session, or null. */
  fetchSession(key: K, startMs: number, endMs: number): V | null
  /** The sessions of one key. */
  fetch(key: K): KeyValueIterator<Windowed<K>, V>
  /** The sessions of a range of keys. */
  fetch(low: K | null, high: K | null): KeyValueIterator<Windowed<K>, V>
  /** The rows of `fetch`, in reverse order. */
  backwardFetch(key: K): KeyValueIterator<Windowed<K>, V>
  backwardFetch(low: K | null, high: K | null): KeyValueIterator<Windowed<K>, V>
  /** The sessions of all keys, by end, then key, then start. It costs time in proportion to the rows that are read. */
  findSessions(earliestEndMs: number, latestEndMs: number): KeyValueIterator<Windowed<K>, V>
  /**
   * The sessions of one key that overlap a time range. The scan has to step over sessions that end after that range, up
   * to the length of the store's longest session.
   */
  findSessions(key: K, earliestEndMs: number, latestStartMs: number): KeyValueIterator<Windowed<K>, V>
  findSessions(
    low: K | null,
    high: K | null,
    earliestEndMs: number,
    latestStartMs: number,
  ): KeyValueIterator<Windowed<K>, V>
  /** The rows of `findSessions`, in reverse order. */
  backwardFindSessions(key: K, earliestEndMs: number, latestStartMs: number): KeyValueIterator<Windowed<K>, V>
  backwardFindSessions(
    low: K | null,
    high: K | null,
    earliestEndMs: number,
    latestStartMs: number,
  ): KeyValueIterator<Windowed<K>, V>
}

/**
 * Stores values by key and session. A session expires when its end is a whole retention period behind the latest end
 * written to the store.
 */
export interface SessionStore<K, V> extends ReadOnlySessionStore<K, V>, WatermarkedStore {
  /** Writes a session's value. A null value deletes the session, and a write to an expired session is ignored. */
  put(session: Windowed<K>, value: V | null): void
  remove(session: Windowed<K>): void
  /**
   * Deletes the sessions that end at or before this time, without reading any. Returns false if it stopped at
   * `maxRows`, so that some may remain.
   */
  deleteThrough(endMs: number, maxRows?: number): boolean
}

/** The value type of a session or versioned store with headers. */
export interface ValueAndHeaders<V> {
  readonly value: V
  readonly headers: RecordHeaders
}

/** A session store that keeps headers with each value. */
export type SessionStoreWithHeaders<K, V> = SessionStore<K, ValueAndHeaders<V>>
