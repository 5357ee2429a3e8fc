// Converts the raw values of Kafka Connect's types, as either converter writes them, to exact JSON values.
import { formatDay, formatDecimal, toDate } from '../avro/logical-types.ts'
import { SchemaMismatchError } from '../avro/mismatch.ts'
import { describeType } from '../errors.ts'

/** Converts a raw value that is not null. Throws a `SchemaMismatchError`, whose message follows the column's name. */
export type Conversion = (raw: any) => unknown

const BASE64 = /^(?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/
const MAX_SCALE = 16_383

// The values that the PostgreSQL connector writes for 'infinity' and '-infinity'.
const INFINITE_TIMESTAMPS = new Map([
  [2n ** 63n - 1n, 'infinity'],
  [-(2n ** 63n), '-infinity'],
  [9_223_372_036_825_200_000n, 'infinity'],
  [-9_223_372_036_832_400_000n, '-infinity'],
])
const INFINITE_DATES = new Map([
  [2_146_033_979, 'infinity'],
  [-2_147_472_691, '-infinity'],
])

/** Creates the error for a value that is not of the `expected` type. */
export function createMismatchError(expected: string, raw: unknown): Error {
  return new SchemaMismatchError(`must be ${expected}, but is ${describeType(raw)}`)
}

/** Converts an integer exactly. The JSON parser returns an unsafe one as a number if that prints the same digits. */
export function toBigint(raw: unknown): bigint {
  if (typeof raw === 'bigint') return raw
  if (Number.isSafeInteger(raw)) return BigInt(raw as number)
  if (Number.isInteger(raw) && Math.abs(raw as number) < 1e21) return BigInt(String(raw))
  throw createMismatchError('an integer', raw)
}

/** Returns a number if it prints the same digits, and otherwise a bigint, as `Serdes.json` does. */
export function toInteger(raw: unknown): number | bigint {
  if (Number.isSafeInteger(raw)) return raw as number
  const integer = toBigint(raw)
  return String(Number(integer)) === String(integer) ? Number(integer) : integer
}

/** Converts Avro's bytes and non-finite numbers to what the JSON converter writes, at any depth. */
export function toJsonValue(raw: any): unknown {
  if (typeof raw === 'bigint') return toInteger(raw)
  if (typeof raw === 'number') return Number.isFinite(raw) ? raw : String(raw)
  if (typeof raw !== 'object' || raw === null) return raw
  if (Buffer.isBuffer(raw)) return raw.toString('base64')
  if (Array.isArray(raw)) return raw.map(toJsonValue)
  return Object.fromEntries(Object.entries(raw).map(([name, value]) => [name, toJsonValue(value)]))
}

/** Converts an unscaled two's complement integer to a decimal string. */
export function convertDecimal(raw: unknown, scale: number): string {
  if (!Number.isInteger(scale) || Math.abs(scale) > MAX_SCALE) throw new SchemaMismatchError('has no valid scale')
  if (!Buffer.isBuffer(raw) && !(typeof raw === 'string' && BASE64.test(raw)))
    throw new SchemaMismatchError(
      "is not a decimal in Base64. With decimal.handling.mode=string, declare it as 'string'. decimal.format must be BASE64",
    )
  const text = formatDecimal(typeof raw === 'string' ? Buffer.from(raw, 'base64') : raw, Math.max(0, scale))
  return scale < 0 && text !== '0' ? text + '0'.repeat(-scale) : text
}

/** Converts a decimal that carries its own scale. */
export function convertVariableDecimal(raw: any): string {
  if (typeof raw === 'object') return convertDecimal(raw.value, raw.scale)
  throw new SchemaMismatchError("has a fixed scale. Declare it, as in 'decimal(2)'")
}

/** Converts days since 1970 to `YYYY-MM-DD`. */
export function convertDate(raw: unknown): string {
  if (!Number.isInteger(raw)) throw createMismatchError('a number of days', raw)
  return INFINITE_DATES.get(raw as number) ?? formatDay(raw as number)
}

/** Creates the conversion of a time since 1970 to ISO 8601 without a zone. The unit is 10^-`digitCount` seconds. */
export function createTimestampConversion(digitCount: number): (raw: unknown) => string {
  const unitsPerSecond = 10n ** BigInt(digitCount)
  return (raw) => {
    const units = toBigint(raw)
    const infinity = INFINITE_TIMESTAMPS.get(units)
    if (infinity) return infinity
    const fraction = ((units % unitsPerSecond) + unitsPerSecond) % unitsPerSecond
    const date = toDate(Number((units - fraction) / unitsPerSecond) * 1000)
    return date.toISOString().slice(0, -4) + String(fraction).padStart(digitCount, '0')
  }
}

/** Creates the conversion of a time since midnight, up to `24:00:00`. The unit is 10^-`digitCount` seconds. */
export function createTimeConversion(digitCount: number): Conversion {
  const convertTimestamp = createTimestampConversion(digitCount)
  const unitsPerDay = 86_400 * 10 ** digitCount
  return (raw) => {
    if (raw < 0 || raw > unitsPerDay) throw new SchemaMismatchError('is not a time of day in this unit')
    const time = convertTimestamp(raw).slice('1970-01-01T'.length)
    return Number(raw) === unitsPerDay ? `24${time.slice(2)}` : time
  }
}

/** Creates the conversion of an array, whose null items are kept. */
export function createArrayConversion(convertItem: Conversion): Conversion {
  return (raw) => {
    if (!Array.isArray(raw)) throw createMismatchError('an array', raw)
    return raw.map((item) => (item === null ? null : convertItem(item)))
  }
}
