import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Serializer, StreamPartitioner, Windowed } from '#common'
import type { KeyValue } from '../api/store-types.ts'
import type { IndexKey, IndexKeyPrefix, IndexReader } from '../api/store-types-indexed.ts'
import type { ReadOnlySessionStore, ReadOnlyWindowStore } from '../api/store-types-windowed.ts'
import type { HostInfo } from '../runtime/queries/instance-list.ts'
import type { StoreBuilder } from '../spi/store.ts'

/** A table of the DSL, as its `queryable()` returns it. */
export interface TableHandle<K, V> {
  readonly storeName: string
  /** Converts a value of the store into the table's value, or into null if the table has no such row. */
  mapStoredValue(key: K, storedValue: unknown): V | null
}

/**
 * Options of `KafkaStreams.remoteQueries`: which stores other instances may query, and how instances reach each other.
 */
export interface RemoteQueryOptions {
  /**
   * The stores that other instances may query, as builders, names or the `queryable()` handles of DSL tables. They must
   * be of a built-in kind. No other store is exposed.
   */
  readonly stores: readonly (StoreBuilder<any, any> | TableHandle<any, any> | string)[]
  /**
   * Decides whether a request may read the store. Any result but `true` rejects the request. Queries that an instance
   * answers locally are not checked.
   */
  readonly authorize: (request: IncomingMessage, store: string) => boolean | Promise<boolean>
  /** The headers of each request to another instance, such as the credentials that `authorize` looks for. */
  readonly headers?: (() => Record<string, string> | Promise<Record<string, string>>) | undefined
  /**
   * Where an instance serves the handler. Default: `http://<host>:<port>/millrace/query`. Because that is unencrypted,
   * this option is required if `headers` is set and the host is not a loopback address.
   */
  readonly urlOf?: ((host: HostInfo) => string) | undefined
}

/** Options of one remote query. */
export interface RemoteCallOptions<K> {
  /**
   * How long to keep trying while this instance starts, the partition moves or restores, or its owner does not respond.
   * After that, the call throws an `InvalidStateStoreError`. Each request times out after 2 s. Default 30,000.
   */
  readonly timeoutMs?: number | undefined
  /**
   * If the owner does not respond, a standby that is at most this many records behind may answer. By default, standbys
   * are not queried.
   */
  readonly maxStandbyLag?: number | undefined
  /** The partitioner that the key's producer uses, if it is not the default. */
  readonly partitioner?: StreamPartitioner<K, null> | undefined
  /** Cancels the call. */
  readonly signal?: AbortSignal | undefined
}

/** The result of a query for one key. */
export interface RemoteAnswer<T> {
  readonly result: T
  /** The instance that answered. It is undefined if that was this instance and it has no `applicationServer`. */
  readonly servedBy: HostInfo | undefined
  /** How many records the answering standby is behind. It is undefined if the owner answered. */
  readonly standbyLag: number | undefined
}

/**
 * Options of `RemoteQueries.windows`. The times are inclusive. They select windows by their start, and the sessions
 * that overlap the range.
 */
export interface RemoteWindowOptions<K> extends RemoteCallOptions<K> {
  readonly fromMs?: number | undefined
  readonly toMs?: number | undefined
}

/**
 * The inclusive bounds of a scan, on the serialized key or on the index key. A row must satisfy all that are set. A
 * bound, or a key at which a scan resumes on another instance, may have up to 4,096 bytes.
 */
export interface RemoteScanBounds<B> {
  readonly from?: B | null | undefined
  readonly to?: B | null | undefined
  /** The start of the serialized key. In an index, it is an index key or its leading components. */
  readonly prefix?: B | null | undefined
}

/** Selects a scan's rows by their keys `K`, or by their keys in one of the indexes `I`. */
export type RemoteScanSelection<K, I> =
  | (RemoteScanBounds<K> & { readonly index?: undefined; readonly prefixSerializer?: undefined })
  | (Omit<RemoteScanBounds<K>, 'prefix'> & {
      readonly index?: undefined
      readonly prefix: unknown
      /** Serializes `prefix` in place of the store's key serde. */
      readonly prefixSerializer: Serializer<any>
    })
  | {
      [N in keyof I & string]: RemoteScanBounds<IndexKeyPrefix<I[N]>> & {
        readonly index: N
        readonly prefixSerializer?: undefined
      }
    }[keyof I & string]

/**
 * The order, page and partitions of a scan. An instance reads at most 256 rows or 1 MiB at a time, and processes
 * records in between. `timeoutMs` applies to each such step, so use `signal` to limit a whole scan. With `fromMs` or
 * `toMs`, the scan has to step over the rows outside that range.
 */
export interface RemoteScanSettings extends RemoteWindowOptions<any> {
  readonly reverse?: boolean | undefined
  /** The number of rows in the page, up to 10,000. Default 100. */
  readonly limit?: number | undefined
  /** The `cursor` of the previous page. The store, index, bounds and order must be the same. */
  readonly cursor?: string | undefined
  /** Scans only the partition to which an input record with this key belongs. */
  readonly routingKey?: unknown
  /** Serializes `routingKey`. Default: the store's key serde. */
  readonly routingSerializer?: Serializer<any> | undefined
  /** Scans only this partition. By default all partitions are merged. */
  readonly partition?: number | undefined
}

/** Options of `RemoteQueries.scan`. */
export type RemoteScanOptions<K, I = Record<string, IndexKey>> = RemoteScanSelection<K, I> & RemoteScanSettings

/** One row of a scan. */
export interface RemoteScanRow<K, V> extends KeyValue<K, V> {
  readonly partition: number
}

/** One page of a scan. */
export interface RemoteScanPage<K, V> {
  readonly rows: RemoteScanRow<K, V>[]
  /**
   * Continues the scan on any instance, also after a rebalance or a restart. It is undefined after the last page, which
   * may be empty. It contains the last row's key, unencrypted.
   */
  readonly cursor: string | undefined
  /** The largest lag of the standbys that answered. It is undefined if only owners did. */
  readonly standbyLag: number | undefined
}

/**
 * Reads any key of the application's stores, wherever it is. Every instance must serve `handler`. Keys and values are
 * serialized with the store's serdes, and a key that is looked up may have up to 3,072 bytes.
 */
export interface RemoteQueries {
  /** Serves requests from other instances. It reads no body, ignores the path, and never rejects. */
  readonly handler: (request: IncomingMessage, response: ServerResponse) => Promise<void>
  /** Returns a table's value for `key`, or null. The key of a windowed table is a window. */
  get<K, V>(
    table: TableHandle<K, V>,
    key: NoInfer<K>,
    options?: RemoteCallOptions<NoInfer<K extends Windowed<infer Inner> ? Inner : K>>,
  ): Promise<RemoteAnswer<V | null>>
  /** Returns the result of `get` on a key-value, versioned or timer store. */
  get<K, V>(
    store: StoreBuilder<any, { get(key: K): V }> | string,
    key: NoInfer<K>,
    options?: RemoteCallOptions<NoInfer<K>>,
  ): Promise<RemoteAnswer<V>>
  /**
   * Returns the key's windows that start in the time range, or its sessions that overlap it. The limit is 10,000 rows.
   */
  windows<K, V>(
    store:
      | StoreBuilder<any, ReadOnlyWindowStore<K, V> | ReadOnlySessionStore<K, V>>
      | TableHandle<Windowed<K>, V>
      | string,
    key: NoInfer<K>,
    options?: RemoteWindowOptions<NoInfer<K>>,
  ): Promise<RemoteAnswer<KeyValue<Windowed<K>, V>[]>>
  /**
   * Returns one page of a store's rows, ordered by serialized key or by index key. The rows of a key in a window store
   * are ordered by start, and those in a session store by end. A versioned store returns each key's latest version.
   *
   * @throws StoreError if the index is unknown, or the cursor is from another scan.
   * @throws InvalidStateStoreError if a partition stays unavailable for `timeoutMs`.
   * @example
   * ```ts
   * import type { RemoteQueries } from 'millrace'
   *
   * declare const remote: RemoteQueries
   *
   * const { rows, cursor } = await remote.scan('payments', { index: 'byStatus', prefix: ['ann', 'held'], limit: 20 })
   * ```
   */
  scan<K, V>(
    table: TableHandle<K, V>,
    options?: RemoteScanOptions<NoInfer<K extends Windowed<infer Inner> ? Inner : K>>,
  ): Promise<RemoteScanPage<K, V>>
  /** Scans a window or session store. `fromMs` and `toMs` select rows as they do in `windows`. */
  scan<K, V>(
    store: StoreBuilder<any, ReadOnlyWindowStore<K, V> | ReadOnlySessionStore<K, V>>,
    options?: RemoteScanOptions<NoInfer<K>, unknown>,
  ): Promise<RemoteScanPage<Windowed<K>, V>>
  /** Scans a key-value, versioned or timer store. */
  scan<K, V, I = unknown>(
    store: StoreBuilder<any, { get(key: K): V } & Partial<Pick<IndexReader<any, any, I>, 'indexKeyTypes'>>>,
    options?: RemoteScanOptions<NoInfer<K>, NoInfer<I>>,
  ): Promise<RemoteScanPage<K, NonNullable<V>>>
  /** Scans a store of any kind by its name. */
  scan<K = unknown, V = unknown>(store: string, options?: RemoteScanOptions<unknown>): Promise<RemoteScanPage<K, V>>
}
