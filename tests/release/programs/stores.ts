// Every kind and form of store. Each record writes to all stores of its scenario, and `?` reports their contents.
import {
  type ProcessorContext,
  type ProcessorSupplier,
  PunctuationType,
  RecordHeaders,
  type StoreBuilder,
  type StreamRecord,
  Topology,
} from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { createFileEngine } from './file-engine.ts'
import type { Scenario } from './scenario.ts'

const TEXT = Serdes.string
const TEXTS = [TEXT, TEXT] as const

type TextRecord = StreamRecord<string, string | null>

interface StoreAccessor {
  readonly write: (store: any, record: TextRecord) => void
  readonly read: (store: any, record: TextRecord) => Iterable<unknown>
}

function formatValue(value: unknown): string {
  if (value instanceof RecordHeaders)
    return formatValue(value.toArray().map((header) => `${header.key}:${header.value}`))
  if (typeof value !== 'object' || value === null) return String(value)
  const fields = Array.isArray(value)
    ? value
    : Object.keys(value)
        .sort()
        .map((name) => (value as any)[name])
  return `(${fields.map(formatValue).join(' ')})`
}

/** Returns the record's value in the format that the suffix of the store's `name` specifies. */
function toStoreValue({ name }: { name: string }, { value, timestamp, headers }: TextRecord): unknown {
  if (value === null) return null
  if (name.endsWith('headers')) return { value, timestamp, headers: headers.add('none', null) }
  return name.endsWith('timestamped') ? { value, timestamp } : value
}

function createSupplier(
  handle: (record: TextRecord, context: ProcessorContext) => void,
): ProcessorSupplier<any, any, any, any> {
  return () => {
    let context: ProcessorContext
    return {
      init(processorContext): void {
        context = processorContext
      },
      process: (record) => handle(record, context),
    }
  }
}

function buildTopology(prefix: string, accessor: StoreAccessor, builders: StoreBuilder<any>[]): Topology<any> {
  const supplier = createSupplier((record, context) => {
    for (const builder of builders) {
      const store = context.getStateStore(builder)
      if (record.value === '?') {
        const times = `time ${context.currentStreamTimeMs()}, watermark ${store.watermark()}`
        context.forward(
          record.withKey(store.name).withValue(`${times}: ${formatValue([...accessor.read(store, record)])}`),
        )
      } else {
        accessor.write(store, record)
        store.raiseWatermark(record.timestamp)
      }
    }
  })
  return new Topology()
    .addSource({
      name: 'in',
      topics: [`${prefix}in`],
      keyDeserializer: TEXT,
      valueDeserializer: TEXT,
      dropNulls: 'keys',
    })
    .addProcessor({ name: 'work', supplier, parents: ['in'], stores: builders })
    .addSink({ name: 'out', topic: `${prefix}out`, parents: ['work'], keySerializer: TEXT, valueSerializer: TEXT })
}

const KEY_VALUE: StoreAccessor = {
  write: (store, record) => store.put(record.key, toStoreValue(store, record)),
  read: (store) => store.all(),
}
const WINDOW: StoreAccessor = {
  write: (store, record) =>
    store.put(record.key, toStoreValue(store, record), record.timestamp - (record.timestamp % 10)),
  read: (store) => store.all(),
}
const SESSION: StoreAccessor = {
  write(store, record) {
    const start = record.timestamp - (record.timestamp % 10)
    store.put({ key: record.key, start, end: start + 5 }, toStoreValue(store, record))
  },
  read: (store) => store.findSessions(0, 1000),
}
const VERSIONED: StoreAccessor = {
  write: (store, record) => store.put(record.key, toStoreValue(store, record), record.timestamp),
  read: (store) => ['a', 'b', 'c'].flatMap((key) => [5, 12, 22, 99].map((asOfMs) => store.get(key, asOfMs))),
}
const TIMER: StoreAccessor = {
  write: (store, { key, value, timestamp }) => (value === null ? store.cancel(key) : store.set(key, timestamp + 20)),
  read: (store, { timestamp }) => [...store.fire(timestamp), store.nextDueMs()],
}

// All of these keys are in one partition. The last write advances stream time, so that the oldest entries expire.
const INPUT = {
  before: 'a=1@1 b=2@2 c=3@11 a=4@12 a=5@13 c=_@14 e=6@21 b=7@22',
  after: 'a=?@3 a=8@15 c=9@23 a=?@35 b=0@55 a=?@56',
}

function createScenario(
  accessor: StoreAccessor,
  builders: () => StoreBuilder<any>[],
  input: Partial<Scenario> = {},
): Scenario {
  return { ...INPUT, ...input, topology: (prefix) => buildTopology(prefix, accessor, builders()) }
}

const createPlainStore = (name: string) => Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(name), ...TEXTS)
const createKeyValueStores = (): StoreBuilder<any>[] => [
  createPlainStore('plain'),
  createPlainStore('uncached').withCachingDisabled(),
  createPlainStore('engine').withEngine(createFileEngine),
  Stores.timestampedKeyValueStoreBuilder(Stores.persistentKeyValueStore('timestamped'), ...TEXTS),
  Stores.timestampedKeyValueStoreWithHeadersBuilder(Stores.persistentKeyValueStore('headers'), ...TEXTS),
  Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore('memory'), ...TEXTS),
  Stores.keyValueStoreBuilder(Stores.lruMap('lru', 2), ...TEXTS),
]

/** A read-only store and a global store, which are populated from topics and queried for each record. */
function buildSourceBackedTopology(prefix: string): Topology<any> {
  const createSourceOptions = (name: string) => ({
    store: createPlainStore(name).withLoggingDisabled(),
    topic: prefix + name,
    sourceName: `${name}-source`,
    processorName: `${name}-feeder`,
    keyDeserializer: TEXT,
    valueDeserializer: TEXT,
    supplier: createSupplier((record, context) => context.getStateStore<any>(name).put(record.key, record.value)),
  })
  const lookupSupplier = createSupplier((record, context) => {
    const values = ['table', 'global'].map((name) => context.getStateStore<any>(name).get(record.key))
    context.forward(record.withValue(formatValue(values)))
  })
  return new Topology()
    .addSource({ name: 'in', topics: [`${prefix}in`], keyDeserializer: TEXT, valueDeserializer: TEXT })
    .addProcessor('work', lookupSupplier, 'in')
    .addSink({ name: 'out', topic: `${prefix}out`, parents: ['work'], keySerializer: TEXT, valueSerializer: TEXT })
    .addGlobalStore(createSourceOptions('global'))
    .addReadOnlyStateStore(createSourceOptions('table'))
    .connectProcessorAndStateStores('work', 'table')
}

/** The Processor API's scenarios, by name. */
export const STORE_SCENARIOS: Readonly<Record<string, Scenario>> = {
  'key-value-stores': createScenario(KEY_VALUE, createKeyValueStores),
  'key-value-stores-at-least-once': createScenario(KEY_VALUE, createKeyValueStores, { atLeastOnce: true }),
  'unlogged-store': createScenario(KEY_VALUE, () => [createPlainStore('plain').withLoggingDisabled()], {
    needsDisk: true,
  }),
  'time-to-live': createScenario(
    KEY_VALUE,
    () => [
      createPlainStore('stream-time').withTtl({ ttlMs: 21, type: PunctuationType.STREAM_TIME }),
      createPlainStore('wall-clock').withTtl({ ttlMs: 20_000, type: PunctuationType.WALL_CLOCK_TIME }),
    ],
    { before: 'a=1@1 b=2@2 +12000 c=3@11 e=4@22', after: 'a=?@22 +10000 a=?@25 +10000 a=?@35' },
  ),
  'window-stores': createScenario(WINDOW, () => [
    Stores.windowStoreBuilder(Stores.persistentWindowStore('plain', 40, 10), ...TEXTS),
    Stores.windowStoreBuilder(Stores.persistentWindowStore('duplicates', 40, 10, true), ...TEXTS),
    Stores.windowStoreBuilder(Stores.persistentWindowStore('engine', 40, 10), ...TEXTS).withEngine(createFileEngine),
    Stores.timestampedWindowStoreBuilder(Stores.persistentWindowStore('timestamped', 40, 10), ...TEXTS),
    Stores.timestampedWindowStoreWithHeadersBuilder(Stores.persistentWindowStore('headers', 40, 10), ...TEXTS),
    Stores.windowStoreBuilder(Stores.inMemoryWindowStore('memory', 40, 10, true), ...TEXTS),
  ]),
  'session-stores': createScenario(SESSION, () => [
    Stores.sessionStoreBuilder(Stores.persistentSessionStore('plain', 40), ...TEXTS),
    Stores.sessionStoreWithHeadersBuilder(Stores.persistentSessionStore('headers', 40), ...TEXTS),
    Stores.sessionStoreBuilder(Stores.inMemorySessionStore('memory', 40), ...TEXTS),
  ]),
  'versioned-stores': createScenario(VERSIONED, () => [
    Stores.versionedKeyValueStoreBuilder(Stores.persistentVersionedKeyValueStore('plain', 40), ...TEXTS),
    Stores.versionedKeyValueStoreWithHeadersBuilder(Stores.persistentVersionedKeyValueStore('headers', 40), ...TEXTS),
    Stores.versionedKeyValueStoreBuilder(Stores.inMemoryVersionedKeyValueStore('memory', 40), ...TEXTS),
  ]),
  'timer-stores': createScenario(TIMER, () => [
    Stores.timerStoreBuilder(Stores.persistentTimerStore('plain'), TEXT),
    Stores.timerStoreBuilder(Stores.inMemoryTimerStore('memory'), TEXT),
  ]),
  'fed-stores': {
    topology: buildSourceBackedTopology,
    before: 'table:a=1@1 global:a=2@2 global:d=3@3 table:d=4@4 table:b=5@5 global:b=6@6 table:b=_@7 global:d=_@8',
    after: 'table:c=7@9 global:c=8@10 a=?@11 b=?@12 c=?@13 d=?@14',
  },
}
