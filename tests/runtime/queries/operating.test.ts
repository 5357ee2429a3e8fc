import { PunctuationType, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { describe, expect, test } from 'vitest'
import {
  buildCountTopology,
  buildPipeline,
  CHANGELOG,
  createProcessor,
  EXACTLY_ONCE,
  RuntimeFixture,
} from '../fixture.ts'

const matchErrorCode = (code) => expect.objectContaining({ code })

describe('queries', () => {
  test("store() reads across the instance's partitions, or one, and cannot write", async () => {
    const fixture = new RuntimeFixture(2)
    const app = await fixture.run(buildCountTopology())
    await fixture.process('b b', 0)
    await fixture.process('a', 1)
    expect(app.getEntries()).toEqual({ a: '1', b: '2' })
    expect(['a', 'b'].map((key) => app.streams.store('counts', { partition: 1 }).get(key))).toEqual(['1', null])
    expect(() => app.streams.store('counts').put('a', '9')).toThrow()
    expect(() => app.streams.store('count')).toThrow(matchErrorCode('UNKNOWN_STORE'))
  })

  test('a view fails, rather than return partial results, when a partition is restoring, has moved or is closed', async () => {
    const fixture = new RuntimeFixture(2)
    const app = await fixture.run(buildCountTopology(), EXACTLY_ONCE)
    const view = app.streams.store('counts')
    app.connection.inject({ at: 'writer.commitTransaction', effect: 'abortable' })
    fixture.send('a')
    await app.waitForState('REBALANCING')
    expect(() => view.get('a')).toThrow(matchErrorCode('STORE_RESTORING'))
    await fixture.waitUntilCaughtUp()
    expect(view.get('a')).toBe('1')
    await fixture.run(buildCountTopology(), EXACTLY_ONCE)
    await fixture.clock.runUntil(() => app.getRunningTaskIds().length === 1)
    expect(() => view.get('a')).toThrow(matchErrorCode('STORE_MOVED'))
    await app.close()
    expect(() => view.get('a')).toThrow(matchErrorCode('STORE_NOT_RUNNING'))
  })

  test('query() gives a result and a position, or an error, for each partition', async () => {
    const fixture = new RuntimeFixture(2)
    const app = await fixture.run(buildCountTopology())
    await fixture.process('a a', 0)
    const positionBound = [0, 1].map((partition) => ({ topic: 'in', partition, offset: 2 }))
    const request = { store: 'counts', run: (store) => store.get('a'), partitions: [0, 1, 2], positionBound }
    expect(app.streams.query(request)).toMatchObject([
      { ok: true, partition: 0, result: '2', position: [{ topic: 'in', partition: 0, offset: 2 }] },
      { ok: false, partition: 1, error: { code: 'STORE_BEHIND' } },
      { ok: false, partition: 2, error: { code: 'STORE_MOVED' } },
    ])
  })

  test('every instance reports the owner of each key, also after a rebalance', async () => {
    const fixture = new RuntimeFixture(4)
    const apps = { 1: await fixture.run(buildCountTopology(), { applicationServer: 'one:1' }) }
    apps[2] = await fixture.run(buildCountTopology(), { applicationServer: 'two:2' })
    await fixture.clock.runUntil(() => apps[2].getRunningTaskIds().length === 2)
    await fixture.process('a b c d e f')
    async function findOwnerPorts(queriedApp) {
      const ports = new Set()
      for (const key of 'abcdef') {
        const { activeHost, isLocal } = await fixture.clock.run(
          queriedApp.streams.queryMetadataForKey('counts', key, Serdes.string),
        )
        expect([apps[activeHost.port].getEntries()[key], isLocal]).toEqual(['1', apps[activeHost.port] === queriedApp])
        ports.add(activeHost.port)
      }
      return [...ports].sort()
    }
    for (const app of Object.values(apps)) expect(await findOwnerPorts(app)).toEqual([1, 2])
    expect(await fixture.clock.run(apps[1].streams.metadataForAllStreamsClients())).toMatchObject([
      {
        hostInfo: { host: 'one', port: 1 },
        tasks: expect.arrayContaining(apps[1].getRunningTaskIds()),
        stateStoreNames: ['counts'],
      },
      { hostInfo: { host: 'two', port: 2 }, tasks: expect.arrayContaining(apps[2].getRunningTaskIds()) },
    ])
    const getStorePorts = async () =>
      (await fixture.clock.run(apps[2].streams.streamsMetadataForStore('counts'))).map(({ hostInfo }) => hostInfo.port)
    expect(await getStorePorts()).toEqual([1, 2])
    await apps[1].close()
    await fixture.clock.runUntil(() => apps[2].getRunningTaskIds().length === 4)
    expect(await findOwnerPorts(apps[2])).toEqual([2])
    await fixture.clock.advance(250)
    expect(await getStorePorts()).toEqual([2])
  })
})

test('states and health follow the lifecycle of an instance, which starts once', async () => {
  const app = new RuntimeFixture().create(buildCountTopology())
  const healthHistory = [app.streams.health()]
  app.streams.setStateListener(() => healthHistory.push(app.streams.health()))
  await app.start()
  await app.waitForState('RUNNING')
  await app.close()
  expect(healthHistory.map(({ state, live, ready }) => `${state} ${live} ${ready}`)).toEqual([
    'CREATED true false',
    'REBALANCING true false',
    'RUNNING true true',
    'PENDING_SHUTDOWN true false',
    'NOT_RUNNING false false',
  ])
  await expect(app.start()).rejects.toMatchObject({ code: 'ILLEGAL_STATE' })
})

test('a paused instance keeps its tasks, but neither processes nor punctuates', async () => {
  const fixture = new RuntimeFixture()
  let ticks = 0
  const schedule = (context) => context.schedule(1000, PunctuationType.WALL_CLOCK_TIME, () => void ticks++)
  const app = await fixture.run(buildPipeline(createProcessor((record, context) => context.forward(record), schedule)))
  app.streams.pause()
  fixture.send('a')
  await fixture.clock.advance(60_000)
  expect([fixture.read(), ticks, app.getRunningTaskIds(), app.streams.isPaused()]).toEqual(['', 0, ['0_0'], true])
  app.streams.resume()
  await fixture.waitUntilCaughtUp()
  expect([fixture.read(), ticks]).toEqual(['a', 1])
})

describe('a long restore', () => {
  async function startRestore() {
    const fixture = new RuntimeFixture(1, { maxPollRecords: 4, latencyMs: 3000 })
    fixture.cluster.createTopic(CHANGELOG)
    fixture.send('a b c d e f g h i j k l', CHANGELOG)
    const app = fixture.create(buildCountTopology())
    const events = []
    const eventTimesMs = []
    const names = ['onRestoreStart', 'onBatchRestored', 'onRestoreEnd', 'onRestoreSuspended']
    const createListener = (name) => (progress) => {
      events.push(`${name} ${progress.store} ${progress.offset}/${progress.endOffset}`)
      eventTimesMs.push(fixture.clock.now())
    }
    app.streams.setGlobalStateRestoreListener(Object.fromEntries(names.map((name) => [name, createListener(name)])))
    await app.start()
    return { fixture, app, events, eventTimesMs }
  }

  test('reports to the listener, the log and the metrics', async () => {
    const { fixture, app, events, eventTimesMs } = await startRestore()
    await fixture.clock.runUntil(() => events.length === 2)
    expect(app.streams.metrics().tasks).toMatchObject([{ state: 'restoring', stores: [{ restoreProgress: 1 / 3 }] }])
    await app.waitForState('RUNNING')
    const batches = [4, 8, 12].map((offset) => `onBatchRestored counts ${offset}/12`)
    expect(events).toEqual(['onRestoreStart counts 0/12', ...batches, 'onRestoreEnd counts 12/12'])
    // After two of the three batches, half of the elapsed time remains.
    const secondsLeft = Math.ceil((eventTimesMs[2] - eventTimesMs[0]) / 2 / 1000)
    expect(app.findLogs(/Restoring/)).toContainEqual(
      expect.objectContaining({ application: 'app', task: '0_0', store: 'counts', percentDone: 66, secondsLeft }),
    )
  })

  test('is suspended by close', async () => {
    const { fixture, app, events } = await startRestore()
    await fixture.clock.runUntil(() => events.length === 2)
    await app.close()
    expect(events.at(-1)).toBe('onRestoreSuspended counts 4/12')
  })
})

test('metrics count records, drops, failures, lag, commits and store reads', async () => {
  const fixture = new RuntimeFixture()
  const topology = buildCountTopology(({ key }, context) => {
    if (key === 'odd') context.recordDropped('odd')
    if (key === 'bad') throw new Error('Thrown by the test')
  })
  const app = await fixture.run(topology, { processingErrorHandler: 'continue' })
  await fixture.process('a a odd bad')
  app.streams.pause()
  fixture.send('b c')
  await fixture.clock.advance(50)
  const { tasks, commits } = app.streams.metrics()
  expect(tasks).toMatchObject([{ id: '0_0', inputs: [{ topic: 'in', offset: 4, lag: 2 }] }])
  expect(tasks[0].nodes).toContainEqual({
    name: 'work',
    processed: 4,
    failed: 1,
    processingTimeMs: 0,
    dropped: { odd: 1, processing: 1 },
  })
  const [{ cacheHits, cacheMisses, cacheHitRate }] = tasks[0].stores
  expect([cacheHits + cacheMisses, cacheHitRate]).toEqual([4, cacheHits / 4])
  for (const metricValue of [commits.totalMs, tasks[0].endToEndLatency.maxMs, tasks[0].stores[0].diskBytes]) {
    expect(metricValue).toBeGreaterThan(0)
  }
})

test.each(['continue', 'fail'])('logs report lifecycle events, without record contents (%s)', async (response) => {
  const fixture = new RuntimeFixture()
  const topology = new Topology()
    .addSource({ name: 'source', topics: ['in'], valueDeserializer: Serdes.json() })
    .addSink({ name: 'sink', topic: 'out', parents: ['source'], valueSerializer: Serdes.long })
  const handlers = { deserializationErrorHandler: response, productionErrorHandler: response }
  const app = await fixture.run(topology, { ...handlers, client: { 'sasl.password': 'SECRET' } })
  fixture.send('SECRET=SECRET SECRET="SECRET"')
  await fixture.clock.advance(1000)
  await app.close()
  for (const message of [/assigned/, /Running a task/, /Dropped|because of an error/, /Stopped/]) {
    expect(app.findLogs(message)[0]).toMatchObject({ application: 'app' })
  }
  expect(app.getLogText()).not.toContain('SECRET')
})
