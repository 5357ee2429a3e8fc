import { isDate } from 'node:util/types'
import { SchemaMismatchError } from './mismatch.ts'
import type { AvroLogicalType, AvroValueOptions } from './options.ts'
import type { AvroType } from './types.ts'

const DAY_MS = 86_400_000
const DECIMAL = /^(-?)(\d+)(?:\.(\d+))?$/
// Converting a very large integer to digits is slow, and real decimals are smaller than this.
const MAX_DECIMAL_BYTES = 1024

/** Throws if `timeMs` is outside the range of a Date. */
export function toDate(timeMs: number): Date {
  const date = new Date(timeMs)
  if (Number.isNaN(date.getTime()))
    throw new SchemaMismatchError('is outside the range of a Date; set logicalTypes to false')
  return date
}

/** Formats days since 1970 as `YYYY-MM-DD`. */
export function formatDay(days: number): string {
  return toDate(days * DAY_MS)
    .toISOString()
    .split('T')[0]!
}

const date: AvroLogicalType = {
  read: formatDay,
  write(value: unknown): number {
    const days = typeof value === 'string' ? Date.parse(`${value}T00:00:00Z`) / DAY_MS : Number.NaN
    // Date.parse rolls the 30th of February over into March.
    if (Number.isNaN(days) || formatDay(days) !== value)
      throw new SchemaMismatchError('must be a date written as YYYY-MM-DD')
    return days
  },
}

const timestampMillis: AvroLogicalType = {
  read: (value: number | bigint) => toDate(Number(value)),
  write: (value: unknown) => (isDate(value) ? value.getTime() : value),
}

/** Formats an unscaled two's complement integer as a decimal. */
export function formatDecimal(bytes: Buffer, scale: number): string {
  if (bytes.length === 0 || bytes.length > MAX_DECIMAL_BYTES) {
    throw new SchemaMismatchError(`is a decimal of ${bytes.length} bytes, but must have 1 to ${MAX_DECIMAL_BYTES}`)
  }
  const unscaled = BigInt.asIntN(bytes.length * 8, BigInt(`0x${bytes.toString('hex')}`))
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0')
  const text = scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`
  return unscaled < 0n ? `-${text}` : text
}

const decimal: AvroLogicalType = {
  read: (bytes: Buffer, { scale = 0 }) => formatDecimal(bytes, scale),
  write(value: unknown, { scale = 0, precision, type, size }): Buffer {
    const [, sign, integerPart, fraction = ''] = (typeof value === 'string' && DECIMAL.exec(value)) || []
    if (integerPart === undefined)
      throw new SchemaMismatchError('must be a decimal written as a string, such as "-12.50"')
    if (/[^0]/.test(fraction.slice(scale)))
      throw new SchemaMismatchError(`has more than ${scale} digits after the point`)
    const digits = (integerPart + fraction.slice(0, scale).padEnd(scale, '0')).replace(/^0+(?=.)/, '')
    if (digits.length > precision) throw new SchemaMismatchError(`has more than ${precision} digits`)
    const unscaled = BigInt(sign + digits)
    let length = 1
    while (BigInt.asIntN(length * 8, unscaled) !== unscaled) length++
    if (type === 'fixed') length = Math.max(length, size)
    return Buffer.from(
      BigInt.asUintN(length * 8, unscaled)
        .toString(16)
        .padStart(length * 2, '0'),
      'hex',
    )
  },
}

// The specification says to ignore an annotation that is not valid.
function findBuiltInConversion(
  kind: string,
  { logicalType, precision, scale = 0 }: Record<string, any>,
): AvroLogicalType | undefined {
  if (logicalType === 'date' && kind === 'int') return date
  if (logicalType === 'timestamp-millis' && kind === 'long') return timestampMillis
  const isDecimal = logicalType === 'decimal' && (kind === 'bytes' || kind === 'fixed')
  return isDecimal && Number.isInteger(scale) && scale >= 0 && scale <= precision ? decimal : undefined
}

/** The conversion that applies to a type, if any. */
export function findConversion(type: AvroType, { logicalTypes }: AvroValueOptions): AvroLogicalType | undefined {
  const schema = type.annotated
  if (!schema || logicalTypes === false) return undefined
  if (logicalTypes && Object.hasOwn(logicalTypes, schema.logicalType)) return logicalTypes[schema.logicalType]
  return findBuiltInConversion(type.kind, schema)
}

/** Creates a function that applies `conversion` in `direction`. Its errors include `location`. */
export function createConverter(
  conversion: AvroLogicalType,
  direction: keyof AvroLogicalType,
  type: AvroType,
  location: string,
): (value: unknown) => unknown {
  const schema = type.annotated!
  return (value) => {
    try {
      return conversion[direction](value, schema)
    } catch (error) {
      if (error instanceof SchemaMismatchError) throw new SchemaMismatchError(`${location} ${error.message}`)
      throw new SchemaMismatchError(`the ${schema.logicalType} conversion threw at ${location}`, { cause: error })
    }
  }
}
