import { expect, test } from 'vitest'
import { JoinVerifier } from './join-verifier.ts'

// Record 21 pays for order 20, and 56 for 55. The first 60 records share a timestamp, and the others are a minute later.
const UNPAID = [0, 5, 10, 15, 25, 30, 35, 40, 45, 50].map((order) => `${order}:unpaid`)
const EXPECTED = [...UNPAID, '20:21', '55:56']

function findViolations(results) {
  const verifier = new JoinVerifier()
  for (let index = 0; index < 560; index++) verifier.recordSend(index < 60 ? 1000 : 61_000)
  for (const result of results) verifier.verifyRecord(...result.split(':'))
  for (let payment = 61; payment < 560; payment += 5) {
    const order = payment - 1 - 75 * (payment % 7)
    if (order >= 60) verifier.verifyRecord(`${order}`, `${payment}`)
  }
  return Object.values(verifier.findViolations()).flat().join()
}

test.each([
  ['the expected results', EXPECTED, /^$/],
  ['a missing match', EXPECTED.slice(0, -1), /^1 .* missing: 55:56$/],
  ['a missing unpaid order', EXPECTED.slice(1), /^1 .* missing: 0:unpaid$/],
  ['a duplicate', [...EXPECTED, '20:21'], /^1 .* duplicated: 20:21$/],
  ['a paid order that expired early', [...EXPECTED, '20:unpaid'], /^1 .* duplicated: 20:unpaid$/],
  ['a match outside the window', [...EXPECTED, '30:106'], /^1 .* duplicated: 30:106$/],
])('the join verifier classifies %s', (_, results, expected) => {
  expect(findViolations(results)).toMatch(expected)
})
