import { describe, expect, test } from 'vitest'
import {
  AT_LEAST_ONCE,
  buildCountTopology,
  buildPipeline,
  CHANGELOG,
  countRecord,
  createProcessor,
  createTextStore,
  GUARANTEES,
  RuntimeFixture,
} from '../fixture.ts'

const createLargeValue = (bytes) => 'x'.repeat(bytes)

describe.each(GUARANTEES)('%s', (processingGuarantee) => {
  /** Sends a record that always fails to partition 1 and valid records to partition 0. Returns the first error. */
  async function runWithFailingTask(fixture, failTask) {
    const handle = (record, context) =>
      record.key === 'bad' ? failTask(record, context) : countRecord(record, context)
    const app = await fixture.run(buildPipeline(createProcessor(handle), createTextStore()), { processingGuarantee })
    const handlerCalls = []
    app.streams.setUncaughtExceptionHandler(
      (error, { taskId }) => handlerCalls.push({ error, taskId }) && 'restart_task',
    )
    fixture.send('bad', 'in', 1)
    for (let sent = 1; sent <= 5; sent++) {
      fixture.send('good', 'in', 0)
      await fixture.clock.runUntil(() => fixture.getCommittedOffset() === sent)
    }
    await fixture.clock.runUntil(() => handlerCalls.length >= 5)
    expect([...new Set(handlerCalls.map(({ taskId }) => taskId))]).toEqual(['0_1'])
    expect(app.streams.store('counts', { partition: 0 }).get('good')).toBe('5')
    expect(app.streams.metrics().tasks[0].restarts).toBeLessThanOrEqual(1)
    return handlerCalls[0].error
  }
  const EXPECTED_OUTPUT = 'good=1 good=2 good=3 good=4 good=5'

  test('an entry that is too large for the producer fails only its task', async () => {
    const fixture = new RuntimeFixture(2)
    const error = await runWithFailingTask(fixture, (_, context) =>
      context.getStateStore('counts').put('bad', createLargeValue(2e6)),
    )
    expect([fixture.read(), error.store]).toEqual([EXPECTED_OUTPUT, 'counts'])
  })

  test('an entry that the broker rejects fails only its task', async () => {
    const fixture = new RuntimeFixture(2)
    fixture.cluster.createTopic(CHANGELOG, { partitions: 2, config: { 'max.message.bytes': '200' } })
    const error = await runWithFailingTask(fixture, (_, context) =>
      context.getStateStore('counts').put('bad', createLargeValue(300)),
    )
    expect([fixture.read(), error.store]).toEqual([EXPECTED_OUTPUT, 'counts'])
  })

  test('output that the broker rejects is traced to its task', async () => {
    const fixture = new RuntimeFixture(2)
    fixture.cluster.deleteTopic('out')
    fixture.cluster.createTopic('out', { config: { 'max.message.bytes': '200' } })
    const error = await runWithFailingTask(fixture, (record, context) =>
      context.forward(record.withValue(createLargeValue(300))),
    )
    const repeated = processingGuarantee === 'at_least_once' ? 'good=1 ' : ''
    expect([fixture.read(), error.code]).toEqual([repeated + EXPECTED_OUTPUT, 'RECORD_REJECTED'])
  })

  test('a processor that throws rolls no other task back', async () => {
    const fixture = new RuntimeFixture(2)
    await runWithFailingTask(fixture, (record, context) => {
      context.forward(record.withKey('good').withValue('0'))
      throw new Error('Always')
    })
    expect(
      fixture
        .read()
        .replace(/good=0 ?/g, '')
        .trim(),
    ).toBe(EXPECTED_OUTPUT)
  })

  test.each([
    ['fails', { effect: 'retriable' }],
    ['is rejected', { effect: 'fatal' }],
    ['hangs', undefined],
  ])('a changelog end offset request that %s skips only the checkpoint', async (_, fault) => {
    const fixture = new RuntimeFixture()
    const ports = fixture.cluster.connect()
    const open = ports.admin.bind(ports)
    const admins = []
    ports.admin = async (options) => admins[admins.push(await open(options)) - 1]
    const settings = { processingGuarantee, checkpointIntervalMs: 0, disk: 'a' }
    const app = await fixture.run(buildCountTopology(), { ...settings, ports })
    await fixture.process('k')
    if (fault) ports.inject({ at: 'admin.endOffsets', ...fault })
    else admins[0].endOffsets = () => new Promise(() => {})
    fixture.send('k')
    await fixture.clock.advance(700)
    expect([fixture.read(), fixture.getCommittedOffset(), app.streams.metrics().failedCommits]).toEqual([
      'k=1 k=2',
      2,
      0,
    ])
    await app.crash()
    expect((await fixture.run(buildCountTopology(), settings)).getEntries()).toEqual({ k: '2' })
  })
})

test('an isolated task that fails still writes its dead letter in at-least-once mode', async () => {
  const fixture = new RuntimeFixture()
  fixture.cluster.createTopic('dead')
  let attemptCount = 0
  const topology = buildCountTopology(() => {
    if (++attemptCount > 1) throw new Error('The second time')
  })
  const app = await fixture.run(topology, { ...AT_LEAST_ONCE, deadLetterTopic: 'dead' })
  app.streams.setUncaughtExceptionHandler((_, { attempt }) => (attempt === 1 ? 'restart_task' : 'shutdown_client'))
  app.connection.inject({ at: 'writer.deliver', effect: 'record' })
  fixture.send('a')
  expect([(await app.waitForFailure()).code, fixture.read('dead')]).toEqual(['PROCESSING_FAILED', 'a'])
})
