import { isDate } from 'node:util/types'
import { fitsFloat32 } from '#serdes/internal'
import { createChangedValueError, isRoundedByDouble, parseDecimal } from '../sql/decimals.ts'
import { splitArrayText } from './array-literal.ts'
import type { ColumnType } from './column-types.ts'

type RoundingTest = (value: unknown) => boolean

const MAX_NAME_BYTES = 63
const DEFAULT_TIME_PRECISION = 6
// Further digits of a double are the error of binary arithmetic, as in 0.1 + 0.2.
const RELIABLE_DIGITS = 15
const NONZERO_UTC_OFFSET = /:\d\d(\.\d+)?\s*[+-](?!00(:?00)?$)\d\d?(:?\d\d)?$/
const MAX_PRINTED_DIGITS = 100
const FRACTION_OF_SECOND = /\.(\d+)\s*(?:s|ago|$)/i
const DAY_MS = 86_400_000
const TIME_OF_DAY = /\d\d?:\d[\d:.]*/

function hasTimeOfDay(value: unknown): boolean {
  if (isDate(value)) return value.getTime() % DAY_MS !== 0
  return typeof value === 'string' && /[1-9]/.test(TIME_OF_DAY.exec(value)?.[0] ?? '')
}

function createScaleTest(scale: number): RoundingTest {
  return (value) => {
    const isFraction = typeof value === 'number' && !Number.isInteger(value)
    return (parseDecimal(isFraction ? value.toPrecision(RELIABLE_DIGITS) : String(value))?.scale ?? scale) > scale
  }
}

function createTimeTest(precision: number, ignoresOffset: boolean): RoundingTest {
  return (value) => {
    if (isDate(value)) return precision < 3 && value.getTime() % 10 ** (3 - precision) !== 0
    if (typeof value !== 'string') return false
    const fraction = /:\d\d\.(\d+)/.exec(value)?.[1] ?? ''
    return /[1-9]/.test(fraction.slice(precision)) || (ignoresOffset && NONZERO_UTC_OFFSET.test(value))
  }
}

function createIntervalTest(precision: number): RoundingTest {
  return (value) => /[1-9]/.test((FRACTION_OF_SECOND.exec(String(value))?.[1] ?? '').slice(precision))
}

/** A fraction in a number may be the result of arithmetic, but every digit of a text is significant. */
function isRoundedByReal(value: unknown): boolean {
  const decimal = typeof value === 'string' ? parseDecimal(value) : undefined
  if (decimal === undefined) return !fitsFloat32(Number(value))
  const stored = Math.fround(Number(value)).toPrecision(Math.min(decimal.digits.length, MAX_PRINTED_DIGITS))
  return parseDecimal(stored)?.digits !== decimal.digits
}

/** Tests for a property that the composite type lacks. A field that would be rounded throws with its own type. */
function createCompositeTest(fields: readonly ColumnType[]): RoundingTest {
  const checks = new Map(fields.map((field) => [field.name, createRoundingCheck(field)]))
  return (value) => {
    if (typeof value !== 'object') return false
    const entries = Object.entries(value!).filter(([, item]) => item !== undefined)
    for (const [name, item] of entries) checks.get(name)?.(item)
    return entries.some(([name]) => !checks.has(name))
  }
}

function createRoundingTest(column: ColumnType): RoundingTest | undefined {
  const { scalar_type: type, declared_type, fields, money_scale } = column
  if (fields) return createCompositeTest(fields)
  if (type === 'money') return createScaleTest(money_scale)
  const [, precision, scale] = /\((\d+)(?:,(-?\d+))?\)/.exec(declared_type) ?? []
  if (type === 'numeric' && scale !== undefined) return createScaleTest(Number(scale))
  if (type === 'double precision') return isRoundedByDouble
  if (type === 'real') return isRoundedByReal
  if (type === 'interval') return createIntervalTest(Number(precision ?? DEFAULT_TIME_PRECISION))
  if (type === 'date') return hasTimeOfDay
  if (type === 'name') return (value) => Buffer.byteLength(String(value)) > MAX_NAME_BYTES
  if (!/^time(stamp)? with/.test(type)) return undefined
  return createTimeTest(Number(precision ?? DEFAULT_TIME_PRECISION), type.includes('without'))
}

/** Returns a function that throws for a value that the server would round or truncate without an error, if `column` has any. */
export function createRoundingCheck(column: ColumnType): ((value: unknown) => void) | undefined {
  const isRounded = createRoundingTest(column)
  if (!isRounded) return undefined
  const checkValue = (value: unknown): void => {
    if (Array.isArray(value)) value.forEach(checkValue)
    else if (value !== null && value !== undefined && isRounded(value))
      throw createChangedValueError(column.declared_type)
  }
  if (!column.is_array) return checkValue
  return (value) => checkValue(typeof value === 'string' ? splitArrayText(value) : value)
}
