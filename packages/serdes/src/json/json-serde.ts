import type { Serde } from '#common'
import { lending, markZeroCopy } from '#common'
import { requireOptions } from '../errors.ts'
import { createJsonCodec } from './json-codec.ts'
import { JSON_OPTIONS, type JsonOptions } from './json-text.ts'
import { getJsonSerdeName } from './property-order.ts'
import { getJsonShape, type StandardSchema } from './validator.ts'

function isOptions(first: unknown): first is JsonOptions {
  return typeof first === 'object' && first !== null && JSON_OPTIONS.some((option) => option in first)
}

export function createJsonSerde<T = unknown>(
  schema?: StandardSchema<T> | JsonOptions,
  options: JsonOptions = {},
): Serde<T> {
  if (isOptions(schema)) return createJsonSerde(undefined, schema)
  requireOptions(options, JSON_OPTIONS, 'Serdes.json')
  const { encode, decode } = createJsonCodec(schema, options)
  return {
    serialize: lending((value, buffers, context) => buffers.encode(encode(value, context))),
    deserialize: markZeroCopy((bytes, context) => decode(bytes, 0, context)),
    describe() {
      const shape = schema && getJsonShape(schema)
      const name = getJsonSerdeName('json', options)
      return shape ? { name, schema: shape } : { name }
    },
  }
}
