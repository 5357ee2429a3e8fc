// The loader with its default settings.
import { setTimeout as delay } from 'node:timers/promises'
import { StreamLoader, WrappedSink } from 'millrace/loader'
import { postgresSink } from 'millrace/loader/postgres'
import { Serdes } from 'millrace/serdes'
import { type Payment, readJob, startMeasuring } from './job.ts'

const { brokers, url, topic, schema, groupId, records } = readJob()
let printMeasurement: (() => void) | undefined

/** The sink is closed when the last batch is committed, and before the Kafka clients are. */
class MeasuredSink extends WrappedSink<string, Payment> {
  override async close(): Promise<void> {
    printMeasurement?.()
    await super.close()
  }
}

const sink = postgresSink<string, Payment>({
  connection: url,
  schema,
  table: 'payments',
  columns: ['id', 'account', 'amount', 'note'],
  toRows: ({ key, value }) => {
    printMeasurement ??= startMeasuring()
    return value && { id: value.id, account: key, amount: value.amount, note: value.note }
  },
})
const loader = new StreamLoader(new MeasuredSink(sink), {
  groupId,
  topics: [topic],
  bootstrapServers: brokers,
  keyDeserializer: Serdes.string,
  valueDeserializer: Serdes.json<Payment>(),
  logLevel: 'silent',
})
await loader.start()
while (loader.state() === 'RUNNING' && loader.metrics().readRecords < records) await delay(20)
await loader.close()
