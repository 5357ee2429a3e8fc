import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { RecentKeys } from '../src/sinkers/recent-keys.ts'

test('a key is known exactly if it is among the last maxKeys seen within the span', async () => {
  const occurrences = fc.array(fc.tuple(fc.nat(8), fc.nat(3)), { maxLength: 80 })
  const property = fc.property(occurrences, fc.nat(12), fc.integer({ min: 1, max: 6 }), (steps, span, maxKeys) => {
    const cache = new RecentKeys(span, maxKeys)
    const history = []
    let at = 0
    for (const [key, gap] of steps) {
      at += gap
      const newestFirst = history.filter((entry) => entry.at >= at - span).reverse()
      const expected = [...new Set(newestFirst.map((entry) => entry.key))].slice(0, maxKeys).includes(key)
      expect(cache.recordKey(key, at)).toBe(expected)
      history.push({ key, at })
    }
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})
