import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { sortByKey } from '../src/collections/sort-by-key.ts'

function expectSorted(keys) {
  const items = Int32Array.from(keys.keys())
  sortByKey(items, {
    digit: (item, index) => (keys[item][index] ?? -1) + 1,
    compare: (a, b, from) => keys[a].subarray(from).compare(keys[b].subarray(from)),
  })
  expect([...items]).toEqual([...keys.keys()].sort((a, b) => keys[a].compare(keys[b])))
}

const suffix = fc.array(fc.constantFrom(0, 1, 97, 255), { maxLength: 6 })
const addPrefix = (length, suffixes) => suffixes.map((bytes) => Buffer.from([...Array(length).fill(112), ...bytes]))

test('sorts as Buffer.compare does, and keeps the order of equal keys', async () => {
  const suffixes = fc.array(suffix, { maxLength: 600, size: 'max' })
  const checkSorting = (length, keySuffixes) => expectSorted(addPrefix(length, keySuffixes))
  await fc.assert(fc.property(fc.nat(3), suffixes, checkSorting), { seed: 1, numRuns: 40 })
})

test('a long common prefix does not overflow the stack', async () => {
  expectSorted(addPrefix(20_000, await fc.sample(suffix, { seed: 1, numRuns: 50 })))
})
