import * as fc from 'fast-check'
import { RecordHeaders, Topology } from 'millrace'
import { deduplicate } from 'millrace/dsl'
import { TopologyTestDriver } from 'millrace/testkit'
import { expect, test } from 'vitest'
import { addReplayHeader } from '#core/internal'
import { buildTopology, createDriver, TEXT } from '../fixture.ts'

/** The id of a value is the text before its comma. */
const selectId = (value) => value.split(',')[0] || null
const createProgram = (options?) => (builder) =>
  builder.stream('in', TEXT, TEXT).deduplicate('seen', TEXT, { id: selectId, periodMs: 10, perKey: true, ...options })

test('with perKey, a record is a duplicate within the period of a forwarded record with its key and id', () => {
  const { driver, pipe } = createDriver(createProgram())
  expect(pipe('a=x,1@5{h=1} a=x,2@14 a=y@14 b=x@14 a=x,3@15')).toEqual(['a=x,1@5{h=1}', 'a=y@14', 'b=x@14', 'a=x,3@15'])
  expect(pipe('a=y@9 a=,1@15 a=,1@15 a=_@15 _=x@15')).toEqual(['a=,1@15', 'a=,1@15', 'a=null@15'])
  expect(driver.metrics().nodes['deduplicate:seen'].dropped).toEqual({ duplicate: 2, null_key: 1 })
})

test('by default, ids are compared across keys and partitions, and results keep their keys', () => {
  const { driver, pipe } = createDriver(createProgram({ perKey: undefined }), { partitions: 4 })
  expect(pipe('a=x,1@5{h=1} b=x,2@6 c=x,3@7 _=x,4@8 _=y@8')).toEqual(['a=x,1@5{h=1}', 'null=y@8'])
  driver.restart({ disk: 'lost' })
  expect(pipe('d=x,5@14 a=y@14 e=x,6@15')).toEqual(['e=x,6@15'])
  expect(pipe('a=,1@15 a=,1@15 a=_@15')).toEqual(['a=,1@15', 'a=,1@15', 'a=null@15'])
})

test('buffered and late records keep their keys when ids are compared across keys', () => {
  const lateEntries = []
  const lateRecords = (late) => late.foreach((key, value) => lateEntries.push(`${key}=${value}`))
  const { pipe } = createDriver(createProgram({ perKey: false, graceMs: 5, lateRecords }))
  expect(pipe('a=x@7 b=x@5 c=y@100 d=z@6')).toEqual(['b=x@5'])
  expect(lateEntries).toEqual(['d=z'])
})

test.each([true, false])('an empty id is no id, with perKey %s', (perKey) => {
  expect(createDriver(createProgram({ perKey, id: () => '' })).pipe('a=x@1 a=y@1')).toEqual(['a=x@1', 'a=y@1'])
})

test('the result is that of the sorted input, in any order within the grace period and across restarts', async () => {
  const step = fc.record({ id: fc.constantFrom('x', 'y'), advance: fc.nat(8), behind: fc.nat(6), restart: fc.nat(9) })
  const property = fc.property(fc.array(step, { minLength: 10, maxLength: 30 }), (steps) => {
    const { driver, pipe } = createDriver(createProgram({ graceMs: 6 }))
    let nowMs = 10
    const records = steps.map(({ id, advance, behind }, index) => {
      nowMs += advance
      return { id, index, timeMs: nowMs - behind }
    })
    const format = ({ id, index, timeMs }) => `a=${id},${index}@${timeMs}`
    const results = records.flatMap((record, index) => {
      if (steps[index].restart === 0) driver.restart()
      return pipe(format(record))
    })
    const expected = []
    for (const record of records.toSorted((a, b) => a.timeMs - b.timeMs))
      if (!expected.some(({ id, timeMs }) => id === record.id && record.timeMs - timeMs < 10)) expected.push(record)
    expect([...results, ...pipe('z=x@1000')]).toEqual(expected.map(format))
    driver.close()
  })
  await fc.assert(property, { seed: 1, numRuns: 60 })
})

test('a replayed dead letter is not a duplicate of itself, but another copy of it is', () => {
  let isFailing = true
  const program = (builder) =>
    createProgram()(builder).peek(() => {
      if (isFailing) throw new Error('The service is down')
    })
  const { driver, pipe, read } = createDriver(program, { processingErrorHandler: () => 'continue' })
  expect(pipe('a=x@5')).toEqual([])
  isFailing = false
  expect(pipe('a=x@5')).toEqual([])
  const replay = (offset) => {
    const headers = addReplayHeader(RecordHeaders.empty, { topic: 'in', partition: 0, offset })
    driver.createInputTopic('in', TEXT, TEXT).pipeInput({ key: 'a', value: 'x', timestamp: 5, headers })
    return read()
  }
  expect(replay(1)).toEqual([])
  expect(replay(0)).toEqual(['a=x@5{__millrace.replay-of=in/0/0}'])
})

test('two records from one input record are duplicates of each other', () => {
  const { pipe } = createDriver((builder) =>
    builder
      .stream('in', TEXT, TEXT)
      .flatMapValues((value) => value.split(','))
      .deduplicate('seen', TEXT, { id: selectId, periodMs: 10 }),
  )
  expect(pipe('a=x,y,x@5')).toEqual(['a=x@5', 'a=y@5'])
})

test('ids expire, and a record that is too old to be checked is late', () => {
  const lateValues = []
  const lateRecords = (late) => late.foreach((_, value) => lateValues.push(value))
  const { driver, pipe } = createDriver(createProgram({ lateRecords }))
  expect(pipe('a=x@5 a=y@100 a=z@90 a=x@6')).toEqual(['a=x@5', 'a=y@100', 'a=z@90'])
  expect(lateValues).toEqual(['x'])
  expect([...driver.store('seen').all()]).toHaveLength(2)
})

test('idle time releases waiting records, and a future timestamp does not wait', () => {
  const { driver, pipe, read } = createDriver(createProgram({ graceMs: 500, closeWhenIdleMs: 1000 }), {
    trustFutureTimestamps: false,
  })
  expect(pipe('a=x@5 a=y@9000000')).toEqual(['a=y@9000000'])
  driver.advanceWallClockTime(2000)
  expect(read()).toEqual(['a=x@5'])
})

test('the Processor API form provides its stores', () => {
  const topology = new Topology()
    .addSource({ name: 'in', topics: ['in'], keyDeserializer: TEXT, valueDeserializer: TEXT })
    .addProcessor('unique', deduplicate('seen', TEXT, TEXT, { id: selectId, periodMs: 10, perKey: true }), 'in')
    .addSink({ name: 'out', topic: 'out', parents: ['unique'], keySerializer: TEXT, valueSerializer: TEXT })
  using driver = new TopologyTestDriver(topology)
  for (const value of ['x,1', 'x,2', 'y']) driver.createInputTopic('in', TEXT, TEXT).pipeInput({ key: 'a', value })
  expect(driver.createOutputTopic('out', TEXT, TEXT).readValuesToList()).toEqual(['x,1', 'y'])
  expect(
    topology
      .describe()
      .stores.map(({ name }) => name)
      .sort(),
  ).toEqual(['seen', 'seen-buffer'])
})

test('invalid arguments and ids are errors', () => {
  expect(() => buildTopology(createProgram({ periodMs: 0 }))).toThrow(/periodMs/)
  expect(() => deduplicate('seen', TEXT, TEXT, { id: selectId, periodMs: 10 })).toThrow(/perKey/)
  const countResults = (builder) => createProgram({ perKey: false })(builder).groupByKey().count('n').toStream()
  expect(() => buildTopology(countResults)).toThrow(/deduplicate .* Call repartition/)
  expect(() => buildTopology(createProgram({ id: undefined }))).toThrow(/id of deduplicate/)
  expect(() => createDriver(createProgram({ id: () => ({}) })).pipe('a=x@1')).toThrow(/selects an id/)
})
