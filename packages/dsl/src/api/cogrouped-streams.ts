import { type Serde, topologyValidator } from '#common'
import type { Windowed } from '#core'
import type { TaggedValue } from '../formats/either-side.ts'
import { checkFunctions } from '../graph/arguments.ts'
import { checkSameGraph, FLOW } from '../graph/flows.ts'
import type { StoreOptions } from '../graph/stores.ts'
import { createAggregateFold, type Fold, type Step } from '../operators/aggregation/aggregate.ts'
import type { Windows } from '../windows/custom-windows.ts'
import { SessionWindows, type SlidingWindows, type TimeWindows } from '../windows/windows.ts'
import {
  type AnyWindows,
  addAggregation,
  combineGroups,
  createWindowing,
  type Group,
  type Windowing,
} from '../wiring/aggregations.ts'
import { type Aggregator, KGroupedStream, type Merger } from './grouped-streams.ts'
import { KTable } from './ktable.ts'
import type { WindowOptions } from './options.ts'

/** One input of a cogroup, with its aggregator. */
interface Member {
  readonly group: Group
  readonly aggregator: Step
}

/** Base class of the cogroups, which aggregate several grouped streams into one table. */
abstract class Cogroup {
  protected readonly members: readonly Member[]
  readonly #windowing: Windowing | undefined

  constructor(members: readonly Member[], windowing?: Windowing) {
    this.members = members
    this.#windowing = windowing
  }

  protected createTable(
    name: string,
    valueSerde: Serde<any>,
    initializer: () => unknown,
    merger: Fold['merge'],
    options: StoreOptions,
  ): KTable<any, any> {
    checkFunctions('aggregate', { initializer })
    const { members } = this
    const add: Step = (key, { input, value }: TaggedValue, total) => members[input]!.aggregator(key, value, total)
    const call = {
      operator: 'aggregate',
      name,
      valueSerde,
      fold: createAggregateFold(initializer, add, merger),
      options,
    }
    return new KTable(addAggregation(combineGroups(members.map(({ group }) => group)), this.#windowing, call))
  }
}

/** A cogroup with time, sliding or custom windows. */
export class TimeWindowedCogroupedKStream<K, A> extends Cogroup {
  /** Aggregates the values of each window into the store `name`. */
  aggregate(
    name: string,
    valueSerde: Serde<A>,
    initializer: () => A,
    options: StoreOptions = {},
  ): KTable<Windowed<K>, A> {
    return this.createTable(name, valueSerde, initializer, undefined, options)
  }
}

/** A cogroup with session windows. */
export class SessionWindowedCogroupedKStream<K, A> extends Cogroup {
  /** Aggregates the values of each session into the store `name`. `merger` combines merged sessions' aggregates. */
  aggregate(
    name: string,
    valueSerde: Serde<A>,
    initializer: () => A,
    merger: Merger<K, A>,
    options: StoreOptions = {},
  ): KTable<Windowed<K>, A> {
    checkFunctions('aggregate', { merger })
    return this.createTable(name, valueSerde, initializer, merger, options)
  }
}

/** Several grouped streams, each with an aggregator. The first `headersMerger` among them applies to all. */
export class CogroupedKStream<K, A> extends Cogroup {
  /** Returns a cogroup that also includes `other`, whose topic must have the same partition count as the others. */
  cogroup<V>(other: KGroupedStream<K, V>, aggregator: Aggregator<K, V, A>): CogroupedKStream<K, A> {
    if (!(other instanceof KGroupedStream))
      throw topologyValidator.createValueError('The first argument of cogroup', 'a grouped stream', other)
    checkFunctions('cogroup', { aggregator })
    const group = other[FLOW]
    checkSameGraph('cogroup', this.members[0]?.group ?? group, group)
    return new CogroupedKStream([...this.members, { group, aggregator }])
  }

  /** Aggregates the values of each key into the store `name`. */
  aggregate(name: string, valueSerde: Serde<A>, initializer: () => A, options: StoreOptions = {}): KTable<K, A> {
    return this.createTable(name, valueSerde, initializer, undefined, options)
  }

  /** Also groups the records by window. All inputs share one watermark. */
  windowedBy(
    windows: TimeWindows | SlidingWindows | Windows,
    options?: WindowOptions<K, unknown>,
  ): TimeWindowedCogroupedKStream<K, A>
  windowedBy(windows: SessionWindows, options?: WindowOptions<K, unknown>): SessionWindowedCogroupedKStream<K, A>
  windowedBy(windows: AnyWindows, options: WindowOptions<K, unknown> = {}): Cogroup {
    const { onLate, lateRecords } = createWindowing(windows, options).options
    const untaggedOptions: WindowOptions<K, TaggedValue> = {
      ...options,
      onLate: onLate && ((record) => onLate(record.withValue(record.value.value))),
      lateRecords: lateRecords && ((late) => lateRecords(late.mapValues((tagged) => tagged.value))),
    }
    const StreamClass =
      windows instanceof SessionWindows ? SessionWindowedCogroupedKStream : TimeWindowedCogroupedKStream
    return new StreamClass(this.members, { windows, options: untaggedOptions })
  }
}
