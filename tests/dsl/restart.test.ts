import * as fc from 'fast-check'
import { HeadersMergers } from 'millrace/dsl'
import { expect, test } from 'vitest'
import { getInputTopics } from '../java/replay/dsl-programs.ts'
import { runProgram } from '../java/replay/dsl-run.ts'
import { parseHeaders } from './fixture.ts'

const createVariants = (program, name, values, params = {}) =>
  values.map((value) => [program, { [name]: value, ...params }])
const emits = ['update', 'close', 'suppress']
const programs = [
  ...createVariants('aggregate', 'op', ['count', 'reduce']),
  ['groupBy', { op: 'aggregate', via: 'groupBy' }],
  ...createVariants('tumbling', 'emit', emits, { op: 'aggregate', size: 6 }),
  ...createVariants('hopping', 'emit', emits, { op: 'count', size: 7, advance: 3 }),
  ...createVariants('sliding', 'emit', emits, { op: 'aggregate', size: 5 }),
  ...createVariants('session', 'emit', emits, { op: 'aggregate', gap: 3 }),
  ...createVariants('timeLimit', 'maxRecords', [undefined, 1], { limit: 6 }),
  ...createVariants('cogroup', 'window', ['none', 'tumbling', 'session'], { size: 6, gap: 3 }),
  ['table', { source: 'toTable', materialized: true, ops: ['filter', 'mapValues'] }],
  ...createVariants('tableGroupBy', 'history', [undefined, 8], { op: 'aggregate' }),
  ['streamTableJoin', { type: 'left', grace: undefined }],
  ['streamTableJoin', { type: 'left', history: 8 }],
  ['globalJoin', { type: 'left' }],
  ...createVariants('streamStreamJoin', 'type', ['inner', 'left', 'outer'], { before: 2, after: 5 }),
  ...createVariants('tableTableJoin', 'history', [undefined, 8], { type: 'outer' }),
  ...createVariants('foreignKeyJoin', 'type', ['inner', 'left']),
]

const createNullableArbitrary = (...values) =>
  fc.oneof({ arbitrary: fc.constantFrom(...values), weight: 9 }, { arbitrary: fc.constant(null), weight: 1 })
const step = fc.record({
  side: fc.nat(1),
  key: createNullableArbitrary('x', 'x', 'y'),
  value: createNullableArbitrary('x', 'y', 'n'),
  advance: fc.constantFrom(0, 1, 1, 2, 3, 4, 15),
  behind: fc.constantFrom(0, 0, 0, 0, 1, 3, 6, 12),
})

function createInputs(program, steps) {
  const topics = getInputTopics(program)
  let now = 0
  return steps.map(({ side, key, value, advance, behind }, index) => {
    now += advance
    return [
      topics[side % topics.length],
      key,
      value && value + index,
      Math.max(0, now - behind),
      parseHeaders(`step=${index}`),
    ]
  })
}

test.each(programs)('%s %j gives the same output with a lost disk after every record', async (program, fixed) => {
  let outputCount = 0
  const steps = fc.array(step, { minLength: 16, maxLength: 16 })
  const property = fc.property(steps, fc.constantFrom(0, 2, 5), fc.boolean(), (generatedSteps, grace, merges) => {
    const params = { grace, headersMerger: merges ? HeadersMergers.union : undefined, ...fixed }
    const recorded = { program, params, inputs: createInputs(program, generatedSteps) }
    const baseline = runProgram(recorded)
    const restarted = runProgram(recorded, (driver) => driver.restart({ disk: 'lost' }))
    expect(restarted.outputs).toEqual(baseline.outputs)
    expect(restarted.headers).toEqual(baseline.headers)
    outputCount += baseline.outputs.length
  })
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 4) })
  expect(outputCount).toBeGreaterThan(0)
})
