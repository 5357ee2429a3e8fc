import type { RecordHeaders, Serializer } from '#common'
import type { StateStore } from '../spi/store.ts'

/** One row of a scan. */
export interface KeyValue<K, V> {
  readonly key: K
  readonly value: V
}

/**
 * The rows of a scan, read page by page. It needs no closing, and the store may be written meanwhile: an entry that is
 * written ahead of the scan may or may not be seen, and every other entry is seen exactly once. It has the iterator
 * helpers, such as `take` and `toArray`.
 *
 * A scan merges the cache with the file, and reads the file only if the cache might be missing rows in that range. A
 * short scan therefore costs about as much as a few reads.
 */
export type KeyValueIterator<K, V> = IteratorObject<KeyValue<K, V>, undefined>

/** The value type of a timestamped store. */
export interface ValueAndTimestamp<V> {
  readonly value: V
  readonly timestamp: number
}

/** The value type of a key-value or window store with headers. */
export interface ValueTimestampHeaders<V> extends ValueAndTimestamp<V> {
  readonly headers: RecordHeaders
}

/**
 * A store with a watermark, which is the event time up to which its processor has finished. The watermark survives
 * restarts, lost disks and task moves.
 */
export interface WatermarkedStore extends StateStore {
  /** The largest time given to `raiseWatermark`, or -1. It has no effect on the store's contents. */
  watermark(): number
  /**
   * Advances the watermark, and ignores a time that is not larger. The watermark is saved in the store's file, in the
   * task's committed offsets and on the store's tombstones, and a restore uses the largest of these.
   */
  raiseWatermark(timeMs: number): void
}

/** The read-only methods of a key-value store. Keys are ordered by their serialized bytes, unsigned. */
export interface ReadOnlyKeyValueStore<K, V> extends StateStore {
  /** The key's value, or null. */
  get(key: K): V | null
  /** Scans a range of keys. Both bounds are inclusive, and null means no bound. */
  range(low: K | null, high: K | null): KeyValueIterator<K, V>
  /** The rows of `range`, in reverse order. */
  reverseRange(low: K | null, high: K | null): KeyValueIterator<K, V>
  all(): KeyValueIterator<K, V>
  reverseAll(): KeyValueIterator<K, V>
  /** The entries whose serialized key starts with the serialized prefix. The default serializer is the key's. */
  prefixScan(prefix: K): KeyValueIterator<K, V>
  prefixScan<P>(prefix: P, serializer: Serializer<P>): KeyValueIterator<K, V>
  /**
   * Returns the number of entries without reading them, including those that have expired since the last commit. The
   * number is exact, except while more than 8,192 writes are pending in a cache that does not hold the whole store. The
   * entries of a file from release 0.1.0 are counted once, at the first call.
   */
  approximateNumEntries(): number
}

/** A map from keys to values. A null key is an error, and a null value deletes. */
export interface KeyValueStore<K, V> extends ReadOnlyKeyValueStore<K, V>, WatermarkedStore {
  put(key: K, value: V | null): void
  /** Writes the value if the key is missing, and returns null. Otherwise it returns the existing value. */
  putIfAbsent(key: K, value: V | null): V | null
  putAll(entries: Iterable<KeyValue<K, V | null>>): void
  /** Deletes the key and returns its previous value. `put(key, null)` deletes without that read. */
  delete(key: K): V | null
}

/** A key-value store that keeps a timestamp with each value. */
export type TimestampedKeyValueStore<K, V> = KeyValueStore<K, ValueAndTimestamp<V>>

/** A key-value store that keeps a timestamp and headers with each value. */
export type TimestampedKeyValueStoreWithHeaders<K, V> = KeyValueStore<K, ValueTimestampHeaders<V>>

/** One version of a key, valid from `timestamp`. */
export type VersionedRecord<V> = ValueAndTimestamp<V>

/** What `put` of a versioned store returns when it wrote the key's latest version. */
export const PUT_RETURN_CODE_VALID_TO_UNDEFINED: number = -1

/** What `put` of a versioned store returns when the write is older than the history retention. */
export const PUT_RETURN_CODE_NOT_PUT: number = -(2 ** 63)

/** The read-only methods of a versioned store. */
export interface ReadOnlyVersionedKeyValueStore<K, V> extends StateStore {
  /**
   * Returns the latest version, or the one that was valid at `asOfMs`. For a time before the history retention, it can
   * find only the latest version.
   */
  get(key: K, asOfMs?: number): VersionedRecord<V> | null
}

/** A key-value store that keeps each key's history. */
export interface VersionedKeyValueStore<K, V> extends ReadOnlyVersionedKeyValueStore<K, V>, WatermarkedStore {
  /** Returns when the version stops being valid, `PUT_RETURN_CODE_VALID_TO_UNDEFINED` or `PUT_RETURN_CODE_NOT_PUT`. */
  put(key: K, value: V | null, timestamp: number): number
  /** Ends the version that is valid at `timestamp`, and returns it. */
  delete(key: K, timestamp: number): VersionedRecord<V> | null
}

/** A key's timer. */
export interface KeyTimer<K> {
  readonly key: K
  readonly dueMs: number
}

/** The read-only methods of a timer store. */
export interface ReadOnlyTimerStore<K> extends StateStore {
  /** When the key's timer is due, or null. */
  get(key: K): number | null
  /** When the earliest timer is due, or null. */
  nextDueMs(): number | null
}

/** Stores one durable timer per key. Due times can come from any clock; call `fire` from a punctuator on that clock. */
export interface TimerStore<K> extends ReadOnlyTimerStore<K>, WatermarkedStore {
  /** Sets the key's timer, replacing the one it had. */
  set(key: K, dueMs: number): void
  /** Cancels the key's timer, and returns whether there was one. */
  cancel(key: K): boolean
  /**
   * Removes and yields the timers due at or before `nowMs`, one at a time, by due time and then key. What the loop's
   * body sets or cancels takes effect at once, and timers that the loop does not reach stay set.
   *
   * In a punctuator, it ends after 10,000 timers so that the task can commit. The punctuator is then called again with
   * the same time, before the next record.
   */
  fire(nowMs: number): IteratorObject<KeyTimer<K>, undefined>
}
