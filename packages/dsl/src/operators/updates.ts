import { type RecordHeaders, StreamRecord } from '#common'
import type { KeyValueStore, ProcessorContext } from '#core'
import { type KeyPinner, skipRecord, skipRepeatedFailure } from '#core/internal'
import type { Row, TableRequirements } from '../graph/flows.ts'
import { type AnyRecord, createOperator, type Handler, type Operator } from './operator.ts'

// The value of a table's record is the new value (or null), a `Change`, or a `WindowEvent`.

/**
 * Placeholder in a `Change` for a row whose callback failed and was skipped by the error handler. As `next`, it makes
 * aggregations subtract the previous row. All other operators ignore such an update.
 */
export const SKIPPED: unique symbol = Symbol('skipped row')

/** Returns `value`, or null if it is `SKIPPED`. */
export function getRowOrNull(value: unknown): unknown {
  return value === SKIPPED ? null : value
}

/** An update with its previous value and an `outdated` flag. */
export class Change {
  readonly next: any
  /** Null if there was no row, or if no operator needs to know. */
  readonly previous: any
  /** A versioned table has a newer version of this key. */
  readonly outdated: boolean

  constructor(next: unknown, previous: unknown, outdated = false) {
    this.next = next
    this.previous = previous
    this.outdated = outdated
  }
}

/** A control event of a windowed aggregation. It is not an update, and never leaves its task. */
export abstract class WindowEvent {}

/** Tells stored copies that `retentionMs` has passed for the window that is the record's key. */
export class WindowExpiryEvent extends WindowEvent {}

/** Follows the last update of every window whose end lies after `afterEndMs` and up to `upToEndMs`. */
export class WindowCloseEvent extends WindowEvent {
  readonly afterEndMs: number
  readonly upToEndMs: number
  /** The number of those windows that the current step has closed, or Infinity in the last step. */
  readonly maxCount: number

  constructor(afterEndMs: number, upToEndMs: number, maxCount: number) {
    super()
    this.afterEndMs = afterEndMs
    this.upToEndMs = upToEndMs
    this.maxCount = maxCount
  }
}

/** Returns the value of a table's record. Allocates a `Change` only if `needs.previous` is set. */
export function createUpdate(needs: TableRequirements, next: unknown, previous: unknown): unknown {
  return needs.previous ? new Change(next, previous) : next
}

/** Converts the value of a table's record, which must not be a `WindowEvent`, to a `Change`. */
export function toChange(value: unknown): Change {
  return value instanceof Change ? value : new Change(value ?? null, null)
}

/**
 * Applies `map` to `next` and `previous` separately. A row on which `map` failed remains in the table, so it fails
 * again as `previous`. That failure must not discard the valid row that replaces it.
 */
export function mapChange(
  context: ProcessorContext,
  record: AnyRecord,
  { next, previous, outdated }: Change,
  map: (value: any, key: any) => unknown,
): Change {
  const mappedNext = mapRow(context, record, next, map, skipRecord)
  return new Change(mappedNext, mapRow(context, record, previous, map, skipRepeatedFailure), outdated)
}

/** Applies `map` unless `value` is null or `SKIPPED`. Returns `SKIPPED` if it throws and the handler continues. */
export function mapRow(
  context: ProcessorContext,
  record: AnyRecord,
  value: unknown,
  map: (value: any, key: any) => unknown,
  skip: typeof skipRecord,
): unknown {
  if (value === null || value === SKIPPED) return value
  try {
    return map(value, record.key)
  } catch (error) {
    skip(context, error, record)
    return SKIPPED
  }
}

/** Creates an operator whose handler receives only the updates that change a table's current rows. */
export function createCurrentUpdateOperator(
  createHandler: (context: ProcessorContext) => (record: AnyRecord, change: Change) => void,
  createExpiryHandler?: (context: ProcessorContext) => Handler,
): Operator {
  return createChangeOperator((context) => {
    const handle = createHandler(context)
    return (record, change) => {
      if (change.next !== SKIPPED) handle(record, change)
    }
  }, createExpiryHandler)
}

/** Like `createCurrentUpdateOperator`, but the handler also receives updates whose `next` is `SKIPPED`. */
export function createChangeOperator(
  createHandler: (context: ProcessorContext) => (record: AnyRecord, change: Change) => void,
  createExpiryHandler?: (context: ProcessorContext) => Handler,
): Operator {
  return createOperator((context) => {
    const handle = createHandler(context)
    const handleExpiry = createExpiryHandler?.(context)
    return (record) => {
      if (record.value instanceof WindowEvent) {
        if (record.value instanceof WindowExpiryEvent) handleExpiry?.(record)
        return
      }
      const change = toChange(record.value)
      if (!change.outdated) handle(record, change)
    }
  })
}

/** Writes a table's rows to its store and forwards the updates. */
export class TableWriter {
  readonly rows: KeyValueStore<unknown, Row> & KeyPinner
  private readonly context: ProcessorContext
  private readonly needs: TableRequirements

  constructor(context: ProcessorContext, store: string, needs: TableRequirements) {
    this.rows = context.getStateStore(store)
    this.context = context
    this.needs = needs
  }

  /** Stores an update and forwards it, even one that changes nothing: after a crash, only the store may have it. */
  write(key: unknown, value: unknown, timestamp: number, headers: RecordHeaders): void {
    // Reads the store again, because the aggregator may have mutated its argument.
    const update = this.needs.previous ? new Change(value, this.rows.get(key)?.value ?? null) : value
    this.rows.put(key, value === null ? null : { value, timestamp, headers })
    this.context.forward(new StreamRecord(key, update, timestamp, headers))
  }
}
