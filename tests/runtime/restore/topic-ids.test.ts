import { readFileSync } from 'node:fs'
import { Topology } from 'millrace'
import { describe, expect, test } from 'vitest'
import {
  buildCopyTopology,
  buildCountTopology,
  buildPipeline,
  CHANGELOG,
  countRecord,
  createProcessor,
  createTextStore,
  GUARANTEES,
  RuntimeFixture,
} from '../fixture.ts'

const START = { topic: 'in', partition: 0, offset: 0 }

function recreateTopic(fixture, topic) {
  fixture.cluster.deleteTopic(topic)
  fixture.cluster.createTopic(topic)
}

async function runUntilFailure(fixture, topology, settings) {
  const app = fixture.create(topology, settings)
  app.streams.setUncaughtExceptionHandler(() => 'restart_task')
  await app.start()
  return app.waitForFailure()
}

describe.each(GUARANTEES)('%s: an input that is deleted and recreated', (processingGuarantee) => {
  const settings = { processingGuarantee, metadataRefreshMs: 1000, offsetReset: 'latest' }
  const sources = {
    fixed: buildCopyTopology,
    pattern: () => new Topology().addSource('source', /i./).addSink('sink', 'out', 'source'),
  }

  test.each(Object.keys(sources))('is read from its start if none of it was skipped (%s source)', async (source) => {
    const fixture = new RuntimeFixture()
    await fixture.run(sources[source](), settings)
    await fixture.process('a b c')
    recreateTopic(fixture, 'in')
    fixture.send('x')
    await fixture.clock.advance(3000)
    await fixture.process('y')
    expect(fixture.read()).toBe('a b c x y')
  })

  test('stops the instance, at every start, once a commit has skipped records of it', async () => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildCopyTopology(), settings)
    await fixture.process('a')
    recreateTopic(fixture, 'in')
    fixture.send('x y z')
    const error = { code: 'TOPIC_RECREATED', topic: 'in' }
    expect(await app.waitForFailure()).toMatchObject(error)
    expect(await runUntilFailure(fixture, buildCopyTopology(), settings)).toMatchObject(error)
    await fixture.resetOffsets(START)
    await fixture.run(buildCopyTopology(), settings)
    await fixture.waitUntilCaughtUp()
    expect(fixture.read()).toMatch(/ x y z$/)
  })

  test("stops the instance if it is a global store's, and the next start loads the new one", async () => {
    const fixture = new RuntimeFixture()
    fixture.cluster.createTopic('table')
    const supplier = createProcessor(({ key, value }, context) => context.getStateStore('table').put(key, value))
    const topology = () =>
      buildCopyTopology().addGlobalStore({
        store: createTextStore('table'),
        topic: 'table',
        sourceName: 'rows',
        processorName: 'update',
        supplier,
      })
    fixture.send('old', 'table')
    const app = await fixture.run(topology(), { ...settings, disk: 'a' })
    recreateTopic(fixture, 'table')
    fixture.send('x y', 'table')
    expect(await app.waitForFailure()).toMatchObject({ code: 'TOPIC_RECREATED', topic: 'table', store: 'table' })
    expect((await fixture.run(topology(), { ...settings, disk: 'a' })).getEntries('table')).toEqual({ x: '', y: '' })
  })
})

describe('a changelog that is deleted', () => {
  async function countAndClose(fixture) {
    const app = await fixture.run(buildCountTopology(), { disk: 'a' })
    await fixture.process('k k')
    await app.close()
  }
  const CHANGELOG_LOST_ERROR = { code: 'CHANGELOG_LOST', store: 'counts', topic: CHANGELOG }

  test('stops every start, with or without a disk, and the files stay as they were', async () => {
    const fixture = new RuntimeFixture()
    await countAndClose(fixture)
    const before = readFileSync(fixture.getStoreFilePath('a'))
    fixture.cluster.deleteTopic(CHANGELOG)
    for (const disk of ['a', 'new', 'a'])
      expect(await runUntilFailure(fixture, buildCountTopology(), { disk })).toMatchObject(CHANGELOG_LOST_ERROR)
    expect(readFileSync(fixture.getStoreFilePath('a')).equals(before)).toBe(true)
  })

  test('stops the start after a release that recorded no ids, if the files show it', async () => {
    const fixture = new RuntimeFixture()
    await countAndClose(fixture)
    await fixture.resetOffsets({ ...START, offset: 2, metadata: 'AgAAAAAAAAAB' })
    fixture.cluster.deleteTopic(CHANGELOG)
    expect(await runUntilFailure(fixture, buildCountTopology(), { disk: 'a' })).toMatchObject(CHANGELOG_LOST_ERROR)
  })

  test('keeps the files of a running task that recovers before the topics are read again', async () => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildCountTopology(), { disk: 'a', checkpointIntervalMs: 0 })
    await fixture.process('k')
    await fixture.process('k')
    recreateTopic(fixture, CHANGELOG)
    app.connection.inject({ at: 'writer.deliver', effect: 'retriable' })
    fixture.send('k')
    expect(await app.waitForFailure()).toMatchObject({ topic: CHANGELOG })
    expect(app.findLogs(/Wiping/)).toEqual([])
  })

  test('by a reset is rebuilt from the input', async () => {
    const fixture = new RuntimeFixture()
    await countAndClose(fixture)
    await fixture.resetOffsets(START)
    fixture.cluster.deleteTopic(CHANGELOG)
    const app = await fixture.run(buildCountTopology(), { disk: 'a' })
    await fixture.waitUntilCaughtUp()
    expect(app.getEntries()).toEqual({ k: '2' })
  })

  test('with its store starts empty when the store comes back', async () => {
    const fixture = new RuntimeFixture()
    await countAndClose(fixture)
    const statelessApp = await fixture.run(buildCopyTopology(), { disk: 'a' })
    await fixture.process('k')
    await statelessApp.close()
    fixture.cluster.deleteTopic(CHANGELOG)
    const app = await fixture.run(buildPipeline(createProcessor(countRecord), createTextStore()), { disk: 'a' })
    await fixture.process('k')
    expect(app.getEntries()).toEqual({ k: '1' })
  })
})
