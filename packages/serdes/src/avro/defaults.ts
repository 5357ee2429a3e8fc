import { createDatumCodec, type MapDatum, toBranchDatum, toSymbolDatum } from './datum.ts'
import { isLong } from './exact-long.ts'
import type { AvroField, AvroType } from './types.ts'

// A record's default includes the defaults of its omitted fields, which may expand infinitely in a recursive type.
const MAX_NODES = 100_000
const MAX_NESTING = 100

const isObject = (json: unknown): json is Record<string, unknown> =>
  typeof json === 'object' && json !== null && !Array.isArray(json)

function parseLong(json: unknown): unknown {
  if (isLong(json)) return json
  // Java's Long.MAX_VALUE and Long.MIN_VALUE, as JavaScript numbers.
  if (json === 2 ** 63 || json === -(2 ** 63)) return json > 0 ? 2n ** 63n - 1n : -(2n ** 63n)
  // Beyond 2^53, uses the number's decimal string, which equals the digits in the schema text.
  return Number.isInteger(json) && Math.abs(json as number) < 2 ** 63 ? BigInt(`${json}`) : undefined
}

// JSON has no NaN or infinity, so Java writes them as strings and accepts any number as a string.
function parseFloatValue(json: unknown): number | undefined {
  if (typeof json === 'number' || typeof json === 'bigint' || json === 'NaN') return Number(json)
  return typeof json === 'string' && json.trim() !== '' && !Number.isNaN(Number(json)) ? Number(json) : undefined
}

/** Converts default values to datums. Each method returns `undefined` if `json` does not match `type`. */
class DefaultReader {
  private remainingNodes = MAX_NODES

  readDatum(type: AvroType, json: unknown, depth: number): unknown {
    if (json === undefined || depth > MAX_NESTING || --this.remainingNodes < 0) return undefined
    switch (type.kind) {
      case 'null':
        return json === null ? null : undefined
      case 'boolean':
      case 'string':
        return typeof json === type.kind ? json : undefined
      case 'int':
        return typeof json === 'number' && json === (json | 0) ? json : undefined
      case 'long':
        return parseLong(json)
      case 'float':
      case 'double':
        return parseFloatValue(json)
      case 'bytes':
      case 'fixed':
        // Java pads or truncates the string to the size of a fixed.
        return typeof json === 'string' ? Buffer.concat([Buffer.from(json, 'latin1')], type.size) : undefined
      case 'enum':
        return type.symbols.includes(json as string) ? toSymbolDatum(type.symbols.indexOf(json as string)) : undefined
      case 'array':
        return Array.isArray(json) ? this.readItems(type.element!, json, depth) : undefined
      case 'map':
        return isObject(json) ? this.readMap(type.element!, json, depth) : undefined
      case 'record':
        return isObject(json) ? this.readRecord(type, json, depth) : undefined
      default:
        return this.readUnion(type, json, depth)
    }
  }

  private readItems(type: AvroType, json: readonly unknown[], depth: number): unknown[] | undefined {
    const items = json.map((item) => this.readDatum(type, item, depth + 1))
    return items.includes(undefined) ? undefined : items
  }

  private readMap(type: AvroType, json: Record<string, unknown>, depth: number): MapDatum | undefined {
    const values = this.readItems(type, Object.values(json), depth)
    return values && { entries: Object.keys(json).map((key, index) => ({ key, value: values[index] })) }
  }

  private readRecord(type: AvroType, json: Record<string, unknown>, depth: number): object | undefined {
    const datum: Record<string, unknown> = {}
    for (const field of type.fields) {
      const fieldJson = Object.hasOwn(json, field.name) ? json[field.name] : field.defaultJson
      datum[field.datumName] = this.readDatum(field.type, fieldJson, depth + 1)
      if (datum[field.datumName] === undefined) return undefined
    }
    return datum
  }

  private readUnion({ branches }: AvroType, json: unknown, depth: number): unknown {
    // Text such as "1" belongs to a later string branch rather than to a double.
    const isFallback = ({ kind }: AvroType): boolean => typeof json === 'string' && /^(float|double)$/.test(kind)
    for (const branch of branches.toSorted((a, b) => Number(isFallback(a)) - Number(isFallback(b)))) {
      const datum = this.readDatum(branch, json, depth)
      if (datum !== undefined) return toBranchDatum(branch, datum)
    }
    return undefined
  }
}

/** Returns a new datum of the field's default, or `undefined` if it is invalid. Unions use the first match. */
export function createDefaultDatum({ type, defaultJson }: AvroField): unknown {
  return new DefaultReader().readDatum(type, defaultJson, 0)
}

/** Returns a function that encodes the field's default on its first call, or `undefined` if the default is invalid. */
export function createDefaultEncoder(field: AvroField): (() => Buffer) | undefined {
  const datum = createDefaultDatum(field)
  let bytes: Buffer | undefined
  return datum === undefined ? undefined : () => (bytes ??= createDatumCodec(field.type).toBuffer(datum))
}
