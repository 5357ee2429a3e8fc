import assert from 'node:assert/strict'
import { RecordHeaders, type Serde, type SerdeContext } from 'millrace'
import { Serdes } from 'millrace/serdes'

interface SerdeCase {
  readonly serde: string
  readonly check: 'both' | 'write' | 'read'
  readonly bytes: string | null
  readonly value?: any
  readonly error?: unknown
  readonly accident?: string
  readonly inner?: string
  readonly windowSize?: number
  readonly changelog?: boolean
  readonly schema?: any
  readonly readerSchema?: any
  readonly meaning?: string
}

/** One JavaScript representation of the case's value, and its serde. */
interface Representation {
  readonly serde: () => Serde<any>
  readonly value: () => unknown
  /** The rule of docs/java-differences.md, if any, by which Millrace rejects what Java accepts. */
  readonly rejectedBy?: string | undefined
}

const CONTEXT: SerdeContext = { topic: 'topic', isKey: false, headers: RecordHeaders.empty }
const REJECTION = { code: /^(UNREADABLE_BYTES|UNWRITABLE_VALUE|INVALID_SERDE)$/ }

type Longs = 'number' | 'bigint'

function getPrimitiveSerde(name: string, longs: Longs): Serde<any> {
  const serde = name === 'long' && longs === 'bigint' ? Serdes.bigint : Serdes[name as 'string']
  assert.ok(serde, `no serde named ${name}`)
  return serde
}

function toPrimitiveValue(name: string, value: any, longs: Longs): unknown {
  if (value === null) return null
  if (name === 'bytes' || name === 'fixed') return Buffer.from(value, 'hex')
  if (name === 'long') return longs === 'bigint' ? BigInt(value) : Number(value)
  return name === 'float' || name === 'double' ? Number(value) : value
}

function toAvroValue(schema: any, value: any, longs: Longs, named = new Map<string, unknown>()): unknown {
  const convert = (type: unknown, inner: unknown): unknown => toAvroValue(type, inner, longs, named)
  if (typeof schema === 'string') {
    return named.has(schema) ? convert(named.get(schema), value) : toPrimitiveValue(schema, value, longs)
  }
  if (Array.isArray(schema)) {
    if (value === null) return null
    const [name, inner] = Object.entries(value)[0]!
    const converted = convert(
      schema.find((branch) => (branch.name ?? branch.type ?? branch) === name),
      inner,
    )
    // The recorded unions are either an optional type, or have several numeric branches and so are wrapped.
    return schema.length === 2 && schema.includes('null') ? converted : { [name]: converted }
  }
  if (schema.name) named.set(schema.name, schema)
  if (schema.type === 'array') return value.map((item: unknown) => convert(schema.items, item))
  if (schema.type === 'map')
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, convert(schema.values, item)]))
  if (schema.type !== 'record') return toPrimitiveValue(schema.type, value, longs)
  return Object.fromEntries(schema.fields.map(({ name, type }: any) => [name, convert(type, value[name])]))
}

function containsUnsafeLong(value: unknown): boolean {
  if (typeof value === 'bigint') return !Number.isSafeInteger(Number(value))
  return typeof value === 'object' && value !== null && Object.values(value).some(containsUnsafeLong)
}

function createPlainRepresentation(recorded: SerdeCase, longs: Longs): Representation {
  const { serde: name, value, inner = '', schema, readerSchema } = recorded
  if (name === 'avro') {
    const options = { longs, logicalTypes: false, ...(readerSchema && { writerSchema: schema }) } as const
    return {
      serde: () => Serdes.avro(readerSchema ?? schema, options),
      value: () => toAvroValue(readerSchema ?? schema, value, longs),
    }
  }
  if (name === 'list') {
    return {
      serde: () => Serdes.list(getPrimitiveSerde(inner, longs)),
      value: () => value.map((item: unknown) => toPrimitiveValue(inner, item, longs)),
    }
  }
  if (!name.endsWith('Windowed')) {
    return { serde: () => getPrimitiveSerde(name, longs), value: () => toPrimitiveValue(name, value, longs) }
  }
  return {
    serde: () =>
      name === 'sessionWindowed'
        ? Serdes.sessionWindowed(getPrimitiveSerde(inner, longs))
        : Serdes.timeWindowed(getPrimitiveSerde(inner, longs), recorded.windowSize!, {
            changelog: recorded.changelog ?? false,
          }),
    value: () => ({
      key: toPrimitiveValue(inner, value.key, longs),
      start: Number(value.start),
      end: Number(value.end),
    }),
    // The cases write an int64 beyond the safe range as text.
    rejectedBy: typeof value?.end === 'string' ? 'safe-window-times' : undefined,
  }
}

/** With logical types enabled, the expected value is the recorded `meaning`. */
function createLogicalRepresentation({ schema, meaning, value }: SerdeCase): Representation {
  const values: Record<string, unknown> = { 'timestamp-millis': new Date(meaning!), 'timestamp-micros': value }
  return { serde: () => Serdes.avro(schema), value: () => values[schema.logicalType] ?? meaning }
}

function listRepresentations(recorded: SerdeCase): Representation[] {
  const { serde, value, bytes } = recorded
  if (
    serde === 'string' &&
    bytes !== null &&
    (!recorded.accident || recorded.check === 'write') &&
    !(value.isWellFormed() && Buffer.from(bytes, 'hex').equals(Buffer.from(value)))
  ) {
    const representation = { serde: () => Serdes.string, value: () => value, rejectedBy: 'replacement-characters' }
    return [representation, { serde: () => Serdes.lossyString, value: () => value }]
  }
  const exact = createPlainRepresentation(recorded, 'bigint')
  const isUnsafe = recorded.value !== undefined && recorded.value !== null && containsUnsafeLong(exact.value())
  const numeric = {
    ...createPlainRepresentation(recorded, 'number'),
    ...(isUnsafe && { rejectedBy: 'long-is-a-safe-integer' }),
  }
  return recorded.meaning === undefined ? [exact, numeric] : [exact, numeric, createLogicalRepresentation(recorded)]
}

function expectOutcome(action: () => unknown, expected: () => unknown, rejection: unknown): void {
  if (rejection) assert.throws(action, REJECTION)
  else assert.deepEqual(action(), expected())
}

/** Checks one recorded conversion, with longs as numbers and as bigints. */
export function replayCase(recorded: SerdeCase): void {
  for (const representation of listRepresentations(recorded)) {
    if (recorded.bytes === null) {
      // Null never reaches a serde: the runtime maps it to null, as every serde of Java's does.
      assert.ok(representation.serde().describe?.().name)
      assert.equal(recorded.value, null)
      continue
    }
    const bytes = Buffer.from(recorded.bytes, 'hex')
    if (recorded.check !== 'read') {
      expectOutcome(
        () => Buffer.from(representation.serde().serialize(representation.value(), CONTEXT)!),
        () => bytes,
        representation.rejectedBy,
      )
    }
    if (recorded.check === 'write') continue
    const read = (): unknown => representation.serde().deserialize(bytes, CONTEXT)
    if (recorded.accident && recorded.serde === 'string') {
      // Rule replacement-characters: the number of U+FFFD for one malformed sequence may differ.
      assert.throws(read, REJECTION)
      assert.equal(Serdes.lossyString.deserialize(bytes, CONTEXT)!.replace(/\uFFFD+/g, '\uFFFD'), recorded.value)
    } else {
      // Rule strict-reads: malformed bytes that Java accepts by accident are rejected.
      expectOutcome(read, representation.value, recorded.error ?? representation.rejectedBy ?? recorded.accident)
    }
  }
}
