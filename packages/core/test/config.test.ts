import { expect, test } from 'vitest'
import { resolveConfig } from '../src/config/streams.ts'

const resolveSettings = (settings) => resolveConfig({ applicationId: 'app', logLevel: 'silent', ...settings })
const atLeastOnce = { processingGuarantee: 'at_least_once' }

test.each([
  [{ comitIntervalMs: 1 }, 'UNKNOWN_CONFIG', 'Did you mean "commitIntervalMs"?'],
  [{ 'bootstrap.servers': 'a:1' }, 'UNKNOWN_CONFIG', 'Did you mean "bootstrapServers"?'],
  [{ colour: 1 }, 'UNKNOWN_CONFIG', 'Unknown setting "colour". The settings are applicationId, '],
  [{ 'sasl.username': 'a' }, 'UNKNOWN_CONFIG', 'go under `client`'],
  [{ applicationId: undefined }, 'INVALID_CONFIG', '"applicationId" is missing'],
  [{ applicationId: '../up' }, 'INVALID_CONFIG', 'letters, digits'],
  [{ processingGuarantee: 'exactly_once' }, 'INVALID_CONFIG', `'exactly_once_v2', not "exactly_once"`],
  [{ commitIntervalMs: Number.NaN }, 'INVALID_CONFIG', 'not NaN'],
  [{ offsetReset: { byDurationMs: -1 } }, 'INVALID_CONFIG', 'offsetReset'],
  [{ sessionTimeoutMs: 9000, maxPollIntervalMs: 8000 }, 'INVALID_CONFIG', 'at least sessionTimeoutMs'],
  [{ callTimeoutMs: 20_000, transactionTimeoutMs: 20_000 }, 'INVALID_CONFIG', 'below transactionTimeoutMs'],
])('rejects %j', (settings, code, text) => {
  expect(() => resolveSettings(settings)).toThrow(
    expect.objectContaining({ code, message: expect.stringContaining(text) }),
  )
})

test.each(['hunter2', 'sasl.password=hunter2', { 'sasl.password': ['hunter2'] }])('does not repeat %j', (client) => {
  expect(() => resolveSettings({ client })).toThrow(/^(?!.*hunter2).*"client" must be/)
})

test('the default deadline of a call stays below the transaction timeout', () => {
  expect(resolveSettings({ transactionTimeoutMs: 3000 }).callTimeoutMs).toBe(1500)
  expect(resolveSettings({ ...atLeastOnce, transactionTimeoutMs: 3000 }).callTimeoutMs).toBe(10_000)
})

test.each([
  [{}, 20_000],
  [{ commitIntervalMs: 30_000 }, 60_000],
  [{ callTimeoutMs: 600_000 }, 900_000],
  [{ groupInstanceId: 'ignored', numStandbyReplicas: 0 }, 20_000],
])('%j is exactly-once, with a transaction timeout of %i ms', (settings, transactionTimeoutMs) => {
  expect(resolveSettings(settings)).toMatchObject({ exactlyOnce: true, transactionTimeoutMs })
})

test('the default session timeout exceeds a failover, and is capped by maxPollIntervalMs', () => {
  expect(resolveSettings({}).sessionTimeoutMs).toBe(20_000)
  expect(resolveSettings({ maxPollIntervalMs: 12_000 }).sessionTimeoutMs).toBe(12_000)
})

test('static members keep the assignment of the first release, so that an upgrade moves no task', () => {
  const getAssignmentUnit = (settings) => resolveSettings({ ...atLeastOnce, ...settings }).assignmentUnit
  expect([getAssignmentUnit({}), getAssignmentUnit({ groupInstanceId: 'pod' })]).toEqual(['partition', 'task'])
})
