import { Topology } from 'millrace'
import { describe, expect, test } from 'vitest'
import { countRecord, createProcessor, createTextStore, EXACTLY_ONCE, GUARANTEES, RuntimeFixture } from '../fixture.ts'

/** Builds one sub-topology per topic, with that topic's stores. It counts into the first store. */
function buildSubtopologies(storesByTopic) {
  const topology = new Topology()
  for (const [topic, names] of Object.entries(storesByTopic)) {
    const supplier = createProcessor((record, context) =>
      names[0] ? countRecord(record, context, names[0]) : undefined,
    )
    topology
      .addSource(topic, topic)
      .addProcessor({ name: `${topic}-work`, supplier, parents: [topic], stores: names.map(createTextStore) })
      .addSink(`${topic}-sink`, 'out', `${topic}-work`)
  }
  return topology
}

function createFixture(partitions, secondTopicPartitions) {
  const fixture = new RuntimeFixture(partitions)
  fixture.cluster.createTopic('more', { partitions: secondTopicPartitions })
  return fixture
}

const countTasks = (apps, subtopology) =>
  apps.map((app) => app.getRunningTaskIds().filter((id) => id.startsWith(`${subtopology}_`)).length).sort()

describe('task counts', () => {
  test('are even in every sub-topology whose partition counts are equal, and need no assignment topic', async () => {
    const fixture = createFixture(8, 8)
    const apps = []
    for (const expected of [[8], [4, 4], [2, 3, 3], [2, 2, 2, 2]]) {
      apps.push(await fixture.run(buildSubtopologies({ more: [], in: [] })))
      await fixture.clock.advance(2000)
      expect([countTasks(apps, 0), countTasks(apps, 1)]).toEqual([expected, expected])
    }
    expect([...fixture.cluster.topics().keys()].sort()).toEqual(['app-millrace-metadata', 'in', 'more', 'out'])
  })

  test("with the unit 'task', more instances work than there are partitions", async () => {
    const fixture = createFixture(1, 1)
    const run = () => fixture.run(buildSubtopologies({ in: [], more: [] }), { assignmentUnit: 'task' })
    const apps = [await run(), await run()]
    await fixture.clock.runUntil(() => apps.every((app) => app.getRunningTaskIds().length === 1))
  })

  test('every instance names the owner of every task, whatever its own unit', async () => {
    const fixture = createFixture(2, 2)
    await fixture.run(buildSubtopologies({ in: [], more: [] }))
    const waiting = fixture.create(buildSubtopologies({ in: [], more: [] }), { assignmentUnit: 'task' })
    await waiting.start()
    await waiting.waitForState('WAITING')
    const [{ tasks }] = await fixture.clock.run(waiting.streams.metadataForAllStreamsClients())
    expect(tasks).toEqual(['0_0', '0_1', '1_0', '1_1'])
  })
})

describe('a topic that grows', () => {
  test.each(GUARANTEES)('%s: changes the map, and two maps never run together', async (processingGuarantee) => {
    const fixture = createFixture(2, 2)
    const run = (metadataRefreshMs) =>
      fixture.run(buildSubtopologies({ more: ['counts'], in: [] }), { processingGuarantee, metadataRefreshMs })
    const apps = [await run(1000), await run(1_000_000)]
    await fixture.clock.advance(2000)
    fixture.cluster.growTopic('in', 4)
    let sent = 0
    for (; sent < 400; sent++) {
      fixture.send(`k${sent % 2}`, 'more', sent % 2)
      await fixture.clock.advance(20)
      const running = apps.flatMap((app) => app.getRunningTaskIds())
      expect(running.length).toBe(new Set(running).size)
    }
    await fixture.waitUntilCaughtUp(['more'])
    expect(apps.flatMap((app) => app.getRunningTaskIds()).length).toBe(6)
    expect(apps.map((app) => app.findLogs(/rejoining the group/).length)).toEqual([1, 1])
    expect(new Set(fixture.read().split(' ')).size).toBe(sent)
    expect(fixture.read().split(' ').length).toBe(sent)
  })

  test('causes no pause if the counts are equal again by the time that they are read', async () => {
    const fixture = createFixture(1, 1)
    const app = await fixture.run(buildSubtopologies({ in: [], more: [] }))
    for (const topic of ['in', 'more']) fixture.cluster.growTopic(topic, 2)
    await fixture.clock.runUntil(() => app.getRunningTaskIds().length === 4)
    expect(app.findLogs(/Running a task/).length).toBe(4)
  })
})

describe('a rolling deploy', () => {
  /** Replaces four instances in sequence. Returns the maximum task count, and whether any was in state WAITING. */
  async function runRollingDeploy(before, after) {
    const fixture = createFixture(12, 12)
    const apps = []
    for (let i = 0; i < 4; i++) apps.push(await fixture.run(buildSubtopologies(before), EXACTLY_ONCE))
    let [maxTaskCount, waited] = [0, false]
    for (const [i, old] of [...apps].entries()) {
      await fixture.process('a')
      await old.close()
      apps[i] = fixture.create(buildSubtopologies(after), EXACTLY_ONCE)
      await apps[i].start()
      await fixture.clock.advance(5000)
      maxTaskCount = Math.max(maxTaskCount, ...apps.map((app) => app.getRunningTaskIds().length))
      waited ||= apps[i].streams.state() === 'WAITING'
    }
    await fixture.process('a')
    expect(fixture.read()).toBe('a=1 a=2 a=3 a=4 a=5')
    return { maxTaskCount, waited }
  }

  test.each([
    ['adds a store', { in: ['counts'], more: [] }, { in: ['counts', 'extra'], more: ['other'] }],
    ['removes one', { in: ['counts'], more: ['extra'] }, { more: [], in: ['counts'] }],
  ])('that %s keeps the task counts even', async (_, before, after) => {
    expect(await runRollingDeploy(before, after)).toEqual({ maxTaskCount: 6, waited: false })
  })

  test('that moves a store to another sub-topology waits for the last old instance', async () => {
    const [before, after] = [
      { in: ['counts', 'extra'], more: [] },
      { in: ['counts'], more: ['extra'] },
    ]
    expect(await runRollingDeploy(before, after)).toEqual({ maxTaskCount: 24, waited: true })
  })
})

test('an instance waits outside the group until a member of release 0.1.0 has left', async () => {
  const fixture = createFixture(2, 2)
  const topology = buildSubtopologies({ in: ['counts'] })
  const clientId = `app~${topology.describe().fingerprint}~`
  const options = { clientId, groupId: 'app', sessionTimeoutMs: 9000, maxPollIntervalMs: 9000, requestTimeoutMs: 9000 }
  const oldMember = await fixture.clock.run(fixture.cluster.connect().membership(options))
  oldMember.subscribe(['in'], { assigned() {}, revoked() {}, lost() {}, failed() {} })
  await fixture.clock.advance(100)
  const app = fixture.create(topology)
  await app.start()
  await fixture.clock.advance(3000)
  expect([app.streams.state(), app.getRunningTaskIds()]).toEqual(['WAITING', []])
  await fixture.clock.run(oldMember.close({ leaveGroup: true }))
  await fixture.clock.runUntil(() => app.getRunningTaskIds().length === 2)
})
