import type { Clock } from './clock.ts'

const clockStates = new WeakMap<Clock, { lastMs: number; correctionMs: number }>()

/** Returns the time for measuring intervals. Without `clock.monotonicNow`, it is `now` corrected for backward steps. */
export function monotonicNow(clock: Clock): number {
  if (clock.monotonicNow) return clock.monotonicNow()
  const nowMs = clock.now()
  const state = clockStates.get(clock) ?? { lastMs: nowMs, correctionMs: 0 }
  clockStates.set(clock, state)
  state.correctionMs += Math.max(0, state.lastMs - nowMs)
  state.lastMs = nowMs
  return nowMs + state.correctionMs
}

/** Returns a function that is true until `durationMs` have passed. */
export function createDeadlineCheck(clock: Clock, durationMs: number): () => boolean {
  const deadlineMs = monotonicNow(clock) + durationMs
  return () => monotonicNow(clock) < deadlineMs
}
