import { PunctuationType, RecordHeaders, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { describe, expect, test } from 'vitest'
import { AT_LEAST_ONCE, buildChain, catchError, createDriver, createStringStore, createSupplier } from './fixture.ts'

const cause = new RangeError('refused')
const headers = RecordHeaders.from([
  ['trace', '1'],
  ['trace', null],
])
const badRecord = { key: 'k', value: 'bad', timestamp: 7, headers }

function rejectBadValue(value) {
  if (value.toLowerCase() === 'bad') throw cause
  return value
}

/** Each record is changed on its way, so that the source's bytes differ from what fails. */
function buildFailingTopology(stage) {
  const check = (checkedStage) => (checkedStage === stage ? rejectBadValue : (value) => value)
  const valueDeserializer = {
    deserialize: (bytes, context) => {
      context.headers.remove('trace')
      return check('deserialization')(String(bytes))
    },
  }
  const valueSerializer = { serialize: (value) => Buffer.from(check('production')(value)) }
  const toUpperCase = createSupplier((record, context) =>
    context.forward(record.withKey('K').withValue(record.value.toUpperCase())),
  )
  const work = createSupplier((record, context) => context.forward(record.withValue(check('processing')(record.value))))
  return new Topology()
    .addSource({ name: 'deserialization', topics: ['in'], valueDeserializer })
    .addProcessor('shout', toUpperCase, 'deserialization')
    .addProcessor('processing', work, 'shout')
    .addSink({ name: 'production', topic: 'out', parents: ['processing'], valueSerializer })
}

describe.each(['deserialization', 'processing', 'production'])('a failure of %s', (stage) => {
  const setting = `${stage}ErrorHandler`
  const location = { taskId: '0_0', node: stage, topic: 'in', partition: 0, offset: 0 }

  test('fails the task by default, and its offset is not committed', () => {
    const { driver, input } = createDriver(buildFailingTopology(stage))
    const expected = { code: `${stage.toUpperCase()}_FAILED`, cause, ...location }
    expect(catchError(() => input.pipeInput(badRecord))).toMatchObject(expected)
    expect(catchError(() => driver.restart())).toMatchObject(expected)
  })

  test('is passed to its handler, which may skip it permanently', () => {
    const calls = []
    const { driver, input, output } = createDriver(buildFailingTopology(stage), {
      [setting]: (...args) => calls.push(args) && 'continue',
    })
    input.pipeInput(badRecord)
    driver.restart()
    input.pipeInput('k', 'good')
    expect(output.readValuesToList()).toEqual(['GOOD'])
    expect(calls).toHaveLength(1)
    const raw = { sourceRawKey: Buffer.from('k'), sourceRawValue: Buffer.from('bad') }
    expect(calls[0].slice(0, 2)).toEqual([cause, { ...location, ...raw, timestamp: 7, headers }])
    expect(driver.metrics().nodes[stage]).toMatchObject({ failed: 1, dropped: { [stage]: 1 } })
  })

  test.each(['continue', 'fail'])(
    "with %s gives one dead letter: the source's bytes and headers, then Java's, then the node",
    (response) => {
      const { driver, input } = createDriver(buildFailingTopology(stage), {
        ...AT_LEAST_ONCE,
        [setting]: response,
        deadLetterTopic: 'dead',
      })
      if (response === 'fail') expect(() => input.pipeInput(badRecord)).toThrow('refused')
      else input.pipeInput(badRecord)
      const deadLetters = driver.createOutputTopic('dead', Serdes.string, Serdes.string).readRecordsToList()
      expect(deadLetters).toMatchObject([{ key: 'k', value: 'bad', timestamp: 7 }])
      expect(deadLetters[0].headers.toArray().map(({ key, value }) => [key, value?.toString()])).toEqual([
        ['trace', '1'],
        ['trace', undefined],
        ['__streams.errors.exception', 'RangeError'],
        ['__streams.errors.message', 'refused'],
        ['__streams.errors.stacktrace', cause.stack],
        ['__streams.errors.topic', 'in'],
        ['__streams.errors.partition', '0'],
        ['__streams.errors.offset', '0'],
        ['__millrace.errors.node', stage],
      ])
    },
  )

  test.each([
    ['throws', () => JSON.parse('{')],
    ['returns nothing', () => {}],
    ['is asynchronous', async () => 'continue'],
  ])('fails the task if its handler %s', (_, handler) => {
    const { input } = createDriver(buildFailingTopology(stage), { [setting]: handler })
    expect(catchError(() => input.pipeInput(badRecord))).toMatchObject({ code: 'HANDLER_FAILED', ...location })
  })
})

test("a parent that catches its child's failure cannot hide it", () => {
  const swallow = createSupplier((record, context) => void catchError(() => context.forward(record)))
  const { input } = createDriver(
    buildChain(
      swallow,
      createSupplier((record) => void rejectBadValue(record.value)),
    ),
  )
  expect(catchError(() => input.pipeInput(badRecord))).toMatchObject({ node: 'p2', cause })
})

test("a punctuator's failure reaches the processing handler without a record, and the schedule goes on", () => {
  const calls = []
  const tick = createSupplier(
    () => {},
    (context) => context.schedule(1, PunctuationType.WALL_CLOCK_TIME, () => void rejectBadValue('bad')),
  )
  const processingErrorHandler = (_, context, record) => calls.push([context.offset, record]) && 'continue'
  const { driver } = createDriver(buildChain(tick), { processingErrorHandler })
  for (const durationMs of [1, 1]) driver.advanceWallClockTime(durationMs)
  expect(calls).toEqual(Array(2).fill([undefined, undefined]))
})

test("no handler may skip a failure of a global store's processor", () => {
  const supplier = createSupplier((record) => void rejectBadValue(record.value))
  const global = { store: createStringStore(), topic: 'table', sourceName: 'feed', processorName: 'update', supplier }
  const { driver } = createDriver(buildChain().addGlobalStore(global), { processingErrorHandler: 'continue' })
  expect(catchError(() => driver.createInputTopic('table').pipeInput(badRecord))).toMatchObject({
    node: 'update',
    cause,
  })
})

test('writes made before a skipped failure stay', () => {
  const saveThenFail = createSupplier((record, context) => {
    context.getStateStore('s').put(record.key, record.value)
    rejectBadValue(record.value)
  })
  const { driver, input } = createDriver(buildChain(saveThenFail).addStateStore(createStringStore(), 'p1'), {
    processingErrorHandler: 'continue',
  })
  input.pipeInput(badRecord)
  expect(driver.createOutputTopic('app-s-changelog').readValuesToList()).toEqual(['bad'])
})
