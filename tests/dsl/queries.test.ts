import { SessionWindows, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { expect, test } from 'vitest'
import { createDriver, TEXT } from './fixture.ts'

/** The rows of a table after these records. */
function pipeAndQuery(records, createTable) {
  let handle = null
  const program = (builder) => {
    handle = createTable(builder).queryable()
    return builder.stream('unrelated', TEXT, TEXT)
  }
  const { driver, pipe } = createDriver(program, { partitions: { in: 3 } })
  pipe(records)
  return handle.on(driver)
}

const createGroupedStream = (builder) => builder.stream('in', TEXT, TEXT).groupByKey()
const retention = { retentionMs: 1000 }

test.each(['table', 'globalTable'])('a handle reads a %s across its partitions', (source) => {
  const rows = pipeAndQuery('a=1@1 b=2@1 c=3@1 b=_@2', (builder) => builder[source]('in', 'rows', TEXT, TEXT))
  expect([rows.get('a'), rows.get('b'), ...rows.all()]).toEqual([
    '1',
    null,
    { key: 'a', value: '1' },
    { key: 'c', value: '3' },
  ])
})

test('a handle shows a filtered and mapped table, which has no store of its own', () => {
  const rows = pipeAndQuery('a=1@1 b=2@1', (builder) =>
    builder
      .table('in', 'rows', TEXT, TEXT)
      .mapValues(Number)
      .filter((_, value) => value > 1),
  )
  expect([rows.get('a'), rows.get('b'), ...rows.all()]).toEqual([null, 2, { key: 'b', value: 2 }])
})

test('a handle reads a versioned table by key and time', () => {
  const rows = pipeAndQuery('a=1@1 a=2@5', (builder) =>
    builder.table('in', 'rows', TEXT, TEXT, { historyRetentionMs: 9 }),
  )
  expect([rows.get('a'), rows.get('a', 4)]).toEqual(['2', '1'])
  expect(() => rows.all()).toThrow(/only by key.*store rows/)
})

const tumbling = TimeWindows.ofSizeWithNoGrace(10)
const customWindows = { sizeMs: 99, graceMs: 0, windowsFor: (timeMs) => tumbling.windowsFor(timeMs) }

test.each([
  ['time windows', (builder) => createGroupedStream(builder).windowedBy(tumbling, retention).count('c'), 30],
  ['custom windows', (builder) => createGroupedStream(builder).windowedBy(customWindows, retention).count('c'), 30],
  [
    'stored windows',
    (builder) => createGroupedStream(builder).windowedBy(customWindows).count('c').materialize('m', Serdes.long),
    30,
  ],
  [
    'sessions',
    (builder) =>
      createGroupedStream(builder).windowedBy(SessionWindows.ofInactivityGapWithNoGrace(5), retention).count('c'),
    22,
  ],
])('a handle finds past %s', (_, createTable, end) => {
  const rows = pipeAndQuery('a=x@1 a=x@4 a=x@20 b=x@21 a=x@22 a=x@50', createTable)
  const window = { key: 'a', start: 20, end }
  expect([...rows.windowsOf('a', 2, 49)]).toEqual([{ key: window, value: 2 }])
  expect([rows.get(window), [...rows.all()].length]).toEqual([2, 4])
  expect([...rows.all()]).toContainEqual({ key: window, value: 2 })
})

test('a table without rows has no handle', () => {
  const finals = (builder) => createGroupedStream(builder).windowedBy(tumbling, { emitOnClose: true }).count('c')
  expect(() => pipeAndQuery('a=x@1', finals)).toThrow(/queryable.*materialize/)
})
