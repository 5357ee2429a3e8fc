import { afterEach, describe, expect, it } from 'vitest'
import { InvalidStateStoreError, type Serde, type SerdeResolver } from '#core'
import { CacheBudget } from '#core/spi'
import { Stores } from '../src/index.ts'
import {
  cleanUp,
  getKeys,
  getValues,
  latin1Serde,
  matchErrorCode,
  StoreFixture,
  toTextPairs,
} from './support/store-fixture.ts'

afterEach(cleanUp)

const supplier = Stores.persistentKeyValueStore('s')
const createPlainBuilder = () => Stores.keyValueStoreBuilder(supplier, latin1Serde, latin1Serde)
const createWindowBuilder = () =>
  Stores.windowStoreBuilder(Stores.persistentWindowStore('s', 100, 10), latin1Serde, latin1Serde)
const createSessionBuilder = () =>
  Stores.sessionStoreBuilder(Stores.inMemorySessionStore('s', 100), latin1Serde, latin1Serde)
const createVersionedBuilder = () =>
  Stores.versionedKeyValueStoreBuilder(Stores.persistentVersionedKeyValueStore('s', 100), latin1Serde, latin1Serde)
const createTimerBuilder = () => Stores.timerStoreBuilder(Stores.persistentTimerStore('s'), latin1Serde)

describe('a builder', () => {
  it('describes the store and its changelog settings', () => {
    expect(createWindowBuilder().withLoggingEnabled({ 'segment.ms': 5 }).describe()).toStrictEqual({
      name: 's',
      kind: 'window',
      values: 'plain',
      persistent: true,
      changelog: {
        defaults: { 'cleanup.policy': 'compact' },
        overrides: { 'cleanup.policy': 'compact', 'retention.ms': '-1', 'segment.ms': '5' },
      },
      retentionMs: 100,
      windowSizeMs: 10,
      retainDuplicates: false,
      keySerde: { name: 'latin1' },
      valueSerde: { name: 'latin1' },
    })
    expect(createVersionedBuilder().describe().changelog).toEqual({
      defaults: { 'cleanup.policy': 'compact' },
      overrides: { 'min.compaction.lag.ms': '86400100' },
    })
    const unlimitedRetention = Stores.sessionStoreBuilder(Stores.persistentSessionStore('s', Infinity)).describe()
    expect(unlimitedRetention.changelog?.overrides).toEqual({ 'cleanup.policy': 'compact', 'retention.ms': '-1' })
    expect(createPlainBuilder().withLoggingDisabled().describe().changelog).toBeUndefined()
    expect(createTimerBuilder().describe().valueSerde).toEqual({ name: 'none' })
  })

  it('takes missing serdes from the resolver', () => {
    const builder = Stores.keyValueStoreBuilder(supplier, latin1Serde)
    const unnamed = { serialize: latin1Serde.serialize, deserialize: latin1Serde.deserialize }
    const serdes = { forStore: () => ({ key: unnamed, value: unnamed }) } as unknown as SerdeResolver
    expect(builder.describe()).not.toHaveProperty('valueSerde')
    expect(builder.describe(serdes)).toMatchObject({ keySerde: { name: 'latin1' }, valueSerde: { name: 'unknown' } })
    expect(() => new StoreFixture(builder)).toThrow('no value serde')
    expect(new StoreFixture(builder, { serdes }).store.putIfAbsent('a', '1')).toBeNull()
  })

  it.each<[string, () => unknown]>([
    ['a name that is a path', () => Stores.persistentKeyValueStore('../s')],
    ['a name that is the parent directory', () => Stores.persistentTimerStore('..')],
    ['no name', () => Stores.inMemoryKeyValueStore(undefined as any)],
    ['a window larger than the retention', () => Stores.persistentWindowStore('s', 5, 10)],
    ['a negative retention', () => Stores.persistentSessionStore('s', -1)],
    ['a supplier of another kind', () => Stores.windowStoreBuilder(supplier as any)],
    ['an invalid serde', () => Stores.keyValueStoreBuilder(supplier, {} as any)],
    ['a time to live of 0', () => createPlainBuilder().withTtl({ ttlMs: 0, type: 'stream_time' })],
    ['a time to live without a clock', () => createPlainBuilder().withTtl({ ttlMs: 1 } as any)],
    ['a topic setting without a value', () => createPlainBuilder().withLoggingEnabled({ a: undefined as any })],
    ['caching on a versioned store', () => createVersionedBuilder().withCachingEnabled()],
  ])('rejects %s', (_, build) => expect(build).toThrow(matchErrorCode('INVALID_STORE')))
})

describe('a store', () => {
  const createTimestampedStore = () =>
    new StoreFixture(Stores.timestampedKeyValueStoreBuilder(supplier, latin1Serde, latin1Serde)).store

  it.each<[string, () => unknown]>([
    ['a null key', () => new StoreFixture(createPlainBuilder()).store.get(null as any)],
    ['a key of more than 1 MiB', () => new StoreFixture(createPlainBuilder()).store.put('k'.repeat(2 ** 20 + 1), '')],
    ['a bare value where a timestamp belongs', () => createTimestampedStore().put('a', '1' as any)],
    ['a negative timestamp', () => createTimestampedStore().put('a', { value: '1', timestamp: -1 })],
    [
      'a version without a timestamp',
      () => new StoreFixture(createVersionedBuilder()).store.put('a', '1', undefined as any),
    ],
    ['a fractional window start', () => new StoreFixture(createWindowBuilder()).store.put('a', '1', 0.5)],
    ['a bound that is not a number', () => new StoreFixture(createWindowBuilder()).store.fetchAll(Number.NaN, 1)],
    [
      'a session that ends before it starts',
      () => new StoreFixture(createSessionBuilder()).store.put({ key: 'a', start: 2, end: 1 }, '1'),
    ],
    ['a timer that is never due', () => new StoreFixture(createTimerBuilder()).store.set('a', Infinity)],
  ])('rejects %s', (_, use) => expect(use).toThrow(matchErrorCode('INVALID_STORE_ARGUMENT')))

  it('calls assertWritable before every kind of write', () => {
    const writes: [any, Record<string, unknown[]>][] = [
      [
        createPlainBuilder(),
        { put: ['a', '1'], putIfAbsent: ['a', '1'], putAll: [[]], delete: ['a'], raiseWatermark: [1] },
      ],
      [createWindowBuilder(), { put: ['a', '1', 0] }],
      [
        createSessionBuilder(),
        { put: [{ key: 'a', start: 0, end: 0 }, '1'], remove: [{ key: 'a', start: 0, end: 0 }] },
      ],
      [createVersionedBuilder(), { put: ['a', '1', 0], delete: ['a', 0] }],
      [createTimerBuilder(), { set: ['a', 0], cancel: ['a'], fire: [0] }],
    ]
    for (const [builder, calls] of writes) {
      const fixture = new StoreFixture<any>(builder, { directory: undefined })
      fixture.access.assertWritable = () => {
        throw new Error('read-only')
      }
      for (const [method, args] of Object.entries(calls))
        expect(() => fixture.store[method](...args)).toThrow('read-only')
      expect(fixture.managed.isDirty()).toBe(false)
    }
  })

  it('copies the buffers that are passed to put', () => {
    const bytes: Serde<Buffer> = { serialize: (value) => value, deserialize: (bufferView) => Buffer.from(bufferView) }
    const fixture = new StoreFixture(Stores.keyValueStoreBuilder(supplier, bytes, bytes))
    const inputBuffer = Buffer.from('a')
    fixture.store.put(inputBuffer, inputBuffer)
    inputBuffer.fill(0)
    expect(toTextPairs(fixture.commit())).toEqual([['a', 'a']])
  })

  it.each<[string, any, (store: any, bytes: Buffer) => unknown, (store: any) => any[]]>([
    [
      'key-value',
      (serde: Serde<Buffer>) => Stores.keyValueStoreBuilder(supplier, serde, serde),
      (store, bytes) => store.put(bytes, bytes),
      (store) => [...'ab'].map((key) => store.get(Buffer.from(key))),
    ],
    [
      'window',
      (serde: Serde<Buffer>) => Stores.windowStoreBuilder(Stores.inMemoryWindowStore('s', 9, 9), serde, serde),
      (store, bytes) => store.put(bytes, bytes, 0),
      (store) => getKeys(getKeys<any>(store.all())),
    ],
    [
      'session',
      (serde: Serde<Buffer>) => Stores.sessionStoreBuilder(Stores.inMemorySessionStore('s', 9), serde, serde),
      (store, bytes) => store.put({ key: bytes, start: 0, end: 0 }, bytes),
      (store) => getValues(store.fetch(null, null)),
    ],
  ])('passes a deserializer buffers that are not reused: %s', (_, build, write, read) => {
    const { store } = new StoreFixture<any>(
      build({ serialize: (value: Buffer) => value, deserialize: (bytes: Buffer) => bytes }),
    )
    for (const name of 'ab') write(store, Buffer.from(name))
    expect(read(store).map(String)).toEqual(['a', 'b'])
  })

  it("adds its name to a serde's error and preserves the error class", () => {
    const fail = (): never => {
      throw new RangeError('Too large.')
    }
    const expectedError = expect.objectContaining({ name: 'RangeError', message: 'Too large. [store s]', store: 's' })
    const unwritable = new StoreFixture(
      Stores.keyValueStoreBuilder(supplier, latin1Serde, { ...latin1Serde, serialize: fail }),
    ).store
    expect(() => unwritable.put('a', '1')).toThrow(expectedError)
    const failing = { ...latin1Serde, deserialize: fail }
    const unreadable = new StoreFixture(Stores.keyValueStoreBuilder(supplier, failing, failing)).store
    unreadable.put('a', '1')
    expect(() => unreadable.get('a')).toThrow(expectedError)
    expect(() => [...unreadable.all()]).toThrow(expectedError)
  })

  it('excludes a row with an unflushed delete from scans', () => {
    const fixture = new StoreFixture(createPlainBuilder())
    for (const key of 'abc') fixture.store.put(key, '1')
    fixture.commit()
    fixture.store.delete('b')
    expect([getKeys(fixture.store.all()), getKeys(fixture.store.reverseAll())]).toEqual([
      ['a', 'c'],
      ['c', 'a'],
    ])
  })

  it('can be rewritten during a scan, with a cache that holds a few entries', () => {
    const fixture = new StoreFixture(createPlainBuilder(), { budget: new CacheBudget(0) })
    for (let i = 0; i < 3000; i++) fixture.store.put(`key-${i}`, 'a')
    fixture.commit()
    for (const { key, value } of fixture.store.all()) fixture.store.put(key, `${value}b`)
    expect(fixture.commit()).toHaveLength(3000)
    fixture.restoreCompacted()
    expect(getValues(fixture.store.all())).toEqual(new Array(3000).fill('ab'))
  })

  it('keeps hot keys cached, and releases memory when other stores of the budget become active', () => {
    const budget = new CacheBudget(2 ** 20)
    const fixture = new StoreFixture(createPlainBuilder(), { budget })
    const countReadMisses = () => {
      const before = fixture.managed.statistics().cacheMisses
      for (let i = 0; i < 4000; i++) fixture.store.get(`key-${i}`)
      return fixture.managed.statistics().cacheMisses - before
    }
    for (let i = 0; i < 4000; i++) fixture.store.put(`key-${i}`, '1')
    fixture.commit()
    fixture.reopen()
    expect([countReadMisses(), countReadMisses()]).toEqual([4000, 0])
    const others = Array.from(
      { length: 15 },
      () => new StoreFixture(createPlainBuilder(), { budget, directory: undefined }),
    )
    for (const other of others) for (let i = 0; i < 2000; i++) other.store.put(`key-${i}`, '1')
    expect(countReadMisses()).toBeGreaterThan(3000)
    for (const other of [...others, ...others]) other.managed.close()
    expect(budget.shareBytes).toBe(2 ** 20)
  })

  it('rejects all calls after close, including open scans', () => {
    const fixture = new StoreFixture(createPlainBuilder())
    for (let i = 0; i < 100; i++) fixture.store.put(`${i}`, '1')
    const scan = fixture.store.all()
    fixture.managed.close()
    for (const use of [
      () => fixture.store.get('1'),
      () => fixture.store.put('1', ''),
      () => [...scan],
      () => fixture.managed.wipe(),
    ]) {
      expect(use).toThrow(InvalidStateStoreError)
    }
    expect(fixture.failures).toEqual([])
  })
})

describe('timers', () => {
  it('reflect set and cancel during iteration, and stay set if the loop exits early', () => {
    const { store } = new StoreFixture(createTimerBuilder())
    for (const [index, key] of [...'abcd'].entries()) store.set(key, 10 * index)
    const fired = []
    for (const { key } of store.fire(100)) {
      fired.push(key)
      if (key === 'c') break
      if (key !== 'a') continue
      store.cancel('b')
      store.set('e', 5)
    }
    expect([fired, store.nextDueMs()]).toEqual([['a', 'e', 'c'], 30])
  })
})

describe('a query view', () => {
  it('merges the partitions that are hosted at each call, in order, and cannot write', () => {
    const builder = createPlainBuilder()
    const stores = [0, 1, 2].map(() => new StoreFixture(builder).store)
    const all = Array.from({ length: 200 }, (_, i) => `${1000 + i}`)
    for (const [index, key] of all.entries()) stores[((index * index) % 7) % 3]!.put(key, key)
    const view = builder.queryView(() => stores)
    expect([getKeys(view.all()), getKeys(view.reverseRange('1010', null))]).toEqual([all, all.slice(10).reverse()])
    expect([view.get('1003'), view.get('none'), view.approximateNumEntries()]).toEqual(['1003', null, 200])
    expect(view).not.toHaveProperty('put')
    stores.length = 0
    expect(() => view.all()).toThrow(InvalidStateStoreError)
  })

  it('merges windows by start, and finds the earliest timer', () => {
    const [left, right] = [new StoreFixture(createWindowBuilder()).store, new StoreFixture(createWindowBuilder()).store]
    left.put('a', '2', 20)
    right.put('b', '1', 10)
    right.put('b', '3', 20)
    const view = createWindowBuilder().queryView(() => [left, right])
    expect([getValues(view.all()), getValues(view.fetch('b', 0, 99)), view.fetch('b', 10)]).toEqual([
      [...'123'],
      [...'13'],
      '1',
    ])
    const stores = [0, 1, 2].map(() => new StoreFixture(createTimerBuilder()).store)
    stores[1]!.set('a', 9)
    stores[2]!.set('b', 0)
    expect(
      createTimerBuilder()
        .queryView(() => stores)
        .nextDueMs(),
    ).toBe(0)
  })
})

describe('the hooks of serdes', () => {
  it('receive stored and restored keys and values, and create a promise only if asynchronous', async () => {
    const hookCalls: string[] = []
    let isAsync = false
    const hooked: Serde<string> = {
      ...latin1Serde,
      prepare: ({ topic, isKey }) => void hookCalls.push(`${topic} ${isKey}`),
      ready(bytes) {
        const recordCall = () => void hookCalls.push(bytes.toString())
        return isAsync ? Promise.resolve().then(recordCall) : recordCall()
      },
    }
    const fixture = new StoreFixture(
      Stores.windowStoreBuilder(Stores.persistentWindowStore('s', 100, 10), hooked, hooked),
    )
    fixture.store.put('a\0', '1', 0)
    fixture.store.put('b', null, 0)
    fixture.commit()
    expect(fixture.managed.prepare()).toBeUndefined()
    expect(hookCalls.splice(0)).toEqual(['app-s-changelog true', 'app-s-changelog false', 'a\0', '1'])
    isAsync = true
    await fixture.managed.ready(fixture.log)
    expect(hookCalls).toEqual(['a\0', '1', 'b'])
  })
})
