import { concurrent, PunctuationType, StreamRecord } from 'millrace'
import { describe, expect, test } from 'vitest'
import { sleep } from '#common'
import {
  AT_LEAST_ONCE,
  buildCopyTopology,
  buildCountTopology,
  buildPipeline,
  CHANGELOG,
  createProcessor,
  createTextStore,
  EXACTLY_ONCE,
  GUARANTEES,
  RuntimeFixture,
} from '../fixture.ts'

const buildDeduplicationTopology = () =>
  buildPipeline(
    createProcessor((record, context) => {
      if (context.getStateStore('counts').putIfAbsent(record.key, 'seen') === null) context.forward(record)
      if (record.value === 'commit') context.commit()
    }),
    createTextStore(),
  )

/** Waits until the first commit is recorded, so that the metadata topic's writer triggers no injected fault. */
async function waitForMetadataWrite(fixture) {
  await fixture.clock.runUntil(() => fixture.read('app-millrace-metadata').includes('committed'))
  await fixture.clock.advance(100)
}

describe('the order of a commit', () => {
  test('at least once, state never runs ahead of output', async () => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildDeduplicationTopology(), AT_LEAST_ONCE)
    // The output fails, while a changelog record sent along with it would arrive.
    app.connection.inject({ at: 'writer.deliver', effect: 'retriable' })
    await fixture.process('a=commit')
    expect(fixture.read()).toBe('a=commit')
  })

  const crashPoints = {
    at_least_once: ['writer.deliver', 'writer.flush', 'membership.commit'],
    exactly_once_v2: ['writer.deliver', 'writer.flush', 'writer.sendOffsets', 'writer.commitTransaction'],
  }
  const cases = GUARANTEES.flatMap((guarantee) =>
    crashPoints[guarantee].flatMap((at) => ['before', 'after'].map((when) => [guarantee, when, at])),
  )
  test.each(cases)('%s: a crash %s %s loses neither output nor state', async (processingGuarantee, when, at) => {
    const fixture = new RuntimeFixture()
    const settings = { processingGuarantee, disk: 'a', checkpointIntervalMs: 0 }
    const first = await fixture.run(buildDeduplicationTopology(), settings)
    await fixture.process('a')
    first.connection.inject({ at, when, effect: 'crash' })
    fixture.send('b a c')
    await first.waitForFailure()
    const second = await fixture.run(buildDeduplicationTopology(), settings)
    await fixture.waitUntilCaughtUp()
    const output =
      processingGuarantee === 'at_least_once' ? [...new Set(fixture.read().split(' '))].join(' ') : fixture.read()
    expect([output, second.getEntries()]).toEqual(['a b c', { a: 'seen', b: 'seen', c: 'seen' }])
    expect(second.findLogs(/Wiping/)).toEqual([])
  })

  test.each([
    ['once for each key', createTextStore(), 'a=2 b=1'],
    ['for each write without caching', createTextStore().withCachingDisabled(), 'a=1 a=2 b=1'],
  ])('changelogs are sent only in a commit, %s', async (_, store, logged) => {
    const fixture = new RuntimeFixture()
    await fixture.run(buildCountTopology(undefined, store), { ...AT_LEAST_ONCE, commitIntervalMs: 60_000 })
    fixture.send('a a b')
    await fixture.clock.advance(1000)
    expect([fixture.read(), fixture.read(CHANGELOG), fixture.getCommittedOffset()]).toEqual([
      'a=1 a=2 b=1',
      '',
      undefined,
    ])
    await fixture.waitUntilCaughtUp()
    expect(fixture.read(CHANGELOG)).toBe(logged)
  })

  test.each(GUARANTEES)('%s: a commit waits for calls in flight, and takes no input', async (processingGuarantee) => {
    const fixture = new RuntimeFixture()
    const started = []
    const supplier = concurrent({ limit: 10 }, async (record, call) => {
      started.push(record.key)
      await sleep(fixture.clock, record.key === 'slow' ? 2000 : 1)
      call.forward(record)
    })
    await fixture.run(buildPipeline(supplier), { processingGuarantee })
    fixture.send('slow quick')
    await fixture.clock.advance(500)
    fixture.send('later')
    await fixture.clock.advance(1000)
    expect([started, fixture.read(), fixture.getCommittedOffset() ?? 0]).toEqual([['slow', 'quick'], '', 0])
    await fixture.waitUntilCaughtUp()
    expect(fixture.read()).toBe('slow quick later')
  })

  test('no punctuator runs while a commit is under way', async () => {
    const fixture = new RuntimeFixture(1, { latencyMs: 20 })
    let committing = false
    const observedStates = new Set()
    const tick = (context) =>
      context.schedule(1, PunctuationType.WALL_CLOCK_TIME, (now) => {
        observedStates.add(committing)
        context.forward(new StreamRecord('tick', '', now))
      })
    const app = await fixture.run(buildPipeline(createProcessor(() => {}, tick)), EXACTLY_ONCE)
    await waitForMetadataWrite(fixture)
    const injectCommitFlag = (at, when, value) =>
      app.connection.inject({ at, when, times: 5, effect: () => (committing = value) })
    injectCommitFlag('writer.flush', 'before', true)
    const commitEndHook = injectCommitFlag('writer.commitTransaction', 'after', false)
    await fixture.clock.runUntil(() => commitEndHook.hits === 5)
    expect([...observedStates]).toEqual([false])
  })
})

describe('commit triggers', () => {
  test.each([
    ['at_least_once', 5000],
    ['exactly_once_v2', 100],
  ])('%s: every %i ms by default', async (processingGuarantee, intervalMs) => {
    const fixture = new RuntimeFixture(1, { latencyMs: 0 })
    await fixture.run(buildCopyTopology(), { processingGuarantee, commitIntervalMs: undefined })
    const times = []
    for (const key of 'ab') {
      await fixture.process(key)
      times.push(fixture.clock.now())
    }
    expect(times[1] - times[0]).toBe(intervalMs)
  })

  test('when a processor requests it', async () => {
    const fixture = new RuntimeFixture()
    const topology = buildCountTopology((record, context) => void (record.key === 'now' && context.commit()))
    await fixture.run(topology, { commitIntervalMs: 60_000 })
    fixture.send('a now b')
    await fixture.clock.advance(100)
    expect(fixture.getCommittedOffset()).toBe(2)
  })

  test('when pending writes exceed cacheMaxBytes', async () => {
    const fixture = new RuntimeFixture()
    await fixture.run(buildCountTopology(), { commitIntervalMs: 60_000, cacheMaxBytes: 10_000 })
    fixture.send(Array.from({ length: 300 }, (_, index) => `${index}`.padEnd(100, 'k')).join(' '))
    await fixture.clock.advance(100)
    expect(fixture.getCommittedOffset()).toBeGreaterThan(0)
  })

  test('for an idle input, before the broker would expire its offset', async () => {
    const hourMs = 3_600_000
    const fixture = new RuntimeFixture(1, { offsetsRetentionMs: 2 * hourMs })
    fixture.cluster.createTopic('idle')
    const topology = buildCopyTopology().addSource('second', 'idle').addSink('also', 'out', 'second', 'source')
    await fixture.run(topology, { commitIntervalMs: 60_000, metadataRefreshMs: hourMs })
    fixture.send('a', 'idle')
    await fixture.clock.advance(5 * hourMs)
    expect(fixture.getCommittedOffset('idle')).toBe(1)
  })

  test('a store without a changelog is saved with every commit', async () => {
    const fixture = new RuntimeFixture()
    const topology = () => buildCountTopology(undefined, createTextStore().withLoggingDisabled())
    const settings = { disk: 'a', checkpointIntervalMs: 3_600_000 }
    const first = await fixture.run(topology(), settings)
    await fixture.process('a a')
    await first.crash()
    expect((await fixture.run(topology(), settings)).getEntries()).toEqual({ a: '2' })
    expect(fixture.cluster.topics().has(CHANGELOG)).toBe(false)
  })
})

describe('exactly once', () => {
  test("a zombie's punctuator cannot commit, since every transaction carries an offset", async () => {
    const fixture = new RuntimeFixture()
    const buildPunctuatingTopology = (name) => {
      const tick = (context) => (now) => context.forward(new StreamRecord(name, '', now))
      const schedule = (context) => context.schedule(1000, PunctuationType.WALL_CLOCK_TIME, tick(context))
      return buildPipeline(createProcessor(() => {}, schedule))
    }
    const settings = { ...EXACTLY_ONCE, sessionTimeoutMs: 3000 }
    const zombie = await fixture.run(buildPunctuatingTopology('zombie'), settings)
    await fixture.clock.advance(1500)
    zombie.connection.isolate({ unaware: true })
    const owner = await fixture.run(buildPunctuatingTopology('owner'), settings)
    await fixture.clock.advance(2500)
    zombie.connection.heal()
    await fixture.clock.advance(500)
    expect(owner.getRunningTaskIds()).toEqual(['0_0'])
    expect(fixture.read()).toMatch(/^zombie( owner)+$/)
  })

  test.each(['before', 'after'])('a commit that times out %s the broker acts is retried', async (when) => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildCountTopology(), EXACTLY_ONCE)
    const fault = app.connection.inject({ at: 'writer.commitTransaction', when, effect: 'retriable', times: 3 })
    await fixture.process('a a')
    await fixture.process('a')
    expect([fixture.read(), fault.hits]).toEqual(['a=1 a=2 a=3', 3])
    expect(app.streams.metrics().tasks).toMatchObject([{ restarts: 0 }])
  })

  test.each(['before', 'after'])('a commit that stays unknown (%s) is resolved by a new producer', async (when) => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildCountTopology(), EXACTLY_ONCE)
    await fixture.process('a')
    await waitForMetadataWrite(fixture)
    const fault = app.connection.inject({ at: 'writer.commitTransaction', when, effect: 'retriable', times: Infinity })
    app.connection.inject({ at: 'writer.open', effect: fault.cancel })
    fixture.send('a')
    await fixture.clock.runUntil(() => app.findLogs(/Replaced the producer/).length > 0)
    await fixture.process('a')
    expect([fixture.read(), app.getEntries()]).toEqual(['a=1 a=2 a=3', { a: '3' }])
  })

  test.each([
    ['writer.deliver', 'abortable', 0],
    ['writer.sendOffsets', 'rebalance', 0],
    ['writer.sendOffsets', 'retriable', 0],
    ['writer.commitTransaction', 'abortable', 0],
    ['writer.deliver', 'fenced', 1],
    ['writer.commitTransaction', 'fenced', 1],
  ])('after %s fails as %s it rewinds, with new processors and no wipe', async (at, effect, replacements) => {
    const fixture = new RuntimeFixture()
    const processors = new Set()
    const topology = buildCountTopology((_, context) => void processors.add(context))
    const app = await fixture.run(topology, { ...EXACTLY_ONCE, checkpointIntervalMs: 0 })
    await fixture.process('a b')
    await waitForMetadataWrite(fixture)
    app.connection.inject({ at, effect })
    await fixture.process('a')
    expect([fixture.read(), processors.size, app.restoredRecords]).toEqual(['a=1 b=1 a=2', 2, 0])
    expect(app.findLogs(/Replaced the producer/)).toHaveLength(replacements)
  })

  test('an abort rewinds every task that has sent to the transaction, and no other', async () => {
    const fixture = new RuntimeFixture(4)
    let fails = true
    const topology = buildCountTopology(({ key }) => {
      if (key === 'bad' && fails) throw new Error('Once')
    })
    const app = await fixture.run(topology, { ...EXACTLY_ONCE, commitIntervalMs: 1000 })
    app.streams.setUncaughtExceptionHandler(() => {
      fails = false
      return 'restart_task'
    })
    // Tasks 0_0 and 0_1 produce too much output to buffer it.
    const repeatKey = (key) => Array(1000).fill(key).join(' ')
    fixture.send(repeatKey('good'), 'in', 0)
    fixture.send('held', 'in', 2)
    await fixture.clock.advance(50)
    await fixture.process(`${repeatKey('other')} bad`, 1)
    expect(fixture.cluster.read('out')).toHaveLength(2002)
    expect(app.getEntries()).toEqual({ good: '1000', other: '1000', held: '1', bad: '1' })
    expect(app.streams.metrics().tasks.map((task) => task.restarts)).toEqual([1, 1, 0, 0])
  })

  test('an instance that is fenced repeatedly stops, and names the cloned disk', async () => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildCountTopology(), EXACTLY_ONCE)
    app.connection.inject({ at: 'writer.commitTransaction', effect: 'fenced', times: Infinity })
    fixture.send('a')
    expect(await app.waitForFailure()).toMatchObject({
      code: 'FENCED_REPEATEDLY',
      message: expect.stringMatching(/cloned/),
    })
    expect(fixture.read()).toBe('')
  })

  test("a warm restart does not wait for its predecessor's transaction", async () => {
    const fixture = new RuntimeFixture()
    const settings = { ...EXACTLY_ONCE, disk: 'a', sessionTimeoutMs: 1000, transactionTimeoutMs: 60_000 }
    const first = await fixture.run(buildCountTopology(), settings)
    await fixture.process('a')
    first.connection.inject({ at: 'writer.commitTransaction', effect: 'crash' })
    fixture.send('a')
    await first.waitForFailure()
    const crashedMs = fixture.clock.now()
    await fixture.run(buildCountTopology(), settings)
    await fixture.waitUntilCaughtUp()
    expect(fixture.read()).toBe('a=1 a=2')
    expect(fixture.clock.now() - crashedMs).toBeLessThan(5000)
  })

  test('a new owner waits for the open transaction of the old one, which may yet commit', async () => {
    const fixture = new RuntimeFixture()
    const settings = { ...EXACTLY_ONCE, sessionTimeoutMs: 1000 }
    const old = await fixture.run(buildCountTopology(), settings)
    await fixture.process('a')
    const isolate = () => old.connection.isolate({ unaware: true })
    const isolationFault = old.connection.inject({ at: 'writer.commitTransaction', effect: isolate })
    fixture.send('a')
    await fixture.clock.runUntil(() => isolationFault.hits === 1)
    const next = fixture.create(buildCountTopology(), settings)
    await next.start()
    await fixture.clock.advance(5000)
    expect(next.streams.metrics().tasks).toMatchObject([{ state: 'restoring' }])
    old.connection.heal()
    await next.waitForState('RUNNING')
    await fixture.process('a')
    expect(fixture.read()).toBe('a=1 a=2 a=3')
  })

  const SHORT_TIMEOUTS = { ...EXACTLY_ONCE, transactionTimeoutMs: 1000, callTimeoutMs: 900 }

  test('a hot key causes no transaction timeout, even if output cannot be buffered', async () => {
    const fixture = new RuntimeFixture()
    const supplier = concurrent({ limit: 100 }, async (record, call) => {
      await sleep(fixture.clock, 200)
      call.forward(record)
    })
    const app = await fixture.run(buildPipeline(supplier), { ...SHORT_TIMEOUTS, ports: fixture.connectWithoutCheck() })
    // Calls of one key run one after the other, so these take 3.2 s.
    const records = Array.from({ length: 16 }, (_, index) => `a=${index}`).join(' ')
    await fixture.process(records)
    expect(fixture.read()).toBe(records)
    expect(app.findLogs(/transaction timed out/)).toEqual([])
  })

  test('after a transaction has timed out, the next takes half as many records', async () => {
    const fixture = new RuntimeFixture()
    const quick = concurrent({ limit: 100 }, (record, call) => sleep(fixture.clock, 1).then(() => call.forward(record)))
    const slow = createProcessor(() => sleep(fixture.clock, 200))
    const topology = buildPipeline(quick).addProcessor('slow', slow, 'work')
    const app = await fixture.run(topology, { ...SHORT_TIMEOUTS, ports: fixture.connectWithoutCheck() })
    // All records are admitted at once, and the slow processor then needs 3.2 s for them.
    const records = Array.from({ length: 16 }, (_, index) => `k${index}`).join(' ')
    await fixture.process(records)
    expect(fixture.read()).toBe(records)
    expect(app.findLogs(/transaction timed out/).slice(0, 2)).toMatchObject([{ nextLimit: 8 }, { nextLimit: 4 }])
  })

  test('after a timeout, a task that has reached its record limit does not force a commit on busy tasks', async () => {
    const partitionCount = 64
    const fixture = new RuntimeFixture(partitionCount, { latencyMs: 50 })
    const supplier = createProcessor((record, context) => {
      context.forward(record)
      // Each record uses a whole time slice.
      fixture.clock.moveTo(fixture.clock.now() + 10)
    })
    const app = await fixture.run(buildPipeline(supplier), {
      ...EXACTLY_ONCE,
      commitIntervalMs: 2000,
      transactionTimeoutMs: 10_000,
    })
    await fixture.process('first', 0)
    app.connection.inject({
      at: 'writer.sendOffsets',
      effect: () => fixture.clock.moveTo(fixture.clock.now() + 11_000),
    })
    for (let partition = 0; partition < partitionCount; partition++) fixture.send('k', 'in', partition)
    await fixture.clock.runUntil(() => app.findLogs(/transaction timed out/).length > 0)
    expect(app.findLogs(/transaction timed out/)).toHaveLength(partitionCount)
    const commitCount = app.streams.metrics().commits.count
    for (let partition = 0; partition < partitionCount; partition++) fixture.send('a b c', 'in', partition)
    await fixture.waitUntilCaughtUp()
    expect(app.streams.metrics().commits.count - commitCount).toBeLessThan(10)
    expect(fixture.read().split(' ')).toHaveLength(1 + 4 * partitionCount)
  })

  test('one record that outlasts a transaction fails the task, and is named', async () => {
    const fixture = new RuntimeFixture()
    const slow = createProcessor(({ key }) => (key === 'slow' ? sleep(fixture.clock, 800) : undefined))
    const fanOut = createProcessor((record, context) => {
      for (let i = 0; i < 2; i++) context.forward(record)
    })
    const topology = buildPipeline(fanOut).addProcessor('wait', slow, 'work')
    const app = await fixture.run(topology, { ...SHORT_TIMEOUTS, ports: fixture.connectWithoutCheck() })
    fixture.send('a b slow c')
    expect(await app.waitForFailure()).toMatchObject({
      code: 'TRANSACTION_TIMEOUT',
      topic: 'in',
      partition: 0,
      offset: 2,
    })
    expect([fixture.read(), fixture.getCommittedOffset()]).toEqual(['a a b b', 2])
  })

  test('an outage that outlasts transactions is attributed to no record', async () => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildCountTopology(), { ...SHORT_TIMEOUTS, sessionTimeoutMs: 60_000 })
    const outage = () => {
      app.connection.isolate()
      fixture.clock.setTimer(app.connection.heal, 2000)
    }
    const fault = app.connection.inject({ at: 'writer.sendOffsets', effect: outage, times: 8 })
    await fixture.process('a a')
    expect([fixture.read(), fault.hits, app.streams.state()]).toEqual(['a=1 a=2', 8, 'RUNNING'])
  })
})
