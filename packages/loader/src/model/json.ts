import { isDate, isUint8Array } from 'node:util/types'
import { LoaderError } from './errors.ts'

const MAX_DEPTH = 500
// Matches the output of JSON.stringify for NaN, a Map or Set, and a Uint8Array.
const LOSSY_JSON_PATTERN = /null|\{\}|\{"0":/

// Built-in types whose contents are not enumerable.
const OPAQUE_TYPES =
  /^((Weak)?(Map|Set)|Promise|RegExp|Error|(Shared)?ArrayBuffer|DataView|Blob|Headers|URLSearchParams)$/

function getTypeName(value: object): string {
  return Object.prototype.toString.call(value).slice('[object '.length, -1)
}

/** Creates the error for a value that cannot be stored without loss. */
export function createUnstorableError(description: string): LoaderError {
  return new LoaderError('INVALID_ROW', `${description} cannot be represented in SQL or JSON.`)
}

/** Throws if `value` would lose its contents by serializing to `{}` or null. */
export function assertSerializable(value: object): void {
  const typeName = getTypeName(value)
  if (OPAQUE_TYPES.test(typeName)) throw createUnstorableError(`A value of type ${typeName}`)
  if (isDate(value) && Number.isNaN(value.getTime())) throw createUnstorableError('An invalid Date')
}

/**
 * Serializes `value` to JSON without loss: a bigint keeps its digits, and NaN and the infinities are strings, as in
 * PostgreSQL. `replacer` may return a string to substitute for a value, at any depth.
 */
export function stringifyLossless(value: unknown, replacer?: (value: unknown) => string | undefined): string {
  const fastPathText = replacer ? undefined : tryNativeStringify(value)
  const text = fastPathText ?? stringifyValue(value, 0, replacer)
  if (text === undefined) throw createUnstorableError(`A ${typeof value}`)
  return text
}

function tryNativeStringify(value: unknown): string | undefined {
  try {
    const text = JSON.stringify(value)
    return LOSSY_JSON_PATTERN.test(text) && !isPlainJson(value, 0) ? undefined : text
  } catch {
    // `value` contains a bigint, or is invalid, which the slow path reports.
    return undefined
  }
}

function isPlainJson(value: any, depth: number): boolean {
  if (typeof value === 'number') return Number.isFinite(value)
  if (typeof value !== 'object' || value === null) return true
  if (depth > MAX_DEPTH || !/^(Object|Array)$/.test(getTypeName(value)) || value.toJSON) return false
  for (const item of Array.isArray(value) ? value : Object.values(value))
    if (!isPlainJson(item, depth + 1)) return false
  return true
}

function stringifyValue(
  input: any,
  depth: number,
  replacer?: (value: unknown) => string | undefined,
): string | undefined {
  const replacement = replacer?.(input)
  if (replacement !== undefined) return JSON.stringify(replacement)
  if (depth > MAX_DEPTH) throw createUnstorableError(`A value with a circular reference or a depth above ${MAX_DEPTH}`)
  if (typeof input === 'object' && input !== null && (!input.toJSON || isDate(input))) assertSerializable(input)
  const source = isUint8Array(input) ? Buffer.from(input) : input
  const value = typeof source?.toJSON === 'function' ? source.toJSON() : source
  if (typeof value === 'bigint') return String(value)
  if (typeof value === 'number' && !Number.isFinite(value)) return `"${value}"`
  if (typeof value !== 'object' || value === null) return JSON.stringify(value)
  if (Array.isArray(value))
    return `[${Array.from(value, (item) => stringifyValue(item, depth + 1, replacer) ?? 'null').join(',')}]`
  const members = Object.entries(value).flatMap(([name, item]) => {
    const text = stringifyValue(item, depth + 1, replacer)
    return text === undefined ? [] : `${JSON.stringify(name)}:${text}`
  })
  return `{${members.join(',')}}`
}
