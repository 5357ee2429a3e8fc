import type Sqlite from 'better-sqlite3'
import { EMPTY } from '../format/bytes.ts'
import { computeChecksum, computeKeyChecksum } from './checksum.ts'

/** The version of the file format, which docs/internals/store-format.md describes. */
export const FORMAT_VERSION = 2

/** "MLRC" in ASCII. */
export const APPLICATION_ID = 0x4d4c5243

/** The maximum size of a key and its entry in `entries`. A row above 1,002 bytes would take an overflow page. */
export const MAX_INLINE_BYTES = 976

const MIGRATION_BATCH_ROWS = 20_000
const MIGRATION_BATCH_BYTES = 16 * 1024 * 1024

const ENTRIES = 'CREATE TABLE entries (key BLOB PRIMARY KEY, entry BLOB, time INTEGER, crc INTEGER) WITHOUT ROWID'
const LARGE_ENTRIES = 'CREATE TABLE large_entries (id INTEGER PRIMARY KEY, entry BLOB)'
const MIGRATION = 'CREATE TABLE migration (next_key BLOB)'
const SPILL = 'CREATE TABLE spill (id INTEGER PRIMARY KEY, crc INTEGER, chunk BLOB)'
const STATE = 'CREATE TABLE state (id INTEGER PRIMARY KEY, json TEXT, crc INTEGER)'
const TIME_INDEX = 'by_time ON entries (time) WHERE time IS NOT NULL'

/** The state of a file's schema. */
export type SchemaState = 'empty' | 'version1' | 'migrating' | 'current'

const SCHEMAS: readonly (readonly [state: SchemaState, version: number, tables: readonly string[]])[] = [
  ['current', FORMAT_VERSION, [ENTRIES, LARGE_ENTRIES, SPILL, STATE]],
  ['migrating', FORMAT_VERSION, [ENTRIES, LARGE_ENTRIES, MIGRATION, SPILL, STATE]],
  [
    'version1',
    1,
    [
      ENTRIES,
      'CREATE TABLE spill (id INTEGER PRIMARY KEY, chunk BLOB)',
      'CREATE TABLE state (id INTEGER PRIMARY KEY, json TEXT)',
    ],
  ],
]

/** Compares the schema with those of all format versions. Returns undefined if none matches. */
export function identifySchema(database: Sqlite.Database, id: number, version: number): SchemaState | undefined {
  const statements = database.prepare('SELECT sql FROM sqlite_schema ORDER BY name').pluck().all()
  if (id === 0 && statements.length === 0) return 'empty'
  const tables = statements.filter((sql) => sql !== `CREATE INDEX ${TIME_INDEX}`).join()
  return SCHEMAS.find((schema) => id === APPLICATION_ID && schema[1] === version && schema[2].join() === tables)?.[0]
}

/** Creates the current schema, or migrates to it. `timed` adds the time index. */
export function updateSchema(database: Sqlite.Database, state: SchemaState, timed: boolean): void {
  if (state === 'empty') {
    database.exec(
      `BEGIN; ${ENTRIES}; ${LARGE_ENTRIES}; ${SPILL}; ${STATE}; ` +
        `PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${FORMAT_VERSION}; COMMIT`,
    )
  } else if (state !== 'current') {
    if (state === 'version1') database.transaction(beginMigration)(database)
    database.function('key_checksum', (key, time) => computeKeyChecksum(key as Buffer, time as number | null))
    while (database.transaction(migrateBatch)(database));
  }
  if (timed) database.exec(`CREATE INDEX IF NOT EXISTS ${TIME_INDEX}`)
}

/** Returns the checksum of the state row's JSON. */
export const computeStateChecksum = (json: string): number => computeChecksum(EMPTY, Buffer.from(json))

/** Sets the version first, so that an earlier release rejects a partly migrated file. */
function beginMigration(database: Sqlite.Database): void {
  const json = database.prepare('SELECT json FROM state').pluck().get()
  database.exec(
    `DROP TABLE spill; DROP TABLE state; ${LARGE_ENTRIES}; ${MIGRATION}; ${SPILL}; ${STATE}; ` +
      `INSERT INTO migration VALUES (x''); PRAGMA user_version = ${FORMAT_VERSION}`,
  )
  if (typeof json === 'string')
    database.prepare('INSERT INTO state VALUES (0, ?, ?)').run(json, computeStateChecksum(json))
}

/**
 * Converts the next rows from version 1, and returns whether any remain. The new checksums contain the stored
 * ones, so a row that was already corrupted is still detected.
 */
function migrateBatch(database: Sqlite.Database): boolean {
  const range = 'key >= (SELECT next_key FROM migration)'
  const batchEnd = database.prepare(`SELECT key FROM entries WHERE ${range} LIMIT 1 OFFSET ${MIGRATION_BATCH_ROWS}`)
  let endKey = batchEnd.pluck().get() as Buffer | undefined
  const inBatch = (): string => (endKey ? `${range} AND key < x'${endKey.toString('hex')}'` : range)
  const largeRows = database
    .prepare(
      `SELECT key, length(entry), crc FROM entries WHERE ${inBatch()} AND length(key) + length(entry) > ${MAX_INLINE_BYTES}`,
    )
    .raw()
    .all() as [Buffer, number, number][]
  const copyEntry = database.prepare('INSERT INTO large_entries SELECT NULL, entry FROM entries WHERE key = ?')
  const setReference = database.prepare('UPDATE entries SET entry = ?, crc = ? WHERE key = ?')
  let movedBytes = 0
  for (const [key, entryBytes, crc] of largeRows) {
    if (movedBytes >= MIGRATION_BATCH_BYTES) {
      endKey = key
      break
    }
    const reference = `${copyEntry.run(key).lastInsertRowid},${crc}`
    setReference.run(reference, computeChecksum(key, Buffer.from(reference)), key)
    movedBytes += entryBytes
  }
  database.exec(
    `UPDATE entries SET crc = (key_checksum(CAST(key AS BLOB), time) << 32) | (crc & 0xffffffff) WHERE ${inBatch()}`,
  )
  if (endKey) database.prepare('UPDATE migration SET next_key = ?').run(endKey)
  else database.exec('DROP TABLE migration')
  return endKey !== undefined
}
