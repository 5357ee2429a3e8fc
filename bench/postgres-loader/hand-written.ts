// The hand-written baseline: one INSERT per batch, with the offsets in the same transaction. Reading the next batch
// overlaps with writing the previous one.
import { promisify } from 'node:util'
import Kafka from '@confluentinc/kafka-javascript'
import pg from 'pg'
import { BATCH_RECORDS, PARTITIONS, type Payment, readJob, startMeasuring } from './job.ts'

const { brokers, url, topic, schema, groupId, records } = readJob()
const database = new pg.Client(url)
await database.connect()
await database.query(`CREATE TABLE ${schema}.offsets (partition_number INTEGER PRIMARY KEY, next_offset BIGINT)`)

const consumer = new Kafka.KafkaConsumer({
  'bootstrap.servers': brokers,
  'group.id': groupId,
  'enable.auto.commit': false,
  'enable.auto.offset.store': false,
  'isolation.level': 'read_committed',
  'fetch.queue.backoff.ms': 10,
})
await promisify(consumer.connect.bind(consumer))({ topic })
const partitions = Array.from({ length: PARTITIONS }, (_, partition) => partition)
consumer.assign(partitions.map((partition) => ({ topic, partition, offset: 0 })))
const consume = promisify<number, Kafka.Message[]>(consumer.consume.bind(consumer))

async function storeBatch(columns: unknown[][], offsets: number[]): Promise<void> {
  await database.query('BEGIN')
  await database.query(
    `INSERT INTO ${schema}.payments SELECT * FROM unnest($1::bigint[], $2::text[], $3::float8[], $4::text[])`,
    columns,
  )
  await database.query(
    `INSERT INTO ${schema}.offsets SELECT * FROM unnest($1::integer[], $2::bigint[])
     ON CONFLICT (partition_number) DO UPDATE SET next_offset = excluded.next_offset`,
    [partitions, offsets],
  )
  await database.query('COMMIT')
}

const offsets = partitions.map(() => 0)
let printMeasurement: (() => void) | undefined
let pendingWrite: Promise<void> | undefined
for (let readCount = 0; readCount < records;) {
  const [ids, accounts, amounts, notes]: [number[], string[], number[], string[]] = [[], [], [], []]
  while (ids.length < BATCH_RECORDS && readCount < records) {
    for (const { key, value, partition, offset } of await consume(Math.min(1000, records - readCount))) {
      printMeasurement ??= startMeasuring()
      const payment: Payment = JSON.parse(value!.toString())
      ids.push(payment.id)
      accounts.push(key!.toString())
      amounts.push(payment.amount)
      notes.push(payment.note)
      offsets[partition] = offset + 1
      readCount++
    }
  }
  await pendingWrite
  pendingWrite = storeBatch([ids, accounts, amounts, notes], [...offsets])
}
await pendingWrite
printMeasurement!()
await database.end()
consumer.disconnect()
