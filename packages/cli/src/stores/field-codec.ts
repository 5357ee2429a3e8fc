import { isDeepStrictEqual } from 'node:util'
import { RecordHeaders, type Serde, type SerdeContext } from '#common'
import { toJsonText } from '#serdes/internal'
import { parseExactJson, parseHex } from '../input/json-lines.ts'
import { toPlainData } from '../records/decoding.ts'

const ISO_TIME_PATTERN = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,3})?Z$/

function mapLeaves(data: unknown, convert: (leaf: unknown) => unknown): unknown {
  if (Array.isArray(data)) return data.map((element) => mapLeaves(element, convert))
  if (typeof data !== 'object' || data === null) return convert(data)
  return Object.fromEntries(Object.entries(data).map(([name, element]) => [name, mapLeaves(element, convert)]))
}

const reviveText = (leaf: unknown): unknown =>
  parseHex(leaf) ?? (typeof leaf === 'string' && ISO_TIME_PATTERN.test(leaf) ? new Date(leaf) : leaf)
const reviveInteger = (leaf: unknown): unknown => (Number.isSafeInteger(leaf) ? BigInt(leaf as number) : leaf)

/** The conversions that are tried in turn for a serde whose type has bytes, dates or bigints, which JSON lacks. */
const REVIVERS = [reviveText, reviveInteger, (leaf: unknown): unknown => reviveText(reviveInteger(leaf))]

/** Serializes parsed JSON. Throws the error for `data` if `serialize` rejects every revived form too. */
export function serializeJsonData<T>(data: unknown, serialize: (value: unknown) => T): T {
  try {
    return serialize(data)
  } catch (error) {
    for (const revive of REVIVERS) {
      try {
        return serialize(mapLeaves(data, revive))
      } catch {
        // The error for the unconverted data is the relevant one.
      }
    }
    throw error
  }
}

/** Converts either the keys or the values of one store between bytes and JSON data, with the application's serde. */
export class FieldCodec {
  private readonly serde: Serde<unknown>
  private readonly context: SerdeContext
  private readonly timeoutMs: number

  constructor(serde: Serde<unknown>, topic: string, isKey: boolean, timeoutMs: number) {
    this.serde = serde
    this.context = { topic, isKey, inStore: true, headers: RecordHeaders.empty }
    this.timeoutMs = timeoutMs
  }

  /** Call it before any other method. With `isReadOnly`, the serde registers no schema. */
  async prepare(isReadOnly: boolean): Promise<void> {
    await this.serde.prepare?.({ ...this.context, isReadOnly, signal: AbortSignal.timeout(this.timeoutMs) })
  }

  /** Serializes a value of the serde's own type. */
  serialize(value: unknown): Buffer {
    const bytes = value === null || value === undefined ? null : this.serde.serialize(value, this.context)
    if (bytes === null) throw new Error('It must not be null.')
    return Buffer.from(bytes)
  }

  /** Serializes parsed JSON. */
  serializeData(data: unknown): Buffer {
    return serializeJsonData(data, (value) => this.serialize(value))
  }

  /** Serializes a command-line argument: literal text for a string serde, and otherwise JSON or `0x` and hex digits. */
  serializeText(text: string): Buffer {
    if (this.serde.describe?.().name === 'string') return this.serialize(text)
    const bytes = parseHex(text)
    if (bytes) return bytes
    let data: unknown
    try {
      data = parseExactJson(text)
    } catch (error) {
      // Only a key can be unquoted text, so that malformed JSON never becomes a string value.
      if (!this.context.isKey) throw error
      data = text
    }
    return this.serializeData(data)
  }

  /** Returns JSON text that `serializeData` turns into the same key bytes or an equal value, or undefined if none exists. */
  async toExactJson(bytes: Buffer): Promise<string | undefined> {
    await this.loadSchema(bytes)
    try {
      const text = toJsonText(toPlainData(this.serde.deserialize(bytes, this.context)))
      const rewritten = this.serializeData(parseExactJson(text))
      return rewritten.equals(bytes) || (!this.context.isKey && (await this.areEqual(bytes, rewritten)))
        ? text
        : undefined
    } catch {
      return undefined
    }
  }

  /** Whether two serialized values are equal, regardless of their property order or schema version. */
  async areEqual(first: Buffer | null, second: Buffer | null): Promise<boolean> {
    if (first === null || second === null) return first === second
    if (first.equals(second)) return true
    for (const bytes of [first, second]) await this.loadSchema(bytes)
    try {
      return isDeepStrictEqual(
        this.serde.deserialize(first, this.context),
        this.serde.deserialize(second, this.context),
      )
    } catch {
      return false
    }
  }

  private loadSchema(bytes: Buffer): Promise<void> | undefined {
    const { timeoutMs } = this
    return this.serde.ready?.(bytes, {
      ...this.context,
      // Most calls need no request, and so no timer.
      get signal() {
        return AbortSignal.timeout(timeoutMs)
      },
    })
  }
}
