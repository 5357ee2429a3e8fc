import { getRedactedMessage, isObject, RecordHeaders } from '#common'
import { createJsonParser } from '#serdes/internal'
import { createUsageError } from '../errors.ts'
import { formatSuggestion, quoteName } from '../text-format.ts'

const HEX_PATTERN = /^0x(?:[\da-f]{2})*$/i

/** A parsed line. */
export type JsonObject = Readonly<Record<string, unknown>>

const parseJsonBytes = createJsonParser({})

/** Parses JSON without rounding: a large integer becomes a bigint, and a decimal with too many digits throws. */
export function parseExactJson(text: string): unknown {
  return parseJsonBytes(Buffer.from(text), 0)
}

/** Returns the bytes of `0x` and pairs of hex digits, or undefined for anything else. */
export function parseHex(text: unknown): Buffer | undefined {
  return typeof text === 'string' && HEX_PATTERN.test(text) ? Buffer.from(text.slice(2), 'hex') : undefined
}

/** The inverse of `parseHex`. */
export function formatHex(bytes: Buffer): string {
  return `0x${bytes.toString('hex')}`
}

/** Parses the `headers` of a line. */
export function parseHeaders(data: unknown = []): RecordHeaders {
  const createError = (): Error =>
    createUsageError('"headers" must be an array of [name, value], where value is text, null or {"bytes": "0x…"}.')
  if (!Array.isArray(data)) throw createError()
  return RecordHeaders.from(
    data.map((pair): [string, Buffer | string | null] => {
      if (!Array.isArray(pair) || pair.length !== 2 || typeof pair[0] !== 'string') throw createError()
      const value = isObject(pair[1]) ? parseHex(pair[1].bytes) : pair[1]
      if (value !== null && typeof value !== 'string' && !Buffer.isBuffer(value)) throw createError()
      return [pair[0], value]
    }),
  )
}

/** Like `parseHeaders`, but also accepts null, and an object that maps names to values. */
export function parseRecordHeaders(data: unknown): RecordHeaders {
  return parseHeaders(isObject(data) ? Object.entries(data) : (data ?? []))
}

/** Parses one line of JSON Lines, which may have only the properties in `propertyNames`. */
export function parseJsonObject(text: string, propertyNames: readonly string[]): JsonObject {
  let line: unknown
  try {
    line = parseExactJson(text)
  } catch (error) {
    const reason = /a number has|an integer has/.test(getRedactedMessage(error))
      ? 'A number has too many digits to be read exactly. Write it as a string.'
      : 'The line is not valid JSON. Each line must hold one complete object, such as {"key":"a","value":1}.'
    throw createUsageError(reason)
  }
  if (!isObject(line)) throw createUsageError('The line must be a JSON object, such as {"key":"a","value":1}.')
  const unknownName = Object.keys(line).find((name) => !propertyNames.includes(name))
  if (unknownName !== undefined)
    throw createUsageError(`Unknown property ${quoteName(unknownName)}.${formatSuggestion(unknownName, propertyNames)}`)
  return line
}
