import { type Logger, RecordHeaders, type RecordMetadata, StoreError, StreamRecord, StreamsError } from '#common'
import type {
  Cancellable,
  ProcessorContext,
  PunctuationType,
  Punctuator,
  ScheduleOptions,
  StateStore,
  StoreBuilder,
  StreamsConfig,
  TaskId,
} from '#core'
import { createTaskId, getChangelogTopicName, type ResolvedConfig, resolveConfig } from '#core/internal'
import { CacheBudget, type ManagedStore, type StoreAccess } from '#core/spi'
import { DriverClock } from './driver/driver-clock.ts'
import { checkMs, TestkitError } from './errors.ts'

/** A recorded call of `forward`. */
export interface CapturedForward<K, V> {
  readonly record: StreamRecord<K, V>
  /** The child that the record was sent to. It is undefined if the record went to all children. */
  readonly childName: string | undefined
}

/** A recorded call of `schedule`. The punctuator never fires by itself, so call `punctuator` from your test. */
export interface CapturedPunctuator extends ScheduleOptions {
  readonly punctuator: Punctuator
  readonly cancelled: boolean
}

/** The values that a mock context reports to its processor. */
export interface MockContextOptions {
  /** The config that `appConfigs` returns. The default application id is `app`. */
  readonly config?: Partial<Omit<StreamsConfig, 'clock'>> | undefined
  /** The id of the processor's task. Default `0_0`. */
  readonly taskId?: { readonly subtopology: number; readonly partition: number } | undefined
  /** The name of the processor's node. Default `processor`. */
  readonly nodeName?: string | undefined
}

/**
 * A context for testing one processor without a topology. It records the processor's forwards, schedules and commit
 * requests without acting on them.
 *
 * @example
 * ```ts
 * import assert from 'node:assert/strict'
 * import { type KeyValueStore, type Processor, type StoreBuilder, StreamRecord } from 'millrace'
 * import { MockProcessorContext } from 'millrace/testkit'
 *
 * declare const sums: StoreBuilder<KeyValueStore<string, number>>
 * declare const processor: Processor<string, number, string, number>
 *
 * using context = new MockProcessorContext<string, number>()
 * context.addStateStore(sums).put('ann', 5)
 * processor.init?.(context)
 * processor.process(new StreamRecord('ann', 7, 0))
 * assert.equal(context.forwarded()[0]?.record.value, 12)
 * ```
 */
export class MockProcessorContext<K = any, V = any> implements ProcessorContext<K, V>, Disposable {
  private readonly config: ResolvedConfig
  private readonly task: TaskId
  private readonly node: string
  private readonly clock = new DriverClock(0)
  private readonly budget: CacheBudget
  private readonly abortController = new AbortController()
  private readonly stores = new Map<string, { readonly managed: ManagedStore; readonly view: StateStore }>()
  private readonly access = { timestamp: 0, headers: RecordHeaders.empty, streamTimeMs: -1, assertWritable: () => {} }
  private readonly forwards: CapturedForward<K, V>[] = []
  private readonly punctuators: CapturedPunctuator[] = []
  private readonly dropReasons: string[] = []
  private commitRequested = false
  private metadata: RecordMetadata | undefined
  private idleMs = 0

  constructor({ config = {}, taskId: id, nodeName = 'processor' }: MockContextOptions = {}) {
    const { applicationId = 'app', logLevel = 'silent' } = config
    this.config = resolveConfig({ ...config, applicationId, logLevel, clock: this.clock })
    this.task = createTaskId(id?.subtopology ?? 0, id?.partition ?? 0)
    this.node = nodeName
    this.budget = new CacheBudget(this.config.cacheMaxBytes)
  }

  /**
   * Opens a real in-memory store and connects it to the processor. Add stores before you call the processor's `init`.
   */
  addStateStore<S extends StateStore>(builder: StoreBuilder<S>): S {
    const { name } = builder
    if (this.stores.has(name)) {
      throw new TestkitError('INVALID_ARGUMENT', 'A store of this name was already added.', { store: name })
    }
    const managed = builder.open({
      partition: this.task.partition,
      changelogTopic: getChangelogTopicName(this.applicationId(), name),
      logged: false,
      directory: undefined,
      serdes: this.config.userConfig.serdes,
      budget: this.budget,
      clock: this.clock,
      logger: this.logger(),
      signal: this.abortController.signal,
      // The store also throws the error, and there is no task to fail.
      reportFailure: () => {},
    })
    const view = managed.view(this.access satisfies StoreAccess)
    this.stores.set(name, { managed, view })
    return view
  }

  /** Runs the `prepare` hooks of the stores' serdes. Only serdes that use a schema registry need it. */
  async prepareStores(): Promise<void> {
    for (const { managed } of this.stores.values()) await managed.prepare()
  }

  /**
   * Returns the forwarded records in order. If you pass a name, it returns only what that child would have received.
   */
  forwarded(childName?: string): CapturedForward<K, V>[] {
    return this.forwards.filter(
      (capturedForward) => childName === undefined || (capturedForward.childName ?? childName) === childName,
    )
  }

  resetForwards(): void {
    this.forwards.length = 0
  }

  scheduledPunctuators(): CapturedPunctuator[] {
    return [...this.punctuators]
  }

  /** Returns whether `commit` was called since the last `resetCommit`. */
  committed(): boolean {
    return this.commitRequested
  }

  resetCommit(): void {
    this.commitRequested = false
  }

  /** Returns the reason that was passed to each call of `recordDropped`. */
  droppedRecords(): string[] {
    return [...this.dropReasons]
  }

  /** Sets what `recordMetadata` returns. Undefined, the initial value, means that no record is being processed. */
  setRecordMetadata(metadata: RecordMetadata | undefined): void {
    this.metadata = metadata
  }

  /** Sets the wall-clock time, which starts at 0. */
  setCurrentSystemTimeMs(timeMs: number): void {
    this.clock.advance(checkMs('timeMs', timeMs) - this.clock.now())
  }

  /** Sets the stream time, which starts at -1 (unknown). Stores also use it as the timestamp of their writes. */
  setCurrentStreamTimeMs(timeMs: number): void {
    this.access.streamTimeMs = checkMs('timeMs', timeMs)
    this.access.timestamp = timeMs
  }

  setIdleTimeMs(durationMs: number): void {
    this.idleMs = checkMs('durationMs', durationMs)
  }

  /** Closes the stores. */
  close(): void {
    this.abortController.abort()
    for (const { managed } of this.stores.values()) managed.close()
    this.stores.clear()
  }

  [Symbol.dispose](): void {
    this.close()
  }

  readonly forward = (record: StreamRecord<K, V>, childName?: string): void => {
    if (!(record instanceof StreamRecord)) {
      throw new StreamsError('INVALID_FORWARD', 'forward takes a StreamRecord.', { node: this.node })
    }
    this.forwards.push({ record, childName })
  }

  schedule(intervalMs: number, type: PunctuationType, punctuator: Punctuator): Cancellable
  schedule(options: ScheduleOptions, punctuator: Punctuator): Cancellable
  schedule(...args: [number, PunctuationType, Punctuator] | [ScheduleOptions, Punctuator]): Cancellable {
    const scheduleRequest =
      args.length === 3
        ? { intervalMs: args[0], type: args[1], punctuator: args[2] }
        : { ...args[0], punctuator: args[1] }
    if (!Number.isSafeInteger(scheduleRequest.intervalMs) || scheduleRequest.intervalMs < 1) {
      const message = `intervalMs must be an integer of at least 1, not ${scheduleRequest.intervalMs}.`
      throw new StreamsError('INVALID_SCHEDULE', message, { node: this.node })
    }
    const captured = { ...scheduleRequest, cancelled: false }
    this.punctuators.push(captured)
    return {
      cancel: () => {
        captured.cancelled = true
      },
    }
  }

  getStateStore<S extends StateStore>(store: StoreBuilder<S> | string): S {
    const name = typeof store === 'string' ? store : store.name
    const view = this.stores.get(name)?.view
    if (view) return view as S
    const message = 'The mock context has no such store. Pass its builder to addStateStore first.'
    throw new StoreError('STORE_NOT_CONNECTED', message, { node: this.node, store: name })
  }

  commit(): void {
    this.commitRequested = true
  }

  recordDropped(reason: string): void {
    this.dropReasons.push(reason)
  }

  applicationId(): string {
    return this.config.applicationId
  }

  taskId(): TaskId {
    return this.task
  }

  nodeName(): string {
    return this.node
  }

  appConfigs(): StreamsConfig {
    return this.config.userConfig
  }

  appConfigsWithPrefix(prefix: string): Record<string, unknown> {
    const custom = Object.entries(this.config.userConfig.custom ?? {})
    return Object.fromEntries(
      custom.flatMap(([name, value]) => (name.startsWith(prefix) ? [[name.slice(prefix.length), value]] : [])),
    )
  }

  stateDir(): string | undefined {
    return this.config.userConfig.stateDir
  }

  logger(): Logger {
    return this.config.logger
  }

  recordMetadata(): RecordMetadata | undefined {
    return this.metadata
  }

  currentSystemTimeMs(): number {
    return this.clock.now()
  }

  currentStreamTimeMs(): number {
    return this.access.streamTimeMs
  }

  idleTimeMs(): number {
    return this.idleMs
  }
}
