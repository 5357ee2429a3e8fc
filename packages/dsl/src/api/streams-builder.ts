import type { DropNulls, Serde } from '#common'
import type { FedStoreOptions, StoreBuilder, Topology, TopologyConfig } from '#core'
import { checkFunctions, checkOptions, checkSerdes } from '../graph/arguments.ts'
import { TableRequirements } from '../graph/flows.ts'
import { Graph } from '../graph/graph.ts'
import { createRowStore, createStoredRows, STORE_OPTIONS } from '../graph/stores.ts'
import { createGlobalTableOperator, createMergingGlobalTableOperator, hideSourceValues } from '../operators/tables.ts'
import { rekeyTable } from '../wiring/rankings.ts'
import { Sources } from '../wiring/sources.ts'
import { addTable, TABLE_STORE_OPTIONS } from '../wiring/tables.ts'
import { GlobalKTable } from './global-ktable.ts'
import { KStream } from './kstream.ts'
import { KTable } from './ktable.ts'
import type {
  GlobalTableOptions,
  MappedGlobalTableOptions,
  StreamOptions,
  TableByOptions,
  TableOptions,
} from './options.ts'

type Read<T, D, Part> = [D] extends [Part | 'both'] ? T : T | null

const SOURCE_OPTIONS = {
  timestampExtractor: 'function',
  maxFutureMs: 'whole',
  offsetReset: 'any',
  partitioner: 'function',
  copartitioned: 'boolean',
} as const

/**
 * Declares streams, tables and the operators between them, and builds a `Topology` from that.
 *
 * @example
 * ```ts
 * import { StreamsBuilder } from 'millrace/dsl'
 * import { Serdes } from 'millrace/serdes'
 *
 * const builder = new StreamsBuilder()
 * builder
 *   .stream('lines', Serdes.string, Serdes.string, { dropNulls: 'values' })
 *   .mapValues((line) => line.toUpperCase())
 *   .to('upper-case-lines', Serdes.string, Serdes.string)
 * const topology = builder.build()
 * ```
 */
export class StreamsBuilder {
  readonly #graph = new Graph()
  readonly #sources = new Sources(this.#graph)
  readonly #config: TopologyConfig | undefined

  constructor(config?: TopologyConfig) {
    this.#config = config
  }

  /**
   * The records of a topic, of several, or of every topic whose whole name matches a pattern.
   *
   * Several calls may read the same topics, each with its own serdes and `dropNulls`. They share one source node, so
   * their other options must be equal, and a record that one of them cannot deserialize reaches none of them. It is an
   * error if their topics overlap only in part.
   *
   * @throws TopologyError if an argument is invalid.
   */
  stream<K, V, D extends DropNulls | undefined = undefined>(
    topics: string | readonly string[] | RegExp,
    keySerde: Serde<K>,
    valueSerde: Serde<V>,
    options: StreamOptions<NoInfer<K>, NoInfer<V>, D> = {},
  ): KStream<Read<K, D, 'keys'>, Read<V, D, 'values'>> {
    checkSerdes('stream', { keySerde, valueSerde })
    checkOptions('stream', options, { ...SOURCE_OPTIONS, dropNulls: 'any' })
    return new KStream(this.#sources.read(topics, { keySerde, valueSerde, options }))
  }

  /**
   * The latest value of each key in a topic, kept in a store. A null value deletes its key. A record with a null key is
   * skipped.
   *
   * @param storeName The name of the store, which is also part of the name of its changelog.
   * @throws TopologyError if an argument is invalid.
   */
  table<K, V>(
    topic: string,
    storeName: string,
    keySerde: Serde<K>,
    valueSerde: Serde<V>,
    options: TableOptions<NoInfer<K>, NoInfer<V>> = {},
  ): KTable<K, V> {
    checkSerdes('table', { keySerde, valueSerde })
    checkOptions('table', options, { ...SOURCE_OPTIONS, ...TABLE_STORE_OPTIONS })
    const source = this.#sources.read(topic, { keySerde, valueSerde, options, isTable: true })
    return new KTable(addTable(source, 'table', storeName, valueSerde, options))
  }

  /**
   * A table of a topic's rows that is keyed by a field of those rows, through a repartition topic. A tombstone deletes
   * the row under its selected key, and a row whose field changes moves to the new key. Of several rows with one
   * selected key, the one with the largest timestamp is visible.
   *
   * @param name The name of the result's store, and the prefix of the other stores and of the repartition topic.
   * @param keySerde The serde of the topic's keys.
   * @param selectKey Returns a row's key in the table. A row for which it returns null is left out.
   * @param selectedKeySerde The serde of the keys that `selectKey` returns.
   * @throws TopologyError if an argument is invalid.
   */
  tableBy<K, V, KR>(
    topic: string,
    name: string,
    keySerde: Serde<K>,
    valueSerde: Serde<V>,
    selectKey: (value: NoInfer<V>, key: NoInfer<K>) => NoInfer<KR> | null | undefined,
    selectedKeySerde: Serde<KR>,
    options: TableByOptions<NoInfer<K>, NoInfer<V>, NoInfer<KR>> = {},
  ): KTable<KR, V> {
    checkSerdes('tableBy', { keySerde, valueSerde, selectedKeySerde })
    checkFunctions('tableBy', { selectKey })
    const { timestampExtractor, maxFutureMs, offsetReset } = SOURCE_OPTIONS
    checkOptions('tableBy', options, {
      timestampExtractor,
      maxFutureMs,
      offsetReset,
      ...STORE_OPTIONS,
      indexes: 'object',
    })
    const source = this.#sources.read(topic, { keySerde, valueSerde, options, isTable: true })
    const rows = addTable(source, 'tableBy', `${name}-source`, valueSerde, { ...options, indexes: undefined })
    return new KTable(rekeyTable(rows, name, valueSerde, selectKey, selectedKeySerde, options))
  }

  /**
   * Like the other form, but stores the results of `mapValues`, for example only the fields that joins need. If you
   * change that function, rename the store, so that it is rebuilt from its topic.
   */
  globalTable<K, V, VR>(
    topic: string,
    storeName: string,
    keySerde: Serde<K>,
    valueSerde: Serde<V>,
    options: MappedGlobalTableOptions<NoInfer<K>, NoInfer<V>, VR>,
  ): GlobalKTable<K, VR>
  /** A table that is fully replicated to every instance, so that a stream can look up any key in it. */
  globalTable<K, V>(
    topic: string,
    storeName: string,
    keySerde: Serde<K>,
    valueSerde: Serde<V>,
    options?: GlobalTableOptions<NoInfer<K>, NoInfer<V>>,
  ): GlobalKTable<K, V>
  globalTable<K, V>(
    topic: string,
    storeName: string,
    keySerde: Serde<K>,
    valueSerde: Serde<V>,
    options: Partial<MappedGlobalTableOptions<K, V, any>> = {},
  ): GlobalKTable<K, any> {
    checkSerdes('globalTable', { keySerde, valueSerde })
    checkOptions('globalTable', options, {
      timestampExtractor: 'function',
      maxFutureMs: 'whole',
      inMemory: 'boolean',
      engine: 'function',
      indexes: 'object',
      mapValues: 'any',
      storeSerde: 'any',
    })
    const { mapValues, storeSerde } = options
    if (mapValues !== undefined || storeSerde !== undefined) {
      checkFunctions('globalTable', { mapValues })
      checkSerdes('globalTable', { storeSerde })
    }
    const graph = this.#graph
    const needs = new TableRequirements()
    const { name } = graph.createNamedNode(storeName, 'globalTable')
    // Without mapValues, the store itself completes partial values.
    const keepsSourceValues = mapValues !== undefined && valueSerde.partialValues !== undefined
    graph.add((topology) =>
      topology.addGlobalStore<K, V>({
        store: createRowStore(
          { name: storeName, keySerde, valueSerde: storeSerde ?? valueSerde, options },
          needs.headers || keepsSourceValues,
        ),
        topic,
        sourceName: `${name}:source`,
        processorName: name,
        supplier: keepsSourceValues
          ? createMergingGlobalTableOperator(storeName, mapValues, valueSerde as Serde<any>, topic)
          : createGlobalTableOperator(storeName, mapValues),
        keyDeserializer: keySerde,
        valueDeserializer: valueSerde,
        timestampExtractor: options.timestampExtractor,
        maxFutureMs: options.maxFutureMs,
      }),
    )
    const rows = createStoredRows(storeName)
    return new GlobalKTable({ graph, needs, rows: keepsSourceValues ? hideSourceValues(rows) : rows })
  }

  /** Adds a store that `process` and `processValues` can name, before or after this call. */
  addStateStore(store: StoreBuilder): this {
    this.#graph.addSharedStore(store)
    return this
  }

  /** Adds a global store that a processor of your own fills, as `Topology.addGlobalStore` does. Any processor can read it. */
  addGlobalStore<K = any, V = any>(options: Omit<FedStoreOptions<K, V>, 'sourceName' | 'processorName'>): this {
    const { name } = this.#graph.createNamedNode(options?.store?.name, 'addGlobalStore')
    this.#graph.add((topology) =>
      topology.addGlobalStore<K, V>({ ...options, sourceName: `${name}:source`, processorName: name }),
    )
    return this
  }

  /**
   * Builds a topology from the declared operators. No operator can be added afterwards.
   *
   * @throws TopologyError for an illegal or duplicate name, and for a keyed operator after a key change.
   */
  build(): Topology {
    return this.#graph.build(this.#config)
  }
}
