import type { Clock } from '../time/clock.ts'

/** An auto-reset event for one waiter. If `wake` is called first, the next `wait` resolves immediately. */
export class WakeupEvent {
  private readonly clock: Clock
  private isSignaled = false
  private resume: (() => void) | undefined

  constructor(clock: Clock, signal?: AbortSignal) {
    this.clock = clock
    signal?.addEventListener('abort', this.wake, { once: true })
  }

  readonly wake = (): void => {
    if (this.resume) this.resume()
    else this.isSignaled = true
  }

  /** Clears a pending wake-up. Call it before the loop rechecks all its conditions. */
  reset(): void {
    this.isSignaled = false
  }

  wait(timeoutMs: number = Number.POSITIVE_INFINITY): Promise<void> {
    if (this.isSignaled) {
      this.isSignaled = false
      return Promise.resolve()
    }
    return new Promise((resolve) => {
      const timer = Number.isFinite(timeoutMs) ? this.clock.setTimer(this.wake, timeoutMs) : undefined
      this.resume = () => {
        timer?.cancel()
        this.resume = undefined
        resolve()
      }
    })
  }
}
