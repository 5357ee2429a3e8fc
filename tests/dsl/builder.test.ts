// Shared sources, stores of the builder, the options of operators' stores, and operators that end a stream.
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { describe, expect, test } from 'vitest'
import { createMapEngineFactory } from '../../packages/stores/test/support/store-fixture.ts'
import { buildTopology, createDriver, joinValues, TEXT } from './fixture.ts'

const createStream = (builder, options) => builder.stream('in', TEXT, TEXT, options)
const createTextStore = (name) => Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(name), TEXT, TEXT)

/** A supplier of a processor that calls `handle` with each record and its context. */
const createProcessor = (handle) => () => {
  let context = null
  return {
    init(initContext) {
      context = initContext
    },
    process: (record) => handle(record, context),
  }
}

describe('two calls that read one topic', () => {
  test('each have their own serdes and nulls', () => {
    const lengths = { ...TEXT, deserialize: (bytes) => bytes.length }
    const { pipe } = createDriver((builder) =>
      createStream(builder).merge(builder.stream(['in'], TEXT, lengths, { dropNulls: 'values' })),
    )
    expect(pipe('a=xyz@1 b=_@2')).toEqual(['a=xyz@1', 'a=3@1', 'b=null@2'])
  })

  test('can be a stream and a table, with one extractor', () => {
    const options = { timestampExtractor: ({ value }) => Number(value) }
    const { pipe } = createDriver((builder) => {
      const first = createStream(builder, options)
      const before = first.mapValues(String)
      return before.leftJoin(builder.table('in', 'rows', TEXT, TEXT, options), joinValues)
    })
    expect(pipe('a=5@1 a=7@1')).toEqual(['a=5|null@5', 'a=7|5@7'])
  })

  test('must have the same source options', () => {
    const program = (builder) => createStream(builder).merge(createStream(builder, { offsetReset: 'latest' }))
    expect(() => buildTopology(program)).toThrow(/"in".*same offsetReset/)
  })
})

test('processors share a store of the builder, and read its global store', () => {
  const { pipe } = createDriver((builder) => {
    const save = createProcessor(({ key, value }, context) => context.getStateStore('shared').put(key, value))
    const lookUp = createProcessor((record, context) => {
      const [shared, global] = ['shared', 'global'].map((name) => context.getStateStore(name).get(record.key))
      context.forward(record.withValue(joinValues(shared, global)))
    })
    const records = createStream(builder)
    records.processValues(save, 'shared')
    const results = records.processValues(lookUp, 'shared')
    builder.addStateStore(createTextStore('shared')).addGlobalStore({
      store: createTextStore('global'),
      topic: 'names',
      keyDeserializer: TEXT,
      valueDeserializer: TEXT,
      supplier: createProcessor(({ key, value }, context) =>
        context.getStateStore('global').put(key, value.toUpperCase()),
      ),
    })
    return results
  })
  expect(pipe('names:a=ann@1 a=x@2')).toEqual(['a=x|ANN@2'])
})

describe("an operator's store", () => {
  const createCountProgram = (options) => (builder) => createStream(builder).groupByKey().count('c', options).toStream()

  test('can disable its changelog', () => {
    const { driver, pipe } = createDriver(createCountProgram({ logging: false }))
    expect([pipe('a=x@1 a=x@2').at(-1), ...driver.producedTopicNames()]).toEqual(['a=2@2', 'out'])
    expect(() => buildTopology(createCountProgram({ logging: false, changelogConfig: {} }))).toThrow(
      /"c" has logging off/,
    )
  })

  test('can use a custom engine', () => {
    const opened = []
    const engine = ({ store }) => opened.push(store) && createMapEngineFactory()()
    const { driver, pipe } = createDriver(createCountProgram({ engine }))
    pipe('a=x@1')
    driver.restart({ disk: 'lost' })
    expect([pipe('a=x@2'), opened]).toEqual([['a=2@2'], ['c', 'c']])
  })
})

test('foreach and print see every record', () => {
  const [seen, lines] = [[], []]
  const output = { write: (line) => lines.push(line) }
  const { pipe } = createDriver((builder) => {
    const records = createStream(builder)
    records.foreach((key, value) => seen.push(joinValues(key, value)))
    records.mapValues((text) => ({ text })).print({ label: 'objects', output })
    records.print({ format: joinValues, output })
    return records
  })
  pipe('a=x@1')
  expect([seen, lines]).toEqual([['a|x'], ["[objects]: a, { text: 'x' }\n", '[print#4]: a|x\n']])
})

test("a table's processor runs once for each current update, and later operators see what it replaced", () => {
  const numbering = createProcessor((record, context) => {
    const calls = context.getStateStore('calls')
    calls.put('all', `${calls.get('all') ?? ''}i`)
    if (record.value !== 'keep') context.forward(record.withValue(record.value && calls.get('all')))
  })
  const { pipe } = createDriver((builder) =>
    builder
      .table('in', 'rows', TEXT, TEXT, { historyRetentionMs: 99 })
      .processValues('numbered', TEXT, numbering, { stores: [createTextStore('calls')] })
      .groupBy((_, value) => [value, value], TEXT, TEXT)
      .count('c')
      .toStream(),
  )
  expect(pipe('a=x@5 a=old@1 a=keep@6 a=y@7 a=_@8')).toEqual(['i=1@5', 'i=0@7', 'iii=1@7', 'iii=0@8'])
})

test('suppress forwards the oldest keys beyond maxBytes, also after a restore', () => {
  const { driver, pipe } = createDriver((builder) =>
    builder
      .table('in', 'rows', TEXT, TEXT)
      .suppress('s', Serdes.string, { until: 'timeLimit', timeLimitMs: 1000, maxBytes: 10 })
      .toStream(),
  )
  expect(pipe('a=1234@1 a=12@2 b=123456@3')).toEqual([])
  driver.restart({ disk: 'lost' })
  expect(pipe('c=_@4')).toEqual(['a=12@2'])
  expect(pipe('d=1234567890@5')).toEqual(['b=123456@3', 'c=null@4', 'd=1234567890@5'])
})
