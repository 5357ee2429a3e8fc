// Undone writes affect neither the store nor the contents restored from its changelog.
import * as fc from 'fast-check'
import { afterEach, expect, test } from 'vitest'
import { Stores } from '../src/index.ts'
import { cleanUp, latin1Serde, StoreFixture } from './support/store-fixture.ts'

afterEach(cleanUp)

const KEYS = ['a', 'b', 'c']
const TIMES = [0, 10, 20, 30, 40, 50]
const keyValue = {
  write: (store, { key, value }) => store.put(key, value),
  read: (store) => [...store.all()],
}
const createWindowKind = (retainDuplicates) => ({
  builder: Stores.windowStoreBuilder(
    Stores.persistentWindowStore('s', 35, 10, retainDuplicates),
    latin1Serde,
    latin1Serde,
  ),
  write: (store, { key, value, timeMs, inBulk }) =>
    inBulk ? store.deleteThrough(timeMs) : store.put(key, value, timeMs),
  read: (store) => [...store.all()],
})
const KINDS = {
  keyValue: {
    ...keyValue,
    builder: Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), latin1Serde, latin1Serde),
  },
  ttl: {
    ...keyValue,
    builder: Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), latin1Serde, latin1Serde).withTtl({
      ttlMs: 25,
      type: 'stream_time',
    }),
  },
  window: createWindowKind(false),
  duplicates: createWindowKind(true),
  session: {
    builder: Stores.sessionStoreBuilder(Stores.persistentSessionStore('s', 35), latin1Serde, latin1Serde),
    write: (store, { key, value, timeMs }) => store.put({ key, start: 0, end: timeMs }, value),
    read: (store) => KEYS.flatMap((key) => [...store.fetch(key)]),
  },
  versioned: {
    builder: Stores.versionedKeyValueStoreBuilder(
      Stores.persistentVersionedKeyValueStore('s', 35),
      latin1Serde,
      latin1Serde,
    ),
    write: (store, { key, value, timeMs }) => store.put(key, value, timeMs),
    read: (store) => KEYS.flatMap((key) => TIMES.map((timeMs) => store.get(key, timeMs))),
  },
  timer: {
    builder: Stores.timerStoreBuilder(Stores.persistentTimerStore('s'), latin1Serde),
    write: (store, { key, value, timeMs, inBulk }) =>
      inBulk ? [...store.fire(timeMs)] : value === null ? store.cancel(key) : store.set(key, timeMs),
    read: (store) => [store.nextDueMs(), ...KEYS.map((key) => store.get(key))],
  },
}

const write = fc.record({
  key: fc.constantFrom(...KEYS),
  value: fc.constantFrom('x', 'y', 'z', null),
  timeMs: fc.constantFrom(...TIMES),
  inBulk: fc.constantFrom(false, false, false, true),
})
const attempts = fc.array(
  fc.record({ writes: fc.array(write, { maxLength: 4 }), fails: fc.boolean(), commits: fc.boolean() }),
)

test.each(Object.entries(KINDS))('a %s store ends as if only the kept writes had been made', async (_, kind) => {
  const property = fc.property(attempts, (script) => {
    const [tentativeFixture, plain, restored] = [0, 1, 2].map(
      () => new StoreFixture(kind.builder, { directory: undefined }),
    )
    const readState = (fixture, store = fixture.store) => [kind.read(store), store.watermark()]
    for (const [index, { writes, fails, commits }] of script.entries()) {
      for (const { access } of [tentativeFixture, plain, restored]) access.streamTimeMs = 1000 + 10 * index
      const view = tentativeFixture.managed.tentativeView(tentativeFixture.access)
      for (const store of fails ? [view.store] : [view.store, plain.store]) {
        for (const operation of writes) kind.write(store, operation)
        store.raiseWatermark(index)
      }
      if (fails) view.undo()
      else {
        expect(readState(tentativeFixture, view.store)).toEqual(readState(plain))
        view.keep()
      }
      if (commits) for (const fixture of [tentativeFixture, plain]) fixture.commit()
      expect(readState(tentativeFixture)).toEqual(readState(plain))
    }
    const [restoredTentative, restoredPlain] = [tentativeFixture, plain].map((fixture) => {
      fixture.commit()
      restored.managed.wipe()
      restored.managed.restore(fixture.log)
      return kind.read(restored.store)
    })
    expect(restoredTentative).toEqual(restoredPlain)
    cleanUp()
  })
  await fc.assert(property, { seed: 1, numRuns: 50 })
})

test('an LRU map restores an entry that an undone write evicted, but keeps a later write', () => {
  const fixture = new StoreFixture(Stores.keyValueStoreBuilder(Stores.lruMap('s', 2), latin1Serde, latin1Serde))
  fixture.store.put('a', 'old')
  fixture.store.put('b', 'old')
  const view = fixture.managed.tentativeView(fixture.access)
  view.store.put('c', 'tried')
  view.undo()
  expect(keyValue.read(fixture.store).map(({ key }) => key)).toEqual(['a', 'b'])

  const other = fixture.managed.tentativeView(fixture.access)
  other.store.put('a', 'tried')
  fixture.store.put('a', 'later')
  other.undo()
  fixture.store.put('d', 'new')
  expect(keyValue.read(fixture.store)).toEqual([
    { key: 'a', value: 'later' },
    { key: 'd', value: 'new' },
  ])
})
