import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { expect, test } from 'vitest'
import { main } from '../../packages/cli/src/main.ts'
import { runCommand } from '../release/support/run-command.ts'
import { CHANGELOG, RuntimeFixture } from '../runtime/fixture.ts'
import { buildSumTopology, DAY_MS, runUntilCaughtUp, sumAndClose } from '../runtime/restore/sum-application.ts'

const { string } = Serdes

async function runJsonCommand(fixture, topology, command, args) {
  const scenario = { topology, config: { serdes: fixture.serdes } }
  const output = await runCommand(main, fixture, scenario, command.split(' '), [...args.split(' '), '--format', 'json'])
  return JSON.parse(output)
}

async function runReset(fixture, args, topology = buildSumTopology) {
  const plan = await runJsonCommand(fixture, topology, 'reset', args)
  return { ...plan, outcomes: Object.fromEntries(plan.stores.map(({ name, fate }) => [name, fate])) }
}

async function createStoppedApplication() {
  const fixture = new RuntimeFixture()
  await sumAndClose(fixture, 'ann=5 ann=7', { disk: 'a' })
  return fixture
}

test("a DSL table's store is rebuilt though the stream that joins it is not read again", async () => {
  const fixture = new RuntimeFixture()
  fixture.cluster.createTopic('customers')
  for (const topic of ['in', 'customers']) fixture.send('ann=1', topic)
  const buildTopology = () => {
    const builder = new StreamsBuilder()
    const customers = builder.table('customers', 'customers', string, string)
    builder
      .stream('in', string, string)
      .join(customers, (order) => order)
      .groupByKey()
      .count('counts')
    return builder.build()
  }
  const { outcomes } = await runReset(fixture, '--to latest', buildTopology)
  expect(outcomes).toEqual({ customers: 'rebuilt', counts: 'stays empty' })
})

test('a table behind a repartition is rebuilt by a reset to a time', async () => {
  const fixture = new RuntimeFixture()
  const buildTopology = () => {
    const builder = new StreamsBuilder()
    builder.stream('in', string, string).repartition('moved', string, string).toTable('counts', string)
    return builder.build()
  }
  const first = await fixture.run(buildTopology())
  await fixture.process('ann=5')
  await first.close()
  const { outcomes } = await runReset(fixture, '--to 2100-01-01T00:00:00Z --execute', buildTopology)
  const second = await fixture.run(buildTopology())
  await fixture.waitUntilCaughtUp()
  expect([outcomes, Object.keys(second.getEntries())]).toEqual([{ counts: 'rebuilt' }, ['ann']])
})

test('a table that is keyed by a field is rebuilt by a reset to the end', async () => {
  const fixture = new RuntimeFixture()
  const buildTopology = () => {
    const builder = new StreamsBuilder()
    builder.tableBy('in', 'counts', string, string, (value) => `row${value}`, string)
    return builder.build()
  }
  const first = await fixture.run(buildTopology())
  await fixture.process('ann=5 bob=6 ann=7')
  await first.close()
  const { outcomes } = await runReset(fixture, '--to latest --execute', buildTopology)
  expect(outcomes).toEqual({ counts: 'rebuilt', 'counts-index': 'rebuilt', 'counts-source': 'rebuilt' })
  const second = await fixture.run(buildTopology())
  await fixture.waitUntilCaughtUp()
  expect(Object.keys(second.getEntries())).toEqual(['row6', 'row7'])
})

test('a reset with a complete input needs no flag', async () => {
  const fixture = await createStoppedApplication()
  expect((await runReset(fixture, '--execute')).outcomes).toEqual({ counts: 'rebuilt' })
  expect((await runUntilCaughtUp(fixture, { disk: 'a' })).getEntries()).toEqual({ ann: '12' })
})

test.each([
  [
    'part of the input',
    (cluster) => cluster.deleteRecords('in', 0, 1),
    '--to earliest',
    'rebuilt in part',
    { ann: '7' },
  ],
  ['the whole input', (cluster) => cluster.deleteRecords('in', 0, 2), '--to earliest', 'stays empty', {}],
  ['the changelog', (cluster) => cluster.deleteTopic(CHANGELOG), '--keep-state --to current', 'emptied', {}],
])(
  'without %s, a reset requires --accept-data-loss, and its plan is true',
  async (_, loseRecords, args, outcome, rows) => {
    const fixture = await createStoppedApplication()
    loseRecords(fixture.cluster)
    const getClusterState = () => [fixture.cluster.topics(), fixture.cluster.committedOffsets('app')]
    const before = getClusterState()
    await expect(runReset(fixture, `${args} --execute`)).rejects.toThrow(/code 1.*--accept-data-loss/)
    expect(getClusterState()).toEqual(before)
    expect((await runReset(fixture, `${args} --execute --accept-data-loss`)).outcomes).toEqual({ counts: outcome })
    expect((await runUntilCaughtUp(fixture, { disk: 'a' })).getEntries()).toEqual(rows)
  },
)

test('the plan shows that a changelog was truncated', async () => {
  const fixture = await createStoppedApplication()
  await sumAndClose(fixture, 'bob=1')
  fixture.cluster.truncateLog(CHANGELOG, 0, 2)
  const { stores } = await runReset(fixture, '--keep-state --to current')
  expect(stores).toMatchObject([{ fate: 'kept in part', dataLoss: expect.stringContaining('partitions 0') }])
})

test('--only-invalid moves no valid offset', async () => {
  const fixture = new RuntimeFixture(2)
  const app = await runUntilCaughtUp(fixture)
  await fixture.process('ann=5', 0)
  await fixture.process('bob=5', 1)
  await app.close()
  fixture.send('ann=7 ann=1', 'in', 0)
  fixture.cluster.deleteRecords('in', 0, 2)
  await runReset(fixture, '--keep-state --only-invalid --to earliest --execute')
  expect((await runUntilCaughtUp(fixture)).getEntries()).toEqual({ ann: '6', bob: '5' })
})

test('--only-invalid sets expired offsets to a time', async () => {
  const fixture = await createStoppedApplication()
  const stopTime = new Date(fixture.clock.now()).toISOString()
  await fixture.clock.advance(8 * DAY_MS)
  fixture.send('ann=1')
  await runReset(fixture, `--keep-state --only-invalid --to ${stopTime} --execute`)
  expect((await runUntilCaughtUp(fixture)).getEntries()).toEqual({ ann: '13' })
})

test.each(['2100-01-01T00:00:00Z', 'latest'])('--only-invalid --to %s skips no repartition record', async (target) => {
  const fixture = new RuntimeFixture()
  const repartitionTopic = 'app-moved-repartition'
  const buildTopology = () => {
    const builder = new StreamsBuilder()
    builder.stream('in', string, string).repartition('moved', string, string).toTable('counts', string)
    return builder.build()
  }
  const first = await fixture.run(buildTopology())
  await fixture.process('ann=5')
  await first.close()
  fixture.send('bob=7', repartitionTopic)
  await fixture.clock.advance(8 * DAY_MS)
  const args = `--keep-state --only-invalid --to ${target}`
  const scenario = { topology: buildTopology, config: { serdes: fixture.serdes } }
  const text = await runCommand(main, fixture, scenario, ['reset'], args.split(' '))
  expect(text).toMatch(/MAX SKIPPED +MAX REPEATED\n +in +0 +1 +0\n/)
  const { moves } = await runReset(fixture, `${args} --execute`, buildTopology)
  expect(moves).toMatchObject([
    { topic: 'in', offset: 1, maxSkipped: 1, maxRepeated: 0 },
    { topic: repartitionTopic, offset: 0, target: 'earliest', maxSkipped: 0 },
  ])
  expect(moves[1].maxRepeated).toBeGreaterThanOrEqual(2)
  const second = await fixture.run(buildTopology())
  await fixture.clock.advance(5000)
  expect(Object.keys(second.getEntries())).toEqual(['ann', 'bob'])
})

test('store get finds a key in any partition, and shows the true end of a calendar window', async () => {
  const fixture = new RuntimeFixture(4)
  const [start, end] = [Date.UTC(2023, 1), Date.UTC(2023, 2)]
  const months = {
    sizeMs: 31 * DAY_MS,
    graceMs: 0,
    windowsFor(timeMs) {
      const [year, month] = [new Date(timeMs).getUTCFullYear(), new Date(timeMs).getUTCMonth()]
      return [{ start: Date.UTC(year, month), end: Date.UTC(year, month + 1) }]
    },
  }
  const buildTopology = () => {
    const builder = new StreamsBuilder()
    builder.stream('in', string, string).groupByKey().windowedBy(months).count('counts')
    return builder.build()
  }
  await fixture.run(buildTopology())
  fixture.cluster.produce(
    'in',
    [0, 3].map((partition) => ({ key: 'ann', value: '', partition, timestamp: start + 1 })),
  )
  await fixture.waitUntilCaughtUp()
  const rows = await runJsonCommand(fixture, buildTopology, 'store get', 'counts ann')
  expect(rows).toMatchObject([0, 3].map((partition) => ({ partition, window: { start, end } })))
})
