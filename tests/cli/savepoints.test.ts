import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { crc32 } from 'node:zlib'
import * as fc from 'fast-check'
import { partitionForKey, RecordHeaders } from 'millrace'
import { exportStore, inspectSavepoint } from 'millrace/cli'
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { silentLogger } from 'millrace/spi'
import { Stores } from 'millrace/stores'
import { describe, expect, test } from 'vitest'
import { RecordFileWriter, readRecordFile } from '../../packages/cli/src/records/record-file.ts'
import { createCompactionFilter } from '../../packages/cli/src/savepoints/compaction.ts'
import { createProcessor, GUARANTEES } from '../runtime/fixture.ts'
import { buildCounter, buildValueCounter, SavepointFixture } from './savepoint-support.ts'
import { createTempDirectory, getFixturePath, runCli } from './support.ts'

const KEYS = Array.from({ length: 40 }, (_, index) => `key-${index}`)
const COPY = { applicationId: 'copy' }
const createCounts = (count) => Object.fromEntries(KEYS.map((key) => [key, count]))
const withCode = (code, message = /./) => ({ code, message: expect.stringMatching(message) })

async function createSavedFixture(topology = buildCounter(), partitions = 2) {
  const fixture = new SavepointFixture(partitions)
  await fixture.start(topology)
  await fixture.process(KEYS)
  await fixture.stop()
  await fixture.create(topology)
  return fixture
}

/** Counts by key in a Processor API store, whose keys `getStoreKey` computes. */
function buildProcessorCounter(getStoreKey, configureStore = (store) => store) {
  const store = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('counts'), Serdes.string, Serdes.long)
  const supplier = createProcessor((record, context) => {
    const counts = context.getStateStore('counts')
    const count = (counts.get(getStoreKey(record.key)) ?? 0) + 1
    counts.put(getStoreKey(record.key), count)
    context.forward(record.withValue(record.value === 'time' ? context.currentStreamTimeMs() : count))
  })
  const builder = new StreamsBuilder()
  builder
    .stream('in', Serdes.string, Serdes.string)
    .process(supplier, configureStore(store))
    .to('out', Serdes.string, Serdes.long)
  return builder.build()
}

describe('create', () => {
  test.each(GUARANTEES)(
    'saves a running application with %s, including its uncommitted work',
    async (processingGuarantee) => {
      const fixture = new SavepointFixture()
      const config = { processingGuarantee, commitIntervalMs: 3000 }
      await fixture.start(buildValueCounter(), config)
      await fixture.start(buildValueCounter(), config)
      await fixture.process(KEYS)
      fixture.produce(KEYS)
      const { offsets } = await fixture.create(buildValueCounter())
      expect(offsets.reduce((sum, { offset }) => sum + offset, 0)).toBe(80)
      await fixture.process(KEYS)
      await fixture.stop()

      await fixture.restore(buildValueCounter(), {}, COPY)
      await fixture.start(buildValueCounter(), COPY)
      await fixture.process(KEYS, 'copy')
      expect(fixture.readCounts()).toEqual(createCounts(4))
    },
  )

  test('an instance resumes within 10 s after the command has crashed, and a later one does not pause', async () => {
    const fixture = new SavepointFixture()
    await fixture.start(buildCounter())
    await fixture.process(KEYS)
    const ports = fixture.cluster.connect()
    ports.inject({ at: 'writer.flush', when: 'after', effect: 'crash' })
    await expect(fixture.create(buildCounter(), {}, { ports })).rejects.toThrow()
    const hasPaused = () =>
      fixture.cluster.read('app-millrace-metadata').some(({ key }) => String(key).includes('paused'))
    await fixture.clock.runUntil(hasPaused)
    const pausedMs = fixture.clock.now()
    await fixture.process(KEYS)
    expect(fixture.clock.now() - pausedMs).toBeGreaterThan(9000)
    expect(fixture.clock.now() - pausedMs).toBeLessThan(10_200)

    await fixture.stop()
    await fixture.start(buildCounter())
    await fixture.clock.advance(2000)
    const startedMs = fixture.clock.now()
    await fixture.process(KEYS)
    expect(fixture.clock.now() - startedMs).toBeLessThan(1000)
  })

  test('fails, and leaves no files, if a task does not pause', async () => {
    const fixture = new SavepointFixture()
    const ports = fixture.cluster.connect()
    await fixture.start(buildCounter(), { ports })
    await fixture.process(KEYS)
    ports.inject({ at: 'admin.endOffsets', effect: 'retriable', times: Infinity })
    await expect(fixture.create(buildCounter())).rejects.toMatchObject(
      withCode('SAVEPOINT_FAILED', /0_0, 0_1 did not pause/),
    )
    expect(readdirSync(fixture.directory)).toEqual([])
  })

  test('refuses a used directory, another topology and an unknown application, but replaces an unfinished savepoint', async () => {
    const fixture = await createSavedFixture()
    await expect(fixture.create(buildCounter())).rejects.toMatchObject(withCode('INVALID_USAGE', /not empty/))
    rmSync(join(fixture.directory, 'manifest.json'))
    mkdirSync(join(fixture.directory, 'incomplete'))
    await expect(fixture.create(buildCounter('totals'))).rejects.toMatchObject(withCode('SAVEPOINT_FAILED', /totals/))
    await expect(fixture.create(buildCounter(), {}, COPY)).rejects.toMatchObject(withCode('NOT_FOUND'))
    expect((await fixture.create(buildCounter())).stores).toMatchObject([{ name: 'counts', recordCount: 40 }])
  })

  test('only the owner can read the files', async () => {
    const { directory } = await createSavedFixture(buildValueCounter())
    const paths = [directory, ...readdirSync(directory, { recursive: true }).map((name) => join(directory, name))]
    expect(paths).toHaveLength(10)
    expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([])
  })
})

describe('record files', () => {
  const { directory } = createTempDirectory()

  test('compaction keeps the last record of each key and the latest tombstone, unchanged and in order', async () => {
    const bytes = fc
      .oneof(fc.uint8Array({ maxLength: 2 }), fc.constant(new Uint8Array(70_000)))
      .map((array) => Buffer.from(array))
    const record = fc.record({
      key: fc.constantFrom('', 'a', 'ab', 'b').map((key) => Buffer.from(key)),
      value: fc.option(bytes),
      timestamp: fc.nat(),
      headers: fc.constantFrom(RecordHeaders.from([['h', null]]), RecordHeaders.from([['é', 'x']])),
    })
    const toText = ({ offset, key, value, timestamp, headers }) =>
      JSON.stringify([offset, key.toString(), value?.toString('base64'), timestamp, headers.toArray()])
    const property = fc.property(fc.array(record, { maxLength: 12 }), (generated) => {
      const records = generated.map((fields, offset) => ({ ...fields, offset }))
      const writer = new RecordFileWriter(join(directory, 'log'))
      writer.append(records)
      const latest = records.filter(
        ({ key, offset }) => records.findLast((other) => other.key.equals(key)).offset === offset,
      )
      const expected = latest.filter(
        (kept) => kept.value !== null || kept === latest.findLast(({ value }) => value === null),
      )
      const actual = [...readRecordFile(writer.path)].flat().filter(createCompactionFilter(writer, () => {}))
      expect(actual.map(toText)).toEqual(expected.map(toText))
    })
    await fc.assert(property, { seed: 1, numRuns: 60 })
  })
})

describe('inspect', () => {
  test.each([
    ['a truncated file', 'stores/counts/0.records', (bytes) => bytes.subarray(0, -1)],
    ['an edited file', 'stores/counts/1.records', (bytes) => bytes.fill(9, bytes.length - 1)],
    ['a missing file', 'stores/counts/1.records', undefined],
    ['an edited manifest', 'manifest.json', (bytes) => String(bytes).replace(/"offset": \d+/, '"offset": 0')],
    ['a truncated manifest', 'manifest.json', (bytes) => bytes.subarray(0, 100)],
    ['a missing manifest', 'manifest.json', undefined],
  ])('rejects %s, as restore does', async (_, name, corrupt) => {
    const fixture = await createSavedFixture()
    const path = join(fixture.directory, name)
    if (corrupt) writeFileSync(path, corrupt(readFileSync(path)))
    else rmSync(path)
    expect(await runCli('savepoint', 'inspect', fixture.directory)).toMatchObject({
      code: 1,
      err: expect.stringContaining(path),
    })
    await expect(fixture.restore(buildCounter(), {}, COPY)).rejects.toMatchObject(withCode('SAVEPOINT_CORRUPTED'))
  })

  test('the fixture of format 1 is shown and restored', async () => {
    const fixture = new SavepointFixture()
    fixture.directory = getFixturePath('savepoint-1')
    const { code, out } = await runCli('savepoint', 'inspect', fixture.directory)
    expect(code).toBe(0)
    expect(out).toMatch(/counts +keyValue +2 +3 /)
    expect(inspectSavepoint(fixture.directory).repartitions).toMatchObject([{ recordCount: 2 }])

    fixture.produce(['a', 'b', 'c', 'a', 'd'])
    const { warnings } = await fixture.restore(buildValueCounter())
    expect(warnings).toEqual([expect.stringContaining('TOPIC_RECREATED')])
    // The fixture is from another cluster, so its input offsets are confirmed as a reset does.
    const member = await fixture.clock.run(
      fixture.cluster.connect().membership({
        groupId: 'app',
        clientId: 'reset',
        logger: silentLogger,
        requestTimeoutMs: 1000,
        sessionTimeoutMs: 1000,
        maxPollIntervalMs: 1000,
      }),
    )
    const offsets = fixture.cluster.committedOffsets('app').filter(({ topic }) => topic === 'in')
    await fixture.clock.run(
      member.commit(offsets.map(({ topic, partition, offset }) => ({ topic, partition, offset }))),
    )
    await fixture.start(buildValueCounter())
    await fixture.process(['b'])
    expect(fixture.readCounts()).toEqual({ a: 2, b: 2, d: 1 })
  })
})

describe('restore', () => {
  test('changes nothing without execute, and refuses a running application or one with state', async () => {
    const fixture = await createSavedFixture()
    const topics = [...fixture.cluster.topics().keys()]
    expect(await fixture.restore(buildCounter(), { execute: false }, COPY)).toMatchObject({
      isExecuted: false,
      topics: [{ topic: 'copy-counts-changelog', recordCount: 40 }],
    })
    expect([...fixture.cluster.topics().keys()]).toEqual(topics)
    await expect(fixture.restore(buildCounter())).rejects.toMatchObject(withCode('RESTORE_REFUSED', /--replace/))
    await fixture.start(buildCounter())
    await expect(fixture.restore(buildCounter(), { replace: true })).rejects.toMatchObject(
      withCode('APPLICATION_RUNNING'),
    )
  })

  test('renames a store and its repartition topic under the same id', async () => {
    const fixture = await createSavedFixture(buildValueCounter())
    const topology = buildValueCounter('totals')
    await expect(fixture.restore(topology, { replace: true })).rejects.toMatchObject(
      withCode('RESTORE_REFUSED', /--rename counts=NEW/),
    )
    await expect(fixture.restore(topology, { rename: { count: 'totals' } })).rejects.toMatchObject(
      withCode('INVALID_USAGE', /Did you mean counts/),
    )
    await fixture.restore(topology, { replace: true, rename: { counts: 'totals' } })
    await fixture.start(topology)
    await fixture.process(KEYS)
    expect(fixture.readCounts()).toEqual(createCounts(2))
    expect([...fixture.cluster.topics().keys()].filter((topic) => topic.includes('counts'))).toEqual([])
  })

  test('refuses a store with another serde unless it is dropped', async () => {
    const fixture = await createSavedFixture()
    const builder = new StreamsBuilder()
    builder
      .stream('in', Serdes.string, Serdes.string)
      .groupByKey()
      .reduce('counts', Serdes.string, (a, b) => a + b)
    const topology = builder.build()
    await expect(fixture.restore(topology, {}, COPY)).rejects.toMatchObject(withCode('RESTORE_REFUSED', /serde/))
    expect(await fixture.restore(topology, { drop: ['counts'] }, COPY)).toMatchObject({
      emptyStores: ['counts'],
      topics: [],
    })
  })

  test('refuses a store without a changelog unless it is dropped', async () => {
    const topology = buildProcessorCounter(
      (key) => key,
      (store) => store.withLoggingDisabled(),
    )
    const fixture = await createSavedFixture(topology)
    await expect(fixture.restore(topology, {}, COPY)).rejects.toMatchObject(
      withCode('RESTORE_REFUSED', /logging disabled/),
    )
    expect(await fixture.restore(topology, { drop: ['counts'] }, COPY)).toMatchObject({ isExecuted: true })
  })

  test.each([
    ['admin.deleteTopic', 0],
    ['writer.deliver', 10],
    ['membership.commit', 0],
  ])('after a crash at %s, the application does not start until the restore is run again', async (at, skip) => {
    const fixture = await createSavedFixture()
    const ports = fixture.cluster.connect()
    ports.inject({ at, skip, when: 'after', effect: 'crash' })
    await expect(fixture.restore(buildCounter(), { replace: true }, { ports })).rejects.toThrow()
    await expect(fixture.start(buildCounter()).then(({ closed }) => fixture.clock.run(closed))).rejects.toMatchObject(
      withCode('RESTORE_INCOMPLETE'),
    )
    const exported = exportStore(buildCounter(), fixture.createConfig(), 'counts', join(fixture.stateDir, 'rows.jsonl'))
    await expect(fixture.clock.run(exported)).rejects.toMatchObject(withCode('RESTORE_INCOMPLETE'))
    await fixture.restore(buildCounter())
    await fixture.start(buildCounter())
    await fixture.process(KEYS)
    expect(fixture.readCounts()).toEqual(createCounts(2))
  })

  test('fails if a changelog gets another record during the restore', async () => {
    const fixture = await createSavedFixture()
    const ports = fixture.cluster.connect()
    const topic = 'copy-counts-changelog'
    ports.inject({
      at: 'writer.deliver',
      topic,
      effect: () => fixture.cluster.produce(topic, [{ key: 'x', value: 'y' }]),
    })
    await expect(fixture.restore(buildCounter(), {}, { ...COPY, ports })).rejects.toMatchObject(
      withCode('RESTORE_INCOMPLETE', /other records/),
    )
    expect(fixture.cluster.committedOffsets('copy')).toEqual([])
  })
})

describe('split', () => {
  async function expectSplit(fixture, topology, split) {
    const { topics } = await fixture.restore(topology, { replace: true, split })
    expect(topics[0].partitionCount).toBe(4)
    await fixture.start(topology)
    await fixture.process(KEYS)
    expect(fixture.readCounts()).toEqual(createCounts(2))
  }

  test.each([
    ['a DSL store', buildCounter(), 2],
    ['a store behind a repartition', buildValueCounter(), 2],
    ["a processor's store with the records' keys", buildProcessorCounter((key) => key), 2],
  ])('splits %s', async (_, topology, partitions) => {
    const fixture = await createSavedFixture(topology, partitions)
    fixture.cluster.growTopic('in', 4)
    await expectSplit(fixture, topology)
  })

  test.each([
    [2, /not keyed by its records' key/],
    [1, /too few keys or partitions/],
  ])('a store with other keys and %i partitions needs a key function', async (partitions, message) => {
    const topology = buildProcessorCounter((key) => `${key}/count`)
    const fixture = await createSavedFixture(topology, partitions)
    fixture.cluster.growTopic('in', 4)
    await expect(fixture.restore(topology, { replace: true })).rejects.toMatchObject(withCode('SPLIT_REFUSED', message))
    await expectSplit(fixture, topology, {
      keys: { counts: ({ key }) => key.split('/')[0] },
      partitioner: partitionForKey,
    })
  })

  test('splits a single task once the added partitions show the partitioner', async () => {
    const fixture = await createSavedFixture(buildCounter(), 1)
    fixture.cluster.growTopic('in', 4)
    await expect(fixture.restore(buildCounter(), { replace: true })).rejects.toMatchObject(
      withCode('SPLIT_REFUSED', /too few keys to show/),
    )
    fixture.produce(KEYS)
    await fixture.restore(buildCounter(), { replace: true })
    await fixture.start(buildCounter())
    await fixture.process([])
    expect(fixture.readCounts()).toEqual(createCounts(2))
  })

  test('refuses unprocessed input in the old layout, and can keep the tasks instead', async () => {
    const fixture = await createSavedFixture()
    fixture.produce(KEYS)
    fixture.cluster.growTopic('in', 4)
    await expect(fixture.restore(buildCounter(), { replace: true })).rejects.toMatchObject(
      withCode('SPLIT_REFUSED', /another task/),
    )
    await fixture.restore(buildCounter(), { replace: true, keepTasks: true })
    fixture.produce(KEYS)
    await fixture.start(buildCounter())
    await fixture.process([])
    expect(fixture.readCounts()).toEqual(createCounts(3))
  })

  test('refuses a count that is not a multiple', async () => {
    const fixture = await createSavedFixture()
    fixture.cluster.growTopic('in', 3)
    await expect(fixture.restore(buildCounter(), {}, COPY)).rejects.toMatchObject(
      withCode('RESTORE_REFUSED', /multiple/),
    )
  })

  test("detects another partitioner from the added partitions, and uses the user's", async () => {
    const partitioner = (key, count) => crc32(key) % count
    const fixture = await createSavedFixture(buildCounter(), 1)
    fixture.cluster.growTopic('in', 4)
    fixture.cluster.produce(
      'in',
      KEYS.map((key) => ({ key, value: key, partition: partitioner(key, 4) })),
    )
    await expect(fixture.restore(buildCounter(), { replace: true })).rejects.toMatchObject(
      withCode('SPLIT_REFUSED', /split.partitioner/),
    )
    await fixture.restore(buildCounter(), { replace: true, split: { partitioner } })
    await fixture.start(buildCounter())
    await fixture.process([])
    expect(fixture.readCounts()).toEqual(createCounts(2))
  })

  test("a child task has its parent's stream time, also after a restart", async () => {
    const topology = buildProcessorCounter((key) => key)
    const fixture = await createSavedFixture(topology)
    const savedMs = Math.max(...fixture.cluster.read('in').map(({ timestamp }) => timestamp))
    fixture.cluster.growTopic('in', 4)
    await fixture.restore(topology, { replace: true })
    const key = KEYS.find((candidate) => partitionForKey(Buffer.from(candidate), 4) === 3)
    for (let run = 0; run < 2; run++) {
      await fixture.start(topology)
      fixture.cluster.produce('in', [{ key, value: 'time', timestamp: 5 }])
      await fixture.process([])
      await fixture.stop()
      expect(fixture.readCounts()[key]).toBe(savedMs)
    }
  })
})

describe('from the state directory', () => {
  async function crashAfterCheckpoint(topology) {
    const fixture = new SavepointFixture()
    await fixture.start(topology)
    await fixture.process(KEYS)
    await fixture.stop()
    const ports = fixture.cluster.connect()
    await fixture.start(topology, { ports, checkpointIntervalMs: 600_000 })
    await fixture.process(KEYS)
    ports.crash()
    await fixture.stop()
    await fixture.clock.runUntil(() => fixture.cluster.describeGroup('app').members.length === 0)
    fixture.cluster.deleteTopic('app-counts-changelog')
    return fixture
  }

  test('files that are behind the last commit are saved with their own input offsets', async () => {
    const fixture = await crashAfterCheckpoint(buildCounter())
    await expect(fixture.create(buildCounter())).rejects.toMatchObject(withCode('CHANGELOG_LOST', /--from-state-dir/))
    const { warnings } = await fixture.create(buildCounter(), { fromStateDirs: [fixture.stateDir] })
    expect(warnings).toEqual(Array(2).fill(expect.stringContaining('processed again')))
    await fixture.restore(buildCounter(), { replace: true })
    await fixture.start(buildCounter())
    await fixture.process(KEYS)
    expect(fixture.readCounts()).toEqual(createCounts(3))
  })

  test('a task that writes a repartition topic is not rewound, and a missing file is not ignored', async () => {
    const builder = new StreamsBuilder()
    const counts = builder.stream('in', Serdes.string, Serdes.string).groupByKey().count('counts')
    counts
      .toStream()
      .groupBy(() => 'all', Serdes.string, Serdes.long)
      .count('total')
    const topology = builder.build()
    const fixture = await crashAfterCheckpoint(topology)
    const options = { fromStateDirs: [fixture.stateDir] }
    await expect(fixture.create(topology, options)).rejects.toMatchObject(
      withCode('SAVEPOINT_FAILED', /repartition topic twice/),
    )
    rmSync(join(fixture.stateDir, 'app/0/stores/counts/0'), { recursive: true })
    await expect(fixture.create(topology, options)).rejects.toMatchObject(
      withCode('SAVEPOINT_FAILED', /no state directory/),
    )
    const { warnings, stores } = await fixture.create(topology, { ...options, acceptDataLoss: true })
    expect(warnings).toHaveLength(2)
    expect(stores[0].recordCount).toBe(KEYS.filter((key) => partitionForKey(Buffer.from(key), 2) === 1).length)
  })
})
