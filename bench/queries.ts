// Measures queries on a whole instance that counts by key in exactly-once mode, with stubs in place of Kafka.
//   isolation: the CPU time of processing with queryIsolationLevel read_committed, to that with read_uncommitted.
//   scans: the CPU time per row of remote scans during processing, and of their longest step, at 1 and 10 times the keys.
// Run: node --conditions=millrace-source bench/queries.ts isolation|scans [RECORDS] [ROUNDS]
// It exits with 1 if a target is missed.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { KafkaStreams, type StreamsConfig } from 'millrace'
import type { Job } from './streams/job.ts'
import { createStubPorts } from './streams/stub-ports.ts'
import { buildTopology } from './streams/topologies.ts'

const MAX_ISOLATION_RATIO = 1.05
const TIME_SLICE_MS = 10
const KEY_COUNT = 50_000
const PAGE_COUNT = 30

const [mode, recordsText = '2000000', roundsText = '7'] = process.argv.slice(2)
const recordCount = Number(recordsText)

const toMs = ({ user, system }: NodeJS.CpuUsage): number => (user + system) / 1000
const getQuantile = (values: readonly number[], quantile: number): number =>
  values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * quantile)]!

/** Starts an instance, runs `measure`, and closes the instance. */
async function runInstance<T>(
  parameters: Pick<Job, 'keys' | 'records'>,
  queryIsolationLevel: StreamsConfig['queryIsolationLevel'],
  measure: (streams: KafkaStreams, waitForOutput: (count: number) => Promise<void>) => Promise<T>,
): Promise<T> {
  const stateDir = mkdtempSync(join(tmpdir(), 'millrace-bench-'))
  const job = { ...parameters, logic: 'count', input: 'in', output: 'out', partitions: 4, firstTimestamp: Date.now() }
  const { ports, written } = createStubPorts(job as Job)
  const config = { applicationId: 'bench', stateDir, ports, queryIsolationLevel, logLevel: 'error' } as const
  const streams = new KafkaStreams(
    buildTopology(job as Job, () => {}),
    config,
  )
  try {
    await streams.start()
    return await measure(streams, async (count) => {
      while (written() < count) await delay(10)
    })
  } finally {
    await streams.close()
    rmSync(stateDir, { recursive: true })
  }
}

/** Returns the CPU milliseconds from the first record to the last commit. */
function measureProcessing(level: StreamsConfig['queryIsolationLevel']): Promise<number> {
  return runInstance({ keys: KEY_COUNT, records: recordCount }, level, async (streams, waitForOutput) => {
    const started = process.cpuUsage()
    await waitForOutput(recordCount)
    await streams.close()
    return toMs(process.cpuUsage(started))
  })
}

/** Each run has its own process, so that neither level inherits the other's optimized code. */
function measureIsolation(): boolean {
  const run = (level: string): number =>
    Number(execFileSync(process.execPath, [...process.execArgv, import.meta.filename, level, recordsText]))
  const rounds = Array.from(
    { length: Number(roundsText) },
    () => [run('read_committed'), run('read_uncommitted')] as const,
  )
  const ratios = rounds.map(([committedMs, uncommittedMs]) => committedMs / uncommittedMs)
  const [minimum, median, maximum] = [0, 0.5, 1].map((quantile) => getQuantile(ratios, quantile).toFixed(3))
  const microsPerRecord =
    (getQuantile(
      rounds.map(([, cpuMs]) => cpuMs),
      0.5,
    ) *
      1000) /
    recordCount
  console.log(`Isolation: ${median} x the CPU time (${minimum} to ${maximum}), target ${MAX_ISOLATION_RATIO}.`)
  console.log(`Without isolation, a record takes ${microsPerRecord.toFixed(2)} microseconds.`)
  return Number(median) <= MAX_ISOLATION_RATIO
}

function measureScans(keyCount: number): Promise<boolean> {
  return runInstance({ keys: keyCount, records: Infinity }, 'read_committed', async (streams, waitForOutput) => {
    await waitForOutput(3 * keyCount)
    const stepsMs: number[] = []
    // Each step of a scan is one call of `query`.
    const query = streams.query.bind(streams)
    streams.query = (request) => {
      const started = process.threadCpuUsage()
      const results = query(request)
      stepsMs.push(toMs(process.threadCpuUsage(started)))
      return results
    }
    const remote = streams.remoteQueries({ stores: ['counts'], authorize: () => false })
    let rowCount = 0
    for (let pageIndex = 0, cursor: string | undefined; pageIndex < PAGE_COUNT; pageIndex++) {
      const page = await remote.scan('counts', { limit: 1000, cursor })
      rowCount += page.rows.length
      cursor = page.cursor
    }
    assert.equal(rowCount, PAGE_COUNT * 1000)
    const microsPerRow = (stepsMs.reduce((sum, stepMs) => sum + stepMs) * 1000) / rowCount
    const [median, longest] = [0.5, 1].map((quantile) => getQuantile(stepsMs, quantile).toFixed(1))
    console.log(`Scans of ${keyCount} keys: ${microsPerRow.toFixed(1)} microseconds to read a row.`)
    console.log(`A step takes ${median} ms in the median and ${longest} ms at most, target ${TIME_SLICE_MS}.`)
    return Number(longest) <= TIME_SLICE_MS
  })
}

if (mode === 'read_committed' || mode === 'read_uncommitted') console.log(String(await measureProcessing(mode)))
else {
  assert(mode === 'isolation' || mode === 'scans', 'usage: queries.ts isolation|scans [RECORDS] [ROUNDS]')
  const results =
    mode === 'isolation' ? [measureIsolation()] : [await measureScans(KEY_COUNT), await measureScans(10 * KEY_COUNT)]
  if (results.includes(false)) process.exitCode = 1
}
