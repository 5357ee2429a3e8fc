import type { RecordHeaders } from '#common'
import { PIN_KEY, skipPartOfRecord, skipRecord, skipRepeatedFailure } from '#core/internal'
import type { GroupChange } from '../../formats/group-change.ts'
import type { Row, TableRequirements } from '../../graph/flows.ts'
import type { HeadersMerger } from '../../headers-mergers.ts'
import {
  type AnyRecord,
  createOperator,
  dropIfNull,
  mergeHeaders,
  type Operator,
  requireSyncResult,
} from '../operator.ts'
import { TableWriter } from '../updates.ts'

/** Adds `value` to `total`, or subtracts it. `total` is null for a new key; a null result deletes the aggregate. */
export type Step = (key: any, value: any, total: any) => unknown

/** The functions of one aggregation. */
export interface Fold {
  readonly add: Step
  /** Only sessions need it. `total` is null for the first of the sessions that are merged. */
  readonly merge?: ((key: any, total: any, other: any) => unknown) | undefined
  /** Splits `value` into independently applicable parts, or returns undefined if it has only one. */
  readonly split?: ((value: any) => readonly unknown[] | undefined) | undefined
  /** Whether it aggregates the rows of a table, and so subtracts rows that it has added before. */
  readonly isTableFold?: boolean | undefined
}

/** The configuration of an aggregation's processor. */
export interface Aggregation {
  readonly store: string
  readonly fold: Fold
  readonly headersMerger: HeadersMerger | undefined
  readonly needs: TableRequirements
}

/** The fold of `count`. */
export const COUNT_FOLD: Fold = {
  add: (_key, _value, total) => (total ?? 0) + 1,
  merge: (_key, total, other) => (total ?? 0) + other,
}

/** Creates the fold of `reduce`, whose initial aggregate is the first value. */
export function createReduceFold(reducer: (total: any, value: any) => unknown): Fold {
  const add: Step = (_, value, total) => (total === null ? value : requireSyncResult(reducer(total, value)))
  return { add, merge: (key, total, other) => add(key, other, total) }
}

/** Creates the fold of `aggregate`, which calls `initializer` for each new aggregate. */
export function createAggregateFold(initializer: () => unknown, aggregator: Step, merger?: Fold['merge']): Fold {
  return {
    add: (key, value, total) => requireSyncResult(aggregator(key, value, total ?? requireSyncResult(initializer()))),
    merge:
      merger &&
      ((key, total, other) => requireSyncResult(merger(key, total ?? requireSyncResult(initializer()), other))),
  }
}

/** The fold of a table's groups, whose values are `GroupChange`s. */
export function createTableFold({ add }: Fold, subtract: Step): Fold {
  return {
    isTableFold: true,
    add(key, { added, removed }: GroupChange, total) {
      const subtracted = removed === null || total === null ? total : requireSyncResult(subtract(key, removed, total))
      return added === null ? subtracted : add(key, added, subtracted)
    },
    split: ({ added, removed }: GroupChange) =>
      added === null || removed === null
        ? undefined
        : [
            { added: null, removed },
            { added, removed: null },
          ],
  }
}

/** Returns a result's headers after adding `record`. Without `merger` or `stored`, they are the record's. */
export function computeResultHeaders(
  merger: HeadersMerger | undefined,
  stored: Pick<Row, 'headers'> | null,
  record: AnyRecord,
): RecordHeaders {
  return merger && stored ? mergeHeaders(merger, stored, record) : record.headers
}

/** Creates an operator that stores one aggregate per key. */
export function createAggregateOperator({ store, fold: { add, split }, headersMerger, needs }: Aggregation): Operator {
  return createOperator((context) => {
    const table = new TableWriter(context, store, needs)
    const apply = (record: AnyRecord, value: unknown): void => {
      const { key, timestamp } = record
      const stored = table.rows.get(key)
      if (stored === null) table.write(key, add(key, value, null), timestamp, record.headers)
      else {
        const total = add(key, value, stored.value)
        table.write(
          key,
          total,
          Math.max(timestamp, stored.timestamp),
          computeResultHeaders(headersMerger, stored, record),
        )
      }
    }
    return (record) => {
      if (dropIfNull(context, record.key, record.value)) return
      table.rows[PIN_KEY](record.key)
      try {
        apply(record, record.value)
      } catch (error) {
        const skip = split ? skipPartOfRecord : skipRecord
        skip(context, error, record)
        // Retries the subtraction and the addition separately, so that a failure of one does not prevent the other.
        for (const part of split?.(record.value) ?? []) {
          try {
            apply(record, part)
          } catch (retryError) {
            skipRepeatedFailure(context, retryError, record)
          }
        }
      } finally {
        table.rows[PIN_KEY](undefined)
      }
    }
  })
}
