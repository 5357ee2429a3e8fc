// Runs a console, and instances of the application, on the in-process cluster.
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { KafkaStreams, type StreamsConfig, type Topology } from 'millrace'
import { type ClusterConnection, InProcessCluster } from 'millrace/testkit'
import { withSession } from '../../packages/cli/src/cluster/session.ts'
import { ClusterSource } from '../../packages/cli/src/console/cluster-source.ts'
import { createHttpInstanceReader } from '../../packages/cli/src/console/instances.ts'
import { type ConsoleServer, createReadRoutes, startConsoleServer } from '../../packages/console/src/index.ts'

/** The token that the instances require. */
export const INSTANCE_TOKEN = 'instance-token'

/** An application on a cluster. */
export interface TestApplication {
  readonly cluster: InProcessCluster
  readonly topology: Topology<any>
  readonly config: StreamsConfig
}

/** A running console. */
export interface TestConsole extends ConsoleServer {
  readonly connection: ClusterConnection
  /** Returns the address of a route of the page, such as `/tasks?sort=lag`, with the token. */
  getUrl(route: string): string
  /** Returns the body of a successful response, and otherwise throws its status and error. */
  fetchJson(path: string, parameters?: Record<string, unknown>): Promise<any>
}

/** Creates a cluster with the topics of fixtures/payments.ts. */
export function createCluster(inputPartitionCount: number): InProcessCluster {
  const cluster = new InProcessCluster()
  cluster.createTopic('payments', { partitions: inputPartitionCount })
  for (const topic of ['alerts', 'revenue', 'dead-letters']) cluster.createTopic(topic)
  return cluster
}

/** Creates an input record of fixtures/payments.ts. */
export function createPayment(key: string, cents: number, note = ''): { key: string; value: string } {
  return { key, value: JSON.stringify({ cents, merchant: 'bookshop', note }) }
}

/** Starts an instance that serves its diagnostics at its `applicationServer`, and retries failed tasks. */
export async function startInstance(
  { cluster, topology, config }: TestApplication,
  exposeStores = true,
): Promise<{ streams: KafkaStreams; stopServer(): void } & AsyncDisposable> {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const stateDir = mkdtempSync(join(tmpdir(), 'millrace-console-'))
  const applicationServer = `127.0.0.1:${(server.address() as AddressInfo).port}`
  const streams = new KafkaStreams(topology, { ...config, stateDir, applicationServer, ports: cluster.connect() })
  streams.setUncaughtExceptionHandler(() => 'restart_task')
  server.on(
    'request',
    streams.diagnosticsHandler({
      authorize: ({ headers }) => headers.authorization === `Bearer ${INSTANCE_TOKEN}`,
      exposeStores,
    }),
  )
  await streams.start()
  const stopServer = (): void => server.close().closeAllConnections()
  return {
    streams,
    stopServer,
    async [Symbol.asyncDispose](): Promise<void> {
      stopServer()
      await streams.close()
      rmSync(stateDir, { recursive: true, force: true })
    },
  }
}

/** Starts a console as `millrace ui` does. */
export async function startConsole(
  { cluster, topology, config }: TestApplication,
  { token = INSTANCE_TOKEN, pollIntervalMs = 200 } = {},
): Promise<TestConsole> {
  const [started, stopRequested] = [Promise.withResolvers<ConsoleServer>(), Promise.withResolvers<void>()]
  const connection = cluster.connect()
  const stopped = withSession({ ...config, ports: connection }, async (session) => {
    const readInstances = createHttpInstanceReader(config.applicationId, [], token)
    await using source = new ClusterSource(session, { command: 'ui', topology, readInstances, pollIntervalMs })
    await using server = await startConsoleServer({ routes: createReadRoutes(() => source) })
    started.resolve(server)
    await stopRequested.promise
  })
  stopped.catch(started.reject)
  const server = await started.promise
  return {
    ...server,
    connection,
    getUrl: (route) => `${server.origin}/#${route}${route.includes('?') ? '&' : '?'}token=${server.token}`,
    async fetchJson(path, parameters = {}): Promise<any> {
      const entries = Object.entries(parameters).flatMap(([name, value]) =>
        value === undefined ? [] : [[name, `${value}`] as [string, string]],
      )
      const response = await fetch(`${server.origin}${path}?${new URLSearchParams(entries)}`, {
        headers: { authorization: `Bearer ${server.token}` },
      })
      const body: any = await response.json()
      if (!response.ok) throw new Error(`${response.status} ${body.error}`)
      return body
    },
    [Symbol.asyncDispose](): Promise<void> {
      stopRequested.resolve()
      return stopped
    },
  }
}
