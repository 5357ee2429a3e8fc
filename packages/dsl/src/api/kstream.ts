import {
  createTopologyError,
  type Serde,
  type Serializer,
  StreamRecord,
  type TopicNameExtractor,
  topologyValidator,
} from '#common'
import {
  type BatchOptions,
  batched,
  type CallPolicy,
  concurrent,
  type FixedKeyProcessorContext,
  type FixedKeyRecord,
  type ProcessorContext,
  type StoreBuilder,
} from '#core'
import { checkResultCount, declareKeyLayout, isErrorResult } from '#core/internal'
import { createWindowedPartitioner } from '../formats/key-bytes.ts'
import { checkFunctions, checkOptions, checkSerdes } from '../graph/arguments.ts'
import { FLOW, requireKeyedFlow, type StreamFlow } from '../graph/flows.ts'
import { createPlainStore, STORE_OPTIONS, type StoreOptions } from '../graph/stores.ts'
import { forwardReturnedRecords, type InlineSupplier } from '../operators/inline-processor.ts'
import { type AnyRecord, requireSyncResult } from '../operators/operator.ts'
import {
  createFilterOperator,
  createFlatMapOperator,
  createForeachOperator,
  createGroupByOperator,
  createMapOperator,
  createPrintOperator,
  createStatefulOperator,
  type KeyState,
  withPair,
} from '../operators/stateless.ts'
import type { JoinWindows } from '../windows/windows.ts'
import { createKeyedGroup, createRepartitionedGroup } from '../wiring/aggregations.ts'
import { deduplicateFlow } from '../wiring/deduplication.ts'
import { type JoinKind, joinGlobalTable, joinStreams, joinTable } from '../wiring/stream-joins.ts'
import { appendOperator, markRekeyed, mergeFlows, repartitionFlow } from '../wiring/streams.ts'
import { addTable, TABLE_STORE_OPTIONS } from '../wiring/tables.ts'
import { BranchedKStream } from './branched-kstream.ts'
import { GlobalKTable } from './global-ktable.ts'
import { KGroupedStream } from './grouped-streams.ts'
import { KTable } from './ktable.ts'
import type {
  DeduplicateOptions,
  GroupByOptions,
  HeadersOptions,
  LateRecordsOptions,
  Partitioned,
  PrintOptions,
  ProducedOptions,
  Rekeyed,
  RepartitionOptions,
  StreamJoinOptions,
  StreamTableJoinOptions,
  TableStoreOptions,
} from './options.ts'

/** Processes a record with the state of its key. It may return a promise. */
export type StatefulHandler<K, V, S, Output> = (
  record: StreamRecord<K, V>,
  state: KeyState<S>,
  forward: (output: Output) => void,
) => void | Promise<void>

type NonNull<T> = NonNullable<T>

type OutputType<Returned, Forwarded> = [Returned] extends [never] ? Forwarded : Returned

const withValue = (record: AnyRecord, value: unknown): AnyRecord => record.withValue(value ?? null)

/** A stream of records. `P` says whether they are in the partition of their key, which keyed operators need. */
export class KStream<K, V, P extends Partitioned | Rekeyed = Partitioned> {
  readonly [FLOW]: StreamFlow
  /** Exists only in the type. */
  declare readonly partitioning: P

  constructor(flow: StreamFlow) {
    this[FLOW] = flow
  }

  /** Names the last source or stateless operator, in descriptions, metrics and errors. */
  named(name: string): this {
    const { graph, node } = this[FLOW]
    if (!node.renamable)
      throw createTopologyError(`Node "${node.name}" already has a name, because it has state or a topic.`)
    graph.reserveName(name, 'named')
    node.name = name
    return this
  }

  /** Keeps the records that the predicate accepts. */
  filter<Kept extends V>(predicate: (key: K, value: V) => value is Kept): KStream<K, Kept, P>
  filter(predicate: (key: K, value: V) => boolean): KStream<K, V, P>
  filter(predicate: (key: K, value: V) => boolean): KStream<K, V, P> {
    checkFunctions('filter', { predicate })
    return new KStream(appendOperator(this[FLOW], 'filter', createFilterOperator(predicate, true)))
  }

  /** Drops the records that the predicate accepts. */
  filterNot(predicate: (key: K, value: V) => boolean): KStream<K, V, P> {
    checkFunctions('filterNot', { predicate })
    return new KStream(appendOperator(this[FLOW], 'filterNot', createFilterOperator(predicate, false)))
  }

  /** Replaces each record's value with the result of `mapper`. */
  mapValues<VR>(mapper: (value: V, key: K) => VR): KStream<K, VR, P> {
    checkFunctions('mapValues', { mapper })
    const operator = createMapOperator((record) =>
      record.withValue(requireSyncResult(mapper(record.value, record.key))),
    )
    return new KStream(appendOperator(this[FLOW], 'mapValues', operator))
  }

  /**
   * Maps each value with an asynchronous function, with up to `limit` calls in flight per task and one per key. Results
   * keep the order of their records. `signal` aborts at the call's deadline, which all attempts of a `retry` share. The
   * options are those of `concurrent`.
   */
  mapValuesAsync<VR>(
    mapper: (value: V, key: K, signal: AbortSignal) => VR | PromiseLike<VR>,
    options: CallPolicy & { readonly limit: number },
  ): KStream<K, VR, P> {
    checkFunctions('mapValuesAsync', { mapper })
    checkOptions('mapValuesAsync', options, {
      limit: 'positive',
      retry: 'object',
      rateLimit: 'object',
      pause: 'object',
    })
    const operator = concurrent<K, V, K, unknown>(options, async (record, call) =>
      call.forward(withValue(record, await mapper(record.value, record.key, call.signal))),
    )
    return new KStream(appendOperator(this[FLOW], 'mapValuesAsync', operator))
  }

  /**
   * Maps the values of up to `maxSize` records with one call. Results keep the order of their records.
   *
   * @param mapper Returns one result for each of `values`, in their order: the new value, or an `Error` with which that
   * record fails. If it throws, every record of the batch fails.
   * @throws ConfigError if an option is invalid.
   */
  mapValuesBatched<VR>(
    mapper: (values: V[], keys: K[], signal: AbortSignal) => readonly VR[] | PromiseLike<readonly VR[]>,
    options: BatchOptions<K>,
  ): KStream<K, VR extends Error ? (Extract<keyof VR, 'stack'> extends never ? VR : never) : VR, P> {
    checkFunctions('mapValuesBatched', { mapper })
    const operator = batched<K, V, K, unknown>(options, async (records, { signal }) => {
      const results = await mapper(
        records.map(({ value }) => value),
        records.map(({ key }) => key),
        signal,
      )
      checkResultCount(results, records.length)
      return records.map((record, index) => {
        const result = results[index]
        return isErrorResult(result) ? result : withValue(record, requireSyncResult(result))
      })
    })
    return new KStream(appendOperator(this[FLOW], 'mapValuesBatched', operator))
  }

  /** Replaces each record's key with the result of `selector`. */
  selectKey<KR>(selector: (key: K, value: V) => KR): KStream<KR, V, Rekeyed<'selectKey'>> {
    checkFunctions('selectKey', { selector })
    const operator = createMapOperator((record) =>
      record.withKey(requireSyncResult(selector(record.key, record.value))),
    )
    return new KStream(markRekeyed(appendOperator(this[FLOW], 'selectKey', operator), 'selectKey'))
  }

  /** Replaces each record's key and value with the pair that `mapper` returns. */
  map<KR, VR>(mapper: (key: K, value: V) => readonly [key: KR, value: VR]): KStream<KR, VR, Rekeyed<'map'>> {
    checkFunctions('map', { mapper })
    const operator = createMapOperator((record) => withPair(record, mapper(record.key, record.value)))
    return new KStream(markRekeyed(appendOperator(this[FLOW], 'map', operator), 'map'))
  }

  /** Maps each record to any number of values: first those that the mapper emits, then those that it returns. */
  flatMapValues<VR>(mapper: (value: V, emit: (value: VR) => void, key: K) => Iterable<VR> | void): KStream<K, VR, P> {
    checkFunctions('flatMapValues', { mapper })
    const operator = createFlatMapOperator(
      (record, emit) => mapper(record.value, emit, record.key),
      withValue,
      withValue,
    )
    return new KStream(appendOperator(this[FLOW], 'flatMapValues', operator))
  }

  /** Maps each record to any number of records: first those that the mapper emits, then the pairs that it returns. */
  flatMap<KR, VR>(
    mapper: (key: K, value: V, emit: (key: KR, value: VR) => void) => Iterable<readonly [key: KR, value: VR]> | void,
  ): KStream<KR, VR, Rekeyed<'flatMap'>> {
    checkFunctions('flatMap', { mapper })
    const operator = createFlatMapOperator(
      (record, emit) => mapper(record.key, record.value, emit),
      (record, key, value) => new StreamRecord(key ?? null, value ?? null, record.timestamp, record.headers),
      withPair,
    )
    return new KStream(markRekeyed(appendOperator(this[FLOW], 'flatMap', operator), 'flatMap'))
  }

  /** Calls `action` for each record and forwards the record unchanged. */
  peek(action: (key: K, value: V) => void): KStream<K, V, P> {
    checkFunctions('peek', { action })
    const operator = createMapOperator((record) => {
      requireSyncResult(action(record.key, record.value))
      return record
    })
    return new KStream(appendOperator(this[FLOW], 'peek', operator))
  }

  /** Calls the action for each record, and ends the stream. For an action that returns a promise, use `process`. */
  foreach(action: (key: K, value: V) => void): void {
    checkFunctions('foreach', { action })
    appendOperator(this[FLOW], 'foreach', createForeachOperator(action))
  }

  /** Writes each record as a line, `[label]: key, value`, and ends the stream. It is meant for debugging. */
  print(options: PrintOptions<K, V> = {}): void {
    checkOptions('print', options, { label: 'any', format: 'function', output: 'object' })
    if (options.output) checkFunctions("print's output", { write: options.output.write })
    appendOperator(this[FLOW], 'print', createPrintOperator(options))
  }

  /** Starts a list of branches. Each record goes to the first branch that it matches. */
  split(): BranchedKStream<K, V, P> {
    return new BranchedKStream(this[FLOW])
  }

  /** Merges both streams. Their topics must have equal partition counts. */
  merge<K2 extends K | null, V2, P2 extends Partitioned | Rekeyed>(
    other: KStream<K2, V2, P2>,
  ): KStream<K | K2, V | V2, P | P2> {
    if (!(other instanceof KStream))
      throw topologyValidator.createValueError('The argument of merge', 'a stream', other)
    return new KStream(mergeFlows(this[FLOW], other[FLOW]))
  }

  /** Repartitions the records through the topic `<applicationId>-<name>-repartition`, so equal keys reach one task. */
  repartition(
    name: string,
    keySerde: Serde<NonNull<K>>,
    valueSerde: Serde<NonNull<V>>,
    options: RepartitionOptions<K, V> = {},
  ): KStream<K, V> {
    checkSerdes('repartition', { keySerde, valueSerde })
    checkOptions('repartition', options, { partitionCount: 'positive', partitioner: 'function' })
    this[FLOW].graph.reserveName(name, 'repartition')
    return new KStream(repartitionFlow(this[FLOW], name, keySerde, valueSerde, options))
  }

  /** Writes the records to `topic`, which is a name or a function that returns one for each record. */
  to(
    topic: string | TopicNameExtractor<K, V>,
    keySerde: Serializer<NonNull<K>>,
    valueSerde: Serializer<NonNull<V>>,
    options: ProducedOptions<K, V> = {},
  ): void {
    checkSerdes('to', { keySerde, valueSerde }, 'serialize')
    checkOptions('to', options, { partitioner: 'function' })
    const { graph, node } = this[FLOW]
    const { name } = graph.createNumberedNode('sink')
    const partitioner = options.partitioner ?? createWindowedPartitioner(keySerde)
    const sink = { name, topic, keySerializer: keySerde, valueSerializer: valueSerde, partitioner }
    graph.add((topology) => topology.addSink<string, any, any>({ ...sink, parents: [node.name] }))
  }

  /** The table of each key's latest value. A null value deletes its key. */
  toTable(
    this: KStream<K, V>,
    name: string,
    valueSerde: Serde<NonNull<V>>,
    options: TableStoreOptions<NonNull<K>, NonNull<V>> = {},
  ): KTable<NonNull<K>, NonNull<V>> {
    checkSerdes('toTable', { valueSerde })
    checkOptions('toTable', options, TABLE_STORE_OPTIONS)
    this[FLOW].graph.markTableInput(this[FLOW].node)
    return new KTable(addTable(requireKeyedFlow(this[FLOW], 'toTable'), 'toTable', name, valueSerde, options))
  }

  /**
   * Drops each record whose id equals that of a forwarded record that is less than `periodMs` away, whatever their
   * keys. A record that is processed again after a failure is not a duplicate of itself. The results keep their keys,
   * but are partitioned by id, unless `perKey` is set.
   *
   * - The copy with the smallest timestamp is kept, so a record waits until the operator's clock has reached its
   *   timestamp plus `graceMs`. With the default of 0, it waits only for older records that are still upstream.
   *   `closeWhenIdleMs` ends the grace period on an idle input.
   * - A record with a null value is forwarded.
   * - A record that is more than `periodMs` plus `graceMs` behind the clock is late, unless its id is still stored.
   *
   * @param name The name of the store of ids. The operator also has the store `<name>-buffer`.
   * @param valueSerde Serializes the values that are repartitioned, or that wait for older records.
   * @throws TopologyError if an argument is invalid.
   */
  deduplicate(
    this: KStream<K, V>,
    name: string,
    valueSerde: Serde<NonNull<V>>,
    options: DeduplicateOptions<K, NonNull<V>> & {
      readonly perKey?: false | undefined
      readonly lateRecords?: ((late: KStream<K, NonNull<V>, Rekeyed<'deduplicate'>>) => unknown) | undefined
    },
  ): KStream<K, V, Rekeyed<'deduplicate'>>
  /**
   * Compares ids only within a key, so the records stay in their partitions and in order. A record with a null key is
   * skipped. The dead letter of a record that had to wait has no origin, and cannot be replayed.
   */
  deduplicate(
    this: KStream<K, V>,
    name: string,
    valueSerde: Serde<NonNull<V>>,
    options: DeduplicateOptions<NonNull<K>, NonNull<V>> &
      LateRecordsOptions<NonNull<K>, NonNull<V>> & { readonly perKey: true },
  ): KStream<NonNull<K>, V>
  deduplicate(this: KStream<K, V>, name: string, valueSerde: Serde<any>, options: any): KStream<any, any, any> {
    return new KStream(deduplicateFlow(requireKeyedFlow(this[FLOW], 'deduplicate'), name, valueSerde, options))
  }

  /** Groups the records by their current key. */
  groupByKey(this: KStream<K, V>, options: HeadersOptions = {}): KGroupedStream<NonNull<K>, NonNull<V>> {
    checkOptions('groupByKey', options, { headersMerger: 'function' })
    return new KGroupedStream(createKeyedGroup(requireKeyedFlow(this[FLOW], 'groupByKey'), options.headersMerger))
  }

  /** Groups the records by a new key, through a repartition topic that is named after the aggregation that follows. */
  groupBy<KR>(
    selector: (key: K, value: V) => KR | null | undefined,
    keySerde: Serde<KR>,
    valueSerde: Serde<NonNull<V>>,
    options: GroupByOptions = {},
  ): KGroupedStream<KR, NonNull<V>> {
    checkFunctions('groupBy', { selector })
    checkSerdes('groupBy', { keySerde, valueSerde })
    const regroup = (): StreamFlow => appendOperator(this[FLOW], 'groupBy', createGroupByOperator(selector))
    return new KGroupedStream(createRepartitionedGroup(this[FLOW].graph, regroup, keySerde, valueSerde, options))
  }

  /** Joins each record with its key's row in a table, and drops those without one. */
  join<R, VR>(
    this: KStream<K, V>,
    table: KTable<NonNull<K>, R>,
    joiner: (value: NonNull<V>, row: R, key: NonNull<K>) => VR,
    options?: StreamTableJoinOptions<NonNull<V>>,
  ): KStream<NonNull<K>, VR>
  /**
   * Joins each record with the global table's row for the key from `keySelector`. Drops unmatched records.
   *
   * @example
   * ```ts
   * import { StreamsBuilder } from 'millrace/dsl'
   * import { Serdes } from 'millrace/serdes'
   *
   * const builder = new StreamsBuilder()
   * const prices = builder.globalTable('product-prices', 'prices', Serdes.string, Serdes.long)
   * builder
   *   .stream('orders', Serdes.string, Serdes.json<{ product: string; quantity: number }>())
   *   .join(prices, (_orderId, order) => order.product, (order, cents) => order.quantity * cents)
   *   .to('order-totals', Serdes.string, Serdes.long)
   * ```
   */
  join<GK, R, VR>(
    table: GlobalKTable<GK, R>,
    keySelector: (key: K, value: NonNull<V>) => NoInfer<GK> | null | undefined,
    joiner: (value: NonNull<V>, row: R, key: K) => VR,
    options?: HeadersOptions,
  ): KStream<K, VR, P>
  /** Pairs each record with every record of the other stream that has its key and lies within the windows. */
  join<K2 extends K | null, R, VR>(
    this: KStream<K, V>,
    other: KStream<K2, R>,
    joiner: (left: NonNull<V>, right: NonNull<R>, key: NonNull<K>) => VR,
    windows: JoinWindows,
    options: StreamJoinOptions<NonNull<V>, NonNull<NoInfer<R>>, NonNull<K>>,
  ): KStream<NonNull<K>, VR>
  join(other: unknown, ...rest: any[]): KStream<any, any, any> {
    return this.#join('join', other, rest)
  }

  /**
   * Joins each record with its key's row in a table, or with null. The joiner's argument `found` says whether a row was
   * found.
   */
  leftJoin<R, VR>(
    this: KStream<K, V>,
    table: KTable<NonNull<K>, R>,
    joiner: (value: NonNull<V>, row: R | null, key: K, found: boolean) => VR,
    options?: StreamTableJoinOptions<NonNull<V>>,
  ): KStream<K, VR>
  /** Joins each record with the global table's row for the key from `keySelector`, or with null. */
  leftJoin<GK, R, VR>(
    table: GlobalKTable<GK, R>,
    keySelector: (key: K, value: NonNull<V>) => NoInfer<GK> | null | undefined,
    joiner: (value: NonNull<V>, row: R | null, key: K, found: boolean) => VR,
    options?: HeadersOptions,
  ): KStream<K, VR, P>
  /** Like a stream-stream `join`, but a left record with no match in its window is joined with null. */
  leftJoin<K2 extends K | null, R, VR>(
    this: KStream<K, V>,
    other: KStream<K2, R>,
    joiner: (left: NonNull<V>, right: NonNull<R> | null, key: K) => VR,
    windows: JoinWindows,
    options: StreamJoinOptions<NonNull<V>, NonNull<NoInfer<R>>, NonNull<K>>,
  ): KStream<K, VR>
  leftJoin(other: unknown, ...rest: any[]): KStream<any, any, any> {
    return this.#join('leftJoin', other, rest)
  }

  /** Like a stream-stream `join`, but a record of either side with no match in its window is joined with null. */
  outerJoin<K2 extends K | null, R, VR>(
    this: KStream<K, V>,
    other: KStream<K2, R>,
    joiner: (left: NonNull<V> | null, right: NonNull<R> | null, key: K | K2) => VR,
    windows: JoinWindows,
    options: StreamJoinOptions<NonNull<V>, NonNull<NoInfer<R>>, NonNull<K>>,
  ): KStream<K | K2, VR> {
    return this.#join('outerJoin', other, [joiner, windows, options])
  }

  /**
   * Runs a handler that keeps one value per key in the store `name`, and forwards records of any key. A record with a
   * null key is skipped.
   */
  process<S, KR = NonNull<K>, VR = V>(
    this: KStream<K, V>,
    name: string,
    stateSerde: Serde<S>,
    handler: StatefulHandler<NonNull<K>, V, S, StreamRecord<KR, VR>>,
    options?: StoreOptions,
  ): KStream<KR, VR, Rekeyed<'process'>>
  /**
   * Runs a processor. A store is given as a builder, or by the name of one that was added earlier. The output types are
   * those of the records that `process` returns or yields, else those of its context, and by default the input's.
   */
  process<KF = K, VF = V, KR = never, VR = never>(
    supplier: InlineSupplier<StreamRecord<K, V>, ProcessorContext<KF, VF>, StreamRecord<KR, VR>>,
    ...stores: (StoreBuilder | string)[]
  ): KStream<OutputType<KR, KF>, OutputType<VR, VF>, Rekeyed<'process'>>
  process(first: any, ...rest: any[]): KStream<any, any, any> {
    const flow =
      typeof first === 'function'
        ? appendOperator(this[FLOW], 'process', forwardReturnedRecords(first), rest)
        : this.#handle('process', first, rest, (_, output) => output)
    return new KStream(markRekeyed(flow, 'process'))
  }

  /**
   * Runs a handler that keeps one value per key in the store `name`, and forwards values for its record's key. The
   * results keep the timestamp and headers. A record with a null key is skipped.
   */
  processValues<S, VR = S>(
    this: KStream<K, V>,
    name: string,
    stateSerde: Serde<S>,
    handler: StatefulHandler<NonNull<K>, V, S, VR>,
    options?: StoreOptions,
  ): KStream<NonNull<K>, VR>
  /**
   * Runs a processor that keeps the key. A store is given as a builder, or by the name of one that was added earlier.
   * Null keys and values pass through.
   *
   * The output type is inferred from the records that `process` returns or yields. It cannot be inferred from calls of
   * `context.forward`, which takes the input's types unless the parameter of `init` is annotated.
   *
   * @example
   * ```ts
   * import type { KStream } from 'millrace/dsl'
   *
   * declare const lines: KStream<string, string>
   *
   * const lengths = lines.processValues(() => ({ process: (record) => record.withValue(record.value.length) }))
   * ```
   */
  processValues<VF = V, VR = never>(
    supplier: InlineSupplier<FixedKeyRecord<K, V>, FixedKeyProcessorContext<K, VF>, FixedKeyRecord<K, VR>>,
    ...stores: (StoreBuilder | string)[]
  ): KStream<K, OutputType<VR, VF>, P>
  processValues(first: any, ...rest: any[]): KStream<any, any, any> {
    return new KStream(
      typeof first === 'function'
        ? appendOperator(this[FLOW], 'processValues', forwardReturnedRecords(first), rest)
        : this.#handle('processValues', first, rest, withValue),
    )
  }

  #handle(
    operator: string,
    name: string,
    rest: any[],
    toRecord: (record: AnyRecord, output: any) => AnyRecord,
  ): StreamFlow {
    const [stateSerde, handler, options = {}] = rest
    checkSerdes(operator, { stateSerde })
    checkFunctions(operator, { handler })
    checkOptions(operator, options, STORE_OPTIONS)
    const flow = requireKeyedFlow(this[FLOW], operator)
    const { keySerde } = flow
    flow.graph.addStore(() =>
      declareKeyLayout(createPlainStore({ name, keySerde, valueSerde: stateSerde, options }), { keySerde }),
    )
    return appendOperator(
      flow,
      flow.graph.createNamedNode(name, operator),
      createStatefulOperator(name, handler, toRecord),
      [name],
    )
  }

  #join(kind: JoinKind, other: unknown, [a, b, c]: any[]): KStream<any, any, any> {
    const flow = this[FLOW]
    if (other instanceof KStream)
      return new KStream(joinStreams(kind, requireKeyedFlow(flow, kind), requireKeyedFlow(other[FLOW], kind), a, b, c))
    if (kind === 'outerJoin')
      throw topologyValidator.createValueError('The first argument of outerJoin', 'a stream', other)
    if (other instanceof KTable) return new KStream(joinTable(kind, requireKeyedFlow(flow, kind), other[FLOW], a, b))
    if (other instanceof GlobalKTable) return new KStream(joinGlobalTable(kind, flow, other[FLOW], a, b, c))
    throw topologyValidator.createValueError(
      `The first argument of ${kind}`,
      'a stream, a table or a global table',
      other,
    )
  }
}
