// Between two checkpoints, an operator whose state fits the cache makes no call of SQLite.
import { JoinWindows, SessionWindows, SlidingWindows, TimeWindows } from 'millrace/dsl'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { SqliteEngine } from '../../../packages/stores/src/engine/sqlite-engine.ts'
import { createDriver, joinValues, labelWindows, TEXT } from '../fixture.ts'

const createStream = (builder, topic = 'in') => builder.stream(topic, TEXT, TEXT)
const createFinalsProgram = (windows) => (builder) =>
  labelWindows(createStream(builder).groupByKey().windowedBy(windows, { emitOnClose: true }).count('c'))

test.each([
  ['tumbling windows', createFinalsProgram(TimeWindows.ofSizeWithNoGrace(50))],
  ['sliding windows', createFinalsProgram(SlidingWindows.ofTimeDifferenceWithNoGrace(20))],
  ['sessions', createFinalsProgram(SessionWindows.ofInactivityGapWithNoGrace(10))],
  ['a versioned table', (builder) => builder.table('in', 't', TEXT, TEXT, { historyRetentionMs: 50 }).toStream()],
  [
    'suppress',
    (builder) =>
      builder.table('in', 't', TEXT, TEXT).suppress('s', TEXT, { until: 'timeLimit', timeLimitMs: 30 }).toStream(),
  ],
  [
    'an outer join',
    (builder) =>
      createStream(builder).outerJoin(
        createStream(builder, 'other'),
        joinValues,
        JoinWindows.ofTimeDifferenceWithNoGrace(30),
        {
          name: 'j',
          leftSerde: TEXT,
          rightSerde: TEXT,
        },
      ),
  ],
])('500 records through %s', (_, program) => {
  const { pipe } = createDriver(program)
  onTestFinished(() => vi.restoreAllMocks())
  const spies = ['get', 'write', 'scan', 'deleteThrough'].map((method) => vi.spyOn(SqliteEngine.prototype, method))
  const records = Array.from({ length: 500 }, (_, timeMs) => `k${timeMs % 17}=x@${timeMs}`)
  expect(pipe(records.join(' ')).length).toBeGreaterThan(100)
  expect(spies.map((spy) => spy.mock.calls.length)).toEqual([0, 0, 0, 0])
})

describe.each([
  ['hopping windows', (group) => group.windowedBy(TimeWindows.ofSizeWithNoGrace(100).advanceBy(10)).count('c'), 10],
  ['a count', (group) => group.count('c'), 1],
])('an object key in %s', (_, aggregate, windowCount) => {
  test('is serialized once per record, even if the source reuses the object', () => {
    const reusedKey = { name: '' }
    let storeSerializationCount = 0
    const keySerde = {
      serialize({ name }, { inStore }) {
        if (inStore) storeSerializationCount++
        return Buffer.from(name)
      },
      deserialize: (bytes) => Object.assign(reusedKey, { name: bytes.toString() }),
    }
    const { pipe } = createDriver((builder) =>
      aggregate(builder.stream('in', keySerde, TEXT).groupByKey())
        .toStream()
        .selectKey(() => reusedKey.name),
    )
    const expected = ['a=1@500', 'b=1@500', 'a=2@500'].flatMap((update) => Array(windowCount).fill(update))
    expect(pipe('a=x@500 b=x@500 a=x@500')).toEqual(expected)
    expect(storeSerializationCount).toBe(3)
  })
})
