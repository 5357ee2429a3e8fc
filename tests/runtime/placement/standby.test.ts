import { rmSync } from 'node:fs'
import { PunctuationType } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { describe, expect, test } from 'vitest'
import {
  AT_LEAST_ONCE,
  buildCountTopology,
  buildPipeline,
  CHANGELOG,
  createProcessor,
  createTextStore,
  EXACTLY_ONCE,
  GUARANTEES,
} from '../fixture.ts'
import { InstanceGroup, stallStandbys } from './instance-group.ts'

/** Starts two instances on one partition: `a` has the active task and `b` the standby. */
async function startActiveAndStandby(settings = {}, topology?, prepare = (_fixture) => {}) {
  const group = new InstanceGroup(1, settings, topology)
  prepare(group.fixture)
  const a = await group.start('a', { applicationServer: 'a:1' })
  await group.waitUntilStable()
  const b = await group.start('b', { applicationServer: 'b:1' })
  await group.waitUntilStable()
  return { group, fixture: group.fixture, a, b }
}

const getStandbyStore = (app, store = 'counts') => app.streams.store(store, { includeStandbys: true })
const text = Serdes.string
const formatRows = (iterator) => Array.from(iterator, (row) => JSON.stringify(row))

const createKeyValueCase = (store) => [
  store,
  (s, { key, value }) => s.put(key, value === 'delete' ? null : value),
  (s) => formatRows(s.all()),
]
const createWindowCase = (supplier) => [
  Stores.windowStoreBuilder(supplier, text, text),
  (s, { key, value, timestamp }) => s.put(key, value, timestamp),
  (s) => formatRows(s.all()),
]
const KINDS = {
  'key-value': createKeyValueCase(createTextStore('s')),
  'in memory': createKeyValueCase(Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore('s'), text, text)),
  lru: createKeyValueCase(Stores.keyValueStoreBuilder(Stores.lruMap('s', 3), text, text)),
  ttl: createKeyValueCase(createTextStore('s').withTtl({ ttlMs: 250, type: PunctuationType.STREAM_TIME })),
  window: createWindowCase(Stores.persistentWindowStore('s', 500, 100, false)),
  duplicates: createWindowCase(Stores.persistentWindowStore('s', 500, 100, true)),
  session: [
    Stores.sessionStoreBuilder(Stores.persistentSessionStore('s', 500), text, text),
    (s, { key, value, timestamp }) => s.put({ key, start: timestamp - 5, end: timestamp }, value),
    (s) => ['k0', 'k1', 'k2'].flatMap((key) => formatRows(s.fetch(key))),
  ],
  versioned: [
    Stores.versionedKeyValueStoreBuilder(Stores.persistentVersionedKeyValueStore('s', 500), text, text),
    (s, { key, value, timestamp }) => s.put(key, value === 'delete' ? null : value, timestamp),
    (s) => ['k0', 'k1', 'k2'].flatMap((key) => [s.get(key), s.get(key, 2600)]),
  ],
  timer: [
    Stores.timerStoreBuilder(Stores.persistentTimerStore('s'), text),
    (s, { key, timestamp }) => s.set(key, timestamp),
    (s) => ['k0', 'k1', 'k2'].map((key) => s.get(key)),
  ],
}

describe.each(GUARANTEES)('%s: a promoted standby', (processingGuarantee) => {
  const cases = Object.keys(KINDS).flatMap((kind) => ['followed', 'loaded late'].map((loadMode) => [kind, loadMode]))

  test.each(cases)('has the contents and the watermark of a %s store that it has %s', async (kind, loadMode) => {
    const [store, write, read] = KINDS[kind]
    const snapshots = []
    const topology = () =>
      buildPipeline(
        createProcessor((record, context) => {
          const s = context.getStateStore('s')
          if (record.key === 'read') return void snapshots.push([read(s), s.watermark?.()])
          write(s, record)
          s.raiseWatermark?.(record.timestamp - 7)
        }),
        store,
      )
    const group = new InstanceGroup(1, { processingGuarantee, checkpointIntervalMs: 300 }, topology)
    const { fixture } = group
    await group.addInstances('a')
    if (loadMode === 'followed') await group.addInstances('b')
    const send = async (key, value, timestamp) => {
      fixture.cluster.produce('in', [{ key, value, timestamp }])
      await fixture.waitUntilCaughtUp()
    }
    for (let i = 0; i < 20; i++) await send(`k${i % 5}`, i % 7 === 0 ? 'delete' : `${i}`, 1000 + 100 * i)
    await send('read', '', 2900)
    if (loadMode === 'loaded late') await group.addInstances('b')
    const b = group.apps.get('b')
    await group.crash('a')
    await send('read', '', 2900)
    expect(snapshots[0][0].length).toBeGreaterThan(0)
    expect([snapshots[1], b.restoredRecords, b.findLogs(/standby failed|Wiping/)]).toEqual([snapshots[0], 0, []])
  })

  test('has nothing of an aborted transaction, and replays only the tail, into the files that are open', async () => {
    let openCount = 0
    const store = createTextStore()
    const counting = Object.create(store, { open: { value: (context) => ++openCount && store.open(context) } })
    const { group, fixture, a, b } = await startActiveAndStandby({ processingGuarantee }, () =>
      buildCountTopology(undefined, counting),
    )
    await group.processRound()
    if (processingGuarantee === 'exactly_once_v2') {
      a.connection.inject({ at: 'writer.commitTransaction', effect: 'crash' })
      group.sendRound()
      await a.waitForFailure()
    } else await a.crash()
    await fixture.clock.runUntil(() => b.getRunningTaskIds().length === 1)
    await group.expectExactCounts()
    expect([openCount, b.restoredRecords]).toEqual([2, 0])
  })
})

test('a standby runs no processor, and notifies its listener', async () => {
  let initCount = 0
  const events = []
  const group = new InstanceGroup(1, {}, () =>
    buildCountTopology().addProcessor(
      'idle',
      createProcessor(
        () => {},
        () => void initCount++,
      ),
      'source',
    ),
  )
  await group.addInstances('a')
  await group.processRound(3)
  const b = await group.start('b')
  b.streams.setStandbyUpdateListener({
    onUpdateStart: ({ offset, endOffset }) => events.push(['start', offset, endOffset]),
    onBatchLoaded({ offset, store }, records) {
      events.push([store, offset, records])
      throw new Error('It is only logged.')
    },
    onUpdateSuspended: ({ offset }, reason) => events.push([reason, offset]),
  })
  await group.waitUntilStable()
  expect(initCount).toBe(1)
  await group.stop('a')
  await group.waitUntilStable()
  expect([events.join(' '), initCount]).toEqual(['start,0,4 counts,4,3 promoted,4', 2])
})

test('a standby of a source-backed store stops at the committed offset', async () => {
  const updates = []
  const supplier = createProcessor(({ key, value }, context) => {
    updates.push(key)
    context.getStateStore('table').put(key, value)
  })
  const storeOptions = {
    store: createTextStore('table'),
    topic: 'table',
    sourceName: 'rows',
    processorName: 'update',
    supplier,
  }
  const topology = () => buildCountTopology().addReadOnlyStateStore(storeOptions)
  const { group, fixture, a, b } = await startActiveAndStandby({}, topology, ({ cluster }) =>
    cluster.createTopic('table'),
  )
  fixture.send('x=1', 'table')
  await fixture.waitUntilCaughtUp(['table'])
  a.streams.pause()
  fixture.send('y=2 x=3', 'table')
  await fixture.clock.advance(5000)
  expect(formatRows(getStandbyStore(b, 'table').all())).toEqual(['{"key":"x","value":"1"}'])
  await group.stop('a')
  await fixture.waitUntilCaughtUp(['table'])
  expect([b.getEntries('table'), updates, b.findLogs(/Wiping/)]).toEqual([{ x: '3', y: '2' }, ['x', 'y', 'x'], []])
})

describe('files', () => {
  test('whose changelog was deleted are kept', async () => {
    const { group, fixture } = await startActiveAndStandby(EXACTLY_ONCE)
    await group.processRound()
    await fixture.clock.advance(1000)
    await group.stop('b')
    await group.stop('a')
    fixture.cluster.deleteTopic(CHANGELOG)
    const b = await group.start('b')
    expect([await b.waitForFailure(), b.findLogs(/Wiping/)]).toMatchObject([{ code: 'CHANGELOG_LOST' }, []])
    expect(b.findLogs(/Tasks were assigned/)).toEqual([])
  })

  test('are kept for a promotion on brokers without topic ids', async () => {
    const group = new InstanceGroup(1, EXACTLY_ONCE)
    const connectWithoutTopicIds = () => {
      const ports = group.fixture.cluster.connect()
      const open = ports.admin.bind(ports)
      ports.admin = async (options) => {
        const admin = await open(options)
        const describeTopics = admin.describeTopics.bind(admin)
        admin.describeTopics = async (names) =>
          new Map([...(await describeTopics(names))].map(([name, info]) => [name, { ...info, id: 'A'.repeat(22) }]))
        return admin
      }
      return { ports }
    }
    await group.start('a', connectWithoutTopicIds())
    await group.waitUntilStable()
    const b = await group.start('b', connectWithoutTopicIds())
    await group.processRound()
    await group.waitUntilStable()
    await group.stop('a')
    await group.expectExactCounts()
    expect([group.fullRestoreCount, b.findLogs(/Wiping/)]).toEqual([0, []])
  })

  test('that may have missed a deletion are wiped', async () => {
    const settings = { topicConfig: { 'delete.retention.ms': '10000' } }
    const { group, fixture } = await startActiveAndStandby(settings)
    await fixture.process('gone kept')
    await group.stop('b')
    const { ports, resume } = stallStandbys(fixture)
    const b = await group.start('b', { ports })
    await fixture.process('gone=delete kept')
    for (let pass = 0; pass < 2; pass++) {
      fixture.cluster.compact()
      await fixture.clock.advance(11_000)
    }
    resume()
    await fixture.clock.advance(2000)
    expect(formatRows(getStandbyStore(b).all())).toEqual(['{"key":"kept","value":"2"}'])
  })

  test('of an idle standby stay trusted', async () => {
    const { group, fixture, b } = await startActiveAndStandby({ topicConfig: { 'delete.retention.ms': '10000' } })
    await group.processRound()
    await fixture.clock.advance(25_000)
    await group.processRound()
    await group.crash('a')
    await group.expectExactCounts()
    expect(b.findLogs(/Wiping|standby failed/)).toEqual([])
  })

  test('are rebuilt after the disk is lost, while the task runs on', async () => {
    const { group, fixture, a } = await startActiveAndStandby()
    await group.processRound()
    await group.stop('b')
    rmSync(`${fixture.directory}/b`, { recursive: true })
    await group.addInstances('b')
    expect([getStandbyStore(group.apps.get('b')).get('0.0'), a.findLogs(/Running a task/).length]).toEqual(['1', 1])
  })
})

describe('queries', () => {
  test('reach a standby only on request, and report its lag', async () => {
    const group = new InstanceGroup(1, AT_LEAST_ONCE)
    await group.addInstances('a')
    await group.processRound(3)
    await group.addInstances('b')
    await group.stop('b')
    const { ports, resume } = stallStandbys(group.fixture)
    const { streams } = await group.start('b', { ports })
    await group.processRound(3)
    await group.fixture.clock.advance(1500)
    const runQuery = (overrides = {}) =>
      streams.query({ store: 'counts', run: (store) => store.get('0.0'), ...overrides })
    expect(() => streams.store('counts')).toThrow(/no partition/)
    expect(runQuery()).toEqual([])
    expect(runQuery({ includeStandbys: true })).toEqual([
      { ok: true, partition: 0, position: [], result: '1', standbyLag: 3 },
    ])
    const positionBound = [{ topic: 'in', partition: 0, offset: 1 }]
    expect(runQuery({ includeStandbys: true, positionBound })).toMatchObject([{ error: { code: 'STORE_BEHIND' } }])
    expect([streams, group.apps.get('a').streams].flatMap((instance) => instance.allLocalStorePartitionLags())).toEqual(
      [
        { store: 'counts', partition: 0, role: 'standby', lag: 3 },
        { store: 'counts', partition: 0, role: 'active', lag: 0 },
      ],
    )
    resume()
    await group.fixture.clock.advance(100)
    expect(runQuery({ includeStandbys: true })).toMatchObject([{ result: '2', standbyLag: 0 }])
  })

  test('every instance names the standby hosts', async () => {
    const { fixture, a, b } = await startActiveAndStandby()
    const hosts = { activeHost: { host: 'a', port: 1 }, standbyHosts: [{ host: 'b', port: 1 }] }
    for (const { streams } of [a, b]) {
      expect(await fixture.clock.run(streams.queryMetadataForKey('counts', 'k', text))).toMatchObject(hosts)
    }
    expect(await fixture.clock.run(a.streams.streamsMetadataForStore('counts'))).toMatchObject([
      { tasks: ['0_0'], standbyTasks: [] },
      { tasks: [], standbyTasks: ['0_0'], standbyStateStoreNames: ['counts'] },
    ])
  })
})

test('failed changelog end offset requests stop neither a standby nor the owner', async () => {
  const { group, fixture, a, b } = await startActiveAndStandby()
  const faults = [a, b].map(({ connection }) =>
    connection.inject({ at: 'admin.endOffsets', effect: 'retriable', times: Number.POSITIVE_INFINITY }),
  )
  await group.start('c')
  await fixture.clock.advance(5000)
  expect(faults.map(({ hits }) => hits > 0)).toEqual([true, true])
  expect([a, b].map(({ streams }) => streams.state())).toEqual(['RUNNING', 'RUNNING'])
})
