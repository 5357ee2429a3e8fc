import { afterEach, describe, expect, it } from 'vitest'
import { CacheBudget } from '#core/spi'
import { Stores } from '../src/index.ts'
import { SeededRandom } from './support/model.ts'
import { cleanUp, latin1Serde, StoreFixture } from './support/store-fixture.ts'

afterEach(cleanUp)

const KEYS = Array.from({ length: 40 }, (_, index) => `key-${index}`)
const serdes = [latin1Serde, latin1Serde]
const createValue = (random) =>
  random.nextInt(4) === 0 ? null : `${random.nextInt(1000)}`.repeat(random.pick([1, 5, 400]))
const keyValueOperations = {
  write: (store, key, random) => store.put(key, createValue(random)),
  read: (store) => [
    KEYS.map((key) => store.get(key)),
    [...store.all()],
    [...store.reverseRange('key-1', 'key-3')],
    store.approximateNumEntries(),
  ],
}

const KINDS = {
  'key-value': {
    createBuilder: () => Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), ...serdes),
    ...keyValueOperations,
  },
  LRU: { createBuilder: () => Stores.keyValueStoreBuilder(Stores.lruMap('s', 15), ...serdes), ...keyValueOperations },
  window: {
    createBuilder: () => Stores.windowStoreBuilder(Stores.persistentWindowStore('s', 1e6, 10), ...serdes),
    write: (store, key, random) =>
      random.nextInt(30) === 0
        ? store.deleteThrough(random.nextInt(5))
        : store.put(key, createValue(random), random.nextInt(5)),
    read: (store) => [
      KEYS.map((key) => [store.fetch(key, 2), [...store.fetch(key, 0, 9)]]),
      [...store.all()],
      [...store.backwardAll()],
    ],
  },
  session: {
    createBuilder: () => Stores.sessionStoreBuilder(Stores.persistentSessionStore('s', 1e6), ...serdes),
    write: (store, key, random) => store.put({ key, start: 1, end: 1 + random.nextInt(3) }, createValue(random)),
    read: (store) => KEYS.map((key) => [store.fetchSession(key, 1, 2), [...store.fetch(key)]]),
  },
  versioned: {
    createBuilder: () =>
      Stores.versionedKeyValueStoreBuilder(Stores.persistentVersionedKeyValueStore('s', 1e6), ...serdes),
    write: (store, key, random) => store.put(key, createValue(random), 1 + random.nextInt(5)),
    read: (store) => KEYS.map((key) => [store.get(key), store.get(key, 3)]),
  },
  timer: {
    createBuilder: () => Stores.timerStoreBuilder(Stores.persistentTimerStore('s'), latin1Serde),
    write: (store, key, random) =>
      random.nextInt(10) === 0 ? [...store.fire(random.nextInt(50))] : store.set(key, random.nextInt(100)),
    read: (store) => [KEYS.map((key) => store.get(key)), store.nextDueMs()],
  },
}

it.each(Object.entries(KINDS))(
  'the committed view of a %s store hides all later writes',
  (_, { createBuilder, write, read }) => {
    for (let seed = 0; seed < 6; seed++) {
      const random = new SeededRandom(seed + 1)
      const builder = seed % 2 === 0 ? createBuilder() : createBuilder().withCachingDisabled()
      const fixture = new StoreFixture(builder, { budget: new CacheBudget([2 ** 20, 140_000, 0][seed % 3]) })
      for (let round = 0; round < 8; round++) {
        fixture.commit()
        const expected = read(fixture.store)
        if (random.nextInt(3) === 0) {
          fixture.reopen()
          fixture.catchUp()
        }
        fixture.managed.markCommitted()
        for (let batch = 0; batch < 2; batch++) {
          for (let count = random.nextInt(80); count > 0; count--) write(fixture.store, random.pick(KEYS), random)
          if (random.nextInt(3) === 0) fixture.drain()
          expect(read(fixture.managed.committedView(fixture.access))).toEqual(expected)
        }
      }
    }
  },
)

const EXPIRING_KINDS = {
  window: {
    createBuilder: () => Stores.windowStoreBuilder(Stores.persistentWindowStore('s', 100, 10), ...serdes),
    write: (store, key, timeMs) => store.put(key, 'x'.repeat(200), timeMs),
    read: (store) => [store.all().toArray(), KEYS.map((key) => store.fetch(key, 10))],
  },
  session: {
    createBuilder: () => Stores.sessionStoreBuilder(Stores.persistentSessionStore('s', 100), ...serdes),
    write: (store, key, timeMs) => store.put({ key, start: timeMs, end: timeMs }, 'x'.repeat(200)),
    read: (store) => [store.fetch(null, null).toArray(), KEYS.map((key) => store.fetchSession(key, 10, 10))],
  },
  versioned: {
    createBuilder: () =>
      Stores.versionedKeyValueStoreBuilder(Stores.persistentVersionedKeyValueStore('s', 100), ...serdes),
    write: (store, key, timeMs) => store.put(key, 'x'.repeat(200), timeMs),
    read: (store) => KEYS.map((key) => store.get(key, 10)),
  },
  'time-to-live': {
    createBuilder: () => KINDS['key-value'].createBuilder().withTtl({ ttlMs: 100, type: 'stream_time' }),
    write: (store, key, timeMs) => store.put(`${key}@${timeMs}`, 'x'.repeat(200)),
    read: (store) => store.all().toArray(),
  },
}

describe.each(Object.entries(EXPIRING_KINDS))(
  'the committed view of a %s store',
  (_, { createBuilder, write, read }) => {
    const cases = ['a write', 'the closing limit'].flatMap((cause) =>
      [true, false].flatMap((logged) => [2 ** 20, 0].map((cacheBytes) => ({ cause, logged, cacheBytes }))),
    )

    it.each(cases)(
      'hides uncommitted expiry by $cause (logged $logged, cache $cacheBytes)',
      ({ cause, logged, cacheBytes }) => {
        const fixture = new StoreFixture(createBuilder(), { logged, budget: new CacheBudget(cacheBytes) })
        const { managed, store, access } = fixture
        const limit = { closingLimitMs: cause === 'a write' ? Infinity : 50, clampFuture: (timeMs) => timeMs }
        const writeAll = (timeMs) => {
          access.streamTimeMs = timeMs
          for (const key of KEYS) write(store, key, timeMs)
        }
        managed.setEventTimeLimit(limit)
        for (const timeMs of cause === 'a write' ? [10, 20] : [10, 20, 500]) writeAll(timeMs)
        fixture.commit()
        managed.markCommitted()
        const committedAccess = { ...access }
        const expected = read(store)
        limit.closingLimitMs = Infinity
        for (const timeMs of [501, 502]) writeAll(timeMs)
        fixture.drain()
        expect(read(store)).not.toEqual(expected)
        expect(read(managed.committedView(committedAccess))).toEqual(expected)

        fixture.commit()
        managed.markCommitted()
        expect(read(managed.committedView(access))).toEqual(read(store))
      },
    )
  },
)

describe('an expired row that is only in the file', () => {
  function expireUncachedRows() {
    const supplier = Stores.persistentWindowStore('s', 100, 10, false)
    const fixture = new StoreFixture(Stores.windowStoreBuilder(supplier, latin1Serde, latin1Serde))
    for (const key of ['a', 'b']) fixture.store.put(key, 'old', 10)
    fixture.commit()
    fixture.reopen()
    fixture.managed.markCommitted()
    fixture.store.put('c', 'new', 500)
    return fixture
  }
  const getDeletedKeys = (records) =>
    records.filter(({ value }) => value === null).map(({ key }) => key.toString('latin1', 0, 1))

  it('is deleted after the commit that hides it from queries', () => {
    const fixture = expireUncachedRows()
    const { managed, store, access } = fixture
    const readCommittedKeys = () => Array.from(managed.committedView(access).all(), ({ key }) => key.key)
    expect(getDeletedKeys(fixture.commit())).toEqual([])
    expect(readCommittedKeys()).toEqual(['a', 'b'])
    managed.markCommitted()
    store.put('d', 'new', 501)
    expect(getDeletedKeys(fixture.drain())).toEqual(['a', 'b'])
    expect(readCommittedKeys()).toEqual(['c'])
  })

  it('is deleted by an idle store, and stays visible to committed queries until the commit', () => {
    const fixture = expireUncachedRows()
    fixture.drain()
    expect(getDeletedKeys(fixture.drain())).toEqual(['a', 'b'])
    expect(Array.from(fixture.managed.committedView(fixture.access).all(), ({ key }) => key.key)).toEqual(['a', 'b'])
  })

  it('stays expired after a restore', () => {
    const fixture = expireUncachedRows()
    fixture.commit()
    fixture.restoreCompacted()
    expect(Array.from(fixture.store.all(), ({ key }) => key.key)).toEqual(['c'])
    expect(getDeletedKeys(fixture.log)).toEqual(['a', 'b'])
  })
})
