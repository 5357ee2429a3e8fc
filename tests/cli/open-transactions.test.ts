import { join } from 'node:path'
import { createSavepoint, putStoreEntry, restoreSavepoint } from 'millrace/cli'
import { describe, expect, test } from 'vitest'
import { withSession } from '../../packages/cli/src/cluster/session.ts'
import { main } from '../../packages/cli/src/main.ts'
import { runCommand } from '../release/support/run-command.ts'
import { buildCountTopology, CHANGELOG, RuntimeFixture } from '../runtime/fixture.ts'

/** Longer than the request timeout, and than all of a savepoint's attempts to pause. */
const TRANSACTION_TIMEOUT_MS = 60_000
const INPUT = { topic: 'in', partition: 0 }

/** Stops an application, and leaves a transaction open that has written to its changelog. */
async function createFailedApplication({ hasOffsets = true, timeoutMs = TRANSACTION_TIMEOUT_MS } = {}) {
  const fixture = new RuntimeFixture()
  const { clock, cluster, serdes } = fixture
  const app = await fixture.run(buildCountTopology())
  await fixture.process('ann')
  await app.close()
  const directory = join(fixture.directory, 'savepoint')
  const settings = { serdes, transactionTimeoutMs: TRANSACTION_TIMEOUT_MS }
  const createConfig = () => ({ applicationId: 'app', ports: cluster.connect(), clock, ...settings })
  const run = (promise) => clock.run(promise, { timeoutMs: 600_000 })
  await run(createSavepoint(buildCountTopology(), createConfig(), directory))

  const ports = cluster.connect()
  const writer = await run(ports.writer({ clientId: 'failed', transaction: { id: 'failed', timeoutMs } }))
  writer.send(CHANGELOG, 0, Buffer.from('ann'), Buffer.from('uncommitted'), 1, [])
  await run(writer.flush())
  if (hasOffsets) {
    const member = await run(ports.membership({ clientId: 'failed', groupId: 'app', sessionTimeoutMs: 6000 }))
    await run(writer.sendOffsets([{ ...INPUT, offset: 0 }], member))
    await run(member.close())
  }
  return { fixture, directory, settings, createConfig, run }
}

describe.each([
  ['offsets', true],
  ['only records', false],
])('behind an open transaction with %s', (_, hasOffsets) => {
  test('savepoint create waits, reports that, and saves the committed state', async () => {
    const { directory, createConfig, run } = await createFailedApplication({ hasOffsets })
    const steps = new Set()
    const options = { onProgress: ({ step }) => steps.add(step) }
    const savepoint = await run(createSavepoint(buildCountTopology(), createConfig(), `${directory}-2`, options))
    expect(savepoint.stores).toMatchObject([{ name: 'counts', recordCount: 1 }])
    expect([...steps]).toContainEqual(expect.stringMatching(/^Waiting up to 75 s .* open transaction/))
  })

  test('savepoint restore replaces the state', async () => {
    const { fixture, directory, createConfig, run } = await createFailedApplication({ hasOffsets })
    await run(restoreSavepoint(buildCountTopology(), createConfig(), directory, { replace: true, execute: true }))
    await fixture.clock.advance(2 * TRANSACTION_TIMEOUT_MS)
    expect([fixture.read(CHANGELOG), fixture.getCommittedOffset()]).toEqual(['ann=1', 1])
  })

  test('store put sees the committed value', async () => {
    const { fixture, createConfig, run } = await createFailedApplication({ hasOffsets })
    await run(putStoreEntry(buildCountTopology(), createConfig(), 'counts', 'ann', '5', { expect: '1', execute: true }))
    expect(fixture.read(CHANGELOG)).toBe('ann=1 ann=5')
  })

  test('a transaction that outlasts the timeout fails with TRANSACTION_OPEN', async () => {
    const { createConfig, run } = await createFailedApplication({ hasOffsets, timeoutMs: 300_000 })
    await expect(run(putStoreEntry(buildCountTopology(), createConfig(), 'counts', 'ann', '5'))).rejects.toMatchObject({
      code: 'TRANSACTION_OPEN',
      message: expect.stringContaining('after 75 s'),
    })
  })
})

test.each([
  ['status', /lag/i],
  ['reset', /--execute/],
])('%s waits for the offsets, and says so once', async (command, expectedOutput) => {
  const { fixture, settings } = await createFailedApplication({ timeoutMs: 20_000 })
  const warnings = []
  const runMain = (args, terminal) => main(args, { ...terminal, warn: (line) => warnings.push(line) })
  const scenario = { topology: () => buildCountTopology(), config: settings }
  expect(await runCommand(runMain, fixture, scenario, [command], [])).toMatch(expectedOutput)
  expect(warnings).toEqual([expect.stringMatching(/open transaction, which blocks the offsets of the group "app"/)])
})

test('an unavailable coordinator is not reported as an open transaction', async () => {
  const { createConfig, run } = await createFailedApplication()
  const config = createConfig()
  config.ports.inject({ at: 'admin.describeGroup', effect: 'retriable' })
  await expect(run(withSession(config, ({ offsets }) => offsets.committed([INPUT])))).rejects.toMatchObject({
    code: 'KAFKA_UNAVAILABLE',
  })
})
