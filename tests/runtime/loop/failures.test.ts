import { concurrent, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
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

const throwOnBad = ({ key }) => {
  if (key === 'bad') throw new Error('Thrown by the test')
}
const hangForever = () => new Promise(() => {})

describe.each(GUARANTEES)('%s', (processingGuarantee) => {
  test('by default a failed processor stops the instance, with no offset past it', async () => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildCountTopology(throwOnBad), { processingGuarantee })
    await fixture.process('a')
    fixture.send('bad b')
    expect(await app.waitForFailure()).toMatchObject({
      code: 'PROCESSING_FAILED',
      node: 'work',
      topic: 'in',
      offset: 1,
    })
    expect([fixture.getCommittedOffset(), fixture.read(CHANGELOG), app.streams.health().live]).toEqual([
      1,
      'a=1',
      false,
    ])
    expect([fixture.cluster.describeGroup('app').members, fixture.clock.pendingTimers]).toEqual([[], 0])
  })

  test('the uncaught handler restarts a task with growing delays, while others continue', async () => {
    const fixture = new RuntimeFixture(2)
    const attempts = []
    const topology = buildCountTopology((record) => (attempts.length < 6 ? throwOnBad(record) : undefined))
    const app = await fixture.run(topology, { processingGuarantee })
    app.streams.setUncaughtExceptionHandler((_, context) => {
      attempts.push({ ...context, atMs: fixture.clock.now() })
      return 'restart_task'
    })
    fixture.send('bad', 'in', 0)
    fixture.send('good', 'in', 1)
    await fixture.clock.runUntil(() => attempts.length === 6)
    expect([fixture.getCommittedOffset('in', 0) ?? 0, fixture.getCommittedOffset('in', 1)]).toEqual([0, 1])
    await fixture.waitUntilCaughtUp()
    expect(app.getEntries()).toEqual({ bad: '1', good: '1' })
    expect(attempts).toMatchObject([1, 2, 3, 4, 5, 6].map((attempt) => ({ taskId: '0_0', attempt })))
    for (let i = 1; i < 6; i++) expect(attempts[i].atMs - attempts[i - 1].atMs).toBeGreaterThanOrEqual(50 * 2 ** i)
  })

  test.each([
    ['a processor', createProcessor(hangForever)],
    ['a concurrent processor', concurrent({ limit: 5 }, hangForever)],
  ])('a call of %s past its deadline is reported with node and offset', async (_, supplier) => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildPipeline(supplier), { processingGuarantee })
    fixture.send('a')
    expect(await app.waitForFailure()).toMatchObject({ code: 'CALL_TIMEOUT', node: 'work', partition: 0, offset: 0 })
    expect(fixture.getCommittedOffset() ?? 0).toBe(0)
  })

  test('a rejected concurrent call becomes a dead letter, and the rest keep their order', async () => {
    const fixture = new RuntimeFixture()
    fixture.cluster.createTopic('dead')
    const supplier = concurrent({ limit: 5 }, async (record, call) => {
      await sleep(fixture.clock, Number(record.value))
      throwOnBad(record)
      call.forward(record)
    })
    await fixture.run(buildPipeline(supplier), {
      processingGuarantee,
      processingErrorHandler: 'continue',
      deadLetterTopic: 'dead',
    })
    await fixture.process('a=30 bad=20 c=10')
    expect([fixture.read(), fixture.read('dead')]).toEqual(['a=30 c=10', 'bad=20'])
  })

  test("a dead letter has the record's own bytes and headers, and its source offset", async () => {
    const fixture = new RuntimeFixture()
    fixture.cluster.createTopic('dead')
    const topology = new Topology().addSource({ name: 'source', topics: ['in'], valueDeserializer: Serdes.long })
    topology.addSink({ name: 'sink', topic: 'out', parents: ['source'], valueSerializer: Serdes.long })
    await fixture.run(topology, {
      processingGuarantee,
      deserializationErrorHandler: 'continue',
      deadLetterTopic: 'dead',
    })
    fixture.cluster.produce('in', [{ key: 'k', value: 'odd', headers: { trace: 't1' } }])
    await fixture.waitUntilCaughtUp()
    const headers = Object.fromEntries([...fixture.cluster.read('dead')[0].headers].map((h) => [h.key, `${h.value}`]))
    expect([fixture.read('dead'), fixture.read()]).toEqual(['k=odd', ''])
    expect(headers).toMatchObject({ trace: 't1', '__streams.errors.topic': 'in', '__streams.errors.offset': '0' })
  })

  const limitOutputRecordSize = (fixture) => {
    fixture.cluster.deleteTopic('out')
    fixture.cluster.createTopic('out', { config: { 'max.message.bytes': '200' } })
  }
  const LARGE_RECORD = `large=${'x'.repeat(500)}`

  test('a record that the broker rejects later blocks the commit', async () => {
    const fixture = new RuntimeFixture()
    limitOutputRecordSize(fixture)
    const app = await fixture.run(buildCopyTopology(), { processingGuarantee })
    await fixture.process('a')
    fixture.send(`${LARGE_RECORD} b`)
    expect(await app.waitForFailure()).toMatchObject({ message: expect.stringMatching(/too large/), topic: 'out' })
    expect(fixture.getCommittedOffset()).toBe(1)
  })

  test('a rejection is not hidden by the records that are sent after it', async () => {
    const fixture = new RuntimeFixture()
    limitOutputRecordSize(fixture)
    const slowProcessor = createProcessor(async (record, context) => {
      await sleep(fixture.clock, 10)
      context.forward(record)
    })
    const app = await fixture.run(buildPipeline(slowProcessor), { processingGuarantee })
    fixture.send(`${LARGE_RECORD} b c d`)
    expect(await app.waitForFailure()).toMatchObject({ message: expect.stringMatching(/too large/) })
  })

  test('the production handler can skip it only outside a transaction', async () => {
    const fixture = new RuntimeFixture()
    limitOutputRecordSize(fixture)
    fixture.cluster.createTopic('dead')
    const settings = { processingGuarantee, productionErrorHandler: 'continue', deadLetterTopic: 'dead' }
    const app = await fixture.run(buildCopyTopology(), settings)
    fixture.send(`a ${LARGE_RECORD} b`)
    await fixture.clock.advance(1000)
    const outcome = [fixture.read(), fixture.read('dead'), app.streams.metrics().refusedRecords, app.streams.state()]
    expect(outcome).toEqual(
      processingGuarantee === 'at_least_once' ? ['a b', LARGE_RECORD, 1, 'RUNNING'] : ['', '', 0, 'ERROR'],
    )
  })

  test('a rejected changelog record is never skipped', async () => {
    const fixture = new RuntimeFixture()
    const storingProcessor = createProcessor(({ key, value }, context) =>
      context.getStateStore('counts').put(key, value),
    )
    const topology = buildPipeline(
      storingProcessor,
      createTextStore().withLoggingEnabled({ 'max.message.bytes': '200' }),
    )
    const app = await fixture.run(topology, { processingGuarantee, productionErrorHandler: 'continue' })
    fixture.send(LARGE_RECORD)
    expect(await app.waitForFailure()).toMatchObject({ code: 'RECORD_REJECTED', topic: CHANGELOG, store: 'counts' })
    expect(fixture.getCommittedOffset() ?? 0).toBe(0)
  })

  test('neither a processor nor a handler can swallow a send that Kafka could not take', async () => {
    const fixture = new RuntimeFixture()
    const swallowingProcessor = createProcessor((record, context) => {
      try {
        context.forward(record)
      } catch {}
    })
    const continueHandlers = { processingErrorHandler: 'continue', productionErrorHandler: 'continue' }
    const app = await fixture.run(buildPipeline(swallowingProcessor), { processingGuarantee, ...continueHandlers })
    const fault = app.connection.inject({ at: 'writer.send', effect: 'retriable' })
    await fixture.process('a b')
    expect([fixture.read(), fault.hits]).toEqual(['a b', 1])
  })

  test('a handler may keep the bytes of a record that was rejected synchronously', async () => {
    const fixture = new RuntimeFixture()
    const retainedKeys = []
    const productionErrorHandler = (_error, _context, { key }) => {
      retainedKeys.push(key)
      return 'continue'
    }
    const atTimeZero = createProcessor((record, context) => context.forward(record.withTimestamp(0)))
    await fixture.run(buildPipeline(atTimeZero), { processingGuarantee, productionErrorHandler })
    await fixture.process('a b')
    expect(retainedKeys.map(String)).toEqual(['a', 'b'])
  })

  test('a source topic that is deleted stops the instance', async () => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildCountTopology(), { processingGuarantee })
    fixture.cluster.deleteTopic('in')
    expect(await app.waitForFailure()).toMatchObject({ code: 'MISSING_TOPIC', topic: 'in' })
  })

  test('a changelog that is replaced stops the instance', async () => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildCountTopology(), { processingGuarantee })
    await fixture.process('a')
    fixture.cluster.deleteTopic(CHANGELOG)
    fixture.cluster.createTopic(CHANGELOG)
    expect(await app.waitForFailure()).toMatchObject({ code: 'INTERNAL_TOPIC_MISMATCH', topic: CHANGELOG })
  })

  test('an outage of minutes is survived', async () => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildCountTopology(), { processingGuarantee })
    await fixture.process('a')
    app.connection.inject({ at: 'writer.send', effect: 'isolate' })
    fixture.send('a')
    await fixture.clock.advance(300_000)
    expect([app.connection.state, app.streams.health().live]).toEqual(['isolated', true])
    app.connection.heal()
    await fixture.process('a')
    expect(app.getEntries()).toEqual({ a: '3' })
  })

  test('close commits, and leaves no timer', async () => {
    const fixture = new RuntimeFixture()
    const topology = buildCountTopology(() => sleep(fixture.clock, 500))
    const app = await fixture.run(topology, { processingGuarantee, commitIntervalMs: 10_000 })
    fixture.send('a a')
    await fixture.clock.advance(100)
    expect(await app.close()).toBe(true)
    await fixture.clock.advance(0)
    expect([fixture.read(), fixture.getCommittedOffset(), fixture.clock.pendingTimers]).toEqual(['a=1', 1, 0])
    await expect(app.streams.closed).resolves.toBeUndefined()
  })

  test.each(['processor', 'broker'])('close returns in time although the %s hangs', async (hangingComponent) => {
    const fixture = new RuntimeFixture()
    const topology = buildCountTopology(hangingComponent === 'processor' ? hangForever : undefined)
    const app = await fixture.run(topology, { processingGuarantee, commitIntervalMs: 10_000 })
    fixture.send('a')
    await fixture.clock.advance(50)
    if (hangingComponent === 'broker') app.connection.isolate()
    const closeStartMs = fixture.clock.now()
    expect(await app.close({ timeoutMs: 1000 })).toBe(false)
    expect(fixture.clock.now() - closeStartMs).toBeLessThanOrEqual(11_000)
    expect([fixture.getCommittedOffset() ?? 0, app.streams.state(), fixture.clock.pendingTimers]).toEqual([
      0,
      'NOT_RUNNING',
      0,
    ])
  })
})

test('an uncaught handler that throws stops the instance', async () => {
  const fixture = new RuntimeFixture()
  const app = await fixture.run(buildCountTopology(throwOnBad))
  app.streams.setUncaughtExceptionHandler(() => throwOnBad({ key: 'bad' }))
  fixture.send('bad')
  expect(await app.waitForFailure()).toMatchObject({ code: 'HANDLER_FAILED' })
})

test('a fatal error of Kafka is not offered to the uncaught handler', async () => {
  const fixture = new RuntimeFixture()
  const app = await fixture.run(buildCountTopology(), EXACTLY_ONCE)
  app.streams.setUncaughtExceptionHandler(() => 'restart_task')
  app.connection.inject({ at: 'writer.sendOffsets', effect: 'fatal' })
  fixture.send('a')
  expect(await app.waitForFailure()).toMatchObject({ kind: 'fatal' })
})

test('a start without brokers fails in bounded time', async () => {
  const fixture = new RuntimeFixture()
  const app = fixture.create(buildCountTopology())
  app.connection.isolate()
  await expect(app.start()).rejects.toMatchObject({ code: 'KAFKA_UNAVAILABLE' })
  expect([app.streams.state(), fixture.clock.pendingTimers]).toEqual(['ERROR', 0])
})

describe('backpressure', () => {
  const produceBacklog = (fixture, topic, count) =>
    fixture.cluster.produce(topic, Array(count).fill({ key: 'k', value: Buffer.alloc(20_000, 'x') }))

  test('a full producer queue pauses input', async () => {
    const fixture = new RuntimeFixture(1, { writerQueueRecords: 100 })
    let processedCount = 0
    const topology = buildCountTopology(() => void processedCount++)
    const app = await fixture.run(topology, { ...AT_LEAST_ONCE, commitIntervalMs: 60_000 })
    app.connection.inject({ at: 'writer.deliver', effect: 'isolate' })
    fixture.send(Array(400).fill('a').join(' '))
    await fixture.clock.advance(5000)
    expect(processedCount).toBe(80)
    app.connection.heal()
    await fixture.waitUntilCaughtUp()
    expect([processedCount, fixture.cluster.read('out').length]).toEqual([400, 400])
  })

  test('one call may forward more than the queue holds', async () => {
    const fixture = new RuntimeFixture(1, { writerQueueRecords: 10 })
    const fanOutProcessor = createProcessor((record, context) => {
      for (let i = 0; i < 100; i++) context.forward(record.withValue(`${i}`))
    })
    await fixture.run(buildPipeline(fanOutProcessor), EXACTLY_ONCE)
    await fixture.process('a')
    expect(fixture.read()).toBe(Array.from({ length: 100 }, (_, i) => `a=${i}`).join(' '))
  })

  test('a slow task fetches only part of its backlog, and does not starve another', async () => {
    const fixture = new RuntimeFixture(1, { maxPollRecords: 20 })
    fixture.cluster.createTopic('slow')
    produceBacklog(fixture, 'slow', 2000)
    let delayMs = 1000
    const slowProcessor = createProcessor(() => (delayMs > 0 ? sleep(fixture.clock, delayMs) : undefined))
    const ports = fixture.cluster.connect()
    const polls = ports.inject({ at: 'reader.poll', when: 'after', effect: () => {}, times: Infinity })
    await fixture.run(buildCopyTopology().addSource('backlog', 'slow').addProcessor('wait', slowProcessor, 'backlog'), {
      ports,
    })
    await fixture.clock.advance(5000)
    await fixture.process('a')
    expect(fixture.read()).toBe('a')
    // The whole backlog is 100 polls.
    expect(polls.hits).toBeLessThan(30)
    delayMs = 0
    await fixture.waitUntilCaughtUp(['slow'])
  })
})
