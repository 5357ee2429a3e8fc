import { SchemaMismatchError } from '../avro/mismatch.ts'
import { createReadError, createSerdeConfigError } from '../errors.ts'
import { type Column, type DebeziumColumns, parseColumns } from './columns.ts'
import type { ColumnConversions } from './connect-schema.ts'
import { createPlaceholderTest, type Row } from './unavailable.ts'

/** Options of every Debezium serde. */
export interface DebeziumOptions<Columns extends DebeziumColumns = DebeziumColumns> {
  /**
   * The columns to read, from which the row's type is inferred. JSON without the schema envelope requires them.
   * A record's own schema overrides a declared scale or unit. Default: all columns of the record's schema.
   */
  readonly columns?: Columns
  /** The declared columns that older records lack. They are read as null there, so their types must end in `?`. */
  readonly addedColumns?: readonly NoInfer<keyof Columns & string>[]
  /** The connector's `unavailable.value.placeholder`, if you have changed it. */
  readonly unavailableValuePlaceholder?: string
}

/** Converts the raw rows of Debezium's records. */
export class RowReader {
  readonly columns: readonly Column[] | undefined
  private readonly serdeName: string
  private readonly addedColumns: readonly string[]
  private readonly isPlaceholder: (raw: unknown) => boolean

  constructor(serdeName: string, options: DebeziumOptions) {
    const { columns, addedColumns = [], unavailableValuePlaceholder = '__debezium_unavailable_value' } = options
    this.serdeName = serdeName
    this.columns = columns === undefined ? undefined : parseColumns(columns)
    this.addedColumns = addedColumns
    if (!Array.isArray(addedColumns) || !addedColumns.every((name) => columns?.[name]?.endsWith('?')))
      throw createSerdeConfigError('The option addedColumns must list names in columns whose types end in "?".')
    if (typeof unavailableValuePlaceholder !== 'string' || unavailableValuePlaceholder === '')
      throw createSerdeConfigError('The option unavailableValuePlaceholder must be a non-empty string.')
    this.isPlaceholder = createPlaceholderTest(unavailableValuePlaceholder)
  }

  /** Converts `raw`. With `allowsNull`, any column may be null, as in an old row that has only its primary key. */
  read(raw: Row, conversions: ColumnConversions | undefined, allowsNull: boolean): Row {
    const row: Row = {}
    let name = ''
    try {
      if (this.columns) {
        for (const column of this.columns) {
          name = column.name
          row[name] = this.readColumn(
            column,
            raw[name],
            conversions ? conversions.get(name) : column.convert,
            allowsNull,
          )
        }
      } else if (conversions) {
        for (name of conversions.keys()) {
          const value = raw[name] ?? null
          if (name === '__proto__') throw new SchemaMismatchError('has a name that an object cannot hold')
          row[name] = value === null ? null : this.isPlaceholder(value) ? undefined : conversions.get(name)!(value)
        }
      } else {
        const reason = 'they have no schema envelope, so the scales and units are unknown. Set the option columns'
        throw createReadError(this.serdeName, reason)
      }
    } catch (error) {
      throw this.addColumnName(error, name)
    }
    return row
  }

  /** Checks a converted row, and returns its declared columns in their order. A missing column is unavailable. */
  cast(row: Row, createError = createReadError): Row {
    if (!this.columns) return row
    const result: Row = {}
    for (const { name, cast } of this.columns) {
      try {
        result[name] = row[name] === undefined || row[name] === null ? row[name] : cast(row[name])
      } catch (error) {
        throw this.addColumnName(error, name, createError)
      }
    }
    return result
  }

  private readColumn(column: Column, raw: unknown, convert: Column['convert'], allowsNull: boolean): unknown {
    if (raw === undefined && !this.addedColumns.includes(column.name))
      throw new SchemaMismatchError('is missing. If older records lack it, list it in addedColumns')
    if (raw === null || raw === undefined) {
      if (column.isNullable || allowsNull) return null
      throw new SchemaMismatchError('is null. To allow that, end its type in "?"')
    }
    return this.isPlaceholder(raw) ? undefined : column.cast(convert ? convert(raw) : raw)
  }

  private addColumnName(error: unknown, name: string, createError = createReadError): unknown {
    if (!(error instanceof SchemaMismatchError)) return error
    return createError(this.serdeName, `column "${name}" ${error.message.replace(/; set logicalTypes.*/, '')}`)
  }
}
