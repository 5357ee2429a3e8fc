import { type DurationMetrics, DurationRecorder, monotonicNow } from '#common'
import type { CommittedOffset } from '#kafka'
import type { RuntimeContext } from '../tasks/runtime-context.ts'
import type { StreamTask } from '../tasks/stream-task.ts'
import type { TaskManager } from '../tasks/task-manager.ts'
import { ChangelogEndOffsets } from './changelog-end-offsets.ts'
import { commitTasks } from './commit.ts'
import type { CommitSchedule } from './commit-schedule.ts'
import { RepartitionPurger } from './repartition-purger.ts'

/** The durations and the failure count of an instance's commits. */
export interface CommitStatistics {
  readonly commits: DurationMetrics
  readonly commitWaits: DurationMetrics
  readonly failedCommits: number
}

/** Selects the tasks of each commit. Tasks with calls in flight are excluded until they are drained. */
export class Committer {
  private readonly context: RuntimeContext
  private readonly taskManager: TaskManager
  private readonly schedule: CommitSchedule
  private readonly changelogEndOffsets: ChangelogEndOffsets
  private readonly purger: RepartitionPurger
  private readonly durations = new DurationRecorder()
  private readonly waits = new DurationRecorder()
  private failureCount = 0

  constructor(context: RuntimeContext, taskManager: TaskManager, schedule: CommitSchedule) {
    const { config, admin, catalog, signal } = context
    this.context = context
    this.taskManager = taskManager
    this.schedule = schedule
    this.changelogEndOffsets = new ChangelogEndOffsets(config, admin, signal)
    this.purger = new RepartitionPurger(config, admin, catalog)
  }

  getStatistics(): CommitStatistics {
    return {
      commits: this.durations.getSummary(),
      commitWaits: this.waits.getSummary(),
      failedCommits: this.failureCount,
    }
  }

  /** Commits the drained tasks: each isolated task separately, and all others together. Stops at the first failure. */
  async commitDrainedTasks(): Promise<void> {
    const { taskManager } = this
    const drained = this.selectTasks()
    const isolated = drained.filter(({ isIsolated, output }) => isIsolated && output.canBuffer)
    for (const group of [drained.filter((task) => !isolated.includes(task)), ...isolated.map((task) => [task])]) {
      if (taskManager.runningTasks.some(({ failure }) => failure)) break
      await this.commitGroup(group)
    }
    for (const task of taskManager.runningTasks) task.runOrFail(() => task.output.resume())
  }

  /** Runs the expiry of the drained tasks, and returns them. Returns none if only postponed tasks have work to commit. */
  private selectTasks(): StreamTask[] {
    const drained = this.taskManager.tasks.filter((task) => task.acceptsCommits && task.isDrained)
    const postponed = drained.filter(({ commitTimer }) => commitTimer.isPostponed)
    const others = drained.filter(({ commitTimer }) => !commitTimer.isPostponed)
    for (const task of others) task.runOrFail(() => task.expireEntries())
    if (postponed.length > 0 && !others.some((task) => task.failure || task.isCommitNeeded())) {
      for (const { commitTimer } of others) commitTimer.onCommit(0)
      return []
    }
    for (const task of postponed) task.runOrFail(() => task.expireEntries())
    return drained
  }

  private async commitGroup(group: readonly StreamTask[]): Promise<void> {
    const { config, transaction, signal } = this.context
    const startedMs = monotonicNow(config.clock)
    const tasks = group.filter((task) => task.isCommitNeeded())
    if (tasks.length > 0) {
      for (const { output } of this.taskManager.runningTasks) output.suspend()
      const offsets = await transaction.runExclusively(() => this.commitOrFail(tasks))
      signal.throwIfAborted()
      if (offsets.length === 0) {
        this.failureCount++
        return
      }
      this.durations.add(monotonicNow(config.clock) - startedMs)
      this.waits.add(Math.max(...tasks.map(({ commitTimer }) => commitTimer.waitedMs)))
      this.schedule.onCommit(monotonicNow(config.clock) - startedMs)
      this.purger.onCommit(offsets)
    } else this.purger.onCommit([])
    for (const { commitTimer } of group) commitTimer.onCommit(monotonicNow(config.clock) - startedMs)
  }

  private async commitOrFail(tasks: readonly StreamTask[]): Promise<CommittedOffset[]> {
    const { output, transaction, signal } = this.context
    try {
      const hasSenders = this.taskManager.runningTasks.some(({ hasSentOutput }) => hasSentOutput)
      // Without a sender, failed sends belong to tasks that were rolled back or closed, and will be repeated.
      if (!hasSenders && output.hasFailures()) await transaction.discardFailures()
      return await commitTasks(this.context, this.changelogEndOffsets, tasks)
    } catch (error) {
      signal.throwIfAborted()
      for (const task of this.taskManager.runningTasks) {
        if (task.isInTransaction || tasks.includes(task)) task.fail(error)
      }
      return []
    }
  }
}
