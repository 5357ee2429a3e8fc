// Cost is counted as the keys and values that are read from the stores, which no machine's speed affects.
import { JoinWindows, SessionWindows, SlidingWindows, TimeWindows } from 'millrace/dsl'
import { expect, test } from 'vitest'
import { createDriver, joinValues, labelWindows, TEXT } from '../fixture.ts'

const createFinalsProgram = (windows) => (stream, serde) =>
  labelWindows(stream('in').groupByKey().windowedBy(windows, { emitOnClose: true }).reduce('r', serde, joinValues))

test.each([
  ['tumbling windows', createFinalsProgram(TimeWindows.ofSizeAndGrace(10, 1000))],
  ['sliding windows', createFinalsProgram(SlidingWindows.ofTimeDifferenceAndGrace(10, 1000))],
  ['sessions', createFinalsProgram(SessionWindows.ofInactivityGapAndGrace(10, 1000))],
  [
    'suppressed windows',
    (stream, serde) =>
      labelWindows(
        stream('in')
          .groupByKey()
          .windowedBy(TimeWindows.ofSizeAndGrace(10, 1000))
          .reduce('r', serde, joinValues)
          .suppress('s', serde, { until: 'windowCloses' }),
      ),
  ],
  [
    'a time limit',
    (stream, serde) =>
      stream('in').toTable('t', serde).suppress('s', serde, { until: 'timeLimit', timeLimitMs: 1000 }).toStream(),
  ],
  [
    'an outer join',
    (stream, serde) =>
      stream('in').outerJoin(stream('other'), joinValues, JoinWindows.ofTimeDifferenceWithNoGrace(1000), {
        name: 'j',
        leftSerde: serde,
        rightSerde: serde,
      }),
  ],
  [
    'a buffered join',
    (stream, valueSerde) =>
      stream('in').leftJoin(stream('other').toTable('t', valueSerde, { historyRetentionMs: 1000 }), joinValues, {
        buffer: { name: 'b', graceMs: 1000, valueSerde },
      }),
  ],
])('closing reads no more of a large store than of a small one: %s', (_, program) => {
  const countReads = (openCount) => {
    let reads = 0
    const serde = {
      serialize: TEXT.serialize,
      deserialize(bytes, context) {
        reads++
        return TEXT.deserialize(bytes, context)
      },
    }
    const { pipe } = createDriver((builder) => program((topic) => builder.stream(topic, serde, serde), serde))
    pipe(`a=x@1 b=x@2 ${Array.from({ length: openCount }, (_, index) => `k${index}=x@500`).join(' ')}`)
    reads = 0
    expect(pipe('z=x@1100 z=x@1101 z=x@1120').map((line) => line[0])).toEqual(['a', 'b'])
    return reads
  }
  expect(countReads(300)).toBe(countReads(3))
})

test('a join deletes expired records from its stores', () => {
  const { driver, pipe } = createDriver((builder) =>
    builder
      .stream('in', TEXT, TEXT)
      .leftJoin(builder.stream('other', TEXT, TEXT), joinValues, JoinWindows.ofTimeDifferenceWithNoGrace(5), {
        name: 'j',
        leftSerde: TEXT,
        rightSerde: TEXT,
      }),
  )
  pipe('a=x@1 b=x@2 c=x@100')
  for (const store of ['j-this-join-store', 'j-left-shared-join-store']) {
    expect([...driver.getStateStore(store).all()].map(({ key }) => key.key)).toEqual(['c'])
  }
})
