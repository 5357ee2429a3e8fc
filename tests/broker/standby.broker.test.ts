import { join } from 'node:path'
import { expect } from 'vitest'
import { describeBroker, waitFor } from '../support/broker.ts'
import { appTest } from './application.ts'

describeBroker('standbys', { timeout: 400_000 }, () => {
  appTest('take over after a scale-out, a restart and a kill, without a full restore', async ({ app }) => {
    await app.createTopics(6)
    const settings = {
      processingGuarantee: 'exactly_once_v2',
      numStandbyReplicas: 1,
      acceptableRecoveryLag: 5,
      sessionTimeoutMs: 6000,
      transactionTimeoutMs: 10_000,
    } as const
    const fullRestores = []
    const evictions = []
    const recordEviction = (_fields, message) => void (/evicted/.test(message) && evictions.push(message))
    const logger = { debug() {}, info() {}, warn: recordEviction, error: recordEviction, child: () => logger }
    const startInstance = async (disk) => {
      const instance = app.create({ ...settings, logger, stateDir: join(app.stateDir, disk) })
      instance.streams.setGlobalStateRestoreListener({
        onRestoreEnd: (progress) =>
          progress.startOffset === 0 && progress.restoredRecords && fullRestores.push(progress),
      })
      await instance.streams.start()
      return instance
    }
    const waitForTaskCounts = (expected, ...instances) =>
      waitFor(`task counts of ${expected}`, () =>
        instances.every(({ streams }) => {
          const { tasks, standbyTasks } = streams.metrics()
          const running = tasks.filter(({ state }) => state === 'running')
          return `${running.length}+${standbyTasks.filter(({ lag }) => lag === 0).length}` === expected
        }),
      )
    const produceAndCommit = async () => {
      await app.produceInput(400)
      await app.waitForCommit()
    }

    let a = await startInstance('a')
    await produceAndCommit()
    const b = await startInstance('b')
    await waitForTaskCounts('3+3', a, b)
    const c = app.spawn({ ...settings, stateDir: join(app.stateDir, 'c') })
    await waitForTaskCounts('2+2', a, b)
    await produceAndCommit()
    await a.streams.close()
    await produceAndCommit()
    a = await startInstance('a')
    await waitForTaskCounts('2+2', a, b)
    await c.kill()
    await produceAndCommit()
    expect(await app.readResults()).toEqual(app.expected)
    expect([a.taskIds.length + b.taskIds.length, fullRestores, evictions]).toEqual([6, [], []])
  })
})
