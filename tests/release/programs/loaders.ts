// One loader for each sink. Each row includes its record's watermark, to verify that watermarks are preserved.
import { join } from 'node:path'
import type { LoaderRecord, Sink, SqlRow } from 'millrace/loader'
import { fileSink } from 'millrace/loader/files'
import { postgresSink } from 'millrace/loader/postgres'
import { sqliteSink } from 'millrace/loader/sqlite'

/** The records that the release loads. */
export const LOADED_BEFORE = 'a=1@1000 d=2@2000 b=3@90000000 d=4@4000'
/** The records that the release stages before a crash. */
export const LOADED_AT_CRASH = 'a=5@5000 b=6@180000000'
/** The records that the current code loads. */
export const LOADED_AFTER = 'a=7@7000 d=8@3000'

const toRow = ({ value, watermark }: LoaderRecord<string, string>): SqlRow => ({ value, watermark })
const BATCH = { maxAgeMs: 60_000 }
const TABLE = {
  table: 'loaded',
  columns: ['value', 'watermark'],
  setup: 'CREATE TABLE IF NOT EXISTS loaded (value TEXT, watermark INTEGER)',
  toRows: toRow,
  batch: BATCH,
}

/** Returns the database path of `createSqliteSink`. */
export const getSqlitePath = (directory: string): string => join(directory, 'loaded.sqlite')

export const createSqliteSink = (directory: string): Sink<any, any> =>
  sqliteSink({ ...TABLE, path: getSqlitePath(directory) })

/** The search path of `connection` selects the schema. */
export const createPostgresSink = (connection: object): Sink<any, any> => postgresSink({ ...TABLE, connection })

export const createFileSink = (directory: string): Sink<any, any> =>
  fileSink({ directory, folders: 'day', toEntry: toRow, batch: BATCH })
