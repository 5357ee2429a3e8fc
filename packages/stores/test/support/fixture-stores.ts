// The contents of the files in ../fixtures. For a new format version, write a new directory and keep the old ones:
//   node --conditions=millrace-source packages/stores/test/support/write-fixtures.ts DIRECTORY
import { RecordHeaders, type StoreBuilder, type WatermarkedStore } from '#core'
import { Stores } from '../../src/index.ts'
import { latin1Serde } from './store-fixture.ts'

interface Fixture<S extends WatermarkedStore> {
  builder: StoreBuilder<S>
  write(store: S): void
  read(store: S): unknown[]
  contents: unknown[]
}

const defineFixture = <S extends WatermarkedStore>(spec: Fixture<S>): Fixture<any> => spec
const headers = RecordHeaders.from([
  ['h', 'x'],
  ['h', null],
])
const createTimestampedValue = (value: string) => ({ value, timestamp: 7, headers })

export const CHECKPOINT = { changelogId: 'fixture', offset: 42, caughtUpAtMs: 1000, partitionOffsets: [3, 4] }
export const WATERMARK_MS = 25

export const FIXTURES = {
  'key-value': defineFixture({
    builder: Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), latin1Serde, latin1Serde),
    write: (store) =>
      store.putAll([
        { key: 'a\0', value: '1' },
        { key: '', value: '' },
      ]),
    read: (store) => [...store.all()],
    contents: [
      { key: '', value: '' },
      { key: 'a\0', value: '1' },
    ],
  }),
  'key-value-headers-ttl': defineFixture({
    builder: Stores.timestampedKeyValueStoreWithHeadersBuilder(
      Stores.persistentKeyValueStore('s'),
      latin1Serde,
      latin1Serde,
    ).withTtl({
      ttlMs: 10,
      type: 'stream_time',
    }),
    write: (store) => store.put('a', createTimestampedValue('1')),
    read: (store) => [...store.all()],
    contents: [{ key: 'a', value: createTimestampedValue('1') }],
  }),
  window: defineFixture({
    builder: Stores.timestampedWindowStoreWithHeadersBuilder(
      Stores.persistentWindowStore('s', 100, 10, true),
      latin1Serde,
      latin1Serde,
    ),
    write(store) {
      for (const value of '12') store.put('a\0', createTimestampedValue(value), 10)
      store.put('b', createTimestampedValue('3'), -10)
    },
    read: (store) => [...store.all(), store.fetch('a\0', 10)],
    contents: [
      { key: { key: 'b', start: -10, end: 0 }, value: createTimestampedValue('3') },
      { key: { key: 'a\0', start: 10, end: 20 }, value: createTimestampedValue('1') },
      { key: { key: 'a\0', start: 10, end: 20 }, value: createTimestampedValue('2') },
      createTimestampedValue('2'),
    ],
  }),
  session: defineFixture({
    builder: Stores.sessionStoreBuilder(Stores.persistentSessionStore('s', 100), latin1Serde, latin1Serde),
    write: (store) => store.put({ key: 'a\0', start: 5, end: 30 }, '1'),
    read: (store) => [...store.findSessions(0, 99), store.fetchSession('a\0', 5, 30)],
    contents: [{ key: { key: 'a\0', start: 5, end: 30 }, value: '1' }, '1'],
  }),
  versioned: defineFixture({
    builder: Stores.versionedKeyValueStoreBuilder(
      Stores.persistentVersionedKeyValueStore('s', 100),
      latin1Serde,
      latin1Serde,
    ),
    write(store) {
      for (const [index, value] of ['1', null, '3'].entries()) store.put('a', value, 10 * (index + 1))
    },
    read: (store) => [15, 25, 35].map((asOfMs) => store.get('a', asOfMs)),
    contents: [{ value: '1', timestamp: 10 }, null, { value: '3', timestamp: 30 }],
  }),
  timer: defineFixture({
    builder: Stores.timerStoreBuilder(Stores.persistentTimerStore('s'), latin1Serde),
    write(store) {
      store.set('a', 20)
      store.set('b', 10)
    },
    read: (store) => [store.get('a'), ...store.fire(99)],
    contents: [20, { key: 'b', dueMs: 10 }, { key: 'a', dueMs: 20 }],
  }),
}
