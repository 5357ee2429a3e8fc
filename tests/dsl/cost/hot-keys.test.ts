// Cost is counted as bytes logged and values read, which no machine's speed affects.
import * as fc from 'fast-check'
import { JoinWindows, SessionWindows, SlidingWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { expect, test } from 'vitest'
import { createDriver, joinValues, labelWindows, TEXT } from '../fixture.ts'

const createStream = (builder, topic) => builder.stream(topic, TEXT, TEXT)
const buildOuterJoin = (builder) =>
  createStream(builder, 'in').outerJoin(
    createStream(builder, 'other'),
    joinValues,
    JoinWindows.ofTimeDifferenceWithNoGrace(5),
    {
      name: 'j',
      leftSerde: TEXT,
      rightSerde: TEXT,
    },
  )
const buildBufferedJoin = (builder) =>
  createStream(builder, 'in').leftJoin(builder.table('other', 't', TEXT, TEXT, { historyRetentionMs: 9 }), joinValues, {
    buffer: { name: 'j', graceMs: 5, valueSerde: TEXT },
  })

test.each([
  ['a stream-table join', buildBufferedJoin, 'j-Buffer'],
  ['an outer join', buildOuterJoin, 'j-outer-shared-join-store'],
])('records of one key and timestamp are buffered by %s in separate rows', (_, buildTopology, store) => {
  const { driver, pipe } = createDriver(buildTopology)
  const values = Array.from({ length: 150 }, (_, index) => `${index}`.padEnd(8000, 'x'))
  pipe(values.map((value) => `a=${value}@1`).join(' '))
  const changelogValues = driver
    .createOutputTopic(`app-${store}-changelog`, Serdes.bytes, Serdes.bytes)
    .readValuesToList()
  expect(Math.max(...changelogValues.map((value) => value.length))).toBeLessThan(8100)
  expect(changelogValues.length).toBeLessThanOrEqual(300)
  driver.restart({ disk: 'lost' })
  expect(pipe('b=y@50')).toEqual(values.map((value) => `a=${value}|null@1`))
  expect(driver.getStateStore(store).approximateNumEntries()).toBe(1)
})

test('a match clears all buffered records of its key and time', () => {
  const { driver, pipe } = createDriver(buildOuterJoin)
  expect(pipe('a=1@1 a=2@1 a=3@1 other:a=r@2 b=y@50')).toEqual(['a=1|r@2', 'a=2|r@2', 'a=3|r@2'])
  expect(driver.getStateStore('j-outer-shared-join-store').approximateNumEntries()).toBe(1)
})

test('a buffer tolerates the rows that a crash between changelog writes leaves', () => {
  const { driver, pipe } = createDriver(buildBufferedJoin)
  pipe('a=1@1 a=2@1 b=3@1 b=4@1 b=5@1')
  const store = driver.getStateStore('j-Buffer')
  store.put({ section: 0, timeMs: 1, key: 'a' }, null)
  store.put({ section: 0, timeMs: 1, key: 'b', sequence: 1 }, null)
  driver.restart()
  expect(pipe('c=y@50')).toEqual(['b=3|null@1', 'b=5|null@1'])
  expect(driver.getStateStore('j-Buffer').approximateNumEntries()).toBe(1)
})

function createReadCounter(windows) {
  const counter = { reads: 0 }
  const serde = {
    serialize: TEXT.serialize,
    deserialize(bytes) {
      counter.reads++
      return bytes.toString()
    },
  }
  const buildWindowedStream = (builder) => createStream(builder, 'in').groupByKey().windowedBy(windows)
  return {
    counter,
    ...createDriver((builder) => labelWindows(buildWindowedStream(builder).reduce('r', serde, () => 'x'))),
  }
}

test("a record reads only its neighbours among its key's sessions", async () => {
  const { counter, pipe } = createReadCounter(SessionWindows.ofInactivityGapAndGrace(5, 3_600_000))
  const times = Array.from({ length: 400 }, (_, index) => index * 20)
  const [shuffled] = await fc.sample(fc.shuffledSubarray(times, { minLength: 400 }), { seed: 1, numRuns: 1 })
  expect(pipe(shuffled.map((timeMs) => `a=x@${timeMs}`).join(' '))).toHaveLength(400)
  expect(counter.reads).toBeLessThanOrEqual(400)
})

test('a record reads at most one of the sliding windows that ended before it', () => {
  const { counter, pipe } = createReadCounter(SlidingWindows.ofTimeDifferenceWithNoGrace(100))
  pipe(`${Array.from({ length: 60 }, (_, index) => `a=x@${1000 + index}`).join(' ')} a=x@1170`)
  counter.reads = 0
  expect(pipe('a=x@1170')).toHaveLength(1)
  expect(counter.reads).toBeLessThanOrEqual(2)
})
