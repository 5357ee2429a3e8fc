// Runs the workloads. scripts/bench compiles it, and starts the broker.
import { writeFileSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { BenchFixture, IMPLEMENTATIONS, type Implementation } from './bench-fixture.ts'
import { renderChart } from './chart.ts'
import { computeRates, formatTables, type Samples } from './report.ts'
import { BASELINES, GROUPS, ONCE_ONLY, type Recorder, WORKLOADS } from './workloads.ts'

const QUICK_SCALE = 0.1
const USAGE = `Usage: scripts/bench [OPTION...] [WORKLOAD...]

  --rounds N              The number of rounds, of which the median is reported. The default is 3.
  --scale FACTOR          Multiplies the size of each input.
  --quick                 The same as --rounds 1 --scale ${QUICK_SCALE}.
  --implementations LIST  Some of ${IMPLEMENTATIONS.join(',')}. The default is BENCH_IMPLEMENTATIONS, or millrace,java.
  --json                  Prints the median rates as JSON instead of tables.
  --output FILE.json      Rewrites this file with the rates and all samples after each sample.
  --chart FILE.svg        Writes a bar chart of the rates.

Workloads: ${Object.keys(WORKLOADS).join(', ')}. By default all but ${ONCE_ONLY}.
Groups of workloads: ${Object.keys(GROUPS).join(', ')}.
BENCH_BROKERS names a running broker to use. BENCH_NODE_FLAGS, such as --cpu-prof, goes to Node.`

interface Arguments {
  readonly names: readonly string[]
  readonly implementations: readonly Implementation[]
  readonly scale: number
  readonly rounds: number
  readonly json: boolean
  readonly outputFile: string | undefined
  readonly chartFile: string | undefined
}

function exitWithUsage(message: string): never {
  console.error(`${message}\n${USAGE}`)
  process.exit(2)
}

function selectWorkloads(positionals: readonly string[], addsBaselines: boolean): string[] {
  const names = positionals.flatMap((name) => (Object.hasOwn(GROUPS, name) ? GROUPS[name]! : name))
  const unknown = names.find((name) => !Object.hasOwn(WORKLOADS, name))
  if (unknown !== undefined) exitWithUsage(`Unknown workload "${unknown}".`)
  if (addsBaselines) names.push(...names.flatMap((name) => BASELINES[name] ?? []))
  return Object.keys(WORKLOADS).filter((name) => (names.length > 0 ? names.includes(name) : name !== ONCE_ONLY))
}

function readArguments(): Arguments {
  try {
    const flag = { type: 'boolean', default: false } as const
    const text = { type: 'string' } as const
    const { values, positionals } = parseArgs({
      options: {
        quick: flag,
        json: flag,
        help: flag,
        rounds: text,
        scale: text,
        implementations: text,
        output: text,
        chart: text,
      },
      allowPositionals: true,
    })
    if (values.help) {
      console.log(USAGE)
      process.exit(0)
    }
    const rounds = Number(values.rounds ?? (values.quick ? 1 : 3))
    if (!Number.isInteger(rounds) || rounds < 1) exitWithUsage('--rounds must be an integer >= 1.')
    const scale = Number(values.scale ?? (values.quick ? QUICK_SCALE : 1))
    if (!(scale >= 0.01 && scale <= 5)) exitWithUsage('--scale must be a number from 0.01 to 5.')
    const selection = values.implementations ?? process.env.BENCH_IMPLEMENTATIONS
    const implementations = (selection ?? 'millrace,java').split(',') as Implementation[]
    const unknown = implementations.find((name) => !IMPLEMENTATIONS.includes(name))
    if (unknown !== undefined) exitWithUsage(`Unknown implementation "${unknown}".`)
    const names = selectWorkloads(positionals, implementations.length > 1)
    return {
      names,
      implementations,
      rounds,
      scale,
      json: values.json,
      outputFile: values.output,
      chartFile: values.chart,
    }
  } catch (error) {
    exitWithUsage((error as Error).message)
  }
}

function writeResults(file: string, samples: Samples): void {
  const samplesByRow = Object.fromEntries(samples.entries().map(([row, runs]) => [row, Object.fromEntries(runs)]))
  writeFileSync(file, JSON.stringify({ rates: computeRates(samples), samples: samplesByRow }, null, 2))
}

const { names, implementations, scale, rounds, json, outputFile, chartFile } = readArguments()
const { BENCH_BROKERS, BENCH_CLASS_PATH, BENCH_DIRECTORY } = process.env
const samples: Samples = new Map()
if (outputFile) writeResults(outputFile, samples)
const fixture = await BenchFixture.open(BENCH_BROKERS!, BENCH_CLASS_PATH!, BENCH_DIRECTORY!)
try {
  for (let round = 1; round <= rounds; round++) {
    const record: Recorder = (row, implementation, sample) => {
      const rowSamples = samples.get(row) ?? new Map()
      samples.set(row, rowSamples.set(implementation, [...(rowSamples.get(implementation) ?? []), sample]))
      if (outputFile) writeResults(outputFile, samples)
      const formattedValues = Object.entries(sample).map(([name, value]) => `${name} ${value.toFixed(1)}`)
      const progress = `Round ${round}, ${process.uptime().toFixed(0)} s`
      if (!json) console.error(`${progress}: ${row}, ${implementation}: ${formattedValues.join(', ')}`)
    }
    for (const name of names) {
      if (round > 1 && name === ONCE_ONLY) continue
      // A run takes long, so one failed workload does not discard the others.
      await WORKLOADS[name]!({ fixture, scale, implementations, record }).catch((error) => {
        console.error(`Round ${round}: ${name} failed.`, error)
        process.exitCode = 1
      })
    }
  }
} finally {
  await fixture.close()
}
console.log(json ? JSON.stringify(computeRates(samples)) : formatTables(samples))
if (chartFile) writeFileSync(chartFile, renderChart(computeRates(samples)))
