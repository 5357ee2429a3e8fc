import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { encodeState, parseState } from '../src/partition/state.ts'

test('the partition state has the JSON of release 0.2.0', () => {
  const json =
    '{"kind":"session","watermarkMs":1,"clockMs":2,"sequence":3,"expiring":false,"rowCount":4,"longestSessionMs":5,' +
    '"checkpoint":{"changelogId":"id","offset":6,"caughtUpAtMs":7,"partitionOffsets":[8,9]},"stamp":"6/7"}'
  expect(encodeState(parseState(json, 'session', {}))).toBe(json)
})

test('parseState is the inverse of encodeState', async () => {
  const integer = fc.maxSafeInteger()
  const states = fc.record({
    kind: fc.string(),
    watermarkMs: integer,
    clockMs: integer,
    sequence: integer,
    expiring: fc.boolean(),
    rowCount: fc.option(integer, { nil: undefined }),
    longestSessionMs: fc.option(integer, { nil: undefined }),
    checkpoint: fc.record({ changelogId: fc.string(), offset: integer, caughtUpAtMs: integer }),
  })
  await fc.assert(
    fc.property(states, (state) => {
      expect(parseState(encodeState(state), state.kind, {})).toEqual(state)
    }),
    { seed: 1 },
  )
})
