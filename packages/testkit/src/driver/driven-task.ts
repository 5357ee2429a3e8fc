import { Fifo, RecordHeaders } from '#common'
import type { StateStore, TaskId } from '#core'
import {
  getResetTarget,
  type LocalStore,
  type NodeCounters,
  type ResolvedConfig,
  type StorePlan,
  type SubtopologyPlan,
  Task,
  type TaskInput,
  type TaskOutput,
  type UpstreamWatermarks,
} from '#core/internal'
import type { ManagedStore } from '#core/spi'
import { copyBytes } from './copy-bytes.ts'
import type { Disk } from './disk.ts'
import type { Steps } from './scheduler.ts'
import type { SourceTopic } from './task-topics.ts'
import type { PipedRecord } from './test-input-topic.ts'
import type { LoggedRecord, TopicLogs } from './topic-logs.ts'

/** The state shared by all tasks of a driver. It persists across restarts. */
export interface DriverContext {
  readonly config: ResolvedConfig
  readonly logs: TopicLogs
  readonly disk: Disk
  readonly counters: Map<string, NodeCounters>
  readonly wake: () => void
}

/** The plan, inputs and output of one task. */
export interface TaskSpec {
  readonly id: TaskId
  readonly plan: Pick<SubtopologyPlan, 'nodes' | 'stores'>
  readonly inputs: readonly (SourceTopic & { readonly partition: number })[]
  readonly global: boolean
  readonly globalStores: ReadonlyMap<string, ManagedStore>
  readonly publish: (record: PipedRecord) => void
}

interface RestoreRange {
  readonly log: readonly LoggedRecord[]
  readonly start: number
  readonly target: number
  readonly end: number
}

/** A test can write to a source-backed store, and no changelog records that write. */
const isSourceBackedAndDirty = ({ plan, managed }: LocalStore): boolean =>
  plan.backing === 'source' && managed.isDirty()

/** Runs a production task without the runtime: restores its stores, adds one record at a time, and commits. */
export class DrivenTask {
  readonly spec: TaskSpec
  readonly stores = new Map<string, ManagedStore>()
  private readonly localStores: LocalStore[] = []
  private readonly context: DriverContext
  private task: Task | undefined
  private started = false
  private storeFailure: Error | undefined
  private readonly inputQueue = new Fifo<LoggedRecord>()
  /** Under exactly-once, output is buffered here until the commit. */
  private readonly uncommitted: PipedRecord[] = []
  /** Whether the task may have new work. Skipping the other tasks keeps a step fast when there are many. */
  private hasPendingWork = true
  private tickIsDue = false
  private commitIsDue = true

  constructor(spec: TaskSpec, context: DriverContext) {
    this.spec = spec
    this.context = context
  }

  /** Whether no call is in flight, so that the task has no work until the next test command. */
  get isIdle(): boolean {
    return !this.task || (this.task.isDrained && !this.task.isWaitingForSerde)
  }

  /** Undefined unless the task has started and reads a repartition topic. */
  get upstream(): UpstreamWatermarks | undefined {
    return this.started ? this.task!.upstream : undefined
  }

  openStores(): void {
    const { spec, context } = this
    for (const plan of spec.plan.stores) {
      const store = context.disk.open(plan, spec.id.partition, (error) => this.onStoreFailure(error))
      this.localStores.push(store)
      this.stores.set(plan.name, store.managed)
    }
    // An error that a store reported while opening has been recovered from or thrown.
    this.storeFailure = undefined
  }

  *start(): Steps {
    const { spec, context } = this
    if (!spec.global) for (const store of this.localStores) yield* this.restore(store)
    const inputs = spec.inputs.map((input) => this.resolveStartOffset(input))
    const { id, plan, global, globalStores } = spec
    const { config, counters } = context
    const wake = (): void => {
      this.hasPendingWork = true
      context.wake()
    }
    const shared = { id, plan, global, globalStores, config, counters, wake }
    const task = new Task({
      ...shared,
      inputs,
      stores: this.stores,
      output: this.createOutput(),
      stateDir: context.disk.directory,
    })
    this.task = task
    const preparing = task.prepare()
    if (preparing) yield preparing

    for (const input of inputs) task.addBatch({ ...input, records: [], position: input.offset, lag: 0 })
    const backlog = inputs.flatMap((input) => context.logs.getRecords(input).slice(input.offset))
    for (const record of backlog.sort((a, b) => a.sequence - b.sequence)) this.inputQueue.push(record)
    this.started = true
    task.start()
    this.throwIfFailed()
  }

  /** Queues `record`. Records that arrive before `start` are read from the log instead. */
  receive(record: LoggedRecord): void {
    if (this.started) this.inputQueue.push(record)
    this.hasPendingWork = true
  }

  onSampleComplete(): void {
    this.hasPendingWork = true
  }

  onWallClockAdvanced(): void {
    this.hasPendingWork = true
    this.tickIsDue = true
    this.commitIsDue = true
  }

  /** Performs all work that can complete synchronously. Returns whether any work was done. */
  run(): boolean {
    if (!this.started || !this.hasPendingWork) return false
    let didWork = false
    while (this.step(this.task!)) didWork = true
    this.hasPendingWork = false
    // A batch includes the records that the test pipes before its next await, and does not wait for the clock.
    if (!this.task!.isDrained) queueMicrotask(() => this.task!.flushBatches())
    return didWork
  }

  /** Returns a view of the store for tests, which is always writable. */
  createStoreView(name: string): StateStore {
    const streamTimeMs = (): number => this.task?.streamTimeMs ?? -1
    return this.stores.get(name)!.view({
      get timestamp() {
        return Math.max(0, streamTimeMs())
      },
      get streamTimeMs() {
        return streamTimeMs()
      },
      headers: RecordHeaders.empty,
      assertWritable: () => {
        this.hasPendingWork = true
      },
    })
  }

  /** Saves all stores, as a clean shutdown does. The task must be idle. */
  saveStores(): void {
    for (const store of this.localStores) this.saveStore(store)
  }

  halt(): void {
    this.task?.halt()
  }

  close(): void | Promise<void> {
    return this.task?.close()
  }

  private step(task: Task): boolean {
    task.process(0)
    this.throwIfFailed()
    if (task.isDrained && this.tickIsDue) {
      this.tickIsDue = false
      task.tickWallClock()
      return true
    }
    if (task.isDrained && (this.commitIsDue || task.hasProgressed || this.hasUncommittedWrites())) {
      this.commit(task)
      return true
    }
    if (task.process(1) > 0) return true
    this.throwIfFailed()
    return this.addNextRecord(task) || (task.isDrained && task.hasProgressed)
  }

  /** Adds one record at a time, so that records are processed in piping order instead of timestamp order. */
  private addNextRecord(task: Task): boolean {
    if (this.inputQueue.length === 0) return false
    if (!this.isIdle && this.spec.inputs.some((input) => task.getBufferedBytes(input) > 0)) return false
    const records = [this.inputQueue.shift()!]
    const { topic, partition, offset } = records[0]!
    task.addBatch({ topic, partition, records, position: offset + 1, lag: 0 })
    return true
  }

  private commit(task: Task): void {
    const { spec, context } = this
    task.expire()
    task.drainChangelogs()
    this.throwIfFailed()
    for (const record of this.uncommitted.splice(0)) spec.publish(record)
    const offsets = task.getOffsets()
    task.markCommitted()
    this.commitIsDue = false
    if (!spec.global) context.logs.commit(offsets)
    // As in production, a store with a changelog need not be saved at every commit.
    for (const store of this.localStores) if (store.plan.backing !== 'changelog') this.saveStore(store)
  }

  private saveStore(store: LocalStore): void {
    const { plan } = store
    const caughtUpAtMs = this.context.config.clock.now()
    const targets = this.getRestoreRanges(plan).map(({ target }) => target)
    const checkpoint = { changelogId: plan.topic, offset: targets[0] ?? 0, caughtUpAtMs }
    const taskOffsets = targets.length > 1 ? targets : undefined
    const partitionOffsets = this.spec.global ? this.task!.getOffsets().map(({ offset }) => offset) : taskOffsets
    store.save(partitionOffsets ? { ...checkpoint, partitionOffsets } : checkpoint)
  }

  private *restore(store: LocalStore): Steps {
    const { plan, managed } = store
    if (plan.backing === 'none') return
    const ranges = this.getRestoreRanges(plan)
    const checkpoint = store.validateCheckpoint(plan.topic, ranges)
    const savedOffsets = checkpoint?.partitionOffsets ?? [checkpoint?.offset]
    const records = ranges.flatMap(({ log, target }, index) => log.slice(savedOffsets[index] ?? 0, target))
    if (records.length === 0) return
    const ready = managed.ready(records)
    if (ready) yield ready
    managed.restore(records)
  }

  /** Returns the logs that a store is restored from. For a source-backed store, `target` is the committed offset. */
  private getRestoreRanges({ backing, topic }: StorePlan): RestoreRange[] {
    const { logs } = this.context
    const { id, inputs } = this.spec
    const partitions =
      backing === 'changelog' ? [{ topic, partition: id.partition }] : inputs.filter((input) => input.topic === topic)
    return partitions.map((partition) => {
      const log = logs.getRecords(partition)
      const target = backing === 'changelog' ? log.length : (logs.getCommittedOffset(partition)?.offset ?? 0)
      return { log, start: 0, target, end: log.length }
    })
  }

  private resolveStartOffset(input: TaskSpec['inputs'][number]): TaskInput {
    const { logs, config } = this.context
    if (this.spec.global) {
      const [store] = this.stores.values()
      return { ...input, offset: store!.checkpoint()?.partitionOffsets?.[input.partition] ?? 0 }
    }
    const committed = logs.getCommittedOffset(input)
    if (committed) return { ...input, ...committed }
    const reset = getResetTarget(input.source, config)
    // A test has no way to set an offset, so 'none' could never start.
    if (reset === 'earliest' || reset === 'none') return { ...input, offset: 0 }
    const fromMs = reset === 'latest' ? Number.POSITIVE_INFINITY : reset
    const records = logs.getRecords(input)
    return { ...input, offset: records.find(({ timestamp }) => timestamp >= fromMs)?.offset ?? records.length }
  }

  private createOutput(): TaskOutput {
    const { logs, config } = this.context
    return {
      hasRoom: () => true,
      partitionCount: (topic) => logs.getPartitionCount(topic),
      send: (topic, requestedPartition, key, value, timestamp, headers) => {
        const partition = requestedPartition < 0 ? undefined : requestedPartition
        const record = { topic, partition, key: copyBytes(key), value: copyBytes(value), timestamp, headers }
        if (config.exactlyOnce) this.uncommitted.push(record)
        else this.spec.publish(record)
      },
    }
  }

  private hasUncommittedWrites(): boolean {
    return this.localStores.some((store) => store.hasUncommittedWrites() || isSourceBackedAndDirty(store))
  }

  private onStoreFailure(error: Error): void {
    this.storeFailure ??= error
    this.task?.fail(error)
  }

  private throwIfFailed(): void {
    const failure = this.task?.failure ?? this.storeFailure
    if (failure) throw failure
  }
}
