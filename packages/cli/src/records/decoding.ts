import { type Deserializer, getErrorMessage, RecordHeaders } from '#common'

const MAX_DEPTH = 64
// Without a timeout, a `ready` hook would retry indefinitely while its registry is unreachable.
const HOOK_TIMEOUT_MS = 10_000

/** A deserialized key or value, or its bytes in hex and the deserialization error. */
export type Decoded = { readonly data: unknown } | { readonly bytes: string; readonly cause: string }

/** Decodes either the keys or the values of one topic. */
export type Decoder = (bytes: Buffer | null, headers: RecordHeaders | undefined) => Promise<Decoded>

/** Creates a decoder. If `serde` has no `deserialize`, as for a sink's serializer, it returns the raw bytes. */
export function createDecoder(serde: object | undefined, topic: string, isKey: boolean, inStore = false): Decoder {
  const { deserialize, ready } = (serde ?? {}) as Partial<Deserializer<unknown>>
  let timeoutError: unknown
  return async (bytes, headers = RecordHeaders.empty) => {
    if (bytes === null) return { data: null }
    try {
      if (!deserialize) throw new Error('The topology has no deserializer for it.')
      const signal = ready && (timeoutError ? AbortSignal.abort(timeoutError) : AbortSignal.timeout(HOOK_TIMEOUT_MS))
      const context = { topic, isKey, headers, inStore, signal: signal! }
      await ready?.call(serde, bytes, context)?.catch((error) => {
        if (signal!.aborted) timeoutError ??= new Error(`The serde's ready() timed out after ${HOOK_TIMEOUT_MS} ms.`)
        throw timeoutError ?? error
      })
      return { data: toPlainData(deserialize.call(serde, bytes, context)) }
    } catch (error) {
      return { bytes: bytes.toString('hex'), cause: getErrorMessage(error) }
    }
  }
}

/** Converts `value` to JSON-compatible data, except that bigints remain. Bytes become `0x` and hex digits. */
export function toPlainData(value: unknown, depth = 0): unknown {
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value)
  if (typeof value !== 'object' || value === null) return value ?? null
  if (depth >= MAX_DEPTH) return '…'
  if (value instanceof Uint8Array) return `0x${Buffer.from(value).toString('hex')}`
  if (value instanceof Date) return value.toJSON()
  if (value instanceof RecordHeaders) return toHeaderPairs(value)
  if (Symbol.iterator in value)
    return Array.from(value as Iterable<unknown>, (element) => toPlainData(element, depth + 1))
  return Object.fromEntries(Object.entries(value).map(([name, element]) => [name, toPlainData(element, depth + 1)]))
}

/** Converts `headers` to pairs. A value becomes text if it is valid UTF-8, and otherwise hex. */
export function toHeaderPairs(headers: RecordHeaders | undefined): [string, unknown][] {
  const decodeHeaderValue = (value: Buffer): unknown =>
    Buffer.from(value.toString()).equals(value) ? value.toString() : toPlainData(value)
  return (headers?.toArray() ?? []).map(({ key, value }) => [key, value && decodeHeaderValue(value)])
}
