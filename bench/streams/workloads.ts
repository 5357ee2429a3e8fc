import { readFileSync, rmSync } from 'node:fs'
import { setTimeout as delay } from 'node:timers/promises'
import { type BenchFixture, type Implementation, INPUT_PREFIX, type JobSpec } from './bench-fixture.ts'
import type { Job, Measurement } from './job.ts'
import { createNexmarkScenario, QUERY_NAMES, QUERY_SPECS } from './nexmark/scenarios.ts'
import { createRealisticScenario, ORDER_SCHEMA } from './realistic/scenario.ts'
import { MIN_RATIO_TO_JAVA } from './report.ts'
import type { Scenario } from './scenario.ts'
import type { PreparedScenario } from './scenario-topics.ts'

/** One run of one implementation. A workload sets the fields that it measures. */
export interface Sample {
  readonly rate: number
  readonly cpuMicros?: number
  readonly peakMB?: number
  readonly p99Ms?: number
  readonly idleCpuPercent?: number
}

/** Records a sample for a row of the table. */
export type Recorder = (row: string, implementation: Implementation, sample: Sample) => void

/** The settings of a benchmark run. */
export interface RunContext {
  readonly fixture: BenchFixture
  /** The factor for the size of each input. */
  readonly scale: number
  readonly implementations: readonly Implementation[]
  readonly record: Recorder
}

/** One round of a workload. */
export type Workload = (context: RunContext) => Promise<void>

const PROBE_RECORDS = 15_000
/** Millrace's default, which Java gets too when latency is measured. */
const LINGER_MS = 10
const IDLE_SECONDS = 5
const REALISTIC_ORDERS = 200_000
const HOUR_MS = 3_600_000
/** A whole hour, so that every run has the same events in each window. */
const SCENARIO_START_MS = (Math.floor(Date.now() / HOUR_MS) - 1) * HOUR_MS
const TICKS_PER_SECOND = 100

function createSample(records: number, { seconds, cpuSeconds, peakBytes }: Measurement): Sample {
  return { rate: records / seconds, cpuMicros: (cpuSeconds * 1e6) / records, peakMB: peakBytes / 1e6 }
}

function createSpec(overrides: Partial<JobSpec>, scale: number): JobSpec {
  const spec: JobSpec = { logic: 'count', records: 3_000_000, keys: 100_000, partitions: 4, ...overrides }
  const records = Math.round(spec.records * scale)
  return { ...spec, records, keys: spec.keys > 100_000 ? Math.round(spec.keys * scale) : Math.min(spec.keys, records) }
}

function filterSelected(supported: readonly Implementation[], selected: readonly Implementation[]): Implementation[] {
  return supported.filter((name) => selected.includes(name))
}

function createThroughputWorkload(
  row: string,
  implementations: readonly Implementation[],
  overrides: Partial<JobSpec>,
): Workload {
  return async ({ fixture, scale, record, implementations: selected }) => {
    for (const implementation of filterSelected(implementations, selected)) {
      await fixture.withJob(createSpec(overrides, scale), async (job) => {
        const measurement = await fixture.run<Measurement>(implementation, job)
        if (job.variant !== 'free') await fixture.runTool('check', job)
        record(row, implementation, createSample(job.records, measurement))
      })
    }
  }
}

/** The workload runs in exactly-once mode. Its input and expected output are computed in the first round only. */
function createScenarioWorkload(
  row: string,
  overrides: Pick<JobSpec, 'logic' | 'partitions'> & Partial<JobSpec>,
  createScenario: (context: RunContext) => Scenario | Promise<Scenario>,
): Workload {
  let scenario: PreparedScenario | undefined
  return async (context) => {
    const { fixture, record, implementations } = context
    const { scenarioTopics } = fixture
    scenario ??= await scenarioTopics.prepareScenario(await createScenario(context), INPUT_PREFIX, overrides.partitions)
    const { input, recordCount: records, resultCount } = scenario
    for (const implementation of filterSelected(MILLRACE_AND_JAVA, implementations)) {
      await fixture.withJob({ ...overrides, input, records, resultCount, keys: 0, exactlyOnce: true }, async (job) => {
        const measurement = await fixture.run<Measurement>(implementation, job)
        await scenarioTopics.checkOutput(job.output, job.partitions, scenario!)
        record(row, implementation, createSample(records, measurement))
      })
    }
  }
}

const NEXMARK_WORKLOADS = QUERY_NAMES.map((query): [string, Workload] => [
  `nexmark-${query}`,
  createScenarioWorkload(`nexmark-${query}`, { logic: 'nexmark', query, partitions: 4 }, ({ scale }) =>
    createNexmarkScenario(query, Math.round(QUERY_SPECS[query].eventCount * scale), SCENARIO_START_MS),
  ),
])

function combineWorkloads(...workloads: readonly Workload[]): Workload {
  return async (context) => {
    for (const workload of workloads) await workload(context)
  }
}

const measureRestore: Workload = ({ fixture, scale, record, implementations: selected }) =>
  fixture.withJob(createSpec({ records: 2_000_000, keys: 2_000_000, exactlyOnce: true }, scale), async (job) => {
    const restoreJob: Job = { ...job, mode: 'restore' }
    await fixture.run('millrace', { ...job, mode: 'crash' })
    record('restore-warm', 'millrace', { rate: createSample(job.keys, await fixture.run('millrace', restoreJob)).rate })
    for (const implementation of filterSelected(['millrace', 'java', 'bare'], selected)) {
      rmSync(job.stateDir, { recursive: true, force: true })
      record('restore', implementation, createSample(job.keys, await fixture.run(implementation, restoreJob)))
    }
  })

function readCpuSeconds(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ')
  return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND
}

async function measureCpuPercent(pid: number): Promise<number> {
  const startCpuSeconds = readCpuSeconds(pid)
  await delay(IDLE_SECONDS * 1000)
  return (100 * (readCpuSeconds(pid) - startCpuSeconds)) / IDLE_SECONDS
}

const measureLatency: Workload = async ({ fixture, scale, record, implementations: selected }) => {
  const effectiveScale = Math.max(scale, 0.6)
  const serve = async (implementation: Implementation, job: Job): Promise<void> => {
    const { child, report, exitPromise } = fixture.start(implementation, { ...job, mode: 'serve' })
    try {
      await report
      const { p99Ms } = await fixture.runTool<{ p99Ms: number }>('probe', job)
      const idleCpu = implementation === 'millrace' && { idleCpuPercent: await measureCpuPercent(child.pid!) }
      record('latency', implementation, { rate: 1000, p99Ms, ...idleCpu })
    } finally {
      child.stdin!.end()
      await exitPromise
    }
  }
  for (const implementation of filterSelected(MILLRACE_AND_JAVA, selected)) {
    await fixture.withJob(
      createSpec({ records: PROBE_RECORDS, lingerMs: LINGER_MS }, effectiveScale),
      (job) => serve(implementation, job),
      false,
    )
  }
}

const ALL_IMPLEMENTATIONS: readonly Implementation[] = ['java', 'millrace', 'bare', 'eachBatch']
const MILLRACE_AND_JAVA: readonly Implementation[] = ['millrace', 'java']

/** In execution order. CPU speed drifts, so workloads that are compared with a small margin are adjacent. */
export const WORKLOADS: Readonly<Record<string, Workload>> = {
  copy: createThroughputWorkload('copy', ALL_IMPLEMENTATIONS, { logic: 'copy' }),
  json: createThroughputWorkload('json', ALL_IMPLEMENTATIONS, { logic: 'json' }),
  avro: createThroughputWorkload('avro', MILLRACE_AND_JAVA, { logic: 'avro' }),
  metrics: createThroughputWorkload('count-metrics', ['millrace'], { variant: 'metrics' }),
  count: createThroughputWorkload('count', MILLRACE_AND_JAVA.toReversed(), {}),
  dsl: combineWorkloads(
    createThroughputWorkload('dsl-count', ['millrace'], { variant: 'dsl' }),
    createThroughputWorkload('dsl-window', ['millrace'], { variant: 'dsl', logic: 'window' }),
  ),
  window: createThroughputWorkload('window', MILLRACE_AND_JAVA, { logic: 'window' }),
  session: createThroughputWorkload('session', MILLRACE_AND_JAVA, { logic: 'session', records: 1_000_000 }),
  join: createThroughputWorkload('join', MILLRACE_AND_JAVA, { logic: 'join', records: 1_000_000 }),
  suppress: createThroughputWorkload('suppress', MILLRACE_AND_JAVA, { logic: 'suppress' }),
  'table-join': createThroughputWorkload('table-join', MILLRACE_AND_JAVA, {
    logic: 'table-join',
    records: 500_000,
    keys: 500_000,
  }),
  'count-eos': createThroughputWorkload('count-eos', MILLRACE_AND_JAVA, { exactlyOnce: true }),
  'count-large': createThroughputWorkload('count-large', MILLRACE_AND_JAVA, { keys: 2_000_000 }),
  'count-wide': createThroughputWorkload('count-wide', ['millrace'], { keys: 2_000_000, partitions: 256 }),
  runtime: combineWorkloads(
    createThroughputWorkload('runtime-copy', ['millrace'], { variant: 'free', logic: 'copy' }),
    createThroughputWorkload('runtime-count', ['millrace'], { variant: 'free' }),
  ),
  restore: measureRestore,
  realistic: createScenarioWorkload(
    'realistic',
    { logic: 'realistic', partitions: 32, compression: 'lz4', schema: ORDER_SCHEMA },
    ({ fixture, scale }) =>
      createRealisticScenario(Math.round(REALISTIC_ORDERS * scale), SCENARIO_START_MS, fixture.registry.url),
  ),
  ...Object.fromEntries(NEXMARK_WORKLOADS),
  latency: measureLatency,
  'count-huge': createThroughputWorkload('count-huge', ['millrace'], { records: 30_000_000, keys: 20_000_000 }),
}

/** It takes long, so it runs only when named, and only in the first round. */
export const ONCE_ONLY = 'count-huge'

/** The names that select several workloads. */
export const GROUPS: Readonly<Record<string, readonly string[]>> = {
  nexmark: NEXMARK_WORKLOADS.map(([name]) => name),
  'beside-java': [...Object.keys(MIN_RATIO_TO_JAVA), 'latency'],
}

/** The baseline workloads of each workload's ratios. They run whenever that workload is selected. */
export const BASELINES: Readonly<Record<string, readonly string[]>> = {
  metrics: ['count'],
  dsl: ['count', 'window'],
  runtime: ['copy', 'count'],
  'count-wide': ['count-large'],
  'count-huge': ['count-large'],
}
