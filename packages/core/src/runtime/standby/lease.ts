import type { Clock, SerialQueue, Timer } from '#common'
import { abortable } from '#common'

const LEASE_DURATION_MS = 10_000

/**
 * An exclusive lease on a serial queue. It expires unless it is renewed, so a stalled holder does not block the others.
 */
export class Lease {
  private readonly queue: SerialQueue
  private readonly clock: Clock
  private readonly signal: AbortSignal
  private readonly onExpired: () => void
  private release: (() => void) | undefined
  private timer: Timer | undefined

  constructor(queue: SerialQueue, clock: Clock, signal: AbortSignal, onExpired: () => void) {
    this.queue = queue
    this.clock = clock
    this.signal = signal
    this.onExpired = onExpired
  }

  /** Resolves when the lease is held. After an expiry, the caller is enqueued again. */
  async renew(): Promise<void> {
    this.timer?.cancel()
    if (!this.release) await abortable(this.acquire(), this.signal)
    this.timer = this.clock.setTimer(() => {
      this.end()
      this.onExpired()
    }, LEASE_DURATION_MS)
  }

  end(): void {
    this.timer?.cancel()
    this.release?.()
    this.release = undefined
  }

  private acquire(): Promise<void> {
    return new Promise((resolveAcquired) => {
      void this.queue.run(async () => {
        if (this.signal.aborted) return
        await new Promise<void>((release) => {
          this.release = release
          resolveAcquired()
        })
      })
    })
  }
}
