import { expect, test } from 'vitest'
import { hasUsableBroker } from '../src/confluent/broker-list.ts'

const formatBroker = ([source, state, seconds]) =>
  `{ "source":"${source}", "state":"${state}", "stateage":${seconds * 1e6} }`

test.for([
  [[], false],
  [[['logical', 'UP', 1]], false],
  [[['learned', 'INIT', 6]], false],
  [[['learned', 'INIT', 1]], true],
  [[['configured', 'TRY_CONNECT', 60]], true],
  [
    [
      ['learned', 'INIT', 60],
      ['learned', 'UP', 60],
    ],
    true,
  ],
])('the brokers %j include a usable one: %s', ([brokers, expected]) => {
  expect(hasUsableBroker(`{ "brokers": [${brokers.map(formatBroker)}] }`)).toBe(expected)
})
