import type { Clock, Timer } from '#common'

/** A clock that advances synchronously in one step. In timer callbacks, `now` already returns the new time. */
export class DriverClock implements Clock {
  private nowMs: number
  private readonly timers = new Set<{ readonly dueMs: number; readonly callback: () => void }>()

  constructor(startMs: number) {
    this.nowMs = startMs
  }

  now(): number {
    return this.nowMs
  }

  setTimer(callback: () => void, delayMs: number): Timer {
    const timer = { dueMs: this.nowMs + delayMs, callback }
    this.timers.add(timer)
    return { cancel: () => void this.timers.delete(timer) }
  }

  advance(durationMs: number): void {
    this.nowMs += durationMs
    const dueTimers = [...this.timers].filter((timer) => timer.dueMs <= this.nowMs).sort((a, b) => a.dueMs - b.dueMs)
    for (const timer of dueTimers) if (this.timers.delete(timer)) timer.callback()
  }
}
