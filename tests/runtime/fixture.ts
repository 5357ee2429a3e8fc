import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { inspect } from 'node:util'
import {
  KafkaStreams,
  type KeyValueStore,
  type Logger,
  type ProcessorContext,
  type ProcessorSupplier,
  type ReadOnlyKeyValueStore,
  type StoreBuilder,
  type StreamRecord,
  type StreamsConfig,
  Topology,
} from 'millrace'
import { SerdeRegistry, Serdes } from 'millrace/serdes'
import { silentLogger } from 'millrace/spi'
import { Stores } from 'millrace/stores'
import { type ClusterConnection, type ClusterOptions, InProcessCluster, ManualClock } from 'millrace/testkit'
import { onTestFinished } from 'vitest'

export const AT_LEAST_ONCE = { processingGuarantee: 'at_least_once' } as const
export const EXACTLY_ONCE = { processingGuarantee: 'exactly_once_v2' } as const
export const GUARANTEES = ['at_least_once', 'exactly_once_v2'] as const
export const CHANGELOG = 'app-counts-changelog'

type TextRecord = StreamRecord<string, string>
type Handler = (record: TextRecord, context: ProcessorContext) => void | Promise<void>
/** `disk` names the state directory. By default each instance gets a new one. */
type Settings = Partial<StreamsConfig> & { disk?: string; ports?: ClusterConnection }

/** Creates a processor supplier that calls `handle` for each record, and `init` on initialization. */
export function createProcessor(
  handle: Handler,
  init?: (context: ProcessorContext) => void,
): ProcessorSupplier<string, any, string, any> {
  return () => {
    let context: ProcessorContext
    return {
      init(processorContext) {
        context = processorContext
        init?.(processorContext)
      },
      process: (record) => handle(record, context),
    }
  }
}

/** Builds a topology from topic `in` through one processor named `work` to topic `out`. */
export function buildPipeline(supplier: ProcessorSupplier<any, any, any, any>, ...stores: StoreBuilder[]): Topology {
  return new Topology()
    .addSource('source', 'in')
    .addProcessor({ name: 'work', supplier, parents: ['source'], stores })
    .addSink('sink', 'out', 'work')
}

/** Builds a stateless topology that copies `in` to `out`. */
export function buildCopyTopology(): Topology {
  return buildPipeline(createProcessor((record, context) => context.forward(record)))
}

/** Creates a builder for a persistent store with string keys and values. */
export function createTextStore(name = 'counts'): ReturnType<typeof Stores.keyValueStoreBuilder<string, string>> {
  return Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(name), Serdes.string, Serdes.string)
}

/** Increments and forwards the count of the record's key. The value `delete` deletes the count. */
export function countRecord(record: TextRecord, context: ProcessorContext, store = 'counts'): void {
  const counts = context.getStateStore<KeyValueStore<string, string>>(store)
  const next = record.value === 'delete' ? null : String(Number(counts.get(record.key)) + 1)
  counts.put(record.key, next)
  context.forward(record.withValue(next))
}

/** Counts the keys of `in` into `out`. `after` runs once each record is counted. */
export function buildCountTopology(after?: Handler, store: StoreBuilder = createTextStore()): Topology {
  const handle: Handler = (record, context) => {
    countRecord(record, context, store.name)
    return after?.(record, context)
  }
  return buildPipeline(createProcessor(handle), store)
}

/** One KafkaStreams instance, with its captured logs and restored record count. */
export class TestInstance {
  readonly connection: ClusterConnection
  private readonly clock: ManualClock
  readonly streams: KafkaStreams
  readonly logs: { level: string; message: string; fields: Record<string, unknown> }[] = []
  restoredRecords = 0

  constructor(topology: Topology, config: StreamsConfig, connection: ClusterConnection, clock: ManualClock) {
    this.connection = connection
    this.clock = clock
    this.streams = new KafkaStreams(topology, { logger: this.createLogger({}), ...config })
    this.streams.closed.catch(() => {})
    this.streams.setGlobalStateRestoreListener({
      onRestoreEnd: ({ restoredRecords }) => {
        this.restoredRecords += restoredRecords
      },
    })
  }

  start(): Promise<void> {
    return this.clock.run(this.streams.start())
  }

  close(options?: Parameters<KafkaStreams['close']>[0]): Promise<boolean> {
    return this.clock.run(this.streams.close(options))
  }

  waitForState(state: ReturnType<KafkaStreams['state']>): Promise<void> {
    return this.clock.runUntil(() => this.streams.state() === state)
  }

  /** Waits for state ERROR, and returns the error. */
  async waitForFailure(): Promise<unknown> {
    await this.waitForState('ERROR')
    return this.streams.closed.catch((error) => error)
  }

  async crash(): Promise<void> {
    this.connection.crash()
    await this.waitForFailure()
  }

  /** Returns the ids of the running tasks. */
  getRunningTaskIds(): string[] {
    return this.streams.metrics().tasks.flatMap(({ id, state }) => (state === 'running' ? id : []))
  }

  getEntries(store = 'counts'): Record<string, string> {
    const rows = this.streams.store<ReadOnlyKeyValueStore<string, string>>(store).all()
    return Object.fromEntries(Array.from(rows, ({ key, value }) => [key, value]))
  }

  /** Returns the fields of each log line that matches `message`. */
  findLogs(message: RegExp): Record<string, unknown>[] {
    return this.logs.filter((line) => message.test(line.message)).map(({ fields }) => fields)
  }

  getLogText(): string {
    return inspect(this.logs, { depth: null, maxArrayLength: null, maxStringLength: null })
  }

  private createLogger(boundFields: object): Logger {
    const createLogMethod = (level: string) => (fields: object, message: string) => {
      this.logs.push({ level, message, fields: { ...boundFields, ...fields } })
    }
    const child = (fields: object): Logger => this.createLogger({ ...boundFields, ...fields })
    return {
      debug: createLogMethod('debug'),
      info: createLogMethod('info'),
      warn: createLogMethod('warn'),
      error: createLogMethod('error'),
      child,
    }
  }
}

/** A cluster on virtual time with the topics `in` and `out`, for one test. Keys and values are text. */
export class RuntimeFixture {
  readonly clock = new ManualClock()
  readonly cluster: InProcessCluster
  readonly directory = mkdtempSync(join(tmpdir(), 'millrace-runtime-'))
  readonly serdes = new SerdeRegistry({ key: Serdes.string, value: Serdes.string })
  private readonly apps: TestInstance[] = []

  constructor(partitions = 1, options: ClusterOptions = {}) {
    this.cluster = new InProcessCluster({ clock: this.clock, latencyMs: 1, ...options })
    this.cluster.createTopic('in', { partitions })
    this.cluster.createTopic('out')
    onTestFinished(async () => {
      for (const app of this.apps) await app.close()
      rmSync(this.directory, { recursive: true, force: true })
    })
  }

  create(topology: Topology, { disk = `disk${this.apps.length}`, ...settings }: Settings = {}): TestInstance {
    const { ports = this.cluster.connect() } = settings
    const { serdes } = this
    const defaults = { applicationId: 'app', commitIntervalMs: 100, stateDir: join(this.directory, disk), serdes }
    const app = new TestInstance(topology, { ...defaults, clock: this.clock, ...settings, ports }, ports, this.clock)
    this.apps.push(app)
    return app
  }

  /** Starts an instance, and waits until its tasks run. */
  async run(topology: Topology, settings?: Settings): Promise<TestInstance> {
    const app = this.create(topology, settings)
    await app.start()
    await app.waitForState('RUNNING')
    return app
  }

  /** Commits offsets without metadata, as `millrace reset` and Java's tool do. */
  async resetOffsets(...offsets: { topic: string; partition: number; offset: number }[]): Promise<void> {
    const options = { clientId: 'reset', groupId: 'app', logger: silentLogger, requestTimeoutMs: 1000 }
    const opening = this.cluster.connect().membership({ ...options, sessionTimeoutMs: 1000, maxPollIntervalMs: 1000 })
    const member = await this.clock.run(opening)
    await this.clock.run(member.commit(offsets))
    await this.clock.run(member.close())
  }

  /** Returns a connection whose writers lack `check`, as custom ports may, which disables output buffering. */
  connectWithoutCheck(): ClusterConnection {
    const ports = this.cluster.connect()
    const open = ports.writer.bind(ports)
    ports.writer = async (options) => Object.assign(await open(options), { check: undefined })
    return ports
  }

  /** Produces `records`, a space-separated list of `key=value` or `key`. */
  send(records: string, topic = 'in', partition?: number): void {
    const pairs = records.split(' ').map((text) => text.split('='))
    this.cluster.produce(
      topic,
      pairs.map(([key, value = '']) => ({ key, value, partition })),
    )
  }

  /** Sends to `in`, and waits until that is committed. */
  process(records: string, partition?: number): Promise<void> {
    this.send(records, 'in', partition)
    return this.waitUntilCaughtUp()
  }

  /** Waits until `topics` are committed, then advances the clock so that the instance receives the commit response. */
  async waitUntilCaughtUp(topics: string[] = ['in']): Promise<void> {
    await this.cluster.waitUntilCaughtUp('app', topics)
    await this.clock.advance(5)
  }

  /** Returns the committed records of `topic`, in the format of `send`. */
  read(topic = 'out'): string {
    return this.cluster
      .read(topic)
      .map(({ key, value }) => (value?.length === 0 ? `${key}` : `${key}=${value}`))
      .join(' ')
  }

  getCommittedOffset(topic = 'in', partition = 0): number | undefined {
    return this.cluster.committedOffsets('app').find((at) => at.topic === topic && at.partition === partition)?.offset
  }

  getStoreFilePath(disk: string, partition = 0): string {
    return join(this.directory, disk, 'app', '0', 'stores', 'counts', `${partition}`, 'store.sqlite')
  }
}
