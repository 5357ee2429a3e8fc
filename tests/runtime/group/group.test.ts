import { Topology } from 'millrace'
import { describe, expect, test } from 'vitest'
import { sleep } from '#common'
import {
  buildCopyTopology,
  buildCountTopology,
  countRecord,
  createProcessor,
  createTextStore,
  EXACTLY_ONCE,
  GUARANTEES,
  RuntimeFixture,
} from '../fixture.ts'

const formatTaskCounts = (...apps) => apps.map((app) => app.getRunningTaskIds().length).join()

describe('rebalances', () => {
  test.each(GUARANTEES)('%s: only the tasks that move stop, and they commit first', async (processingGuarantee) => {
    const fixture = new RuntimeFixture(2)
    const settings = { processingGuarantee, commitIntervalMs: 10_000 }
    const first = await fixture.run(buildCountTopology(), settings)
    const sendRecords = () => [0, 1].map((partition) => fixture.send(`k${partition}`, 'in', partition))
    sendRecords()
    await fixture.clock.advance(50)
    const second = await fixture.run(buildCountTopology(), settings)
    await fixture.clock.runUntil(() => formatTaskCounts(first, second) === '1,1')
    sendRecords()
    await fixture.waitUntilCaughtUp()
    expect(fixture.read().split(' ').sort()).toEqual(['k0=1', 'k0=2', 'k1=1', 'k1=2'])
    expect([first.findLogs(/Running a task/).length, second.restoredRecords]).toEqual([2, 1])
  })

  test('a task owns its partition of every source topic', async () => {
    const fixture = new RuntimeFixture(2)
    fixture.cluster.createTopic('more', { partitions: 3 })
    const topology = () => new Topology().addSource('source', 'in', 'more').addSink('sink', 'out', 'source')
    const apps = [await fixture.run(topology()), await fixture.run(topology()), await fixture.run(topology())]
    await fixture.clock.runUntil(() => formatTaskCounts(...apps) === '1,1,1')
    const inputs = apps.map((app) =>
      app.streams.metrics().tasks[0].inputs.map((input) => `${input.topic}${input.partition}`),
    )
    expect(inputs.map(String).sort()).toEqual(['in0,more0', 'in1,more1', 'more2'])
    const assignmentTopics = [...fixture.cluster.topics()].filter(([name]) => name.endsWith('-lead'))
    expect(assignmentTopics).toMatchObject([[expect.stringMatching(/^app-[\da-f]+-lead$/), { partitions: 3 }]])
  })

  test.each(GUARANTEES)('%s: an evicted instance drops its work, and joins again', async (processingGuarantee) => {
    const fixture = new RuntimeFixture()
    const settings = { processingGuarantee, commitIntervalMs: 5000, sessionTimeoutMs: 1000 }
    const evicted = await fixture.run(buildCountTopology(), settings)
    fixture.send('a')
    await fixture.clock.advance(50)
    evicted.connection.isolate()
    const other = await fixture.run(buildCountTopology(), settings)
    await fixture.process('a')
    await other.close()
    evicted.connection.heal()
    await fixture.process('a')
    expect(evicted.getEntries()).toEqual({ a: '3' })
    expect(evicted.findLogs(/evicted/)).toMatchObject([{ tasks: ['0_0'] }])
  })

  test('a call that outlasts the session timeout keeps the group membership', async () => {
    const fixture = new RuntimeFixture()
    const topology = buildCountTopology(() => sleep(fixture.clock, 5000))
    const app = await fixture.run(topology, { sessionTimeoutMs: 1000, maxPollIntervalMs: 2000 })
    await fixture.process('a a')
    expect([fixture.read(), app.findLogs(/assigned/).length]).toEqual(['a=1 a=2', 1])
  })

  test('two replicas with one config and one stateDir take a slot each, and do not fence each other', async () => {
    const fixture = new RuntimeFixture(2)
    const directories = new Set()
    const topology = () => buildCountTopology((_, context) => void directories.add(context.stateDir()))
    const settings = { ...EXACTLY_ONCE, disk: 'shared' }
    const apps = [await fixture.run(topology(), settings), await fixture.run(topology(), settings)]
    await fixture.clock.runUntil(() => formatTaskCounts(...apps) === '1,1')
    for (const partition of [0, 1, 0, 1]) await fixture.process(`k${partition}`, partition)
    expect(fixture.read()).toBe('k0=1 k1=1 k0=2 k1=2')
    expect([...directories].sort()).toEqual([0, 1].map((slot) => `${fixture.directory}/shared/app/${slot}`))
    expect(apps.flatMap((app) => app.findLogs(/Replaced the producer/))).toEqual([])
  })
})

describe.each(GUARANTEES)('static members, %s', (processingGuarantee) => {
  async function startTwoInstances() {
    const fixture = new RuntimeFixture(2)
    const run = (name) => fixture.run(buildCountTopology(), { processingGuarantee, groupInstanceId: name, disk: name })
    const [stable, restarted] = [await run('stable'), await run('restarted')]
    await fixture.clock.runUntil(() => formatTaskCounts(stable, restarted) === '1,1')
    return { fixture, run, stable, restarted }
  }

  test('a quick restart moves nothing', async () => {
    const { fixture, run, stable, restarted } = await startTwoInstances()
    const [tasks, logCount] = [restarted.getRunningTaskIds(), stable.logs.length]
    await restarted.close()
    await fixture.clock.advance(5000)
    expect((await run('restarted')).getRunningTaskIds()).toEqual(tasks)
    expect(stable.logs.slice(logCount)).toEqual([])
  })

  test("the id contains the layout fingerprint, since the broker keeps a static member's first client id", async () => {
    const { fixture } = await startTwoInstances()
    const { fingerprint } = buildCountTopology().describe({ applicationId: 'app' })
    const ids = fixture.cluster.describeGroup('app').members.map(({ instanceId }) => instanceId)
    expect(ids).toEqual([`stable-${fingerprint}`, `restarted-${fingerprint}`])
  })

  test('leaveGroup hands the tasks over at once', async () => {
    const { fixture, stable, restarted } = await startTwoInstances()
    await restarted.close({ leaveGroup: true })
    await fixture.clock.advance(100)
    expect(stable.getRunningTaskIds()).toEqual(['0_0', '0_1'])
  })

  test('an instance whose id another takes stops', async () => {
    const { run, restarted } = await startTwoInstances()
    await run('restarted')
    expect(await restarted.waitForFailure()).toMatchObject({ kind: 'fatal' })
  })

  test('a restart with another applicationServer replaces the address that the broker has retained', async () => {
    const fixture = new RuntimeFixture(2)
    const run = (name, applicationServer) =>
      fixture.run(buildCountTopology(), { processingGuarantee, groupInstanceId: name, disk: name, applicationServer })
    const stable = await run('stable', 'localhost:1')
    await (await run('restarted', 'localhost:2')).close()
    const restarted = await run('restarted', 'localhost:3')
    await fixture.clock.runUntil(() => formatTaskCounts(stable, restarted) === '1,1', { timeoutMs: 5000 })
    const addresses = fixture.cluster.describeGroup('app').members.map(({ clientId }) => clientId.split('~').at(-1))
    expect(addresses).toEqual(['localhost:1', 'localhost:3'])
  })

  test('an evicted member that rejoins does not commit the work of its previous membership', async () => {
    const { fixture, stable, restarted: zombie } = await startTwoInstances()
    const partition = Number(zombie.getRunningTaskIds()[0].at(-1))
    zombie.connection.inject({ at: 'writer.send', effect: () => zombie.connection.isolate({ unaware: true }) })
    await fixture.process('a', partition)
    await stable.close({ leaveGroup: true })
    zombie.connection.heal()
    await fixture.process('a', partition)
    await fixture.process('a', partition)
    expect(zombie.findLogs(/evicted this instance/)).toHaveLength(1)
    if (processingGuarantee === 'exactly_once_v2') expect(fixture.read()).toBe('a=1 a=2 a=3')
  })

  test('exactly-once requires ports that pin the generation', async () => {
    const fixture = new RuntimeFixture()
    const ports = fixture.cluster.connect()
    const openMembership = ports.membership.bind(ports)
    ports.membership = async (options) => Object.assign(await openMembership(options), { pinsGeneration: undefined })
    const app = fixture.create(buildCountTopology(), { processingGuarantee, groupInstanceId: 'pod', ports })
    await app.start()
    if (processingGuarantee === 'at_least_once') return await app.waitForState('RUNNING')
    const message = expect.stringContaining('pinsGeneration')
    expect(await app.waitForFailure()).toMatchObject({ name: 'ConfigError', code: 'INVALID_CONFIG', message })
    expect(fixture.cluster.describeGroup('app').members).toEqual([])
  })
})

test('an instance waits while the group has members of another protocol', async () => {
  const fixture = new RuntimeFixture()
  fixture.cluster.setGroupProtocol('app', 'streams')
  const app = fixture.create(buildCountTopology())
  const starting = app.streams.start()
  await app.waitForState('WAITING')
  expect(app.findLogs(/another protocol/)).toMatchObject([{ otherProtocol: 'streams' }])
  fixture.cluster.setGroupProtocol('app', undefined)
  await app.waitForState('RUNNING')
  await fixture.clock.run(starting)
})

describe('a change of layout', () => {
  const buildMergedTopology = () =>
    new Topology()
      .addSource('source', 'in', 'more')
      .addProcessor({
        name: 'work',
        supplier: createProcessor(countRecord),
        parents: ['source'],
        stores: [createTextStore()],
      })
      .addSink('sink', 'out', 'work')

  test.each([
    ['dynamic', EXACTLY_ONCE],
    ['static', { groupInstanceId: 'pod' }],
  ])('the new version is WAITING and ready until the old one has left (%s members)', async (_, settings) => {
    const fixture = new RuntimeFixture()
    fixture.cluster.createTopic('more')
    const old = await fixture.run(buildCountTopology(), settings)
    const next = fixture.create(buildMergedTopology(), settings)
    await next.start()
    await next.waitForState('WAITING')
    await fixture.process('a')
    expect([next.getRunningTaskIds(), next.streams.health().ready]).toEqual([[], true])
    expect([fixture.cluster.describeGroup('app').members.length, next.findLogs(/another layout/).length]).toEqual([
      1, 1,
    ])
    await old.close()
    fixture.send('a', 'more')
    await fixture.waitUntilCaughtUp(['more'])
    expect(fixture.read()).toBe('a=1 a=2')
  })

  test('two layouts that start at the same moment never work together, and one wins', async () => {
    const fixture = new RuntimeFixture(2)
    fixture.cluster.createTopic('more', { partitions: 2 })
    const apps = [
      fixture.create(buildCountTopology(), EXACTLY_ONCE),
      fixture.create(buildMergedTopology(), EXACTLY_ONCE),
    ]
    // Both instances describe the group before either has joined.
    const isolationFaults = apps.map(({ connection }) =>
      connection.inject({ at: 'membership.open', effect: 'isolate' }),
    )
    for (const app of apps) await app.start()
    await fixture.clock.runUntil(() => isolationFaults.every(({ hits }) => hits === 1))
    for (const app of apps) app.connection.heal()
    await fixture.process('a a')
    await fixture.clock.advance(5000)
    expect(fixture.read()).toBe('a=1 a=2')
    expect(apps.map((app) => app.findLogs(/Running a task/).length).sort()).toEqual([0, 2])
  })

  test('renumbered sub-topologies are the same layout, and keep their files', async () => {
    const fixture = new RuntimeFixture(2)
    fixture.cluster.createTopic('more', { partitions: 2 })
    const addSideSubtopology = (topology) => topology.addSource('side', 'more').addSink('sideSink', 'out', 'side')
    const addMainSubtopology = (topology) =>
      topology.addSource('source', 'in').addProcessor({
        name: 'work',
        supplier: createProcessor(countRecord),
        parents: ['source'],
        stores: [createTextStore()],
      })
    const before = await fixture.run(addSideSubtopology(addMainSubtopology(new Topology())), { disk: 'a' })
    await fixture.process('a')
    await before.close()
    const after = await fixture.run(addMainSubtopology(addSideSubtopology(new Topology())), { disk: 'a' })
    expect([after.getEntries(), after.restoredRecords]).toEqual([{ a: '1' }, 0])
    const other = await fixture.run(addSideSubtopology(addMainSubtopology(new Topology())))
    await fixture.clock.runUntil(() => formatTaskCounts(after, other) === '2,2')
  })
})

describe('a source topic that gains partitions', () => {
  const buildMergedTopology = () => new Topology().addSource('source', 'in', 'more').addSink('sink', 'out', 'source')

  test.each([
    ['one topic', buildCopyTopology],
    ['several topics', buildMergedTopology],
  ])('gets new tasks where there is no state (%s)', async (_, topology) => {
    const fixture = new RuntimeFixture()
    fixture.cluster.createTopic('more')
    const app = await fixture.run(topology())
    fixture.cluster.growTopic('in', 2)
    await fixture.process('a', 1)
    expect([fixture.read(), app.getRunningTaskIds()]).toEqual(['a', ['0_0', '0_1']])
  })

  test('stops a stateful instance and its successor, unless the count is a multiple', async () => {
    const fixture = new RuntimeFixture(2)
    const app = await fixture.run(buildCountTopology())
    await fixture.process('a')
    fixture.cluster.growTopic('in', 3)
    fixture.send('a', 'in', 1)
    expect(await app.waitForFailure()).toMatchObject({ code: 'PARTITIONS_CHANGED', topic: 'in', store: 'counts' })
    const successor = fixture.create(buildCountTopology())
    await successor.start()
    expect(await successor.waitForFailure()).toMatchObject({ code: 'PARTITIONS_CHANGED' })
    expect(fixture.read()).toBe('a=1')
  })
})
