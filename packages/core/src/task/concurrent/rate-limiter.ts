import { type Clock, checkConfig, Fifo, monotonicNow, Rules, type RulesOf, type Timer } from '#common'
import type { ResolvedConfig } from '../../config/streams.ts'

/**
 * Limits the calls of all tasks of an instance. Operators that are given the same object share the limit.
 *
 * A task that has to move or close waits for the limit no longer than `callTimeoutMs`, and then returns to its last
 * commit. In the test driver, `advanceWallClockTime` ends a wait. A `MockProcessorContext` ignores the limit.
 */
export interface RateLimit {
  /** The maximum number of calls that start in any period of `intervalMs`. A retry counts, and a batch counts once. */
  readonly calls: number
  /** Default 1,000. */
  readonly intervalMs?: number | undefined
}

const RATE_LIMIT_RULES: RulesOf<RateLimit> = {
  calls: Rules.required(Rules.integer(1, 1_000_000)),
  intervalMs: Rules.integer(1),
}

/** Throws a `ConfigError` if `rateLimit` is invalid. */
export function checkRateLimit(rateLimit: RateLimit): RateLimit {
  checkConfig(rateLimit, RATE_LIMIT_RULES)
  return rateLimit
}

/** The limiters of each instance, which its config identifies. */
const limitersByInstance = new WeakMap<object, Map<RateLimit, RateLimiter>>()

/** Returns the limiter that the tasks of an instance share for `rateLimit`. */
export function getRateLimiter({ userConfig, clock }: ResolvedConfig, rateLimit: RateLimit): RateLimiter {
  return limitersByInstance
    .getOrInsertComputed(userConfig, () => new Map())
    .getOrInsertComputed(rateLimit, () => new RateLimiter(rateLimit, clock))
}

/** Grants permits in the order of the requests, by a sliding window over the times of the last grants. */
export class RateLimiter {
  readonly calls: number
  private readonly intervalMs: number
  private readonly clock: Clock
  private readonly grantTimes = new Fifo<number>()
  private readonly waiters = new Set<() => void>()
  private timer: Timer | undefined

  constructor({ calls, intervalMs = 1000 }: RateLimit, clock: Clock) {
    this.calls = calls
    this.intervalMs = intervalMs
    this.clock = clock
  }

  /** Takes a permit if one is available and no request is waiting. */
  tryAcquire(): boolean {
    return this.waiters.size === 0 && this.takePermit()
  }

  /** Calls `onGranted` from a timer, with a permit taken, unless `signal` aborts first. */
  acquire(signal: AbortSignal, onGranted: () => void): void {
    const cancel = (): void => {
      this.waiters.delete(waiter)
      this.updateTimer()
    }
    const waiter = (): void => {
      signal.removeEventListener('abort', cancel)
      onGranted()
    }
    signal.addEventListener('abort', cancel, { once: true })
    this.waiters.add(waiter)
    this.updateTimer()
  }

  /** Returns the time until the next permit is available. */
  getWaitMs(): number {
    if (this.grantTimes.length < this.calls) return 0
    return Math.max(0, this.grantTimes.peek()! + this.intervalMs - monotonicNow(this.clock))
  }

  private takePermit(): boolean {
    if (this.getWaitMs() > 0) return false
    if (this.grantTimes.length === this.calls) this.grantTimes.shift()
    this.grantTimes.push(monotonicNow(this.clock))
    return true
  }

  private updateTimer(): void {
    if (this.waiters.size > 0)
      this.timer ??= this.clock.setTimer(() => this.grantPermits(), Math.ceil(this.getWaitMs()))
    else {
      this.timer?.cancel()
      this.timer = undefined
    }
  }

  private grantPermits(): void {
    for (const waiter of this.waiters) {
      if (!this.takePermit()) break
      this.waiters.delete(waiter)
      waiter()
    }
    this.timer?.cancel()
    this.timer = undefined
    this.updateTimer()
  }
}
