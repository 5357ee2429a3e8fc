import { RecordHeaders } from '#common'

/** The binding's form of one header: an object with a single property. */
export type ClientHeader = Record<string, Buffer>

const EMPTY_BYTES = Buffer.alloc(8).subarray(0, 0)

/** The binding sends an empty buffer as null, unless it is a view of allocated memory (1.11.1, src/producer.cc). */
export function toClientBytes(bytes: Uint8Array | null): Buffer | null {
  return bytes !== null && bytes.length === 0 ? EMPTY_BYTES : (bytes as Buffer | null)
}

/** Converts the binding's headers, in which a null value has become empty bytes (1.11.1, src/common.cc). */
export function fromClientHeaders(headers: readonly ClientHeader[]): RecordHeaders {
  // The binding assigns each value by name, so that of a header named __proto__ becomes the prototype.
  return RecordHeaders.from(
    headers.map((header) => Object.entries(header)[0] ?? (['__proto__', Object.getPrototypeOf(header)] as const)),
  )
}

/** Converts headers without null values to the binding's format. */
export function toClientHeaders(headers: RecordHeaders): ClientHeader[] | undefined {
  if (headers.size === 0) return undefined
  return headers.toArray().map(({ key, value }) => ({ [key]: toClientBytes(value)! }))
}
