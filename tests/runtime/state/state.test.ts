import {
  closeSync,
  existsSync,
  openSync,
  readFileSync,
  statSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from 'node:fs'
import { join } from 'node:path'
import { crc32 } from 'node:zlib'
import Database from 'better-sqlite3'
import { StoreError } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { describe, expect, test } from 'vitest'
import { sleep } from '#common'
import {
  AT_LEAST_ONCE,
  buildCountTopology,
  buildPipeline,
  CHANGELOG,
  createProcessor,
  createTextStore,
  EXACTLY_ONCE,
  GUARANTEES,
  RuntimeFixture,
} from '../fixture.ts'

const createKeys = (count) => Array.from({ length: count }, (_, index) => `key${index}`).join(' ')
const getWipeReasons = (app) => app.findLogs(/Wiping/).map(({ reason }) => reason)

/** Runs an instance over some records, and closes it. */
async function processAndClose(fixture, records, settings, topology = buildCountTopology()) {
  const app = await fixture.run(topology, settings)
  await fixture.process(records)
  await app.close()
}

describe('restoring', () => {
  test.each(GUARANTEES)('%s: a kept disk replays the tail, and an empty one all', async (processingGuarantee) => {
    const fixture = new RuntimeFixture()
    await processAndClose(fixture, 'a b c', { processingGuarantee, disk: 'a' })
    await processAndClose(fixture, 'a b=delete', { processingGuarantee })
    for (const [disk, replayed] of [
      ['a', 2],
      ['a', 0],
      ['empty', 5],
    ]) {
      const app = await fixture.run(buildCountTopology(), { processingGuarantee, disk })
      expect([app.getEntries(), app.restoredRecords]).toEqual([{ a: '2', c: '1' }, replayed])
      await app.close()
    }
  })

  test('it ends behind aborted records and markers, and an outage does not end it early', async () => {
    const fixture = new RuntimeFixture(1, { maxPollRecords: 1 })
    const first = await fixture.run(buildCountTopology(), EXACTLY_ONCE)
    await fixture.process('a b c')
    first.connection.inject({ at: 'writer.commitTransaction', effect: 'crash' })
    fixture.send('a')
    await first.waitForFailure()
    await fixture.clock.advance(30_000)

    const app = fixture.create(buildCountTopology(), { ...EXACTLY_ONCE, sessionTimeoutMs: 60_000 })
    app.streams.pause()
    app.streams.setGlobalStateRestoreListener({
      onBatchRestored: ({ restoredRecords }) => restoredRecords === 1 && app.connection.isolate(),
    })
    await app.start()
    await fixture.clock.advance(30_000)
    expect([app.connection.state, app.getRunningTaskIds()]).toEqual(['isolated', []])
    app.connection.heal()
    await app.waitForState('RUNNING')
    expect(app.getEntries()).toEqual({ a: '1', b: '1', c: '1' })
  })

  test('a slow restore stops no other task, and outlasts the poll interval and a rebalance', async () => {
    const fixture = new RuntimeFixture(3)
    const filler = await fixture.run(buildCountTopology())
    await fixture.process('a', 0)
    await filler.close()
    const slowSerde = { ...Serdes.string, ready: () => sleep(fixture.clock, 30_000) }
    const buildSlowTopology = () =>
      buildCountTopology(
        undefined,
        Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore('counts'), Serdes.string, slowSerde),
      )
    const settings = { sessionTimeoutMs: 1000, maxPollIntervalMs: 2000 }
    const app = fixture.create(buildSlowTopology(), settings)
    await app.start()
    fixture.send('a', 'in', 0)
    fixture.send('b', 'in', 1)
    await fixture.clock.advance(5000)
    expect([fixture.read(), app.streams.state()]).toEqual(['a=1 b=1', 'REBALANCING'])
    await fixture.run(buildSlowTopology(), settings)
    await fixture.waitUntilCaughtUp()
    expect([fixture.read(), app.findLogs(/evicted/)]).toEqual(['a=1 b=1 a=2', []])
  })

  test.each(GUARANTEES)('%s: stream time survives the loss of the disk', async (processingGuarantee) => {
    const fixture = new RuntimeFixture()
    const topology = () =>
      buildPipeline(
        createProcessor((record, context) => context.forward(record.withValue(`${context.currentStreamTimeMs()}`))),
      )
    for (const timestamp of [1000, 100]) {
      const app = await fixture.run(topology(), { processingGuarantee })
      fixture.cluster.produce('in', [{ key: 'k', value: '', timestamp }])
      await fixture.waitUntilCaughtUp()
      await app.close()
    }
    expect(fixture.read()).toBe('k=1000 k=1000')
  })

  test("a store's watermark survives too, even with nothing in its changelog", async () => {
    const fixture = new RuntimeFixture()
    const raise = createProcessor((record, context) => {
      context.forward(record.withValue(`${context.getStateStore('counts').watermark()}`))
      context.getStateStore('counts').raiseWatermark(77)
    })
    for (const key of 'ab') await processAndClose(fixture, key, {}, buildPipeline(raise, createTextStore()))
    expect(fixture.read()).toBe('a=-1 b=77')
  })

  test('a timestamp of 0, which the client cannot write, goes through a changelog', async () => {
    const fixture = new RuntimeFixture()
    const topology = () =>
      buildPipeline(
        createProcessor(({ key }, context) => context.getStateStore('counts').put(key, 'v')),
        createTextStore(),
      )
    fixture.cluster.produce('in', [{ key: 'zero', value: '', timestamp: 0 }])
    await processAndClose(fixture, 'later', {}, topology())
    expect((await fixture.run(topology())).getEntries()).toEqual({ zero: 'v', later: 'v' })
  })
})

describe('local state that cannot be trusted', () => {
  function overwrite(path, position, length) {
    const file = openSync(path, 'r+')
    writeSync(file, Buffer.alloc(length, 0xa5), 0, length, position)
    closeSync(file)
  }

  test.each([
    ['garbage', (path) => writeFileSync(path, 'not a database '.repeat(1000))],
    ['truncated', (path) => truncateSync(path, statSync(path).size - 1000)],
    ['truncated by whole pages', (path) => truncateSync(path, 8192)],
    ['corrupted near its end', (path) => overwrite(path, statSync(path).size - 8192, 8192)],
    ['empty', (path) => truncateSync(path, 0)],
  ])('a file that is %s is rebuilt', async (_, corruptFile) => {
    const fixture = new RuntimeFixture()
    const settings = { ...EXACTLY_ONCE, disk: 'a' }
    await processAndClose(fixture, createKeys(1000), settings)
    corruptFile(fixture.getStoreFilePath('a'))
    const app = await fixture.run(buildCountTopology(), settings)
    await fixture.process(createKeys(1000))
    expect(Object.values(app.getEntries())).toEqual(Array(1000).fill('2'))
    expect([app.restoredRecords, fixture.cluster.read('out').length]).toEqual([1000, 2000])
  })

  test('a file from before a reset is wiped, even if its offset fits', async () => {
    const fixture = new RuntimeFixture()
    await processAndClose(fixture, 'old', { disk: 'a' })
    await fixture.resetOffsets({ topic: 'in', partition: 0, offset: 1 })
    fixture.cluster.deleteTopic(CHANGELOG)
    await processAndClose(fixture, 'new newer')
    const app = await fixture.run(buildCountTopology(), { disk: 'a' })
    expect([app.getEntries(), getWipeReasons(app)]).toEqual([
      { new: '1', newer: '1' },
      [expect.stringMatching(/another/)],
    ])
  })

  test("a file that is past the log's end stops the instance", async () => {
    const fixture = new RuntimeFixture()
    await processAndClose(fixture, 'a', { ...AT_LEAST_ONCE, disk: 'a' })
    const database = new Database(fixture.getStoreFilePath('a'))
    expect(database.prepare(`UPDATE state SET json = replace(json, '"offset":1', '"offset":9')`).run().changes).toBe(1)
    database.function('checksum', (json) => crc32(json) | 0).exec('UPDATE state SET crc = checksum(json)')
    database.close()
    const app = fixture.create(buildCountTopology(), { disk: 'a' })
    await app.start()
    expect([(await app.waitForFailure()).code, getWipeReasons(app)]).toEqual(['CHANGELOG_LOST', []])
  })

  test("a file that is before the log's start is wiped", async () => {
    const fixture = new RuntimeFixture()
    const topology = () =>
      buildCountTopology(undefined, createTextStore().withLoggingEnabled({ 'cleanup.policy': 'compact,delete' }))
    await processAndClose(fixture, 'a', { disk: 'a' }, topology())
    await processAndClose(fixture, 'a=delete', {}, topology())
    await processAndClose(fixture, 'b', {}, topology())
    fixture.cluster.deleteRecords(CHANGELOG, 0, 2)
    expect((await fixture.run(topology(), { disk: 'a' })).getEntries()).toEqual({ b: '1' })
  })

  describe.each(GUARANTEES)('%s, after longer than delete.retention.ms', (processingGuarantee) => {
    const settings = { processingGuarantee, topicConfig: { 'delete.retention.ms': '60000' } }

    async function dropTombstones(fixture) {
      fixture.cluster.compact()
      await fixture.clock.advance(61_000)
      fixture.cluster.compact()
    }

    test('a file that is behind is wiped, so deleted keys stay deleted', async () => {
      const fixture = new RuntimeFixture()
      await processAndClose(fixture, 'gone kept', { ...settings, disk: 'a' })
      await processAndClose(fixture, 'gone=delete', settings)
      await dropTombstones(fixture)
      expect(fixture.read(CHANGELOG)).toBe('kept=1')
      const app = await fixture.run(buildCountTopology(), { ...settings, disk: 'a' })
      expect([app.getEntries(), getWipeReasons(app)]).toEqual([
        { kept: '1' },
        [expect.stringMatching(/older than delete.retention.ms/)],
      ])
    })

    test('a file that is up to date is kept', async () => {
      const fixture = new RuntimeFixture()
      await processAndClose(fixture, 'kept', { ...settings, disk: 'a' })
      await dropTombstones(fixture)
      const app = await fixture.run(buildCountTopology(), { ...settings, disk: 'a' })
      expect([app.getEntries(), getWipeReasons(app), app.restoredRecords]).toEqual([{ kept: '1' }, [], 0])
    })

    test('a restore that was stalled meanwhile restores no deleted key', async () => {
      const fixture = new RuntimeFixture(1, { maxPollRecords: 1 })
      await processAndClose(fixture, 'gone kept', settings)
      await processAndClose(fixture, 'gone=delete', settings)
      const app = fixture.create(buildCountTopology(), { ...settings, sessionTimeoutMs: 120_000 })
      let isStalled = false
      const stallRestore = () => {
        if (!isStalled) app.connection.isolate()
        isStalled = true
      }
      app.streams.setGlobalStateRestoreListener({ onBatchRestored: stallRestore })
      await app.start()
      await fixture.clock.runUntil(() => isStalled)
      await dropTombstones(fixture)
      app.connection.heal()
      await app.waitForState('RUNNING')
      expect(app.getEntries()).toEqual({ kept: '1' })
    })
  })

  test('a restore that is always slower than delete.retention.ms still completes, with an error in the log', async () => {
    const fixture = new RuntimeFixture(1, { latencyMs: 10 })
    const settings = { topicConfig: { 'delete.retention.ms': '1' } }
    await processAndClose(fixture, 'a', settings)
    const app = await fixture.run(buildCountTopology(), settings)
    expect([app.getEntries(), app.findLogs(/deleted keys may have reappeared/).length]).toEqual([{ a: '1' }, 1])
  })

  test('a file of a newer format stops the instance, and is left as it is', async () => {
    const fixture = new RuntimeFixture()
    await processAndClose(fixture, 'a', { disk: 'a' })
    const database = new Database(fixture.getStoreFilePath('a'))
    database.pragma('user_version = 999')
    database.close()
    const bytes = readFileSync(fixture.getStoreFilePath('a'))
    fixture.send('a')
    const app = fixture.create(buildCountTopology(), { disk: 'a' })
    await app.start()
    expect(await app.waitForFailure()).toMatchObject({ code: 'STORE_FORMAT_TOO_NEW', store: 'counts' })
    expect([readFileSync(fixture.getStoreFilePath('a')).equals(bytes), fixture.getCommittedOffset()]).toEqual([true, 1])
  })

  test.each(GUARANTEES)(
    '%s: a disk that fills up stops the instance, and loses nothing',
    async (processingGuarantee) => {
      const fixture = new RuntimeFixture()
      const settings = { processingGuarantee, disk: 'a', checkpointIntervalMs: 0 }
      await processAndClose(fixture, 'a', settings)
      const builder = createTextStore()
      const commit = () => {
        throw new StoreError('STORE_DISK_FULL', 'The disk is full.')
      }
      const fullDiskStore = Object.create(builder, {
        open: { value: (context) => Object.assign(builder.open(context), { commit }) },
      })
      const app = await fixture.run(buildCountTopology(undefined, fullDiskStore), settings)
      fixture.send('a')
      expect(await app.waitForFailure()).toMatchObject({ code: 'STORE_DISK_FULL' })
      await processAndClose(fixture, 'a', settings)
      expect(fixture.read()).toBe('a=1 a=2 a=3')
    },
  )
})

describe('the state directory', () => {
  test('the files of a task that moved away are deleted after the delay', async () => {
    const fixture = new RuntimeFixture(2)
    const app = await fixture.run(buildCountTopology(), { disk: 'a', stateCleanupDelayMs: 20_000 })
    await fixture.run(buildCountTopology())
    await fixture.clock.runUntil(() => app.getRunningTaskIds().length === 1)
    const listStoredTasks = () =>
      [0, 1].filter((partition) => existsSync(fixture.getStoreFilePath('a', partition))).map((p) => `0_${p}`)
    await fixture.clock.advance(19_000)
    expect(listStoredTasks()).toEqual(['0_0', '0_1'])
    await fixture.clock.advance(15_000)
    expect(listStoredTasks()).toEqual(app.getRunningTaskIds())
  })

  test("cleanUp deletes the stores, but neither while running nor another instance's", async () => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildCountTopology(), { disk: 'a' })
    await fixture.process('a')
    expect(() => app.streams.cleanUp()).toThrow(/Close it first/)
    fixture.create(buildCountTopology(), { disk: 'a' }).streams.cleanUp()
    expect(existsSync(fixture.getStoreFilePath('a'))).toBe(true)
    await app.close()
    app.streams.cleanUp()
    expect(existsSync(fixture.getStoreFilePath('a'))).toBe(false)
    expect((await fixture.run(buildCountTopology(), { disk: 'a' })).getEntries()).toEqual({ a: '1' })
  })

  test('one that cannot be created fails the start', async () => {
    const fixture = new RuntimeFixture()
    writeFileSync(join(fixture.directory, 'file'), '')
    await expect(fixture.create(buildCountTopology(), { disk: 'file' }).start()).rejects.toMatchObject({
      code: 'STATE_DIR_UNUSABLE',
    })
  })
})

describe('a restore through a bulk load', () => {
  test.each([
    ['saves one checkpoint', 2000, false],
    ['saves intermediate checkpoints if the interval is 0', 0, true],
  ])('%s', async (_, checkpointIntervalMs, hasIntermediate) => {
    const fixture = new RuntimeFixture()
    await processAndClose(fixture, createKeys(20_000), AT_LEAST_ONCE)
    const builder = createTextStore()
    const savedOffsets = []
    const open = (context) => {
      const managed = builder.open(context)
      const commit = managed.commit.bind(managed)
      managed.commit = (checkpoint) => {
        savedOffsets.push(checkpoint.offset)
        commit(checkpoint)
      }
      // By this offset the load has begun. Each later batch takes longer than the interval.
      managed.ready = ([{ offset }]) => (offset >= 18_000 ? sleep(fixture.clock, 3000) : undefined)
      return managed
    }
    const topology = buildCountTopology(undefined, Object.create(builder, { open: { value: open } }))
    const app = await fixture.run(topology, { ...AT_LEAST_ONCE, disk: 'empty', checkpointIntervalMs })
    expect(savedOffsets.some((offset) => offset < 20_000)).toBe(hasIntermediate)
    expect([savedOffsets.at(-1), Object.keys(app.getEntries()).length]).toEqual([20_000, 20_000])
  })
})
