import { setTimeout as delay } from 'node:timers/promises'
import { RecordHeaders } from 'millrace'
import { systemClock } from 'millrace/spi'
import { expect } from 'vitest'
import { brokers, describeBroker, startProxy, topics, uniqueName, waitFor } from '../support/broker.ts'
import { appTest, GUARANTEES } from './application.ts'
import { buildCountingTopology } from './counting.ts'

const SESSION_MS = 4000
const TXN_OFFSET_COMMIT = 28

describeBroker('the group', { concurrent: true }, () => {
  appTest('does not rebalance for a processor that blocks longer than the session', async ({ app }) => {
    await app.createTopics(1)
    const child = app.spawn({ sessionTimeoutMs: SESSION_MS })
    await child.waitForLine(/RUNNING with 1/)
    const admin = await app.openAdmin()
    const before = await admin.describeGroup(app.id)
    await topics.produce(app.input, [{ key: 'slow', value: `block ${SESSION_MS * 1.5}` }])
    await waitFor('the commit', async () => (await topics.fetchCommittedOffsets(app.id, app.input))[0] === 1)
    expect(await admin.describeGroup(app.id)).toEqual(before)
    expect(child.lines.filter((line) => /^(state|blocking)/.test(line))).toEqual([
      'state REBALANCING with 0 tasks',
      'state RUNNING with 1 tasks',
      'blocking',
    ])
  })

  appTest(
    'evicts no member during a restore longer than the poll interval, and processes no input until it ends',
    async ({ app }) => {
      await app.createTopics(2)
      await topics.create(app.changelog, 2, { 'cleanup.policy': 'compact' })
      // A restore must wait for a transaction that is open on its changelog.
      const writer = await app.openTransactionalWriter()
      for (const partition of [0, 1])
        writer.send(app.changelog, partition, Buffer.from('a'), null, 1, RecordHeaders.empty)
      await writer.flush()
      await app.produceInput(200)

      const config = { sessionTimeoutMs: SESSION_MS, maxPollIntervalMs: SESSION_MS }
      const first = await app.start(config)
      await waitFor('two restoring tasks', () => first.taskIds.length === 2)
      const admin = await app.openAdmin()
      const [{ memberId }] = (await admin.describeGroup(app.id)).members
      const second = await app.start(config)
      await waitFor('a task to move', () => second.taskIds.length === 1)
      await delay(SESSION_MS * 1.5)
      expect([first.states, second.streams.state()]).toEqual([['REBALANCING'], 'REBALANCING'])
      expect(await topics.readAll(app.output)).toEqual([])

      await writer.abortTransaction()
      expect(await app.readResults()).toEqual(app.expected)
      expect((await admin.describeGroup(app.id)).members.map((member) => member.memberId)).toContain(memberId)
    },
  )

  appTest.for(GUARANTEES)('stops only the tasks that move, and repeats nothing (%s)', async (guarantee, { app }) => {
    await app.createTopics(4)
    const config = { processingGuarantee: guarantee }
    const started: number[] = []
    const first = app.create(config)
    first.streams.setGlobalStateRestoreListener({ onRestoreStart: ({ partition }) => started.push(partition) })
    await first.streams.start()
    await first.waitForTasks(4)
    await app.produceInput(400)
    const second = await app.start(config)
    await app.produceInput(400)
    await Promise.all([first.waitForTasks(2), second.waitForTasks(2)])
    const moved = second.taskIds.map((id) => Number(id.split('_')[1]))
    await app.produceInput(400)
    await second.streams.close()
    await first.waitForTasks(4)
    await app.produceInput(400)
    expect(await app.readResults()).toEqual(app.expected)
    // Under exactly-once, a commit that races with the new generation is rejected, and its tasks roll back.
    if (first.streams.metrics().failedCommits === 0) expect(started.slice(4).sort()).toEqual(moved)
  })

  appTest('evicts an instance that blocks past the poll interval, and counts its work once', async ({ app }) => {
    await app.createTopics(1)
    const timeouts = { sessionTimeoutMs: SESSION_MS, maxPollIntervalMs: SESSION_MS, transactionTimeoutMs: 120_000 }
    const child = app.spawn({ ...timeouts, processingGuarantee: 'exactly_once_v2', logLevel: 'warn' })
    await app.produceInput(100)
    await topics.produce(app.input, [{ key: 'slow', value: `block ${SESSION_MS * 1.5} once` }])
    await app.produceInput(100)
    await child.waitForLine(/the group evicted this instance/)
    expect(await app.readResults()).toEqual(app.expected)
  })

  // The broker would let them expire, since the member is not subscribed to their topics.
  appTest('receives a commit of the offsets of idle inputs every hour', async ({ app }) => {
    await app.createTopics(1)
    const proxy = app.closeAfterTest(await startProxy(brokers))
    let skewMs = 0
    const clock = { ...systemClock, now: () => Date.now() + skewMs }
    const { streams } = await app.start({ bootstrapServers: proxy.address, clock, checkpointIntervalMs: 0 })
    await app.produceInput(1)
    await app.waitForCommit()
    let isCommitting = false
    proxy
      .cutOnRequest(({ apiKey }) => apiKey === TXN_OFFSET_COMMIT)
      .then(() => {
        isCommitting = true
        proxy.restore()
      })
    // Ten commit intervals.
    await delay(1000)
    expect([isCommitting, streams.state()]).toEqual([false, 'RUNNING'])
    skewMs = 61 * 60_000
    await waitFor('a commit', () => isCommitting)
  })

  appTest('moves nothing while a static member restarts, and all when it leaves', async ({ app }) => {
    await app.createTopics(2)
    const longSession = { processingGuarantee: 'at_least_once', sessionTimeoutMs: 300_000 }
    const peer = await app.start({ ...longSession, groupInstanceId: 'neighbour' })
    const before = await app.start({ ...longSession, groupInstanceId: 'restarting' })
    await Promise.all([peer.waitForTasks(1), before.waitForTasks(1)])
    const [tasks, stateCount] = [before.taskIds, peer.states.length]
    await before.streams.close()
    await app.produceInput(100)
    const after = await app.start({ ...longSession, groupInstanceId: 'restarting' })
    expect(await app.readResults()).toEqual(app.expected)
    expect([after.taskIds, peer.states.length]).toEqual([tasks, stateCount])
    await after.streams.close({ leaveGroup: true })
    await peer.waitForTasks(2)
  })

  appTest('advertises the new applicationServer of a static member that restarts', async ({ app }) => {
    await app.createTopics(2)
    const config = { processingGuarantee: 'at_least_once', sessionTimeoutMs: 300_000, groupInstanceId: 'restarting' }
    const before = await app.start({ ...config, applicationServer: 'localhost:1' })
    await before.waitForTasks(2)
    await before.streams.close()
    const after = await app.start({ ...config, applicationServer: 'localhost:2' })
    await after.waitForTasks(2)
    expect(await after.streams.metadataForAllStreamsClients()).toMatchObject([{ hostInfo: { port: 2 } }])
    await after.streams.close({ leaveGroup: true })
  })

  appTest('completes a rolling deploy across a change of task layout', async ({ app }) => {
    await app.createTopics(2)
    const added = await topics.create(uniqueName('added'), 2)
    const config = { processingGuarantee: 'exactly_once_v2' } as const
    const startNew = () => app.start(config, buildCountingTopology([app.input, added], app.output))
    const oldInstances = [await app.start(config), await app.start(config)]
    await Promise.all(oldInstances.map((oldInstance) => oldInstance.waitForTasks(1)))
    const newInstances = []
    for (const oldInstance of oldInstances) {
      await app.produceInput(200)
      const newInstance = await startNew()
      newInstances.push(newInstance)
      await waitFor('the new version to wait', () => newInstance.streams.state() === 'WAITING')
      expect([newInstance.streams.health().ready, newInstances.flatMap(({ taskIds }) => taskIds)]).toEqual([true, []])
      await oldInstance.streams.close()
    }
    await app.produceInput(200)
    await Promise.all(newInstances.map((newInstance) => newInstance.waitForTasks(1)))
    expect(await app.readResults()).toEqual(app.expected)
  })
})
