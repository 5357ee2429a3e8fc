import { silentLogger } from 'millrace/spi'
import { InProcessCluster, ManualClock } from 'millrace/testkit'
import { expect, test } from 'vitest'

const OPTIONS = { clientId: 'zombie', logger: silentLogger, requestTimeoutMs: 1000 }

test.each([
  [true, ['assigned', 'lost'], 'rebalance'],
  [false, ['assigned', 'assigned'], 'accepted'],
])('an evicted static member rejoins; pinsGeneration: %s', async (pinsGeneration, expectedEvents, expectedOutcome) => {
  const clock = new ManualClock()
  const cluster = new InProcessCluster({ clock, latencyMs: 1 })
  cluster.createTopic('in')
  const ports = cluster.connect()
  const timeouts = { sessionTimeoutMs: 3000, maxPollIntervalMs: 60_000 }
  const member = await clock.run(ports.membership({ ...OPTIONS, ...timeouts, groupId: 'app', instanceId: 'pod' }))
  Object.assign(member, { pinsGeneration })
  const writer = await clock.run(ports.writer({ ...OPTIONS, transaction: { id: 'zombie', timeoutMs: 60_000 } }))
  const events = []
  const lossHandled = Promise.withResolvers<void>()
  member.subscribe(['in'], {
    assigned: () => void events.push('assigned'),
    revoked: () => void events.push('revoked'),
    lost() {
      events.push('lost')
      return lossHandled.promise
    },
    failed: () => void events.push('failed'),
  })
  await clock.runUntil(() => events.length === 1)

  ports.isolate({ unaware: true })
  await clock.runUntil(() => cluster.describeGroup('app').members.length === 0)
  ports.heal()
  await clock.runUntil(() => cluster.describeGroup('app').members.length === 1)
  await clock.runUntil(() => events.length === 2)
  const outcome = writer.sendOffsets([{ topic: 'in', partition: 0, offset: 1 }], member).then(
    () => 'accepted',
    ({ kind }) => kind,
  )
  expect([await clock.run(outcome), events]).toEqual([expectedOutcome, expectedEvents])
  await clock.run(Promise.all([member.close(), writer.close()]))
})
