// What the commands know about deduplicate, topN and tableBy.
import { join } from 'node:path'
import { RecordHeaders } from 'millrace'
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { expect, test } from 'vitest'
import { getKeyLayout, planTopology } from '#core/internal'
import { main } from '../../packages/cli/src/main.ts'
import { createScopedKeySerde } from '../../packages/dsl/src/formats/scoped-key.ts'
import { runCommand } from '../release/support/run-command.ts'
import { RuntimeFixture } from '../runtime/fixture.ts'
import { createTempDirectory, runCli } from './support.ts'

const { string, long } = Serdes
const { saveFile } = createTempDirectory()

function buildTopology({ periodMs = 10, limit = 3, rankedSerde = string, selectedKeySerde = string } = {}) {
  const builder = new StreamsBuilder()
  builder.stream('payments', string, string).deduplicate('seen', string, { id: String, periodMs, perKey: true })
  builder
    .tableBy('accounts', 'by-iban', string, string, String, selectedKeySerde)
    .topN('top', rankedSerde, { limit, score: Number })
  return builder.build()
}

test.each([
  [{ limit: 5 }, undefined],
  [{ periodMs: 20 }, 'seen'],
  [{ rankedSerde: long }, 'top-index'],
  [{ selectedKeySerde: long }, 'by-iban-index'],
])('diff of change %# names the store that loses its state', async (change, store) => {
  const files = [{}, change].map((options) => saveFile(JSON.stringify(buildTopology(options).describe()), 'json'))
  const { findings } = JSON.parse((await runCli('diff', ...files, '--format', 'json')).out)
  const losses = findings.filter(({ verdict }) => verdict === 'loses-state')
  expect(losses.map((finding) => finding.change).join()).toMatch(store ? `"${store}"` : /^$/)
})

test('every store declares which record key owns its rows', () => {
  const stores = planTopology(buildTopology(), { applicationId: 'app' }).subtopologies.flatMap((plan) => plan.stores)
  const layouts = Object.fromEntries(stores.map(({ name, builder }) => [name, getKeyLayout(builder)]))
  expect(Object.values(layouts).map((layout) => layout?.keySerde)).toEqual(Array(8).fill(string))
  const context = { topic: 'changelog', isKey: true, headers: RecordHeaders.empty }
  const storeKey = createScopedKeySerde(string).serialize({ key: 'ann', suffix: Buffer.from('id') }, context)
  for (const name of ['seen', 'top-index', 'by-iban-index']) expect(`${layouts[name].extractKey(storeKey)}`).toBe('ann')
})

test.each([false, true])('a replayed dead letter passes deduplicate again, with perKey %s', async (perKey) => {
  const fixture = new RuntimeFixture()
  fixture.cluster.createTopic('dead')
  const attempts = []
  const topology = () => {
    const builder = new StreamsBuilder()
    builder
      .stream('in', string, string)
      .deduplicate('seen', string, { id: String, periodMs: 60_000, perKey })
      .foreach((_, value) => {
        if (attempts.push(value) === 1) throw new Error('The service is down')
      })
    return builder.build()
  }
  const config = { serdes: fixture.serdes, deadLetterTopic: 'dead', processingErrorHandler: () => 'continue' }
  await fixture.run(topology(), config)
  await fixture.process('ann=5 ann=5 ann=6')
  await fixture.clock.runUntil(() => attempts.includes('6') && fixture.cluster.read('dead').length === 1)
  expect(attempts).toEqual(['5', '6'])

  const warnings = []
  const runMain = (args, terminal) => main(args, { ...terminal, warn: (line) => warnings.push(line) })
  await runCommand(runMain, fixture, { topology, config }, ['dlq', 'replay'], [])
  expect(warnings).toEqual([
    'Stores that may see a record a second time, with the number of records: "seen" (1), "seen-buffer" (1).',
    'Records to be sent: 1. Nothing was changed. Add --execute to do this.',
  ])
  await runCommand(main, fixture, { topology, config }, ['dlq', 'replay'], ['--execute'])
  await fixture.process('ann=5 ann=7')
  await fixture.clock.runUntil(() => attempts.includes('7'))
  expect(attempts).toEqual(['5', '6', '5', '7'])
})

test('a copy is a duplicate after a restore, although it has the timestamp and repartition offset of the first', async () => {
  const fixture = new RuntimeFixture()
  const values = []
  const topology = () => {
    const builder = new StreamsBuilder()
    builder
      .stream('in', string, string, { timestampExtractor: () => 1 })
      .deduplicate('seen', string, { id: String, periodMs: 60_000 })
      .foreach((_, value) => values.push(value))
    return builder.build()
  }
  const scenario = { topology, config: { serdes: fixture.serdes } }
  const app = await fixture.run(topology())
  await fixture.process('ann=5')
  await fixture.clock.runUntil(() => values.includes('5'))
  await app.close()
  const directory = join(fixture.directory, 'savepoint')
  await runCommand(main, fixture, scenario, ['savepoint', 'create'], [directory])
  await runCommand(main, fixture, scenario, ['savepoint', 'restore'], [directory, '--replace', '--execute'])

  await fixture.run(topology())
  await fixture.process('ann=5 ann=6')
  await fixture.clock.runUntil(() => values.includes('6'))
  expect(values).toEqual(['5', '6'])
})
