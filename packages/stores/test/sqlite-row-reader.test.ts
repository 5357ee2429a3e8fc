import { join } from 'node:path'
import Database from 'better-sqlite3'
import * as fc from 'fast-check'
import { afterEach, expect, it, onTestFinished, vi } from 'vitest'
import { SqliteEngine } from '../src/engine/sqlite-engine.ts'
import { ALL_KEYS } from '../src/table/ranges.ts'
import { cleanUp, createTemporaryDirectory, matchErrorCode } from './support/store-fixture.ts'

afterEach(cleanUp)

const ALL_TIMES = { ...ALL_KEYS, times: { fromMs: Number.MIN_SAFE_INTEGER, toMs: Number.MAX_SAFE_INTEGER } }
const formatRow = ({ key, entry, time }) => `${key.toString('hex')} ${entry.toString('hex')} ${time}`

function openEngine(path) {
  const engine = new SqliteEngine({ path, location: {}, timed: true, logged: true })
  onTestFinished(() => engine.close())
  return engine
}

function scanAll(engine, range, limit) {
  const rows = []
  for (let page = engine.scan(range, undefined, limit); page.length > 0; page = engine.scan(range, page.at(-1), limit))
    rows.push(...page)
  return rows.map(formatRow)
}

it('lookups and scans return any bytes and times unchanged, and in order', async () => {
  // Zero bytes, separators, digits and invalid UTF-8 could be altered in a text, or be taken for a field.
  const byte = fc.oneof(fc.constantFrom(0, 0x2c, 0x2d, 0x31, 0xc3, 0xff), fc.nat(255))
  const bytes = (maxLength) => fc.array(byte, { maxLength, size: 'max' }).map((array) => Buffer.from(array))
  const row = fc.record({
    key: bytes(6),
    entry: fc.oneof(bytes(3), bytes(250), bytes(1500)),
    time: fc.oneof(fc.constant(null), fc.integer({ min: -2, max: 2 }), fc.maxSafeInteger()),
  })
  const rowSets = fc.uniqueArray(row, { selector: ({ key }) => key.toString('hex'), maxLength: 40, size: 'max' })
  const property = fc.property(rowSets, fc.integer({ min: 1, max: 50 }), (rows, limit) => {
    const engine = openEngine(undefined)
    const byKey = rows.toSorted((a, b) => a.key.compare(b.key))
    const byTime = byKey.filter(({ time }) => time !== null).sort((a, b) => a.time - b.time)
    engine.write(byKey)
    expect(rows.map((row) => formatRow({ ...row, entry: engine.get(row.key) }))).toEqual(rows.map(formatRow))
    for (const [range, expected] of [
      [ALL_KEYS, byKey],
      [ALL_TIMES, byTime],
    ]) {
      expect(scanAll(engine, range, limit)).toEqual(expected.map(formatRow))
      expect(scanAll(engine, { ...range, reverse: true }, limit)).toEqual(expected.map(formatRow).reverse())
    }
  })
  await fc.assert(property, { seed: 1, numRuns: 150 })
})

it("a scan whose page exceeds SQLite's limit for a blob reads its rows separately", () => {
  const engine = openEngine(undefined)
  const rows = ['a', 'b'].map((text) => ({ key: Buffer.from(text), entry: Buffer.from(text), time: 1 }))
  engine.write(rows)
  const database = new Database(':memory:')
  const statementPrototype = Object.getPrototypeOf(database.prepare('SELECT 1'))
  const { get } = statementPrototype
  const oversizedQuery = database.prepare('SELECT zeroblob(2e9)')
  const spy = vi.spyOn(statementPrototype, 'get').mockImplementationOnce(() => get.call(oversizedQuery))
  onTestFinished(() => spy.mockRestore())
  expect(engine.scan(ALL_KEYS, undefined, 5)).toEqual(rows)
  expect(spy.mock.results[0].value).toEqual(matchErrorCode('SQLITE_TOOBIG'))
  database.close()
})

it.each([
  'entry = CAST(entry AS TEXT)',
  'entry = NULL',
  'entry = 12',
  "time = 'a,1'",
  "time = x'2c2c2c2c'",
  'time = 1.5',
  'crc = NULL',
  "crc = '1,2,3,4,'",
  "crc = '1,2,3,-4,'",
])('a row with %s is reported as corrupted', (assignment) => {
  const path = join(createTemporaryDirectory(), 'store.sqlite')
  const engine = openEngine(path)
  const key = Buffer.from('key')
  engine.write([{ key, entry: Buffer.from('entry'), time: 1 }])
  engine.commit('{}')
  engine.close()
  new Database(path).exec(`UPDATE entries SET ${assignment}`).close()
  expect(() => engine.get(key)).toThrow(matchErrorCode('STORE_CORRUPTED'))
  expect(() => engine.scan(ALL_KEYS, undefined, 1)).toThrow(matchErrorCode('STORE_CORRUPTED'))
})
