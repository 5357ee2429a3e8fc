import { ContextualProcessor, partitionForKey } from 'millrace'
import { StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { TopologyTestDriver } from 'millrace/testkit'
import { expect, test } from 'vitest'
import { createDriver, TEXT } from '../fixture.ts'

const createInputStream = (builder) => builder.stream('in', TEXT, TEXT)

test('stateless operators and a repartition pass on nulls, timestamps and headers', () => {
  const seen = []
  const { pipe } = createDriver((builder) =>
    createInputStream(builder)
      .peek((key, value) => seen.push([key, value]))
      .mapValues((value) => value ?? undefined)
      .map((key, value) => [value, key])
      .flatMapValues((value, emit) => emit(value))
      .flatMap((key, value) => new Map([[key, value]]))
      .repartition('moved', TEXT, TEXT),
  )
  expect(pipe('a=_@7{h=1,h=2} _=x@0')).toEqual(['null=a@7{h=1,h=2}', 'x=null@0'])
  expect(seen).toEqual([
    ['a', null],
    [null, 'x'],
  ])
})

test('flatMapValues forwards what is emitted, then what is returned', () => {
  const { pipe } = createDriver((builder) =>
    createInputStream(builder).flatMapValues((value, emit, key) => {
      emit(key)
      return value.split(',').values()
    }),
  )
  expect(pipe('a=x,y@1')).toEqual(['a=a@1', 'a=x@1', 'a=y@1'])
})

test.each([
  [(stream) => stream.filter(async () => false), /must be synchronous/],
  [(stream) => stream.mapValues(() => Promise.reject(new Error('unhandled'))), /Use mapValuesAsync/],
  [(stream) => stream.map((key, value) => ({ key, value })), /\[key, value\] pair/],
  [(stream) => stream.flatMapValues(() => 7), /iterable or nothing/],
  [
    (stream) =>
      stream
        .groupByKey()
        .reduce('r', TEXT, async () => '')
        .toStream(),
    /must be synchronous/,
  ],
  [
    (stream) =>
      stream
        .groupByKey({ headersMerger: () => [] })
        .count('c')
        .toStream(),
    /must return RecordHeaders/,
  ],
])('a callback that breaks its contract fails the record (%#)', (add, message) => {
  const { pipe } = createDriver((builder) => add(createInputStream(builder)))
  expect(() => pipe('a=x@1 a=y@2')).toThrow(message)
})

test('emit works only during its call', () => {
  const savedEmitters = []
  const { pipe } = createDriver((builder) =>
    createInputStream(builder).flatMapValues((_, emit) => void savedEmitters.push(emit)),
  )
  pipe('a=x@1')
  expect(() => savedEmitters[0]('late')).toThrow(/after it had returned/)
})

test('mapValuesAsync respects its limit, runs one call per key, and keeps the order', async () => {
  const running = new Set()
  let peak = 0
  const mapWithDelay = async (value, key) => {
    expect(running.has(key)).toBe(false)
    peak = Math.max(peak, running.add(key).size)
    for (let tick = 0; tick < 9 - value; tick++) await new Promise(setImmediate)
    running.delete(key)
    return value * 10
  }
  const { driver, read } = createDriver((builder) =>
    createInputStream(builder)
      .flatMap((_, keys) => [...keys].map((key, index) => [key, index]))
      .mapValuesAsync(mapWithDelay, { limit: 3 }),
  )
  await driver.createInputTopic('in', TEXT, TEXT).pipeInput('k', 'abcadd', 5)
  expect(read()).toEqual(['a=0@5', 'b=10@5', 'c=20@5', 'a=30@5', 'd=40@5', 'd=50@5'])
  expect(peak).toBe(3)
})

test('a handler keeps one value per key, through a lost disk', () => {
  const { driver, pipe } = createDriver((builder) =>
    createInputStream(builder)
      .processValues('last', TEXT, ({ value }, state, forward) => {
        forward(`${state.get()}>${value}`)
        if (value === null) state.delete()
        else state.set(value)
      })
      .process('seen', Serdes.long, (record, state, forward) => {
        state.set((state.get() ?? 0) + 1)
        forward(record.withKey(`${record.key}${state.get()}`))
      }),
  )
  expect(pipe('a=x@1{h=1} b=y@2 _=z@3')).toEqual(['a1=null>x@1{h=1}', 'b1=null>y@2'])
  expect(driver.metrics().droppedRecords).toBe(1)
  driver.restart({ disk: 'lost' })
  expect(pipe('a=_@4 a=w@5')).toEqual(['a2=x>null@4', 'a3=null>w@5'])
})

test("a processor class uses its own stores and a table's", () => {
  const processorStore = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('own'), TEXT, TEXT)
  class LookupProcessor extends ContextualProcessor {
    process(record) {
      const before = this.context.getStateStore(processorStore).putIfAbsent(record.key, record.value)
      this.context.forward(record.withValue(`${before}/${this.context.getStateStore('rows').get(record.key)?.value}`))
    }
  }
  const { pipe } = createDriver((builder) => {
    builder.table('rows', 'rows', TEXT, TEXT)
    return createInputStream(builder).processValues(() => new LookupProcessor(), processorStore, 'rows')
  })
  expect(pipe('rows:a=r@1 a=x@2 a=y@3')).toEqual(['a=null/r@2', 'a=x/r@3'])
})

test('aggregations skip and count nulls', () => {
  const { driver, pipe } = createDriver((builder) => createInputStream(builder).groupByKey().count('counts').toStream())
  expect(pipe('a=x@5 _=x@6 a=_@7 a=y@2')).toEqual(['a=1@5', 'a=2@5'])
  expect(driver.metrics().nodes['count:counts'].dropped).toEqual({ null_key: 1, null_value: 1 })
})

test('an aggregator may change its total in place, also when a subtractor follows', () => {
  const { pipe } = createDriver((builder) =>
    createInputStream(builder)
      .groupByKey()
      .aggregate(
        'lists',
        Serdes.json(),
        () => [],
        (_, value, list) => list.push(value) && list,
      )
      .groupBy((_, list) => [`size${list.length}`, 1], TEXT, Serdes.long)
      .count('sizes')
      .toStream(),
  )
  expect(pipe('a=x@1 a=y@2')).toEqual(['size1=1@1', 'size1=0@2', 'size2=1@2'])
})

test('groupBy brings equal keys from all partitions together', () => {
  const { pipe } = createDriver(
    (builder) =>
      createInputStream(builder)
        .groupBy((_, value) => value, TEXT, TEXT)
        .count('counts')
        .toStream(),
    { partitions: 5 },
  )
  expect(pipe('a=x@1 b=x@2 c=x@3 d=x@4').at(-1)).toBe('x=4@4')
})

test("a windowed key is written with Java's serde, to the partition of the key inside it", () => {
  const builder = new StreamsBuilder()
  const keySerde = Serdes.timeWindowed(TEXT, 10)
  const counts = createInputStream(builder).groupByKey().windowedBy(TimeWindows.ofSizeWithNoGrace(10)).count('counts')
  counts.toStream().to('out', keySerde, Serdes.long)
  using driver = new TopologyTestDriver(builder.build(), { partitions: 7 })
  const starts = [0, 10, 20, 30, 40]
  for (const start of starts) driver.createInputTopic('in', TEXT, TEXT).pipeInput('a', 'x', start)
  const records = driver.createOutputTopic('out', keySerde, Serdes.long).readRecordsToList()
  expect(records.map(({ key, partition }) => ({ ...key, partition }))).toEqual(
    starts.map((start) => ({ key: 'a', start, end: start + 10, partition: partitionForKey(Buffer.from('a'), 7) })),
  )
})

test('two branches of one pattern can be merged again, and a pattern and another source cannot', () => {
  const { pipe } = createDriver((builder) => {
    const { short, long } = builder
      .stream(/in.*/, TEXT, TEXT)
      .split()
      .branch('short', (_, value) => value.length < 2)
      .defaultBranch('long')
    return short.merge(long.mapValues((value) => value.toUpperCase()))
  })
  expect(pipe('in1:a=x@1 in2:b=yy@2')).toEqual(['a=x@1', 'b=YY@2'])
  expect(() =>
    createDriver((builder) => builder.stream(/in.*/, TEXT, TEXT).merge(builder.stream('b', TEXT, TEXT))),
  ).toThrow(/reads a pattern/)
})
