import { fork } from 'node:child_process'
import { once } from 'node:events'
import { availableParallelism } from 'node:os'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { getErrorMessage } from '#common'
import { FEATURE_NAMES as BATCH_FEATURE_NAMES } from './batch/features.ts'
import { GROWTH_FEATURE_NAMES } from './batch/growth.ts'
import { SAVEPOINT_FEATURE_NAMES } from './batch/savepoint.ts'
import { simulate as simulateWithBatchModel } from './batch/simulate.ts'
import { countFeatures, FEATURE_NAMES, findMissingFeatures, SEEDS_FOR_ALL_FEATURES } from './features.ts'
import { simulate } from './simulate.ts'

const USAGE = `Usage: scripts/simulate --seeds N [--from S] [--oracle batch|driver|growth|savepoint] [--trace]

  --seeds N   how many seeds to run
  --from S    the first seed (default 1)
  --oracle O  run only the seeds that are compared with the batch model or with the test driver, or those with growing inputs or a savepoint
  --trace     print what happens in each run`

const SEEDS_PER_PROCESS = 100
const MAX_SEED = 2 ** 31 - 1

const ORACLES = {
  driver: { simulate, featureNames: FEATURE_NAMES },
  batch: { simulate: simulateWithBatchModel, featureNames: BATCH_FEATURE_NAMES },
  growth: {
    simulate: (seed: number, options: object) => simulateWithBatchModel(seed, { ...options, growsInputs: true }),
    featureNames: [...BATCH_FEATURE_NAMES, ...GROWTH_FEATURE_NAMES],
  },
  savepoint: {
    simulate: (seed: number, options: object) =>
      simulateWithBatchModel(seed, { ...options, takesSavepoint: true, growsInputs: seed % 3 === 0 }),
    featureNames: [...BATCH_FEATURE_NAMES, ...SAVEPOINT_FEATURE_NAMES],
  },
} as const

type Oracle = keyof typeof ORACLES

interface Job {
  readonly oracle: Oracle
  readonly from: number
  readonly seeds: number
  readonly trace: boolean
}

interface Summary {
  failed: number
  /** The features of each seed. */
  readonly features: (readonly string[])[]
}

function parseInteger(option: string, text: string | undefined, min: number): number {
  if (text !== undefined && /^\d+$/.test(text) && Number(text) >= min && Number(text) <= MAX_SEED) return Number(text)
  throw new Error(`--${option} must be an integer from ${min} to ${MAX_SEED}.`)
}

function parseOracles(text: string | undefined): Oracle[] {
  if (text === undefined) return ['driver', 'batch', 'growth', 'savepoint']
  if (Object.hasOwn(ORACLES, text)) return [text as Oracle]
  throw new Error('--oracle must be batch, driver, growth or savepoint.')
}

function readJobs(): Job[] {
  try {
    const [text, flag] = [{ type: 'string' }, { type: 'boolean' }] as const
    const { values } = parseArgs({ options: { seeds: text, from: text, oracle: text, trace: flag, help: flag } })
    if (!values.help) {
      const [from, seeds] = [parseInteger('from', values.from ?? '1', 0), parseInteger('seeds', values.seeds, 1)]
      return parseOracles(values.oracle).map((oracle) => ({ oracle, from, seeds, trace: values.trace ?? false }))
    }
    console.log(USAGE)
    process.exit(0)
  } catch (error) {
    console.error(`${getErrorMessage(error)}\n\n${USAGE}`)
    process.exit(2)
  }
}

async function runInProcess({ oracle, from, seeds, trace }: Job): Promise<Summary> {
  const summary: Summary = { failed: 0, features: [] }
  for (let seed = from; seed < from + seeds; seed++) {
    const report = await ORACLES[oracle].simulate(seed, { withResults: trace })
    summary.features.push(report.features)
    if (trace) console.log([...report.scenario, ...report.trace].join('\n'))
    if (report.violations.length === 0) continue
    summary.failed++
    const replay = `replay: scripts/simulate --oracle ${oracle} --seeds 1 --from ${seed} --trace`
    console.log(`seed ${seed}: ${[...report.violations, ...report.scenario, replay].join('\n  ')}`)
  }
  return summary
}

async function runInChild(oracle: Oracle, from: number, seeds: number): Promise<Summary> {
  const child = fork(fileURLToPath(import.meta.url), ['--oracle', oracle, '--from', `${from}`, '--seeds', `${seeds}`])
  let summary: Summary | undefined
  child.on('message', (message: Summary) => {
    summary = message
  })
  await once(child, 'close')
  if (summary === undefined) console.log(`seeds ${from} to ${from + seeds - 1}: the process exited without a result`)
  return summary ?? { failed: 1, features: [] }
}

async function runJob(job: Job): Promise<Summary> {
  const processes = Math.min(availableParallelism(), Math.floor(job.seeds / SEEDS_PER_PROCESS))
  if (processes < 2 || job.trace) return runInProcess(job)
  const getFirstSeed = (index: number): number => job.from + Math.floor((job.seeds * index) / processes)
  const summaries = await Promise.all(
    Array.from({ length: processes }, (_, i) =>
      runInChild(job.oracle, getFirstSeed(i), getFirstSeed(i + 1) - getFirstSeed(i)),
    ),
  )
  return {
    failed: summaries.reduce((sum, { failed }) => sum + failed, 0),
    features: summaries.flatMap(({ features }) => features),
  }
}

function printFeatures(featureNames: readonly string[], features: Summary['features']): void {
  const cells = [...countFeatures(featureNames, features)]
    .filter(([, count]) => count > 0 || features.length >= SEEDS_FOR_ALL_FEATURES)
    .map(([name, count]) => `${String(count).padStart(6)} ${name}`.padEnd(44))
  console.log('Seeds with each feature:')
  for (let index = 0; index < cells.length; index += 3)
    console.log(
      cells
        .slice(index, index + 3)
        .join('')
        .trimEnd(),
    )
}

// Faults create thousands of errors, whose stack traces are unused.
Error.stackTraceLimit = 2
for (const job of readJobs()) {
  if (process.send) {
    process.send(await runInProcess(job), () => process.disconnect?.())
    continue
  }
  const { featureNames } = ORACLES[job.oracle]
  const { failed, features } = await runJob(job)
  const missingFeatures = findMissingFeatures(featureNames, features)
  if (job.seeds > 1) printFeatures(featureNames, features)
  if (missingFeatures.length > 0) console.log(`No seed had: ${missingFeatures.join(', ')}`)
  console.log(`${job.oracle} oracle: ${job.seeds} seeds, ${failed} violations`)
  if (failed > 0 || missingFeatures.length > 0) process.exitCode = 1
}
