import { type Serde, topologyValidator } from '#common'
import { type FixedKeyProcessorSupplier, fixedKey, type KeyValue } from '#core'
import { createGroupChangeSerde } from '../formats/group-change.ts'
import { checkFunctions, checkOptions, checkSerdes } from '../graph/arguments.ts'
import { FLOW, type Flow, requireRows, type TableFlow } from '../graph/flows.ts'
import { STORE_OPTIONS, type StoreOptions, type TableIndexOptions } from '../graph/stores.ts'
import { requireSyncResult } from '../operators/operator.ts'
import { createMapOperator } from '../operators/stateless.ts'
import { allUpdatesOperator, createTableGroupByOperator, currentUpdatesOperator } from '../operators/tables.ts'
import { createRepartitionedGroup } from '../wiring/aggregations.ts'
import { addTopN } from '../wiring/rankings.ts'
import type { JoinKind } from '../wiring/stream-joins.ts'
import { appendOperator, markRekeyed } from '../wiring/streams.ts'
import { joinByForeignKey, joinTables } from '../wiring/table-joins.ts'
import { addTable, mapTable, suppressTable } from '../wiring/tables.ts'
import { KGroupedTable } from './grouped-table.ts'
import { KStream } from './kstream.ts'
import type {
  ForeignKeyJoinOptions,
  GroupByOptions,
  GroupedTopNOptions,
  Rekeyed,
  SuppressOptions,
  TableJoinOptions,
  TableProcessorOptions,
  TopNOptions,
} from './options.ts'
import { QueryableTable } from './queryable-table.ts'

type Nil = null | undefined

/** The latest value of each key, and a stream of updates to it. A row's value is never null. */
export class KTable<K, V> {
  readonly [FLOW]: TableFlow

  constructor(flow: TableFlow) {
    this[FLOW] = flow
  }

  /**
   * The rows that the predicate accepts. A rejected row becomes a tombstone, unless it was already absent from the
   * result. `predicate` is not called for tombstones, and may be called more than once for a value.
   */
  filter(predicate: (key: K, value: V) => boolean): KTable<K, V> {
    checkFunctions('filter', { predicate })
    return new KTable(
      mapTable(this[FLOW], 'filter', (value, key) => (requireSyncResult(predicate(key, value)) ? value : null)),
    )
  }

  /** The rows that the predicate does not accept. */
  filterNot(predicate: (key: K, value: V) => boolean): KTable<K, V> {
    checkFunctions('filterNot', { predicate })
    return new KTable(
      mapTable(this[FLOW], 'filterNot', (value, key) => (requireSyncResult(predicate(key, value)) ? null : value)),
    )
  }

  /**
   * Maps each row's value; a null result deletes the row. `mapper` is not called for tombstones, and may be called more
   * than once for a value.
   */
  mapValues<VR>(mapper: (value: V, key: K) => VR | Nil): KTable<K, VR> {
    checkFunctions('mapValues', { mapper })
    return new KTable(mapTable(this[FLOW], 'mapValues', (value, key) => requireSyncResult(mapper(value, key))))
  }

  /** Keeps the rows in the store `name`, where queries and joins can read them. */
  materialize(name: string, valueSerde: Serde<V>, options: StoreOptions & TableIndexOptions<K, V> = {}): KTable<K, V> {
    checkSerdes('materialize', { valueSerde })
    checkOptions('materialize', options, { ...STORE_OPTIONS, indexes: 'object' })
    return new KTable(addTable(this[FLOW], 'materialize', name, valueSerde, options))
  }

  /** Returns the stream of updates, with null for a deletion. */
  toStream(): KStream<K, V | null>
  /** Returns the stream of updates, each with the key that `mapper` returns. */
  toStream<KR>(mapper: (key: K, value: V | null) => KR): KStream<KR, V | null, Rekeyed<'toStream'>>
  toStream(mapper?: (key: K, value: V | null) => unknown): KStream<any, V | null, any> {
    if (mapper !== undefined) checkFunctions('toStream', { mapper })
    const { graph, node, origins, keySerde } = this[FLOW]
    const updates = appendOperator({ graph, node, origins, keySerde }, 'toStream', allUpdatesOperator)
    if (!mapper) return new KStream(updates)
    const operator = createMapOperator((record) => record.withKey(requireSyncResult(mapper(record.key, record.value))))
    return new KStream(markRekeyed(appendOperator(updates, 'toStream-key', operator), 'toStream'))
  }

  /**
   * Runs a processor once for each update, with null for a deletion, and keeps what it forwards in the store `name`. A
   * null value deletes the row, and if it forwards nothing the row stays as it is. A result has the timestamp of the
   * forwarded record.
   */
  processValues<VR>(
    name: string,
    valueSerde: Serde<VR>,
    supplier: FixedKeyProcessorSupplier<K, V | null, NoInfer<VR> | null>,
    options: TableProcessorOptions = {},
  ): KTable<K, VR> {
    checkSerdes('processValues', { valueSerde })
    checkFunctions('processValues', { supplier })
    checkOptions('processValues', options, { ...STORE_OPTIONS, stores: 'object' })
    const updates = appendOperator(this[FLOW], 'processValues-input', currentUpdatesOperator)
    const results = appendOperator(updates, 'processValues', fixedKey(supplier), options.stores)
    return new KTable(addTable(results, 'processValues', name, valueSerde, options))
  }

  /** A typed handle for querying the table, once the application runs. */
  queryable(): QueryableTable<K, V> {
    return new QueryableTable(requireRows(this[FLOW], 'queryable'))
  }

  /**
   * Buffers updates in the store `<name>-store`, and forwards only the latest update of each key. That update keeps its
   * own timestamp and headers. With `until: 'timeLimit'` it may be a tombstone.
   *
   * With `until: 'windowCloses'`, each window is forwarded once, when its aggregation closes it, and tombstones are not
   * forwarded. Only `filter` and `mapValues` may then come between the aggregation and `suppress`.
   *
   * @throws TopologyError if an argument is invalid.
   * @example
   * ```ts
   * import type { KTable } from 'millrace/dsl'
   * import { Serdes } from 'millrace/serdes'
   *
   * declare const clickCounts: KTable<string, number>
   *
   * // Emits a user's running count after 30 seconds of event time, instead of after every click.
   * clickCounts.suppress('throttled', Serdes.long, { until: 'timeLimit', timeLimitMs: 30_000, maxRecords: 100_000 })
   * ```
   */
  suppress(name: string, valueSerde: Serde<V>, options: SuppressOptions): KTable<K, V> {
    checkSerdes('suppress', { valueSerde })
    return new KTable(suppressTable(this[FLOW], name, valueSerde, options))
  }

  /**
   * Groups the rows by a new key, through a repartition topic that is named after the aggregation that follows. A row
   * with a null group or value is skipped.
   */
  groupBy<KR, VR>(
    selector: (key: K, value: V) => readonly [key: NoInfer<KR> | Nil, value: NoInfer<VR> | Nil],
    keySerde: Serde<KR>,
    valueSerde: Serde<VR>,
    options: GroupByOptions = {},
  ): KGroupedTable<KR, VR> {
    checkFunctions('groupBy', { selector })
    checkSerdes('groupBy', { keySerde, valueSerde })
    const table = this[FLOW]
    table.needs.previous = true
    table.needs.retractions = true
    const regroup = (repartition: string): Flow =>
      appendOperator(table, 'groupBy', createTableGroupByOperator(selector, keySerde, repartition))
    return new KGroupedTable(
      createRepartitionedGroup(table.graph, regroup, keySerde, createGroupChangeSerde(valueSerde), options),
    )
  }

  /**
   * The best `limit` rows of each group, best first. Equal scores are ordered by the bytes of their keys. A group without
   * rows is deleted.
   *
   * @param name The name of the result's store, and the prefix of the other stores and of the repartition topic.
   * @param valueSerde The serde of this table's values.
   * @throws TopologyError if an argument is invalid.
   */
  topN<G>(name: string, valueSerde: Serde<V>, options: GroupedTopNOptions<K, V, G>): KTable<G, KeyValue<K, V>[]>
  /**
   * The best `limit` rows of the whole table, best first, under the key `'all'`. One task maintains it.
   *
   * Both forms store every row, so the next one moves up when a score falls or a row is deleted. An update below the
   * last entry emits nothing, and a result has the timestamp of its update.
   *
   * @example
   * ```ts
   * import { StreamsBuilder } from 'millrace/dsl'
   * import { Serdes } from 'millrace/serdes'
   *
   * new StreamsBuilder()
   *   .table('merchant-totals', 'totals', Serdes.string, Serdes.long)
   *   .topN('top-merchants', Serdes.long, { limit: 10, score: (cents) => cents })
   *   .toStream()
   *   .to('top-merchants', Serdes.string, Serdes.json())
   * ```
   */
  topN(name: string, valueSerde: Serde<V>, options: TopNOptions<K, V>): KTable<string, KeyValue<K, V>[]>
  topN(name: string, valueSerde: Serde<V>, options: TopNOptions<K, V>): KTable<any, KeyValue<K, V>[]> {
    return new KTable(addTopN(this[FLOW], name, valueSerde, options))
  }

  /**
   * Inner join by key: the result has a row for each key that is in both tables.
   *
   * @example
   * ```ts
   * import { StreamsBuilder } from 'millrace/dsl'
   * import { Serdes } from 'millrace/serdes'
   *
   * const builder = new StreamsBuilder()
   * const limits = builder.table('credit-limits', 'limits', Serdes.string, Serdes.long)
   * builder
   *   .table('account-debts', 'debts', Serdes.string, Serdes.long)
   *   .join(limits, (debt, limit) => limit - debt, { name: 'available', valueSerde: Serdes.long })
   *   .toStream()
   *   .to('available-credit', Serdes.string, Serdes.long)
   * ```
   */
  join<R, VR>(
    other: KTable<K, R>,
    joiner: (left: V, right: R, key: K) => NoInfer<VR> | Nil,
    options: TableJoinOptions<VR>,
  ): KTable<K, VR>
  /** Inner join by foreign key: the result has a row for each left row whose foreign key is in `other`. */
  join<FK, R, VR>(
    other: KTable<FK, R>,
    foreignKeySelector: (value: V, key: K) => NoInfer<FK> | Nil,
    joiner: (left: V, right: R, key: K) => NoInfer<VR> | Nil,
    options: ForeignKeyJoinOptions<NoInfer<R>, VR>,
  ): KTable<K, VR>
  join(other: KTable<any, any>, ...rest: any[]): KTable<K, any> {
    return this.#join('join', other, rest)
  }

  /** Left join by key: the result has a row for each key of this table. */
  leftJoin<R, VR>(
    other: KTable<K, R>,
    joiner: (left: V, right: R | null, key: K) => NoInfer<VR> | Nil,
    options: TableJoinOptions<VR>,
  ): KTable<K, VR>
  /** Left join by foreign key: each left row is joined with the row of its foreign key, or with null. */
  leftJoin<FK, R, VR>(
    other: KTable<FK, R>,
    foreignKeySelector: (value: V, key: K) => NoInfer<FK> | Nil,
    joiner: (left: V, right: R | null, key: K) => NoInfer<VR> | Nil,
    options: ForeignKeyJoinOptions<NoInfer<R>, VR>,
  ): KTable<K, VR>
  leftJoin(other: KTable<any, any>, ...rest: any[]): KTable<K, any> {
    return this.#join('leftJoin', other, rest)
  }

  /** Outer join by key: the result has a row for each key that is in either table. */
  outerJoin<R, VR>(
    other: KTable<K, R>,
    joiner: (left: V | null, right: R | null, key: K) => NoInfer<VR> | Nil,
    options: TableJoinOptions<VR>,
  ): KTable<K, VR> {
    return this.#join('outerJoin', other, [joiner, options])
  }

  #join(kind: JoinKind, other: unknown, [a, b, c]: any[]): KTable<K, any> {
    if (!(other instanceof KTable))
      throw topologyValidator.createValueError(`The first argument of a table's ${kind}`, 'a table', other)
    return new KTable(
      typeof b === 'function' && kind !== 'outerJoin'
        ? joinByForeignKey(kind, this[FLOW], other[FLOW], a, b, c)
        : joinTables(kind, this[FLOW], other[FLOW], a, b),
    )
  }
}
