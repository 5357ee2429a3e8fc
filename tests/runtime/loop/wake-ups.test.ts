import { describe, expect, test } from 'vitest'
import { sleep } from '#common'
import {
  AT_LEAST_ONCE,
  buildCopyTopology,
  buildPipeline,
  createProcessor,
  createTextStore,
  RuntimeFixture,
} from '../fixture.ts'

const createRecords = (length: number): string => Array.from({ length }, (_, index) => `k${index}=v`).join(' ')

/** Returns a connection whose producer queue is full between `queue.fill()` and `queue.empty()`. */
function connectWithControlledQueue(fixture: RuntimeFixture) {
  const ports = fixture.cluster.connect()
  const open = ports.writer.bind(ports)
  let capacityPromise: Promise<void> | undefined
  let resolveCapacity = () => {}
  ports.writer = async (options) =>
    Object.assign(await open(options), { hasRoom: () => !capacityPromise, waitForRoom: async () => capacityPromise })
  const fill = () => {
    capacityPromise = new Promise((resolve) => {
      resolveCapacity = resolve
    })
  }
  const empty = () => {
    capacityPromise = undefined
    resolveCapacity()
  }
  return { ports, queue: { fill, empty } }
}

describe('a task with a backlog never sleeps until the next commit', () => {
  test('after a commit has waited for its call', async () => {
    const fixture = new RuntimeFixture()
    const startsMs: number[] = []
    const slow = createProcessor(() => {
      startsMs.push(fixture.clock.now())
      return sleep(fixture.clock, 700)
    })
    await fixture.run(buildPipeline(slow), { commitIntervalMs: 5000 })
    await fixture.process(createRecords(20))
    const gapsMs = startsMs.slice(1).map((startMs, index) => startMs - startsMs[index]!)
    expect(Math.max(...gapsMs)).toBeLessThan(800)
  })

  test.each([1, 2, 3, 4])(
    'after the producer has capacity again within %i event loop iterations',
    async (iterationCount) => {
      const fixture = new RuntimeFixture()
      const { ports, queue } = connectWithControlledQueue(fixture)
      const filling = createProcessor((record, context) => {
        context.forward(record)
        queue.fill()
        void (async () => {
          for (let iteration = 0; iteration < iterationCount; iteration++) await sleep(fixture.clock, 0)
          queue.empty()
        })()
      })
      await fixture.run(buildPipeline(filling), { ...AT_LEAST_ONCE, ports, commitIntervalMs: 5000 })
      fixture.send(createRecords(5))
      await fixture.clock.advance(100)
      expect(fixture.read()).toBe(createRecords(5))
    },
  )
})

describe('a global store', () => {
  function buildGlobalStoreTopology(fixture: RuntimeFixture, after: () => void | Promise<void> = () => {}) {
    fixture.cluster.createTopic('rates')
    const supplier = createProcessor(({ key, value }, context) => {
      context.getStateStore('rates').put(key, value)
      return after()
    })
    const names = { topic: 'rates', sourceName: 'rates-source', processorName: 'rates-feeder' }
    return buildCopyTopology().addGlobalStore({ store: createTextStore('rates'), supplier, ...names })
  }

  test('follows its topic while the producer is full', async () => {
    const fixture = new RuntimeFixture()
    const { ports, queue } = connectWithControlledQueue(fixture)
    const app = await fixture.run(buildGlobalStoreTopology(fixture), { ports })
    queue.fill()
    fixture.send('eur=2', 'rates')
    await fixture.clock.advance(100)
    expect(app.getEntries('rates')).toEqual({ eur: '2' })
  })

  test('with an asynchronous processor is loaded at its initial end offset, while more records arrive', async () => {
    const fixture = new RuntimeFixture()
    const topology = buildGlobalStoreTopology(fixture, () => {
      fixture.send('later=1', 'rates')
      return sleep(fixture.clock, 10)
    })
    fixture.send('a=1 b=1 c=1', 'rates')
    const app = fixture.create(topology)
    await app.start()
    await fixture.clock.advance(5000)
    expect(app.streams.state()).toBe('RUNNING')
  })
})

test('promises that settle at once do not starve the event loop', async () => {
  const fixture = new RuntimeFixture()
  const countsBeforeTimer: number[] = []
  let processedCount = 0
  const instant = createProcessor(async () => {
    const recordNumber = ++processedCount
    fixture.clock.setTimer(() => countsBeforeTimer.push(processedCount - recordNumber), 0)
  })
  await fixture.run(buildPipeline(instant))
  await fixture.process(createRecords(100))
  expect([processedCount, countsBeforeTimer.length]).toEqual([100, 100])
  expect(Math.max(...countsBeforeTimer)).toBeLessThan(3)
})
