// Expiry by event time: its limit, its tombstones and its bounded sweeps.
import { afterEach, describe, expect, it } from 'vitest'
import { CacheBudget } from '#core/spi'
import { Stores } from '../src/index.ts'
import { cleanUp, getValues, latin1Serde, StoreFixture, toTextPairs } from './support/store-fixture.ts'

afterEach(cleanUp)

const windows = Stores.windowStoreBuilder(Stores.persistentWindowStore('s', 100, 10, true), latin1Serde, latin1Serde)
const sessions = Stores.sessionStoreBuilder(Stores.persistentSessionStore('s', 100), latin1Serde, latin1Serde)
const versions = Stores.versionedKeyValueStoreBuilder(
  Stores.persistentVersionedKeyValueStore('s', 100),
  latin1Serde,
  latin1Serde,
)

const getLiveValues = (fixture) => [...new Map(toTextPairs(fixture.log)).values()].filter((value) => value !== null)

function setLimit(fixture, closingLimitMs, clampFuture = (timestamp) => timestamp) {
  const limit = { closingLimitMs, clampFuture }
  fixture.managed.setEventTimeLimit(limit)
  return limit
}

describe.each([
  ['window', windows, (store, value, timeMs) => store.put('k', value, timeMs), (store) => store.fetch('k', 0, 0)],
  [
    'session',
    sessions,
    (store, value, timeMs) => store.put({ key: 'k', start: timeMs, end: timeMs }, value),
    (store) => store.findSessions('k', 0, 0),
  ],
  [
    'versioned',
    versions,
    (store, value, timeMs) => store.put('k', value, timeMs),
    (store) => [store.get('k', 0)].filter(Boolean),
  ],
])('a %s store', (_, builder, put, readOldest) => {
  const createFixture = (...limit) => {
    const fixture = new StoreFixture<any>(builder)
    const eventTimeLimit = setLimit(fixture, ...limit)
    put(fixture.store, 'oldest', 0)
    put(fixture.store, 'old', 1)
    put(fixture.store, 'new', 1000)
    fixture.commit()
    return { fixture, limit: eventTimeLimit }
  }

  it('hides expired rows if the first write after a restart is older than the restored rows', () => {
    const { fixture } = createFixture(50)
    fixture.restoreCompacted()
    setLimit(fixture, Infinity)
    put(fixture.store, 'late', 2)
    expect(getValues(readOldest(fixture.store))).toEqual([])
  })

  it('keeps a row until the limit passes it, also through compaction, and then removes it from the changelog', () => {
    const { fixture, limit } = createFixture(50)
    expect(builder.describe().changelog.defaults['cleanup.policy']).toBe('compact')
    fixture.restoreCompacted()
    expect(getValues(readOldest(fixture.store))).toEqual(['oldest'])
    setLimit(fixture, Infinity)
    fixture.commit()
    limit.closingLimitMs = 0
    expect(getValues(readOldest(fixture.store))).toEqual([])
    expect(getLiveValues(fixture)).not.toContain('oldest')
  })

  it('expires nothing for a timestamp from the future', () => {
    const { fixture } = createFixture(Infinity, (timestamp) => Math.min(timestamp, 1))
    expect(getValues(readOldest(fixture.store))).toEqual(['oldest'])
  })

  it('deletes expired rows on a standby by their tombstones', () => {
    const { fixture } = createFixture(Infinity)
    const standby = new StoreFixture<any>(builder)
    standby.managed.restore(fixture.log)
    setLimit(standby, -1)
    expect(getValues(readOldest(standby.store))).toEqual([])
  })
})

it('a restore keeps a version that only the limit has admitted', () => {
  const fixture = new StoreFixture(versions)
  setLimit(fixture, 0)
  fixture.store.put('fast', 'x', 1000)
  fixture.store.put('slow', 'y', 1)
  fixture.commit()
  fixture.restoreCompacted()
  expect(fixture.store.get('slow')?.value).toBe('y')
})

it('a changelog without copies of its versions gets them after a restore', () => {
  const fixture = new StoreFixture(versions)
  fixture.log = ['3', '4'].map((price, offset) => ({
    offset,
    key: Buffer.from('k'),
    value: Buffer.from(price),
    timestamp: 10 + 10 * offset,
  }))
  fixture.catchUp()
  fixture.commit()
  fixture.restoreCompacted()
  expect(fixture.store.get('k', 15)?.value).toBe('3')
})

it('a time to live by stream time ends only within the limit', () => {
  const builder = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), latin1Serde, latin1Serde)
  const fixture = new StoreFixture(builder.withTtl({ ttlMs: 10, type: 'stream_time' }))
  const limit = setLimit(fixture, 1009)
  fixture.store.put('a', '1')
  fixture.access.streamTimeMs = 5000
  expect([toTextPairs(fixture.commit()), fixture.store.get('a')]).toEqual([[['a', '1']], '1'])
  limit.closingLimitMs = 1010
  expect([fixture.store.get('a'), toTextPairs(fixture.commit())]).toEqual([null, [['a', null]]])
})

it.each([100_000, 2 ** 24])('a sweep is bounded, and continues after a restart, with a budget of %i', (bytes) => {
  const fixture = new StoreFixture(windows, { budget: new CacheBudget(bytes) })
  for (let index = 0; index < 45_000; index++) fixture.store.put(`${index}`, 'old', 0)
  fixture.commit()
  fixture.store.put('k', 'new', 1000)
  const recordCounts = [fixture.commit().length]
  fixture.reopen()
  recordCounts.push(fixture.commit().length, fixture.commit().length, fixture.commit().length)
  expect(recordCounts).toEqual([20_003, 20_000, 4998, 0])
  expect(getLiveValues(fixture)).toEqual(['new'])
})
