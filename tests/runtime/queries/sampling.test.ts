import { once } from 'node:events'
import { createServer } from 'node:http'
import * as fc from 'fast-check'
import { PunctuationType, Topology } from 'millrace'
import { expect, onTestFinished, test } from 'vitest'
import { formatPrometheusText } from '../../../packages/core/src/internal.ts'
import { HotKeySketch } from '../../../packages/core/src/task/sampling/hot-keys.ts'
import { buildCopyTopology, buildCountTopology, buildPipeline, createProcessor, RuntimeFixture } from '../fixture.ts'

/** A clock whose monotonic time a processor can advance, as if it had computed for that long. */
function createBusyClock({ clock }) {
  let busyMs = 0
  return {
    now: () => clock.now(),
    monotonicNow: () => clock.now() + busyMs,
    setTimer: (callback, delayMs) => clock.setTimer(callback, delayMs),
    spend: (timeMs) => {
      busyMs += timeMs
    },
  }
}

const getTimes = ({ streams }) =>
  Object.fromEntries(streams.metrics().tasks[0].nodes.map(({ name, processingTimeMs }) => [name, processingTimeMs]))

test("estimates each node's own time, also if the cost follows a pattern", async () => {
  const fixture = new RuntimeFixture()
  const clock = createBusyClock(fixture)
  const parent = createProcessor((record, context) => {
    clock.spend(0.01)
    context.forward(record)
    clock.spend(0.01)
  })
  const child = createProcessor((record) => clock.spend(record.key === 'slow' ? 0.2 : 0))
  const topology = new Topology()
    .addSource('source', 'in')
    .addProcessor('parent', parent, 'source')
    .addProcessor('child', child, 'parent')
  const app = await fixture.run(topology, { clock })
  await fixture.process(Array(20_000).fill('slow fast').join(' '))
  const times = getTimes(app)
  expect(times.source).toBe(0)
  expect(Math.abs(times.parent / 800 - 1)).toBeLessThan(0.15)
  expect(Math.abs(times.child / 4000 - 1)).toBeLessThan(0.15)
  expect(formatPrometheusText(app.streams.metrics())).toContain(
    `millrace_processing_time_total{task="0_0",node="child"} ${times.child / 1000}`,
  )
})

test("counts the wait for a node's promise", async () => {
  const fixture = new RuntimeFixture()
  const wait = () => new Promise((resolve) => fixture.clock.setTimer(resolve, 20))
  const app = await fixture.run(buildPipeline(createProcessor(wait)))
  await fixture.process(Array(100).fill('a').join(' '))
  expect(Math.abs(getTimes(app).work / 2000 - 1)).toBeLessThan(0.15)
})

test('counts a punctuation without what it forwards', async () => {
  const fixture = new RuntimeFixture()
  const clock = createBusyClock(fixture)
  let lastRecord: any
  const parent = createProcessor(
    (record) => {
      lastRecord = record
    },
    (context) =>
      context.schedule(1000, PunctuationType.STREAM_TIME, () => {
        clock.spend(30)
        context.forward(lastRecord)
      }),
  )
  const topology = new Topology()
    .addSource('source', 'in')
    .addProcessor('parent', parent, 'source')
    .addProcessor(
      'child',
      createProcessor(() => clock.spend(10)),
      'parent',
    )
  const app = await fixture.run(topology, { clock })
  await fixture.process('a')
  const times = getTimes(app)
  // The child's call is sampled with a weight slightly above 1.
  expect(times.parent + times.child).toBeCloseTo(40)
  expect(Math.abs(times.child - 10)).toBeLessThan(2)
})

test('reports hot keys, forgets them, and keeps them out of the metrics', async () => {
  const fixture = new RuntimeFixture()
  const clock = createBusyClock(fixture)
  const { streams } = await fixture.run(buildPipeline(createProcessor(() => clock.spend(0.5))), { clock })
  await fixture.process(Array.from({ length: 10_000 }, (_, index) => `secret-key cold-${index}`).join(' '))
  const [{ taskId, keys }] = streams.hotKeys()
  expect([taskId, keys[0].topic, `${keys[0].key}`]).toEqual(['0_0', 'in', 'secret-key'])
  expect(Math.abs(keys[0].share - 0.5)).toBeLessThan(0.1)
  expect(JSON.stringify(streams.metrics()) + formatPrometheusText(streams.metrics())).not.toContain('secret-key')
  clock.spend(600_000)
  expect(streams.hotKeys()).toEqual([{ taskId: '0_0', sampleCount: 0, keys: [] }])
})

test('the summary underestimates a share by less than 1%, in any order of the records', () =>
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.boolean(), fc.integer({ min: 1, max: 600 })), { minLength: 1 }), (runs) => {
      const sketch = new HotKeySketch()
      let [hotCount, totalCount] = [0, 0]
      for (const [isHot, length] of runs) {
        for (let index = 0; index < length; index++)
          sketch.add('in', Buffer.from(isHot ? [0xff, 0x20] : `${totalCount + index}`), 3, 0)
        totalCount += length
        if (isHot) hotCount += length
      }
      const share = sketch.getSummary(0).keys.find(({ key }) => key.equals(Buffer.from([0xff, 0x20])))?.share ?? 0
      expect(share).toBeLessThanOrEqual(hotCount / totalCount)
      if (hotCount / totalCount > 0.1) expect(share).toBeGreaterThan(hotCount / totalCount - 0.01)
    }),
    { seed: 1, numRuns: 30 },
  ))

async function serveHandler(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return (query = '', init = {}) => fetch(`http://127.0.0.1:${server.address().port}/${query}`, init)
}

test('the diagnostics handler serves only authorized requests, and stores only on request', async () => {
  const fixture = new RuntimeFixture()
  const { streams } = await fixture.run(buildCountTopology())
  await fixture.process('ann')
  const authorize = ({ headers }) => headers.authorization === 'yes' || headers.authorization
  const headers = { authorization: 'yes' }
  const scan = '?store=counts&partition=0&scan=forward&start=&from=-Infinity&to=Infinity&limit=5'
  const request = await serveHandler(streams.diagnosticsHandler({ authorize }))
  const requestWithStores = await serveHandler(streams.diagnosticsHandler({ authorize, exposeStores: true }))
  for (const query of ['', scan]) {
    expect((await requestWithStores(query)).status).toBe(403)
    expect((await requestWithStores(query, { headers: { authorization: 'truthy' } })).status).toBe(403)
    expect((await requestWithStores(query, { headers, method: 'POST' })).status).toBe(405)
  }
  expect((await (await request('', { headers })).json()).hotKeys[0].keys).toEqual([
    { topic: 'in', keyBase64: 'YW5u', share: 1 },
  ])
  expect((await request(scan, { headers })).status).toBe(404)
  expect((await (await requestWithStores(scan, { headers })).json()).rows).toMatchObject([{ key: 'YW5u' }])
})

test('the diagnostics handler requires authorize, and does not reveal its errors', async () => {
  const { streams } = await new RuntimeFixture().run(buildCopyTopology())
  expect(() => streams.diagnosticsHandler({})).toThrow(/authorize/)
  const request = await serveHandler(
    streams.diagnosticsHandler({ authorize: () => Promise.reject(new Error('secret')) }),
  )
  const response = await request()
  expect([response.status, await response.text()]).toEqual([500, expect.not.stringContaining('secret')])
})
