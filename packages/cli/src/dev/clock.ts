import { type Clock, systemClock, type Timer } from '#common'

// The runtime's intervals between polls and samples are at most this long, and its timeouts are longer.
const MAX_POLL_INTERVAL_MS = 1000
// While the monotonic time is stopped, a loop that waits for it to pass would otherwise spin.
const MIN_STOPPED_DELAY_MS = 50

/** The system clock, with timers that can be fired early. */
export class InterruptibleClock implements Clock {
  private readonly timers = new Map<Timer, { readonly delayMs: number; readonly callback: () => void }>()
  private readonly seenTimers = new WeakSet<Timer>()

  now(): number {
    return Date.now()
  }

  setTimer(callback: () => void, delayMs: number): Timer {
    const systemTimer = systemClock.setTimer(() => {
      this.timers.delete(timer)
      callback()
    }, delayMs)
    const timer: Timer = {
      cancel: () => {
        this.timers.delete(timer)
        systemTimer.cancel()
      },
    }
    this.timers.set(timer, { delayMs, callback })
    return timer
  }

  /** Fires the short timers that were already pending at the previous call. A younger one may time a request in flight. */
  fireTimers(): void {
    for (const [timer, { delayMs, callback }] of [...this.timers]) {
      if (delayMs > MAX_POLL_INTERVAL_MS || !this.timers.has(timer)) continue
      if (this.seenTimers.has(timer)) {
        timer.cancel()
        callback()
      } else this.seenTimers.add(timer)
    }
  }
}

/**
 * The application's clock. The wall-clock time changes only on request, as in the test driver. The monotonic time
 * passes only while a step runs, so that a replay gives the same result regardless of the user's pauses. Timers use
 * real time, so that calls of real services do not time out early.
 */
export class SteppedClock extends InterruptibleClock {
  wallClockMs: number
  private elapsedMs = 0
  private resumedAtMs: number | undefined

  constructor(wallClockMs: number) {
    super()
    this.wallClockMs = wallClockMs
  }

  override now(): number {
    return this.wallClockMs
  }

  monotonicNow(): number {
    return this.elapsedMs + (this.resumedAtMs === undefined ? 0 : performance.now() - this.resumedAtMs)
  }

  override setTimer(callback: () => void, delayMs: number): Timer {
    return super.setTimer(callback, this.resumedAtMs === undefined ? Math.max(delayMs, MIN_STOPPED_DELAY_MS) : delayMs)
  }

  resume(): void {
    this.resumedAtMs ??= performance.now()
  }

  stop(): void {
    this.elapsedMs = this.monotonicNow()
    this.resumedAtMs = undefined
  }

  advanceMonotonicTime(durationMs: number): void {
    this.elapsedMs += durationMs
  }
}
