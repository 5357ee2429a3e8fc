import { createTopologyError, topologyValidator } from '#common'
import type { GlobalFlow } from '../api/global-ktable.ts'
import type { HeadersOptions, StreamJoinOptions, StreamTableJoinOptions } from '../api/options.ts'
import { createEitherSideSerde } from '../formats/either-side.ts'
import { checkFunctions, checkInteger, checkOptions, checkSerdes } from '../graph/arguments.ts'
import { checkSameGraph, type KeyedFlow, requireRows, type StreamFlow, type TableFlow } from '../graph/flows.ts'
import { createJoinStore, STORE_OPTIONS } from '../graph/stores.ts'
import {
  createBufferedLookupJoinOperator,
  createLookupJoinOperator,
  type LookupJoin,
} from '../operators/lookup-join.ts'
import { createTagOperator } from '../operators/stateless.ts'
import { type JoinSide, type StreamJoin, StreamJoiner } from '../operators/stream-join.ts'
import { createBufferStore } from '../operators/time-ordered-buffer.ts'
import { JoinWindows } from '../windows/windows.ts'
import { splitLateRecords } from './late-records.ts'
import { appendOperator } from './streams.ts'

/** The method that was called. */
export type JoinKind = 'join' | 'leftJoin' | 'outerJoin'

function createLookupJoin(
  kind: JoinKind,
  table: GlobalFlow,
  joiner: LookupJoin['joiner'],
  options: HeadersOptions,
): LookupJoin {
  const { headersMerger } = options
  if (headersMerger) table.needs.headers = true
  return {
    rows: requireRows(table, kind),
    selectKey: undefined,
    joiner,
    keepsUnmatched: kind !== 'join',
    headersMerger,
  }
}

/** Joins a stream with a global table. */
export function joinGlobalTable(
  kind: JoinKind,
  stream: StreamFlow,
  table: GlobalFlow,
  selectKey: LookupJoin['selectKey'],
  joiner: LookupJoin['joiner'],
  options: HeadersOptions = {},
): StreamFlow {
  checkSameGraph(kind, stream, table)
  checkFunctions(kind, { keySelector: selectKey, joiner })
  checkOptions(kind, options, { headersMerger: 'function' })
  return appendOperator(
    stream,
    kind,
    createLookupJoinOperator({ ...createLookupJoin(kind, table, joiner, options), selectKey }),
  )
}

/** Joins a stream with a table. */
export function joinTable(
  kind: JoinKind,
  stream: KeyedFlow,
  table: TableFlow,
  joiner: LookupJoin['joiner'],
  options: StreamTableJoinOptions<any> = {},
): KeyedFlow {
  checkSameGraph(kind, stream, table)
  checkFunctions(kind, { joiner })
  checkOptions(kind, options, { headersMerger: 'function', buffer: 'object' })
  const { graph, keySerde } = stream
  const join = createLookupJoin(kind, table, joiner, options)
  const flow = { ...stream, origins: graph.copartitionByKey(stream.origins, table.origins) }
  const { buffer } = options
  if (!buffer) return appendOperator(flow, kind, createLookupJoinOperator(join), [join.rows.store])

  const call = `${kind}'s buffer`
  const { name, graceMs, valueSerde } = buffer
  checkOptions(call, buffer, { ...STORE_OPTIONS, name: 'any', graceMs: 'any', valueSerde: 'any' })
  checkSerdes(call, { valueSerde })
  if (checkInteger(`The graceMs of ${call}`, graceMs, 0) > (join.rows.historyRetentionMs ?? -1)) {
    throw createTopologyError(
      `${kind} "${name}" looks rows up ${graceMs} ms late, so its table needs a historyRetentionMs of at least that.`,
    )
  }
  const store = `${name}-Buffer`
  const node = graph.createNamedNode(name, kind)
  graph.reserveName(store, `the store of ${kind} "${name}"`)
  graph.addStore(() => createBufferStore({ name: store, keySerde, valueSerde, options: buffer }))
  return appendOperator(flow, node, createBufferedLookupJoinOperator(join, store, graceMs), [join.rows.store, store])
}

/** Java's store name suffixes: the left store, the right store, and the store of unmatched records. */
const STORE_SUFFIXES: Record<JoinKind, readonly string[]> = {
  join: ['this-join-store', 'other-join-store'],
  leftJoin: ['this-join-store', 'outer-other-join-store', 'left-shared-join-store'],
  outerJoin: ['outer-this-join-store', 'outer-other-join-store', 'outer-shared-join-store'],
}

const STREAM_JOIN_OPTIONS = {
  ...STORE_OPTIONS,
  name: 'any',
  leftSerde: 'any',
  rightSerde: 'any',
  headersMerger: 'function',
  closeWhenIdleMs: 'positive',
  lateRecords: 'object',
} as const

/** Joins two streams. */
export function joinStreams(
  kind: JoinKind,
  left: KeyedFlow,
  right: KeyedFlow,
  joiner: StreamJoin['joiner'],
  windows: JoinWindows,
  options: StreamJoinOptions<any, any>,
): KeyedFlow {
  checkSameGraph(kind, left, right)
  checkFunctions(kind, { joiner })
  if (!(windows instanceof JoinWindows))
    throw topologyValidator.createValueError(`The windows of ${kind}`, 'JoinWindows', windows)
  checkOptions(kind, options, STREAM_JOIN_OPTIONS)
  const { name, leftSerde, rightSerde, headersMerger, closeWhenIdleMs, lateRecords = {} } = options
  checkOptions(`${kind}'s lateRecords`, lateRecords, { left: 'function', right: 'function' })
  checkSerdes(kind, { leftSerde, rightSerde })
  const { graph, keySerde } = left
  const { beforeMs, afterMs, graceMs } = windows
  const node = graph.createNamedNode(name, kind)
  const stores = STORE_SUFFIXES[kind].map((suffix) => `${name}-${suffix}`)
  for (const store of stores) graph.reserveName(store, `a store of ${kind} "${name}"`)

  const sides: [JoinSide, JoinSide] = [
    { store: stores[0]!, lookaheadMs: afterMs, keepsUnmatched: kind !== 'join', hasLateStream: !!lateRecords.left },
    {
      store: stores[1]!,
      lookaheadMs: beforeMs,
      keepsUnmatched: kind === 'outerJoin',
      hasLateStream: !!lateRecords.right,
    },
  ]
  const sizeMs = beforeMs + afterMs
  for (const [input, { store, lookaheadMs: reachMs }] of sides.entries()) {
    const spec = { name: store, keySerde, valueSerde: input === 0 ? leftSerde : rightSerde, options }
    // Java's retention, extended if necessary so that an on-time record still finds a match at the window boundary.
    const retentionMs = Math.max(sizeMs, reachMs + 1) + graceMs
    graph.addStore(() => createJoinStore(spec, sizeMs, retentionMs, headersMerger !== undefined))
  }
  const unmatchedStore = stores[2]
  if (unmatchedStore !== undefined) {
    const valueSerde = createEitherSideSerde(leftSerde, rightSerde)
    graph.addStore(() => createBufferStore({ name: unmatchedStore, keySerde, valueSerde, options }))
  }

  const parents = [left, right].map(
    (flow, input) => appendOperator(flow, `${kind}-input`, createTagOperator(input)).node,
  )
  const join: StreamJoin = { sides, unmatchedStore, graceMs, joiner, headersMerger, closeWhenIdleMs }
  graph.addProcessor({ node, parents, supplier: () => new StreamJoiner(join), stores })
  const origins = graph.copartitionByKey(left.origins, right.origins)
  return splitLateRecords({ graph, node, origins, keySerde }, [lateRecords.left, lateRecords.right])
}
