// Produces the input and consumes the output with the plain Kafka client.
import { promisify } from 'node:util'
import { loadKafkaClient } from '../support/topics.ts'
import type { JoinVerifier } from './join-verifier.ts'
import { GRACE_MS, KEY_COUNT } from './orders.ts'

/** The input load. */
export interface Load {
  /** The partition count of the topics `input`, `output` and `joined`. */
  readonly partitions: number
  readonly recordsPerSecond: number
  /** The pause between two bursts of input. */
  readonly tickMs: number
}

export const SINGLE_BROKER_LOAD: Load = { partitions: 4, recordsPerSecond: 500, tickMs: 20 }
/** Each request is replicated, so there are fewer: three brokers and the instances must fit on two cores. */
export const CLUSTER_LOAD: Load = { partitions: 3, recordsPerSecond: 200, tickMs: 100 }

/** Assigns sequence numbers to each key's input, and receives the output. */
export interface RecordTracker {
  recordSend(key: string): number
  verifyRecord(key: string, value: string): void
}

const READ_INTERVAL_MS = 50
const MAX_RECORDS = 2_000_000
/** These clients follow a failover at once, so that a delay is the application's. */
const COMMON_SETTINGS = {
  log_level: 0,
  'reconnect.backoff.max.ms': 500,
  'retry.backoff.ms': 20,
  'retry.backoff.max.ms': 100,
  'topic.metadata.refresh.interval.ms': 500,
  'metadata.max.age.ms': 900_000,
}

/** Writes a steady stream until the returned function is called, which waits until all of it is acknowledged. */
export async function startProducer(
  address: string,
  tracker: RecordTracker,
  { recordsPerSecond, tickMs }: Load,
  joinVerifier?: JoinVerifier,
): Promise<() => Promise<void>> {
  const producer = new (loadKafkaClient().Producer)({
    ...COMMON_SETTINGS,
    'bootstrap.servers': address,
    'enable.idempotence': true,
    // After a restart, a single broker may detect only the last batch as a duplicate; any other is fatal to the client.
    'max.in.flight': 1,
    'message.timeout.ms': 0,
    'queue.buffering.max.messages': MAX_RECORDS,
    partitioner: 'murmur2_random',
    dr_cb: true,
  } as object)
  await promisify(producer.connect).call(producer, { topic: 'input' })
  let sentCount = 0
  let timestamp = 0
  /** The timestamps of the unacknowledged records by record number, oldest first. */
  const pendingTimestamps = new Map<number, number>()
  producer.on('delivery-report', (_, { opaque }) => pendingTimestamps.delete(opaque))
  const timer = setInterval(() => {
    producer.poll()
    // Event time stops while a partition is unavailable, so that its records stay within the grace period.
    const [oldestPendingMs = Infinity] = pendingTimestamps.values()
    timestamp = Math.max(timestamp, Math.min(Date.now(), oldestPendingMs + GRACE_MS))
    for (let count = 0; count < (recordsPerSecond * tickMs) / 1000 && sentCount < MAX_RECORDS; count++) {
      const key = `key-${sentCount % KEY_COUNT}`
      joinVerifier?.recordSend(timestamp)
      pendingTimestamps.set(sentCount, timestamp)
      producer.produce('input', -1, Buffer.from(String(tracker.recordSend(key))), key, timestamp, sentCount++)
    }
  }, tickMs)
  return async () => {
    clearInterval(timer)
    await new Promise((resolve) => producer.disconnect(60_000, resolve))
  }
}

/** Passes committed output to `tracker` until the returned function is called. */
export async function startConsumer(
  address: string,
  tracker: RecordTracker,
  { partitions }: Load,
  joinVerifier?: JoinVerifier,
): Promise<() => Promise<void>> {
  const consumer = new (loadKafkaClient().KafkaConsumer)({
    ...COMMON_SETTINGS,
    'bootstrap.servers': address,
    'group.id': 'chaos-check',
    'enable.auto.commit': false,
    'isolation.level': 'read_committed',
    'fetch.wait.max.ms': 200,
    'fetch.error.backoff.ms': 50,
    'auto.offset.reset': 'earliest',
  })
  await promisify(consumer.connect).call(consumer, { topic: 'output' })
  const topics = joinVerifier ? ['output', 'joined'] : ['output']
  consumer.assign(
    topics.flatMap((topic) => Array.from({ length: partitions }, (_, partition) => ({ topic, partition, offset: 0 }))),
  )
  consumer.on('data', ({ topic, key, value }) =>
    (topic === 'output' ? tracker : joinVerifier!).verifyRecord(String(key), String(value)),
  )
  consumer.setDefaultConsumeTimeout(0)
  let pendingRead: Promise<unknown> | undefined
  const timer = setInterval(() => {
    pendingRead ??= new Promise((resolve) => consumer.consume(20_000, resolve)).then(() => {
      pendingRead = undefined
    })
  }, READ_INTERVAL_MS)
  return async () => {
    clearInterval(timer)
    await pendingRead
    await new Promise((resolve) => consumer.disconnect(resolve))
  }
}
