import { copyFileSync, existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { afterEach, describe, expect, it, vi } from 'vitest'
import { CacheBudget } from '#core/spi'
import { Stores } from '../src/index.ts'
import { encodeIndexKey } from '../src/indexes/index-key.ts'
import { SeededRandom } from './support/model.ts'
import {
  cleanUp,
  createMapEngineFactory,
  getKeys,
  latin1Serde,
  matchErrorCode,
  StoreFixture,
} from './support/store-fixture.ts'

afterEach(cleanUp)

const createBuilder = (supplier = Stores.persistentKeyValueStore('s')) =>
  Stores.keyValueStoreBuilder(supplier, latin1Serde, latin1Serde)
const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0)
const getIndexFile = (fixture) => join(fixture.context.directory, 'indexes.sqlite')
const createRecord = (key, value) => ({
  offset: 0,
  key: Buffer.from(key),
  value: value && Buffer.from(value),
  timestamp: 1,
})

const SELECTORS = {
  pair: (value) => (value[0] === 'x' ? null : [value[0], Number(value[1])]),
  keyLength: (_, key) => [-key.length],
}
const addIndexes = (builder) => builder.withIndex('pair', SELECTORS.pair).withIndex('keyLength', SELECTORS.keyLength)

/** Compares the first `b.length` components. */
const compareTuples = (a, b) => b.map((part, index) => compare(a[index], part)).find((order) => order !== 0) ?? 0

function scanModel(model, index, low, high) {
  return [...model]
    .map(([key, value]) => ({ key, value, indexKey: SELECTORS[index](value, key) }))
    .filter(
      ({ indexKey }) => indexKey && compareTuples(indexKey, low ?? []) >= 0 && compareTuples(indexKey, high ?? []) <= 0,
    )
    .sort((a, b) => compareTuples(a.indexKey, b.indexKey) || compare(a.key, b.key))
    .map(({ key, value }) => ({ key, value }))
}

function expectIndexes(store, model, random) {
  const nextBound = () => [random.pick([...'abc']), random.nextInt(4)].slice(0, 1 + random.nextInt(2))
  const [low, high] = [nextBound(), nextBound()]
  expect(store.indexRange('pair', null, null).toArray()).toEqual(scanModel(model, 'pair'))
  expect(store.indexScan('pair', low).toArray()).toEqual(scanModel(model, 'pair', low, low))
  expect(store.reverseIndexRange('pair', low, high).toArray()).toEqual(scanModel(model, 'pair', low, high).reverse())
  expect(store.indexRange('keyLength', -2, null).toArray()).toEqual(scanModel(model, 'keyLength', [-2]))
}

const readEntries = (store) => new Map(store.all().map(({ key, value }) => [key, value]))

it.each([
  ['a file', () => createBuilder(), false],
  ['an uncached file', () => createBuilder().withCachingDisabled(), false],
  ['memory', () => createBuilder(Stores.inMemoryKeyValueStore('s')), false],
  ['a custom engine', () => createBuilder().withEngine(createMapEngineFactory()), false],
  ['an LRU map', () => createBuilder(Stores.lruMap('s', 12)), true],
  ['a store with a time to live', () => createBuilder().withTtl({ ttlMs: 12, type: 'stream_time' }), true],
])('the indexes of %s match a Map after writes, undos, rollbacks and restores', async (_, create, dropsEntries) => {
  for (let seed = 1; seed <= 4; seed++) {
    const random = new SeededRandom(seed)
    const fixture = new StoreFixture(addIndexes(create()), { budget: new CacheBudget(seed % 2 === 0 ? 0 : 2 ** 20) })
    let model = new Map()
    let committed = new Map()
    const write = (store, target) => {
      for (let count = random.nextInt(20); count > 0; count--) {
        const key = random.nextKey(3)
        const value =
          random.nextInt(4) === 0
            ? null
            : `${random.pick([...'abcx'])}${random.nextInt(4)}`.padEnd(random.pick([2, 300]))
        store.put(key, value)
        if (value === null) target.delete(key)
        else target.set(key, value)
      }
    }
    const recover = async (reset) => {
      reset()
      fixture.catchUp()
      await fixture.managed.prepare()
      model = new Map(committed)
      fixture.managed.markCommitted()
    }
    const operations = [
      () => write(fixture.store, model),
      () => write(fixture.store, model),
      () => {
        const attempt = fixture.managed.tentativeView(fixture.access)
        const isKept = random.nextInt(2) === 0
        write(attempt.store, isKept ? model : new Map())
        if (isKept) attempt.keep()
        else attempt.undo()
      },
      () => {
        if (random.nextInt(2) === 0) fixture.commit()
        else fixture.drain()
        committed = new Map(model)
        fixture.managed.markCommitted()
      },
      () =>
        recover(random.pick([() => fixture.managed.rollback(), () => fixture.managed.wipe(), () => fixture.reopen()])),
    ]
    fixture.managed.markCommitted()
    for (let step = 0; step < 60; step++) {
      fixture.access.streamTimeMs++
      await random.pick(operations)()
      const committedStore = fixture.managed.committedView(fixture.access)
      expectIndexes(fixture.store, dropsEntries ? readEntries(fixture.store) : model, random)
      expectIndexes(committedStore, dropsEntries ? readEntries(committedStore) : committed, random)
    }
  }
})

it('encoded index keys sort like their components', async () => {
  const number = fc.oneof(
    fc.double({ noNaN: true }),
    fc.integer({ min: -2, max: 2 }),
    fc.bigInt({ min: -(2n ** 104n), max: 2n ** 104n }),
    fc.bigInt({ min: 2n ** 60n - 3n, max: 2n ** 60n + 3n }),
  )
  const tuple = fc.tuple(fc.boolean(), fc.string({ unit: fc.constantFrom('\0', '\x01', 'a'), maxLength: 2 }), number)
  await fc.assert(
    fc.property(tuple, tuple, fc.nat(2), (a, b, start) => {
      const [left, right] = [a.slice(start), b.slice(start)]
      expect(encodeIndexKey(left, 'i', {}).compare(encodeIndexKey(right, 'i', {}))).toBe(compareTuples(left, right))
    }),
    { seed: 1, numRuns: 2000 },
  )
})

describe('building', () => {
  const ROW_COUNT = 1200
  const countRows = (fixture, indexKey) => fixture.store.indexScan('i', indexKey).toArray().length

  function createFilledFixture(builder) {
    const fixture = new StoreFixture(builder)
    for (let i = 0; i < ROW_COUNT; i++) fixture.store.put(`key-${i}`, 'ab')
    fixture.commit()
    return fixture
  }

  it('indexes existing rows in steps, rejects scans meanwhile, and resumes from a commit', async () => {
    const fixture = createFilledFixture(createBuilder())
    expect(existsSync(getIndexFile(fixture))).toBe(false)
    const selectKey = vi.fn((value) => value)
    const controller = new AbortController()
    fixture.context = { ...fixture.context, signal: controller.signal }
    fixture.reopen(createBuilder().withIndex('i', selectKey))
    const building = fixture.managed.prepare()
    expect(selectKey).toHaveBeenCalledTimes(500)
    expect(() => countRows(fixture, 'ab')).toThrow(matchErrorCode('STORE_RESTORING'))
    fixture.commit()
    controller.abort()
    await expect(building).rejects.toThrow(/abort/)
    fixture.context = { ...fixture.context, signal: new AbortController().signal }
    fixture.reopen()
    await fixture.managed.prepare()
    expect(countRows(fixture, 'ab')).toBe(ROW_COUNT)
    fixture.commit()
    fixture.reopen()
    await fixture.managed.prepare()
    // The last start has only compared a sample of 100 rows.
    expect([countRows(fixture, 'ab'), selectKey.mock.calls.length]).toEqual([ROW_COUNT, ROW_COUNT + 100])
  })

  it('follows a function whose source text is unchanged, but whose results differ', async () => {
    const createIndexedBuilder = (index) => createBuilder().withIndex('i', (value) => value[index])
    const fixture = createFilledFixture(createIndexedBuilder(0))
    fixture.reopen(createIndexedBuilder(1))
    await fixture.managed.prepare()
    expect([countRows(fixture, 'a'), countRows(fixture, 'b')]).toEqual([0, ROW_COUNT])
  })

  it('follows a changed function or version, and a release without the index', async () => {
    const fixture = createFilledFixture(createBuilder().withIndex('i', (value) => value[0]))
    const createVersion = (version) => createBuilder().withIndex('i', (value) => value[version], { version })
    for (const [version, indexKey] of [
      [1, 'b'],
      [0, 'a'],
    ]) {
      fixture.reopen(createVersion(version))
      await fixture.managed.prepare()
      expect(countRows(fixture, indexKey)).toBe(ROW_COUNT)
      fixture.commit()
    }
    fixture.reopen(createBuilder())
    expect(existsSync(getIndexFile(fixture))).toBe(false)
    fixture.store.delete('key-0')
    fixture.commit()
    fixture.reopen(createVersion(0))
    await fixture.managed.prepare()
    expect(countRows(fixture, 'a')).toBe(ROW_COUNT - 1)
  })

  it.each(['from another commit', 'corrupted'])('replaces an index file that is %s', async (damage) => {
    const fixture = createFilledFixture(createBuilder().withIndex('i', (value) => value))
    const backup = `${getIndexFile(fixture)}.backup`
    fixture.managed.close()
    copyFileSync(getIndexFile(fixture), backup)
    fixture.reopen()
    fixture.store.put('key-0', 'new')
    fixture.commit()
    fixture.managed.close()
    if (damage === 'corrupted') writeFileSync(backup, Buffer.alloc(8192, 1))
    copyFileSync(backup, getIndexFile(fixture))
    fixture.reopen()
    await fixture.managed.prepare()
    expect([countRows(fixture, 'new'), countRows(fixture, 'ab'), fixture.failures]).toEqual([1, ROW_COUNT - 1, []])
  })
})

it('a failing index function rejects a write, but a restored row only blocks scans until it is replaced', () => {
  const fixture = new StoreFixture(createBuilder().withIndex('i', (value) => JSON.parse(value)))
  const { store, managed } = fixture
  store.put('a', '1')
  expect(() => store.put('a', '{')).toThrow(SyntaxError)
  expect(() => store.put('a', '[null]')).toThrow(matchErrorCode('INVALID_STORE_ARGUMENT'))
  expect(store.indexScan('i', 1).toArray()).toEqual([{ key: 'a', value: '1' }])
  managed.restore([createRecord('b', '{')])
  expect(() => store.indexScan('i', 1)).toThrow(
    expect.objectContaining({ code: 'INDEX_INCOMPLETE', cause: expect.any(SyntaxError) }),
  )
  managed.restore([createRecord('b', '1')])
  expect(getKeys(store.indexScan('i', 1))).toEqual(['a', 'b'])
})

it('indexes the rows that were restored before the serde was prepared', async () => {
  let isPrepared = false
  const serde = {
    ...latin1Serde,
    async prepare() {
      isPrepared = true
    },
    deserialize(bytes) {
      if (!isPrepared) throw new Error('The serde is not prepared.')
      return latin1Serde.deserialize(bytes)
    },
  }
  const builder = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), latin1Serde, serde)
  const { store, managed } = new StoreFixture(builder.withIndex('i', (value) => value))
  managed.restore(Array.from({ length: 600 }, (_, index) => createRecord(`key-${index}`, 'x')))
  await managed.prepare()
  expect(store.indexScan('i', 'x').toArray()).toHaveLength(600)
})

it('a scan skips the entries that its loop has deleted or moved', () => {
  const { store } = new StoreFixture(createBuilder().withIndex('i', (value) => value))
  for (const key of 'abcd') store.put(key, 'open')
  const scan = store.indexScan('i', 'open')
  store.put('b', 'closed')
  store.delete('c')
  expect(getKeys(scan)).toEqual(['a', 'd'])
  expect(store.all().drop(1).take(1).toArray()).toEqual([{ key: 'b', value: 'closed' }])
})

it('rejects invalid definitions and unknown indexes', () => {
  const builder = createBuilder().withIndex('i', String)
  for (const args of [['i', String], ['a b', String], ['j'], ['j', String, { version: {} }]])
    expect(() => builder.withIndex(...args)).toThrow(matchErrorCode('INVALID_STORE'))
  expect(() => new StoreFixture(builder).store.indexScan('j', 1)).toThrow(/Its indexes: i\./)
  expect(() => new StoreFixture(createBuilder()).store.indexScan('j', 1)).toThrow(/Its indexes: none\./)
})
