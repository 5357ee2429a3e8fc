import { describe, expect, test } from 'vitest'
import { buildCopyTopology, buildCountTopology, EXACTLY_ONCE, GUARANTEES, RuntimeFixture } from '../fixture.ts'
import { InstanceGroup, stallStandbys } from './instance-group.ts'

describe.each(GUARANTEES)('%s, with one standby', (processingGuarantee) => {
  test('scaling, restarts and a crash restore no active task from offset 0', async () => {
    const group = new InstanceGroup(6, { processingGuarantee })
    await group.addInstances('a')
    await group.processRound()
    await group.addInstances('b')
    expect(group.formatTaskCounts()).toBe('3+3 3+3')
    await group.addInstances('c')
    expect(group.formatTaskCounts()).toBe('2+2 2+2 2+2')
    for (const disk of ['a', 'b', 'c']) {
      await group.stop(disk)
      await group.processRound()
      await group.addInstances(disk)
      expect(group.formatTaskCounts()).toBe('2+2 2+2 2+2')
    }
    await group.crash('a')
    await group.processRound()
    await group.fixture.clock.advance(31_000)
    expect(group.formatTaskCounts()).toBe('3+3 3+3')
    await group.stop('b')
    await group.expectExactCounts()
    expect([group.formatTaskCounts(), group.fullRestoreCount]).toEqual(['6+0', 0])
  })
})

describe('a warm-up', () => {
  test('leaves the task with its owner, and builds at most maxWarmupReplicas replicas', async () => {
    const group = new InstanceGroup(8, { numStandbyReplicas: 0, maxWarmupReplicas: 2 })
    await group.addInstances('a')
    await group.processRound()
    const { ports, resume } = stallStandbys(group.fixture)
    const newInstance = await group.start('b', { ports })
    await group.fixture.clock.advance(12_000)
    await group.processRound()
    expect([group.formatTaskCounts(), newInstance.streams.health().ready]).toEqual(['8+0 0+2', false])
    resume()
    await group.fixture.clock.runUntil(() => {
      expect(group.getStandbyIds('b').length).toBeLessThanOrEqual(2)
      return group.formatTaskCounts() === '4+0 4+0'
    })
    await group.waitUntilStable()
    await group.expectExactCounts()
    expect([group.fullRestoreCount, newInstance.restoredRecords]).toEqual([0, 0])
  })

  test('is not needed without state', async () => {
    const group = new InstanceGroup(12, { numStandbyReplicas: 0, maxWarmupReplicas: 1 }, buildCopyTopology)
    await group.addInstances('a')
    await group.start('b')
    await group.fixture.clock.advance(1000)
    expect(group.formatTaskCounts()).toBe('6+0 6+0')
    await group.stop('a')
    await group.fixture.clock.advance(500)
    expect(group.formatTaskCounts()).toBe('12+0')
  })
})

describe('without standbys', () => {
  async function startThreeInstances() {
    const settings = { numStandbyReplicas: 0, restartGraceMs: 8000, stateCleanupDelayMs: 400 }
    const group = new InstanceGroup(6, { ...EXACTLY_ONCE, ...settings })
    await group.addInstances('a', 'b', 'c')
    await group.processRound()
    return group
  }

  test('a restarted instance gets the tasks whose files it has', async () => {
    const group = await startThreeInstances()
    for (const disk of ['a', 'b', 'c']) {
      const tasks = group.getTaskIds(disk)
      await group.stop(disk)
      group.sendRound()
      await group.fixture.clock.advance(2000)
      await group.addInstances(disk)
      expect([group.getTaskIds(disk), group.formatTaskCounts()]).toEqual([tasks, '2+0 2+0 2+0'])
    }
    await group.expectExactCounts()
    expect(group.fullRestoreCount).toBe(0)
  })

  test('so does each, when all start again', async () => {
    const group = await startThreeInstances()
    const tasks = ['a', 'b', 'c'].map((disk) => group.getTaskIds(disk))
    for (const { streams } of group.apps.values()) void streams.close()
    for (const disk of ['a', 'b', 'c']) await group.stop(disk)
    for (const disk of ['c', 'b', 'a']) await group.addInstances(disk)
    await group.expectExactCounts()
    expect([['a', 'b', 'c'].map((disk) => group.getTaskIds(disk)), group.fullRestoreCount]).toEqual([tasks, 0])
  })

  test.each([
    ['after restartGraceMs', {}, 7000],
    ['at once if it has left permanently', { leaveGroup: true }, 0],
  ])('the others restore its tasks %s', async (_, options, waitMs) => {
    const group = await startThreeInstances()
    await group.stop('c', options)
    await group.fixture.clock.advance(waitMs)
    if (waitMs > 0) expect(group.formatTaskCounts()).toBe('2+0 2+0')
    await group.fixture.clock.advance(2000)
    expect(group.formatTaskCounts()).toBe('3+0 3+0')
    await group.expectExactCounts()
  })
})

test('a standby is in another zone than its task', async () => {
  const group = new InstanceGroup(8, {})
  await group.start('a1', { zone: 'a' })
  await group.start('a2', { zone: 'a' })
  await group.waitUntilStable()
  await group.processRound()
  await group.start('b1', { zone: 'b' })
  await group.start('b2', { zone: 'b' })
  await group.waitUntilStable()
  const listZoneTasks = (zone, methodName) => [1, 2].flatMap((n) => group[methodName](`${zone}${n}`)).sort()
  expect([listZoneTasks('a', 'getStandbyIds'), listZoneTasks('b', 'getStandbyIds')]).toEqual([
    listZoneTasks('b', 'getTaskIds'),
    listZoneTasks('a', 'getTaskIds'),
  ])
  expect(group.formatTaskCounts()).toBe('2+2 2+2 2+2 2+2')
})

test('an evicted instance comes back as a standby', async () => {
  const group = new InstanceGroup(4, EXACTLY_ONCE)
  await group.addInstances('a', 'b')
  await group.processRound()
  const { connection } = group.apps.get('a')
  connection.isolate()
  await group.processRound()
  connection.heal()
  await group.fixture.clock.advance(3000)
  await group.waitUntilStable()
  await group.expectExactCounts()
  expect([group.formatTaskCounts(), group.fullRestoreCount]).toEqual(['2+2 2+2', 0])
})

test('tasks keep their owners if the status topic contains invalid records, or cannot be written', async () => {
  const group = new InstanceGroup(4, EXACTLY_ONCE)
  await group.addInstances('a', 'b')
  const invalidValues = ['', 'null', '{"copies":[null],"empty":[],"replicas":1,"warmups":1}', '{"copies":7}', null]
  group.fixture.cluster.produce(
    'app-placement-status',
    invalidValues.map((value) => ({ key: 'x', value })),
  )
  await group.processRound()
  for (const { connection } of group.apps.values()) {
    connection.inject({ at: 'writer.send', topic: 'app-placement-status', effect: 'fatal', times: 1e9 })
  }
  await group.fixture.clock.advance(40_000)
  await group.processRound()
  await group.stop('a')
  await group.expectExactCounts()
  expect(group.apps.get('b').findLogs(/Could not write this instance's status/).length).toBeGreaterThan(0)
})

test('the claims of an evicted member that keeps publishing its status expire', async () => {
  const group = new InstanceGroup(4, { ...EXACTLY_ONCE, numStandbyReplicas: 0, restartGraceMs: 1000 })
  await group.addInstances('a', 'b')
  await group.processRound()
  await group.crash('a')
  const claims = { sequence: 1, slots: [0, 1, 2, 3] }
  const value = JSON.stringify({ replicas: 1, warmups: 2, copies: [], empty: [], claims })
  for (let elapsedMs = 0; elapsedMs < 20_000; elapsedMs += 100) {
    group.fixture.cluster.produce('app-placement-status', [{ key: 'evicted', value }])
    await group.fixture.clock.advance(100)
  }
  expect(group.formatTaskCounts()).toBe('4+0')
  await group.expectExactCounts()
})

test('instances that start together open only the stores of their own tasks', async () => {
  const fixture = new RuntimeFixture(8)
  const apps = Array.from({ length: 4 }, () => fixture.create(buildCountTopology(), { numStandbyReplicas: 1 }))
  await fixture.clock.run(Promise.all(apps.map(({ streams }) => streams.start())))
  await fixture.clock.runUntil(() => apps.every(({ streams }) => streams.health().ready))
  const opened = apps.map((app) => new Set(app.findLogs(/Standing by/).flatMap(({ tasks }) => tasks)).size)
  expect(opened).toEqual([4, 4, 4, 4])
})

describe('slot topics', () => {
  const listPlacementTopics = (fixture) =>
    [...fixture.cluster.topics().keys()].filter((name) => name.includes('placement'))

  test('do not exist, and no client is opened for them, unless numStandbyReplicas is set', async () => {
    const fixture = new RuntimeFixture(2)
    const ports = fixture.cluster.connect()
    const opened = ['reader.open', 'writer.open'].map((at) => ports.inject({ at, effect() {}, times: 99 }))
    await fixture.run(buildCountTopology(), { ports, zone: 'a', maxWarmupReplicas: 1 })
    // Two writers record the partition counts and the stores in the metadata topic, and one reader tests its ACL.
    expect([listPlacementTopics(fixture), opened.map(({ hits }) => hits)]).toEqual([[], [3, 3]])
  })

  test('are capped, with equal shares of the partitions', async () => {
    const group = new InstanceGroup(100, {}, buildCopyTopology)
    await group.addInstances('a', 'b')
    expect([listPlacementTopics(group.fixture).length, group.formatTaskCounts()]).toEqual([1 + 50, '50+0 50+0'])
  })

  test('stay as many when a topic grows, and one more topic adds some', async () => {
    const group = new InstanceGroup(2, { metadataRefreshMs: 1000 }, buildCopyTopology)
    await group.addInstances('a', 'b', 'c', 'd')
    group.fixture.cluster.growTopic('in', 4)
    await group.waitUntilStable()
    expect(group.formatTaskCounts().split(' ').sort()).toEqual(['0+0', '0+0', '2+0', '2+0'])
    group.fixture.cluster.createTopic('app-placement-seat-3')
    await group.waitUntilStable(4000)
    expect(group.formatTaskCounts()).toBe('1+0 1+0 1+0 1+0')
  })
})

test.each([
  ['on', undefined, 1, '2+2 2+2'],
  ['off', 1, undefined, '2+0 2+0'],
  ['up', 0, 1, '2+2 2+2'],
])('a rolling deploy turns standbys %s, and loses nothing', async (_, before, after, expectedTaskCounts) => {
  const group = new InstanceGroup(4, EXACTLY_ONCE)
  for (const disk of ['a', 'b']) await group.start(disk, { numStandbyReplicas: before })
  await group.waitUntilStable()
  for (const disk of ['a', 'b']) {
    await group.processRound()
    await group.stop(disk)
    await group.start(disk, { numStandbyReplicas: after })
    await group.waitUntilStable()
  }
  await group.expectExactCounts()
  expect(group.formatTaskCounts()).toBe(expectedTaskCounts)
})

test('an instance is not ready while every task waits for its owner to come back', async () => {
  const group = new InstanceGroup(2, { restartGraceMs: 20_000 })
  await group.addInstances('a')
  await group.processRound()
  await group.stop('a')
  const app = await group.start('new')
  await group.fixture.clock.runUntil(() => app.streams.health().ready)
  expect(app.getRunningTaskIds()).toHaveLength(2)
})

test('an instance starts with ACLs that name each topic, and omits settings that topicConfig removes', async () => {
  const fixture = new RuntimeFixture(2)
  const ports = fixture.cluster.connect()
  const openAdmin = ports.admin.bind(ports)
  const describedTopics = new Set<string>()
  ports.admin = async (options) => {
    const admin = await openAdmin(options)
    const describeTopics = admin.describeTopics.bind(admin)
    admin.describeTopics = (names) => {
      for (const name of names) describedTopics.add(name)
      return describeTopics(names)
    }
    return admin
  }
  await fixture.run(buildCountTopology(), { numStandbyReplicas: 1, topicConfig: { 'segment.ms': null }, ports })
  const topics = fixture.cluster.topics()
  expect([...describedTopics].filter((name) => !topics.has(name))).toEqual([])
  expect(topics.get('app-placement-status').config).not.toHaveProperty(['segment.ms'])
  expect(topics.get('app-placement-status').config).toHaveProperty(['cleanup.policy'], 'compact,delete')
})

test('the tasks start even if no status can be written', async () => {
  const fixture = new RuntimeFixture(2)
  const app = fixture.create(buildCountTopology(), { numStandbyReplicas: 1 })
  app.connection.inject({ at: 'writer.send', topic: 'app-placement-status', effect: 'retriable', times: Infinity })
  await app.start()
  await fixture.process('a')
  expect(fixture.read()).toBe('a=1')
})
