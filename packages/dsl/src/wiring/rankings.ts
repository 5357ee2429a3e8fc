import { type Serde, topologyValidator } from '#common'
import type { StoreBuilder } from '#core'
import { declareKeyLayout, markTableStore } from '#core/internal'
import { Serdes } from '#serdes'
import type { GroupedTopNOptions, TopNOptions } from '../api/options.ts'
import { createRankedRowSerde, createTopRowsSerde } from '../formats/ranking.ts'
import { createScopedKeyLayout, createScopedKeySerde } from '../formats/scoped-key.ts'
import { checkFunctions, checkInteger, checkOptions, checkSerdes } from '../graph/arguments.ts'
import { type TableFlow, TableRequirements } from '../graph/flows.ts'
import {
  createPlainStore,
  createRowStore,
  createStoredRows,
  STORE_OPTIONS,
  type StoreOptions,
} from '../graph/stores.ts'
import type { Operator } from '../operators/operator.ts'
import {
  createBestRowOperator,
  createRankingInputOperator,
  createTopNOperator,
  type Ranking,
  type RankingOutput,
} from '../operators/ranking.ts'
import { appendOperator, repartitionFlow } from './streams.ts'

/** The only key of a `topN` without groups. */
const OVERALL_KEY = 'all'

const TOP_N_OPTIONS = {
  ...STORE_OPTIONS,
  limit: 'any',
  score: 'any',
  order: 'any',
  groupBy: 'any',
  groupSerde: 'any',
} as const

/** One call of `topN` or `tableBy`. */
interface RankingCall {
  readonly operator: string
  readonly ranking: Ranking
  readonly valueSerde: Serde<any>
  readonly resultSerde: Serde<any>
  readonly options: StoreOptions
  /** The name of a store with bytes for each group, if the processor needs one. */
  readonly cutoffStore?: string
  createSupplier(output: RankingOutput): Operator
}

/** Repartitions the rows of `table` by group, and adds the processor and the stores that rank them. */
function addRanking(table: TableFlow, call: RankingCall): TableFlow {
  const { operator, ranking, options, cutoffStore } = call
  const { repartition: name, groupSerde: keySerde } = ranking
  const { graph } = table
  table.needs.previous = true
  table.needs.retractions = true
  const node = graph.createNamedNode(name, operator)
  const rowSerde = createRankedRowSerde(ranking.rowKeySerde, call.valueSerde)
  const input = appendOperator(table, `${operator}-input`, createRankingInputOperator(ranking))
  const groups = repartitionFlow(input, name, keySerde, rowSerde)

  const needs = new TableRequirements()
  const indexStore = `${name}-index`
  const addStore = (createStore: () => StoreBuilder): void => graph.addStore(() => markTableStore(createStore()))
  // The first store is logged last. If the index were ahead after a crash, the replay would not correct the others.
  const helperStores = cutoffStore === undefined ? [indexStore] : [indexStore, cutoffStore]
  for (const store of helperStores) graph.reserveName(store, `a store of ${operator} "${name}"`)
  addStore(() =>
    declareKeyLayout(
      createPlainStore({ name: indexStore, keySerde: createScopedKeySerde(keySerde), valueSerde: rowSerde, options }),
      createScopedKeyLayout(keySerde),
    ),
  )
  if (cutoffStore !== undefined)
    addStore(() =>
      declareKeyLayout(createPlainStore({ name: cutoffStore, keySerde, valueSerde: Serdes.bytes, options }), {
        keySerde,
      }),
    )
  addStore(() => createRowStore({ name, keySerde, valueSerde: call.resultSerde, options }, needs.headers))
  const supplier = call.createSupplier({ indexStore, resultStore: name, needs })
  const results = appendOperator(groups, node, supplier, [...helperStores, name])
  return { ...results, needs, rows: createStoredRows(name), windowed: false }
}

/** Adds a `topN` of `table`. */
export function addTopN(
  table: TableFlow,
  name: string,
  valueSerde: Serde<any>,
  options: TopNOptions<any, any> & Partial<GroupedTopNOptions<any, any, any>>,
): TableFlow {
  checkSerdes('topN', { valueSerde })
  checkOptions('topN', options, TOP_N_OPTIONS)
  const { limit, score, order = 'descending', groupBy, groupSerde } = options
  checkInteger('The option limit of topN', limit, 1)
  checkFunctions('topN', { score })
  if (order !== 'ascending' && order !== 'descending')
    throw topologyValidator.createValueError('The option order of topN', "'ascending' or 'descending'", order)
  if (groupBy !== undefined || groupSerde !== undefined) {
    checkFunctions('topN', { groupBy })
    checkSerdes('topN', { groupSerde })
  }
  const ranking: Ranking = {
    repartition: name,
    rowKeySerde: table.keySerde,
    groupSerde: groupSerde ?? Serdes.string,
    selectGroup: groupBy ?? (() => OVERALL_KEY),
    selectScore: score,
    isAscending: order === 'ascending',
  }
  const cutoffStore = `${name}-cutoffs`
  return addRanking(table, {
    operator: 'topN',
    ranking,
    valueSerde,
    resultSerde: createTopRowsSerde(table.keySerde, valueSerde),
    options,
    cutoffStore,
    createSupplier: (output) => createTopNOperator(ranking, output, cutoffStore, limit),
  })
}

/**
 * Keys the rows of `table` by `selectKey`. Each key keeps all rows that select it, because the removal of a key's
 * previous row can arrive after its next row, from another task.
 */
export function rekeyTable(
  table: TableFlow,
  name: string,
  valueSerde: Serde<any>,
  selectKey: Ranking['selectGroup'],
  selectedKeySerde: Serde<any>,
  options: StoreOptions,
): TableFlow {
  const ranking: Ranking = {
    repartition: name,
    rowKeySerde: table.keySerde,
    groupSerde: selectedKeySerde,
    selectGroup: selectKey,
    selectScore: undefined,
    isAscending: false,
  }
  const createSupplier = createBestRowOperator
  return addRanking(table, {
    operator: 'tableBy',
    ranking,
    valueSerde,
    resultSerde: valueSerde,
    options,
    createSupplier,
  })
}
