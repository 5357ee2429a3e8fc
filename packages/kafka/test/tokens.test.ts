import { afterEach, expect, test, vi } from 'vitest'
import { silentLogger } from '../../core/src/spi.ts'
import { checkTokenSettings, TokenSource } from '../src/confluent/tokens.ts'

const options = { clientId: 'test', logger: silentLogger, requestTimeoutMs: 60_000 }
const { signal } = new AbortController()
const createValidToken = () => ({ token: 'a.b.c', expiresAtMs: Date.now() + 100_000 })

afterEach(() => vi.useRealTimers())

test('clients share a token until it is due for renewal, and reuse it while the provider fails', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: 0 })
  const provider = vi.fn(async () => createValidToken())
  const tokens = new TokenSource(provider)
  const expiries = []
  const requestToken = () => tokens.supply(({ lifetime }) => expiries.push(lifetime), options, signal)
  const waitForDeliveries = async (count) => {
    while (expiries.length < count) await new Promise(setImmediate)
    return expiries.splice(0)
  }
  requestToken()
  requestToken()
  expect(await waitForDeliveries(2)).toEqual([100_000, 100_000])
  vi.setSystemTime(70_000)
  requestToken()
  expect([await waitForDeliveries(1), provider.mock.calls.length]).toEqual([[100_000], 1])

  vi.setSystemTime(80_000)
  provider.mockRejectedValueOnce(new Error('down'))
  requestToken()
  await new Promise(setImmediate)
  requestToken()
  expect([await waitForDeliveries(3), provider.mock.calls.length]).toEqual([[100_000, 180_000, 180_000], 3])
  expect(tokens.hasRecentlyExpired).toBe(false)
  vi.setSystemTime(180_000)
  expect(tokens.hasRecentlyExpired).toBe(true)
})

test.each([
  ['no answer within 50 ms', () => new Promise(() => {})],
  ['must return { token, expiresAtMs }', async () => 'secret'],
  ['no "Bearer"', async () => ({ ...createValidToken(), token: 'Bearer secret' })],
  ['in milliseconds since 1970', async () => ({ token: 'secret', expiresAtMs: Date.now() / 1000 + 900 })],
  ['names of letters', async () => ({ ...createValidToken(), extensions: { 'logical-cluster': 'secret' } })],
])('reports the cause without the token: %s', async (expectedText, provider) => {
  const error = await new TokenSource(provider)
    .waitForToken({ ...options, requestTimeoutMs: 50 })
    .catch((error) => error)
  expect(error).toMatchObject({ code: 'TOKEN_UNAVAILABLE', message: expect.stringContaining(expectedText) })
  expect(error.message).not.toContain('secret')
})

test.each([
  ['unused', { oauthBearerProvider: createValidToken, client: { 'security.protocol': 'ssl' } }],
  ['unused', { oauthBearerProvider: createValidToken, producer: { 'sasl.mechanisms': 'PLAIN' } }],
  ['unused', { oauthBearerProvider: createValidToken, client: { 'sasl.oauthbearer.method': 'oidc' } }],
  ['needs a source', { client: { 'security.protocol': 'SASL_SSL', 'sasl.mechanism': 'OAUTHBEARER' } }],
])('rejects incompatible settings (%#)', (expectedText, config) => {
  expect(() => checkTokenSettings(config)).toThrow(expectedText)
})
