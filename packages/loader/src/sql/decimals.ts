import { LoaderError } from '../model/errors.ts'

const DECIMAL = /^\s*[+-]?(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?\s*$/i

/** The magnitude of a decimal number: `digits` times 10 to the power of `-scale`, without leading or trailing zeros. */
export interface Decimal {
  readonly digits: string
  readonly scale: number
}

/** Returns undefined unless `text` is a decimal number other than zero. */
export function parseDecimal(text: string): Decimal | undefined {
  const [, integerPart = '', fraction = '', exponent = '0'] = DECIMAL.exec(text) ?? []
  const allDigits = integerPart + fraction
  let end = allDigits.length
  while (allDigits[end - 1] === '0') end--
  if (end === 0) return undefined
  return { digits: allDigits.slice(0, end).replace(/^0+/, ''), scale: end - integerPart.length - Number(exponent) }
}

/** Whether a double would print the bigint or decimal text `value` with different digits. */
export function isRoundedByDouble(value: unknown): boolean {
  if (typeof value === 'bigint') return !Number.isFinite(Number(value)) || BigInt(Number(value)) !== value
  const decimal = typeof value === 'string' ? parseDecimal(value) : undefined
  if (decimal === undefined) return false
  const number = Number(value)
  const hasSameDigits = (text: string): boolean => parseDecimal(text)?.digits === decimal.digits
  // Other languages print every double with 17 digits.
  return !hasSameDigits(String(number)) && !hasSameDigits(number.toPrecision(17))
}

/** Creates the error for a value that a column of `type` would change. */
export function createChangedValueError(type: string): LoaderError {
  return new LoaderError(
    'INVALID_ROW',
    `The type ${type} would round or truncate it. Convert it in "toRows", change the column's type, or set "lossy".`,
  )
}
