import { START_MS } from '../inputs.ts'
import type { Random } from '../random.ts'
import { formatOptions, generateSettings, type Settings } from '../scenario.ts'
import { CALENDAR_UNIT_MS, generateGraph, pickChain, type TimeScale } from './graph-generator.ts'
import { computeResults, type Result } from './model.ts'
import { getResultsTopic, type InputRecord, isBuffering, type Step } from './plan.ts'
import { FLUSH_KEYS, KEYS, ZERO } from './values.ts'

/** Records that are produced at the same instant. */
export interface Burst {
  readonly records: readonly InputRecord[]
  /** If positive, all instances are stopped for this long, and the records are produced at the end of that time. */
  readonly downtimeMs: number
}

/** Everything about a run that is fixed before it starts. */
export interface Scenario {
  readonly settings: Settings
  readonly scale: TimeScale
  readonly chain: readonly string[]
  readonly steps: readonly Step[]
  /** The first burst precedes the first start. The last one has the flush records. */
  readonly bursts: readonly Burst[]
  /**
   * More flush records, for when every other step is finished. An update that the first flush records overtook gets
   * their timestamp from its aggregation, so only later records release it from `suppress`.
   */
  readonly secondFlush: readonly InputRecord[]
  readonly expected: ReadonlyMap<Step, readonly Result[]>
}

/** One day in milliseconds. */
export const DAY_MS = 86_400_000
/** Longer than any window with its grace period, and a multiple of every advance of custom windows. */
const FLUSH_INTERVAL_UNITS = 1200
const MAX_STEP_UNITS = 12
/** Limits the cost of a seed, because chains of joins multiply their records. */
const MAX_RESULTS_PER_STEP = 250

function generateBurstSizes(random: Random): number[] {
  const backlogSize = random.pick([0, 0, 25, 50])
  const laterSizes = Array.from({ length: random.between(backlogSize > 0 ? 1 : 3, 5) }, () =>
    random.pick([2, 5, 10, 25]),
  )
  return [backlogSize, ...laterSizes]
}

/**
 * Generates one round of records for each buffering step, and one more. Each round reaches every task of every step,
 * and is late enough to close what the previous round left open.
 */
function generateFlushRecords(steps: readonly Step[], afterMs: number, intervalMs: number): InputRecord[] {
  const roundCount = steps.filter(isBuffering).length + 1
  const firstMs = (Math.ceil(afterMs / intervalMs) + 1) * intervalMs
  return Array.from({ length: roundCount }, (_, round) => firstMs + round * intervalMs).flatMap((roundMs) =>
    steps
      .flatMap((step) => {
        if (step.operator !== 'stream' && step.operator !== 'table') return []
        const keys = step.operator === 'table' && step.historyMs === undefined ? FLUSH_KEYS : KEYS
        const timestamp = step.operator === 'table' ? roundMs - 1 : roundMs
        return keys.map((key) => ({ topic: step.name, key, value: ZERO, timestamp }))
      })
      .sort((a, b) => a.timestamp - b.timestamp),
  )
}

/** Generates input in which no record is more than `disorderMs` behind an earlier record of any topic. */
function generateBursts(random: Random, steps: readonly Step[], { unitMs, disorderMs }: TimeScale): Burst[] {
  const sources = steps.filter(({ operator }) => operator === 'stream' || operator === 'table')
  const sizes = generateBurstSizes(random)
  const downtimeIndex = random.chance(0.35) ? random.between(1, sizes.length) : -1
  const getDowntime = (index: number): number => (index === downtimeIndex ? random.between(2, 6) * DAY_MS : 0)
  const keys = KEYS.slice(0, random.between(2, KEYS.length))
  const flushIntervalMs = FLUSH_INTERVAL_UNITS * unitMs
  // No timestamp is ahead of the wall clock.
  const spanMs = (2 * steps.filter(isBuffering).length + 7) * flushIntervalMs
  const ageMs = random.pick([0, 3 * DAY_MS, 1000 * DAY_MS])
  let nowMs = START_MS - spanMs - ageMs
  const tableTimestamps = new Set<number>()

  const generateRecord = (source: Step): InputRecord => {
    const isTable = source.operator === 'table'
    const mayBeOutOfOrder = !isTable || source.isOutOfOrder
    nowMs += random.between(0, MAX_STEP_UNITS) * unitMs
    let timestamp =
      mayBeOutOfOrder && random.chance(0.3) ? nowMs - random.pick([disorderMs, random.between(0, disorderMs)]) : nowMs
    // The order of two table updates with the same timestamp is unspecified.
    if (isTable && tableTimestamps.has(timestamp)) timestamp = ++nowMs
    if (isTable) tableTimestamps.add(timestamp)
    const value = isTable && random.chance(0.15) ? null : { count: 1, checksum: random.between(1, 999_999) }
    return { topic: source.name, key: random.pick(keys), value, timestamp }
  }

  const globalRows = steps
    .filter(({ operator }) => operator === 'global table')
    .flatMap((step) =>
      keys.map((key) => ({
        topic: step.name,
        key,
        value: { count: 1, checksum: random.between(1, 999) },
        timestamp: nowMs,
      })),
    )
  const bursts = sizes.map((size, index) => {
    const downtimeMs = getDowntime(index)
    if (random.chance(0.5)) nowMs += downtimeMs
    // A stream record of the previous burst may have been joined, so it cannot see an update with its timestamp.
    nowMs += unitMs
    // Some topics get no record in a burst.
    const activeSources = random.chance(0.25) ? [random.pick(sources)] : sources
    const records = Array.from({ length: size }, () => generateRecord(random.pick(activeSources)))
    return { downtimeMs, records: index === 0 ? [...globalRows, ...records] : records }
  })
  return [
    ...bursts,
    { downtimeMs: getDowntime(sizes.length), records: generateFlushRecords(steps, nowMs, flushIntervalMs) },
  ]
}

/** Generates a graph, its input, its settings and its expected results. Consecutive seeds cycle through all operators. */
export function generateScenario(random: Random, seed: number): Scenario {
  // At-least-once mode gives exact results only if no record is processed twice.
  const guarantee = random.chance(0.8) ? 'exactly_once_v2' : 'at_least_once'
  const generated = generateSettings(random, random.chance(0.1) ? 1 : false, guarantee)
  const settings = { ...generated, cleanFaultsOnly: generated.cleanFaultsOnly || guarantee === 'at_least_once' }
  for (;;) {
    const chain = pickChain(random, seed)
    const unitMs = chain.some((name) => name.startsWith('calendar')) ? CALENDAR_UNIT_MS : random.pick([1, 1, 1000])
    const scale = { unitMs, disorderMs: random.pick([0, 0, 5, 30]) * unitMs }
    const steps = generateGraph(random, scale, chain)
    const bursts = generateBursts(random, steps, scale)
    const expected = computeResults(
      steps,
      bursts.flatMap(({ records }) => records),
      MAX_RESULTS_PER_STEP,
    )
    if (!expected || !steps.some(getResultsTopic)) continue
    const lastTimestamp = bursts.at(-1)!.records.at(-1)!.timestamp
    const secondFlush = generateFlushRecords(steps, lastTimestamp, FLUSH_INTERVAL_UNITS * unitMs)
    return { settings, scale, chain, steps, bursts, secondFlush, expected }
  }
}

function describeStep({ name, operator, parents, ...options }: Step): string {
  const { windows, ...rest } = { windows: {}, ...options }
  const definedOptions = Object.entries({ ...windows, ...rest }).filter(([, value]) => value !== undefined)
  return `${name} = ${operator}(${parents.map((parent) => parent.name).join(', ')}): ${formatOptions(Object.fromEntries(definedOptions))}`
}

/** The scenario in a few lines. */
export function describeScenario({ settings, scale, steps, bursts }: Scenario): string[] {
  const { partitions: _partitions, ...usedSettings } = settings
  const sizes = bursts.map(({ records, downtimeMs }) => `${downtimeMs > 0 ? 'downtime, ' : ''}${records.length}`)
  return [
    formatOptions(usedSettings),
    `${formatOptions(scale)}, bursts: ${sizes.join(', ')}`,
    ...steps.map(describeStep),
  ]
}
