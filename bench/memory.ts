// Measures peak memory in three stress scenarios, each at two sizes, on the real broker.
// Run: node bench/memory.ts. It exits with 1 if three times the load uses over 25% more memory.
import { spawn } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { startProxy } from '../tests/support/proxy.ts'
import type { StressJob } from './memory/stress-application.ts'
import { BenchTopics } from './support/broker.ts'

const SIZES = [
  { records: 1_000_000, durationMs: 8000 },
  { records: 3_000_000, durationMs: 24_000 },
]
const MAX_GROWTH_RATIO = 1.25
const PROGRAM = fileURLToPath(new URL('memory/stress-application.ts', import.meta.url))

const topics = await BenchTopics.open()
const stateDir = mkdtempSync(join(tmpdir(), 'millrace-bench-'))
let runCount = 0

async function measurePeakMB(kind: StressJob['kind'], size: (typeof SIZES)[number], input: string): Promise<number> {
  const output = await topics.create(`out-${++runCount}`)
  const proxy = kind === 'stalled broker' ? await startProxy(topics.brokers) : undefined
  const config = { applicationId: output, bootstrapServers: proxy?.address ?? topics.brokers, stateDir }
  const stressJob: StressJob = { kind, config, input, output, ...size }
  const child = spawn(process.execPath, [...process.execArgv, PROGRAM, JSON.stringify(stressJob)], {
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  let peakBytes = Number.NaN
  for await (const line of createInterface({ input: child.stdout })) {
    if (line === 'processing') proxy?.hold()
    else peakBytes = Number(line)
  }
  await proxy?.close()
  if (Number.isNaN(peakBytes)) throw new Error(`The run with a ${kind} failed.`)
  return peakBytes / 1e6
}

try {
  const inputs: string[] = []
  for (const { records } of SIZES) inputs.push(await topics.create(`in-${records}`, records))
  console.log('| Scenario | 1 million records, MB | 3 million, MB | Ratio |\n|---|---|---|---|')
  for (const kind of ['stalled broker', 'slow processor', 'large punctuation'] as const) {
    const small = await measurePeakMB(kind, SIZES[0]!, inputs[0]!)
    const large = await measurePeakMB(kind, SIZES[1]!, inputs[1]!)
    console.log(`| ${kind} | ${small.toFixed(0)} | ${large.toFixed(0)} | ${(large / small).toFixed(2)} |`)
    if (large / small > MAX_GROWTH_RATIO) process.exitCode = 1
  }
} finally {
  rmSync(stateDir, { recursive: true })
  await topics.deleteAll()
}
