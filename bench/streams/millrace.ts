// The implementation "millrace", with default settings.
import { once } from 'node:events'
import { setTimeout as delay } from 'node:timers/promises'
import { KafkaStreams } from 'millrace'
import { readJob, startStopwatch } from './job.ts'
import { buildTopology } from './topologies.ts'

const STALL_TIMEOUT_MS = 60_000

const job = readJob()
const stub = job.variant === 'free' ? (await import('./stub-ports.ts')).createStubPorts(job) : undefined
const producer = {
  ...(job.compression && { 'compression.type': job.compression }),
  ...(job.lingerMs && { 'linger.ms': job.lingerMs }),
}
let resultCount = 0
const streams = new KafkaStreams(
  buildTopology(job, () => resultCount++),
  {
    applicationId: job.id,
    stateDir: job.stateDir,
    processingGuarantee: job.exactlyOnce ? 'exactly_once_v2' : 'at_least_once',
    logLevel: 'error',
    // A short session, so that the restart after SIGKILL does not wait long for the previous member to expire.
    ...(job.mode === 'crash' && { sessionTimeoutMs: 2000 }),
    ...(stub ? { ports: stub.ports } : { bootstrapServers: job.brokers, producer }),
  },
)

async function waitUntil(condition: () => boolean, intervalMs: number): Promise<void> {
  while (!condition()) await delay(intervalMs)
}

function isFinished(): boolean {
  if (job.logic === 'table-join') return resultCount >= job.records
  if (resultCount < (job.resultCount ?? 0)) return false
  const inputs = streams.metrics().tasks.flatMap(({ id, inputs }) => (id === 'global' ? [] : inputs))
  return inputs.reduce((sum, { topic, offset }) => sum + (topic.startsWith(job.input) ? offset : 0), 0) >= job.records
}

/** Fails the process if results are missing, which would otherwise make it wait indefinitely. */
function exitWhenResultsStall(expectedCount: number): void {
  let previousCount = 0
  setInterval(() => {
    if (resultCount === previousCount && resultCount < expectedCount) {
      throw new Error(`No result for ${STALL_TIMEOUT_MS} ms, after ${resultCount} of ${expectedCount}.`)
    }
    previousCount = resultCount
  }, STALL_TIMEOUT_MS).unref()
}

async function collectMetricsEverySecond(): Promise<void> {
  const { MeterProvider } = await import('@opentelemetry/sdk-metrics')
  const { PrometheusExporter, PrometheusSerializer } = await import('@opentelemetry/exporter-prometheus')
  const { observeMetrics } = await import('millrace/opentelemetry')
  const reader = new PrometheusExporter({ preventServerStart: true })
  observeMetrics(streams, { meterProvider: new MeterProvider({ readers: [reader] }) })
  const scrape = async (): Promise<string> =>
    new PrometheusSerializer().serialize((await reader.collect()).resourceMetrics)
  setInterval(scrape, 1000).unref()
}

async function measureRestore(): Promise<void> {
  let stop: (() => void) | undefined
  streams.setGlobalStateRestoreListener({
    onRestoreStart: () => {
      stop ??= startStopwatch()
    },
  })
  const running = new Promise<void>((resolve) => streams.setStateListener((state) => state === 'RUNNING' && resolve()))
  await streams.start()
  await running
  stop!()
  let entries = 0
  for (const _ of streams.store<{ all(): Iterable<unknown> }>('counts').all()) entries++
  if (entries !== job.keys) throw new Error(`Restored ${entries} keys; expected ${job.keys}.`)
}

async function measureProcessing(): Promise<void> {
  if (job.variant === 'metrics') await collectMetricsEverySecond()
  await streams.start()
  await waitUntil(() => streams.metrics().tasks.some(({ id, state }) => id !== 'global' && state === 'running'), 1)
  if (job.resultCount) exitWhenResultsStall(job.resultCount)
  const stop = startStopwatch()
  await waitUntil(isFinished, 20 + job.partitions)
  if (job.mode === 'crash') {
    // After two commit intervals all changes are in Kafka, and the store files lag by an arbitrary amount.
    await delay(200)
    stop()
    process.kill(process.pid, 'SIGKILL')
  }
  // Closing is the public way to commit now. It also saves the store files, which counts against Millrace.
  const committed = await streams.close()
  stop()
  if (!committed || (stub && stub.written() !== job.records)) throw new Error('Not all output was written.')
}

if (job.mode === 'serve') {
  await streams.start()
  await waitUntil(() => streams.state() === 'RUNNING', 10)
  console.log('{}')
  await once(process.stdin.resume(), 'end')
} else if (job.mode === 'restore') await measureRestore()
else await measureProcessing()
await streams.close()
