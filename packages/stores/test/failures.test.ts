import { spawnSync } from 'node:child_process'
import { cpSync, existsSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import Database from 'better-sqlite3'
import { afterEach, describe, expect, it } from 'vitest'
import { StoreCorruptedError } from '#core'
import { Stores } from '../src/index.ts'
import {
  cleanUp,
  createMapEngineFactory,
  createTemporaryDirectory,
  latin1Serde,
  matchErrorCode,
  StoreFixture,
} from './support/store-fixture.ts'

afterEach(cleanUp)

const createPlainBuilder = () =>
  Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), latin1Serde, latin1Serde)

function createClosedStore() {
  const fixture = new StoreFixture(createPlainBuilder())
  for (let i = 0; i < 1000; i++) fixture.store.put(`key-${i}`, 'x'.repeat(100))
  fixture.commit()
  fixture.managed.close()
  return fixture
}

const runSql = (sql: string) => (file: string) => new Database(file).exec(sql).close()

function runLimited(limit: string, scenario: string, directory: string) {
  const program = fileURLToPath(new URL('support/limited-process.ts', import.meta.url))
  const node = [process.execPath, '--conditions=millrace-source', program, scenario, directory]
  const run = spawnSync('sh', ['-c', `${limit} && exec "$@"`, 'sh', ...node], { encoding: 'utf8' })
  expect(run.stderr).toBe('')
  return run
}

describe('a corrupted file', () => {
  it.each<[string, (file: string) => unknown]>([
    ['garbage', (file) => writeFileSync(file, 'garbage'.repeat(1000))],
    ['truncated to half its size', (file) => truncateSync(file, statSync(file).size / 2)],
    ['truncated inside its last page', (file) => truncateSync(file, statSync(file).size - 100)],
    ['truncated inside its header', (file) => truncateSync(file, 50)],
    ["another program's database", runSql('PRAGMA application_id = 7')],
    ['without a table', runSql('DROP TABLE entries')],
    ['without a readable checkpoint', runSql("UPDATE state SET json = '{'")],
    ['without a state row', runSql('DELETE FROM state')],
    [
      'changed in its watermark',
      runSql(`UPDATE state SET json = replace(json, '"watermarkMs":-1', '"watermarkMs":91')`),
    ],
  ])('that is %s is removed, and the store is rebuilt', (_, corrupt) => {
    const fixture = createClosedStore()
    corrupt(fixture.file)
    expect(() => fixture.reopen()).toThrow(StoreCorruptedError)
    expect([existsSync(fixture.file), fixture.context.budget.shareBytes]).toEqual([false, 2 ** 20])
    fixture.reopen()
    expect(fixture.managed.checkpoint()).toBeUndefined()
    fixture.catchUp()
    expect(fixture.store.approximateNumEntries()).toBe(1000)
  })

  it('that is empty has no checkpoint', () => {
    const fixture = createClosedStore()
    truncateSync(fixture.file, 0)
    fixture.reopen()
    expect(fixture.managed.checkpoint()).toBeUndefined()
  })

  it.each<[string, (bytes: Buffer) => Buffer]>([
    ['pages of garbage', (bytes) => bytes.fill(0xee, 10 * 4096, 14 * 4096)],
    ['one changed byte in a value', (bytes) => bytes.fill('y', bytes.length - 20, bytes.length - 19)],
  ])('with %s is reported by the read that detects it, rejects commits, and can be wiped', (_, corrupt) => {
    const fixture = createClosedStore()
    writeFileSync(fixture.file, corrupt(readFileSync(fixture.file)))
    fixture.reopen()
    expect(() => [...fixture.store.all()]).toThrow(StoreCorruptedError)
    expect(() => fixture.commit()).toThrow(StoreCorruptedError)
    expect(fixture.failures).toEqual([matchErrorCode('STORE_CORRUPTED')])
    fixture.managed.wipe()
    fixture.catchUp()
    expect([...fixture.store.all()]).toHaveLength(1000)
  })
})

describe('a file that cannot be used is not modified', () => {
  it('if its format is newer', () => {
    const fixture = createClosedStore()
    runSql('PRAGMA user_version = 3; DROP TABLE spill')(fixture.file)
    const before = readFileSync(fixture.file)
    expect(() => fixture.reopen()).toThrow(matchErrorCode('STORE_FORMAT_TOO_NEW'))
    expect(readFileSync(fixture.file).equals(before)).toBe(true)
  })

  it('if it is of another kind', () => {
    const fixture = createClosedStore()
    const timers = Stores.timerStoreBuilder(Stores.persistentTimerStore('s'), latin1Serde)
    expect(() => fixture.reopen(timers)).toThrow(matchErrorCode('STORE_KIND_CHANGED'))
    fixture.reopen(createPlainBuilder())
    expect(fixture.store.approximateNumEntries()).toBe(1000)
  })

  it('if it is open elsewhere', () => {
    const fixture = createClosedStore()
    fixture.reopen()
    expect(() => createPlainBuilder().open(fixture.context)).toThrow(matchErrorCode('STORE_LOCKED'))
    expect(fixture.store.approximateNumEntries()).toBe(1000)
  })
})

describe('the last commit is intact after', () => {
  const expectFirstCommit = (directory: string) => {
    const fixture = new StoreFixture(createPlainBuilder(), { directory })
    expect([fixture.managed.checkpoint()?.offset, fixture.store.approximateNumEntries()]).toEqual([100, 100])
  }

  it('a write that fails because the disk is full', () => {
    const directory = createTemporaryDirectory()
    const outcome = JSON.parse(runLimited('ulimit -f 2000', 'disk', directory).stdout)
    expect(outcome).toEqual({ codes: new Array(3).fill('STORE_DISK_FULL'), reported: 1, entries: 100 })
    expectFirstCommit(directory)
  })

  it('running out of file descriptors', () => {
    const directory = createTemporaryDirectory()
    expect(JSON.parse(runLimited('ulimit -n 128', 'descriptors', directory).stdout).codes).toEqual([
      'TOO_MANY_OPEN_FILES',
    ])
    expectFirstCommit(directory)
  })

  it('a SIGKILL with uncommitted pages on disk', () => {
    const directory = createTemporaryDirectory()
    expect(runLimited('true', 'kill', directory).signal).toBe('SIGKILL')
    expect(statSync(join(directory, 'store.sqlite-wal')).size).toBeGreaterThan(1_000_000)
    expectFirstCommit(directory)
  })
})

it('a WAL truncated by a power failure leaves contents that match their checkpoint', () => {
  const fixture = new StoreFixture(createPlainBuilder())
  for (let i = 1; i <= 1000; i++) {
    fixture.store.put(`key-${i}`, 'x'.repeat(100))
    if (i % 100 === 0) fixture.commit()
  }
  const offsets = new Set<number>()
  for (let part = 0; part <= 20; part++) {
    const directory = createTemporaryDirectory()
    cpSync(fixture.context.directory!, directory, { recursive: true })
    const log = join(directory, 'store.sqlite-wal')
    truncateSync(log, Math.floor((statSync(log).size * part) / 20))
    const copy = new StoreFixture(createPlainBuilder(), { directory })
    offsets.add(copy.managed.checkpoint()?.offset ?? 0)
    expect(copy.store.approximateNumEntries()).toBe(copy.managed.checkpoint()?.offset ?? 0)
  }
  expect(offsets.size).toBeGreaterThan(5)
})

it("a failure of a user's engine is reported, and the store works again after a rollback", () => {
  const engine = createMapEngineFactory()()
  const fixture = new StoreFixture(createPlainBuilder().withEngine(() => engine))
  const put = engine.put
  engine.put = () => {
    throw new Error('disk full')
  }
  fixture.store.put('a', '1')
  expect(() => fixture.commit()).toThrow(
    expect.objectContaining({
      message: expect.stringContaining('custom engine failed'),
      cause: new Error('disk full'),
    }),
  )
  engine.put = put
  expect(() => fixture.commit()).toThrow(matchErrorCode('STORE_FAILED'))
  fixture.managed.rollback()
  expect([fixture.failures.length, fixture.store.get('a')]).toEqual([1, null])
})
