/** A timer that has not fired yet. */
export interface Timer {
  cancel(): void
}

/** The runtime's only source of time. Tests and the simulation replace it. */
export interface Clock {
  /** Returns the time in milliseconds since the epoch. */
  now(): number
  /**
   * Returns milliseconds since an arbitrary moment, from a clock that is never adjusted. Millrace uses it to measure
   * intervals, and falls back to `now` if it is missing.
   */
  monotonicNow?(): number
  /** Calls `callback` once, after `delayMs`. A delay of 0 means the next iteration of the event loop. */
  setTimer(callback: () => void, delayMs: number): Timer
}

// Node fires a timer with a larger delay immediately.
const MAX_DELAY_MS = 2 ** 31 - 1

/** The system's real clock. */
export const systemClock: Clock = {
  now: Date.now,
  monotonicNow: () => performance.now(),
  setTimer(callback: () => void, delayMs: number): Timer {
    if (delayMs <= 0) {
      const immediate = setImmediate(callback)
      return { cancel: () => clearImmediate(immediate) }
    }
    const timeout = setTimeout(callback, Math.min(delayMs, MAX_DELAY_MS))
    return { cancel: () => clearTimeout(timeout) }
  },
}
