import { once } from 'node:events'
import { createServer } from 'node:http'
import * as fc from 'fast-check'
import { KafkaStreams, partitionForKey, RecordHeaders, Topology } from 'millrace'
import { StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { InProcessCluster } from 'millrace/testkit'
import { expect, onTestFinished, test } from 'vitest'
import { createTempDirectory } from '../cli/support.ts'
import { createProcessor } from '../runtime/fixture.ts'
import { waitFor } from '../support/wait.ts'

const { string, long } = Serdes
const { directory: stateDir } = createTempDirectory()
const PARTITION_COUNT = 4
const KEYS = Array.from({ length: 40 }, (_, index) => `${['a', 'a\0', 'b', 'é'][index % 4]}${index}`)
const TIMES = [100, 200]
const compareKeys = (a, b) => Buffer.from(a).compare(Buffer.from(b))
const getPartition = (key) => partitionForKey(Buffer.from(key), PARTITION_COUNT)
const SORTED_KEYS = KEYS.toSorted(compareKeys)

const numbers = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('numbers'), string, long).withIndex(
  'remainder',
  (value) => [value % 3, value],
)
const shared = Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore('shared'), string, long)
const windows = Stores.windowStoreBuilder(Stores.persistentWindowStore('windows', 10_000, 100), string, long)
const sessions = Stores.sessionStoreBuilder(Stores.persistentSessionStore('sessions', 10_000), string, long)
const versions = Stores.versionedKeyValueStoreWithHeadersBuilder(
  Stores.persistentVersionedKeyValueStore('versions', 10_000),
  string,
  long,
)
const timers = Stores.timerStoreBuilder(Stores.persistentTimerStore('timers'), string)
const STORES = [numbers, shared, windows, sessions, versions, timers]

const save = createProcessor(({ key, timestamp }, context) => {
  context.getStateStore(numbers).put(key, KEYS.indexOf(key))
  for (const sharedKey of 'xy') context.getStateStore(shared).put(sharedKey, 1)
  context.getStateStore(windows).put(key, 1, timestamp)
  context.getStateStore(sessions).put({ key, start: timestamp, end: timestamp + 5 }, 1)
  // More superseded versions than one step of a scan reads.
  for (let age = 0; age < 20; age++)
    context.getStateStore(versions).put(key, { value: age, headers: RecordHeaders.empty }, timestamp - age)
  context.getStateStore(timers).set(key, timestamp)
})
const topology = new Topology()
  .addSource({ name: 'in', topics: ['in'], keyDeserializer: string, valueDeserializer: string })
  .addProcessor({ name: 'save', supplier: save, parents: ['in'], stores: STORES })

let applicationCount = 0

/** Starts two instances with two partitions each, and waits until they serve every record. */
async function startTwoInstances(applicationTopology = topology, stores = STORES) {
  const cluster = new InProcessCluster()
  const applicationId = `app${applicationCount++}`
  cluster.createTopic('in', { partitions: PARTITION_COUNT })
  cluster.produce(
    'in',
    TIMES.flatMap((timestamp) => KEYS.map((key) => ({ key, value: key[0], timestamp }))),
  )
  async function start() {
    const server = createServer().listen(0, '127.0.0.1')
    await once(server, 'listening')
    const applicationServer = `127.0.0.1:${server.address().port}`
    const config = { applicationId, applicationServer, stateDir, commitIntervalMs: 50, logLevel: 'silent' }
    const streams = new KafkaStreams(applicationTopology, { ...config, ports: cluster.connect() })
    const remote = streams.remoteQueries({ stores, authorize: () => true })
    server.on('request', remote.handler)
    onTestFinished(() => streams.close().then(() => server.close().closeAllConnections()))
    await streams.start()
    return { streams, remote, applicationServer }
  }
  const instances = [await start(), await start()]
  const store = stores[0].storeName ?? stores[0]
  const getPositions = ({ streams }) => streams.query({ store, run: () => {} }).flatMap(({ position = [] }) => position)
  await waitFor('two caught-up tasks each', () => {
    const positions = instances.map(getPositions)
    const recordCount = positions.flat().reduce((sum, { offset }) => sum + offset, 0)
    return positions.every(({ length }) => length === 2) && recordCount === TIMES.length * KEYS.length
  })
  return { instances, start }
}

/** Reads all pages, from the instances in turn. */
async function scanAll(instances, store, options = {}) {
  const rows = []
  let cursor = options.cursor
  let pageCount = 0
  do {
    const page = await instances[pageCount++ % instances.length].remote.scan(store, { ...options, cursor })
    if (page.cursor !== undefined) expect(page.rows.length).toBe(options.limit ?? 100)
    rows.push(...page.rows)
    cursor = page.cursor
  } while (cursor !== undefined)
  return rows
}

test('pages of every kind of store match a model', async () => {
  const { instances } = await startTwoInstances()
  const createWindows = (key, lengthMs) =>
    TIMES.map((start) => ({ key: { key, start, end: start + lengthMs }, value: 1 }))
  const getExpectedRows = {
    numbers: (key) => [{ key, value: KEYS.indexOf(key) }],
    windows: (key) => createWindows(key, 100),
    sessions: (key) => createWindows(key, 5),
    versions: (key) => [{ key, value: { value: { value: 0, headers: RecordHeaders.empty }, timestamp: 200 } }],
    timers: (key) => [{ key, value: 200 }],
  }
  const optional = (values) => fc.option(fc.constantFrom(...values), { nil: undefined, freq: 2 })
  const scans = fc.record({
    from: optional(['', ...KEYS]),
    to: optional(KEYS),
    prefix: optional(['a', 'a\0', 'b1', '']),
    routingKey: optional(KEYS),
    reverse: fc.boolean(),
    limit: fc.integer({ min: 3, max: 45 }),
  })
  for (const [store, createRows] of Object.entries(getExpectedRows)) {
    const property = fc.asyncProperty(scans, async (options) => {
      const { from = '', to = '\uffff', prefix = '', routingKey, reverse } = options
      const expected = SORTED_KEYS.filter(
        (key) =>
          compareKeys(key, from) >= 0 &&
          compareKeys(key, to) <= 0 &&
          key.startsWith(prefix) &&
          (routingKey === undefined || getPartition(key) === getPartition(routingKey)),
      ).flatMap((key) => createRows(key).map((row) => ({ ...row, partition: getPartition(key) })))
      expect(await scanAll(instances, store, options)).toEqual(reverse ? expected.reverse() : expected)
    })
    const examples = [[{ limit: 7 }], [{ limit: 45, reverse: true }]]
    await fc.assert(property, { seed: 1, numRuns: 12, examples })
  }
  const getStarts = async (store, options) =>
    new Set((await scanAll(instances, store, options)).map(({ key }) => key.start))
  expect(await getStarts(windows, { fromMs: 103 })).toEqual(new Set([200]))
  expect(await getStarts(sessions, { fromMs: 103, toMs: 199 })).toEqual(new Set([100]))
  const sharedRows = [...'xy'].flatMap((key) => [0, 1, 2, 3].map((partition) => ({ key, value: 1, partition })))
  expect(await scanAll(instances, shared, { limit: 3 })).toEqual(sharedRows)
  expect(await scanAll(instances, shared, { limit: 3, reverse: true })).toEqual(sharedRows.reverse())
  for (const { remote } of instances)
    expect((await remote.get(versions, KEYS[0])).result).toEqual(getExpectedRows.versions(KEYS[0])[0].value)
})

test('a cursor of an index scan survives rebalances between its pages', async () => {
  const { instances, start } = await startTwoInstances()
  const options = { index: 'remainder', prefix: 1, limit: 4 }
  const first = await instances[0].remote.scan(numbers, options)
  await instances[0].streams.close()
  const second = await instances[1].remote.scan(numbers, { ...options, cursor: first.cursor })
  const rest = await scanAll([await start(), instances[1]], numbers, { ...options, cursor: second.cursor })
  expect([...first.rows, ...second.rows, ...rest].map(({ key }) => key)).toEqual(
    KEYS.filter((_, index) => index % 3 === 1),
  )

  const { remote, applicationServer } = instances[1]
  const { rows } = await remote.scan(numbers, { index: 'remainder', from: [0, 36], to: [1, 4], reverse: true })
  expect(rows.map(({ value }) => value)).toEqual([4, 1, 39, 36])
  for (const [invalidOptions, message] of [
    [{ cursor: first.cursor }, /cursor is not from this scan/],
    [{ cursor: 'x' }, /cursor is not from this scan/],
    [{ index: 'other' }, /Its indexes: remainder/],
    [{ index: 'remainder', prefix: {} }, /invalid object/],
    [{ limit: 0 }, /limit/],
    [{ partition: 4 }, /below 4/],
    [{ fromMs: 1 }, /only to window/],
    [{ routingKey: null }, /must not be null/],
  ])
    await expect(remote.scan(numbers, invalidOptions)).rejects.toThrow(message)
  const url = `http://${applicationServer}/?store=numbers&partition=0&from=0&to=1&scan=forward&start=&limit=-1`
  expect((await fetch(url)).status).toBe(400)
})

test("a DSL table's handle returns the table's own values", async () => {
  const builder = new StreamsBuilder()
  const input = builder.stream('in', string, string)
  const table = input.toTable('letters', string, { indexes: { letter: (value) => value } })
  const mapped = table
    .filter((key) => key !== 'b2')
    .mapValues((value) => value.toUpperCase())
    .queryable()
  const counts = input.groupByKey().windowedBy(TimeWindows.ofSizeAndGrace(100, 1000)).count('counts').queryable()
  const { instances } = await startTwoInstances(builder.build(), [mapped, counts])
  const expectedKeys = SORTED_KEYS.filter((key) => key[0] === 'b' && key !== 'b2')
  for (const { remote } of instances) {
    const answers = [
      await remote.get(mapped, 'b6'),
      await remote.get(mapped, 'b2'),
      await remote.get(counts, { key: 'b6', start: 200, end: 300 }),
      await remote.get(counts, { key: 'b6', start: 300, end: 400 }),
      await remote.windows(counts, 'b6', { toMs: 100 }),
    ]
    const firstWindow = { key: { key: 'b6', start: 100, end: 200 }, value: 1 }
    expect(answers.map(({ result }) => result)).toEqual(['B', null, 1, null, [firstWindow]])
  }
  const rows = await scanAll(instances, mapped, { index: 'letter', prefix: 'b', limit: 4 })
  expect(rows.map(({ key, value }) => [key, value])).toEqual(expectedKeys.map((key) => [key, 'B']))
  const localKeys = instances.flatMap(({ streams }) =>
    mapped
      .on(streams)
      .indexScan('letter', 'b')
      .map(({ key }) => key)
      .toArray(),
  )
  expect(localKeys.sort()).toEqual(expectedKeys)
})
