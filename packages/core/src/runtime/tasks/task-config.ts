import type { Clock, Timer } from '#common'
import { monotonicNow } from '#common'
import type { ResolvedConfig } from '../../config/streams.ts'

/** Sets a timer. If it fires late, `callback` is postponed by that lateness, up to `delayMs`. */
function setDeadline(clock: Clock, callback: () => void, delayMs: number): Timer {
  const dueMs = monotonicNow(clock) + delayMs
  let timer = clock.setTimer(() => {
    const lateMs = monotonicNow(clock) - dueMs
    if (lateMs > 0) timer = clock.setTimer(callback, Math.min(lateMs, delayMs))
    else callback()
  }, delayMs)
  return { cancel: () => timer.cancel() }
}

/**
 * Returns the config for tasks, whose only timers are call timeouts. After a long punctuation or a full producer has
 * blocked the event loop, Node runs timers before it reads sockets, so a call whose response has arrived would time
 * out.
 */
export function createTaskConfig(config: ResolvedConfig): ResolvedConfig {
  const { clock } = config
  const setTimer: Clock['setTimer'] = (callback, delayMs) => setDeadline(clock, callback, delayMs)
  return { ...config, clock: { now: clock.now.bind(clock), monotonicNow: () => monotonicNow(clock), setTimer } }
}
