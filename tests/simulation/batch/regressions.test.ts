// Seeds beyond those that CI runs, each of which has found a fault.
import { expect, test } from 'vitest'
import { simulate } from './simulate.ts'

test.for([
  ['a restart keeps the versions that a buffered join needs', 776, 'historyMs 16'],
  ['a savepoint does not wait for an outage', 814, 'outageKey k64'],
])('%s', async ([, seed, setting]) => {
  const { scenario, violations } = await simulate(seed, { takesSavepoint: true })
  expect(scenario.join()).toContain(setting)
  expect(violations).toEqual([])
})
