import type { Logger } from '#common'
import { abortable, redactError, StoreCorruptedError, StreamsError, sleep, WakeupEvent } from '#common'
import type { Fetcher, FetchListener, OffsetLookups } from '#kafka'
import { createOutOfRangeError, isKafkaError } from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'
import type { ManagedStore } from '../../spi/store.ts'
import { createTaskId, type NodeCounters, type TaskOptions, type TaskOutput } from '../../task/options.ts'
import { Task } from '../../task/task.ts'
import type { GlobalStorePlan } from '../../topology/plan/plan-types.ts'
import { detectGrowthByMultiples } from '../kafka/earlier-growth.ts'
import { getAncestorPartitions } from '../kafka/partition-history.ts'
import type { TopicCatalog } from '../kafka/topic-catalog.ts'
import { requireCompleteAddedPartitions } from '../restore/added-partitions.ts'
import { ChangelogReader } from '../restore/changelog-reader.ts'
import { CheckpointSchedule } from '../state/checkpoint-schedule.ts'
import { LocalStore, type StoreResources } from '../state/local-store.ts'
import type { RestoreListener } from '../state/restore-progress.ts'
import { BarrierSampler } from './barrier-sampler.ts'
import type { RuntimeContext } from './runtime-context.ts'
import { createTaskConfig } from './task-config.ts'
import { MAX_RECORDS_PER_SLICE, TIME_SLICE_MS } from './time-slice.ts'

const RELOAD_DELAY_MS = 500

function rejectOutput(): never {
  throw new StreamsError('ILLEGAL_STATE', 'A global store writes to no topic.')
}

// With the tasks' shared output, a full producer queue would block the global store.
const NO_OUTPUT: TaskOutput = { partitionCount: rejectOutput, send: rejectOutput, hasRoom: () => true }

function createRecreatedError({ topic, store }: GlobalStorePlan): StreamsError {
  const message = `The topic "${topic}" of a global store was deleted and re-created. Restart the instance, to load the new one.`
  return new StreamsError('TOPIC_RECREATED', message, { topic, store: store.name })
}

/** The dependencies that all global stores of an instance share. */
export interface GlobalStoreDependencies extends Pick<RuntimeContext, 'admin' | 'member'> {
  readonly config: ResolvedConfig
  readonly catalog: TopicCatalog
  readonly offsets: OffsetLookups
  readonly fetcher: Fetcher
  readonly storeResources: StoreResources
  readonly globalStores: ReadonlyMap<string, ManagedStore>
  readonly stateDir: string | undefined
  readonly restoreListener: RestoreListener
  readonly signal: AbortSignal
}

/** Creates the plan of the task that updates a global store. */
export function createGlobalTaskPlan({ source, processor, store }: GlobalStorePlan): TaskOptions['plan'] {
  return { nodes: [source, { ...processor, stores: [store.name] }], stores: [store] }
}

/** Keeps one global store up to date. It commits on its own schedule, independently of transactions and rebalances. */
export class GlobalStore {
  private readonly plan: GlobalStorePlan
  private readonly dependencies: GlobalStoreDependencies
  readonly store: LocalStore
  readonly counters = new Map<string, NodeCounters>()
  private loaded = false
  private updateTask: Task | undefined
  private readonly logger: Logger
  private readonly waker: WakeupEvent
  private topicId = ''
  /** Replaced whenever the task is. */
  private reader: ChangelogReader | undefined
  private readonly checkpoints: CheckpointSchedule
  /** Whether a full load of a grown topic has yet to pass its check. No checkpoint may let a later start skip that. */
  private isLoadUnverified = false

  constructor(plan: GlobalStorePlan, dependencies: GlobalStoreDependencies, onFailure: (error: Error) => void) {
    this.plan = plan
    this.dependencies = dependencies
    const { config, storeResources, signal } = dependencies
    this.logger = config.logger.child({ task: 'global' })
    this.checkpoints = new CheckpointSchedule(config)
    this.waker = new WakeupEvent(config.clock, signal)
    this.store = new LocalStore(plan.store, 'global', storeResources, {
      signal,
      logger: this.logger,
      // After the load, tasks read the store, so a failure must stop the instance.
      onFailure: (error) => (this.isLoaded ? onFailure(error) : this.task?.fail(error)),
    })
  }

  /** Whether the store has reached the end offsets that were fetched at startup. */
  get isLoaded(): boolean {
    return this.loaded
  }

  get task(): Task | undefined {
    return this.updateTask
  }

  /** Never resolves. */
  async run(onLoaded: () => void): Promise<never> {
    const { config, signal } = this.dependencies
    for (;;) {
      try {
        await this.consumeTopic(onLoaded)
      } catch (error) {
        const canReload = error instanceof StoreCorruptedError || isKafkaError(error, 'retriable')
        if (signal.aborted || this.isLoaded || !canReload) throw error
        await this.closeProcessor(signal)
        await sleep(config.clock, RELOAD_DELAY_MS, signal)
        this.store.rollback()
      }
    }
  }

  /** Commits the store if its task is drained, and closes the processor and the store. */
  async close(abortSignal: AbortSignal): Promise<void> {
    try {
      if (this.task?.isDrained && !this.task.failure) this.save(this.task)
    } catch (err) {
      this.logger.error({ err: redactError(err), store: this.plan.store.name }, 'Could not save a global store')
    }
    await this.closeProcessor(abortSignal)
    this.store.close()
  }

  private async closeProcessor(abortSignal: AbortSignal): Promise<void> {
    try {
      await abortable(Promise.resolve(this.task?.close()), abortSignal)
    } catch (err) {
      this.logger.error({ err: redactError(err), store: this.plan.store.name }, 'A processor failed to close')
    }
  }

  /** Returns when the topic has gained partitions. */
  private async consumeTopic(onLoaded: () => void): Promise<void> {
    const { config, catalog, signal } = this.dependencies
    const task = await this.createTask()
    const samplerContext = { ...this.dependencies, wakeup: this.waker }
    const barrierSampler = new BarrierSampler(samplerContext, task.barriers, signal, (error) =>
      task.fail(error as Error),
    )
    const listener: FetchListener = {
      onBatch: (batch) => {
        if (batch.outOfRange) task.fail(createOutOfRangeError(batch, batch.position))
        else task.addBatch(batch)
        barrierSampler.sampleIfNeeded()
        this.waker.wake()
      },
      bufferedBytes: (partition) => task.getBufferedBytes(partition),
    }
    const starts = task.getProgress()
    this.dependencies.fetcher.assign(starts, listener)
    try {
      task.start()
      while (!task.isDrained || catalog.getTopicInfo(this.plan.topic)?.partitionCount === starts.length) {
        if (catalog.getTopicInfo(this.plan.topic)?.id !== this.topicId) throw createRecreatedError(this.plan)
        // An asynchronous processor with a backlog is drained only before a time slice.
        if (task.isDrained && !task.failure) this.onDrained(task, onLoaded)
        const processedCount = task.process(MAX_RECORDS_PER_SLICE, config.clock.now() + TIME_SLICE_MS)
        this.dependencies.fetcher.onTimeSliceEnd(processedCount === 0)
        if (task.failure) throw task.failure
        if (task.isDrained) this.onDrained(task, onLoaded)
        if (processedCount > 0) await sleep(config.clock, 0)
        else await this.waker.wait(Math.max(TIME_SLICE_MS, config.checkpointIntervalMs))
        signal.throwIfAborted()
      }
      if (task.failure) throw task.failure
      this.save(task)
      await task.close()
    } finally {
      this.dependencies.fetcher.unassign(listener)
    }
  }

  private async createTask(): Promise<Task> {
    const { config, catalog, stateDir, restoreListener, signal } = this.dependencies
    const { id, topic, source, store: storePlan } = this.plan
    const info = catalog.getTopicInfo(topic)!
    const partitions = Array.from({ length: info.partitionCount }, (_, partition) => partition)
    const reader = new ChangelogReader(this.dependencies, { store: this.store, partitions, signal })
    const bounds = await reader.fetchBounds()
    const hasCheckpoint = reader.seek(bounds, { changelogId: info.id, isInUse: this.isLoaded })
    const ranges = reader.offsets.map((start, partition) => ({ topic, partition, start, end: bounds.ends[partition]! }))
    // Without growth to multiples, a fixed order of partitions would let older records overwrite newer ones.
    const hasGrown = !this.isLoaded && (await detectGrowthByMultiples(this.dependencies.fetcher, ranges, signal))
    const inputs = reader.offsets.map((offset, partition) => {
      const ancestors = hasGrown
        ? getAncestorPartitions(partition, [1, info.partitionCount])
        : catalog.getAncestors(topic, partition)
      const loadEndOffset = this.isLoaded ? undefined : bounds.ends[partition]
      return { topic, partition, source, offset, ancestors, loadEndOffset }
    })
    const isAdded = (partition: number): boolean => catalog.getAncestors(topic, partition).length > 0
    const canLoseTombstones = catalog.settings.getTombstoneRetentionMs(topic) !== Number.POSITIVE_INFINITY
    this.isLoadUnverified =
      !hasCheckpoint && !this.isLoaded && canLoseTombstones && !this.store.allowsExpiry && partitions.some(isAdded)
    this.topicId = info.id
    this.reader = reader
    if (!this.isLoaded) {
      const restoreRanges = inputs.map(({ partition, offset }) => ({
        topic,
        partition,
        startOffset: offset,
        endOffset: bounds.ends[partition]!,
      }))
      this.store.beginRestore(restoreRanges, restoreListener)
    }
    this.updateTask = new Task({
      id: createTaskId(id, 0),
      inputs,
      global: true,
      counters: this.counters,
      stateDir,
      config: createTaskConfig(config),
      output: NO_OUTPUT,
      plan: createGlobalTaskPlan(this.plan),
      stores: new Map([[storePlan.name, this.store.managed]]),
      globalStores: this.dependencies.globalStores,
      wake: this.waker.wake,
    })
    // Producers can still be switching to a partition that is known to be added, so only such a barrier keeps sampling.
    for (const barrier of this.updateTask.barriers) if (!isAdded(barrier.partition)) barrier.releaseAt(bounds.ends)
    await abortable(Promise.resolve(this.updateTask.prepare()), signal)
    return this.updateTask
  }

  private onDrained(task: Task, onLoaded: () => void): void {
    if (!this.isLoaded) {
      const { restores } = this.store
      for (const { partition, offset, takenRecords } of task.getProgress()) {
        const reporter = restores[partition]!
        if (!reporter.isDone) reporter.advance(offset, takenRecords - reporter.progress.restoredRecords)
      }
      if (restores.every(({ isDone }) => isDone)) {
        if (this.isLoadUnverified) this.verifyLoad(task)
        this.loaded = true
        this.reader!.markCaughtUp()
        this.save(task)
        for (const reporter of restores) reporter.end()
        onLoaded()
      }
    }
    if (this.checkpoints.isDue()) {
      task.expire()
      if (task.hasProgressed || this.store.managed.isDirty() || this.store.isStale()) this.save(task)
    }
  }

  private verifyLoad(task: Task): void {
    const partitions = task.getProgress().map(({ topic, partition, offset, takenRecords }) => ({
      partition,
      offset,
      recordCount: takenRecords,
      ancestors: this.dependencies.catalog.getAncestors(topic, partition),
    }))
    requireCompleteAddedPartitions(this.plan.store, partitions)
    this.isLoadUnverified = false
  }

  private save(task: Task): void {
    if (this.isLoadUnverified) return
    const progress = task.getProgress()
    const reader = this.reader!
    if (progress.every(({ lag }) => lag === 0)) reader.markCaughtUp()
    task.markCommitted()
    const partitionOffsets = progress.map(({ offset }) => offset)
    this.checkpoints.save(() => reader.saveCheckpoint(0, partitionOffsets))
  }
}
