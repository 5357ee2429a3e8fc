import { expect, test } from 'vitest'
import { OutputVerifier } from './output-verifier.ts'

test.each([
  ['a faultless run', ['1,1,1', '2,2,2', '3,3,3'], [0, 0, 0]],
  ['a missing record', ['1,1,1', '3,3,3'], [1, 0, 0]],
  ['a missing tail', ['1,1,1'], [2, 0, 0]],
  ['a repeated record', ['1,1,1', '2,2,2', '2,2,2', '3,3,3'], [0, 1, 0]],
  ['a record that was never sent', ['1,1,1', '2,2,2', '3,3,3', '4,4,4'], [0, 1, 0]],
  ['a store that lost an update', ['1,1,1', '2,2,1', '3,3,2'], [1, 0, 0]],
  ['a store that counted twice', ['1,1,1', '2,3,2', '3,4,3'], [0, 1, 0]],
  ['records out of order', ['1,1,1', '3,3,3', '2,2,2'], [0, 0, 1]],
])('the output verifier classifies %s', (_, output, expected) => {
  const verifier = new OutputVerifier()
  for (let count = 0; count < 3; count++) verifier.recordSend('key')
  for (const value of output) verifier.verifyRecord('key', value)
  expect([verifier.lostCount, verifier.duplicateCount, verifier.reorderedCount]).toEqual(expected)
})

test.each([
  ['duplicates, and the counts that they increase', ['1,1,1', '2,2,2', '2,3,3', '3,4,4'], true],
  ['a gap that a replay fills', ['1,1,1', '3,2,2', '2,3,3'], true],
  ['a gap that stays', ['1,1,1', '3,3,3', '3,4,4'], false],
  ['a record that was never sent', ['1,1,1', '2,2,2', '4,4,4'], false],
])('under at-least-once, the output verifier classifies %s', (_, output, isClean) => {
  const verifier = new OutputVerifier(false)
  for (let count = 0; count < 3; count++) verifier.recordSend('key')
  const isCaughtUp = verifier.createCatchUpCheck()
  for (const value of output) verifier.verifyRecord('key', value)
  expect([verifier.isClean, isCaughtUp()]).toEqual([isClean, isClean])
})
