import { inspect } from 'node:util'
import * as fc from 'fast-check'
import * as v from 'valibot'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { SerdeRegistry, Serdes } from '../src/index.ts'
import { captureError, read, roundTrip, write } from './support.ts'

const propertyOptions = { seed: 1, numRuns: 500 }

describe('primitives', () => {
  test('long has the bytes of bigint, and never rounds', async () => {
    const boundaryValues = [2n ** 53n, -(2n ** 53n), 2n ** 53n - 1n, 1n - 2n ** 53n, 2n ** 32n, -(2n ** 32n) - 1n]
    const longs = fc.oneof(
      fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
      fc.maxSafeInteger().map(BigInt),
      fc.constantFrom(...boundaryValues),
    )
    const property = fc.property(longs, (value) => {
      const bytes = write(Serdes.bigint, value)
      if (Number.isSafeInteger(Number(value))) {
        expect(write(Serdes.long, Number(value))).toEqual(bytes)
        expect(read(Serdes.long, bytes)).toBe(Number(value))
      } else {
        expect(() => read(Serdes.long, bytes)).toThrow(/Serdes.bigint/)
        expect(() => write(Serdes.long, Number(value))).toThrow(/Serdes.bigint/)
      }
    })
    await fc.assert(property, propertyOptions)
  })

  test('a string of any length is UTF-8', async () => {
    const texts = fc.oneof(fc.string({ maxLength: 80, size: 'max' }), fc.string({ unit: 'binary', maxLength: 60 }))
    await fc.assert(
      fc.property(texts, (text) => write(Serdes.string, text).equals(Buffer.from(text))),
      propertyOptions,
    )
  })

  test.each([
    [Serdes.string, 5, /string serde.*expects a string, but got a number/],
    [Serdes.long, '5', /expects a number, but got a string/],
    [Serdes.long, 5n, /got a bigint/],
    [Serdes.long, 1.5, /not an integer/],
    [Serdes.integer, 2 ** 31, /outside/],
    [Serdes.short, Number.NaN, /not an integer/],
    [Serdes.bigint, 5, /expects a bigint/],
    [Serdes.bigint, 2n ** 63n, /64-bit/],
    [Serdes.double, '1', /expects a number/],
    [Serdes.boolean, 1, /expects a boolean/],
    [Serdes.uuid, 'nope', /8-4-4-4-12/],
    [Serdes.void, 0, /only null/],
    [Serdes.bytes, new Uint16Array(1), /a Uint16Array/],
    [Serdes.list(Serdes.string), 'abc', /expects an array/],
    [Serdes.timeWindowed(Serdes.string, 5), 'a', /key, start, end/],
    [Serdes.sessionWindowed(Serdes.string), { key: null, start: 1, end: 2 }, /cannot be null/],
    [Serdes.sessionWindowed(Serdes.string), { key: 'a', start: 3, end: 2 }, /start ≤ end/],
    [Serdes.json(), () => {}, /cannot represent a function/],
    [Serdes.json(), new Map([[1, 2]]), /cannot represent a Map/],
    [Serdes.json(), Number.NaN, /NaN/],
  ])('an invalid value is rejected (%#)', (serde, value, message) => {
    expect(captureError(() => write(serde, value))).toMatchObject({
      code: 'UNWRITABLE_VALUE',
      message: expect.stringMatching(message),
    })
  })

  test('bytes are copied in both directions', () => {
    const source = Buffer.from('ab')
    const copies = [Serdes.bytes.serialize(source, undefined as never), read(Serdes.bytes, source)]
    source.fill(0)
    expect(copies.map(String)).toEqual(['ab', 'ab'])
  })

  test('a list that claims a billion items is rejected', () => {
    expect(() => read(Serdes.list(Serdes.string), '013b9aca00')).toThrow(/cannot hold 1000000000 items/)
  })

  test('descriptions name the bytes', () => {
    const serdes = [Serdes.bigint, Serdes.list(Serdes.long), Serdes.timeWindowed(Serdes.avro('int'), 5), Serdes.json()]
    expect(serdes.map((serde) => serde.describe!())).toEqual([
      { name: 'long' },
      { name: 'list<long>' },
      { name: 'timeWindowed<avro>', schema: 'int' },
      { name: 'json' },
    ])
  })
})

describe('JSON', () => {
  test.each([[''], [0], [false], [{ a: [null, 'é'] }]])('%j stays a value', (value) => {
    expect(roundTrip(Serdes.json(), value)).toEqual(value)
  })

  test('a byte-order mark is read', () => {
    expect(read(Serdes.json(), Buffer.from('\uFEFF{"a":1}'))).toEqual({ a: 1 })
  })

  test.each([
    ['secret', /json serde.*not valid JSON/],
    ['{"secret":', /end too early/],
    ['{"secret" 1}', /position 10/],
    ['', /empty/],
    ['\0\0\0\0\x01{"secret":1}', /Schema Registry's wire format/],
  ])('bad text is rejected without being quoted (%#)', (text, message) => {
    const error = captureError(() => read(Serdes.json(), Buffer.from(text)))
    expect(error.message).toMatch(message)
    expect(inspect(error)).not.toContain('secret')
  })

  test.each([
    ['Zod', z.object({ id: z.number(), tag: z.string().default('none') })],
    ['Valibot', v.object({ id: v.number(), tag: v.optional(v.string(), 'none') })],
  ])('%s checks what is read and gives its output', (_, schema) => {
    const serde = Serdes.json(schema)
    expect(roundTrip(serde, { id: 1 })).toEqual({ id: 1, tag: 'none' })
    const error = captureError(() => roundTrip(serde, { id: 'secret' }))
    expect(error.message).toContain('rejects id (expected number)')
    expect(inspect(error)).not.toContain('secret')
  })

  test('a validator must be a synchronous Standard Schema', () => {
    expect(() => Serdes.json({ type: 'object' } as never)).toThrow(/Standard Schema/)
    expect(() => roundTrip(Serdes.json(z.number().refine(async () => true)), 1)).toThrow(/synchronous/)
  })
})

describe('SerdeRegistry', () => {
  const registry = new SerdeRegistry({ key: Serdes.string })
    .bindTopic(/orders-\d+/g, { value: Serdes.long })
    .bindTopic(/orders-.*/, { key: Serdes.uuid, value: Serdes.double })
    .bindTopic('orders-1', { value: Serdes.bytes })
    .bindStore('totals', { value: Serdes.integer })

  test('the key and value serdes each come from the name, then the first whole match, then the defaults', () => {
    expect(registry.forTopic('orders-1')).toEqual({ key: Serdes.uuid, value: Serdes.bytes })
    for (const _ of [1, 2]) expect(registry.forTopic('orders-2').value).toBe(Serdes.long)
    expect(registry.forTopic('old-orders-2')).toEqual({ key: Serdes.string })
    expect(registry.forStore('totals')).toEqual({ key: Serdes.string, value: Serdes.integer })
    expect(registry.forUnknownTopic()).toEqual({ key: Serdes.string, hasTopicBindings: true })
    expect(new SerdeRegistry().forUnknownTopic()).toEqual({ hasTopicBindings: false })
  })

  test('invalid bindings are rejected', () => {
    expect(() => registry.bindStore('totals', {})).toThrow(/already/)
    expect(() => registry.bindTopic('a', { valueSerde: Serdes.long } as never)).toThrow(/no option "valueSerde"/)
    expect(() => registry.bindTopic('a', { value: Serdes.json as never })).toThrow(/Call it first/)
  })
})
