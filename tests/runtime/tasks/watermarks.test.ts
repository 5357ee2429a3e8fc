// Results behind a repartition do not depend on a backlog, or on which upstream task is faster.
import { PunctuationType, StreamRecord, Topology } from 'millrace'
import { StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { describe, expect, test, vi } from 'vitest'
import { withSession } from '../../../packages/cli/src/cluster/session.ts'
import { readStatus } from '../../../packages/cli/src/cluster/status.ts'
import { encodeStatus } from '../../../packages/cli/src/commands/shared/json-output.ts'
import { createDeferred } from '../../processor-api/fixture.ts'
import {
  buildCustomerJoin,
  buildWordCount,
  createCustomers,
  createOrders,
  createWords,
  RECORD_COUNT,
} from '../../support/backlogs.ts'
import { createProcessor, createTextStore, GUARANTEES, RuntimeFixture } from '../fixture.ts'

const { string } = Serdes
const MINUTE_MS = 60_000

const readValues = (fixture, topic = 'out') => fixture.cluster.read(topic).map(({ value }) => String(value))
const sumOutput = (fixture) => readValues(fixture).reduce((sum, value) => sum + Number(value), 0)
const createSlowMapper = (fixture) => (value) =>
  new Promise((resolve) => fixture.clock.setTimer(() => resolve(value), 2))

function createJoinFixture() {
  const fixture = new RuntimeFixture(2)
  fixture.cluster.createTopic('customers', { partitions: 2 })
  return fixture
}

async function expectOnlyMatches(fixture, count = RECORD_COUNT) {
  await fixture.clock.runUntil(() => readValues(fixture).length >= count)
  expect(readValues(fixture)).toEqual(Array(count).fill('match'))
}

describe.each(GUARANTEES)('%s', (processingGuarantee) => {
  test('a windowed count includes the backlog of every partition', async () => {
    const fixture = new RuntimeFixture(2)
    fixture.cluster.produce('in', createWords(fixture.clock.now()))
    await fixture.run(buildWordCount('in', 'out'), { processingGuarantee })
    await fixture.clock.advance(3000)
    expect(sumOutput(fixture)).toBe(2 * RECORD_COUNT)
  })

  test.each(['before the start', 'after the application has caught up'])(
    'a stream waits for a re-keyed table whose backlog is produced %s',
    async (when) => {
      const fixture = createJoinFixture()
      const topology = buildCustomerJoin('customers', 'in', 'out', createSlowMapper(fixture))
      const app = fixture.create(topology, { processingGuarantee })
      const isRunning = when !== 'before the start'
      if (isRunning) {
        await app.start()
        // These leave a sample in which the upstream tasks are caught up, and a stream time after that of the backlog.
        fixture.send('row=id', 'customers')
        fixture.send('id=order')
        await expectOnlyMatches(fixture, 1)
        await fixture.clock.advance(3000)
      }
      const nowMs = fixture.clock.now()
      fixture.cluster.produce('customers', createCustomers(nowMs))
      fixture.cluster.produce('in', createOrders(nowMs))
      if (!isRunning) await app.start()
      await expectOnlyMatches(fixture, RECORD_COUNT + Number(isRunning))
    },
  )
})

describe.each(['direct', 're-keyed'])('a stream waits for the backlog of a %s table', (kind) => {
  test.each([
    ['is ahead of the wall clock', 60 * MINUTE_MS],
    ["equals that of the table's last row", -60 * MINUTE_MS],
  ])('if its timestamp %s', async (_, offsetMs) => {
    const fixture = new RuntimeFixture()
    fixture.cluster.createTopic('customers')
    const builder = new StreamsBuilder()
    builder
      .stream('in', string, string)
      .leftJoin(builder.table('customers', 'rows', string, string), (_, row) => (row ? 'match' : 'miss'))
      .to('out', string, string)
    const nowMs = fixture.clock.now()
    const lastRow = { key: 'last', value: 'last', timestamp: nowMs - 60 * MINUTE_MS }
    fixture.cluster.produce('customers', [...createCustomers(nowMs), lastRow])
    fixture.cluster.produce('in', [{ key: 'last', value: 'order', timestamp: nowMs + offsetMs }])
    await fixture.run(
      kind === 'direct' ? builder.build() : buildCustomerJoin('customers', 'in', 'out', createSlowMapper(fixture)),
    )
    await expectOnlyMatches(fixture, 1)
  })
})

test('a versioned table keeps its history while it is read ahead for a record from the future', async () => {
  const fixture = new RuntimeFixture()
  fixture.cluster.createTopic('prices')
  const builder = new StreamsBuilder()
  const orders = builder.stream('in', string, string)
  const prices = builder.table('prices', 'versions', string, string, { historyRetentionMs: MINUTE_MS })
  orders.leftJoin(prices, (_, price) => price ?? 'miss').to('out', string, string)
  const createRecord = (minute) => ({
    key: 'k',
    value: String(minute),
    timestamp: fixture.clock.now() + minute * MINUTE_MS,
  })
  fixture.cluster.produce('prices', [-50, -40, -30, -20].map(createRecord))
  fixture.cluster.produce('in', [-45, 60, -35].map(createRecord))
  await fixture.run(builder.build())
  await fixture.clock.runUntil(() => readValues(fixture).length === 3)
  expect(readValues(fixture)).toEqual(['-50', '-20', '-40'])
})

/** Returns ports whose end offset requests for `outageTopic` block between `startOutage` and `endOutage`. */
function connectWithEndOffsetOutage(fixture, outageTopic) {
  const ports = fixture.cluster.connect()
  const openAdmin = ports.admin.bind(ports)
  const outage = createDeferred()
  let isUnreachable = false
  ports.admin = async (options) => {
    const admin = await openAdmin(options)
    const fetchEndOffsets = admin.endOffsets.bind(admin)
    admin.endOffsets = async (partitions, isolation) => {
      if (isUnreachable && partitions.some(({ topic }) => topic === outageTopic)) await outage.promise
      return fetchEndOffsets(partitions, isolation)
    }
    return admin
  }
  const startOutage = () => {
    isUnreachable = true
  }
  return { ports, startOutage, endOutage: () => outage.open() }
}

test('a stream waits for a caught-up table behind a repartition while its end offsets are unavailable', async () => {
  const fixture = createJoinFixture()
  const { ports, startOutage, endOutage } = connectWithEndOffsetOutage(fixture, 'customers')
  await fixture.run(buildCustomerJoin('customers', 'in', 'out', createSlowMapper(fixture)), { ports })
  fixture.send('row=id', 'customers')
  fixture.send('id=order')
  await expectOnlyMatches(fixture, 1)
  await fixture.clock.advance(3000)
  startOutage()
  fixture.send('id=order')
  await fixture.clock.advance(3000)
  expect(readValues(fixture)).toHaveLength(1)
  endOutage()
  await expectOnlyMatches(fixture, 2)
})

test('an unreachable upstream partition delays only the watermarks that depend on it', async () => {
  const fixture = new RuntimeFixture(2)
  fixture.cluster.createTopic('other')
  fixture.cluster.createTopic('copies')
  const topology = buildWordCount('in', 'out')
    .addSource('other', 'other')
    .addRepartition({ name: 'moved', parents: ['other'] })
    .addSink('copies', 'copies', 'moved')
  const { ports, startOutage, endOutage } = connectWithEndOffsetOutage(fixture, 'other')
  const app = await fixture.run(topology, { ports })
  const getBlocked = () => Object.values(app.streams.health().watermarks).filter(({ blockedBy }) => blockedBy)
  startOutage()
  fixture.send('k=v', 'other')
  fixture.cluster.produce('in', createWords(fixture.clock.now()))
  await fixture.clock.advance(3000)
  expect([sumOutput(fixture), getBlocked().length]).toEqual([2 * RECORD_COUNT, 1])
  endOutage()
  await fixture.clock.runUntil(() => getBlocked().length === 0)
})

test('a stalled upstream task blocks only its dependents, and health, metrics and status name its partition', async () => {
  const fixture = createJoinFixture()
  fixture.cluster.createTopic('other')
  fixture.cluster.createTopic('copies')
  const stall = createDeferred()
  const topology = buildCustomerJoin('customers', 'in', 'out', (id) => stall.promise.then(() => id))
    .addSource('other', 'other')
    .addRepartition({ name: 'moved', parents: ['other'] })
    .addSink('copies', 'copies', 'moved')
  fixture.send('row=id', 'customers', 1)
  fixture.send('id=order')
  fixture.send('k=v', 'other')
  const app = await fixture.run(topology)
  await fixture.clock.advance(3000)
  expect([fixture.read(), fixture.read('copies')]).toEqual(['', 'k=v'])
  const getBlocked = () => Object.entries(app.streams.health().watermarks).filter(([, { blockedBy }]) => blockedBy)
  const watermark = { timeMs: -1, blockedBy: { topic: 'customers', partition: 1 } }
  expect(getBlocked()).toEqual([[expect.any(String), watermark]])
  expect(app.streams.metrics().tasks.find(({ id }) => id === getBlocked()[0][0]).watermark).toEqual(watermark)
  const config = { applicationId: 'app', ports: fixture.cluster.connect(), clock: fixture.clock }
  const status = await fixture.clock.run(
    withSession(config, (session) => readStatus(session, topology.describe({ applicationId: 'app' }))),
  )
  expect(encodeStatus(status).tasks.find(({ id }) => id === getBlocked()[0][0]).watermark).toEqual(watermark)
  stall.open()
  await expectOnlyMatches(fixture, 1)
  await fixture.clock.runUntil(() => getBlocked().length === 0)
})

test('a stream does not wait for a table that its own records fill through a repartition', async () => {
  const fixture = new RuntimeFixture(2)
  const builder = new StreamsBuilder()
  const stream = builder.stream('in', string, string, { dropNulls: 'values' })
  const counts = stream.groupBy((_, value) => value, string, string).count('counts')
  stream.leftJoin(counts, (value) => value).to('out', string, string)
  fixture.send('a=b b=a c=a')
  await fixture.run(builder.build())
  await fixture.clock.runUntil(() => readValues(fixture).length === 3)
  expect(readValues(fixture).sort()).toEqual(['a', 'a', 'b'])
})

test.each([true, undefined])(
  'processors that share a store wait for a repartition with isTable: %s',
  async (isTable) => {
    const fixture = createJoinFixture()
    const mapper = createSlowMapper(fixture)
    const getRows = (context) => context.getStateStore('rows')
    const rekey = createProcessor(async (record, context) =>
      context.forward(record.withKey(await mapper(record.value))),
    )
    const save = createProcessor(({ key, value }, context) => getRows(context).put(key, value))
    const lookUp = createProcessor((record, context) =>
      context.forward(record.withValue(getRows(context).get(record.key) ? 'match' : 'miss')),
    )
    const topology = new Topology()
      .addSource('customers', 'customers')
      .addProcessor('rekey', rekey, 'customers')
      .addRepartition({ name: 'by-id', parents: ['rekey'], isTable })
      .addProcessor('save', save, 'by-id')
      .addSource('orders', 'in')
      .addProcessor('look-up', lookUp, 'orders')
      .addStateStore(createTextStore('rows'), 'save', 'look-up')
      .addSink('out', 'out', 'look-up')
    fixture.cluster.produce('customers', createCustomers(fixture.clock.now()))
    fixture.cluster.produce('in', createOrders(fixture.clock.now()))
    await fixture.run(topology)
    await expectOnlyMatches(fixture)
  },
)

test('a pending timer keeps the windows behind a repartition open', async () => {
  const fixture = new RuntimeFixture(2)
  const timers = Stores.timerStoreBuilder(Stores.inMemoryTimerStore('timers'), string)
  const delayRecords = createProcessor(
    ({ key, timestamp }, context) => context.getStateStore(timers).set(key, timestamp + 1000),
    (context) =>
      context.schedule(1, PunctuationType.SLOWEST_INPUT_TIME, (nowMs) => {
        for (const { dueMs } of context.getStateStore(timers).fire(nowMs))
          context.forward(new StreamRecord('k', 'v', dueMs))
      }),
  )
  const builder = new StreamsBuilder()
  builder
    .stream('in', string, string)
    .process(delayRecords, timers)
    .groupBy((key) => key, string, string)
    .windowedBy(TimeWindows.ofSizeAndGrace(MINUTE_MS, 0), { emitOnClose: true })
    .count('counts')
    .toStream()
    .map(({ key }, count) => [key, String(count)])
    .to('out', string, string)
  const startMs = fixture.clock.now() - 60 * MINUTE_MS
  const send = (partition, ...minutes) =>
    fixture.cluster.produce(
      'in',
      minutes.map((minute) => ({ key: `${minute}`, value: '', partition, timestamp: startMs + minute * MINUTE_MS })),
    )
  send(0, 0, 10, 20)
  send(1, 0)
  await fixture.run(builder.build())
  await fixture.clock.advance(3000)
  expect(readValues(fixture)).toEqual([])
  send(1, 30)
  await fixture.clock.advance(3000)
  expect(readValues(fixture)).toEqual(['2'])
})

test('an application sends no samples without a repartition, or once it is idle', async () => {
  for (const hasRepartition of [false, true]) {
    const fixture = new RuntimeFixture(2)
    const topology = new Topology().addSource('in', 'in')
    if (hasRepartition) topology.addRepartition({ name: 'moved', parents: ['in'] })
    topology.addSink('out', 'out', hasRepartition ? 'moved' : 'in')
    const ports = fixture.cluster.connect()
    const openAdmin = ports.admin.bind(ports)
    let spy = vi.fn()
    ports.admin = async (options) => {
      const admin = await openAdmin(options)
      spy = vi.spyOn(admin, 'lastCommittedOffsets')
      return admin
    }
    await fixture.run(topology, { ports })
    fixture.send('a=1 b=2')
    await fixture.clock.advance(3000)
    expect(spy.mock.calls.length > 0).toBe(hasRepartition)
    spy.mockClear()
    await fixture.clock.advance(10_000)
    expect(spy).not.toHaveBeenCalled()
  }
})

describe('a timestamp from the future', () => {
  async function start(settings) {
    const fixture = new RuntimeFixture()
    const builder = new StreamsBuilder()
    builder
      .stream('in', string, string)
      .groupByKey()
      .windowedBy(TimeWindows.ofSizeAndGrace(MINUTE_MS, 0))
      .count('counts')
      .toStream()
      .map(({ key }, count) => [key, String(count)])
      .to('out', string, string)
    const topology = builder.build()
    const app = await fixture.run(topology, settings)
    const send = async (key, timestamp) => {
      fixture.cluster.produce('in', [{ key, value: 'v', timestamp }])
      await fixture.waitUntilCaughtUp()
    }
    return { fixture, app, topology, send, nowMs: fixture.clock.now() }
  }

  test('goes into its own window and closes no other, also after a restart', async () => {
    const { fixture, app, topology, send, nowMs } = await start()
    await send('ann', nowMs)
    await send('bob', nowMs + 50 * MINUTE_MS)
    await send('ann', nowMs)
    expect(app.findLogs(/ahead of the clock/)).toMatchObject([{ topic: 'in', partition: 0, offset: 1 }])
    await app.close()
    const restarted = await fixture.run(topology)
    await send('ann', nowMs)
    expect(fixture.read()).toBe('ann=1 bob=1 ann=2 ann=3')
    expect(restarted.streams.metrics().tasks[0].streamTimeMs).toBe(nowMs)
  })

  test('closes windows with trustFutureTimestamps', async () => {
    const { fixture, send, nowMs } = await start({ trustFutureTimestamps: true })
    await send('bob', nowMs + 50 * MINUTE_MS)
    await send('ann', nowMs)
    expect(fixture.read()).toBe('bob=1')
  })

  test('is trusted up to the wall clock once its partition has been ahead for a minute', async () => {
    const { fixture, app, send, nowMs } = await start()
    const getStreamTimeMs = () => app.streams.metrics().tasks[0].streamTimeMs
    await send('ann', nowMs + 50 * MINUTE_MS)
    expect(getStreamTimeMs()).toBe(-1)
    await fixture.clock.advance(MINUTE_MS)
    await send('ann', nowMs + 51 * MINUTE_MS)
    expect(getStreamTimeMs()).toBeGreaterThanOrEqual(nowMs + MINUTE_MS)
    expect(getStreamTimeMs()).toBeLessThanOrEqual(fixture.clock.now())
  })
})
