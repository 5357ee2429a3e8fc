import { monotonicNow } from '#common'
import type { ResolvedConfig } from '../../config/streams.ts'
import { type SubtopologyPlan, writesRepartition } from '../../topology/plan/plan-types.ts'

// Ensures that a task processes records for at least two thirds of its time.
const WORK_TO_WAIT_RATIO = 2
// The recent wait decays slowly, so that one short wait among long ones does not advance the next commit.
const WAIT_DECAY_FACTOR = 0.75
const REPARTITION_COMMIT_INTERVAL_MS = 100
// A longer transaction has fewer round trips per record, and logs a key that is written repeatedly only once.
const BACKLOG_INTERVAL_FACTOR = 20

/** Downstream tasks wait for the commits of a task that writes a repartition topic, so its default interval is short. */
export function getCommitIntervalMs({ userConfig, commitIntervalMs }: ResolvedConfig, plan: SubtopologyPlan): number {
  return userConfig.commitIntervalMs ?? (writesRepartition(plan) ? REPARTITION_COMMIT_INTERVAL_MS : commitIntervalMs)
}

/** Returns the maximum time by which a commit is deferred in favor of processing. */
export function getMaxCommitDelayMs({ exactlyOnce, transactionTimeoutMs }: ResolvedConfig): number {
  return Math.min(5000, exactlyOnce ? transactionTimeoutMs / 4 : Number.POSITIVE_INFINITY)
}

/**
 * Schedules one task's commits. A task that is due accepts no records, and is committed once it is drained. After a
 * long wait for calls in flight, and while the task works on a backlog, the interval is extended. Times are monotonic.
 *
 * - A task whose recent commits waited for calls works for twice that waiting time before its next commit.
 * - While there is a backlog, the time between commits is at least three times the duration of a commit.
 * - A task with a backlog works for up to 20 times `commitIntervalMs`, unless another task needs a commit earlier.
 */
export class CommitTimer {
  /** The time of the last progress on the backlog, or -Infinity if the `BacklogTracker` does not postpone this task. */
  backlogSeenMs: number = Number.NEGATIVE_INFINITY
  private readonly config: ResolvedConfig
  private committedMs: number
  private recentWaitMs = 0
  private waitMs = 0
  private isWaiting = false
  private backlogSinceMs: number | undefined
  /** Whether the uncommitted records include some that waited in a backlog for a whole interval. */
  private hasDelayedRecords = false
  private becameDueMs: number | undefined
  private finalCommit: 'none' | 'requested' | 'completed' = 'none'

  constructor(config: ResolvedConfig) {
    this.config = config
    this.committedMs = monotonicNow(config.clock)
  }

  /** Undefined while the task is not due. */
  get dueSinceMs(): number | undefined {
    return this.becameDueMs
  }

  get acceptsRecords(): boolean {
    return this.becameDueMs === undefined && this.finalCommit === 'none'
  }

  /** Whether the next commit is the last before the task closes, and must therefore include the store files. */
  get isFinal(): boolean {
    return this.finalCommit === 'requested'
  }

  /** Whether the final commit has completed. */
  get hasEnded(): boolean {
    return this.finalCommit === 'completed'
  }

  /** The time that the pending commit has waited for calls in flight. */
  get waitedMs(): number {
    return this.waitMs
  }

  /** Returns the time at which the commit interval expires. */
  getNextCommitMs(isDrained: boolean): number {
    const { commitIntervalMs } = this.config
    const waitDelayMs = isDrained ? 0 : WORK_TO_WAIT_RATIO * this.recentWaitMs
    // Without progress on the backlog, for example during a wait for a table, the commit is due after one interval.
    const backlogDelayMs = Math.min(
      this.backlogSeenMs + commitIntervalMs - this.committedMs,
      BACKLOG_INTERVAL_FACTOR * commitIntervalMs,
    )
    const delayMs = Math.min(Math.max(waitDelayMs, backlogDelayMs), getMaxCommitDelayMs(this.config))
    return this.committedMs + Math.max(commitIntervalMs, delayMs)
  }

  /** Whether the task works on a backlog and is not due, so that it need not be committed yet. */
  get isPostponed(): boolean {
    return this.acceptsRecords && this.backlogSeenMs > this.committedMs
  }

  /** Whether the task has a backlog, or has had one for a whole interval since its last commit. */
  get hasBacklog(): boolean {
    return this.backlogSinceMs !== undefined || this.hasDelayedRecords
  }

  /** Records whether the task's lag is a backlog at `nowMs`. */
  recordLag(nowMs: number, isBacklog: boolean): void {
    this.backlogSinceMs = isBacklog ? (this.backlogSinceMs ?? nowMs) : undefined
    this.hasDelayedRecords ||= nowMs - (this.backlogSinceMs ?? nowMs) >= this.config.commitIntervalMs
  }

  requestFinalCommit(): void {
    if (this.finalCommit === 'none') this.finalCommit = 'requested'
  }

  /** Called after each time slice while the task is due. */
  markDue(nowMs: number, isDrained: boolean): void {
    this.becameDueMs ??= nowMs
    if (this.isWaiting) this.waitMs = nowMs - this.becameDueMs
    this.isWaiting = !isDrained
  }

  /** Called after a commit that took `durationMs`, or when the task had nothing to commit. */
  onCommit(durationMs: number): void {
    const stalledMs = this.waitMs > 0 ? this.waitMs + durationMs : 0
    this.recentWaitMs = Math.max(stalledMs, this.recentWaitMs * WAIT_DECAY_FACTOR)
    this.committedMs = monotonicNow(this.config.clock)
    this.waitMs = 0
    this.isWaiting = false
    this.hasDelayedRecords = false
    this.becameDueMs = undefined
    if (this.isFinal) this.finalCommit = 'completed'
  }
}
