import { join } from 'node:path'
import { afterEach, expect, it, vi } from 'vitest'
import { KeyFilter } from '../src/engine/key-filter.ts'
import { SqliteEngine } from '../src/engine/sqlite-engine.ts'
import { SeededRandom } from './support/model.ts'
import { cleanUp, createTemporaryDirectory } from './support/store-fixture.ts'

afterEach(cleanUp)
afterEach(() => vi.restoreAllMocks())

it.each([
  ['that holds all keys', 2 ** 20, 1000],
  ['that becomes full', 2000, 0],
])('a key filter %s never hides a row, through writes, deletions and rollbacks', (_, cacheBytes, minExcludedCount) => {
  const engine = new SqliteEngine({
    path: join(createTemporaryDirectory(), 'store.sqlite'),
    location: {},
    timed: false,
    logged: true,
  })
  engine.setCacheSize(cacheBytes)
  const excludes = vi.spyOn(KeyFilter.prototype, 'excludes')
  const random = new SeededRandom(1)
  let keys = new Set()
  let committedKeys = new Set()
  for (let round = 1; round <= 12; round++) {
    for (let step = 0; step < 1500; step++) {
      const name = `key-${random.nextInt(2000)}`
      const key = Buffer.from(name)
      if ((engine.get(key) !== null) !== keys.has(name)) expect.fail(`wrong result for ${name} in round ${round}`)
      if (random.nextInt(2) === 0) continue
      const isDeletion = random.nextInt(2) === 0
      engine.write([{ key, entry: isDeletion ? null : key, time: null }])
      if (isDeletion) keys.delete(name)
      else keys.add(name)
    }
    if (round % 3 === 0) {
      engine.rollback()
      keys = new Set(committedKeys)
    } else if (round % 3 === 1) {
      engine.commit('{}')
      committedKeys = new Set(keys)
    }
  }
  engine.close()
  expect(excludes.mock.results.filter(({ value }) => value).length).toBeGreaterThan(minExcludedCount)
})
