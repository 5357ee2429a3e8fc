import { createReadError, createSerdeConfigError, describeType } from '../errors.ts'
import type { JsonShape } from './compare.ts'

/** A validator that follows the Standard Schema convention, as Zod's, Valibot's and ArkType's do. */
export interface StandardSchema<T> {
  readonly '~standard': {
    readonly validate: (value: unknown) => unknown
    readonly types?: { readonly output: T } | undefined
  }
}

interface Issue {
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[]
  readonly expected?: unknown
  readonly code?: unknown
}

const MAX_REPORTED_ISSUES = 3

// A validator's message often quotes the value, so only the path and the rule are reported.
function summarizeIssue(issue: Issue): string {
  const path =
    issue.path?.map((step) => String(typeof step === 'object' ? step.key : step)).join('.') || 'the top level'
  if (typeof issue.expected === 'string') return `${path} (expected ${issue.expected})`
  return typeof issue.code === 'string' ? `${path} (${issue.code})` : path
}

type Container = Record<PropertyKey, any>

// From this magnitude, a number is printed with an exponent.
const MAX_PLAIN_NUMBER = 1e21

function isPlainInteger(value: unknown): value is number {
  return Number.isInteger(value) && Math.abs(value as number) < MAX_PLAIN_NUMBER
}

/** Converts an integer from a number to a bigint or back. Returns undefined unless both have the same JSON text. */
function toOtherIntegerType(value: unknown): number | bigint | undefined {
  if (isPlainInteger(value)) return BigInt(String(value))
  return typeof value === 'bigint' && String(Number(value)) === String(value) ? Number(value) : undefined
}

/** Converts each integer that `issues` refer to into the other type. Returns whether there was one. */
function convertRejectedIntegers(root: Container, issues: readonly Issue[]): boolean {
  // A value that breaks several rules has several issues, and must be converted only once.
  const convertedPaths = new Set<string>()
  for (const { path = [] } of issues) {
    const keys = [0, ...path.map((step) => (typeof step === 'object' ? step.key : step))]
    const pathText = JSON.stringify(keys.map(String))
    if (convertedPaths.has(pathText)) continue
    const key = keys.pop()!
    const parent = keys.reduce<Container | undefined>((container, step) => container?.[step], root)
    const converted = toOtherIntegerType(parent?.[key])
    if (converted === undefined || typeof parent !== 'object' || !Object.hasOwn(parent, key)) continue
    parent[key] = converted
    convertedPaths.add(pathText)
  }
  return convertedPaths.size > 0
}

function* iterateProperties(root: Container): Generator<[parent: Container, key: string]> {
  const containers = new Set([root])
  for (const parent of containers) {
    for (const key of Object.keys(parent)) {
      if (typeof parent[key] === 'object' && parent[key] !== null) containers.add(parent[key])
      else yield [parent, key]
    }
  }
}

/**
 * `BigInt(1234567890123456800)` ends in 768. Replaces each number that the validator converted in this way with the
 * bigint of its digits. Returns whether there was one.
 */
function convertCoercedIntegers(root: Container, output: unknown): boolean {
  const outputValues = new Set(iterateProperties([output]).map(([parent, key]) => parent[key]))
  let hasConverted = false
  for (const [parent, key] of iterateProperties(root)) {
    const value = parent[key]
    if (!isPlainInteger(value) || Number.isSafeInteger(value) || !outputValues.has(BigInt(value))) continue
    parent[key] = BigInt(String(value))
    hasConverted = true
  }
  return hasConverted
}

/**
 * Turns a Standard Schema into a function that returns its output or throws. JSON does not distinguish a bigint from a
 * number, so an integer is passed as a bigint where the schema needs one.
 */
export function createValidator<T>(schema: StandardSchema<T>): (parsed: unknown, hasLongNumber: boolean) => T {
  const standard = schema?.['~standard']
  if (typeof standard?.validate !== 'function') {
    throw createSerdeConfigError(
      `A JSON validator must be a Standard Schema, such as Zod's or Valibot's, not ${describeType(schema)}.`,
    )
  }
  const validate = (parsed: unknown): { value: T; issues?: readonly Issue[] } => {
    const result = standard.validate(parsed) as { value: T; issues?: readonly Issue[] } | Promise<unknown>
    if ('then' in result) {
      result.catch(() => {})
      throw createSerdeConfigError(
        'The JSON validator returned a promise. Serdes are synchronous: remove its async rules.',
      )
    }
    return result
  }
  const validateWithRetry = (root: unknown[]): ReturnType<typeof validate> => {
    const result = validate(root[0])
    if (!result.issues || !convertRejectedIntegers(root, result.issues)) return result
    const retryResult = validate(root[0])
    return retryResult.issues ? result : retryResult
  }
  return (parsed, hasLongNumber) => {
    const root = [parsed]
    let result = validateWithRetry(root)
    if (!result.issues && hasLongNumber && convertCoercedIntegers(root, result.value)) result = validateWithRetry(root)
    if (!result.issues) return result.value
    const suffix =
      result.issues.length > MAX_REPORTED_ISSUES ? ` and ${result.issues.length - MAX_REPORTED_ISSUES} more` : ''
    const summary = result.issues.slice(0, MAX_REPORTED_ISSUES).map(summarizeIssue).join(', ')
    throw createReadError('json', `the validator rejects ${summary}${suffix}`)
  }
}

/** The validator's JSON Schemas, if it follows the Standard JSON Schema convention too, as Zod's and ArkType's do. */
export function getJsonShape(schema: StandardSchema<unknown>): JsonShape | undefined {
  const converter = (schema['~standard'] as { jsonSchema?: Record<keyof JsonShape, (options: object) => unknown> })
    .jsonSchema
  // Zod would otherwise reject a whole schema that contains a date or a transform.
  const options = { target: 'draft-2020-12', libraryOptions: { unrepresentable: 'any' } }
  try {
    return (
      converter && JSON.parse(JSON.stringify({ input: converter.input(options), output: converter.output(options) }))
    )
  } catch {
    return undefined
  }
}
