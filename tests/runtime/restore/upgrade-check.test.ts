import { readFileSync } from 'node:fs'
import { StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { main } from '../../../packages/cli/src/main.ts'
import { runCommand } from '../../release/support/run-command.ts'
import { RuntimeFixture } from '../fixture.ts'
import { runUntilStopped } from './sum-application.ts'
import { buildSum } from './upgrade-topologies.ts'

const { string, long, double } = Serdes
const METADATA = 'app-millrace-metadata'

function buildTopology(define) {
  const builder = new StreamsBuilder()
  define(builder)
  return builder.build()
}

async function runAndClose(fixture, topology, records, settings?) {
  const app = await fixture.run(topology, settings)
  await fixture.process(records)
  await app.close()
}

async function createStoppedApplication(topology = buildSum()) {
  const fixture = new RuntimeFixture()
  fixture.cluster.createTopic('more')
  await runAndClose(fixture, topology, 'ann=12', { disk: 'a' })
  return fixture
}

async function expectRejection(fixture, topology, store, text, settings?) {
  const expected = { code: 'INCOMPATIBLE_UPGRADE', store, message: expect.stringContaining(text) }
  expect(await runUntilStopped(fixture, settings, topology)).toMatchObject(expected)
}

const groupInput = (builder, topic = 'in') => builder.stream(topic, string, string).groupByKey()
const addTable = (builder, topic = 'in') => builder.table(topic, 'rows', string, string)
const buildWindowedCount = (sizeMs, options = {}) =>
  buildTopology((builder) =>
    groupInput(builder).windowedBy(TimeWindows.ofSizeWithNoGrace(sizeMs), options).count('sums'),
  )
const buildJsonSum = (schema) => buildSum({ serde: Serdes.json(schema) })

test.each([
  ['a rename', buildSum({ store: 'totals' }), 'renamed to "totals"'],
  ['another serde', buildSum({ serde: double }), 'from "long" to "double"'],
  ['another kind', buildWindowedCount(1000), 'changes in kind'],
])('%s stops the start on any disk, and keeps the state', async (_, topology, text) => {
  const fixture = await createStoppedApplication()
  const readFile = () => readFileSync(fixture.getStoreFilePath('a').replace('counts', 'sums'))
  const savedFile = readFile()
  fixture.send('ann=1')
  for (const disk of ['a', 'new']) await expectRejection(fixture, topology, 'sums', text, { disk })
  expect(readFile().equals(savedFile)).toBe(true)
  await runAndClose(fixture, buildSum(), 'bob=1')
  expect(fixture.read()).toContain('ann=13')
})

test.each([
  ['another window size', buildWindowedCount(1000), buildWindowedCount(2000), 'sums', 'window size'],
  ['a narrower schema', buildJsonSum(z.number()), buildJsonSum(z.number().max(5)), 'sums', 'value schema'],
  ['a table on a consumed topic', buildSum(), buildSum({}, addTable), 'rows', 'would lack the records of "in"'],
  [
    'an aggregation of an existing table',
    buildTopology(addTable),
    buildTopology((builder) =>
      addTable(builder)
        .groupBy((key, value) => [value, key], string, string)
        .count('counts'),
    ),
    'counts',
    'would lack',
  ],
])('%s stops the start', async (_, before, after, store, text) => {
  await expectRejection(await createStoppedApplication(before), after, store, text)
})

test.each([
  ['a new count of a consumed topic', buildSum(), buildSum({}, (builder) => groupInput(builder).count('counts'))],
  [
    'a new count of a topic that is also a table',
    buildSum({}, addTable),
    buildSum({}, (builder) => [addTable(builder), groupInput(builder).count('counts')]),
  ],
  ['a table on a new topic', buildSum(), buildSum({}, (builder) => addTable(builder, 'more'))],
  [
    'a removed store, and a new one on another topic',
    buildSum({}, (builder) => groupInput(builder).count('counts')),
    buildSum({}, (builder) => groupInput(builder, 'more').count('others')),
  ],
  ['a wider schema', buildJsonSum(z.number().max(50)), buildJsonSum(z.number())],
  ['a serde without a description', buildSum(), buildSum({ serde: { ...long, describe: undefined } })],
  [
    'another serde for a store that was never written',
    buildSum({}, (builder) => addTable(builder, 'more')),
    buildSum({}, (builder) => builder.table('more', 'rows', string, long)),
  ],
])('%s starts', async (_, before, after) => {
  const fixture = await createStoppedApplication(before)
  await runAndClose(fixture, after, 'ann=1')
  expect(fixture.read()).toBe('ann=12 ann=13')
})

test('a shorter retention starts', async () => {
  const fixture = await createStoppedApplication(buildWindowedCount(1000, { retentionMs: 9000 }))
  await runAndClose(fixture, buildWindowedCount(1000, { retentionMs: 5000 }), 'ann=1')
  expect(fixture.getCommittedOffset()).toBe(2)
})

test('a store that returns is compared with its last definition', async () => {
  const fixture = await createStoppedApplication()
  await runAndClose(
    fixture,
    buildTopology((builder) => builder.stream('in', string, string).to('more', string, string)),
    'bob=1',
  )
  await expectRejection(fixture, buildSum({ serde: double }), 'sums', '"double"')
})

test('state without a record adopts the current description', async () => {
  const fixture = await createStoppedApplication(buildSum({}, addTable))
  fixture.cluster.deleteTopic(METADATA)
  await runAndClose(fixture, buildSum({}, addTable), 'ann=1')
  expect(fixture.read()).toBe('ann=12 ann=13')
  await expectRejection(fixture, buildSum({ serde: double }, addTable), 'sums', '"double"')
})

test('an item of confirmedStoreChanges confirms one change of one store', async () => {
  const fixture = await createStoppedApplication()
  const renamed = buildSum({ store: 'totals' })
  await expectRejection(fixture, renamed, 'sums', 'add "sums"', { confirmedStoreChanges: ['other'] })
  const settings = { confirmedStoreChanges: ['sums', 'totals'] }
  for (const runSettings of [settings, settings, {}]) await runAndClose(fixture, renamed, 'ann=1', runSettings)
  expect(fixture.read()).toBe('ann=12 ann=1 ann=2 ann=3')
  await expectRejection(fixture, buildSum(), 'totals', 'add "totals#2"', settings)
  await runAndClose(fixture, buildSum(), 'ann=1', { confirmedStoreChanges: ['totals#2'] })
})

test('a reset permits any change, unless it keeps the state', async () => {
  const fixture = await createStoppedApplication()
  const topology = () => buildSum({ serde: double }, addTable)
  const runReset = (...args) => runCommand(main, fixture, { topology, config: {} }, ['reset'], [...args, '--execute'])
  await runReset('--keep-state', '--to', 'current')
  await expectRejection(fixture, topology(), 'sums', '"double"')
  await runReset()
  await runAndClose(fixture, topology(), 'ann=1', { disk: 'a' })
  expect(fixture.read()).toMatch(/ann=13$/)
})

describe('a rolling deploy of a new value version', () => {
  const upgrades = [{ version: 1, serde: long, upgrade: Number, downgrade: Number }]
  const buildVersion2 = (writeVersion?) =>
    buildSum({ serde: Serdes.versioned({ version: 2, writeVersion, serde: double, upgrades }) })

  test.each([
    ['an unversioned serde', long],
    ['version 1', Serdes.versioned({ version: 1, serde: long })],
  ])('waits for the instances with %s, which can restart until then', async (_, serde) => {
    const fixture = new RuntimeFixture(2)
    const first = await fixture.run(buildSum({ serde }))
    await fixture.process('ann=5')
    const next = fixture.create(buildVersion2())
    await next.start()
    await next.waitForState('WAITING')
    const second = await fixture.run(buildSum({ serde }))
    await first.close()
    await fixture.process('ann=7')
    expect(next.streams.state()).toBe('WAITING')
    await second.close()
    await fixture.process('ann=1')
    expect(fixture.read()).toBe('ann=5 ann=12 ann=13')
    await expectRejection(fixture, buildSum({ serde }), 'sums', 'value serde')
  })

  test('runs both releases at each step with writeVersion, and rolls back one step', async () => {
    const fixture = new RuntimeFixture(2)
    let previous = await fixture.run(buildSum())
    for (const topology of [buildVersion2(1), buildSum(), buildVersion2(1), buildVersion2(), buildVersion2(1)]) {
      const next = await fixture.run(topology)
      await fixture.clock.runUntil(() => [previous, next].every((app) => app.getRunningTaskIds().length === 1))
      for (const partition of [0, 1]) await fixture.process('ann=1', partition)
      await previous.close()
      previous = next
    }
    expect(fixture.read()).toMatch(/ann=5 ann=5$/)
    await previous.close()
    await expectRejection(fixture, buildSum(), 'sums', 'value serde')
  })

  test('runs beside a member of release 0.2.0, which lists no versions and can parse the new member id', async () => {
    const fixture = new RuntimeFixture(2)
    const ports = fixture.cluster.connect()
    const openMembership = ports.membership.bind(ports)
    ports.membership = (options) => openMembership({ ...options, clientId: options.clientId.replace(/@[^+]*/, '') })
    const apps = [await fixture.run(buildVersion2(), { ports }), await fixture.run(buildVersion2())]
    await fixture.clock.runUntil(() => apps.every((app) => app.getRunningTaskIds().length === 1))
    const releasedPattern =
      /^([^~+]+)\+(task|partition|[1-9]\d*)\.([\da-f]*)\.([\da-f-]*)\.([\da-f]*)~([\da-f]+)~([^~]*)$/
    const tokens = fixture.cluster
      .describeGroup('app')
      .members.map(({ clientId }) => releasedPattern.exec(clientId).slice(2))
    expect(tokens[0]).toEqual(tokens[1])
  })
})
