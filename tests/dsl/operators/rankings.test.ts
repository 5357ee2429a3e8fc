// topN and tableBy, which share an index of each group's rows.
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { buildTopology, createDriver, joinValues, TEXT } from '../fixture.ts'

const formatRows = (rows) => rows?.map(({ key, value }) => `${key}:${value}`).join(' ') ?? null
const createTopProgram = (options?) => (builder) =>
  builder
    .table('in', 'rows', TEXT, TEXT)
    .topN('top', TEXT, { limit: 2, score: Number, ...options })
    .toStream()
    .mapValues(formatRows)
const parseUpdate = (text) => /^(\w+)=(.*)@/.exec(text).slice(1)

test('topN follows falling and deleted rows, and ignores updates below its last row', () => {
  const { pipe } = createDriver(createTopProgram())
  expect(pipe('a=5@1 b=7@2 c=3@3 c=4@4')).toEqual(['all=a:5@1', 'all=b:7 a:5@2'])
  expect(pipe('b=1@5 a=_@6')).toEqual(['all=a:5 c:4@5', 'all=c:4 b:1@6'])
  expect(pipe('b=_@7 c=_@8')).toEqual(['all=c:4@7', 'all=null@8'])
})

test('topN orders bigints exactly, and in ascending order on request', () => {
  const { pipe } = createDriver(createTopProgram({ score: (value) => -BigInt(value), order: 'ascending' }))
  expect(pipe('a=9007199254740992@1 b=9007199254740993@2').at(-1)).toBe('all=b:9007199254740993 a:9007199254740992@2')
})

test('topN per group equals sorting the table, after every update and across restarts', async () => {
  const row = fc.record({ group: fc.constantFrom('g', 'h'), score: fc.nat(6) })
  const update = fc.record({ key: fc.constantFrom(...'abcdef'), row: fc.option(row), restart: fc.nat(14) })
  const options = { groupBy: (value) => value[0], groupSerde: TEXT, score: (value) => (value[1] - 3) / 2 }
  const property = fc.property(fc.array(update, { minLength: 20, maxLength: 40 }), (updates) => {
    const { driver, pipe } = createDriver(createTopProgram(options), { partitions: 3 })
    const [rows, results] = [new Map(), new Map()]
    for (const [index, { key, row, restart }] of updates.entries()) {
      if (restart === 0) driver.restart()
      const value = row ? `${row.group}${row.score}` : '_'
      rows.set(key, value)
      for (const result of pipe(`${key}=${value}@${index}`)) results.set(...parseUpdate(result))
      for (const group of 'gh') {
        const members = [...rows].filter(([, value]) => value[0] === group)
        const best = members.sort((a, b) => b[1][1] - a[1][1] || a[0].localeCompare(b[0])).slice(0, 2)
        expect(results.get(group) ?? 'null').toBe(best.map((entry) => entry.join(':')).join(' ') || 'null')
      }
    }
    driver.close()
  })
  await fc.assert(property, { seed: 1, numRuns: 25 })
})

test('the result of topN can be queried', () => {
  let top = null
  const { driver, pipe } = createDriver((builder) => {
    const table = builder.table('in', 'rows', TEXT, TEXT).topN('top', TEXT, { limit: 1, score: Number })
    top = table.queryable()
    return table.toStream()
  })
  pipe('a=5@1 b=7@2')
  expect(top.on(driver).get('all')).toEqual([{ key: 'b', value: '7' }])
})

test('a row whose score fails leaves the ranking', () => {
  const { pipe } = createDriver(createTopProgram(), { processingErrorHandler: () => 'continue' })
  expect(pipe('a=5@1 b=3@2 a=text@3 a=4@4').slice(2)).toEqual(['all=b:3@3', 'all=a:4 b:3@4'])
})

test.each([
  [{ limit: 0 }, /limit of topN/],
  [{ order: 'up' }, /order of topN/],
  [{ groupBy: String }, /groupSerde of topN/],
])('topN rejects %o', (options, message) => {
  expect(() => buildTopology(createTopProgram(options))).toThrow(message)
})

const createAccounts = (builder) =>
  builder.tableBy('in', 'accounts', TEXT, TEXT, (value) => value.split(',')[0] || null, TEXT)

test('tableBy moves and deletes rows', () => {
  const { pipe } = createDriver((builder) => createAccounts(builder).toStream())
  expect(pipe('1=x,a@1 1=x,b@2 1=y,b@3')).toEqual(['x=x,a@1', 'x=x,b@2', 'x=null@3', 'y=y,b@3'])
  expect(pipe('1=_@4 2=_@5 3=z,a@6 3=,a@7')).toEqual(['y=null@4', 'z=z,a@6', 'z=null@7'])
  expect(pipe('4=w,new@9 5=w,old@8 5=_@8')).toEqual(['w=w,new@9'])
})

test("tableBy keeps a key's next row if the records of its previous row arrive later", () => {
  const { pipe } = createDriver(
    (builder) => builder.stream('lookups', TEXT, TEXT).leftJoin(createAccounts(builder), joinValues),
    { partitions: 3 },
  )
  expect(pipe('2=x,new@9 1=x,old@1 lookups:x=a@10')).toEqual(['x=a|x,new@10'])
  expect(pipe('1=_@5 lookups:x=b@11 2=_@12 lookups:x=c@13')).toEqual(['x=b|x,new@11', 'x=c|null@13'])
})

test('the indexes of tableBy have the selected keys', () => {
  let accounts = null
  const { driver, pipe } = createDriver((builder) => {
    const indexes = { owner: (value) => value.split(',')[1] }
    const table = builder.tableBy('in', 'accounts', TEXT, TEXT, (value) => value.split(',')[0], TEXT, { indexes })
    accounts = table.queryable()
    return table.toStream()
  })
  pipe('1=x,ann@1 2=y,bob@2')
  expect([...accounts.on(driver).indexScan('owner', 'bob')]).toEqual([{ key: 'y', value: 'y,bob' }])
})

test('a global table stores mapped values', () => {
  const mapValues = (value, key) => (value === 'none' ? null : `${key}${value.length}`)
  const { pipe } = createDriver((builder) => {
    const lengths = builder.globalTable('words', 'lengths', TEXT, TEXT, { mapValues, storeSerde: TEXT })
    return builder.stream('in', TEXT, TEXT).leftJoin(lengths, (key) => key, joinValues)
  })
  expect(pipe('words:a=abc@1 a=x@2 words:a=none@3 a=x@4')).toEqual(['a=x|a3@2', 'a=x|null@4'])
  expect(pipe('words:a=ab@5 words:a=_@6 a=x@7')).toEqual(['a=x|null@7'])
})
