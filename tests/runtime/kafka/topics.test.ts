import { Topology } from 'millrace'
import { describe, expect, test } from 'vitest'
import {
  buildCopyTopology,
  buildCountTopology,
  CHANGELOG,
  countRecord,
  createProcessor,
  createTextStore,
  EXACTLY_ONCE,
  GUARANTEES,
  RuntimeFixture,
} from '../fixture.ts'

const buildSourceTopology = (source) =>
  new Topology().addSource({ name: 'source', ...source }).addSink('sink', 'out', 'source')

describe('offset resets', () => {
  function createFixtureWithHistory() {
    const fixture = new RuntimeFixture()
    const createAgedRecord = (key, ageMs) => ({ key, value: '', timestamp: fixture.clock.now() - ageMs })
    fixture.cluster.produce('in', [createAgedRecord('old', 100_000), createAgedRecord('recent', 1000)])
    return fixture
  }

  test.each([
    [undefined, undefined, 'old recent new'],
    ['latest', undefined, 'new'],
    [undefined, 'latest', 'new'],
    ['earliest', 'latest', 'old recent new'],
    [{ byDurationMs: 60_000 }, undefined, 'recent new'],
    [{ byDurationMs: 1 }, undefined, 'new'],
  ])('offsetReset is %j on the source and %j in the config', async (offsetReset, fallback, expected) => {
    const fixture = createFixtureWithHistory()
    await fixture.run(buildSourceTopology({ topics: ['in'], offsetReset }), { offsetReset: fallback })
    await fixture.process('new')
    expect(fixture.read()).toBe(expected)
  })

  test("'none' stops the instance", async () => {
    const app = createFixtureWithHistory().create(buildCopyTopology(), { offsetReset: 'none' })
    await app.start()
    expect(await app.waitForFailure()).toMatchObject({ code: 'NO_VALID_OFFSET', topic: 'in', partition: 0 })
  })

  test("'latest' skips nothing after an abort, nor after a restart before the first record", async () => {
    const fixture = createFixtureWithHistory()
    const settings = { ...EXACTLY_ONCE, offsetReset: 'latest' }
    const app = await fixture.run(buildCopyTopology(), settings)
    app.connection.inject({ at: 'writer.commitTransaction', effect: 'abortable' })
    await fixture.process('a')
    fixture.cluster.growTopic('in', 2)
    await fixture.clock.runUntil(() => app.getRunningTaskIds().length === 2)
    await app.close()
    fixture.send('b', 'in', 1)
    await fixture.run(buildCopyTopology(), settings)
    await fixture.waitUntilCaughtUp()
    expect(fixture.read()).toBe('a b')
  })

  test.each(GUARANTEES)('%s: a position that retention has deleted is reset on request', async (guarantee) => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildCopyTopology(), { processingGuarantee: guarantee, lostOffsetPolicy: 'reset' })
    await fixture.process('a')
    fixture.send('lost kept')
    fixture.cluster.deleteRecords('in', 0, 2)
    await fixture.waitUntilCaughtUp()
    expect(fixture.read()).toBe('a kept')
    expect(app.findLogs(/may be missed/)).toMatchObject([{ committedOffset: 1, logStart: 2 }])
  })
})

describe('sources and sinks', () => {
  test.each(GUARANTEES)('%s: a pattern tracks topics as they are created and deleted', async (processingGuarantee) => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildSourceTopology({ topics: /orders-\w+/ }), {
      processingGuarantee,
      metadataRefreshMs: 1000,
    })
    for (const [index, topic] of ['orders-eu', 'orders-us', 'old-orders-eu'].entries()) {
      fixture.cluster.createTopic(topic, { partitions: index + 1 })
      fixture.send(topic, topic, index)
      await fixture.clock.advance(2000)
    }
    fixture.cluster.deleteTopic('orders-eu')
    await fixture.clock.advance(2000)
    fixture.send('last', 'orders-us', 0)
    await fixture.waitUntilCaughtUp(['orders-us'])
    expect([fixture.read(), app.streams.state()]).toEqual(['orders-eu orders-us last', 'RUNNING'])
  })

  test('a backlog on two inputs is taken in the order of its timestamps', async () => {
    const fixture = new RuntimeFixture(1, { maxPollRecords: 2 })
    fixture.cluster.createTopic('table')
    const createRecords = (...times) => times.map((timestamp) => ({ key: `${timestamp}`, value: '', timestamp }))
    fixture.cluster.produce('in', createRecords(6, 8))
    fixture.cluster.produce('table', createRecords(1, 2, 3, 4, 5, 7))
    await fixture.run(buildSourceTopology({ topics: ['in', 'table'] }))
    await fixture.waitUntilCaughtUp(['in', 'table'])
    expect(fixture.read()).toBe('1 2 3 4 5 6 7 8')
  })

  test('a sink can choose its topic, and one that does not exist is an error', async () => {
    const fixture = new RuntimeFixture()
    const topology = new Topology().addSource('source', 'in')
    const app = await fixture.run(topology.addSink({ name: 'sink', topic: ({ value }) => value, parents: ['source'] }))
    fixture.cluster.createTopic('wide', { partitions: 10 })
    await fixture.process('wu=wide a=out')
    expect([fixture.cluster.read('wide'), fixture.read()]).toMatchObject([[{ partition: 0 }], 'a=out'])
    fixture.send('a=nowhere')
    expect(await app.waitForFailure()).toMatchObject({ message: expect.stringMatching(/does not exist.*nowhere/) })
    expect(fixture.getCommittedOffset()).toBe(2)
  })

  test.each(['in', 'out'])('a missing topic "%s" fails the start', async (topic) => {
    const fixture = new RuntimeFixture()
    fixture.cluster.deleteTopic(topic)
    await expect(fixture.create(buildCopyTopology()).start()).rejects.toMatchObject({ code: 'MISSING_TOPIC', topic })
  })

  test('sources that must be co-partitioned, and are not, fail the start', async () => {
    const fixture = new RuntimeFixture(2)
    fixture.cluster.createTopic('other', { partitions: 3 })
    const topology = buildCopyTopology().addSource('second', 'other').addSink('both', 'out', 'source', 'second')
    const app = fixture.create(topology.requireCopartitioned('source', 'second'))
    await expect(app.start()).rejects.toMatchObject({ code: 'NOT_COPARTITIONED' })
  })
})

describe('internal topics', () => {
  const REPARTITION = 'app-byValue-repartition'
  const swap = createProcessor((record, context) => context.forward(record.withKey(record.value)))
  const buildRepartitionTopology = (partitionCount) =>
    new Topology()
      .addSource('source', 'in')
      .addProcessor('swap', swap, 'source')
      .addRepartition({ name: 'byValue', parents: ['swap'], partitionCount })
      .addProcessor({
        name: 'work',
        supplier: createProcessor(countRecord),
        parents: ['byValue'],
        stores: [createTextStore()],
      })

  test.each([
    [undefined, 3],
    [2, 2],
  ])('a repartition with the count %s brings equal keys together', async (declared, partitions) => {
    const fixture = new RuntimeFixture(3)
    const app = await fixture.run(buildRepartitionTopology(declared), { topicConfig: { 'min.insync.replicas': '2' } })
    for (const partition of [0, 1, 2]) await fixture.process('k=same', partition)
    expect(app.getEntries()).toEqual({ same: '3' })
    expect(Object.fromEntries(fixture.cluster.topics())).toMatchObject({
      [REPARTITION]: { partitions, config: { 'cleanup.policy': 'delete', 'retention.ms': '-1' } },
      [CHANGELOG]: { partitions, config: { 'cleanup.policy': 'compact', 'min.insync.replicas': '2' } },
    })
  })

  test('null in topicConfig leaves a setting out', async () => {
    const fixture = new RuntimeFixture()
    await fixture.run(buildRepartitionTopology(), {
      topicConfig: {
        'segment.bytes': null,
        'message.timestamp.type': null,
        'retention.bytes': null,
        'delete.retention.ms': null,
      },
    })
    const topics = fixture.cluster.topics()
    expect(topics.get(REPARTITION).config).toEqual({ 'cleanup.policy': 'delete', 'retention.ms': '-1' })
    expect(topics.get(CHANGELOG).config).toEqual({ 'cleanup.policy': 'compact' })
  })

  test('a repartition topic keeps the count that it was created with', async () => {
    const fixture = new RuntimeFixture(3)
    fixture.cluster.createTopic(REPARTITION, { partitions: 2 })
    const app = await fixture.run(buildRepartitionTopology())
    for (const partition of [0, 1, 2]) await fixture.process('k=same', partition)
    expect(app.getEntries()).toEqual({ same: '3' })
    expect(fixture.cluster.topics().get(CHANGELOG).partitions).toBe(2)
  })

  test('a repartition takes the count of the topic that it is co-partitioned with', async () => {
    const fixture = new RuntimeFixture(3)
    fixture.cluster.createTopic('other', { partitions: 5 })
    const topology = buildRepartitionTopology().addSource('second', 'other').addSink('both', 'out', 'byValue', 'second')
    await fixture.run(topology.requireCopartitioned('byValue', 'second'))
    expect(fixture.cluster.topics().get(REPARTITION).partitions).toBe(5)
  })

  test.each(GUARANTEES)('%s: a repartition topic is purged up to its committed offset', async (processingGuarantee) => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildRepartitionTopology(), { processingGuarantee })
    await fixture.process('k=a')
    app.streams.pause()
    fixture.send('unread', REPARTITION)
    await fixture.clock.advance(60_000)
    expect([fixture.read(REPARTITION), fixture.read('in')]).toEqual(['unread', 'k=a'])
  })

  test('a changelog with the wrong count fails the start', async () => {
    const fixture = new RuntimeFixture(2)
    fixture.cluster.createTopic(CHANGELOG, { partitions: 3 })
    const start = fixture.create(buildCountTopology()).start()
    await expect(start).rejects.toMatchObject({ code: 'INTERNAL_TOPIC_MISMATCH', topic: CHANGELOG })
  })
})

test('a task continues when a topic is created and deleted during one slow call', async () => {
  const fixture = new RuntimeFixture()
  const slow = createProcessor(async (record, context) => {
    await new Promise((resolve) => fixture.clock.setTimer(resolve, 5000))
    context.forward(record)
  })
  const topology = new Topology()
    .addSource('source', /in.*/)
    .addProcessor('slow', slow, 'source')
    .addSink('sink', 'out', 'slow')
  await fixture.run(topology, { metadataRefreshMs: 500 })
  fixture.send('a')
  await fixture.clock.advance(100)
  fixture.cluster.createTopic('in-brief')
  await fixture.clock.advance(1000)
  fixture.cluster.deleteTopic('in-brief')
  await fixture.waitUntilCaughtUp()
  await fixture.process('b')
  expect(fixture.read()).toBe('a b')
})
