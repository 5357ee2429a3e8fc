import type { Serde } from '#common'
import type { Windowed } from '#core'
import { Serdes } from '#serdes'
import { checkFunctions } from '../graph/arguments.ts'
import { FLOW } from '../graph/flows.ts'
import type { StoreOptions } from '../graph/stores.ts'
import { COUNT_FOLD, createAggregateFold, createReduceFold } from '../operators/aggregation/aggregate.ts'
import type { Windows } from '../windows/custom-windows.ts'
import { SessionWindows, type SlidingWindows, type TimeWindows } from '../windows/windows.ts'
import {
  type AggregationCall,
  type AnyWindows,
  addAggregation,
  createWindowing,
  type Group,
  type Windowing,
} from '../wiring/aggregations.ts'
import { CogroupedKStream } from './cogrouped-streams.ts'
import { KTable } from './ktable.ts'
import type { WindowOptions } from './options.ts'

/** Adds `value` to `total` and returns the new aggregate, which may be the same object. Null deletes it. */
export type Aggregator<K, V, A> = (key: K, value: V, total: A) => A | null

/** Merges the aggregates of two sessions. */
export type Merger<K, A> = (key: K, one: A, two: A) => A | null

/** Operations common to all grouped streams. `RK` is the key type of the result. */
abstract class Aggregable<V, RK> {
  readonly [FLOW]: Group
  readonly #windowing: Windowing | undefined

  constructor(group: Group, windowing?: Windowing) {
    this[FLOW] = group
    this.#windowing = windowing
  }

  /** Counts the records, in the store `name`. */
  count(name: string, options: StoreOptions = {}): KTable<RK, number> {
    return this.createTable({ operator: 'count', name, valueSerde: Serdes.long, fold: COUNT_FOLD, options })
  }

  /** Reduces the values into the store `name`, starting from the first value. A null result deletes the aggregate. */
  reduce(
    name: string,
    valueSerde: Serde<V>,
    reducer: (total: V, value: V) => V | null,
    options: StoreOptions = {},
  ): KTable<RK, V> {
    checkFunctions('reduce', { reducer })
    return this.createTable({ operator: 'reduce', name, valueSerde, fold: createReduceFold(reducer), options })
  }

  protected createTable<A>(call: AggregationCall): KTable<RK, A> {
    return new KTable(addAggregation(this[FLOW], this.#windowing, call))
  }
}

/** A grouped stream whose aggregates are never merged. */
abstract class Accumulable<K, V, RK> extends Aggregable<V, RK> {
  /** Aggregates the values into the store `name`, starting from the result of `initializer`. */
  aggregate<A>(
    name: string,
    valueSerde: Serde<A>,
    initializer: () => NoInfer<A>,
    aggregator: Aggregator<K, V, NoInfer<A>>,
    options: StoreOptions = {},
  ): KTable<RK, A> {
    checkFunctions('aggregate', { initializer, aggregator })
    return this.createTable({
      operator: 'aggregate',
      name,
      valueSerde,
      fold: createAggregateFold(initializer, aggregator),
      options,
    })
  }
}

/** A stream grouped by key and by time, sliding or custom window. */
export class TimeWindowedKStream<K, V> extends Accumulable<K, V, Windowed<K>> {}

/** A stream grouped by key and session. */
export class SessionWindowedKStream<K, V> extends Aggregable<V, Windowed<K>> {
  /** Aggregates the values of each session into the store `name`. `merger` combines merged sessions' aggregates. */
  aggregate<A>(
    name: string,
    valueSerde: Serde<A>,
    initializer: () => NoInfer<A>,
    aggregator: Aggregator<K, V, NoInfer<A>>,
    merger: Merger<K, NoInfer<A>>,
    options: StoreOptions = {},
  ): KTable<Windowed<K>, A> {
    checkFunctions('aggregate', { initializer, aggregator, merger })
    return this.createTable({
      operator: 'aggregate',
      name,
      valueSerde,
      fold: createAggregateFold(initializer, aggregator, merger),
      options,
    })
  }
}

/** A stream grouped by key. Records with a null key or value are dropped and counted. */
export class KGroupedStream<K, V> extends Accumulable<K, V, K> {
  /** Groups the records by window too. */
  windowedBy(windows: TimeWindows | SlidingWindows | Windows, options?: WindowOptions<K, V>): TimeWindowedKStream<K, V>
  windowedBy(windows: SessionWindows, options?: WindowOptions<K, V>): SessionWindowedKStream<K, V>
  windowedBy(
    windows: AnyWindows,
    options: WindowOptions<K, V> = {},
  ): TimeWindowedKStream<K, V> | SessionWindowedKStream<K, V> {
    const StreamClass = windows instanceof SessionWindows ? SessionWindowedKStream : TimeWindowedKStream
    return new StreamClass<K, V>(this[FLOW], createWindowing(windows, options))
  }

  /** Starts an aggregation of several grouped streams into one aggregate per key. */
  cogroup<A>(aggregator: Aggregator<K, V, A>): CogroupedKStream<K, A> {
    return new CogroupedKStream<K, A>([]).cogroup(this, aggregator)
  }
}
