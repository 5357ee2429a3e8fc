import { afterEach, expect, it, vi } from 'vitest'
import { CacheBudget } from '#core/spi'
import { SqliteEngine } from '../src/engine/sqlite-engine.ts'
import { Stores } from '../src/index.ts'
import { SeededRandom } from './support/model.ts'
import { cleanUp, createTemporaryDirectory, latin1Serde, StoreFixture } from './support/store-fixture.ts'

afterEach(() => {
  vi.restoreAllMocks()
  cleanUp()
})

const serdes = [latin1Serde, latin1Serde]
const KINDS = {
  'key-value': {
    builder: Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), ...serdes),
    get: (store, key) => store.get(key),
    put: (store, key, value) => store.put(key, value),
  },
  window: {
    builder: Stores.windowStoreBuilder(Stores.persistentWindowStore('s', 1e6, 10), ...serdes),
    get: (store, key) => store.fetch(key, key.length),
    put: (store, key, value) => store.put(key, value, key.length),
  },
}

const createFixture = (builder, budgetMiB = 1.5) =>
  new StoreFixture(builder, { budget: new CacheBudget(budgetMiB * 2 ** 20) })
const readRows = (store) => new Map(Array.from(store.all(), ({ key, value }) => [key.key ?? key, value]))
const toSortedText = (rows) => [...rows].sort().join()

/** Returns a function that reports the number of rows written to SQLite since its last call. */
function countWrittenRows() {
  const write = vi.spyOn(SqliteEngine.prototype, 'write')
  return () => {
    const rowCount = write.mock.calls.reduce((sum, [changes]) => sum + changes.length, 0)
    write.mockClear()
    return rowCount
  }
}

it.each([
  ['through the cache', undefined, true],
  ['through a bulk load', 'directory', false],
])('a large restore %s, and the steps before its commit, each write few rows', (_, directory, isEvicted) => {
  const context = { budget: new CacheBudget(1.5 * 2 ** 20), directory: directory && createTemporaryDirectory() }
  const fixture = new StoreFixture(KINDS['key-value'].builder, context)
  const { managed, store } = fixture
  // A bulk load into an empty file would not call `write`.
  fixture.commit()
  const takeRowCount = countWrittenRows()
  const rowCounts = []
  for (let offset = 0; offset < 40_000; offset += 40) {
    const keys = Array.from({ length: 40 }, (_, index) => Buffer.from(`${((offset + index) * 7919) % 40_000}`))
    managed.restore(keys.map((key, index) => ({ offset: offset + index, key, value: key, timestamp: 1 })))
    rowCounts.push(takeRowCount())
  }
  expect(rowCounts.reduce((sum, rowCount) => sum + rowCount) > 25_000).toBe(isEvicted)
  while (managed.flushStep()) rowCounts.push(takeRowCount())
  managed.commit({ changelogId: 'id', offset: 40_000, caughtUpAtMs: 1 })
  expect(Math.max(...rowCounts, takeRowCount())).toBeLessThanOrEqual(4096)
  expect(readRows(store).size).toBe(40_000)
})

it("a store takes memory from another store's dirty cache in small steps", () => {
  const budget = new CacheBudget(4 * 2 ** 20)
  const [first, second] = [0, 1].map(() => new StoreFixture(KINDS['key-value'].builder, { budget }))
  for (let index = 0; index < 28_000; index++) first.store.put(`${index}`, 'first')
  const takeRowCount = countWrittenRows()
  const rowCounts = []
  for (let index = 0; index < 12_000; index++) {
    second.store.put(`${index}`, 'second')
    rowCounts.push(takeRowCount())
  }
  expect(rowCounts.reduce((sum, rowCount) => sum + rowCount)).toBeGreaterThan(15_000)
  expect(Math.max(...rowCounts)).toBeLessThanOrEqual(4096)
  expect([first, second].map(({ store }) => readRows(store).size)).toEqual([28_000, 12_000])
})

it("a store that waits for another store's memory drops its expired rows instead of flushing", () => {
  const budget = new CacheBudget(4 * 2 ** 20)
  const first = new StoreFixture(KINDS['key-value'].builder, { budget })
  const builder = Stores.windowStoreBuilder(Stores.persistentWindowStore('s', 40, 10), ...serdes)
  const second = new StoreFixture(builder, { budget })
  for (let index = 0; index < 28_000; index++) first.store.put(`${index}`, 'first')
  const write = vi.spyOn(SqliteEngine.prototype, 'write')
  // The first store's flush, and so the wait, lasts for about 660 writes.
  for (let timeMs = 0; timeMs < 600; timeMs++) second.store.put('key', 'v'.repeat(4000), timeMs)
  const writtenTimes = write.mock.calls.flatMap(([changes]) => changes.map(({ time }) => time))
  expect(new Set(writtenTimes)).toEqual(new Set([null]))
  expect(readRows(second.store).get('key')).toHaveLength(4000)
})

it('stores that take turns with short-lived rows write none to SQLite between checkpoints', () => {
  const budget = new CacheBudget(16 * 2 ** 20)
  const builder = Stores.windowStoreBuilder(Stores.persistentWindowStore('s', 6000, 10, true), ...serdes)
  const fixtures = [0, 1, 2].map(() => new StoreFixture(builder, { budget }))
  const takeRowCount = countWrittenRows()
  for (const fixture of fixtures) {
    for (let timeMs = 0; timeMs < 60_000; timeMs++) {
      const key = `${timeMs % 5000}`
      fixture.store.put(key, `${timeMs}`.padEnd(100), timeMs)
      if (timeMs === 20_000) fixture.drain()
      if (timeMs % 97 > 0) continue
      const times = Array.from(fixture.store.fetch(key, 0, timeMs), ({ value }) => Number(value))
      expect(times).toEqual(timeMs < 5000 ? [timeMs] : [timeMs - 5000, timeMs])
    }
  }
  expect(takeRowCount()).toBe(0)
})

it.each(Object.entries(KINDS))('a %s store stays correct while a flush is in progress', (_, { builder, get, put }) => {
  const random = new SeededRandom(1)
  const fixture = createFixture(builder)
  const rows = new Map()
  for (let round = 0; round < 16; round++) {
    const committedRows = new Map(rows)
    fixture.managed.markCommitted()
    const writtenKeys = Array.from({ length: 3000 }, () => `${random.nextInt(25_000)}`)
    for (const key of writtenKeys) {
      if (random.nextInt(2) === 0) expect(get(fixture.store, key) ?? undefined).toBe(rows.get(key))
      const value = random.nextInt(8) === 0 ? null : `${round}`.repeat(random.pick([1, 1, 9]))
      put(fixture.store, key, value)
      if (value === null) rows.delete(key)
      else rows.set(key, value)
    }
    const committedView = fixture.managed.committedView(fixture.access)
    expect(writtenKeys.filter((key) => (get(committedView, key) ?? undefined) !== committedRows.get(key))).toEqual([])
    fixture.drain()
    if (round % 10 === 3) fixture.managed.flushStep()
  }
  expect(toSortedText(readRows(fixture.store))).toBe(toSortedText(rows))
  fixture.commit()
  fixture.reopen()
  expect(toSortedText(readRows(fixture.store))).toBe(toSortedText(rows))
  fixture.restoreCompacted()
  expect(toSortedText(readRows(fixture.store))).toBe(toSortedText(rows))
})

it('saves the write that follows a count between two steps of a flush', () => {
  const fixture = createFixture(KINDS['key-value'].builder, 64)
  fixture.store.put('stored', 'old')
  fixture.commit()
  fixture.reopen()
  for (let index = 0; index < 12_000; index++) fixture.store.put(`${index}`, 'value')
  fixture.drain()
  fixture.managed.flushStep()
  fixture.store.approximateNumEntries()
  fixture.store.put('stored', 'new')
  fixture.commit()
  fixture.reopen()
  expect(fixture.store.get('stored')).toBe('new')
})

it('a window that is deleted just before an eviction completes stays deleted', () => {
  const fixture = createFixture(KINDS.window.builder, 4)
  const { store } = fixture
  const reappearedKeys = []
  for (let timeMs = 1; timeMs < 1500; timeMs++) {
    for (let startMs = 8 * timeMs; startMs < 8 * timeMs + 8; startMs++)
      store.put(`${startMs}`, 'v'.repeat(300), startMs)
    if ([...store.fetch(`${timeMs - 1}`, 0, 1e6)].length > 0) reappearedKeys.push(timeMs - 1)
    store.deleteThrough(timeMs)
    fixture.drain()
  }
  expect(reappearedKeys).toEqual([])
})

it.each([500, 5000])('a queue of %i rows overflows the cache without a write to SQLite', (queueLength) => {
  const fixture = createFixture(KINDS['key-value'].builder)
  const takeRowCount = countWrittenRows()
  const rowCount = 40_000
  for (let index = 0; index < rowCount; index++) {
    fixture.store.put(`${index}`, 'value')
    if (index >= queueLength) fixture.store.put(`${index - queueLength}`, null)
    if (index % 1000 === 0) fixture.drain()
  }
  expect(takeRowCount()).toBe(0)
  fixture.commit()
  fixture.reopen()
  const expectedKeys = Array.from({ length: queueLength }, (_, index) => `${rowCount - queueLength + index}`)
  expect([...readRows(fixture.store).keys()]).toEqual(expectedKeys)
})
