import { FLOW, requireRows, type TableFlow } from '../graph/flows.ts'
import { QueryableTable } from './queryable-table.ts'

/** The members of a table's flow that a global-table join requires. */
export type GlobalFlow = Pick<TableFlow, 'graph' | 'needs' | 'rows'>

/** A table that is fully replicated to every instance. A stream can be joined with it. */
export class GlobalKTable<K, V> {
  readonly [FLOW]: GlobalFlow
  /** Exists only in the type. */
  declare readonly rowType: { readonly key: K; readonly value: V }

  constructor(flow: GlobalFlow) {
    this[FLOW] = flow
  }

  /** A typed handle for querying the table, once the application runs. */
  queryable(): QueryableTable<K, V> {
    return new QueryableTable(requireRows(this[FLOW], 'queryable'))
  }
}
