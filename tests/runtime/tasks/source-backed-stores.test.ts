import { describe, expect, test } from 'vitest'
import {
  buildPipeline,
  createProcessor,
  createTextStore,
  EXACTLY_ONCE,
  GUARANTEES,
  RuntimeFixture,
} from '../fixture.ts'

const lookUp = createProcessor((record, context) =>
  context.forward(record.withValue(context.getStateStore('table').get(record.key))),
)

function createStoreOptions(convert = (value) => value) {
  const supplier = createProcessor(({ key, value }, context) =>
    context.getStateStore('table').put(key, value && convert(value)),
  )
  return { store: createTextStore('table'), topic: 'table', sourceName: 'rows', processorName: 'update', supplier }
}

function createFixture(partitions, options) {
  const fixture = new RuntimeFixture(1, options)
  fixture.cluster.createTopic('table', { partitions, config: { 'cleanup.policy': 'compact' } })
  return fixture
}

describe('a global store', () => {
  const topology = () => buildPipeline(lookUp).addGlobalStore(createStoreOptions((value) => value.toUpperCase()))

  test('is fully loaded, through its processor, before any task starts, whatever the offset reset', async () => {
    const fixture = createFixture(2, { maxPollRecords: 1 })
    fixture.send(`${Array(100).fill('a=old').join(' ')} a=x`, 'table', 0)
    fixture.send('b=y', 'table', 1)
    fixture.send('a b')
    await fixture.run(topology())
    await fixture.waitUntilCaughtUp()
    expect(fixture.read()).toBe('a=X b=Y')
    const second = await fixture.run(topology(), { offsetReset: 'latest' })
    expect(second.getEntries('table')).toEqual({ a: 'X', b: 'Y' })
  })

  test('follows its topic, ignores aborts, and resumes from its file', async () => {
    const fixture = createFixture(1)
    const settings = { ...EXACTLY_ONCE, disk: 'a' }
    const app = await fixture.run(topology(), settings)
    fixture.send('a=x gone=y', 'table')
    fixture.cluster.produce('table', [{ key: 'gone', value: null }])
    await fixture.clock.advance(50)
    app.connection.inject({ at: 'writer.commitTransaction', effect: 'abortable' })
    await fixture.process('a gone')
    expect(fixture.read()).toBe('a=X gone=null')
    await app.close()
    fixture.send('b=z', 'table')
    const next = await fixture.run(topology(), settings)
    expect([next.getEntries('table'), next.restoredRecords]).toEqual([{ a: 'X', b: 'Z' }, 1])
  })

  test('loads a topic that ends in aborted records and markers', async () => {
    const fixture = createFixture(1)
    const copy = createProcessor((record, context) => context.forward(record))
    const writing = buildPipeline(copy).addSink('toTable', 'table', 'work')
    const writer = await fixture.run(writing, { ...EXACTLY_ONCE, applicationId: 'writer' })
    fixture.send('a=committed')
    await fixture.cluster.waitUntilCaughtUp('writer', ['in'])
    writer.connection.inject({ at: 'writer.commitTransaction', effect: 'crash' })
    fixture.send('a=aborted')
    await writer.waitForFailure()
    for (const replayed of [1, 0]) {
      const app = await fixture.run(topology(), { disk: 'a' })
      expect([app.getEntries('table'), app.restoredRecords]).toEqual([{ a: 'COMMITTED' }, replayed])
      await app.close()
    }
  })

  test('follows new partitions of its topic', async () => {
    const fixture = createFixture(1)
    const app = await fixture.run(topology(), { metadataRefreshMs: 1000 })
    fixture.send('a=x', 'table', 0)
    fixture.cluster.growTopic('table', 2)
    fixture.send('b=y', 'table', 1)
    await fixture.clock.advance(10_000)
    expect(app.getEntries('table')).toEqual({ a: 'X', b: 'Y' })
  })

  test('is wiped when its file is older than the tombstones of its topic', async () => {
    const fixture = createFixture(1)
    fixture.send('gone=x kept=y', 'table')
    await (await fixture.run(topology(), { disk: 'a' })).close()
    fixture.cluster.produce('table', [{ key: 'gone', value: null }])
    fixture.cluster.compact()
    await fixture.clock.advance(25 * 3_600_000)
    fixture.cluster.compact()
    expect((await fixture.run(topology(), { disk: 'a' })).getEntries('table')).toEqual({ kept: 'Y' })
  })

  test("cannot be written by a task's processor", async () => {
    const fixture = createFixture(1)
    const write = createProcessor(({ key }, context) => context.getStateStore('table').put(key, 'mine'))
    const app = await fixture.run(buildPipeline(write).addGlobalStore(createStoreOptions()))
    fixture.send('a')
    expect(await app.waitForFailure()).toMatchObject({ cause: { code: 'STORE_READ_ONLY' } })
  })
})

describe.each(GUARANTEES)('a read-only store, %s', (processingGuarantee) => {
  const topology = () =>
    buildPipeline(lookUp).addReadOnlyStateStore(createStoreOptions()).connectProcessorAndStateStores('work', 'table')

  test('is restored from its topic only to the committed offset, and has no changelog', async () => {
    const fixture = createFixture(1)
    const produceRow = (value, timestamp) => fixture.cluster.produce('table', [{ key: 'a', value, timestamp }])
    produceRow('first', 10)
    const first = await fixture.run(topology(), { processingGuarantee })
    await fixture.waitUntilCaughtUp(['table'])
    await first.close()
    produceRow('second', 30)
    fixture.cluster.produce(
      'in',
      [20, 40].map((timestamp) => ({ key: 'a', value: '', timestamp })),
    )
    const second = await fixture.run(topology(), { processingGuarantee })
    await fixture.waitUntilCaughtUp()
    expect([fixture.read(), second.restoredRecords]).toEqual(['a=first a=second', 1])
    expect([...fixture.cluster.topics().keys()].filter((name) => name.endsWith('-changelog'))).toEqual([])
  })

  test('starts at the earliest offset, and can be queried though nothing uses it', async () => {
    const fixture = createFixture(2)
    fixture.send('a=x b=y c=z', 'table')
    const unconnected = buildPipeline(createProcessor(() => {})).addReadOnlyStateStore(createStoreOptions())
    const app = await fixture.run(unconnected, { processingGuarantee, offsetReset: 'latest' })
    await fixture.waitUntilCaughtUp(['table'])
    expect(app.getEntries('table')).toEqual({ a: 'x', b: 'y', c: 'z' })
  })
})
