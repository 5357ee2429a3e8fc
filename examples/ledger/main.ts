// One instance of the ledger, with its loaders and its HTTP API. See README.md.
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { KafkaStreams } from 'millrace'
import { createLoaders } from './loaders.ts'
import { statusSchema } from './model.ts'
import { config, ledger } from './topology.ts'

const { PORT = '0', POSTGRES_URL, PEER_TOKEN, STATE_DIR } = process.env
if (!POSTGRES_URL || !PEER_TOKEN) throw new Error('Set POSTGRES_URL and PEER_TOKEN.')

const server = createServer().listen(Number(PORT), '127.0.0.1')
await once(server, 'listening')
const address = `127.0.0.1:${(server.address() as AddressInfo).port}`

const instanceConfig = { ...config, applicationServer: address, sessionTimeoutMs: 6000, stateDir: STATE_DIR }
const streams = new KafkaStreams(ledger.topology, instanceConfig)
const services = [streams, ...createLoaders(instanceConfig, POSTGRES_URL)]

const authorization = `Bearer ${PEER_TOKEN}`
const remote = streams.remoteQueries({
  stores: [ledger.balances, ledger.decisions],
  headers: () => ({ authorization }),
  authorize: (request) => request.headers.authorization === authorization,
})

async function routeRequest(target: string): Promise<[status: number, body: unknown]> {
  const { pathname, searchParams } = new URL(target, `http://${address}`)
  const { account, status, cursor } = Object.fromEntries(searchParams)
  if (pathname === '/health') return [200, streams.health()]
  if (pathname === '/balance' && account) {
    const { result, servedBy } = await remote.get(ledger.balances, account)
    return [200, { cents: String(result ?? 0n), servedBy }]
  }
  if (pathname === '/payments' && account && statusSchema.safeParse(status).success) {
    const page = await remote.scan(ledger.decisions, {
      index: 'byStatus',
      prefix: [account, status!],
      limit: 20,
      cursor,
    })
    const payments = page.rows.map(({ value }) => ({ ...value, cents: String(value.cents) }))
    return [200, { payments, cursor: page.cursor }]
  }
  return [404, { error: 'Request /balance?account=NUMBER or /payments?account=NUMBER&status=approved|held|declined.' }]
}

server.on('request', async (request, response) => {
  if (request.url!.startsWith('/millrace/query')) return remote.handler(request, response)
  const [status, body] = await routeRequest(request.url!).catch((error) => [503, { error: error.message }] as const)
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
})
const closeServices = (): Promise<unknown> => Promise.all(services.map((service) => service.close()))
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, closeServices)

try {
  await Promise.all(services.map((service) => service.start()))
  console.log(`Listening on http://${address}`)
  await Promise.all(services.map((service) => service.closed))
} finally {
  await closeServices()
  server.close()
  server.closeAllConnections()
}
