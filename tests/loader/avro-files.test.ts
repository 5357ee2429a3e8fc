import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { inflateRawSync } from 'node:zlib'
import avsc from 'avsc'
import * as fc from 'fast-check'
import { avroContainer, fileSink } from 'millrace/loader/files'
import { Serdes } from 'millrace/serdes'
import { expect, test } from 'vitest'
import { createTemporaryDirectory, Harness, listPublishedFiles } from './support/harness.ts'

const CONTAINER = avsc.Type.forSchema({
  type: 'record',
  name: 'OneBlock',
  fields: [
    { name: 'magic', type: { type: 'fixed', name: 'Magic', size: 4 } },
    { name: 'metadata', type: { type: 'map', values: 'string' } },
    { name: 'sync', type: { type: 'fixed', name: 'Sync', size: 16 } },
    { name: 'count', type: 'long' },
    { name: 'data', type: 'bytes' },
    { name: 'end', type: 'Sync' },
  ],
})

/** Loads `values` into an Avro container file, and parses that file. */
async function loadIntoContainer(values, valueDeserializer, format) {
  const [harness, directory] = [new Harness({ realTime: true }), createTemporaryDirectory()]
  harness.cluster.produce(
    'in',
    values.map((value) => ({ value, timestamp: 1 })),
  )
  await harness.loadAll(fileSink({ directory, format }), { valueDeserializer })
  const { metadata, count, data } = CONTAINER.fromBuffer(
    readFileSync(join(directory, listPublishedFiles(directory)[0])),
  )
  return { schemaText: metadata['avro.schema'], count, bytes: inflateRawSync(data) }
}

const createLogicalType = (type, logicalType, attributes) => ({ type, logicalType, ...attributes })
const long = fc.oneof(
  fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }),
  fc.constantFrom(-(2n ** 63n), 2n ** 63n - 1n, -4503599627370497n),
)
const bytes = (limits) => fc.uint8Array(limits).map((array) => Buffer.from(array))
const text = fc.string({ unit: 'binary' })
const decimal = fc.bigInt({ min: 1n - 10n ** 38n, max: 10n ** 38n - 1n }).map((digits) => `${digits}.05`)
const date = fc.date({ noInvalidDate: true })

const FIELDS = [
  ['null', fc.constant(null)],
  ['boolean', fc.boolean()],
  ['int', fc.integer()],
  ['long', long],
  ['float', fc.float()],
  ['double', fc.double()],
  ['bytes', bytes()],
  ['string', text],
  [{ type: 'enum', name: 'Side', symbols: ['BUY', 'SELL'] }, fc.constantFrom('BUY', 'SELL')],
  [{ type: 'fixed', name: 'Hash', size: 4 }, bytes({ minLength: 4, maxLength: 4 })],
  [{ type: 'array', items: ['null', 'long'] }, fc.array(fc.option(long))],
  [{ type: 'map', values: 'double' }, fc.dictionary(text, fc.double())],
  [['int', 'long'], fc.oneof(fc.record({ int: fc.integer() }), fc.record({ long }))],
  [
    ['null', 'string', createLogicalType('long', 'timestamp-millis')],
    fc.oneof(fc.record({ string: text }), fc.record({ long: date })),
  ],
  [createLogicalType('int', 'date'), date.map((day) => day.toISOString().split('T')[0])],
  [createLogicalType('int', 'time-millis'), fc.nat(86_399_999)],
  [createLogicalType('long', 'timestamp-millis'), date],
  [createLogicalType('long', 'timestamp-micros'), long],
  [createLogicalType('long', 'local-timestamp-nanos'), long],
  [createLogicalType('string', 'uuid'), fc.uuid()],
  [createLogicalType('bytes', 'decimal', { precision: 40, scale: 2 }), decimal],
  [createLogicalType('fixed', 'decimal', { name: 'Amount', size: 17, precision: 40, scale: 2 }), decimal],
  [createLogicalType('fixed', 'duration', { name: 'Duration', size: 12 }), bytes({ minLength: 12, maxLength: 12 })],
]

test('a file holds the schema as given, and the bytes of the topic, for every type', async () => {
  const fields = FIELDS.map(([type], index) => ({ name: `f${index}`, type, 'x-owner': 'payments' }))
  const schemaText = JSON.stringify({ type: 'record', name: 'All', fields }, null, 1)
  const serde = Serdes.avro(schemaText, { longs: 'bigint' })
  const record = fc.record(Object.fromEntries(FIELDS.map(([, values], index) => [`f${index}`, values])))
  const values = (await fc.sample(record, { seed: 1, numRuns: 300 })).map((value) => serde.serialize(value, {}))
  expect(await loadIntoContainer(values, serde, avroContainer(schemaText))).toEqual({
    schemaText,
    count: values.length,
    bytes: Buffer.concat(values),
  })
})

test('a large negative number keeps its sign', async () => {
  const zigzag = Buffer.from('8180808080808010', 'hex')
  expect(Serdes.avro('long').deserialize(zigzag, {})).toBe(-4503599627370497)
  expect((await loadIntoContainer([zigzag], Serdes.avro('long'), avroContainer('long'))).bytes).toEqual(zigzag)
})

test('referenced types are in the header, and custom conversions apply', async () => {
  const references = [createLogicalType('fixed', 'code', { name: 'Code', size: 2 })]
  const logicalTypes = { code: { read: String, write: (code) => Buffer.from(code) } }
  const schema = { type: 'array', items: 'Code' }
  const serde = Serdes.avro(schema, { references, logicalTypes })
  const value = serde.serialize(['US'], {})
  const file = await loadIntoContainer([value], serde, avroContainer(schema, { references, logicalTypes }))
  expect([JSON.parse(file.schemaText), file.bytes]).toEqual([{ type: 'array', items: references[0] }, value])
})

test('accepts the underlying value of a logical type, and an avsc type', () => {
  const schema = createLogicalType('int', 'date')
  const { encode } = avroContainer(schema)
  expect([3, '1970-01-04', 3].map((day) => [...encode(day)])).toEqual([[6], [6], [6]])
  expect(() => encode(true)).toThrow(/must be/)
  const wrapped = avsc.Type.forSchema(['null', 'int'], { wrapUnions: true })
  expect([...avroContainer(wrapped).encode({ int: 3 })]).toEqual([2, 6])
  expect(() => avroContainer({ type: 'nothing' })).toThrow(expect.objectContaining({ code: 'INVALID_CONFIG' }))
})
