import * as fc from 'fast-check'
import { SessionWindows, SlidingWindows, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { describe, expect, test } from 'vitest'
import { buildTopology, createDriver, labelWindows, TEXT } from '../fixture.ts'

const tumblingWindows = TimeWindows.ofSizeWithNoGrace(10)
const countByWindow = (builder, windows, options) =>
  builder.stream('in', TEXT, TEXT).groupByKey().windowedBy(windows, options).count('counts')
const createCountProgram = (windows, options) => (builder) => labelWindows(countByWindow(builder, windows, options))
const suppressUntilClosed = (table) => table.suppress('hold', Serdes.long, { until: 'windowCloses' })

test('a window closes exactly when time reaches its end and grace', () => {
  const { pipe } = createDriver(createCountProgram(TimeWindows.ofSizeAndGrace(10, 5)))
  expect(pipe('a=x@9 a=x@10 b=x@14 a=x@0 b=x@15 a=x@1')).toEqual([
    'a[0,10]=1@9',
    'a[10,20]=1@10',
    'b[10,20]=1@14',
    'a[0,10]=2@9',
    'b[10,20]=2@15',
  ])
})

test.each(['kept', 'lost'])('a closed window stays closed after a restart with the disk %s', (disk) => {
  const { driver, pipe } = createDriver(createCountProgram(tumblingWindows))
  pipe('a=x@1 a=x@25')
  driver.restart({ disk })
  expect(pipe('a=x@2 a=x@12')).toEqual([])
  expect([...driver.getWindowStore('counts').all()]).toEqual([{ key: { key: 'a', start: 20, end: 30 }, value: 1 }])
})

test('a longer grace reopens no window', () => {
  const { driver, pipe } = createDriver(createCountProgram(tumblingWindows))
  pipe('a=x@1 a=x@25')
  driver.restart({ topology: buildTopology(createCountProgram(TimeWindows.ofSizeAndGrace(10, 100))) })
  expect(pipe('a=x@2 a=x@21')).toEqual(['a[20,30]=2@25'])
})

test('suppress emits a window once, across a restart', () => {
  const { driver, pipe } = createDriver((builder) =>
    labelWindows(suppressUntilClosed(countByWindow(builder, tumblingWindows))),
  )
  expect(pipe('a=x@1 a=x@2 a=x@100')).toEqual(['a[0,10]=2@2'])
  driver.restart({ disk: 'lost' })
  expect(pipe('a=x@200')).toEqual(['a[100,110]=1@100'])
})

test('suppress releases a window even if a filter drops the update that closed it', () => {
  const { pipe } = createDriver((builder) =>
    labelWindows(suppressUntilClosed(countByWindow(builder, tumblingWindows).filter((_, count) => count > 1))),
  )
  expect(pipe('a=x@1 a=x@2 b=x@3 a=x@10')).toEqual(['a[0,10]=2@2'])
})

test('a filter of final results emits no tombstones', () => {
  const { pipe } = createDriver((builder) =>
    labelWindows(countByWindow(builder, tumblingWindows, { emitOnClose: true }).filter((_, count) => count > 1)),
  )
  expect(pipe('a=x@1 a=x@2 b=x@3 a=x@10')).toEqual(['a[0,10]=2@2'])
})

test('records that never reach the operator neither close nor expire its windows', () => {
  const { driver, pipe } = createDriver(createCountProgram(tumblingWindows, { emitOnClose: true }))
  expect(pipe('a=x@1 a=_@9000000000000')).toEqual([])
  driver.restart({ disk: 'lost' })
  expect(pipe('a=x@2 a=x@10')).toEqual(['a[0,10]=2@2'])
})

test('the changelog of windows is compacted, and never deleted by age', () => {
  for (const windows of [tumblingWindows, SessionWindows.ofInactivityGapWithNoGrace(5)]) {
    const [{ config }] = buildTopology(createCountProgram(windows)).describe().internalTopics
    expect(config).toMatchObject({ 'cleanup.policy': 'compact', 'retention.ms': '-1' })
  }
})

test.each([
  ['time', tumblingWindows, 'a[0,10]=1@2'],
  ['session', SessionWindows.ofInactivityGapWithNoGrace(5), 'a[2,2]=1@2'],
])('%s windows skip a null value, which does not move their clock', (_, windows, result) => {
  const { driver, pipe } = createDriver(createCountProgram(windows))
  expect(pipe('a=_@99 a=x@2')).toEqual([result])
  expect(driver.metrics().nodes['count:counts'].dropped).toEqual({ null_value: 1 })
})

test('a record between two sessions merges them', () => {
  const { pipe } = createDriver(createCountProgram(SessionWindows.ofInactivityGapAndGrace(10, 1000)))
  pipe('a=x@0 a=x@20')
  expect(pipe('a=x@10')).toEqual(['a[0,0]=null@0', 'a[20,20]=null@20', 'a[0,20]=3@20'])
  expect(pipe('a=x@5')).toEqual(['a[0,20]=4@20'])
})

test('a session takes a record in the last millisecond before it closes', () => {
  const { pipe } = createDriver(createCountProgram(SessionWindows.ofInactivityGapWithNoGrace(5), { emitOnClose: true }))
  expect(pipe('a=x@10 b=x@15 a=x@15 c=x@21')).toEqual(['a[10,15]=2@15', 'b[15,15]=1@15'])
})

test('sliding windows hold exactly the records of their span, and are deleted from the store', async () => {
  const times = fc.array(fc.integer({ min: 0, max: 40 }), { minLength: 1, maxLength: 12 })
  const property = fc.property(times, fc.integer({ min: 0, max: 9 }), (arrivals, size) => {
    const { driver, pipe } = createDriver(
      createCountProgram(SlidingWindows.ofTimeDifferenceAndGrace(size, 40), { emitOnClose: true }),
    )
    const starts = [...new Set(arrivals.flatMap((time) => [Math.max(0, time - size), time + 1]))].sort((a, b) => a - b)
    const expected = starts.flatMap((start) => {
      const windowTimes = arrivals.filter((time) => time >= start && time <= start + size)
      return windowTimes.length > 0
        ? [`a[${start},${start + size}]=${windowTimes.length}@${Math.max(...windowTimes)}`]
        : []
    })
    expect(pipe(`${arrivals.map((time) => `a=x@${time}`).join(' ')} z=x@1000`)).toEqual(expected)
    pipe('z=x@1001')
    expect([...driver.getWindowStore('counts').fetchAll(0, 900)]).toEqual([])
    driver.close()
  })
  await fc.assert(property, { seed: 1, numRuns: 60 })
})

const kinds = [
  ['tumbling', tumblingWindows, 'a[100,110]=2@103'],
  ['sliding', SlidingWindows.ofTimeDifferenceWithNoGrace(10), 'a[93,103]=2@103'],
  ['session', SessionWindows.ofInactivityGapWithNoGrace(10), 'a[103,103]=2@103'],
]

describe.each(kinds)('%s windows', (_, windows, result) => {
  test('a late record is counted and given to the hook', () => {
    const late = []
    const { driver, pipe } = createDriver(createCountProgram(windows, { onLate: (record) => void late.push(record) }))
    pipe('a=x@100')
    expect(pipe('a=y@3{h=1}')).toEqual([])
    expect(late).toMatchObject([{ key: 'a', value: 'y', timestamp: 3, headers: { size: 1 } }])
    expect(driver.metrics().nodes['count:counts'].dropped).toEqual({ late: 1 })
  })

  test.each(['emitOnClose', 'suppress'])('idle input closes them once, for %s, and no more than them', (emit) => {
    const { driver, pipe, read } = createDriver((builder) => {
      const table = countByWindow(builder, windows, { closeWhenIdleMs: 500, emitOnClose: emit === 'emitOnClose' })
      return labelWindows(emit === 'suppress' ? suppressUntilClosed(table) : table)
    })
    pipe('a=x@103 a=x@103')
    driver.advanceWallClockTime(499)
    expect(read()).toEqual([])
    driver.advanceWallClockTime(1)
    expect(read()).toEqual([result])
    driver.advanceWallClockTime(60_000)
    driver.restart({ disk: 'lost' })
    expect(pipe('a=x@90')).toEqual([])
    expect(pipe('b=x@120 c=x@200')).toEqual([expect.stringMatching(/^b.*=1@120$/)])
  })
})

test('idle time closes a window only when it would have ended, and later ones still close', () => {
  const { driver, pipe, read } = createDriver(
    createCountProgram(TimeWindows.ofSizeWithNoGrace(10_000), { closeWhenIdleMs: 1000, emitOnClose: true }),
  )
  pipe('a=x@2000')
  driver.advanceWallClockTime(7000)
  expect(pipe('a=x@3000')).toEqual([])
  driver.advanceWallClockTime(6000)
  expect(read()).toEqual([])
  driver.advanceWallClockTime(1000)
  expect(read()).toEqual(['a[0,10000]=2@3000'])
  driver.advanceWallClockTime(100_000)
  expect(pipe('a=x@9999 a=x@10000 a=x@20000')).toEqual(['a[10000,20000]=1@10000'])
})

test('idle time waits for a grace that is longer than the timestamps are old', () => {
  const { driver, pipe, read } = createDriver(
    createCountProgram(TimeWindows.ofSizeAndGrace(1000, 60_000), { closeWhenIdleMs: 1000, emitOnClose: true }),
  )
  pipe('a=x@1000')
  driver.advanceWallClockTime(60_000)
  expect(read()).toEqual([])
  driver.advanceWallClockTime(1000)
  expect(read()).toEqual(['a[1000,2000]=1@1000'])
})

test('the inputs of a cogroup share one clock, and the hook sees their own values', () => {
  const late = []
  const { pipe } = createDriver((builder) => {
    const add = (_, value, total) => total + value
    const regrouped = builder.stream('right', TEXT, TEXT).groupBy((key) => key, TEXT, TEXT)
    const both = builder.stream('left', TEXT, TEXT).groupByKey().cogroup(add).cogroup(regrouped, add)
    return labelWindows(
      both
        .windowedBy(tumblingWindows, { onLate: ({ value }) => void late.push(value) })
        .aggregate('all', TEXT, () => ''),
    )
  })
  expect(pipe('left:a=x@1 right:a=y@2 left:a=z@10 right:a=w@3')).toEqual([
    'a[0,10]=x@1',
    'a[0,10]=xy@2',
    'a[10,20]=z@10',
  ])
  expect(late).toEqual(['w'])
})

test('suppress with a time limit passes the last forwarded value to a subtractor', () => {
  const { pipe } = createDriver((builder) =>
    builder
      .table('in', 'rows', TEXT, TEXT)
      .suppress('hold', TEXT, { until: 'timeLimit', timeLimitMs: 5 })
      .groupBy((_, value) => [value, value], TEXT, TEXT)
      .count('groups')
      .toStream(),
  )
  expect(pipe('a=x@0 a=x@5 a=y@6 a=z@11')).toEqual(['x=1@5', 'x=0@11', 'z=1@11'])
})
