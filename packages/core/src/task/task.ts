import type { RecordMetadata } from '#common'
import { assert, monotonicNow } from '#common'
import type { CommittedOffset, PartitionBatch, PartitionOffset, TopicPartition } from '#kafka'
import { partitionKey } from '#kafka'
import type { StorePlan } from '../topology/plan/plan-types.ts'
import { drainChangelog } from './changelog-drain.ts'
import { logDrop } from './failures.ts'
import type { AncestorBarrier } from './input/ancestor-barrier.ts'
import { warnIfStreamTimeInFuture } from './input/event-time-resolver.ts'
import { InputQueue } from './input/input-queue.ts'
import { Inputs } from './input/inputs.ts'
import {
  decodeOffsetMetadata,
  encodeOffsetMetadata,
  INHERITED_STREAM_TIME,
  type OffsetMetadata,
} from './input/offset-metadata.ts'
import { TaskNodes } from './nodes/task-nodes.ts'
import type { TaskOptions } from './options.ts'
import { LATEST } from './order/position.ts'
import type { Origin } from './origin.ts'
import { Punctuations } from './punctuations.ts'
import { RollbackScope } from './rollback.ts'
import type { HotKeySketch } from './sampling/hot-keys.ts'
import { IDLE, SKIPPING } from './sampling/time-sampler.ts'
import { type IdleTracker, type Outage, runAll, TaskScope } from './scope.ts'
import type { UpstreamWatermarks } from './time/upstream-watermarks.ts'

// Reading the clock costs as much as a simple processor, so reads are skipped while the time does not advance.
const MAX_RECORDS_PER_CLOCK_READ = 8
// The interval at which a task checks whether an input has become idle.
const INPUT_TIME_INTERVAL_MS = 500

/** The part of the offset metadata that can change without a record. */
type UpstreamState = Pick<OffsetMetadata, 'holds' | 'hasDeferredWork' | 'upstream'>

function encodeUpstreamState({ holds, hasDeferredWork, upstream }: UpstreamState): string {
  return `${[...(holds ?? [])]} ${hasDeferredWork ?? false} ${upstream?.timeMs ?? -1} ${upstream?.blockedBy && partitionKey(upstream.blockedBy)}`
}

/** The offset and lag of one input. */
export interface InputProgress extends TopicPartition {
  /** The offset of the next record to process. */
  readonly offset: number
  /** The records that are buffered or not fetched yet; undefined while unknown. */
  readonly lag: number | undefined
  /** The records taken since the task started. */
  readonly takenRecords: number
}

/**
 * One partition of one sub-topology. It makes no network call and starts no work of its own, so the runtime and the
 * test driver run the same code: `prepare`, `start`, then `addBatch`, `process` and `tickWallClock` in any order,
 * with commits whenever it `isDrained`. Processing never throws: check `failure`.
 */
export class Task {
  /** The timestamp of the record that was taken last, or -1. */
  lastTimestampMs = -1
  private readonly scope: TaskScope
  private readonly inputs: Inputs
  private readonly nodes: TaskNodes
  private lastInput: TopicPartition | undefined
  private lastOffset = -1
  private readonly punctuations: Punctuations
  /** The last committed `getUpstreamState()`, encoded. */
  private committedUpstreamState = ''
  private started = false

  constructor(options: TaskOptions) {
    const idleTracker: IdleTracker = {
      idleTimeMs: () => (this.isDrained ? this.inputs.idleTimeMs() : 0),
      recordActivity: () => this.inputs.recordActivity(),
    }
    const scope = new TaskScope(options, idleTracker, options.config.tracer?.addTask(options.id.toString(), this))
    this.nodes = new TaskNodes(scope)
    const queues = options.inputs.map((input, index) => {
      const { partitionTimeMs, watermarks } = decodeOffsetMetadata(input.metadata)
      scope.advanceStreamTime(partitionTimeMs)
      for (const [store, timeMs] of watermarks) options.stores.get(store)?.raiseWatermark(timeMs)
      for (const [name, value] of watermarks) scope.restoredNumbers.set(name, value)
      return new InputQueue(input, index, partitionTimeMs, this.nodes.children.get(input.source.name)!, scope)
    })
    const inheritedMs = scope.restoredNumbers.get(INHERITED_STREAM_TIME)
    if (inheritedMs !== undefined) {
      scope.advanceStreamTime(inheritedMs)
      scope.persistedNumbers.set(INHERITED_STREAM_TIME, () =>
        scope.streamTimeMs > inheritedMs ? undefined : inheritedMs,
      )
    }
    warnIfStreamTimeInFuture(scope)
    this.scope = scope
    this.inputs = new Inputs(queues, scope)
    this.punctuations = new Punctuations(scope, this.inputs)
    scope.eventTime.connect(this.inputs.mayLimitClosing ? queues : [])
    // Downstream tasks can tell that this task is caught up only from a committed offset.
    if (scope.eventTime.writesRepartition && options.inputs.some(({ metadata, offset }) => !metadata && offset > 0))
      scope.markProgress()
    const committed = decodeOffsetMetadata(options.inputs[0]?.metadata)
    this.committedUpstreamState = encodeUpstreamState(committed)
  }

  /** The error that ended the task. Its uncommitted work must then be discarded. */
  get failure(): Error | undefined {
    return this.scope.failure
  }

  /** No call is in flight and no record waits inside the topology, so the task can be committed. */
  get isDrained(): boolean {
    return this.scope.sequencer.isDrained
  }

  /** Whether a serde's `ready` hook is pending for a record. That does not block a commit. */
  get isWaitingForSerde(): boolean {
    return this.inputs.queues.some((queue) => queue.waitingForSerde)
  }

  /** @internal Promises of processors and punctuators that have not settled. */
  get callsInFlight(): number {
    return this.scope.callsInFlight
  }

  /** The outage that pauses the task, if any. */
  get outage(): Outage | undefined {
    return this.scope.outages.size === 0 ? undefined : this.scope.outages.values().next().value
  }

  /** Whether a call has to wait longer than `callTimeoutMs` for its rate limit. */
  get isThrottled(): boolean {
    return this.scope.permitWaits.some((getWaitMs) => getWaitMs() > this.scope.options.config.callTimeoutMs)
  }

  get commitRequested(): boolean {
    return this.scope.commitRequested
  }

  /** Whether the task has read or sent anything since `markCommitted`, or its holds or its watermark have changed. */
  get hasProgressed(): boolean {
    if (this.scope.progressed) return true
    return this.usesRepartition && encodeUpstreamState(this.getUpstreamState()) !== this.committedUpstreamState
  }

  /** Receives the samples of upstream progress. Undefined unless the task reads a repartition topic. */
  get upstream(): UpstreamWatermarks | undefined {
    return this.inputs.upstream
  }

  /** The number of input records that are buffered or known to be unfetched. */
  get knownLag(): number {
    return this.inputs.queues.reduce((sum, { lag, length }) => sum + (lag ?? 0) + length, 0)
  }

  /** The barriers of the inputs that have `ancestors`. Their records wait until the caller completes a sample. */
  get barriers(): readonly AncestorBarrier[] {
    return this.inputs.queues.flatMap(({ barrier }) => barrier ?? [])
  }

  get streamTimeMs(): number {
    return this.scope.streamTimeMs
  }

  /** @internal The most frequent keys of the recent input records. */
  getHotKeys(): ReturnType<HotKeySketch['getSummary']> {
    return this.scope.hotKeys.getSummary(monotonicNow(this.scope.options.config.clock))
  }

  /** The record that was taken last. */
  get lastRecord(): RecordMetadata | undefined {
    const { lastInput, lastOffset } = this
    return lastInput && { topic: lastInput.topic, partition: lastInput.partition, offset: lastOffset }
  }

  /** The time of the next timer-driven work. It is Infinity with calls in flight, since the task then calls `wake`. */
  get wakeAtMs(): number {
    if (!this.isDrained) return Number.POSITIVE_INFINITY
    if (this.scope.eventTime.hasDeferredWork) return this.scope.options.config.clock.now()
    const { wallSchedules, inputSchedules, options } = this.scope
    const followsInputs = inputSchedules.dueMs < Number.POSITIVE_INFINITY
    const waitMs = Math.min(
      this.inputs.remainingWaitMs,
      followsInputs ? INPUT_TIME_INTERVAL_MS : Number.POSITIVE_INFINITY,
    )
    return Math.min(wallSchedules.dueMs, options.config.clock.now() + waitMs)
  }

  /** Runs the `prepare` hooks of serdes and stores. Returns a promise only if there is something to wait for. */
  prepare(): Promise<unknown> | undefined {
    const keyChecks = this.inputs.queues.flatMap((queue) => queue.keyChecks)
    const components = [...this.nodes.sinks, ...keyChecks, ...this.scope.options.stores.values()]
    return runAll(components.map((component) => () => component.prepare()))
  }

  /** Initializes the processors, in order. The task is not drained until that is done. */
  start(): void {
    assert(!this.started, 'a task is started only once')
    this.started = true
    this.runGuarded(() => this.nodes.init())
  }

  /** Takes ownership of `batch.records`. */
  addBatch(batch: PartitionBatch): void {
    this.inputs.add(batch)
  }

  /**
   * Processes up to `maxRecords` records, with the punctuations that are due between them, and returns the count.
   * A deferred step counts as a record. It stops early at `untilMs`, when it must wait, when the output is full, and when a processor requests a commit.
   */
  process(maxRecords: number, untilMs: number = Number.POSITIVE_INFINITY): number {
    const { scope, punctuations } = this
    const { output, config } = scope.options
    let processedCount = 0
    let nextClockReadCount = 1
    let lastReadMs = Number.NaN
    let stride = 1
    let advancedAtCount = this.inputs.limitsClosing ? -1 : undefined
    try {
      this.inputs.advanceLimits()
      while (!scope.ended) {
        if (!punctuations.fireDue()) {
          if (!scope.eventTime.hasDeferredWork || !this.isDrained || scope.ended) break
          if (processedCount >= maxRecords || !output.hasRoom()) break
          if (processedCount > 0 && (scope.commitRequested || config.clock.now() >= untilMs)) break
          nextClockReadCount = ++processedCount
          scope.eventTime.runDeferredStep()
          continue
        }
        if (!scope.sequencer.admitsRecord() || scope.ended) break
        punctuations.onRecordsPolled()
        if (processedCount >= maxRecords || !output.hasRoom()) break
        if (processedCount > 0 && scope.commitRequested) break
        if (processedCount === nextClockReadCount) {
          const nowMs = config.clock.now()
          if (nowMs >= untilMs) break
          stride = nowMs === lastReadMs ? Math.min(stride * 2, MAX_RECORDS_PER_CLOCK_READ) : 1
          nextClockReadCount += stride
          lastReadMs = nowMs
        }
        if (!scope.sequencer.isDrained && !punctuations.wallFiredLast)
          scope.sequencer.addRecordBoundary(scope.streamTimeMs)
        const queue = this.inputs.next()
        if (queue === undefined) {
          if (advancedAtCount === undefined || advancedAtCount === processedCount) break
          // The records that were read may have completed a watermark, which releases records, windows and schedules.
          advancedAtCount = processedCount
          this.inputs.advanceLimits()
          continue
        }
        processedCount++
        this.processHead(queue)
      }
    } catch (error) {
      scope.fail(error)
    }
    if (processedCount > 0) {
      this.inputs.recordActivity()
      scope.sampler.adaptToSlowdown()
    }
    return processedCount
  }

  /** Fires the due wall-clock punctuators. Those that must wait for calls in flight fire in `process`. */
  tickWallClock(): void {
    this.runGuarded(() => this.punctuations.tick())
  }

  /** Starts the batches that wait for more records. Call it when none will be processed before the next commit. */
  flushBatches(): void {
    for (const flush of this.scope.batchFlushers) flush()
  }

  getProgress(): InputProgress[] {
    return this.inputs.queues.map(({ topic, partition, nextOffset, lag, length, takenRecords }) => ({
      topic,
      partition,
      offset: nextOffset,
      takenRecords,
      lag: lag === undefined ? undefined : lag + length,
    }))
  }

  /** Returns the estimated memory of the buffered records of `input`. */
  getBufferedBytes(input: TopicPartition): number {
    return this.inputs.find(input)?.bufferedBytes ?? 0
  }

  /** Deletes expired store entries. Call it before `drainChangelogs`. */
  expire(): void {
    assert(this.isDrained, 'stores expire entries only while their task is drained')
    for (const store of this.scope.options.stores.values()) store.expire(this.scope.streamTimeMs)
    // A cancelled timer stops holding only now.
    this.scope.eventTime.mayHaveAdvanced = true
  }

  /**
   * Sends the pending writes of `storePlans` to the output. If `deferredSends` is given, tombstones that must wait for
   * the preceding values are buffered, and a function that sends them is appended to it.
   */
  drainChangelogs(
    storePlans: readonly StorePlan[] = this.scope.options.plan.stores,
    deferredSends?: (() => void)[],
  ): void {
    for (const store of storePlans) if (store.backing === 'changelog') drainChangelog(this.scope, store, deferredSends)
  }

  /** @internal Describes the probable cause of a rejected changelog record of `store`, including the input record. */
  explainRejection(store: string, rejection: Error): string {
    return this.scope.rejectionDiagnostics.explain(store, rejection)
  }

  /** The offsets to commit, for every input. */
  getOffsets(): CommittedOffset[] {
    assert(this.isDrained, 'offsets are read only from a drained task')
    const watermarks = new Map<string, number>()
    for (const [name, store] of this.scope.options.stores) {
      if (store.watermark() >= 0) watermarks.set(name, store.watermark())
    }
    for (const [name, getValue] of this.scope.persistedNumbers) {
      const value = getValue()
      if (value !== undefined) watermarks.set(name, value)
    }
    const upstreamState = this.usesRepartition ? this.getUpstreamState() : undefined
    return this.inputs.queues.map(({ topic, partition, nextOffset, partitionTimeMs }) => ({
      topic,
      partition,
      offset: nextOffset,
      metadata: encodeOffsetMetadata({ partitionTimeMs, watermarks, ...upstreamState }),
    }))
  }

  /** Call this when reading the offsets for a commit, because batches may arrive while the commit is in progress. */
  markCommitted(): void {
    this.scope.markCommitted()
    if (this.usesRepartition) this.committedUpstreamState = encodeUpstreamState(this.getUpstreamState())
  }

  /** @internal Counts and logs an input record that `millrace skip` has excluded. */
  recordSkipped({ topic, partition, offset }: PartitionOffset): void {
    const { scope } = this
    const node = scope.options.inputs.find((input) => input.topic === topic)!.source.name
    logDrop(scope.logger, scope.countDrop(node, 'skipped'), { node, topic, partition, offset, reason: 'skipped' })
  }

  /** Fails the task with an external error, such as a storage failure that a store reports. */
  fail(error: Error): void {
    this.scope.fail(error)
  }

  /** From now on nothing is forwarded or written, whatever calls are still in flight. */
  halt(): void {
    if (!this.scope.ended) this.scope.end()
  }

  /** Halts the task and closes all its processors, in order. It throws, or rejects, with the first error. */
  close(): void | Promise<void> {
    this.halt()
    return this.nodes.close()
  }

  private processHead(queue: InputQueue): void {
    const { scope } = this
    const record = queue.head!
    const { timestamp } = record
    scope.advanceStreamTime(queue.headTimeMs)
    const rollbackScope = scope.usesRollbackScopes ? new RollbackScope(undefined, queue.source.name) : undefined
    const raw = queue.takeHead()
    const origin: Origin = {
      input: queue,
      raw,
      streamTimeMs: scope.streamTimeMs,
      position: LATEST,
      buffered: undefined,
      rollbackScope,
      span: scope.tracer?.startRecord(queue.source.name, queue.topic, raw, scope.streamTimeMs),
    }
    this.lastInput = queue
    this.lastOffset = raw.offset
    this.punctuations.onRecord()
    this.lastTimestampMs = timestamp
    // The node would do this itself, but with one more call for each record.
    const { sampler } = scope
    const isSampled = --sampler.countdown <= 0
    if (isSampled) sampler.begin(queue.counters)
    else sampler.state = SKIPPING
    queue.children.deliver(record, origin, undefined)
    if (isSampled) sampler.end()
    else sampler.state = IDLE
    if (rollbackScope === undefined) return
    rollbackScope.end()
    // Concurrent calls start or are cancelled only now, so steps may have been queued behind one that has finished.
    if (!scope.sequencer.isDrained) scope.sequencer.runReady()
  }

  private get usesRepartition(): boolean {
    return this.upstream !== undefined || this.scope.eventTime.writesRepartition
  }

  private getUpstreamState(): UpstreamState {
    const { eventTime } = this.scope
    const { hasDeferredWork } = eventTime
    return { holds: eventTime.getSinkHolds(), hasDeferredWork, upstream: this.upstream?.getWatermark() }
  }

  private runGuarded(callback: () => void): void {
    try {
      callback()
    } catch (error) {
      this.scope.fail(error)
    }
  }
}
