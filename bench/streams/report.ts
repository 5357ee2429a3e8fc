import type { Implementation } from './bench-fixture.ts'
import { QUERY_NAMES, QUERY_SPECS } from './nexmark/scenarios.ts'
import type { Sample } from './workloads.ts'

/** The samples by row and implementation. */
export type Samples = Map<string, Map<Implementation, Sample[]>>

type Metric = readonly [row: string, implementation: Implementation, field?: keyof Sample]

interface Target {
  readonly metric: Metric
  /** The denominator of the ratio. Absent if the bound applies to `metric` itself. */
  readonly baseline?: Metric
  readonly atLeast?: number
  readonly atMost?: number
}

/** A target's measured value, which is NaN if one of its metrics was not measured. */
interface TargetResult extends Pick<Target, 'atLeast' | 'atMost'> {
  readonly label: string
  readonly value: number
}

const getMillraceMetric = (row: string, field?: keyof Sample): Metric => [row, 'millrace', field]

/** The minimum ratio of Millrace's throughput to Java's. */
export const MIN_RATIO_TO_JAVA: Readonly<Record<string, number>> = {
  copy: 1.25,
  json: 1.1,
  avro: 1,
  count: 2,
  'count-eos': 2.2,
  'count-large': 2,
  window: 2,
  session: 3,
  join: 2,
  suppress: 2,
  'table-join': 2,
  restore: 1.5,
  realistic: 1.5,
  ...Object.fromEntries(QUERY_NAMES.map((query) => [`nexmark-${query}`, 1])),
}
const STATEFUL_NEXMARK_ROWS = QUERY_NAMES.filter((query) => !QUERY_SPECS[query].isStateless).map(
  (query) => `nexmark-${query}`,
)
const MIN_NEXMARK_MEAN_RATIO = 2
const MAX_PEAK_MB = 350
/** The 99th percentile of release 0.2.0. */
const MAX_LATENCY_MS = 46

const TARGETS: readonly Target[] = [
  ...Object.entries(MIN_RATIO_TO_JAVA).map(
    ([row, atLeast]): Target => ({ metric: getMillraceMetric(row), baseline: [row, 'java'], atLeast }),
  ),
  { metric: getMillraceMetric('copy'), baseline: ['copy', 'bare'], atLeast: 0.9 },
  { metric: getMillraceMetric('json'), baseline: ['json', 'bare'], atLeast: 0.85 },
  { metric: getMillraceMetric('json'), baseline: ['json', 'eachBatch'], atLeast: 2 },
  { metric: getMillraceMetric('runtime-copy'), baseline: ['copy', 'java'], atLeast: 3 },
  { metric: getMillraceMetric('runtime-count'), baseline: ['count', 'java'], atLeast: 2 },
  { metric: getMillraceMetric('restore'), baseline: ['restore', 'bare'], atLeast: 0.5 },
  { metric: getMillraceMetric('restore-warm'), baseline: getMillraceMetric('restore'), atLeast: 10 },
  { metric: getMillraceMetric('latency', 'p99Ms'), baseline: ['latency', 'java', 'p99Ms'], atMost: 1 },
  { metric: getMillraceMetric('latency', 'p99Ms'), atMost: MAX_LATENCY_MS },
  { metric: getMillraceMetric('latency', 'idleCpuPercent'), atMost: 2 },
  { metric: getMillraceMetric('dsl-count'), baseline: getMillraceMetric('count'), atLeast: 0.9 },
  { metric: getMillraceMetric('dsl-window'), baseline: getMillraceMetric('window'), atLeast: 0.9 },
  { metric: getMillraceMetric('count-metrics'), baseline: getMillraceMetric('count'), atLeast: 0.95 },
  { metric: getMillraceMetric('count-wide'), baseline: getMillraceMetric('count-large'), atLeast: 0.5 },
  {
    metric: getMillraceMetric('count-huge', 'peakMB'),
    baseline: getMillraceMetric('count-large', 'peakMB'),
    atMost: 1.2,
  },
  { metric: getMillraceMetric('count-huge'), baseline: getMillraceMetric('count-large'), atLeast: 0.5 },
]

function computeMedian(samples: Samples, [row, implementation, field = 'rate']: Metric): number | undefined {
  const values = (samples.get(row)?.get(implementation) ?? []).flatMap((sample) => sample[field] ?? [])
  return values.sort((a, b) => a - b)[(values.length - 1) >> 1]
}

function evaluateTargets(samples: Samples): TargetResult[] {
  const getValue = (metric: Metric): number => computeMedian(samples, metric) ?? Number.NaN
  const formatLabel = (metric: Metric): string => metric.filter((part) => part && part !== 'millrace').join(' ')
  const nexmarkRatios = STATEFUL_NEXMARK_ROWS.map((row) => getValue([row, 'millrace']) / getValue([row, 'java']))
  const peaks = [...samples.keys()]
    .map((row) => ({ label: `${row} peakMB`, value: getValue([row, 'millrace', 'peakMB']), atMost: MAX_PEAK_MB }))
    .filter(({ value }) => !Number.isNaN(value))
    .sort((a, b) => b.value - a.value)
  return [
    ...TARGETS.map(({ metric, baseline, ...bounds }) => ({
      label: baseline ? `${formatLabel(metric)} / ${formatLabel(baseline)}` : formatLabel(metric),
      value: getValue(metric) / (baseline ? getValue(baseline) : 1),
      ...bounds,
    })),
    {
      label: 'nexmark / nexmark java, geometric mean of the stateful queries',
      value: nexmarkRatios.reduce((product, ratio) => product * ratio) ** (1 / nexmarkRatios.length),
      atLeast: MIN_NEXMARK_MEAN_RATIO,
    },
    // The largest peak, and every other one that exceeds the limit.
    ...peaks.filter(({ value }, index) => index === 0 || value > MAX_PEAK_MB),
  ]
}

/** Returns the median records per second, by row and implementation. */
export function computeRates(samples: Samples): Record<string, Record<string, number>> {
  const getRowRates = (row: string): Record<string, number> =>
    Object.fromEntries(
      [...samples.get(row)!.keys()].map((name) => [name, Math.round(computeMedian(samples, [row, name])!)]),
    )
  return Object.fromEntries([...samples.keys()].map((row) => [row, getRowRates(row)]))
}

function formatMarkdownTable(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const widths = header.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column]!.length)))
  const formatRow = (cells: readonly string[]): string =>
    `| ${cells.map((cell, index) => cell.padEnd(widths[index]!)).join(' | ')} |`
  return [header, widths.map((width) => '-'.repeat(width)), ...rows].map(formatRow).join('\n')
}

/** Formats the medians, and each target whose metrics were measured, as Markdown tables. */
export function formatTables(samples: Samples): string {
  const measurementRows = [...samples].flatMap(([row, implementations]) =>
    [...implementations].map(([name, runs]) => {
      const formatMedian = (field: keyof Sample, digits: number, unit = 1): string =>
        ((computeMedian(samples, [row, name, field]) ?? Number.NaN) / unit).toFixed(digits).replace('NaN', '')
      const runRates = runs.map(({ rate }) => Math.round(rate / 1000))
      const range = runs.length > 1 ? `${Math.min(...runRates)} to ${Math.max(...runRates)}` : ''
      return [
        row,
        name,
        formatMedian('rate', 0, 1000),
        range,
        formatMedian('cpuMicros', 1),
        formatMedian('peakMB', 0),
        formatMedian('p99Ms', 0),
      ]
    }),
  )
  const targetRows = evaluateTargets(samples).flatMap(({ label, value, atLeast, atMost }) => {
    if (Number.isNaN(value)) return []
    const isMet = atLeast === undefined ? value <= atMost! : value >= atLeast
    const bound = atLeast === undefined ? `at most ${atMost}` : `at least ${atLeast}`
    return [[label, value.toFixed(2), bound, isMet ? 'met' : 'missed']]
  })
  return [
    formatMarkdownTable(
      ['Workload', 'Implementation', '1,000 records/s', 'Range', 'CPU µs/record', 'Peak MB', 'p99 ms'],
      measurementRows,
    ),
    formatMarkdownTable(['Millrace', 'Measured', 'Target', 'Result'], targetRows),
  ].join('\n\n')
}
