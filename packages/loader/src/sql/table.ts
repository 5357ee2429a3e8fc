import { ConfigError, type Rule, Rules, type RulesOf } from '#common'
import { BatchingSink } from '../batching/batching-sink.ts'
import { checkOptions, SINK_RULES, type SinkOptions } from '../batching/options.ts'
import type { BatchStorage } from '../batching/storage.ts'
import { LoaderError, StorageError } from '../model/errors.ts'
import type { LoaderRecord, Sink } from '../model/sink.ts'
import type { Cell } from './cell.ts'

/**
 * The value of a column.
 *
 * - A string, number, bigint or boolean is stored unchanged. SQLite stores a boolean as 1 or 0, rejects NaN, and needs
 *   a `TEXT` column for long decimals.
 * - Null and undefined become NULL, which an `upsertBy` column does not allow.
 * - A `Uint8Array` becomes a BLOB or `bytea`, and a `Date` becomes ISO 8601 text in UTC.
 * - In a PostgreSQL array column, each element follows these rules, and nested arrays become dimensions. In `json[]`
 *   and `jsonb[]`, every element is a JSON value, including strings.
 * - In a column of a composite type, each property of an object goes into the field of the same name.
 * - Any other object or array becomes JSON text. There, a bigint keeps its digits, NaN and the infinities become
 *   `"NaN"`, `"Infinity"` and `"-Infinity"`, and bytes become `{"type":"Buffer","data":[…]}`.
 *
 * A record is bad if it has a value that cannot be stored without loss: a `Map`, a `Set`, an invalid `Date`, or a
 * string with an unpaired surrogate that has a column to itself.
 */
export type SqlValue = string | number | bigint | boolean | Uint8Array | Date | object | null | undefined

/** A value for each of the sink's columns. Other properties are ignored. */
export type SqlRow = Readonly<Record<string, SqlValue>>

/** The settings that the sinks for SQL tables share. */
export interface TableSinkOptions<K, V> extends SinkOptions<K, V> {
  /**
   * An existing table, unless `setup` creates it. Table and column names are always quoted, so they are case-sensitive.
   * Each can have at most 63 bytes.
   */
  readonly table: string
  /** The columns to fill. */
  readonly columns: readonly string[]
  /**
   * Returns the row or rows for a record, or none. For a tombstone under `upsertBy`, only the key columns are needed.
   */
  readonly toRows: (record: LoaderRecord<K, V>) => SqlRow | readonly SqlRow[] | null | undefined
  /**
   * The columns of a unique key. With it, a row replaces the one with its key, and a tombstone deletes the rows that
   * `toRows` returns. Without it, rows are inserted.
   */
  readonly upsertBy?: readonly string[] | undefined
  /** Your own SQL, run in a transaction at each start: `CREATE TABLE IF NOT EXISTS …`. */
  readonly setup?: string | undefined
  /**
   * The table that stores the positions. It is created if missing, and several loaders can share it. Default
   * `millrace_offsets`.
   */
  readonly offsetsTable?: string | undefined
  /**
   * Whether a column's type may round a value. Keys are then compared after rounding. By default, each of these makes a
   * bad record: 1.005 in `numeric(10,2)`, milliseconds in `timestamp(0)`, a large bigint in a floating-point column, a
   * UTC offset in `timestamp`, a time of day in `date` (for a `Date`, in UTC), and a property that a composite type
   * lacks.
   *
   * Three conversions are never checked: `real` rounds a fraction that is given as a number, an `interval` with a last
   * field such as `DAY` drops smaller units, and a composite value that is given as text is passed on unchanged.
   */
  readonly lossy?: boolean | undefined
}

/**
 * The concatenated rows of one record. A row's cells are in column order. With `upsertBy`, each row has a trailing
 * cell that is true for a deletion.
 */
export type Cells = Cell[]

/** The validated table and column names of a sink. */
export interface TableSchema {
  readonly table: string
  readonly columns: readonly string[]
  /** Empty for plain inserts. */
  readonly keys: readonly string[]
  /** The number of cells in a row. */
  readonly width: number
  readonly offsetsTable: string
  readonly setup: string | undefined
  readonly lossy: boolean
}

/** A batch storage for table rows. */
export interface TableStorage extends BatchStorage<Cells> {
  /** Encodes `value` for the type of its column. */
  toCell(value: SqlValue, columnIndex: number): Cell
}

const MAX_NAME_BYTES = 63
const MAX_COLUMNS = 1600

/** PostgreSQL would silently truncate a longer name. */
export const SQL_NAME_RULE: Rule = {
  expected: `a name of 1 to ${MAX_NAME_BYTES} bytes, without a NUL`,
  accepts: (value) =>
    typeof value === 'string' && value !== '' && !value.includes('\0') && Buffer.byteLength(value) <= MAX_NAME_BYTES,
}

const TABLE_RULES: RulesOf<TableSinkOptions<unknown, unknown>> = {
  ...SINK_RULES,
  table: Rules.required(SQL_NAME_RULE),
  columns: Rules.required(Rules.listOf(SQL_NAME_RULE)),
  toRows: Rules.required(Rules.callback),
  upsertBy: Rules.listOf(SQL_NAME_RULE),
  setup: Rules.text,
  offsetsTable: SQL_NAME_RULE,
  lossy: Rules.flag,
}

/** Quotes `name` as an SQL identifier. */
export function quoteIdentifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`
}

/** Builds the ON CONFLICT clause of an upsert, in syntax that PostgreSQL and SQLite share. */
export function buildOnConflictClause({ columns, keys }: TableSchema): string {
  const updates = columns
    .filter((name) => !keys.includes(name))
    .map((name) => `${quoteIdentifier(name)} = excluded.${quoteIdentifier(name)}`)
  const action = updates.length > 0 ? `UPDATE SET ${updates.join(', ')}` : 'NOTHING'
  return `ON CONFLICT (${keys.map(quoteIdentifier).join(', ')}) DO ${action}`
}

/** Creates the fatal error for a NOT NULL column that is not in `columns`. Skipping would drop every record. */
export function createUnmappedColumnError(column: string, cause: unknown): StorageError {
  const message = `The column "${column}" must not be NULL, and is not in "columns". Add it there, or give it a default.`
  return new StorageError('STORAGE_FAILED', 'fatal', message, { cause })
}

/** Validates `options`, including the database-specific `databaseRules`, and creates the sink. */
export function createTableSink<K, V>(
  options: TableSinkOptions<K, V>,
  databaseRules: Readonly<Record<string, Rule>>,
  createStorage: (shape: TableSchema) => TableStorage,
): Sink<K, V> {
  checkOptions(options, { ...TABLE_RULES, ...databaseRules })
  const { toRows, batch, retry, groupBy, wrap } = options
  const shape = resolveTableSchema(options)
  const storage = createStorage(shape)
  const isKey = shape.columns.map((column) => shape.keys.includes(column))
  const toItem = (record: LoaderRecord<K, V>): Cells | undefined => {
    const rows = toRows(record)
    if (rows === null || rows === undefined) return undefined
    const isDeletion = record.value === null && shape.keys.length > 0
    if (!Array.isArray(rows)) return toCells(rows as SqlRow, shape, storage, isKey, isDeletion)
    return rows.length === 0 ? undefined : rows.flatMap((row) => toCells(row, shape, storage, isKey, isDeletion))
  }
  return new BatchingSink({ storage, toItem, batch, retry, groupBy, wrap })
}

function resolveTableSchema<K, V>({
  table,
  columns,
  upsertBy = [],
  offsetsTable,
  setup,
  lossy = false,
}: TableSinkOptions<K, V>): TableSchema {
  if (new Set(columns).size < columns.length || columns.length > MAX_COLUMNS) {
    throw new ConfigError('INVALID_CONFIG', `"columns" must name each column once, and at most ${MAX_COLUMNS}.`)
  }
  const unknownKey = upsertBy.find((key) => !columns.includes(key))
  if (unknownKey)
    throw new ConfigError('INVALID_CONFIG', `"upsertBy" names "${unknownKey}", which is not in "columns".`)
  const keys = [...new Set(upsertBy)]
  const width = columns.length + (keys.length > 0 ? 1 : 0)
  return { table, columns: [...columns], keys, width, offsetsTable: offsetsTable ?? 'millrace_offsets', setup, lossy }
}

function toCells(
  row: SqlRow,
  { columns, keys, width }: TableSchema,
  storage: TableStorage,
  isKey: readonly boolean[],
  isDeletion: boolean,
): Cells {
  if (typeof row !== 'object' || row === null || row instanceof Promise) {
    throw new LoaderError('INVALID_ROW', '"toRows" must return an object for each row, and not a promise.')
  }
  const cells: Cells = new Array(width)
  for (let index = 0; index < columns.length; index++) {
    const column = columns[index]!
    const cell = isDeletion && !isKey[index] ? null : toCell(row, index, column, storage)
    // NULL equals nothing, so such a row could never be replaced or deleted.
    if (cell === null && isKey[index]) {
      throw new LoaderError('INVALID_ROW', `Column "${column}" is part of the key, so it cannot be null.`)
    }
    cells[index] = cell
  }
  if (keys.length > 0) cells[columns.length] = isDeletion
  return cells
}

function toCell(row: SqlRow, index: number, column: string, storage: TableStorage): Cell {
  const value = row[column]
  if (value === undefined && !(column in row)) {
    throw new LoaderError('INVALID_ROW', `Column "${column}" is missing from the row. Use null if it has no value.`)
  }
  try {
    return storage.toCell(value, index)
  } catch (cause) {
    if (!(cause instanceof LoaderError)) throw cause
    throw new LoaderError('INVALID_ROW', `Column "${column}" has an invalid value. ${cause.message}`, {
      cause: cause.cause,
    })
  }
}
