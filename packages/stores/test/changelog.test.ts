import { afterEach, describe, expect, it } from 'vitest'
import { RecordHeaders, type Serde, type TimestampedKeyValueStoreWithHeaders } from '#core'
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

const keyValueSupplier = Stores.persistentKeyValueStore('s')
const createPlainBuilder = () => Stores.keyValueStoreBuilder(keyValueSupplier, latin1Serde, latin1Serde)
const createHeadersBuilder = () =>
  Stores.timestampedKeyValueStoreWithHeadersBuilder(keyValueSupplier, latin1Serde, latin1Serde)
const createWindowBuilder = (duplicates = false) =>
  Stores.windowStoreBuilder(Stores.persistentWindowStore('s', 100, 10, duplicates), latin1Serde, latin1Serde)

describe('the changelog', () => {
  it("gets each key's last value once, and tombstones after values", () => {
    const fixture = new StoreFixture(createPlainBuilder())
    for (const [key, value] of [
      ['a', '1'],
      ['b', '1'],
      ['a', null],
      ['b', 'a longer value'],
    ])
      fixture.store.put(key!, value!)
    expect(fixture.managed.pendingBytes()).toBeGreaterThan(0)
    expect(toTextPairs(fixture.drain())).toEqual([
      ['b', 'a longer value'],
      ['a', null],
    ])
    expect([fixture.managed.pendingBytes(), fixture.drain(), fixture.managed.isDirty()]).toEqual([0, [], true])
    fixture.commit()
    expect(fixture.managed.isDirty()).toBe(false)
  })

  it('gets tombstones after values also when the writes exceed the budget', () => {
    const fixture = new StoreFixture(createPlainBuilder(), { budget: new CacheBudget(0) })
    fixture.store.put('gone', null)
    fixture.store.put('back', null)
    for (let i = 0; i < 500; i++) fixture.store.put(`key-${i}`, 'v')
    fixture.store.put('back', 'again')
    const logged = toTextPairs(fixture.drain())
    expect([logged.length, ...logged.slice(-2)]).toEqual([502, ['back', 'again'], ['gone', null]])
  })

  it('gets every write in order with caching disabled, past the budget too', () => {
    const fixture = new StoreFixture(createPlainBuilder().withCachingDisabled(), { budget: new CacheBudget(0) })
    const writes = Array.from({ length: 2000 }, (_, i) => [`key-${i % 3}`, i % 7 === 0 ? null : `${i}`] as const)
    for (const [key, value] of writes) fixture.store.put(key, value)
    expect(toTextPairs(fixture.commit())).toEqual(writes)
  })

  it('gets nothing if the builder or the task turns logging off', () => {
    for (const fixture of [
      new StoreFixture(createPlainBuilder().withLoggingDisabled()),
      new StoreFixture(createPlainBuilder(), { logged: false }),
    ]) {
      fixture.store.put('a', '1')
      expect([fixture.managed.pendingBytes(), fixture.managed.isDirty(), fixture.commit()]).toEqual([0, true, []])
      fixture.reopen()
      expect(fixture.store.get('a')).toBe('1')
    }
  })

  it('is drained without a write to the file', () => {
    const fixture = new StoreFixture(createWindowBuilder())
    const before = fixture.managed.statistics().diskBytes
    for (let round = 0; round < 20; round++) {
      for (let i = 0; i < 200; i++) fixture.store.put(`key-${i}`, 'x'.repeat(2000), 0)
      expect(fixture.drain()).toHaveLength(200)
    }
    expect(fixture.managed.statistics().diskBytes).toBe(before)
  })

  it('must be drained before a commit', () => {
    const fixture = new StoreFixture(createPlainBuilder())
    fixture.store.put('a', '1')
    expect(() => fixture.managed.commit({ changelogId: 'id', offset: 0, caughtUpAtMs: 0 })).toThrow(
      'Drain the changelog',
    )
  })

  it('holds real nulls for deletes, and empty or falsy values as values', () => {
    const json: Serde<unknown> = {
      serialize: (value) => Buffer.from(value === '' ? '' : JSON.stringify(value)),
      deserialize: (bytes) => (bytes.length === 0 ? '' : JSON.parse(bytes.toString())),
    }
    const fixture = new StoreFixture(Stores.keyValueStoreBuilder(keyValueSupplier, latin1Serde, json))
    fixture.store.putAll(['', 0, false, 1, undefined].map((value, index) => ({ key: `${index}`, value })))
    fixture.store.delete('3')
    expect(toTextPairs(fixture.commit()).map(([, value]) => value)).toEqual(['', '0', 'false', null, null])
    fixture.restoreCompacted()
    expect(getValues(fixture.store.all())).toEqual(['', 0, false])
  })

  it('causes a rate-limited warning when a window record is older than a retention that the user has set', () => {
    const [fixture, unlimitedFixture] = [
      new StoreFixture(
        createWindowBuilder().withLoggingEnabled({ 'cleanup.policy': 'compact,delete', 'retention.ms': 86_400_100 }),
      ),
      new StoreFixture(createWindowBuilder()),
    ]
    const countWarningsAt = (nowMs: number) =>
      [fixture, unlimitedFixture].map((currentFixture) => {
        currentFixture.nowMs = nowMs
        currentFixture.store.put('a', '1', 0)
        currentFixture.drain()
        return currentFixture.warnings.length
      })
    const edgeMs = 1000 + 100 + 86_400_000
    expect([0, 1, 2, 600_001].map((lateMs) => countWarningsAt(edgeMs + lateMs))).toEqual([
      [0, 0],
      [1, 0],
      [1, 0],
      [2, 0],
    ])
  })
})

describe('a restore', () => {
  it('applies tombstones, skips null keys, logs nothing and retains no input buffer', () => {
    const fixture = new StoreFixture(createPlainBuilder())
    const records = [
      ['a', '1'],
      ['b', '2'],
      [null, '3'],
      ['a', null],
    ].map(([key, value], offset) => ({
      offset,
      key: key ? Buffer.from(key) : null,
      value: value ? Buffer.from(value) : null,
      timestamp: -1,
    }))
    fixture.managed.restore(records)
    for (const { key, value } of records) for (const bytes of [key, value]) bytes?.fill(0)
    expect([fixture.managed.isDirty(), fixture.commit(), ...fixture.store.all()]).toEqual([
      true,
      [],
      { key: 'b', value: '2' },
    ])
  })

  it('rejects a record of another store kind, with its offset', () => {
    const record = { offset: 7, key: Buffer.from('a'), value: Buffer.from('1'), timestamp: 0 }
    const sessions = Stores.sessionStoreBuilder(Stores.persistentSessionStore('s', 1), latin1Serde, latin1Serde)
    for (const builder of [
      createWindowBuilder(),
      sessions,
      Stores.timerStoreBuilder(Stores.persistentTimerStore('s'), latin1Serde),
    ]) {
      expect(() => new StoreFixture<any>(builder).managed.restore([record])).toThrow(/kind has changed.*offset 7/)
    }
  })

  it('does not overwrite restored duplicates with later ones', () => {
    const fixture = new StoreFixture(createWindowBuilder(true))
    for (const value of '12345') fixture.store.put('a', value, 10)
    fixture.commit()
    fixture.restoreCompacted()
    fixture.store.put('a', '6', 10)
    fixture.commit()
    fixture.restoreCompacted()
    expect(getValues(fixture.store.fetch('a', 10, 10)).join('')).toBe('123456')
  })

  it('does not overwrite duplicates after the sequence number wraps around', () => {
    const fixture = new StoreFixture(createWindowBuilder(true))
    const encodeKey = (sequence: string) => Buffer.from(`61000000000000000a${sequence}`, 'hex')
    const sequences = ['7fffffff', '00000000', '00000001']
    fixture.managed.restore(
      sequences.map((s, offset) => ({ offset, key: encodeKey(s), value: Buffer.from('old'), timestamp: 0 })),
    )
    fixture.store.put('a', 'new', 10)
    expect(getValues(fixture.store.all()).sort()).toEqual(['new', 'old', 'old', 'old'])
  })
})

describe('headers', () => {
  const headers = RecordHeaders.from([
    ['é', null],
    ['h', ''],
    ['h', 'x'],
  ])

  it('survive a restore with a timestamp of 0, and never include reserved ones', () => {
    const fixture = new StoreFixture(createHeadersBuilder().withTtl({ ttlMs: 10, type: 'stream_time' }))
    fixture.store.put('a', { value: '1', timestamp: 0, headers: headers.add('__millrace.expires', 'forged') })
    const [record] = fixture.commit()
    expect([record!.timestamp, ...getKeys(record!.headers!)]).toEqual([0, 'é', 'h', 'h', '__millrace.expires'])
    fixture.restoreCompacted()
    expect(fixture.store.get('a')).toEqual({ value: '1', timestamp: 0, headers })
  })

  it('can be switched on over the file and the changelog of a plain store', () => {
    const fixture = new StoreFixture<any>(createPlainBuilder())
    fixture.access.headers = headers
    fixture.store.put('a', '1')
    fixture.commit()
    fixture.reopen(createHeadersBuilder())
    const getStore = (): TimestampedKeyValueStoreWithHeaders<string, string> => fixture.store
    const expected = { value: '1', timestamp: 1000, headers: RecordHeaders.empty }
    expect(getStore().get('a')).toEqual(expected)
    fixture.restoreCompacted()
    expect(getStore().get('a')).toEqual(expected)
  })

  it('are kept with versions', () => {
    const supplier = Stores.persistentVersionedKeyValueStore('s', 100)
    const fixture = new StoreFixture(
      Stores.versionedKeyValueStoreWithHeadersBuilder(supplier, latin1Serde, latin1Serde),
    )
    fixture.store.put('a', { value: '1', headers }, 5)
    fixture.commit()
    fixture.restoreCompacted()
    expect(fixture.store.get('a', 7)).toEqual({ value: { value: '1', headers }, timestamp: 5 })
  })
})

describe('the watermark', () => {
  it('is monotonic, is rolled back, and is kept in the file', () => {
    const fixture = new StoreFixture(createPlainBuilder())
    expect(fixture.store.watermark()).toBe(-1)
    fixture.store.raiseWatermark(50)
    fixture.managed.raiseWatermark(40)
    expect([fixture.managed.watermark(), fixture.managed.isDirty(), fixture.managed.pendingBytes()]).toEqual([
      50,
      true,
      0,
    ])
    fixture.commit()
    fixture.store.raiseWatermark(60)
    fixture.managed.rollback()
    expect(fixture.store.watermark()).toBe(50)
    fixture.reopen()
    expect([fixture.store.watermark(), fixture.managed.isDirty()]).toEqual([50, false])
    expect(() => fixture.store.raiseWatermark(Number.NaN)).toThrow(matchErrorCode('INVALID_STORE_ARGUMENT'))
  })

  it('is written to tombstone headers, and a restore uses the maximum', () => {
    const fixture = new StoreFixture(createWindowBuilder())
    for (const startMs of [0, 10]) {
      fixture.store.put('a', null, startMs)
      fixture.store.put('b', '1', startMs)
      fixture.store.raiseWatermark(startMs + 10)
      expect(fixture.commit().map((record) => getKeys(record.headers!))).toEqual([[], ['__millrace.watermark']])
    }
    fixture.managed.wipe()
    expect(fixture.store.watermark()).toBe(-1)
    fixture.managed.restore(fixture.log.toReversed())
    expect(fixture.store.watermark()).toBe(20)
  })

  it('is restored from any one tombstone of a commit', () => {
    const fixture = new StoreFixture(createWindowBuilder())
    for (const key of ['a', 'b', 'c']) fixture.store.put(key, '1', 0)
    fixture.store.deleteThrough(0)
    fixture.store.raiseWatermark(10)
    const restored = fixture.commit().map((record) => {
      fixture.managed.wipe()
      fixture.managed.restore([record])
      return fixture.store.watermark()
    })
    expect(restored).toEqual([10, 10, 10])
  })
})

describe('deleteThrough', () => {
  it.each([0, 2 ** 20])('logs a tombstone for each window, cached or stored, with a budget of %i', (bytes) => {
    const fixture = new StoreFixture(createWindowBuilder(), { budget: new CacheBudget(bytes) })
    const fill = (from: number, to: number, startMs: number) => {
      for (let i = from; i < to; i++) fixture.store.put(`key-${i}`, 'v', startMs)
    }
    fill(0, 600, 0)
    fixture.commit()
    fill(400, 900, 0)
    fill(0, 3, 10)
    fixture.store.deleteThrough(9)
    const deleted = toTextPairs(fixture.commit()).flatMap(([key, value]) => (value === null ? [key] : []))
    expect([new Set(deleted).size, getValues(fixture.store.all())]).toEqual([900, ['v', 'v', 'v']])
    fixture.restoreCompacted()
    expect(getValues(fixture.store.all())).toEqual(['v', 'v', 'v'])
  })
})

describe('compaction of a versioned store', () => {
  const DAY_MS = 86_400_000
  const createVersionedFixture = () =>
    new StoreFixture(
      Stores.versionedKeyValueStoreBuilder(
        Stores.persistentVersionedKeyValueStore('s', 5000),
        latin1Serde,
        latin1Serde,
      ),
    )

  it.each(['new', null])('keeps the latest version, %s, when an older one is written after it', (latest) => {
    const fixture = createVersionedFixture()
    fixture.store.put('k', latest, 2000)
    fixture.store.put('k', 'old', 1000)
    const recordsOfKey = toTextPairs(fixture.commit()).filter(([key]) => key === 'k')
    expect(recordsOfKey.map(([, value]) => value)).toEqual([latest, 'old', latest])
    fixture.restoreCompacted()
    expect(fixture.store.get('k')?.value ?? null).toBe(latest)
  })

  it('keeps history through any downtime, and logs each copy once', () => {
    const fixture = createVersionedFixture()
    fixture.store.put('k', 'first', 1000)
    fixture.store.put('k', null, 2000)
    fixture.store.put('k', 'last', 3000)
    expect(fixture.commit()).toHaveLength(5)
    fixture.reopen()
    expect(fixture.commit()).toEqual([])
    fixture.restoreCompacted()
    expect([1500, 2500, 3500].map((asOfMs) => fixture.store.get('k', asOfMs)?.value)).toEqual([
      'first',
      undefined,
      'last',
    ])
  })

  it('removes all copies once their versions have expired', () => {
    const fixture = createVersionedFixture()
    fixture.nowMs = 1000 * DAY_MS
    for (let step = 0; step < 200; step++) {
      fixture.store.put('k', step % 3 === 0 ? null : `${step}`, 1000 + ((step * 37) % 50) * 20)
      if (step % 7 === 0) fixture.commit()
    }
    fixture.store.put('k', 'last', 3000)
    fixture.store.put('other', 'x', 9000)
    fixture.commit()
    const compacted = [...new Map(toTextPairs(fixture.log) as [string, string | null][])]
    expect(compacted.filter(([, value]) => value !== null)).toEqual([
      ['k', 'last'],
      ['other', 'x'],
    ])
  })
})
