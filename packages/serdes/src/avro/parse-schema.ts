import { describeType } from '../errors.ts'
import { SchemaSource } from '../schema-source.ts'
import {
  createSchemaError,
  Definitions,
  getDefinedName,
  getFullName,
  getInnerNamespace,
  MAX_SCHEMA_DEPTH,
} from './definitions.ts'
import type { AvroSchema } from './options.ts'
import { type AvroField, type AvroType, getLogicalTypeSignature } from './types.ts'

export const PRIMITIVE_KINDS = new Set(['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'])
const COMPLEX_KINDS = new Set(['record', 'error', 'enum', 'fixed', 'array', 'map'])

type MutableAvroType = { -readonly [Member in keyof AvroType]: AvroType[Member] }

function filterStrings(json: unknown): string[] {
  return Array.isArray(json) ? json.filter((item) => typeof item === 'string') : []
}

function findDuplicate(names: readonly string[]): string | undefined {
  const seen = new Set<string>()
  return names.find((name) => seen.size === seen.add(name).size)
}

/** Returns the properties that determine a type's encoding and values. Nested named types appear by name. */
function summarizeType(type: AvroType): unknown {
  const summarizeInner = (item: AvroType): unknown => item.name ?? summarizeType(item)
  const fields = type.fields.map((field) => [field.name, summarizeInner(field.type)])
  const { kind, symbols, size, element, branches } = type
  return [
    kind,
    getLogicalTypeSignature(type),
    symbols,
    size,
    fields,
    branches.map(summarizeInner),
    element && summarizeInner(element),
  ]
}

/**
 * Validates only what encoding and decoding require. Registries contain schemas with names and defaults that the
 * specification forbids, because Java's serializers do not check them. avsc's parser would reject those schemas.
 */
class Parser {
  private readonly definitions: Definitions
  private readonly namedTypes = new Map<string, AvroType>()
  private readonly redefinitions: AvroType[] = []
  private typeCount = 0
  private depth = 0

  constructor(definitions: Definitions) {
    this.definitions = definitions
  }

  parseRoot(json: unknown): AvroType {
    const root = this.parse(json, '', 'the top level')
    for (const redefinition of this.redefinitions) {
      const first = this.getNamedType(redefinition.name!)
      if (JSON.stringify(summarizeType(redefinition)) !== JSON.stringify(summarizeType(first))) {
        throw createSchemaError(`${redefinition.name} is defined twice, in different ways`)
      }
    }
    return root
  }

  private parse(json: any, namespace: string, location: string): AvroType {
    if (Array.isArray(json)) return this.build('union', json, namespace, location)
    const kind = typeof json === 'string' ? json : json?.type
    if (typeof kind !== 'string')
      throw createSchemaError(`the type of ${location} must be a name, but is ${describeType(kind)}`)
    if (PRIMITIVE_KINDS.has(kind)) return this.build(kind, json, namespace, location)
    if (typeof json === 'string' || !COMPLEX_KINDS.has(kind)) {
      const referencedName = this.definitions.resolve(kind, namespace)
      if (referencedName === undefined) throw createSchemaError(`undefined type name: ${kind}, at ${location}`)
      return this.getNamedType(referencedName)
    }
    const name = getDefinedName(json, namespace)
    if (name === undefined) return this.build(kind, json, namespace, location)
    if (this.definitions.get(name).json !== json) this.redefinitions.push(this.build(kind, json, namespace, name))
    return this.getNamedType(name)
  }

  private getNamedType(name: string): AvroType {
    const { json, outerNamespace } = this.definitions.get(name)
    return this.namedTypes.get(name) ?? this.build(json.type, json, outerNamespace, name)
  }

  private build(writtenKind: string, json: any, outerNamespace: string, location: string): AvroType {
    if (++this.depth > MAX_SCHEMA_DEPTH) throw createSchemaError(`it nests more than ${MAX_SCHEMA_DEPTH} types`)
    const kind = writtenKind === 'error' ? 'record' : writtenKind
    const name = getDefinedName(json, outerNamespace)
    const namespace = getInnerNamespace(json, outerNamespace)
    const type: MutableAvroType = {
      kind,
      name,
      aliases: filterStrings(json.aliases).map((alias) => getFullName(alias, namespace)),
      branchName: name ?? writtenKind,
      datumName: PRIMITIVE_KINDS.has(kind) || kind === 'array' ? kind : `T${this.typeCount++}`,
      annotated: typeof json.logicalType === 'string' ? json : undefined,
      attributes: json,
      fields: [],
      branches: [],
      symbols: [],
    }
    // Registers the type before parsing its fields, because they may refer to it.
    if (name !== undefined && this.definitions.get(name).json === json) this.namedTypes.set(name, type)
    Object.assign(type, this.parseMembers(kind, json, namespace, location))
    this.depth--
    return type
  }

  private parseMembers(kind: string, json: any, namespace: string, location: string): Partial<AvroType> {
    switch (kind) {
      case 'record':
        return { fields: this.parseFields(json.fields, namespace, location) }
      case 'union':
        return { branches: this.parseBranches(json, namespace, location) }
      case 'array':
        return { element: this.parse(json.items, namespace, `the items of ${location}`) }
      case 'map':
        return { element: this.parse(json.values, namespace, `the values of ${location}`) }
      case 'enum': {
        const symbols = filterStrings(json.symbols)
        if (symbols.length !== json.symbols?.length) throw createSchemaError(`${location} needs an array of symbols`)
        return { symbols, defaultSymbol: symbols.find((symbol) => symbol === json.default) }
      }
      case 'fixed':
        if (json.size !== (Number(json.size) | 0) || json.size < 0)
          throw createSchemaError(`${location} needs a size in bytes`)
        return { size: json.size }
      default:
        return {}
    }
  }

  private parseFields(json: any, namespace: string, location: string): AvroField[] {
    if (!Array.isArray(json)) throw createSchemaError(`${location} needs an array of fields`)
    const fields = json.map((field, index): AvroField => {
      if (typeof field?.name !== 'string') throw createSchemaError(`field ${index + 1} of ${location} has no name`)
      const type = this.parse(field.type, namespace, `${location}.${field.name}`)
      const aliases = filterStrings(field.aliases)
      return { name: field.name, aliases, datumName: `f${index}`, type, defaultJson: field.default }
    })
    const duplicate = findDuplicate(fields.map((field) => field.name))
    if (duplicate !== undefined) throw createSchemaError(`${location} has two fields named ${duplicate}`)
    return fields
  }

  private parseBranches(json: unknown[], namespace: string, location: string): AvroType[] {
    const branches = json.map((branch) => this.parse(branch, namespace, location))
    if (branches.some(({ kind }) => kind === 'union'))
      throw createSchemaError(`${location} has a union directly in a union`)
    const duplicate = findDuplicate(branches.map((branch) => branch.branchName))
    if (duplicate !== undefined) throw createSchemaError(`the union at ${location} has ${duplicate} twice`)
    return branches
  }
}

/** Parses `schema`. `references` define the named types that it refers to without defining them. */
export function parseSchema(schema: AvroSchema, references: readonly AvroSchema[] = []): AvroType {
  const schemas = [...references, schema].map((item) => new SchemaSource(item).json)
  return new Parser(new Definitions(schemas)).parseRoot(schemas.at(-1))
}
