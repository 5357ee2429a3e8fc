import type { Serde } from '#common'
import { isObject } from '#common'
import {
  createReadError,
  createSerdeConfigError,
  createTypeError,
  createWriteError,
  requireOptions,
} from '../errors.ts'
import { toJsonText } from '../json/json-text.ts'
import { toJsonValue } from './conversions.ts'
import { type Format, hasPrefix, type Message, parseJson } from './formats.ts'
import { type DebeziumOptions, RowReader } from './row-reader.ts'
import { createStrictPartialRows, listUnavailableColumns, partialRows, type Row } from './unavailable.ts'

/** A whole change event. */
export interface DebeziumChange<Row> {
  /** `snapshot` is a row that existed when the connector read the table. */
  readonly operation: 'snapshot' | 'create' | 'update' | 'delete' | 'truncate'
  /** The old row. Without `REPLICA IDENTITY FULL` it is null, or only its primary key is meaningful. */
  readonly before: { [Name in keyof Row]: Row[Name] | null } | null
  /** The new row, or null after a delete or a truncate. */
  readonly after: Row | null
  /** The connector's metadata, such as `table`, `txId`, `lsn` and the commit time `ts_ms`. */
  readonly source: Readonly<Record<string, any>>
  readonly transaction: Readonly<Record<string, any>> | null
  /** When the connector processed the event, in milliseconds since 1970. */
  readonly processedAtMs: number | null
}

/** Options of the serdes that return rows. */
export interface DebeziumRowOptions {
  /** A truncate does not name its rows, so by default it fails deserialization. `ignore` keeps the rows. */
  readonly truncates?: 'error' | 'ignore'
  /** By default a table fails on a TOAST column that it cannot fill from the previous row. `allow` stores undefined. */
  readonly unavailableValues?: 'error' | 'allow'
}

/** Options of the serdes that return keys. */
export interface DebeziumKeyOptions {
  /**
   * Declares that the JSON converter writes keys without the schema envelope, with their columns in the order of
   * `columns`. A query by key requires it. Any other key then fails deserialization. Default false.
   */
  readonly isPlainJson?: boolean
}

const OPTIONS = ['columns', 'addedColumns', 'unavailableValuePlaceholder']
const OPERATIONS = new Map<unknown, DebeziumChange<Row>['operation']>([
  ['r', 'snapshot'],
  ['c', 'create'],
  ['u', 'update'],
  ['d', 'delete'],
  ['t', 'truncate'],
])

// The serdes write converted values, as {"__millrace":VALUE,"unavailable":[NAME]}. The second property is optional.
const STORED_PREFIX = Buffer.from('{"__millrace":')

function encodeStored(value: Row, row: Row | null): Buffer {
  const unavailable = row && partialRows.isPartial(row) ? listUnavailableColumns(row) : undefined
  return Buffer.from(toJsonText({ __millrace: value, unavailable }))
}

function markUnavailable(row: Row, names: readonly string[] | undefined): Row {
  if (names) for (const name of names) row[name] = undefined
  return row
}

/** Checks a row that is to be written, and converts it to JSON values. */
function prepareRow(format: Format, reader: RowReader, row: unknown): Row {
  if (!isObject(row)) throw createTypeError(format.name, 'a row', row)
  const checked = reader.cast(row as Row, createWriteError)
  const missing = reader.columns?.find(({ name }) => !(name in row))
  if (missing) throw createWriteError(format.name, `column "${missing.name}" is missing`)
  return toJsonValue(checked) as Row
}

function createHooks(format: Format, suffix: string): Pick<Serde<any>, 'describe' | 'ready' | 'isAsymmetric'> {
  const { ready, name } = format
  return {
    isAsymmetric: true,
    describe: () => ({ name: name + suffix }),
    ...(ready && { ready: (bytes, context) => (hasPrefix(bytes, STORED_PREFIX) ? undefined : ready(bytes, context)) }),
  }
}

function getOperation(format: Format, { payload }: Message): DebeziumChange<Row>['operation'] {
  const operation = OPERATIONS.get(payload.op)
  if (operation && (operation === 'delete' || operation === 'truncate' || isObject(payload.after))) return operation
  const reason = 'they are not the change event of a row, with "op" and "after". Remove any transform that flattens it'
  throw createReadError(format.name, reason)
}

function readNewRow(reader: RowReader, { payload, conversions }: Message): Row {
  const row = reader.read(payload.after, conversions, false)
  if (!isObject(payload.before) || !partialRows.isPartial(row)) return row
  // An old row that holds only the primary key has null or an empty default, neither of which is a TOAST value.
  const before = reader.read(payload.before, conversions, true)
  for (const name of listUnavailableColumns(row))
    if (before[name] && before[name].length !== 0) row[name] = before[name]
  return row
}

/** Creates the serde that reads the new row of each change event, or null for a delete. */
export function createRowSerde(format: Format, options: DebeziumOptions & DebeziumRowOptions = {}): Serde<any> {
  requireOptions(options, [...OPTIONS, 'truncates', 'unavailableValues'], 'A Debezium serde')
  const { truncates = 'error', unavailableValues = 'error' } = options
  if (truncates !== 'error' && truncates !== 'ignore')
    throw createSerdeConfigError("The option truncates must be 'error' or 'ignore'.")
  if (unavailableValues !== 'error' && unavailableValues !== 'allow')
    throw createSerdeConfigError("The option unavailableValues must be 'error' or 'allow'.")
  const reader = new RowReader(format.name, options)
  return {
    ...createHooks(format, ''),
    partialValues: unavailableValues === 'allow' ? partialRows : createStrictPartialRows(format.name),
    serialize(value) {
      const row = prepareRow(format, reader, value)
      return encodeStored(row, row)
    },
    deserialize(bytes, context) {
      if (hasPrefix(bytes, STORED_PREFIX)) {
        const stored = parseJson(bytes, 0)
        return reader.cast(markUnavailable(stored.__millrace, stored.unavailable))
      }
      const message = format.read(bytes, context)
      if (message.payload === null) return null
      const operation = getOperation(format, message)
      if (operation === 'truncate' && truncates === 'error') {
        const hint = "Delete the rows instead, or set truncates to 'ignore' to keep them"
        throw createReadError(format.name, `they are a truncate, which does not name the rows to delete. ${hint}`)
      }
      return operation === 'delete' || operation === 'truncate' ? null : readNewRow(reader, message)
    },
  }
}

/** Creates the serde that reads whole change events. */
export function createChangeSerde(format: Format, options: DebeziumOptions = {}): Serde<any> {
  requireOptions(options, OPTIONS, 'A Debezium change serde')
  const reader = new RowReader(format.name, options)
  return {
    ...createHooks(format, '-change'),
    serialize(change) {
      if (!isObject(change)) throw createTypeError(format.name, 'a change', change)
      const [before, after] = [change.before, change.after].map((row) => (row ? prepareRow(format, reader, row) : null))
      return encodeStored({ ...change, before, after }, after!)
    },
    deserialize(bytes, context): DebeziumChange<Row> | null {
      if (hasPrefix(bytes, STORED_PREFIX)) {
        const { __millrace: change, unavailable } = parseJson(bytes, 0)
        const after = change.after && reader.cast(markUnavailable(change.after, unavailable))
        return { ...change, before: change.before && reader.cast(change.before), after }
      }
      const message = format.read(bytes, context)
      const { payload, conversions } = message
      if (payload === null) return null
      return {
        operation: getOperation(format, message),
        before: isObject(payload.before) ? reader.read(payload.before, conversions, true) : null,
        after: isObject(payload.after) ? readNewRow(reader, message) : null,
        source: toJsonValue(payload.source ?? {}) as Row,
        transaction: toJsonValue(payload.transaction ?? null) as Row | null,
        processedAtMs: toJsonValue(payload.ts_ms ?? null) as number | null,
      }
    },
  }
}

/** Creates the serde that reads a key as an object of the primary key's columns. */
export function createKeySerde(
  format: Format,
  options: Pick<DebeziumOptions, 'columns'> & DebeziumKeyOptions = {},
): Serde<any> {
  requireOptions(options, ['columns', 'isPlainJson'], 'A Debezium key serde')
  const reader = new RowReader(format.name, options)
  // Such a key has the bytes, and so the partition, that the JSON converter gives it without the envelope.
  const writesPlainJson = !format.ready && reader.columns?.every(({ convert }) => convert === undefined)
  const { isPlainJson = false } = options
  if (isPlainJson !== false && !(isPlainJson === true && writesPlainJson))
    throw createSerdeConfigError(
      'The option isPlainJson must be a boolean, and needs JSON and columns without a decimal, a date or a time.',
    )
  return {
    ...createHooks(format, '-key'),
    serialize(value, context) {
      if (context?.locatesInput && !isPlainJson) {
        const reason =
          "its partition depends on the converter's bytes. To query by key, re-key the table with tableBy, or set isPlainJson"
        throw createWriteError(format.name, reason)
      }
      const key = prepareRow(format, reader, value)
      if (writesPlainJson) return Buffer.from(toJsonText(key))
      const sortedKey = Object.fromEntries(Object.entries(key).sort(([a], [b]) => (a < b ? -1 : 1)))
      return encodeStored(sortedKey, null)
    },
    deserialize(bytes, context) {
      if (hasPrefix(bytes, STORED_PREFIX)) return reader.cast(parseJson(bytes, 0).__millrace)
      const { payload, conversions } = format.read(bytes, context)
      if (payload === null) return null
      if (!isObject(payload)) throw createReadError(format.name, 'they are not an object of key columns')
      // Without one of its columns, the key would merge distinct rows.
      const names = Object.keys(payload)
      if (reader.columns && names.length > reader.columns.length)
        throw createReadError(format.name, `they have ${names.length} key columns. Declare all of them in columns`)
      const key = reader.read(payload, conversions, false)
      if (isPlainJson && toJsonText(toJsonValue(key)) !== bytes.toString())
        throw createReadError(
          format.name,
          'they have an envelope or another column order. Reorder columns, or remove isPlainJson',
        )
      return key
    },
  }
}
