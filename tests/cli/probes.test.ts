import { PrometheusExporter, PrometheusSerializer } from '@opentelemetry/exporter-prometheus'
import { MeterProvider } from '@opentelemetry/sdk-metrics'
import { KafkaStreams, Topology } from 'millrace'
import { observeMetrics } from 'millrace/opentelemetry'
import { Serdes } from 'millrace/serdes'
import { InProcessCluster } from 'millrace/testkit'
import { expect, it, onTestFinished } from 'vitest'
import { serveProbes } from '../../packages/cli/src/commands/probes.ts'
import { findFreePort } from '../support/port.ts'
import { createTempDirectory, getFixturePath, runCli } from './support.ts'

const { directory } = createTempDirectory()

async function createProbeFixture() {
  const cluster = new InProcessCluster()
  cluster.createTopic('in', { partitions: 1 })
  cluster.produce('in', [{ key: 'k', value: 'v' }])
  const topology = new Topology()
    .addSource({ name: 'in', topics: ['in'], keyDeserializer: Serdes.string, valueDeserializer: Serdes.string })
    .addProcessor('a "b" \\c', () => ({ process() {} }), 'in')
  const config = { applicationId: 'app', stateDir: directory, logLevel: 'silent', ports: cluster.connect() }
  const streams = new KafkaStreams(topology, config)
  const port = await findFreePort()
  onTestFinished(await serveProbes(streams, { port, host: '127.0.0.1' }))
  onTestFinished(() => streams.close())
  return {
    streams,
    port,
    get: (path, method = 'GET') => fetch(`http://127.0.0.1:${port}${path}`, { method }),
    async start() {
      await streams.start()
      await cluster.waitUntilCaughtUp('app', ['in'])
    },
  }
}

it('the probes follow the health of the instance', async () => {
  const { streams, get, start } = await createProbeFixture()
  const getProbeStatuses = async () => [(await get('/live')).status, (await get('/ready?verbose')).status]
  expect(await getProbeStatuses()).toEqual([200, 503])
  await start()
  expect(await getProbeStatuses()).toEqual([200, 200])
  expect([(await get('/')).status, (await get('/live', 'POST')).status]).toEqual([404, 405])
  await streams.close()
  expect(await getProbeStatuses()).toEqual([503, 503])
})

it("the metrics are those of OpenTelemetry's exporter", async () => {
  const { streams, get, start } = await createProbeFixture()
  await start()
  const snapshot = streams.metrics()
  streams.metrics = () => snapshot
  const reader = new PrometheusExporter({ preventServerStart: true })
  observeMetrics(streams, { meterProvider: new MeterProvider({ readers: [reader] }) })
  const exporterText = new PrometheusSerializer().serialize((await reader.collect()).resourceMetrics)
  const parseSamples = (text) =>
    text
      .split('\n')
      .filter((line) => /^(# TYPE )?millrace_/.test(line))
      .map((line) => line.replace(/,?otel_scope_\w+="[^"]*"/g, '').replace('{}', ''))
  const actualSamples = parseSamples(await (await get('/metrics')).text())
  expect(actualSamples).toContain('millrace_records_processed_total{task="0_0",node="a \\"b\\" \\\\c"} 1')
  expect(actualSamples).toEqual(parseSamples(exporterText))
})

it('an invalid or occupied port is rejected before the application starts', async () => {
  const { port } = await createProbeFixture()
  const settings = ['--application-id', 'app', '--bootstrap-servers', `127.0.0.1:${await findFreePort()}`]
  for (const [args, expectedText] of [
    [['--port', 'http'], 'from 1 to 65535'],
    [['--port', '70000'], 'from 1 to 65535'],
    [['--host', '127.0.0.1'], 'needs --port'],
    [['--port', `${port}`, '--host', '127.0.0.1'], 'EADDRINUSE'],
  ]) {
    const result = await runCli('run', getFixturePath('counter.ts'), ...settings, ...args)
    expect(result).toMatchObject({ code: 2, err: expect.stringContaining(expectedText) })
  }
})
