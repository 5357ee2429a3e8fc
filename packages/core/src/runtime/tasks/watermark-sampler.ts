import type { Timer } from '#common'
import { getErrorMessage, monotonicNow } from '#common'
import type { TopicPartition } from '#kafka'
import { UpstreamTracker } from '../../task/time/upstream-tracker.ts'
import type { SampleDemand, UpstreamWatermarks } from '../../task/time/upstream-watermarks.ts'
import type { SourcePlan, SubtopologyPlan, TopologyPlan } from '../../topology/plan/plan-types.ts'
import type { RuntimeContext } from './runtime-context.ts'
import type { StreamTask } from './stream-task.ts'
import type { TaskManager } from './task-manager.ts'

/** The time from the end of one sample to the start of the next. */
const INTERVALS_MS: Readonly<Record<SampleDemand, number>> = { record: 20, clock: 200 }
// While no offset changes, the interval grows with the time since the last change, up to this factor.
const MAX_BACKOFF_FACTOR = 5
const BACKOFF_STEP_MS = 1000
const WARNING_INTERVAL_MS = 60_000

/**
 * Samples the progress of upstream tasks for an instance's tasks of one sub-topology, so an unreachable partition does not
 * fail the samples of a sub-topology that does not depend on it. It sends requests only while a task needs them.
 */
export class WatermarkSampler {
  private readonly subtopology: SubtopologyPlan
  private readonly context: RuntimeContext
  private readonly taskManager: TaskManager
  private readonly tracker: UpstreamTracker
  private timer: Timer | undefined
  private dueMs = Number.POSITIVE_INFINITY
  private isSampling = false
  private endedAtMs = Number.NEGATIVE_INFINITY
  private changedAtMs = Number.NEGATIVE_INFINITY
  private warnedAtMs = Number.NEGATIVE_INFINITY
  private offsetSum = -1

  constructor(plan: TopologyPlan, subtopology: SubtopologyPlan, context: RuntimeContext, taskManager: TaskManager) {
    const { catalog, config, signal } = context
    const getSourceTopics = (source: SourcePlan) => {
      const reader = plan.subtopologies.find(({ sources }) => sources.includes(source))!
      return catalog
        .getSourceTopics(reader)
        .filter((input) => input.source === source)
        .map((input) => ({ ...input, topicId: catalog.getTopicInfo(input.topic)?.id }))
    }
    this.subtopology = subtopology
    this.context = context
    this.taskManager = taskManager
    this.tracker = new UpstreamTracker(plan, getSourceTopics, config.userConfig.inputIdleMs)
    signal.addEventListener('abort', () => this.timer?.cancel(), { once: true })
  }

  /** Schedules the next sample if a task needs one. Call it after each time slice. */
  scheduleSample(): void {
    if (this.isSampling) return
    let intervalMs = Number.POSITIVE_INFINITY
    for (const task of this.taskManager.tasks) {
      const demand = this.getUpstream(task)?.demand
      if (demand) intervalMs = Math.min(intervalMs, INTERVALS_MS[demand])
    }
    if (intervalMs === Number.POSITIVE_INFINITY) return
    const { clock } = this.context.config
    const backoffFactor = Math.min(MAX_BACKOFF_FACTOR, 1 + (this.endedAtMs - this.changedAtMs || 0) / BACKOFF_STEP_MS)
    const dueMs = this.endedAtMs + intervalMs * backoffFactor
    if (dueMs >= this.dueMs) return
    this.timer?.cancel()
    this.dueMs = dueMs
    this.timer = clock.setTimer(() => void this.runSample(), Math.max(0, Math.ceil(dueMs - monotonicNow(clock))))
  }

  private getUpstream(task: StreamTask): UpstreamWatermarks | undefined {
    return task.plan === this.subtopology ? task.processor?.upstream : undefined
  }

  private async runSample(): Promise<void> {
    const { config, signal, wakeup } = this.context
    this.isSampling = true
    try {
      await this.sample(this.taskManager.tasks.flatMap((task) => this.getUpstream(task) ?? []))
    } catch (error) {
      if (!signal.aborted) this.onFailure(error)
    }
    this.isSampling = false
    this.dueMs = Number.POSITIVE_INFINITY
    this.endedAtMs = monotonicNow(config.clock)
    wakeup.wake()
  }

  private async sample(tasks: readonly UpstreamWatermarks[]): Promise<void> {
    const { config, admin, member } = this.context
    if (tasks.length === 0) return
    const sample = this.tracker.startSample(new Set(tasks.flatMap(({ topics }) => topics)), monotonicNow(config.clock))
    for (const task of tasks) task.onSampleStart(sample)
    const partitions: readonly TopicPartition[] = sample.partitions
    const commits = await (admin.lastCommittedOffsets?.(config.applicationId, partitions) ??
      member.get().committed(partitions))
    // The last stable offset would hide the backlog behind an open transaction.
    const endOffsets = await admin.endOffsets(partitions, 'uncommitted')
    if (await this.hasUnknownPartitions(partitions)) return this.context.refreshTopics()
    const progressByTopic = sample.complete(commits, endOffsets)
    for (const task of tasks) task.onSampleComplete(progressByTopic)
    const offsetSum = endOffsets.reduce((sum, endOffset, index) => sum + endOffset + (commits[index]?.offset ?? 0), 0)
    if (offsetSum !== this.offsetSum) this.changedAtMs = monotonicNow(config.clock)
    this.offsetSum = offsetSum
  }

  /** Whether a source topic has gained a partition, whose backlog a sample of `partitions` would not cover. */
  private async hasUnknownPartitions(partitions: readonly TopicPartition[]): Promise<boolean> {
    const { admin, catalog } = this.context
    const sampled = Map.groupBy(
      partitions.filter(({ topic }) => !catalog.isRepartition(topic)),
      ({ topic }) => topic,
    )
    if (sampled.size === 0) return false
    const topics = await admin.describeTopics([...sampled.keys()])
    return topics.values().some(({ name, partitionCount }) => partitionCount > sampled.get(name)!.length)
  }

  /** A failed sample only delays the watermarks, and the tasks that read the affected topics report their own errors. */
  private onFailure(error: unknown): void {
    const { config, refreshTopics } = this.context
    const nowMs = monotonicNow(config.clock)
    if (nowMs - this.warnedAtMs < WARNING_INTERVAL_MS) return
    this.warnedAtMs = nowMs
    // A topic that a pattern matched may have been deleted.
    refreshTopics()
    config.logger.warn(
      { cause: getErrorMessage(error) },
      'Could not read the offsets of upstream tasks. Windows and joins behind a repartition wait until that succeeds.',
    )
  }
}
