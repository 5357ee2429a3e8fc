import { hash } from 'node:crypto'
import * as fc from 'fast-check'
import { StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { TopologyTestDriver } from 'millrace/testkit'
import { describe, expect, onTestFinished, test } from 'vitest'
import { partitionForKey } from '#common'
import { main } from '../../../packages/cli/src/main.ts'
import { computeCrc32Partition } from '../../../packages/core/src/api/partitioners.ts'
import { findInvalidCount } from '../../../packages/core/src/runtime/kafka/unseen-counts.ts'
import { runCommand } from '../../release/support/run-command.ts'
import {
  AT_LEAST_ONCE,
  buildCountTopology,
  buildPipeline,
  createProcessor,
  createTextStore,
  GUARANTEES,
  RuntimeFixture,
} from '../fixture.ts'

const { string } = Serdes
const METADATA_TOPIC = 'app-millrace-metadata'
const KEYS = Array.from({ length: 40 }, (_, index) => `k${index}`)
const getPartition = (key, count) => partitionForKey(Buffer.from(key), count)
const findKey = (partition, count) => KEYS.find((key) => getPartition(key, count) === partition)
const createRecords = (value) => KEYS.map((key) => `${key}=${value}`).join(' ')
const createEntries = (value) => Object.fromEntries(KEYS.map((key) => [key, value]))
const readSorted = (fixture) => fixture.read().split(' ').sort()

/** Appends each value to its key's row, so that the row shows the order of processing. */
function buildAppendTopology(store = createTextStore()) {
  const append = createProcessor(({ key, value }, context) => {
    const rows = context.getStateStore('counts')
    rows.put(key, (rows.get(key) ?? '') + value)
  })
  return buildPipeline(append, store)
}

function buildJoinTopology() {
  const builder = new StreamsBuilder()
  const table = builder.table('table', 'rows', string, string)
  builder
    .stream('in', string, string)
    .leftJoin(table, (value, row) => `${value}${row}`)
    .to('out', string, string)
  return builder.build()
}

function runCli(fixture, topology, command, ...args) {
  return runCommand(main, fixture, { topology, config: { serdes: fixture.serdes } }, [command], args)
}

describe('an input that grows to a multiple', () => {
  test.each(GUARANTEES)('%s: keeps the tasks, the state and the order of each key', async (processingGuarantee) => {
    const fixture = new RuntimeFixture(2, { maxPollRecords: 3 })
    const app = await fixture.run(buildAppendTopology(), { processingGuarantee, offsetReset: 'latest' })
    await fixture.process(createRecords('a'))
    app.streams.pause()
    // The timestamps decrease, so that the order of timestamps would reverse each key's records.
    const produce = (value, timestamp) =>
      fixture.cluster.produce(
        'in',
        KEYS.map((key) => ({ key, value, timestamp })),
      )
    produce('b', 3000)
    fixture.cluster.growTopic('in', 4)
    produce('c', 2000)
    fixture.cluster.growTopic('in', 12)
    produce('d', 1000)
    app.streams.resume()
    await fixture.waitUntilCaughtUp()
    expect([app.getEntries(), app.getRunningTaskIds()]).toEqual([createEntries('abcd'), ['0_0', '0_1']])
    expect(app.findLogs(/rejoining the group/)).toEqual([])
  })

  test.each([
    ['a changelog, and no metadata topic as in 0.2.0', createTextStore(), true],
    ['no changelog', createTextStore().withLoggingDisabled(), false],
  ])('keeps the task count across a restart, with %s', async (_, store, deletesMetadata) => {
    const fixture = new RuntimeFixture(2)
    const first = await fixture.run(buildAppendTopology(store), { disk: 'a' })
    await fixture.process(createRecords('a'))
    await first.close()
    if (deletesMetadata) fixture.cluster.deleteTopic(METADATA_TOPIC)
    fixture.send(createRecords('b'))
    fixture.cluster.growTopic('in', 6)
    fixture.cluster.produce(
      'in',
      KEYS.map((key) => ({ key, value: 'c', timestamp: 1 })),
    )
    const second = await fixture.run(buildAppendTopology(store), { disk: 'a' })
    await fixture.waitUntilCaughtUp()
    expect([second.getEntries(), second.getRunningTaskIds()]).toEqual([createEntries('abc'), ['0_0', '0_1']])
    const status = JSON.parse(await runCli(fixture, () => buildAppendTopology(store), 'status', '--format', 'json'))
    expect(status.instances.map(({ topology }) => topology)).toEqual(['same'])
    expect(status.tasks.map(({ id, inputs }) => [id, inputs.map(({ partition }) => partition)])).toEqual([
      ['0_0', [0, 2, 4]],
      ['0_1', [1, 3, 5]],
    ])
  })

  test.each(GUARANTEES)(
    '%s: keeps the order of each key behind a stateless repartition',
    async (processingGuarantee) => {
      const fixture = new RuntimeFixture(1, { maxPollRecords: 3 })
      const builder = new StreamsBuilder()
      builder
        .stream('in', string, string)
        .repartition('moved', string, string)
        .groupByKey()
        .reduce('rows', string, (row, value) => row + value)
      const topology = builder.build()
      await (await fixture.run(topology, { processingGuarantee })).close()
      // The open transaction delays the task of partition 0.
      const transaction = { id: 'producer', timeoutMs: 60_000 }
      const writer = await fixture.clock.run(fixture.cluster.connect().writer({ clientId: 'producer', transaction }))
      for (const key of KEYS) writer.send('in', 0, Buffer.from(key), Buffer.from('a'), 1, [])
      await fixture.clock.run(writer.flush())
      fixture.cluster.growTopic('in', 2)
      fixture.send(createRecords('b'))
      fixture.cluster.growTopic('in', 4)
      fixture.send(createRecords('c'))
      const app = await fixture.run(topology, { processingGuarantee })
      await fixture.clock.advance(2000)
      await fixture.clock.run(writer.commitTransaction())
      await fixture.waitUntilCaughtUp(['in', 'app-moved-repartition'])
      expect(app.getEntries('rows')).toMatchObject(createEntries({ value: 'abc' }))
      expect(app.getRunningTaskIds()).toEqual(['0_0', '0_1', '0_2', '0_3', '1_0'])
    },
  )

  test('waits for an open transaction in the ancestor partition', async () => {
    const fixture = new RuntimeFixture(1)
    const app = await fixture.run(buildAppendTopology(), { metadataRefreshMs: 100 })
    const key = findKey(1, 2)
    const transaction = { id: 'producer', timeoutMs: 60_000 }
    const writer = await fixture.clock.run(fixture.cluster.connect().writer({ clientId: 'producer', transaction }))
    writer.send('in', 0, Buffer.from(key), Buffer.from('a'), 1, [])
    await fixture.clock.run(writer.flush())
    fixture.cluster.growTopic('in', 2)
    fixture.send(`${key}=b`)
    await fixture.clock.advance(5000)
    expect(app.getEntries()).toEqual({})
    await fixture.clock.run(writer.commitTransaction())
    await fixture.waitUntilCaughtUp()
    expect(app.getEntries()).toEqual({ [key]: 'ab' })
  })

  test.each([
    ['directly', (stream) => stream],
    ['through a repartition', (stream) => stream.repartition('moved', string, string)],
  ])('closes no window before it has read the new partition %s', async (_, connect) => {
    const fixture = new RuntimeFixture(1)
    const builder = new StreamsBuilder()
    connect(builder.stream('in', string, string))
      .groupByKey()
      .windowedBy(TimeWindows.ofSizeWithNoGrace(100))
      .count('counts')
      .toStream()
      .map((key, count) => [`${key.key}@${key.start}`, `${count}`])
      .to('out', string, string)
    await fixture.run(builder.build(), { numStandbyReplicas: 0, metadataRefreshMs: 600_000 })
    const [oldKey, movedKey] = [findKey(0, 2), findKey(1, 2)]
    fixture.cluster.growTopic('in', 2)
    fixture.cluster.produce('in', [
      { key: movedKey, value: 'x', timestamp: 150 },
      { key: oldKey, value: 'x', timestamp: 1000 },
    ])
    await fixture.waitUntilCaughtUp()
    await fixture.clock.advance(2000)
    expect(readSorted(fixture)).toEqual([`${movedKey}@100=1`, `${oldKey}@1000=1`].sort())
  })

  test('closes no window after a restart at which the ancestor is ahead', async () => {
    const fixture = new RuntimeFixture(1)
    const builder = new StreamsBuilder()
    builder
      .stream('in', string, string)
      .groupByKey()
      .windowedBy(TimeWindows.ofSizeWithNoGrace(100))
      .count('counts')
      .toStream()
      .map((key, count) => [`${key.key}@${key.start}`, `${count}`])
      .to('out', string, string)
    const topology = builder.build()
    const [oldKey, movedKey] = [findKey(0, 2), findKey(1, 2)]
    await (await fixture.run(topology)).close()
    fixture.cluster.growTopic('in', 2)
    fixture.cluster.produce('in', [
      { key: movedKey, value: 'x', timestamp: 150 },
      { key: oldKey, value: 'x', timestamp: 1000 },
    ])
    // The open transaction keeps the new partition waiting while the ancestor's record is committed.
    const transaction = { id: 'producer', timeoutMs: 60_000 }
    const writer = await fixture.clock.run(fixture.cluster.connect().writer({ clientId: 'producer', transaction }))
    writer.send('in', 0, Buffer.from(oldKey), Buffer.from('x'), 1000, [])
    await fixture.clock.run(writer.flush())
    const first = await fixture.run(topology)
    await fixture.clock.runUntil(() => fixture.getCommittedOffset() === 1)
    await first.close()
    await fixture.clock.run(writer.abortTransaction())
    // While the instance is paused, its sample completes, so no record ever waits.
    const second = fixture.create(topology)
    second.streams.pause()
    await second.start()
    await fixture.clock.advance(5000)
    second.streams.resume()
    await fixture.waitUntilCaughtUp()
    expect(readSorted(fixture)).toEqual([`${movedKey}@100=1`, `${oldKey}@1000=1`].sort())
  })

  test('repeats no output in at-least-once mode if the new partitions are still empty', async () => {
    const fixture = new RuntimeFixture(1)
    await fixture.run(buildCountTopology(), { ...AT_LEAST_ONCE, commitIntervalMs: 5000 })
    fixture.send('a')
    await fixture.clock.advance(100)
    fixture.cluster.growTopic('in', 2)
    await fixture.clock.advance(10_000)
    await fixture.process('a', 1)
    expect(fixture.read()).toBe('a=1 a=2')
  })

  test('routes queries to the task, and a standby takes over without a restore', async () => {
    const fixture = new RuntimeFixture(2)
    const settings = { numStandbyReplicas: 1, metadataRefreshMs: 1000 }
    const apps = [
      await fixture.run(buildAppendTopology(), settings),
      await fixture.run(buildAppendTopology(), settings),
    ]
    await fixture.clock.runUntil(() => apps.every((app) => app.getRunningTaskIds().length === 1))
    await fixture.process(createRecords('a'))
    fixture.cluster.growTopic('in', 4)
    await fixture.process(createRecords('b'))
    await fixture.clock.advance(5000)
    const partitioner = (_topic, key, _value, count) => getPartition(key, count)
    for (const selector of [string, partitioner]) {
      const metadata = await fixture.clock.run(apps[0].streams.queryMetadataForKey('counts', findKey(3, 4), selector))
      expect(metadata.partition).toBe(1)
    }
    const { restoredRecords } = apps[1]
    await apps[0].close()
    await fixture.clock.runUntil(() => apps[1].getRunningTaskIds().length === 2)
    expect([apps[1].getEntries(), apps[1].restoredRecords]).toEqual([createEntries('ab'), restoredRecords])
  })

  test("restores a read-only store from all of its task's partitions", async () => {
    const fixture = new RuntimeFixture(1)
    fixture.cluster.createTopic('table')
    const supplier = createProcessor(({ key, value }, context) => context.getStateStore('table').put(key, value))
    const store = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('table'), string, string)
    const run = (disk) =>
      fixture.run(
        buildCountTopology().addReadOnlyStateStore({
          store,
          topic: 'table',
          sourceName: 'rows',
          processorName: 'update',
          supplier,
        }),
        { disk, metadataRefreshMs: 1000 },
      )
    const first = await run('a')
    fixture.send(createRecords('a'), 'table')
    fixture.cluster.growTopic('table', 4)
    fixture.send(createRecords('b'), 'table')
    await fixture.waitUntilCaughtUp(['table'])
    await first.close()
    for (const [disk, restoredRecords] of [
      ['a', 0],
      ['b', 2 * KEYS.length],
    ]) {
      const app = await run(disk)
      expect([app.getEntries('table'), app.restoredRecords]).toEqual([createEntries('b'), restoredRecords])
      await app.close()
    }
  })

  test.each([
    ['a new disk', 'b'],
    ['a file from before the growth', 'a'],
  ])("stops before a read-only store's deleted row reappears, with %s", async (_, disk) => {
    const fixture = new RuntimeFixture(1)
    fixture.cluster.createTopic('table', { config: { 'cleanup.policy': 'compact', 'delete.retention.ms': '10000' } })
    const supplier = createProcessor(({ key, value }, context) => context.getStateStore('table').put(key, value))
    const store = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('table'), string, string)
    const options = { store, topic: 'table', sourceName: 'rows', processorName: 'update', supplier }
    const topology = buildCountTopology().addReadOnlyStateStore(options)
    const [deletedKey, otherKey] = KEYS.filter((key) => getPartition(key, 2) === 1)
    const consume = async (disk, records) => {
      const app = await fixture.run(topology, { disk })
      fixture.cluster.produce('table', records)
      await fixture.waitUntilCaughtUp(['table'])
      await app.close()
    }
    await consume('a', [{ key: deletedKey, value: 'old' }])
    fixture.cluster.growTopic('table', 2)
    await consume('other', [
      { key: deletedKey, value: null },
      { key: otherKey, value: 'new' },
    ])
    fixture.cluster.compact('table')
    await fixture.clock.advance(20_000)
    fixture.cluster.compact('table')

    const restoring = fixture.create(topology, { disk })
    await restoring.start()
    expect(await restoring.waitForFailure()).toMatchObject({ code: 'PARTITIONS_CHANGED', store: 'table', partition: 1 })
    const accepting = await fixture.run(topology, { disk, expiringTopics: ['table'] })
    expect(accepting.getEntries('table')).toEqual({ [deletedKey]: 'old', [otherKey]: 'new' })
  })
})

describe('an input that grows to another count', () => {
  test.each(GUARANTEES)('%s: commits no misplaced key, and continues behind a repartition', async (guarantee) => {
    const fixture = new RuntimeFixture(2)
    const buildTopology = (connect) => {
      const builder = new StreamsBuilder()
      connect(builder.stream('in', string, string))
        .groupByKey()
        .count('counts')
      return builder.build()
    }
    const settings = { processingGuarantee: guarantee, numStandbyReplicas: 0, metadataRefreshMs: 600_000 }
    const first = await fixture.run(
      buildTopology((stream) => stream),
      settings,
    )
    await fixture.process(createRecords('a'))
    const changelog = fixture.read('app-counts-changelog')
    fixture.cluster.growTopic('in', 3)
    fixture.send(createRecords('b'))
    const error = await first.waitForFailure()
    expect(error).toMatchObject({ code: 'PARTITIONS_CHANGED', topic: 'in' })
    expect(error.message).toMatch(/from 2 to 3 partitions.*repartition with partitionCount 2/)
    expect(fixture.read('app-counts-changelog')).toBe(changelog)

    fixture.cluster.growTopic('in', 6)
    const second = fixture.create(
      buildTopology((stream) => stream),
      settings,
    )
    await second.start()
    expect(await second.waitForFailure()).toMatchObject({ code: 'PARTITIONS_CHANGED' })

    const addRepartition = (stream) => stream.repartition('moved', string, string, { partitionCount: 2 })
    const third = await fixture.run(buildTopology(addRepartition), settings)
    await fixture.waitUntilCaughtUp(['in', 'app-moved-repartition'])
    expect(third.getEntries()).toMatchObject(createEntries({ value: 2 }))
  })

  test.each([
    ['murmur2', [4, 6, 8], partitionForKey],
    ['CRC32', [4, 6, 12], computeCrc32Partition],
    ['murmur2', [2, 4, 6], partitionForKey],
  ])('stops after a count that existed only while no instance ran (%s, %j)', async (_, counts, partitioner) => {
    const fixture = new RuntimeFixture(counts[0])
    await (await fixture.run(buildCountTopology())).close()
    for (const count of counts.slice(1)) {
      fixture.cluster.growTopic('in', count)
      const keys = Array.from({ length: 200 }, (_, index) => `k${index}`)
      fixture.cluster.produce(
        'in',
        keys.map((key) => ({ key, value: 'x', partition: partitioner(Buffer.from(key), count) })),
      )
    }
    const app = fixture.create(buildCountTopology())
    await app.start()
    const error = await app.waitForFailure()
    expect(error).toMatchObject({ code: 'PARTITIONS_CHANGED', topic: 'in' })
    expect([error.message, fixture.read()]).toEqual([expect.stringContaining('from 4 to 6 partitions'), ''])
  })

  test('infers no invalid count from the keys of a valid growth, with any partitioner', async () => {
    const hashPartition = (key, count) => hash('md5', key, 'buffer').readUInt32BE() % count
    const factor = fc.integer({ min: 1, max: 4 })
    const partitioners = fc.constantFrom(partitionForKey, computeCrc32Partition, hashPartition)
    await fc.assert(
      fc.property(factor, factor, factor, fc.nat(), partitioners, (previousCount, first, second, seed, partitioner) => {
        const writtenCount = previousCount * (first + 1)
        const keys = Array.from({ length: 600 }, (_, index) => Buffer.from(`${seed}-${index}`)).filter(
          (key) => partitioner(key, writtenCount) === previousCount,
        )
        const growth = { topic: 'in', previousCount, count: writtenCount * second }
        expect(findInvalidCount(growth, previousCount, keys)).toBeUndefined()
      }),
      { seed: 1 },
    )
  })

  test('stops although the count is a multiple of the task count, because keys would change their order', async () => {
    const fixture = new RuntimeFixture(1)
    const app = await fixture.run(buildCountTopology(), { metadataRefreshMs: 100 })
    fixture.cluster.growTopic('in', 2)
    await fixture.process('a', 1)
    fixture.cluster.growTopic('in', 3)
    expect(await app.waitForFailure()).toMatchObject({ code: 'PARTITIONS_CHANGED' })
  })
})

describe('inputs with 6 and 12 partitions', () => {
  const expected = KEYS.map((key) => `${key}=xa`).sort()

  test.each([
    [6, 12],
    [12, 6],
  ])('are joined in timestamp order by 6 tasks (stream: %d, table: %d)', async (streamCount, tableCount) => {
    const fixture = new RuntimeFixture(streamCount)
    fixture.cluster.createTopic('table', { partitions: tableCount })
    for (const [topic, value, timestamp] of [
      ['table', 'a', 1],
      ['in', 'x', 2],
      ['table', 'b', 3],
      ['in', 'y', 4],
    ])
      fixture.cluster.produce(
        topic,
        KEYS.map((key) => ({ key, value, timestamp })),
      )
    const app = await fixture.run(buildJoinTopology())
    await fixture.waitUntilCaughtUp()
    expect(readSorted(fixture)).toEqual([...expected, ...KEYS.map((key) => `${key}=yb`)].sort())
    expect(app.getRunningTaskIds()).toHaveLength(6)
  })

  test('are joined in the test driver', () => {
    const driver = new TopologyTestDriver(buildJoinTopology(), { partitions: { in: 12, table: 6 } })
    onTestFinished(() => driver.close())
    for (const [topic, value] of [
      ['table', 'a'],
      ['in', 'x'],
    ])
      for (const key of KEYS) driver.createInputTopic(topic, string, string).pipeInput(key, value)
    const output = driver.createOutputTopic('out', string, string).readKeyValuesToList()
    expect(output.map(({ key, value }) => `${key}=${value}`).sort()).toEqual(expected)
  })

  test('are joined when one side is repartitioned, and the key check accepts the grown side', async () => {
    const fixture = new RuntimeFixture(1)
    fixture.cluster.createTopic('table', { partitions: 6 })
    const builder = new StreamsBuilder()
    builder
      .stream('in', string, string)
      .repartition('moved', string, string)
      .leftJoin(builder.table('table', 'rows', string, string), (value, row) => `${value}${row}`)
      .to('out', string, string)
    await fixture.run(builder.build(), { metadataRefreshMs: 1000 })
    fixture.cluster.growTopic('table', 12)
    fixture.send(createRecords('a'), 'table')
    await fixture.waitUntilCaughtUp(['table'])
    fixture.send(createRecords('x'))
    await fixture.waitUntilCaughtUp(['in', 'app-moved-repartition'])
    expect(readSorted(fixture)).toEqual(expected)
  })
})

test.each([
  ['while it runs', true],
  ['while it is stopped', false],
])('reset rebuilds a table that grew %s only with --rebuild-grown-tables', async (_, isRunning) => {
  const fixture = new RuntimeFixture(2)
  fixture.cluster.createTopic('table', { partitions: 4 })
  const app = await fixture.run(buildJoinTopology(), { metadataRefreshMs: 100 })
  const reset = (...args) => runCli(fixture, buildJoinTopology, 'reset', ...args)
  if (isRunning) fixture.cluster.growTopic('table', 8)
  await fixture.clock.advance(1000)
  await app.close()
  if (!isRunning) expect(await reset()).not.toContain('--rebuild-grown-tables')
  fixture.cluster.growTopic('table', 8)
  await expect(reset('--execute')).rejects.toThrow('Nothing was changed, because "table" gained partitions')
  expect(fixture.cluster.topics().has('app-rows-changelog')).toBe(true)
  expect(await reset('--execute', '--rebuild-grown-tables')).toContain('Done.')
  expect(fixture.cluster.topics().has('app-rows-changelog')).toBe(false)
})
