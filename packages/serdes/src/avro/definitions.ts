import type { ConfigError } from '#common'
import { createSerdeConfigError } from '../errors.ts'

const NAMED_KINDS = new Set(['record', 'error', 'enum', 'fixed'])
/** The maximum nesting depth of types in a schema. */
export const MAX_SCHEMA_DEPTH = 200

/** A named type's JSON, with the namespace of its enclosing type. */
export interface Definition {
  readonly json: any
  readonly outerNamespace: string
}

export function createSchemaError(reason: string): ConfigError {
  return createSerdeConfigError(`The Avro schema is not valid: ${reason}.`)
}

/** A type's name with its namespace, unless it has one already. A leading dot stands for no namespace. */
export function getFullName(name: string, namespace: string): string {
  return name.includes('.') || !namespace ? name.replace(/^\./, '') : `${namespace}.${name}`
}

/** The full name that this JSON defines, if it defines one. */
export function getDefinedName(json: any, outerNamespace: string): string | undefined {
  if (!NAMED_KINDS.has(json?.type) || typeof json.name !== 'string') return undefined
  return getFullName(json.name, typeof json.namespace === 'string' ? json.namespace : outerNamespace)
}

/** The namespace of the names inside this JSON. */
export function getInnerNamespace(json: any, outerNamespace: string): string {
  const name = getDefinedName(json, outerNamespace)
  if (name !== undefined) return name.slice(0, Math.max(0, name.lastIndexOf('.')))
  return NAMED_KINDS.has(json?.type) && typeof json.namespace === 'string' ? json.namespace : outerNamespace
}

/** A copy of a type's JSON, in which `replace` has been applied to each type directly inside it. */
export function mapInnerTypes(json: any, replace: (inner: any) => unknown): unknown {
  if (Array.isArray(json)) return json.map((branch) => replace(branch))
  if (json?.type === 'array') return { ...json, items: replace(json.items) }
  if (json?.type === 'map') return { ...json, values: replace(json.values) }
  if (!['record', 'error'].includes(json?.type) || !Array.isArray(json.fields)) return json
  return { ...json, fields: json.fields.map((field: any) => ({ ...field, type: replace(field?.type) })) }
}

/** The named types of a schema and of its references. A name may be used before its definition, as in Java. */
export class Definitions {
  private readonly byName = new Map<string, Definition>()

  constructor(schemas: readonly unknown[]) {
    for (const json of schemas) this.collect(json, '', 0)
  }

  /** Resolves `reference` to a full name. As in Java, tries `namespace` first and then the null namespace. */
  resolve(reference: string, namespace: string): string | undefined {
    return [getFullName(reference, namespace), reference].find((name) => this.byName.has(name))
  }

  /** The first definition of a full name. */
  get(name: string): Definition {
    return this.byName.get(name)!
  }

  private collect(json: unknown, outerNamespace: string, depth: number): void {
    if (depth > MAX_SCHEMA_DEPTH) throw createSchemaError(`it nests more than ${MAX_SCHEMA_DEPTH} types`)
    const name = getDefinedName(json, outerNamespace)
    if (name !== undefined && !this.byName.has(name)) this.byName.set(name, { json, outerNamespace })
    const namespace = getInnerNamespace(json, outerNamespace)
    mapInnerTypes(json, (inner) => this.collect(inner, namespace, depth + 1))
  }
}
