// The implementation "eachBatch": the client's promise API, with large batches and all partitions concurrently.
import { KafkaJS } from '@confluentinc/kafka-javascript'
import { COMMIT_INTERVAL_MS, createClientSettings, readJob, startStopwatch, transformValue } from './job.ts'

const job = readJob()
const settings = createClientSettings(job)
const kafka = new KafkaJS.Kafka()
const consumer = kafka.consumer({
  ...settings.consumer,
  'enable.auto.commit': true,
  'auto.commit.interval.ms': COMMIT_INTERVAL_MS,
  'js.consumer.max.batch.size': 2000,
  log_level: 0,
})
const producer = kafka.producer({ ...settings.producer, 'linger.ms': 1, log_level: 0 })
await Promise.all([consumer.connect(), producer.connect()])
await consumer.subscribe({ topics: [job.input] })

let stop: (() => void) | undefined
let recordCount = 0
const endOffsets = new Map<number, string>()
await new Promise<void>((resolve) =>
  consumer.run({
    partitionsConsumedConcurrently: job.partitions,
    async eachBatch({ batch }) {
      stop ??= startStopwatch()
      const messages = batch.messages.map(({ key, value, timestamp }) => ({
        key,
        timestamp,
        value: transformValue(job.logic, value!),
      }))
      await producer.send({ topic: job.output, messages })
      endOffsets.set(batch.partition, `${Number(batch.lastOffset()) + 1}`)
      recordCount += messages.length
      if (recordCount >= job.records) resolve()
    },
  }),
)
await consumer.commitOffsets([...endOffsets].map(([partition, offset]) => ({ topic: job.input, partition, offset })))
stop!()
await Promise.all([consumer.disconnect(), producer.disconnect()])
