import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { InProcessCluster } from 'millrace/testkit'
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { createHttpInstanceReader } from '../../packages/cli/src/console/instances.ts'
import { startServer } from '../../packages/cli/src/console/serve.ts'
import { createReadRoutes } from '../../packages/console/src/index.ts'
import { runCli } from '../cli/support.ts'
import { startConsole, type TestConsole } from './fixture.ts'
import { buildTopology, createConfig } from './fixtures/payments.ts'

const cluster = new InProcessCluster()
let ui: TestConsole

beforeAll(async () => {
  cluster.createTopic('payments', { partitions: 2 })
  ui = await startConsole({ cluster, topology: buildTopology(), config: createConfig() })
})
afterAll(() => ui[Symbol.asyncDispose]())

/** `fetch` does not allow setting the Host header. */
async function getStatus(path, headers, method = 'GET') {
  const [response] = await once(request(`${ui.origin}${path}`, { method, headers }).end(), 'response')
  response.resume()
  return response.statusCode
}

const getAuthorization = () => ({ authorization: `Bearer ${ui.token}` })

test('every route requires the token, and only reads', async () => {
  const routes = Object.keys(createReadRoutes(() => undefined)).map((route) => route.split(' '))
  expect(routes.length).toBeGreaterThan(8)
  for (const [method, path] of routes) {
    expect(method).toBe('GET')
    expect(await getStatus(path, {})).toBe(401)
    expect(await getStatus(path, { authorization: `Bearer ${ui.token}x` })).toBe(401)
    expect(await getStatus(`${path}?token=${ui.token}`, {})).toBe(401)
    expect(await getStatus(path, getAuthorization(), 'POST')).toBe(404)
  }
  expect([...cluster.topics().keys()]).toEqual(['payments'])
})

test.for(['/', '/api/application'])('%s rejects other hosts and origins', async (path) => {
  const { port } = new URL(ui.origin)
  const getStatusWith = (headers) => getStatus(path, { ...getAuthorization(), ...headers })
  for (const headers of [{}, { origin: ui.origin }, { host: 'localhost:1234', origin: 'http://localhost:1234' }])
    expect(await getStatusWith(headers)).toBe(200)
  for (const host of [`example.test:${port}`, `127.0.0.1.example.test:${port}`, 'localhost@example.test'])
    expect(await getStatusWith({ host })).toBe(403)
  for (const origin of ['http://example.test', 'null', 'http://127.0.0.1:1'])
    expect(await getStatusWith({ origin })).toBe(403)
})

test('serves the assets on loopback, with a strict policy and their licenses', async () => {
  expect(ui.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#\/\?token=[\w-]{32}$/)
  const policy = (await fetch(ui.origin)).headers.get('content-security-policy')
  expect(policy).toMatch(/^default-src 'none'; script-src 'self';/)
  expect(policy).not.toMatch(/unsafe|\*|https?:|data:/)
  expect(await (await fetch(`${ui.origin}/licenses.txt`)).text()).toMatch(/^preact$/m)
  expect(await getStatus('/..%2fpackage.json', getAuthorization())).toBe(404)
})

test.for([
  ['/api/topic/records', {}, /^400 .*"name" is missing/],
  ['/api/topic/records', { name: 'other' }, /^400 .*neither reads nor writes/],
  ['/api/topic/records', { name: 'alerts' }, /^404 .*does not exist/],
  ['/api/topic/records', { name: 'payments', partition: -1 }, /^400 .*"partition" must be/],
  ['/api/topic/records', { name: 'payments', partition: 2 }, /^400 .*partitions 0 to 1/],
  ['/api/topic/records', { name: 'payments', offset: 2 }, /^400 .*needs a partition/],
  ['/api/topic/records', { name: 'payments', cursor: 'x' }, /^400 .*cursor is invalid/],
  ['/api/store/entries', { name: 'other' }, /^404 .*not in the topology/],
  ['/api/store/entries', { name: 'balances', cursor: 'x' }, /^400 .*cursor is invalid/],
  ['/api/store/entries', { name: 'last-seen' }, /^503 .*needs the store's instances/],
])('%s with %o names the problem', ([path, parameters, message]) =>
  expect(ui.fetchJson(path, parameters)).rejects.toThrow(message),
)

test('names a port that is in use, and an invalid --instance', async () => {
  await expect(startServer({ routes: {}, port: Number(new URL(ui.origin).port) })).rejects.toThrow(
    /Choose another --port/,
  )
  expect(await runCli('ui', 'app.ts', '--instance', 'host:8080')).toMatchObject({
    code: 2,
    err: expect.stringMatching(/http or https URL/),
  })
  const { code, err } = await runCli('ui', 'app.ts', '--instance', 'http://ann:secret@localhost')
  expect([code, err]).toEqual([2, expect.not.stringContaining('secret')])
})

test('sends the token unencrypted only to loopback, follows no redirect, and rejects other applications', async () => {
  const paths = []
  const server = createServer(({ url }, response) => {
    paths.push(url)
    if (url === '/redirect') response.writeHead(302, { location: '/target' }).end()
    else response.end(JSON.stringify({ applicationId: 'other', metrics: { tasks: [] } }))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const { port } = server.address()
  const readErrors = async (urls, ...addresses) => {
    const members = addresses.map((applicationServer, index) => ({ memberId: `${index}`, applicationServer }))
    return (await createHttpInstanceReader('ledger', urls, 'token')(members)).map(({ error }) => error)
  }
  const fetchMock = vi.spyOn(globalThis, 'fetch').mockRejectedValue(new Error('Unexpected request'))
  expect(await readErrors([], 'instance.invalid:8080', null)).toEqual([
    expect.stringMatching(/unencrypted/),
    expect.stringMatching(/no applicationServer/),
  ])
  expect(fetchMock).not.toHaveBeenCalled()
  fetchMock.mockRestore()
  expect(await readErrors(['http://{host}:{port}/redirect'], `127.0.0.1:${port}`)).toEqual([
    expect.stringMatching(/HTTP 302/),
  ])
  expect(await readErrors([`http://127.0.0.1:${port}/fixed`])).toEqual(['It runs another application.'])
  expect(paths).toEqual(['/redirect', '/fixed'])
})
