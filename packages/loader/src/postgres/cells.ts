import { isDate, isUint8Array } from 'node:util/types'
import { stringifyLossless } from '../model/json.ts'
import { type Cell, toPlainCell } from '../sql/cell.ts'
import { type ColumnType, isSentAsJson } from './column-types.ts'

const FLOAT_TYPES = ['real', 'double precision']
const JSON_TYPES = ['json', 'jsonb']

/** Returns the encoder for the values of `column`. Array elements are encoded like scalar values. */
export function createCellEncoder(column: ColumnType): (value: unknown) => Cell {
  const encodeScalar = createScalarEncoder(column)
  if (!isSentAsJson(column)) return encodeScalar
  const isComposite = column.category === 'C'
  // The server reads a JSON string as the text of a value of the element's or field's type.
  const formatScalar = (value: unknown): string | undefined => {
    const isNested = Array.isArray(value) || (isComposite && typeof value === 'object' && !isScalarObject(value))
    if (isNested || (isComposite && isJsonScalar(value))) return undefined
    const cell = encodeScalar(value)
    if (cell === null) return undefined
    return typeof cell === 'object' ? `\\x${cell.toString('hex')}` : String(cell)
  }
  return (value) => {
    if (value === null || value === undefined) return null
    // A string is either a JSON array or an array literal such as {1,2}.
    if (typeof value === 'string')
      return /^\s*["[]/.test(value) ? toPlainCell(value) : JSON.stringify(toPlainCell(value))
    const isRawJson = JSON_TYPES.includes(column.scalar_type) || (column.is_array && !Array.isArray(value))
    return stringifyLossless(value, isRawJson ? undefined : formatScalar)
  }
}

function isScalarObject(value: unknown): boolean {
  return isDate(value) || isUint8Array(value)
}

// A composite value may have a field of type json, in which 1 and "1" differ.
function isJsonScalar(value: unknown): boolean {
  return ['number', 'bigint', 'boolean', 'undefined'].includes(typeof value)
}

function createScalarEncoder({ category, scalar_type }: ColumnType): (value: unknown) => Cell {
  if (FLOAT_TYPES.includes(scalar_type)) return (value) => (Object.is(value, -0) ? '-0' : toPlainCell(value))
  if (category === 'D')
    return (value) => (isDate(value) ? formatWithEra(toPlainCell(value) as string, value) : toPlainCell(value))
  return toPlainCell
}

/** Converts the year to PostgreSQL's notation, which has no sign and no year 0. */
function formatWithEra(isoText: string, date: Date): string {
  const year = date.getUTCFullYear()
  if (year >= 1 && year <= 9999) return isoText
  const textAfterYear = isoText.slice(isoText.indexOf('-', 1))
  return year > 0 ? `${year}${textAfterYear}` : `${String(1 - year).padStart(4, '0')}${textAfterYear} BC`
}
