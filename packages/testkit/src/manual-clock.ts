import { setImmediate } from 'node:timers'
import type { Clock, Timer } from '#common'
import { TestkitError } from './errors.ts'

/** Options of the methods that wait for a condition. */
export interface WaitOptions {
  /** How long to wait, measured on the clock in use, which may be virtual. Default 120,000. */
  readonly timeoutMs?: number | undefined
}

interface ScheduledTimer {
  readonly dueMs: number
  readonly callback: () => void
}

const DEFAULT_START_MS = Date.UTC(2024, 0, 1)
const MAX_TIMERS_PER_INSTANT = 1_000_000

/** The default of `WaitOptions.timeoutMs`. */
export const DEFAULT_WAIT_TIMEOUT_MS = 120_000

/** Creates the error for a wait that exceeded `timeoutMs`. */
export function createWaitTimeoutError(timeoutMs: number): TestkitError {
  return new TestkitError('WAIT_TIMED_OUT', `The condition that the test waits for was not met within ${timeoutMs} ms.`)
}

function checkDuration(name: string, value: number): void {
  if (!Number.isFinite(value) || value < 0) {
    throw new TestkitError('INVALID_ARGUMENT', `${name} must be a non-negative number of milliseconds, not ${value}.`)
  }
}

function settlePromises(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve))
}

/**
 * A virtual clock for tests. Time passes only inside `advance`, `runUntil` and `run`. Timers fire in order of due time
 * and then of creation, and all promise callbacks run between two timers, so every run is deterministic.
 *
 * @example
 * ```ts
 * import { KafkaStreams, type Topology } from 'millrace'
 * import { InProcessCluster, ManualClock } from 'millrace/testkit'
 *
 * declare const topology: Topology
 *
 * const clock = new ManualClock()
 * const cluster = new InProcessCluster({ clock })
 * const streams = new KafkaStreams(topology, { applicationId: 'payments', ports: cluster.connect(), clock })
 * await clock.run(streams.start())
 * await clock.advance(60_000)
 * ```
 */
export class ManualClock implements Clock {
  private nowMs: number
  /** The next timer is last. */
  private readonly timers: ScheduledTimer[] = []
  private firedThisInstant = 0

  /** Creates a clock that starts at `startMs`, or by default at the beginning of 2024. */
  constructor(startMs: number = DEFAULT_START_MS) {
    checkDuration('startMs', startMs)
    this.nowMs = startMs
  }

  /** The number of timers that have neither fired nor been cancelled. */
  get pendingTimers(): number {
    return this.timers.length
  }

  now(): number {
    return this.nowMs
  }

  setTimer(callback: () => void, delayMs: number): Timer {
    const timer = { dueMs: this.nowMs + Math.max(Math.ceil(delayMs), 0), callback }
    this.timers.splice(this.timers.findLastIndex((other) => other.dueMs > timer.dueMs) + 1, 0, timer)
    return {
      cancel: (): void => {
        const index = this.timers.lastIndexOf(timer)
        if (index >= 0) this.timers.splice(index, 1)
      },
    }
  }

  /** Advances the clock, and fires every timer that becomes due on the way. */
  async advance(durationMs: number): Promise<void> {
    checkDuration('durationMs', durationMs)
    await this.fireUntil(() => false, this.nowMs + durationMs)
  }

  /**
   * Advances the clock until the condition is true. The condition is checked after every timer.
   *
   * @throws TestkitError `WAIT_TIMED_OUT` after `timeoutMs` of clock time.
   */
  async runUntil(condition: () => boolean, { timeoutMs = DEFAULT_WAIT_TIMEOUT_MS }: WaitOptions = {}): Promise<void> {
    checkDuration('timeoutMs', timeoutMs)
    if (!(await this.fireUntil(condition, this.nowMs + timeoutMs))) throw createWaitTimeoutError(timeoutMs)
  }

  /**
   * Advances the clock until the promise settles, and then returns its result or throws its error.
   *
   * @throws TestkitError `WAIT_TIMED_OUT` after `timeoutMs` of clock time.
   */
  async run<T>(promise: PromiseLike<T>, options?: WaitOptions): Promise<T> {
    let settled = false
    const settle = (): void => {
      settled = true
    }
    promise.then(settle, settle)
    await this.runUntil(() => settled, options)
    return promise
  }

  private async fireUntil(condition: () => boolean, endMs: number): Promise<boolean> {
    for (;;) {
      await settlePromises()
      if (condition()) return true
      const next = this.timers.at(-1)
      if (!next || next.dueMs > endMs) break
      this.moveTo(next.dueMs)
      this.timers.pop()
      next.callback()
    }
    this.moveTo(endMs)
    return condition()
  }

  private moveTo(timeMs: number): void {
    if (timeMs > this.nowMs) {
      this.nowMs = timeMs
      this.firedThisInstant = 0
    } else if (++this.firedThisInstant > MAX_TIMERS_PER_INSTANT) {
      const message = `The clock cannot advance: over ${MAX_TIMERS_PER_INSTANT} timers fired with no delay.`
      throw new TestkitError('WAIT_TIMED_OUT', message)
    }
  }
}
