// The seeds themselves run in `scripts/simulate`. These tests check the model by hand, and show that a comparison can fail.

import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { partitionForKey } from '#common'
import { Random } from '../random.ts'
import { compareResults } from './compare.ts'
import { computeResults } from './model.ts'
import { generateScenario } from './scenario.ts'
import { simulate } from './simulate.ts'
import { FLUSH_KEYS, KEYS } from './values.ts'

const left = { name: 'left', operator: 'stream', parents: [] }
const right = { name: 'right', operator: 'stream', parents: [] }

/** Runs `operation` on one key. Each input record has the count 1, and its timestamp as its checksum. */
function runModel(operation, leftTimestamps, rightTimestamps = []) {
  const step = { name: 'step', parents: [left, right], ...operation }
  const input = Object.entries({ left: leftTimestamps, right: rightTimestamps }).flatMap(([topic, timestamps]) =>
    timestamps.map((timestamp) => ({ topic, key: 'k', value: { count: 1, checksum: timestamp }, timestamp })),
  )
  return { step, results: computeResults([left, right, step], input).get(step) }
}

const createWindows = (windows) => ({ operator: 'windows', grouping: 'groupByKey', emit: 'emitOnClose', windows })
const TUMBLING = createWindows({ type: 'tumbling', sizeMs: 10, advanceMs: 10, offsetMs: 0 })

test.each([
  ['tumbling windows', TUMBLING, ['k[100,110]=2@107', 'k[110,120]=1@110']],
  [
    'sliding windows',
    createWindows({ type: 'sliding', sizeMs: 6 }),
    ['k[95,101]=1@101', 'k[101,107]=2@107', 'k[102,108]=1@107', 'k[104,110]=2@110', 'k[108,114]=1@110'],
  ],
  ['sessions', createWindows({ type: 'session', gapMs: 3 }), ['k[101,101]=1@101', 'k[107,110]=2@110']],
  [
    'an outer join',
    { operator: 'stream join', type: 'outerJoin', beforeMs: 0, afterMs: 2 },
    ['k=1@101', 'k=1@104', 'k=2@109', 'k=1@110'],
  ],
  ['timers', { operator: 'timers', delayMs: 3 }, ['k=1@104', 'k=2@110', 'k=1@113']],
])('the model computes %s', (_, operation, expected) => {
  const { results } = runModel(operation, [110, 101, 107], operation.type ? [104, 109] : [])
  expect(results.map(({ key, value, timestamp }) => `${key}=${value.count}@${timestamp}`).sort()).toEqual(
    expected.sort(),
  )
})

test('the model imports nothing from the packages', () => {
  const imports = ['model.ts', 'plan.ts', 'values.ts'].flatMap((file) =>
    Array.from(readFileSync(new URL(file, import.meta.url), 'utf8').matchAll(/ from '(.*)'/g), ([, path]) => path),
  )
  expect(new Set(imports)).toEqual(new Set(['./plan.ts', './values.ts']))
})

test.each([1, 2, 3, 4])('flush records reach each of %i partitions', (partitionCount) => {
  for (const keys of [KEYS, FLUSH_KEYS]) {
    expect(new Set(keys.map((key) => partitionForKey(Buffer.from(key), partitionCount))).size).toBe(partitionCount)
  }
})

test('no generated record is behind an earlier one by more than a grace period', () => {
  for (let seed = 1; seed <= 100; seed++) {
    const { bursts, steps, scale } = generateScenario(new Random(seed), seed)
    let maxTimestamp = 0
    const delays = bursts
      .flatMap(({ records }) => records)
      .filter(({ topic }) => steps.find(({ name }) => name === topic).operator !== 'global table')
      .map(({ timestamp }) => {
        maxTimestamp = Math.max(maxTimestamp, timestamp)
        return maxTimestamp - timestamp
      })
    expect(Math.max(...delays)).toBeLessThanOrEqual(
      Math.min(scale.disorderMs, ...steps.flatMap(({ graceMs = [] }) => graceMs)),
    )
  }
})

test('a seed replays exactly', async () => {
  for (let seed = 1; seed <= 3; seed++) {
    const { trace } = await simulate(seed, { withResults: true })
    expect(trace.length).toBeGreaterThan(10)
    expect((await simulate(seed, { withResults: true })).trace).toEqual(trace)
  }
})

describe('the comparison', () => {
  test('detects a missing, duplicated or changed final result, in any order', () => {
    const { step, results } = runModel(TUMBLING, [101, 107, 110])
    const [first, second] = results
    const compare = (...emitted) => compareResults(step, results, emitted)
    expect(compare(second, first)).toBeUndefined()
    expect(compare(first)).toMatch(/1 missing \(k\[110,120\]/)
    expect(compare(first, first, second)).toMatch(/1 unexpected \(k\[100,110\]/)
    expect(compare({ ...first, timestamp: 101 }, second)).toMatch(/1 missing .* 1 unexpected/)
  })

  test('uses only the last update of each key', () => {
    const { step, results } = runModel({ ...TUMBLING, emit: 'updates' }, [101, 107])
    const partial = { ...results[0], value: { count: 1, checksum: 101 } }
    expect(compareResults(step, results, [partial, ...results])).toBeUndefined()
    expect(compareResults(step, results, [...results, partial])).toMatch(/1 missing .* 1 unexpected/)
    expect(compareResults(step, results, [...results, { ...partial, value: null }])).toMatch(/1 missing/)
  })

  test('lets a plain table be ahead of a record, but not behind', () => {
    const { step, results } = runModel({ operator: 'plain table join', type: 'leftJoin' }, [25], [10, 20, 30])
    const isAccepted = (row) => !compareResults(step, results, [{ ...results[0], value: { ...results[0].value, row } }])
    expect([null, 10, 20, 30].filter(isAccepted)).toEqual([20, 30])
  })
})

test('a timer waits for the unmatched records that an outer join in its task still buffers', async () => {
  const { scenario, violations } = await simulate(4445, { withResults: false })
  expect(scenario.join('\n')).toMatch(/outerJoin.*= timers/s)
  expect(violations).toEqual([])
})
