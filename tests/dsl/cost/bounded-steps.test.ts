// One record can release any amount of work. The task commits between its steps, and resumes it after a crash.
import { PunctuationType, StreamRecord, type TimerStore } from 'millrace'
import { JoinWindows, SessionWindows, SlidingWindows, StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Stores } from 'millrace/stores'
import { TopologyTestDriver } from 'millrace/testkit'
import { describe, expect, test } from 'vitest'
import { createDriver, joinValues, TEXT } from '../fixture.ts'

const readStream = (builder, topic = 'in') => builder.stream(topic, TEXT, TEXT)
const countByWindow = (builder, windows, options) =>
  readStream(builder).groupByKey().windowedBy(windows, options).reduce('r', TEXT, joinValues)
const createFinalsProgram = (windows, options?) => (builder) =>
  countByWindow(builder, windows, { emitOnClose: true, ...options }).toStream(({ key }) => key)
const tumbling = TimeWindows.ofSizeWithNoGrace(10)

/** Returns a program whose output fails once, at the record with the 1-based index `failingIndex`. */
function failOnce(program, failingIndex) {
  let recordCount = 0
  return (builder) =>
    program(builder).peek(() => {
      if (++recordCount === failingIndex) throw new Error('crash')
    })
}

const createKeys = (count) => Array.from({ length: count }, (_, index) => `k${index}`)
const getSortedKeys = (results) => results.map((result) => result.split('=')[0]).sort()

describe.each(['kept', 'lost'])('with the disk %s', (disk) => {
  test.each([
    ['tumbling windows', createFinalsProgram(tumbling)],
    ['retained windows', createFinalsProgram(tumbling, { retentionMs: Infinity })],
    ['sliding windows', createFinalsProgram(SlidingWindows.ofTimeDifferenceWithNoGrace(10))],
    ['sessions', createFinalsProgram(SessionWindows.ofInactivityGapWithNoGrace(10))],
    [
      'suppressed windows',
      (builder) =>
        countByWindow(builder, tumbling, {})
          .suppress('s', TEXT, { until: 'windowCloses' })
          .toStream(({ key }) => key),
    ],
    [
      'a time limit',
      (builder) =>
        readStream(builder).toTable('t', TEXT).suppress('s', TEXT, { until: 'timeLimit', timeLimitMs: 10 }).toStream(),
    ],
    [
      'an outer join',
      (builder) =>
        readStream(builder).outerJoin(
          readStream(builder, 'other'),
          joinValues,
          JoinWindows.ofTimeDifferenceWithNoGrace(10),
          { name: 'j', leftSerde: TEXT, rightSerde: TEXT },
        ),
    ],
    [
      'a buffered join',
      (builder) =>
        readStream(builder).leftJoin(builder.table('rows', 't', TEXT, TEXT, { historyRetentionMs: 10 }), joinValues, {
          buffer: { name: 'b', graceMs: 10, valueSerde: TEXT },
        }),
    ],
  ])('a crash loses and repeats no result of %s', (_, program) => {
    const keys = createKeys(2200)
    const { driver, pipe, read } = createDriver(failOnce(program, 2100))
    expect(pipe(keys.map((key) => `${key}=x@5`).join(' '))).toEqual([])
    expect(() => pipe('z=x@100')).toThrow('crash')
    const committed = read()
    expect(committed).toHaveLength(2000)
    driver.restart({ disk })
    expect(getSortedKeys([...committed, ...read()])).toEqual(keys.sort())
  })

  test('a crash loses and repeats no response of a foreign-key update', () => {
    let responseCount = Number.NEGATIVE_INFINITY
    const rightSerde = {
      ...TEXT,
      serialize(value, context) {
        if (context.topic.endsWith('response-topic') && ++responseCount === 2100) throw new Error('crash')
        return TEXT.serialize(value, context)
      },
    }
    const { driver, pipe, read } = createDriver((builder) =>
      builder
        .table('in', 'left', TEXT, TEXT)
        .join(builder.table('rows', 'right', TEXT, TEXT), (value) => value, joinValues, {
          name: 'j',
          valueSerde: TEXT,
          rightSerde,
        })
        .toStream(),
    )
    const keys = createKeys(2200)
    pipe(keys.map((key) => `${key}=fk@5`).join(' '))
    responseCount = 0
    expect(() => pipe('rows:fk=row@6')).toThrow('crash')
    driver.restart({ disk })
    expect(read().sort()).toEqual(keys.map((key) => `${key}=fk|row@6`).sort())
    // The responses of the two committed steps were not sent again.
    expect(responseCount).toBe(2100 + 200)
    expect([...driver.getStateStore('j-subscription-store').all()]).toHaveLength(keys.length)
  })
})

test('a punctuator is called again for the timers beyond its first 10,000', () => {
  const timers = Stores.timerStoreBuilder(Stores.persistentTimerStore('timers'), TEXT)
  const keys = createKeys(10_500)
  const firedCounts = []
  const supplier = () => {
    let store: TimerStore<string>
    return {
      init(context) {
        store = context.getStateStore(timers)
        context.schedule(10, PunctuationType.STREAM_TIME, (nowMs) => {
          const fired = [...store.fire(nowMs)]
          for (const { key, dueMs } of fired) context.forward(new StreamRecord(key, 'due', dueMs))
          firedCounts.push([nowMs, fired.length])
        })
      },
      process({ value }) {
        if (value === 'set') for (const key of keys) store.set(key, 50)
      },
    }
  }
  const { pipe } = createDriver((builder) => readStream(builder).process(supplier, timers))
  expect(getSortedKeys(pipe('a=set@1 a=x@100'))).toEqual(keys.toSorted())
  expect(firedCounts).toEqual([
    [1, 0],
    [100, 10_000],
    [100, 500],
  ])
})

test('windows close under a processor wrapper that replaces the context with an unrelated object', () => {
  const processorWrapper = (_, supplier) => () => {
    const processor = supplier()
    const init = (context) => {
      const methods = ['forward', 'getStateStore', 'applicationId'].map((name) => [name, context[name].bind(context)])
      return processor.init(Object.fromEntries(methods))
    }
    return { init, process: (record) => processor.process(record) }
  }
  const builder = new StreamsBuilder({ processorWrapper })
  createFinalsProgram(tumbling)(builder).to('out', TEXT, TEXT)
  using driver = new TopologyTestDriver(builder.build())
  const input = driver.createInputTopic('in', TEXT, TEXT)
  for (const key of createKeys(1100)) input.pipeInput({ key, value: 'x', timestamp: 5 })
  input.pipeInput({ key: 'z', value: 'x', timestamp: 100 })
  expect(driver.createOutputTopic('out', TEXT, TEXT).readRecordsToList()).toHaveLength(1100)
})
