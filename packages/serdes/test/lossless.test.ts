import { isUtf8 } from 'node:buffer'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { Serdes } from '../src/index.ts'
import { context, createRecordSchema, read, roundTrip, write } from './support.ts'

const propertyOptions = { seed: 1, numRuns: 500 }
const json = Serdes.json()
const parse = (text, serde = json) => read(serde, Buffer.from(text))

describe('text', () => {
  const addLength = (bytes) => Buffer.concat([Buffer.of(bytes.length * 2), bytes])
  const fragments = ['41', 'c3bc', 'efbfbd', 'f09f9880', 'fc', 'f6', 'eda080', 'c3', '41'.repeat(10)]
  const byteStrings = fc
    .array(fc.constantFrom(...fragments), { maxLength: 5 })
    .map((hex) => Buffer.from(hex.join(''), 'hex'))

  test.each([
    ['string', Serdes.string, Serdes.lossyString, (bytes) => bytes],
    ['json', json, Serdes.json({ lossy: true }), (bytes) => Buffer.from([34, ...bytes, 34])],
    ['avro', Serdes.avro('string'), Serdes.avro('string', { lossy: true }), addLength],
    [
      'an avro map key',
      Serdes.avro({ type: 'map', values: 'null' }),
      Serdes.avro({ type: 'map', values: 'null' }, { lossy: true }),
      (bytes) => Buffer.from([2, ...addLength(bytes), 0]),
    ],
  ])('%s round-trips valid UTF-8, and rejects other bytes unless it is lossy', async (_, serde, lossySerde, frame) => {
    const property = fc.property(byteStrings, (text) => {
      const bytes = frame(text)
      if (isUtf8(text)) return void expect(write(serde, read(serde, bytes))).toEqual(bytes)
      expect(() => read(serde, bytes)).toThrow(/not valid UTF-8.*lossy/)
      expect(JSON.stringify(read(lossySerde, bytes))).toContain('\uFFFD')
    })
    await fc.assert(property, propertyOptions)
  })

  test('the Latin-1 keys Müller and Möller are rejected', () => {
    for (const key of ['Müller', 'Möller'])
      expect(() => read(Serdes.string, Buffer.from(key, 'latin1'))).toThrow(/UTF-8/)
  })

  test('a lone surrogate round-trips or is rejected', () => {
    expect(roundTrip(json, 'a\ud83d')).toBe('a\ud83d')
    expect(roundTrip(Serdes.lossyString, 'a\ud83d')).toBe('a?')
    expect(() => write(Serdes.string, 'a\ud83d')).toThrow(/lone surrogate/)
    expect(() => write(Serdes.avro('string'), 'a\ud83d')).toThrow(/lone surrogate/)
    expect(() => write(Serdes.avro({ type: 'map', values: 'int' }), { '\ud83d': 1 })).toThrow(/lone surrogate/)
  })
})

test.each([Serdes.float, Serdes.avro('float')])('a float rounds only fractions (%#)', (serde) => {
  for (const value of [16_777_217, 1e39]) expect(() => write(serde, value)).toThrow(/32-bit float/)
  for (const value of [0.1, 16_777_216, 3.4e38, Infinity, Number.NaN, -0])
    expect(roundTrip(serde, value)).toBe(Math.fround(value))
})

describe('JSON', () => {
  const unrepresentable = [
    Number.NaN,
    -Infinity,
    new Map([[1, 2]]),
    new Set([1]),
    /a/,
    new Error('a'),
    Uint8Array.of(1),
  ]

  test.each([...unrepresentable, new Date(Number.NaN), () => 1, Symbol('a'), [undefined]].map((value) => [value]))(
    'rejects a nested %o, unless lossy is set',
    (cents) => {
      expect(() => write(json, { totals: [{ cents }] })).toThrow(/cannot represent .* in the property "cents".*lossy/)
      expect(write(Serdes.json({ lossy: true }), { cents }).toString()).toBe(JSON.stringify({ cents }))
    },
  )

  test('keeps the bytes of every representable value', async () => {
    class Total {
      cents = 5
      note = undefined
    }
    const property = fc.property(fc.jsonValue(), (value) => {
      const wrapper = [value, new Total(), Object.create(null), { constructor: 1, toJSON: 2 }]
      expect(write(json, wrapper).toString()).toBe(JSON.stringify(wrapper))
    })
    await fc.assert(property, propertyOptions)
  })

  test.each([{ inStore: true }, { inRepartition: true }])('a Date needs a validator with %j', (overrides) => {
    const value = { at: new Date(0) }
    const serialize = (serde) => serde.serialize(value, { ...context, ...overrides })
    expect(write(json, value).toString()).toBe('{"at":"1970-01-01T00:00:00.000Z"}')
    expect(() => serialize(json)).toThrow(/a Date in the property "at" without a validator/)
    const validated = Serdes.json(z.object({ at: z.coerce.date() }))
    expect(read(validated, serialize(validated))).toEqual(value)
  })

  test.each([
    ['coerce', z.coerce.bigint()],
    ['bigint', z.bigint()],
    ['nullable', z.bigint().nullable()],
    ['codec', z.codec(z.string(), z.bigint(), { decode: BigInt, encode: String })],
  ])('a bigint round-trips through the validator: %s', async (_, cents) => {
    const serde = Serdes.json(z.object({ cents, count: z.number(), list: z.array(cents) }))
    const printedNumbers = fc.bigInt(-(10n ** 20n), 10n ** 20n).map((value) => BigInt(String(Number(value))))
    const property = fc.property(
      fc.oneof(fc.bigInt(), printedNumbers, fc.constantFrom(5n, 1234567890123456800n)),
      (value) => {
        const total = { cents: value, count: 1e20, list: [value, 0n] }
        expect(roundTrip(serde, total)).toStrictEqual(total)
      },
    )
    await fc.assert(property, { seed: 1, numRuns: 200 })
  })

  test('rejects a value that its validator would change, but allows defaults and stripping', () => {
    const toCents = z.number().transform((euros) => euros * 100)
    expect(() => write(Serdes.json(toCents), 5)).toThrow(/different value/)
    expect(() => write(Serdes.json(z.number().int()), 0.5)).toThrow(/could not be read back/)
    expect(roundTrip(Serdes.json(z.object({ a: z.number().default(1) })), { b: 2 })).toEqual({ a: 1 })
  })

  test.each(['1.123456789012345678', '1e400', '-1E+400', '1e-400', '1234567890123456789.0', `0.${'0'.repeat(400)}1`])(
    'rejects the number %s at any position, unless longDecimals is set',
    (token) => {
      for (let padding = 0; padding < 20; padding++) {
        const text = `${' '.repeat(padding)}[0.30000000000000004,${token}]`
        expect(() => parse(text)).toThrow(/set longDecimals/)
        expect(parse(text, Serdes.json({ longDecimals: 'string' }))[1]).toBe(token)
        expect(parse(text, Serdes.json({ longDecimals: 'round' }))).toEqual(JSON.parse(text))
      }
    },
  )

  test('reads every printed double, trailing zeros and numbers in strings', async () => {
    const property = fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), (value) => {
      const text = `[${value},${value.toExponential(16)},1.50000000000000000000,"a 1e400 1.123456789012345678"]`
      expect(parse(text)).toEqual(JSON.parse(text))
    })
    await fc.assert(property, propertyOptions)
  })
})

describe('Avro', () => {
  const schema = createRecordSchema('Payment', {}, { name: 'amount_cents', type: 'long', default: 0 })

  test('rejects a property without a field, unless unknownFields is ignore', () => {
    expect(() => write(Serdes.avro(schema), { amountCents: 1250 })).toThrow(/"amountCents".*unknownFields/)
    expect(roundTrip(Serdes.avro(schema), { note: undefined })).toEqual({ amount_cents: 0 })
    expect(roundTrip(Serdes.avro(schema, { unknownFields: 'ignore' }), { note: 'a' })).toEqual({ amount_cents: 0 })
  })

  test('rejects objects whose contents would be lost', () => {
    expect(() => write(Serdes.avro(schema), new Date())).toThrow(/is a Date/)
    expect(() => write(Serdes.avro('bytes'), Float64Array.of(1))).toThrow(/must be a Buffer/)
  })
})

test.each([
  ['int', 'float', 2 ** 24 + 1, 2 ** 24 + 2],
  ['long', 'float', 2n ** 40n + 1n, 2n ** 40n],
  ['long', 'double', -(2n ** 53n) - 1n, -(2n ** 60n)],
])('Avro promotes %s to %s only without rounding, unless lossy is set', (writerSchema, schema, rounded, exact) => {
  const promote = (value, lossy) =>
    read(Serdes.avro(schema, { writerSchema, lossy }), write(Serdes.avro(writerSchema, { longs: 'bigint' }), value))
  expect(promote(exact, false)).toBe(Number(exact))
  expect(() => promote(rounded, false)).toThrow(`an integer that a ${schema} would round`)
  expect(promote(rounded, true)).toBe(Math.fround(Number(rounded)))
})
