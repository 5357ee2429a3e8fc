// An invalid timestamp affects only its own record.
import { PunctuationType, TimestampExtractors, Topology } from 'millrace'
import { StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { describe, expect, test } from 'vitest'
import { buildCopyTopology, buildPipeline, createProcessor, RuntimeFixture } from '../fixture.ts'

const { string } = Serdes
const DAY_MS = 86_400_000

/** Sends the values `before`, `bad` and `after`. `bad` has the timestamp `toInvalidTimestamp(nowMs)`. */
function sendWithInvalidTimestamp(fixture: RuntimeFixture, toInvalidTimestamp: (nowMs: number) => number): void {
  const nowMs = fixture.clock.now()
  fixture.cluster.produce('in', [
    { key: 'k', value: 'before', timestamp: nowMs },
    { key: 'k', value: 'bad', timestamp: toInvalidTimestamp(nowMs) },
    { key: 'k', value: 'after', timestamp: nowMs },
  ])
}

const toMicroseconds = (ms) => ms * 1000
const toNanoseconds = (ms) => ms * 1_000_000
const buildSourceTopology = (options) =>
  new Topology().addSource({ name: 's', topics: ['in'], ...options }).addSink('o', 'out', 's')

describe('a time beyond 2^53', () => {
  test.each([
    ['logAndSkipOnInvalid', 'k=before k=after'],
    ['usePartitionTimeOnInvalid', 'k=before k=bad k=after'],
  ])('is treated by %s like a negative one', async (name, expected) => {
    const fixture = new RuntimeFixture()
    sendWithInvalidTimestamp(fixture, toNanoseconds)
    await fixture.run(buildSourceTopology({ timestampExtractor: TimestampExtractors[name] }))
    await fixture.waitUntilCaughtUp()
    expect(fixture.read()).toBe(expected)
  })

  test('fails the task by default, with an error that names the record', async () => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildCopyTopology())
    sendWithInvalidTimestamp(fixture, toNanoseconds)
    expect(await app.waitForFailure()).toMatchObject({ code: 'INVALID_TIMESTAMP', topic: 'in', offset: 1 })
  })
})

describe('a time in the far future', () => {
  function buildWindowedCount(options) {
    const builder = new StreamsBuilder()
    builder
      .stream('in', string, string, { dropNulls: 'both', ...options })
      .groupByKey()
      .windowedBy(TimeWindows.ofSizeWithNoGrace(1000))
      .count('counts')
      .toStream()
      .map(({ key }, count) => [key, `${count}`])
      .to('out', string, string)
    return builder.build()
  }

  test('is one dead letter with maxFutureMs, and later records still count', async () => {
    const fixture = new RuntimeFixture()
    fixture.cluster.createTopic('dead')
    sendWithInvalidTimestamp(fixture, toMicroseconds)
    const errors = []
    const deserializationErrorHandler = (error) => errors.push(error) && 'continue'
    await fixture.run(buildWindowedCount({ maxFutureMs: 60_000 }), {
      deserializationErrorHandler,
      deadLetterTopic: 'dead',
    })
    await fixture.waitUntilCaughtUp()
    expect(fixture.read()).toBe('k=1 k=2')
    expect(errors).toMatchObject([{ code: 'INVALID_TIMESTAMP', message: expect.stringContaining('maxFutureMs') }])
    expect(fixture.read('dead')).toBe('k=bad')
    expect(fixture.cluster.read('dead')[0].timestamp).toBeLessThanOrEqual(fixture.clock.now())
  })

  test('is measured after the extractor, against a clock that moves', async () => {
    const fixture = new RuntimeFixture()
    const timestampExtractor = ({ value }) => Number(value)
    await fixture.run(buildSourceTopology({ maxFutureMs: 1000, timestampExtractor }), {
      deserializationErrorHandler: 'continue',
    })
    const timeMs = fixture.clock.now() + 5000
    await fixture.process(`early=${timeMs}`)
    await fixture.clock.advance(5000)
    await fixture.process(`due=${timeMs}`)
    expect(fixture.read()).toBe(`due=${timeMs}`)
  })

  test('is warned of once with trustFutureTimestamps, and again after a restart', async () => {
    const fixture = new RuntimeFixture()
    sendWithInvalidTimestamp(fixture, (nowMs) => nowMs + DAY_MS - 1000)
    sendWithInvalidTimestamp(fixture, toMicroseconds)
    sendWithInvalidTimestamp(fixture, toMicroseconds)
    const app = await fixture.run(buildWindowedCount({}), { trustFutureTimestamps: true })
    await fixture.waitUntilCaughtUp()
    expect(app.findLogs(/past the clock/)).toMatchObject([{ topic: 'in', partition: 0, offset: 4 }])
    await app.close()
    expect((await fixture.run(buildWindowedCount({}))).findLogs(/committed stream time/)).toHaveLength(1)
  })

  test.each([-1, 1.5, '1h'])('maxFutureMs cannot be %j', (maxFutureMs) => {
    expect(() => buildSourceTopology({ maxFutureMs })).toThrow(/maxFutureMs of source "s" must be an integer/)
  })
})

test('what an init writes before the first record does not expire with it', async () => {
  const fixture = new RuntimeFixture()
  const store = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('counts'), string, string).withTtl({
    ttlMs: DAY_MS,
    type: PunctuationType.STREAM_TIME,
  })
  const lookUp = createProcessor(
    (record, context) => context.forward(record.withValue(context.getStateStore(store).get('seed'))),
    (context) => context.getStateStore(store).put('seed', 'kept'),
  )
  await fixture.run(buildPipeline(lookUp, store))
  await fixture.process('k')
  expect(fixture.read()).toBe('k=kept')
})
