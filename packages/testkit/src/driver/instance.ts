import { monotonicNow } from '#common'
import {
  createGlobalTaskPlan,
  createTaskId,
  getTaskPartitions,
  type SourcePlan,
  type StorePlan,
  type TopologyPlan,
  UpstreamTracker,
} from '#core/internal'
import type { ManagedStore } from '#core/spi'
import { TestkitError } from '../errors.ts'
import { DrivenTask, type DriverContext, type TaskSpec } from './driven-task.ts'
import type { Steps } from './scheduler.ts'
import { TaskTopics } from './task-topics.ts'
import type { PipedRecord } from './test-input-topic.ts'

/** The maximum number of output records that the topology's own sources may consume in one test step. */
const MAX_LOOPED_RECORDS = 200_000

const createRange = (count: number): number[] => Array.from({ length: count }, (_, index) => index)

/** The task and global stores of a plan. */
export function getStorePlans(plan: TopologyPlan): StorePlan[] {
  return [...plan.subtopologies.flatMap(({ stores }) => stores), ...plan.globalStores.map(({ store }) => store)]
}

/** One run of the application in the driver, from a start until a restart or close. It runs all tasks. */
export class Instance {
  readonly topics: TaskTopics
  /** Global tasks first. */
  readonly tasks: readonly DrivenTask[]
  /** Once set, no task runs and uncommitted work is discarded. */
  failure: { readonly error: unknown } | undefined
  /** Whether a pattern matches a topic that the tasks do not read yet, which requires recreating them. */
  hasNewInput = false
  private readonly context: DriverContext
  private readonly globalStores = new Map<string, ManagedStore>()
  /** By topic, then by partition. */
  private readonly readers = new Map<string, DrivenTask[]>()
  private readonly seenTopics: Set<string>
  private readonly tracker: UpstreamTracker
  private stopped = false
  private loopedRecords = 0

  constructor(plan: TopologyPlan, context: DriverContext) {
    this.context = context
    this.topics = new TaskTopics(plan, context.logs)
    const inputs = plan.subtopologies.flatMap((subtopology) => this.topics.getSourceTopics(subtopology))
    const getSourceTopics = (source: SourcePlan) =>
      inputs
        .filter((input) => input.source === source)
        .map(({ topic }) => ({ topic, partitionCount: context.logs.getPartitionCount(topic) }))
    this.tracker = new UpstreamTracker(plan, getSourceTopics, context.config.userConfig.inputIdleMs)
    this.seenTopics = new Set(context.logs.getTopicNames())
    this.tasks = [...this.createGlobalSpecs(), ...this.createTaskSpecs()].map((spec) => new DrivenTask(spec, context))
    for (const task of this.tasks) {
      for (const { topic, partition } of task.spec.inputs) {
        if (!this.readers.has(topic)) this.readers.set(topic, [])
        this.readers.get(topic)![partition] = task
      }
    }
  }

  get isIdle(): boolean {
    return this.stopped || this.tasks.every((task) => task.isIdle)
  }

  *start(): Steps {
    try {
      for (const task of this.tasks) {
        task.openStores()
        if (task.spec.global) for (const [name, store] of task.stores) this.globalStores.set(name, store)
      }
      for (const task of this.tasks) {
        yield* task.start()
        if (task.spec.global) yield* this.runUntilIdle()
      }
    } catch (error) {
      throw this.fail(error)
    }
    this.run()
  }

  /** Runs the tasks until each is done or waits for a promise. */
  run(): void {
    if (this.stopped) return
    try {
      // Everything is committed once no task has work, so a sample then gives the watermarks of a caught-up application.
      for (let isSampled = false; ; isSampled = true) {
        const didWork = this.runTasks()
        if (didWork === undefined || (isSampled && !didWork)) return
        if (!this.tasks.some(({ upstream }) => upstream?.demand)) return
        this.sampleUpstream()
      }
    } catch (error) {
      throw this.fail(error)
    }
  }

  *runUntilIdle(): Steps {
    for (this.run(); !this.isIdle; this.run()) yield
  }

  /** Creates the topic if it is new. */
  registerTopic(topic: string): void {
    if (this.seenTopics.has(topic)) return
    this.hasNewInput ||= this.topics.isInput(topic)
    this.seenTopics.add(topic)
    this.context.logs.getPartitionCount(topic)
  }

  pipe(piped: PipedRecord): void {
    const record = this.context.logs.append(piped)
    this.loopedRecords = 0
    this.readers.get(record.topic)?.[record.partition]?.receive(record)
    this.run()
  }

  noteWallClockMoved(): void {
    this.loopedRecords = 0
    this.sampleUpstream()
    for (const task of this.tasks) task.onWallClockAdvanced()
  }

  /** Closes every processor, even if one throws, and returns the errors. Calls in flight are abandoned. */
  *stop(): Steps<unknown[]> {
    this.halt()
    const errors: unknown[] = []
    const globalLast = this.tasks.toSorted((a, b) => Number(a.spec.global) - Number(b.spec.global))
    for (const task of globalLast) {
      try {
        const closing = task.close()
        if (closing) yield closing
      } catch (error) {
        errors.push(error)
      }
    }
    return errors
  }

  halt(): void {
    this.stopped = true
    for (const task of this.tasks) task.halt()
  }

  /** Returns whether any task did work, or undefined if a global store's task is waiting for a promise. */
  private runTasks(): boolean | undefined {
    for (let hasWorked = false; ; hasWorked = true) {
      let didWork = false
      for (const task of this.tasks) {
        if (task.run()) didWork = true
        // A record that is piped after an update of a global store must see it.
        if (task.spec.global && !task.isIdle) return undefined
      }
      if (!didWork) return hasWorked
    }
  }

  /** Does what the runtime's sampler does, with the driver's logs. */
  private sampleUpstream(): void {
    const { logs, config } = this.context
    const tasks = this.tasks.filter(({ upstream }) => upstream)
    const topics = new Set(tasks.flatMap(({ upstream }) => upstream!.topics))
    const sample = this.tracker.startSample(topics, monotonicNow(config.clock))
    const progressByTopic = sample.complete(
      sample.partitions.map((partition) => logs.getCommittedOffset(partition)),
      sample.partitions.map((partition) => logs.getRecords(partition).length),
    )
    for (const task of tasks) {
      task.upstream!.onSampleStart(sample)
      task.upstream!.onSampleComplete(progressByTopic)
      task.onSampleComplete()
    }
  }

  private fail(error: unknown): unknown {
    this.failure ??= { error }
    this.halt()
    return error
  }

  private readonly publish = (output: PipedRecord): void => {
    const record = this.context.logs.appendOutput(output)
    this.registerTopic(record.topic)
    const reader = this.readers.get(record.topic)?.[record.partition]
    if (reader && ++this.loopedRecords > MAX_LOOPED_RECORDS) {
      const message = `One step fed more than ${MAX_LOOPED_RECORDS} records back into the topology. Check it for an endless loop.`
      throw new TestkitError('ENDLESS_LOOP', message, { topic: record.topic })
    }
    reader?.receive(record)
  }

  private createGlobalSpecs(): TaskSpec[] {
    return this.topics.plan.globalStores.map((plan) => ({
      id: createTaskId(plan.id, 0),
      plan: createGlobalTaskPlan(plan),
      inputs: createRange(this.context.logs.getPartitionCount(plan.topic)).map((partition) => ({
        source: plan.source,
        topic: plan.topic,
        partition,
      })),
      global: true,
      globalStores: this.globalStores,
      publish: this.publish,
    }))
  }

  private createTaskSpecs(): TaskSpec[] {
    return this.topics.plan.subtopologies.flatMap((plan) => {
      const topics = this.topics.getSourceTopics(plan)
      const taskCount = this.topics.getTaskCount(plan)
      return createRange(taskCount).map((partition) => ({
        id: createTaskId(plan.id, partition),
        plan,
        inputs: topics.flatMap((input) =>
          getTaskPartitions(partition, taskCount, this.context.logs.getPartitionCount(input.topic)).map(
            (partition) => ({ ...input, partition }),
          ),
        ),
        global: false,
        globalStores: this.globalStores,
        publish: this.publish,
      }))
    })
  }
}
