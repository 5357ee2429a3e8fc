import { inspect } from 'node:util'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { Serdes } from '../src/index.ts'
import { captureError, createRecordSchema, read, roundTrip, write } from './support.ts'

const propertyOptions = { seed: 1, numRuns: 500 }
const chain = createRecordSchema('Link', { next: ['null', 'Link'] })
const order = createRecordSchema(
  'Order',
  {
    id: 'long',
    note: ['null', 'string'],
    tags: { type: 'map', values: { type: 'array', items: 'long' } },
    state: { type: 'enum', name: 'State', symbols: ['NEW', 'PAID'] },
    code: { type: 'fixed', name: 'Code', size: 2 },
  },
  { name: 'count', type: 'int', default: 1 },
)
const sampleOrder = { id: 7, note: 'n', tags: { a: [1, -2] }, state: 'PAID', code: Buffer.from('ab'), count: 3 }

describe('values', () => {
  test('records are plain objects, and absent fields take their default or null', () => {
    const serde = Serdes.avro(JSON.stringify(order))
    expect(roundTrip(serde, sampleOrder)).toStrictEqual(sampleOrder)
    expect(roundTrip(serde, { ...sampleOrder, note: undefined, count: undefined })).toStrictEqual({
      ...sampleOrder,
      note: null,
      count: 1,
    })
    expect(serde.describe!()).toEqual({ name: 'avro', schema: order })
  })

  test('longs are exact over all 64 bits', async () => {
    const [big, safe] = [Serdes.avro('long', { longs: 'bigint' }), Serdes.avro('long')]
    await fc.assert(
      fc.property(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), (n) => roundTrip(big, n) === n),
      propertyOptions,
    )
    await fc.assert(
      fc.property(fc.maxSafeInteger(), (n) => roundTrip(safe, n) === n && write(safe, n).equals(write(big, BigInt(n)))),
      propertyOptions,
    )
    expect(() => roundTrip(safe, 2n ** 53n)).toThrow(/longs to 'bigint'/)
  })

  test('a union is wrapped only if a value does not determine its branch', () => {
    const plain = Serdes.avro(['null', 'string', 'long', createRecordSchema('A', { a: 'int' })])
    for (const value of ['a', 5, { a: 1 }]) expect(roundTrip(plain, value)).toStrictEqual(value)
    const wrapped = Serdes.avro(['int', 'long'])
    expect(roundTrip(wrapped, { long: 5 })).toStrictEqual({ long: 5 })
    expect(() => write(wrapped, 5)).toThrow(/\{ branch: value \}.*int, long/)
  })

  test.each([
    [{ id: 'secret' }, /Order.id must be a safe integer.*but is a string/],
    [{ id: undefined }, /Order.id .* is undefined/],
    [{ state: 'secret' }, /Order.state must be a symbol of State/],
    [{ state: 'constructor' }, /symbol of State/],
    [{ tags: { secret: [1.5] } }, /an item of an entry of Order.tags/],
    [{ tags: new Map() }, /plain object, but is a Map/],
    [{ code: Buffer.from('secret') }, /2 bytes, but has 6/],
  ])('an invalid field is named, and its value is omitted (%#)', (change, message) => {
    const error = captureError(() => write(Serdes.avro(order), { ...sampleOrder, ...change }))
    expect(error).toMatchObject({ code: 'UNWRITABLE_VALUE', message: expect.stringMatching(message) })
    expect(inspect(error)).not.toContain('secret')
  })

  test('what nests too deeply to be read cannot be written', () => {
    const createNestedValue = (depth: number): object | null =>
      depth === 0 ? null : { next: createNestedValue(depth - 1) }
    expect(roundTrip(Serdes.avro(chain), createNestedValue(500))).toEqual(createNestedValue(500))
    expect(() => write(Serdes.avro(chain), createNestedValue(501))).toThrow(/more than 500/)
  })

  test('references are resolved, and inlined in the description', () => {
    const money = { ...createRecordSchema('Money', { cents: 'long' }), namespace: 'shop' }
    const serde = Serdes.avro(createRecordSchema('shop.Bill', { net: 'Money', tax: ['null', 'shop.Money'] }), {
      references: [money],
    })
    const bill = { net: { cents: 5 }, tax: { cents: 1 } }
    expect(read(Serdes.avro(serde.describe!().schema as object), write(serde, bill))).toEqual(bill)
  })
})

describe('logical types', () => {
  const decimal = { type: 'bytes', logicalType: 'decimal', precision: 6, scale: 2 }
  const millis = { type: 'long', logicalType: 'timestamp-millis' }

  test.each([
    [decimal, '-0.05'],
    [{ ...decimal, scale: 0 }, '128'],
    [{ ...decimal, type: 'fixed', name: 'D', size: 8 }, '-1234.56'],
    [{ type: 'int', logicalType: 'date' }, '2024-02-29'],
    [['null', millis], new Date(-5)],
    [{ type: 'long', logicalType: 'timestamp-nanos' }, 1_700_000_000_000_000_001n],
    [{ type: 'string', logicalType: 'unheard-of' }, 'text'],
  ])('%j', (schema, value) => {
    expect(roundTrip(Serdes.avro(createRecordSchema('R', { value: schema })), { value })).toStrictEqual({ value })
  })

  test.each([
    [decimal, '1.234', /after the point/],
    [decimal, '12345.6', /more than 6 digits/],
    [decimal, 1.5, /as a string/],
    [{ type: 'int', logicalType: 'date' }, '2023-02-30', /YYYY-MM-DD/],
    [millis, new Date(Number.NaN), /safe integer/],
  ])('a value that would change is rejected (%#)', (schema, value, message) => {
    expect(() => write(Serdes.avro(schema), value)).toThrow(message)
  })

  test('conversions can be replaced or turned off', () => {
    const bytes = write(Serdes.avro(millis), new Date(5000))
    const seconds = { read: (ms: number) => ms / 1000, write: (s: number) => s * 1000 }
    expect(read(Serdes.avro(millis, { logicalTypes: { 'timestamp-millis': seconds } }), bytes)).toBe(5)
    expect(read(Serdes.avro(millis, { logicalTypes: false }), bytes)).toBe(5000)
  })

  test('a change of unit or scale is not resolved silently', () => {
    expect(() => Serdes.avro({ ...decimal, scale: 3 }, { writerSchema: decimal })).toThrow(/scale 2.*scale 3/)
    expect(() => Serdes.avro({ ...millis, logicalType: 'timestamp-micros' }, { writerSchema: millis })).toThrow(
      /millis/,
    )
  })
})

describe('resolution', () => {
  test('an exact branch takes precedence over a promotion', () => {
    expect(read(Serdes.avro(['double', 'int'], { writerSchema: 'int' }), '02')).toEqual({ int: 1 })
  })

  test('each record gets its own copy of a default, converted like any value', () => {
    const reader = createRecordSchema(
      'R',
      {},
      { name: 'list', type: { type: 'array', items: 'int' }, default: [1] },
      { name: 'at', type: [{ type: 'long', logicalType: 'timestamp-millis' }, 'null'], default: 5 },
    )
    const serde = Serdes.avro<{ list: number[] }>(reader, { writerSchema: createRecordSchema('R', { gone: 'int' }) })
    read(serde, '02').list.push(2)
    expect(read(serde, '02')).toEqual({ list: [1], at: new Date(5) })
    expect(() => write(serde, {})).toThrow(/can only read/)
  })
})

describe('bad input', () => {
  const billion = write(Serdes.avro('long'), 1e9).toString('hex')

  test.each([
    [{ type: 'array', items: 'int' }, billion, /claims 1000000000 items/],
    [{ type: 'array', items: 'null' }, `${billion}00`, /claims 1000000000 items/],
    [{ type: 'map', values: 'int' }, billion, /claims/],
    ['bytes', billion, /end before the value/],
    ['string', '01', /negative/],
    ['int', '0202', /1 bytes follow/],
    ['int', 'ffffffffff01', /does not fit an int/],
    ['long', `${'ff'.repeat(10)}01`, /64 bits/],
    [chain, '02'.repeat(100_000), /more than 500/],
    [createRecordSchema('R', { a: 'string' }), '00000000010261', /wire format; use SchemaRegistrySerdes.avro/],
  ])('is rejected with its cause (%#)', (schema, hex, message) => {
    expect(captureError(() => read(Serdes.avro(schema), hex))).toMatchObject({
      code: 'UNREADABLE_BYTES',
      message: expect.stringMatching(message),
    })
  })

  test('every truncation is an error', () => {
    const flat = createRecordSchema('Flat', { a: 'long', b: 'string', c: 'double', d: 'boolean', e: 'int' })
    for (const [schema, value] of [
      [order, sampleOrder],
      [flat, { a: 2 ** 40, b: 'xy', c: 1, d: true, e: 300 }],
    ]) {
      const serde = Serdes.avro(schema!)
      const bytes = write(serde, value)
      for (let length = 0; length < bytes.length; length++) {
        expect(() => read(serde, bytes.subarray(0, length))).toThrow(/avro serde.*end before the value/)
      }
    }
  })

  test('corrupted bytes give a value or a SerdeError', async () => {
    const serde = Serdes.avro(order)
    const validBytes = write(serde, sampleOrder)
    const property = fc.property(
      fc.nat(validBytes.length - 1),
      fc.uint8Array({ minLength: 1, maxLength: 6 }),
      (offset, noise) => {
        try {
          return (
            'id' in read(serde, Buffer.concat([validBytes.subarray(0, offset), noise, validBytes.subarray(offset + 1)]))
          )
        } catch (error) {
          return (error as { code?: string }).code === 'UNREADABLE_BYTES'
        }
      },
    )
    await fc.assert(property, propertyOptions)
  })

  test.each([
    [() => Serdes.avro(createRecordSchema('R', { a: 'Nope' })), /not valid: undefined type name: Nope/],
    [() => Serdes.avro('{"type":'), /not valid JSON/],
    [() => Serdes.avro(undefined as never), /not undefined/],
    [() => Serdes.avro('int', { readerSchema: 'long' } as never), /no option "readerSchema"/],
    [() => Serdes.avro('int', { longs: 'big' as never }), /'number' or 'bigint'/],
  ])('an invalid schema or option is rejected at once (%#)', (create, message) => {
    expect(create).toThrow(message)
  })
})
