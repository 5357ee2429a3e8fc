import * as fc from 'fast-check'
import { afterEach, expect, test } from 'vitest'
import { markBufferStore } from '#core/internal'
import { CacheBudget } from '#core/spi'
import { Stores } from '../../src/index.ts'
import { cleanUp, latin1Serde, StoreFixture, toTextPairs } from '../support/store-fixture.ts'

afterEach(cleanUp)

const createBufferBuilder = () =>
  markBufferStore(Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), latin1Serde, latin1Serde))
const getLoggedValues = (records) => toTextPairs(records).map(([, value]) => value)

test('an expired window gets a tombstone only if its value was logged, and a deleted one always', () => {
  const supplier = Stores.persistentWindowStore('s', 100, 10)
  const fixture = new StoreFixture(Stores.windowStoreBuilder(supplier, latin1Serde, latin1Serde))
  fixture.store.put('logged', 'v', 0)
  fixture.commit()
  fixture.store.put('short-lived', 'v', 10)
  fixture.store.put('deleted', 'v', 500)
  fixture.store.put('deleted', null, 500)

  const records = fixture.commit()

  expect(records.map(({ key }) => key.subarray(0, -12).toString()).sort()).toEqual(['deleted', 'logged'])
  expect(getLoggedValues(records)).toEqual([null, null])
})

test('a buffer logs the deletion of a restored row whose key was short-lived before', () => {
  const fixture = new StoreFixture(createBufferBuilder())
  fixture.store.put('key', 'short-lived')
  fixture.store.put('key', null)
  expect(fixture.commit()).toEqual([])
  fixture.managed.restore([{ offset: 0, key: Buffer.from('key'), value: Buffer.from('v'), timestamp: 0 }])

  fixture.store.put('key', null)

  expect(toTextPairs(fixture.commit())).toEqual([['key', null]])
})

test("a buffer's changelog matches a Map after writes, deletions, undos and evictions", async () => {
  const write = fc.tuple(fc.nat(11).map(String), fc.option(fc.nat(900), { freq: 2 }))
  const group = fc.tuple(fc.array(write, { maxLength: 6 }), fc.constantFrom('plain', 'plain', 'keep', 'undo'))
  const commits = fc.array(fc.array(group, { maxLength: 12 }), { minLength: 2, maxLength: 6 })
  const property = fc.property(commits, fc.constantFrom(1, 2 ** 20), (groupsByCommit, budgetBytes) => {
    const fixture = new StoreFixture(createBufferBuilder(), {
      directory: undefined,
      budget: new CacheBudget(budgetBytes),
    })
    const expected = new Map()
    for (const groups of groupsByCommit) {
      for (const [writes, outcome] of groups) {
        const undoable = outcome === 'plain' ? undefined : fixture.managed.beginUndoableWrites(fixture.access)
        for (const [key, length] of writes) {
          const value = length === null ? null : 'v'.repeat(length)
          fixture.store.put(key, value)
          if (outcome !== 'undo') expected.set(key, value)
        }
        undoable?.[outcome]()
      }
      fixture.commit()
      const omitTombstones = (rows) => new Map([...rows].filter(([, value]) => value !== null))
      expect(omitTombstones(new Map(toTextPairs(fixture.log)))).toEqual(omitTombstones(expected))
    }
  })
  await fc.assert(property, { seed: 1, numRuns: 200 })
})
