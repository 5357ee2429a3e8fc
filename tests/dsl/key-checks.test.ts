// Topics that feed one store must put equal keys in the same partition, and in the same row.
import { crc32 } from 'node:zlib'
import * as fc from 'fast-check'
import { createCrc32Partitioner, partitionForKey, Topology } from 'millrace'
import { StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { InMemorySchemaRegistry, SchemaRegistrySerdes } from 'millrace/serdes/schema-registry'
import { Stores } from 'millrace/stores'
import { TopologyTestDriver } from 'millrace/testkit'
import { describe, expect, onTestFinished, test } from 'vitest'
import { z } from 'zod'
import { createDriver, joinValues, TEXT } from './fixture.ts'

const keys = Array.from({ length: 20 }, (_, index) => `k${index}`)

describe('partition counts', () => {
  const partitions = { a: 2, b: 3 }
  const countByKey = (topics, options?) => (builder) =>
    builder.stream(topics, TEXT, TEXT, options).groupByKey().count('counts').toStream()

  test('the topics of one source must have equal counts if they feed a store', () => {
    expect(() => createDriver(countByKey(['a', 'b']), { partitions })).toThrow(
      expect.objectContaining({
        code: 'NOT_COPARTITIONED',
        store: 'counts',
        message: expect.stringMatching(/"a" \(2 partitions\) and "b" \(3 partitions\).*copartitioned/),
      }),
    )
  })

  test('so must the topics that a pattern matches', () => {
    expect(() => createDriver(countByKey(/[ab]/), { partitions }).pipe('a:k=v@1 b:k=v@2')).toThrow('feed one store')
  })

  test('a source with disjoint keys opts out', () => {
    const { pipe } = createDriver(countByKey(['a', 'b'], { copartitioned: false }), { partitions })
    expect(pipe('a:x=v@1 b:y=v@2 a:x=v@3')).toEqual(['x=1@1', 'y=1@2', 'x=2@3'])
  })

  test('a repartition before the store allows any counts', () => {
    const { pipe } = createDriver(
      (builder) => builder.stream(['a', 'b'], TEXT, TEXT).groupBy(String, TEXT, TEXT).count('counts').toStream(),
      { partitions },
    )
    const counts = keys.map((key) => pipe(`a:${key}=v@1 b:${key}=v@1`).at(-1))
    expect(counts).toEqual(keys.map((key) => `${key}=2@1`))
  })

  const createProcessor = () => ({ process() {} })
  const createStore = (name) => Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore(name), TEXT, TEXT)
  const serdes = { keyDeserializer: TEXT, valueDeserializer: TEXT }
  const createSources = () =>
    new Topology().addSource({ name: 'a', topics: ['a'], ...serdes }).addSource({ name: 'b', topics: ['b'], ...serdes })
  const openDriver = (topology) => {
    const driver = new TopologyTestDriver(topology, { partitions })
    onTestFinished(() => driver.close())
    return driver
  }

  test('processors that share a store need equal counts', () => {
    const topology = createSources()
      .addProcessor('first', createProcessor, 'a')
      .addProcessor('second', createProcessor, 'b')
      .addStateStore(createStore('shared'), 'first', 'second')
    expect(() => openDriver(topology)).toThrow('feed one store')
  })

  test('sources that share only a sink do not', () => {
    const topology = createSources()
      .addProcessor({ name: 'first', supplier: createProcessor, parents: ['a'], stores: [createStore('first')] })
      .addProcessor({ name: 'second', supplier: createProcessor, parents: ['b'], stores: [createStore('second')] })
      .addSink({ name: 'out', topic: 'out', parents: ['first', 'second'], keySerializer: TEXT, valueSerializer: TEXT })
    expect(openDriver(topology).getAllStateStores(2).has('second')).toBe(true)
  })

  test('a new repartition topic gets the count of the other inputs of its store', () => {
    const topology = createSources()
      .addRepartition({ name: 'moved', parents: ['a'], keySerde: TEXT, valueSerde: TEXT })
      .addProcessor({ name: 'join', supplier: createProcessor, parents: ['moved', 'b'], stores: [createStore('rows')] })
    const driver = openDriver(topology)
    for (const key of keys) driver.createInputTopic('a', TEXT, TEXT).pipeInput({ key, value: 'v' })
    const moved = driver.createOutputTopic('app-moved-repartition', TEXT, TEXT).readRecordsToList()
    expect(new Set(moved.map(({ partition }) => partition))).toEqual(new Set([0, 1, 2]))
  })
})

describe('key partitions', () => {
  const partitions = { left: 4, right: 4 }
  const selectByCrc32 = (key) => [crc32(key) % 4]
  const repartitionLeft = (builder, options?) =>
    builder
      .stream('left', TEXT, TEXT)
      .selectKey((_, value) => value)
      .repartition('moved', TEXT, TEXT, options)
  const joinTable = (tableOptions?, repartitionOptions?) => (builder) =>
    repartitionLeft(builder, repartitionOptions).join(builder.table('right', 'r', TEXT, TEXT, tableOptions), joinValues)
  const countMatches = (program, selectPartitions, config = {}) => {
    const { driver, pipe } = createDriver(program, { partitions, ...config })
    const right = driver.createInputTopic('right', TEXT, TEXT)
    for (const key of keys) {
      for (const partition of selectPartitions(key)) right.pipeInput({ key, value: 'v', timestamp: 1, partition })
    }
    return pipe(keys.map((key) => `left:order=${key}@2`).join(' ')).length
  }
  const joinSharedSource = (builder) => {
    builder.stream('right', Serdes.bytes, Serdes.bytes).foreach(() => {})
    return joinTable()(builder)
  }
  const joinWindows = (builder) =>
    builder
      .stream('left', TEXT, TEXT)
      .selectKey((_, key) => ({ key, start: 0, end: 10 }))
      .repartition('moved', Serdes.timeWindowed(TEXT, 10), TEXT)
      .join(
        builder.stream('right', TEXT, TEXT).groupByKey().windowedBy(TimeWindows.ofSizeWithNoGrace(10)).count('r'),
        joinValues,
      )

  test.each([
    ['a table', joinTable()],
    ['a source with two readers', joinSharedSource],
    ['a windowed aggregation', joinWindows],
  ])('%s is accepted with murmur2, and rejected with CRC32', (_, program) => {
    expect(countMatches(program, (key) => [partitionForKey(Buffer.from(key), 4)])).toBe(20)
    expect(() => countMatches(program, selectByCrc32)).toThrow(/librdkafka's default partitioner.*createCrc32/)
  })

  test('a mismatch goes to the error handler, without the key', () => {
    const errors = []
    const deserializationErrorHandler = (error) => errors.push(error) && 'continue'
    countMatches(joinTable(), () => [3], { deserializationErrorHandler })
    expect(errors).toHaveLength(keys.filter((key) => partitionForKey(Buffer.from(key), 4) !== 3).length)
    expect(new Set(errors.map(({ code }) => code))).toEqual(new Set(['WRONG_KEY_PARTITION']))
    expect(errors.join()).not.toMatch(/k\d/)
  })

  const partitioner = createCrc32Partitioner(TEXT)
  const selectAll = () => [0, 1, 2, 3]

  test.each([
    ["the source's partitioner", joinTable({ partitioner }), selectByCrc32],
    ["the repartition's partitioner", joinTable({}, { partitioner }), selectByCrc32],
    ['a declared replication', joinTable({ partitioner: selectAll }), selectAll],
    ['a replication that opts out', joinTable({ copartitioned: false }), selectAll],
    [
      'a partitioner that reads the value',
      joinTable({}, { partitioner: (_topic, _key, value, count) => crc32(value?.toString() ?? '') % count }),
      selectByCrc32,
    ],
    [
      'a repartition of the source',
      (builder) =>
        repartitionLeft(builder).join(
          builder.stream('right', TEXT, TEXT).repartition('rehashed', TEXT, TEXT).toTable('r', TEXT),
          joinValues,
        ),
      selectByCrc32,
    ],
  ])('all keys match with %s', (_, program, selectPartitions) => {
    expect(countMatches(program, selectPartitions)).toBe(20)
  })

  test.each([1, 2])('keys that were written while the topic had %i partitions are accepted', (count) => {
    const selectOldAndNew = (key) => new Set([count, 4].map((divisor) => partitionForKey(Buffer.from(key), divisor)))
    expect(countMatches(joinTable(), selectOldAndNew)).toBe(20)
  })

  const joinByForeignKey = (keySerde, selectKey) => (builder) =>
    builder
      .table('left', 'l', TEXT, TEXT)
      .join(builder.table('right', 'r', keySerde, TEXT), selectKey, joinValues, {
        name: 'j',
        valueSerde: TEXT,
        rightSerde: TEXT,
      })
      .toStream()

  test('the left table of a foreign-key join may have any partitioner', () => {
    const { driver, pipe, read } = createDriver(joinByForeignKey(TEXT, String), { partitions })
    pipe('right:r=v@1')
    const left = driver.createInputTopic('left', TEXT, TEXT)
    for (const key of keys) left.pipeInput({ key, value: 'r', partition: 3 })
    expect(read()).toHaveLength(20)
  })

  test("another schema id is named, and useSchemaId writes the producer's", () => {
    const registry = new InMemorySchemaRegistry()
    const schema = { type: 'record', name: 'Key', fields: [{ name: 'id', type: 'int' }] }
    const producerSerde = SchemaRegistrySerdes.avro(registry, { schema: { ...schema, 'connect.name': 'Key' } })
    const producerId = Buffer.from(producerSerde.serialize({ id: 0 }, { topic: 'right', isKey: true })).readInt32BE(1)
    const join = (options) => {
      const keySerde = SchemaRegistrySerdes.avro(registry, { schema, ...options })
      const program = joinByForeignKey(keySerde, (value) => ({ id: Number(value) }))
      const { driver, pipe } = createDriver(program, { partitions })
      const right = driver.createInputTopic('right', producerSerde, TEXT)
      const ids = [0, 1, 2, 3, 4, 5, 6, 7]
      for (const id of ids) right.pipeInput({ key: { id }, value: 'v', timestamp: 1 })
      return pipe(ids.map((id) => `left:l${id}=${id}@2`).join(' '))
    }
    expect(() => join({})).toThrow(`Set useSchemaId to ${producerId} `)
    expect(join({ useSchemaId: producerId })).toHaveLength(8)
    expect(() => join({ useSchemaId: 999 })).toThrow('no AVRO schema with the id 999')
    expect(() => join({ useSchemaId: 1.5 })).toThrow('useSchemaId must be an integer')
  })
})

describe('the property order of JSON keys', () => {
  const first = { bank: 'b', number: 1 }
  const reordered = { number: 1, bank: 'b' }
  const createCounter = (keySerde, windows?) => {
    const builder = new StreamsBuilder()
    const grouped = builder.stream('in', TEXT, Serdes.json()).groupBy((_, value) => value, keySerde, Serdes.json())
    const counts = []
    const table = (windows ? grouped.windowedBy(windows) : grouped).count('counts')
    table.toStream().foreach((_, count) => void counts.push(Number(count)))
    const driver = new TopologyTestDriver(builder.build(), { partitions: 4 })
    onTestFinished(() => driver.close())
    const count = (...values) => {
      for (const value of values) driver.createInputTopic('in', TEXT, Serdes.json()).pipeInput({ value, timestamp: 1 })
      return counts
    }
    return { driver, count }
  }

  test.each([
    ['a plain key', Serdes.json(), first, reordered],
    ['a nested object', Serdes.json(), { id: [first] }, { id: [reordered] }],
    ['a registry serde', SchemaRegistrySerdes.json(new InMemorySchemaRegistry(), { schema: {} }), first, reordered],
  ])('another order is an error in %s', (_, keySerde, key, otherKey) => {
    expect(() => createCounter(keySerde).count(key, otherKey)).toThrow("the store's other keys (bank, number)")
  })

  test('another order is an error in a window store', () => {
    const { count } = createCounter(Serdes.json(), TimeWindows.ofSizeWithNoGrace(10))
    expect(() => count(first, reordered)).toThrow('(bank, number)')
  })

  test('other sets of properties, and other paths, have their own order', () => {
    const values = [first, { number: 1, bank: 'b', branch: 2 }, { from: first, to: reordered }, first]
    expect(createCounter(Serdes.json()).count(...values)).toEqual([1, 1, 1, 2])
  })

  test('a query does not define the order', () => {
    const { driver, count } = createCounter(Serdes.json())
    expect(driver.store('counts').get(reordered)).toBeNull()
    expect(count(first, first)).toEqual([1, 2])
    expect(() => driver.store('counts').get(reordered)).toThrow(expect.objectContaining({ code: 'KEY_PROPERTY_ORDER' }))
  })

  test("'sorted' gives one count, and 'any' two", () => {
    expect(createCounter(Serdes.json({ propertyOrder: 'sorted' })).count(reordered, first)).toEqual([1, 2])
    expect(createCounter(Serdes.json({ propertyOrder: 'any' })).count(reordered, first)).toEqual([1, 1])
    const validated = Serdes.json(z.object({ number: z.number(), bank: z.string() }), { propertyOrder: 'sorted' })
    expect(createCounter(validated).count(reordered, first)).toEqual([1, 2])
  })

  test('sorting keeps the value, and makes the bytes independent of the order', async () => {
    const serde = Serdes.json({ propertyOrder: 'sorted' })
    const values = fc.oneof(fc.integer(), fc.string(), fc.bigInt({ min: 10n ** 25n + 1n, max: 10n ** 25n + 9n }))
    const property = fc.property(fc.dictionary(fc.string(), values), (object) => {
      const bytes = Buffer.from(serde.serialize({ object }))
      const reversed = Object.fromEntries(Object.entries(object).reverse())
      expect(Buffer.from(serde.serialize({ object: reversed }))).toEqual(bytes)
      expect(serde.deserialize(bytes)).toEqual({ object })
    })
    await fc.assert(property, { seed: 1 })
  })
})
