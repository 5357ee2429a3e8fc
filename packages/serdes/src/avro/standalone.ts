import { stringifyWithBigints } from '../json/large-integers.ts'
import { SchemaSource } from '../schema-source.ts'
import { Definitions, getDefinedName, getInnerNamespace, mapInnerTypes } from './definitions.ts'
import type { AvroSchema } from './options.ts'
import { PRIMITIVE_KINDS, parseSchema } from './parse-schema.ts'

/** Returns `root` with each named type defined at its first occurrence and referenced by name afterwards. */
function inlineDefinitions(root: unknown, definitions: Definitions): unknown {
  const defined = new Set<string>()
  const inlineType = (json: any, namespace: string): unknown => {
    const declaredName = getDefinedName(json, namespace)
    const reference = typeof json === 'string' ? json : json.type
    const isReference = typeof json === 'string' || !['array', 'map', 'record', 'enum', 'fixed'].includes(reference)
    const canResolve = isReference && reference !== undefined && !PRIMITIVE_KINDS.has(reference)
    const name = declaredName ?? (canResolve ? definitions.resolve(reference, namespace) : undefined)
    if (name === undefined) return mapInnerTypes(json, (inner) => inlineType(inner, getInnerNamespace(json, namespace)))
    if (defined.has(name)) return declaredName === undefined ? json : name
    defined.add(name)
    const { json: definition, outerNamespace } = definitions.get(name)
    const definitionNamespace = getInnerNamespace(definition, outerNamespace)
    // An inlined definition must not inherit the namespace of its new enclosing type.
    const moved =
      getDefinedName(definition, namespace) === name ? definition : { ...definition, namespace: definitionNamespace }
    return mapInnerTypes(moved, (inner) => inlineType(inner, definitionNamespace))
  }
  return inlineType(root, '')
}

/** Returns self-contained strict JSON for `schema`. The text is unchanged unless named types must be inlined. */
export function getAvroSchemaText(schema: AvroSchema, references: readonly AvroSchema[] = []): string {
  parseSchema(schema, references)
  const { json, strictText } = new SchemaSource(schema)
  const definitions = new Definitions([...references.map((item) => new SchemaSource(item).json), json])
  const print = (value: unknown): string => stringifyWithBigints(value, (_, item) => item)
  const standalone = print(inlineDefinitions(json, definitions))
  return standalone === print(json) ? strictText : standalone
}
