// Cost is counted as calls of SQLite and of serdes, which no machine's speed affects.

import Database from 'better-sqlite3'
import { afterEach, describe, expect, it, vi } from 'vitest'
import { CacheBudget } from '#core/spi'
import { SqliteEngine } from '../../src/engine/sqlite-engine.ts'
import { Stores } from '../../src/index.ts'
import { SeededRandom } from '../support/model.ts'
import { cleanUp, getKeys, latin1Serde, StoreFixture, toTextPairs } from '../support/store-fixture.ts'
import { convertToVersion1 } from '../support/version-1.ts'

afterEach(() => {
  vi.restoreAllMocks()
  cleanUp()
})

const createPlainBuilder = (serde = latin1Serde) =>
  Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), latin1Serde, serde)
const createSessionBuilder = () =>
  Stores.sessionStoreBuilder(Stores.persistentSessionStore('s', 1e9), latin1Serde, latin1Serde)
const createTimerBuilder = () => Stores.timerStoreBuilder(Stores.persistentTimerStore('s'), latin1Serde)
const spyOn = (method: 'write' | 'scan' | 'count' | 'takeThrough') => vi.spyOn(SqliteEngine.prototype, method)
const countRowsRead = (scans: ReturnType<typeof spyOn>) =>
  scans.mock.results.reduce((sum, { value }) => sum + value.length, 0)

function fillStore(fixture: StoreFixture<any>, count: number, prefix = 'key') {
  for (let i = 0; i < count; i++) fixture.store.put(`${prefix}-${i}`, 'v')
  return fixture
}

describe('a short scan', () => {
  const versions = Stores.versionedKeyValueStoreBuilder(
    Stores.persistentVersionedKeyValueStore('s', 1e9),
    latin1Serde,
    latin1Serde,
  )
  const duplicates = Stores.windowStoreBuilder(
    Stores.persistentWindowStore('s', 1e9, 5, true),
    latin1Serde,
    latin1Serde,
  )

  it.each<[string, any, (store: any, key: string, timeMs: number) => unknown]>([
    ['a key-value store', createPlainBuilder(), (store, key) => [store.put(key, 'v'), ...store.prefixScan(key)]],
    ['a window store', duplicates, (store, key, t) => [store.put(key, 'v', t), ...store.fetch(key, t - 50, t)]],
    ['a versioned store', versions, (store, key, timeMs) => store.put(key, 'v', timeMs)],
    [
      'a timer store',
      createTimerBuilder(),
      (store, key, timeMs) => [store.set(key, timeMs + 5), ...store.fire(timeMs)],
    ],
    [
      'a session store',
      createSessionBuilder(),
      (store, key, timeMs) => {
        const [adjacentSession] = store.findSessions(key, timeMs - 50, timeMs + 50)
        if (adjacentSession) store.remove(adjacentSession.key)
        store.put({ key, start: adjacentSession?.key.start ?? timeMs, end: timeMs }, 'v')
      },
    ],
  ])('of %s writes nothing to SQLite, and reads nothing while all is cached', (_, builder, step) => {
    const fixture = new StoreFixture<any>(builder)
    const [writes, scans] = [spyOn('write'), spyOn('scan')]
    const run = (fromMs: number) => {
      for (let timeMs = fromMs; timeMs < fromMs + 500; timeMs++) step(fixture.store, `key-${timeMs % 20}`, timeMs)
    }
    run(0)
    expect([writes.mock.calls.length, scans.mock.calls.length]).toEqual([0, 0])
    fixture.commit()
    fixture.reopen()
    writes.mockClear()
    run(500)
    expect(writes.mock.calls.length).toBeLessThanOrEqual(10)
  })

  it('does not repeatedly read rows that are deleted only in the cache', () => {
    const fixture = fillStore(new StoreFixture(createPlainBuilder()), 2000)
    fixture.commit()
    fixture.reopen()
    const scans = spyOn('scan')
    for (let i = 0; i < 2000; i++) fixture.store.put(fixture.store.all().next().value!.key, null)
    expect(countRowsRead(scans)).toBeLessThan(2000 * 15)
  })

  it("of sessions does not read all of a key's later ones", () => {
    const fixture = new StoreFixture(createSessionBuilder())
    for (let i = 0; i < 1000; i++) fixture.store.put({ key: 'a', start: i * 20, end: i * 20 + 5 }, 'v')
    fixture.commit()
    fixture.reopen()
    const scans = spyOn('scan')
    expect(getKeys(fixture.store.findSessions('a', 15, 25))).toEqual([{ key: 'a', start: 20, end: 25 }])
    expect(countRowsRead(scans)).toBe(1)
  })

  it('needs no SQLite once the rows from before a restart have left a buffer', () => {
    const fixture = fillStore(new StoreFixture(createPlainBuilder()), 10)
    fixture.commit()
    fixture.reopen()
    for (const key of getKeys(fixture.store.all())) fixture.store.put(key, null)
    fillStore(fixture, 3, 'new').commit()
    const scans = spyOn('scan')
    expect([getKeys(fixture.store.all()).length, scans.mock.calls.length]).toEqual([3, 0])
  })
})

it.each([2 ** 22, 200_000])('thousands of cached rows stay in order, with a budget of %i', (bytes) => {
  const random = new SeededRandom(bytes)
  const [byKey, byTime] = [createPlainBuilder(), createTimerBuilder()].map(
    (builder) => new StoreFixture<any>(builder, { budget: new CacheBudget(bytes) }),
  )
  const model = new Map<string, number>()
  for (let step = 0; step < 12_000; step++) {
    const [key, dueMs] = [`${random.nextInt(3000)}`, random.nextInt(200)]
    const isDeleted = random.nextInt(step < 8000 ? 4 : 1) === 0
    byKey!.store.put(key, isDeleted ? null : 'v'.repeat(dueMs % 20))
    if (isDeleted) byTime!.store.cancel(key) && model.delete(key)
    else byTime!.store.set(key, model.set(key, dueMs).get(key))
    if (step % 1500 !== 0) continue
    const sorted = [...model.keys()].sort()
    expect(getKeys(byKey!.store.range(key, null))).toEqual(sorted.filter((candidateKey) => candidateKey >= key))
    expect(getKeys(byKey!.store.reverseRange(null, key))).toEqual(
      sorted.filter((candidateKey) => candidateKey <= key).reverse(),
    )
    expect(byTime!.store.nextDueMs()).toBe(model.size === 0 ? null : Math.min(...model.values()))
  }
  const due = [...model.keys()].sort().sort((a, b) => model.get(a)! - model.get(b)!)
  expect(getKeys(byTime!.store.fire(Infinity))).toEqual(due)
})

it('rows that expire between two commits do not reach SQLite when the cache fills', () => {
  const builder = Stores.windowStoreBuilder(Stores.persistentWindowStore('s', 100, 5, true), latin1Serde, latin1Serde)
  const fixture = new StoreFixture<any>(builder, { budget: new CacheBudget(400_000) })
  const writes = spyOn('write')
  for (let timeMs = 0; timeMs < 20_000; timeMs++) fixture.store.put('key', 'v', timeMs)
  expect(writes).not.toHaveBeenCalled()
  expect([...fixture.store.fetch('key', 0, 20_000)]).toHaveLength(100)
  expect(fixture.commit()).toHaveLength(100)
  expect(writes).toHaveBeenCalled()
})

describe('closing', () => {
  it('deletes cached sessions without a call of SQLite, and they stay deleted', () => {
    const fixture = new StoreFixture(createSessionBuilder().withExpiryDisabled())
    for (let end = 0; end < 500; end++) fixture.store.put({ key: `${end}`, start: end, end }, 'v')
    fixture.commit()
    const calls = [spyOn('write'), spyOn('scan'), spyOn('takeThrough')]
    for (let end = 0; end < 499; end++) fixture.store.deleteThrough(end)
    expect(calls.flatMap((spy) => spy.mock.calls)).toEqual([])
    expect(fixture.commit()).toHaveLength(499)
    fixture.reopen()
    expect(getKeys(fixture.store.fetch(null, null))).toEqual([{ key: '499', start: 499, end: 499 }])
  })

  it('logs nothing of a session that is inserted and deleted between two commits, unless sessions expire', () => {
    const logged = [createSessionBuilder().withExpiryDisabled(), createSessionBuilder()].map((builder) => {
      const fixture = new StoreFixture(builder)
      fixture.store.put({ key: 'a', start: 1, end: 1 }, 'first')
      fixture.store.put({ key: 'a', start: 1, end: 2 }, 'second')
      fixture.store.remove({ key: 'a', start: 1, end: 1 })
      return toTextPairs(fixture.commit()).map(([, value]) => value)
    })
    expect(logged).toEqual([['second'], ['second', null]])
  })
})

describe('the cache budget', () => {
  const countReadMisses = (fixture: StoreFixture<any>, count: number) => {
    const before = fixture.managed.statistics().cacheMisses
    for (let i = 0; i < count; i++) fixture.store.get(`key-${i}`)
    return fixture.managed.statistics().cacheMisses - before
  }

  it('is reallocated from unused stores to an active store', () => {
    const budget = new CacheBudget(2 ** 22)
    const [busy] = Array.from(
      { length: 16 },
      () => new StoreFixture(createPlainBuilder(), { budget, directory: undefined }),
    )
    // Five times its own share.
    expect(countReadMisses(fillStore(busy!, 16_000), 16_000)).toBe(0)
  })

  it('is reclaimed from an idle store, and shared by active stores', () => {
    const budget = new CacheBudget(2 ** 21)
    const [first, second] = [0, 1].map(
      () => new StoreFixture(createPlainBuilder(), { budget, directory: undefined, logged: false }),
    )
    expect(countReadMisses(fillStore(first!, 20_000), 20_000)).toBe(0)
    expect(countReadMisses(fillStore(second!, 10_000), 10_000)).toBe(0)
    expect(countReadMisses(first!, 20_000)).toBeGreaterThan(5000)
    second!.commit()
    first!.nowMs = 10_000
    countReadMisses(first!, 20_000)
    countReadMisses(first!, 20_000)
    expect([countReadMisses(first!, 20_000), countReadMisses(second!, 10_000) > 8000]).toEqual([0, true])
  })
})

describe('approximateNumEntries', () => {
  it('counts no rows, also after a restart, and flushes only a sample of the dirty rows', () => {
    const fixture = fillStore(new StoreFixture(createPlainBuilder(), { budget: new CacheBudget(2 ** 24) }), 3000)
    const [counts, writes] = [spyOn('count'), spyOn('write')]
    expect([fixture.store.approximateNumEntries(), writes.mock.calls.length]).toEqual([3000, 0])
    fixture.commit()
    fixture.reopen()
    fillStore(fixture, 100).store.put('key-2999', null)
    expect(fixture.store.approximateNumEntries()).toBe(2999)
    writes.mockClear()
    expect(fillStore(fixture, 30_000, 'new').store.approximateNumEntries()).toBe(32_999)
    expect(writes.mock.calls.reduce((sum, [changes]) => sum + (changes as unknown[]).length, 0)).toBeLessThan(8200)
    expect(counts).not.toHaveBeenCalled()
  })

  it('ignores a stale row count that an earlier release has preserved', () => {
    const fixture = fillStore(new StoreFixture(createPlainBuilder()), 10)
    fixture.commit()
    fixture.managed.close()
    const commit = "UPDATE state SET json = json_set(json, '$.checkpoint.offset', 11)"
    new Database(fixture.file).exec(`DELETE FROM entries WHERE key = CAST('key-0' AS BLOB); ${commit}`).close()
    convertToVersion1(fixture.file)
    fixture.reopen()
    expect(fixture.store.approximateNumEntries()).toBe(9)
  })
})

describe("a serde's ready hook", () => {
  function createHookedFixture() {
    const hook = { calls: 0, failsAt: -1 }
    const ready = () => (++hook.calls === hook.failsAt ? Promise.reject(new Error('down')) : undefined)
    const fixture = fillStore(new StoreFixture(createPlainBuilder({ ...latin1Serde, ready })), 100)
    fixture.commit()
    return { hook, fixture }
  }

  it('receives each stored row once while the store is open, and resumes after a failure', async () => {
    const { hook, fixture } = createHookedFixture()
    fixture.reopen()
    hook.failsAt = 60
    await expect(fixture.managed.prepare()).rejects.toThrow('down')
    for (let recovery = 0; recovery < 3; recovery++) {
      fixture.managed.rollback()
      await fixture.managed.prepare()
    }
    expect(hook.calls).toBe(101)
  })

  it('does not receive the rows of a full restore a second time', async () => {
    const { hook, fixture } = createHookedFixture()
    fixture.managed.wipe()
    await fixture.managed.ready(fixture.log)
    fixture.catchUp()
    await fixture.managed.prepare()
    expect(hook.calls).toBe(100)
  })
})
