import {
  ContextualFixedKeyProcessor,
  ContextualProcessor,
  fixedKey,
  PunctuationType,
  RecordHeaders,
  StreamRecord,
  Topology,
} from 'millrace'
import { describe, expect, test } from 'vitest'
import {
  buildChain,
  catchError,
  countByKey,
  createDriver,
  createStringStore,
  createSupplier,
  passThrough,
} from './fixture.ts'

const { STREAM_TIME, WALL_CLOCK_TIME } = PunctuationType

function createPunctuationFixture(options) {
  const times = []
  const supplier = createSupplier(
    () => {},
    (context) => context.schedule(options, (time) => void times.push(time)),
  )
  return { times, ...createDriver(buildChain(supplier)) }
}

const createRecordsAt = (...timestamps) => timestamps.map((timestamp) => ({ key: 'k', value: 'v', timestamp }))

test('the context says where and when a processor runs', () => {
  let actual: object
  const captureContext = createSupplier((_, context) => {
    actual = {
      application: context.applicationId(),
      task: { ...context.taskId(), text: `${context.taskId()}` },
      node: context.nodeName(),
      metadata: context.recordMetadata(),
      times: [context.currentStreamTimeMs(), context.currentSystemTimeMs()],
      custom: [context.appConfigs().custom['tax.rate'], context.appConfigsWithPrefix('tax.')],
    }
    context.recordDropped('looked at')
  })
  const config = { applicationId: 'shop', partitions: 2, initialWallClockTimeMs: 9, custom: { 'tax.rate': 7, x: 1 } }
  const { driver, input } = createDriver(buildChain(captureContext), config)
  input.pipeRecordList(createRecordsAt(50, 20).map((record) => ({ ...record, partition: 1 })))
  expect(actual).toEqual({
    application: 'shop',
    task: { subtopology: 0, partition: 1, text: '0_1' },
    node: 'p1',
    metadata: { topic: 'in', partition: 1, offset: 1 },
    times: [50, 9],
    custom: [7, { rate: 7 }],
  })
  expect(driver.metrics().nodes.p1).toEqual({ processed: 2, failed: 0, dropped: { 'looked at': 2 } })
})

test.each(['kept', 'lost'])('stream time survives a restart with the disk %s', (disk) => {
  const streamTimeSupplier = createSupplier((record, context) =>
    context.forward(record.withValue(`${context.currentStreamTimeMs()}`)),
  )
  const { driver, input, output } = createDriver(buildChain(streamTimeSupplier))
  input.pipeRecordList(createRecordsAt(1000))
  driver.restart({ disk })
  input.pipeRecordList(createRecordsAt(100))
  expect(output.readValuesToList()).toEqual(['1000', '1000'])
})

describe('punctuation', () => {
  test('by stream time fires once for missed intervals', () => {
    const { times, input } = createPunctuationFixture({ intervalMs: 10, type: STREAM_TIME })
    input.pipeRecordList(createRecordsAt(5, 9, 10, 57, 59, 60))
    expect(times).toEqual([5, 10, 57, 60])
  })

  test('by wall clock fires once for missed intervals', () => {
    const { times, driver } = createPunctuationFixture({ intervalMs: 100, type: WALL_CLOCK_TIME })
    for (const durationMs of [99, 1, 1000]) driver.advanceWallClockTime(durationMs)
    expect(times).toEqual([100, 1100])
  })

  test('follows its anchor', () => {
    const { times, input } = createPunctuationFixture({ intervalMs: 10, type: STREAM_TIME, startMs: 7 })
    input.pipeRecordList(createRecordsAt(6, 7, 16, 17))
    expect(times).toEqual([7, 17])
  })

  test('by stream time fires after a restart, from the restored time', () => {
    const { times, driver, input } = createPunctuationFixture({ intervalMs: 10, type: STREAM_TIME })
    input.pipeRecordList(createRecordsAt(25))
    driver.restart()
    input.pipeRecordList(createRecordsAt(29, 30))
    expect(times).toEqual([25, 25, 30])
  })

  test('by stream time, if scheduled by a wall-clock punctuator, waits for the next record', () => {
    const times = []
    const scheduler = createSupplier(
      () => {},
      (context) =>
        context.schedule(
          10,
          WALL_CLOCK_TIME,
          () => void context.schedule(100, STREAM_TIME, (time) => void times.push(time)),
        ),
    )
    const { driver, input } = createDriver(buildChain(scheduler))
    input.pipeRecordList(createRecordsAt(5))
    driver.advanceWallClockTime(10)
    input.pipeRecordList(createRecordsAt(6))
    expect(times).toEqual([6])
  })

  test('can be cancelled, has no record metadata, and has its writes logged', () => {
    const oneShotSupplier = createSupplier(
      () => {},
      (context) => {
        const schedule = context.schedule(10, WALL_CLOCK_TIME, () => {
          schedule.cancel()
          context.getStateStore('s').put('metadata', `${context.recordMetadata()}`)
        })
      },
    )
    const { driver } = createDriver(buildChain(oneShotSupplier).addStateStore(createStringStore(), 'p1'))
    for (const durationMs of [10, 10]) driver.advanceWallClockTime(durationMs)
    expect(driver.createOutputTopic('app-s-changelog').readRecordsToList()).toMatchObject([
      { value: 'undefined', timestamp: 10 },
    ])
  })

  test.each([
    { intervalMs: 0, type: STREAM_TIME },
    { intervalMs: Number.NaN, type: STREAM_TIME },
    { intervalMs: 1, type: 'hourly' },
    { intervalMs: 1, type: STREAM_TIME, startMs: 0.5 },
  ])('rejects %j', (options) => {
    expect(catchError(() => createPunctuationFixture(options))).toMatchObject({
      node: 'p1',
      cause: { code: 'INVALID_SCHEDULE' },
    })
  })

  test('can tell how long its task has been idle', () => {
    const idleTimesMs = []
    const recordIdleTime = createSupplier(
      () => {},
      (context) => context.schedule(10, WALL_CLOCK_TIME, () => void idleTimesMs.push(context.idleTimeMs())),
    )
    const { driver, input } = createDriver(buildChain(recordIdleTime))
    driver.advanceWallClockTime(30)
    input.pipeInput('k', 'v')
    driver.advanceWallClockTime(10)
    expect(idleTimesMs).toEqual([30, 10])
  })
})

describe('forward', () => {
  const buildWithChildren = (parent, first, second) =>
    new Topology()
      .addSource('source', 'in')
      .addProcessor('parent', parent, 'source')
      .addProcessor('first', first, 'parent')
      .addProcessor('second', second, 'parent')
      .addSink('sink', 'out', 'first', 'second')

  test('reaches only the named child, and lists the children when there is no such one', () => {
    const route = createSupplier((record, context) => context.forward(record, record.key))
    const nodeNameSupplier = createSupplier((record, context) => context.forward(record.withValue(context.nodeName())))
    const { input, output } = createDriver(buildWithChildren(route, nodeNameSupplier, nodeNameSupplier))
    input.pipeInput('second', '')
    expect(output.readValuesToList()).toEqual(['second'])
    expect(() => input.pipeInput('sink', '')).toThrow('first, second')
  })

  test("a child never sees its sibling's changes, and nothing accumulates", () => {
    const headers = RecordHeaders.from([
      ['h', 'a'],
      ['h', null],
    ])
    const parent = createSupplier(
      (record, context) => context.forward(record),
      (context) => context.schedule(10, WALL_CLOCK_TIME, () => context.forward(new StreamRecord('k', 'v', 5, headers))),
    )
    const mutatingSupplier = createSupplier((record, context) =>
      context.forward(record.withHeaders(record.headers.add('x', 'y')).withTimestamp(99)),
    )
    const { driver, input, output } = createDriver(buildWithChildren(parent, mutatingSupplier, passThrough))
    input.pipeInput({ key: 'k', value: 'v', timestamp: 5, headers })
    for (const durationMs of [10, 10]) driver.advanceWallClockTime(durationMs)
    const pair = [
      [99, headers.add('x', 'y')],
      [5, headers],
    ]
    expect(output.readRecordsToList().map((record) => [record.timestamp, record.headers])).toEqual([
      ...pair,
      ...pair,
      ...pair,
    ])
    expect(headers.size).toBe(2)
  })

  test('a record cannot be changed, and bytes that were sent stay as they were', () => {
    const bytes = Buffer.from('a')
    const bufferReuseSupplier = createSupplier((record, context) => {
      expect(() => Object.assign(record, { value: 'x' })).toThrow(TypeError)
      context.forward(record.withHeaders(record.headers.add('h', bytes)))
      bytes.write('b')
    })
    const topology = new Topology().addSource('source', 'in').addProcessor('p', bufferReuseSupplier, 'source')
    const { input, output } = createDriver(
      topology.addSink({ name: 'sink', topic: 'out', parents: ['p'], valueSerializer: { serialize: () => bytes } }),
    )
    input.pipeInput('k', 'v')
    expect(output.readRecord()).toMatchObject({ value: 'a', headers: RecordHeaders.from({ h: 'a' }) })
  })

  test('rejects what is not a record', () => {
    const { input } = createDriver(buildChain(createSupplier((record, context) => context.forward({ ...record }))))
    expect(catchError(() => input.pipeInput('k', 'v'))).toMatchObject({ cause: { code: 'INVALID_FORWARD' } })
  })

  test('from init reaches children once they are initialized', () => {
    const forwardInInit = createSupplier(
      () => {},
      (context) => context.forward(new StreamRecord('k', 'hello', 0)),
    )
    expect(createDriver(buildChain(forwardInInit, passThrough)).output.readValuesToList()).toEqual(['hello'])
  })

  test('passes through the longest path allowed, of 500 nodes with its source and sink', () => {
    expect(() => buildChain(...Array(499).fill(passThrough))).toThrow(
      expect.objectContaining({ code: 'TOPOLOGY_TOO_LARGE' }),
    )
    const { input, output } = createDriver(buildChain(...Array(498).fill(passThrough)))
    input.pipeInput('k', 'v')
    expect(output.readValue()).toBe('v')
  })
})

test('contextual and fixed-key processors', () => {
  class UpperCaseKeyProcessor extends ContextualProcessor {
    process(record) {
      this.context.forward(record.withKey(record.key.toUpperCase()))
    }
  }
  class RepeatValueProcessor extends ContextualFixedKeyProcessor {
    process(record) {
      this.context.forward(record.withValue(record.value.repeat(2)))
    }
  }
  const { input, output } = createDriver(
    buildChain(
      () => new UpperCaseKeyProcessor(),
      fixedKey(() => new RepeatValueProcessor()),
    ),
  )
  input.pipeInput('k', 'v')
  expect(output.readKeyValue()).toEqual({ key: 'K', value: 'vv' })
})

test("a processor wrapper sees every processor, and keeps the supplier's stores", () => {
  const calls = []
  const processorWrapper = (name, supplier) => () => {
    const inner = supplier()
    return {
      init: (context) => inner.init?.(context),
      process: (record) => calls.push(name) && inner.process(record),
    }
  }
  const topology = new Topology({ processorWrapper })
    .addSource('source', 'in')
    .addProcessor(
      'count',
      Object.assign(() => countByKey(), { stores: () => [createStringStore()] }),
      'source',
    )
    .addProcessor('pass', passThrough, 'count')
    .addSink('sink', 'out', 'pass')
  const { input, output } = createDriver(topology)
  input.pipeInput('k', 'v')
  expect(calls).toEqual(['count', 'pass'])
  expect(output.readValue()).toBe('1')
})
