// The CPU time per record of batches, a rate limit, a pause and rollbacks, at 1 and 10 times a size, on the in-process
// cluster in exactly-once mode. Calls take 10 ms of virtual time.
// Run: node bench/remote-calls.ts [RECORDS]. It exits with 1 if an output is wrong, or a cost per record triples.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { KafkaStreams, type StreamsConfig } from 'millrace'
import { type KStream, StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { InProcessCluster, ManualClock } from 'millrace/testkit'

type Input = KStream<string, string>

interface Case {
  readonly name: string
  readonly config?: Partial<StreamsConfig>
  /** The fraction of the records that fail, and so have no output. */
  readonly failureRatio?: number
  build(input: Input, call: () => Promise<void>): KStream<string, any>
}

const RECORD_COUNT = Number(process.argv[2] ?? 50_000)
const KEY_COUNT = 1000
const MAX_COST_RATIO = 3
const { string } = Serdes

const countByKey = (input: Input): KStream<string, number | null> => input.groupByKey().count('counts').toStream()

const CASES: readonly Case[] = [
  {
    name: 'concurrent calls',
    build: (input, call) => input.mapValuesAsync((value) => call().then(() => value), { limit: 200 }),
  },
  {
    name: 'concurrent calls with a rate limit',
    build: (input, call) =>
      input.mapValuesAsync((value) => call().then(() => value), { limit: 200, rateLimit: { calls: 5000 } }),
  },
  {
    name: 'batches of 100',
    build: (input, call) => input.mapValuesBatched((values) => call().then(() => values), { maxSize: 100, limit: 4 }),
  },
  {
    name: 'batches of 100, and a pause at 1 call in 10',
    build(input, call) {
      let callCount = 0
      const mapValues = async (values: string[]): Promise<string[]> => {
        await call()
        if (++callCount % 10 === 0) throw new Error('An outage')
        return values
      }
      return input.mapValuesBatched(mapValues, { maxSize: 100, pause: { when: () => true, backoffMs: 20 } })
    },
  },
  { name: 'count', build: countByKey },
  { name: 'count with an undo log', config: { processingErrorHandler: 'rollback' }, build: countByKey },
  {
    name: 'count, and a rollback of 1 record in 10',
    config: { processingErrorHandler: 'rollback' },
    failureRatio: 0.1,
    build(input) {
      const counts = countByKey(input)
      input.foreach((_, value) => {
        if (value.endsWith('0')) throw new Error('A poison record')
      })
      return counts
    },
  },
]

/** Returns the CPU time per record, in microseconds. */
async function measureCost({ name, config, failureRatio = 0, build }: Case, recordCount: number): Promise<number> {
  const clock = new ManualClock()
  const cluster = new InProcessCluster({ clock })
  for (const topic of ['in', 'out']) cluster.createTopic(topic)
  const records = Array.from({ length: recordCount }, (_, index) => ({
    key: `${index % KEY_COUNT}`,
    value: `${index}`,
  }))
  cluster.produce('in', records)
  const builder = new StreamsBuilder()
  const call = (): Promise<void> => new Promise((resolve) => clock.setTimer(resolve, 10))
  build(builder.stream('in', string, string, { dropNulls: 'both' }), call)
    .mapValues(String)
    .to('out', string, string)
  const stateDir = mkdtempSync(join(tmpdir(), 'millrace-bench-'))
  const settings = { applicationId: 'bench', ports: cluster.connect(), clock, stateDir, logLevel: 'error' } as const
  const streams = new KafkaStreams(builder.build(), { ...settings, ...config })
  try {
    await clock.run(streams.start())
    const startUsage = process.cpuUsage()
    await cluster.waitUntilCaughtUp('bench', ['in'], { timeoutMs: 3_600_000 })
    const { user, system } = process.cpuUsage(startUsage)
    const outputCount = cluster.read('out').length
    if (outputCount !== recordCount - Math.ceil(recordCount * failureRatio))
      throw new Error(`"${name}" wrote ${outputCount} records for ${recordCount}.`)
    return (user + system) / recordCount
  } finally {
    await clock.run(streams.close())
    rmSync(stateDir, { recursive: true })
  }
}

console.log(`| Case | ${RECORD_COUNT} records, µs each | ${10 * RECORD_COUNT} records, µs each |\n|---|---|---|`)
for (const benchCase of CASES) {
  // The first run warms up the compiler.
  await measureCost(benchCase, RECORD_COUNT)
  const cost = await measureCost(benchCase, RECORD_COUNT)
  const tenfoldCost = await measureCost(benchCase, 10 * RECORD_COUNT)
  console.log(`| ${benchCase.name} | ${cost.toFixed(1)} | ${tenfoldCost.toFixed(1)} |`)
  if (tenfoldCost > MAX_COST_RATIO * cost) process.exitCode = 1
}
