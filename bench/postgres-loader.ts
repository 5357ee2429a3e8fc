// The PostgreSQL loader against a hand-written loop with the same Kafka client, the same driver and bulk inserts,
// and the loader's memory at two input sizes. Each run is a separate process.
// Usage: postgres-loader.ts [RECORDS [ROUNDS]], with `scripts/kafka start` and `scripts/postgres start` done.
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { openPorts, silentLogger } from 'millrace/spi'
import pg from 'pg'
import { TestTopics, uniqueName } from '../tests/support/topics.ts'
import { type Job, type Measurement, PARTITIONS } from './postgres-loader/job.ts'
import { computeMedian } from './support/statistics.ts'

const TARGET_RATIO = 0.8
const MEMORY_FACTOR = 4
const MAX_MEMORY_GROWTH = 1.25
const PRODUCE_CHUNK = 50_000

const records = Number(process.argv[2] ?? 600_000)
const rounds = Number(process.argv[3] ?? 3)
const resolvePath = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url))
const runScript = (script: string, command: string): string =>
  execFileSync(resolvePath(script), [command], { encoding: 'utf8' }).trim()
const brokers = process.env.KAFKA_BROKERS || runScript('../scripts/kafka', 'address')
const url = process.env.POSTGRES_URL || runScript('../scripts/postgres', 'url')
const topics = new TestTopics(brokers)
const topic = uniqueName('bench-loader')
const schema = topic.replaceAll('-', '_')
const database = new pg.Client(url)

async function producePayments(from: number, to: number): Promise<void> {
  for (let start = from; start < to; start += PRODUCE_CHUNK) {
    const chunk = Array.from({ length: Math.min(PRODUCE_CHUNK, to - start) }, (_, index) => {
      const id = start + index
      const value = JSON.stringify({ id, amount: id / 100, note: `payment ${id} for an order of some length` })
      return { key: `account-${id % 10_000}`, value, partition: id % PARTITIONS }
    })
    await topics.produce(topic, chunk)
  }
}

async function measureProgram(program: 'loader' | 'hand-written', count: number): Promise<Measurement> {
  await database.query(`
    DROP SCHEMA IF EXISTS ${schema} CASCADE; CREATE SCHEMA ${schema};
    CREATE TABLE ${schema}.payments (id BIGINT, account TEXT, amount DOUBLE PRECISION, note TEXT)`)
  const job: Job = { brokers, url, topic, schema, records: count, groupId: uniqueName('bench') }
  const args = [...process.execArgv, resolvePath(`postgres-loader/${program}.ts`)]
  const output = execFileSync(process.execPath, args, {
    input: JSON.stringify(job),
    encoding: 'utf8',
    timeout: 600_000,
  })
  const { rows } = await database.query(`SELECT count(*) AS count, sum(id) AS sum FROM ${schema}.payments`)
  if (Number(rows[0].count) !== count || Number(rows[0].sum) !== (count * (count - 1)) / 2) {
    throw new Error(`The ${program} run stored ${rows[0].count} rows; expected each of ${count} ids exactly once.`)
  }
  return JSON.parse(output)
}

function computeFieldMedian(runs: readonly Measurement[], field: keyof Measurement): number {
  return computeMedian(runs.map((run) => run[field]))
}

function summarizeRuns(runs: readonly Measurement[], count: number): Record<string, number> {
  return {
    records: count,
    'records/s': Math.round((count / computeFieldMedian(runs, 'wallMs')) * 1000),
    'records/CPU s': Math.round((count / computeFieldMedian(runs, 'cpuMs')) * 1000),
    'peak RSS, MiB': Math.round(computeFieldMedian(runs, 'peakBytes') / 2 ** 20),
  }
}

await database.connect()
await topics.create(topic, PARTITIONS)
try {
  await producePayments(0, records)
  const handWrittenRuns: Measurement[] = []
  const loaderRuns: Measurement[] = []
  for (let round = 0; round < rounds; round++) {
    handWrittenRuns.push(await measureProgram('hand-written', records))
    loaderRuns.push(await measureProgram('loader', records))
  }
  await producePayments(records, records * MEMORY_FACTOR)
  const largeRun = await measureProgram('loader', records * MEMORY_FACTOR)
  console.table({
    'hand-written': summarizeRuns(handWrittenRuns, records),
    loader: summarizeRuns(loaderRuns, records),
    'loader, large': summarizeRuns([largeRun], records * MEMORY_FACTOR),
  })
  const speed = computeFieldMedian(handWrittenRuns, 'wallMs') / computeFieldMedian(loaderRuns, 'wallMs')
  const perCpu = computeFieldMedian(handWrittenRuns, 'cpuMs') / computeFieldMedian(loaderRuns, 'cpuMs')
  const growth = largeRun.peakBytes / computeFieldMedian(loaderRuns, 'peakBytes')
  console.log(
    `Speed, loader to hand-written: ${speed.toFixed(2)} (target ${TARGET_RATIO}); by CPU time: ${perCpu.toFixed(2)}`,
  )
  console.log(`Peak memory with ${MEMORY_FACTOR} times the input: ${growth.toFixed(2)} (at most ${MAX_MEMORY_GROWTH})`)
  if (speed < TARGET_RATIO || growth > MAX_MEMORY_GROWTH) process.exitCode = 1
} finally {
  await database.query(`DROP SCHEMA IF EXISTS ${schema} CASCADE`)
  await database.end()
  const admin = await (await openPorts({ bootstrapServers: brokers })).admin({
    clientId: 'bench',
    logger: silentLogger,
    requestTimeoutMs: 30_000,
  })
  await admin.deleteTopic(topic).finally(() => admin.close())
}
