import { Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { expect, test } from 'vitest'
import {
  AT_LEAST_ONCE,
  buildCountTopology,
  countRecord,
  createProcessor,
  createTextStore,
  EXACTLY_ONCE,
  RuntimeFixture,
} from '../fixture.ts'

test('an instance is ready once it has its tasks, and stays so through rebalances', async () => {
  const fixture = new RuntimeFixture(4, { latencyMs: 20 })
  const first = await fixture.run(buildCountTopology())
  await fixture.process('a b c d e f')
  await fixture.clock.runUntil(() => first.streams.health().ready)
  const second = fixture.create(buildCountTopology())
  await second.start()
  const observedStates = new Set()
  for (let step = 0; step < 500; step++) {
    await fixture.clock.advance(10)
    observedStates.add(
      `${first.streams.health().ready} ${second.streams.health().ready && second.getRunningTaskIds().length}`,
    )
  }
  expect([...observedStates]).toEqual(['true false', 'true 2'])
})

test('a spare instance is ready without a task', async () => {
  const fixture = new RuntimeFixture()
  await fixture.run(buildCountTopology())
  const spare = await fixture.run(buildCountTopology())
  await fixture.clock.runUntil(() => spare.streams.health().ready)
  expect(spare.getRunningTaskIds()).toEqual([])
})

test('a failing task is named with its record, and leaves the instance ready', async () => {
  const fixture = new RuntimeFixture(2)
  let isBroken = true
  fixture.send('bad', 'in', 1)
  const app = fixture.create(
    buildCountTopology(() => {
      if (isBroken) throw new Error('No good')
    }),
  )
  app.streams.setUncaughtExceptionHandler(() => 'restart_task')
  await app.start()
  await fixture.clock.advance(10_000)
  const failure = {
    code: 'PROCESSING_FAILED',
    message: expect.stringMatching(/A processor failed: Error/),
    record: { topic: 'in', partition: 1, offset: 0 },
  }
  expect(app.streams.health()).toMatchObject({
    state: 'RUNNING',
    ready: true,
    failingTasks: [{ id: '0_1', ...failure }],
  })
  expect(app.streams.metrics().tasks).toMatchObject([
    { state: 'running', failure: undefined },
    { state: 'failed', failure },
  ])
  isBroken = false
  await fixture.waitUntilCaughtUp()
  expect(app.streams.health()).toEqual({ state: 'RUNNING', live: true, ready: true })
})

test('a stuck work loop is not live', async () => {
  const fixture = new RuntimeFixture()
  const ports = fixture.cluster.connect()
  const open = ports.writer.bind(ports)
  const writers = []
  ports.writer = async (options) => writers[writers.push(await open(options)) - 1]
  const app = await fixture.run(buildCountTopology(), { ports, maxPollIntervalMs: 60_000 })
  writers[0].flush = () => new Promise(() => {})
  fixture.send('a')
  await fixture.clock.advance(59_000)
  expect(app.streams.health().live).toBe(true)
  await fixture.clock.advance(2000)
  expect(app.streams.health()).toMatchObject({ live: false, ready: false })
})

test('a long interval and a long outage are not a stuck loop', async () => {
  const fixture = new RuntimeFixture()
  const idle = await fixture.run(buildCountTopology(), {
    ...AT_LEAST_ONCE,
    applicationId: 'idle',
    commitIntervalMs: 3_600_000,
  })
  const app = await fixture.run(buildCountTopology(), EXACTLY_ONCE)
  app.connection.inject({ at: 'writer.commitTransaction', effect: 'isolate' })
  fixture.send('a')
  await fixture.clock.advance(900_000)
  expect([idle.streams.health().live, app.streams.health().live]).toEqual([true, true])
  app.connection.heal()
})

test('a waiting instance reports the owner of a key', async () => {
  const fixture = new RuntimeFixture()
  for (const topic of ['x', 'y']) fixture.cluster.createTopic(topic)
  const buildCountingTopology = () =>
    new Topology().addSource('source', 'in').addProcessor({
      name: 'work',
      supplier: createProcessor(countRecord),
      parents: ['source'],
      stores: [createTextStore()],
    })
  const separateSourcesTopology = buildCountingTopology()
    .addSource('x', 'x')
    .addSink('xs', 'out', 'x')
    .addSource('y', 'y')
    .addSink('ys', 'out', 'y')
  await fixture.run(separateSourcesTopology, { applicationServer: 'old:1' })
  const next = fixture.create(buildCountingTopology().addSource('both', 'x', 'y').addSink('sink', 'out', 'both'), {
    applicationServer: 'new:1',
  })
  await next.start()
  await next.waitForState('WAITING')
  const owner = await fixture.clock.run(next.streams.queryMetadataForKey('counts', 'k', Serdes.string))
  expect(owner).toMatchObject({ activeHost: { host: 'old', port: 1 }, isLocal: false })
})
