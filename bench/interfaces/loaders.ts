import assert from 'node:assert/strict'
import { appendFileSync, globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { deflateRawSync } from 'node:zlib'
import avro from 'avsc'
import Database from 'better-sqlite3'
import { type Sink, StreamLoader } from 'millrace/loader'
import { avroContainer, fileSink } from 'millrace/loader/files'
import { postgresSink } from 'millrace/loader/postgres'
import { sqliteSink } from 'millrace/loader/sqlite'
import { Serdes } from 'millrace/serdes'
import { openPorts } from 'millrace/spi'
import pg from 'pg'
import { BenchTopics, waitUntil } from '../support/broker.ts'
import { type Comparison, measureOnce } from './comparison.ts'
import { readRecords } from './read-records.ts'

type Payment = { id: number; note: string }

/** A sink, and the hand-written code that stores a batch in the same format. */
interface LoaderCase {
  readonly name: string
  readonly sink: Sink<string, Payment>
  storeBatch(payments: Payment[]): unknown
  /** Counts the rows that the sink has stored. */
  countRows(): number | Promise<number>
}

const BATCH_RECORDS = 10_000
const COLUMNS = '(id BIGINT, note TEXT)'
const TABLE = { table: 'loaded', columns: ['id', 'note'], toRows: ({ value }: { value: Payment | null }) => value }

function createSqliteCase(directory: string, resources: AsyncDisposableStack): LoaderCase {
  const path = join(directory, 'loader.db')
  const database = resources.adopt(new Database(path), (open) => void open.close())
  database.exec(`PRAGMA journal_mode = WAL; CREATE TABLE loaded ${COLUMNS}; CREATE TABLE baseline ${COLUMNS}`)
  const insert = database.prepare('INSERT INTO baseline VALUES (?, ?)')
  return {
    name: 'SQLite loader',
    sink: sqliteSink<string, Payment>({ path, ...TABLE }),
    storeBatch: database.transaction((payments: Payment[]) => {
      for (const { id, note } of payments) insert.run(id, note)
    }),
    countRows: () => database.prepare('SELECT count(*) FROM loaded').pluck().get() as number,
  }
}

async function createPostgresCase(
  connection: string,
  schema: string,
  resources: AsyncDisposableStack,
): Promise<LoaderCase> {
  const client = resources.adopt(new pg.Client(connection), (open) => open.end())
  await client.connect()
  await client.query(
    `CREATE SCHEMA ${schema}; SET search_path = ${schema}; CREATE TABLE loaded ${COLUMNS}; CREATE TABLE baseline ${COLUMNS}`,
  )
  resources.defer(async () => void (await client.query(`DROP SCHEMA ${schema} CASCADE`)))
  return {
    name: 'PostgreSQL loader',
    sink: postgresSink<string, Payment>({ connection, schema, ...TABLE }),
    storeBatch: (payments) =>
      client.query('INSERT INTO baseline SELECT * FROM unnest($1::bigint[], $2::text[])', [
        payments.map(({ id }) => id),
        payments.map(({ note }) => note),
      ]),
    countRows: async () => Number((await client.query('SELECT count(*) FROM loaded')).rows[0].count),
  }
}

function createFileCases(directory: string): LoaderCase[] {
  const schema: avro.Schema = {
    type: 'record',
    name: 'Payment',
    fields: [
      { name: 'id', type: 'long' },
      { name: 'note', type: 'string' },
    ],
  }
  const type = avro.Type.forSchema(schema)
  const append = (data: string | Buffer): void => appendFileSync(join(directory, 'baseline'), data, { flush: true })
  const listFiles = (name: string): string[] => globSync(join(directory, name, '*/date=*/*'))
  const sumCounts = (counts: number[]): number => counts.reduce((sum, count) => sum + count, 0)
  const countAvroRows = async (file: string): Promise<number> =>
    (await Array.fromAsync(avro.createFileDecoder(file))).length
  return [
    {
      name: 'JSON Lines loader',
      sink: fileSink<string, Payment>({ directory: join(directory, 'json') }),
      storeBatch: (payments) => append(payments.map((payment) => `${JSON.stringify(payment)}\n`).join('')),
      countRows: () => sumCounts(listFiles('json').map((file) => readFileSync(file, 'utf8').split('\n').length - 1)),
    },
    {
      name: 'Avro file loader',
      sink: fileSink<string, Payment>({ directory: join(directory, 'avro'), format: avroContainer(schema) }),
      storeBatch: (payments) =>
        append(deflateRawSync(Buffer.concat(payments.map((payment) => type.toBuffer(payment))))),
      countRows: async () => sumCounts(await Promise.all(listFiles('avro').map(countAvroRows))),
    },
  ]
}

/** Compares each loader, from its start to its close, with a loop that has no consumer group and stores no positions. */
export async function* compareLoaders(size: number, directory: string): AsyncIterable<Comparison> {
  await using resources = new AsyncDisposableStack()
  const topics = resources.adopt(await BenchTopics.open(), (open) => open.deleteAll())
  const bootstrapServers = topics.brokers
  const records = Array.from({ length: size }, (_, id) => {
    const payment: Payment = { id, note: `payment ${id} for an order of some length` }
    return { key: `key-${id}`, value: JSON.stringify(payment), timestamp: Date.now() }
  })
  const topic = await topics.createWithRecords('payments', records)
  const cases = [createSqliteCase(directory, resources), ...createFileCases(directory)]
  const { POSTGRES_URL } = process.env
  if (POSTGRES_URL) cases.push(await createPostgresCase(POSTGRES_URL, topics.prefix.replace('-', '_'), resources))
  else console.error('POSTGRES_URL is not set, so the PostgreSQL loader is not measured.')

  for (const [index, { name, sink, storeBatch, countRows }] of cases.entries()) {
    const subject = await measureOnce(async () => {
      const loader = new StreamLoader(sink, {
        groupId: `${topic}-${index}`,
        topics: [topic],
        bootstrapServers,
        keyDeserializer: Serdes.string,
        valueDeserializer: Serdes.json<Payment>(),
        logLevel: 'error',
      })
      await loader.start()
      await waitUntil(() => loader.metrics().readRecords >= size, 20)
      await loader.close()
    })
    assert.equal(await countRows(), size)
    const baseline = await measureOnce(async () => {
      const payments: Payment[] = []
      await readRecords(await openPorts({ bootstrapServers }), topic, size, async (batch) => {
        for (const { value } of batch) payments.push(JSON.parse(value!.toString()))
        if (payments.length >= BATCH_RECORDS) await storeBatch(payments.splice(0))
      })
      await storeBatch(payments)
    })
    yield { name, baselineName: 'hand-written loop', subject, baseline }
  }
}
