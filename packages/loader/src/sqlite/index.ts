import { Rules } from '#common'
import type { Sink } from '../model/sink.ts'
import { createTableSink, type TableSinkOptions } from '../sql/table.ts'
import { SqliteStorage } from './storage.ts'

/** The settings of `sqliteSink`. */
export interface SqliteSinkOptions<K, V> extends TableSinkOptions<K, V> {
  /** The database file. It is created if missing, and put in WAL mode, so that others can read during a load. */
  readonly path: string
}

/**
 * Creates a sink that loads into a SQLite table, and saves rows and positions in one transaction. Use each sink with
 * only one loader.
 *
 * @throws ConfigError if `options` is invalid.
 * @example
 * ```ts
 * import { sqliteSink } from 'millrace/loader/sqlite'
 *
 * const sink = sqliteSink<string, number>({
 *   path: 'shop.sqlite',
 *   table: 'payments',
 *   columns: ['account', 'cents'],
 *   toRows: ({ key, value }) => ({ account: key, cents: value }),
 * })
 * ```
 */
export function sqliteSink<K = any, V = any>(options: SqliteSinkOptions<K, V>): Sink<K, V> {
  return createTableSink(
    options,
    { path: Rules.required(Rules.text) },
    (shape) => new SqliteStorage(options.path, shape),
  )
}
