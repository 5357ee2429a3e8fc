import type { DropNulls, OffsetReset, Serde, StreamPartitioner, StreamRecord, TimestampExtractor } from '#common'
import type { StoreBuilder } from '#core'
import type { StoreOptions, TableIndexOptions } from '../graph/stores.ts'
import type { HeadersMerger } from '../headers-mergers.ts'
import type { KStream } from './kstream.ts'

/** Marks a stream whose records are in the partition of their key. */
export type Partitioned = 'partitioned by key'

/** Marks a stream whose key an operator may have changed. The compiler prints this text. */
export type Rekeyed<Operator extends string = string> = `${Operator} may have changed the key: call repartition() first`

/** Is called once, while the topology is declared, with the stream of the records that an operator rejects as late. */
export type LateRecordsCallback<K, V> = (late: KStream<K, V>) => unknown

/** Settings of an operator that can reject a record as late. */
export interface LateRecordsOptions<K, V> {
  /** Receives the late records as a stream. They then do not go to the dead-letter topic. */
  readonly lateRecords?: LateRecordsCallback<K, V> | undefined
}

/** Settings of any source. */
export interface ConsumedOptions<K, V> {
  /** Extracts each record's event time. Default: the config's `timestampExtractor`. */
  readonly timestampExtractor?: TimestampExtractor<K, V> | undefined
  /** A record whose time is further ahead of the clock goes to the deserialization error handler. Default: no limit. */
  readonly maxFutureMs?: number | undefined
}

/** Settings of a source whose partitions go to different tasks. */
interface PartitionedSourceOptions<K> {
  /**
   * The partitioner of the topic's producers, if it is not Kafka's default. Internal topics that are joined with
   * this topic use it too. It is called with a null value.
   */
  readonly partitioner?: StreamPartitioner<K, null> | undefined
  /**
   * With `false`, the topics may be partitioned differently from each other and from the other inputs of their stores.
   * Joins and `merge` still require equal partition counts. Default true.
   */
  readonly copartitioned?: boolean | undefined
}

/** Settings of `StreamsBuilder.stream`. */
export interface StreamOptions<K, V, D extends DropNulls | undefined>
  extends ConsumedOptions<K, V>,
    PartitionedSourceOptions<K> {
  readonly offsetReset?: OffsetReset | undefined
  /** Drops and counts records with these nulls, which takes null out of the stream's type. */
  readonly dropNulls?: D
}

/** Settings of `KStream.toTable`. */
export interface TableStoreOptions<K = any, V = any>
  extends StoreOptions,
    TableIndexOptions<K, V>,
    LateRecordsOptions<K, V | null> {
  /**
   * Makes the table versioned, with this much history: a stream then joins the row that was valid at its time. Writes
   * that are older than this retention are skipped.
   */
  readonly historyRetentionMs?: number | undefined
}

/** Settings of `StreamsBuilder.table`. */
export interface TableOptions<K, V>
  extends ConsumedOptions<K, V | null>,
    PartitionedSourceOptions<K>,
    TableStoreOptions<K, V> {
  readonly offsetReset?: OffsetReset | undefined
}

/** Settings of `StreamsBuilder.tableBy`. */
export interface TableByOptions<K, V, KR> extends ConsumedOptions<K, V | null>, StoreOptions, TableIndexOptions<KR, V> {
  readonly offsetReset?: OffsetReset | undefined
}

/** Settings of `StreamsBuilder.globalTable`. */
export interface GlobalTableOptions<K, V>
  extends ConsumedOptions<K, V | null>,
    TableIndexOptions<K, V>,
    Pick<StoreOptions, 'inMemory' | 'engine'> {}

/** Settings of a `StreamsBuilder.globalTable` that stores something else than its topic's values. */
export interface MappedGlobalTableOptions<K, V, VR>
  extends Omit<GlobalTableOptions<K, V>, 'indexes'>,
    TableIndexOptions<K, NoInfer<VR>> {
  /** Maps each value before it is stored. It is not called for a tombstone, and a null result deletes the row. */
  readonly mapValues: (value: V, key: K) => NoInfer<VR> | null | undefined
  /** The serde of the mapped values. */
  readonly storeSerde: Serde<VR>
}

/** Settings of `deduplicate`. */
export interface DeduplicateOptions<K, V> extends IdleOptions, StoreOptions {
  /** Returns the record's id. A record whose id is null or empty is always forwarded. */
  readonly id: (value: V, key: K) => string | number | bigint | Uint8Array | null | undefined
  /** A record is a duplicate if its timestamp is less than this far from that of a forwarded record with its id. */
  readonly periodMs: number
  /** Compares ids only within a key, which needs no repartition and keeps each key's order. Default false. */
  readonly perKey?: boolean | undefined
  /** How long each record waits, by event time, for older records that are out of order. Default 0. */
  readonly graceMs?: number | undefined
}

/** Settings of `KTable.topN`. */
export interface TopNOptions<K, V> extends StoreOptions {
  /** The maximum number of rows in a result. */
  readonly limit: number
  /** Returns the value by which a row is ranked. A row whose score is null is not ranked. */
  readonly score: (value: V, key: K) => number | bigint | null | undefined
  /** With `'ascending'`, the smallest scores rank first. Default `'descending'`. */
  readonly order?: 'ascending' | 'descending' | undefined
}

/** Settings of a `KTable.topN` with one result per group. */
export interface GroupedTopNOptions<K, V, G> extends TopNOptions<K, V> {
  /** Returns the group of a row. A row whose group is null is not ranked. */
  readonly groupBy: (value: V, key: K) => NoInfer<G> | null | undefined
  readonly groupSerde: Serde<G>
}

/** Settings of `KStream.to`. */
export interface ProducedOptions<K, V> {
  readonly partitioner?: StreamPartitioner<K, V> | undefined
}

/** Settings of `KStream.print`. */
export interface PrintOptions<K, V> {
  /** Starts each line, in brackets. Default: the node's name. */
  readonly label?: string | undefined
  /** Formats the rest of the line. Default: the key and the value, separated by a comma. */
  readonly format?: ((key: K, value: V) => string) | undefined
  /** Where the lines are written. Default: standard output. */
  readonly output?: { write(text: string): unknown } | undefined
}

/** Settings of `KTable.processValues`. */
export interface TableProcessorOptions extends StoreOptions {
  /** The processor's own stores: builders, or the names of stores that were added. */
  readonly stores?: readonly (StoreBuilder | string)[] | undefined
}

/** Settings of `KStream.repartition`. */
export interface RepartitionOptions<K, V> extends ProducedOptions<K, V> {
  /**
   * The topic's partition count. By default, it matches the topics that it is joined or merged with, or else the number
   * of tasks that write to it.
   */
  readonly partitionCount?: number | undefined
}

/** Settings of any grouping or join. */
export interface HeadersOptions {
  /** Computes each result's headers; the stores then keep headers. Default: the triggering record's headers. */
  readonly headersMerger?: HeadersMerger | undefined
}

/** Settings of `groupBy`. */
export interface GroupByOptions extends HeadersOptions {
  /** Names the repartition topic, which all aggregations of the group then share. Default: each one's own name. */
  readonly name?: string | undefined
}

/** Settings of operators that wait for event time to pass. */
export interface IdleOptions {
  /**
   * Once the task has had no input and no lag for this long, event time advances with the wall clock, counting from the
   * last record. Windows then close when they would have ended. Idle time advances the operator's clock only as far as
   * the windows that it closed.
   */
  readonly closeWhenIdleMs?: number | undefined
}

/** Settings of `windowedBy`. */
export interface WindowOptions<K, V> extends IdleOptions, LateRecordsOptions<K, V> {
  /** Forwards each window once, when it closes, and none of its updates. */
  readonly emitOnClose?: boolean | undefined
  /** Is called with each record that is dropped because all of its windows are closed. It may return a promise. */
  readonly onLate?: ((record: StreamRecord<K, V>) => void | Promise<void>) | undefined
  /**
   * How long a window stays in the store for queries and joins, by event time: from its start, or a session from its
   * end. It may be `Infinity`. Default: until it closes, or forever if the table is joined with another table.
   *
   * It must be at least the size or gap plus the grace period. A closed window still accepts no records. Copies in
   * `materialize` and in the result of a key join expire with the window; without `retentionMs` they stay.
   */
  readonly retentionMs?: number | undefined
}

/** Settings of a join of a stream with a table. */
export interface StreamTableJoinOptions<V> extends HeadersOptions {
  /** Buffers each record until stream time has advanced by `graceMs`. The table needs at least that much history. */
  readonly buffer?:
    | (StoreOptions & { readonly name: string; readonly graceMs: number; readonly valueSerde: Serde<V> })
    | undefined
}

/** Settings of a join of two streams. */
export interface StreamJoinOptions<L, R, K = any> extends HeadersOptions, IdleOptions, StoreOptions {
  /** The prefix of the names of the join's stores. */
  readonly name: string
  readonly leftSerde: Serde<L>
  readonly rightSerde: Serde<R>
  /** Receives each side's late records as a stream. They then go neither to the dead-letter topic nor to the result. */
  readonly lateRecords?:
    | { readonly left?: LateRecordsCallback<K, L> | undefined; readonly right?: LateRecordsCallback<K, R> | undefined }
    | undefined
}

/** Settings of a join of two tables. */
export interface TableJoinOptions<VR> extends HeadersOptions, StoreOptions {
  /** The name of the store that holds the result. */
  readonly name: string
  readonly valueSerde: Serde<VR>
}

/** Settings of a foreign-key join. `name` is also the prefix of its two topics and its subscription store. */
export interface ForeignKeyJoinOptions<R, VR> extends TableJoinOptions<VR> {
  /** Serializes the right table's values for the response topic. */
  readonly rightSerde: Serde<R>
  /** The name of the result's store. Default: `name`. */
  readonly storeName?: string | undefined
}

/** Settings of `KTable.suppress`. */
export type SuppressOptions = StoreOptions &
  (
    | { readonly until: 'windowCloses' }
    | {
        readonly until: 'timeLimit'
        /** The event time between a key's first buffered update and the forwarding of its latest update. */
        readonly timeLimitMs: number
        /** If a task buffers more keys than this, the oldest are forwarded early. */
        readonly maxRecords?: number | undefined
        /** If a task buffers more bytes of serialized keys and values than this, the oldest are forwarded early. */
        readonly maxBytes?: number | undefined
      }
  )
