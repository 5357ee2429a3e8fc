import { inspect } from 'node:util'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { postgresUrl, querySqlite } from './support/databases.ts'
import {
  createHarness,
  createUpsertOptions,
  loadRows,
  postgres,
  produceKeyedRecords,
  sqlite,
} from './support/tables.ts'

const sampleWithEdgeCases = async (arbitrary, ...values) => [
  ...values,
  ...(await fc.sample(arbitrary, { seed: 1, numRuns: 40 })),
]
const sampleIntegers = (bits) => {
  const [min, max] = [-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n]
  return sampleWithEdgeCases(fc.bigInt({ min, max }), min, max)
}
const SPECIAL_FLOATS = [Number.NaN, Infinity, -Infinity, -0]
const TEXTS = (
  await sampleWithEdgeCases(fc.string({ unit: 'binary' }), '', 'NULL', '{"a",b}', '[1]', '"', '\\x00\\', ' é😀\n')
).map((text) => text.replaceAll('\0', ''))
const BYTES = await sampleWithEdgeCases(
  fc.uint8Array(),
  Buffer.of(),
  Buffer.of(0, 92, 255),
  Uint8Array.of(1, 2, 3).subarray(1),
)
const [FIRST_DAY, LAST_DAY] = [new Date('-004713-11-24T00:00:00Z'), new Date(8.64e15)]
const DATES = await sampleWithEdgeCases(
  fc.date({ min: FIRST_DAY, max: LAST_DAY, noInvalidDate: true }),
  ...[FIRST_DAY, LAST_DAY, new Date('0000-12-31T23:59:59.999Z'), new Date('0001-01-01Z'), new Date('+010000-01-01Z')],
)
const DAY_MS = 86_400_000
const toHex = (bytes) => Buffer.from(bytes).toString('hex')
const toFloat64Hex = (value) =>
  Number.isNaN(value) ? '7ff8000000000000' : toHex(Buffer.from(Float64Array.of(value).buffer).reverse())
const createTextCase = (...values) => ({ values })
const time = { values: DATES, read: '(extract(epoch FROM @) * 1000)::bigint', expected: (date) => `${date.getTime()}` }
const FLOAT_BITS = { read: "encode(float8send(@), 'hex')", expected: toFloat64Hex }

/** For each type: values, the SQL that reads one back as text, and that text. Both default to the value's own text. */
const POSTGRES_TYPES = {
  smallint: { values: (await sampleIntegers(16n)).map(Number) },
  integer: { values: (await sampleIntegers(32n)).map(Number) },
  bigint: { values: [...(await sampleIntegers(64n)), Number.MAX_SAFE_INTEGER] },
  numeric: { values: [...(await sampleIntegers(400n)), '-0.000000000000000000000000000001', '12.50', 0.1, Number.NaN] },
  real: { values: await sampleWithEdgeCases(fc.float(), ...SPECIAL_FLOATS, 2 ** -149), ...FLOAT_BITS },
  'double precision': {
    values: await sampleWithEdgeCases(fc.double(), ...SPECIAL_FLOATS, 5e-324, Number.MAX_VALUE),
    ...FLOAT_BITS,
  },
  money: { values: ['-92233720368547758.08', '0.01'], read: '@::numeric' },
  boolean: createTextCase(true, false),
  text: { values: [...TEXTS, 5, true, 2n ** 70n] },
  'varchar(100)': { values: TEXTS },
  'char(2)': createTextCase('ab', '😀"'),
  name: createTextCase('a b'),
  bytea: { values: BYTES, read: "encode(@, 'hex')", expected: toHex },
  timestamptz: time,
  timestamp: time,
  date: { ...time, values: DATES.map((date) => new Date(Math.floor(date.getTime() / DAY_MS) * DAY_MS)) },
  time: createTextCase('00:00:00', '23:59:59.999999', '24:00:00'),
  timetz: createTextCase('00:00:00+15:59'),
  interval: createTextCase('-178000000 years', '1 day 00:00:00.000001'),
  uuid: { values: await sampleWithEdgeCases(fc.uuid(), 'ffffffff-ffff-ffff-ffff-ffffffffffff') },
  json: {
    values: await sampleWithEdgeCases(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }))),
    expected: (value) => JSON.stringify(value),
  },
  jsonb: { values: (await sampleIntegers(100n)).map((id) => ({ id })), expected: ({ id }) => `{"id": ${id}}` },
  jsonpath: createTextCase('$."a"[*]'),
  inet: createTextCase('255.255.255.255/32', '::1/128'),
  cidr: createTextCase('0.0.0.0/0'),
  macaddr: createTextCase('ff:ff:ff:ff:ff:ff'),
  macaddr8: createTextCase('00:00:00:00:00:00:00:01'),
  'bit(3)': createTextCase('101'),
  varbit: createTextCase('', '1'.repeat(1000)),
  point: createTextCase('(1,-2.5)'),
  line: createTextCase('{1,2,3}'),
  lseg: createTextCase('[(0,0),(1,1)]'),
  box: createTextCase('(2,2),(0,0)', '(3,3),(1,1)'),
  path: createTextCase('[(0,0),(1,1)]'),
  polygon: createTextCase('((0,0),(1,1),(1,0))'),
  circle: createTextCase('<(0,0),1>'),
  tsvector: createTextCase("'a':1 'b'"),
  tsquery: createTextCase("'a' & 'b'"),
  int8range: createTextCase('[-9223372036854775808,0)', 'empty'),
  daterange: createTextCase('[2024-01-01,)'),
  int4multirange: createTextCase('{[1,2),[5,7)}', '{}'),
  oid: createTextCase(4_294_967_295),
  pg_lsn: createTextCase('FFFFFFFF/FFFFFFFF'),
  xml: createTextCase('<a b="c">é</a>'),
  mood: createTextCase('ok', 'not "ok"'),
  digest: { values: BYTES, read: "encode(@, 'hex')", expected: toHex },
  payment: {
    values: [{ id: 2n ** 63n - 1n, proof: Buffer.of(255), rate: Number.NaN, extra: { n: 1 } }, '(1,,,)'],
    expected: (value) => (value.id ? '(9223372036854775807,"\\\\xff",NaN,"{""n"": 1}")' : value),
  },
}
const CUSTOM_TYPES = `CREATE TYPE mood AS ENUM ('ok', 'not "ok"'); CREATE DOMAIN digest AS bytea;
  CREATE TYPE payment AS (id bigint, proof bytea, rate float8, extra jsonb)`

describe.skipIf(!postgresUrl)('PostgreSQL', () => {
  test.each(Object.keys(POSTGRES_TYPES))('keeps a value of type %s, alone and in arrays', async (type) => {
    const { values, read = '@', expected = String } = POSTGRES_TYPES[type]
    const database = await postgres()
    const rows = values.map((value, n) => ({ n, alone: value, list: [value, null], grid: [[undefined], [value]] }))
    const definition = `${CUSTOM_TYPES}; CREATE TABLE t (n integer, alone ${type}, list ${type}[], grid ${type}[][])`
    expect(await loadRows(database, definition, rows)).toEqual([])
    const cells = ['alone', 'list[1]', 'grid[2][1]'].map((cell) => `(${read.replace('@', cell)})::text`)
    const stored = await database.query(`SELECT ${cells}, list[2]::text, grid[1][1]::text FROM t ORDER BY n`)
    expect(stored).toEqual(values.map((value) => [...Array(3).fill(expected(value)), null, null]))
  })

  test('accepts an array as text, and rejects invalid arrays', async () => {
    const database = await postgres()
    const validValues = ['[9223372036854775807]', '{1,2}', [], null]
    const rows = [...validValues, {}, 5, [[1], 2], [1.5], [new Map()], [Symbol('a')]].map((list, n) => ({ n, list }))
    const definition = 'CREATE DOMAIN ids AS bigint[]; CREATE TABLE t (n integer, list ids)'
    expect(await loadRows(database, definition, rows)).toEqual([4, 5, 6, 7, 8, 9])
    const stored = await database.query('SELECT list::text FROM t ORDER BY n')
    expect(stored.flat()).toEqual(['{9223372036854775807}', '{1,2}', '{}', null])
  })

  test.each([
    ['numeric(10,2)', ['1.005', 1.005, '1e-3'], ['1.500', 0.1 + 0.2, 5n, '0.000', '125e-2', Number.NaN]],
    [
      'numeric(10,2)[]',
      [['1.005'], '{1, 1.005}', '{{"1.005"}}', '[1.005]'],
      [['1.5', null], '{1.50, NULL, "2"}', '[1.5, null]', '{}'],
    ],
    ['real[]', ['{1,16777217}'], ['{0.1,NULL}']],
    ['double precision[]', ['{9007199254740993}'], ['{0.1, 1e300}']],
    [
      'date',
      [new Date(1), new Date(-1), '2024-01-01T10:00:00Z', '2024-01-01 00:00:00.5'],
      [new Date(-DAY_MS), '2024-01-01', '2024-01-01T00:00:00.000+02:00'],
    ],
    ['date[]', [[new Date(1)], '{"2024-01-01 10:00"}'], ['{2024-01-01,"2024-01-02 00:00"}']],
    ['numeric(5,-2)', [150], [200, 0]],
    ['money', ['1.005'], ['1.50', 3]],
    ['payment', [{ id: 1, rat: 2 }], [{ id: 1, note: undefined }, '(1,,,)']],
    ['real', [16_777_217, '1234567.89'], [0.1, 16_777_216, '123456.78', '0.10', '0']],
    ['interval(1)', ['00:00:01.25', '1.25 seconds', 'PT1.25S', 1.25], ['00:00:01.50', '1.25 days', 'P1D']],
    ['price', [{ amount: '1.005' }, { parts: [{ amount: 1.005 }] }], [{ amount: '1.50', parts: [{ amount: null }] }]],
    ['double precision', [2n ** 53n + 1n, '1.123456789012345678'], [2n ** 60n, '0.10000000000000001', '1.50']],
    ['timestamptz(0)', [new Date(1500)], [new Date(2000), '2024-01-01T00:00:00.000+02:00']],
    [
      'timestamp',
      ['2024-01-01T10:00:00+02:00', '2024-01-01 10:00:00.1234567'],
      ['2024-01-01T10:00+00:00', '2024-01-01'],
    ],
    ['name', ['x'.repeat(64)], ['x'.repeat(63)]],
  ])('rejects only the values that %s would change, unless lossy is set', async (type, changed, exact) => {
    const rows = [...changed, ...exact].map((v) => ({ v }))
    const definition = `${CUSTOM_TYPES}; CREATE TYPE part AS (amount numeric(10,2));
      CREATE TYPE price AS (amount numeric(10,2), parts part[]); CREATE TABLE t (v ${type})`
    expect(await loadRows(await postgres(), definition, rows)).toEqual([...changed.keys()])
    expect(await loadRows(await postgres(), definition, rows, { lossy: true })).toEqual([])
  })

  test.for([
    ['hstore', 'a=>', 'a=>b'],
    ['ltree', 'a..b', 'a.b'],
    ['tsquery', 'a &', 'a & b'],
    ['jsonpath', '$.', '$.a'],
  ])('passes invalid %s text to the error handler', async ([type, invalid, valid]) => {
    const database = await postgres()
    const extension = ['hstore', 'ltree'].includes(type) ? `CREATE EXTENSION ${type};` : ''
    const rows = [
      { v: invalid, list: null },
      { v: valid, list: [valid] },
      { v: null, list: [invalid] },
    ]
    expect(await loadRows(database, `${extension} CREATE TABLE t (v ${type}, list ${type}[])`, rows)).toEqual([0, 2])
  })

  test.each([
    ['CHECK (n > 5)', 'BAD_RECORD'],
    [', other integer NOT NULL', 'STORAGE_FAILED'],
  ])('a printed error has no row contents: %s', async (constraint, code) => {
    const [harness, database] = [createHarness(), await postgres()]
    produceKeyedRecords(harness, [['ann@example.com', 1]])
    const setup = `CREATE TABLE t (k text PRIMARY KEY, n integer ${constraint})`
    const error = await harness.loadAll(database.sink({ ...createUpsertOptions(), setup })).catch((error) => error)
    expect(error.code).toBe(code)
    expect(inspect(error, { depth: null })).not.toContain('ann@')
    expect((error.cause.cause ?? error.cause).driverError.detail).toContain('ann@')
  })

  const KEYS = [
    ['timestamptz(0)', '2024-01-01T00:00:00.6Z', '2024-01-01T00:00:01.4Z'],
    ['numeric(10,2)', '1.005', '1.014'],
    ['amount', '1.005', '1.014'],
    ['numeric(10,2)[]', '{1.005}', '{1.014}'],
    ['time(1)', '10:00:00.06', '10:00:00.14'],
    ['interval year', '14 months', '15 months'],
    ['varchar(3)', 'abc  ', 'abc'],
    ['char(3)', 'a', 'a    '],
    ['text COLLATE caseless', 'a', 'A'],
  ]
  const KEY_TYPES = `CREATE DOMAIN amount AS numeric(10,2);
    CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)`

  test.each(KEYS)('matches a key of type %s by its stored representation', async (type, key, equalKey) => {
    const [harness, database] = [createHarness(), await postgres()]
    await database.query(KEY_TYPES)
    const applyChanges = async (...changes) => {
      produceKeyedRecords(harness, changes)
      await harness.loadAll(database.sink({ ...createUpsertOptions(type), lossy: true }))
      return (await database.query('SELECT n FROM t')).flat()
    }
    expect(await applyChanges([key, 1], [equalKey, 2])).toEqual([2])
    expect(await applyChanges([key, null])).toEqual([])
    expect(await applyChanges([equalKey, 3], [key, null])).toEqual([])
  })

  test('a key that is too long neither replaces nor deletes the one that it starts with', async () => {
    const [harness, database] = [createHarness(), await postgres()]
    produceKeyedRecords(harness, [
      ['abc', 1],
      ['abcd', 2],
      ['abce', null],
    ])
    const { loader } = await harness.loadAll(database.sink(createUpsertOptions('varchar(3)')), {
      errorHandler: 'continue',
    })
    expect([await database.query('SELECT * FROM t'), loader.metrics().skippedRecords]).toEqual([[['abc', 1]], 1])
  })
})

test('SQLite keeps every value that it has a type for', async () => {
  const database = sqlite()
  const floats = (await sampleWithEdgeCases(fc.double({ noNaN: true }), Infinity, 5e-324)).filter(
    (value) => !Object.is(value, -0),
  )
  const cases = [
    ...(await sampleIntegers(64n)).map((value) => [value, 'CAST(v AS TEXT)', String(value)]),
    ...floats.map((value) => [value, 'v', value]),
    ...[...TEXTS, 'a\0b'].map((value) => [value, 'v', value]),
    ...BYTES.map((value) => [value, 'v', Buffer.from(value)]),
    ...DATES.map((value) => [value, 'v', value.toISOString()]),
    [
      { ids: [2n ** 64n], rate: Number.NaN, at: new Date(0), no: undefined },
      'v',
      '{"ids":[18446744073709551616],"rate":"NaN","at":"1970-01-01T00:00:00.000Z"}',
    ],
  ]
  const rows = cases.map(([v], n) => ({ n, v }))
  expect(await loadRows(database, 'CREATE TABLE t (n, v)', rows)).toEqual([])
  const stored = cases.map(([, read], n) => querySqlite(database.path, `SELECT ${read} FROM t WHERE n = ${n}`)[0][0])
  expect(stored).toEqual(cases.map(([, , expected]) => expected))
})

for (const open of [sqlite, postgres]) {
  test.skipIf(open === postgres && !postgresUrl)(`${open.name} rejects values that would lose data`, async () => {
    const values = [
      'a\ud83d',
      { a: new Map([[1, 2]]) },
      [new Date(Number.NaN)],
      [Promise.resolve()],
      { a: /x/ },
      [new Error('a')],
      'a😀',
    ]
    const rows = values.map((v) => ({ v }))
    expect(await loadRows(await open(), 'CREATE TABLE t (v TEXT)', rows)).toEqual([0, 1, 2, 3, 4, 5])
  })
}

test.each([
  [
    'NUMERIC',
    ['12345678901234567.89', '9223372036854775808'],
    ['12.50', '9223372036854775807', 2n ** 62n + 1n, 'text'],
  ],
  ['REAL', [2n ** 53n + 1n, '9007199254740993'], [0.1, 5n, '0.1']],
])('SQLite rejects only the values that %s would round, unless lossy is set', async (type, changed, exact) => {
  const rows = [...changed, ...exact].map((v) => ({ v }))
  expect(await loadRows(sqlite(), `CREATE TABLE t (v ${type})`, rows)).toEqual([...changed.keys()])
  expect(await loadRows(sqlite(), `CREATE TABLE t (v ${type})`, rows, { lossy: true })).toEqual([])
})

test('SQLite keeps every digit of a number in a TEXT column', async () => {
  const database = sqlite()
  const values = await sampleWithEdgeCases(fc.double({ min: 1e-300, max: 1e300, noNaN: true }), 0.1 + 0.2)
  await loadRows(
    database,
    'CREATE TABLE t (v TEXT)',
    values.map((v) => ({ v })),
  )
  expect((await database.query('SELECT v FROM t ORDER BY rowid')).flat().map(Number)).toEqual(values)
})
