import { readFileSync } from 'node:fs'
import { KafkaError, Topology } from 'millrace'
import { describe, expect, test } from 'vitest'
import {
  buildCopyTopology,
  buildCountTopology,
  CHANGELOG,
  countRecord,
  createProcessor,
  createTextStore,
  GUARANTEES,
  RuntimeFixture,
} from '../fixture.ts'
import {
  buildSumTopology,
  DAY_MS,
  deleteChangelogRecords,
  runUntilCaughtUp,
  runUntilStopped,
  sumAndClose,
} from './sum-application.ts'

const METADATA = 'app-millrace-metadata'
const OFFSET_LOST = { code: 'OFFSET_LOST', topic: 'in', partition: 0 }
const CHANGELOG_LOST = { code: 'CHANGELOG_LOST', topic: CHANGELOG, store: 'counts' }

const buildCountOf = (...topics) =>
  new Topology().addSource('source', ...topics).addProcessor({
    name: 'work',
    supplier: createProcessor(countRecord),
    parents: ['source'],
    stores: [createTextStore()],
  })

test.each(['before', 'after'])('by default, a crash %s the commit adds each value once', async (when) => {
  const fixture = new RuntimeFixture()
  const app = await runUntilCaughtUp(fixture)
  await fixture.clock.advance(1000)
  app.connection.inject({ at: 'writer.commitTransaction', when, effect: 'crash' })
  fixture.send('ann=5 ann=7')
  await app.waitForFailure()
  expect((await runUntilCaughtUp(fixture)).getEntries()).toEqual({ ann: '12' })
})

test.each([
  ['KAFKA_NOT_AUTHORIZED', 'fatal', 'transactional ids with the prefix "app-"'],
  ['KAFKA_UNAVAILABLE', 'retriable', 'transaction.state.log.replication.factor'],
])('a start without transactions (%s) names what is missing', async (code, kind, text) => {
  const fixture = new RuntimeFixture()
  const ports = fixture.cluster.connect()
  ports.writer = () => Promise.reject(new KafkaError(code, kind, 'Could not start transactions.'))
  const error = await runUntilStopped(fixture, { ports, requestTimeoutMs: 1000 })
  expect(error).toMatchObject({ code, message: expect.stringContaining(text) })
})

describe.each(GUARANTEES)('%s', (processingGuarantee) => {
  const settings = { processingGuarantee, disk: 'a' }

  async function createStoppedApplication() {
    const fixture = new RuntimeFixture()
    await sumAndClose(fixture, 'ann=5 ann=7', settings)
    const readFile = () => readFileSync(fixture.getStoreFilePath('a'))
    const savedFile = readFile()
    return { fixture, isFileUnchanged: () => readFile().equals(savedFile) }
  }

  test.each(['this release', 'a release without the metadata topic'])(
    'expired offsets of %s stop every start',
    async (release) => {
      const { fixture, isFileUnchanged } = await createStoppedApplication()
      if (release !== 'this release') fixture.cluster.deleteTopic(METADATA)
      await fixture.clock.advance(8 * DAY_MS)
      fixture.send('ann=1')
      for (const disk of ['a', 'new', 'a'])
        expect(await runUntilStopped(fixture, { ...settings, disk })).toMatchObject(OFFSET_LOST)
      expect([fixture.read(), isFileUnchanged()]).toEqual(['ann=5 ann=12', true])
      await fixture.resetOffsets({ topic: 'in', partition: 0, offset: 2 })
      expect((await runUntilCaughtUp(fixture, settings)).getEntries()).toEqual({ ann: '13' })
    },
  )

  test('expired offsets stop a stateless application', async () => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildCopyTopology(), settings)
    fixture.send('a')
    await fixture.clock.advance(20)
    await app.close()
    await fixture.clock.advance(8 * DAY_MS)
    expect(await runUntilStopped(fixture, settings, buildCopyTopology())).toMatchObject(OFFSET_LOST)
  })

  test.each([
    ['deleted before they are read', (cluster) => cluster.deleteRecords('in', 0, 3)],
    ['truncated', (cluster) => cluster.truncateLog('in', 0, 1)],
  ])('input records that are %s stop the start', async (_, loseRecords) => {
    const { fixture, isFileUnchanged } = await createStoppedApplication()
    fixture.send('ann=1 ann=2')
    loseRecords(fixture.cluster)
    expect(await runUntilStopped(fixture, settings)).toMatchObject({ ...OFFSET_LOST, offset: 2 })
    expect([fixture.getCommittedOffset(), isFileUnchanged()]).toEqual([2, true])
  })

  test("lostOffsetPolicy 'reset' applies offsetReset to expired offsets", async () => {
    const { fixture } = await createStoppedApplication()
    await fixture.clock.advance(8 * DAY_MS)
    const app = await runUntilCaughtUp(fixture, { ...settings, lostOffsetPolicy: 'reset' })
    expect([app.getEntries(), app.findLogs(/has expired/).length]).toEqual([{ ann: '24' }, 1])
  })

  test('input records that are deleted after they were read stop nothing', async () => {
    const { fixture } = await createStoppedApplication()
    fixture.cluster.deleteRecords('in', 0, 2)
    fixture.send('ann=1')
    expect((await runUntilCaughtUp(fixture, settings)).getEntries()).toEqual({ ann: '13' })
  })

  test.each([[['in', 'more']], [['more']]])('a store is kept if its sources become %j', async (topics) => {
    const { fixture } = await createStoppedApplication()
    fixture.cluster.createTopic('more')
    fixture.send('ann', 'more')
    const app = await fixture.run(buildCountOf(...topics), settings)
    await fixture.waitUntilCaughtUp(topics)
    expect(app.getEntries()).toEqual({ ann: '13' })
  })

  test('an input that was recreated while the application was stopped is new', async () => {
    const { fixture } = await createStoppedApplication()
    fixture.cluster.deleteTopic('in')
    fixture.cluster.createTopic('in')
    fixture.send('ann=1')
    expect((await runUntilCaughtUp(fixture, settings)).getEntries()).toEqual({ ann: '13' })
  })

  test('a crash in the first commit does not look like expired offsets', async () => {
    const fixture = new RuntimeFixture()
    fixture.send('ann=5')
    const app = fixture.create(buildSumTopology(), settings)
    const isExactlyOnce = processingGuarantee === 'exactly_once_v2'
    app.connection.inject({ at: isExactlyOnce ? 'writer.sendOffsets' : 'membership.commit', effect: 'crash' })
    await app.start()
    await app.waitForFailure()
    expect((await runUntilCaughtUp(fixture, settings)).getEntries()).toEqual({ ann: isExactlyOnce ? '5' : '10' })
  })

  test.each([
    ['its end', 'a', (cluster) => cluster.truncateLog(CHANGELOG, 0, 0)],
    ['its end', 'new', (cluster) => cluster.truncateLog(CHANGELOG, 0, 0)],
    ['its start', 'new', (cluster) => deleteChangelogRecords(cluster, 1)],
  ])('a changelog that lost %s stops a start on disk "%s", until a reset', async (_, disk, loseRecords) => {
    const { fixture, isFileUnchanged } = await createStoppedApplication()
    loseRecords(fixture.cluster)
    fixture.send('ann=1')
    expect(await runUntilStopped(fixture, { ...settings, disk })).toMatchObject(CHANGELOG_LOST)
    expect([fixture.read(), isFileUnchanged()]).toEqual(['ann=5 ann=12', true])
    await fixture.resetOffsets({ topic: 'in', partition: 0, offset: 2 })
    await sumAndClose(fixture, 'bob=2', { processingGuarantee })
    expect((await runUntilCaughtUp(fixture, { processingGuarantee })).getEntries()).toEqual({ ann: '1', bob: '2' })
  })

  test('a current file is used although its changelog lost its start, and a later full restore stops', async () => {
    const { fixture } = await createStoppedApplication()
    deleteChangelogRecords(fixture.cluster, 1)
    await sumAndClose(fixture, 'ann=1', settings)
    expect(fixture.read()).toBe('ann=5 ann=12 ann=13')
    expect(await runUntilStopped(fixture, { processingGuarantee })).toMatchObject(CHANGELOG_LOST)
  })

  test('a changelog that is truncated below the checkpoint of a running task stops its next commit', async () => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildSumTopology(), { ...settings, checkpointIntervalMs: 0 })
    await fixture.process('a=1 b=1 c=1')
    fixture.cluster.truncateLog(CHANGELOG, 0, 0)
    fixture.send('a=1')
    expect([await app.waitForFailure(), fixture.getCommittedOffset()]).toMatchObject([CHANGELOG_LOST, 3])
  })

  describe('the offsets of a failing task do not expire', () => {
    const RETENTION_MS = 5 * 3_600_000
    // With two sources, the group subscribes to neither, so the broker expires their offsets while it has members.
    const buildFailingTopology = () =>
      buildCountTopology(({ key }) => {
        if (key === 'bad') throw new Error('A bad record')
      })
        .addSource('second', 'more')
        .addSink('both', 'out', 'source', 'second')

    async function createFailingApplication() {
      const fixture = new RuntimeFixture(1, { offsetsRetentionMs: RETENTION_MS })
      fixture.cluster.createTopic('more')
      const app = await fixture.run(buildFailingTopology(), { ...settings, metadataRefreshMs: 3_600_000 })
      await fixture.process('a')
      return { fixture, app }
    }

    test('while the task restarts', async () => {
      const { fixture, app } = await createFailingApplication()
      app.streams.setUncaughtExceptionHandler(() => 'restart_task')
      fixture.send('bad')
      await fixture.clock.advance(1.2 * RETENTION_MS)
      expect([fixture.getCommittedOffset(), app.streams.health().failingTasks.length]).toEqual([1, 1])
    })

    test('while the process restarts', async () => {
      const { fixture, app } = await createFailingApplication()
      fixture.send('bad')
      await app.waitForFailure()
      for (let restartCount = 0; restartCount < 3; restartCount++) {
        await fixture.clock.advance(RETENTION_MS / 2)
        const next = fixture.create(buildFailingTopology(), settings)
        await next.start()
        expect(await next.waitForFailure()).toMatchObject({ code: 'PROCESSING_FAILED' })
      }
      expect(fixture.read()).not.toContain('a=2')
    })
  })
})

test('an application that may not create the metadata topic runs, with a warning', async () => {
  const fixture = new RuntimeFixture()
  const app = fixture.create(buildCopyTopology())
  app.connection.inject({ at: 'admin.createTopic', effect: 'fatal' })
  await app.start()
  await fixture.process('a')
  expect([fixture.read(), app.findLogs(/metadata topic/).length]).toEqual(['a', 1])
})

describe('an existing metadata topic', () => {
  /** Like the real reader, one that is assigned the denied topic fails every later poll. */
  function connectWithoutReadAcl(fixture) {
    const ports = fixture.cluster.connect()
    const openReader = ports.reader.bind(ports)
    ports.reader = async (options) => {
      const reader = await openReader(options)
      const [assign, poll] = [reader.assign.bind(reader), reader.poll.bind(reader)]
      let isDenied = false
      reader.assign = (starts) => {
        isDenied ||= starts.some(({ topic }) => topic === METADATA)
        assign(starts)
      }
      reader.poll = async (timeoutMs) => {
        const batches = await poll(timeoutMs)
        if (isDenied) throw new KafkaError('KAFKA_NOT_AUTHORIZED', 'fatal', 'Topic authorization failed.')
        return batches
      }
      return reader
    }
    return ports
  }

  function connectWithoutWriteAcl(fixture) {
    const ports = fixture.cluster.connect()
    ports.inject({ at: 'writer.deliver', topic: METADATA, effect: 'fatal', times: Infinity })
    return ports
  }

  test.each([
    ['Read', 'has entries', connectWithoutReadAcl],
    ['Read', 'is empty', connectWithoutReadAcl],
    ['Write', 'is empty', connectWithoutWriteAcl],
  ])('without %s gives one warning if it %s', async (_, contents, connect) => {
    const fixture = new RuntimeFixture()
    await sumAndClose(fixture, 'ann=5')
    if (contents === 'is empty') {
      fixture.cluster.deleteTopic(METADATA)
      fixture.cluster.createTopic(METADATA, { config: { 'cleanup.policy': 'compact' } })
    }
    const app = await runUntilCaughtUp(fixture, { ports: connect(fixture) })
    await fixture.process('ann=7')
    expect(app.getEntries()).toEqual({ ann: '12' })
    expect(app.findLogs(/incompatible upgrades and some expired offsets/)).toMatchObject([{ topic: METADATA }])
  })

  test.each([true, false])('with limited retention is altered, or gives a warning (allowed: %s)', async (isAllowed) => {
    const fixture = new RuntimeFixture()
    fixture.cluster.createTopic(METADATA, { config: { 'cleanup.policy': 'delete', 'retention.ms': '604800000' } })
    const ports = fixture.cluster.connect()
    if (!isAllowed) ports.inject({ at: 'admin.alterTopicConfig', effect: 'fatal' })
    const app = await runUntilCaughtUp(fixture, { ports })
    expect(fixture.cluster.topics().get(METADATA).config['cleanup.policy']).toBe(isAllowed ? 'compact' : 'delete')
    expect(app.findLogs(/--add-config cleanup.policy=compact/)).toHaveLength(isAllowed ? 0 : 1)
  })
})

test('the format of the metadata topic', async () => {
  const fixture = new RuntimeFixture()
  await sumAndClose(fixture, 'a=1', { processingGuarantee: 'at_least_once' })
  await sumAndClose(fixture, 'a=1')
  expect(
    fixture
      .read(METADATA)
      .replaceAll(/"topicId":"[^"]+"/g, 'ID')
      .split(' ')
      .toSpliced(1, 1),
  ).toEqual([
    '["partitions","in"]={ID,"stores":["counts"],"taskCount":1,"counts":[1],"hasGrown":false}',
    '["release"]={"storeNames":["counts"],"inputs":["in"],"confirmations":[]}',
    '["started","in",0]={ID}',
    '["committed","in",0]={ID}',
  ])
  const [, { key, value }] = fixture.cluster.read(METADATA)
  expect([String(key), JSON.parse(String(value))]).toMatchObject([
    '["store","counts"]',
    {
      name: 'counts',
      isGlobal: false,
      inputs: ['in'],
      upstreamInputs: ['in'],
      processors: ['work'],
      description: {
        kind: 'keyValue',
        values: 'plain',
        persistent: true,
        role: 'task',
        topic: CHANGELOG,
        keySerde: { name: 'string' },
        valueSerde: { name: 'string' },
      },
    },
  ])
})
