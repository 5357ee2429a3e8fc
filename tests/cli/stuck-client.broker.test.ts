import { setTimeout as delay } from 'node:timers/promises'
import { expect, it } from 'vitest'
import { brokers, describeBroker, spawnProgram, startProxy, topics, uniqueName } from '../support/broker.ts'
import { BIN, createTempDirectory, getFixturePath } from './support.ts'

const FIND_COORDINATOR = 10
const ADD_OFFSETS_TO_TXN = 25
// Closing alone waits 30 s for the commit.
const TIMEOUT_MS = 240_000

describeBroker('run, when the brokers disconnect during a commit', () => {
  const { directory, saveFile } = createTempDirectory()

  async function startBlockedInCommit(onTestFinished) {
    const prefix = uniqueName('stuck')
    await Promise.all(['a', 'b', 'out'].map((name) => topics.create(`${prefix}-${name}`, 1)))
    await topics.produce(`${prefix}-a`, [{ key: 'k', value: 'v' }])
    const proxy = await startProxy(brokers)
    let writerId: string | undefined
    // From here a thread of the client waits for the group's coordinator without any timeout.
    const disconnected = proxy.cutOnRequest(({ apiKey, clientId }) => {
      if (apiKey === ADD_OFFSETS_TO_TXN) writerId = clientId
      return apiKey === FIND_COORDINATOR && clientId === writerId
    })
    const config = {
      applicationId: prefix,
      bootstrapServers: proxy.address,
      stateDir: directory,
      processingGuarantee: 'exactly_once_v2',
    }
    const args = ['run', getFixturePath('counter.ts'), '--config', saveFile(JSON.stringify(config), 'json')]
    const child = spawnProgram(BIN, args, { TOPIC_PREFIX: prefix })
    onTestFinished(async () => void (await Promise.all([child.kill(), proxy.close()])))
    await disconnected
    return child
  }

  it.concurrent('exits after SIGTERM', { timeout: TIMEOUT_MS }, async ({ onTestFinished }) => {
    const child = await startBlockedInCommit(onTestFinished)
    expect(await child.kill('SIGTERM')).toBe(1)
    expect(child.stderr()).toContain('The last commit failed or timed out')
  })

  it.concurrent('exits at a second SIGTERM, without waiting for the commit', { timeout: TIMEOUT_MS }, async ({
    onTestFinished,
  }) => {
    const child = await startBlockedInCommit(onTestFinished)
    void child.kill('SIGTERM')
    await child.waitForLine(/PENDING_SHUTDOWN/)
    // A signal within one second of the first is ignored as a duplicate.
    await delay(1500)
    expect(await child.kill('SIGTERM')).toBe(143)
    expect(child.stderr()).not.toContain('The last commit')
  })
})
