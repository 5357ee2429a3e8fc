import { JoinWindows, SessionWindows, SlidingWindows, StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { describe, expect, test } from 'vitest'
import { joinValues, TEXT } from './fixture.ts'

const windows = JoinWindows.ofTimeDifferenceWithNoGrace(10)
const joined = { name: 'j', leftSerde: TEXT, rightSerde: TEXT }

function createProgram() {
  const builder = new StreamsBuilder()
  return { builder, stream: builder.stream('in', TEXT, TEXT), table: builder.table('rows', 'rows', TEXT, TEXT) }
}

describe('stateful operators are named', () => {
  test('a stateless operator changes no store or topic name, and not the layout', () => {
    const describeWith = (extra) => {
      const builder = new StreamsBuilder()
      const left = extra(builder.stream('left', TEXT, TEXT))
      extra(left.leftJoin(builder.stream('right', TEXT, TEXT), joinValues, windows, joined))
        .groupBy((_, value) => value, TEXT, TEXT)
        .count('counts')
      const { stores, internalTopics, fingerprint } = builder.build().describe({ applicationId: 'app' })
      return { stores: stores.map(({ name }) => name), topics: internalTopics.map(({ name }) => name), fingerprint }
    }
    const plain = describeWith((stream) => stream)
    expect(describeWith((stream) => stream.filter(() => true).mapValues(String))).toEqual(plain)
    expect(plain.topics).toEqual(expect.arrayContaining(['app-counts-repartition', 'app-counts-changelog']))
  })

  test.each([
    ['an aggregation', ({ stream }) => stream.groupByKey().count('rows')],
    ['a repartition', ({ stream }) => stream.repartition('rows', TEXT, TEXT)],
    ['a handler', ({ stream }) => stream.process('rows', TEXT, () => {})],
    ['a global table', ({ builder }) => builder.globalTable('g', 'rows', TEXT, TEXT)],
    [
      'a derived store',
      ({ table }) => table.materialize('x-store', TEXT).suppress('x', TEXT, { until: 'timeLimit', timeLimitMs: 1 }),
    ],
  ])('a duplicate name fails the build: %s', (_, add) => {
    const fixture = createProgram()
    add(fixture)
    expect(() => fixture.builder.build()).toThrow(/The name "(rows|x-store)" of .* is already used by/)
  })

  test.each(['', '..', 'a b', 'a/b', 'é', 'x'.repeat(161), undefined, 7])('the name %j fails the build', (name) => {
    const { builder, stream } = createProgram()
    stream.groupByKey().count(name)
    expect(() => builder.build()).toThrow(/The name of count must be 1 to 160 ASCII/)
  })

  test('named() labels a stateless node, and rejects a stateful one', () => {
    const { builder, stream } = createProgram()
    stream.filter(() => true).named('valid')
    expect(() => stream.repartition('moved', TEXT, TEXT).named('other')).toThrow(/already has a name/)
    expect(String(builder.build().describe())).toContain('Processor: valid ')
  })
})

describe('repartitioning is visible', () => {
  const changes = {
    selectKey: (stream) => stream.selectKey((_, value) => value),
    map: (stream) => stream.map((key, value) => [value, key]),
    flatMap: (stream) => stream.flatMap(() => []),
    process: (stream) => stream.process(() => ({ process() {} })),
  }
  const keyedOperators = {
    groupByKey: (stream) => stream.groupByKey(),
    toTable: (stream) => stream.toTable('t', TEXT),
    join: (stream, { table }) => stream.join(table, joinValues),
    leftJoin: (stream, fixture) => fixture.stream.leftJoin(stream, joinValues, windows, joined),
    outerJoin: (stream, fixture) => stream.outerJoin(fixture.stream, joinValues, windows, joined),
    processValues: (stream) => stream.processValues('p', TEXT, () => {}),
  }
  const cases = Object.keys(changes).flatMap((change) => Object.keys(keyedOperators).map((keyed) => [change, keyed]))

  test.each(cases)('%s, then %s', (change, keyed) => {
    const build = (fix) => {
      const fixture = createProgram()
      const changed = fixture.stream.merge(changes[change](fixture.stream).filter(() => true))
      keyedOperators[keyed](fix(changed), fixture)
      return () => fixture.builder.build()
    }
    expect(build((stream) => stream)).toThrow(new RegExp(`${keyed} needs .* but ${change} \\(node "${change}#\\d+"\\)`))
    expect(build((stream) => stream.repartition('moved', TEXT, TEXT))).not.toThrow()
  })
})

test.each([
  [({ builder }) => builder.stream('t', TEXT), /valueSerde of stream must be a serde/],
  [({ stream }) => stream.to('out'), /keySerde of to must be a serde/],
  [({ stream }) => stream.repartition('r', TEXT), /valueSerde of repartition/],
  [({ stream }) => stream.groupByKey().reduce('r', undefined, joinValues), /valueSerde of reduce/],
  [({ stream }) => stream.join(stream, joinValues, windows, { name: 'j' }), /leftSerde of join/],
  [({ stream }) => stream.join(stream, joinValues, 10, joined), /must be JoinWindows/],
  [({ stream }) => stream.filter(), /predicate of filter must be a function/],
  [({ stream }) => stream.groupByKey({ headerMerger: joinValues }), /no option "headerMerger"/],
  [({ stream }) => stream.groupByKey().windowedBy(windows), /must be TimeWindows/],
  [({ stream }) => stream.merge(createProgram().stream), /two StreamsBuilders/],
  [({ stream, table }) => stream.outerJoin(table, joinValues), /must be a stream/],
  [
    ({ stream, table }) => stream.join(table, joinValues, { buffer: { name: 'b', graceMs: 5, valueSerde: TEXT } }),
    /historyRetentionMs/,
  ],
  [({ table }) => table.suppress('s', TEXT, { until: 'windowCloses' }), /must follow a windowed aggregation/],
  [({ table }) => table.suppress('s', TEXT), /'windowCloses' or 'timeLimit'/],
  [
    ({ stream, table }) => stream.join(table.suppress('s', TEXT, { until: 'timeLimit', timeLimitMs: 1 }), joinValues),
    /materialize/,
  ],
  [({ stream }) => stream.split().branch('a', joinValues).defaultBranch('a'), /two branches/],
  [({ builder, stream }) => builder.build() && stream.filter(joinValues), /has been built/],
  [() => TimeWindows.ofSizeWithNoGrace(0), /size must be an integer from 1/],
  [() => TimeWindows.ofSizeWithNoGrace(10).advanceBy(11), /must advance by 1 to 10 ms/],
  [() => TimeWindows.ofSizeWithNoGrace(1e9).advanceBy(1), /must advance by 10000 to/],
  [() => SlidingWindows.ofTimeDifferenceAndGrace(5, -1), /grace must be/],
  [() => SessionWindows.ofInactivityGapWithNoGrace(Number.NaN), /gap must be/],
])('an invalid argument is rejected at once (%#)', (misuse, message) => {
  expect(() => misuse(createProgram())).toThrow(
    expect.objectContaining({ code: 'INVALID_TOPOLOGY', message: expect.stringMatching(message) }),
  )
})
