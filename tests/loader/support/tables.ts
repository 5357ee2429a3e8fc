// Shared helpers for the tests of the SQL table sinks.
import { join } from 'node:path'
import type { LoaderRecord, Sink } from 'millrace/loader'
import { postgresSink } from 'millrace/loader/postgres'
import { sqliteSink } from 'millrace/loader/sqlite'
import { expect, onTestFinished } from 'vitest'
import { uniqueName } from '../../support/topics.ts'
import { postgresUrl, queryPostgres, querySqlite } from './databases.ts'
import { createTemporaryDirectory, Harness, range, sortNumbers } from './harness.ts'

/** An empty database that is removed after the test. */
export interface TestDatabase {
  sink(options: any): Sink<any, any>
  query(sql: string): Promise<any[][]>
}

export function sqlite(): TestDatabase & { path: string } {
  const path = join(createTemporaryDirectory(), 'new', 'test.db')
  return { path, sink: (options) => sqliteSink({ path, ...options }), query: async (sql) => querySqlite(path, sql) }
}

export async function postgres(): Promise<TestDatabase & { schema: string; connection: string }> {
  const schema = uniqueName('test').replace('-', '_')
  await queryPostgres(postgresUrl, `CREATE SCHEMA ${schema}`)
  onTestFinished(async () => void (await queryPostgres(postgresUrl, `DROP SCHEMA ${schema} CASCADE`)))
  const connection = `${postgresUrl}${postgresUrl.includes('?') ? '&' : '?'}options=-csearch_path%3D${schema}`
  return {
    schema,
    connection,
    sink: (options) => postgresSink({ connection, ...options }),
    query: (sql) => queryPostgres(connection, sql),
  }
}

/** Options that insert each record's value into `t (n)`. */
export const createInsertOptions = (type = 'INTEGER'): object => ({
  setup: `CREATE TABLE IF NOT EXISTS t (n ${type})`,
  table: 't',
  columns: ['n'],
  toRows: ({ value }: LoaderRecord<string, number>) => ({ n: value }),
  batch: { maxAgeMs: 10 },
})

/** Options that upsert each record into `t (k, n)`. */
export const createUpsertOptions = (keyType = 'TEXT'): object => ({
  setup: `CREATE TABLE IF NOT EXISTS t (k ${keyType} PRIMARY KEY, n INTEGER NOT NULL)`,
  table: 't',
  columns: ['k', 'n'],
  upsertBy: ['k'],
  toRows: ({ key, value }: LoaderRecord<string, number>) => ({ k: key, n: value }),
})

/** Uses the system clock, because database I/O takes real time. */
export const createHarness = (partitions = 1): Harness => new Harness({ partitions, realTime: true })

/** The values of `t (n)`, in order. */
export const readColumn = async (database: TestDatabase): Promise<unknown[]> =>
  (await database.query('SELECT n FROM t ORDER BY n')).flat()

/** Writes records with these keys and numbers; null is a tombstone. */
export function produceKeyedRecords(harness: Harness, pairs: readonly [string | null, number | null][]): void {
  harness.cluster.produce(
    'in',
    pairs.map(([key, n]) => ({ key, value: n === null ? null : `${n}` })),
  )
}

/** Loads `rows`, one for each record, and returns the offsets of the skipped records. */
export async function loadRows(
  database: TestDatabase,
  definition: string,
  rows: readonly object[],
  overrides = {},
): Promise<number[]> {
  const harness = createHarness()
  harness.produce(range(0, rows.length))
  const skipped: number[] = []
  const toRows = ({ value }: LoaderRecord<string, number>): unknown => rows[value!]
  const options = { setup: definition, table: 't', columns: Object.keys(rows[0]!), toRows }
  await harness.loadAll(database.sink({ ...options, ...overrides }), {
    errorHandler(_, { offset }) {
      skipped.push(offset)
      return 'continue'
    },
  })
  expect(harness.logs.join()).not.toContain('secret')
  return sortNumbers(skipped)
}
