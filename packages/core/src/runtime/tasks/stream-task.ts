import { setMaxListeners } from 'node:events'
import type { Logger } from '#common'
import { abortable, assert, DurationRecorder, getErrorMessage, monotonicNow, redactError, sleep } from '#common'
import { type CommittedOffset, KafkaError, type PartitionOffset, type TopicPartition } from '#kafka'
import type { TaskId } from '../../api/processor.ts'
import { createTaskId, type NodeCounters } from '../../task/options.ts'
import type { Task } from '../../task/task.ts'
import type { StorePlan, SubtopologyPlan } from '../../topology/plan/plan-types.ts'
import type { SourcePartition } from '../kafka/topic-catalog.ts'
import type { OutputBuffer } from '../output/output-buffer.ts'
import { StartOffsets } from '../restore/start-offsets.ts'
import { withTopicIds } from '../restore/topic-ids.ts'
import { TaskStores } from '../state/task-stores.ts'
import { AdmissionLimit } from './admission-limit.ts'
import { CommitTimer, getCommitIntervalMs } from './commit-timer.ts'
import { FailureHistory } from './failure-history.ts'
import { InputGrowthCheck } from './input-growth.ts'
import { createInputListener } from './input-listener.ts'
import { type RecoveryAttempt, recoverTask } from './recovery.ts'
import type { RuntimeContext } from './runtime-context.ts'
import { type OffsetLookup, StoreCheckpointer } from './store-checkpointer.ts'
import { type RunningState, TaskStateMachine } from './task-state-machine.ts'
import { MAX_RECORDS_PER_SLICE } from './time-slice.ts'

/**
 * What a task is doing. It is `dormant` while no source topic has its partition, and `failed` from an error that was
 * passed to the uncaught-error handler until the task runs again.
 */
export type TaskState = 'restoring' | 'running' | 'dormant' | 'failed'

/** The result of `prepareCommit`. */
export interface PreparedCommit {
  /**
   * Returns the offsets of all inputs, changed or not, because only offsets fence a transaction. Throws if a changelog's
   * end offset shows that it was truncated.
   */
  getOffsets(getEndOffset: OffsetLookup): CommittedOffset[]
  /** The changelogs whose end offsets `saveStores` needs. */
  readonly changelogs: readonly TopicPartition[]
}

/**
 * An active task, from its assignment to this instance until it is closed. The stores stay open throughout, and each
 * recovery creates new processors. `output`, `commitTimer` and the commit methods require `isRunning`.
 */
export class StreamTask {
  readonly plan: SubtopologyPlan
  readonly id: TaskId
  readonly name: string
  readonly logger: Logger
  readonly stores: TaskStores
  readonly counters = new Map<string, NodeCounters>()
  readonly latency = new DurationRecorder()
  readonly admission = new AdmissionLimit()
  readonly history = new FailureHistory()
  /** The task's progress at its last commit. Undefined if queries read uncommitted writes. */
  committedProgress: { readonly inputs: readonly PartitionOffset[]; readonly streamTimeMs: number } | undefined
  private readonly context: RuntimeContext
  private readonly stateMachine = new TaskStateMachine()
  private readonly startOffsets: StartOffsets
  private recovery = new AbortController()
  /** Resolves when the latest recovery has ended and the previous processors are closed. */
  private backgroundWork: Promise<void> = Promise.resolve()
  private recoveryFailure: Error | undefined
  private inputPartitions: readonly SourcePartition[] = []
  /** True from `prepareCommit` until `postCommit`, or until the task halts. */
  private committing = false
  private committedMs: number | undefined
  /** The inputs that had lag at `prepareCommit`. By `postCommit`, a busy input always has lag again. */
  private laggingTopics: readonly string[] = []

  constructor(plan: SubtopologyPlan, partition: number, context: RuntimeContext) {
    this.plan = plan
    this.context = context
    this.id = createTaskId(plan.id, partition)
    this.name = this.id.toString()
    this.logger = context.config.logger.child({ task: this.name })
    this.startOffsets = new StartOffsets(context, this.logger)
    const onFailure = (error: Error): void => this.fail(error)
    const owner = { plans: plan.stores, partition, logger: this.logger, onFailure }
    this.stores =
      context.standbyStores?.promote(this.name)?.transferTo(owner) ?? new TaskStores(context.storeResources, owner)
  }

  get state(): TaskState {
    const { name } = this.stateMachine.state
    if (name === 'running' || name === 'dormant') return name
    return this.history.failure ? 'failed' : 'restoring'
  }

  get isRunning(): boolean {
    return this.stateMachine.state.name === 'running'
  }

  /** The processor graph, for queries and metrics. Undefined unless the task is running. */
  get processor(): Task | undefined {
    return this.isRunning ? this.running.processor : undefined
  }

  get output(): OutputBuffer {
    return this.running.output
  }

  get commitTimer(): CommitTimer {
    return this.running.commitTimer
  }

  /** A failure that the failure policy has not handled yet. */
  get failure(): Error | undefined {
    return this.processor?.failure ?? this.recoveryFailure
  }

  get isAsynchronous(): boolean {
    return this.context.asynchronousPlans.has(this.plan)
  }

  get isIsolated(): boolean {
    return this.history.isIsolated
  }

  /** Whether no call is in flight and no record is queued between processors. */
  get isDrained(): boolean {
    return this.processor?.isDrained ?? true
  }

  /** False unless the task is running, and while a commit is due. */
  get acceptsRecords(): boolean {
    return this.isRunning && this.commitTimer.acceptsRecords
  }

  /** Whether the task is running and has not completed its final commit. */
  get acceptsCommits(): boolean {
    return this.isRunning && !this.commitTimer.hasEnded
  }

  /** Whether `beginClose` has been called since the last recovery. */
  get isClosing(): boolean {
    return this.isRunning && (this.commitTimer.isFinal || this.commitTimer.hasEnded)
  }

  /** Whether a processor or the output buffer requires a commit before the interval ends. */
  get isCommitRequested(): boolean {
    return this.running.processor.commitRequested || this.output.isFull
  }

  /** Whether the producer has received records from this task since its last commit. */
  get hasSentOutput(): boolean {
    return this.isRunning && this.output.hasSent
  }

  get isCommitting(): boolean {
    return this.committing
  }

  /** The monotonic time of the task's last commit on this instance. */
  get lastCommitMs(): number | undefined {
    return this.committedMs
  }

  /** Whether an abort or a failed send can have rolled back any of the task's work. */
  get isInTransaction(): boolean {
    return this.isCommitting || this.hasSentOutput
  }

  /** Whether a call in flight may write directly to the producer when it completes. */
  get hasUnbufferedCalls(): boolean {
    return !this.isDrained && !this.output.canBuffer
  }

  /** The wall-clock time at which `process` has work even without new records. */
  get wakeAtMs(): number {
    return this.acceptsRecords ? this.running.processor.wakeAtMs : Number.POSITIVE_INFINITY
  }

  /** Compares the partitions that belong to this task with those that it reads. */
  detectInputChange(): 'gained' | 'lost' | undefined {
    const current = this.findInputPartitions()
    const isRemoved = (topic: string): boolean => !current.some((input) => input.topic === topic)
    const isRecreated = (topic: string): boolean =>
      this.isRunning && this.running.topicIds.get(topic) !== this.context.catalog.getTopicInfo(topic)?.id
    if (this.inputPartitions.some(({ topic }) => isRemoved(topic) || isRecreated(topic))) return 'lost'
    return current.length > this.inputPartitions.length ? 'gained' : undefined
  }

  /** Returns to the last commit. It is the only path to `running`: after an assignment, a failure or an input change. */
  recover(delayMs = 0): void {
    this.halt()
    this.recoveryFailure = undefined
    this.inputPartitions = this.findInputPartitions()
    if (this.inputPartitions.length === 0) {
      this.stateMachine.transitionTo({ name: 'dormant' })
      // The group's metadata may contain a new partition before the catalog does.
      this.context.refreshTopics()
      return
    }
    this.stateMachine.transitionTo({ name: delayMs > 0 ? 'retrying' : 'restoring' })
    const recovery = new AbortController()
    setMaxListeners(0, recovery.signal)
    this.recovery = recovery
    const onFailure = (error: unknown): void => {
      if (recovery.signal.aborted) return
      this.fail(error)
      recovery.abort()
    }
    const growthCheck = new InputGrowthCheck(this.context, this.plan, this.id)
    this.backgroundWork = this.backgroundWork
      .then(() => this.runRecovery(delayMs, growthCheck, recovery.signal, onFailure))
      .catch(onFailure)
      .then(this.context.wakeup.wake)
  }

  /** Starts fetching and runs the processors' `init`, if a recovery has completed. */
  startIfRestored(): void {
    const { state } = this.stateMachine
    if (state.name !== 'restored' || this.recoveryFailure) return
    const { config, fetcher, wakeup } = this.context
    const { processor, inputs, topicIds } = state.recovered
    const inputListener = createInputListener(state.recovered, wakeup.wake)
    const commitTimer = new CommitTimer({ ...config, commitIntervalMs: getCommitIntervalMs(config, this.plan) })
    const checkpointer = new StoreCheckpointer(config, this.stores, this.id.partition, topicIds, inputs)
    this.stateMachine.transitionTo({ name: 'running', ...state.recovered, inputListener, commitTimer, checkpointer })
    this.admission.reset()
    fetcher.assign(inputs, inputListener)
    this.publishToQueries()
    processor.start()
    this.logger.info(
      { inputs: inputs.map(({ topic, partition, offset }) => ({ topic, partition, offset })) },
      'Running a task',
    )
  }

  /** Processes records until `deadlineMs`, and fires due punctuators. Returns whether it processed any record. */
  process(deadlineMs: number): boolean {
    if (this.processor?.outage && this.context.config.exactlyOnce && this.hasUnbufferedCalls)
      this.interrupt('An outage has paused the task, and its transaction would time out.')
    if (!this.acceptsRecords) return false
    const { processor, output } = this.running
    const { clock } = this.context.config
    const startedMs = monotonicNow(clock)
    const recordCount = processor.process(Math.min(MAX_RECORDS_PER_SLICE, this.admission.remainingCount), deadlineMs)
    if (output.hasRoom()) processor.tickWallClock()
    this.admission.record(recordCount, monotonicNow(clock) - startedMs)
    if (!processor.isDrained) this.context.asynchronousPlans.add(this.plan)
    if (recordCount === 0) return false
    this.latency.add(Math.max(0, clock.now() - processor.lastTimestampMs))
    return true
  }

  /** Deletes expired store entries. Call it before `isCommitNeeded`. */
  expireEntries(): void {
    this.running.processor.expire()
  }

  isCommitNeeded(): boolean {
    const { processor, output, commitTimer, checkpointer } = this.running
    const hasWork = this.isInTransaction || output.bytes > 0 || processor.hasProgressed || processor.commitRequested
    return hasWork || checkpointer.isCommitNeeded(commitTimer.isFinal)
  }

  /** Begins a commit. The task must then get `postCommit`, or recover. */
  prepareCommit(): PreparedCommit {
    const { processor, commitTimer, checkpointer, topicIds } = this.running
    assert(processor.isDrained && !processor.failure, 'a task is drained and has no failure at prepareCommit')
    assert(!this.isCommitting, 'a task recovers after a failed commit')
    this.admission.record(0, commitTimer.waitedMs)
    const changelogs = checkpointer.prepare(commitTimer.isFinal)
    this.committing = true
    this.laggingTopics = processor.getProgress().flatMap(({ topic, lag }) => (lag === 0 ? [] : topic))
    processor.markCommitted()
    const offsets = processor.getOffsets()
    const getOffsets = (getEndOffset: OffsetLookup): CommittedOffset[] => {
      const bounds = checkpointer.getChangelogBounds(getEndOffset)
      checkpointer.inputOffsets = offsets.map((offset) => withTopicIds(offset, bounds, topicIds))
      return checkpointer.inputOffsets
    }
    return { getOffsets, changelogs }
  }

  /** Fails the task if new input partitions invalidate the work of the prepared commit. Never rejects. */
  async verifyInputs(signal: AbortSignal): Promise<void> {
    await this.running.growthCheck.verify(signal).catch((error) => this.fail(error))
  }

  /** Sends the pending writes of `stores`, by default of all. With `deferredTombstones`, see `Task.drainChangelogs`. */
  sendChangelogs(stores?: readonly StorePlan[], deferredTombstones?: (() => void)[]): void {
    this.running.processor.drainChangelogs(stores, deferredTombstones)
  }

  /** Called once Kafka has the commit. The task must process nothing until `saveStores` has completed. */
  postCommit(): void {
    const { output, inputs, topicIds } = this.running
    this.committing = false
    this.committedMs = monotonicNow(this.context.config.clock)
    this.context.inputHistory.recordCommitted(
      inputs.map(({ topic, partition }) => ({ topic, partition, topicId: topicIds.get(topic)! })),
    )
    output.onCommit()
    this.publishToQueries()
  }

  /** Saves the store files if a checkpoint is due, and updates the failure history and admission limit. */
  async saveStores(getOffset: OffsetLookup): Promise<void> {
    const { checkpointer } = this.running
    const { signal } = this.context
    await checkpointer.flush(signal)
    signal.throwIfAborted()
    checkpointer.save(getOffset, this.laggingTopics)
    if (this.failure) return
    if (this.admission.recordCount > 0) this.history.onProgress()
    else if (this.laggingTopics.length === 0) this.history.onCaughtUp()
    this.admission.onCommit()
  }

  /** `durationMs` is the time that `saveStores` took for all tasks of the commit. */
  recordCheckpointDuration(durationMs: number): void {
    this.running.checkpointer.recordDuration(durationMs)
  }

  /** Records a failure for the failure policy, and wakes the work loop. */
  fail(thrown: unknown): void {
    const error = thrown instanceof Error ? thrown : new Error(getErrorMessage(thrown), { cause: thrown })
    if (this.processor) this.processor.fail(error)
    else this.recoveryFailure ??= error
    this.context.wakeup.wake()
  }

  /** Runs `step`. If it throws, fails the task and returns undefined. */
  runOrFail<T>(step: () => T): T | undefined {
    try {
      return step()
    } catch (error) {
      this.fail(error)
      return undefined
    }
  }

  /** Stops processing or recovery immediately, and closes the processors. Commits nothing. */
  halt(): void {
    const { state } = this.stateMachine
    if (state.name === 'halted' || state.name === 'closed') return
    this.stateMachine.transitionTo({ name: 'halted' })
    this.committing = false
    this.recovery.abort()
    if (state.name === 'restored') state.recovered.processor.halt()
    if (state.name !== 'running') return
    state.processor.halt()
    this.backgroundWork = this.backgroundWork
      .then(() => state.processor.close())
      .catch((err) => this.logger.error({ err: redactError(err) }, 'A processor failed to close'))
    this.context.fetcher.unassign(state.inputListener)
  }

  /** Stops accepting records and requests a final commit, with the store files. Returns whether none is outstanding. */
  beginClose(): boolean {
    if (this.isRunning) this.commitTimer.requestFinalCommit()
    else this.halt()
    this.interruptIfStalled()
    return !this.acceptsCommits
  }

  /** Returns the task to its last commit if an outage or a rate limit would delay a commit that cannot wait. */
  interruptIfStalled(): void {
    if (this.processor?.outage || this.processor?.isThrottled)
      this.interrupt('The task has to commit, and cannot wait for an outage or a rate limit.')
  }

  /** Closes a task for which `beginClose` has returned true. */
  async closeClean(signal: AbortSignal): Promise<void> {
    const isCommitted = !this.isInTransaction
    await this.closeDirty(signal)
    assert(isCommitted, 'a task is committed before closeClean')
  }

  /** Discards uncommitted work and releases the stores. Waits for the processors to close until `signal` aborts. */
  async closeDirty(signal: AbortSignal): Promise<void> {
    try {
      this.halt()
    } finally {
      if (this.stateMachine.state.name !== 'closed') this.stateMachine.transitionTo({ name: 'closed' })
      await abortable(this.backgroundWork, signal).catch(() => {})
      const { standbyStores } = this.context
      // A processor that is still running must not have access to a standby's stores.
      if (standbyStores && !signal.aborted) standbyStores.demote(this.name, this.stores)
      else this.stores.close()
    }
  }

  private get running(): RunningState {
    const { state } = this.stateMachine
    assert(state.name === 'running', 'the task is in the state running')
    return state
  }

  /** Returns the task to its last commit, without waiting for its calls. */
  private interrupt(message: string): void {
    this.fail(new KafkaError('TASK_INTERRUPTED', 'retriable', message))
  }

  /** Makes the current state visible to queries. All of it must be committed. */
  private publishToQueries(): void {
    if (!this.context.config.queriesReadCommitted) return
    const { processor } = this.running
    for (const { managed } of this.stores.all) managed.markCommitted?.()
    this.committedProgress = { inputs: processor.getProgress(), streamTimeMs: processor.streamTimeMs }
  }

  private findInputPartitions(): SourcePartition[] {
    return this.context.catalog.getInputs(this.plan, this.id.partition)
  }

  private async runRecovery(
    delayMs: number,
    growthCheck: InputGrowthCheck,
    signal: AbortSignal,
    onFailure: RecoveryAttempt['onFailure'],
  ): Promise<void> {
    const { id, plan, inputPartitions, stores, startOffsets, counters, logger } = this
    // The delay precedes the reset, because the stores may be the cause of the failure.
    if (delayMs > 0) await sleep(this.context.config.clock, delayMs, signal)
    signal.throwIfAborted()
    if (delayMs > 0) this.stateMachine.transitionTo({ name: 'restoring' })
    stores.reset()
    // `reset` has handled or thrown any failure that the stores reported during it.
    this.recoveryFailure = undefined
    const attempt = {
      id,
      plan,
      inputPartitions,
      growthCheck,
      traits: this,
      stores,
      startOffsets,
      counters,
      logger,
      signal,
      onFailure,
    }
    const recovered = await recoverTask(this.context, attempt)
    if (signal.aborted) recovered.processor.halt()
    else this.stateMachine.transitionTo({ name: 'restored', recovered })
  }
}
