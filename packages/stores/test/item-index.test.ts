import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { DELETED, DIRTY, UNSTORED } from '../src/cache/arena.ts'
import { EntryCache } from '../src/cache/entry-cache.ts'
import { EMPTY } from '../src/format/bytes.ts'
import { encodeTimeBound } from '../src/format/timed-key.ts'
import { ALL_KEYS, createTimeRangeThrough } from '../src/table/ranges.ts'
import { Scan } from '../src/table/scan.ts'

const MAX_TIME_MS = 20
// Record keys that are prefixes of each other, and that contain the bytes of the terminator.
const RECORD_KEYS = Array.from({ length: 40 }, (_, index) => Buffer.from([...index.toString(3)].map(Number)))

function readKeys(cache, range) {
  const table = { readPage: (...args) => cache.readPage(...args) }
  return [...new Scan(table, range, ({ key }) => key.toString('hex'))]
}

test('every index agrees with a sorted model, after small and large batches of writes, and compactions', async () => {
  const write = fc.tuple(fc.constantFrom(...RECORD_KEYS), fc.nat(MAX_TIME_MS), fc.nat(80))
  const step = fc.tuple(fc.array(write, { maxLength: 700, size: 'max' }), fc.integer({ min: -1, max: 5 }), fc.nat(700))
  let compactionCount = 0
  const property = fc.property(fc.array(step, { minLength: 2, maxLength: 4 }), (steps) => {
    const cache = new EntryCache()
    const model = new Map()
    for (const [writes, expiredMs, compactionIndex] of steps) {
      for (const [index, [recordKey, timeMs, size]] of writes.entries()) {
        // The indexes have the earlier steps' items, and lack this step's.
        if (index === compactionIndex % writes.length && cache.removeObsoleteItems(0, 2 ** 24)) compactionCount++
        const key = encodeTimeBound(recordKey, timeMs)
        const isDeletion = size < 10
        cache.set(
          key,
          Buffer.alloc(size),
          isDeletion ? null : timeMs,
          isDeletion ? DIRTY | DELETED : DIRTY,
          UNSTORED,
          2 ** 24,
        )
        if (isDeletion) model.delete(key.toString('hex'))
        else model.set(key.toString('hex'), { recordKey, timeMs })
      }
      cache.removeThrough(expiredMs, Infinity, EMPTY, 0)
      for (const [key, { timeMs }] of model) if (timeMs <= expiredMs) model.delete(key)

      const keys = [...model.keys()].sort()
      expect(readKeys(cache, ALL_KEYS)).toEqual(keys)
      const keysByTime = keys.toSorted((a, b) => model.get(a).timeMs - model.get(b).timeMs)
      expect(readKeys(cache, createTimeRangeThrough(MAX_TIME_MS))).toEqual(keysByTime)
      for (const recordKey of RECORD_KEYS) {
        const range = { from: encodeTimeBound(recordKey, 0), to: encodeTimeBound(recordKey, 15), isSingleKey: true }
        const expected = keys.filter((key) => model.get(key).recordKey === recordKey && model.get(key).timeMs < 15)
        expect(readKeys(cache, { ...range, reverse: false })).toEqual(expected)
        expect(readKeys(cache, { ...range, reverse: true })).toEqual(expected.toReversed())
      }
    }
  })
  await fc.assert(property, { seed: 1, numRuns: 15 })
  expect(compactionCount).toBeGreaterThan(15)
})
