import { getRedactedMessage, SerdeError } from '#common'
import { createReadError, createSerdeConfigError, createWriteError, describeType } from '../errors.ts'
import { getFramingHint, isFramed } from '../framing.ts'
import { isLossy, isMalformedUtf8, type LossyOptions } from '../lossless.ts'
import {
  isPlainInteger,
  MAX_INTEGER_DIGITS,
  mayContainLargeExponent,
  mayContainLongNumber,
  reparseInexactNumbers,
  stringifyWithBigints,
} from './large-integers.ts'

/** Controls how JSON values are represented in JavaScript. */
export interface JsonOptions extends LossyOptions {
  /**
   * How to read an integer in plain digits that a JavaScript number would not print back exactly. `bigint`, the
   * default, returns a bigint, and `string` returns the digits. `error` fails deserialization, and `round` returns the
   * nearest number.
   */
  readonly largeIntegers?: 'bigint' | 'string' | 'error' | 'round'
  /**
   * How to read any other number that has more than 17 significant digits, or is outside the range of a double.
   * `error` fails deserialization, `string` returns its text, and `round` returns the nearest number. The default is
   * `error`, or `round` with `lossy` or `largeIntegers: 'round'`.
   */
  readonly longDecimals?: 'string' | 'error' | 'round'
  /**
   * The order in which properties are written. `consistent`, the default, keeps the object's order, and a store throws
   * `KEY_PROPERTY_ORDER` for a key whose order differs from that of the keys that the instance has written, or of the
   * first 100 rows of each local partition. `sorted` sorts by name, which changes the bytes of existing keys. `any`
   * disables the check.
   */
  readonly propertyOrder?: 'consistent' | 'sorted' | 'any'
}

/** The keys of `JsonOptions`. */
export const JSON_OPTIONS: readonly string[] = ['largeIntegers', 'longDecimals', 'propertyOrder', 'lossy']

const TOO_MANY_DIGITS = `an integer has more than ${MAX_INTEGER_DIGITS} digits`
const BIGINT_LIMIT = 10n ** BigInt(MAX_INTEGER_DIGITS)

const LARGE_INTEGER_READERS = {
  bigint(digits: string): bigint {
    if (digits.replace('-', '').length > MAX_INTEGER_DIGITS) throw createReadError('json', TOO_MANY_DIGITS)
    return BigInt(digits)
  },
  string: (digits: string): string => digits,
  error(): never {
    throw createReadError('json', "an integer is too large for a number; set largeIntegers to 'bigint' or 'string'")
  },
  round: Number,
}

const LONG_DECIMAL_READERS = {
  string: String,
  error(): never {
    const problem = 'a number has more than 17 significant digits, or is outside the range of a double'
    throw createReadError('json', `${problem}; set longDecimals to 'string' or 'round'`)
  },
  round: Number,
}

function rejectOversizedBigint(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint' && (value >= BIGINT_LIMIT || value <= -BIGINT_LIMIT))
    throw createWriteError('json', TOO_MANY_DIGITS)
  return value
}

function stringify(value: unknown): string | undefined {
  try {
    return JSON.stringify(value)
  } catch (error) {
    // A replacer slows down every value, so it is used only after a bigint has caused a failure.
    if (!/BigInt/.test((error as Error)?.message)) throw toWriteError(error)
  }
  try {
    return stringifyWithBigints(value, rejectOversizedBigint)
  } catch (error) {
    throw toWriteError(error)
  }
}

// A `toJSON` method or a getter can throw an error that quotes the value.
function toWriteError(error: unknown): Error {
  if (error instanceof SerdeError) return error
  if (error instanceof RangeError) return createWriteError('json', 'it is too large or nested too deeply')
  const isCircular = error instanceof TypeError && error.message.startsWith('Converting circular structure')
  return createWriteError('json', isCircular ? 'it is circular' : getRedactedMessage(error), error)
}

/** Serializes `value` as JSON, with bigints as plain digits. Throws if JSON cannot represent the value. */
export function toJsonText(value: unknown): string {
  const text = stringify(value)
  const isUnrepresentable =
    text === undefined ||
    (text.length === 4 && text === 'null' && value !== null) ||
    (text.length === 2 && (value instanceof Map || value instanceof Set || value instanceof Promise))
  if (isUnrepresentable) {
    throw createWriteError(
      'json',
      `JSON cannot represent ${typeof value === 'number' ? 'NaN or infinity' : describeType(value)}`,
    )
  }
  return text
}

function createParseError(bytes: Buffer, start: number, { message }: Error): Error {
  if (start === 0 && isFramed(bytes)) return createReadError('json', getFramingHint('json'))
  if (start === bytes.length) return createReadError('json', 'they are empty, which is not valid JSON')
  // V8's message may quote the record, so only its position is kept.
  const position = /(at position \d+)(?: \(line \d+ column \d+\))?$/.exec(message)?.[1]
  const location = message.startsWith('Unexpected end') ? 'they end too early' : position
  return createReadError('json', `they are not valid JSON${location ? ` (${location})` : ''}`)
}

/** A parser of the UTF-8 JSON that starts at `offset`, after a byte-order mark if there is one. */
export function createJsonParser(options: JsonOptions): (bytes: Buffer, offset: number) => unknown {
  const lossy = isLossy(options)
  const { largeIntegers = 'bigint', longDecimals = lossy || largeIntegers === 'round' ? 'round' : 'error' } = options
  if (!Object.hasOwn(LONG_DECIMAL_READERS, longDecimals)) {
    throw createSerdeConfigError("The option longDecimals must be 'string', 'error' or 'round'.")
  }
  if (!Object.hasOwn(LARGE_INTEGER_READERS, largeIntegers)) {
    throw createSerdeConfigError("The option largeIntegers must be 'bigint', 'string', 'error' or 'round'.")
  }
  const readNumber = (token: string): unknown =>
    (isPlainInteger(token) ? LARGE_INTEGER_READERS[largeIntegers] : LONG_DECIMAL_READERS[longDecimals])(token)
  const roundsAll = largeIntegers === 'round' && longDecimals === 'round'
  return (bytes, offset) => {
    const hasByteOrderMark = bytes[offset] === 0xef && bytes[offset + 1] === 0xbb && bytes[offset + 2] === 0xbf
    const start = hasByteOrderMark ? offset + 3 : offset
    let text: string
    let parsed: unknown
    try {
      text = start === 0 ? bytes.toString() : bytes.toString('utf8', start)
      parsed = JSON.parse(text)
    } catch (error) {
      throw createParseError(bytes, start, error as Error)
    }
    if (!lossy && isMalformedUtf8(text, bytes, start)) {
      throw createReadError('json', 'they are not valid UTF-8. Set lossy to true to read U+FFFD instead')
    }
    const mayBeInexact = !roundsAll && (mayContainLongNumber(bytes, start) || mayContainLargeExponent(text))
    return mayBeInexact ? reparseInexactNumbers(text, parsed, readNumber) : parsed
  }
}
