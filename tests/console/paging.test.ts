import * as fc from 'fast-check'
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { InProcessCluster } from 'millrace/testkit'
import { expect, test } from 'vitest'
import { withSession } from '../../packages/cli/src/cluster/session.ts'
import { ClusterSource } from '../../packages/cli/src/console/cluster-source.ts'
import { NodeHistory } from '../../packages/cli/src/console/node-history.ts'
import { waitFor } from '../support/wait.ts'
import { createCluster, createPayment, startConsole, startInstance } from './fixture.ts'
import { buildTopology, createConfig } from './fixtures/payments.ts'

const createApplication = (cluster) => ({ cluster, topology: buildTopology(), config: createConfig() })

async function readPages(ui, path, parameters, afterPage = () => {}) {
  const pages = []
  do {
    pages.push(await ui.fetchJson(path, { ...parameters, cursor: pages.at(-1)?.nextCursor }))
    afterPage()
  } while (pages.at(-1).nextCursor !== undefined)
  return pages
}

test("a topic's pages have each record once, whatever the timestamps and later records are", async () => {
  const cluster = new InProcessCluster()
  cluster.createTopic('payments', { partitions: 5 })
  await using ui = await startConsole(createApplication(cluster))
  const record = fc.record({
    partition: fc.nat(4),
    timestamp: fc.integer({ min: 1, max: 20 }),
    key: fc.constantFrom('a', 'b'),
  })
  const property = fc.asyncProperty(
    fc.array(record, { maxLength: 300, size: 'max' }),
    fc.constantFrom(undefined, 'a'),
    async (records, key) => {
      cluster.deleteTopic('payments')
      cluster.createTopic('payments', { partitions: 5 })
      cluster.produce(
        'payments',
        records.map((fields, index) => ({ ...fields, value: `${index}` })),
      )
      const pages = await readPages(ui, '/api/topic/records', { name: 'payments', key }, () =>
        cluster.produce('payments', [{ key: 'a', value: '-1' }]),
      )
      const values = pages.flatMap(({ items }) => items.map(({ value }) => Number(value.text)))
      expect(values.sort((a, b) => a - b)).toEqual(
        [...records.keys()].filter((index) => records[index].key === (key ?? records[index].key)),
      )
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 15 })
})

test('a search reads a bounded number of offsets per page, and continues', async () => {
  const cluster = createCluster(1)
  const headers = { '__millrace.errors.node': 'rare' }
  cluster.produce('dead-letters', [{ key: 'first', value: '', headers }])
  cluster.produce('dead-letters', Array(100_001).fill({ key: null, value: null }))
  await using ui = await startConsole(createApplication(cluster))
  const pages = await readPages(ui, '/api/dead-letters', { node: 'rare' })
  expect(pages.map(({ items }) => items.map(({ key }) => key.text))).toEqual([[], ['0x6669727374']])
})

test('the instances and the changelog give the same entries', async () => {
  const application = createApplication(createCluster(3))
  const keys = Array.from({ length: 230 }, (_, index) => `account-${index}`)
  application.cluster.produce(
    'payments',
    [...keys, 'account-7'].map((key) => createPayment(key, 5)),
  )
  await using _instance = await startInstance(application)
  await application.cluster.waitUntilCaughtUp('ledger', ['payments'])
  await using liveUi = await startConsole(application)
  await using changelogUi = await startConsole(application, { token: 'wrong' })
  await waitFor(
    'a scan of the instance',
    async () => (await liveUi.fetchJson('/api/store/entries', { name: 'balances' })).source === 'instances',
  )
  const results = []
  for (const [ui, expectedSource] of [
    [liveUi, 'instances'],
    [changelogUi, 'changelog'],
  ]) {
    const pages = await readPages(ui, '/api/store/entries', { name: 'balances' })
    expect(pages.map(({ items, source }) => [items.length, source])).toEqual(
      [50, 50, 50, 50, 30].map((length) => [length, expectedSource]),
    )
    // A reload repeats a cursor after the scan has moved on.
    expect(await ui.fetchJson('/api/store/entries', { name: 'balances', cursor: pages[0].nextCursor })).toEqual(
      pages[1],
    )
    const { items } = await ui.fetchJson('/api/store/key', { name: 'balances', key: 'account-7' })
    expect(items.map(({ value }) => value.text)).toEqual(['{"cents":10,"payments":2}'])
    results.push(
      pages.flatMap(({ items }) => items.map(({ partition, key, value }) => [key.text, partition, value.text])),
    )
  }
  expect(results[0]).toEqual(results[1])
  expect(results[0].map(([key]) => key).sort()).toEqual(keys.sort())
  expect(
    (await readPages(liveUi, '/api/store/entries', { name: 'last-seen' })).flatMap(({ items }) => items),
  ).toHaveLength(230)
})

test('reads no changelog while a savepoint restore is incomplete', async () => {
  const application = createApplication(createCluster(1))
  const { cluster } = application
  cluster.produce('payments', [createPayment('ann', 5)])
  {
    await using _instance = await startInstance(application)
    await cluster.waitUntilCaughtUp('ledger', ['payments'])
  }
  await using ui = await startConsole(application)
  const writeMarker = (value) => cluster.produce('ledger-millrace-metadata', [{ key: '["restoring"]', value }])
  for (const path of ['entries', 'key', 'history']) {
    const fetchRows = () => ui.fetchJson(`/api/store/${path}`, { name: 'balances', key: 'ann' })
    writeMarker('"id"')
    await expect(fetchRows()).rejects.toThrow(/503.*savepoint is being restored/)
    writeMarker(null)
    expect((await fetchRows()).items).toHaveLength(1)
  }
})

test('reads a global store from an instance', async () => {
  const cluster = createCluster(1)
  cluster.createTopic('rates', { partitions: 2, config: { 'cleanup.policy': 'compact' } })
  cluster.produce('rates', [
    { key: 'EUR', value: '1.1' },
    { key: 'GBP', value: '1.3' },
  ])
  const builder = new StreamsBuilder()
  builder.globalTable('rates', 'rates', Serdes.string, Serdes.string)
  builder.stream('payments', Serdes.string, Serdes.string).to('alerts', Serdes.string, Serdes.string)
  const application = { ...createApplication(cluster), topology: builder.build() }
  await using _instance = await startInstance(application)
  await using ui = await startConsole(application)
  const { items } = await waitFor('the global store', () =>
    ui.fetchJson('/api/store/entries', { name: 'rates' }).catch(() => undefined),
  )
  expect(items.map(({ key, value }) => `${key.text}=${value.text}`)).toEqual(['EUR=1.1', 'GBP=1.3'])
  expect((await ui.fetchJson('/api/store/key', { name: 'rates', key: 'GBP' })).items).toMatchObject([
    { value: { text: '1.3' } },
  ])
})

test("a task has its owner's restore progress and watermark", async () => {
  const watermark = { timeMs: 5, blockedBy: { topic: 'payments', partition: 1 } }
  const stores = [
    { name: 'balances', restoreProgress: 1 },
    { name: 'last-seen', restoreProgress: 0.5 },
  ]
  const tasks = [{ id: '0_0', state: 'restoring', nodes: [], stores, watermark }]
  const readInstances = async () => [{ diagnostics: { metrics: { tasks, globalStores: [] } } }]
  await withSession({ ...createConfig(), ports: createCluster(2).connect() }, async (session) => {
    await using source = new ClusterSource(session, { command: 'ui', topology: buildTopology(), readInstances })
    expect(await source.listTasks()).toMatchObject([
      { id: '0_0', restoreProgress: 0.75, watermark },
      { id: '0_1', restoreProgress: undefined },
    ])
  })
})

test('rates survive a task that moves, an instance that restarts and a missed sample', () => {
  const history = new NodeHistory()
  const createSample = (instanceKey, timeMs, processed) => {
    const node = { name: 'work', processed, failed: 0, dropped: {}, processingTimeMs: processed }
    return { instanceKey, timeMs, tasks: processed === undefined ? [] : [{ id: '0_0', nodes: [node] }] }
  }
  history.recordSample([createSample('a', 0, 1000), createSample('b', 0)])
  history.recordSample([createSample('a', 2000, 1020), createSample('b', 2000)])
  history.recordSample([createSample('a', 4000), createSample('b', 4000, 40)])
  history.recordSample([createSample('b', 6000, 6)])
  history.recordSample([])
  history.recordSample([createSample('b', 10_000, 500)])
  history.recordSample([createSample('b', 12_000, 510)])
  expect(history.listNodes()).toMatchObject([
    { rate: [null, 10, 20, 3, null, null, 5], timePerRecordMs: 1, processedCount: 510 },
  ])
})
