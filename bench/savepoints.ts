// Compares `savepoint create` and `savepoint restore` with a task's restore of the same changelog.
// Usage: node --conditions=millrace-source bench/savepoints.ts [KEY_COUNT]
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { KafkaStreams, partitionForKey, RecordHeaders, type StreamsConfig, type Topology } from 'millrace'
import { createSavepoint, restoreSavepoint } from 'millrace/cli'
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { openPorts, silentLogger } from 'millrace/spi'
import { BenchTopics, waitUntil } from './support/broker.ts'

const PARTITION_COUNT = 4
const VALUE_BYTES = 100
const PHASES = ['changelog restore', 'savepoint create', 'savepoint restore'] as const

/** One phase, which runs in its own process so that its peak memory is its own. */
interface Job {
  readonly phase: (typeof PHASES)[number]
  readonly brokers: string
  readonly prefix: string
  readonly directory: string
}

interface Measurement {
  readonly recordCount: number
  readonly seconds: number
  readonly cpuSeconds: number
  readonly peakMegabytes: number
}

function buildTopology(prefix: string): Topology {
  const builder = new StreamsBuilder()
  builder.stream(`${prefix}-input`, Serdes.string, Serdes.string).toTable('rows', Serdes.string)
  return builder.build()
}

/** Returns the number of records that the phase has handled. */
async function runPhase({ phase, brokers, prefix, directory }: Job): Promise<number> {
  const topology = buildTopology(prefix)
  const config: StreamsConfig = {
    applicationId: prefix,
    bootstrapServers: brokers,
    stateDir: directory,
    logLevel: 'silent',
  }
  const savepoint = join(directory, 'savepoint')
  if (phase === 'savepoint create') return (await createSavepoint(topology, config, savepoint)).stores[0]!.recordCount
  if (phase === 'savepoint restore')
    return (
      await restoreSavepoint(topology, { ...config, applicationId: `${prefix}-copy` }, savepoint, { execute: true })
    ).topics[0]!.recordCount
  const streams = new KafkaStreams(topology, config)
  const recordCounts: number[] = []
  streams.setGlobalStateRestoreListener({
    onRestoreEnd: ({ restoredRecords }) => void recordCounts.push(restoredRecords),
  })
  await streams.start()
  await waitUntil(() => recordCounts.length === PARTITION_COUNT && streams.state() === 'RUNNING')
  await streams.close()
  return recordCounts.reduce((sum, count) => sum + count, 0)
}

async function writeChangelog({ brokers, prefix }: BenchTopics, keyCount: number): Promise<void> {
  const ports = await openPorts({ bootstrapServers: brokers })
  const options = { clientId: 'bench', logger: silentLogger, requestTimeoutMs: 120_000 }
  const [admin, writer] = await Promise.all([ports.admin(options), ports.writer(options)])
  const name = `${prefix}-rows-changelog`
  await admin.createTopic({ name, partitionCount: PARTITION_COUNT, config: { 'cleanup.policy': 'compact' } })
  for (let index = 0; index < keyCount; index++) {
    // An odd multiplier permutes the 32-bit integers, so the keys are distinct and unordered.
    const text = `key-${(Math.imul(index, 0x9e3779b1) >>> 0).toString(16)}`
    const key = Buffer.from(text)
    if (!writer.hasRoom()) await writer.waitForRoom()
    writer.send(
      name,
      partitionForKey(key, PARTITION_COUNT),
      key,
      Buffer.alloc(VALUE_BYTES, text),
      Date.now(),
      RecordHeaders.empty,
    )
  }
  await writer.flush()
  await Promise.all([admin.close(), writer.close()])
}

async function comparePhases(keyCount: number): Promise<void> {
  assert(Number.isSafeInteger(keyCount) && keyCount >= 1000, 'KEY_COUNT must be an integer of at least 1000.')
  const topics = await BenchTopics.open()
  const directory = mkdtempSync(join(tmpdir(), 'millrace-bench-'))
  try {
    await topics.createWithRecords('input', [], PARTITION_COUNT)
    await writeChangelog(topics, keyCount)
    let baseline: Measurement | undefined
    for (const phase of PHASES) {
      const job: Job = { phase, brokers: topics.brokers, prefix: topics.prefix, directory }
      const output = execFileSync(
        process.execPath,
        [...process.execArgv, import.meta.filename, '--job', JSON.stringify(job)],
        { encoding: 'utf8' },
      )
      const measurement: Measurement = JSON.parse(output)
      const { recordCount, seconds, cpuSeconds, peakMegabytes } = measurement
      assert.equal(recordCount, keyCount)
      baseline ??= measurement
      console.log(
        `${phase}: ${Math.round(keyCount / seconds)} keys/s (ratio ${(baseline.seconds / seconds).toFixed(2)}), ` +
          `${cpuSeconds.toFixed(2)} s of CPU (ratio ${(baseline.cpuSeconds / cpuSeconds).toFixed(2)}), peak ${peakMegabytes} MB`,
      )
    }
  } finally {
    rmSync(directory, { recursive: true, force: true })
    await topics.deleteAll()
  }
}

const [firstArgument = '10000000', jobText] = process.argv.slice(2)
if (firstArgument === '--job') {
  const [startedMs, startedUsage] = [performance.now(), process.cpuUsage()]
  const recordCount = await runPhase(JSON.parse(jobText!))
  const { user, system } = process.cpuUsage(startedUsage)
  const peakMegabytes = Math.round(process.resourceUsage().maxRSS / 1024)
  const measurement: Measurement = {
    recordCount,
    seconds: (performance.now() - startedMs) / 1000,
    cpuSeconds: (user + system) / 1e6,
    peakMegabytes,
  }
  console.log(JSON.stringify(measurement))
} else await comparePhases(Number(firstArgument))
