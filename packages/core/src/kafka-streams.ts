import { setMaxListeners } from 'node:events'
import type { Serializer, StreamPartitioner, UncaughtErrorHandler } from '#common'
import {
  abortable,
  checkConfig,
  getRedactedMessage,
  MillraceError,
  notifyListener,
  Rules,
  type RulesOf,
  redactError,
  StreamsError,
} from '#common'
import { openPorts, requireBrokers } from '#kafka'
import type { StreamsConfig } from './api/config.ts'
import { type ResolvedConfig, resolveConfig } from './config/streams.ts'
import { createDiagnosticsHandler, type DiagnosticsHandler, type DiagnosticsOptions } from './diagnostics.ts'
import type { ClientDependencies } from './remote-queries/client.ts'
import { createRemoteQueries } from './remote-queries/remote-queries.ts'
import type { RemoteQueries, RemoteQueryOptions } from './remote-queries/types.ts'
import { Instance } from './runtime/instance.ts'
import { collectHotKeys, collectMetrics, type StreamsMetrics, type TaskHotKeys } from './runtime/metrics.ts'
import type { InstanceList, KeyQueryMetadata, StreamsMetadata } from './runtime/queries/instance-list.ts'
import {
  createStartingError,
  findStore,
  LocalQueries,
  type PartitionResult,
  type QueryRequest,
  type StoreQueryOptions,
} from './runtime/queries/local-queries.ts'
import { getPartitionLags, type StorePartitionLag } from './runtime/queries/partition-lags.ts'
import type { StandbyUpdateListener } from './runtime/standby/standby-listener.ts'
import type { RestoreListener } from './runtime/state/restore-progress.ts'
import { StateDirectory } from './runtime/state/state-directory.ts'
import { computeHealth, type Health, type StateListener, type StreamsState } from './runtime/states.ts'
import type { StoreBuilder } from './spi/store.ts'
import type { Topology } from './topology/build/topology.ts'
import { planTopology } from './topology/plan/plan.ts'
import type { TopologyPlan } from './topology/plan/plan-types.ts'

/** How an instance closes. */
export interface CloseOptions {
  /** How long to wait for calls in flight and the last commit. Default 30,000. */
  readonly timeoutMs?: number | undefined
  /**
   * Declares that the instance will not restart: a static member releases its tasks immediately, and with
   * `numStandbyReplicas` the other instances do not wait for `restartGraceMs`. Default false.
   */
  readonly leaveGroup?: boolean | undefined
}

const CLOSE_RULES: RulesOf<CloseOptions> = { timeoutMs: Rules.integer(0), leaveGroup: Rules.flag }
const DEFAULT_CLOSE_TIMEOUT_MS = 30_000
// The time that processors and clients get to close, even after a failure or an expired `timeoutMs`.
const RELEASE_TIMEOUT_MS = 5000

/** Wraps any other error, because Node prints the rejection of `closed`, and the message may quote a record. */
function toMillraceError(error: unknown): MillraceError {
  if (error instanceof MillraceError) return error
  return new StreamsError('UNEXPECTED_ERROR', `The instance failed: ${getRedactedMessage(error)}`, { cause: error })
}

/**
 * One instance of an application. To share the work, start more instances with the same config in other processes.
 *
 * @example
 * ```ts
 * import { KafkaStreams, type Topology } from 'millrace'
 *
 * declare const topology: Topology
 *
 * const streams = new KafkaStreams(topology, { applicationId: 'payments', bootstrapServers: 'localhost:9092' })
 * process.once('SIGTERM', () => streams.close())
 * await streams.start()
 * await streams.closed
 * ```
 */
export class KafkaStreams implements AsyncDisposable {
  /**
   * Resolves when the instance has closed, and rejects with the error that stopped it. If nothing handles that
   * rejection, Node ends the process with a non-zero code.
   */
  readonly closed: Promise<void>
  private readonly config: ResolvedConfig
  private readonly plan: TopologyPlan
  private readonly instance: Instance
  private currentState: StreamsState = 'CREATED'
  private paused = false
  private stateListener: StateListener | undefined
  private restoreListener: RestoreListener = {}
  private standbyListener: StandbyUpdateListener = {}
  private uncaughtErrorHandler: UncaughtErrorHandler = () => 'shutdown_client'
  private failure: { readonly error: unknown } | undefined
  /** Set while `start` is running. Never rejects. */
  private starting: Promise<void> | undefined
  private stopping: Promise<boolean> | undefined
  private readonly closedResolvers = Promise.withResolvers<void>()

  /**
   * Checks the config and the serdes. Nothing connects, and no addon is loaded, before `start`.
   *
   * @param topology The topology to run. For the DSL, pass the result of `build()`.
   * @param config The application's settings.
   * @throws ConfigError if a setting is unknown, missing or invalid, or a source, sink or store has no serde.
   * @throws TopologyError if the topology cannot run, for example because two sources have the same pattern.
   */
  constructor(topology: Topology<any>, config: StreamsConfig) {
    this.config = resolveConfig(config)
    this.plan = planTopology(topology, { applicationId: config.applicationId, serdes: config.serdes })
    requireBrokers(config)
    this.closed = this.closedResolvers.promise
    this.instance = new Instance(this.plan, this.config, {
      uncaughtErrorHandler: (error, context) => this.uncaughtErrorHandler(error, context),
      restoreListener: {
        onRestoreStart: (progress) => this.restoreListener.onRestoreStart?.(progress),
        onBatchRestored: (progress) => this.restoreListener.onBatchRestored?.(progress),
        onRestoreEnd: (progress) => this.restoreListener.onRestoreEnd?.(progress),
        onRestoreSuspended: (progress) => this.restoreListener.onRestoreSuspended?.(progress),
      },
      standbyListener: {
        onUpdateStart: (progress) => this.standbyListener.onUpdateStart?.(progress),
        onBatchLoaded: (progress, records) => this.standbyListener.onBatchLoaded?.(progress, records),
        onUpdateSuspended: (progress, reason) => this.standbyListener.onUpdateSuspended?.(progress, reason),
      },
      isPaused: () => this.paused,
      onChange: () => this.updateState(),
      onFailure: (error) => this.fail(error),
    })
  }

  /**
   * Resolves once the clients are connected and the topics are validated. Tasks are assigned and restored afterwards.
   *
   * @throws KafkaError if the brokers do not respond, or reject the credentials.
   * @throws StreamsError if a topic is missing or unsuitable, or the instance was started or closed before.
   */
  async start(): Promise<void> {
    if (this.currentState !== 'CREATED') {
      throw new StreamsError(
        'ILLEGAL_STATE',
        `start() requires the state CREATED, but the state is ${this.currentState}. Create a new instance.`,
      )
    }
    const { exactlyOnce, logger, userConfig } = this.config
    logger.info({ exactlyOnce, fingerprint: this.plan.fingerprint }, 'Starting')
    const started = Promise.withResolvers<void>()
    this.starting = started.promise
    this.setState('REBALANCING')
    try {
      if (this.stopping) throw new StreamsError('ILLEGAL_STATE', 'The instance was closed.')
      await this.instance.start(openPorts(userConfig))
    } catch (error) {
      if (!this.stopping) {
        // The caller gets the error, so `closed` must not end the process as well.
        this.closed.catch(() => {})
        this.fail(error)
      }
      await this.stopping
      throw error
    } finally {
      this.starting = undefined
      started.resolve()
    }
  }

  /**
   * Commits and stops.
   *
   * @returns False if the last commit failed or `timeoutMs` expired.
   * @throws ConfigError if an option is invalid.
   */
  async close(options: CloseOptions = {}): Promise<boolean> {
    checkConfig(options, CLOSE_RULES)
    this.stopping ??= Promise.resolve().then(() => this.stop(options))
    if (this.currentState === 'CREATED' || this.isStarted()) this.setState('PENDING_SHUTDOWN')
    return this.stopping
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.close()
  }

  /** Returns the current state. */
  state(): StreamsState {
    return this.currentState
  }

  /** Returns the results for liveness and readiness probes. */
  health(): Health {
    return computeHealth(this.currentState, this.instance.healthStatus)
  }

  /** A snapshot of the counters. It costs nothing until it is called. */
  metrics(): StreamsMetrics {
    return collectMetrics(this.currentState, this.instance.components)
  }

  /** Returns the most frequent input keys of each running task. They are record contents, so `metrics` omits them. */
  hotKeys(): TaskHotKeys[] {
    return collectHotKeys(this.instance.components)
  }

  /**
   * Creates the HTTP handler from which `millrace ui` reads this instance's metrics and hot keys.
   *
   * @param options `authorize` is required, since keys are record contents.
   * @throws ConfigError if `authorize` is not a function.
   * @example
   * ```ts
   * import { createServer, type IncomingMessage } from 'node:http'
   * import type { KafkaStreams } from 'millrace'
   *
   * declare const streams: KafkaStreams
   * declare function isOperator(request: IncomingMessage): boolean
   *
   * createServer(streams.diagnosticsHandler({ authorize: isOperator })).listen(8081, '127.0.0.1')
   * ```
   */
  diagnosticsHandler(options: DiagnosticsOptions): DiagnosticsHandler {
    return createDiagnosticsHandler(this, this.plan, this.config, options)
  }

  /** Replaces the listener for changes of state. */
  setStateListener(listener: StateListener): void {
    this.stateListener = listener
  }

  /** Sets the handler that decides what to do when a task fails. Without one, a failed task stops the instance. */
  setUncaughtExceptionHandler(handler: UncaughtErrorHandler): void {
    this.uncaughtErrorHandler = handler
  }

  /** Replaces the listener for the restores of all stores. */
  setGlobalStateRestoreListener(listener: RestoreListener): void {
    this.restoreListener = listener
  }

  /** Replaces the listener for the standbys of all stores. */
  setStandbyUpdateListener(listener: StandbyUpdateListener): void {
    this.standbyListener = listener
  }

  /**
   * Stops processing and punctuating. The instance keeps its tasks, and continues to commit, restore and serve queries.
   */
  pause(): void {
    this.paused = true
    this.config.logger.info({}, 'Paused')
  }

  /** Resumes processing after `pause`. */
  resume(): void {
    this.paused = false
    this.config.logger.info({}, 'Resumed')
    this.instance.components?.wake()
  }

  /** Whether `pause` is in effect. */
  isPaused(): boolean {
    return this.paused
  }

  /** Deletes the application's local stores, except those of running instances. Allowed before `start` and after `close`. */
  cleanUp(): void {
    if (!['CREATED', 'NOT_RUNNING', 'ERROR'].includes(this.currentState)) {
      throw new StreamsError('ILLEGAL_STATE', 'Cannot clean up a running instance. Close it first.')
    }
    StateDirectory.deleteUnlocked(this.config.stateDir, this.config.applicationId)
  }

  /**
   * Returns a read-only view of a store, across this instance's partitions or of one.
   *
   * A view of only some of the store's partitions reports a key as missing only if the default partitioner assigns it
   * to one of them, and a sample of that partition's keys confirms the partitioner. Otherwise the lookup throws
   * `STORE_MOVED`, as it does for an empty partition, which confirms nothing. A few keys can confirm the wrong
   * partitioner by chance, so pass `partition` if the producer uses another one.
   *
   * @param store The store's name, or its builder, which gives a typed result.
   * @throws InvalidStateStoreError while the instance starts or a partition is restoring, and after one has moved. Each
   * later read of the view can throw it too. In that case, get a new view.
   * @throws StoreError with the code `UNKNOWN_STORE` if the topology has no such store.
   */
  store<Q>(store: StoreBuilder<any, Q> | string, options: StoreQueryOptions = {}): Q {
    return this.createQueries(store, options.includeStandbys).createView(options.partition)
  }

  /**
   * Queries each local partition of a store, and returns a result or an error, with its position, for each.
   *
   * @example
   * ```ts
   * import type { KafkaStreams, ReadOnlyKeyValueStore } from 'millrace'
   *
   * declare const streams: KafkaStreams
   *
   * const countEntries = (store: ReadOnlyKeyValueStore<string, number>) => store.approximateNumEntries()
   * for (const response of streams.query({ store: 'totals', run: countEntries })) {
   *   console.log(response.partition, response.ok ? [response.result, response.position] : response.error.message)
   * }
   * ```
   */
  query<Q, R>(request: QueryRequest<Q, R>): PartitionResult<R>[] {
    return this.createQueries(request.store, request.includeStandbys).query(request)
  }

  /** Returns the changelog lag of each local store partition, active or standby. It sends no request. */
  allLocalStorePartitionLags(): StorePartitionLag[] {
    const { components } = this.instance
    return components && !components.signal.aborted ? getPartitionLags(components.taskManager, components.standbys) : []
  }

  /**
   * Finds a key's partition, and the `applicationServer` of the instance that owns it.
   *
   * @param by The key's serializer, or the partitioner that its producer uses.
   * @throws StreamsError if the instance is not running, or the partitioner does not choose exactly one partition.
   */
  async queryMetadataForKey<K>(
    store: StoreBuilder<any, any> | string,
    key: K,
    by: Serializer<K> | StreamPartitioner<K, null>,
  ): Promise<KeyQueryMetadata> {
    if (this.starting) await this.starting
    return this.getInstanceList().getKeyMetadata(findStore(this.plan, store), key, by, (task) => this.hasTask(task))
  }

  /**
   * Creates a client that reads a key from whichever instance has it, and the HTTP handler that serves the other
   * instances.
   *
   * @param options The stores to expose, and how requests are authorized.
   * @throws ConfigError if an option is invalid.
   * @example
   * ```ts
   * import { createServer, type IncomingMessage } from 'node:http'
   * import type { KafkaStreams } from 'millrace'
   *
   * declare const streams: KafkaStreams
   * declare function isPeer(request: IncomingMessage): boolean
   *
   * const remote = streams.remoteQueries({ stores: ['totals'], authorize: isPeer })
   * createServer(remote.handler).listen(8080, '127.0.0.1')
   * const { result } = await remote.get('totals', 'ann')
   * ```
   */
  remoteQueries(options: RemoteQueryOptions): RemoteQueries {
    const getInstances = (store: string): InstanceList => {
      // The client retries this error until its own timeout, which may be shorter than the start.
      if (this.starting) throw createStartingError(store)
      return this.getInstanceList()
    }
    const hasTask = (task: string): boolean => this.hasTask(task)
    const streams: ClientDependencies['streams'] = {
      query: (request) => this.query(request),
      queryMetadataForKey: (store, key, by) =>
        getInstances(store).getKeyMetadata(findStore(this.plan, store), key, by, hasTask),
      queryMetadataForPartition: (store, partition) =>
        getInstances(store).getPartitionMetadata(findStore(this.plan, store), partition, hasTask),
      getPartitionCount: (store) => {
        const { subtopology } = findStore(this.plan, store)
        return subtopology ? getInstances(store).getPartitionCount(subtopology) : 1
      },
    }
    return createRemoteQueries(streams, this.plan, this.config, options)
  }

  /**
   * Returns all instances of the application, with their tasks, stores and partitions, as of the group's last stable
   * state. Millrace asks the broker at most every 250 ms.
   */
  async metadataForAllStreamsClients(): Promise<StreamsMetadata[]> {
    if (this.starting) await this.starting
    return this.getInstanceList().getAllMetadata()
  }

  /** The instances that have a partition of the store, as its owner or as a standby. */
  async streamsMetadataForStore(store: StoreBuilder<any, any> | string): Promise<StreamsMetadata[]> {
    const { name } = findStore(this.plan, store).plan
    return (await this.metadataForAllStreamsClients()).filter(({ stateStoreNames, standbyStateStoreNames }) =>
      [...stateStoreNames, ...standbyStateStoreNames].includes(name),
    )
  }

  private hasTask(task: string): boolean {
    return this.instance.components!.taskManager.find(task) !== undefined
  }

  private createQueries(store: StoreBuilder<any, any> | string, includeStandbys = false): LocalQueries {
    return new LocalQueries(
      findStore(this.plan, store),
      () => this.instance.components ?? (this.starting && 'starting'),
      includeStandbys,
    )
  }

  private getInstanceList(): InstanceList {
    const { components } = this.instance
    if (!components || !this.isStarted()) {
      throw new StreamsError(
        'ILLEGAL_STATE',
        `The instance is not running (state ${this.currentState}). Query it between start() and close().`,
      )
    }
    return components.instances
  }

  private isStarted(): boolean {
    return this.currentState === 'REBALANCING' || this.currentState === 'RUNNING' || this.currentState === 'WAITING'
  }

  private updateState(): void {
    if (this.isStarted()) this.setState(this.instance.phase)
  }

  private setState(state: StreamsState): void {
    const previous = this.currentState
    if (state === previous) return
    this.currentState = state
    this.config.logger.info({ state, previous }, 'The state changed')
    notifyListener(this.config.logger, 'state listener', () => this.stateListener?.(state, previous))
  }

  private fail(error: unknown): void {
    this.failure ??= { error }
    this.config.logger.error({ err: redactError(error) }, 'Stopping because of an error')
    this.stopping ??= Promise.resolve().then(() => this.stop({}))
    this.setState('PENDING_ERROR')
  }

  private async stop({ timeoutMs = DEFAULT_CLOSE_TIMEOUT_MS, leaveGroup = false }: CloseOptions): Promise<boolean> {
    const committed =
      !this.failure &&
      (await this.runWithTimeout(timeoutMs, (deadline) => this.instance.closeTasks(deadline, leaveGroup)))
    const shouldLeaveGroup = leaveGroup || this.config.userConfig.groupInstanceId === undefined
    await this.runWithTimeout(2 * RELEASE_TIMEOUT_MS, (hardDeadline) => {
      const releasing = this.runWithTimeout(RELEASE_TIMEOUT_MS, (deadline) =>
        this.instance.release(shouldLeaveGroup, deadline),
      )
      return abortable(releasing, hardDeadline).catch((err) =>
        this.config.logger.warn({ err: redactError(err) }, 'Could not release all resources'),
      )
    })
    this.config.logger.info({ committed }, 'Stopped')
    this.setState(this.failure ? 'ERROR' : 'NOT_RUNNING')
    if (this.failure) this.closedResolvers.reject(toMillraceError(this.failure.error))
    else this.closedResolvers.resolve()
    return committed && !this.failure
  }

  private async runWithTimeout<T>(timeoutMs: number, work: (deadline: AbortSignal) => Promise<T>): Promise<T> {
    const deadline = new AbortController()
    setMaxListeners(0, deadline.signal)
    const timer = this.config.clock.setTimer(() => deadline.abort(), timeoutMs)
    try {
      return await work(deadline.signal)
    } finally {
      timer.cancel()
    }
  }
}
