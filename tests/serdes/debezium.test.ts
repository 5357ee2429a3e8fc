import * as fc from 'fast-check'
import { RecordHeaders } from 'millrace'
import { DebeziumSerdes } from 'millrace/serdes'
import { describe, expect, test } from 'vitest'
import { COLUMNS, FORMATS, loadEvents } from './debezium-fixtures.ts'

const context = { topic: 'accounts', isKey: false, headers: RecordHeaders.empty }
const readValue = (serde, bytes) => bytes && serde.deserialize(bytes, context)
const roundTrip = (serde, value) => readValue(serde, serde.serialize(value, context))
const readPlainColumn = (type, raw) =>
  readValue(DebeziumSerdes.json.row({ columns: { c: type } }), Buffer.from(`{"op":"c","after":{"c":${raw}}}`)).c

const TOAST_COLUMNS = ['notes', 'photo', 'document', 'tags', 'scores', 'big_scores', 'devices', 'labels']
const listUnavailable = (row) => Object.keys(row).filter((name) => row[name] === undefined)

describe.each(FORMATS)('%s', (format) => {
  const { serdes, records } = loadEvents(format)
  const row = serdes.row({ columns: COLUMNS })
  const readRow = (index) => readValue(row, records[index].value)

  test('reads decimals, dates and timestamps exactly', () => {
    expect(readRow(0)).toStrictEqual({
      id: 1n,
      owner: 'Zoë',
      balance: '12345678901234567890.1234',
      rate: '-0.000000000000000000012',
      limits: ['1.50', null, '-2.00'],
      opened: '2024-02-29',
      created: '2024-02-29T12:34:56.123456',
      created_ms: '2024-02-29T12:34:56.123',
      updated: '2024-02-29T10:34:56.123456Z',
      cutoff: '23:59:59.999999',
      cutoff_ms: '01:02:03.004',
      notes: 'short',
      photo: 'AP8=',
      document: '{"a": 1}',
      tags: ['a', 'b'],
      scores: [1, 2],
      big_scores: [3n],
      devices: ['00000000-0000-4000-8000-000000000001'],
      labels: '{"a":"b"}',
    })
    expect(readRow(2)).toMatchObject({
      id: 9007199254740993n,
      balance: '-0.0500',
      rate: '100000000000000000000',
      opened: '1969-12-31',
      created: '1969-12-31T23:59:59.999999',
      created_ms: '0001-01-01T00:00:00.000',
      updated: '9999-12-31T23:59:59.999999Z',
      cutoff: '24:00:00.000000',
    })
    for (const [index, text] of [
      [3, 'infinity'],
      [4, '-infinity'],
    ])
      expect(readRow(index)).toMatchObject({ opened: text, created: text, created_ms: text, updated: text })
  })

  test('reads each type of TOAST placeholder as undefined, also from its own bytes', () => {
    expect(listUnavailable(readRow(6))).toEqual(TOAST_COLUMNS)
    expect(listUnavailable(readRow(13))).toEqual([])
    for (const index of [0, 2, 3, 6]) expect(roundTrip(row, readRow(index))).toStrictEqual(readRow(index))
  })

  test('reads a delete as null, and rejects a truncate unless it is ignored', () => {
    expect(readRow(8)).toBeNull()
    expect(() => readRow(16)).toThrow('a truncate, which does not name the rows to delete')
    expect(readValue(serdes.row({ columns: COLUMNS, truncates: 'ignore' }), records[16].value)).toBeNull()
  })

  test('reads whole changes', () => {
    const change = serdes.change({ columns: COLUMNS })
    const changes = records.map(({ value }) => readValue(change, value))
    expect(changes.map((item) => item?.operation ?? '-').join(' ')).toBe(
      'snapshot snapshot create create create update update update delete - delete - create update delete - truncate',
    )
    expect(changes[13]).toMatchObject({
      before: { balance: '5.0000' },
      after: { balance: '6.0000' },
      source: { table: 'accounts', lsn: expect.any(Number) },
      processedAtMs: expect.any(Number),
    })
    for (const item of changes.filter(Boolean)) expect(roundTrip(change, item)).toStrictEqual(item)
  })

  test('reads keys', () => {
    const key = serdes.key({ columns: { id: 'bigint' } })
    expect(readValue(key, records[2].key)).toEqual({ id: 9007199254740993n })
    expect(roundTrip(key, { id: 1n })).toEqual({ id: 1n })
    if (format === 'plain') expect(key.serialize({ id: 9007199254740993n }, context)).toEqual(records[2].key)
    expect(() => readValue(serdes.key({ columns: { id: 'integer' } }), records[2].key)).toThrow("as 'bigint'")
  })
})

test.each(['defaults', 'connect'])('the schemas of the fixture %s give the same rows in JSON and Avro', (fixture) => {
  const [jsonRows, avroRows] = ['envelope', 'avro'].map((format) => {
    const { serdes, records } = loadEvents(format, fixture)
    const row = serdes.row({ truncates: 'ignore' })
    return records.map(({ value }) => readValue(row, value))
  })
  expect(avroRows).toStrictEqual(jsonRows)
  expect(jsonRows[0]).toMatchObject({ id: 1, balance: '12345678901234567890.1234', opened: '2024-02-29' })
  expect(jsonRows[0].created).toBe(`2024-02-29T12:34:56.123${fixture === 'defaults' ? '456' : ''}`)
  expect(listUnavailable(jsonRows[6])).toEqual(TOAST_COLUMNS)
})

test("a record's schema overrides a declared scale", () => {
  const { serdes, records } = loadEvents('envelope')
  expect(readValue(serdes.row({ columns: { balance: 'decimal(2)' } }), records[2].value)).toEqual({
    balance: '-0.0500',
  })
})

test.each([
  [undefined, 'Set the option columns'],
  [{ ownr: 'string?' }, 'column "ownr" is missing'],
  [{ balance: 'decimal' }, "Declare it, as in 'decimal(2)'"],
  [{ rate: 'decimal(2)' }, 'column "rate" is not a decimal in Base64'],
  [{ created: 'timestamp-millis' }, "Declare it as 'timestamp-micros'"],
  [{ cutoff: 'time-millis' }, 'not a time of day'],
  [{ opened: 'string' }, 'column "opened" must be a string, but is a number'],
])('without an envelope, the columns %j fail with "%s"', (columns, message) => {
  const { serdes, records } = loadEvents('plain')
  expect(() => readValue(serdes.row({ columns }), records[0].value)).toThrow(message)
})

test('rejects other input, and invalid options', () => {
  const { json } = DebeziumSerdes
  const row = json.row({ columns: { id: 'integer', added: 'string?' }, addedColumns: ['added'] })
  expect(readValue(row, Buffer.from('{"op":"c","after":{"id":1}}'))).toEqual({ id: 1, added: null })
  for (const text of ['{"id":1}', '5', '[]', '{"op":"c"}'])
    expect(() => readValue(row, Buffer.from(text))).toThrow('not the change event of a row')
  expect(() => readPlainColumn('string', 'null')).toThrow('column "c" is null')
  expect(() => readPlainColumn('decimal(2)', '"12.50"')).toThrow('decimal.handling.mode=string')
  expect(() => readValue(json.key({ columns: { a: 'integer' } }), Buffer.from('{"a":1,"b":2}'))).toThrow(
    '2 key columns',
  )
  expect(() => row.serialize({ id: '1', added: null }, context)).toThrow('column "id" must be an integer')
  expect(() => json.row({ columns: { id: 'int' } })).toThrow('Column "id" has an invalid name or type')
  expect(() => json.row({ colums: {} })).toThrow('no option "colums"')
})

test('converts any decimal and any timestamp exactly', async () => {
  const property = fc.property(fc.bigInt(-(2n ** 61n), 2n ** 61n), fc.nat(25), (integer, scale) => {
    const bytes = Buffer.alloc(8)
    bytes.writeBigInt64BE(integer)
    const decimal = readPlainColumn(`decimal(${scale})`, `"${bytes.toString('base64')}"`)
    expect([BigInt(decimal.replace('.', '')), decimal.split('.')[1]?.length ?? 0]).toEqual([integer, scale])
    const [seconds, micros] = readPlainColumn('timestamp-micros', integer).split('.')
    expect(BigInt(Date.parse(`${seconds}Z`)) * 1000n + BigInt(micros)).toBe(integer)
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})
