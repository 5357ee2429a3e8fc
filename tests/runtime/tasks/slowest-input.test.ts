// SLOWEST_INPUT_TIME never advances past an input that has unprocessed records.
import { PunctuationType, Topology } from 'millrace'
import { describe, expect, test } from 'vitest'
import { createDeferred, createDriver } from '../../processor-api/fixture.ts'
import { createProcessor, GUARANTEES, RuntimeFixture } from '../fixture.ts'

const IDLE_CONFIG = { inputIdleMs: 10_000 }

/** Builds a processor on topic `direct` and repartitioned topic `in`. It records its values and punctuation times. */
function buildObservedTopology({ repartitions = true, loops = false } = {}) {
  const observed = { times: [], values: [], idleMs: 0 }
  const observer = createProcessor(
    (record) => void observed.values.push(record.value),
    (context) => {
      context.schedule(1, PunctuationType.SLOWEST_INPUT_TIME, (timeMs) => void observed.times.push(timeMs))
      context.schedule(1000, PunctuationType.WALL_CLOCK_TIME, () => {
        observed.idleMs = context.idleTimeMs()
      })
    },
  )
  const topology = new Topology().addSource('in', 'in').addSource('direct', 'direct')
  if (repartitions) topology.addRepartition({ name: 'moved', parents: [loops ? 'direct' : 'in'], partitionCount: 1 })
  topology.addProcessor('watch', observer, repartitions ? 'moved' : 'in', 'direct')
  return { topology, observed }
}

describe('in the test driver', () => {
  function start(options, config = IDLE_CONFIG) {
    const { topology, observed } = buildObservedTopology(options)
    const { driver, input } = createDriver(topology, { ...config, partitions: { in: options.repartitions ? 2 : 1 } })
    const pipe = (partition, timestamp) => input.pipeInput({ key: 'k', value: `${timestamp}`, timestamp, partition })
    const direct = (timestamp) => driver.createInputTopic('direct').pipeInput('k', `${timestamp}`, timestamp)
    return { driver, observed, pipe, direct }
  }

  test('it follows the slowest input, passes an idle one, and never goes back', () => {
    const { driver, observed, pipe, direct } = start({ repartitions: false })
    direct(100)
    expect(observed.times).toEqual([])
    pipe(0, 30)
    driver.advanceWallClockTime(9999)
    direct(200)
    expect(observed.times).toEqual([30])
    driver.advanceWallClockTime(1)
    pipe(0, 40)
    direct(300)
    expect(observed.times).toEqual([30, 200])
  })

  test('behind a repartition it follows the slowest of the tasks that write there', () => {
    const { driver, observed, pipe, direct } = start({ repartitions: true })
    direct(1000)
    pipe(0, 500)
    expect(observed.times).toEqual([])
    pipe(1, 20)
    pipe(1, 700)
    expect(observed.times).toEqual([20, 500])
    driver.advanceWallClockTime(10_000)
    expect(observed.times.at(-1)).toBe(1000)
    expect(observed.values).toEqual(['1000', '500', '20', '700'])
  })

  test('a task that reads its own repartition does not wait for itself', () => {
    const { observed, direct } = start({ repartitions: true, loops: true })
    direct(10)
    direct(20)
    expect(observed.times).toEqual([10, 20])
  })

  test('without inputIdleMs, an empty input holds it for any length of time', () => {
    const { driver, observed, pipe, direct } = start({ repartitions: true }, {})
    direct(1000)
    pipe(0, 500)
    pipe(1, 20)
    driver.advanceWallClockTime(86_400_000)
    expect(observed.times).toEqual([20])
  })
})

describe.each(GUARANTEES)('%s', (processingGuarantee) => {
  async function start() {
    const fixture = new RuntimeFixture(2)
    fixture.cluster.createTopic('direct')
    const { topology, observed } = buildObservedTopology()
    const ports = fixture.cluster.connect()
    const readers = []
    const openReader = ports.reader.bind(ports)
    ports.reader = async (options) => readers[readers.push(await openReader(options)) - 1]
    const app = await fixture.run(topology, { ...IDLE_CONFIG, processingGuarantee, ports })
    const send = (topic, partition, timestamp) =>
      fixture.cluster.produce(topic, [{ key: 'k', value: '', timestamp, partition }])
    return { fixture, app, topology, observed, send, readers }
  }

  test('a partition that has records but is not being read blocks the time until it is read', async () => {
    const { fixture, observed, send, readers } = await start()
    send('in', 1, 10)
    await fixture.waitUntilCaughtUp()
    const pausedPartitions = [{ topic: 'in', partition: 1 }]
    for (const reader of readers) reader.pause(pausedPartitions)
    send('in', 1, 20)
    send('in', 0, 500)
    send('direct', 0, 900)
    await fixture.clock.advance(30_000)
    expect(observed.times).toEqual([10])
    for (const reader of readers) reader.resume(pausedPartitions)
    await fixture.clock.runUntil(() => observed.times.at(-1) === 900)
    expect(observed.times).toEqual([10, 20, 900])
  })

  test('a restarted reader learns the time and the idleness of its writers', async () => {
    const { fixture, app, topology, observed, send } = await start()
    for (const [topic, partition] of [
      ['in', 0],
      ['in', 1],
      ['direct', 0],
    ])
      send(topic, partition, 50)
    await fixture.clock.runUntil(() => observed.times.length > 0)
    await app.close()
    await fixture.run(topology, { ...IDLE_CONFIG, processingGuarantee })
    await fixture.clock.advance(20_000)
    expect(observed.times).toEqual([50, 50])
    expect(observed.idleMs).toBeGreaterThan(15_000)
  })
})

test('a writer that was idle blocks the time again once it has a backlog', async () => {
  const fixture = new RuntimeFixture()
  fixture.cluster.createTopic('direct')
  const { topology, observed } = buildObservedTopology()
  const stall = createDeferred()
  topology.addProcessor(
    'stalled',
    createProcessor(() => stall.promise),
    'in',
  )
  await fixture.run(topology, { ...IDLE_CONFIG, callTimeoutMs: 600_000 })
  fixture.cluster.produce('direct', [{ key: 'k', value: '', timestamp: 100 }])
  await fixture.clock.runUntil(() => observed.times.length > 0)
  fixture.cluster.produce('in', [{ key: 'k', value: '', timestamp: 150 }])
  await fixture.clock.advance(20_000)
  fixture.cluster.produce('direct', [{ key: 'k', value: '', timestamp: 200 }])
  await fixture.clock.advance(5000)
  expect(observed.times).toEqual([100])
  stall.open()
  await fixture.clock.runUntil(() => observed.times.at(-1) === 200)
})

test.each([false, true])(
  'a warning names the empty partition that has held a schedule for a minute (repartition: %s)',
  async (repartitions) => {
    const fixture = new RuntimeFixture()
    fixture.cluster.createTopic('direct')
    const { topology, observed } = buildObservedTopology({ repartitions })
    const app = await fixture.run(topology)
    fixture.cluster.produce('in', [{ key: 'k', value: '', timestamp: 100 }])
    fixture.cluster.produce('direct', [{ key: 'k', value: '', timestamp: 5000 }])
    await fixture.clock.advance(55_000)
    expect(app.findLogs(/held back/)).toEqual([])
    await fixture.clock.advance(35_000)
    expect(app.findLogs(/held back/)).toMatchObject([{ topic: 'in', partition: 0 }])
    expect(observed.times).toEqual([100])
  },
)
