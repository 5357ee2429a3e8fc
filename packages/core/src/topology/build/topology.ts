import type {
  Deserializer,
  DropNulls,
  OffsetReset,
  Serde,
  Serializer,
  StreamPartitioner,
  TimestampExtractor,
  TopicNameExtractor,
} from '#common'
import type { ProcessorSupplier, ProcessorWrapper } from '../../api/processor.ts'
import type { StoreBuilder } from '../../spi/store.ts'
import type { DescribeOptions, TopologyDescription } from '../describe/description-types.ts'
import { TopologyBuilder } from './builder.ts'

/** What one node of a chain emits. A topology's type holds one for each node that can be a parent. */
export interface Emits<Name extends string = string, K = any, V = any> {
  readonly name: Name
  readonly key: K
  readonly value: V
}

// If no node is tracked, accept any: earlier statements may have added nodes.
type Known<N extends Emits> = [N] extends [never] ? Emits : N

// P if it is a valid parent, else an error message that the compiler prints.
type Parent<N extends Emits, P extends string, K = unknown, V = unknown> = string extends P
  ? P
  : P extends Known<N>['name']
    ? [Extract<N, { name: P }>] extends [Emits<string, K, V>]
      ? P
      : `${P} emits a key or value that does not fit (for null, see dropNulls)`
    : `${P} is not an earlier source or processor`

type Nil = null | undefined

type Read<T, D, Part> = [D] extends [Part | 'both'] ? T : T | null

// The output type of a repartition topic. It includes null only if a parent is known to emit null.
type Carried<T, Sent> = 0 extends 1 & Sent ? T : [Extract<Sent, Nil>] extends [never] ? T : T | null

type Emitter<N extends Emits, P extends string> = string extends P ? Emits : Extract<N, { name: P }>

// The type from which an inline `concurrent(…)` infers its types. No member exists at run time.
type InferenceHint<Input extends Emits> = {
  readonly inferredInput?: ((key: Input['key'], value: Input['value']) => void) | undefined
  readonly inferredOutput?: readonly [key: any, value: any] | undefined
}

/** The settings of a topology. */
export interface TopologyConfig {
  /** Wraps every processor that is added, those of global and read-only stores included. */
  readonly processorWrapper?: ProcessorWrapper | undefined
}

/** How a topic is read. A deserializer that is left out comes from the config's `serdes`. */
export interface SourceOptions<K, V> {
  keyDeserializer?: Deserializer<K> | undefined
  valueDeserializer?: Deserializer<V> | undefined
  /**
   * Returns a record's timestamp, which must be an integer of milliseconds from 0 to 2^53 − 1. Default: the config's
   * `timestampExtractor`.
   */
  timestampExtractor?: TimestampExtractor<NoInfer<K>, NoInfer<V>> | undefined
  /**
   * A record whose timestamp is more than this far ahead of the wall clock goes to the deserialization error handler.
   * Default: no limit.
   */
  maxFutureMs?: number | undefined
}

/**
 * A store that is filled from a topic. Its source always resets to the earliest offset, and drops records without a
 * key. Such topics are compacted, so the processor must handle tombstones.
 */
export interface FedStoreOptions<K, V> extends SourceOptions<K, V | null> {
  store: StoreBuilder
  topic: string
  sourceName: string
  processorName: string
  supplier: ProcessorSupplier<NoInfer<K>, NoInfer<V> | null, unknown, unknown>
}

/**
 * A graph of sources, processors and sinks. Each method changes the topology and returns it, or throws a
 * `TopologyError` and changes nothing. In a chain of calls the compiler checks parents' names and types too.
 */
export interface Topology<N extends Emits = Emits> {
  /** Adds a node that reads the topics, or every topic whose whole name matches the pattern. */
  addSource<Name extends string>(name: Name, ...topics: string[] | [RegExp]): Topology<N | Emits<Name>>
  /**
   * Adds a node that reads topics. It takes the `SourceOptions`, and these:
   *
   * - `topics` is a list, or a pattern. A pattern must match the whole name, and also picks up topics that are created
   *   later.
   * - `offsetReset` says where to start in a partition that was never committed. The default comes from the config.
   * - `dropNulls` drops and counts the records that have a null key, a null value or either. By default nulls are
   *   passed on.
   * - `isTable` marks the topics as a table. `millrace reset` then always rewinds them to the beginning, whatever its
   *   target, and the inputs that share a store with this source wait for it. The DSL sets it for its tables, and for
   *   streams that reach `toTable` without passing a store.
   * - `copartitioned: false` lets the topics be partitioned differently from each other and from the other inputs of
   *   their stores. Use it if their keys are disjoint, or if the state is per partition on purpose.
   *
   * @throws TopologyError if the name is in use, or another source reads one of the topics.
   */
  addSource<Name extends string, K = any, V = any, D extends DropNulls | undefined = undefined>(
    options: SourceOptions<K, V> & {
      name: Name
      topics: readonly string[] | RegExp
      offsetReset?: OffsetReset | undefined
      dropNulls?: D
      isTable?: boolean | undefined
      copartitioned?: boolean | undefined
    },
  ): Topology<N | Emits<Name, Read<K, D, 'keys'>, Read<V, D, 'values'>>>

  /**
   * Adds a node that processes what its parents emit.
   *
   * @param supplier Must return a new processor at each call. This method calls it twice to check that, so acquire
   * resources in `init`. The stores that its `stores()` method returns are added and connected.
   * @param parents The names of earlier nodes. If one is listed twice, the processor receives each of its records
   * twice.
   * @throws TopologyError if the name is in use, a parent is unknown, or `supplier` returns the same object twice.
   */
  addProcessor<Name extends string, P extends string, KI, VI, KO = never, VO = never>(
    name: Name,
    supplier: ProcessorSupplier<KI, VI, KO, VO> & InferenceHint<Emitter<Known<N>, P>>,
    ...parents: Parent<N, P, KI, VI>[]
  ): Topology<Known<N> | Emits<Name, KO, VO>>
  /** Adds a processor, and adds and connects its `stores`. */
  addProcessor<Name extends string, P extends string, KI, VI, KO = never, VO = never>(options: {
    name: Name
    supplier: ProcessorSupplier<KI, VI, KO, VO> & InferenceHint<Emitter<Known<N>, P>>
    parents: readonly Parent<N, P, KI, VI>[]
    stores?: readonly StoreBuilder[] | undefined
  }): Topology<Known<N> | Emits<Name, KO, VO>>

  /** Adds a node that writes what its parents emit to a topic. */
  addSink<P extends string>(name: string, topic: string, ...parents: Parent<N, P>[]): Topology<Known<N>>
  /**
   * Adds a node that writes what its parents emit. `topic` is a name, or a function that returns one for each record. A
   * serializer that is left out comes from the config's `serdes`, and the default `partitioner` comes from the config
   * too. Both functions can receive a null key or value.
   *
   * @throws TopologyError if the name is in use, or a parent is unknown.
   */
  addSink<P extends string, K = unknown, V = unknown>(options: {
    name: string
    topic: string | TopicNameExtractor<K | null, V | null>
    parents: readonly Parent<N, P, K | Nil, V | Nil>[]
    keySerializer?: Serializer<K> | undefined
    valueSerializer?: Serializer<V> | undefined
    partitioner?: StreamPartitioner<K | null, V | null> | undefined
  }): Topology<Known<N>>

  /**
   * Sends what the parents emit through the internal topic `<applicationId>-<name>-repartition`, so that equal keys are
   * processed by one task. You can use `name` as a parent, in `requireCopartitioned`, and as the child name in
   * `forward`. Descriptions show a sink `<name>` and a source `<name>-repartition-source`.
   *
   * - `partitionCount` defaults to the count of the topics that the repartition is co-partitioned with, or that feed
   *   the same store. If there are none, the topic gets one partition for each task that writes to it.
   * - `topicName` replaces the part of the topic's name after `<applicationId>-`.
   * - `isTable` says that the records fill a store that other inputs look up. Their records then wait for this input,
   *   and not the reverse.
   * - `copartitioned` has the same meaning as for `addSource`.
   *
   * @throws TopologyError if the name is in use or is not valid in a topic's name, or a parent is unknown.
   */
  addRepartition<Name extends string, P extends string, K = any, V = any>(options: {
    name: Name
    parents: readonly Parent<N, P, K | Nil, V | Nil>[]
    keySerde?: Serde<K> | undefined
    valueSerde?: Serde<V> | undefined
    partitionCount?: number | undefined
    copartitioned?: boolean | undefined
    topicName?: string | undefined
    isTable?: boolean | undefined
    partitioner?: StreamPartitioner<K | null, V | null> | undefined
  }): Topology<Known<N> | Emits<Name, Carried<K, Emitter<N, P>['key']>, Carried<V, Emitter<N, P>['value']>>>

  /**
   * Makes startup fail unless the topics of these sources and repartitions are co-partitioned.
   *
   * @throws TopologyError if one of the sources has a pattern.
   */
  requireCopartitioned<P extends string>(...sourceOrRepartitionNames: Parent<N, P>[]): this

  /**
   * Adds a store and connects it to the processors. A store that is connected to none is never created. To share a
   * store, pass the same builder object each time.
   */
  addStateStore<P extends string>(store: StoreBuilder, ...processors: Parent<N, P>[]): this

  /**
   * Adds a store that every instance fills from all partitions of a topic, and that every processor can read. Its
   * source and processor cannot have other children.
   */
  addGlobalStore<K = any, V = any>(options: FedStoreOptions<K, V>): this

  /** Adds a partitioned store whose topic is its changelog. Only its own processor can write to it. */
  addReadOnlyStateStore<K = any, V = any>(options: FedStoreOptions<K, V>): this

  /** Lets a processor use stores that were added before. */
  connectProcessorAndStateStores<P extends string>(processor: Parent<N, P>, ...stores: (StoreBuilder | string)[]): this

  /** Describes the topology as it is now. It loads no addon and needs no broker. */
  describe(options?: DescribeOptions): TopologyDescription
}

/**
 * Creates an empty topology, to which you add sources, processors and sinks.
 *
 * @example
 * ```ts
 * import { Topology } from 'millrace'
 * import { Serdes } from 'millrace/serdes'
 *
 * const text = Serdes.string
 * export const topology = new Topology()
 *   .addSource({ name: 'in', topics: ['orders'], keyDeserializer: text, valueDeserializer: text })
 *   .addSink({ name: 'out', topic: 'orders-copy', parents: ['in'], keySerializer: text, valueSerializer: text })
 * ```
 */
export const Topology = TopologyBuilder as unknown as new (config?: TopologyConfig) => Topology<never>

/** Disables the compile-time check of `parent`, for a parent that forwards different types to named children. */
export function routed(parent: string): string {
  return parent
}
