// The ways in which a comparison with Java's DSL is relaxed. Each is a rule in docs/java-differences.md.
import assert from 'node:assert/strict'
import { getHead } from './dsl-programs.ts'
import type { DslCase, Output } from './dsl-run.ts'

const getWindowId = ([, key, , , start, end]: Output): string => JSON.stringify([key, start, end])

/** Whether a case aggregates into sessions. */
export const hasSessions = ({ program, params }: DslCase): boolean =>
  program === 'session' || params.window === 'session'

/** Rule `window-order`. */
export function sortWithinSteps(outputs: Output[]): Output[] {
  return outputs.toSorted(
    (a, b) => a[0] - b[0] || Buffer.compare(Buffer.from(a[1]!), Buffer.from(b[1]!)) || a[4]! - b[4]! || a[5]! - b[5]!,
  )
}

/** Rule `no-redundant-tombstones`, for table joins. */
export function removeUnchanged(outputs: Output[]): Output[] {
  const rows = new Map<string | null, string | null>()
  return outputs.filter(([, key, value]) => {
    const changes = (rows.get(key) ?? null) !== value
    rows.set(key, value)
    return changes
  })
}

/** Rule `foreign-key-tombstone-time`. */
export function maskTombstoneTimestamps(outputs: Output[]): Output[] {
  return outputs.map((output) => (output[2] === null ? [output[0], output[1], null, -1] : output))
}

/** Rule `session-updated-in-place`. */
export function removeReplacedTombstones(outputs: Output[]): Output[] {
  return outputs.filter((output, index) => {
    const next = outputs[index + 1]
    return !(output[2] === null && next?.[0] === output[0] && getWindowId(next) === getWindowId(output))
  })
}

/** The largest timestamp that the windows of a case have accepted, after each step. */
export function computeStreamTimes({ program, params, inputs }: DslCase): number[] {
  let streamTime = -1
  return inputs.map(([, key, value, timestamp]) => {
    const group = params.via === undefined ? key : getHead(value)
    if (group !== null && (value !== null || program !== 'sliding')) streamTime = Math.max(streamTime, timestamp)
    return streamTime
  })
}

/** Rule `cogroup-one-clock`: the first step whose record may be late by the other input's clock alone. */
export function findFirstStepBehindOtherInput(recorded: DslCase): number {
  const { params, inputs } = recorded
  const streamTimes = computeStreamTimes(recorded)
  const streamTimeByTopic = new Map<string, number>()
  const step = inputs.findIndex(([topic, key, , timestamp], index) => {
    if (key === null) return false
    streamTimeByTopic.set(topic, Math.max(streamTimeByTopic.get(topic) ?? -1, timestamp))
    const end = hasSessions(recorded) ? timestamp + params.gap + 1 : timestamp - (timestamp % params.size) + params.size
    return streamTimes[index]! >= end + params.grace && streamTimeByTopic.get(topic)! < streamTimes[index]!
  })
  return step < 0 ? inputs.length : step
}

/**
 * Rule `kept-until-closed`: the first step in which a record matches a session or a join partner in the millisecond
 * between Java's expiry and Millrace's. From that step on, the output may differ from both recorded output lists.
 */
export function findFirstStepAtExpiryBoundary(recorded: DslCase): number {
  const { params, inputs } = recorded
  const isJoin = recorded.program === 'streamStreamJoin'
  const getKey = ([, key, value]: DslCase['inputs'][number]): string | null =>
    params.via ? getHead(value) : isJoin && value === null ? null : key
  const step = inputs.findIndex((input, index) => {
    const [topic, , , timestamp] = input
    const stored = inputs.slice(0, index).filter((other) => getKey(other) !== null && !(isJoin && other[0] === topic))
    const retention = params.grace + (isJoin ? params.before + params.after : params.gap)
    const expiryBoundary = Math.max(...stored.map((other) => other[3])) - retention
    // A session can start long before its end, which is what expires.
    const overlapsBoundary = isJoin
      ? params[topic === 'left' ? 'after' : 'before'] === 0 &&
        Math.abs(timestamp - expiryBoundary) <= params.before + params.after
      : timestamp <= expiryBoundary + params.gap
    return overlapsBoundary && stored.some((other) => getKey(other) === getKey(input) && other[3] === expiryBoundary)
  })
  return step < 0 ? inputs.length : step
}

/** Rule `versioned-deletion-kept`: the first step that writes before a tombstone with the same timestamp as a put. */
export function findFirstStepBehindInstantDeletion({ inputs }: DslCase): number {
  const step = inputs.findIndex(([topic, key, , timestamp], index) => {
    const earlier = inputs.slice(0, index).filter((other) => other[0] === topic && other[1] === key)
    return earlier.some(
      ([, , value, deletedAt], deletionIndex) =>
        value === null &&
        deletedAt > timestamp &&
        earlier.slice(0, deletionIndex).some((put) => put[2] !== null && put[3] === deletedAt),
    )
  })
  return step < 0 ? inputs.length : step
}

/** Rule `history-kept-for-buffered`: the first step in which Java's table expires history that a buffered record needs. */
export function findFirstStepExpiringBufferedHistory({ program, params, inputs }: DslCase): number {
  if (program !== 'streamTableJoin' || params.grace === undefined) return inputs.length
  const step = inputs.findIndex(([topic, , , tableMs], index) => {
    const streamTimes = inputs
      .slice(0, index)
      .flatMap(([other, key, value, timestamp]) =>
        other === 'left' && key !== null && value !== null ? [timestamp] : [],
      )
    const dueMs = Math.max(...streamTimes) - params.grace
    return topic === 'right' && streamTimes.some((timeMs) => timeMs > dueMs && timeMs < tableMs - params.history)
  })
  return step < 0 ? inputs.length : step
}

/** Rule `suppress-at-true-close`: Java releases a window 1 ms before it closes, and again if it changes after that. */
export function assertReleasedAtTrueClose(
  recorded: DslCase,
  actual: Output[],
  expected: Output[],
  steps: number,
): void {
  const { grace, gap = 0 } = recorded.params
  const streamTimes = computeStreamTimes(recorded)
  const dueOutputs: Output[] = []
  for (const release of new Map(expected.map((output) => [getWindowId(output), output])).values()) {
    const [releaseStep, key, value, timestamp, start, end] = release
    const step = streamTimes.findIndex((streamTime, index) => index >= releaseStep && streamTime > end! + gap + grace)
    // A session released at the edge can still be merged into a later one, which is then the only final result.
    const getKeyAt = (index: number): string | null =>
      recorded.params.via ? getHead(recorded.inputs[index]![2]) : recorded.inputs[index]![1]
    const isMergedLater = recorded.inputs.some(
      ([, , , time], index) =>
        hasSessions(recorded) &&
        index > releaseStep &&
        index < step &&
        getKeyAt(index) === key &&
        time >= start! - gap &&
        time <= end! + gap &&
        (time < start! || time > end!),
    )
    if (step >= 0 && step < steps && !isMergedLater) dueOutputs.push([step, key, value, timestamp, start, end])
  }
  assert.deepEqual(sortWithinSteps(actual), sortWithinSteps(dueOutputs))
}

const isUnmatched = (output: Output): boolean => output[2]!.split('|').includes('null')

/**
 * Rules `unmatched-when-due` and `unmatched-after-grace`. The pairs are Java's. A record that is in none of them when
 * the clock passes its window and the grace period is emitted as unmatched in that step.
 */
export function assertUnmatchedWhenDue(
  { params, inputs }: DslCase,
  actual: Output[],
  expected: Output[],
  steps: number,
): void {
  const pairs = expected.filter((output) => !isUnmatched(output))
  assert.deepEqual(
    actual.filter((output) => !isUnmatched(output)),
    pairs,
  )
  let clockMs = -1
  const clocks = inputs.map(([, , , timestamp]) => (clockMs = Math.max(clockMs, timestamp)))
  const dueOutputs = inputs.flatMap(([topic, key, value, timestamp], index): Output[] => {
    const isLeft = topic === 'left'
    if (value === null || (!isLeft && params.type !== 'outer')) return []
    const [fromMs, toMs] = isLeft ? [-params.before, params.after] : [-params.after, params.before]
    const dueStep =
      key === null
        ? index
        : clocks.findIndex((timeMs, step) => step >= index && timeMs > timestamp + toMs + params.grace)
    const isMatched = pairs.some(([step, pairKey, pair]) => {
      const [partnerTopic, , , partnerMs] = inputs[step]!
      const isPartner = partnerTopic !== topic && partnerMs >= timestamp + fromMs && partnerMs <= timestamp + toMs
      const hasRecord = pairKey === key && pair!.split('|')[isLeft ? 0 : 1] === value
      return step === index || (step > index && step < dueStep && isPartner && hasRecord)
    })
    if (isMatched || dueStep < 0 || dueStep >= steps) return []
    return [[dueStep, key, isLeft ? `${value}|null` : `null|${value}`, timestamp]]
  })
  const sortAsText = (outputs: Output[]): string[] => outputs.map((output) => JSON.stringify(output)).sort()
  assert.deepEqual(sortAsText(actual.filter(isUnmatched)), sortAsText(dueOutputs))
}
