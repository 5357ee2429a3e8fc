import { createSerdeConfigError } from '../errors.ts'
import type { JsonCodec } from './json-codec.ts'
import type { JsonOptions } from './json-text.ts'

const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown }

/** A reviver that sorts properties by name, and keeps the text of numbers, which may exceed a double's precision. */
function sortProperties(_name: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value === 'number') return rawJSON(context!.source!)
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value
  return Object.fromEntries(Object.entries(value).sort(([first], [second]) => (first < second ? -1 : 1)))
}

/** Returns the name in a JSON serde's description. Sorting changes the bytes, and therefore the name. */
export function getJsonSerdeName(baseName: string, { propertyOrder }: JsonOptions): string {
  return propertyOrder === 'sorted' ? `${baseName}-sorted` : baseName
}

/** Applies the option `propertyOrder` to a codec. With `hasValidator`, the text may have another order than the value. */
export function applyPropertyOrder<T>(
  { encode, decode }: JsonCodec<T>,
  { propertyOrder = 'consistent' }: JsonOptions,
  hasValidator: boolean,
): JsonCodec<T> {
  if (propertyOrder === 'any') return { encode, decode }
  if (propertyOrder !== 'consistent' && propertyOrder !== 'sorted')
    throw createSerdeConfigError("The option propertyOrder must be 'consistent', 'sorted' or 'any'.")
  const isSorted = propertyOrder === 'sorted'
  return {
    encode(value, context) {
      const text = isSorted
        ? JSON.stringify(JSON.parse(encode(value, context), sortProperties))
        : encode(value, context)
      // A sorted key is checked too, because the store may have unsorted keys.
      context?.onJsonKeyWritten?.(isSorted || hasValidator ? JSON.parse(text) : value)
      return text
    },
    decode(bytes, offset, context) {
      context?.onJsonKeyRead?.(JSON.parse(bytes.toString('utf8', offset)))
      return decode(bytes, offset)
    },
  }
}
