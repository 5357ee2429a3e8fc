import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, readdirSync, statSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { inspect } from 'node:util'
import { Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import {
  buildCopyTopology,
  buildCountTopology,
  buildPipeline,
  createProcessor,
  createTextStore,
  RuntimeFixture,
} from '../fixture.ts'

const CANARY = 'ann@example.com'
const throwCanary = () => {
  throw Object.assign(new SyntaxError(`bad ${CANARY}\n    at ${CANARY}`, { cause: new Error(CANARY) }), {
    input: CANARY,
  })
}
const rejectCanary = async () => throwCanary()
const buildFailingTopology = () => buildPipeline(createProcessor(throwCanary))
const buildSourceTopology = (options) =>
  new Topology().addSource({ name: 'source', topics: ['in'], ...options }).addSink('sink', 'out', 'source')
const buildSinkTopology = (options) =>
  new Topology().addSource('source', 'in').addSink({ name: 'sink', topic: 'out', parents: ['source'], ...options })
const buildStoreTopology = (serde) =>
  buildCountTopology(
    undefined,
    Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('counts'), Serdes.string, {
      ...Serdes.string,
      ...serde,
    }),
  )
const inspectFully = (value) => inspect(value, { depth: null, maxStringLength: null })

function stubEnv(name, value) {
  vi.stubEnv(name, value)
  onTestFinished(() => vi.unstubAllEnvs())
}

const FAILURES = {
  'a processor': [buildFailingTopology],
  'a rejected call': [() => buildPipeline(createProcessor(rejectCanary))],
  'a thrown string': [() => buildPipeline(createProcessor(({ value }) => Promise.reject(value)))],
  init: [() => buildPipeline(createProcessor(() => {}, throwCanary))],
  'a deserializer': [() => buildSourceTopology({ valueDeserializer: { deserialize: throwCanary } })],
  "a deserializer's ready hook": [
    () => buildSourceTopology({ valueDeserializer: { ...Serdes.string, ready: rejectCanary } }),
  ],
  'a timestamp extractor': [buildCopyTopology, { timestampExtractor: throwCanary }],
  'a serializer': [() => buildSinkTopology({ valueSerializer: { serialize: throwCanary } })],
  "a serializer's prepare hook": [
    () => buildSinkTopology({ valueSerializer: { ...Serdes.string, prepare: rejectCanary } }),
  ],
  'a toJSON method': [
    () =>
      buildSinkTopology({
        valueSerializer: { serialize: (_, context) => Serdes.json().serialize({ toJSON: throwCanary }, context) },
      }),
  ],
  'a partitioner': [buildCopyTopology, { partitioner: throwCanary }],
  'an error handler': [buildFailingTopology, { processingErrorHandler: throwCanary }],
  "a store's serializer": [() => buildStoreTopology({ serialize: throwCanary })],
  "a store's prepare hook": [() => buildStoreTopology({ prepare: rejectCanary })],
  'a custom engine': [() => buildCountTopology(undefined, createTextStore().withEngine(throwCanary))],
}

describe.each(Object.entries(FAILURES))('an error from %s', (_, [createTopology, settings]) => {
  async function runUntilFailure() {
    const fixture = new RuntimeFixture()
    const app = fixture.create(createTopology(), settings)
    const reports = []
    app.streams.setStateListener(throwCanary)
    app.streams.setUncaughtExceptionHandler(() => {
      reports.push(app.streams.health(), app.streams.metrics())
      return reports.length < 4 ? 'restart_task' : 'shutdown_client'
    })
    fixture.send(`${CANARY}=${CANARY}`)
    await app.start()
    const error = await app.waitForFailure()
    return { error, output: app.getLogText() + inspectFully([error, reports]) }
  }

  test('is redacted from logs, health, metrics and the printed error, and is kept as the cause', async () => {
    const { error, output } = await runUntilFailure()
    expect(output).not.toContain(CANARY)
    expect(inspectFully([error.cause, error.cause.cause])).toContain(CANARY)
  })

  test('is shown with MILLRACE_LOG_SENSITIVE_DATA', async () => {
    stubEnv('MILLRACE_LOG_SENSITIVE_DATA', '1')
    expect((await runUntilFailure()).error.message).toContain(CANARY)
  })
})

test('an unhandled failure prints no record to standard output or standard error', () => {
  const program = `
    import { KafkaStreams, Topology } from 'millrace'
    import { Serdes } from 'millrace/serdes'
    import { InProcessCluster } from 'millrace/testkit'
    const cluster = new InProcessCluster()
    cluster.createTopic('in')
    cluster.produce('in', [{ key: 'a', value: process.env.VALUE }])
    const topology = new Topology()
      .addSource({ name: 'in', topics: ['in'], keyDeserializer: Serdes.string, valueDeserializer: Serdes.string })
      .addProcessor('parse', () => ({ process: function parseValue({ value }) { JSON.parse(value) } }), 'in')
    await new KafkaStreams(topology, { applicationId: 'app', ports: cluster.connect(), stateDir: process.env.STATE_DIR }).start()`
  const env = { ...process.env, VALUE: CANARY, STATE_DIR: new RuntimeFixture().directory }
  const args = ['--conditions=millrace-source', '--input-type=module', '--eval', program]
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { env, encoding: 'utf8' })
  expect([status, stdout, stderr]).toEqual([
    1,
    expect.stringContaining('parseValue'),
    expect.stringContaining('SyntaxError'),
  ])
  expect(stdout + stderr).not.toContain(CANARY)
}, 60_000)

test('a failed remote query quotes no data in its response or the log', async () => {
  const app = await new RuntimeFixture().run(buildCountTopology())
  const { handler } = app.streams.remoteQueries({ stores: ['counts'], authorize: throwCanary })
  await using server = createServer(handler).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const response = await fetch(`http://127.0.0.1:${server.address().port}/`)
  expect([response.status, app.findLogs(/remote query failed/).length]).toEqual([500, 1])
  expect((await response.text()) + app.getLogText()).not.toContain(CANARY)
})

test.each([
  ['pod-1:8080', { headers: () => ({}) }, true],
  ['127.0.0.1.example:8080', { headers: () => ({}) }, true],
  ['pod-1:8080', { headers: () => ({}), urlOf: () => '' }, false],
  ['pod-1:8080', {}, false],
  ['[::1]:8080', { headers: () => ({}) }, false],
])('remoteQueries at %s with %o requires urlOf: %s', (applicationServer, options, isRejected) => {
  const { streams } = new RuntimeFixture().create(buildCountTopology(), { applicationServer })
  const create = () => streams.remoteQueries({ stores: ['counts'], authorize: () => true, ...options })
  if (isRejected) expect(create).toThrow(/urlOf/)
  else expect(create).not.toThrow()
})

test("files in the default directory are their owner's alone, and those of an earlier release are kept", async () => {
  const fixture = new RuntimeFixture()
  stubEnv('TMPDIR', fixture.directory)
  const root = join(fixture.directory, 'millrace', 'app')
  const listPaths = () => readdirSync(root, { recursive: true }).map((name) => join(root, name))
  const listSharedPaths = () => listPaths().filter((path) => statSync(path).mode & 0o077)
  const first = await fixture.run(buildCountTopology(), { stateDir: undefined })
  await fixture.process('a')
  expect(listSharedPaths()).toEqual([])
  await first.close()
  for (const path of listPaths()) if (path.endsWith('.sqlite')) chmodSync(path, 0o644)
  chmodSync(join(root, '0'), 0o750)
  const second = await fixture.run(buildCountTopology(), { stateDir: undefined })
  expect([second.getEntries(), second.restoredRecords, listSharedPaths()]).toEqual([{ a: '1' }, 0, []])
})
