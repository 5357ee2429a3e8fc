// Closed windows that are retained because of retentionMs or a join.
import { SessionWindows, SlidingWindows, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { expect, test } from 'vitest'
import { buildTopology, createDriver, joinValues, labelWindows, TEXT } from '../fixture.ts'

const countByWindow = (builder, topic, windows, options) =>
  builder.stream(topic, TEXT, TEXT).groupByKey().windowedBy(windows, options).count(topic)
const tumbling = TimeWindows.ofSizeWithNoGrace(10)

test.each([
  ['a tumbling window', tumbling, 'a[10,20]=1@15', 110],
  ['a sliding window', SlidingWindows.ofTimeDifferenceWithNoGrace(10), 'a[5,15]=1@15', 106],
  ['a session', SessionWindows.ofInactivityGapWithNoGrace(10), 'a[15,15]=1@15', 116],
])('%s is retained for retentionMs, accepts no more records, and is emitted once', (_, windows, final, expiresAtMs) => {
  const { driver, pipe } = createDriver((builder) =>
    labelWindows(countByWindow(builder, 'in', windows, { emitOnClose: true, retentionMs: 100 })),
  )
  const readStoredRows = () => {
    const store = driver.getStateStore('in')
    return Array.from(
      windows instanceof SessionWindows ? store.fetch('a') : store.fetch('a', 0, 99),
      (row) => row.value,
    )
  }
  const pipeForKeyA = (records) => pipe(records).filter((line) => line.startsWith('a'))
  expect(pipeForKeyA('a=x@15 b=x@40')).toEqual([final])
  driver.restart({ disk: 'lost' })
  expect(pipeForKeyA(`a=x@15 b=x@${expiresAtMs - 1}`)).toEqual([])
  expect(readStoredRows().map((row) => row.value ?? row)).toEqual([1])
  pipe(`b=x@${expiresAtMs}`)
  expect(readStoredRows()).toEqual([])
})

test('a retention must cover the time for which a window is open', () => {
  const program = (retentionMs) => (builder) =>
    labelWindows(countByWindow(builder, 'in', TimeWindows.ofSizeAndGrace(10, 5), { retentionMs }))
  expect(() => buildTopology(program(14))).toThrow(/retentionMs.*from 15, not 14/)
  for (const retentionMs of [15, Infinity])
    expect(createDriver(program(retentionMs)).pipe('a=x@1')).toEqual(['a[0,10]=1@1'])
})

test('a join of windowed tables finds a window that the other side has closed', () => {
  const { pipe } = createDriver((builder) =>
    labelWindows(
      countByWindow(builder, 'left', tumbling).join(countByWindow(builder, 'right', tumbling), joinValues, {
        name: 'j',
        valueSerde: TEXT,
      }),
    ),
  )
  expect(pipe('left:a=x@1 right:a=x@2 left:a=x@15 right:a=x@3')).toEqual(['a[0,10]=1|1@2', 'a[0,10]=1|2@3'])
})

const RETAINED = { retentionMs: 30 }

test.each([
  ['final results', (builder) => countByWindow(builder, 'in', tumbling, { ...RETAINED, emitOnClose: true }), 2],
  ['mapped updates', (builder) => countByWindow(builder, 'in', tumbling, RETAINED).mapValues((count) => count + 1), 3],
  [
    'suppressed windows',
    (builder) => countByWindow(builder, 'in', tumbling, RETAINED).suppress('s', Serdes.long, { until: 'windowCloses' }),
    2,
  ],
  [
    'rate-limited updates',
    (builder) =>
      countByWindow(builder, 'in', tumbling, RETAINED).suppress('s', Serdes.long, {
        until: 'timeLimit',
        timeLimitMs: 45,
      }),
    0,
  ],
  ['sessions', (builder) => countByWindow(builder, 'in', SessionWindows.ofInactivityGapWithNoGrace(5), RETAINED), 4],
  ['a copy', (builder) => countByWindow(builder, 'in', tumbling, RETAINED).materialize('first', Serdes.long), 3],
])('a stored copy of %s expires with its windows, and sends no tombstone downstream', (_, createTable, rowCount) => {
  const { driver, pipe } = createDriver((builder) => labelWindows(createTable(builder).materialize('m', Serdes.long)))
  const results = pipe(Array.from({ length: 100 }, (_, index) => `a=x@${index * 10}`).join(' '))
  expect(results.length).toBeGreaterThan(95)
  expect(results.filter((result) => result.includes('null'))).toEqual([])
  driver.restart({ disk: 'lost' })
  expect([...driver.getStateStore('m').all()]).toHaveLength(rowCount)
})

test('the result of a join expires when neither side has its window', () => {
  const { driver, pipe } = createDriver((builder) => {
    const [left, right] = ['left', 'right'].map((topic) => countByWindow(builder, topic, tumbling, RETAINED))
    return labelWindows(left.join(right, joinValues, { name: 'j', valueSerde: TEXT }))
  })
  pipe('left:a=x@1 right:a=x@2 left:b=x@100')
  expect([...driver.getStateStore('j').all()]).toHaveLength(1)
  pipe('right:c=x@100')
  expect([...driver.getStateStore('j').all()]).toEqual([])
})
