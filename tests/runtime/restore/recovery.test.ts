import { KafkaError, type StoreBuilder, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { describe, expect, test } from 'vitest'
import { sleep } from '#common'
import {
  buildCountTopology,
  buildPipeline,
  countRecord,
  createProcessor,
  createTextStore,
  EXACTLY_ONCE,
  GUARANTEES,
  RuntimeFixture,
} from '../fixture.ts'

const RETENTION_MS = 60_000
const SHORT_RETENTION = { ...EXACTLY_ONCE, topicConfig: { 'delete.retention.ms': `${RETENTION_MS}` } }

test('a store that cannot be opened is tried again only after the delay', async () => {
  const fixture = new RuntimeFixture()
  const attemptTimesMs: number[] = []
  const open = () => {
    attemptTimesMs.push(fixture.clock.now())
    throw new Error('Too many open files')
  }
  const store: StoreBuilder = Object.create(createTextStore(), { open: { value: open } })
  const app = fixture.create(buildCountTopology(undefined, store))
  app.streams.setUncaughtExceptionHandler((_, { attempt }) => (attempt <= 3 ? 'restart_task' : 'shutdown_client'))
  await app.start()
  await app.waitForFailure()
  // The first failure also renews the offsets, which takes one request.
  expect(attemptTimesMs.slice(1).map((atMs, index) => atMs - attemptTimesMs[index]!)).toEqual([101, 200, 400])
})

describe('a file that lacks no deletion is not wiped', () => {
  test('after a long stop, when it is behind only by the marker of its last transaction', async () => {
    const fixture = new RuntimeFixture()
    const settings = { ...SHORT_RETENTION, disk: 'a', commitIntervalMs: 10_000 }
    const first = await fixture.run(buildCountTopology(), settings)
    fixture.send('a b')
    await fixture.clock.advance(50)
    await first.close()
    await fixture.clock.advance(2 * RETENTION_MS)
    const second = await fixture.run(buildCountTopology(), settings)
    expect([second.findLogs(/Wiping/), second.getEntries()]).toEqual([[], { a: '1', b: '1' }])
  })

  test('when the first transaction after a long stop is aborted', async () => {
    const fixture = new RuntimeFixture()
    const settings = { ...SHORT_RETENTION, disk: 'a' }
    const first = await fixture.run(buildCountTopology(), settings)
    await fixture.process('a b')
    await first.close()
    await fixture.clock.advance(2 * RETENTION_MS)
    fixture.send('a')
    const second = fixture.create(buildCountTopology(), settings)
    const abort = second.connection.inject({ at: 'writer.sendOffsets', effect: 'abortable' })
    await second.start()
    await fixture.waitUntilCaughtUp()
    expect([abort.hits, second.findLogs(/Wiping/), second.getEntries()]).toEqual([1, [], { a: '2', b: '1' }])
  })

  test('when a store that was long idle, beside a busy one, is rolled back', async () => {
    const fixture = new RuntimeFixture()
    const byValue = createProcessor((record, context) => countRecord(record, context, record.value))
    const settings = { ...SHORT_RETENTION, commitIntervalMs: 1000 }
    const app = await fixture.run(buildPipeline(byValue, createTextStore('busy'), createTextStore('idle')), settings)
    await fixture.process('a=idle')
    for (let step = 0; step < 12; step++) {
      fixture.send('a=busy')
      await fixture.clock.advance(RETENTION_MS / 6)
    }
    const abort = app.connection.inject({ at: 'writer.sendOffsets', effect: 'abortable' })
    await fixture.process('a=idle')
    expect([abort.hits, app.findLogs(/Wiping/), app.getEntries('idle')]).toEqual([1, [], { a: '2' }])
  })
})

describe.each(GUARANTEES)('%s: a topic of a pattern is deleted before the layout is read again', (guarantee) => {
  test.each(['a commit', 'a recovery'])('and %s follows', async (event) => {
    const fixture = new RuntimeFixture()
    fixture.cluster.createTopic('in2')
    const topology = new Topology().addSource({ name: 'source', topics: /in.*/ }).addSink('sink', 'out', 'source')
    const app = await fixture.run(topology, { processingGuarantee: guarantee, metadataRefreshMs: 60_000 })
    await fixture.process('a')
    fixture.cluster.deleteTopic('in2')
    if (event === 'a recovery') app.connection.inject({ at: 'writer.send', effect: 'retriable' })
    else {
      // A real broker rejects the offsets of a deleted topic, and the client's error does not name the topic.
      const effect = () => {
        throw new KafkaError('KAFKA_UNKNOWN_TOPIC', 'fatal', 'Could not commit the offsets.')
      }
      app.connection.inject({ at: guarantee === 'at_least_once' ? 'membership.commit' : 'writer.sendOffsets', effect })
    }
    fixture.send('b')
    await fixture.clock.advance(5000)
    expect([app.streams.state(), fixture.getCommittedOffset()]).toEqual(['RUNNING', 2])
  })
})

test('a hook that throws leaves no unhandled rejection of the hooks before it', async () => {
  const fixture = new RuntimeFixture()
  const unhandled: unknown[] = []
  const recordRejection = (error: unknown) => unhandled.push(error)
  const serialize = (text: string) => Buffer.from(text)
  const waitUntilAborted = ({ signal }) => sleep(fixture.clock, 60_000, signal)
  const throwSchemaError = () => {
    throw new Error('No such schema')
  }
  const topology = new Topology().addSource({ name: 'in', topics: ['in'], keyDeserializer: Serdes.string }).addSink({
    name: 'sink',
    topic: 'out',
    parents: ['in'],
    keySerializer: { serialize, prepare: waitUntilAborted },
    valueSerializer: { serialize, prepare: throwSchemaError },
  })
  process.on('unhandledRejection', recordRejection)
  try {
    const app = fixture.create(topology)
    await app.start()
    expect(await app.waitForFailure()).toMatchObject({ cause: { message: 'No such schema' } })
    await new Promise(setImmediate)
  } finally {
    process.off('unhandledRejection', recordRejection)
  }
  expect(unhandled).toEqual([])
})

test('a read-only store that was stopped for longer than its topic keeps tombstones restores no deleted key', async () => {
  const fixture = new RuntimeFixture()
  const config = { 'cleanup.policy': 'compact', ...SHORT_RETENTION.topicConfig }
  fixture.cluster.createTopic('table', { config })
  const supplier = createProcessor(({ key, value }, context) => context.getStateStore('table').put(key, value))
  const names = { topic: 'table', sourceName: 'rows', processorName: 'update' }
  const topology = () => new Topology().addReadOnlyStateStore({ store: createTextStore('table'), supplier, ...names })
  const first = await fixture.run(topology(), { ...SHORT_RETENTION, disk: 'a' })
  fixture.send('a=1 b=1', 'table')
  await fixture.waitUntilCaughtUp(['table'])
  await first.close()
  fixture.cluster.produce('table', [{ key: 'a', value: null }])
  fixture.send('c=1', 'table')
  fixture.cluster.compact()
  await fixture.clock.advance(2 * RETENTION_MS)
  fixture.cluster.compact()
  const second = await fixture.run(topology(), { ...SHORT_RETENTION, disk: 'a' })
  await fixture.waitUntilCaughtUp(['table'])
  expect(second.getEntries('table')).toEqual({ b: '1', c: '1' })
})

test('a global processor is closed before its store is loaded again', async () => {
  const fixture = new RuntimeFixture()
  fixture.cluster.createTopic('table')
  fixture.send('a=1 b=1', 'table')
  const events: string[] = []
  const supplier = () => ({
    init: () => {
      if (events.push('init') === 1) fixture.cluster.deleteRecords('table', 0, 1)
    },
    process: () => {},
    close: () => void events.push('close'),
  })
  const names = { topic: 'table', sourceName: 'rows', processorName: 'update' }
  const app = await fixture.run(new Topology().addGlobalStore({ store: createTextStore('table'), supplier, ...names }))
  await app.close()
  expect(events).toEqual(['init', 'close', 'init', 'close'])
})

test('a read-only store whose topic gets a record during every commit counts as up to date', async () => {
  const fixture = new RuntimeFixture()
  fixture.cluster.createTopic('table')
  const supplier = createProcessor(({ key, value }, context) => context.getStateStore('table').put(key, value))
  const names = { topic: 'table', sourceName: 'rows', processorName: 'update' }
  const topology = () => new Topology().addReadOnlyStateStore({ store: createTextStore('table'), supplier, ...names })
  const settings = { ...SHORT_RETENTION, disk: 'a', commitIntervalMs: 5000 }
  const first = await fixture.run(topology(), settings)
  first.connection.inject({ at: 'writer.flush', effect: () => fixture.send('a=1', 'table'), times: Infinity })
  await fixture.clock.advance(2 * RETENTION_MS)
  await first.close()
  const second = await fixture.run(topology(), settings)
  expect([second.findLogs(/Wiping/), second.getEntries('table')]).toEqual([[], { a: '1' }])
})
