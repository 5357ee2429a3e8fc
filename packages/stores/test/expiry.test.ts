import { afterEach, describe, expect, it } from 'vitest'
import { CacheBudget } from '#core/spi'
import { Stores } from '../src/index.ts'
import { cleanUp, getKeys, latin1Serde, StoreFixture, toTextPairs } from './support/store-fixture.ts'

afterEach(cleanUp)

const createPlainBuilder = () =>
  Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), latin1Serde, latin1Serde)
const createWindowBuilder = () =>
  Stores.windowStoreBuilder(Stores.persistentWindowStore('s', 100, 10), latin1Serde, latin1Serde)

describe.each(['stream_time', 'wall_clock_time'] as const)('a time to live by %s', (type) => {
  const createTtlBuilder = () => createPlainBuilder().withTtl({ ttlMs: 10, type })
  const setTime = (fixture: StoreFixture<any>, timeMs: number) => {
    if (type === 'stream_time') fixture.access.streamTimeMs = timeMs
    else fixture.nowMs = timeMs
  }

  it('hides an entry on time, logs its tombstone, and is not renewed by a restore', () => {
    const fixture = new StoreFixture(createTtlBuilder())
    setTime(fixture, 2000)
    fixture.store.put('a', '1')
    fixture.commit()
    setTime(fixture, 2009)
    fixture.restoreCompacted()
    expect(fixture.store.get('a')).toBe('1')
    setTime(fixture, 2010)
    expect([fixture.store.get('a'), ...fixture.store.all()]).toEqual([null])
    expect(toTextPairs(fixture.commit())).toEqual([['a', null]])
    expect(fixture.store.approximateNumEntries()).toBe(0)
  })

  it('keeps an entry that is rewritten in the commit that sweeps', () => {
    const fixture = new StoreFixture(createTtlBuilder())
    setTime(fixture, 2000)
    fixture.store.put('a', 'old')
    fixture.commit()
    setTime(fixture, 2015)
    fixture.store.put('a', 'new')
    expect([toTextPairs(fixture.commit()), fixture.store.get('a')]).toEqual([[['a', 'new']], 'new'])
    setTime(fixture, 2025)
    expect(toTextPairs(fixture.commit())).toEqual([['a', null]])
  })

  it.each(['file', 'changelog'])('counts from the timestamp of an entry that the %s had before', (source) => {
    const fixture = new StoreFixture(createPlainBuilder())
    fixture.store.put('a', '1')
    fixture.commit()
    fixture.reopen(createTtlBuilder())
    setTime(fixture, 1009)
    if (source === 'changelog') fixture.restoreCompacted()
    expect([fixture.commit(), fixture.store.get('a')]).toEqual([[], '1'])
    setTime(fixture, 1010)
    expect(toTextPairs(fixture.commit())).toEqual([['a', null]])
  })

  it('can be switched off', () => {
    const fixture = new StoreFixture(createTtlBuilder())
    fixture.store.put('a', '1')
    fixture.commit()
    fixture.reopen(createPlainBuilder())
    setTime(fixture, 9000)
    expect([fixture.commit(), fixture.store.get('a')]).toEqual([[], '1'])
  })
})

describe('an LRU map', () => {
  const createLruFixture = (size: number) =>
    new StoreFixture(Stores.keyValueStoreBuilder(Stores.lruMap('s', size), latin1Serde, latin1Serde))

  it('evicts the least recently used entry, and is restored as it was', () => {
    const fixture = createLruFixture(2)
    fixture.store.put('a', '1')
    fixture.store.put('b', '2')
    fixture.commit()
    fixture.store.get('a')
    fixture.store.put('c', '3')
    expect(toTextPairs(fixture.commit())).toEqual([
      ['c', '3'],
      ['b', null],
    ])
    fixture.managed.wipe()
    fixture.catchUp()
    fixture.commit()
    expect(getKeys(fixture.store.all())).toEqual(['a', 'c'])
  })

  it('keeps its size after a rollback', () => {
    const fixture = createLruFixture(3)
    for (const key of 'abc') fixture.store.put(key, '1')
    fixture.commit()
    for (const key of 'defg') fixture.store.put(key, '1')
    fixture.managed.rollback()
    for (const key of 'hb') fixture.store.put(key, '1')
    expect(getKeys(fixture.store.all())).toEqual(['b', 'c', 'h'])
  })
})

describe('retention', () => {
  it('can be switched off without changing the changelog', () => {
    const fixture = new StoreFixture(createWindowBuilder().withExpiryDisabled())
    for (const startMs of [0, 1e9, 1]) fixture.store.put('a', '1', startMs)
    fixture.commit()
    fixture.restoreCompacted()
    expect(getKeys(fixture.store.fetch('a', -Infinity, Infinity))).toEqual([0, 1, 1e9])
    expect(fixture.builder.describe().changelog).toEqual(createWindowBuilder().describe().changelog)
  })

  it("follows the store's own clock, not stream time", () => {
    const fixture = new StoreFixture(createWindowBuilder())
    fixture.store.put('a', '1', 0)
    fixture.access.streamTimeMs = 1e9
    fixture.commit()
    expect(fixture.store.fetch('a', 0)).toBe('1')
  })
})

describe('disk space', () => {
  const versions = Stores.versionedKeyValueStoreBuilder(
    Stores.persistentVersionedKeyValueStore('s', 5000),
    latin1Serde,
    latin1Serde,
  )
  const sessions = Stores.sessionStoreBuilder(Stores.persistentSessionStore('s', 100), latin1Serde, latin1Serde)
  const value = 'x'.repeat(500)
  const cases: [string, any, (store: any, i: number) => void, (fixture: StoreFixture<any>) => void][] = [
    [
      'deletes',
      createPlainBuilder(),
      (s, i) => s.put(`${i}`, value),
      ({ store }) => getKeys(store.all()).map((k) => store.delete(k)),
    ],
    [
      'a time to live',
      createPlainBuilder().withTtl({ ttlMs: 1, type: 'stream_time' }),
      (s, i) => s.put(`${i}`, value),
      ({ access }) => access.streamTimeMs++,
    ],
    [
      'windows expire',
      createWindowBuilder(),
      (s, i) => s.put(`${i}`, value, 0),
      ({ store }) => store.put('a', '1', 100),
    ],
    [
      'sessions expire',
      sessions,
      (s, i) => s.put({ key: `${i}`, start: 0, end: 0 }, value),
      ({ store }) => store.put({ key: 'a', start: 0, end: 100 }, '1'),
    ],
    ['versions expire', versions, (s, i) => s.put('a', value, i), ({ store }) => store.put('b', '1', 1e6)],
  ]

  it.each(cases)('is reclaimed after %s', (_, builder, write, clearStore) => {
    const fixture = new StoreFixture<any>(builder, { budget: new CacheBudget(200_000) })
    for (let i = 0; i < 4000; i++) write(fixture.store, i)
    fixture.commit()
    expect(fixture.managed.statistics().diskBytes).toBeGreaterThan(2_000_000)
    clearStore(fixture)
    fixture.commit()
    expect(fixture.managed.statistics().diskBytes).toBeLessThan(100_000)
  })
})

describe('an unknown time', () => {
  const TODAY_MS = 1.8e12

  it('gives an entry that is written before the first record its full time to live', () => {
    const fixture = new StoreFixture(createPlainBuilder().withTtl({ ttlMs: 10, type: 'stream_time' }))
    Object.assign(fixture.access, { timestamp: 0, streamTimeMs: -1 })
    fixture.store.put('a', '1')
    fixture.commit()
    fixture.restoreCompacted()
    fixture.access.streamTimeMs = TODAY_MS
    expect([fixture.store.get('a'), toTextPairs(fixture.commit())]).toEqual(['1', [['a', '1']]])
    fixture.restoreCompacted()
    fixture.access.streamTimeMs = TODAY_MS + 9
    expect([fixture.store.get('a'), fixture.commit()]).toEqual(['1', []])
    fixture.access.streamTimeMs++
    expect([fixture.store.get('a'), toTextPairs(fixture.commit())]).toEqual([null, [['a', null]]])
  })

  it.each(['stream_time', 'wall_clock_time'] as const)('does not expire a restored entry, by %s', (type) => {
    const fixture = new StoreFixture(createPlainBuilder().withTtl({ ttlMs: 10, type }))
    fixture.nowMs = fixture.access.streamTimeMs = TODAY_MS
    fixture.managed.restore([{ offset: 0, key: Buffer.from('a'), value: Buffer.from('1'), timestamp: -1 }])
    fixture.commit()
    expect(fixture.store.get('a')).toBe('1')
    fixture.nowMs = fixture.access.streamTimeMs = TODAY_MS + 10
    expect(fixture.store.get('a')).toBeNull()
  })

  it('does not put a window in its changelog with a time that the broker would delete at once', () => {
    const fixture = new StoreFixture(createWindowBuilder())
    Object.assign(fixture.access, { timestamp: 0, streamTimeMs: -1 })
    fixture.store.put('a', '1', TODAY_MS)
    expect(fixture.commit().map(({ timestamp }) => timestamp)).toEqual([TODAY_MS])
  })
})
