import Database from 'better-sqlite3'
import type { ConnectionConfig } from 'millrace'
import { StreamLoader } from 'millrace/loader'
import { sqliteSink } from 'millrace/loader/sqlite'
import { Serdes } from 'millrace/serdes'
import { type DailyDelay, dailyDelaySerde } from '../model.ts'

export const WORST_DAYS = `SELECT day, origin, airport, flights, totalDelayMinutes / flights AS meanDelayMinutes
FROM daily_delays WHERE flights >= 10 ORDER BY meanDelayMinutes DESC, day LIMIT 5`

/** A loader that copies a topic of results into the table `daily_delays`. */
export function createLoader(
  path: string,
  topic: string,
  connection: ConnectionConfig,
): StreamLoader<string, DailyDelay> {
  const sink = sqliteSink<string, DailyDelay>({
    path,
    // Without a unique key, so that a result that was emitted twice would show.
    setup: `CREATE TABLE IF NOT EXISTS daily_delays (origin TEXT, day TEXT, airport TEXT,
      flights INTEGER, totalDelayMinutes INTEGER, worstDelayMinutes INTEGER)`,
    table: 'daily_delays',
    columns: ['origin', 'day', 'airport', 'flights', 'totalDelayMinutes', 'worstDelayMinutes'],
    toRows: ({ value }) => value && { ...value },
  })
  return new StreamLoader(sink, {
    ...connection,
    groupId: `${topic}-loader`,
    topics: [topic],
    keyDeserializer: Serdes.string,
    valueDeserializer: dailyDelaySerde,
  })
}

export function query<Row extends object>(path: string, sql: string): Row[] {
  const database = new Database(path, { readonly: true })
  try {
    return database.prepare<[], Row>(sql).all()
  } finally {
    database.close()
  }
}

/** Lines with aligned columns, numbers to the right. */
export function formatTable(rows: readonly object[]): string {
  const columns = Object.keys(rows[0] ?? {}).map((name) => {
    const values: unknown[] = rows.map((row) => Reflect.get(row, name))
    const cells = [name, ...values.map(String)]
    const width = Math.max(...cells.map((cell) => cell.length))
    return cells.map((cell) => (typeof values[0] === 'number' ? cell.padStart(width) : cell.padEnd(width)))
  })
  return (columns[0] ?? []).map((_, line) => columns.map((cells) => cells[line]).join('  ')).join('\n')
}
