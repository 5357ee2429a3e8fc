import type { MillraceError } from '#common'
import { abortable, checkConfig, Rules, type Timer } from '#common'
import type { ReaderKind } from '#kafka'
import { ClientSet, openPorts } from '#kafka'
import { LoaderError } from './model/errors.ts'
import type { PartitionPosition, Sink } from './model/sink.ts'
import { type LoaderConfig, type LoaderSettings, resolveLoaderConfig } from './runtime/config.ts'
import { checkDeserializers } from './runtime/decoder.ts'
import { type LoaderClients, LoadLoop, toLoaderError } from './runtime/load-loop.ts'
import { findTopics, watchTopics } from './runtime/subscription.ts'

/** A loader's lifecycle state. `RUNNING` includes rebalances and retries during outages. */
export type LoaderState = 'CREATED' | 'STARTING' | 'RUNNING' | 'PENDING_SHUTDOWN' | 'NOT_RUNNING' | 'ERROR'

/** A partition's write position. The sink may not have stored all written records yet. */
export interface PartitionProgress extends PartitionPosition {
  /** The offsets not yet written; undefined while unknown. */
  readonly lag: number | undefined
  /** Whether the sink has paused the partition. */
  readonly paused: boolean
}

/** A snapshot of a loader's counters. */
export interface LoaderMetrics {
  /** Records read from Kafka. A record that is read again after a rebalance counts again. */
  readonly readRecords: number
  /** Bad records that `errorHandler` skipped. */
  readonly skippedRecords: number
  /** The reader implementation. Absent until the loader has started, and with custom `ports`. */
  readonly reader?: ReaderKind | undefined
  readonly partitions: readonly PartitionProgress[]
}

const DEFAULT_CLOSE_TIMEOUT_MS = 30_000
const SINK_METHODS = ['initialize', 'assignPartitions', 'revokePartitions', 'write', 'heartbeat', 'close']
const SINK_RULE = Rules.required(Rules.withMethods(`an object with ${SINK_METHODS.join(', ')}`, ...SINK_METHODS))

/**
 * Reads the committed records of topics into a sink, as one member of a consumer group.
 *
 * @example
 * ```ts
 * import { StreamLoader } from 'millrace/loader'
 * import { sqliteSink } from 'millrace/loader/sqlite'
 * import { Serdes } from 'millrace/serdes'
 *
 * const sink = sqliteSink<string, number>({
 *   path: 'results.db',
 *   setup: 'CREATE TABLE IF NOT EXISTS totals (account TEXT PRIMARY KEY, total INTEGER)',
 *   table: 'totals',
 *   columns: ['account', 'total'],
 *   upsertBy: ['account'],
 *   toRows: ({ key, value }) => ({ account: key, total: value }),
 * })
 * const loader = new StreamLoader(sink, {
 *   groupId: 'totals-to-sqlite',
 *   bootstrapServers: 'localhost:9092',
 *   topics: ['totals'],
 *   keyDeserializer: Serdes.string,
 *   valueDeserializer: Serdes.long,
 * })
 * await loader.start()
 * ```
 */
export class StreamLoader<K = unknown, V = unknown> implements AsyncDisposable {
  private readonly sink: Sink<K, V>
  /**
   * Resolves when the loader has closed, and rejects with the error that stopped it. If nothing handles that
   * rejection, Node ends the process with a non-zero code.
   */
  readonly closed: Promise<void>
  private readonly settings: LoaderSettings<K, V>
  private readonly stopController = new AbortController()
  /** Aborted when the close timeout expires. */
  private readonly deadlineController = new AbortController()
  private readerKind: ReaderKind | undefined
  private clientSet: ClientSet | undefined
  private isConnecting = false
  private deadlineTimer: Timer | undefined
  private readonly closedResolvers = Promise.withResolvers<void>()
  private currentState: LoaderState = 'CREATED'
  private failure: MillraceError | undefined
  private loop: LoadLoop<K, V> | undefined
  private stoppedCleanly: Promise<boolean> | undefined

  /**
   * Creates a loader. No connection is opened before `start()`.
   *
   * @param sink Receives the records. Each loader needs its own sink object.
   * @param config The connection settings of `KafkaStreams`, and the settings of the loader.
   * @throws ConfigError if `config` is invalid.
   */
  constructor(sink: Sink<K, V>, config: LoaderConfig<K, V>) {
    this.sink = sink
    checkConfig({ sink }, { sink: SINK_RULE })
    this.settings = resolveLoaderConfig(config)
    checkDeserializers(config)
    this.closed = this.closedResolvers.promise
  }

  /**
   * Resolves once the brokers respond, the topics exist and the sink is initialized. It can be called once.
   *
   * @throws LoaderError `ILLEGAL_STATE` if the loader has already been started, or is closed while it starts.
   */
  async start(): Promise<void> {
    if (this.currentState !== 'CREATED') {
      throw new LoaderError(
        'ILLEGAL_STATE',
        `start() requires the state CREATED, but the state is ${this.currentState}. Create a new loader.`,
      )
    }
    this.currentState = 'STARTING'
    const started = await new Promise<boolean>((resolve) => {
      this.stoppedCleanly = this.runUntilStopped(() => resolve(true))
      void this.stoppedCleanly.then(() => resolve(false))
    })
    if (started) return
    // The caller receives the error, so `closed` must not also cause an unhandled rejection.
    this.closed.catch(() => {})
    throw this.failure ?? new LoaderError('ILLEGAL_STATE', 'The loader was closed while it was starting.')
  }

  /**
   * Lets the sink try once to store its buffered records, and leaves the group. It always resolves: with false if that
   * failed, or took more than `timeoutMs` (default 30,000). Unstored records are read again later.
   */
  async close(options: { readonly timeoutMs?: number | undefined } = {}): Promise<boolean> {
    checkConfig(options, { timeoutMs: Rules.integer(0) })
    if (this.currentState === 'CREATED') {
      this.currentState = 'NOT_RUNNING'
      this.closedResolvers.resolve()
    }
    this.stop(options.timeoutMs)
    return this.stoppedCleanly ?? true
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.close()
  }

  /** Returns the lifecycle state. */
  state(): LoaderState {
    return this.currentState
  }

  /** A snapshot of the counters. */
  metrics(): LoaderMetrics {
    const feeds = this.loop?.context.feeds.values() ?? []
    return {
      readRecords: this.loop?.readRecords ?? 0,
      skippedRecords: this.loop?.context.skippedRecords ?? 0,
      ...(this.readerKind && { reader: this.readerKind }),
      partitions: feeds.flatMap((feed) =>
        feed.position().map((position) => ({ ...position, lag: feed.lag, paused: feed.paused })),
      ),
    }
  }

  private stop(timeoutMs = DEFAULT_CLOSE_TIMEOUT_MS): void {
    if (this.currentState !== 'STARTING' && this.currentState !== 'RUNNING') return
    this.currentState = 'PENDING_SHUTDOWN'
    this.deadlineTimer = this.settings.clock.setTimer(() => this.deadlineController.abort(), timeoutMs)
    this.stopController.abort()
  }

  private readonly fail = (error: unknown): void => {
    const isCausedByClose = this.deadlineController.signal.aborted || this.loop?.isInterruption(error)
    if (!isCausedByClose) this.failure ??= toLoaderError(error)
    this.stop()
  }

  private async runUntilStopped(onStarted: () => void): Promise<boolean> {
    const { logger } = this.settings
    // Abandoning the sink is safe: it cannot commit without the group member, and its batch writes are conditional.
    await abortable(this.load(onStarted).catch(this.fail), this.deadlineController.signal).catch(() =>
      logger.warn({}, 'The sink did not finish within the close timeout, and is abandoned'),
    )
    this.deadlineTimer?.cancel()
    this.loop?.assignment.end()
    const clientsClosed = this.clientSet?.closeAll(this.fail)
    // A client that is still opening at the deadline is closed in the background.
    if (!this.isConnecting) await clientsClosed
    const { failure } = this
    this.currentState = failure ? 'ERROR' : 'NOT_RUNNING'
    if (failure) logger.error({ code: failure.code, reason: failure.message }, 'The loader has failed')
    else logger.info({}, 'The loader has stopped')
    if (failure) this.closedResolvers.reject(failure)
    else this.closedResolvers.resolve()
    return !failure && !this.deadlineController.signal.aborted && !this.loop?.wasInterrupted
  }

  private async load(onStarted: () => void): Promise<void> {
    const { settings, sink } = this
    const { signal } = this.stopController
    const clients = await this.connect()
    this.readerKind = clients.reader.kind
    const topics = await findTopics(settings.config.topics, clients.admin)
    if (signal.aborted) return
    const loop = new LoadLoop(sink, settings, clients, signal, this.fail)
    this.loop = loop
    try {
      await sink.initialize(loop.context)
      if (!signal.aborted) {
        this.currentState = 'RUNNING'
        settings.logger.info({ topics }, 'The loader has started')
        onStarted()
        const subscribe = (names: readonly string[]): void => clients.member.subscribe(names, loop.assignment)
        const checkTopics = (): Promise<void> => loop.context.checkTopics()
        watchTopics(topics, subscribe, checkTopics, settings, clients.admin, signal).catch(this.fail)
        await loop.run()
      }
    } catch (error) {
      this.fail(error)
    }
    await loop.releasePartitions().catch(this.fail)
    await sink.close()
  }

  private async connect(): Promise<LoaderClients> {
    const { config } = this.settings
    const { signal } = this.deadlineController
    this.isConnecting = true
    try {
      const clientSet = new ClientSet(await openPorts(config), this.settings, config.groupId)
      this.clientSet = clientSet
      signal.throwIfAborted()
      return {
        admin: await abortable(clientSet.openAdmin('admin'), signal),
        reader: await abortable(clientSet.openReader('reader'), signal),
        member: await abortable(clientSet.openMembership('member'), signal),
      }
    } finally {
      // After the deadline, the last client may still be opening.
      this.isConnecting = signal.aborted
    }
  }
}
