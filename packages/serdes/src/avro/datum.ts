import avsc from 'avsc'
import { exactLong } from './exact-long.ts'
import type { AvroType } from './types.ts'

/** The datum of a map. It is encoded as an array of pairs, so keys such as `__proto__` need no special handling. */
export interface MapDatum {
  readonly entries: readonly { readonly key: string; readonly value: unknown }[]
}

/** Returns the datum of the enum symbol at `index`. */
export function toSymbolDatum(index: number): string {
  return `s${index}`
}

/** Wraps `datum` as a value of the union branch `branch`. */
export function toBranchDatum(branch: AvroType, datum: unknown): unknown {
  return branch.kind === 'null' ? null : { [branch.datumName]: datum }
}

// avsc rejects an empty enum or union, so each gets a placeholder member that schema resolution ignores.
function createDatumSchema(type: AvroType, defined: Set<AvroType>): unknown {
  const { kind, datumName: name } = type
  const convertInner = (innerType: AvroType): unknown => createDatumSchema(innerType, defined)
  if (kind === 'long') return exactLong
  if (kind === 'union') return type.branches.length === 0 ? ['null'] : type.branches.map(convertInner)
  if (kind === 'array') return { type: kind, items: convertInner(type.element!) }
  if (name === kind || defined.has(type)) return name
  defined.add(type)
  if (kind === 'fixed') return { type: kind, name, size: type.size }
  if (kind === 'enum') {
    const symbols = Array.from({ length: type.symbols.length || 1 }, (_, index) => toSymbolDatum(index))
    return { type: kind, name, symbols }
  }
  if (kind === 'record') {
    return {
      type: kind,
      name,
      fields: type.fields.map((field) => ({ name: field.datumName, type: convertInner(field.type) })),
    }
  }
  const pair = [
    { name: 'key', type: 'string' },
    { name: 'value', type: convertInner(type.element!) },
  ]
  const entries = { type: 'array', items: { type: 'record', name: `${name}Entry`, fields: pair } }
  return { type: 'record', name, fields: [{ name: 'entries', type: entries }] }
}

/**
 * Creates the avsc type for `type`. Its values are *datums*: every name is generated, every union is wrapped and
 * every long is exact. avsc compiles names into JavaScript, so the schema's names are never passed to it.
 */
export function createDatumCodec(type: AvroType): avsc.Type {
  return avsc.Type.forSchema(createDatumSchema(type, new Set()) as avsc.Schema, {
    wrapUnions: true,
    omitRecordMethods: true,
  })
}
