import * as fc from 'fast-check'
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { describe, expect, test } from 'vitest'
import { partitionForKey } from '#common'
import { GUARANTEES, RuntimeFixture } from '../fixture.ts'

const { string } = Serdes
const KEYS = Array.from({ length: 200 }, (_, index) => `k${index}`)
const createEntries = (value) => Object.fromEntries(KEYS.map((key) => [key, value]))

/** Produces one record for each key. */
function produceAll({ cluster }, topic, value) {
  cluster.produce(
    topic,
    KEYS.map((key) => ({ key, value })),
  )
}

async function waitForStartFailure(fixture, topology, settings) {
  const app = fixture.create(topology, settings)
  await app.start()
  return app.waitForFailure()
}

describe('a global table whose topic grows', () => {
  function createFixture(partitions, config = { 'cleanup.policy': 'compact', 'delete.retention.ms': '10000' }) {
    const fixture = new RuntimeFixture(1, { maxPollRecords: 7 })
    fixture.cluster.createTopic('table', { partitions, config })
    return fixture
  }
  function buildTopology() {
    const builder = new StreamsBuilder()
    builder.globalTable('table', 'rows', string, string)
    return builder.build()
  }
  const readRows = (app) =>
    Object.fromEntries(Object.entries(app.getEntries('rows')).map(([key, { value }]) => [key, value]))

  test.each(['before the first start', 'while stopped', 'while running'])(
    'has the last value of each key, and no deleted row, after a growth %s',
    async (moment) => {
      const change = fc.record({
        key: fc.constantFrom(...KEYS.slice(0, 12)),
        isDelete: fc.boolean(),
        timestamp: fc.nat(9),
      })
      const phase = fc.record({ factor: fc.integer({ min: 1, max: 3 }), changes: fc.array(change, { minLength: 10 }) })
      const phases = fc.array(phase, { minLength: 2, maxLength: 3 })
      const property = fc.asyncProperty(fc.integer({ min: 1, max: 2 }), phases, async (firstCount, phases) => {
        const fixture = createFixture(firstCount)
        const settings = { disk: 'a', metadataRefreshMs: 1000 }
        let app = moment === 'before the first start' ? undefined : await fixture.run(buildTopology(), settings)
        if (moment === 'while stopped') await app.close()
        const expected = {}
        let count = firstCount
        for (const [index, { factor, changes }] of phases.entries()) {
          count *= factor
          fixture.cluster.growTopic('table', count)
          for (const { key, isDelete, timestamp } of changes) {
            const value = isDelete ? null : `${index}-${timestamp}`
            fixture.cluster.produce('table', [{ key, value, timestamp: timestamp + 1 }])
            if (isDelete) delete expected[key]
            else expected[key] = value
          }
        }
        if (moment === 'while running') await fixture.clock.advance(5000)
        else app = await fixture.run(buildTopology(), settings)
        expect(readRows(app)).toEqual(expected)
        await app.close()
        const reloaded = await fixture.run(buildTopology())
        expect(readRows(reloaded)).toEqual(expected)
        await reloaded.close()
      })
      await fc.assert(property, { seed: 1, numRuns: 10 })
    },
  )

  test.each([[[2, 3]], [[4, 6]], [[4, 6, 12]]])(
    'is merged by timestamp after the counts %j, which preceded the first start',
    async (counts) => {
      const fixture = createFixture(counts[0])
      for (const count of counts) {
        fixture.cluster.growTopic('table', count)
        fixture.cluster.produce(
          'table',
          KEYS.map((key) => ({ key, value: `${count}`, timestamp: count })),
        )
      }
      expect(readRows(await fixture.run(buildTopology()))).toEqual(createEntries(`${counts.at(-1)}`))
    },
  )

  test('is merged by timestamp if it never grew, and its producers do not partition by key', async () => {
    const fixture = createFixture(2)
    fixture.cluster.produce('table', [
      ...KEYS.map((key) => ({ key, value: 'old', partition: 1, timestamp: 1 })),
      ...KEYS.map((key) => ({ key, value: 'new', partition: 0, timestamp: 2 })),
    ])
    expect(readRows(await fixture.run(buildTopology()))).toEqual(createEntries('new'))
  })

  test("applies an update only after the key's earlier record, which an open transaction delays", async () => {
    const fixture = createFixture(1)
    const app = await fixture.run(buildTopology(), { metadataRefreshMs: 100 })
    const key = KEYS.find((key) => partitionForKey(Buffer.from(key), 2) === 1)
    fixture.cluster.growTopic('table', 2)
    await fixture.clock.advance(1000)
    const transaction = { id: 'producer', timeoutMs: 60_000 }
    const writer = await fixture.clock.run(fixture.cluster.connect().writer({ clientId: 'producer', transaction }))
    writer.send('table', 0, Buffer.from(key), Buffer.from('old'), 1, [])
    await fixture.clock.run(writer.flush())
    fixture.send(`${key}=new`, 'table')
    await fixture.clock.advance(1000)
    await fixture.clock.run(writer.commitTransaction())
    await fixture.clock.advance(1000)
    expect(readRows(app)).toEqual({ [key]: 'new' })
  })

  test('stops a full load after compaction has removed a tombstone, and keeps a current file', async () => {
    const fixture = createFixture(1)
    const [deletedKey, otherKey] = KEYS.filter((key) => partitionForKey(Buffer.from(key), 2) === 1)
    fixture.send(`${deletedKey}=old`, 'table')
    const first = await fixture.run(buildTopology(), { disk: 'a', metadataRefreshMs: 100, checkpointIntervalMs: 100 })
    fixture.cluster.growTopic('table', 2)
    fixture.cluster.produce('table', [
      { key: deletedKey, value: null },
      { key: otherKey, value: 'new' },
    ])
    await fixture.clock.advance(1000)
    fixture.cluster.compact('table')
    await fixture.clock.advance(20_000)
    fixture.cluster.compact('table')
    await first.close()
    expect(readRows(await fixture.run(buildTopology(), { disk: 'a' }))).toEqual({ [otherKey]: 'new' })

    // The second attempt finds the first one's file.
    for (let attempt = 0; attempt < 2; attempt++) {
      const error = await waitForStartFailure(fixture, buildTopology(), { disk: 'b', checkpointIntervalMs: 1 })
      expect(error).toMatchObject({ code: 'PARTITIONS_CHANGED', store: 'rows', partition: 1 })
    }
    const accepting = await fixture.run(buildTopology(), { disk: 'b', expiringTopics: ['table'] })
    expect(readRows(accepting)).toEqual({ [deletedKey]: 'old', [otherKey]: 'new' })
  })

  test('loads a topic without compaction, whose added partition has transaction markers', async () => {
    const fixture = createFixture(1, { 'retention.ms': '-1' })
    produceAll(fixture, 'table', 'old')
    await (await fixture.run(buildTopology())).close()
    fixture.cluster.growTopic('table', 2)
    const transaction = { id: 'producer', timeoutMs: 60_000 }
    const writer = await fixture.clock.run(fixture.cluster.connect().writer({ clientId: 'producer', transaction }))
    for (const key of KEYS.map((key) => Buffer.from(key)))
      writer.send('table', partitionForKey(key, 2), key, Buffer.from('new'), 1, [])
    await fixture.clock.run(writer.commitTransaction())
    expect(readRows(await fixture.run(buildTopology()))).toEqual(createEntries('new'))
  })

  test.each(['admin.createTopic', 'writer.deliver'])(
    'is loaded with a warning if %s is denied for the metadata topic',
    async (at) => {
      const fixture = createFixture(2)
      produceAll(fixture, 'table', 'old')
      const ports = fixture.cluster.connect()
      ports.inject({ at, effect: 'fatal', times: Infinity })
      const app = await fixture.run(buildTopology(), { ports, metadataRefreshMs: 100, checkpointIntervalMs: 100 })
      fixture.cluster.growTopic('table', 4)
      produceAll(fixture, 'table', 'new')
      await fixture.clock.advance(1000)
      expect(readRows(app)).toEqual(createEntries('new'))
      expect(app.findLogs(/metadata topic/)).toHaveLength(1)
    },
  )

  test('stops at a count that is not a multiple, unless the topic is in unorderedTopics', async () => {
    const fixture = createFixture(2)
    const app = await fixture.run(buildTopology(), { metadataRefreshMs: 100 })
    fixture.cluster.growTopic('table', 3)
    produceAll(fixture, 'table', 'new')
    expect(await app.waitForFailure()).toMatchObject({ code: 'PARTITIONS_CHANGED', topic: 'table' })
    const accepting = await fixture.run(buildTopology(), { unorderedTopics: ['table'] })
    expect(readRows(accepting)).toEqual(createEntries('new'))
    expect(await waitForStartFailure(fixture, buildTopology())).toMatchObject({ code: 'PARTITIONS_CHANGED' })
  })
})

describe('an input ahead of a repartition, which grows to a count that is not a multiple', () => {
  const INPUTS = ['in', 'app-moved-repartition']
  function buildTopology(finish = (stream) => stream.groupByKey().reduce('rows', string, (row, value) => row + value)) {
    const builder = new StreamsBuilder()
    finish(builder.stream('in', string, string).repartition('moved', string, string))
    return builder.build()
  }

  test.each(GUARANTEES)('%s: stops before it commits state, and continues with unorderedTopics', async (guarantee) => {
    const fixture = new RuntimeFixture(2)
    const settings = { processingGuarantee: guarantee, metadataRefreshMs: 600_000 }
    const first = await fixture.run(buildTopology(), settings)
    produceAll(fixture, 'in', 'a')
    await fixture.waitUntilCaughtUp(INPUTS)
    const changelog = fixture.read('app-rows-changelog')
    first.streams.pause()
    produceAll(fixture, 'in', 'b')
    fixture.cluster.growTopic('in', 3)
    produceAll(fixture, 'in', 'c')
    first.streams.resume()
    const error = await first.waitForFailure()
    expect(error).toMatchObject({ code: 'PARTITIONS_CHANGED', topic: 'in' })
    expect(error.message).toMatch(/from 2 to 3 partitions.*unorderedTopics/)
    expect(fixture.read('app-rows-changelog')).toBe(changelog)

    fixture.cluster.growTopic('in', 6)
    expect(await waitForStartFailure(fixture, buildTopology(), settings)).toMatchObject({ code: 'PARTITIONS_CHANGED' })

    const accepting = await fixture.run(buildTopology(), { ...settings, unorderedTopics: ['in'] })
    await fixture.waitUntilCaughtUp(INPUTS)
    await accepting.close()
    const last = await fixture.run(buildTopology(), settings)
    expect(last.getEntries('rows')).toMatchObject(createEntries({ value: expect.stringMatching(/^a(?=.*b)(?=.*c)/) }))
  })

  test('stops after a count that existed only while no instance ran', async () => {
    const fixture = new RuntimeFixture(4)
    await (await fixture.run(buildTopology())).close()
    for (const count of [6, 8]) {
      fixture.cluster.growTopic('in', count)
      produceAll(fixture, 'in', 'a')
    }
    expect((await waitForStartFailure(fixture, buildTopology())).message).toMatch(/from 6 to 8 partitions/)
  })

  test('continues if no store is downstream', async () => {
    const fixture = new RuntimeFixture(2)
    const topology = buildTopology((stream) => stream.to('out', string, string))
    await fixture.run(topology, { metadataRefreshMs: 100 })
    fixture.cluster.growTopic('in', 3)
    produceAll(fixture, 'in', 'a')
    await fixture.waitUntilCaughtUp(INPUTS)
    expect(fixture.cluster.read('out')).toHaveLength(KEYS.length)
  })
})
