// Measures the cost of waiting for upstream watermarks: exactly-once, default settings, real broker. The baseline is the
// same topology with an ordinary topic in place of its repartition topic, so that nothing waits.
// Run: node bench/watermarks.ts [latency|backlog|idle] [--quick]. It exits with 1 if a target is missed.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { KafkaStreams } from 'millrace'
import { type KStream, StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { BenchTopics, waitUntil } from './support/broker.ts'
import { computeQuantile } from './support/statistics.ts'

const MAX_ADDED_JOIN_MS = 250
const MAX_ADDED_CLOSE_MS = 1000
const MIN_RATE_RATIO = 0.9
const MAX_IDLE_CPU_PERCENT = 2
const PARTITION_COUNT = 4
const IDLE_PARTITION_COUNT = 64
const RECORDS_PER_SECOND = 1000
const WINDOW_MS = 1000

const { values, positionals } = parseArgs({ options: { quick: { type: 'boolean' } }, allowPositionals: true })
const MEASURED_MS = values.quick ? 3000 : 12_000
const BACKLOG_COUNT = values.quick ? 20_000 : 500_000

const { string } = Serdes
const topics = await BenchTopics.open()
const stateDir = mkdtempSync(join(tmpdir(), 'millrace-bench-'))

/** One application, with or without the waiting. */
class Run {
  readonly builder = new StreamsBuilder()
  private readonly name: string
  private readonly waits: boolean
  private readonly partitionCount: number

  constructor(name: string, waits: boolean, partitionCount = PARTITION_COUNT) {
    this.name = `${name}-${waits ? 'waiting' : 'baseline'}`
    this.waits = waits
    this.partitionCount = partitionCount
  }

  /** Reads `topic`, and passes it through a second topic. */
  async readRepartitioned(topic: string, name: string): Promise<KStream<string, string>> {
    const stream = this.read(topic)
    if (this.waits) return stream.repartition(name, string, string)
    const intermediateTopic = await topics.createWithRecords(`${this.name}-${name}`, [], this.partitionCount)
    stream.to(intermediateTopic, string, string)
    return this.read(intermediateTopic)
  }

  read(topic: string): KStream<string, string> {
    return this.builder.stream(topic, string, string, { dropNulls: 'both' })
  }

  async start(): Promise<KafkaStreams> {
    const config = { applicationId: `${topics.prefix}-${this.name}`, bootstrapServers: topics.brokers, stateDir }
    const streams = new KafkaStreams(this.builder.build(), { ...config, logLevel: 'error' })
    await streams.start()
    return streams
  }
}

function countWindows(stream: KStream<string, string>, onClose: (endMs: number) => void, graceMs = 0): void {
  stream
    .groupByKey()
    .windowedBy(TimeWindows.ofSizeAndGrace(WINDOW_MS, graceMs), { emitOnClose: true })
    .count('counts')
    .toStream()
    .foreach(({ end }) => onClose(end))
}

/** Returns the 99th percentiles of the time from a record to its join, and from a window's end to its result. */
async function measureDelays(waits: boolean): Promise<{ joinMs: number; closeMs: number }> {
  const run = new Run('latency', waits)
  const producers = await Array.fromAsync(['orders', 'customers', 'clicks'], (name) =>
    topics.startProducing(`${name}-${waits}`, PARTITION_COUNT, RECORDS_PER_SECOND),
  )
  const [orders, customers, clicks] = producers.map(({ topic }) => topic) as [string, string, string]
  const joinDelaysMs: number[] = []
  const closeDelaysMs: number[] = []
  const table = (await run.readRepartitioned(customers, 'by-customer')).toTable('customers', string)
  run
    .read(orders)
    .leftJoin(table, (order) => order)
    .process(() => ({ process: ({ timestamp }) => void joinDelaysMs.push(Date.now() - timestamp) }))
  countWindows(await run.readRepartitioned(clicks, 'by-page'), (endMs) => closeDelaysMs.push(Date.now() - endMs))
  const streams = await run.start()
  // The backlog of the start is not measured.
  await waitUntil(() => [joinDelaysMs, closeDelaysMs].every((delaysMs) => delaysMs.at(-1)! < 2000))
  await delay(MEASURED_MS / 4)
  joinDelaysMs.length = 0
  closeDelaysMs.length = 0
  await delay(MEASURED_MS)
  await streams.close()
  for (const producer of producers) await producer.stop()
  return { joinMs: computeQuantile(joinDelaysMs, 0.99), closeMs: computeQuantile(closeDelaysMs, 0.99) }
}

async function measureLatency(): Promise<boolean> {
  const [baseline, waiting] = [await measureDelays(false), await measureDelays(true)]
  console.log(
    `Join, 99th percentile: ${waiting.joinMs} ms against ${baseline.joinMs} ms. Target: at most ${MAX_ADDED_JOIN_MS} ms more.`,
  )
  console.log(
    `Window, 99th percentile: closed after ${waiting.closeMs} ms against ${baseline.closeMs} ms. Target: at most ${MAX_ADDED_CLOSE_MS} ms more.`,
  )
  return (
    waiting.joinMs - baseline.joinMs <= MAX_ADDED_JOIN_MS && waiting.closeMs - baseline.closeMs <= MAX_ADDED_CLOSE_MS
  )
}

function* createBacklog(count: number): Iterable<{ key: string; value: string; timestamp: number }> {
  const startMs = Date.now() - count
  for (let index = 0; index < count; index++) yield { key: `key-${index % 97}`, value: 'x', timestamp: startMs + index }
}

/** Returns the elapsed and CPU time of a join whose results are counted in windows. Both inputs are repartitioned. */
async function measureJoin(name: string, orders: string, customers: string, waits: boolean): Promise<[number, number]> {
  const run = new Run(name, waits)
  let joinCount = 0
  let customerCount = 0
  const table = (await run.readRepartitioned(customers, 'by-id'))
    .peek(() => void customerCount++)
    .toTable('customers', string)
  const joined = (await run.readRepartitioned(orders, 'by-customer')).leftJoin(table, () => `${++joinCount}`)
  // With a grace period below the backlog's time span, the baseline would save work by dropping records as late.
  countWindows(joined, () => {}, BACKLOG_COUNT)
  const streams = await run.start()
  await waitUntil(() => streams.state() === 'RUNNING')
  const [startUsage, startedMs] = [process.cpuUsage(), performance.now()]
  await waitUntil(() => joinCount >= BACKLOG_COUNT && customerCount >= BACKLOG_COUNT)
  const [{ user, system }, elapsedMs] = [process.cpuUsage(startUsage), performance.now() - startedMs]
  await streams.close()
  return [elapsedMs, (user + system) / 1000]
}

async function measureBacklog(): Promise<boolean> {
  const orders = await topics.createWithRecords('orders', createBacklog(BACKLOG_COUNT), PARTITION_COUNT)
  const customers = await topics.createWithRecords('customers', createBacklog(BACKLOG_COUNT), PARTITION_COUNT)
  const [baseline, waiting] = [
    { elapsedMs: 0, cpuMs: 0 },
    { elapsedMs: 0, cpuMs: 0 },
  ]
  // This order cancels a steady drift of the host's speed.
  for (const [index, total] of [baseline, waiting, waiting, baseline].entries()) {
    const [elapsedMs, cpuMs] = await measureJoin(`backlog-${index}`, orders, customers, total === waiting)
    total.elapsedMs += elapsedMs
    total.cpuMs += cpuMs
  }
  const recordCount = 4 * BACKLOG_COUNT
  const format = ({ elapsedMs, cpuMs }: typeof baseline): string =>
    `${Math.round((1000 * recordCount) / elapsedMs)} records a second at ${((1000 * cpuMs) / recordCount).toFixed(1)} µs of CPU time`
  const ratio = baseline.elapsedMs / waiting.elapsedMs
  console.log(
    `Backlog: ${format(waiting)}, against ${format(baseline)}. Ratio ${ratio.toFixed(2)}, target ${MIN_RATE_RATIO}.`,
  )
  return ratio >= MIN_RATE_RATIO
}

/** Returns the percentage of one core that the process uses once its input has ended. */
async function measureIdleCpu(input: string, recordCount: number, waits: boolean): Promise<number> {
  const run = new Run('idle', waits, IDLE_PARTITION_COUNT)
  let seenCount = 0
  countWindows(
    (await run.readRepartitioned(input, 'by-key')).peek(() => void seenCount++),
    () => {},
  )
  const streams = await run.start()
  await waitUntil(() => seenCount >= recordCount && streams.state() === 'RUNNING')
  // V8 compacts the heap once, up to half a minute after a process has become idle.
  await delay(3 * MEASURED_MS)
  const [startUsage, startedMs] = [process.cpuUsage(), performance.now()]
  await delay(MEASURED_MS)
  const { user, system } = process.cpuUsage(startUsage)
  const percent = (user + system) / 10 / (performance.now() - startedMs)
  await streams.close()
  return percent
}

async function measureIdle(): Promise<boolean> {
  const recordCount = 1000
  const input = await topics.createWithRecords('idle', createBacklog(recordCount), IDLE_PARTITION_COUNT)
  const [baseline, waiting] = [
    await measureIdleCpu(input, recordCount, false),
    await measureIdleCpu(input, recordCount, true),
  ]
  console.log(
    `Idle with ${IDLE_PARTITION_COUNT} partitions: ${waiting.toFixed(1)}% of a core against ${baseline.toFixed(1)}%. Target ${MAX_IDLE_CPU_PERCENT}%.`,
  )
  return waiting < MAX_IDLE_CPU_PERCENT
}

try {
  for (const [name, measure] of Object.entries({
    latency: measureLatency,
    backlog: measureBacklog,
    idle: measureIdle,
  })) {
    if (name === (positionals[0] ?? name) && !(await measure())) process.exitCode = 1
  }
} finally {
  rmSync(stateDir, { recursive: true })
  await topics.deleteAll()
}
