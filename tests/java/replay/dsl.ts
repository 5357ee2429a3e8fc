// Replays dsl.jsonl: outputs step by step, the names of internal topics, and the changelogs of counts.
import assert from 'node:assert/strict'
import { isDeepStrictEqual } from 'node:util'
import {
  assertReleasedAtTrueClose,
  assertUnmatchedWhenDue,
  computeStreamTimes,
  findFirstStepAtExpiryBoundary,
  findFirstStepBehindInstantDeletion,
  findFirstStepBehindOtherInput,
  findFirstStepExpiringBufferedHistory,
  hasSessions,
  maskTombstoneTimestamps,
  removeReplacedTombstones,
  removeUnchanged,
  sortWithinSteps,
} from './dsl-rules.ts'
import { type ChangelogRecord, type DslCase, type Output, type RunResult, runProgram } from './dsl-run.ts'

function normalizeOutputs(recorded: DslCase, outputs: Output[]): Output[] {
  const { program, params } = recorded
  if (program === 'foreignKeyJoin') return maskTombstoneTimestamps(removeUnchanged(outputs))
  if (program === 'tableTableJoin') return removeUnchanged(outputs)
  if (program === 'sliding' || (program === 'session' && params.emit === 'close')) return sortWithinSteps(outputs)
  return hasSessions(recorded) ? removeReplacedTombstones(outputs) : outputs
}

/** Compares the outputs of the first `steps` steps. */
function compareSteps(recorded: DslCase, actual: Output[], expected: Output[], steps: number): void {
  const { program, params } = recorded
  const [actualOutputs, expectedOutputs] = [actual, expected].map((outputs) =>
    outputs.filter(([step]) => step < steps),
  ) as [Output[], Output[]]
  if (params.emit === 'suppress' && (program === 'sliding' || program === 'session')) {
    assertReleasedAtTrueClose(recorded, actualOutputs, expectedOutputs, steps)
  } else if (
    program === 'streamStreamJoin' &&
    params.type !== 'inner' &&
    !isDeepStrictEqual(actualOutputs, expectedOutputs)
  ) {
    assertUnmatchedWhenDue(recorded, actualOutputs, expectedOutputs, steps)
  } else {
    assert.deepEqual(normalizeOutputs(recorded, actualOutputs), normalizeOutputs(recorded, expectedOutputs))
  }
}

function doesAssertionPass(check: () => void): boolean {
  try {
    check()
    return true
  } catch (error) {
    if (error instanceof assert.AssertionError) return false
    throw error
  }
}

/** Compares the outputs. Returns the number of steps for which Millrace's state equals that of the recorded run. */
function compareOutputs(recorded: DslCase, actual: Output[]): number {
  const { program, params, flags, inputs, outputs, longRetentionOutputs } = recorded
  const hasTwoClocks = program === 'cogroup' && flags.includes('ownClock')
  const steps = hasTwoClocks ? findFirstStepBehindOtherInput(recorded) : inputs.length
  const expiresLater = hasSessions(recorded) || program === 'streamStreamJoin'
  const stepsBeforeEdge = expiresLater ? Math.min(steps, findFirstStepAtExpiryBoundary(recorded)) : steps

  if (params.history !== undefined && !doesAssertionPass(() => compareSteps(recorded, actual, outputs, steps))) {
    const firstDifferentStep = Math.min(
      findFirstStepBehindInstantDeletion(recorded),
      findFirstStepExpiringBufferedHistory(recorded),
    )
    compareSteps(recorded, actual, outputs, firstDifferentStep)
  } else if (!longRetentionOutputs) {
    compareSteps(recorded, actual, outputs, steps)
  } else if (params.emit === 'close' && (!expiresLater || recorded.id === 'session/long-jump')) {
    // Rule `no-lost-final-results`.
    compareSteps(recorded, actual, longRetentionOutputs, steps)
  } else if (
    ![outputs, longRetentionOutputs].some((list) =>
      doesAssertionPass(() => compareSteps(recorded, actual, list, steps)),
    )
  ) {
    compareSteps(recorded, actual, outputs, stepsBeforeEdge)
  }
  return stepsBeforeEdge
}

/** Rule `closed-windows-leave`: the same values are written, and a window is deleted in the step that closes it. */
function compareChangelog(
  recorded: DslCase,
  actual: ChangelogRecord[],
  expected: ChangelogRecord[],
  steps: number,
): void {
  const { program, params } = recorded
  const filterValues = (log: ChangelogRecord[]): ChangelogRecord[] =>
    log.filter(([step, , value]) => step < steps && value !== null)
  assert.deepEqual(filterValues(actual), filterValues(expected))
  const streamTimes = computeStreamTimes(recorded)
  const isOpen = (hexKey: string, step: number): boolean => {
    if (program !== 'session' && program !== 'tumbling') return true
    const [at, lengthMs] = program === 'session' ? [32, params.gap + 1] : [24, params.size]
    return streamTimes[step]! < Number.parseInt(hexKey.slice(-at).slice(0, 16), 16) + lengthMs + params.grace
  }
  const compactLog = (log: ChangelogRecord[], step: number): [string, string | null][] =>
    [...new Map(log.filter(([at]) => at <= step).map(([, key, value]) => [key, value]))]
      .filter(([, value]) => value)
      .sort()
  for (let step = 0; step < steps; step++) {
    assert.deepEqual(
      compactLog(actual, step),
      compactLog(expected, step).filter(([key]) => isOpen(key, step)),
    )
  }
}

/** Every topic that Java wrote to must exist. Only foreign-key responses without a match may go to another topic. */
function compareTopics({ internalTopics }: DslCase, { internalTopics: { declared, written } }: RunResult): void {
  assert.deepEqual(
    internalTopics.filter((name) => !declared.includes(name)),
    [],
    "Java's internal topics are missing.",
  )
  assert.deepEqual(
    written.filter((name) => !internalTopics.includes(name) && !name.endsWith('-response-topic')),
    [],
    'Java wrote to no such topic.',
  )
}

export function replayCase(recorded: DslCase): void {
  const nullValues = recorded.inputs.some(([, , value]) => value === null)
  const run = runProgram({ ...recorded, params: { ...recorded.params, nullValues } })
  const steps = compareOutputs(recorded, run.outputs)
  compareTopics(recorded, run)
  if (recorded.program === 'offsetWindows') {
    compareOutputs(recorded, runProgram({ ...recorded, params: { ...recorded.params, own: true } }).outputs)
  }
  if (recorded.changelog) compareChangelog(recorded, run.changelog, recorded.changelog, steps)
}
