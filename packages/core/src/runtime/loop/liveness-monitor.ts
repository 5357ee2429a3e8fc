import { monotonicNow } from '#common'
import type { ResolvedConfig } from '../../config/streams.ts'

/** Distinguishes a blocked work loop from one that is idle or is retrying during an outage. */
export class LivenessMonitor {
  private readonly config: ResolvedConfig
  private busySinceMs: number | undefined

  constructor(config: ResolvedConfig) {
    this.config = config
  }

  /** Whether one step has exceeded `maxPollIntervalMs`, in which case a rebalance would time out too. */
  get isStuck(): boolean {
    const { clock, maxPollIntervalMs } = this.config
    return this.busySinceMs !== undefined && monotonicNow(clock) - this.busySinceMs > maxPollIntervalMs
  }

  readonly markBusy = (): void => {
    this.busySinceMs = monotonicNow(this.config.clock)
  }

  markIdle(): void {
    this.busySinceMs = undefined
  }
}
