// Whole applications on the in-process cluster, in virtual time.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { KafkaStreams } from 'millrace'
import { JoinWindows, SessionWindows, SlidingWindows, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { InProcessCluster, ManualClock } from 'millrace/testkit'
import { describe, expect, onTestFinished, test } from 'vitest'
import { buildTopology, createDriver, joinValues, labelWindows, TEXT } from './fixture.ts'

function createContext(partitions = { in: 1 }) {
  const clock = new ManualClock()
  const cluster = new InProcessCluster({ clock })
  for (const [topic, count] of Object.entries({ out: 1, ...partitions }))
    cluster.createTopic(topic, { partitions: count })

  /** An instance with an empty disk. */
  const createInstance = (program, config = {}) => {
    const stateDir = mkdtempSync(join(tmpdir(), 'millrace-dsl-'))
    const ports = cluster.connect()
    const streams = new KafkaStreams(buildTopology(program), {
      applicationId: 'app',
      ports,
      clock,
      stateDir,
      logLevel: 'silent',
      ...config,
    })
    streams.closed.catch(() => {})
    const close = () => clock.run(streams.close())
    onTestFinished(() => close().finally(() => rmSync(stateDir, { recursive: true })))
    return { ports, close, start: () => clock.run(streams.start()) }
  }
  const produce = (records) =>
    cluster.produce(
      'in',
      records.split(' ').map((record) => ({ key: record[0], value: 'x', timestamp: Number(record.slice(2)) })),
    )
  const caughtUp = () => clock.runUntil(() => cluster.isCaughtUp('app', ['in']))
  const output = () =>
    cluster
      .read('out', { keyDeserializer: TEXT, valueDeserializer: TEXT })
      .map(({ key, value }) => [key, Number(value)])
  return { clock, createInstance, produce, caughtUp, output }
}

const createFinalsProgram = (windows, emit, options) => (builder) => {
  const group = builder.stream('in', TEXT, TEXT).groupByKey()
  const counts = group.windowedBy(windows, { emitOnClose: emit === 'emitOnClose', ...options }).count('c')
  return labelWindows(emit === 'suppress' ? counts.suppress('s', Serdes.long, { until: 'windowCloses' }) : counts)
}

const batches = ['a@11 b@12 c@13', 'a@14 b@15 a@18 a@22 a@26 c@27 a@30 c@31', 'z@100']

describe.each([
  ['tumbling', 'emitOnClose', TimeWindows.ofSizeWithNoGrace(10)],
  ['tumbling', 'suppress', TimeWindows.ofSizeWithNoGrace(10)],
  ['session', 'emitOnClose', SessionWindows.ofInactivityGapWithNoGrace(4)],
  ['sliding', 'emitOnClose', SlidingWindows.ofTimeDifferenceWithNoGrace(4)],
])('%s windows with %s', (_, emit, windows) => {
  const program = createFinalsProgram(windows, emit)

  /** Commits the first batch, crashes when that many records of the second have reached the broker, and recovers. */
  async function runWithCrash(processingGuarantee, skip) {
    const { clock, createInstance, produce, caughtUp, output } = createContext()
    const first = createInstance(program, { processingGuarantee })
    produce(batches[0])
    await first.start()
    await caughtUp()
    const fault = first.ports.inject({ at: 'writer.deliver', effect: 'crash', skip })
    produce(batches[1])
    await clock.advance(6000)
    await first.close()
    if (fault.hits === 0) return undefined
    // Lets the broker abort the dead instance's transaction, behind which nothing could be read.
    await clock.advance(60_000)
    const second = createInstance(program, { processingGuarantee })
    produce(batches[2])
    await second.start()
    await caughtUp()
    await second.close()
    return output()
  }

  test.each([
    ['at_least_once', 1],
    ['exactly_once_v2', 5],
  ])('no crash loses or shrinks a final result: %s', async (guarantee, stride) => {
    const lines = createDriver(program).pipe(batches.join(' ').replaceAll('@', '=x@'))
    const expected = lines.map((line) => line.split(/[=@]/)).map(([window, count]) => [window, Number(count)])
    let skip = 0
    for (; ; skip += stride) {
      const output = await runWithCrash(guarantee, skip)
      if (!output) break
      if (guarantee === 'exactly_once_v2') expect(output).toEqual(expected)
      const last = new Map(output)
      expect(
        expected.filter(([window, count]) => !(last.get(window) >= count)),
        `after ${skip} records`,
      ).toEqual([])
    }
    expect(skip).toBeGreaterThan(5)
  })
})

test('idle input closes windows, but not while a backlog waits behind a slow call', async () => {
  const { clock, createInstance, produce, output } = createContext()
  const delayValue = (value) => new Promise((resolve) => clock.setTimer(() => resolve(value), 3000))
  const program = (builder) =>
    labelWindows(
      builder
        .stream('in', TEXT, TEXT)
        .mapValuesAsync(delayValue, { limit: 10 })
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeWithNoGrace(10), { emitOnClose: true, closeWhenIdleMs: 100 })
        .count('c'),
    )
  produce('a@1 a@2 a@3')
  await createInstance(program, { commitIntervalMs: 60_000 }).start()
  await clock.runUntil(() => output().length > 0)
  expect(output()).toEqual([['a[0,10]', 3]])
})

test('start-up rejects a join of topics with unequal partition counts, and names both', async () => {
  const { createInstance } = createContext({ left: 2, right: 3 })
  const program = (builder) =>
    builder
      .stream('left', TEXT, TEXT)
      .join(builder.stream('right', TEXT, TEXT), joinValues, JoinWindows.ofTimeDifferenceWithNoGrace(1), {
        name: 'j',
        leftSerde: TEXT,
        rightSerde: TEXT,
      })
  await expect(createInstance(program).start()).rejects.toThrow(/left\W.*2.*right\W.*3/)
})

test('a foreign-key join joins windows that close while the response is in flight', async () => {
  const { clock, createInstance, produce, output } = createContext({ in: 1, names: 1 })
  const program = (builder) =>
    labelWindows(
      builder
        .stream('in', TEXT, TEXT)
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeWithNoGrace(1000))
        .count('c')
        .leftJoin(builder.table('names', 'names', TEXT, TEXT), (_, window) => window.key, Number, {
          name: 'j',
          valueSerde: Serdes.long,
          rightSerde: TEXT,
        }),
    )
  produce('a@1 a@1001 a@2001')
  await createInstance(program).start()
  await clock.runUntil(() => output().length >= 3)
  expect(output()).toEqual([
    ['a[0,1000]', 1],
    ['a[1000,2000]', 1],
    ['a[2000,3000]', 1],
  ])
})
