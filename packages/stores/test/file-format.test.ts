import { spawnSync } from 'node:child_process'
import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import Database from 'better-sqlite3'
import { afterEach, describe, expect, it, vi } from 'vitest'
import { SqliteEngine } from '../src/engine/sqlite-engine.ts'
import { Stores } from '../src/index.ts'
import { cleanUp, latin1Serde, matchErrorCode, StoreFixture } from './support/store-fixture.ts'
import { convertToVersion1 } from './support/version-1.ts'

afterEach(cleanUp)
afterEach(() => vi.restoreAllMocks())

const keyValueBuilder = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), latin1Serde, latin1Serde)
const windowBuilder = Stores.windowStoreBuilder(Stores.persistentWindowStore('s', 1e6, 10), latin1Serde, latin1Serde)

function queryFile(fixture, sql) {
  fixture.managed.close()
  const database = new Database(fixture.file)
  try {
    return database.prepare(sql).pluck().get()
  } finally {
    database.close()
  }
}

function createFilledFixture(rowCount, valueBytes) {
  const fixture = new StoreFixture(keyValueBuilder, { logged: false })
  for (let index = 0; index < rowCount; index++) fixture.store.put(`key-${index}`, 'x'.repeat(valueBytes))
  fixture.commit()
  return fixture
}

describe('large entries', () => {
  it('of 1,000 bytes take little more than their size on disk', () => {
    const fixture = createFilledFixture(2000, 1000)
    fixture.managed.close()
    expect(statSync(fixture.file).size).toBeLessThan(2000 * 1000 * 1.15)
  })

  it('are deleted with their rows, also after a rollback and a restart', () => {
    const fixture = new StoreFixture(windowBuilder, { logged: false })
    const large = 'x'.repeat(5000)
    for (let index = 0; index < 500; index++) fixture.store.put(`rolled-back-${index}`, large, 10)
    fixture.managed.rollback()
    for (const key of ['deleted', 'expired', 'replaced', 'shrunk'])
      fixture.store.put(key, large, key === 'expired' ? 10 : 20)
    fixture.commit()
    fixture.store.put('deleted', null, 20)
    fixture.commit()
    fixture.reopen()
    fixture.store.deleteThrough(10)
    fixture.store.put('replaced', `${large}y`, 20)
    fixture.store.put('shrunk', 'small', 20)
    fixture.commit()
    fixture.reopen()
    expect(Array.from(fixture.store.all(), ({ value }) => value)).toEqual([`${large}y`, 'small'])
    expect(queryFile(fixture, 'SELECT count(*) FROM large_entries')).toBe(1)
  })

  it('that follow small rows are scanned in pages of bounded size', () => {
    const fixture = createFilledFixture(1000, 1)
    for (let index = 10; index < 30; index++) fixture.store.put(`large-${index}`, 'x'.repeat(900_000))
    fixture.commit()
    fixture.reopen()
    fixture.store.put('large-15', null)
    fixture.store.put('large-25a', 'cached')
    const scan = vi.spyOn(SqliteEngine.prototype, 'scan')
    const keys = Array.from(fixture.store.all(), ({ key }) => key)
    expect([keys.length, keys]).toEqual([1020, keys.toSorted()])
    const pageSizes = scan.mock.results.map(({ value }) => value.reduce((sum, row) => sum + row.entry.length, 0))
    expect(Math.max(...pageSizes)).toBeLessThan(2_000_000)
  })
})

it('an idle store requests commits until its file has shrunk, also after a restart', () => {
  const fixture = createFilledFixture(60, 900_000)
  for (let index = 0; index < 60; index++) fixture.store.put(`key-${index}`, null)
  fixture.commit()
  fixture.reopen()
  for (let count = 0; count < 10 && fixture.managed.isDirty(); count++) fixture.commit()
  expect(fixture.managed.isDirty()).toBe(false)
  expect(fixture.managed.statistics().diskBytes).toBeLessThan(500_000)
})

describe('a file of version 1', () => {
  const readWindows = ({ store }) => Array.from(store.all(), ({ key, value }) => `${key.key} ${key.start} ${value}`)

  function createVersion1Fixture(rowCount) {
    const fixture = new StoreFixture(windowBuilder, { logged: false })
    for (let index = 0; index < rowCount; index++)
      fixture.store.put(`key-${index}`, `value-${index};`.repeat(index % 100 === 0 ? 300 : 1), index % 7)
    fixture.commit()
    const expected = readWindows(fixture)
    fixture.managed.close()
    convertToVersion1(fixture.file)
    return { fixture, expected }
  }

  it('is migrated with all rows and its checkpoint, even if SIGKILL interrupts each batch once', () => {
    const { fixture, expected } = createVersion1Fixture(45_000)
    const program = fileURLToPath(new URL('support/interrupted-migration.ts', import.meta.url))
    const positions = new Set()
    for (const rowCount of [10_000, 30_000, 22_000]) {
      const args = ['--conditions=millrace-source', program, fixture.file, `${rowCount}`]
      expect(spawnSync(process.execPath, args).signal).toBe('SIGKILL')
      positions.add(queryFile(fixture, 'SELECT hex(next_key) FROM migration'))
    }
    expect(positions.size).toBe(3)
    fixture.reopen()
    expect(fixture.managed.checkpoint()).toEqual({ changelogId: 'id', offset: 0, caughtUpAtMs: 1 })
    expect(readWindows(fixture).join()).toBe(expected.join())
    expect(queryFile(fixture, 'SELECT count(*) FROM large_entries')).toBe(450)
  }, 60_000)

  it.each(['value-7;', 'value-100;'])('is still detected as corrupted in %s after the migration', (text) => {
    const { fixture } = createVersion1Fixture(200)
    const contents = readFileSync(fixture.file, 'latin1')
    writeFileSync(fixture.file, contents.replaceAll(text, text.toUpperCase()), 'latin1')
    expect(() => {
      fixture.reopen()
      readWindows(fixture)
    }).toThrow(matchErrorCode('STORE_CORRUPTED'))
  })
})
