import * as fc from 'fast-check'
import { concurrent, PunctuationType, StreamRecord } from 'millrace'
import { JoinWindows, SessionWindows, SlidingWindows, StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { expect, test } from 'vitest'
import { buildChain, countByKey, createDriver, createStringStore, createSupplier, passThrough } from './fixture.ts'

const { string, long } = Serdes
const ROLLBACK = { processingErrorHandler: () => 'rollback', deadLetterTopic: 'dead' }
const createRecords = (text) => text.split(' ').map((value) => ({ key: 'k', value }))
const readDeadLetters = (driver) => driver.createOutputTopic('dead', string, string).readRecordsToList()
const getRollbackNode = ({ headers }) => headers.lastHeader('__millrace.errors.rollback').value.toString()

function throwIfBad(value) {
  if (value === 'bad') throw new Error('bad')
}

function incrementCount(context, store) {
  const counts = context.getStateStore(store)
  counts.put('k', `${Number(counts.get('k')) + 1}`)
}

/** Counts a record in `store` and forwards it. With `isFailing`, it then throws for the value `bad`. */
const createStep = (store, isFailing) => (record, context) => {
  incrementCount(context, store)
  context.forward(record)
  if (isFailing) throwIfBad(record.value)
}

const STEP_KINDS = {
  sync: (step) => createSupplier(step),
  async: (step) => createSupplier(async (record, context) => step(record, await context)),
  'async before its first await': (step) => createSupplier(async (record, context) => step(record, context)),
  concurrent: (step) => concurrent({ limit: 4 }, async (record, call) => step(record, await call)),
}

test.each([
  ['sync', 2, [2, 2, 2], 'p0'],
  ['sync', 3, [2, 2, 2], 'p0'],
  ['async', 1, [2, 2, 2], 'p0'],
  ['async', 2, [3, 2, 2], 'p2'],
  ['async', 3, [3, 2, 2], 'p2'],
  ['async before its first await', 1, [2, 2, 2], 'p0'],
  ['async before its first await', 2, [3, 2, 2], 'p2'],
  ['concurrent', 1, [2, 2, 2], 'p0'],
  ['concurrent', 2, [3, 2, 2], 'p2'],
  ['concurrent', 3, [3, 3, 2], 'p2'],
])(
  'with p2 %s and a failure in p%i, the stores count %j',
  async (kind, failingNumber, expectedCounts, rollbackNode) => {
    const stores = ['s1', 's2', 's3']
    const steps = stores.map((store, index) => createStep(store, index + 1 === failingNumber))
    const topology = buildChain(createSupplier(steps[0]), STEP_KINDS[kind](steps[1]), createSupplier(steps[2]))
    for (const [index, store] of stores.entries()) topology.addStateStore(createStringStore(store), `p${index + 1}`)
    const { driver, input, output } = createDriver(topology, ROLLBACK)
    await input.pipeKeyValueList(createRecords('a bad b'))
    const readCounts = () => stores.map((store) => Number(driver.getKeyValueStore(store).get('k')))
    expect(readCounts()).toEqual(expectedCounts)
    expect(output.readValuesToList()).toEqual(['a', 'b'])
    expect(readDeadLetters(driver).map((record) => [record.value, getRollbackNode(record)])).toEqual([
      ['bad', rollbackNode],
    ])
    await driver.restart({ disk: 'lost' })
    expect(readCounts()).toEqual(expectedCounts)
  },
)

test('a production handler can roll back a record that a sink cannot serialize', () => {
  const topology = buildChain(passThrough)
    .addProcessor('count', countByKey, 'p0')
    .addStateStore(createStringStore(), 'count')
  const valueSerializer = { serialize: (value) => throwIfBad(value) ?? Buffer.from(value) }
  topology.addSink({ name: 'strict', topic: 'strict', parents: ['p0'], valueSerializer })
  const { driver, input, output } = createDriver(topology, { productionErrorHandler: 'rollback' })
  input.pipeKeyValueList(createRecords('a bad b'))
  expect(output.readValuesToList()).toEqual(['a', 'b'])
  expect(driver.getKeyValueStore('s').get('k')).toBe('2')
})

test('a punctuator that throws loses only the work for its current timer, which does not fire again', () => {
  const timers = Stores.timerStoreBuilder(Stores.inMemoryTimerStore('timers'), string)
  const fireTimers = (context) => (nowMs) => {
    for (const { key } of context.getStateStore(timers).fire(nowMs)) {
      incrementCount(context, 's')
      context.forward(new StreamRecord(key, key, nowMs))
      throwIfBad(key)
    }
  }
  const supplier = createSupplier(
    ({ value }, context) => context.getStateStore(timers).set(value, value.length),
    (context) => context.schedule(10, PunctuationType.WALL_CLOCK_TIME, fireTimers(context)),
  )
  const topology = buildChain(supplier).addStateStore(timers, 'p1').addStateStore(createStringStore(), 'p1')
  const { driver, input, output } = createDriver(topology, ROLLBACK)
  input.pipeKeyValueList(createRecords('a bad later'))
  for (let count = 0; count < 3; count++) driver.advanceWallClockTime(10)
  expect(output.readValuesToList()).toEqual(['a', 'later'])
  expect(driver.getKeyValueStore('s').get('k')).toBe('2')
  expect(readDeadLetters(driver)).toHaveLength(1)
})

test('a rollback of a write to a store that cannot undo it fails the task', () => {
  const builder = createStringStore()
  const custom = {
    name: 's',
    describe: (serdes) => builder.describe(serdes),
    queryView: (partitions) => builder.queryView(partitions),
    open: (context) => Object.assign(builder.open(context), { beginUndoableWrites: undefined }),
  }
  const topology = buildChain(createSupplier(createStep('s', true))).addStateStore(custom, 'p1')
  const { input } = createDriver(topology, ROLLBACK)
  input.pipeInput('k', 'a')
  expect(() => input.pipeInput('k', 'bad')).toThrow(/cannot undo writes/)
})

test('a released record that fails is rolled back alone, and the record that released it is kept', () => {
  const builder = new StreamsBuilder()
  const finals = builder
    .stream('in', string, string)
    .groupByKey()
    .windowedBy(TimeWindows.ofSizeAndGrace(10, 0), { emitOnClose: true })
    .count('counts')
    .toStream(({ key }) => key)
  finals.to('out', string, long)
  finals.foreach(throwIfBad)
  const { driver, input } = createDriver(builder.build(), ROLLBACK)
  for (const [timestamp, key] of [
    [1, 'a'],
    [2, 'bad'],
    [3, 'c'],
    [10, 'd'],
    [20, 'e'],
  ])
    input.pipeInput(key, 'x', timestamp)
  const keys = driver
    .createOutputTopic('out', string, long)
    .readRecordsToList()
    .map(({ key }) => key)
  expect(keys).toEqual(['a', 'c', 'd'])
  expect(readDeadLetters(driver)).toHaveLength(1)
})

test("a rollback of a table's failed adder still subtracts the row that it replaces", () => {
  const builder = new StreamsBuilder()
  const createFold = (sign) => (_, value, total) => throwIfBad(value) ?? total + sign * Number(value)
  builder
    .table('in', 'rows', string, string)
    .groupBy((_, value) => ['all', value], string, string)
    .aggregate('totals', long, () => 0, createFold(1), createFold(-1))
    .toStream()
    .to('out', string, long)
  const { driver, input } = createDriver(builder.build(), ROLLBACK)
  input.pipeKeyValueList(createRecords('5 bad 7'))
  expect(driver.createOutputTopic('out', string, long).readValuesToList()).toEqual([5, 0, 7])
})

const countWindows = (windows, options) => (stream) => stream.groupByKey().windowedBy(windows, options).count('counts')
const processWithStore = (store, process) => (stream) =>
  stream.process(
    createSupplier((record, context) =>
      context.forward(record.withValue(process(record, context.getStateStore(store)))),
    ),
    store,
  )
const appendValue = ({ key, value }, store) => {
  const previous = store.get(key)
  store.put(key, value)
  return previous
}

const OPERATORS = {
  count: (stream) => stream.groupByKey().count('counts'),
  'hopping windows': countWindows(TimeWindows.ofSizeAndGrace(10, 3).advanceBy(5), { emitOnClose: true }),
  'sliding windows': countWindows(SlidingWindows.ofTimeDifferenceAndGrace(10, 3), { emitOnClose: true }),
  sessions: countWindows(SessionWindows.ofInactivityGapAndGrace(5, 3), { emitOnClose: true }),
  'suppressed windows': (stream) =>
    countWindows(TimeWindows.ofSizeAndGrace(10, 3))(stream).suppress('final', long, { until: 'windowCloses' }),
  'suppression for a time': (stream) =>
    stream.groupByKey().count('counts').suppress('held', long, { until: 'timeLimit', timeLimitMs: 8, maxRecords: 2 }),
  'outer join': (stream) =>
    stream
      .filter((_, value) => value % 2 === 0)
      .outerJoin(
        stream.filter((_, value) => value % 2 === 1),
        (left, right) => `${left}+${right}`,
        JoinWindows.ofTimeDifferenceAndGrace(5, 3),
        { name: 'pairs', leftSerde: string, rightSerde: string },
      ),
  deduplicate: (stream) =>
    stream.deduplicate('ids', string, { id: (value) => Math.abs(value % 2), periodMs: 15, graceMs: 3, perKey: true }),
  'foreign-key join': (stream) => {
    const table = stream.toTable('rows', string)
    const selectForeignKey = (value) => 'abc'[Math.abs(value % 3)]
    const options = { name: 'joined', valueSerde: string, rightSerde: string }
    return table.join(stream.toTable('others', string), selectForeignKey, (left, right) => `${left}+${right}`, options)
  },
  topN: (stream) => stream.toTable('rows', string).topN('best', string, { limit: 2, score: (value) => value % 7 }),
  'LRU store': processWithStore(Stores.keyValueStoreBuilder(Stores.lruMap('lru', 3), string, string), appendValue),
  'indexed store': processWithStore(
    Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('indexed'), string, string).withIndex(
      'parity',
      (value) => Math.abs(value % 2),
    ),
    (record, store) => [appendValue(record, store), [...store.indexScan('parity', 0)]],
  ),
  'versioned store': processWithStore(
    Stores.versionedKeyValueStoreBuilder(Stores.persistentVersionedKeyValueStore('versions', 20), string, string),
    ({ key, value, timestamp }, store) => [
      store.put(key, value, timestamp),
      store.get(key, Math.max(0, timestamp - 4)),
    ],
  ),
}

test.each(Object.keys(OPERATORS))(
  '%s: a rollback equals a run without the failed records, also after a restore',
  async (name) => {
    async function runRecords(records) {
      const builder = new StreamsBuilder()
      const stream = builder.stream('in', string, string)
      const result = OPERATORS[name](stream)
      const results = result.toStream?.() ?? result
      results.map((key, value) => [JSON.stringify(key), JSON.stringify(value)]).to('out', string, string)
      stream.foreach((_, value) => throwIfBad(value.startsWith('-') ? 'bad' : value))
      const { driver, input, output } = createDriver(builder.build(), {
        processingErrorHandler: ({ message }) => (message === 'bad' ? 'rollback' : 'fail'),
        cacheMaxBytes: 0,
      })
      for (const { key, value, timestamp } of records) {
        if (key === 'restore') await driver.restart({ disk: 'lost' })
        else input.pipeInput(key, value, timestamp)
      }
      input.pipeInput('flush', '0', 10_000)
      return output.readRecordsToList().map(({ key, value, timestamp }) => [key, value, timestamp])
    }
    const recordArbitrary = fc.record({ key: fc.constantFrom(...'abc'), isBad: fc.boolean(), offsetMs: fc.nat(25) })
    const property = fc.asyncProperty(fc.array(recordArbitrary, { minLength: 20, maxLength: 40 }), async (specs) => {
      const records = specs.map(({ key, isBad, offsetMs }, index) => ({
        key: index === 15 ? 'restore' : key,
        value: isBad && index !== 15 ? `-${2 * index}` : `${index}`,
        timestamp: 100 + 2 * index + (isBad ? offsetMs : offsetMs % 6),
      }))
      expect(await runRecords(records)).toEqual(await runRecords(records.filter(({ value }) => !value.startsWith('-'))))
    })
    await fc.assert(property, { seed: 1, numRuns: 5, endOnFailure: true })
  },
)
