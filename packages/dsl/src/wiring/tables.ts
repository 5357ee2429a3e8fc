import { createTopologyError, type Serde, topologyValidator } from '#common'
import { markTableStore } from '#core/internal'
import type { SuppressOptions, TableStoreOptions } from '../api/options.ts'
import { checkInteger, checkOptions } from '../graph/arguments.ts'
import { type KeyedFlow, requestExpiryEvents, type TableFlow, TableRequirements } from '../graph/flows.ts'
import {
  createRowStore,
  createStoredRows,
  createVersionedRows,
  createVersionedStore,
  STORE_OPTIONS,
} from '../graph/stores.ts'
import { createTimeLimitSuppressOperator, createWindowSuppressOperator } from '../operators/suppress.ts'
import {
  createMappedRows,
  createMapRowsOperator,
  createTableOperator,
  createVersionedTableOperator,
  type RowMapper,
} from '../operators/tables.ts'
import { createBufferStore } from '../operators/time-ordered-buffer.ts'
import { splitLateRecords } from './late-records.ts'
import { appendOperator } from './streams.ts'

/** The option types of `TableStoreOptions`, for `checkOptions`. */
export const TABLE_STORE_OPTIONS = {
  ...STORE_OPTIONS,
  historyRetentionMs: 'whole',
  indexes: 'object',
  lateRecords: 'function',
} as const

/** Adds a store for the latest value of each key in `flow`, and returns the table. */
export function addTable(
  flow: KeyedFlow & Partial<TableFlow>,
  operator: string,
  name: string,
  valueSerde: Serde<any>,
  options: TableStoreOptions,
): TableFlow {
  const { graph, keySerde } = flow
  const { historyRetentionMs, lateRecords } = options
  if (lateRecords && historyRetentionMs === undefined)
    throw createTopologyError(
      `The option lateRecords of ${operator} requires historyRetentionMs: only a versioned table has late records.`,
    )
  const needs = new TableRequirements()
  const spec = { name, keySerde, valueSerde, options }
  graph.addStore(() =>
    markTableStore(
      historyRetentionMs === undefined
        ? createRowStore(spec, needs.headers)
        : createVersionedStore(spec, historyRetentionMs, needs.headers),
    ),
  )
  const rows =
    historyRetentionMs === undefined ? createStoredRows(name) : createVersionedRows(name, historyRetentionMs, needs)
  requestExpiryEvents(flow)
  const supplier =
    historyRetentionMs === undefined
      ? createTableOperator(name, needs, valueSerde.partialValues)
      : createVersionedTableOperator(rows, needs, lateRecords !== undefined, valueSerde.partialValues)
  const stored = appendOperator(flow, graph.createNamedNode(name, operator), supplier, [name])
  return splitLateRecords({ ...stored, needs, rows, windowed: false }, [lateRecords])
}

/** Maps each row of `table`. The result has no store, so it shares the parent's `needs`. */
export function mapTable(table: TableFlow, operator: 'filter' | 'filterNot' | 'mapValues', map: RowMapper): TableFlow {
  // In a versioned table every tombstone is a version, so none is redundant.
  const dropsRedundantTombstones = operator !== 'mapValues' && table.rows?.historyRetentionMs === undefined
  if (dropsRedundantTombstones) table.needs.previous = true
  return {
    ...appendOperator(table, operator, createMapRowsOperator(map, table.needs, dropsRedundantTombstones)),
    rows: table.rows && createMappedRows(table.rows, map),
  }
}

/** Adds a `suppress` operator and its buffer store to `table`. */
export function suppressTable(
  table: TableFlow,
  name: string,
  valueSerde: Serde<any>,
  options: SuppressOptions,
): TableFlow {
  const { graph, keySerde, needs } = table
  const store = `${name}-store`
  const supplier = createSuppressOperator(table, store, options)
  const node = graph.createNamedNode(name, 'suppress')
  graph.reserveName(store, `the store of suppress "${name}"`)
  graph.addStore(() => createBufferStore({ name: store, keySerde, valueSerde, options }))
  return { ...appendOperator(table, node, supplier, [store]), needs, rows: undefined, windowed: false }
}

function createSuppressOperator(
  table: TableFlow,
  store: string,
  options: SuppressOptions,
): ReturnType<typeof createTimeLimitSuppressOperator> {
  if (options?.until === 'timeLimit') {
    checkOptions('suppress', options, {
      ...STORE_OPTIONS,
      until: 'any',
      timeLimitMs: 'any',
      maxRecords: 'positive',
      maxBytes: 'positive',
    })
    const limitMs = checkInteger('The option timeLimitMs of suppress', options.timeLimitMs, 0)
    return createTimeLimitSuppressOperator(
      store,
      { limitMs, maxRecords: options.maxRecords, maxBytes: options.maxBytes },
      table,
    )
  }
  if (options?.until !== 'windowCloses') {
    throw topologyValidator.createValueError(
      'The option until of suppress',
      "'windowCloses' or 'timeLimit'",
      (options as any)?.until,
    )
  }
  checkOptions('suppress', options, { ...STORE_OPTIONS, until: 'any' })
  if (!table.windowed) {
    throw createTopologyError(
      "suppress until 'windowCloses' must follow a windowed aggregation, with only filter and mapValues in between.",
    )
  }
  table.needs.closings = true
  return createWindowSuppressOperator(store)
}
