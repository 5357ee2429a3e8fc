// One instance of the service. Start two, and query either for any key: see README.md.
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { KafkaStreams } from 'millrace'
import { topology, views } from './topology.ts'

const { KAFKA_BROKERS = 'localhost:9092', PORT = '0', TOPIC, APPLICATION_ID = 'query-service', STATE_DIR } = process.env

const server = createServer().listen(Number(PORT), '127.0.0.1')
await once(server, 'listening')
const address = `127.0.0.1:${(server.address() as AddressInfo).port}`

const streams = new KafkaStreams(topology(TOPIC), {
  applicationId: APPLICATION_ID,
  bootstrapServers: KAFKA_BROKERS,
  applicationServer: address,
  processingGuarantee: 'exactly_once_v2',
  sessionTimeoutMs: 6000,
  stateDir: STATE_DIR,
})

// In production, use a separate secret for each deployment.
const authorization = `Bearer ${process.env.PEER_TOKEN ?? 'example'}`
const remote = streams.remoteQueries({
  stores: [views],
  headers: () => ({ authorization }),
  authorize: (request) => request.headers.authorization === authorization,
})

async function route(target: string): Promise<[status: number, body: unknown]> {
  const { pathname, searchParams } = new URL(target, `http://${address}`)
  const key = searchParams.get('key')
  const health = streams.health()
  if (pathname === '/live') return [health.live ? 200 : 503, health]
  if (pathname === '/ready') return [health.ready ? 200 : 503, health]
  if (pathname === '/instances') return [200, await streams.metadataForAllStreamsClients()]
  if (key === null || pathname !== '/views') return [404, { error: 'Ask for /views?key=KEY' }]
  const { result, servedBy } = await remote.get(views, key)
  return [200, { key, count: result ?? 0, servedBy }]
}

server.on('request', async (request, response) => {
  if (request.url!.startsWith('/millrace/query')) return remote.handler(request, response)
  const [status, body] = await route(request.url!).catch((error) => [503, { error: error.message }] as const)
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
})
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => streams.close())

try {
  await streams.start()
  console.log(`Listening on http://${address}`)
  await streams.closed
} finally {
  server.close()
  server.closeAllConnections()
}
