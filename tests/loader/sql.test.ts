import Sqlite from 'better-sqlite3'
import * as fc from 'fast-check'
import { postgresSink } from 'millrace/loader/postgres'
import { sqliteSink } from 'millrace/loader/sqlite'
import pg from 'pg'
import { describe, expect, test } from 'vitest'
import { postgresUrl } from './support/databases.ts'
import { range } from './support/harness.ts'
import {
  createHarness,
  createInsertOptions,
  createUpsertOptions,
  loadRows,
  postgres,
  produceKeyedRecords,
  readColumn,
  sqlite,
} from './support/tables.ts'

for (const open of [sqlite, postgres]) {
  describe.skipIf(open === postgres && !postgresUrl)(open.name, () => {
    test('keeps rows and positions together, resumes from them, and mirrors them', async () => {
      const [harness, database] = [createHarness(2), await open()]
      const toRows = ({ value }) => (value === 0 ? null : value === 1 ? [{ n: 0 }, { n: 1 }] : { n: value })
      for (const from of [0, 10]) {
        harness.produce(range(from, from + 10), (n) => n + 1)
        await harness.loadAll(database.sink({ ...createInsertOptions(), toRows }))
      }
      expect(await readColumn(database)).toEqual(range(0, 20))
      const rows = await database.query('SELECT * FROM millrace_offsets ORDER BY partition_number')
      const id = await harness.fetchTopicId()
      expect(rows.map(String)).toEqual([`g,in,0,10,19,1,${id}`, `g,in,1,10,20,1,${id}`])
      expect(harness.getCommittedOffsets()).toEqual([10, 10])

      await database.query('UPDATE millrace_offsets SET format_version = 2')
      await expect(harness.loadAll(database.sink(createInsertOptions()))).rejects.toMatchObject({
        code: 'UNSUPPORTED_LOADER_FORMAT',
      })
    })

    test.each([1, 7, 1000])('upserts and deletes like a map, in batches of %i', async (maxRecords) => {
      const [harness, database] = [createHarness(2), await open()]
      const change = fc.tuple(fc.constantFrom(...'abcdefgh'), fc.option(fc.nat(99), { freq: 3 }))
      const changes = await fc.sample(change, { seed: maxRecords, numRuns: 60 })
      produceKeyedRecords(harness, changes)
      await harness.loadAll(database.sink({ ...createUpsertOptions(), batch: { maxRecords } }))
      const expected = [...new Map(changes)].filter(([, n]) => n !== null).sort()
      expect(await database.query('SELECT k, n FROM t ORDER BY k')).toEqual(expected)
    })

    test('a deletion frees a unique value for a later row of its batch, and a null key is bad', async () => {
      const [harness, database] = [createHarness(), await open()]
      const options = {
        ...createUpsertOptions(),
        setup: 'CREATE TABLE IF NOT EXISTS t (k TEXT PRIMARY KEY, n INTEGER UNIQUE)',
      }
      produceKeyedRecords(harness, [['b', 1]])
      await harness.loadAll(database.sink(options))
      produceKeyedRecords(harness, [
        ['b', null],
        ['a', 1],
        [null, 2],
      ])
      await expect(harness.loadAll(database.sink(options))).rejects.toMatchObject({ code: 'BAD_RECORD', offset: 3 })
      expect(await database.query('SELECT k, n FROM t')).toEqual([['a', 1]])
    })

    test.each([0, 5])("rejects a zombie's batch that starts at %i", async (start) => {
      const [harness, database] = [createHarness(), await open()]
      harness.produce(range(0, start))
      if (start > 0) await harness.loadAll(database.sink(createInsertOptions()))
      const config = { sessionTimeoutMs: 100, requestTimeoutMs: 100 }
      const zombie = await harness.start(database.sink({ ...createInsertOptions(), batch: { maxAgeMs: 1e6 } }), config)
      harness.produce(range(start, 10))
      await harness.waitUntil(() => zombie.loader.metrics().partitions[0]?.offset === 10)
      zombie.ports.isolate({ unaware: true })
      harness.produce(range(10, 20))
      await harness.loadAll(database.sink(createInsertOptions()))
      expect(await zombie.loader.close()).toBe(false)
      expect(await readColumn(database)).toEqual(range(0, 20))
    })

    test('a rejected row stops the loader at its offset, with all before it stored', async () => {
      const [harness, database] = [createHarness(), await open()]
      harness.produce(range(0, 10))
      const expectedError = {
        code: 'BAD_RECORD',
        topic: 'in',
        partition: 0,
        offset: 6,
        cause: { code: 'ROW_REJECTED' },
      }
      await expect(harness.loadAll(database.sink(createInsertOptions('INTEGER CHECK (n <> 6)')))).rejects.toMatchObject(
        expectedError,
      )
      expect(await readColumn(database)).toEqual(range(0, 6))
    })

    test('skips just the rows that cannot be mapped or stored', async () => {
      const database = await open()
      const cyclic = {}
      cyclic.self = cyclic
      const values = [1, null, 2n ** 64n, 1, Number.NaN, () => {}, new Date(Number.NaN), cyclic, new Map(), 2]
      const rows = [...values.map((n) => ({ n })), { typo: 3 }, Promise.resolve({ n: 4 }), 'secret']
      const skipped = await loadRows(database, 'CREATE TABLE t (n INTEGER NOT NULL UNIQUE)', rows)
      expect(skipped).toEqual([...range(1, 9), 10, 11, 12])
      expect(await readColumn(database)).toEqual([1, 2])
    })

    test('names and values are never interpreted as SQL', async () => {
      const database = await open()
      const name = 'a"; DROP TABLE t; -- ? $1'
      const quoted = `"${name.replace('"', '""')}"`
      const texts = ["'); DROP TABLE t; --", 'NULL', '', '{"a",b}', '\\x00\\', '$1 ?', 'é😀\n']
      const rows = texts.map((text, n) => ({ n, [name]: text }))
      const definition = `CREATE TABLE ${quoted} (n INTEGER, ${quoted} TEXT PRIMARY KEY)`
      await loadRows(database, definition, rows, { table: name, upsertBy: [name], offsetsTable: `${name}2` })
      expect((await database.query(`SELECT ${quoted} FROM ${quoted} ORDER BY n`)).flat()).toEqual(texts)
    })

    test.each([
      [{ table: 'missing' }, /missing/],
      [{ columns: ['m'] }, /no column.*m/],
      [{ upsertBy: ['n'] }, /ON CONFLICT/],
    ])('start() rejects %j', async (overrides, message) => {
      const sink = (await open()).sink({ ...createInsertOptions(), ...overrides })
      await expect(createHarness().start(sink)).rejects.toMatchObject({
        code: 'STORAGE_FAILED',
        message: expect.stringMatching(message),
      })
    })
  })
}

test.each([
  [{ columns: ['n', 'n'] }, /each column once/],
  [{ upsertBy: ['k'] }, /not in "columns"/],
  [{ table: 'x'.repeat(64) }, /1 to 63 bytes/],
  [{ toRow: String }, /Did you mean "toRows"/],
])('rejects the options %j', (overrides, message) => {
  expect(() => sqliteSink({ path: 'unused', ...createInsertOptions(), ...overrides })).toThrow(message)
})

describe('only sqlite', () => {
  test('converts values', async () => {
    const database = sqlite()
    const row = { a: 5, b: true, c: new Date(0), d: { x: [1] }, e: Uint8Array.of(0, 1), f: 1.5, g: undefined }
    await loadRows(database, 'CREATE TABLE t (a TEXT, b, c, d, e, f, g)', [row])
    const expected = ['5', 1, '1970-01-01T00:00:00.000Z', '{"x":[1]}', Buffer.of(0, 1), 1.5, null]
    expect(await database.query('SELECT * FROM t')).toEqual([expected])
  })

  test('retries until another connection releases its lock', async () => {
    const [harness, database] = [createHarness(), sqlite()]
    await harness.start(database.sink(createInsertOptions()))
    const otherConnection = new Sqlite(database.path).exec('BEGIN IMMEDIATE')
    harness.produce(range(0, 5))
    await harness.waitUntil(() => harness.logs.join().includes('database is locked'))
    otherConnection.close()
    await harness.waitUntil(() => harness.getCommittedOffsets()[0] === 5)
    expect(await readColumn(database)).toEqual(range(0, 5))
  })
})

describe.skipIf(!postgresUrl)('only postgres', () => {
  test('converts values, and never truncates one', async () => {
    const database = await postgres()
    const definition = `CREATE DOMAIN code AS VARCHAR(3) NOT NULL; CREATE TYPE mood AS ENUM ('ok');
      CREATE TABLE t (a BIGINT, b BOOLEAN, c TIMESTAMPTZ, d JSONB, e BYTEA, f TEXT[], g code, h CHAR(2), i mood, j FLOAT)`
    const row = {
      a: 2n ** 62n,
      b: true,
      c: new Date(1),
      d: [{ x: 1 }],
      e: Uint8Array.of(0, 92),
      f: ['x"', null],
      g: 'abc',
      h: 'ab',
      i: 'ok',
      j: Number.NaN,
    }
    const nulls = { ...Object.fromEntries(Object.keys(row).map((name) => [name, null])), g: 'x' }
    const invalidFields = [
      { g: 'abcd' },
      { h: 'abc' },
      { a: 'secret' },
      { a: 1.5 },
      { g: 'a\0' },
      { d: { x: '\0' } },
      { f: 5 },
    ]
    const skipped = await loadRows(database, definition, [
      row,
      nulls,
      ...invalidFields.map((fault) => ({ ...row, ...fault })),
    ])
    expect(skipped).toEqual(range(2, 9))
    const expected = [{ ...row, a: String(row.a), e: Buffer.of(0, 92) }, nulls].map(Object.values)
    expect(await database.query('SELECT * FROM t ORDER BY g')).toEqual(expected)
  })

  test('keys that are equal only after type conversion keep their order', async () => {
    const [harness, database] = [createHarness(), await postgres()]
    produceKeyedRecords(harness, [
      ['1', 1],
      ['01', null],
      ['02', 1],
      ['2', 2],
    ])
    await harness.loadAll(
      postgresSink({
        ...createUpsertOptions('INTEGER'),
        connection: postgresUrl,
        schema: database.schema,
        setup: `CREATE TABLE ${database.schema}.t (k INTEGER PRIMARY KEY, n INTEGER)`,
      }),
    )
    expect(await database.query('SELECT k, n FROM t')).toEqual([[2, 2]])
  })

  test('instances that start together both set up', async () => {
    const [harness, database] = [createHarness(2), await postgres()]
    const instances = await Promise.all(range(0, 4).map(() => harness.start(database.sink(createInsertOptions()))))
    expect(instances.map(({ loader }) => loader.state())).toEqual(Array(4).fill('RUNNING'))
  })

  test('a statement that times out is retried', async () => {
    const [harness, database] = [createHarness(), await postgres()]
    await harness.start(database.sink({ ...createInsertOptions(), timeoutMs: 300 }))
    const otherConnection = new pg.Client(database.connection)
    await otherConnection.connect()
    await otherConnection.query('BEGIN; LOCK t')
    harness.produce(range(0, 5))
    await harness.waitUntil(() => harness.logs.join().includes('statement timeout'))
    await otherConnection.end()
    await harness.waitUntil(() => harness.getCommittedOffsets()[0] === 5)
    expect(await readColumn(database)).toEqual(range(0, 5))
  })

  test('start() names a wrong login, but not the password', async () => {
    const url = Object.assign(new URL(postgresUrl), { username: 'nobody_here', password: 'secret' })
    const harness = createHarness()
    await expect(harness.start(postgresSink({ ...createInsertOptions(), connection: url.href }))).rejects.toThrow(
      /nobody_here/,
    )
    expect(harness.logs.join()).not.toContain('secret')
  })
})
