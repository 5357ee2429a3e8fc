import { concurrent, Topology } from 'millrace'
import { describe, expect, test } from 'vitest'
import { sleep } from '#common'
import {
  buildCountTopology,
  buildPipeline,
  countRecord,
  createProcessor,
  createTextStore,
  EXACTLY_ONCE,
  GUARANTEES,
  RuntimeFixture,
} from '../fixture.ts'

/** Routes topic `in` through `slow`. A second sub-topology counts topic `quick` into `quick-out`. */
function buildSlowAndFastTopology(fixture, slow) {
  fixture.cluster.createTopic('quick')
  fixture.cluster.createTopic('quick-out')
  return new Topology()
    .addSource('source', 'in')
    .addSink('early', 'out', 'source')
    .addProcessor('slow', slow, 'source')
    .addSink('late', 'out', 'slow')
    .addSource('quickSource', 'quick')
    .addProcessor({
      name: 'count',
      supplier: createProcessor(countRecord),
      parents: ['quickSource'],
      stores: [createTextStore()],
    })
    .addSink('quickSink', 'quick-out', 'count')
}

const createSlowProcessor = (fixture, durationMs, calls = []) =>
  concurrent({ limit: 32 }, async (record, call) => {
    calls.push(record.key)
    await sleep(fixture.clock, durationMs)
    call.forward(record)
  })

/** Returns the maximum commit latency of topic `quick` over `durationMs`. */
async function measureMaxCommitLatency(fixture, durationMs) {
  let maxLatencyMs = 0
  for (const untilMs = fixture.clock.now() + durationMs; fixture.clock.now() < untilMs;) {
    const sentMs = fixture.clock.now()
    fixture.send('q', 'quick')
    await fixture.waitUntilCaughtUp(['quick'])
    maxLatencyMs = Math.max(maxLatencyMs, fixture.clock.now() - sentMs)
  }
  return maxLatencyMs
}

describe.each(GUARANTEES)('%s', (processingGuarantee) => {
  test.each([
    ['concurrent', (fixture) => createSlowProcessor(fixture, 3000)],
    [
      'async',
      (fixture) => createProcessor((record, context) => sleep(fixture.clock, 3000).then(() => context.forward(record))),
    ],
  ])('slow %s calls of a hot key delay no other sub-topology, and roll nothing back', async (_, slow) => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildSlowAndFastTopology(fixture, slow(fixture)), { processingGuarantee })
    fixture.send(Array(10).fill('hot').join(' '))
    expect(await measureMaxCommitLatency(fixture, 31_000)).toBeLessThan(200)
    await fixture.waitUntilCaughtUp()
    expect(fixture.cluster.read('out')).toHaveLength(20)
    expect(app.streams.metrics().tasks.map(({ restarts }) => restarts)).toEqual([0, 0])
  })

  test('a task that waits to be handed over delays no other', async () => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildSlowAndFastTopology(fixture, createSlowProcessor(fixture, 3000)), {
      processingGuarantee,
    })
    fixture.send('a')
    fixture.send('q', 'quick')
    await fixture.clock.advance(20)
    const closing = app.streams.close()
    await fixture.clock.advance(200)
    expect([fixture.getCommittedOffset('quick'), fixture.getCommittedOffset() ?? 0]).toEqual([1, 0])
    expect([await fixture.clock.run(closing), fixture.getCommittedOffset()]).toEqual([true, 1])
  })

  test('the metrics show calls in flight, and how long a commit waited for them', async () => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildPipeline(createSlowProcessor(fixture, 1000)), { processingGuarantee })
    fixture.send('a b c')
    await fixture.clock.advance(500)
    expect(app.streams.metrics().tasks[0].callsInFlight).toBe(3)
    await fixture.waitUntilCaughtUp()
    const { commitWaits, tasks } = app.streams.metrics()
    expect(tasks[0].callsInFlight).toBe(0)
    expect(commitWaits.maxMs).toBeGreaterThan(850)
    expect(commitWaits.maxMs).toBeLessThanOrEqual(1000)
  })
})

describe('exactly once', () => {
  test("another task's abort does not repeat a call in flight", async () => {
    const fixture = new RuntimeFixture()
    const calls = []
    const app = await fixture.run(
      buildSlowAndFastTopology(fixture, createSlowProcessor(fixture, 3000, calls)),
      EXACTLY_ONCE,
    )
    fixture.send('a')
    await fixture.clock.advance(500)
    const fault = app.connection.inject({ at: 'writer.commitTransaction', effect: 'abortable' })
    fixture.send('q', 'quick')
    await fixture.waitUntilCaughtUp(['in', 'quick'])
    expect([fault.hits, calls, fixture.read(), fixture.read('quick-out')]).toEqual([1, ['a'], 'a a', 'q=1'])
  })

  test("a call that ends during another task's commit stays out of that transaction", async () => {
    const fixture = new RuntimeFixture(1, { latencyMs: 20 })
    const resolvers = []
    const slow = createProcessor((record, context) =>
      new Promise((resolve) => resolvers.push(resolve)).then(() => context.forward(record)),
    )
    const app = await fixture.run(buildSlowAndFastTopology(fixture, slow), EXACTLY_ONCE)
    await fixture.clock.advance(1000)
    fixture.send('a')
    await fixture.clock.runUntil(() => resolvers.length > 0)
    app.connection.inject({ at: 'writer.sendOffsets', effect: () => resolvers[0]() })
    app.connection.inject({ at: 'writer.commitTransaction', when: 'after', effect: 'crash' })
    fixture.send('q', 'quick')
    await app.waitForFailure()
    expect([fixture.read('quick-out'), fixture.read()]).toEqual(['q=1', ''])
  })

  test('buffered output is bounded: a task at the limit commits early', async () => {
    const fixture = new RuntimeFixture()
    const large = createProcessor(async (record, context) => context.forward(record.withValue('x'.repeat(500_000))))
    await fixture.run(buildPipeline(large), { ...EXACTLY_ONCE, commitIntervalMs: 15_000 })
    fixture.send(Array(12).fill('k').join(' '))
    await fixture.clock.advance(1000)
    expect(fixture.getCommittedOffset()).toBe(9)
  })

  test('a record that the writer would reject still reaches the production handler with its source', async () => {
    const fixture = new RuntimeFixture()
    const offsets = []
    const productionErrorHandler = (_, { offset }) => offsets.push(offset) && 'continue'
    const grow = createProcessor(async (record, context) =>
      context.forward(record.key === 'big' ? record.withValue('x'.repeat(2e6)) : record),
    )
    await fixture.run(buildPipeline(grow), { ...EXACTLY_ONCE, productionErrorHandler })
    await fixture.process('a big b')
    expect([fixture.read(), offsets]).toEqual(['a b', [1]])
  })

  test('commits that wait for rare slow calls leave most of the time for work', async () => {
    const measureDurationMs = async (processingGuarantee) => {
      const fixture = new RuntimeFixture()
      const supplier = concurrent({ limit: 32 }, (record) => sleep(fixture.clock, record.key % 50 === 7 ? 2000 : 30))
      const app = await fixture.run(buildPipeline(supplier), { processingGuarantee, commitIntervalMs: undefined })
      fixture.send(Array.from({ length: 3000 }, (_, key) => key).join(' '))
      const startedMs = fixture.clock.now()
      await fixture.clock.runUntil(() => fixture.getCommittedOffset() >= 3000)
      expect(app.streams.metrics().failedCommits).toBe(0)
      return fixture.clock.now() - startedMs
    }
    expect((await measureDurationMs('at_least_once')) / (await measureDurationMs('exactly_once_v2'))).toBeGreaterThan(
      0.7,
    )
  })

  test('costly commits are spaced out while there is a backlog', async () => {
    const fixture = new RuntimeFixture(1, { latencyMs: 100 })
    let workMs = 0
    const clock = { now: () => fixture.clock.now() + workMs, setTimer: fixture.clock.setTimer.bind(fixture.clock) }
    const topology = buildCountTopology(() => {
      workMs += 20
    })
    const app = await fixture.run(topology, { ...EXACTLY_ONCE, clock, transactionTimeoutMs: 60_000 })
    await fixture.process(Array(1000).fill('k').join(' '))
    // At the interval alone, commits would take four times as long as the work.
    expect(app.streams.metrics().commits.totalMs).toBeLessThan(workMs / 2)
  })

  test.each([
    ['has a monotonic time', true],
    ['has none', false],
  ])('commits continue after a clock that %s steps back', async (_, hasMonotonic) => {
    const fixture = new RuntimeFixture()
    let stepMs = 0
    const monotonicNow = hasMonotonic ? () => fixture.clock.now() : undefined
    const clock = {
      now: () => fixture.clock.now() + stepMs,
      monotonicNow,
      setTimer: fixture.clock.setTimer.bind(fixture.clock),
    }
    await fixture.run(buildCountTopology(), { ...EXACTLY_ONCE, clock })
    await fixture.process('a')
    stepMs = -600_000
    fixture.send('a')
    await fixture.clock.advance(300)
    expect(fixture.read()).toBe('a=1 a=2')
  })
})

describe('a call that ends while the writer is being reset', () => {
  async function endCallAt(at, effect, settings) {
    const fixture = new RuntimeFixture(1, { latencyMs: 20 })
    const resolvers = []
    fixture.cluster.createTopic('quick')
    const slow = createProcessor(async (record, context) => {
      if (resolvers.length === 0) await new Promise((resolve) => resolvers.push(resolve))
      context.forward(record)
    })
    const topology = buildPipeline(slow).addSource('quickSource', 'quick').addSink('quickSink', 'out', 'quickSource')
    const app = await fixture.run(topology, settings(fixture))
    await fixture.clock.advance(1000)
    app.connection.inject({ at, effect: () => resolvers[0]() })
    app.connection.inject({ at: 'writer.send', effect })
    fixture.send('slow')
    fixture.send('quick', 'quick')
    await fixture.waitUntilCaughtUp(['in', 'quick'])
    return [fixture.read().split(' ').sort(), app.streams.state()]
  }

  test('does not write to the closed writer', async () => {
    expect(await endCallAt('writer.open', 'fenced', () => ({}))).toEqual([['quick', 'slow'], 'RUNNING'])
  })

  test('is not lost with the transaction, even if its output cannot be buffered', async () => {
    const settings = (fixture) => ({ ...EXACTLY_ONCE, ports: fixture.connectWithoutCheck() })
    expect(await endCallAt('writer.abortTransaction', 'abortable', settings)).toEqual([['quick', 'slow'], 'RUNNING'])
  })
})
