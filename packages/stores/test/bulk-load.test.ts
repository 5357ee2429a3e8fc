import { cpSync, existsSync, readdirSync, renameSync, statSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import * as fc from 'fast-check'
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest'
import { PunctuationType } from '#core'
import { getBulkLoadState } from '#core/internal'
import { CacheBudget } from '#core/spi'
import { SqliteBulkLoad } from '../src/engine/sqlite-bulk-load.ts'
import { SqliteEngine } from '../src/engine/sqlite-engine.ts'
import { BUILD_SUFFIX } from '../src/engine/sqlite-file.ts'
import { SqliteFileBuilder } from '../src/engine/sqlite-file-builder.ts'
import { MAX_INLINE_BYTES } from '../src/engine/sqlite-schema.ts'
import { Stores } from '../src/index.ts'
import { ALL_KEYS } from '../src/table/ranges.ts'
import { SeededRandom } from './support/model.ts'
import {
  cleanUp,
  createTemporaryDirectory,
  latin1Serde,
  matchErrorCode,
  StoreFixture,
} from './support/store-fixture.ts'

vi.mock('node:fs', { spy: true })

afterEach(() => {
  vi.restoreAllMocks()
  cleanUp()
})

const createBuilder = () => Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), latin1Serde, latin1Serde)
const builder = createBuilder()
const createFixture = (context = {}) => new StoreFixture(builder, { budget: new CacheBudget(2 ** 19), ...context })
const formatRows = (rows) =>
  Array.from(rows, (row) => row.join('='))
    .sort()
    .join()
const readRows = (store) => formatRows(Array.from(store.all(), ({ key, value }) => [key, value]))

function checkIntegrity(path) {
  const database = new Database(path)
  const result = database.pragma('integrity_check', { simple: true })
  database.close()
  return result
}

/** Restores `count` random puts and deletions in batches, and applies them to `expected`. */
function restoreRandomRecords(fixture, expected, count, seed = 1) {
  const random = new SeededRandom(seed)
  for (let offset = 0; offset < count;) {
    const records = Array.from({ length: 500 }, () => {
      const key = `key-${random.nextInt(count)}`
      const value = random.nextInt(8) === 0 ? null : `${seed}-${offset}`
      if (value === null) expected.delete(key)
      else expected.set(key, value)
      return { offset: offset++, key: Buffer.from(key), value: value && Buffer.from(value), timestamp: 1 }
    })
    fixture.managed.restore(records)
  }
}

function startLoad() {
  const [fixture, expected] = [createFixture(), new Map()]
  restoreRandomRecords(fixture, expected, 30_000)
  expect(getBulkLoadState(fixture.managed)).toBe('open')
  return { fixture, expected }
}

function expectCommittedRows(fixture, expected) {
  fixture.commit()
  expect(fixture.store.approximateNumEntries()).toBe(expected.size)
  fixture.managed.close()
  expect([readdirSync(fixture.context.directory), checkIntegrity(fixture.file)]).toEqual([['store.sqlite'], 'ok'])
  fixture.reopen()
  expect(readRows(fixture.store)).toBe(formatRows(expected))
}

describe('a built file', () => {
  function expectValidFile(rowCount, getLengths) {
    const file = { path: join(createTemporaryDirectory(), 's.sqlite'), location: {}, timed: false, logged: true }
    const fileBuilder = new SqliteFileBuilder(file.path, file)
    const rows = Array.from({ length: rowCount }, (_, index) => {
      const [keyLength, entryLength] = getLengths(index)
      const bytes = Buffer.alloc(keyLength + entryLength, index)
      bytes.writeUInt16BE(index)
      fileBuilder.addRow(bytes, new DataView(bytes.buffer), 0, keyLength, entryLength)
      return { key: bytes.subarray(0, keyLength), entry: bytes.subarray(keyLength) }
    })
    fileBuilder.finish()
    expect(checkIntegrity(file.path)).toBe('ok')
    const engine = new SqliteEngine(file)
    expect([engine.count(), rows.every(({ key, entry }) => engine.get(key).equals(entry))]).toEqual([rowCount, true])
    // The vacuum moves pages, for which SQLite follows the pointer map.
    engine.write(rows.slice(0, rowCount >> 1).map(({ key }) => ({ key, entry: null, time: null })))
    engine.commit('{}')
    engine.close()
    expect(checkIntegrity(file.path)).toBe('ok')
  }

  it('is valid for each number of rows up to four levels', () => {
    for (let rowCount = 0; rowCount < 60; rowCount++) expectValidFile(rowCount, () => [500, MAX_INLINE_BYTES - 500])
  })

  it('is valid with several pointer map pages and syncs', () => expectValidFile(14_000, () => [8, 960]))

  it('is valid beyond the lock-byte page at 1 GiB', { timeout: 120_000 }, () => {
    const file = { path: join(createTemporaryDirectory(), 's.sqlite'), location: {}, timed: false, logged: true }
    const fileBuilder = new SqliteFileBuilder(file.path, file)
    const bytes = Buffer.alloc(MAX_INLINE_BYTES)
    const view = new DataView(bytes.buffer)
    const rowCount = 800_000
    for (let index = 0; index < rowCount; index++) {
      view.setUint32(0, index)
      fileBuilder.addRow(bytes, view, 0, 4, MAX_INLINE_BYTES - 4)
    }
    fileBuilder.finish()
    expect([statSync(file.path).size > 2 ** 30 + 2 ** 22, checkIntegrity(file.path)]).toEqual([true, 'ok'])
    const engine = new SqliteEngine(file)
    expect(engine.count()).toBe(rowCount)
    engine.close()
  })

  it('is valid for any lengths of keys and entries', async () => {
    const length = fc.oneof(fc.integer({ min: 2, max: 130 }), fc.integer({ min: 2, max: MAX_INLINE_BYTES / 2 }))
    const property = fc.property(fc.array(fc.tuple(length, length), { maxLength: 600, size: 'max' }), (lengths) =>
      expectValidFile(lengths.length, (index) => lengths[index]),
    )
    await fc.assert(property, { seed: 1, numRuns: 25 })
  })
})

it('a rebuild merges any load with any committed and uncommitted rows', async () => {
  const key = fc.string({ unit: fc.constantFrom('\0', 'a', 'b', '\xff'), maxLength: 6 })
  const changes = fc.array(fc.tuple(key, fc.option(fc.string())), { maxLength: 1500, size: 'max' })
  const toBytes = (text) => (text === null ? null : Buffer.from(text, 'latin1'))
  const property = fc.property(changes, changes, changes, key, (committed, uncommitted, loaded, repeatedKey) => {
    const path = join(createTemporaryDirectory(), 's.sqlite')
    const engine = new SqliteEngine({ path, location: {}, timed: false, logged: true })
    const write = ([key, entry]) => engine.write([{ key: toBytes(key), entry: toBytes(entry), time: null }])
    committed.forEach(write)
    engine.commit('{}')
    uncommitted.forEach(write)
    const previousCount = engine.count()
    // The versions of one key fill whole batches and steps of the merge.
    const allLoaded = [...Array.from({ length: 9000 }, (_, index) => [repeatedKey, `${index}`]), ...loaded]
    const load = engine.beginBulkLoad(0)
    for (const [key, entry] of allLoaded) load.add(toBytes(key), toBytes(entry))
    let rowCountDelta: number | undefined
    while (rowCountDelta === undefined) rowCountDelta = load.writeStep()
    load.close()
    expect(existsSync(path + BUILD_SUFFIX)).toBe(true)
    engine.commit('{}')
    const rows = engine.scan(ALL_KEYS, undefined, 10_000)
    engine.close()
    const expected = [...new Map([...committed, ...uncommitted, ...allLoaded])].filter(([, entry]) => entry !== null)
    expect([previousCount + rowCountDelta, checkIntegrity(path)]).toEqual([expected.length, 'ok'])
    expect(formatRows(rows.map(({ key, entry }) => [key.toString('latin1'), entry]))).toBe(formatRows(expected))
  })
  await fc.assert(property, { seed: 1, numRuns: 20 })
})

describe('a large restore', () => {
  it('rebuilds an empty or small file without inserts, and inserts each key once into a larger one', () => {
    const write = vi.spyOn(SqliteEngine.prototype, 'write')
    const { fixture, expected } = startLoad()
    expectCommittedRows(fixture, expected)
    restoreRandomRecords(fixture, expected, 100_000, 2)
    expectCommittedRows(fixture, expected)
    expect(write).not.toHaveBeenCalled()
    restoreRandomRecords(fixture, expected, 15_000, 3)
    expectCommittedRows(fixture, expected)
    const keys = write.mock.calls.flatMap(([changes]) => changes.map(({ key }) => key.toString()))
    expect([keys.length > 5000, keys.join()]).toEqual([true, [...new Set(keys)].sort().join()])
  })

  it.each([
    ['a large entry', builder, 'v'.repeat(5000)],
    ['a row with an expiry time', createBuilder().withTtl({ ttlMs: 1e9, type: PunctuationType.STREAM_TIME }), 'v'],
  ])('does not rebuild a file with %s', (_, firstBuilder, value) => {
    const fixture = new StoreFixture(firstBuilder, { budget: new CacheBudget(2 ** 19) })
    fixture.store.put('first', value)
    fixture.commit()
    fixture.reopen(builder)
    const finish = vi.spyOn(SqliteFileBuilder.prototype, 'finish')
    const expected = new Map([['first', value]])
    restoreRandomRecords(fixture, expected, 30_000)
    expect(getBulkLoadState(fixture.managed)).toBe('open')
    expectCommittedRows(fixture, expected)
    expect(finish).not.toHaveBeenCalled()
  })

  it('stays in the cache if it fits there, and the file has rows', () => {
    const [fixture, expected] = [createFixture({ budget: new CacheBudget(2 ** 24) }), new Map()]
    const states = [1, 2].map((seed) => {
      restoreRandomRecords(fixture, expected, 30_000, seed)
      const state = getBulkLoadState(fixture.managed)
      expectCommittedRows(fixture, expected)
      return state
    })
    expect(states).toEqual(['open', 'none'])
  })

  it('moves a large cache into the load over several batches', () => {
    const [fixture, expected] = [createFixture({ budget: new CacheBudget(2 ** 24) }), new Map()]
    restoreRandomRecords(fixture, expected, 500)
    fixture.commit()
    const { add } = SqliteBulkLoad.prototype
    const restore = fixture.managed.restore.bind(fixture.managed)
    const addedCounts = []
    // A spy would retain the arguments of every call.
    SqliteBulkLoad.prototype.add = function (key, entry) {
      addedCounts[addedCounts.length - 1]++
      add.call(this, key, entry)
    }
    onTestFinished(() => {
      SqliteBulkLoad.prototype.add = add
    })
    fixture.managed.restore = (records) => {
      addedCounts.push(0)
      restore(records)
    }

    restoreRandomRecords(fixture, expected, 150_000, 2)

    expect([getBulkLoadState(fixture.managed), addedCounts.at(-1)]).toEqual(['open', 500])
    expect(Math.max(...addedCounts)).toBeLessThan(40_000)
    expectCommittedRows(fixture, expected)
  })

  it.each([
    ['an empty key', '', 'value'],
    ['an empty value', 'key', ''],
    ['a large value', 'key', 'v'.repeat(100_000)],
    ['a large key', 'k'.repeat(5000), 'value'],
  ])('keeps %s', (_, key, value) => {
    const { fixture, expected } = startLoad()
    fixture.managed.restore([{ offset: 0, key: Buffer.from(key), value: Buffer.from(value), timestamp: 1 }])
    expectCommittedRows(fixture, expected.set(key, value))
  })

  it.each([
    ['a scan', ({ store }, expected) => expect(readRows(store)).toBe(formatRows(expected))],
    [
      'a lookup',
      ({ store }, expected) => expect(store.get([...expected.keys()].at(-1))).toBe([...expected.values()].at(-1)),
    ],
    ['a count', ({ store }, expected) => expect(store.approximateNumEntries()).toBe(expected.size)],
    ['a flush step', ({ managed }) => expect(managed.flushStep()).toBe(true)],
    [
      'a write',
      (fixture, expected) => {
        for (const key of [...expected.keys()].slice(0, 100)) fixture.store.put(key, expected.set(key, 'new').get(key))
        fixture.drain()
      },
    ],
  ])('may be interrupted by %s', (_, interrupt) => {
    const { fixture, expected } = startLoad()
    interrupt(fixture, expected)
    restoreRandomRecords(fixture, expected, 10_000, 2)
    expectCommittedRows(fixture, expected)
  })

  describe.each([0, 1, Number.POSITIVE_INFINITY].flatMap((stepCount) => [0, 5000].map((count) => [stepCount, count])))(
    'after %d flush steps, into a file from %d records',
    (stepCount, committedCount) => {
      function startFlush() {
        const [fixture, committed] = [createFixture(), new Map()]
        restoreRandomRecords(fixture, committed, committedCount, 2)
        if (committedCount > 0) fixture.commit()
        const checkpoint = fixture.managed.checkpoint()
        restoreRandomRecords(fixture, new Map(), 30_000)
        for (let step = 0; step < stepCount && fixture.managed.flushStep();) step++
        expect(readdirSync(fixture.context.directory).includes(`store.sqlite${BUILD_SUFFIX}`)).toBe(stepCount > 0)
        return { fixture, committed, checkpoint }
      }

      it.each(['rollback', 'close'])('is discarded by a %s', (method) => {
        const { fixture, committed, checkpoint } = startFlush()
        fixture.managed[method]()
        if (method === 'close') fixture.reopen()
        expect(fixture.managed.checkpoint()).toEqual(checkpoint)
        expectCommittedRows(fixture, committed)
      })

      it('is discarded by a wipe', () => {
        const { fixture } = startFlush()
        fixture.managed.wipe()
        expect(fixture.managed.checkpoint()).toBeUndefined()
        expectCommittedRows(fixture, new Map())
      })

      it('leaves the last commit after a crash', () => {
        const { fixture, committed, checkpoint } = startFlush()
        const directory = createTemporaryDirectory()
        cpSync(fixture.context.directory, directory, { recursive: true })
        const restarted = createFixture({ directory })
        expect(restarted.managed.checkpoint()).toEqual(checkpoint)
        expectCommittedRows(restarted, committed)
      })

      it('keeps the file locked', () => {
        const { fixture } = startFlush()
        expect(() => createFixture({ directory: fixture.context.directory })).toThrow(matchErrorCode('STORE_LOCKED'))
      })
    },
  )

  it('has its rows and its checkpoint after a crash that follows the commit', () => {
    const { fixture, expected } = startLoad()
    fixture.commit()
    restoreRandomRecords(fixture, expected, 30_000, 2)
    fixture.store.put('last', expected.set('last', 'value').get('last'))
    fixture.commit()
    const directory = createTemporaryDirectory()
    cpSync(fixture.context.directory, directory, { recursive: true })
    const restarted = createFixture({ directory })
    expect(restarted.managed.checkpoint().offset).toBe(1)
    expectCommittedRows(restarted, expected)
  })

  it('leaves an empty store if the built file cannot be renamed', () => {
    const { fixture } = startLoad()
    vi.mocked(renameSync).mockImplementationOnce(() => {
      throw Object.assign(new Error('I/O error'), { code: 'EIO' })
    })
    expect(() => fixture.commit()).toThrow(matchErrorCode('STORE_FAILED'))
    fixture.managed.rollback()
    expect(fixture.managed.checkpoint()).toBeUndefined()
    expectCommittedRows(fixture, new Map())
  })

  it('reports a full disk, and commits nothing until a rollback', () => {
    const { fixture } = startLoad()
    vi.mocked(writeSync).mockImplementationOnce(() => {
      throw Object.assign(new Error('No space left on device'), { code: 'ENOSPC' })
    })
    for (const _ of [1, 2]) expect(() => fixture.commit()).toThrow(matchErrorCode('STORE_DISK_FULL'))
    fixture.managed.rollback()
    expectCommittedRows(fixture, new Map())
  })
})
