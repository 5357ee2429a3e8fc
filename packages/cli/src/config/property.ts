import { type CommandError, createFileError } from '../errors.ts'

/** One raw setting of a file. */
export interface Entry {
  readonly line: number
  readonly key: string
  /** The value before variable substitution. */
  readonly text: string
}

/** One effective setting. */
export interface Property {
  readonly file: string
  readonly line: number
  /** The key as written in the file, including any framework prefix. */
  readonly key: string
  readonly text: string
  /** `text` after variable substitution. The getter throws if a variable is unset. */
  readonly value: string
}

/** Looks up a Kafka setting by name, and marks it as used. */
export type FindProperty = (name: string) => Property | undefined

/** Creates the error for an invalid setting. It omits the value, which may be a secret. */
export function createPropertyError(
  { file, line, key }: Pick<Property, 'file' | 'line' | 'key'>,
  problem: string,
): CommandError {
  return createFileError(file, line, `${key} ${problem}`)
}

/** Creates a property whose `value` getter calls `compute`. */
export function createLazyProperty(
  { file, line, key, text }: Omit<Property, 'value'>,
  computeValue: () => string,
): Property {
  return {
    file,
    line,
    key,
    text,
    get value(): string {
      return computeValue()
    },
  }
}

/** Parses the property's value as an integer. */
export function parseIntegerProperty(property: Property): number {
  if (/^[+-]?\d+$/.test(property.value)) return Math.min(Number(property.value), Number.MAX_SAFE_INTEGER)
  const hint = /\s[#!]/.test(property.value) ? ' A comment needs a line of its own.' : ''
  throw createPropertyError(property, `must be an integer, in digits only.${hint}`)
}

/** Splits `value` at commas and whitespace. */
export function parseList(value: string | undefined): string[] {
  return value?.split(/[\s,]+/).filter(Boolean) ?? []
}
