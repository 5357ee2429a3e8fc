import { once } from 'node:events'
import { createServer } from 'node:http'
import express from 'express'
import Fastify from 'fastify'
import { KafkaStreams, partitionForKey, RecordHeaders, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { InProcessCluster } from 'millrace/testkit'
import { expect, onTestFinished, test } from 'vitest'
import { createTempDirectory } from '../cli/support.ts'
import { createProcessor } from '../runtime/fixture.ts'
import { waitFor } from '../support/wait.ts'

const { string, long } = Serdes
const { directory: stateDir } = createTempDirectory()
const PATH = '/millrace/query'
const KEYS = ['a', 'b', 'c', 'd', '?&=/ü']
const counts = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('counts'), string, long)
const latest = Stores.timestampedKeyValueStoreWithHeadersBuilder(
  Stores.persistentTimestampedKeyValueStoreWithHeaders('latest'),
  string,
  Serdes.json(),
)
const hourly = Stores.windowStoreBuilder(Stores.persistentWindowStore('hourly', 10_000, 100, false), string, long)
const visits = Stores.sessionStoreBuilder(Stores.persistentSessionStore('visits', 10_000), string, long)
const secrets = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('secrets'), string, string)

const save = createProcessor(({ key, timestamp }, context) => {
  context.getStateStore(counts).put(key, (context.getStateStore(counts).get(key) ?? 0) + 1)
  context
    .getStateStore(latest)
    .put(key, { value: { id: 2n ** 62n + 1n }, timestamp, headers: RecordHeaders.from([['by', key]]) })
  context.getStateStore(hourly).put(key, 1, timestamp)
  context.getStateStore(visits).put({ key, start: timestamp, end: timestamp + 5 }, 1)
})
const topology = new Topology()
  .addSource({ name: 'in', topics: ['in'], keyDeserializer: string, valueDeserializer: string })
  .addProcessor({ name: 'save', supplier: save, parents: ['in'], stores: [counts, latest, hourly, visits, secrets] })

const SERVERS = {
  'node:http': (server, handler) => server.on('request', handler),
  Express: (server, handler) => server.on('request', express().get(PATH, handler)),
  Fastify: (server, handler) =>
    Fastify({ serverFactory: (route) => server.on('request', route) })
      .get(PATH, (request, reply) => handler(request.raw, reply.hijack().raw))
      .ready(),
}

let applicationCount = 0

/** Two instances with a partition each, and every key counted twice. */
async function startTwoInstances({ serve = SERVERS['node:http'], settings = {} } = {}) {
  const cluster = new InProcessCluster()
  const applicationId = `app${applicationCount++}`
  cluster.createTopic('in', { partitions: 2 })
  cluster.produce(
    'in',
    [100, 200].flatMap((timestamp) => KEYS.map((key) => ({ key, value: '', timestamp }))),
  )
  async function start() {
    const server = createServer().listen(0, '127.0.0.1')
    await once(server, 'listening')
    const { port } = server.address()
    const ports = cluster.connect()
    const config = { applicationId, ports, stateDir, commitIntervalMs: 50, logLevel: 'silent', ...settings }
    const streams = new KafkaStreams(topology, { ...config, applicationServer: `127.0.0.1:${port}` })
    streams.closed.catch(() => {})
    const credentials = { token: 'right' }
    const remote = streams.remoteQueries({
      stores: [counts, latest, hourly, 'visits'],
      headers: () => credentials,
      authorize: async ({ headers }) => headers.token === 'right',
    })
    await serve(server, remote.handler)
    const stopServing = () => server.close().closeAllConnections()
    onTestFinished(() => streams.close().then(stopServing))
    await streams.start()
    return { streams, remote, port, credentials, stopServing }
  }
  const [first, second] = [await start(), await start()]
  const getRunningTasks = ({ streams }) => streams.metrics().tasks.filter(({ state }) => state === 'running')
  await waitFor(
    'a task each',
    () =>
      getRunningTasks(first).length === 1 &&
      getRunningTasks(second).length === 1 &&
      cluster.isCaughtUp(applicationId, ['in']),
  )
  const remoteKey = KEYS.find((key) => getRunningTasks(second)[0].id === `0_${partitionForKey(Buffer.from(key), 2)}`)
  return { first, second, remoteKey }
}

test.each(Object.keys(SERVERS))('either instance answers for any key, behind %s', async (name) => {
  const { first, second } = await startTwoInstances({ serve: SERVERS[name] })
  for (const { remote } of [first, second]) {
    const responses = await Promise.all(KEYS.map((key) => remote.get(counts, key)))
    expect(responses.map(({ result }) => result)).toEqual(KEYS.map(() => 2))
    expect(new Set(responses.map(({ servedBy }) => servedBy.port))).toEqual(new Set([first.port, second.port]))
    for (const key of ['x', 'y', 'z', '']) expect((await remote.get(counts, key)).result).toBeNull()
  }
})

test('values, windows and sessions arrive as the owner reads them', async () => {
  const { first, second, remoteKey } = await startTwoInstances()
  const queryAllStores = ({ remote }) =>
    Promise.all([
      remote.get(latest, remoteKey),
      remote.windows(hourly, remoteKey, { fromMs: 150 }),
      remote.windows('visits', remoteKey),
    ])
  const responses = await queryAllStores(first)
  expect(responses).toEqual(await queryAllStores(second))
  expect(responses.map(({ result }) => result)).toMatchObject([
    { value: { id: 2n ** 62n + 1n }, timestamp: 200 },
    [{ key: { key: remoteKey, start: 200, end: 300 }, value: 1 }],
    [{ key: { start: 100, end: 105 } }, { key: { start: 200, end: 205 } }],
  ])
  expect(String(responses[0].result.headers.lastHeader('by').value)).toBe(remoteKey)
})

test('only the listed stores are exposed, and only to authorized callers', async () => {
  const { first, second, remoteKey } = await startTwoInstances()
  const fetchStatus = async (query, token = 'right') =>
    (await fetch(`http://127.0.0.1:${second.port}${PATH}?${query}`, { headers: { token } })).status
  const otherParameters = 'key=YQ&partition=0&from=0&to=1'
  expect([
    await fetchStatus(`store=secrets&${otherParameters}`),
    await fetchStatus(`store=secrets&${otherParameters}`, 'wrong'),
    await fetchStatus('store=counts'),
  ]).toEqual([404, 403, 400])
  await expect(first.remote.get(secrets, remoteKey)).rejects.toMatchObject({ code: 'UNKNOWN_STORE' })
  await expect(first.remote.get(hourly, remoteKey)).rejects.toThrow(/with windows\(\)/)
  first.credentials.token = 'wrong'
  await expect(first.remote.get(counts, remoteKey)).rejects.toMatchObject({
    code: 'REMOTE_QUERY_FAILED',
    message: expect.stringContaining('403'),
  })
  expect(() => first.streams.remoteQueries({ stores: [counts] })).toThrow(/authorize/)
})

test('a call retries during a rebalance, and fails at its deadline', async () => {
  const { first, second, remoteKey } = await startTwoInstances()
  second.stopServing()
  await expect(first.remote.get(counts, remoteKey, { timeoutMs: 50 })).rejects.toMatchObject({
    name: 'InvalidStateStoreError',
  })
  const pendingQuery = first.remote.get(counts, remoteKey)
  await second.streams.close()
  expect(await pendingQuery).toMatchObject({ result: 2, servedBy: { port: first.port } })
})

test('a standby serves the query for an unreachable owner, if the caller allows that', async () => {
  const { first, second, remoteKey } = await startTwoInstances({ settings: { numStandbyReplicas: 1 } })
  expect(await first.remote.get(counts, remoteKey, { maxStandbyLag: 0 })).toMatchObject({
    standbyLag: undefined,
    servedBy: { port: second.port },
  })
  second.stopServing()
  await waitFor(
    'the standby to have the count',
    async () => (await first.remote.get(counts, remoteKey, { maxStandbyLag: 0 })).result === 2,
  )
  expect(await first.remote.get(counts, remoteKey, { maxStandbyLag: 0 })).toEqual({
    result: 2,
    standbyLag: 0,
    servedBy: { host: '127.0.0.1', port: first.port },
  })
  await expect(first.remote.get(counts, remoteKey, { timeoutMs: 50 })).rejects.toThrow(/did not answer/)
})
