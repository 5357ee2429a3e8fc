import { execFile, spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import Sqlite from 'better-sqlite3'
import pg from 'pg'
import { ROOT } from '../../support/child.ts'

const SCRIPT = join(ROOT, 'scripts', 'postgres')

/** The URL in POSTGRES_URL, else that of the server which `scripts/postgres start` started, else empty. */
export const postgresUrl: string =
  process.env.POSTGRES_URL || (spawnSync(SCRIPT, ['url'], { encoding: 'utf8' }).stdout?.trim() ?? '')

/** Runs `scripts/postgres` for a private server, and returns what it prints. */
export async function controlPostgres(command: 'start' | 'crash' | 'stop', name: string): Promise<string> {
  return (await promisify(execFile)(SCRIPT, [command, '--name', name])).stdout.trim()
}

/** Runs one statement on a new connection, and returns the rows as arrays. */
export async function queryPostgres(url: string, sql: string): Promise<any[][]> {
  const client = new pg.Client(url)
  await client.connect()
  try {
    return (await client.query({ text: sql, rowMode: 'array' })).rows
  } finally {
    await client.end()
  }
}

/** Runs one statement on the SQLite file at `path`, and returns the rows as arrays. */
export function querySqlite(path: string, sql: string): any[][] {
  const database = new Sqlite(path)
  try {
    const statement = database.prepare(sql)
    if (statement.reader) return statement.raw().all() as any[][]
    statement.run()
    return []
  } finally {
    database.close()
  }
}
