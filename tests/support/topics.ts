// Fills and reads topics with the plain Kafka client, so that no check depends on the code under test.
import { randomBytes } from 'node:crypto'
import { createRequire } from 'node:module'
import { promisify } from 'node:util'
import type * as Client from '@confluentinc/kafka-javascript'
import { waitFor } from './wait.ts'

const TIMEOUT_MS = 60_000

/** The Kafka client, loaded on first use. */
export const loadKafkaClient = (): typeof Client => createRequire(import.meta.url)('@confluentinc/kafka-javascript')

/** A record to write. Without a partition, it goes where Java would put its key. */
export interface TestRecord {
  readonly key?: Buffer | string | null
  readonly value: Buffer | string | null
  readonly partition?: number
  readonly timestamp?: number
  readonly headers?: Record<string, Buffer | string>[]
}

/** A record that was read. */
export interface ReadRecord {
  readonly partition: number
  readonly offset: number
  readonly key: Buffer | null
  readonly value: Buffer | null
  readonly timestamp: number
  readonly headers?: Record<string, Buffer>[]
}

/** A name that no other test or run uses, for a topic, a group or an application. */
export function uniqueName(prefix: string): string {
  return `${prefix}-${randomBytes(5).toString('hex')}`
}

function callMethod<T = any>(client: object, method: string, ...args: unknown[]): Promise<T> {
  return promisify((client as any)[method]).call(client, ...args)
}

const toBytes = (data: Buffer | string | null | undefined): Buffer | null =>
  typeof data === 'string' ? Buffer.from(data) : (data ?? null)

/** The topics of one cluster. Each call opens and closes its own client. */
export class TestTopics {
  private readonly settings: Record<string, any>

  constructor(address: string, settings: Record<string, string | number | boolean> = {}) {
    this.settings = { 'bootstrap.servers': address, log_level: 0, 'retry.backoff.ms': 20, ...settings }
  }

  /** Creates a topic, waits until all its partitions have a leader, and returns its name. */
  async create(topic: string, partitionCount = 1, config: Record<string, string> = {}): Promise<string> {
    const request = { topic, num_partitions: partitionCount, replication_factor: -1, config }
    await this.withAdmin((admin) => callMethod(admin, 'createTopic', request, TIMEOUT_MS))
    await this.waitForLeaders(topic, partitionCount)
    return topic
  }

  /** Adds partitions, up to the given count. */
  async addPartitions(topic: string, partitionCount: number): Promise<void> {
    await this.withAdmin((admin) => callMethod(admin, 'createPartitions', topic, partitionCount, TIMEOUT_MS))
    await this.waitForLeaders(topic, partitionCount)
  }

  async delete(topic: string): Promise<void> {
    await this.withAdmin((admin) => callMethod(admin, 'deleteTopic', topic, TIMEOUT_MS))
  }

  /** Deletes an empty group, and with it its offsets. */
  async deleteGroup(groupId: string): Promise<void> {
    await this.withAdmin((admin) => callMethod(admin, 'deleteGroups', [groupId], { timeout: TIMEOUT_MS }))
  }

  /** Writes at most 100,000 records in order, and fails if any is not acknowledged. */
  async produce(topic: string, records: Iterable<TestRecord>, { usesDefaultPartitioner = false } = {}): Promise<void> {
    const partitioning = usesDefaultPartitioner ? {} : { partitioner: 'murmur2_random' }
    const settings = { 'enable.idempotence': true, ...partitioning, 'message.max.bytes': 20_000_000 }
    const producer = new (loadKafkaClient().Producer)({ ...this.settings, ...settings, dr_cb: true } as object)
    const outcomes: unknown[] = []
    producer.on('delivery-report', (error) => outcomes.push(error))
    await callMethod(producer, 'connect', { topic, timeout: TIMEOUT_MS })
    try {
      let sentCount = 0
      for (const { key, value, partition = -1, timestamp, headers } of records) {
        producer.produce(topic, partition, toBytes(value), toBytes(key), timestamp, undefined, headers)
        sentCount++
      }
      await callMethod(producer, 'flush', TIMEOUT_MS)
      await waitFor('delivery reports', () => outcomes.length === sentCount)
      const failure = outcomes.find(Boolean)
      if (failure) throw failure
    } finally {
      await callMethod(producer, 'disconnect')
    }
  }

  /** All committed records, each partition in order, up to the end or to the first open transaction. */
  readAll(topic: string): Promise<ReadRecord[]> {
    return this.read(topic, (_, atEnd) => atEnd, TIMEOUT_MS)
  }

  /** Reads committed records from the start until they satisfy `isEnough`, or number at least that many. */
  readUntil(
    topic: string,
    isEnough: number | ((records: ReadRecord[]) => boolean),
    timeoutMs = 90_000,
  ): Promise<ReadRecord[]> {
    return this.read(topic, typeof isEnough === 'number' ? (all) => all.length >= isEnough : isEnough, timeoutMs)
  }

  /** A group's offset in each partition of a topic; undefined where it has none. */
  fetchCommittedOffsets(groupId: string, topic: string): Promise<(number | undefined)[]> {
    return this.withConsumer(groupId, topic, async (consumer, partitions) => {
      const offsets = await callMethod<{ offset?: number }[]>(consumer, 'committed', partitions, TIMEOUT_MS)
      return offsets.map(({ offset }) => offset)
    })
  }

  private read(
    topic: string,
    isEnough: (records: ReadRecord[], atEnd: boolean) => boolean,
    timeoutMs: number,
  ): Promise<ReadRecord[]> {
    return this.withConsumer('test-reader', topic, async (consumer, partitions) => {
      const records: ReadRecord[] = []
      const ended = new Set<number>()
      consumer.on('data', (record) => records.push(record as ReadRecord))
      consumer.on('partition.eof', ({ partition }) => ended.add(partition))
      consumer.setDefaultConsumeTimeout(0)
      consumer.assign(partitions.map((partition) => ({ ...partition, offset: -2 })))
      const readMore = async (): Promise<boolean> => {
        await callMethod(consumer, 'consume', 100_000)
        return isEnough(records, ended.size === partitions.length)
      }
      await waitFor(`records in ${topic}`, readMore, timeoutMs).catch((cause) => {
        throw new Error(`Read ${records.length} records from ${topic} without satisfying isEnough.`, { cause })
      })
      return records
    })
  }

  private waitForLeaders(topic: string, partitionCount: number): Promise<unknown> {
    const offset = { timestamp: -1 }
    const partitions = Array.from({ length: partitionCount }, (_, partition) => ({ topic, partition, offset }))
    const hasLeaders = (admin: object): Promise<boolean> =>
      callMethod<{ offset: number }[]>(admin, 'listOffsets', partitions, { timeout: 1000 }).then(
        (results) => results.every(({ offset }) => offset >= 0),
        () => false,
      )
    // A client caches its first metadata response for a topic, so each attempt uses a new client.
    return waitFor(`the leaders of ${topic}`, () => this.withAdmin(hasLeaders))
  }

  private async withAdmin<T>(use: (admin: Client.IAdminClient) => Promise<T>): Promise<T> {
    const admin = loadKafkaClient().AdminClient.create(this.settings)
    try {
      return await use(admin)
    } finally {
      admin.disconnect()
    }
  }

  private async withConsumer<T>(
    groupId: string,
    topic: string,
    use: (consumer: Client.KafkaConsumer, partitions: Client.TopicPartition[]) => Promise<T>,
  ): Promise<T> {
    const consumer = new (loadKafkaClient().KafkaConsumer)({
      ...this.settings,
      'group.id': groupId,
      'isolation.level': 'read_committed',
      'enable.auto.commit': false,
      'enable.partition.eof': true,
      'fetch.wait.max.ms': 50,
      'fetch.queue.backoff.ms': 10,
    })
    const metadata = await callMethod<Client.Metadata>(consumer, 'connect', { topic, timeout: TIMEOUT_MS })
    try {
      const partitionMetadata = metadata.topics.find(({ name }) => name === topic)?.partitions ?? []
      if (partitionMetadata.length === 0) throw new Error(`Topic ${topic} does not exist.`)
      const partitions = partitionMetadata.map((_, partition) => ({ topic, partition }))
      return await use(consumer, partitions)
    } finally {
      await callMethod(consumer, 'disconnect')
    }
  }
}
