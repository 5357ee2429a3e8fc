import { Topology } from 'millrace'
import { SessionWindows, StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { describe, expect, test } from 'vitest'
import { AT_LEAST_ONCE, countRecord, createProcessor, createTextStore, RuntimeFixture } from '../fixture.ts'

const isNew = (record, context, store) => context.getStateStore(store).putIfAbsent(record.value, '') === null
const createDeduplicator = (store) =>
  createProcessor((record, context) => void (isNew(record, context, store) && context.forward(record)))
const buildSourceTopology = () => new Topology().addSource('source', 'in')

const TOPOLOGIES = {
  'a chain': () =>
    buildSourceTopology()
      .addProcessor({
        name: 'a',
        supplier: createDeduplicator('seen'),
        parents: ['source'],
        stores: [createTextStore('seen')],
      })
      .addProcessor({
        name: 'b',
        supplier: createDeduplicator('again'),
        parents: ['a'],
        stores: [createTextStore('again')],
      })
      .addProcessor({ name: 'c', supplier: createProcessor(countRecord), parents: ['b'], stores: [createTextStore()] }),
  'a store that an earlier branch has too': () =>
    buildSourceTopology()
      .addProcessor({
        name: 'reader',
        supplier: createProcessor(() => {}),
        parents: ['source'],
        stores: [createTextStore()],
      })
      .addProcessor({
        name: 'a',
        supplier: createDeduplicator('seen'),
        parents: ['source'],
        stores: [createTextStore('seen')],
      })
      .addProcessor('b', createProcessor(countRecord), 'a')
      .connectProcessorAndStateStores('b', 'counts'),
  'two stores of one processor': () =>
    buildSourceTopology().addProcessor({
      name: 'both',
      supplier: createProcessor(
        (record, context) => void (isNew(record, context, 'seen') && countRecord(record, context)),
      ),
      parents: ['source'],
      stores: [createTextStore('seen'), createTextStore()],
    }),
}

/** Crashes `app` after `records` more records have reached the broker, and starts a new instance. */
async function crashAfter(fixture, app, records, send, topology) {
  let remainingCount = records
  app.connection.inject({
    at: 'writer.deliver',
    times: Infinity,
    effect: () => remainingCount-- === 0 && app.connection.crash(),
  })
  send()
  await fixture.clock.advance(1000)
  if (remainingCount >= 0) await app.crash()
  const next = await fixture.run(topology(), AT_LEAST_ONCE)
  await fixture.waitUntilCaughtUp()
  return next
}

describe('at least once, a crash between changelogs loses nothing', () => {
  const cases = Object.keys(TOPOLOGIES).flatMap((topologyName) =>
    [0, 1, 2, 3, 4].map((records) => [topologyName, records]),
  )
  test.each(cases)('%s, after %i records', async (topologyName, records) => {
    const fixture = new RuntimeFixture()
    const app = await fixture.run(TOPOLOGIES[topologyName](), AT_LEAST_ONCE)
    const next = await crashAfter(fixture, app, records, () => fixture.send('x=1 y=2'), TOPOLOGIES[topologyName])
    expect(Object.keys(next.getEntries())).toEqual(['x', 'y'])
  })

  test.each([0, 1, 2, 3])('a closed window forwarded to a suppression, after %i records', async (records) => {
    const topology = () => {
      const builder = new StreamsBuilder()
      builder
        .stream('in', Serdes.string, Serdes.string)
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeWithNoGrace(10), { emitOnClose: true })
        .count('counts')
        .suppress('hold', Serdes.long, { until: 'timeLimit', timeLimitMs: 100 })
        .toStream()
        .map((key, value) => [`${key.key}[${key.start}]`, `${value}`])
        .to('out', Serdes.string, Serdes.string)
      return builder.build()
    }
    const fixture = new RuntimeFixture()
    const send = (key, timestamp) => fixture.cluster.produce('in', [{ key, value: '', timestamp }])
    const app = await fixture.run(topology(), AT_LEAST_ONCE)
    send('a', 1)
    send('a', 2)
    await fixture.waitUntilCaughtUp()
    await crashAfter(fixture, app, records, () => send('b', 15), topology)
    send('c', 1000)
    send('d', 2000)
    await fixture.waitUntilCaughtUp()
    expect(fixture.read().split(' ')).toContain('a[0]=2')
  })
})

test('at least once, a merged session whose value is not delivered keeps its total', async () => {
  const builder = new StreamsBuilder()
  builder
    .stream('in', Serdes.string, Serdes.string)
    .groupByKey()
    .windowedBy(SessionWindows.ofInactivityGapWithNoGrace(10))
    .reduce('s', Serdes.string, (total, value) => total + value)
  const fixture = new RuntimeFixture()
  const app = await fixture.run(builder.build(), AT_LEAST_ONCE)
  const send = (value, timestamp) => {
    fixture.cluster.produce('in', [{ key: 'k', value, timestamp }])
    return fixture.waitUntilCaughtUp()
  }
  await send('a', 100)
  const fault = app.connection.inject({ at: 'writer.deliver', effect: 'retriable' })
  await send('b', 105)
  expect(fault.hits).toBe(1)
  expect([...app.streams.store('s').fetch('k')]).toEqual([{ key: { key: 'k', start: 100, end: 105 }, value: 'ab' }])
})
