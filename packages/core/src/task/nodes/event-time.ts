// The interface between a task and the operators that close windows, release buffered records or expire rows.
//
// An operator keeps two times, and neither ever decreases:
//
//     largestMs = Math.max(largestMs, eventTime.clampFuture(record.timestamp))
//     clockMs = Math.max(clockMs, Math.min(largestMs, eventTime.closingLimitMs))
//
// It subtracts its grace period from `clockMs` to decide what is late and what closes. A store does the same with the
// `EventTimeLimit` that its task passes to `ManagedStore.setEventTimeLimit`.
import type { ProcessorContext } from '../../api/processor.ts'
import type { EventTimeLimit } from '../../spi/store.ts'
import { getNode } from './node-lookup.ts'

/**
 * The event time of one processor node. Its `closingLimitMs` is the minimum of the upstream watermarks of the
 * repartition inputs that reach the node, the times of the direct inputs that reach it and have unread records, and the
 * holds of its ancestors in the task.
 */
export interface NodeEventTime extends EventTimeLimit {
  /**
   * The limit for closing by idle time: the oldest hold upstream, in this task or in another one, or Infinity.
   * `context.idleTimeMs()` is 0 while an upstream task has a backlog, so `closingLimitMs` does not apply there.
   */
  readonly idleLimitMs: number
  /**
   * Sets the callback for when `closingLimitMs` has risen above a value that the node has read. It is also called once
   * after `init`. It runs between records like a punctuator, so it may forward, write to stores and call `defer`.
   */
  onLimitAdvance(callback: () => void): void
  /**
   * Makes the task call `step`, like a punctuator, until it returns false. Each call must do a bounded amount of work.
   * Meanwhile the task takes no input record, fires no schedule and is not caught up for downstream tasks, but it
   * commits and yields to the event loop. Deferring a function that is already pending has no effect.
   *
   * The node can still receive records from an ancestor's current call or deferred step. Pending steps are not
   * committed, so the operator must be able to tell from its store that work remains, and defer again in `init`.
   */
  defer(step: () => boolean): void
  /**
   * Declares that the node may still emit buffered records with timestamps of `timeMs` or later. Pass Infinity if it
   * buffers nothing. The hold limits the node's descendants, the stores of the node and of its descendants, and the
   * tasks behind their repartition sinks. A lower hold applies at once, and a higher one once the task is drained.
   * Holds are not restored, so set the hold in `init` too.
   */
  setHold(timeMs: number): void
  /** Exempts `store` from this node's hold, because emitting a buffered record does not read it. */
  exemptStore(store: string): void
}

/** Returns the event time of the context's node. Call it in `init`, and keep the result. */
export function getEventTime(context: ProcessorContext<any, any>): NodeEventTime {
  const node = getNode(context)
  return node.scope.eventTime.getNodeTime(node)
}
