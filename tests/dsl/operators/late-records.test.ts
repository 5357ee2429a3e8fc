// Records within and beyond their grace period.
import * as fc from 'fast-check'
import { JoinWindows, SessionWindows, SlidingWindows, TimeWindows } from 'millrace/dsl'
import { silentLogger } from 'millrace/spi'
import { expect, test } from 'vitest'
import { createDriver, joinValues, labelWindows, TEXT } from '../fixture.ts'

const createCountProgram = (windows, options?) => (builder) =>
  labelWindows(builder.stream('in', TEXT, TEXT).groupByKey().windowedBy(windows, options).count('c'))
const createJoinProgram = (kind, windows) => (builder) =>
  builder.stream('in', TEXT, TEXT)[kind](builder.stream('other', TEXT, TEXT), joinValues, windows, {
    name: 'j',
    leftSerde: TEXT,
    rightSerde: TEXT,
  })

test('a left join waits for the grace period of a record that is behind its window', () => {
  const { pipe } = createDriver(createJoinProgram('leftJoin', JoinWindows.ofTimeDifferenceAndGrace(10, 60)))
  expect(pipe('o2=order@120 o1=order@100 other:o1=paid@105')).toEqual(['o1=order|paid@105'])
  expect(pipe('other:z=paid@191')).toEqual(['o2=order|null@120'])
})

test('a new sliding window contains a record whose own window had closed', () => {
  const { pipe } = createDriver(createCountProgram(SlidingWindows.ofTimeDifferenceAndGrace(10, 2)))
  expect(pipe('a=x@108 a=x@101 a=x@107')).toContain('a[97,107]=2@107')
})

test('each final sliding window counts the records that were accepted while it was open', async () => {
  const [sizeMs, graceMs] = [10, 2]
  const steps = fc.array(fc.record({ key: fc.constantFrom('a', 'b'), advance: fc.nat(5), behind: fc.nat(13) }), {
    minLength: 10,
    maxLength: 25,
  })
  const property = fc.property(steps, (records) => {
    const windows = SlidingWindows.ofTimeDifferenceAndGrace(sizeMs, graceMs)
    const { driver, pipe } = createDriver(createCountProgram(windows, { emitOnClose: true }))
    const accepted = []
    const expectExactCounts = (results) => {
      for (const result of results) {
        const [, key, start, end, count] = /^(\w)\[(\d+),(\d+)\]=(\d+)/.exec(result)
        const inWindow = accepted.filter(
          (record) => record.key === key && record.timeMs >= +start && record.timeMs <= +end,
        )
        expect(+count, result).toBe(inWindow.length)
      }
    }
    let nowMs = 15
    for (const { key, advance, behind } of records) {
      nowMs += advance
      const droppedCount = driver.metrics().droppedRecords
      expectExactCounts(pipe(`${key}=x@${nowMs - behind}`))
      if (driver.metrics().droppedRecords === droppedCount) accepted.push({ key, timeMs: nowMs - behind })
      else expect(behind).toBeGreaterThan(graceMs)
    }
    expectExactCounts(pipe('z=x@1000'))
    driver.close()
  })
  await fc.assert(property, { seed: 1, numRuns: 150 })
})

function createReportingDriver(program, config = { deadLetterTopic: 'dead' }) {
  const warnings = []
  const logger = { ...silentLogger, warn: (fields) => warnings.push(fields), child: () => logger }
  const { driver, pipe } = createDriver(program, { ...config, logger })
  const readDeadLetters = () =>
    driver
      .createOutputTopic('dead', TEXT, TEXT)
      .readRecordsToList()
      .map(({ key, value, headers }) => {
        const code = headers.toArray().find((header) => header.key === '__millrace.errors.code').value
        return `${key}=${value} ${code}`
      })
  return { driver, pipe, warnings, readDeadLetters }
}

test.each([
  ['time windows', createCountProgram(TimeWindows.ofSizeAndGrace(10, 5))],
  ['sliding windows', createCountProgram(SlidingWindows.ofTimeDifferenceAndGrace(10, 5))],
  ['sessions', createCountProgram(SessionWindows.ofInactivityGapAndGrace(10, 5))],
  ['a join', createJoinProgram('join', JoinWindows.ofTimeDifferenceAndGrace(10, 5))],
  ['a versioned table', (builder) => builder.table('in', 't', TEXT, TEXT, { historyRetentionMs: 5 }).toStream()],
])('a late record of %s is logged by position and goes to the dead-letter topic', (_, program) => {
  const { pipe, warnings, readDeadLetters } = createReportingDriver(program)
  pipe('a=x@100 b=within@95 c=secret@1')
  expect(readDeadLetters()).toEqual(['c=secret LATE_RECORD'])
  expect(warnings).toMatchObject([{ topic: 'in', partition: 0, offset: 2, reason: 'late' }])
  expect(JSON.stringify(warnings)).not.toContain('secret')
})

const KEPT_SIDES = [
  ['leftJoin', 'in', 'c=secret|null@84'],
  ['outerJoin', 'in', 'c=secret|null@84'],
  ['outerJoin', 'other', 'c=null|secret@84'],
]

test.each(KEPT_SIDES)('%s dead-letters a late record of "%s" instead of emitting it as unmatched', (kind, topic) => {
  const { driver, pipe, warnings, readDeadLetters } = createReportingDriver(
    createJoinProgram(kind, JoinWindows.ofTimeDifferenceAndGrace(10, 5)),
  )
  expect(pipe(`a=x@100 ${topic}:b=within@85 ${topic}:c=secret@84`)).toEqual([])
  expect(pipe('z=x@1000').map((result) => result[0])).toEqual(['b', 'a'])
  expect(readDeadLetters()).toEqual(['c=secret LATE_RECORD'])
  expect(warnings).toMatchObject([{ topic, partition: 0, offset: topic === 'in' ? 2 : 1, reason: 'late' }])
  expect(driver.metrics().droppedRecords).toBe(1)
})

test.each(KEPT_SIDES)('%s emits and logs a late record of "%s" without a dead-letter topic', (kind, topic, result) => {
  const { driver, pipe, warnings } = createReportingDriver(
    createJoinProgram(kind, JoinWindows.ofTimeDifferenceAndGrace(10, 5)),
    {},
  )
  expect(pipe(`a=x@100${` ${topic}:c=secret@84`.repeat(50)}`)).toEqual(Array(50).fill(result))
  expect(warnings).toHaveLength(10)
  expect(warnings[0]).toMatchObject({ topic, partition: 0, offset: topic === 'in' ? 1 : 0, reason: 'late' })
  expect(JSON.stringify(warnings)).not.toContain('secret')
  expect(driver.metrics().droppedRecords).toBe(0)
})

test('onLate replaces the dead letter, and the log is rate-limited', () => {
  let lateCount = 0
  const options = { onLate: () => void lateCount++ }
  const { pipe, warnings, readDeadLetters } = createReportingDriver(
    createCountProgram(TimeWindows.ofSizeWithNoGrace(10), options),
  )
  pipe(`a=x@100${' a=x@1'.repeat(50)}`)
  expect([lateCount, warnings.length, readDeadLetters()]).toEqual([50, 10, []])
})

test('an unmatched record keeps its own headers, and counts as a miss', () => {
  const { driver, pipe } = createDriver(createJoinProgram('leftJoin', JoinWindows.ofTimeDifferenceWithNoGrace(10)))
  expect(pipe('ann=x@1{email=ann} bob=x@50{email=bob}')).toEqual(['ann=x|null@1{email=ann}'])
  expect(driver.metrics().nodes['leftJoin:j'].joinMisses).toBe(1)
})

test('an inner stream-stream join counts a miss when its window closes', () => {
  const { driver, pipe } = createDriver(createJoinProgram('join', JoinWindows.ofTimeDifferenceWithNoGrace(10)))
  pipe('ann=x@1 bob=x@50')
  expect(driver.metrics().nodes['join:j'].joinMisses).toBe(1)
})

test('a stream-table join counts the records without a row', () => {
  const { driver, pipe } = createDriver((builder) =>
    builder.stream('in', TEXT, TEXT).join(builder.table('rows', 't', TEXT, TEXT), joinValues),
  )
  pipe('rows:a=r@1 a=x@2 b=x@3 c=x@4')
  expect(Object.values(driver.metrics().nodes).flatMap(({ joinMisses }) => joinMisses ?? [])).toEqual([2])
})
