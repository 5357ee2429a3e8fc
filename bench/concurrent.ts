// One task in front of a remote call of 10 ms, with limit 200 and limit 1, on the real broker.
// Run: node bench/concurrent.ts [chain|join]. It exits with 1 if the outputs differ or a target is missed.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { concurrent, KafkaStreams, type ProcessingGuarantee, Topology } from 'millrace'
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { BenchTopics, waitUntil } from './support/broker.ts'

type Limit = 1 | 200

const RECORDS = { 1: 1000, 200: 100_000 }
const JOIN_KEYS = 10_000
const { string } = Serdes

interface Case {
  readonly kind: 'chain' | 'join'
  readonly name: string
  /** The minimum throughput ratio, by processing guarantee. */
  readonly targets: Partial<Record<ProcessingGuarantee, number>>
  /** Creates the input topics, and returns a factory of topologies that await `call` once per stream record. */
  prepare(records: number): Promise<(limit: Limit, out: string, call: (ms: number) => Promise<void>) => Topology>
  /** Returns the output of a synchronous run for the stream record at `index`. */
  getExpected(index: number): string
}

const topics = await BenchTopics.open()
const stateDir = mkdtempSync(join(tmpdir(), 'millrace-bench-'))
let topicCount = 0

function createChainCase(name: string, targets: Case['targets'], callMs: (offset: number) => number): Case {
  return {
    kind: 'chain',
    name,
    targets,
    getExpected: (index) => `key-${index}=${index}`,
    async prepare(records) {
      const input = await topics.create(`in-${++topicCount}`, records)
      return (limit, topic, remote) => {
        const enrich = concurrent<string, string>({ limit }, async (record, call) => {
          const { offset } = call.recordMetadata()!
          await remote(callMs(offset))
          call.forward(record.withValue(`${offset}`))
        })
        return new Topology()
          .addSource({
            name: 'in',
            topics: [input],
            keyDeserializer: string,
            valueDeserializer: string,
            dropNulls: 'both',
          })
          .addProcessor('enrich', enrich, 'in')
          .addSink({ name: 'out', topic, parents: ['enrich'], keySerializer: string, valueSerializer: string })
      }
    },
  }
}

/** After every ninth record of the stream, the table updates that record's key: the join must not see it early. */
function createTableJoinCase(): Case {
  const getKey = (index: number): string => `key-${(Math.imul(index + 1, 0x9e3779b1) >>> 8) % JOIN_KEYS}`
  const rows = new Map<string, number>()
  const results = Array.from({ length: RECORDS[200] }, (_, index) => {
    const result = `${getKey(index)}=${index}:${rows.get(getKey(index)) ?? null}`
    if (index % 9 === 8) rows.set(getKey(index), index)
    return result
  })
  return {
    kind: 'join',
    name: '10 ms, then a join; 1 record in 10 updates the table',
    targets: { at_least_once: 50, exactly_once_v2: 50 },
    getExpected: (index) => results[index]!,
    async prepare(count) {
      const startMs = Date.now() - 2 * count
      const records = Array.from({ length: count }, (_, index) => ({
        key: getKey(index),
        value: `${index}`,
        timestamp: startMs + 2 * index,
      }))
      const updates = records
        .filter((_, index) => index % 9 === 8)
        .map((record) => ({ ...record, timestamp: record.timestamp + 1 }))
      const stream = await topics.createWithRecords(`in-${++topicCount}`, records)
      const table = await topics.createWithRecords(`in-${++topicCount}`, updates)
      return (limit, topic, remote) => {
        const builder = new StreamsBuilder()
        builder
          .stream(stream, string, string)
          .mapValuesAsync((value) => remote(10).then(() => value), { limit })
          .leftJoin(builder.table(table, 'rows', string, string), (value, row) => `${value}:${row}`)
          .to(topic, string, string)
        return builder.build()
      }
    },
  }
}

/** Returns the throughput in records per second. */
async function measureRate(benchCase: Case, processingGuarantee: ProcessingGuarantee, limit: Limit): Promise<number> {
  const topic = await topics.create(`out-${++topicCount}`)
  let startedMs: number | undefined
  let calls = 0
  const topology = (await benchCase.prepare(RECORDS[limit]))(limit, topic, async (ms) => {
    startedMs ??= performance.now()
    await delay(ms)
    calls++
  })
  const config = { applicationId: topic, bootstrapServers: topics.brokers, processingGuarantee, stateDir }
  const streams = new KafkaStreams(topology, { ...config, logLevel: 'error' })
  await streams.start()
  await waitUntil(() => calls >= RECORDS[limit])
  await streams.close()
  const rate = RECORDS[limit] / ((performance.now() - startedMs!) / 1000)
  const output: string[] = []
  await topics.read(topic, ({ key, value }) => output.push(`${key}=${value}`))
  if (output.length !== RECORDS[limit] || output.some((line, index) => line !== benchCase.getExpected(index))) {
    throw new Error(`The output with limit ${limit} differs from the output of a synchronous run.`)
  }
  return rate
}

const cases = [
  createChainCase('10 ms', { at_least_once: 100 }, () => 10),
  createChainCase('10 ms, 1 in 100 500 ms', {}, (offset) => (offset % 100 === 50 ? 500 : 10)),
  createTableJoinCase(),
]

try {
  console.log('| Guarantee | Calls | limit: 1, records/s | limit: 200, records/s | Ratio |\n|---|---|---|---|---|')
  for (const benchCase of cases.filter(({ kind }) => kind === (process.argv[2] ?? kind))) {
    for (const guarantee of ['at_least_once', 'exactly_once_v2'] as const) {
      const serialRate = await measureRate(benchCase, guarantee, 1)
      const concurrentRate = await measureRate(benchCase, guarantee, 200)
      console.log(
        `| ${[guarantee, benchCase.name, ...[serialRate, concurrentRate, concurrentRate / serialRate].map(Math.round)].join(' | ')} |`,
      )
      if (concurrentRate / serialRate < (benchCase.targets[guarantee] ?? 0)) process.exitCode = 1
    }
  }
} finally {
  rmSync(stateDir, { recursive: true })
  await topics.deleteAll()
}
