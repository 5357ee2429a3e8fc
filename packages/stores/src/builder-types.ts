import type {
  IndexKey,
  IndexKeySelector,
  IndexReader,
  KeyValueStore,
  ReadOnlyKeyValueStore,
  ReadOnlySessionStore,
  ReadOnlyVersionedKeyValueStore,
  ReadOnlyWindowStore,
  SessionStore,
  StateStore,
  StoreBuilder,
  VersionedKeyValueStore,
  WindowStore,
} from '#core'
import type { StoreEngineFactory } from './engine/store-engine.ts'
import type { IndexOptions } from './indexes/index-definition.ts'
import type { TtlOptions } from './key-value/ttl-partition.ts'

/** The methods that all store builders have. Each method modifies the builder and returns it. */
export interface ConfigurableStoreBuilder<S extends StateStore, Q> extends StoreBuilder<S, Q> {
  /**
   * Backs the store with a changelog topic, which is the default. `topicConfig` overrides all other settings for that
   * topic.
   */
  withLoggingEnabled(topicConfig?: Readonly<Record<string, string | number | boolean>>): this
  /** Turns the changelog off. The store's contents are then lost when the disk is lost or the task moves. */
  withLoggingDisabled(): this
  /**
   * Makes a commit write only each key's last value to the changelog, with tombstones after values. This is the
   * default. Caching never delays the records that a processor forwards.
   *
   * @throws ConfigError if the store is versioned.
   */
  withCachingEnabled(): this
  /** Makes a commit write every change to the changelog, in order. Versioned stores always do this. */
  withCachingDisabled(): this
  /**
   * Keeps the store in your own storage engine instead of SQLite.
   *
   * @param open Opens the engine of one partition.
   * @example
   * ```ts
   * import { Serdes } from 'millrace/serdes'
   * import { type StoreEngine, Stores } from 'millrace/stores'
   *
   * declare function openLmdb(directory: string | undefined): StoreEngine
   *
   * const supplier = Stores.persistentKeyValueStore('totals')
   * export const totals = Stores.keyValueStoreBuilder(supplier, Serdes.string, Serdes.long)
   *   .withEngine(({ directory }) => openLmdb(directory))
   * ```
   */
  withEngine(open: StoreEngineFactory): this
}

/** The builder of a key-value store. `X` is the `IndexReader` of its secondary indexes, if it has any. */
export interface KeyValueStoreBuilder<K, V, X = unknown>
  extends ConfigurableStoreBuilder<KeyValueStore<K, V> & X, ReadOnlyKeyValueStore<K, V> & X> {
  /**
   * Gives each entry a time to live. Reads stop returning an expired entry immediately, and a later commit deletes it
   * with a tombstone.
   *
   * @example
   * ```ts
   * import { PunctuationType } from 'millrace'
   * import { Serdes } from 'millrace/serdes'
   * import { Stores } from 'millrace/stores'
   *
   * Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('seen'), Serdes.string, Serdes.boolean)
   *   .withTtl({ ttlMs: 3_600_000, type: PunctuationType.STREAM_TIME })
   * ```
   */
  withTtl(options: TtlOptions): this
  /**
   * Adds a secondary index, which every write and every restore updates. If an index is new or has changed, each task
   * builds it from the existing rows before it starts.
   *
   * @param selectKey Returns an entry's index key. If it throws, so does the write, which then changes nothing.
   * @throws ConfigError if `name` is invalid or already in use.
   * @example
   * ```ts
   * import type { ProcessorContext } from 'millrace'
   * import type { KeyValueStoreBuilder } from 'millrace/stores'
   *
   * declare const builder: KeyValueStoreBuilder<string, { account: string; status: string }>
   * declare const context: ProcessorContext
   *
   * const payments = builder.withIndex('byStatus', (payment) => [payment.account, payment.status])
   * context.getStateStore(payments).indexScan('byStatus', ['ann', 'held'])
   * ```
   */
  withIndex<N extends string, const T extends IndexKey>(
    name: N,
    selectKey: IndexKeySelector<K, V, T>,
    options?: IndexOptions,
  ): KeyValueStoreBuilder<K, V, IndexReader<K, V, (X extends IndexReader<K, V, infer I> ? I : unknown) & Record<N, T>>>
}

/** The builder of a window or session store, whose entries expire after a retention period. */
export interface RetainingStoreBuilder<S extends StateStore, Q> extends ConfigurableStoreBuilder<S, Q> {
  /**
   * Stops entries from expiring, for a processor that deletes them itself. With caching, a session that is created and
   * removed between two commits then never reaches the changelog.
   */
  withExpiryDisabled(): this
}

/** The builder of a window store. */
export type WindowStoreBuilder<K, V> = RetainingStoreBuilder<WindowStore<K, V>, ReadOnlyWindowStore<K, V>>

/** The builder of a session store. */
export type SessionStoreBuilder<K, V> = RetainingStoreBuilder<SessionStore<K, V>, ReadOnlySessionStore<K, V>>

/** The builder of a versioned store. */
export type VersionedStoreBuilder<K, V> = ConfigurableStoreBuilder<
  VersionedKeyValueStore<K, V>,
  ReadOnlyVersionedKeyValueStore<K, V>
>
