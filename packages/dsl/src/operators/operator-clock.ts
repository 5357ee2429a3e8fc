import type { ProcessorContext } from '#core'
import { getEventTime, type NodeEventTime, persistNumber } from '#core/internal'
import { restoreFieldsOnRollback } from './operator.ts'

/** The number of rows that an operator reads or emits before it lets its task commit and yield to the event loop. */
export const MAX_ROWS_PER_STEP = 1000

/** The event time of an operator: its largest trusted timestamp, bounded by the closing limit of its node. */
export class OperatorClock {
  readonly eventTime: NodeEventTime
  /** The largest trusted timestamp, including before a restart, or -1. */
  largestMs: number

  /** `getStoredMs` returns the time that the operator can recover from `store`. A larger one is committed separately. */
  constructor(context: ProcessorContext, store: string, getStoredMs: () => number) {
    this.eventTime = getEventTime(context)
    const getUnstoredMs = () => (this.largestMs > getStoredMs() ? this.largestMs : undefined)
    this.largestMs = persistNumber(context, `${store}:t`, getUnstoredMs) ?? -1
    restoreFieldsOnRollback(context, this)
  }

  /** The time to which the clock may advance between records. It can decrease, so the operator keeps the maximum. */
  get timeMs(): number {
    return Math.min(this.largestMs, this.eventTime.closingLimitMs)
  }

  /** Returns the time to which a record advances the clock. That is never beyond its own `timestamp`. */
  limitTimestamp(timestamp: number): number {
    return Math.min(timestamp, this.eventTime.clampFuture(timestamp), this.eventTime.closingLimitMs)
  }

  observe(timestamp: number): void {
    if (timestamp > this.largestMs) this.largestMs = Math.max(this.largestMs, this.eventTime.clampFuture(timestamp))
  }
}

/**
 * Returns a function that calls `step` immediately, and defers further calls until it returns false. While calls are
 * pending the function does nothing, so `step` must look for new work each time.
 */
export function createStepRunner(eventTime: NodeEventTime, step: () => boolean): () => void {
  let isPending = false
  const runStep = (): boolean => {
    isPending = false
    isPending = step()
    return isPending
  }
  return () => {
    if (!isPending && runStep()) eventTime.defer(runStep)
  }
}
