import { monotonicNow } from '#common'
import { getMaxCommitDelayMs } from '../tasks/commit-timer.ts'
import type { RuntimeContext } from '../tasks/runtime-context.ts'
import type { TaskManager } from '../tasks/task-manager.ts'
import { BacklogTracker } from './backlog-tracker.ts'

const MIN_PENDING_BYTES = 4096
const MAX_BUFFERED_BYTES = 32 * 1024 * 1024
// Fast calls complete within this time, so that their tasks share one commit. Slower calls do not delay it.
const GRACE_MS = 25
// Limits the commits of a busy instance to a quarter of its time.
const WORK_TO_COMMIT_RATIO = 3
// After this long without a commit, an instance with nothing to commit wakes only at this interval, for expiry.
const IDLE_INTERVAL_MS = 1000

/** Decides when tasks are due for a commit, and when that commit can begin. */
export class CommitSchedule {
  private readonly context: RuntimeContext
  private readonly taskManager: TaskManager
  private readonly backlogTracker = new BacklogTracker()
  private lastDurationMs = 0
  private committedMs = Number.NEGATIVE_INFINITY
  /** Until this time, the commit interval does not expire while there are records to process. */
  private deferUntilMs = Number.NEGATIVE_INFINITY

  constructor(context: RuntimeContext, taskManager: TaskManager) {
    this.context = context
    this.taskManager = taskManager
  }

  /** Marks the tasks that are due, and returns whether to commit now. `isBusy` is the result of the last time slice. */
  markDueTasks(isBusy: boolean): boolean {
    const { config, output } = this.context
    const nowMs = monotonicNow(config.clock)
    const hasFailures = output.hasFailures()
    const isOverBudget = this.isOverBudget()
    const isDeferred = (isBusy && nowMs < this.deferUntilMs) || this.context.isPausedForSavepoint()
    if (isBusy) this.backlogTracker.update(this.taskManager.runningTasks, nowMs)
    let isAnyReady = false
    let isAnyInGrace = false
    let isAnyBlocking = false
    for (const task of this.taskManager.tasks) {
      if (!task.acceptsCommits) continue
      const { commitTimer, isDrained } = task
      // A task at its admission limit waits while others have records, or each commit would cover one time slice.
      const isAtLimit = !isBusy && task.admission.remainingCount <= 0
      const isForced =
        isOverBudget ||
        (hasFailures && task.hasSentOutput) ||
        !task.acceptsRecords ||
        task.isCommitRequested ||
        isAtLimit
      if (isForced || (!isDeferred && nowMs >= commitTimer.getNextCommitMs(isDrained))) {
        commitTimer.markDue(nowMs, isDrained)
        if (!isDrained) task.processor!.flushBatches()
        if (isDrained) isAnyReady = true
        else if (nowMs < commitTimer.dueSinceMs! + GRACE_MS) isAnyInGrace = true
      }
      isAnyBlocking ||= config.exactlyOnce && task.hasUnbufferedCalls
    }
    if (isAnyReady && isAnyBlocking) this.drainBlockingTasks(nowMs)
    return isAnyReady && !isAnyInGrace && !isAnyBlocking
  }

  /** The time until the result of `markDueTasks` can change, unless a call completes first. */
  get idleMs(): number {
    const nowMs = monotonicNow(this.context.config.clock)
    let nextMs = Number.POSITIVE_INFINITY
    for (const task of this.taskManager.tasks) {
      if (!task.acceptsCommits) continue
      const { commitTimer, isDrained } = task
      const { dueSinceMs } = commitTimer
      if (dueSinceMs === undefined) nextMs = Math.min(nextMs, commitTimer.getNextCommitMs(isDrained))
      else if (nowMs < dueSinceMs + GRACE_MS) nextMs = Math.min(nextMs, dueSinceMs + GRACE_MS)
      else if (isDrained) nextMs = Math.min(nextMs, nowMs + GRACE_MS)
    }
    const waitMs = nextMs - nowMs
    return waitMs < IDLE_INTERVAL_MS && this.isIdle(nowMs) ? IDLE_INTERVAL_MS : waitMs
  }

  onCommit(durationMs: number): void {
    const { config } = this.context
    // A single slow commit, as during an outage, does not predict the next.
    const costMs = Math.min(durationMs, this.lastDurationMs)
    this.lastDurationMs = durationMs
    this.committedMs = monotonicNow(config.clock)
    this.deferUntilMs = this.committedMs + Math.min(WORK_TO_COMMIT_RATIO * costMs, getMaxCommitDelayMs(config))
  }

  private isIdle(nowMs: number): boolean {
    return (
      nowMs - this.committedMs >= IDLE_INTERVAL_MS &&
      this.taskManager.runningTasks.every(
        (task) => task.acceptsRecords && task.isDrained && task.runOrFail(() => task.isCommitNeeded()) === false,
      )
    )
  }

  /** The transaction cannot end while a task that has written to it has calls in flight. */
  private drainBlockingTasks(nowMs: number): void {
    for (const { output, commitTimer, isDrained } of this.taskManager.runningTasks) {
      if (!output.canBuffer) commitTimer.markDue(nowMs, isDrained)
    }
  }

  private isOverBudget(): boolean {
    const { budget } = this.context.storeResources
    let pendingBytes = 0
    let bufferedBytes = 0
    for (const task of this.taskManager.tasks) {
      // A task that is due adds no more bytes, and its slow call must not force a commit after every time slice.
      if (!task.acceptsRecords) continue
      const { stores, output } = task
      pendingBytes += stores.getPendingBytes()
      bufferedBytes += output.bytes
    }
    return pendingBytes > Math.max(MIN_PENDING_BYTES, budget.maxBytes / 2) || bufferedBytes > MAX_BUFFERED_BYTES
  }
}
