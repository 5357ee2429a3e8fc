import { batched, concurrent } from 'millrace'
import { describe, expect, test } from 'vitest'
import { sleep } from '#common'
import { buildCountTopology, buildPipeline, GUARANTEES, RuntimeFixture } from '../fixture.ts'

const SKIPPING = { processingErrorHandler: 'continue', deadLetterTopic: 'dead' }

function createFixture(partitions) {
  const fixture = new RuntimeFixture(partitions)
  fixture.cluster.createTopic('dead')
  return fixture
}

/** Forwards every record, except that calls for the key `a` fail while `service.isDown`. */
function buildOutageTopology(service) {
  const pause = { when: ({ message }) => message === '503', backoffMs: 1000, maxBackoffMs: 8000 }
  return buildPipeline(
    concurrent({ limit: 4, pause }, async (record, call) => {
      await null
      if (record.key === 'a' && service.isDown) throw new Error('503')
      call.forward(record)
    }),
  )
}

describe.each(GUARANTEES)('%s', (processingGuarantee) => {
  const settings = { ...SKIPPING, processingGuarantee }

  test.each([400, 1])('400 records with %i keys share one rate limit, and none times out', async (keyCount) => {
    const fixture = createFixture(4)
    const { clock } = fixture
    const startTimes = []
    const supplier = concurrent({ limit: 200, rateLimit: { calls: 20 } }, async (record, call) => {
      startTimes.push(clock.now())
      await sleep(clock, 5)
      call.forward(record)
    })
    await fixture.run(buildPipeline(supplier), { ...settings, callTimeoutMs: 100 })
    await fixture.process(Array.from({ length: 400 }, (_, index) => `k${index % keyCount}`).join(' '))
    expect(fixture.read('dead')).toBe('')
    expect(fixture.cluster.read('out')).toHaveLength(400)
    expect(startTimes).toHaveLength(400)
    expect(startTimes.filter((timeMs, index) => timeMs - startTimes[index - 20] < 1000)).toEqual([])
    expect(startTimes.at(-1) - startTimes[0]).toBeLessThan(25_000)
  })

  test('an outage pauses one task beyond every timeout, while another commits', async () => {
    const fixture = createFixture(2)
    const service = { isDown: true }
    const timeouts = { transactionTimeoutMs: 4000, maxPollIntervalMs: 20_000, sessionTimeoutMs: 6000 }
    const app = await fixture.run(buildOutageTopology(service), { ...settings, ...timeouts })
    fixture.send('a=1 a=2', 'in', 0)
    await fixture.clock.advance(30_000)
    fixture.send('b=1', 'in', 1)
    await fixture.clock.runUntil(() => fixture.getCommittedOffset('in', 1) === 1)
    expect(app.streams.health()).toMatchObject({
      state: 'RUNNING',
      live: true,
      ready: true,
      pausedTasks: [{ id: '0_0', node: 'work', attempt: 6 }],
    })
    service.isDown = false
    await fixture.waitUntilCaughtUp()
    expect(fixture.read()).toBe('b=1 a=1 a=2')
    expect(fixture.read('dead')).toBe('')
    expect(app.streams.health().pausedTasks).toBeUndefined()
    expect(app.findLogs(/rolls back/)).toEqual([])
  })

  test('a paused task does not delay a close, and its successor repeats the call', async () => {
    const fixture = createFixture(1)
    const app = await fixture.run(buildOutageTopology({ isDown: true }), settings)
    fixture.send('a=1')
    await fixture.clock.runUntil(() => app.streams.health().pausedTasks !== undefined)
    const closingMs = fixture.clock.now()
    await app.close()
    expect(fixture.clock.now() - closingMs).toBeLessThan(1000)
    await fixture.run(buildOutageTopology({ isDown: false }), settings)
    await fixture.waitUntilCaughtUp()
    expect(fixture.read()).toBe('a=1')
  })

  test('transfers whose credit throws in several tasks leave no debit, and restart each task at most once', async () => {
    const fixture = createFixture(3)
    const topology = buildCountTopology(({ value }) => {
      if (value === 'bad') throw new Error('The credit failed')
    })
    const app = await fixture.run(topology, { ...settings, processingErrorHandler: () => 'rollback' })
    const sendRound = async () => {
      for (const [partition, key] of ['a', 'b', 'c'].entries())
        fixture.send(`${key} ${key}=bad ${key}`, 'in', partition)
      await fixture.waitUntilCaughtUp()
      return app.findLogs(/rolls back/).length
    }
    const restartCount = await sendRound()
    expect(restartCount).toBeLessThanOrEqual(processingGuarantee === 'exactly_once_v2' ? 3 : 0)
    expect(await sendRound()).toBe(restartCount)
    expect(app.getEntries()).toEqual({ a: '4', b: '4', c: '4' })
    expect(fixture.cluster.read('dead')).toHaveLength(6)
    expect(app.logs.filter(({ level }) => level === 'error')).toEqual([])
  })

  test("a handler function's rollback discards the writes and the output of each failed record", async () => {
    const fixture = createFixture(1)
    const topology = buildCountTopology(({ value }) => {
      if (value === 'bad') throw new Error('bad')
    })
    const app = await fixture.run(topology, { ...settings, processingErrorHandler: () => 'rollback' })
    await fixture.process('a a=bad b=bad a a=bad')
    expect(fixture.read()).toBe('a=1 a=2')
    expect(fixture.read('app-counts-changelog')).toBe('a=2')
    expect(fixture.read('dead')).toBe('a=bad b=bad a=bad')
    expect(app.findLogs(/rolls back/)).toHaveLength(processingGuarantee === 'exactly_once_v2' ? 1 : 0)
  })
})

test('a paused task that has written to the transaction leaves it, so that other tasks can commit', async () => {
  const fixture = createFixture(2)
  const service = { isDown: true }
  await fixture.run(buildOutageTopology(service), { ports: fixture.connectWithoutCheck(), transactionTimeoutMs: 4000 })
  fixture.send('c=1 a=1', 'in', 0)
  await fixture.clock.advance(6000)
  fixture.send('b=1', 'in', 1)
  await fixture.clock.runUntil(() => fixture.getCommittedOffset('in', 1) === 1)
  service.isDown = false
  await fixture.waitUntilCaughtUp()
  expect(fixture.read().split(' ').sort()).toEqual(['a=1', 'b=1', 'c=1'])
})

test('a call that waits an hour for its rate limit does not delay a close', async () => {
  const fixture = createFixture(1)
  const rateLimit = { calls: 1, intervalMs: 3_600_000 }
  const app = await fixture.run(
    buildPipeline(concurrent({ limit: 1, rateLimit }, (record, call) => call.forward(record))),
  )
  await fixture.process('a')
  fixture.send('b')
  await fixture.clock.advance(1000)
  const closingMs = fixture.clock.now()
  await app.close()
  expect(fixture.clock.now() - closingMs).toBeLessThan(1000)
  expect([fixture.read(), fixture.getCommittedOffset()]).toEqual(['a', 1])
})

test.each([
  ['lingerMs', 200, 60_000],
  ['a commit that is due', 60_000, 200],
])('%s ends the wait for a full batch', async (_, lingerMs, commitIntervalMs) => {
  const fixture = createFixture(1)
  const sizes = []
  const supplier = batched({ maxSize: 10, lingerMs }, (records) => {
    sizes.push(records.length)
    return records
  })
  await fixture.run(buildPipeline(supplier), { processingGuarantee: 'at_least_once', commitIntervalMs })
  fixture.send('a b')
  await fixture.clock.advance(50)
  fixture.send('c')
  await fixture.clock.advance(50)
  expect(sizes).toEqual([])
  await fixture.clock.advance(200)
  expect(sizes).toEqual([3])
})
