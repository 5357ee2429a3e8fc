import { sleep } from '#common'
import type { Writer } from '#kafka'
import type { CommitSchedule } from '../commit/commit-schedule.ts'
import type { Committer } from '../commit/committer.ts'
import type { OffsetRenewer } from '../commit/offset-renewer.ts'
import type { RuntimeContext } from '../tasks/runtime-context.ts'
import type { TaskManager } from '../tasks/task-manager.ts'
import type { WatermarkSampler } from '../tasks/watermark-sampler.ts'
import type { FailurePolicy } from './failure-policy.ts'
import type { LivenessMonitor } from './liveness-monitor.ts'

const MIN_IDLE_MS = 10

/** The components that the work loop calls. */
export interface WorkLoopComponents {
  readonly taskManager: TaskManager
  readonly schedule: CommitSchedule
  readonly committer: Committer
  readonly offsetRenewer: OffsetRenewer
  readonly failurePolicy: FailurePolicy
  readonly liveness: LivenessMonitor
  /** One for each sub-topology that reads a repartition topic. */
  readonly samplers: readonly WatermarkSampler[]
}

/**
 * The single loop that processes, commits and revokes tasks. Its steps are sequential, so no rebalance completes and
 * no task starts during a commit.
 */
export class WorkLoop {
  private readonly context: RuntimeContext
  private readonly components: WorkLoopComponents
  private yieldsToEventLoop = false
  private awaitedWriter: Writer | undefined

  constructor(context: RuntimeContext, components: WorkLoopComponents) {
    this.context = context
    this.components = components
  }

  /** Never resolves. Rejects with the signal's reason, or with the error that stops the instance. */
  async run(): Promise<never> {
    const { wakeup, signal, onChange } = this.context
    const { taskManager, schedule, committer, offsetRenewer, failurePolicy, liveness } = this.components
    for (;;) {
      liveness.markBusy()
      wakeup.reset()
      signal.throwIfAborted()
      if (taskManager.hasFailedTasks) {
        await offsetRenewer.renewFailedTasks(taskManager.tasks)
        await failurePolicy.handleFailures(taskManager.tasks)
        onChange()
      } else if (taskManager.prepareRevocation()) await taskManager.completeRevocation()
      else if (offsetRenewer.idleMs <= 0) await offsetRenewer.renewIdleTasks(taskManager.tasks)
      else {
        const isBusy = this.runTimeSlice()
        if (taskManager.hasFailedTasks) continue
        const shouldCommit = schedule.markDueTasks(isBusy)
        if (shouldCommit) await committer.commitDrainedTasks()
        onChange()
        liveness.markIdle()
        await this.yieldControl(isBusy || shouldCommit)
      }
    }
  }

  /** Processes records and applies backpressure. Returns whether more work may be available immediately. */
  private runTimeSlice(): boolean {
    const { output, fetcher, isPaused } = this.context
    const { taskManager } = this.components
    taskManager.startTasks()
    if (isPaused()) return false
    const isBusy = taskManager.process()
    for (const sampler of this.components.samplers) sampler.scheduleSample()
    const hasCapacity = output.hasRoom()
    // Subscribe now: capacity that is freed before the loop idles would otherwise cause no wake-up.
    if (!hasCapacity) this.wakeOnCapacity(output.writer)
    fetcher.onTimeSliceEnd(!isBusy && hasCapacity)
    return isBusy
  }

  /**
   * Every second call yields for a full iteration of the event loop, which promises alone would starve. The other calls
   * end at a wake-up, so that records are processed as they are fetched, before the garbage collector promotes them.
   */
  private yieldControl(isBusy: boolean): Promise<void> {
    const { config, wakeup } = this.context
    this.yieldsToEventLoop = !this.yieldsToEventLoop
    if (this.yieldsToEventLoop) return sleep(config.clock, 0)
    return isBusy || this.components.taskManager.hasFailedTasks ? wakeup.wait(0) : this.waitForWork()
  }

  private async waitForWork(): Promise<void> {
    const { config, output, wakeup, isPaused } = this.context
    const { taskManager, schedule, offsetRenewer } = this.components
    const nowMs = config.clock.now()
    let waitMs = Math.max(Math.min(schedule.idleMs, offsetRenewer.idleMs), MIN_IDLE_MS)
    if (!output.hasRoom()) this.wakeOnCapacity(output.writer)
    else if (!isPaused()) for (const { wakeAtMs } of taskManager.tasks) waitMs = Math.min(waitMs, wakeAtMs - nowMs)
    await wakeup.wait(waitMs)
  }

  private wakeOnCapacity(writer: Writer): void {
    if (this.awaitedWriter === writer) return
    this.awaitedWriter = writer
    void writer.waitForRoom().then(() => {
      this.awaitedWriter = undefined
      this.context.wakeup.wake()
    })
  }
}
