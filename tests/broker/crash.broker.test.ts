import { rmSync } from 'node:fs'
import { expect } from 'vitest'
import { brokers, type Child, describeBroker, startProxy, topics, waitFor } from '../support/broker.ts'
import { appTest, GUARANTEES, KEY_COUNT } from './application.ts'
import { buildCountingTopology } from './counting.ts'

const QUICK_TAKEOVER = { sessionTimeoutMs: 4000, transactionTimeoutMs: 6000 }
const EXACTLY_ONCE = { processingGuarantee: 'exactly_once_v2' } as const

const waitForTasks = (child: Child, taskCount: number) =>
  waitFor(`a process with ${taskCount} tasks`, () =>
    child.lines.findLast((line) => line.startsWith('state'))?.endsWith(`RUNNING with ${taskCount} tasks`),
  )

const waitForRestore = async (child: Child) =>
  JSON.parse((await child.waitForLine(/^restored/)).slice('restored'.length))

describeBroker('a crash', { concurrent: true }, () => {
  appTest.for(GUARANTEES)('of one of two identical processes loses nothing (%s)', async (guarantee, { app }) => {
    await app.createTopics(4)
    const config = { ...QUICK_TAKEOVER, processingGuarantee: guarantee }
    const [killed, remaining] = [app.spawn(config), app.spawn(config)]
    await Promise.all([waitForTasks(killed, 2), waitForTasks(remaining, 2)])
    await app.produceInput(2000)
    await app.waitForCommit()

    // Each partition gets records and then one that blocks, so the kill falls between output and commit.
    await app.produceInput(2000)
    const blockers = [0, 1, 2, 3].map((partition) => ({ key: `blocker-${partition}`, value: 'block 700', partition }))
    await topics.produce(app.input, blockers)
    await killed.waitForLine(/^blocking/)
    await killed.kill()
    await app.produceInput(2000)
    await waitForTasks(remaining, 4)

    const results = await app.readResults()
    if (guarantee === 'exactly_once_v2') expect(results).toEqual(app.expected)
    // A count may be too high because of duplicate processing, but never too low.
    const maxCounts = new Map(results.map((result) => result.split(':').map(Number)))
    const isUndercounted = (expected: string) =>
      !(maxCounts.get(Number(expected.split(':')[0])) >= +expected.split(':')[1])
    expect(app.expected.filter(isUndercounted)).toEqual([])
    expect(await remaining.kill('SIGTERM')).toBe(0)
  })

  appTest.for(GUARANTEES)(
    'restores only the changelog tail with local state, and the full changelog without (%s)',
    async (guarantee, { app }) => {
      await app.createTopics(1)
      const config = { ...QUICK_TAKEOVER, processingGuarantee: guarantee, checkpointIntervalMs: 600_000 }
      const first = await app.start(config)
      await app.produceInput(20 * KEY_COUNT)
      await app.waitForCommit()
      await first.streams.close()
      const headLength = (await topics.readAll(app.changelog)).length

      const second = app.spawn(config)
      expect((await waitForRestore(second)).restoredRecords).toBe(0)
      await app.produceInput(5)
      await app.waitForCommit()
      await second.kill()

      const third = app.spawn(config)
      const tail = await waitForRestore(third)
      expect(tail.startOffset).toBeGreaterThanOrEqual(headLength)
      expect(tail.restoredRecords).toBe(5)
      expect(await third.kill('SIGTERM')).toBe(0)

      rmSync(app.stateDir, { recursive: true })
      const restores = []
      const fourth = app.create(config)
      fourth.streams.setGlobalStateRestoreListener({ onRestoreEnd: (progress) => restores.push(progress) })
      await fourth.streams.start()
      await app.produceInput(KEY_COUNT)
      expect(await app.readResults()).toEqual(app.expected)
      expect(restores).toMatchObject([{ startOffset: 0, restoredRecords: headLength + 5 }])
    },
  )

  appTest("does not make a restart wait for the killed process's transaction", async ({ app }) => {
    await app.createTopics(1)
    const config = { ...EXACTLY_ONCE, sessionTimeoutMs: 4000, transactionTimeoutMs: 800_000 }
    const crashing = app.spawn({ ...config, commitIntervalMs: 300_000 })
    // A task buffers a small amount of output until its commit, which would leave no transaction open.
    await app.produceInput(1000)
    const admin = await app.openAdmin()
    await waitFor('uncommitted output', async () => (await admin.endOffsets([{ topic: app.output, partition: 0 }]))[0])
    await crashing.kill()
    expect(await topics.readAll(app.output)).toEqual([])
    await app.start(config)
    expect(await app.readResults()).toEqual(app.expected)
  })

  appTest('leaves a zombie instance whose output is not committed', async ({ app }) => {
    await app.createTopics(1)
    const proxy = app.closeAfterTest(await startProxy(brokers))
    let wake: () => void
    const sleepOnce = (value: string) => {
      if (value !== '50' || wake) return
      return new Promise<void>((resolve) => {
        wake = resolve
      })
    }
    const config = { ...EXACTLY_ONCE, sessionTimeoutMs: 3000, transactionTimeoutMs: 200_000, callTimeoutMs: 90_000 }
    const zombie = await app.start(
      { ...config, bootstrapServers: proxy.address },
      buildCountingTopology([app.input], app.output, sleepOnce),
    )
    await app.produceInput(100)
    await waitFor('the zombie to be in mid-transaction', () => wake !== undefined)
    proxy.hold()
    wake()

    const successor = await app.start(config)
    await successor.waitForTasks(1)
    await app.waitForCommit()
    proxy.restore()
    await successor.streams.close()
    await app.produceInput(100)
    expect(await app.readResults()).toEqual(app.expected)
    expect(zombie.streams.state()).toBe('RUNNING')
  })
})
