import { HeadersMergers, SessionWindows, SlidingWindows, TimeWindows } from 'millrace/dsl'
import { addEvents, EMPTY_EVENT, type Event, isPoison, json } from '../events.ts'
import { type GraphBuilder, isKeyed, isStandard, type Operator, type Operators, SERDES } from './graph-builder.ts'
import type { Result, Rows, Step } from './step.ts'
import { createPoisonCheck, getGroupKey, type Stream } from './streams.ts'

type Spec = ReturnType<Operator>
type Grouping = 'groupByKey' | 'groupBy' | 'cogroup'
type Fold = 'aggregate' | 'reduce' | 'count'
type WindowKind = 'tumbling' | 'hopping' | 'sliding' | 'session'

/** Longer than all event time of a run, so that no record is late. */
const UNBOUNDED_GRACE_MS = 1_000_000

/** Short enough for the gaps between bursts of input. */
export const IDLE_MS = 300

interface Windowing {
  readonly kind: WindowKind
  readonly sizeMs: number
  readonly graceMs: number
  readonly emitOnClose: boolean
  readonly closeWhenIdle: boolean
}

function createWindows({ kind, sizeMs, graceMs }: Windowing): any {
  if (kind === 'session') return SessionWindows.ofInactivityGapAndGrace(sizeMs, graceMs)
  if (kind === 'sliding') return SlidingWindows.ofTimeDifferenceAndGrace(sizeMs, graceMs)
  const windows = TimeWindows.ofSizeAndGrace(sizeMs, graceMs)
  return kind === 'hopping' ? windows.advanceBy(sizeMs / 2) : windows
}

function pickParents(graph: GraphBuilder, grouping: Grouping): Step[] {
  if (grouping === 'cogroup') return [graph.pickStream(isStandard), graph.pickStream(isStandard)]
  return [graph.pickStream(grouping === 'groupBy' ? ({ tasks }) => tasks === graph.partitions : isKeyed)]
}

function computeTotals(records: readonly Result[], getKey: (record: Result) => string | null, fold: Fold): Rows {
  const totals: Rows = new Map()
  for (const record of records) {
    const [key, { event }] = [getKey(record), record]
    if (key === null || event === null) continue
    const total = totals.get(key)
    if (fold === 'count') totals.set(key, { ids: [], sum: (total?.sum ?? 0) + 1 })
    else totals.set(key, fold === 'reduce' && !total ? event : addEvents(total ?? EMPTY_EVENT, event))
  }
  return totals
}

function createAggregation(graph: GraphBuilder, grouping: Grouping, fold: Fold, windowing?: Windowing): Spec {
  const { random } = graph
  const parents = pickParents(graph, grouping)
  const { name } = graph
  const [inMemory, mergesHeaders] = [random.chance(0.25), random.chance(0.25)]
  const throws = fold === 'aggregate' && graph.pickThrows()
  const regroups = grouping === 'groupBy'
  const { placement, tasks } = regroups ? graph.createStandardShape('table') : parents[0]!.shape
  const isFinal = windowing?.emitOnClose === true
  const isTimeIndependent = !windowing || (windowing.graceMs === UNBOUNDED_GRACE_MS && windowing.kind !== 'sliding')
  const isCounted = ({ event }: Result): boolean => !throws || !isPoison(name, event)
  const getKey = ({ key, event }: Result): string | null => (regroups ? getGroupKey(key, event) : key)

  const build: Spec['build'] = (_, ...streams: Stream[]) => {
    const check = createPoisonCheck(throws, name)
    const add = (_key: string, event: Event, total: Event): Event => {
      check(event)
      return addEvents(total, event)
    }
    const headersMerger = mergesHeaders ? HeadersMergers.union : undefined
    const [first, second] = streams.map((stream): any =>
      regroups ? stream.groupBy(getGroupKey, ...SERDES, { headersMerger }) : stream.groupByKey({ headersMerger }),
    )
    let group = second ? first.cogroup(add).cogroup(second, add) : first
    if (windowing) {
      const closeWhenIdleMs = windowing.closeWhenIdle ? IDLE_MS : undefined
      group = group.windowedBy(createWindows(windowing), { emitOnClose: isFinal, closeWhenIdleMs })
    }
    if (fold === 'count') return group.count(name, { inMemory }).mapValues((sum: number) => ({ ids: [], sum }))
    if (fold === 'reduce') return group.reduce(name, json, addEvents, { inMemory })
    const merger =
      windowing?.kind === 'session' ? [(_key: string, left: Event, right: Event) => addEvents(left, right)] : []
    return group.aggregate(name, json, () => EMPTY_EVENT, ...(second ? [] : [add]), ...merger, { inMemory })
  }

  return {
    options: { ...windowing, kind: undefined, grouping, fold, throws, inMemory, mergesHeaders },
    parents,
    ...(fold !== 'count' && {
      preservedParents: parents,
      storesAllEvents: isTimeIndependent && !isFinal && !windowing?.closeWhenIdle,
    }),
    ...(regroups && { via: 'repartition', keepsKeysApart: false }),
    ...(isFinal && { bufferStores: /^$/ }),
    ...(!windowing && { computeRows: (inputs) => computeTotals(inputs.flat().filter(isCounted), getKey, fold) }),
    shape: {
      kind: 'table',
      placement,
      tasks,
      stored: !isFinal,
      isAppendOnly: true,
      windowed: !!windowing,
      closing: !!windowing,
    },
    dependsOn: windowing?.closeWhenIdle ? 'chance' : isTimeIndependent ? 'key order until the end' : 'order',
    build,
  }
}

function createWindowedOperator(kind: WindowKind, emitOnClose: boolean): Operator {
  return (graph) => {
    const { random } = graph
    const grouping = random.pick(['groupByKey', 'groupByKey', 'groupByKey', 'groupBy', 'cogroup'])
    const fold =
      grouping === 'cogroup' ? 'aggregate' : random.pick(['aggregate', 'aggregate', 'aggregate', 'reduce', 'count'])
    return createAggregation(graph, grouping, fold, {
      kind,
      sizeMs: random.pick([20, 60, 150]),
      graceMs: random.pick([0, 0, 40, 120, UNBOUNDED_GRACE_MS]),
      emitOnClose,
      closeWhenIdle: random.chance(0.2),
    })
  }
}

const WINDOWED = (['tumbling', 'hopping', 'sliding', 'session'] as const).flatMap((kind) => [
  [`${kind} windows`, createWindowedOperator(kind, false)],
  [`${kind} windows, on close`, createWindowedOperator(kind, true)],
])

/** The operators that aggregate streams. */
export const AGGREGATIONS: Operators = {
  aggregate: (graph) => createAggregation(graph, 'groupByKey', 'aggregate'),
  reduce: (graph) => createAggregation(graph, 'groupByKey', 'reduce'),
  count: (graph) => createAggregation(graph, 'groupByKey', 'count'),
  groupBy: (graph) => createAggregation(graph, 'groupBy', 'aggregate'),
  cogroup: (graph) => createAggregation(graph, 'cogroup', 'aggregate'),
  ...Object.fromEntries(WINDOWED),
}

/** The names of the aggregations by window. */
export const WINDOWED_AGGREGATIONS: readonly string[] = WINDOWED.map(([name]) => name as string)
