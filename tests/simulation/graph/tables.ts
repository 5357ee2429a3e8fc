import type { KTable } from 'millrace/dsl'
import {
  addEvents,
  EMPTY_EVENT,
  type Event,
  formatKey,
  hashText,
  incrementSum,
  json,
  type Key,
  subtractEvent,
} from '../events.ts'
import { WINDOWED_AGGREGATIONS } from './aggregations.ts'
import { type GraphBuilder, isKeyed, type Operator, type Operators, SERDES } from './graph-builder.ts'
import { HISTORIES_MS } from './sources.ts'
import { computeFinalRows, type Rows, type Step } from './step.ts'
import { createPoisonCheck, getGroupKey, type Stream } from './streams.ts'

/** A table of a simulated graph. */
export type Table = KTable<any, Event>

type Spec = ReturnType<Operator>

/** Applies `map` to each row, and omits the rows for which it returns null. */
export function mapRows(rows: Rows, map: (row: Event, key: string) => Event | null): Rows {
  return new Map([...rows].map(([key, row]) => [key, map(row, key)]).filter(([, row]) => row) as [string, Event][])
}

/**
 * Creates a table step whose callback may throw. A row then keeps an older value, so its final value depends on the
 * update order. Such a step supports no look-ups, because their failures would skip another step's records.
 */
export function createOptionallyThrowingStep(
  graph: GraphBuilder,
  createSpec: (check: (name: string) => ReturnType<typeof createPoisonCheck>) => Spec,
): Spec {
  const throws = graph.pickThrows()
  const spec = createSpec((name) => createPoisonCheck(throws, name))
  if (!throws) return spec
  const { computeRows: _, preservedParents: __, ...rest } = spec
  const shape = { ...spec.shape, isAppendOnly: false, stored: false }
  return { ...rest, options: { ...spec.options, throws }, shape, dependsOn: 'key order' }
}

function toTable(graph: GraphBuilder, historyMs: number | undefined): Spec {
  const parent = graph.pickStream(isKeyed)
  const inMemory = graph.random.chance(0.25)
  return {
    options: { historyMs, inMemory },
    parents: [parent],
    preservedParents: [parent],
    shape: { ...parent.shape, kind: 'table', stored: true, historyMs },
    dependsOn: historyMs === undefined ? 'key order' : 'order',
    ...(historyMs === undefined && { computeRows: ([records]) => computeFinalRows(records!) }),
    build: ({ name }, stream: Stream) => stream.toTable(name, json, { inMemory, historyRetentionMs: historyMs }),
  }
}

function createFilterStep(graph: GraphBuilder, method: 'filter' | 'filterNot'): Spec {
  const parent = graph.pickTable()
  const passes = (row: Event): boolean => hashText(`${row.ids}`, 3) > 0
  return {
    parents: [parent],
    shape: { ...parent.shape, isAppendOnly: false },
    dependsOn: 'key order until the end',
    computeRows: ([updates]) => mapRows(computeFinalRows(updates!, parent.shape), (row) => (passes(row) ? row : null)),
    build: (_, table: Table) => table[method]((_, row) => passes(row) === (method === 'filter')),
  }
}

function createRegroupStep(graph: GraphBuilder, fold: 'aggregate' | 'reduce' | 'count'): Spec {
  const parent = graph.pickTable(({ tasks }) => tasks === graph.partitions)
  const throwsInSelector = graph.random.chance(0.5)
  // A row is identified in its group by its key, because two rows can have the same ids.
  const getGroupMember = (key: string, row: Event): [string, Event] => [
    getGroupKey(key, row),
    { ids: [`#${hashText(key, 1e9)}`], sum: row.sum },
  ]
  return createOptionallyThrowingStep(graph, (createStepCheck) => ({
    parents: [parent],
    countsRepeats: fold === 'count',
    via: 'repartition',
    keepsKeysApart: false,
    shape: { ...graph.createStandardShape('table'), stored: true },
    dependsOn: 'key order until the end',
    computeRows: ([updates]) => {
      const totals: Rows = new Map()
      for (const [key, row] of computeFinalRows(updates!, parent.shape)) {
        const [group, member] = getGroupMember(key, row)
        totals.set(group, addEvents(totals.get(group) ?? EMPTY_EVENT, fold === 'count' ? { ids: [], sum: 1 } : member))
      }
      return totals
    },
    build({ name }, table: Table) {
      const check = createStepCheck(name)
      const select = (key: Key, row: Event): [string, Event] => {
        if (throwsInSelector) check(row)
        return getGroupMember(formatKey(key)!, row)
      }
      const add = (total: Event, member: Event): Event => {
        if (!throwsInSelector) check(member)
        return addEvents(total, member)
      }
      const group = table.groupBy(select, ...SERDES)
      // An emptied group would stay only if a row had passed through it, which depends on the order.
      const subtract = (total: Event, member: Event): Event | null =>
        subtractEvent(total, member).ids.length > 0 ? subtractEvent(total, member) : null
      if (fold === 'count') return group.count(name).mapValues((sum) => (sum > 0 ? { ids: [], sum } : null))
      if (fold === 'reduce') return group.reduce(name, json, add, subtract)
      return group.aggregate<Event>(
        name,
        json,
        () => EMPTY_EVENT,
        (_, member, total) => add(total, member),
        (_, member, total) => subtract(total, member),
      )
    },
  }))
}

function createSuppressStep(graph: GraphBuilder, parent: Step, options: Record<string, unknown>): Spec {
  const inMemory = graph.random.chance(0.25)
  return {
    options: { ...options, inMemory },
    parents: [parent],
    preservedParents: parent.shape.isAppendOnly ? [parent] : [],
    bufferStores: /-store/,
    shape: { ...parent.shape, stored: false, closing: false, historyMs: undefined },
    dependsOn: 'order',
    build: ({ name }, table: Table) => table.suppress(name, json, { ...options, inMemory } as any),
  }
}

/** The operators that make one table of a stream or of another table. */
export const TABLES: Operators = {
  toTable: (graph) => toTable(graph, undefined),
  'toTable, versioned': (graph) => toTable(graph, graph.random.pick(HISTORIES_MS)),
  'table filter': (graph) => createFilterStep(graph, 'filter'),
  'table filterNot': (graph) => createFilterStep(graph, 'filterNot'),
  'table aggregate': (graph) => createRegroupStep(graph, 'aggregate'),
  'table reduce': (graph) => createRegroupStep(graph, 'reduce'),
  'table count': (graph) => createRegroupStep(graph, 'count'),

  'table mapValues': (graph) => {
    const parent = graph.pickTable()
    return createOptionallyThrowingStep(graph, (createStepCheck) => ({
      parents: [parent],
      preservedParents: [parent],
      shape: parent.shape,
      dependsOn: 'key order until the end',
      computeRows: ([updates]) => mapRows(computeFinalRows(updates!, parent.shape), incrementSum),
      build: ({ name }, table: Table) =>
        table.mapValues((row) => {
          createStepCheck(name)(row)
          return incrementSum(row)
        }),
    }))
  },

  materialize: (graph) => {
    const parent = graph.pickTable()
    return {
      parents: [parent],
      preservedParents: parent.shape.historyMs === undefined ? [parent] : [],
      shape: { ...parent.shape, stored: true, closing: false, historyMs: undefined },
      dependsOn: 'key order until the end',
      computeRows: ([updates]) => computeFinalRows(updates!, parent.shape),
      build: ({ name }, table: Table) => table.materialize(name, json),
    }
  },

  'suppress until windows close': (graph) => {
    const parent = graph.find('table', ({ closing }) => !!closing, WINDOWED_AGGREGATIONS)
    return createSuppressStep(graph, parent, { until: 'windowCloses' })
  },

  'suppress for a time': (graph) => {
    const { random } = graph
    const parent = graph.find('table', () => true, ['table', 'aggregate', ...WINDOWED_AGGREGATIONS])
    const maxRecords = random.pick([undefined, undefined, 2])
    return createSuppressStep(graph, parent, { until: 'timeLimit', timeLimitMs: random.pick([0, 50, 200]), maxRecords })
  },
}
