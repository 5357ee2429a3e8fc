// Measures exactly-once throughput with slow calls and with expensive commits: default settings, real broker.
// Run: node bench/commits.ts [slow-calls|many-stores]. It exits with 1 if a target is missed.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import {
  ContextualProcessor,
  concurrent,
  KafkaStreams,
  type ProcessingGuarantee,
  type StreamRecord,
  Topology,
} from 'millrace'
import { SerdeRegistry, Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { BenchTopics, waitUntil } from './support/broker.ts'

const MIN_RATE_RATIO = 0.7
const MIN_INPUT_RATIO = 0.9
const CALLS = 10_000
const INPUT_PER_SECOND = 200
const MEASURED_MS = 40_000

const topics = await BenchTopics.open()
const stateDir = mkdtempSync(join(tmpdir(), 'millrace-bench-'))
const serdes = new SerdeRegistry({ key: Serdes.string, value: Serdes.string })

async function startStreams(
  topology: Topology,
  name: string,
  processingGuarantee: ProcessingGuarantee,
): Promise<KafkaStreams> {
  const config = { applicationId: `${topics.prefix}-${name}`, bootstrapServers: topics.brokers, stateDir, serdes }
  const streams = new KafkaStreams(topology, { ...config, processingGuarantee, logLevel: 'error' })
  await streams.start()
  return streams
}

/** Returns the records per second with calls of 30 ms, of which 2% take 2 s. */
async function measureCallRate(guarantee: ProcessingGuarantee): Promise<number> {
  const [input, output] = [await topics.create(`in-${guarantee}`, CALLS), await topics.create(`out-${guarantee}`)]
  let startedMs: number | undefined
  let calls = 0
  const remote = concurrent<string, string>({ limit: 32 }, async (record, call) => {
    startedMs ??= performance.now()
    await delay(call.recordMetadata()!.offset % 50 === 25 ? 2000 : 30)
    call.forward(record)
    calls++
  })
  const topology: Topology = new Topology()
  topology.addSource('in', input).addProcessor('call', remote, 'in').addSink('out', output, 'call')
  const streams = await startStreams(topology, guarantee, guarantee)
  await waitUntil(() => calls >= CALLS)
  await streams.close()
  const rate = CALLS / ((performance.now() - startedMs!) / 1000)
  let writtenCount = 0
  await topics.read(output, () => writtenCount++)
  if (writtenCount !== CALLS) throw new Error(`${guarantee} wrote ${writtenCount} records instead of ${CALLS}.`)
  return rate
}

async function measureSlowCalls(): Promise<boolean> {
  const [atLeastOnceRate, exactlyOnceRate] = [
    await measureCallRate('at_least_once'),
    await measureCallRate('exactly_once_v2'),
  ]
  const rates = `${Math.round(exactlyOnceRate)} records a second, against ${Math.round(atLeastOnceRate)} in at-least-once mode`
  console.log(
    `Slow calls: ${rates}. Ratio ${(exactlyOnceRate / atLeastOnceRate).toFixed(2)}, target ${MIN_RATE_RATIO}.`,
  )
  return exactlyOnceRate / atLeastOnceRate >= MIN_RATE_RATIO
}

/** Every record is written to 30 stores, in 32 partitions. */
async function measureManyStores(): Promise<boolean> {
  const stores = Array.from({ length: 30 }, (_, index) =>
    Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(`store-${index}`), Serdes.string, Serdes.string),
  )
  let delaysMs: number[] = []
  class Save extends ContextualProcessor<string, string, string, string> {
    process({ key, value, timestamp }: StreamRecord<string, string>): void {
      for (const store of stores) this.context.getStateStore(store).put(key, value)
      delaysMs.push(Date.now() - timestamp)
    }
  }
  const producer = await topics.startProducing('steady', 32, INPUT_PER_SECOND)
  const topology: Topology = new Topology()
  topology
    .addSource('in', producer.topic)
    .addProcessor({ name: 'save', supplier: () => new Save(), parents: ['in'], stores })
  const streams = await startStreams(topology, 'stores', 'exactly_once_v2')
  // Wait until the backlog from the creation of the 960 store files has been processed.
  await waitUntil(() => streams.state() === 'RUNNING' && (delaysMs.at(-1) ?? Number.POSITIVE_INFINITY) < 5000)
  delaysMs = []
  const startedMs = performance.now()
  await delay(MEASURED_MS)
  const inputRatio = delaysMs.length / (((performance.now() - startedMs) * INPUT_PER_SECOND) / 1000)
  const getMax = (part: number[]): number => Math.max(...part)
  const [firstHalfMaxMs, secondHalfMaxMs] = [
    delaysMs.slice(0, delaysMs.length / 2),
    delaysMs.slice(delaysMs.length / 2),
  ].map(getMax)
  const { commits } = streams.metrics()
  await producer.stop()
  await streams.close()
  console.log(`Many stores: ${inputRatio.toFixed(2)} of the input's rate, target ${MIN_INPUT_RATIO}.`)
  console.log(
    `A commit takes ${Math.round(commits.totalMs / commits.count)} ms. The worst wait of a record is ${firstHalfMaxMs} ms in the first half, and ${secondHalfMaxMs} ms in the second.`,
  )
  return inputRatio >= MIN_INPUT_RATIO
}

try {
  for (const [name, measure] of Object.entries({ 'slow-calls': measureSlowCalls, 'many-stores': measureManyStores })) {
    if (name === (process.argv[2] ?? name) && !(await measure())) process.exitCode = 1
  }
} finally {
  rmSync(stateDir, { recursive: true })
  await topics.deleteAll()
}
