import { monotonicNow } from '#common'
import type { ResolvedConfig } from '../../config/streams.ts'

// A commit rewrites each page that changed, so in a large file it costs much the same for few writes as for many.
const DELAY_PER_COMMIT_DURATION = 20
// Caps the delay, because a commit may have been slow for a reason other than its size.
const MAX_ADAPTIVE_DELAY_MS = 60_000

/** Schedules store commits: every `checkpointIntervalMs`, or less often if commits are slow. */
export class CheckpointSchedule {
  private readonly config: ResolvedConfig
  private dueMs = 0
  private committedAtMs = 0

  constructor(config: ResolvedConfig) {
    this.config = config
    this.recordCommit(0)
  }

  isDue(): boolean {
    return monotonicNow(this.config.clock) >= this.dueMs
  }

  /** Like `isDue`, but with the longest delay, for a caller whose work is cheaper without commits. */
  isOverdue(): boolean {
    const { clock, checkpointIntervalMs } = this.config
    return (
      this.isDue() && (checkpointIntervalMs === 0 || monotonicNow(clock) >= this.committedAtMs + MAX_ADAPTIVE_DELAY_MS)
    )
  }

  /** Schedules the next commit from the duration of the last one. */
  recordCommit(durationMs: number): void {
    const { clock, checkpointIntervalMs } = this.config
    const adaptiveDelayMs = Math.min(DELAY_PER_COMMIT_DURATION * durationMs, MAX_ADAPTIVE_DELAY_MS)
    this.committedAtMs = monotonicNow(clock)
    this.dueMs = this.committedAtMs + (checkpointIntervalMs === 0 ? 0 : Math.max(checkpointIntervalMs, adaptiveDelayMs))
  }

  /** Calls `save`, and records and returns its duration. */
  save(save: () => void): number {
    const startedMs = monotonicNow(this.config.clock)
    save()
    const durationMs = monotonicNow(this.config.clock) - startedMs
    this.recordCommit(durationMs)
    return durationMs
  }
}
