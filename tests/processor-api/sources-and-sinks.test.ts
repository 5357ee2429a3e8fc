import { TimestampExtractors, Topology } from 'millrace'
import { SerdeRegistry, Serdes } from 'millrace/serdes'
import { describe, expect, test } from 'vitest'
import {
  buildChain,
  catchError,
  countByKey,
  createDeferred,
  createDriver,
  createStringStore,
  createSupplier,
} from './fixture.ts'

const buildWithSource = (options) =>
  new Topology().addSource({ name: 'source', topics: ['in'], ...options }).addSink('sink', 'out', 'source')
const buildWithSink = (options) =>
  new Topology().addSource('source', 'in').addSink({ name: 'sink', topic: 'out', parents: ['source'], ...options })
const readTimestamps = (output) => output.readRecordsToList().map((record) => record.timestamp)
const readPartitions = (output) => output.readRecordsToList().map((record) => record.partition)

describe('a pattern source', () => {
  test('matches whole names, and picks up later topics without losing state', () => {
    const topology = new Topology()
      .addSource('source', /in(-\d)?/g)
      .addProcessor({ name: 'count', supplier: countByKey, parents: ['source'], stores: [createStringStore()] })
      .addSink('sink', 'out', 'count')
    const { driver, input, output } = createDriver(topology)
    input.pipeInput('k', '')
    driver.createInputTopic('in-1').pipeInput('k', '')
    input.pipeInput('k', '')
    expect(output.readValuesToList()).toEqual(['1', '2', '3'])
    expect(() => driver.createInputTopic('in-10').pipeInput('k', '')).toThrow('No source reads this topic')
  })

  test('picks up a topic that a sink of the topology creates', () => {
    const topology = buildWithSink({ topic: (record) => `by-${record.key}` })
      .addSource('back', /by-.*/)
      .addSink('last', 'out', 'back')
    const { input, output } = createDriver(topology)
    input.pipeKeyValueList([...'aba'].map((key) => ({ key, value: key })))
    expect(output.readValuesToList().sort()).toEqual([...'aab'])
  })

  test("reads each topic with that topic's serdes", () => {
    const serdes = new SerdeRegistry({ key: Serdes.string, value: Serdes.json() }).bindTopic('in-long', {
      value: Serdes.long,
    })
    const { driver, input, output } = createDriver(buildWithSource({ topics: /in.*/ }), { serdes })
    input.pipeInput('k', [1])
    driver.createInputTopic('in-long').pipeInput('k', 2)
    expect(output.readValuesToList()).toEqual([[1], 2])
  })
})

describe('timestamps', () => {
  const recordsWithInvalidTimestamp = [5, -1, 0, 6].map((timestamp) => ({ value: 'v', timestamp }))

  test('by default, a record without one fails the task', () => {
    const { input, output } = createDriver(buildChain())
    expect(catchError(() => input.pipeRecordList(recordsWithInvalidTimestamp))).toMatchObject({
      code: 'INVALID_TIMESTAMP',
      topic: 'in',
      offset: 1,
    })
    expect(readTimestamps(output)).toEqual([5])
  })

  test.each([
    ['logAndSkipOnInvalid', [5, 0, 6], 1],
    ['usePartitionTimeOnInvalid', [5, 5, 0, 6], 0],
    ['wallClock', [77, 77, 77, 77], 0],
  ])('%s', (name, expected, dropped) => {
    const topology = buildWithSource({ timestampExtractor: TimestampExtractors[name] })
    const { driver, input, output } = createDriver(topology, { initialWallClockTimeMs: 77 })
    input.pipeRecordList(recordsWithInvalidTimestamp)
    expect(readTimestamps(output)).toEqual(expected)
    expect(driver.metrics().droppedRecords).toBe(dropped)
  })

  test.each([Number.NaN, undefined, 1.5, '7', Number.POSITIVE_INFINITY])(
    '%s is rejected from an extractor and in a forward',
    (invalidTimestamp) => {
      const extractorFixture = createDriver(buildWithSource({ timestampExtractor: () => invalidTimestamp }))
      expect(catchError(() => extractorFixture.input.pipeInput('k', 'v'))).toMatchObject({
        code: 'INVALID_TIMESTAMP',
        node: 'source',
      })
      const forwardFixture = createDriver(
        buildChain(createSupplier((record, context) => context.forward(record.withTimestamp(invalidTimestamp)))),
      )
      expect(catchError(() => forwardFixture.input.pipeInput('k', 'v'))).toMatchObject({
        node: 'p1',
        cause: { code: 'INVALID_TIMESTAMP' },
      })
    },
  )

  test("the config's extractor serves sources without their own, but no repartition", () => {
    const topology = new Topology()
      .addSource('plain', 'in')
      .addSource({ name: 'own', topics: ['other'], timestampExtractor: () => 1 })
      .addRepartition({ name: 'over', parents: ['plain', 'own'] })
      .addSink('sink', 'out', 'over')
    const { driver, input, output } = createDriver(topology, { timestampExtractor: (record) => record.timestamp + 100 })
    input.pipeInput('k', 'v', 5)
    driver.createInputTopic('other').pipeInput('k', 'v', 5)
    expect(readTimestamps(output)).toEqual([105, 1])
  })
})

describe('nulls', () => {
  test.each([
    [undefined, ['k:v', 'null:v', 'k:null', ':']],
    ['keys', ['k:v', 'k:null', ':']],
    ['values', ['k:v', 'null:v', ':']],
    ['both', ['k:v', ':']],
  ])('dropNulls: %s', (dropNulls, expected) => {
    const { driver, input, output } = createDriver(buildWithSource({ dropNulls }))
    for (const [key, value] of [
      ['k', 'v'],
      [null, 'v'],
      ['k', null],
      ['', ''],
    ])
      input.pipeInput(key, value)
    expect(output.readKeyValuesToList().map(({ key, value }) => `${key}:${value}`)).toEqual(expected)
    expect(driver.metrics().droppedRecords).toBe(4 - expected.length)
  })

  test('undefined is written as null', () => {
    const { input, output } = createDriver(
      buildChain(createSupplier((record, context) => context.forward(record.withKey(undefined).withValue(undefined)))),
    )
    input.pipeInput('k', 'v')
    expect(output.readKeyValue()).toEqual({ key: null, value: null })
  })
})

test("a source waits for its deserializer's ready hook, whose failure no handler can skip", async () => {
  const fetches = { first: createDeferred(), second: createDeferred() }
  const valueDeserializer = { deserialize: String, ready: (bytes) => fetches[bytes]?.promise }
  const { driver, input, output } = createDriver(buildWithSource({ valueDeserializer }), {
    deserializationErrorHandler: 'continue',
  })
  const pipePromise = input.pipeValueList(['known', 'first', 'behind', 'second'])
  await driver.runUntilBlocked()
  expect(output.readValuesToList()).toEqual(['known'])
  fetches.first.open()
  await driver.runUntilBlocked()
  expect(output.readValuesToList()).toEqual(['first', 'behind'])
  fetches.second.fail(new Error('refused'))
  await expect(pipePromise).rejects.toMatchObject({ code: 'DESERIALIZATION_FAILED', offset: 3 })
})

describe('partitioning', () => {
  test.each([
    ['100:48069', 12, 9],
    ['wu', 10, 0],
  ])('key %s of %i partitions goes to %i, as in Java, wherever it was read', (key, count, expected) => {
    const rekey = createSupplier((record, context) => context.forward(record.withKey(key)))
    const { input, output } = createDriver(buildChain(rekey), { partitions: count })
    input.pipeRecordList([3, 4].map((partition) => ({ key: 'old', value: '', partition })))
    expect(readPartitions(output)).toEqual([expected, expected])
  })

  test.each([
    ['one partition', 2, [2]],
    ['several', [3, 1, 3], [3, 1]],
    ['none', [], []],
    ['the default', undefined, [0]],
  ])('a partitioner may choose %s', (_, partitionerResult, expected) => {
    const calls = []
    const partitioner = (...args) => calls.push(args) && partitionerResult
    const { driver, input, output } = createDriver(buildWithSink({ partitioner }), { partitions: { out: 10 } })
    input.pipeInput('wu', 'v')
    expect(calls).toEqual([['out', 'wu', 'v', 10]])
    expect(readPartitions(output)).toEqual(expected)
    expect(driver.metrics().droppedRecords).toBe(expected.length === 0 ? 1 : 0)
  })

  test.each([[-1], [2], [0.5], [[0, 9]]])('a choice of %j is an error', (partitionerResult) => {
    const { input, output } = createDriver(buildWithSink({ partitioner: () => partitionerResult }), {
      partitions: { out: 2 },
    })
    expect(catchError(() => input.pipeInput('k', 'v'))).toMatchObject({
      node: 'sink',
      cause: { code: 'INVALID_PARTITION' },
    })
    expect(output.isEmpty()).toBe(true)
  })

  test("the config's partitioner serves sinks without their own, but no repartition", () => {
    const topology = buildWithSink({})
      .addSink({ name: 'own', topic: 'out', parents: ['source'], partitioner: () => 1 })
      .addRepartition({ name: 'over', parents: ['source'] })
    const { driver, input, output } = createDriver(topology, { partitions: 10, partitioner: () => 7 })
    input.pipeInput('wu', 'v')
    expect(readPartitions(output)).toEqual([7, 1])
    expect(readPartitions(driver.createOutputTopic('app-over-repartition'))).toEqual([0])
  })
})

describe('a topic extractor', () => {
  test('sees the record and where it was read', () => {
    const { driver, input } = createDriver(
      buildWithSink({ topic: (record, { topic, offset }) => `${record.key}.${topic}.${offset}` }),
    )
    input.pipeKeyValueList([...'ab'].map((key) => ({ key, value: '' })))
    expect([...driver.producedTopicNames()]).toEqual(['a.in.0', 'b.in.1'])
  })

  test.each([null, undefined, '', '..', 'a b', 'x'.repeat(250)])('may not return %j', (name) => {
    const { input } = createDriver(buildWithSink({ topic: () => name }))
    expect(catchError(() => input.pipeInput('k', 'v'))).toMatchObject({
      node: 'sink',
      cause: { code: 'INVALID_TOPIC' },
    })
  })
})

describe('repartition topics', () => {
  const buildWithRepartition = (options = {}) =>
    new Topology()
      .addSource('source', 'in')
      .addSource('table', 'other')
      .addRepartition({ name: 'over', parents: ['source'], partitioner: (_, __, ___, count) => count - 1, ...options })
  function getPartitionCount(topology) {
    const { driver, input } = createDriver(topology, { partitions: { in: 3, other: 5 } })
    input.pipeInput('k', 'v')
    return driver.createOutputTopic('app-over-repartition').readRecord().partition + 1
  }

  test('have their declared count, else that of co-partitioned topics, else that of their writers', () => {
    expect(getPartitionCount(buildWithRepartition({ partitionCount: 2 }))).toBe(2)
    expect(getPartitionCount(buildWithRepartition().requireCopartitioned('over', 'table'))).toBe(5)
    expect(getPartitionCount(buildWithRepartition())).toBe(3)
  })

  test('co-partitioned topics with different counts are rejected', () => {
    expect(() => getPartitionCount(buildWithRepartition().requireCopartitioned('source', 'table'))).toThrow(
      'equally many partitions',
    )
  })
})
