import type { Serde } from '#common'
import { Serdes } from '#serdes'
import { checkFunctions } from '../graph/arguments.ts'
import type { StoreOptions } from '../graph/stores.ts'
import {
  COUNT_FOLD,
  createAggregateFold,
  createReduceFold,
  createTableFold,
} from '../operators/aggregation/aggregate.ts'
import { type AggregationCall, addAggregation, type Group } from '../wiring/aggregations.ts'
import type { Aggregator } from './grouped-streams.ts'
import { KTable } from './ktable.ts'

/**
 * A table grouped by a new key. An update subtracts the row's old value from its group and adds the new value. An
 * update within a group produces one result, and a move between groups produces two. A group that becomes empty stays
 * in the result.
 */
export class KGroupedTable<K, V> {
  readonly #group: Group

  constructor(group: Group) {
    this.#group = group
  }

  /** Counts each group's rows into the store `name`. A group that becomes empty keeps the count 0. */
  count(name: string, options: StoreOptions = {}): KTable<K, number> {
    const fold = createTableFold(COUNT_FOLD, (_key, _value, total) => total - 1)
    return this.#createTable({ operator: 'count', name, valueSerde: Serdes.long, fold, options })
  }

  /** Reduces each group's values into the store `name`, starting from the first. A null result deletes the row. */
  reduce(
    name: string,
    valueSerde: Serde<V>,
    adder: (total: V, value: V) => V | null,
    subtractor: (total: V, value: V) => V | null,
    options: StoreOptions = {},
  ): KTable<K, V> {
    checkFunctions('reduce', { adder, subtractor })
    const fold = createTableFold(createReduceFold(adder), (_, value, total) => subtractor(total, value))
    return this.#createTable({ operator: 'reduce', name, valueSerde, fold, options })
  }

  /** Aggregates each group's values into the store `name`, starting from the result of `initializer`. */
  aggregate<A>(
    name: string,
    valueSerde: Serde<A>,
    initializer: () => NoInfer<A>,
    adder: Aggregator<K, V, NoInfer<A>>,
    subtractor: Aggregator<K, V, NoInfer<A>>,
    options: StoreOptions = {},
  ): KTable<K, A> {
    checkFunctions('aggregate', { initializer, adder, subtractor })
    const fold = createTableFold(createAggregateFold(initializer, adder), subtractor)
    return this.#createTable({ operator: 'aggregate', name, valueSerde, fold, options })
  }

  #createTable<A>(call: AggregationCall): KTable<K, A> {
    return new KTable(addAggregation(this.#group, undefined, call))
  }
}
