import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { RecordHeaders } from 'millrace'
import {
  type BatchingOptions,
  BatchingSink,
  type BatchRange,
  type BatchStorage,
  type LoaderConfig,
  type PartitionPosition,
  type Sink,
  type SinkOptions,
  StorageError,
  StreamLoader,
} from 'millrace/loader'
import { Serdes } from 'millrace/serdes'
import { type KafkaPorts, partitionKey, silentLogger, systemClock, type TopicPartition } from 'millrace/spi'
import { type ClusterConnection, type ClusterOptions, InProcessCluster, ManualClock } from 'millrace/testkit'
import { onTestFinished } from 'vitest'

/** Returns the integers from `from` (inclusive) to `to` (exclusive). */
export const range = (from: number, to: number): number[] => Array.from({ length: to - from }, (_, i) => from + i)

/** A sorted copy. */
export const sortNumbers = (numbers: readonly number[]): number[] => numbers.toSorted((a, b) => a - b)

/** Creates a directory that is deleted after the test. */
export function createTemporaryDirectory(onFinished: (cleanUp: () => void) => void = onTestFinished): string {
  const directory = mkdtempSync(join(tmpdir(), 'millrace-loader-'))
  onFinished(() => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }))
  return directory
}

/** Returns the paths of a file sink's published files, relative to `directory`. */
export function listPublishedFiles(directory: string): string[] {
  const topics = readdirSync(directory).filter((name) => !name.startsWith('_'))
  const listTopicFiles = (topic: string): string[] =>
    (readdirSync(join(directory, topic), { recursive: true }) as string[]).map((path) => join(topic, path))
  return topics
    .flatMap(listTopicFiles)
    .filter((path) => /\.(jsonl|avro)$/.test(path))
    .sort()
}

/** Returns the entries of all published JSON Lines files. Throws if a file is truncated. */
export function readPublishedEntries(directory: string): any[] {
  return listPublishedFiles(directory).flatMap((path) => {
    const lines = readFileSync(join(directory, path), 'utf8').split('\n')
    if (lines.pop() !== '' || lines.length === 0) throw new Error(`${path} is truncated.`)
    return lines.map((line) => JSON.parse(line))
  })
}

/** Writes JSON values to partition 0 in one transaction. */
export async function writeTransaction(
  ports: KafkaPorts,
  topic: string,
  values: unknown[],
  commit: boolean,
): Promise<void> {
  const transaction = { id: `${topic}-writer`, timeoutMs: 60_000 }
  const writer = await ports.writer({ clientId: 'test', logger: silentLogger, requestTimeoutMs: 60_000, transaction })
  for (const value of values) writer.send(topic, 0, null, Buffer.from(JSON.stringify(value)), 1000, RecordHeaders.empty)
  await writer.flush()
  await (commit ? writer.commitTransaction() : writer.abortTransaction())
  await writer.close()
}

/** A running loader and its cluster connection. */
export interface Instance {
  readonly loader: StreamLoader<any, any>
  readonly ports: ClusterConnection
}

/** An in-process cluster with the topic `in`, and loaders in the group `g` that read JSON from it. */
export class Harness {
  readonly clock: ManualClock | undefined
  readonly cluster: InProcessCluster
  readonly logs: string[] = []
  private readonly partitions: number

  constructor({ partitions = 1, realTime = false, compact = false } = {}, options: ClusterOptions = {}) {
    this.clock = realTime ? undefined : new ManualClock()
    this.cluster = new InProcessCluster({ clock: this.clock, ...options })
    this.cluster.createTopic('in', { partitions, config: compact ? { 'cleanup.policy': 'compact' } : {} })
    this.partitions = partitions
  }

  /** Writes each number `n` to partition `n % partitions`. */
  produce(numbers: readonly number[], getTimestamp?: (value: number) => number): void {
    const records = numbers.map((n) => ({
      value: String(n),
      partition: n % this.partitions,
      timestamp: getTimestamp?.(n),
    }))
    this.cluster.produce('in', records)
  }

  create(sink: Sink<any, any>, config: Partial<LoaderConfig<any, any>> = {}): Instance {
    const ports = this.cluster.connect()
    const log = (fields: object, message: string): void => void this.logs.push(`${message} ${JSON.stringify(fields)}`)
    const logger = { debug: log, info: log, warn: log, error: log, child: () => logger }
    const serdes = { keyDeserializer: Serdes.string, valueDeserializer: Serdes.json() }
    const timing = { clock: this.clock ?? systemClock, sinkHeartbeatMs: this.clock ? 100 : 5 }
    const loader = new StreamLoader(sink, {
      groupId: 'g',
      topics: ['in'],
      ports,
      logger,
      ...serdes,
      ...timing,
      ...config,
    })
    loader.closed.catch(() => {})
    onTestFinished(async () => void (await this.run(loader.close())))
    return { loader, ports }
  }

  async start(sink: Sink<any, any>, config: Partial<LoaderConfig<any, any>> = {}): Promise<Instance> {
    const instance = this.create(sink, config)
    await this.run(instance.loader.start())
    return instance
  }

  /** Runs a loader until it has read everything, and closes it. */
  async loadAll(sink: Sink<any, any>, config: Partial<LoaderConfig<any, any>> = {}): Promise<Instance> {
    const instance = await this.start(sink, config)
    const { loader } = instance
    const isDone = (): boolean => loader.metrics().partitions.filter(({ lag }) => lag === 0).length >= this.partitions
    await this.waitUntil(() => loader.state() !== 'RUNNING' || isDone())
    await this.run(loader.close())
    await loader.closed
    return instance
  }

  run<T>(promise: Promise<T>): Promise<T> {
    return this.clock ? this.clock.run(promise) : promise
  }

  waitUntil(condition: () => boolean): Promise<void> {
    return this.cluster.waitUntil(condition)
  }

  /** The id of the topic `in`. */
  async fetchTopicId(): Promise<string> {
    const options = { clientId: 'test', logger: silentLogger, requestTimeoutMs: 60_000 }
    const admin = await this.run(this.cluster.connect().admin(options))
    const topics = await this.run(admin.describeTopics(['in']))
    await this.run(admin.close())
    return topics.get('in')!.id
  }

  /** Deletes the topic `in`, and creates it again with these numbers. */
  recreateTopic(numbers: readonly number[]): void {
    this.cluster.deleteTopic('in')
    this.cluster.createTopic('in', { partitions: this.partitions })
    this.produce(numbers)
  }

  /** The group's offsets in Kafka, by partition. */
  getCommittedOffsets(): number[] {
    const offsets = this.cluster.committedOffsets('g').toSorted((a, b) => a.partition - b.partition)
    return offsets.map(({ offset }) => offset)
  }
}

/** An in-memory `BatchStorage` with hooks for fault injection. */
export class MemoryStorage implements BatchStorage<any> {
  readonly items: any[] = []
  readonly batchSizes: number[] = []
  readonly positions = new Map<string, PartitionPosition>()
  isDown = false
  before: (items: any[]) => unknown = () => {}
  after: () => unknown = () => {}

  recover(partitions: readonly TopicPartition[]): PartitionPosition[] {
    if (this.isDown) throw new Error('down')
    return partitions.flatMap((partition) => this.positions.get(partitionKey(partition)) ?? [])
  }

  async store(batch: readonly BatchRange<any>[]): Promise<void> {
    const items = batch.flatMap((batchRange) => batchRange.items)
    await this.before(items)
    if (this.isDown) throw new Error('down')
    if (batch.some((batchRange) => this.positions.get(partitionKey(batchRange))?.offset !== batchRange.start?.offset)) {
      throw new StorageError('POSITION_MOVED', 'retriable', 'Moved.')
    }
    for (const { topic, partition, end } of batch) {
      this.positions.set(partitionKey({ topic, partition }), { topic, partition, ...end })
    }
    this.items.push(...items)
    if (items.length > 0) this.batchSizes.push(items.length)
    await this.after()
  }

  /** A new sink that stores each record's value here. */
  sink(options: Partial<BatchingOptions<any, any, any>> & SinkOptions<any, any> = {}): Sink<any, any> {
    return new BatchingSink({ storage: this, toItem: (record) => record.value, ...options })
  }
}
