// Measures the CPU time per record of `Producer`, including the client's threads, at two sizes.
//   node --conditions=millrace-source bench/producer.ts
import { Producer } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { BenchTopics } from './support/broker.ts'

const RECORD_COUNT = 100_000

const topics = await BenchTopics.open()
try {
  await using producer = await Producer.connect({ bootstrapServers: topics.brokers, logLevel: 'silent' })
  const output = await producer.openTopic(
    await topics.createWithRecords('payments', [], 4),
    Serdes.string,
    Serdes.json(),
  )
  for (const [name, scale] of Object.entries({ 'warm-up': 1, usual: 1, large: 10 })) {
    const recordCount = scale * RECORD_COUNT
    const started = process.cpuUsage()
    for (let id = 0; id < recordCount; id++) await output.send(`account-${id % 1000}`, { id, cents: id % 9973 })
    await producer.flush()
    const { user, system } = process.cpuUsage(started)
    const rssMib = Math.round(process.memoryUsage.rss() / 2 ** 20)
    console.log(`${name}: ${recordCount} records, ${((user + system) / recordCount).toFixed(2)} µs each, ${rssMib} MiB`)
  }
} finally {
  await topics.deleteAll()
}
