import { PunctuationType, RecordHeaders, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { partitionForKey } from 'millrace/spi'
import { Stores } from 'millrace/stores'
import { TopologyTestDriver } from 'millrace/testkit'
import { describe, expect, test } from 'vitest'
import {
  buildChain,
  catchError,
  countByKey,
  createDriver,
  createStringStore,
  createSupplier,
  passThrough,
  saveToStore,
  stringSerdes,
} from '../processor-api/fixture.ts'

const INVALID = { code: 'INVALID_ARGUMENT' }

describe('topics', () => {
  test('a synchronous topology has its output at once, and returns no promise', () => {
    const { input, output } = createDriver(buildChain(passThrough))
    const headers = RecordHeaders.from([['h', null]])
    expect(input.pipeInput({ key: 'k', value: 'v', timestamp: 0, headers })).toBeUndefined()
    expect(output.getQueueSize()).toBe(1)
    expect(output.readRecord()).toEqual({ key: 'k', value: 'v', timestamp: 0, headers, partition: 0 })
    expect(output.isEmpty()).toBe(true)
    expect(catchError(() => output.readValue())).toMatchObject({ code: 'NO_OUTPUT', topic: 'out' })
  })

  test('lists go in and come out in order, and a map keeps the last value', () => {
    const { input, output } = createDriver(buildChain())
    input.pipeValueList(['a', null])
    expect(output.readKeyValue()).toEqual({ key: null, value: 'a' })
    expect(output.readValuesToList()).toEqual([null])
    input.pipeKeyValueList(['1', '2'].map((value) => ({ key: 'k', value })))
    input.pipeRecordList([{ key: 'm', value: '3' }])
    expect([...output.readKeyValuesToMap()]).toEqual([
      ['k', '2'],
      ['m', '3'],
    ])
    input.pipeInput(null, 'v')
    expect(catchError(() => output.readKeyValuesToMap())).toMatchObject(INVALID)
  })

  test('each input topic has a clock, which explicit timestamps do not advance', () => {
    const { driver, output } = createDriver(buildChain())
    const input = driver.createInputTopic('in', undefined, undefined, { startTimestampMs: 100, autoAdvanceMs: 10 })
    input.pipeValueList(['a', 'b'])
    input.pipeInput('k', 'c', 5)
    input.pipeValueList(['d', 'e'], { startTimestampMs: 1, autoAdvanceMs: 1 })
    input.advanceTime(1000)
    input.pipeInput('k', 'f')
    expect(output.readRecordsToList().map((record) => record.timestamp)).toEqual([100, 110, 5, 1, 2, 1120])
  })

  test('changelogs are readable, and producedTopicNames lists what was written', () => {
    const { driver, input } = createDriver(buildChain(countByKey).addStateStore(createStringStore(), 'p1'), {
      applicationId: 'shop',
    })
    expect(driver.producedTopicNames()).toEqual(new Set())
    input.pipeKeyValueList(['a', 'a'].map((key) => ({ key, value: '' })))
    expect(driver.producedTopicNames()).toEqual(new Set(['out', 'shop-s-changelog']))
    expect(driver.createOutputTopic('shop-s-changelog').readValuesToList()).toEqual(['1', '2'])
  })

  test('a topology with an infinite loop is stopped', () => {
    const { input } = createDriver(new Topology().addSource('source', 'in').addSink('again', 'in', 'source'))
    expect(catchError(() => input.pipeInput('k', 'v'))).toMatchObject({ code: 'ENDLESS_LOOP' })
  })

  test('invalid arguments throw specific errors, and leave the driver usable', () => {
    const { driver, input, output } = createDriver(buildChain())
    expect(() => driver.createInputTopic('typo').pipeInput('k', 'v')).toThrow('The topology reads: in.')
    expect(catchError(() => input.pipeInput('only a value'))).toMatchObject(INVALID)
    expect(catchError(() => input.pipeInput('k', 'v', 1.5))).toMatchObject(INVALID)
    expect(catchError(() => input.pipeInput({ value: 'v', partition: 1 }))).toMatchObject(INVALID)
    expect(catchError(() => input.advanceTime(-1))).toMatchObject(INVALID)
    expect(catchError(() => driver.advanceWallClockTime(Number.NaN))).toMatchObject(INVALID)
    expect(catchError(() => input.pipeInput('k', 7)).name).toBe('SerdeError')
    expect(() => driver.restart({ disk: 'gone' })).toThrow('disk')
    input.pipeInput('k', 'v')
    driver.close()
    expect(output.readValuesToList()).toEqual(['v'])
    expect(catchError(() => input.pipeInput('k', 'v'))).toMatchObject({ code: 'DRIVER_CLOSED' })
  })

  test('the constructor rejects an invalid config and a missing serde', () => {
    expect(() => new TopologyTestDriver(buildChain(), { serdes: stringSerdes, partition: 2 })).toThrow('partitions')
    expect(() => new TopologyTestDriver(buildChain(), { serdes: stringSerdes, partitions: { in: 0 } })).toThrow(
      'partitions',
    )
    expect(catchError(() => new TopologyTestDriver(buildChain()))).toMatchObject({ code: 'MISSING_SERDE', topic: 'in' })
  })

  test('a failed start closes the processors that were started', () => {
    const closed = []
    const first = () => ({ process() {}, close: () => void closed.push('first') })
    const broken = createSupplier(
      () => {},
      () => JSON.parse('{'),
    )
    expect(catchError(() => createDriver(buildChain(first, broken)))).toMatchObject({
      code: 'PROCESSING_FAILED',
      node: 'p2',
    })
    expect(closed).toEqual(['first'])
  })
})

describe('partitions', () => {
  const rekey = createSupplier((record, context) => context.forward(record.withKey(record.value)))
  const clicks = [...'abcdefgh'].map((user) => ({ key: user, value: 'page' }))

  test('a missing repartition causes wrong counts', () => {
    const { input, output } = createDriver(buildChain(rekey, countByKey).addStateStore(createStringStore(), 'p2'), {
      partitions: 4,
    })
    input.pipeKeyValueList(clicks)
    expect(Number(output.readKeyValuesToMap().get('page'))).toBeLessThan(8)
  })

  test('a repartition makes the counts correct', () => {
    const topology = new Topology()
      .addSource('source', 'in')
      .addProcessor('rekey', rekey, 'source')
      .addRepartition({ name: 'by-page', parents: ['rekey'] })
      .addProcessor({ name: 'count', supplier: countByKey, parents: ['by-page'], stores: [createStringStore()] })
      .addSink('sink', 'out', 'count')
    const { driver, input, output } = createDriver(topology, { partitions: { in: 4 } })
    input.pipeKeyValueList(clicks)
    expect(output.readValuesToList()).toEqual([...'12345678'])
    const expectedPartition = partitionForKey(Buffer.from('page'), 4)
    const counts = [0, 1, 2, 3].map((partition) => driver.getKeyValueStore('s', partition).get('page'))
    expect(counts).toEqual([0, 1, 2, 3].map((partition) => (partition === expectedPartition ? '8' : null)))
    expect(driver.store('s').get('page')).toBe('8')
    expect(() => driver.getKeyValueStore('s')).toThrow('0 to 3')
  })

  test('each task has its own stream time, and records without a key are partitioned round-robin', () => {
    const report = createSupplier((record, context) =>
      context.forward(record.withValue(`${context.taskId()}@${context.currentStreamTimeMs()}`)),
    )
    const { input, output } = createDriver(buildChain(report), { partitions: 2 })
    for (const timestamp of [50, 7, 3]) input.pipeInput({ value: '', timestamp })
    expect(output.readValuesToList()).toEqual(['0_0@50', '0_1@7', '0_0@50'])
  })

  test('a topic with fewer partitions feeds only the first tasks', () => {
    const forwardTaskId = createSupplier((record, context) => context.forward(record.withValue(`${context.taskId()}`)))
    const topology = new Topology()
      .addSource('source', 'in', 'small')
      .addProcessor('p', forwardTaskId, 'source')
      .addSink('sink', 'out', 'p')
    const { driver, input, output } = createDriver(topology, { partitions: { in: 3 } })
    input.pipeInput({ value: '', partition: 2 })
    driver.createInputTopic('small').pipeInput('k', '')
    expect(output.readValuesToList()).toEqual(['0_2', '0_0'])
  })
})

describe('stores', () => {
  test('a test can fill a store before the first record, and that survives a lost disk', () => {
    const store = createStringStore()
    const { driver, input, output } = createDriver(buildChain(countByKey).addStateStore(store, 'p1'))
    driver.getStateStore(store).put('k', '41')
    driver.restart({ disk: 'lost' })
    input.pipeInput('k', '')
    expect(output.readValue()).toBe('42')
    expect([...driver.getAllStateStores().keys()]).toEqual(['s'])
  })

  test('plain getters hide timestamps and headers', () => {
    const { string } = Serdes
    const topology = buildChain(passThrough)
      .addStateStore(
        Stores.timestampedKeyValueStoreWithHeadersBuilder(Stores.inMemoryKeyValueStore('kv'), string, string),
        'p1',
      )
      .addStateStore(
        Stores.timestampedWindowStoreBuilder(Stores.inMemoryWindowStore('w', 100, 10), string, string),
        'p1',
      )
      .addStateStore(
        Stores.sessionStoreWithHeadersBuilder(Stores.inMemorySessionStore('ss', 100), string, string),
        'p1',
      )
    const { driver } = createDriver(topology)
    driver
      .getTimestampedKeyValueStoreWithHeaders('kv')
      .put('a', { value: '1', timestamp: 7, headers: RecordHeaders.empty })
    driver.getKeyValueStore('kv').putAll([{ key: 'b', value: '2' }])
    expect(driver.getTimestampedKeyValueStore('kv').get('a')).toEqual({ value: '1', timestamp: 7 })
    expect([...driver.getKeyValueStore('kv').all()].map(({ value }) => value)).toEqual(['1', '2'])
    driver.getWindowStore('w').put('a', '3', 10)
    expect(driver.getTimestampedWindowStore('w').fetch('a', 10)).toEqual({ value: '3', timestamp: 0 })
    expect(driver.getWindowStore('w').fetch('a', 10)).toBe('3')
    driver.getSessionStore('ss').put({ key: 'a', start: 1, end: 2 }, '4')
    expect(driver.getSessionStoreWithHeaders('ss').fetchSession('a', 1, 2).value).toBe('4')
  })

  test('an unknown store, or the wrong getter, throws', () => {
    const { driver } = createDriver(buildChain(saveToStore).addStateStore(createStringStore(), 'p1'))
    expect(() => driver.getKeyValueStore('typo')).toThrow('The stores are: s.')
    for (const getter of [
      'getWindowStore',
      'getTimestampedKeyValueStore',
      'getVersionedKeyValueStore',
      'getTimerStore',
    ]) {
      expect(() => driver[getter]('s')).toThrow('It is a keyValue store with plain values')
    }
  })
})

describe('time', () => {
  test('the wall clock advances only in advanceWallClockTime', () => {
    const times = []
    const tick = createSupplier(
      () => {},
      (context) => context.schedule(10, PunctuationType.WALL_CLOCK_TIME, (time) => void times.push(time)),
    )
    const { driver, input } = createDriver(buildChain(tick), { initialWallClockTimeMs: 1000 })
    input.pipeInput('k', 'v', 99_999)
    driver.advanceWallClockTime(25)
    expect(times).toEqual([1025])
  })

  test("an input topic's clock starts at the wall clock", () => {
    const { input, output } = createDriver(buildChain(), { initialWallClockTimeMs: 1000 })
    input.pipeInput('k', 'v')
    expect(output.readRecord().timestamp).toBe(1000)
  })

  test('with maxTaskIdleMs, records wait for the other input and are then taken by timestamp', () => {
    const topology = new Topology().addSource('source', 'in', 'other').addSink('sink', 'out', 'source')
    const { driver, input, output } = createDriver(topology, { maxTaskIdleMs: 100 })
    input.pipeInput('k', 'late', 20)
    expect(output.isEmpty()).toBe(true)
    driver.createInputTopic('other').pipeInput('k', 'early', 10)
    expect(output.readValuesToList()).toEqual(['early'])
    driver.advanceWallClockTime(100)
    expect(output.readValuesToList()).toEqual(['late'])
  })
})
