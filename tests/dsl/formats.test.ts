import * as fc from 'fast-check'
import { Topology } from 'millrace'
import { JoinWindows, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { TopologyTestDriver } from 'millrace/testkit'
import { expect, test } from 'vitest'
import { buildTopology, createDriver, joinValues, TEXT } from './fixture.ts'

const timeLimit = { until: 'timeLimit', timeLimitMs: 5 }

test("a table's regrouping topic has Java's format", () => {
  const { driver, pipe } = createDriver((builder) =>
    builder
      .table('in', 'rows', TEXT, TEXT)
      .groupBy((key, value) => [key, value], TEXT, TEXT)
      .count('c')
      .toStream(),
  )
  pipe('a=x@1 a=yy@2 a=_@3')
  const sent = driver.createOutputTopic('app-c-repartition', TEXT, TEXT).readValuesToList()
  expect(sent).toEqual(['x\x01', '\x04yyx\x02', 'yy\x00'])
})

test('values of any length pass through a regrouping', async () => {
  const { pipe } = createDriver((builder) =>
    builder
      .table('in', 'rows', TEXT, TEXT)
      .groupBy((key, value) => [key, value], TEXT, TEXT)
      .aggregate(
        'c',
        Serdes.long,
        () => 0,
        (_, value, total) => total + value.length,
        (_, value, total) => total - value.length,
      )
      .toStream(),
  )
  const lengths = [0, 63, 64, 8191, 8192, ...(await fc.sample(fc.nat(20_000), { seed: 1, numRuns: 10 }))]
  expect(lengths.flatMap((length) => pipe(`a=${'x'.repeat(length)}@1`))).toEqual(
    lengths.map((length) => `a=${length}@1`),
  )
})

test.each(['k', 'a key that is longer than a prefix'])(
  'a buffer in another format stops the task, and is not ignored',
  (key) => {
    const foreign = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('hold-store'), TEXT, TEXT)
    const before = new Topology()
      .addSource({ name: 'in', topics: ['in'], keyDeserializer: TEXT, valueDeserializer: TEXT })
      .addProcessor({ name: 'hold', supplier: () => ({ process() {} }), parents: ['in'], stores: [foreign] })
    using driver = new TopologyTestDriver(before)
    driver.getKeyValueStore('hold-store').put(key, 'held by Java')
    driver.createInputTopic('in', TEXT, TEXT).pipeInput('a', 'x')
    const topology = buildTopology((builder) =>
      builder.table('in', 'rows', TEXT, TEXT).suppress('hold', TEXT, timeLimit).toStream(),
    )
    expect(() => driver.restart({ disk: 'lost', topology })).toThrow(/not in the DSL's own format/)
  },
)

/** Like a Schema Registry serde: it works only where it was prepared or readied, and a subject has one schema. */
function createStrictSerde(schema, subjects) {
  const prepared = new Set()
  let knowsSchema = false
  const getSubject = ({ topic, isKey }) => `${topic}-${isKey}`
  return {
    prepare(context) {
      expect(subjects.get(getSubject(context)) ?? schema).toBe(schema)
      subjects.set(getSubject(context), schema)
      prepared.add(getSubject(context))
    },
    ready(bytes) {
      expect(bytes.toString()[0]).toBe(schema)
      knowsSchema = true
    },
    serialize(value, context) {
      expect(prepared).toContain(getSubject(context))
      return Buffer.from(schema + value)
    },
    deserialize(bytes) {
      expect(knowsSchema).toBe(true)
      return bytes.toString().slice(1)
    },
  }
}

const createTypedStream = (builder, topic, key, value) =>
  builder.stream(topic, TEXT, TEXT).repartition(`${topic}-typed`, key, value)

test.each([
  [
    'an outer join',
    (left, right, { L, R }) =>
      left.outerJoin(right, joinValues, JoinWindows.ofTimeDifferenceWithNoGrace(5), {
        name: 'j',
        leftSerde: L,
        rightSerde: R,
      }),
    ['b=null|y@2', 'a=b|null@3'],
  ],
  [
    'a foreign-key join',
    (left, right, { L, R }) =>
      left
        .toTable('l', L)
        .join(right.toTable('r', R), String, joinValues, { name: 'j', valueSerde: TEXT, rightSerde: R })
        .toStream(),
    ['a=b|y@3', 'a=b|z@50'],
  ],
  [
    'suppress and a regrouping',
    (_, right, { K, R }) =>
      right
        .toTable('r', R)
        .suppress('s', R, timeLimit)
        .groupBy((key, value) => [key, value], K, R)
        .count('c')
        .toStream(),
    ['b=1@50'],
  ],
])('the hooks of serdes are delegated by the formats of %s', (_, add, expected) => {
  const subjects = new Map()
  const program = (builder) => {
    const serdes = Object.fromEntries([...'KLR'].map((schema) => [schema, createStrictSerde(schema, subjects)]))
    return add(
      createTypedStream(builder, 'left', serdes.K, serdes.L),
      createTypedStream(builder, 'right', serdes.K, serdes.R),
      serdes,
    )
  }
  const { driver, pipe } = createDriver(program)
  const first = pipe('right:b=y@2 left:a=b@3')
  driver.restart({ disk: 'lost', topology: buildTopology(program) })
  expect([...first, ...pipe('right:b=z@50')]).toEqual(expected)
})

test('a serde may keep its bytes, also inside a built-in one and inside the formats of the DSL', () => {
  const identitySerde = { serialize: (bytes) => bytes, deserialize: (bytes) => bytes }
  const lists = Serdes.list(identitySerde)
  const results = []
  const { pipe } = createDriver((builder) =>
    builder
      .stream('in', identitySerde, identitySerde)
      .mapValues((bytes) => [bytes])
      .groupByKey()
      .windowedBy(TimeWindows.ofSizeWithNoGrace(10), { emitOnClose: true })
      .reduce('r', lists, (total, more) => [...total, ...more])
      .materialize('m', lists)
      .suppress('s', lists, { until: 'timeLimit', timeLimitMs: 0 })
      .toStream()
      .peek((window, list) => results.push([window.key, list])),
  )
  pipe('a=1@1 b=2@2 a=3@3 b=4@4 c=5@20')
  expect(results.map(String)).toEqual(['a,1,3', 'b,2,4'])
})
