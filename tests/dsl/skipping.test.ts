// If the error handler continues, a callback failure skips one record, and the dead letter contains that record.
import { JoinWindows, SessionWindows, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { describe, expect, test } from 'vitest'
import { createDriver, joinValues, labelWindows, TEXT } from './fixture.ts'

function rejectBadValue(value) {
  if (String(value).includes('BAD')) throw new Error('refused')
  return value
}
const joinValidValues = (left, right) => rejectBadValue(joinValues(left, right))
const unreadable = { serialize: TEXT.serialize, deserialize: (bytes) => rejectBadValue(bytes.toString()) }

function createSkippingDriver(program, config = {}) {
  const fixture = createDriver(program, { processingErrorHandler: 'continue', deadLetterTopic: 'dead', ...config })
  const dead = fixture.driver.createOutputTopic('dead', TEXT, TEXT)
  return {
    ...fixture,
    dead,
    readDeadLetters: () => dead.readRecordsToList().map(({ key, value }) => `${key}=${value}`),
  }
}

const createStream = (builder, topic) => builder.stream(topic, TEXT, TEXT)
const createTable = (builder, topic, options) => builder.table(topic, `${topic}-rows`, TEXT, TEXT, options)
const outerJoin = (builder, joiner, serde = TEXT) =>
  createStream(builder, 'left').outerJoin(
    createStream(builder, 'right'),
    joiner,
    JoinWindows.ofTimeDifferenceWithNoGrace(5),
    {
      name: 'j',
      leftSerde: serde,
      rightSerde: serde,
    },
  )
const bufferedJoin = (builder, joiner, valueSerde = TEXT) =>
  createStream(builder, 'left').leftJoin(createTable(builder, 'right', { historyRetentionMs: 100 }), joiner, {
    buffer: { name: 'b', graceMs: 5, valueSerde },
  })

describe.each([
  ['its joiner', (join) => (builder) => join(builder, joinValidValues)],
  ['a later operator', (join) => (builder) => join(builder, joinValues).mapValues(rejectBadValue)],
  ['its serde', (join) => (builder) => join(builder, joinValues, unreadable)],
])('a buffered record that fails in %s', (_, program) => {
  test('is the only one that an outer join loses', () => {
    const { pipe, readDeadLetters } = createSkippingDriver(program(outerJoin))
    const output = pipe('left:a=BAD@1 left:a=ok@1 right:b=x@2 left:c=l@100 right:c=r@101 left:z=z@1000')
    expect(output).toEqual(['a=ok|null@1', 'b=null|x@2', 'c=l|r@101'])
    expect(readDeadLetters()).toEqual(['a=BAD'])
  })

  test('is the only one that a buffered join loses', () => {
    const { pipe, readDeadLetters } = createSkippingDriver(program(bufferedJoin))
    expect(pipe('left:a=BAD@1 left:a=ok@1 left:b=x@2 left:c=y@100')).toEqual(['a=ok|null@1', 'b=x|null@2'])
    expect(readDeadLetters()).toEqual(['a=BAD'])
  })
})

test('the handler receives the buffered record, and not the position of the one that released it', () => {
  const seen = []
  const processingErrorHandler = (_, context, record) => {
    seen.push([context.offset, context.timestamp, String(context.sourceRawValue), record.key, record.value])
    return 'continue'
  }
  createSkippingDriver((builder) => outerJoin(builder, joinValidValues), { processingErrorHandler }).pipe(
    'left:a=BAD@1 left:b=x@50',
  )
  expect(seen).toEqual([[undefined, 1, 'BAD', 'a', 'BAD']])
})

test("without a handler, a buffered record's failure names its store", () => {
  const { pipe } = createDriver((builder) => outerJoin(builder, joinValidValues))
  expect(() => pipe('left:a=BAD@1 left:b=x@50')).toThrow(/refused.*store j-outer-shared-join-store\]/)
})

test('a pair that fails leaves the other pairs of its record, and gives one dead letter', () => {
  const { pipe, readDeadLetters } = createSkippingDriver((builder) => outerJoin(builder, joinValidValues))
  expect(pipe('left:a=1@1 left:a=2@2 right:a=BAD@3 left:z=z@50')).toEqual(['a=1|null@1', 'a=2|null@2'])
  expect(readDeadLetters()).toEqual(['a=BAD'])
  expect(pipe('left:z=BAD@51 left:z=y@52 right:z=r@53')).toEqual(['z=z|r@53', 'z=y|r@53'])
  expect(readDeadLetters()).toEqual(['z=r'])
})

describe('a final result that fails downstream is the dead letter', () => {
  const windowed = (builder, options) =>
    createStream(builder, 'in')
      .groupByKey()
      .windowedBy(TimeWindows.ofSizeWithNoGrace(10), options)
      .reduce('r', TEXT, joinValues)

  test.each([
    ['emitOnClose', (builder) => windowed(builder, { emitOnClose: true })],
    ['suppress', (builder) => windowed(builder).suppress('s', TEXT, { until: 'windowCloses' })],
  ])('after %s', (_, finals) => {
    const { driver, pipe } = createSkippingDriver((builder) => labelWindows(finals(builder)).mapValues(rejectBadValue))
    expect(pipe('a=BAD@1 b=x@2 c=y@15')).toEqual(['b[0,10]=x@2'])
    const dead = driver.createOutputTopic('dead', Serdes.timeWindowed(TEXT, 10), TEXT).readRecordsToList()
    expect(dead.map(({ key, value }) => [key, value])).toEqual([[{ key: 'a', start: 0, end: 10 }, 'BAD']])
  })

  test('after a time limit', () => {
    const { pipe, readDeadLetters } = createSkippingDriver((builder) =>
      createTable(builder, 'in')
        .suppress('s', TEXT, { until: 'timeLimit', timeLimitMs: 5 })
        .toStream()
        .mapValues(rejectBadValue),
    )
    expect([pipe('a=BAD@1 b=x@2 c=y@15'), readDeadLetters()]).toEqual([['b=x@2'], ['a=BAD']])
  })
})

test('a stored window that cannot be read stops the task, instead of skipping every later record', () => {
  const { pipe } = createSkippingDriver((builder) =>
    labelWindows(
      createStream(builder, 'in')
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeWithNoGrace(10), { emitOnClose: true })
        .reduce('r', unreadable, joinValues),
    ),
  )
  expect(() => pipe('a=BAD@1 b=x@15')).toThrow('refused [store r]')
})

test('a record that an aggregator fails on is in none of its hopping windows', () => {
  const add = (_, value, total) => (total === '' ? rejectBadValue(value) : total + value)
  const { pipe, readDeadLetters } = createSkippingDriver((builder) =>
    labelWindows(
      createStream(builder, 'in')
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeWithNoGrace(10).advanceBy(5))
        .aggregate('r', TEXT, () => '', add),
    ),
  )
  expect(pipe('a=x@1 a=BAD@6 a=y@7')).toEqual(['a[0,10]=x@1', 'a[0,10]=xy@7', 'a[5,15]=y@7'])
  expect(readDeadLetters()).toEqual(['a=BAD'])
})

test('a session that cannot be written leaves those that it would have merged', () => {
  const unwritable = { ...TEXT, serialize: (value) => Buffer.from(rejectBadValue(value)) }
  const { pipe } = createSkippingDriver((builder) =>
    labelWindows(
      createStream(builder, 'in')
        .groupByKey()
        .windowedBy(SessionWindows.ofInactivityGapAndGrace(3, 10), { emitOnClose: true })
        .reduce('r', unwritable, joinValues),
    ),
  )
  expect(pipe('a=x@1 a=y@7 a=BAD@4 b=z@99')).toEqual(['a[1,1]=x@1', 'a[7,7]=y@7'])
})

describe('a skipped row of a table does not discard the row that replaces it', () => {
  const byValue = (_, value) => [value, value]
  const limit = { until: 'timeLimit', timeLimitMs: 0 }
  const parseTotals = (output) => Object.fromEntries(output.map((line) => line.split(/[=@]/)))

  test.each([
    ['mapValues', (rows) => rows.mapValues(rejectBadValue).groupBy(byValue, TEXT, TEXT)],
    ['filter', (rows) => rows.filter((_, value) => rejectBadValue(value) !== '').groupBy(byValue, TEXT, TEXT)],
    ['suppress', (rows) => rows.mapValues(rejectBadValue).suppress('s', TEXT, limit).groupBy(byValue, TEXT, TEXT)],
    ['groupBy', (rows) => rows.groupBy((_, value) => [rejectBadValue(value), value], TEXT, TEXT)],
  ])('in a count behind %s', (_, group) => {
    const { pipe, readDeadLetters } = createSkippingDriver((builder) =>
      group(createTable(builder, 'in')).count('c').toStream(),
    )
    expect(parseTotals(pipe('a=x@1 a=BAD@2 a=y@3'))).toEqual({ x: '0', y: '1' })
    expect(readDeadLetters()).toEqual(['a=BAD'])
  })

  test('in a total whose adder and subtractor fail', () => {
    const step = (sign) => (_, value, total) => total + sign * Number(rejectBadValue(value))
    const { pipe } = createSkippingDriver((builder) =>
      createTable(builder, 'in')
        .groupBy((_, value) => ['all', value], TEXT, TEXT)
        .aggregate('c', Serdes.long, () => 0, step(1), step(-1))
        .toStream(),
    )
    expect(parseTotals(pipe('a=1@1 b=10@1 a=BAD@2 a=100@3'))).toEqual({ all: '110' })
  })

  test('in a filter, whose readers see nothing of it', () => {
    const { pipe, readDeadLetters } = createSkippingDriver((builder) =>
      createTable(builder, 'in')
        .filter((_, value) => rejectBadValue(value) !== 'no')
        .toStream(),
    )
    expect(pipe('a=x@1 a=BAD@2 a=y@3 a=BAD@4 a=no@5')).toEqual(['a=x@1', 'a=y@3', 'a=null@5'])
    expect(readDeadLetters()).toEqual(['a=BAD', 'a=BAD'])
  })

  test('in a foreign-key join', () => {
    const { pipe, readDeadLetters } = createSkippingDriver((builder) =>
      createTable(builder, 'left')
        .join(createTable(builder, 'right'), rejectBadValue, joinValues, {
          name: 'j',
          valueSerde: TEXT,
          rightSerde: TEXT,
        })
        .toStream(),
    )
    const output = pipe('right:x=1@1 right:y=2@1 left:a=x@2 left:a=BAD@3 right:x=3@4 left:a=y@5')
    expect([output, readDeadLetters()]).toEqual([['a=x|1@2', 'a=y|2@5'], ['a=BAD']])
  })
})
