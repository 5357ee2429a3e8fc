import { PunctuationType, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { describe, expect, test } from 'vitest'
import {
  buildChain,
  catchError,
  countByKey,
  createDeferred,
  createDriver,
  createStringStore,
  createSupplier,
  passThrough,
  saveToStore,
} from './fixture.ts'

const getKeys = (rows) => [...rows].map(({ key }) => key)
const lookUp = createSupplier((record, context) =>
  context.forward(record.withValue(context.getStateStore('s').get(record.key))),
)
const createSourceStoreOptions = (supplier = saveToStore) => ({
  store: createStringStore(),
  topic: 'table',
  sourceName: 'feed',
  processorName: 'update',
  supplier,
})

describe('a task store', () => {
  test('is rejected to a processor that is not connected', () => {
    const { input } = createDriver(buildChain(passThrough, countByKey).addStateStore(createStringStore(), 'p1'))
    expect(catchError(() => input.pipeInput('k', 'v'))).toMatchObject({
      cause: { code: 'STORE_NOT_CONNECTED', node: 'p2' },
    })
  })

  test('is never created if it is connected to nothing', () => {
    expect(
      createDriver(buildChain(passThrough).addStateStore(createStringStore())).driver.getAllStateStores().size,
    ).toBe(0)
  })

  test('writes to the right key when serializing the value reads the store', () => {
    const valueSerde = Serdes.json({ lossy: true })
    const builder = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), Serdes.string, valueSerde)
    const saveReference = createSupplier(({ key, value }, context) => {
      const store = context.getStateStore(builder)
      store.put(key, { toJSON: () => ({ friend: store.get(value) }) })
    })
    const { driver, input } = createDriver(buildChain(saveReference).addStateStore(builder, 'p1'))
    input.pipeInput('bob', 'eve')
    input.pipeInput('ann', 'bob')
    expect([...driver.getStateStore(builder).all()]).toEqual([
      { key: 'ann', value: { friend: { friend: null } } },
      { key: 'bob', value: { friend: null } },
    ])
  })

  test('logs a real null for a delete, and keeps empty values', () => {
    const store = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), Serdes.string, Serdes.json())
    const parse = createSupplier((record, context) => context.forward(record.withValue(JSON.parse(record.value))))
    const { driver, input } = createDriver(buildChain(parse, saveToStore).addStateStore(store, 'p2'))
    for (const value of ['""', '0', 'false', 'null']) input.pipeInput(value, value)
    expect(driver.createOutputTopic('app-s-changelog').readValuesToList()).toEqual(['""', '0', 'false', null])
    driver.restart({ disk: 'lost' })
    expect([...driver.getStateStore(store).all()].map(({ value }) => value)).toEqual(['', 0, false])
  })

  test.each(['persistentKeyValueStore', 'inMemoryKeyValueStore'])(
    '%s restores tombstones, but not empty bytes, as deletes',
    (supplier) => {
      const { driver, input } = createDriver(
        buildChain(saveToStore).addStateStore(Stores.keyValueStoreBuilder(Stores[supplier]('s')), 'p1'),
      )
      for (const [key, value] of [
        ['a', '1'],
        ['b', ''],
        ['a', null],
      ])
        input.pipeInput(key, value)
      driver.restart({ disk: 'lost' })
      expect([...driver.getKeyValueStore('s').all()]).toEqual([{ key: 'b', value: '' }])
    },
  )

  test('hides an uncommitted delete from scans', () => {
    const scans = []
    const deleteAndScan = createSupplier((_, context) => {
      const store = context.getStateStore('s')
      store.delete('b')
      scans.push(getKeys(store.all()), getKeys(store.reverseAll()))
    })
    const { driver, input } = createDriver(buildChain(deleteAndScan).addStateStore(createStringStore(), 'p1'))
    driver.getKeyValueStore('s').putAll([...'abc'].map((key) => ({ key, value: key })))
    driver.advanceWallClockTime(0)
    input.pipeInput('k', 'v')
    expect(scans).toEqual([
      ['a', 'c'],
      ['c', 'a'],
    ])
  })

  test('loses no write when a child writes to it while a tiny cache overflows', () => {
    const writeManyKeys = createSupplier((record, context) => {
      for (let i = 0; i < 300; i++) {
        context.getStateStore('s').put(`parent-${i}`, 'x'.repeat(100))
        context.forward(record.withKey(`child-${i % 100}`))
      }
    })
    const { driver, input, output } = createDriver(
      buildChain(writeManyKeys, countByKey).addStateStore(createStringStore(), 'p1', 'p2'),
      {
        cacheMaxBytes: 500,
      },
    )
    input.pipeInput('k', 'v')
    expect(output.getQueueSize()).toBe(300)
    driver.restart({ disk: 'lost' })
    const store = driver.getKeyValueStore('s')
    expect([...store.prefixScan('child-')].map(({ value }) => value)).toEqual(Array(100).fill('3'))
    expect(getKeys(store.prefixScan('parent-'))).toHaveLength(300)
  })

  test("logs each key's last value once per commit, unless caching is off", () => {
    const writeTwice = createSupplier((record, context) => {
      for (const value of '12') context.getStateStore('s').put(record.key, value)
    })
    const logged = [createStringStore(), createStringStore().withCachingDisabled()].map((store) => {
      const { driver, input } = createDriver(buildChain(writeTwice).addStateStore(store, 'p1'))
      input.pipeInput('k', 'v')
      return driver.createOutputTopic('app-s-changelog').readValuesToList()
    })
    expect(logged).toEqual([['2'], ['1', '2']])
  })

  test.each(['kept', 'lost'])(
    'never runs ahead of output: a de-duplicator swallows nothing in a crash (disk %s)',
    (disk) => {
      let crash = true
      const dedupe = createSupplier((record, context) => {
        if (context.getStateStore('s').putIfAbsent(record.key, record.value) !== null) return
        if (crash) throw new Error('crash')
        context.forward(record)
      })
      const { driver, input, output } = createDriver(buildChain(dedupe).addStateStore(createStringStore(), 'p1'))
      expect(() => input.pipeInput('k', 'v')).toThrow('crash')
      crash = false
      driver.restart({ disk })
      expect(output.readValuesToList()).toEqual(['v'])
    },
  )
})

describe('a global store', () => {
  test("counts a time to live from its record's timestamp, so a restore renews nothing", () => {
    const store = createStringStore().withTtl({ ttlMs: 100, type: PunctuationType.WALL_CLOCK_TIME })
    const { driver } = createDriver(buildChain().addGlobalStore({ ...createSourceStoreOptions(), store }), {
      initialWallClockTimeMs: 1000,
    })
    const table = driver.createInputTopic('table')
    table.pipeInput({ key: 'old', value: 'v', timestamp: 1000 })
    driver.advanceWallClockTime(100)
    table.pipeInput({ key: 'new', value: 'v', timestamp: 1100 })
    driver.restart({ disk: 'lost' })
    expect(getKeys(driver.getKeyValueStore('s').all())).toEqual(['new'])
  })

  test('holds all partitions for every task, unconnected, and moves no stream time', () => {
    const times = []
    const recordStreamTime = createSupplier((_, context) => void times.push(context.currentStreamTimeMs()))
    const topology = buildChain(lookUp)
      .addProcessor('note', recordStreamTime, 'p0')
      .addGlobalStore(createSourceStoreOptions())
    const { driver, input, output } = createDriver(topology, { partitions: 3 })
    driver.createInputTopic('table').pipeInput({ key: 'k', value: 'found', partition: 2, timestamp: 999 })
    input.pipeRecordList([0, 1].map((partition) => ({ key: 'k', value: '', partition, timestamp: 1 })))
    expect(output.readValuesToList()).toEqual(['found', 'found'])
    expect(times).toEqual([1, 1])
    expect([...driver.producedTopicNames()]).toEqual(['out'])
  })

  test.each([
    ['kept', 1],
    ['lost', 2],
  ])('with the disk %s, is loaded through its processor before any task starts', async (disk, updates) => {
    const seenAtInit = []
    const saveUpperCase = createSupplier(async (record, context) => {
      await null
      context.getStateStore('s').put(record.key, record.value.toUpperCase())
    })
    const reader = createSupplier(
      () => {},
      (context) => seenAtInit.push(context.getStateStore('s').get('k')),
    )
    const { driver } = createDriver(buildChain(reader).addGlobalStore(createSourceStoreOptions(saveUpperCase)))
    await driver.createInputTopic('table').pipeInput('k', 'v')
    await driver.restart({ disk })
    expect(seenAtInit).toEqual([null, 'V'])
    expect(driver.metrics().nodes.update.processed).toBe(updates)
  })

  test('is updated before a record that was piped later is processed', async () => {
    const deferred = createDeferred()
    const slow = createSupplier((record, context) =>
      deferred.promise.then(() => context.getStateStore('s').put(record.key, record.value)),
    )
    const { driver, input, output } = createDriver(buildChain(lookUp).addGlobalStore(createSourceStoreOptions(slow)))
    driver.createInputTopic('table').pipeInput('k', 'found')
    const piped = input.pipeInput('k', '')
    deferred.open()
    await piped
    expect(output.readValue()).toBe('found')
  })

  test('cannot be written by a task, and its processor cannot schedule', () => {
    const { input } = createDriver(buildChain(saveToStore).addGlobalStore(createSourceStoreOptions()))
    expect(catchError(() => input.pipeInput('k', 'v'))).toMatchObject({ cause: { code: 'STORE_READ_ONLY' } })
    const scheduling = createSupplier(
      () => {},
      (context) => context.schedule(1, PunctuationType.WALL_CLOCK_TIME, () => {}),
    )
    expect(
      catchError(() => createDriver(buildChain().addGlobalStore(createSourceStoreOptions(scheduling)))),
    ).toMatchObject({
      cause: { code: 'INVALID_SCHEDULE' },
    })
  })

  test('drops records without a key', () => {
    const { driver } = createDriver(buildChain().addGlobalStore(createSourceStoreOptions()))
    driver.createInputTopic('table').pipeInput(null, 'v')
    expect(driver.metrics().nodes.feed.dropped).toEqual({ 'null-key': 1 })
  })
})

describe('a read-only store', () => {
  test('has its topic as its changelog, from which it is restored without its processor', () => {
    const topology = buildChain(lookUp)
      .addReadOnlyStateStore(createSourceStoreOptions())
      .connectProcessorAndStateStores('p1', 's')
    const { driver, input, output } = createDriver(topology, { partitions: 2, offsetReset: 'latest' })
    driver.createInputTopic('table').pipeInput('k', 'found')
    driver.restart({ disk: 'lost' })
    input.pipeInput('k', '')
    expect(output.readValue()).toBe('found')
    expect(driver.metrics().nodes.update.processed).toBe(1)
    expect([...driver.producedTopicNames()]).toEqual(['out'])
  })

  test('cannot be written by other processors', () => {
    const { input } = createDriver(
      buildChain(saveToStore)
        .addReadOnlyStateStore(createSourceStoreOptions())
        .connectProcessorAndStateStores('p1', 's'),
    )
    expect(catchError(() => input.pipeInput('k', 'v'))).toMatchObject({
      cause: { code: 'STORE_READ_ONLY', node: 'p1' },
    })
  })

  test('can be queried although no other processor is connected', () => {
    const { driver } = createDriver(new Topology().addReadOnlyStateStore(createSourceStoreOptions()), { partitions: 3 })
    driver.createInputTopic('table').pipeKeyValueList([...'abcd'].map((key) => ({ key, value: key })))
    expect(getKeys(driver.store('s').all()).sort()).toEqual([...'abcd'])
  })
})
