import * as fc from 'fast-check'
import { afterEach, expect, test, vi } from 'vitest'
import { Stores } from '../../src/index.ts'
import { LruOrder } from '../../src/key-value/lru-order.ts'
import { cleanUp, latin1Serde, StoreFixture } from '../support/store-fixture.ts'

afterEach(() => {
  vi.restoreAllMocks()
  return cleanUp()
})

test('a hot key of an lruMap leaves no deleted entries in a hash table', () => {
  const { store } = new StoreFixture(Stores.keyValueStoreBuilder(Stores.lruMap('s', 200), latin1Serde, latin1Serde))
  for (let index = 0; index < 100; index++) store.put(`key${index}`, '1')
  const spies = [vi.spyOn(Set.prototype, 'delete'), vi.spyOn(Map.prototype, 'delete')]
  for (let index = 0; index < 100; index++) {
    store.put('hot', '1')
    store.get('hot')
    store.delete('hot')
  }
  expect(spies.flatMap((spy) => spy.mock.calls).filter(([key]) => key === 'hot')).toHaveLength(0)
})

test('LruOrder has the order of a Set, and bounds its deleted nodes', async () => {
  const operations = fc.array(fc.tuple(fc.boolean(), fc.constantFrom('', ...'abcdef')), { size: 'medium' })
  const property = fc.property(operations, (steps) => {
    const order = new LruOrder()
    const expected = new Set()
    for (const [isAdded, key] of steps) {
      expected.delete(key)
      if (isAdded) expected.add(key)
      order[isAdded ? 'add' : 'delete'](key)
      expect([order.size, order.has(key)]).toEqual([expected.size, isAdded])
      if (expected.size > 0) expect(order.oldestKey).toBe([...expected][0])
      expect(order.nodes.size).toBeLessThanOrEqual(2 * order.size)
    }
  })
  await fc.assert(property, { seed: 1, numRuns: 50 })
})
