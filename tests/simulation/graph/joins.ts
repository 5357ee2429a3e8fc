import { type GlobalKTable, HeadersMergers, type HeadersOptions, JoinWindows } from 'millrace/dsl'
import { addEvents, applyState, EMPTY_EVENT, type Event, hashText, json } from '../events.ts'
import { IDLE_MS, WINDOWED_AGGREGATIONS } from './aggregations.ts'
import { type GraphBuilder, isStandard, type Operator, type Operators } from './graph-builder.ts'
import { computeFinalRows, type Shape, type Step } from './step.ts'
import { createPoisonCheck, type Stream } from './streams.ts'
import { createOptionallyThrowingStep, mapRows, type Table } from './tables.ts'

type Spec = ReturnType<Operator>
type Kind = 'join' | 'leftJoin' | 'outerJoin'

const isJoinable = (shape: Shape): boolean => isStandard(shape) && !!shape.stored && !shape.windowed

function createHeadersOption(mergesHeaders: boolean): HeadersOptions {
  return mergesHeaders ? { headersMerger: HeadersMergers.union } : {}
}

/** The key of the row that an event refers to. Some refer to none. */
function getForeignKey(event: Event): string | null {
  const number = hashText(`${event.ids}`, 6)
  return number === 5 ? null : `k${number}`
}

function createLookupJoin(graph: GraphBuilder, kind: Kind, stream: Step, table: Step, graceMs?: number): Spec {
  const [throws, mergesHeaders] = [graph.pickThrows(), graph.random.chance(0.25)]
  const isGlobal = table.shape.kind === 'global'
  return {
    options: { graceMs, throws, mergesHeaders },
    parents: [stream, table],
    preservedParents: kind === 'leftJoin' ? [stream] : [],
    ...(graceMs !== undefined && { bufferStores: /-Buffer/ }),
    shape: stream.shape,
    dependsOn: isGlobal ? 'nothing' : 'order',
    build({ name }, left: any, right: Table | GlobalKTable<string, Event>) {
      const check = createPoisonCheck(throws, name)
      const joiner = (event: Event, row: Event | null): Event => {
        check(event)
        return applyState(event, row)
      }
      const options = createHeadersOption(mergesHeaders)
      if (isGlobal) return left[kind](right, (_: unknown, event: Event) => getForeignKey(event), joiner, options)
      const buffer = graceMs === undefined ? undefined : { name, graceMs, valueSerde: json }
      return left[kind](right, joiner, { ...options, buffer })
    },
  }
}

function createStreamTableJoin(kind: Kind): Operator {
  return (graph) => createLookupJoin(graph, kind, graph.pickStream(isStandard), graph.pickTable(isJoinable))
}

function createGlobalJoin(kind: Kind): Operator {
  return (graph) =>
    createLookupJoin(
      graph,
      kind,
      graph.pickStream(),
      graph.find('global', () => true, ['global table']),
    )
}

function createBufferedJoin(kind: Kind): Operator {
  return (graph) => {
    const stream = graph.pickStream(isStandard)
    const isVersioned = (shape: Shape): boolean => isJoinable(shape) && shape.historyMs !== undefined
    const table = graph.find('table', isVersioned, ['versioned table', 'toTable, versioned'])
    return createLookupJoin(graph, kind, stream, table, graph.random.pick([0, 30, 60]))
  }
}

function createStreamStreamJoin(kind: Kind): Operator {
  return (graph) => {
    const { random } = graph
    const parents = [graph.pickStream(isStandard), graph.pickStream(isStandard)]
    const [beforeMs, afterMs, graceMs] = [random.pick([0, 20, 60]), random.pick([5, 20, 60]), random.pick([0, 0, 80])]
    const [throws, inMemory, mergesHeaders] = [graph.pickThrows(), random.chance(0.25), random.chance(0.25)]
    const closeWhenIdle = kind !== 'join' && random.chance(0.2)
    return {
      options: { beforeMs, afterMs, graceMs, closeWhenIdle, throws, inMemory, mergesHeaders },
      parents,
      preservedParents: parents.slice(0, { join: 0, leftJoin: 1, outerJoin: 2 }[kind]),
      bufferStores: /-shared-join-store/,
      shape: graph.createStandardShape('stream'),
      dependsOn: closeWhenIdle ? 'chance' : 'order',
      build({ name }, left: any, right: Stream) {
        const check = createPoisonCheck(throws, name)
        const joiner = (leftSide: Event | null, rightSide: Event | null): Event => {
          check(leftSide, rightSide)
          return {
            ...applyState(leftSide ?? EMPTY_EVENT, rightSide),
            ids: addEvents(leftSide ?? EMPTY_EVENT, rightSide ?? EMPTY_EVENT).ids,
          }
        }
        const windows = JoinWindows.ofTimeDifferenceAndGrace(afterMs, graceMs).before(beforeMs)
        const closeWhenIdleMs = closeWhenIdle ? IDLE_MS : undefined
        const options = { name, leftSerde: json, rightSerde: json, inMemory, closeWhenIdleMs }
        return left[kind](right, joiner, windows, { ...options, ...createHeadersOption(mergesHeaders) })
      },
    }
  }
}

function joinRows(left: Event | null, right: Event | null): Event {
  return {
    ids: left?.ids ?? [],
    sum: applyState(left ?? EMPTY_EVENT, right).sum,
    partner: right?.ids.join(' ') ?? 'none',
  }
}

function createCheckedJoiner(check: (...rows: (Event | null)[]) => void): typeof joinRows {
  return (left, right) => {
    check(left, right)
    return joinRows(left, right)
  }
}

function createTableTableJoin(kind: Kind): Operator {
  return (graph) => {
    const [left, right] = [graph.pickTable(isJoinable), graph.pickTable(isJoinable)]
    const mergesHeaders = graph.random.chance(0.25)
    return createOptionallyThrowingStep(graph, (createStepCheck) => ({
      options: { mergesHeaders },
      parents: [left, right],
      shape: { ...graph.createStandardShape('table'), stored: true },
      dependsOn: 'key order until the end',
      computeRows: ([leftUpdates, rightUpdates]) => {
        const [leftRows, rightRows] = [
          computeFinalRows(leftUpdates!, left.shape),
          computeFinalRows(rightUpdates!, right.shape),
        ]
        return mapRows(kind === 'outerJoin' ? new Map([...leftRows, ...rightRows]) : leftRows, (_, key) =>
          kind === 'join' && !rightRows.has(key)
            ? null
            : joinRows(leftRows.get(key) ?? null, rightRows.get(key) ?? null),
        )
      },
      build: ({ name }, leftSide: any, rightSide: Table) =>
        leftSide[kind](rightSide, createCheckedJoiner(createStepCheck(name)), {
          name,
          valueSerde: json,
          ...createHeadersOption(mergesHeaders),
        }),
    }))
  }
}

type Side = (graph: GraphBuilder) => Step

const pickLeftTable: Side = (graph) =>
  graph.pickTable(({ stored, tasks, byPattern }) => !!stored && !byPattern && tasks === graph.partitions)
const pickRightTable: Side = (graph) =>
  graph.pickTable(({ stored, windowed, byPattern }) => !!stored && !windowed && !byPattern)
const pickWindowedTable: Side = (graph) =>
  graph.find('table', (shape) => !!shape.closing && !!shape.stored && isStandard(shape), WINDOWED_AGGREGATIONS)
const addCustomPartitionedTable: Side = (graph) => graph.add('toTable', graph.add('repartition with a partitioner'))

function createForeignKeyJoin(kind: Kind, pickLeft = pickLeftTable, pickRight = pickRightTable): Operator {
  return (graph) => {
    const [left, right] = [pickLeft(graph), pickRight(graph)]
    const mergesHeaders = graph.random.chance(0.25)
    // A closed window is removed from the left table without an update, so later right-side changes do not affect it.
    const { closing = false, isAppendOnly = false, windowed = false, placement, tasks } = left.shape
    const keepsAll = kind === 'leftJoin' && isAppendOnly
    return {
      options: { mergesHeaders },
      parents: [left, right],
      preservedParents: keepsAll ? [left] : [],
      via: 'foreign key',
      shape: { kind: 'table', placement, tasks, windowed, stored: true, isAppendOnly: keepsAll },
      dependsOn: closing ? 'chance' : 'key order until the end',
      ...(!closing && {
        computeRows: ([leftUpdates, rightUpdates]) => {
          const rightRows = computeFinalRows(rightUpdates!, right.shape)
          return mapRows(computeFinalRows(leftUpdates!, left.shape), (row) => {
            const partner = rightRows.get(getForeignKey(row)!) ?? null
            return partner || kind === 'leftJoin' ? joinRows(row, partner) : null
          })
        },
      }),
      build: ({ name }, leftSide: any, rightSide: Table) =>
        leftSide[kind](rightSide, getForeignKey, joinRows, {
          name,
          valueSerde: json,
          rightSerde: json,
          ...createHeadersOption(mergesHeaders),
        }),
    }
  }
}

/** Every join of the DSL. */
export const JOINS: Operators = {
  'stream-table join': createStreamTableJoin('join'),
  'stream-table leftJoin': createStreamTableJoin('leftJoin'),
  'buffered join': createBufferedJoin('join'),
  'buffered leftJoin': createBufferedJoin('leftJoin'),
  'global join': createGlobalJoin('join'),
  'global leftJoin': createGlobalJoin('leftJoin'),
  'stream-stream join': createStreamStreamJoin('join'),
  'stream-stream leftJoin': createStreamStreamJoin('leftJoin'),
  'stream-stream outerJoin': createStreamStreamJoin('outerJoin'),
  'table-table join': createTableTableJoin('join'),
  'table-table leftJoin': createTableTableJoin('leftJoin'),
  'table-table outerJoin': createTableTableJoin('outerJoin'),
  'foreign-key join': createForeignKeyJoin('join'),
  'foreign-key leftJoin': createForeignKeyJoin('leftJoin'),
  'foreign-key join after windows': createForeignKeyJoin('leftJoin', pickWindowedTable),
  'foreign-key join after a partitioner': createForeignKeyJoin('join', pickLeftTable, addCustomPartitionedTable),
}
