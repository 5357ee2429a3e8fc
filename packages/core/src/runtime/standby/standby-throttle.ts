import type { Clock } from '#common'
import { monotonicNow, SerialQueue, sleep } from '#common'
import { TIME_SLICE_MS } from '../tasks/time-slice.ts'

/**
 * Limits all standbys together to one time slice per event loop iteration, in which the active tasks get two. If a
 * commit overruns the slice, all standbys sleep for the overrun, so that consecutive commits do not delay the tasks'
 * requests.
 */
export class StandbyThrottle {
  private readonly clock: Clock
  private usedMs = 0
  private deferredUntilMs = 0
  private readonly steps = new SerialQueue()

  constructor(clock: Clock) {
    this.clock = clock
  }

  /** Delays the next time slice until `durationMs` from now. */
  deferSteps(durationMs: number): void {
    this.deferredUntilMs = Math.max(this.deferredUntilMs, monotonicNow(this.clock) + durationMs)
  }

  /** Runs a short synchronous step. Steps run in call order. */
  run<T>(step: () => T): Promise<T> {
    return this.steps.run(async () => {
      if (this.usedMs >= TIME_SLICE_MS) {
        const overrunMs = this.usedMs - TIME_SLICE_MS
        this.usedMs = 0
        const waitMs = this.deferredUntilMs - monotonicNow(this.clock)
        await sleep(this.clock, Math.max(waitMs, overrunMs < TIME_SLICE_MS ? 0 : overrunMs))
      }
      const startedMs = monotonicNow(this.clock)
      const result = step()
      this.usedMs += monotonicNow(this.clock) - startedMs
      return result
    })
  }
}
