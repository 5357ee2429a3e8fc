import assert from 'node:assert/strict'
import { once } from 'node:events'
import { createServer, type Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import { KafkaStreams } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { partitionForKey } from 'millrace/spi'
import { InProcessCluster } from 'millrace/testkit'
import { counts, hourlyCounts, INPUT_TOPIC, OUTPUT_TOPIC, topology } from './application.ts'
import { type Comparison, compareOperations } from './comparison.ts'

const PARTITION_COUNT = 2
/** A prime, so that consecutive lookups are far apart. */
const STRIDE = 7919

async function listenOnLoopback(server: Server, resources: AsyncDisposableStack): Promise<string> {
  await once(resources.use(server).listen(0, '127.0.0.1'), 'listening')
  return `127.0.0.1:${(server.address() as AddressInfo).port}`
}

async function startInstance(cluster: InProcessCluster, stateDir: string, resources: AsyncDisposableStack) {
  const server = createServer()
  const applicationServer = await listenOnLoopback(server, resources)
  const config = { applicationId: 'bench', logLevel: 'error', stateDir, applicationServer } as const
  const streams = new KafkaStreams(topology, { ...config, ports: cluster.connect() })
  resources.defer(async () => void (await streams.close()))
  const remote = streams.remoteQueries({ stores: [counts, hourlyCounts], authorize: () => true })
  server.on('request', remote.handler)
  await streams.start()
  return { streams, remote }
}

function createBaselineTable(file: string, keys: readonly string[]): Database.Database {
  const database = new Database(file)
  database.exec(
    'PRAGMA locking_mode = EXCLUSIVE; CREATE TABLE counts (key TEXT PRIMARY KEY, count INTEGER) WITHOUT ROWID',
  )
  const insert = database.prepare('INSERT INTO counts VALUES (?, 1)')
  database.transaction(() => {
    for (const key of keys) insert.run(key)
  })()
  return database
}

/** Compares the queries of two instances, which hold `size` keys, with plain SQLite and a plain HTTP request. */
export async function* compareQueries(size: number, directory: string): AsyncIterable<Comparison> {
  await using resources = new AsyncDisposableStack()
  const cluster = new InProcessCluster()
  for (const topic of [INPUT_TOPIC, OUTPUT_TOPIC]) cluster.createTopic(topic, { partitions: PARTITION_COUNT })
  const instances = await Promise.all(
    ['a', 'b'].map((name) => startInstance(cluster, join(directory, name), resources)),
  )
  const hasOneTask = ({ streams }: (typeof instances)[number]): boolean =>
    streams.state() === 'RUNNING' && streams.metrics().tasks.length === 1
  await cluster.waitUntil(() => instances.every(hasOneTask))
  const keys = Array.from({ length: size }, (_, index) => `key-${index}`)
  cluster.produce(
    INPUT_TOPIC,
    keys.map((key) => ({ key, value: 'value' })),
  )
  await cluster.waitUntilCaughtUp('bench', [INPUT_TOPIC])

  const { streams, remote } = instances[0]!
  const { partition } = streams.metrics().tasks[0]!.inputs[0]!
  const isLocal = (key: string): boolean => partitionForKey(Buffer.from(key), PARTITION_COUNT) === partition
  const localKeys = keys.filter(isLocal)
  const remoteKeys = keys.filter((key) => !isLocal(key))
  const getLocalKey = (index: number): string => localKeys[(index * STRIDE) % localKeys.length]!
  const getRemoteKey = (index: number): string => remoteKeys[(index * STRIDE) % remoteKeys.length]!

  const database = resources.adopt(
    createBaselineTable(join(directory, 'baseline.db'), localKeys),
    (open) => void open.close(),
  )
  const selectOne = database.prepare('SELECT count FROM counts WHERE key = ?').pluck()
  const selectAll = database.prepare('SELECT key, count FROM counts')
  const selectKey = (index: number): void => assert.equal(selectOne.get(getLocalKey(index)), 1)
  const assertLength = (rows: Iterable<unknown>, length: number): void => assert.equal([...rows].length, length)
  const totals = streams.store(counts)
  const windows = streams.store(hourlyCounts)
  const nowMs = Date.now()
  yield compareOperations(
    'local get',
    (index) => assert.equal(totals.get(getLocalKey(index)), 1),
    'SELECT by key',
    selectKey,
  )
  yield compareOperations(
    'local windows',
    (index) => assertLength(windows.fetch(getLocalKey(index), 0, nowMs), 1),
    'SELECT by key',
    selectKey,
  )
  yield compareOperations(
    'local scan',
    () => assertLength(totals.all(), localKeys.length),
    'SELECT all',
    () => assertLength(selectAll.iterate(), localKeys.length),
  )

  const address = await listenOnLoopback(
    createServer((_, response) => response.end('1')),
    resources,
  )
  const request = async (): Promise<unknown> => (await fetch(`http://${address}`)).json()
  const locate = (index: number): Promise<unknown> =>
    streams.queryMetadataForKey(counts, getRemoteKey(index), Serdes.string)
  const getRemotely = async (index: number): Promise<void> =>
    assert.equal((await remote.get(counts, getRemoteKey(index))).result, 1)
  const fetchRemotely = async (index: number): Promise<void> =>
    assertLength((await remote.windows(hourlyCounts, getRemoteKey(index), { fromMs: 0, toMs: nowMs })).result, 1)
  yield compareOperations('queryMetadataForKey', locate, 'SELECT by key', selectKey)
  yield compareOperations('remote get', getRemotely, 'HTTP request', request)
  yield compareOperations('remote windows', fetchRemotely, 'HTTP request', request)
}
