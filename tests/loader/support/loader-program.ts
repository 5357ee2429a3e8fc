// One loader instance, for tests that kill it. The line "stall FILE" blocks it at its next record until that file exists.
import { existsSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { type LoaderRecord, type Sink, StreamLoader } from 'millrace/loader'
import { fileSink } from 'millrace/loader/files'
import { postgresSink } from 'millrace/loader/postgres'
import { sqliteSink } from 'millrace/loader/sqlite'
import { Serdes } from 'millrace/serdes'

const [kind, location, bootstrapServers, topic] = process.argv.slice(2) as [string, string, string, string]
const MAX_STALL_MS = 100_000
let stallUntilFile: string | undefined

function extractValue({ value }: LoaderRecord<string, number>): number | null {
  if (stallUntilFile) {
    console.log('stalled')
    const cell = new Int32Array(new SharedArrayBuffer(4))
    for (let ms = 0; ms < MAX_STALL_MS && !existsSync(stallUntilFile); ms += 50) Atomics.wait(cell, 0, 0, 50)
    stallUntilFile = undefined
  }
  return value
}

function createSink(): Sink<string, number> {
  const sinkOptions = { batch: { maxRecords: 40, maxAgeMs: 100 }, retry: { maxBackoffMs: 300 } }
  if (kind === 'files') return fileSink({ ...sinkOptions, directory: location, toEntry: extractValue })
  // No key, so that a duplicate would show.
  const table = { setup: 'CREATE TABLE IF NOT EXISTS t (n INTEGER)', table: 't', columns: ['n'] }
  const options = {
    ...sinkOptions,
    ...table,
    toRows: (record: LoaderRecord<string, number>) => ({ n: extractValue(record) }),
  }
  return kind === 'sqlite'
    ? sqliteSink({ ...options, path: location })
    : postgresSink({ ...options, connection: location })
}

const loader = new StreamLoader(createSink(), {
  groupId: topic,
  topics: [topic],
  bootstrapServers,
  keyDeserializer: Serdes.string,
  valueDeserializer: Serdes.json<number>(),
  sessionTimeoutMs: 2000,
  maxPollIntervalMs: 3000,
  consumer: { 'reconnect.backoff.max.ms': 300 },
})
const commands = createInterface({ input: process.stdin })
commands.on('close', () => loader.close())
commands.on('line', (line) => {
  if (line === 'close') void loader.close()
  else stallUntilFile = line.slice('stall '.length)
})
await loader.start()
const reportTimer = setInterval(() => console.log(`owns ${loader.metrics().partitions.length}`), 100)
await loader.closed.finally(() => {
  clearInterval(reportTimer)
  process.stdin.destroy()
})
