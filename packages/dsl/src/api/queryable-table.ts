import { isDeepStrictEqual } from 'node:util'
import { StoreError } from '#common'
import type { IndexKey, IndexReader, KeyValue, KeyValueIterator, TableHandle, Windowed } from '#core'
import type { Row, TableRows } from '../graph/flows.ts'

/** A read-only view of a table's rows on this instance, for any store type. */
export interface ReadOnlyTable<K, V> extends IndexReader<K, V, Record<string, IndexKey>> {
  /** Returns the key's value, or null. `asOfMs` applies only to a versioned table. */
  get(key: K, asOfMs?: number): V | null
  /** All rows. A versioned table cannot list them. */
  all(): KeyValueIterator<K, V>
  /** For a windowed table: the stored windows of one key that start within these inclusive times. */
  windowsOf(key: K extends Windowed<infer Inner> ? Inner : never, fromMs: number, toMs: number): KeyValueIterator<K, V>
}

/** An object whose stores can be queried: a `KafkaStreams` or a `TopologyTestDriver`. */
export interface StoreHost {
  store(name: string): unknown
}

function* iterateValues(rows: Iterable<KeyValue<any, Row>>, accepts = (_: any) => true): KeyValueIterator<any, any> {
  for (const { key, value: row } of rows) if (accepts(key)) yield { key, value: row.value }
}

/**
 * A typed handle for querying a table.
 *
 * @example
 * ```ts
 * import type { KafkaStreams } from 'millrace'
 * import type { KStream } from 'millrace/dsl'
 *
 * declare const clicks: KStream<string, string>
 * declare const streams: KafkaStreams
 *
 * const counts = clicks.groupByKey().count('counts').queryable()
 * const count: number | null = counts.on(streams).get('alice')
 * ```
 */
export class QueryableTable<K, V> implements TableHandle<K, V> {
  /** The store behind the table, for `queryMetadataForKey` and the other calls that take a store's name. */
  readonly storeName: string
  readonly #rows: TableRows

  constructor(rows: TableRows) {
    this.storeName = rows.store
    this.#rows = rows
  }

  /** Converts a value of the store into the table's value. It is null if a `filter` excludes the row. */
  mapStoredValue(key: K, storedValue: unknown): V | null {
    // A lookup makes exactly one of these calls, depending on the store's kind.
    const read = (): unknown => storedValue
    const store = { get: read, fetch: read, fetchSession: read }
    return this.#rows.open({ getStateStore: () => store as any })(key)?.value ?? null
  }

  /**
   * Returns a view of the table's rows on this host. Like `KafkaStreams.store`, it throws while a partition is
   * unavailable.
   */
  on(host: StoreHost): ReadOnlyTable<K, V> {
    const rows = this.#rows
    const store = host.store(this.storeName)
    const lookUp = rows.open({ getStateStore: () => store as any })
    const scan: NonNullable<TableRows['scan']> =
      rows.scan ??
      (() => {
        const message = 'A versioned table can be read only by key. Call materialize() for one that can be listed.'
        throw new StoreError('INVALID_STORE_ARGUMENT', message, { store: this.storeName })
      })
    const scanIndex =
      (method: string) =>
      (...args: unknown[]): KeyValueIterator<K, V> => {
        const entries = (store as Record<string, (...args: unknown[]) => unknown>)[method]?.(...args)
        if (entries) return iterateValues(scan({ all: () => entries }))
        throw new StoreError('INVALID_STORE_ARGUMENT', 'The table has no index.', { store: this.storeName })
      }
    return {
      indexScan: scanIndex('indexScan'),
      indexRange: scanIndex('indexRange'),
      reverseIndexRange: scanIndex('reverseIndexRange'),
      get: (key, asOfMs) => lookUp(key, asOfMs)?.value ?? null,
      all: () => iterateValues(scan(store)),
      windowsOf(key, fromMs, toMs) {
        const isRequestedWindow = (window: Windowed<unknown>): boolean =>
          window.start >= fromMs && window.start <= toMs && (rows.scansByKey || isDeepStrictEqual(window.key, key))
        return iterateValues(scan(store, { key, fromMs, toMs }), isRequestedWindow)
      },
    }
  }
}
