import { isDeepStrictEqual } from 'node:util'
import type { SchemaChange } from '#common'

/** The schema in a JSON serde's description: the JSON Schemas of its validator's input and output. */
export interface JsonShape {
  readonly input: unknown
  readonly output: unknown
}

/** Why a value of one schema may be invalid under another. `isCertain` is false if that is undecidable here. */
interface Incompatibility {
  readonly reason: string
  readonly isCertain: boolean
}

type Schema = Record<string, any>
type Finding = Incompatibility | undefined

const MAX_STEPS = 100_000
const ANNOTATIONS =
  /^(\$schema|\$id|\$defs|\$comment|id|definitions|title|description|default|examples|deprecated|readOnly|writeOnly)$/
const STRUCTURE =
  /^(type|const|enum|properties|required|additionalProperties|items|(min|max)(imum|Length|Items)|exclusiveM(in|ax)imum)$/

const createCertainFinding = (reason: string): Incompatibility => ({ reason, isCertain: true })
const createUncertainFinding = (reason: string): Incompatibility => ({ reason, isCertain: false })
const findMostSevere = (findings: readonly Finding[]): Finding =>
  findings.find((item) => item?.isCertain) ?? findings.find(Boolean)
const getRuleKeywords = (schema: Schema): string[] =>
  Object.keys(schema).filter((keyword) => !ANNOTATIONS.test(keyword))
const getOwnProperty = (object: Schema | undefined, key: string): any =>
  object && Object.hasOwn(object, key) ? object[key] : undefined

function resolveReference(schema: any, root: any): Schema | false {
  if (typeof schema !== 'object') return schema === false ? false : {}
  if (!/^#(\/|$)/.test(schema.$ref) || getRuleKeywords(schema).length > 1) return schema
  const steps: string[] = schema.$ref.split('/').slice(1)
  return steps.reduce((parent, step) => parent[step.replaceAll('~1', '/').replaceAll('~0', '~')], root)
}

/** Returns the alternatives of a schema that is only a type list, an `anyOf` or a `oneOf`. */
function getAlternatives(schema: Schema): unknown[] | undefined {
  if (Array.isArray(schema.type)) return schema.type.map((type) => ({ ...schema, type }))
  return getRuleKeywords(schema).length === 1 ? (schema.anyOf ?? schema.oneOf) : undefined
}

function getAllowedValues(schema: Schema): unknown[] | undefined {
  if ('const' in schema) return [schema.const]
  return schema.enum ?? (schema.type === 'boolean' ? [true, false] : schema.type === 'null' ? [null] : undefined)
}

/** The narrowest schema of one value. */
function createValueSchema(value: unknown): Schema {
  if (typeof value === 'string')
    return { const: value, type: 'string', minLength: value.length, maxLength: value.length }
  if (typeof value !== 'number') return { const: value, type: value === null ? 'null' : typeof value }
  return { const: value, type: Number.isInteger(value) ? 'integer' : 'number', minimum: value, maximum: value }
}

/** A lower bound, or with `sign` −1 an upper one, as a pair that sorts the stricter one last. */
function getBound(schema: Schema, inclusive: string, exclusive: string, sign: number): [number, number] {
  const [closed, open] = [inclusive, exclusive].map((keyword) => sign * (schema[keyword] ?? sign * -Infinity)) as [
    number,
    number,
  ]
  if (open < closed || open === -Infinity) return [closed, 0]
  return schema.type === 'integer' ? [Math.floor(open) + 1, 0] : [open, 1]
}

function compareBounds(oldSchema: Schema, newSchema: Schema, location: string): Finding {
  const bounds = [
    ['minimum', 'exclusiveMinimum', 1],
    ['maximum', 'exclusiveMaximum', -1],
    ...['Length', 'Items'].flatMap((suffix) => [[`min${suffix}`, '', 1] as const, [`max${suffix}`, '', -1] as const]),
  ] as const
  const tightened = bounds.find(([inclusive, exclusive, sign]) => {
    const [before, after] = [
      getBound({ minLength: 0, minItems: 0, ...oldSchema }, inclusive, exclusive, sign),
      getBound(newSchema, inclusive, exclusive, sign),
    ]
    return after[0] > before[0] || (after[0] === before[0] && after[1] > before[1])
  })
  return tightened && createCertainFinding(`${location} has a stricter ${tightened[0]}`)
}

/** Checks that every value of one JSON Schema is valid under another. Supports the keywords that validators emit. */
class Comparison {
  private readonly oldRoot: unknown
  private readonly newRoot: unknown
  private readonly open = new Map<Schema, Set<Schema>>()
  private remainingSteps = MAX_STEPS

  constructor(oldRoot: unknown, newRoot: unknown) {
    this.oldRoot = oldRoot
    this.newRoot = newRoot
  }

  compare(before: unknown, after: unknown, location: string): Finding {
    if (--this.remainingSteps < 0) return createUncertainFinding('the shapes are too large')
    const [oldSchema, newSchema] = [resolveReference(before, this.oldRoot), resolveReference(after, this.newRoot)]
    if (oldSchema === false) return undefined
    if (newSchema === false) return createCertainFinding(`${location} is no longer allowed`)
    // A pair that is already being compared counts as compatible, which terminates recursive schemas.
    const pairs = this.open.get(oldSchema) ?? new Set()
    if (pairs.has(newSchema) || getRuleKeywords(newSchema).length === 0) return undefined
    this.open.set(oldSchema, pairs.add(newSchema))
    const finding = this.compareAlternatives(oldSchema, newSchema, location)
    pairs.delete(newSchema)
    return finding
  }

  private compareAlternatives(oldSchema: Schema, newSchema: Schema, location: string): Finding {
    const isOneValue =
      'const' in oldSchema && 'type' in oldSchema && (oldSchema.minimum ?? oldSchema.minLength) !== undefined
    const values =
      isOneValue || ('const' in oldSchema && /^(null|boolean|object)$/.test(oldSchema.type))
        ? undefined
        : getAllowedValues(oldSchema)
    const written = getAlternatives(oldSchema) ?? values?.map(createValueSchema)
    if (written) return findMostSevere(written.map((item) => this.compare(item, newSchema, location)))
    const accepted = getAlternatives(newSchema)?.map((item) => this.compare(oldSchema, item, location))
    if (accepted === undefined) return this.compareRules(oldSchema, newSchema, location)
    if (accepted.includes(undefined)) return undefined
    return (
      accepted.find((item) => !item!.isCertain) ??
      createCertainFinding(accepted.map((item) => item!.reason).join(', or '))
    )
  }

  private compareRules(oldSchema: Schema, newSchema: Schema, location: string): Finding {
    if (oldSchema.type === undefined && newSchema.type !== undefined)
      return createUncertainFinding(`${location} had no type`)
    if (
      newSchema.type !== undefined &&
      newSchema.type !== oldSchema.type &&
      !(oldSchema.type === 'integer' && newSchema.type === 'number')
    ) {
      return createCertainFinding(`${location} changes from ${oldSchema.type} to ${newSchema.type}`)
    }
    const allowed = getAllowedValues(newSchema)
    if (allowed && !allowed.some((value) => 'const' in oldSchema && isDeepStrictEqual(value, oldSchema.const))) {
      return createCertainFinding(
        `${location} no longer allows ${'const' in oldSchema ? JSON.stringify(oldSchema.const) : `every ${oldSchema.type}`}`,
      )
    }
    // The target of a `$ref` may have changed even if the rule that contains it has not.
    const isUnchangedRule = (keyword: string): boolean =>
      isDeepStrictEqual(oldSchema[keyword], newSchema[keyword]) &&
      !JSON.stringify({ [keyword]: newSchema[keyword] }).includes('"$ref"')
    const changedKeyword = getRuleKeywords(newSchema).find(
      (keyword) => !STRUCTURE.test(keyword) && !isUnchangedRule(keyword),
    )
    return findMostSevere([
      changedKeyword === undefined
        ? undefined
        : createUncertainFinding(`${location} has a different ${changedKeyword}`),
      compareBounds(oldSchema, newSchema, location),
      oldSchema.type === 'array' ? this.compare(oldSchema.items, newSchema.items, `an item of ${location}`) : undefined,
      oldSchema.type === 'object' ? this.compareProperties(oldSchema, newSchema, location) : undefined,
    ])
  }

  private compareProperties(oldSchema: Schema, newSchema: Schema, location: string): Finding {
    const getPropertySchema = (parent: Schema, name: string): unknown =>
      getOwnProperty(parent.properties, name) ?? parent.additionalProperties
    const names = Object.keys({ ...oldSchema.properties, ...newSchema.properties })
    const missing = (newSchema.required ?? []).find((name: string) => !oldSchema.required?.includes(name))
    return findMostSevere([
      missing === undefined ? undefined : createCertainFinding(`${location}.${missing} is newly required`),
      ...names.map((name) =>
        this.compare(getPropertySchema(oldSchema, name), getPropertySchema(newSchema, name), `${location}.${name}`),
      ),
      this.compare(oldSchema.additionalProperties, newSchema.additionalProperties, `another property of ${location}`),
    ])
  }
}

/** Checks whether the input schema of `after` accepts every output of `before`, which is the stored data. */
export function compareJsonShapes(before: JsonShape, after: JsonShape): SchemaChange {
  try {
    const isUnchanged = isDeepStrictEqual(before.input, after.input)
    const incompatibility = isUnchanged
      ? undefined
      : new Comparison(before.output, after.input).compare(before.output, after.input, 'value')
    if (incompatibility === undefined)
      return { kind: isDeepStrictEqual(before.output, after.output) ? 'same-bytes' : 'readable' }
    if (incompatibility.isCertain) return { kind: 'unreadable', reason: incompatibility.reason }
    return { kind: 'unparsable', reason: `Check that it reads old data: ${incompatibility.reason}.` }
  } catch {
    return { kind: 'unparsable', reason: 'It is not the description of a JSON serde.' }
  }
}
