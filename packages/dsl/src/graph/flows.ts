import { createTopologyError, type RecordHeaders, type Serde } from '#common'
import type { KeyValue, ProcessingContext } from '#core'
import type { Graph, Node } from './graph.ts'

/** The property key under which streams, tables and groups store their `Flow`. */
export const FLOW: unique symbol = Symbol('millrace.dsl.flow')

/** The output of one graph node. */
export interface Flow {
  readonly graph: Graph
  readonly node: Node
  /** The sources and repartitions that determine which task processes a record. */
  readonly origins: readonly Node[]
}

/** Records that are partitioned by key. The key was read from a topic, so its serde is known. */
export interface KeyedFlow extends Flow {
  readonly keySerde: Serde<any>
}

/** Records whose key an operator may have changed. */
export interface RekeyedFlow extends Flow {
  readonly rekeyedBy: { readonly operator: string; readonly node: Node }
}

/** The records of a stream. */
export type StreamFlow = KeyedFlow | RekeyedFlow

/** A stored value. `headers` is present only if a downstream operator requires it. */
export interface Row<V = any> {
  readonly value: V
  readonly timestamp: number
  readonly headers?: RecordHeaders | undefined
}

/** Looks up the row of `key`. Only a versioned table uses `asOfMs`. */
export type RowLookup = (key: any, asOfMs?: number) => Row | null

/** The windows of `key` that start between `fromMs` and `toMs`, both inclusive. */
export interface WindowSpan {
  readonly key: unknown
  readonly fromMs: number
  readonly toMs: number
}

/** Read access to a table's rows. */
export interface TableRows {
  readonly store: string
  readonly historyRetentionMs?: number | undefined
  /** Whether `scan` filters windows by the key of its `span`. */
  readonly scansByKey?: boolean
  open(context: Pick<ProcessingContext, 'getStateStore'>): RowLookup
  /** Iterates over all rows of `store`, or at least the windows in `span`. Undefined for a versioned table. */
  readonly scan?: ((store: any, span?: WindowSpan) => Iterable<KeyValue<any, Row>>) | undefined
}

/** What downstream operators require of the operator that produces a table's updates. All are off by default. */
export class TableRequirements {
  /** Each update must include the previous value. */
  previous = false
  /** The store must keep headers. */
  headers = false
  /** A `WindowCloseEvent` must be forwarded whenever windows close. */
  closings = false
  /** A `WindowExpiryEvent` must be forwarded for each window that is deleted. */
  expirations = false
  /** Closed windows must be retained, because a join may still look them up. */
  closedWindows = false
  /** A downstream aggregation must be notified when a skipped update replaces a row. */
  retractions = false
}

/** The updates of a table. */
export interface TableFlow extends KeyedFlow {
  readonly needs: TableRequirements
  /** Undefined if updates are buffered, because no store then matches the forwarded updates. */
  readonly rows: TableRows | undefined
  /** Whether the updates come from a windowed aggregation, whose windows close. */
  readonly windowed: boolean
  /** The requirements of the upstream aggregations whose windows have a `retentionMs`. */
  readonly expiringSources?: readonly TableRequirements[] | undefined
}

/** Requests a `WindowExpiryEvent` for each window of `table` that expires, for a stored copy of its rows. */
export function requestExpiryEvents({ expiringSources = [] }: Partial<TableFlow>): void {
  for (const needs of expiringSources) needs.expirations = true
}

/** Checks that both inputs of an operator belong to one builder. */
export function checkSameGraph(operator: string, first: { graph: Graph }, other: { graph: Graph }): void {
  if (first.graph !== other.graph) throw createTopologyError(`The inputs of ${operator} belong to two StreamsBuilders.`)
}

/** Returns `flow` as a `KeyedFlow`. If its key may have changed, records an error that `build` throws. */
export function requireKeyedFlow(flow: StreamFlow, operator: string): KeyedFlow {
  if (!('rekeyedBy' in flow)) return flow
  const { graph, node, origins, rekeyedBy } = flow
  graph.recordError(
    createTopologyError(
      `${operator} needs records that are partitioned by their key, but ${rekeyedBy.operator} ` +
        `(node "${rekeyedBy.node.name}") may have changed it. Call repartition(name, keySerde, valueSerde) in between.`,
    ),
  )
  return { graph, node, origins, keySerde: UNKNOWN_SERDE }
}

// Placeholder that lets the declaration continue after an error, until `build` throws it.
const UNKNOWN_SERDE: Serde<null> = { serialize: () => null, deserialize: () => null }

/** Returns `table.rows` for a lookup by `operator`. Throws if the table is not materialized. */
export function requireRows(table: Pick<TableFlow, 'rows'>, operator: string): TableRows {
  if (table.rows) return table.rows
  throw createTopologyError(
    `${operator} looks rows up, but a table has none after emitOnClose or suppress. Call materialize(name, valueSerde) first.`,
  )
}
