import { partitionForKey } from 'millrace/spi'
import type { Event } from './events.ts'
import { STUCK } from './graph/graph.ts'
import { LATE_SUFFIX } from './graph/sources.ts'
import type { Step } from './graph/step.ts'
import type { Random } from './random.ts'

/** A record of an input topic. */
export interface Input {
  readonly topic: string
  /** Undefined in a topic that grows. */
  readonly partition: number | undefined
  readonly key: string | null
  /** An event as JSON, text that is no JSON, or a tombstone. */
  readonly value: string | null
  readonly timestamp: number
  readonly headers: Readonly<Record<string, string>>
}

/** The characteristics of a run's input. */
export interface Traffic {
  readonly records: number
  readonly keys: number
  readonly 'hot key': boolean
  readonly 'equal timestamps': boolean
  readonly 'out-of-order timestamps': boolean
  readonly 'late timestamps': boolean
  /** Event time is years behind the clock. */
  readonly backfill: boolean
  readonly 'null keys': boolean
  readonly tombstones: boolean
  readonly 'unreadable records': boolean
}

/** The input of a run. */
export interface Inputs {
  /** The rows of global tables that are looked up. They are there before the start, or results would be a race. */
  readonly before: readonly Input[]
  readonly during: readonly Input[]
}

/** The initial time of the simulated clocks. */
export const START_MS = Date.UTC(2024, 0, 1)

const UNREADABLE = 'not JSON '

export function generateTraffic(random: Random): Traffic {
  return {
    records: random.between(12, 40),
    keys: random.between(2, 6),
    'hot key': random.chance(0.3),
    'equal timestamps': random.chance(0.5),
    'out-of-order timestamps': random.chance(0.6),
    'late timestamps': random.chance(0.4),
    backfill: random.chance(0.4),
    'null keys': random.chance(0.25),
    tombstones: random.chance(0.6),
    'unreadable records': random.chance(0.2),
  }
}

/**
 * Sorts records into a task's processing order: always the earliest head record of its partitions. The result is then
 * independent of arrival timing. The order of equal timestamps in two topics is unspecified, so such ties are removed.
 */
function sortInTaskOrder(inputs: readonly Input[]): Input[] {
  const partitionTimes = new Map<string, number>()
  const topicByTimestamp = new Map<number, string>()
  const rankedInputs = inputs.map((input) => {
    const topicPartition = `${input.topic}/${input.partition}`
    let { timestamp } = input
    if (!input.value?.startsWith(UNREADABLE) && timestamp > (partitionTimes.get(topicPartition) ?? 0)) {
      while ((topicByTimestamp.get(timestamp) ?? input.topic) !== input.topic) timestamp++
      topicByTimestamp.set(timestamp, input.topic)
      partitionTimes.set(topicPartition, timestamp)
    }
    return { input: { ...input, timestamp }, partitionTimeMs: partitionTimes.get(topicPartition) ?? 0 }
  })
  return rankedInputs.sort((a, b) => a.partitionTimeMs - b.partitionTimeMs).map(({ input }) => input)
}

/** Generates records for all sources of a graph. */
export function generateInputs(random: Random, steps: readonly Step[], partitions: number, traffic: Traffic): Inputs {
  const sources = steps.filter(({ topics }) => topics)
  let nowMs = traffic.backfill ? 1000 : START_MS
  let count = 0

  const generateTimestamp = (): number => {
    if (traffic['equal timestamps'] && random.chance(0.3)) return nowMs
    if (traffic['out-of-order timestamps'] && random.chance(0.25)) return nowMs - random.between(1, 50)
    if (traffic['late timestamps'] && random.chance(0.1)) return nowMs - random.between(100, 600)
    nowMs += random.between(1, 40)
    return nowMs
  }
  const generateInput = ({ shape }: Step, topic: string, defaultKey: string): Input => {
    const event: Event = { ids: [`#${++count}`], sum: random.between(1, 999) }
    // Restoring a global or read-only store bypasses the error handlers.
    const mayBeInvalid = shape.kind === 'stream' || shape.kind === 'table'
    const key = mayBeInvalid && traffic['null keys'] && random.chance(0.1) ? null : defaultKey
    let value: string | null = JSON.stringify(event)
    if (shape.kind !== 'end' && traffic.tombstones && random.chance(0.15)) value = null
    else if (mayBeInvalid && traffic['unreadable records'] && random.chance(0.1)) value = UNREADABLE + event.ids[0]
    const partition = key === null ? count % partitions : partitionForKey(Buffer.from(key), partitions)
    const headers = { from: `${count % 3}` }
    return {
      topic,
      partition: shape.tasks > 0 ? partition : undefined,
      key,
      value,
      timestamp: generateTimestamp(),
      headers,
    }
  }
  const pickKey = (): string => `k${traffic['hot key'] && random.chance(0.7) ? 0 : random.between(0, traffic.keys - 1)}`

  const before = sources
    .filter(({ shape }) => shape.kind === 'global')
    .flatMap((source) => Array.from({ length: 6 }, () => generateInput(source, source.topics![0]!, pickKey())))
  const during = sources
    .filter(({ operator }) => operator === STUCK)
    .map((source) => generateInput(source, source.topics![0]!, 'k0'))
  while (during.length < traffic.records) {
    const source = random.pick(sources)
    const isEarly = during.length < traffic.records / 2
    const topic = random.pick(source.topics!.filter((name) => !isEarly || !name.endsWith(LATE_SUFFIX)))
    during.push(generateInput(source, topic, source.shape.kind === 'global' ? `other-${pickKey()}` : pickKey()))
  }
  return { before, during: sortInTaskOrder(during) }
}
