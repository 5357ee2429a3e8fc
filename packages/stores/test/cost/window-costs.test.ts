import { afterEach, expect, test, vi } from 'vitest'
import { Stores } from '../../src/index.ts'
import { cleanUp, latin1Serde, StoreFixture } from '../support/store-fixture.ts'

afterEach(cleanUp)

test.each(['fetch', 'backwardFetch'])('%s with equal key bounds scans only the rows of that key', (method) => {
  const supplier = Stores.persistentWindowStore('s', 1000, 10)
  const fixture = new StoreFixture(Stores.windowStoreBuilder(supplier, latin1Serde, latin1Serde))
  const { store } = fixture
  for (let index = 0; index < 50; index++) for (const startMs of [0, 10, 20, 30]) store.put(`k${index}`, 'v', startMs)
  fixture.commit()
  const { table } = store.partition
  const scan = vi.spyOn(table, 'readPage')

  const windows = [...store[method]('k1', 'k1', 10, 20)].map(({ key }) => key)

  expect(method === 'fetch' ? windows : windows.toReversed()).toEqual([
    { key: 'k1', start: 10, end: 20 },
    { key: 'k1', start: 20, end: 30 },
  ])
  // Without its key bounds, a scan by time returns every row that it visits in the time index.
  const ranges = scan.mock.calls.map(([range]) => (range.times ? { times: range.times, reverse: false } : range))
  expect(ranges.flatMap((range) => table.readPage(range, undefined, 1000))).toHaveLength(2)
})
