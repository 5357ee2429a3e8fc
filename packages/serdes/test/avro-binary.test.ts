import avsc from 'avsc'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Serdes } from '../src/index.ts'

const createSchema = (fields) => ({ type: 'record', name: 'Row', fields })
const toFields = (types) => Object.entries(types).map(([name, type]) => ({ name, type }))

test('writes and reads the same bytes as avsc, and rejects every truncation', async () => {
  const schema = createSchema(
    toFields({
      text: 'string',
      id: 'long',
      ratio: 'double',
      flag: ['boolean', 'null'],
      items: { type: 'array', items: 'int' },
    }),
  )
  const serde = Serdes.avro(schema)
  const reference = avsc.Type.forSchema(schema)
  const values = fc.record({
    text: fc.oneof(fc.string({ maxLength: 70, size: 'max' }), fc.string({ unit: 'binary' })),
    id: fc.integer({ min: -(2 ** 51), max: 2 ** 51 }),
    ratio: fc.double({ noNaN: true }),
    flag: fc.option(fc.boolean()),
    items: fc.array(fc.integer()),
  })
  const property = fc.property(values, fc.nat(), (value, length) => {
    const bytes = reference.toBuffer(value)
    expect(serde.serialize(value)).toEqual(bytes)
    expect(serde.deserialize(bytes)).toEqual(value)
    expect(() => serde.deserialize(bytes.subarray(0, length % bytes.length))).toThrow('end before')
  })
  await fc.assert(property, { seed: 1 })
})

test('a getter can call an encoder that grows the shared buffer', () => {
  const serde = Serdes.avro(createSchema(toFields({ first: 'string', second: 'bytes' })))
  const inner = { first: 'x'.repeat(2_000_000), second: Buffer.of(1) }
  const outer = {
    first: 'outer',
    get second() {
      return serde.serialize(inner)
    },
  }
  const { first, second } = serde.deserialize(serde.serialize(outer))
  expect([first, serde.deserialize(second)]).toEqual(['outer', inner])
})

test('resolves reordered, skipped, aliased and default fields in the order of the reader schema', () => {
  const writerSchema = createSchema(toFields({ a: 'string', skipped: { type: 'map', values: 'long' }, b: 'int' }))
  const schema = createSchema([
    { name: 'added', type: 'string', default: 'default' },
    ...toFields({ b: 'long', a: 'string' }),
    { name: 'copy', type: 'string', aliases: ['a'] },
  ])
  const bytes = Serdes.avro(writerSchema).serialize({ a: 'text', skipped: { key: 1 }, b: 7 })
  expect(JSON.stringify(Serdes.avro(schema, { writerSchema }).deserialize(bytes))).toBe(
    '{"added":"default","b":7,"a":"text","copy":"text"}',
  )
})

test('writes and reads the same bytes as avsc for many strings of mixed lengths and encodings', async () => {
  const schema = { type: 'array', items: 'string' }
  const serde = Serdes.avro(schema)
  const reference = avsc.Type.forSchema(schema)
  // Around 64 and 8192 bytes, the length prefix of the UTF-8 bytes is longer than that of the code units.
  const lengths = fc.oneof(fc.nat(140), fc.constantFrom(2730, 2731, 4095, 4096, 4097, 8192))
  const text = fc
    .tuple(fc.constantFrom('a', 'é', '€', '😀'), lengths, fc.string({ unit: 'grapheme', maxLength: 2 }), fc.boolean())
    .map(([unit, length, suffix, hasSuffix]) => unit.repeat(length) + (hasSuffix ? suffix : ''))
  const texts = fc.array(fc.oneof(text, fc.string({ maxLength: 140, size: 'max' })), { maxLength: 30, size: 'max' })
  const property = fc.property(texts, (value) => {
    const bytes = reference.toBuffer(value)
    expect(bytes.equals(serde.serialize(value))).toBe(true)
    expect(serde.deserialize(bytes)).toEqual(value)
  })
  await fc.assert(property, { seed: 1, numRuns: 100 })
})

test('treats field names as data in generated functions', () => {
  const names = ['"]; throw 1; //', '\\', '`', 'a\u2028b\n', '__proto__', 'constructor', 'record', 'f0', '0', '']
  const serde = Serdes.avro(createSchema(names.map((name) => ({ name, type: 'int' }))))
  const value = Object.fromEntries(names.map((name, index) => [name, index]))
  const decoded = serde.deserialize(serde.serialize(value))
  expect(Object.entries(decoded)).toEqual(Object.entries(value))
  expect(Object.getPrototypeOf(decoded)).toBe(Object.prototype)
})
