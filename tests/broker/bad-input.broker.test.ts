import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { expect } from 'vitest'
import { brokers, describeBroker, startProxy, topics } from '../support/broker.ts'
import { type Application, appTest, GUARANTEES } from './application.ts'
import { TEXT_SINK } from './counting.ts'

const SMALL_RECORDS = { 'max.message.bytes': '2000' }

const getStartError = (app: Application, config = {}) => app.start(config).catch((error) => error)

/** Commits one valid record, and then produces `badValue` followed by a valid record. */
async function failAtOffsetOne(app: Application, badValue: string) {
  await app.produceInput(1)
  await app.waitForCommit()
  await topics.produce(
    app.input,
    [badValue, '2'].map((value) => ({ key: 'key', value })),
  )
}

describeBroker('bad input gives a clear error', { concurrent: true }, () => {
  appTest('for a missing source topic', async ({ app }) => {
    await topics.create(app.output)
    expect(await getStartError(app)).toMatchObject({ code: 'MISSING_TOPIC', topic: app.input, node: 'in' })
  })

  appTest('for a missing serde', ({ app }) => {
    const topology = new Topology().addSource('in', app.input).addSink('out', app.output, 'in')
    expect(() => app.create({}, topology)).toThrow(expect.objectContaining({ code: 'MISSING_SERDE', node: 'in' }))
  })

  appTest('for a wrong or unknown setting', async ({ app }) => {
    expect(() => app.create({ commitIntervalMS: 5 })).toThrow(/Did you mean "commitIntervalMs"/)
    expect(() => app.create({ commitIntervalMs: -1 })).toThrow(/"commitIntervalMs" must be/)
    expect((await getStartError(app, { client: { 'sasl.usernam': 'x' } })).message).toMatch(
      /Did you mean "sasl.username"/,
    )
  })

  appTest('for a changelog with the wrong number of partitions', async ({ app }) => {
    await app.createTopics(2)
    await topics.create(app.changelog, 3)
    expect(await getStartError(app)).toMatchObject({ code: 'INTERNAL_TOPIC_MISMATCH', topic: app.changelog })
  })

  appTest('for a state directory that is not writable', async ({ app }) => {
    const stateDir = join(app.stateDir, 'a-file')
    writeFileSync(stateDir, '')
    expect(await getStartError(app, { stateDir })).toMatchObject({
      code: 'STATE_DIR_UNUSABLE',
      message: expect.stringContaining(stateDir),
    })
  })

  appTest("for timeouts beyond the broker's limits", async ({ app }) => {
    await app.createTopics(1)
    const tooLong = { processingGuarantee: 'exactly_once_v2', transactionTimeoutMs: 100_000_000 }
    expect(await getStartError(app, tooLong)).toMatchObject({
      kind: 'fatal',
      message: expect.stringContaining('transaction.max.timeout.ms'),
    })
    const instance = await app.start({ sessionTimeoutMs: 3_000_000 })
    expect((await instance.failure).message).toMatch(/sessionTimeoutMs/)
  })

  appTest('for an unreachable broker, and the process ends', async ({ app }) => {
    const proxy = app.closeAfterTest(await startProxy(brokers))
    proxy.cut()
    const child = app.spawn({ bootstrapServers: proxy.address, requestTimeoutMs: 1500 })
    expect(await child.exited).toBe(1)
    expect(child.stderr()).toContain(`No broker at ${proxy.address} answered`)
  })

  appTest('for a processor that throws, and the process ends', async ({ app }) => {
    await app.createTopics(1)
    const child = app.spawn()
    await failAtOffsetOne(app, 'throw')
    expect(await child.exited).toBe(1)
    expect(child.stderr()).toMatch(/node count, topic .*input, partition 0, offset 1/)
    expect(await topics.fetchCommittedOffsets(app.id, app.input)).toEqual([1])
  })

  appTest.for(GUARANTEES)('for a record that cannot be deserialized (%s)', async (processingGuarantee, { app }) => {
    await app.createTopics(1)
    const topology = new Topology()
      .addSource({ name: 'in', topics: [app.input], keyDeserializer: Serdes.string, valueDeserializer: Serdes.json() })
      .addSink({ name: 'out', topic: app.output, parents: ['in'], ...TEXT_SINK, valueSerializer: Serdes.json() })
    const instance = await app.start({ processingGuarantee }, topology)
    await failAtOffsetOne(app, '{"secret')
    const error = await instance.failure
    expect(error).toMatchObject({ node: 'in', topic: app.input, partition: 0, offset: 1 })
    expect(error.message).not.toContain('secret')
    expect(await topics.fetchCommittedOffsets(app.id, app.input)).toEqual([1])
  })

  appTest.for(GUARANTEES)('for a record that the output topic rejects (%s)', async (processingGuarantee, { app }) => {
    await app.createTopics(1, SMALL_RECORDS)
    const instance = await app.start({ processingGuarantee })
    await failAtOffsetOne(app, 'x'.repeat(5000))
    expect(await instance.failure).toMatchObject({ topic: app.output, message: expect.stringMatching(/too large/) })
    expect(await topics.fetchCommittedOffsets(app.id, app.input)).toEqual([1])
    expect(await topics.readAll(app.changelog)).toHaveLength(1)
  })
})

describeBroker('close returns, and the process ends by itself', { concurrent: true }, () => {
  appTest.for([
    ['at_least_once', 'hold'],
    ['exactly_once_v2', 'cut'],
  ])('with uncommitted work and no broker (%s, %s)', async ([processingGuarantee, fault], { app }) => {
    await app.createTopics(1)
    const proxy = app.closeAfterTest(await startProxy(brokers))
    const child = app.spawn({
      processingGuarantee,
      bootstrapServers: proxy.address,
      requestTimeoutMs: 5000,
      commitIntervalMs: 100_000,
      transactionTimeoutMs: 300_000,
    })
    await topics.produce(app.input, [{ key: 'key', value: 'block 1' }])
    await child.waitForLine(/^blocking/)
    proxy[fault]()
    expect(await child.kill('SIGTERM')).toBe(0)
    expect(child.lines).toContain('closed false')
  })
})
