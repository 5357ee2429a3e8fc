import { Topology } from 'millrace'
import { describe, expect, test, vi } from 'vitest'
import { sleep } from '#common'
import { Task } from '#core/internal'
import { buildCountTopology, createProcessor, EXACTLY_ONCE, RuntimeFixture } from '../fixture.ts'

const RECORD_DURATION_MS = 5
const createRecords = (length) => Array.from({ length }, (_, index) => `k${index % 10}=v`).join(' ')

/** Counts topic `in` at `RECORD_DURATION_MS` per record, and copies topic `live` in a second sub-topology. */
async function startWithBacklog(recordCount) {
  const fixture = new RuntimeFixture()
  fixture.cluster.createTopic('live')
  fixture.cluster.createTopic('live-out')
  fixture.send(createRecords(recordCount))
  const forwardSlowly = (record, context) =>
    sleep(fixture.clock, RECORD_DURATION_MS).then(() => context.forward(record))
  const topology = new Topology()
    .addSource('source', 'in')
    .addProcessor('slow', createProcessor(forwardSlowly), 'source')
    .addSink('sink', 'out', 'slow')
    .addSource('liveSource', 'live')
    .addSink('liveSink', 'live-out', 'liveSource')
  return { fixture, app: await fixture.run(topology, EXACTLY_ONCE) }
}

describe('a task with a backlog', () => {
  test('commits every 2 s beside an idle task, and at the usual interval near the end', async () => {
    const { fixture } = await startWithBacklog(2000)
    const commitTimesMs = new Map()
    while (fixture.getCommittedOffset() !== 2000) {
      await fixture.clock.advance(10)
      if (fixture.getCommittedOffset() > 0) commitTimesMs.getOrInsert(fixture.getCommittedOffset(), fixture.clock.now())
    }
    const timesMs = [...commitTimesMs.values()]
    const intervalsMs = timesMs.slice(1).map((timeMs, index) => timeMs - timesMs[index])
    expect(Math.max(...intervalsMs)).toBeLessThan(2100)
    expect(intervalsMs.filter((intervalMs) => intervalMs >= 2000).length).toBeGreaterThanOrEqual(2)
    expect(intervalsMs.at(-1)).toBeLessThan(200)
    expect(fixture.cluster.read('out')).toHaveLength(2000)
  })

  test('does not delay the commits of a task with live input', async () => {
    const { fixture } = await startWithBacklog(2000)
    for (let round = 0; round < 10; round++) {
      await fixture.clock.advance(333)
      const sentMs = fixture.clock.now()
      fixture.send('a', 'live')
      await fixture.waitUntilCaughtUp(['live'])
      expect(fixture.clock.now() - sentMs).toBeLessThan(200)
    }
    expect(fixture.getCommittedOffset()).toBeLessThan(2000)
  })
})

describe('several tasks with a backlog', () => {
  test('are not committed when one of them catches up', async () => {
    const fixture = new RuntimeFixture()
    const topology = new Topology()
    for (const [topic, recordCount] of [
      ['short', 100],
      ['long', 2000],
    ]) {
      fixture.cluster.createTopic(topic)
      fixture.send(createRecords(recordCount), topic)
      const slowProcessor = createProcessor(() => sleep(fixture.clock, RECORD_DURATION_MS))
      topology.addSource(topic, topic).addProcessor(`${topic}-slow`, slowProcessor, topic)
    }
    const app = await fixture.run(topology, EXACTLY_ONCE)
    const startedMs = fixture.clock.now()
    await fixture.clock.advance(1500)
    const getInput = () =>
      app.streams
        .metrics()
        .tasks.flatMap(({ inputs }) => inputs)
        .find(({ topic }) => topic === 'short')
    expect(getInput().offset).toBe(100)
    expect(app.streams.metrics().commits.count).toBeLessThanOrEqual(1)
    await fixture.waitUntilCaughtUp(['short'])
    expect(fixture.clock.now() - startedMs).toBeLessThan(2200)
  })
})

describe('an idle instance', () => {
  test('checks its stores once a second, and commits a new record within the commit interval', async () => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(buildCountTopology(), EXACTLY_ONCE)
    await fixture.process('a')
    await fixture.clock.advance(10_000)
    const expire = vi.spyOn(Task.prototype, 'expire')
    await fixture.clock.advance(10_000)
    expect(expire.mock.calls.length).toBeGreaterThanOrEqual(9)
    expect(expire.mock.calls.length).toBeLessThanOrEqual(11)
    expire.mockRestore()
    for (let delayMs = 2000; delayMs < 3000; delayMs += 70) {
      await fixture.clock.advance(delayMs)
      const sentMs = fixture.clock.now()
      await fixture.process('a')
      expect(fixture.clock.now() - sentMs).toBeLessThan(200)
    }
    expect(app.getEntries()).toEqual({ a: '16' })
  })
})
