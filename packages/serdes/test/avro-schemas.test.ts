import avsc from 'avsc'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { Serdes } from '../src/index.ts'
import { compareAvroSchemas, getAvroSchemaText } from '../src/internal.ts'
import { InMemorySchemaRegistry, SchemaRegistrySerdes } from '../src/schema-registry/index.ts'
import { createRecordSchema, read, roundTrip, write } from './support.ts'

const createRowSchema = (field: object) => createRecordSchema('Row', {}, { name: 'a', ...field })
const money = createRecordSchema('shop.Money', { cents: 'int' })
const createEnumSchema = (symbols: string[], overrides = {}) => ({ type: 'enum', name: 'Suit', symbols, ...overrides })

function readRegistered(schema: unknown, hex: string, references: object[] = []) {
  const registry = new InMemorySchemaRegistry()
  const register = (subject: string, json: unknown, overrides = {}) =>
    registry.register(subject, { schemaType: 'AVRO', schema: JSON.stringify(json), ...overrides })
  const schemaReferences = references.map((json, index) => {
    register(`used-${index}`, json)
    return { name: `used-${index}`, subject: `used-${index}`, version: 1 }
  })
  const id = register('orders-value', schema, { references: schemaReferences })
  return read(SchemaRegistrySerdes.avro(registry), `00${id.toString(16).padStart(8, '0')}${hex}`)
}

describe("a registered schema that Java's serializer accepts is read", () => {
  test.each([
    ['null default, second branch', createRowSchema({ type: ['string', 'null'], default: null }), '02', { a: null }],
    ['a default of another type', createRowSchema({ type: 'string', default: null }), '0278', { a: 'x' }],
    ['NaN default', createRowSchema({ type: 'double', default: 'NaN' }), '00'.repeat(8), { a: 0 }],
    ['hyphens', { ...createRowSchema({ type: 'int' }), namespace: 'db-1.shop.2024' }, '02', { a: 1 }],
    [
      'accents and spaces',
      createRecordSchema('Zeile 1', { größe: 'int', 'a.b': 'int' }),
      '0204',
      { größe: 1, 'a.b': 2 },
    ],
    ['odd symbols', createRowSchema({ type: createEnumSchema(['n/a', '1st', '']) }), '02', { a: '1st' }],
    ['an unknown enum default', createRowSchema({ type: createEnumSchema(['A'], { default: 'B' }) }), '00', { a: 'A' }],
    ['odd attributes', createRowSchema({ type: 'int', order: 'ASCENDING', aliases: 'b', doc: 5 }), '02', { a: 1 }],
    ['a logical type that is no name', createRowSchema({ type: { type: 'int', logicalType: 7 } }), '02', { a: 1 }],
    ['an unused empty enum', createRowSchema({ type: ['null', createEnumSchema([])] }), '00', { a: null }],
    ['an unused empty union', createRowSchema({ type: { type: 'array', items: [] } }), '00', { a: [] }],
    [
      'a reference as an object',
      createRecordSchema('R', { a: createEnumSchema(['A']), b: { type: 'Suit' } }),
      '0000',
      { a: 'A', b: 'A' },
    ],
    [
      'a reference before the definition',
      createRecordSchema('R', { a: 'Suit', b: createEnumSchema(['A']) }),
      '0000',
      { a: 'A', b: 'A' },
    ],
    [
      'a reference of a type without a namespace',
      createRecordSchema('x.R', { a: createEnumSchema(['A'], { namespace: '' }), b: 'Suit' }),
      '0000',
      { a: 'A', b: 'A' },
    ],
    ['a branch with a hyphen', [createRecordSchema('a-b.C', {}), createRecordSchema('D', {})], '00', { 'a-b.C': {} }],
  ])('%s', (_, schema, hex, value) => {
    expect(readRegistered(schema, hex)).toStrictEqual(value)
    expect(write(Serdes.avro(schema), value).toString('hex')).toBe(hex)
  })

  test('a type that several references define', () => {
    const references = [
      createRecordSchema('Net', { m: money }),
      createRecordSchema('Tax', { m: { ...money, doc: 'again' } }),
    ]
    expect(
      readRegistered(createRecordSchema('Bill', { net: 'Net', tax: 'Tax', tip: money }), '020406', references),
    ).toEqual({
      net: { m: { cents: 1 } },
      tax: { m: { cents: 2 } },
      tip: { cents: 3 },
    })
  })

  test('any text is a name, a symbol or a key', async () => {
    const text = fc.oneof(fc.string(), fc.constantFrom(...Object.getOwnPropertyNames(Object.prototype)))
    const property = fc.property(fc.uniqueArray(text, { minLength: 1 }), (names) => {
      const type = { type: 'map', values: createEnumSchema(names) }
      const fields = names.map((name) => ({ name, type }))
      const map = Object.fromEntries(names.map((name) => [name, name]))
      const value = Object.fromEntries(names.map((name) => [name, map]))
      const result = roundTrip(Serdes.avro(createRecordSchema(`x.${names[0]}!`, {}, ...fields)), value)
      expect(JSON.stringify(result)).toBe(JSON.stringify(value))
    })
    await fc.assert(property, { seed: 1, numRuns: 150 })
  })
})

describe('defaults', () => {
  const readDefault = (schema: string | object) => {
    const longs = 'bigint'
    const written = roundTrip(Serdes.avro(schema, { longs }), {})
    expect(read(Serdes.avro(schema, { longs, writerSchema: createRecordSchema('Row', {}) }), '')).toEqual(written)
    return written.a
  }
  const inner = createRecordSchema('Inner', { x: ['string', 'null'] }, { name: 'y', type: 'int', default: 2 })

  test.each([
    [['string', 'null'], null, null],
    [['null', 'string'], 'null', 'null'],
    [['double', 'string'], '1', '1'],
    ['double', 'NaN', Number.NaN],
    [['null', 'float'], '-Infinity', -Infinity],
    ['long', 2 ** 63, 2n ** 63n - 1n],
    ['long', -(2 ** 63), -(2n ** 63n)],
    ['long', 9007199254740993n, 9007199254740993n],
    ['bytes', '\u00ff', Buffer.of(255)],
    [{ type: 'map', values: ['null', 'int'] }, { k: 1 }, { k: 1 }],
    [inner, { x: null }, { x: null, y: 2 }],
  ])('fill an absent field (%#)', (type, input, value) => {
    expect(readDefault(createRowSchema({ type, default: input }))).toEqual(value)
  })

  test.each(['9223372036854775807', '-9223372036854775808', '1234567890123456800'])('%s is exact', (digits) => {
    const text = `{"type":"record","name":"Row","fields":[{"name":"a","type":"long","default":${digits}}]}`
    expect(readDefault(text)).toBe(BigInt(digits))
    expect(JSON.stringify(Serdes.avro(text).describe!())).toContain('"default"')
  })

  test.each([
    ['string', null],
    [['null', 'int'], 'x'],
    ['Row', {}],
  ])('one that does not fit fails only where it is needed (%#)', (type, input) => {
    const schema = createRowSchema({ type, default: input })
    const serde = Serdes.avro(schema)
    expect(() => write(serde, {})).toThrow(/Row.a is absent, and its default does not fit/)
    expect(() => Serdes.avro(schema, { writerSchema: createRecordSchema('Row', {}) })).toThrow(
      /its default does not fit/,
    )
  })

  test.each(['valueOf', 'constructor', '__proto__'])('an absent field named %s takes its default', (name) => {
    const serde = Serdes.avro(createRowSchema({ name, type: ['null', 'int'], default: null }))
    expect(write(serde, {}).toString('hex')).toBe('00')
    expect(write(serde, { [name]: 1 }).toString('hex')).toBe('0202')
  })
})

describe('schema text', () => {
  const text = '{ "type": "record", "name": "Row", "doc": "http://x /* y */",\n "fields": [{"name":"a","type":"int"}] }'

  test.each([`\uFEFF${text}`, `// Licence\r\n/* of\n this */ ${text} // end`, Buffer.from(`\uFEFF${text}`)])(
    'may have a byte-order mark and comments (%#)',
    (input) => {
      expect(Serdes.avro(input).describe!().schema).toEqual(JSON.parse(text))
      expect(getAvroSchemaText(input).trim()).toBe(text)
    },
  )

  test('reaches the registry as it was written', () => {
    const registry = new InMemorySchemaRegistry()
    const exact = text.replace('"int"', '"long", "default": 9223372036854775807, "weight": 1.0')
    write(SchemaRegistrySerdes.avro(registry, { schema: `\uFEFF${exact}` }), {})
    write(SchemaRegistrySerdes.avro(registry, { schema: { ...JSON.parse(exact), name: 'Other' } }), {})
    expect(registry.schemaById(1)!.schema).toBe(exact)
    expect(registry.schemaById(2)!.schema).toContain('"default":9223372036854775807')
  })

  test('inlines its references so that another parser reads it', () => {
    const references = [
      createRecordSchema('lib.Types', { m: createRecordSchema('Price', { s: 'Suit' }) }),
      createEnumSchema(['A']),
    ]
    const schema = createRecordSchema('shop.Bill', { a: 'lib.Price', b: ['null', 'lib.Types'], c: money, d: money })
    const value = { a: { s: 'A' }, b: null, c: { cents: 1 }, d: { cents: 2 } }
    const avscType = avsc.Type.forSchema(JSON.parse(getAvroSchemaText(schema, references)))
    expect(avscType.toBuffer(value)).toEqual(write(Serdes.avro(schema, { references }), value))
    expect(JSON.stringify(avscType.schema())).toMatch(/"lib.Price".*"name":"Suit"/)
  })

  const createNestedSchema = (depth: number): unknown =>
    depth === 0 ? 'int' : { type: 'array', items: createNestedSchema(depth - 1) }

  test.each([
    [
      createRecordSchema('R', { a: money, b: createRecordSchema('shop.Money', { cents: 'long' }) }),
      /shop.Money is defined twice/,
    ],
    [createRecordSchema('R', { a: 'int' }, { name: 'a', type: 'long' }), /two fields named a/],
    [createRecordSchema('R', {}, { name: 'a' }), /the type of R.a must be a name/],
    [{ type: 'record', name: 'R' }, /R needs an array of fields/],
    [{ type: 'fixed', name: 'F', size: '4' }, /F needs a size/],
    [['int', 'int'], /has int twice/],
    [['int', ['null']], /union directly in a union/],
    [createNestedSchema(201), /more than 200 types/],
    [`${text} /* open`, /not valid JSON/],
    [Buffer.from(text, 'utf16le'), /UTF-16/],
  ])('that cannot be decoded is rejected, with the location (%#)', (schema, message) => {
    expect(() => Serdes.avro(schema as object)).toThrow(message)
  })
})

test('a record of another name is read only through an alias', () => {
  const writerSchema = createRecordSchema('shop.Refund', { a: 'int' })
  const order = createRecordSchema('shop.Order', { a: 'int' })
  expect(() => Serdes.avro(order, { writerSchema })).toThrow(/in its aliases/)
  expect(read(Serdes.avro({ ...order, aliases: ['Refund'] }, { writerSchema }), '02')).toEqual({ a: 1 })
})

test.each([
  ['same-bytes', createRecordSchema('a-b.R', { é: 'int' }), createRecordSchema('a-b.R', { é: 'long' })],
  ['same-bytes', createEnumSchema(['A']), createEnumSchema(['A', 'B'])],
  ['resolvable', createEnumSchema(['A', 'B']), createEnumSchema(['A'], { default: 'A' })],
  ['resolvable', ['string', 'bytes'], ['bytes', 'string']],
  ['unreadable', createEnumSchema(['A', 'B']), createEnumSchema(['A'])],
  ['unreadable', ['null', 'int'], ['int']],
  ['unparsable', 'int', 'Nope'],
])('a change is %s (%#)', (kind, before, after) => {
  expect(compareAvroSchemas(before, after).kind).toBe(kind)
})
