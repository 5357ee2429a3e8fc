import { RecordHeaders, type StreamRecord, StreamsError } from '#common'
import { type ProcessingContext, type ProcessorContext, type ProcessorSupplier, PunctuationType } from '#core'
import { bindContext, restoreOnRollback } from '#core/internal'
import type { Row } from '../graph/flows.ts'
import type { HeadersMerger } from '../headers-mergers.ts'

/** A record inside the DSL. The types were checked where the program was declared. */
export type AnyRecord = StreamRecord<any, any>

/** The supplier of any of the DSL's processors. */
export type Operator = ProcessorSupplier<any, any, any, any>

/** Handles the records of one task. */
export type Handler = (record: AnyRecord) => void | Promise<void>

const MAX_IDLE_CHECK_INTERVAL_MS = 1000

/** Creates a processor supplier that calls `createHandler` once per task, with that task's context. */
export function createOperator(createHandler: (context: ProcessorContext) => Handler): Operator {
  return () => {
    let handle: Handler
    return {
      init(context: ProcessorContext): void {
        bindContext(context)
        handle = createHandler(context)
      },
      process: (record: AnyRecord) => handle(record),
    }
  }
}

/** Makes a rollback restore the own properties of `state`. Call it in `init`. */
export function restoreFieldsOnRollback(context: ProcessingContext, state: object): void {
  restoreOnRollback(context, () => {
    const fields = { ...state }
    return () => Object.assign(state, fields)
  })
}

/** Whether a key or value is null. As everywhere, `undefined` counts as null. */
export function isNil(value: unknown): value is null | undefined {
  return value === null || value === undefined
}

/** Counts the record as dropped and returns true if `key` or `value` is null. */
export function dropIfNull(context: ProcessingContext, key: unknown, value: unknown): boolean {
  if (!isNil(key) && !isNil(value)) return false
  context.recordDropped(isNil(key) ? 'null_key' : 'null_value')
  return true
}

/** Returns a callback's `result`, with `undefined` as null. Throws for a promise, which would serialize as `{}`. */
export function requireSyncResult<T>(result: T): NonNullable<T> | null {
  if (!(result instanceof Promise)) return result ?? null
  // The error below is the one to report; an unhandled rejection would end the process instead.
  result.catch(() => {})
  throw createCallbackError(
    'returned a promise, but must be synchronous. Use mapValuesAsync or process to wait for something',
  )
}

/** The error for a callback that breaks its contract. */
export function createCallbackError(reason: string): StreamsError {
  return new StreamsError('INVALID_CALLBACK', `A callback of the DSL ${reason}.`)
}

/** Checks that a callback's `result` is a `[key, value]` pair, and returns it. */
export function requirePair(result: unknown): readonly [key: unknown, value: unknown] {
  const pair = requireSyncResult(result)
  if (!Array.isArray(pair) || pair.length !== 2) throw createCallbackError('must give a [key, value] pair')
  return pair as [unknown, unknown]
}

/** An object with optional headers, or null for the missing side of a join. */
export type HeadersSource = Pick<Row, 'headers'> | null

/** Applies a user's merger. */
export function mergeHeaders(merger: HeadersMerger, a: HeadersSource, b: HeadersSource): RecordHeaders {
  const merged = merger(a?.headers ?? RecordHeaders.empty, b?.headers ?? RecordHeaders.empty)
  if (!(merged instanceof RecordHeaders)) throw createCallbackError('that merges headers must return RecordHeaders')
  return merged
}

/** Calls `callback` periodically while the task has been idle for at least `afterMs`. */
export function scheduleIdleCallback(
  context: ProcessingContext,
  afterMs: number | undefined,
  callback: (idleMs: number) => void,
): void {
  if (afterMs === undefined) return
  context.schedule(Math.min(afterMs, MAX_IDLE_CHECK_INTERVAL_MS), PunctuationType.WALL_CLOCK_TIME, () => {
    const idleMs = context.idleTimeMs()
    if (idleMs >= afterMs) callback(idleMs)
  })
}
