// The option lateRecords, and the misses of an inner join.
import * as fc from 'fast-check'
import { JoinWindows, TimeWindows } from 'millrace/dsl'
import { expect, test } from 'vitest'
import { buildTopology, createDriver, joinValues, labelWindows, TEXT } from '../fixture.ts'

const writeLate = (label) => (late) => late.mapValues((value) => `${label} ${value}`).to('out', TEXT, TEXT)
const lateRecords = writeLate('late')
const windows = TimeWindows.ofSizeWithNoGrace(10)
const createJoinProgram = (kind, joinWindows, options?) => (builder) =>
  builder.stream('in', TEXT, TEXT)[kind](builder.stream('other', TEXT, TEXT), joinValues, joinWindows, {
    name: 'j',
    leftSerde: TEXT,
    rightSerde: TEXT,
    ...options,
  })

test('the late records of a window go to their stream, and not to the dead-letter topic', () => {
  const program = (builder) =>
    labelWindows(
      builder
        .stream('in', TEXT, TEXT)
        .groupByKey()
        .windowedBy(windows, { lateRecords })
        .count('c')
        .suppress(
          's',
          { serialize: (count) => Buffer.of(count), deserialize: (bytes) => bytes[0] },
          { until: 'windowCloses' },
        ),
    )
  const { driver, pipe } = createDriver(program, { deadLetterTopic: 'dead' })
  expect(pipe('a=x@1 a=y@20 a=z@2{h=1}')).toEqual(['a[0,10]=1@1', 'a=late z@2{h=1}'])
  expect(driver.createOutputTopic('dead', TEXT, TEXT).readRecordsToList()).toEqual([])
})

test('a cogroup and a versioned table have late streams too', () => {
  const { pipe } = createDriver((builder) => {
    builder.table('versions', 'versions', TEXT, TEXT, { historyRetentionMs: 5, lateRecords })
    const group = builder.stream('in', TEXT, TEXT).groupByKey()
    return labelWindows(
      group
        .cogroup((_, value) => value)
        .windowedBy(windows, { lateRecords })
        .aggregate('c', TEXT, () => ''),
    )
  })
  expect(pipe('a=y@20 a=z@2')).toEqual(['a[20,30]=y@20', 'a=late z@2'])
  expect(pipe('versions:a=y@20 versions:a=z@2')).toEqual(['a=late z@2'])
  expect(() => buildTopology((builder) => builder.table('in', 't', TEXT, TEXT, { lateRecords }))).toThrow(
    /requires historyRetentionMs/,
  )
})

test.each(['join', 'leftJoin', 'outerJoin'])('each side of a %s has its own late stream', (kind) => {
  const options = { lateRecords: { left: writeLate('left'), right: writeLate('right') } }
  const { pipe } = createDriver(createJoinProgram(kind, JoinWindows.ofTimeDifferenceWithNoGrace(5), options))
  expect(pipe('a=x@50 other:a=y@50 b=l@1 other:c=r@2')).toEqual(['a=x|y@50', 'b=left l@1', 'c=right r@2'])
})

test('an inner join counts the records whose window closes without a match', async () => {
  const step = fc.record({
    isLeft: fc.boolean(),
    key: fc.constantFrom(...'abc'),
    advance: fc.nat(4),
    behind: fc.nat(3),
  })
  const property = fc.property(fc.array(step, { minLength: 10, maxLength: 30 }), (steps) => {
    const { driver, pipe } = createDriver(
      createJoinProgram('join', JoinWindows.ofTimeDifferenceAndGrace(5, 3).before(2)),
    )
    let nowMs = 10
    const records = steps.map((step) => {
      nowMs += step.advance
      return { ...step, timeMs: nowMs - step.behind }
    })
    for (const { isLeft, key, timeMs } of records) pipe(`${isLeft ? 'in' : 'other'}:${key}=x@${timeMs}`)
    pipe('z=x@1000')
    const isPair = (left, right) =>
      left.isLeft &&
      !right.isLeft &&
      left.key === right.key &&
      right.timeMs - left.timeMs >= -2 &&
      right.timeMs - left.timeMs <= 5
    const misses = records.filter((record) => !records.some((other) => isPair(record, other) || isPair(other, record)))
    expect(driver.metrics().nodes['join:j'].joinMisses).toBe(misses.length)
    driver.close()
  })
  await fc.assert(property, { seed: 1, numRuns: 100 })
})
