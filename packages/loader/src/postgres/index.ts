import { Rules } from '#common'
import type { Sink } from '../model/sink.ts'
import { createTableSink, SQL_NAME_RULE, type TableSinkOptions } from '../sql/table.ts'
import { PostgresStorage } from './storage.ts'

/** The settings of `postgresSink`. */
export interface PostgresSinkOptions<K, V> extends TableSinkOptions<K, V> {
  /** A `postgres://` URL, or the options of `pg`'s `Pool`. */
  readonly connection: string | object
  /** The schema of the table and of the offsets table. Default: by the search path. */
  readonly schema?: string | undefined
  /**
   * The timeout for connecting and for each statement, and the maximum time for which a stalled instance holds its
   * locks. Default 30,000.
   *
   * If a batch takes longer, the sink halves the size of this and later batches. It doubles the size again whenever a
   * batch takes less than a quarter of the timeout.
   */
  readonly timeoutMs?: number | undefined
}

const RULES = {
  connection: Rules.required(Rules.either(Rules.text, Rules.object)),
  schema: SQL_NAME_RULE,
  timeoutMs: Rules.integer(100, 3_600_000),
}

/**
 * Creates a sink that loads into a PostgreSQL table, and saves rows and positions in one transaction. Use each sink
 * with only one loader. It requires the package `pg`.
 *
 * - With `upsertBy`, only the last change of each key in a batch is applied, so triggers do not see the earlier ones.
 * - If a column's type changes, the sink stores the batch again with the new type. A change to or from an array or
 *   composite type needs a restart.
 *
 * @throws ConfigError if `options` is invalid.
 * @example
 * ```ts
 * import { postgresSink } from 'millrace/loader/postgres'
 *
 * const sink = postgresSink<string, number>({
 *   connection: 'postgres://localhost/shop',
 *   table: 'payments',
 *   columns: ['account', 'cents'],
 *   toRows: ({ key, value }) => ({ account: key, cents: value }),
 * })
 * ```
 */
export function postgresSink<K = any, V = any>(options: PostgresSinkOptions<K, V>): Sink<K, V> {
  return createTableSink(options, RULES, (shape) => {
    const { connection, schema, timeoutMs = 30_000 } = options
    return new PostgresStorage(shape, { connection, schema, timeoutMs })
  })
}
