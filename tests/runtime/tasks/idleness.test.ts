// Idle time and intervals survive an outage and a clock that is set back.
import { PunctuationType } from 'millrace'
import { StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { expect, test } from 'vitest'
import { buildPipeline, createProcessor, RuntimeFixture } from '../fixture.ts'

const { string } = Serdes

test('windows stay open while an input cannot be reached', async () => {
  const fixture = new RuntimeFixture()
  const builder = new StreamsBuilder()
  builder
    .stream('in', string, string, { dropNulls: 'both' })
    .groupByKey()
    .windowedBy(TimeWindows.ofSizeWithNoGrace(10), { emitOnClose: true, closeWhenIdleMs: 3000 })
    .count('counts')
    .toStream()
    .map(({ key }, count) => [key, `${count}`])
    .to('out', string, string)
  const ports = fixture.cluster.connect()
  // A reader whose leader is down receives no response, and keeps its last lag of 0.
  const readers = []
  const openReader = ports.reader.bind(ports)
  ports.reader = async (options) => readers[readers.push(await openReader(options)) - 1]
  await fixture.run(builder.build(), { ports })
  const record = { key: 'k', value: '', timestamp: fixture.clock.now() }
  fixture.cluster.produce('in', [record])
  await fixture.waitUntilCaughtUp()

  const input = [{ topic: 'in', partition: 0 }]
  for (const reader of readers) reader.pause(input)
  const outage = ports.inject({ at: 'admin.endOffsets', effect: 'retriable', times: Number.POSITIVE_INFINITY })
  await fixture.clock.advance(10_000)
  fixture.cluster.produce('in', [record])
  outage.cancel()
  await fixture.clock.advance(10_000)
  expect(fixture.read()).toBe('')

  for (const reader of readers) reader.resume(input)
  await fixture.clock.runUntil(() => fixture.read() !== '')
  expect(fixture.read()).toBe('k=2')
})

test('after the clock is set back, intervals and idle time continue, and an anchored schedule does not repeat', async () => {
  const fixture = new RuntimeFixture()
  let stepMs = 0
  const monotonicNow = () => fixture.clock.now()
  const clock = {
    now: () => fixture.clock.now() + stepMs,
    monotonicNow,
    setTimer: fixture.clock.setTimer.bind(fixture.clock),
  }
  const idleTimes = []
  const anchored = []
  const type = PunctuationType.WALL_CLOCK_TIME
  const watch = createProcessor(
    () => {},
    (context) => {
      context.schedule(1000, type, () => void idleTimes.push(context.idleTimeMs()))
      context.schedule({ intervalMs: 1000, type, startMs: 0 }, (timeMs) => void anchored.push(timeMs))
    },
  )
  await fixture.run(buildPipeline(watch), { clock })
  await fixture.clock.runUntil(() => idleTimes.length === 3)
  const firedBefore = anchored.length
  stepMs = -600_000
  await fixture.clock.advance(5100)
  expect(idleTimes).toHaveLength(8)
  expect(idleTimes.at(-1)).toBeGreaterThanOrEqual(7000)
  expect(anchored).toHaveLength(firedBefore)
})
