import { HeadersMergers, JoinWindows, SessionWindows, SlidingWindows, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { describe, expect, test } from 'vitest'
import { buildTopology, createDriver, joinValues, labelWindows, parseHeaders, TEXT } from './fixture.ts'

const { keepLeft, keepRight, union } = HeadersMergers
const createStream = (builder, topic) => builder.stream(topic, TEXT, TEXT)
const createTable = (builder, topic, options) => builder.table(topic, topic, TEXT, TEXT, options)
const createGroupedStream = (builder, headersMerger) => createStream(builder, 'in').groupByKey({ headersMerger })
const extractHeaders = (lines) => lines.map((line) => /\{(.*)\}/.exec(line)?.[1] ?? '')
const joinWindows = JoinWindows.ofTimeDifferenceWithNoGrace(10)

/** Pipes each record after a restart with a lost disk. */
function pipeRestarting(program, records) {
  const { driver, pipe } = createDriver(program)
  return records.split(' ').flatMap((record) => {
    driver.restart({ disk: 'lost' })
    return pipe(record)
  })
}

test('union keeps order and repeats, and adds only what is new', () => {
  const withNull = (text) => parseHeaders(text).add('n', null)
  expect(union(withNull('a=1,a=1,b='), withNull('b=,a=2,n='))).toEqual(
    withNull('a=1,a=1,b=').add('a', '2').add('n', ''),
  )
})

test.each([
  ['no merger', undefined, ['h=1', 'h=2', 'h=3']],
  ['keepLeft', keepLeft, ['h=1', 'h=1', 'h=1']],
  ['keepRight', keepRight, ['h=1', 'h=2', 'h=3']],
  ['union', union, ['h=1', 'h=1,h=2', 'h=1,h=2,h=3']],
])('an aggregate with %s', (_, merger, expected) => {
  const output = pipeRestarting(
    (builder) => createGroupedStream(builder, merger).count('c').toStream(),
    'a=x@1{h=1} a=x@2{h=2} a=x@3{h=3}',
  )
  expect(extractHeaders(output)).toEqual(expected)
})

describe.each([
  ['tumbling', TimeWindows.ofSizeAndGrace(20, 20), 'h=1,h=2,h=3'],
  ['sliding', SlidingWindows.ofTimeDifferenceAndGrace(20, 20), 'h=1,h=2,h=3'],
  ['session', SessionWindows.ofInactivityGapAndGrace(5, 20), 'h=2,h=1,h=3'],
])('final results of %s windows', (_, windows, merged) => {
  const records = 'a=x@11{h=1} a=x@1{h=2} a=x@6{h=3} b=x@99{h=9}'
  const createFinalsProgram = (merger) => (builder) =>
    labelWindows(createGroupedStream(builder, merger).windowedBy(windows, { emitOnClose: true }).count('c'))

  test('carry the merged headers', () => {
    expect(extractHeaders(pipeRestarting(createFinalsProgram(union), records))[0]).toBe(merged)
  })

  test('carry them through suppress', () => {
    const suppressProgram = (builder) =>
      labelWindows(
        createGroupedStream(builder, union)
          .windowedBy(windows)
          .count('c')
          .suppress('s', Serdes.long, { until: 'windowCloses' }),
      )
    expect(extractHeaders(pipeRestarting(suppressProgram, records))[0]).toBe(merged)
  })

  test('carry no headers without a merger, which stores none', () => {
    const { driver, pipe } = createDriver(createFinalsProgram(undefined))
    expect(extractHeaders(pipe(records))[0]).toBe('')
    const logged = driver.createOutputTopic('app-c-changelog', Serdes.bytes, Serdes.bytes).readRecordsToList()
    expect(logged.filter(({ value }) => value !== null).map(({ headers }) => headers.size)).toSatisfy(
      (sizes) => sizes.length > 3 && !sizes.some(Boolean),
    )
  })

  test.each(['kept', 'lost'])('start from empty headers when a merger is turned on, with the disk %s', (disk) => {
    const { driver, pipe } = createDriver(createFinalsProgram(undefined))
    pipe('a=x@1{h=1}')
    driver.restart({ disk, topology: buildTopology(createFinalsProgram(union)) })
    expect(pipe('a=x@2{h=2} b=x@99')[0]).toMatch(/=2@2\{h=2\}$/)
  })
})

test("a table's groups merge the headers of their rows' updates", () => {
  const program = (builder) =>
    createTable(builder, 'in')
      .groupBy((_, value) => [value, value], TEXT, TEXT, { headersMerger: union })
      .count('c')
      .toStream()
  expect(pipeRestarting(program, 'a=x@1{h=1} b=x@2{h=2}')).toEqual(['x=1@1{h=1}', 'x=2@2{h=1,h=2}'])
})

const versioned = { historyRetentionMs: 100 }
const streamOptions = { name: 'j', leftSerde: TEXT, rightSerde: TEXT }
const tableOptions = { name: 'j', valueSerde: TEXT }
const lookups = {
  'stream-table': (b, options) =>
    createStream(b, 'left').leftJoin(createTable(b, 'right').mapValues(String), joinValues, options),
  versioned: (b, options) => createStream(b, 'left').leftJoin(createTable(b, 'right', versioned), joinValues, options),
  global: (b, options) =>
    createStream(b, 'left').leftJoin(b.globalTable('right', 'g', TEXT, TEXT), String, joinValues, options),
}
const twoSided = {
  'stream-stream': (b, options) =>
    createStream(b, 'left').join(createStream(b, 'right'), joinValues, joinWindows, { ...streamOptions, ...options }),
  'table-table': (b, options) =>
    createTable(b, 'left')
      .join(createTable(b, 'right'), joinValues, { ...tableOptions, ...options })
      .toStream(),
  'foreign-key': (b, options) =>
    createTable(b, 'left')
      .join(createTable(b, 'right'), (_, key) => key, joinValues, { ...tableOptions, rightSerde: TEXT, ...options })
      .toStream(),
}

describe.each(Object.entries({ ...lookups, ...twoSided }))('a %s join', (name, join) => {
  const mergerProgram = (builder) => join(builder, { headersMerger: union })
  const orders = ['right:a=y@1{r=1} left:a=x@2{l=1}', 'left:a=x@1{l=1} right:a=y@2{r=1}']

  test('merges left and right, whichever triggers', () => {
    expect(extractHeaders(pipeRestarting(mergerProgram, orders[0]))).toEqual(['l=1,r=1'])
    expect(extractHeaders(pipeRestarting(mergerProgram, orders[1]))).toEqual([name in lookups ? 'l=1' : 'l=1,r=1'])
  })

  test("takes the triggering record's by default", () => {
    expect(extractHeaders(pipeRestarting(join, orders[0]))).toEqual(['l=1'])
    expect(extractHeaders(pipeRestarting(join, orders[1]))).toEqual([name in lookups ? 'l=1' : 'r=1'])
  })

  test.each(['kept', 'lost'])('can be given a merger later, with the disk %s', (disk) => {
    const { driver, pipe } = createDriver(join)
    pipe('right:a=y@1 right:b=y@1')
    driver.restart({ disk, topology: buildTopology(mergerProgram) })
    expect(pipe('left:a=x@2{l=1}')).toEqual(['a=x|y@2{l=1}'])
  })
})

test('an unmatched record is merged with empty headers, on its own side', () => {
  const headersMerger = (left, right) => parseHeaders(`left=${left.size},right=${right.size}`)
  const program = (b) =>
    createStream(b, 'left').outerJoin(createStream(b, 'right'), joinValues, joinWindows, {
      ...streamOptions,
      headersMerger,
    })
  const output = pipeRestarting(program, 'left:a=x@1{l=1} right:b=y@2{r=1,r=2} left:c=x@50{x=1,x=2,x=3}')
  expect(extractHeaders(output)).toEqual(['left=1,right=0', 'left=0,right=2'])
})

test('a record that waits in a buffer keeps its own headers', () => {
  const buffer = { name: 'b', graceMs: 5, valueSerde: TEXT }
  const program = (b) => createStream(b, 'left').leftJoin(createTable(b, 'right', versioned), joinValues, { buffer })
  expect(pipeRestarting(program, 'left:a=x@1{l=1,l=} left:b=x@9{l=2}')).toEqual(['a=x|null@1{l=1,l=}'])
})
