import { SchemaMismatchError } from '../avro/mismatch.ts'
import { createSerdeConfigError } from '../errors.ts'
import {
  type Conversion,
  convertDate,
  convertDecimal,
  convertVariableDecimal,
  createArrayConversion,
  createMismatchError,
  createTimeConversion,
  createTimestampConversion,
  toBigint,
} from './conversions.ts'

type TimeUnit = 'millis' | 'micros' | 'nanos'
type TextType = 'string' | 'date' | 'decimal' | `decimal(${number})` | `time-${TimeUnit}` | `timestamp-${TimeUnit}`
type ScalarType = TextType | 'integer' | 'bigint' | 'double' | 'boolean' | 'unknown'

/** The type of a column. The suffix `[]` declares an array, and `?` allows null. */
export type DebeziumColumnType = `${ScalarType}${'' | '[]'}${'' | '?'}`

/** The types of the columns to read, by name. */
export type DebeziumColumns = Readonly<Record<string, DebeziumColumnType>>

type ColumnValue<Type> = Type extends `${infer Inner}?`
  ? ColumnValue<Inner> | null
  : Type extends `${infer Item}[]`
    ? (ColumnValue<Item> | null)[]
    : Type extends TextType
      ? string
      : Type extends 'integer' | 'double'
        ? number
        : Type extends 'bigint'
          ? bigint
          : Type extends 'boolean'
            ? boolean
            : unknown

/** The row that `Columns` declares. */
export type DebeziumRow<Columns extends DebeziumColumns> = {
  -readonly [Name in keyof Columns]: ColumnValue<Columns[Name]>
}

/** A parsed column declaration. */
export interface Column {
  readonly name: string
  readonly isNullable: boolean
  /** Converts a raw value that has no schema. Undefined if the type needs no conversion. */
  readonly convert: Conversion | undefined
  /** Checks a converted value, and returns it with the declared JavaScript type. */
  readonly cast: Conversion
}

function createTypeCheck(type: 'string' | 'boolean'): Conversion {
  return (value) => {
    if (typeof value !== type) throw createMismatchError(`a ${type}`, value)
    return value
  }
}

const checkString = createTypeCheck('string')
const convertMillis = createTimestampConversion(3)

const CASTS: Readonly<Record<string, Conversion>> = {
  string: checkString,
  boolean: createTypeCheck('boolean'),
  bigint: toBigint,
  unknown: (value) => value,
  integer(value) {
    if (Number.isSafeInteger(value)) return value
    const integer = Number(toBigint(value))
    if (Number.isSafeInteger(integer)) return integer
    throw new SchemaMismatchError("is outside ±(2^53 − 1). Declare it as 'bigint'")
  },
  double(value) {
    if (typeof value === 'number' || typeof value === 'bigint' || /^(NaN|-?Infinity)$/.test(value)) return Number(value)
    throw createMismatchError('a number', value)
  },
}

const CONVERSIONS: Readonly<Record<string, Conversion>> = {
  date: convertDate,
  decimal: convertVariableDecimal,
  'time-millis': createTimeConversion(3),
  'time-micros': createTimeConversion(6),
  'time-nanos': createTimeConversion(9),
  'timestamp-micros': createTimestampConversion(6),
  'timestamp-nanos': createTimestampConversion(9),
  'timestamp-millis'(raw) {
    const text = convertMillis(raw)
    if (text.startsWith('+')) throw new SchemaMismatchError("is after the year 9999. Declare it as 'timestamp-micros'")
    return text
  },
}

/** Parses the option `columns`. */
export function parseColumns(columns: DebeziumColumns): Column[] {
  const entries = Object.entries(columns ?? {})
  if (entries.length === 0) throw createSerdeConfigError('The option columns must map at least one name to a type.')
  return entries.map(([name, declaration]) => {
    const [, type = '', scale, arraySuffix, nullSuffix] =
      /^([a-z-]+)(?:(?<=^decimal)\((-?\d+)\))?(\[\])?(\?)?$/.exec(declaration) ?? []
    const isConverted = Object.hasOwn(CONVERSIONS, type)
    if (name === '__proto__' || (!isConverted && !Object.hasOwn(CASTS, type))) {
      const types = [...Object.keys(CASTS), 'decimal(SCALE)', ...Object.keys(CONVERSIONS)].join(', ')
      throw createSerdeConfigError(`Column "${name}" has an invalid name or type. The types are ${types}.`)
    }
    const wrap = arraySuffix ? createArrayConversion : (conversion: Conversion): Conversion => conversion
    const convert: Conversion = scale === undefined ? CONVERSIONS[type]! : (raw) => convertDecimal(raw, Number(scale))
    return {
      name,
      isNullable: nullSuffix !== undefined,
      convert: isConverted ? wrap(convert) : undefined,
      cast: wrap(isConverted ? checkString : CASTS[type]!),
    }
  })
}
