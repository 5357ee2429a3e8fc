import { type Serde, topologyValidator } from '#common'
import { markTableStore } from '#core/internal'
import { Serdes } from '#serdes'
import type { GroupByOptions, WindowOptions } from '../api/options.ts'
import { checkInteger, checkOptions, checkSerdes } from '../graph/arguments.ts'
import { type Flow, type KeyedFlow, type TableFlow, TableRequirements, type TableRows } from '../graph/flows.ts'
import type { Graph, Node } from '../graph/graph.ts'
import {
  createRowStore,
  createSessionStore,
  createStoredRows,
  createWindowStore,
  STORE_OPTIONS,
  type StoreOptions,
  type StoreSpec,
} from '../graph/stores.ts'
import type { HeadersMerger } from '../headers-mergers.ts'
import { type Aggregation, createAggregateOperator, type Fold } from '../operators/aggregation/aggregate.ts'
import {
  CustomWindowAggregator,
  createCustomWindowedSerde,
  getWindowEnd,
} from '../operators/aggregation/custom-windows.ts'
import { createSessionRows, SessionAggregator } from '../operators/aggregation/session-windows.ts'
import { SlidingWindowAggregator } from '../operators/aggregation/sliding-windows.ts'
import { createWindowRows, TimeWindowAggregator } from '../operators/aggregation/time-windows.ts'
import type { WindowedAggregation } from '../operators/aggregation/windowed-aggregator.ts'
import type { Operator } from '../operators/operator.ts'
import { createTagOperator } from '../operators/stateless.ts'
import type { Windows } from '../windows/custom-windows.ts'
import { SessionWindows, SlidingWindows, TimeWindows } from '../windows/windows.ts'
import { splitLateRecords } from './late-records.ts'
import { appendOperator, repartitionFlow } from './streams.ts'

/** The parent nodes of an aggregation. */
export interface GroupInput extends Pick<KeyedFlow, 'origins' | 'keySerde'> {
  readonly parents: readonly Node[]
}

/** A grouped stream or table, before its aggregation is added. */
export interface Group {
  readonly graph: Graph
  readonly headersMerger: HeadersMerger | undefined
  /** Returns the input of the aggregation `name`, adding a repartition if one is required. */
  connect(name: string): GroupInput
}

/** Any windows of an aggregation. */
export type AnyWindows = Windows | SlidingWindows | SessionWindows

/** The arguments of `windowedBy`. */
export interface Windowing {
  readonly windows: AnyWindows
  readonly options: WindowOptions<any, any>
}

/** The arguments of one call of `count`, `reduce` or `aggregate`. */
export interface AggregationCall {
  readonly operator: string
  readonly name: string
  readonly valueSerde: Serde<any>
  readonly fold: Fold
  readonly options: StoreOptions
}

function toGroupInput({ node, origins, keySerde }: KeyedFlow): GroupInput {
  return { parents: [node], origins, keySerde }
}

/** Creates a group of records that are already partitioned by key. */
export function createKeyedGroup(flow: KeyedFlow, headersMerger: HeadersMerger | undefined): Group {
  return { graph: flow.graph, headersMerger, connect: () => toGroupInput(flow) }
}

/** Creates a group with new keys. `regroup` adds the key-changing node upstream of the named repartition. */
export function createRepartitionedGroup(
  graph: Graph,
  regroup: (repartition: string) => Flow,
  keySerde: Serde<any>,
  valueSerde: Serde<any>,
  options: GroupByOptions,
): Group {
  checkOptions('groupBy', options, { name: 'any', headersMerger: 'function' })
  const { name: sharedName, headersMerger } = options
  const addRepartition = (name: string): GroupInput =>
    toGroupInput(repartitionFlow(regroup(name), name, keySerde, valueSerde))
  if (sharedName === undefined) return { graph, headersMerger, connect: addRepartition }
  graph.reserveName(sharedName, 'groupBy')
  let shared: GroupInput | undefined
  return { graph, headersMerger, connect: () => (shared ??= addRepartition(sharedName)) }
}

/** Combines `groups` into one. Each value is tagged with the index of its group. */
export function combineGroups(groups: readonly Group[]): Group {
  const { graph } = groups[0]!
  return {
    graph,
    headersMerger: groups.find((group) => group.headersMerger)?.headersMerger,
    connect(name: string): GroupInput {
      const inputs = groups.map((group, index) => group.connect(`${name}-${index}`))
      const parents = inputs.map(
        ({ parents: [node], origins }, index) =>
          appendOperator({ graph, node: node!, origins }, 'cogroup', createTagOperator(index)).node,
      )
      const origins = graph.copartitionByKey(...inputs.map((input) => input.origins))
      return { parents, origins, keySerde: inputs[0]!.keySerde }
    },
  }
}

const WINDOW_OPTIONS = {
  emitOnClose: 'boolean',
  onLate: 'function',
  lateRecords: 'function',
  closeWhenIdleMs: 'positive',
  retentionMs: 'any',
} as const

/** Returns how long a window accepts records, measured from its start, or for a session from its end. */
function getOpenDurationMs(windows: AnyWindows): number {
  if (windows instanceof SessionWindows) return windows.gapMs + windows.graceMs
  return (windows instanceof SlidingWindows ? windows.timeDifferenceMs : windows.sizeMs) + windows.graceMs
}

/** Checks the arguments of `windowedBy`. */
export function createWindowing(windows: AnyWindows, options: WindowOptions<any, any>): Windowing {
  if (!(windows instanceof SlidingWindows || windows instanceof SessionWindows)) {
    if (typeof windows?.windowsFor !== 'function') {
      const expected = 'TimeWindows, SlidingWindows or SessionWindows, or have a function windowsFor'
      throw topologyValidator.createValueError('The windows of windowedBy', expected, windows)
    }
    checkInteger('The sizeMs of windows', windows.sizeMs, 1)
    checkInteger('The graceMs of windows', windows.graceMs, 0)
  }
  checkOptions('windowedBy', options, WINDOW_OPTIONS)
  if (options.retentionMs !== undefined && options.retentionMs !== Infinity) {
    checkInteger(
      'The option retentionMs of windowedBy, which includes the time that a window is open,',
      options.retentionMs,
      getOpenDurationMs(windows),
    )
  }
  return { windows, options }
}

/** The components that depend on the aggregation's window type. */
interface AggregationComponents extends Pick<TableFlow, 'keySerde'> {
  readonly createStore: Parameters<Graph['addStore']>[0]
  readonly supplier: Operator
  readonly rows: TableRows
}

function createPlainComponents(store: StoreSpec, aggregation: Aggregation): AggregationComponents {
  return {
    createStore: () => createRowStore(store, aggregation.needs.headers),
    supplier: createAggregateOperator(aggregation),
    rows: createStoredRows(store.name),
    keySerde: store.keySerde,
  }
}

function createWindowedComponents(
  store: StoreSpec,
  aggregation: Aggregation,
  { windows, options }: Windowing,
): AggregationComponents {
  const { needs } = aggregation
  const { graceMs } = windows
  const { emitOnClose = false, onLate, closeWhenIdleMs, retentionMs } = options
  const keepClosedMs = retentionMs === undefined ? undefined : retentionMs - getOpenDurationMs(windows)
  const settings = { graceMs, emitOnClose, onLate, closeWhenIdleMs, keepClosedMs, valueSerde: store.valueSerde }
  const hasLateStream = options.lateRecords !== undefined
  const createSpec = (keySerde: Serde<any>): WindowedAggregation => ({
    ...aggregation,
    ...settings,
    hasLateStream,
    keySerde,
  })
  if (windows instanceof SessionWindows) {
    const keySerde = Serdes.sessionWindowed(store.keySerde)
    return {
      createStore: () => createSessionStore(store, retentionMs ?? getOpenDurationMs(windows), needs.headers),
      supplier: () => new SessionAggregator(createSpec(keySerde), windows.gapMs),
      rows: createSessionRows(store.name, needs),
      keySerde,
    }
  }
  const isSliding = windows instanceof SlidingWindows
  const sizeMs = isSliding ? windows.timeDifferenceMs : windows.sizeMs
  const createStore = () =>
    createWindowStore(
      store,
      sizeMs,
      retentionMs ?? getOpenDurationMs(windows) + (isSliding ? sizeMs : 0),
      needs.headers,
      isSliding || windows instanceof TimeWindows ? undefined : (start) => getWindowEnd(windows, start),
    )
  if (isSliding || windows instanceof TimeWindows) {
    const keySerde = Serdes.timeWindowed(store.keySerde, sizeMs)
    const spec = createSpec(keySerde)
    const supplier = () =>
      isSliding ? new SlidingWindowAggregator(spec, sizeMs) : new TimeWindowAggregator(spec, windows)
    return { createStore, supplier, rows: createWindowRows(store.name, (start) => start + sizeMs), keySerde }
  }
  const keySerde = createCustomWindowedSerde(store.keySerde, windows)
  const supplier = () => new CustomWindowAggregator(createSpec(keySerde), windows)
  return {
    createStore,
    supplier,
    rows: createWindowRows(store.name, (start) => getWindowEnd(windows, start)),
    keySerde,
  }
}

/** Adds the store and processor of an aggregation, and returns the resulting table. */
export function addAggregation(group: Group, windowing: Windowing | undefined, call: AggregationCall): TableFlow {
  const { operator, name, valueSerde, fold, options } = call
  checkSerdes(operator, { valueSerde })
  checkOptions(operator, options, STORE_OPTIONS)
  const { graph, headersMerger } = group
  const node = graph.createNamedNode(name, operator)
  const input = group.connect(name)
  graph.partitioners.mergeGroups(input.origins)
  const needs = new TableRequirements()
  needs.headers = headersMerger !== undefined

  const store = { name, keySerde: input.keySerde, valueSerde, options }
  const aggregation = { store: name, fold, headersMerger, needs }
  const { createStore, supplier, rows, keySerde } = windowing
    ? createWindowedComponents(store, aggregation, windowing)
    : createPlainComponents(store, aggregation)
  graph.addStore(fold.isTableFold ? () => markTableStore(createStore()) : createStore)
  graph.addProcessor({ node, parents: input.parents, supplier, stores: [name] })
  const isFinal = windowing?.options.emitOnClose === true
  const windowed = windowing !== undefined
  const expiringSources = windowing?.options.retentionMs === undefined ? [] : [needs]
  const { origins } = input
  const table = { graph, node, origins, keySerde, needs, rows: isFinal ? undefined : rows, windowed, expiringSources }
  return splitLateRecords(table, [windowing?.options.lateRecords], input.keySerde)
}
