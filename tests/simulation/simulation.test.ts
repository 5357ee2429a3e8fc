// The seeds themselves run in `scripts/simulate`. These tests show that its checks can fail.
import { describe, expect, test } from 'vitest'
import { FEATURE_NAMES, findMissingFeatures } from './features.ts'
import { OPERATORS } from './graph/graph.ts'
import { GraphBuilder } from './graph/graph-builder.ts'
import { generateInputs } from './inputs.ts'
import { checkOutcome, checkRestored } from './oracle/checks.ts'
import { computeDeterminism, DeterminismLevel } from './oracle/determinism.ts'
import { runSynchronously } from './oracle/reference.ts'
import { Random } from './random.ts'
import { simulate } from './simulate.ts'

/** Builds a scenario with one stream, followed by `operators` in sequence. */
function buildChain(operators, { partitions = 1, throwing = false } = {}) {
  const random = new Random(1)
  const graph = new GraphBuilder(random, partitions, { throwing, waiting: false }, OPERATORS)
  for (const operator of ['stream', ...operators]) graph.add(operator, graph.steps.at(-1))
  const inputs = generateInputs(random, graph.steps, partitions, { records: 40, keys: 3 })
  return { steps: graph.steps, inputs, settings: { partitions } }
}

/** Runs `scenario` synchronously, and returns helpers that check a modified copy of its outcome. */
async function createChecker(scenario) {
  const reference = await runSynchronously(scenario)
  const last = scenario.steps.at(-1)
  const check = (tolerance, change) => checkOutcome(scenario, reference, { ...reference, ...change }, tolerance).join()
  const withResults = (change) => ({
    results: new Map([...reference.results, [last, change(reference.results.get(last))]]),
  })
  return { reference, check, withResults }
}

test('a seed replays exactly', async () => {
  for (let seed = 1; seed <= 6; seed++) {
    const { trace } = await simulate(seed, { withResults: true })
    expect(trace.length).toBeGreaterThan(10)
    expect((await simulate(seed, { withResults: true })).trace).toEqual(trace)
  }
})

test("the matches of a late record in an outer join do not depend on the timing of the join's hold", async () => {
  const { scenario, violations } = await simulate(371)
  expect(scenario).toContain('s5 = stream-stream outerJoin (s3, s4): beforeMs 0, afterMs 60, graceMs 0')
  expect(violations).toEqual([])
})

test('a run of 200 seeds must have every feature', () => {
  const all = FEATURE_NAMES
  const allButPauses = all.filter((feature) => feature !== 'pause')
  expect(findMissingFeatures(all, Array(199).fill(allButPauses))).toEqual([])
  expect(findMissingFeatures(all, Array(200).fill(allButPauses))).toEqual(['pause'])
  expect(findMissingFeatures(all, [all, ...Array(199).fill([])])).toEqual([])
})

test.each([
  [['aggregate'], 2, DeterminismLevel.ORDER_OF_TASK],
  [['repartition', 'tumbling windows'], 1, DeterminismLevel.ORDER_OF_TASK],
  [['repartition', 'toTable'], 2, DeterminismLevel.ORDER_OF_KEY],
  [['selectKey', 'repartition'], 2, DeterminismLevel.RECORDS],
  [['groupBy'], 2, DeterminismLevel.FINAL_ROWS],
  [['selectKey', 'repartition', 'toTable'], 2, DeterminismLevel.NOTHING],
])('after %j on %i partitions, the order is fixed to level %i', (operators, partitions, level) => {
  const { steps } = buildChain(operators, { partitions })
  expect(computeDeterminism(steps, []).get(steps.at(-1)).level).toBe(level)
})

describe('the checks', () => {
  test('always detect a lost result, and a duplicated or reordered one in exact mode', async () => {
    const { check, withResults } = await createChecker(buildChain(['key-value stores']))
    const changes = {
      none: (results) => results,
      lost: (results) => results.slice(1),
      doubled: (results) => [results[0], ...results],
      moved: ([first, second, ...rest]) => [second, first, ...rest],
    }
    const listAccepted = (tolerance) =>
      Object.keys(changes).filter((name) => !check(tolerance, withResults(changes[name])))
    expect(listAccepted('exact')).toEqual(['none'])
    expect(listAccepted('repeats')).toEqual(['none', 'doubled', 'moved'])
    expect(listAccepted('overtaken')).toEqual(['none', 'doubled', 'moved'])
  })

  test('detect a lost event and a wrong final row when the order is nondeterministic', async () => {
    const { check, withResults } = await createChecker(
      buildChain(['selectKey', 'repartition', 'toTable'], { partitions: 2 }),
    )
    const [withoutFirst, withoutLast] = [(rows) => rows.slice(1), (rows) => rows.slice(0, -1)].map(withResults)
    expect(check('exact', withoutFirst)).toMatch(/^s3 \(toTable\): neither forwarded, buffered, .*: #\d+$/)
    expect(check('exact', withoutLast)).toMatch(/^s3 \(toTable\): by its parents' results, final row k\d/)
  })

  test('detect a lost state update', async () => {
    const scenario = buildChain(['key-value stores'])
    const { check, reference } = await createChecker(scenario)
    const state = new Map([...reference.state, ['s1', reference.state.get('s1').slice(1)]])
    expect(check('exact', { state })).toMatch(/store s1, number 1: expected/)
    expect(check('repeats', { state })).toMatch(/not in its store: #/)
    expect(checkRestored(scenario, reference.state, state)).toEqual([
      expect.stringMatching(/after a restore, store s1/),
    ])
  })

  test("detect a lost dead letter, and one with another record's bytes", async () => {
    const { check, reference } = await createChecker(buildChain(['mapValues', 'peek', 'mapValues'], { throwing: true }))
    const [first, ...rest] = reference.deadLetters
    expect(check('repeats', { deadLetters: rest })).toMatch(/nor in a dead letter: #\d+$/)
    const deadLetters = [{ ...first, idsInBytes: ['#0'] }, ...rest]
    expect(check('repeats', { deadLetters })).toMatch(/has the bytes of #0$/)
  })
})

test("an evicted instance does not take its successor's changelog records for lost offsets", async () => {
  const { scenario, violations } = await simulate(424)
  expect(scenario.join('\n')).toMatch(/at_least_once.*outages.*stuck task/s)
  expect(violations).toEqual([])
})
