// The implementation "bare": an optimized at-least-once loop on the client's callback API.
import { once } from 'node:events'
import { setTimeout as delay } from 'node:timers/promises'
import { promisify } from 'node:util'
import client, { type Message } from '@confluentinc/kafka-javascript'
import { COMMIT_INTERVAL_MS, createClientSettings, readJob, startStopwatch, transformValue } from './job.ts'

const job = readJob()
const settings = createClientSettings(job)
const consumer = new client.KafkaConsumer(settings.consumer)
const producer = new client.Producer({
  ...settings.producer,
  'linger.ms': 10,
  'queue.buffering.max.messages': 1_000_000,
  'delivery.report.only.error': true,
  dr_cb: true,
})
producer.on('delivery-report', (error) => {
  throw error
})
await Promise.all([once(consumer.connect(), 'ready'), once(producer.connect(), 'ready')])
producer.setPollInBackground(true)
consumer.setDefaultConsumeTimeout(0)

const isReadOnly = job.mode === 'restore'
const topic = isReadOnly ? `${job.id}-counts-changelog` : job.input
const nextOffsets = Array.from({ length: job.partitions }, (_, partition) => ({ topic, partition, offset: 0 }))
const consume = promisify(consumer.consume.bind(consumer)) as unknown as (count: number) => Promise<Message[]>

async function commit(): Promise<void> {
  if (isReadOnly) return
  await promisify(producer.flush.bind(producer))(60_000)
  consumer.commitSync(nextOffsets)
}

consumer.assign(nextOffsets)
// A restore is timed from its request, so the reading of a changelog is too.
let stop = isReadOnly ? startStopwatch() : undefined
let committedMs = performance.now()
let pendingRead = consume(1000)
for (let recordCount = 0; recordCount < job.records;) {
  const messages = await pendingRead
  // The next read overlaps with the work on this one.
  pendingRead = messages.length > 0 ? consume(1000) : delay(1).then(() => consume(1000))
  if (messages.length > 0) stop ??= startStopwatch()
  recordCount += messages.length
  if (isReadOnly) continue
  for (const { key, value, timestamp, partition, offset } of messages) {
    producer.produce(job.output, -1, transformValue(job.logic, value!), key, timestamp)
    nextOffsets[partition]!.offset = offset + 1
  }
  if (performance.now() - committedMs < COMMIT_INTERVAL_MS) continue
  await commit()
  committedMs = performance.now()
}
await commit()
stop!()
await pendingRead
consumer.disconnect()
producer.disconnect()
