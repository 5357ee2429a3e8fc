import { writesRepartition } from '../../topology/plan/plan-types.ts'
import type { StreamTask } from '../tasks/stream-task.ts'

const MIN_BACKLOG_RECORDS = 32

/** Uncommitted records then wait no longer for their commit than new input waits in the topic. */
function isBacklog(lag: number, uncommittedCount: number): boolean {
  return lag > Math.max(MIN_BACKLOG_RECORDS, uncommittedCount)
}

/**
 * Postpones the commits of the tasks that work on a backlog. They are treated as one group, because they share a
 * transaction and the reader often fetches their partitions one after another.
 */
export class BacklogTracker {
  private previousCount = 0

  /** Called after each time slice that has processed records. */
  update(runningTasks: readonly StreamTask[], nowMs: number): void {
    let hasUpstreamBacklog = false
    for (const { processor, admission, commitTimer, plan } of runningTasks) {
      commitTimer.recordLag(nowMs, isBacklog(processor!.knownLag, admission.recordCount))
      hasUpstreamBacklog ||= commitTimer.hasBacklog && writesRepartition(plan)
    }
    const group = runningTasks.filter(
      ({ commitTimer, processor }) => commitTimer.hasBacklog || (hasUpstreamBacklog && processor!.upstream),
    )
    const lag = group.reduce((sum, { processor }) => sum + processor!.knownLag, 0)
    const uncommittedCount = group.reduce((sum, { admission }) => sum + admission.recordCount, 0)
    const hasProgressed = uncommittedCount !== this.previousCount
    const postponed = new Set(isBacklog(lag, uncommittedCount) ? group : [])
    this.previousCount = uncommittedCount
    for (const task of runningTasks) {
      if (!postponed.has(task)) task.commitTimer.backlogSeenMs = Number.NEGATIVE_INFINITY
      else if (hasProgressed) task.commitTimer.backlogSeenMs = nowMs
    }
  }
}
