import { Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { describe, expect, test } from 'vitest'
import {
  buildCopyTopology,
  buildPipeline,
  CHANGELOG,
  createProcessor,
  createTextStore,
  RuntimeFixture,
} from '../fixture.ts'
import { buildSumTopology, runUntilCaughtUp, runUntilStopped, sumAndClose } from '../restore/sum-application.ts'

const HOUR_MS = 3_600_000
const EXPIRING = { 'cleanup.policy': 'delete', 'retention.ms': '604800000' }
const UNSAFE = { code: 'UNSAFE_TOPIC_CONFIG' }
const ignoreRecord = createProcessor(() => {})

function connectWithFault(fixture, at) {
  const ports = fixture.cluster.connect()
  ports.inject({ at, effect: 'fatal', times: Infinity })
  return ports
}

test.each([
  [3, 1, undefined, 3],
  [1, 3, undefined, 3],
  [2, 3, undefined, 3],
  [3, 1, 2, 2],
  [3, 1, -1, 1],
])(
  'an input with %i replicas, a default of %i and the setting %s give %i',
  async (input, brokerDefault, replicationFactor, expected) => {
    const fixture = new RuntimeFixture(1, { defaultReplicationFactor: brokerDefault })
    fixture.cluster.deleteTopic('in')
    fixture.cluster.createTopic('in', { replicationFactor: input })
    const app = await runUntilCaughtUp(fixture, { replicationFactor, numStandbyReplicas: 1 })
    const admin = await fixture.clock.run(app.connection.admin({ clientId: 'test', requestTimeoutMs: 1000 }))
    const names = [...fixture.cluster.topics().keys()].filter((name) => name.startsWith('app-'))
    const topics = await fixture.clock.run(admin.describeTopics(names))
    expect(names).toContain(CHANGELOG)
    expect(new Set(topics.values().map((topic) => topic.replicationFactor))).toEqual(new Set([expected]))
  },
)

describe('an existing changelog', () => {
  test.each([
    EXPIRING,
    { 'cleanup.policy': 'compact,delete', 'retention.ms': '604800000' },
    { 'cleanup.policy': 'delete', 'retention.ms': '-1', 'retention.bytes': '1000000' },
  ])('with %j stops the start', async (config) => {
    const fixture = new RuntimeFixture()
    fixture.cluster.createTopic(CHANGELOG, { config })
    const message = expect.stringContaining(`--topic ${CHANGELOG} --add-config cleanup.policy=compact`)
    expect(await runUntilStopped(fixture)).toMatchObject({ ...UNSAFE, topic: CHANGELOG, message })
  })

  test.each([
    [{ 'cleanup.policy': 'delete', 'retention.ms': '-1' }, {}],
    [{ 'cleanup.policy': 'compact', 'retention.ms': '1000' }, {}],
    [EXPIRING, { expiringTopics: [CHANGELOG] }],
    [EXPIRING, { topicConfig: { 'cleanup.policy': 'delete' } }],
  ])('with %j is accepted under %j', async (config, settings) => {
    const fixture = new RuntimeFixture()
    fixture.cluster.createTopic(CHANGELOG, { config })
    await sumAndClose(fixture, 'a=1', settings)
    expect(fixture.read()).toBe('a=1')
  })

  test('that becomes unsafe stops a running instance', async () => {
    const fixture = new RuntimeFixture()
    const app = await runUntilCaughtUp(fixture)
    fixture.cluster.alterTopicConfig(CHANGELOG, EXPIRING)
    await fixture.clock.advance(120_000)
    expect(await app.waitForFailure()).toMatchObject(UNSAFE)
  })
})

describe('a window changelog of an earlier release', () => {
  function createFixture() {
    const fixture = new RuntimeFixture()
    fixture.cluster.createTopic(CHANGELOG, { config: { ...EXPIRING, 'cleanup.policy': 'compact,delete' } })
    const supplier = Stores.persistentWindowStore('counts', 1000, 1000)
    const store = Stores.windowStoreBuilder(supplier, Serdes.string, Serdes.string)
    return { fixture, topology: buildPipeline(ignoreRecord, store) }
  }

  test('is altered, and may already lack its first records', async () => {
    const { fixture, topology } = createFixture()
    fixture.send('expired', CHANGELOG)
    fixture.cluster.deleteRecords(CHANGELOG, 0, 1)
    await fixture.resetOffsets({ topic: 'in', partition: 0, offset: 0, metadata: 'AgAAAAAAAAAB' })
    await fixture.run(topology)
    expect(fixture.cluster.topics().get(CHANGELOG).config['cleanup.policy']).toBe('compact')
  })

  test('that may not be altered gives a warning with the command', async () => {
    const { fixture, topology } = createFixture()
    const app = await fixture.run(topology, { ports: connectWithFault(fixture, 'admin.alterTopicConfig') })
    expect(app.findLogs(/kafka-configs.sh .* cleanup.policy=compact/)).toMatchObject([{ topic: CHANGELOG }])
  })
})

describe('a window changelog with cleanup.policy=delete', () => {
  function createFixture(retainDuplicates) {
    const fixture = new RuntimeFixture()
    fixture.cluster.createTopic(CHANGELOG, { config: EXPIRING })
    const supplier = Stores.persistentWindowStore('counts', 1000, 1000, retainDuplicates)
    const store = Stores.windowStoreBuilder(supplier, Serdes.string, Serdes.string)
    return { fixture, topology: buildPipeline(ignoreRecord, store) }
  }

  test("is altered for a store with duplicates, as in Java's joins, and compaction keeps them", async () => {
    const { fixture, topology } = createFixture(true)
    const records = ['first', 'second'].map((value, sequence) => {
      const key = Buffer.concat([Buffer.from('k'), Buffer.alloc(12)])
      key.writeBigInt64BE(10n, 1)
      key.writeInt32BE(sequence + 1, 9)
      return { key, value }
    })
    fixture.cluster.produce(CHANGELOG, records)
    await (await fixture.run(topology)).close()
    expect(fixture.cluster.topics().get(CHANGELOG).config['cleanup.policy']).toBe('compact')
    fixture.cluster.compact()
    const { streams } = await fixture.run(topology, { disk: 'new' })
    expect(Array.from(streams.store('counts').fetch('k', 0, 10), ({ value }) => value)).toEqual(['first', 'second'])
  })

  test('stops the start of a store without duplicates', async () => {
    const { fixture, topology } = createFixture(false)
    expect(await runUntilStopped(fixture, {}, topology)).toMatchObject(UNSAFE)
  })
})

test.each(['addGlobalStore', 'addReadOnlyStateStore'])('%s rejects a topic with limited retention', async (method) => {
  const fixture = new RuntimeFixture()
  fixture.cluster.createTopic('table', { config: EXPIRING })
  const names = { topic: 'table', sourceName: 'rows', processorName: 'update' }
  const buildTopology = () =>
    buildCopyTopology()[method]({ store: createTextStore(), supplier: ignoreRecord, ...names })
  expect(await runUntilStopped(fixture, {}, buildTopology())).toMatchObject({ ...UNSAFE, topic: 'table' })
  await fixture.run(buildTopology(), { expiringTopics: ['table'] })
})

test('a compacted repartition topic stops the start', async () => {
  const fixture = new RuntimeFixture()
  fixture.cluster.createTopic('app-moved-repartition', { config: { 'cleanup.policy': 'compact' } })
  const topology = new Topology()
    .addSource('source', 'in')
    .addRepartition({ name: 'moved', parents: ['source'] })
    .addSink('sink', 'out', 'moved')
  expect(await runUntilStopped(fixture, {}, topology)).toMatchObject(UNSAFE)
})

describe.each([
  ['readable', () => undefined],
  ['unreadable', (fixture) => connectWithFault(fixture, 'admin.describeTopicConfigs')],
])('with a %s delete.retention.ms of an hour', (_, connect) => {
  async function createFixture() {
    const fixture = new RuntimeFixture()
    await sumAndClose(fixture, 'gone=1 kept=1', { disk: 'a' })
    fixture.cluster.alterTopicConfig(CHANGELOG, { 'delete.retention.ms': `${HOUR_MS}` })
    return fixture
  }

  test('a file that is two hours behind restores no deleted key', async () => {
    const fixture = await createFixture()
    await sumAndClose(fixture, 'gone=delete')
    fixture.cluster.compact()
    await fixture.clock.advance(2 * HOUR_MS)
    fixture.cluster.compact()
    const app = await fixture.run(buildSumTopology(), { disk: 'a', ports: connect(fixture) })
    expect(app.getEntries()).toEqual({ kept: '1' })
  })

  test('an old file that is up to date is kept', async () => {
    const fixture = await createFixture()
    await fixture.clock.advance(2 * HOUR_MS)
    const app = await fixture.run(buildSumTopology(), { disk: 'a', ports: connect(fixture) })
    expect([app.getEntries(), app.restoredRecords]).toEqual([{ gone: '1', kept: '1' }, 0])
  })
})
