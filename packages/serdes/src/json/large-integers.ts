import { randomUUID } from 'node:crypto'

// Every integer of fewer digits is below 2^53, and so exact as a number.
const MIN_DIGITS = 16
/** The same limit as Jackson's. Converting a longer integer would block the task. */
export const MAX_INTEGER_DIGITS = 1000

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g
const PLAIN_DIGITS = /^-?\d+$/
const QUOTE = 0x22
const POINT = 0x2e
const ZERO = 0x30
const LARGE_EXPONENT = /\d[eE][+-]?\d\d\d+(?![\w"-])/
// Every double can be printed with this many significant digits.
const MAX_DECIMAL_DIGITS = 17
// The length of the longest number that JavaScript prints without an exponent.
const MAX_PRINTED_LENGTH = 24

// An inexact number passes through JSON.parse as a string with this prefix, which no input can contain.
const NUMBER_PREFIX = randomUUID()

function isDigit(byte: number): boolean {
  return (byte ^ 0x30) < 10
}

function isDigitOrPoint(byte: number): boolean {
  return isDigit(byte) || byte === POINT
}

/** Whether the digits and points from `first` to `end` may be a large integer or a long decimal. */
function isLongNumber(bytes: Uint8Array, first: number, end: number): boolean {
  if (bytes[first - 1] === QUOTE) return false
  let significantStart = first
  while (bytes[significantStart] === ZERO || bytes[significantStart] === POINT) significantStart++
  if (significantStart > first) return end - significantStart > MAX_DECIMAL_DIGITS || end - first > MAX_PRINTED_LENGTH
  if (end - first > MAX_DECIMAL_DIGITS + 1) return true
  for (let index = first; index < end; index++) if (bytes[index] === POINT) return false
  return true
}

/** A fast check without false negatives. Outside numbers it reads one byte in 16. */
export function mayContainLongNumber(bytes: Uint8Array, start: number): boolean {
  const { length } = bytes
  // `last` ends the earliest 16-byte range that could be one number. Another byte excludes every range containing it.
  for (let last = start + MIN_DIGITS - 1; last < length; last += MIN_DIGITS) {
    if (!isDigitOrPoint(bytes[last]!)) continue
    const before = last - MIN_DIGITS
    let index = last - 1
    while (index > before && isDigitOrPoint(bytes[index]!)) index--
    if (index > before) last = index
    else {
      while (last < length && isDigitOrPoint(bytes[last]!)) last++
      if (isLongNumber(bytes, before + 1, last)) return true
    }
  }
  return false
}

/** Whether `text` may have a short number that overflows or underflows. */
export function mayContainLargeExponent(text: string): boolean {
  return LARGE_EXPONENT.test(text)
}

/** Whether a number token is an integer in plain digits. */
export function isPlainInteger(token: string): boolean {
  return PLAIN_DIGITS.test(token)
}

function isInexactNumber(token: string): boolean {
  if (token.startsWith('"')) return false
  if (isPlainInteger(token)) return token.length >= MIN_DIGITS && String(Number(token)) !== token
  const digits = token.replace(/[eE].*|[-.]/g, '').replace(/^0+/, '')
  if (digits === '') return false
  const magnitude = Math.abs(Number(token))
  return magnitude === 0 || magnitude === Infinity || /[1-9]/.test(digits.slice(MAX_DECIMAL_DIGITS))
}

/**
 * Parses `text` again, and calls `convert` for each number token that a JavaScript number cannot represent.
 * `parsed` is the result of `JSON.parse(text)`, and is returned if there is no such token.
 */
export function reparseInexactNumbers(text: string, parsed: unknown, convert: (token: string) => unknown): unknown {
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    isInexactNumber(token) ? `"${NUMBER_PREFIX}${token}"` : token,
  )
  if (marked.length === text.length) return parsed
  const root = [JSON.parse(marked)]
  // A reviver has access to the source text, but it recurses, and so fails at a depth that JSON.parse reads.
  const pending: any[] = [root]
  for (let parent = pending.pop(); parent !== undefined; parent = pending.pop()) {
    for (const key of Object.keys(parent)) {
      const child = parent[key]
      if (typeof child === 'string' && child.startsWith(NUMBER_PREFIX))
        parent[key] = convert(child.slice(NUMBER_PREFIX.length))
      else if (typeof child === 'object' && child !== null) pending.push(child)
    }
  }
  return root[0]
}

/** As `JSON.stringify`, but writes each bigint that `replacer` returns in plain digits. */
export function stringifyWithBigints(value: unknown, replacer: (key: string, value: unknown) => unknown): string {
  return JSON.stringify(value, (key, original) => {
    const replaced = replacer(key, original)
    return typeof replaced === 'bigint' ? JSON.rawJSON(String(replaced)) : replaced
  })
}
