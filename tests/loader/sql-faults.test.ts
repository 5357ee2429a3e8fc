// Table and server failures, which must not be attributed to a record.
import { copyFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { connect, createServer } from 'node:net'
import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { describe, expect, onTestFinished, test } from 'vitest'
import { postgresUrl, queryPostgres } from './support/databases.ts'
import { createTemporaryDirectory, range } from './support/harness.ts'
import { createHarness, createInsertOptions, postgres, readColumn, sqlite } from './support/tables.ts'

const skipConfig = { errorHandler: 'continue' }

for (const open of [sqlite, postgres]) {
  test.skipIf(open === postgres && !postgresUrl)(`${open.name} fails on an unmapped NOT NULL column`, async () => {
    const harness = createHarness()
    harness.produce([1])
    const sink = (await open()).sink(createInsertOptions('INTEGER, owner TEXT NOT NULL'))
    await expect(harness.loadAll(sink, skipConfig)).rejects.toMatchObject({
      code: 'STORAGE_FAILED',
      message: expect.stringMatching(/owner" must not be NULL/),
    })
  })
}

describe.skipIf(!postgresUrl)('PostgreSQL', () => {
  test.each([
    [
      'has no partition',
      'CREATE TABLE t (n integer) PARTITION BY RANGE (n); CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (2)',
      'CREATE TABLE rest PARTITION OF t DEFAULT',
    ],
    [
      'reached maximum value',
      "CREATE SEQUENCE ids MAXVALUE 2; CREATE TABLE t (n integer, id integer DEFAULT nextval('ids'))",
      'ALTER SEQUENCE ids NO MAXVALUE',
    ],
  ])('stops, and drops nothing, if it %s', async (message, definition, repairSql) => {
    const [harness, database] = [createHarness(), await postgres()]
    await database.query(definition)
    harness.produce(range(0, 5))
    await expect(harness.loadAll(database.sink(createInsertOptions()), skipConfig)).rejects.toMatchObject({
      code: 'STORAGE_FAILED',
      message: expect.stringContaining(message),
    })
    await database.query(repairSql)
    await harness.loadAll(database.sink(createInsertOptions()), skipConfig)
    expect(await readColumn(database)).toEqual(range(0, 5))
  })

  test.each([
    ['integer', 'float8', 2 ** 40],
    ['real', 'float8', 0.123456789012],
  ])('handles a column type change from %s to %s at run time', async (before, after, value) => {
    const [harness, database] = [createHarness(), await postgres()]
    await harness.start(database.sink(createInsertOptions(before)), skipConfig)
    await database.query(`ALTER TABLE t ALTER n TYPE ${after}`)
    harness.cluster.produce('in', [{ value: String(value) }])
    await harness.waitUntil(() => harness.getCommittedOffsets()[0] === 1)
    expect(await readColumn(database)).toEqual([value])
  })

  test('gets smaller batches if one takes longer than timeoutMs', async () => {
    const [harness, database] = [createHarness(), await postgres()]
    await database.query(`CREATE TABLE t (n integer);
      CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF (SELECT count(*) FROM added) > 10 THEN PERFORM pg_sleep(60); END IF; RETURN NULL;
      END $$;
      CREATE TRIGGER slow AFTER INSERT ON t REFERENCING NEW TABLE AS added EXECUTE FUNCTION slow()`)
    harness.produce(range(0, 20))
    await harness.start(database.sink({ ...createInsertOptions(), batch: { maxRecords: 20 }, timeoutMs: 500 }))
    await harness.waitUntil(() => harness.getCommittedOffsets()[0] === 20)
    expect(await readColumn(database)).toEqual(range(0, 20))
  })

  test('retries while a pooler is at its connection limit', async () => {
    const [harness, database] = [createHarness(), await postgres()]
    const url = new URL(database.connection)
    const server = { host: url.hostname, port: Number(url.port) }
    const fields = Buffer.from('SFATAL\0CXX000\0MMax client connections reached\0\0')
    const errorResponse = Buffer.concat([Buffer.of(69, 0, 0, 0, fields.length + 4), fields])
    const sockets = []
    let isFull = false
    const pooler = createServer((socket) => {
      sockets.push(socket.on('error', () => {}))
      if (isFull) return void socket.once('data', () => socket.end(errorResponse))
      const upstream = connect(server).on('error', () => {})
      sockets.push(upstream)
      socket.pipe(upstream).pipe(socket)
    })
    await new Promise((resolve) => pooler.listen(0, '127.0.0.1', resolve))
    onTestFinished(() => void pooler.close())
    url.host = `127.0.0.1:${pooler.address().port}`
    await harness.start(database.sink({ ...createInsertOptions(), connection: url.href }))
    await harness.waitUntil(() => harness.getCommittedOffsets()[0] === 0)
    isFull = true
    for (const socket of sockets) socket.destroy()
    harness.produce(range(0, 5))
    await harness.waitUntil(() => harness.logs.join().includes('Max client connections'))
    isFull = false
    await harness.waitUntil(() => harness.getCommittedOffsets()[0] === 5)
    expect(await readColumn(database)).toEqual(range(0, 5))
  })

  test('works with an offsets table of release 0.1.0 that its role may not alter', async () => {
    const [harness, database] = [createHarness(), await postgres()]
    const role = `${database.schema}_role`
    await harness.loadAll(database.sink(createInsertOptions()))
    await database.query(`ALTER TABLE millrace_offsets DROP topic_id; CREATE ROLE ${role};
      GRANT USAGE ON SCHEMA ${database.schema} TO ${role}; GRANT SELECT, INSERT, UPDATE ON t, millrace_offsets TO ${role}`)
    onTestFinished(() => queryPostgres(postgresUrl, `DROP OWNED BY ${role}; DROP ROLE ${role}`))
    harness.produce(range(0, 3))
    const connection = `${database.connection}%20-crole%3D${role}`
    await harness.loadAll(database.sink({ ...createInsertOptions(), setup: undefined, connection }))
    expect(await readColumn(database)).toEqual(range(0, 3))
    expect(harness.logs.join()).toContain('ADD COLUMN topic_id TEXT')
  })
})

describe('a second copy of SQLite in the process', () => {
  function loadSecondCopy() {
    const nativeBinding = join(createTemporaryDirectory(), 'copy.node')
    new Sqlite(':memory:').close()
    const loadedFiles = Object.keys(createRequire(import.meta.url).cache)
    copyFileSync(
      loadedFiles.find((file) => /better-sqlite3.*\.node$/.test(file)),
      nativeBinding,
    )
    return (path) => new Sqlite(path, { nativeBinding })
  }
  const countRows = (connection) => connection.prepare('SELECT count(*) FROM t').pluck().get()

  test('sees every row, although it deletes the write-ahead log', async () => {
    const [harness, database, open] = [createHarness(), sqlite(), loadSecondCopy()]
    await harness.start(database.sink(createInsertOptions()))
    for (const end of [5, 10, 15]) {
      harness.produce(range(end - 5, end))
      await harness.waitUntil(() => harness.getCommittedOffsets()[0] === end)
      const reader = open(database.path)
      expect(countRows(reader)).toBe(end)
      reader.close()
    }
    expect(harness.logs.join()).toContain('second copy of SQLite')
  })

  test('stops the loader if it has created a new write-ahead log', async () => {
    const [harness, database, open] = [createHarness(), sqlite(), loadSecondCopy()]
    const { loader } = await harness.start(database.sink(createInsertOptions()))
    await harness.waitUntil(() => harness.getCommittedOffsets()[0] === 0)
    const first = open(database.path)
    countRows(first)
    first.close()
    const second = open(database.path)
    onTestFinished(() => void second.close())
    countRows(second)
    harness.produce([1])
    await expect(loader.closed).rejects.toThrow(/second copy of SQLite/)
  })
})
