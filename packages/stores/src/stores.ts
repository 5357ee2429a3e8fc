import type { Serde } from '#common'
import type { ReadOnlyTimerStore, TimerStore, ValueAndHeaders, ValueAndTimestamp, ValueTimestampHeaders } from '#core'
import type {
  ConfigurableStoreBuilder,
  KeyValueStoreBuilder,
  SessionStoreBuilder,
  VersionedStoreBuilder,
  WindowStoreBuilder,
} from './builder-types.ts'
import { KeyValueBuilder, SessionBuilder, TimerBuilder, VersionedBuilder, WindowBuilder } from './builders.ts'
import {
  createKeyValueSupplierFactory,
  createLruSupplier,
  createSessionSupplierFactory,
  createTimerSupplierFactory,
  createVersionedSupplierFactory,
  createWindowSupplierFactory,
  type KeyValueStoreSupplier,
  type SessionStoreSupplier,
  type TimerStoreSupplier,
  type VersionedStoreSupplier,
  type WindowStoreSupplier,
} from './suppliers.ts'
import { DUE_TIME_SERDE } from './timer/timer-partition.ts'

const PLAIN = { timestamp: false, headers: false }
const TIMESTAMPED = { timestamp: true, headers: false }
const WITH_HEADERS = { timestamp: false, headers: true }
const TIMESTAMPED_WITH_HEADERS = { timestamp: true, headers: true }

/**
 * Defines state stores, like Java's `Stores`. You define a store in two steps. A supplier sets its name, its kind and
 * where it is kept. A builder then adds the serdes and decides what is stored with each value. If you omit the serdes,
 * they come from the application's `SerdeRegistry`.
 *
 * A store's name has up to 200 characters from `a-z A-Z 0-9 . _ -`. Each method throws a `ConfigError` with the code
 * `INVALID_STORE` if an argument is invalid.
 *
 * You can add timestamps or headers to a store that already has data, or remove them, by changing its builder. Older
 * entries then have empty headers, and the timestamp of the record that wrote them. Header names that start with
 * `__millrace.` are reserved, and such headers are not stored.
 *
 * @example
 * ```ts
 * import type { ProcessorContext } from 'millrace'
 * import { Serdes } from 'millrace/serdes'
 * import { Stores } from 'millrace/stores'
 *
 * const totals = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('totals'), Serdes.string, Serdes.long)
 *
 * declare const context: ProcessorContext // of a processor that was added with `stores: [totals]`
 * context.getStateStore(totals).put('ann', 12)
 * ```
 */
export interface Stores {
  /** Returns the supplier of a key-value store that is kept in a SQLite file. */
  persistentKeyValueStore(name: string): KeyValueStoreSupplier
  /** An alias of `persistentKeyValueStore`. The builder decides what is stored with each value. */
  persistentTimestampedKeyValueStore(name: string): KeyValueStoreSupplier
  /** An alias of `persistentKeyValueStore`. The builder decides what is stored with each value. */
  persistentTimestampedKeyValueStoreWithHeaders(name: string): KeyValueStoreSupplier
  /** Returns the supplier of a key-value store that is kept in memory. */
  inMemoryKeyValueStore(name: string): KeyValueStoreSupplier
  /**
   * Returns the supplier of an in-memory key-value store that holds up to `maxEntries` entries per partition. A write
   * beyond that evicts the entry that was least recently read or written, and writes a tombstone for it. Reads do not
   * reach the changelog, so after a restore the eviction order reflects only the writes.
   */
  lruMap(name: string, maxEntries: number): KeyValueStoreSupplier
  /**
   * Returns the supplier of a window store that is kept in a SQLite file.
   *
   * @param retentionMs A window expires when its start is this far behind the latest start written to the store. It
   * must be at least `windowSizeMs`.
   * @param retainDuplicates With true, each `put` adds a value to the window instead of replacing the previous one.
   * Default false.
   */
  persistentWindowStore(
    name: string,
    retentionMs: number,
    windowSizeMs: number,
    retainDuplicates?: boolean,
  ): WindowStoreSupplier
  /** An alias of `persistentWindowStore`. The builder decides what is stored with each value. */
  persistentTimestampedWindowStore(
    name: string,
    retentionMs: number,
    windowSizeMs: number,
    retainDuplicates?: boolean,
  ): WindowStoreSupplier
  /** An alias of `persistentWindowStore`. The builder decides what is stored with each value. */
  persistentTimestampedWindowStoreWithHeaders(
    name: string,
    retentionMs: number,
    windowSizeMs: number,
    retainDuplicates?: boolean,
  ): WindowStoreSupplier
  /** Returns the supplier of a window store that is kept in memory. */
  inMemoryWindowStore(
    name: string,
    retentionMs: number,
    windowSizeMs: number,
    retainDuplicates?: boolean,
  ): WindowStoreSupplier
  /** Returns the supplier of a session store that is kept in a SQLite file. */
  persistentSessionStore(name: string, retentionMs: number): SessionStoreSupplier
  /** An alias of `persistentSessionStore`. The builder decides what is stored with each value. */
  persistentSessionStoreWithHeaders(name: string, retentionMs: number): SessionStoreSupplier
  /** Returns the supplier of a session store that is kept in memory. */
  inMemorySessionStore(name: string, retentionMs: number): SessionStoreSupplier
  /**
   * Returns the supplier of a versioned store that is kept in a SQLite file. The store rejects writes that are more
   * than `historyRetentionMs` behind the latest timestamp written to it.
   */
  persistentVersionedKeyValueStore(name: string, historyRetentionMs: number): VersionedStoreSupplier
  /** Returns the supplier of a versioned store that is kept in memory. */
  inMemoryVersionedKeyValueStore(name: string, historyRetentionMs: number): VersionedStoreSupplier
  /** Returns the supplier of a timer store that is kept in a SQLite file. */
  persistentTimerStore(name: string): TimerStoreSupplier
  /** Returns the supplier of a timer store that is kept in memory. */
  inMemoryTimerStore(name: string): TimerStoreSupplier

  /** Returns the builder of a key-value store that holds plain values. */
  keyValueStoreBuilder<K = any, V = any>(
    supplier: KeyValueStoreSupplier,
    keySerde?: Serde<K>,
    valueSerde?: Serde<V>,
  ): KeyValueStoreBuilder<K, V>

  /** Returns the builder of a key-value store that holds `{ value, timestamp }`. */
  timestampedKeyValueStoreBuilder<K = any, V = any>(
    supplier: KeyValueStoreSupplier,
    keySerde?: Serde<K>,
    valueSerde?: Serde<V>,
  ): KeyValueStoreBuilder<K, ValueAndTimestamp<V>>

  /** Returns the builder of a key-value store that holds `{ value, timestamp, headers }`. */
  timestampedKeyValueStoreWithHeadersBuilder<K = any, V = any>(
    supplier: KeyValueStoreSupplier,
    keySerde?: Serde<K>,
    valueSerde?: Serde<V>,
  ): KeyValueStoreBuilder<K, ValueTimestampHeaders<V>>

  /**
   * Returns the builder of a window store that holds plain values.
   *
   * @example
   * ```ts
   * import { Serdes } from 'millrace/serdes'
   * import { Stores } from 'millrace/stores'
   *
   * const supplier = Stores.persistentWindowStore('clicks', 86_400_000, 60_000) // One-minute windows, kept for a day.
   * const clicks = Stores.windowStoreBuilder(supplier, Serdes.string, Serdes.long)
   * ```
   */
  windowStoreBuilder<K = any, V = any>(
    supplier: WindowStoreSupplier,
    keySerde?: Serde<K>,
    valueSerde?: Serde<V>,
  ): WindowStoreBuilder<K, V>

  /** Returns the builder of a window store that holds `{ value, timestamp }`. */
  timestampedWindowStoreBuilder<K = any, V = any>(
    supplier: WindowStoreSupplier,
    keySerde?: Serde<K>,
    valueSerde?: Serde<V>,
  ): WindowStoreBuilder<K, ValueAndTimestamp<V>>

  /** Returns the builder of a window store that holds `{ value, timestamp, headers }`. */
  timestampedWindowStoreWithHeadersBuilder<K = any, V = any>(
    supplier: WindowStoreSupplier,
    keySerde?: Serde<K>,
    valueSerde?: Serde<V>,
  ): WindowStoreBuilder<K, ValueTimestampHeaders<V>>

  /** Returns the builder of a session store that holds plain values. */
  sessionStoreBuilder<K = any, V = any>(
    supplier: SessionStoreSupplier,
    keySerde?: Serde<K>,
    valueSerde?: Serde<V>,
  ): SessionStoreBuilder<K, V>

  /** Returns the builder of a session store that holds `{ value, headers }`. */
  sessionStoreWithHeadersBuilder<K = any, V = any>(
    supplier: SessionStoreSupplier,
    keySerde?: Serde<K>,
    valueSerde?: Serde<V>,
  ): SessionStoreBuilder<K, ValueAndHeaders<V>>

  /** Returns the builder of a versioned store, which keeps the history of each key's values. */
  versionedKeyValueStoreBuilder<K = any, V = any>(
    supplier: VersionedStoreSupplier,
    keySerde?: Serde<K>,
    valueSerde?: Serde<V>,
  ): VersionedStoreBuilder<K, V>

  /** Returns the builder of a versioned store that holds `{ value, headers }`. */
  versionedKeyValueStoreWithHeadersBuilder<K = any, V = any>(
    supplier: VersionedStoreSupplier,
    keySerde?: Serde<K>,
    valueSerde?: Serde<V>,
  ): VersionedStoreBuilder<K, ValueAndHeaders<V>>

  /**
   * Returns the builder of a timer store, which holds one due time per key.
   *
   * @example
   * ```ts
   * import { Serdes } from 'millrace/serdes'
   * import { Stores } from 'millrace/stores'
   *
   * export const deadlines = Stores.timerStoreBuilder(Stores.persistentTimerStore('deadlines'), Serdes.string)
   * ```
   */
  timerStoreBuilder<K = any>(
    supplier: TimerStoreSupplier,
    keySerde?: Serde<K>,
  ): ConfigurableStoreBuilder<TimerStore<K>, ReadOnlyTimerStore<K>>
}

export const Stores: Stores = {
  persistentKeyValueStore: createKeyValueSupplierFactory(true),
  persistentTimestampedKeyValueStore: createKeyValueSupplierFactory(true),
  persistentTimestampedKeyValueStoreWithHeaders: createKeyValueSupplierFactory(true),
  inMemoryKeyValueStore: createKeyValueSupplierFactory(false),
  lruMap: createLruSupplier,
  persistentWindowStore: createWindowSupplierFactory(true),
  persistentTimestampedWindowStore: createWindowSupplierFactory(true),
  persistentTimestampedWindowStoreWithHeaders: createWindowSupplierFactory(true),
  inMemoryWindowStore: createWindowSupplierFactory(false),
  persistentSessionStore: createSessionSupplierFactory(true),
  persistentSessionStoreWithHeaders: createSessionSupplierFactory(true),
  inMemorySessionStore: createSessionSupplierFactory(false),
  persistentVersionedKeyValueStore: createVersionedSupplierFactory(true),
  inMemoryVersionedKeyValueStore: createVersionedSupplierFactory(false),
  persistentTimerStore: createTimerSupplierFactory(true),
  inMemoryTimerStore: createTimerSupplierFactory(false),

  keyValueStoreBuilder: (supplier, keySerde, valueSerde) =>
    new KeyValueBuilder('keyValue', supplier, PLAIN, { key: keySerde, value: valueSerde }),
  timestampedKeyValueStoreBuilder: (supplier, keySerde, valueSerde) =>
    new KeyValueBuilder('keyValue', supplier, TIMESTAMPED, { key: keySerde, value: valueSerde }),
  timestampedKeyValueStoreWithHeadersBuilder: (supplier, keySerde, valueSerde) =>
    new KeyValueBuilder('keyValue', supplier, TIMESTAMPED_WITH_HEADERS, { key: keySerde, value: valueSerde }),
  windowStoreBuilder: (supplier, keySerde, valueSerde) =>
    new WindowBuilder('window', supplier, PLAIN, { key: keySerde, value: valueSerde }),
  timestampedWindowStoreBuilder: (supplier, keySerde, valueSerde) =>
    new WindowBuilder('window', supplier, TIMESTAMPED, { key: keySerde, value: valueSerde }),
  timestampedWindowStoreWithHeadersBuilder: (supplier, keySerde, valueSerde) =>
    new WindowBuilder('window', supplier, TIMESTAMPED_WITH_HEADERS, { key: keySerde, value: valueSerde }),
  sessionStoreBuilder: (supplier, keySerde, valueSerde) =>
    new SessionBuilder('session', supplier, PLAIN, { key: keySerde, value: valueSerde }),
  sessionStoreWithHeadersBuilder: (supplier, keySerde, valueSerde) =>
    new SessionBuilder('session', supplier, WITH_HEADERS, { key: keySerde, value: valueSerde }),
  versionedKeyValueStoreBuilder: (supplier, keySerde, valueSerde) =>
    new VersionedBuilder('versioned', supplier, PLAIN, { key: keySerde, value: valueSerde }),
  versionedKeyValueStoreWithHeadersBuilder: (supplier, keySerde, valueSerde) =>
    new VersionedBuilder('versioned', supplier, WITH_HEADERS, { key: keySerde, value: valueSerde }),
  timerStoreBuilder: (supplier, keySerde) =>
    new TimerBuilder('timer', supplier, PLAIN, { key: keySerde, value: DUE_TIME_SERDE }),
}
