// Writes a release's fixtures to the output directory. scripts/record-release runs it in that release's checkout.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { type Fault, InProcessCluster } from 'millrace/testkit'
import { SCENARIOS } from './programs/index.ts'
import {
  createFileSink,
  createPostgresSink,
  createSqliteSink,
  LOADED_AT_CRASH,
  LOADED_BEFORE,
} from './programs/loaders.ts'
import { FAILING_SCENARIO } from './programs/operations.ts'
import type { Scenario } from './programs/scenario.ts'
import type { ApplicationFixture, LoaderFixture } from './support/fixtures.ts'
import { loadAll } from './support/load-all.ts'
import { dumpSchema, withSchema } from './support/postgres.ts'
import { type CommandMain, runCommand } from './support/run-command.ts'
import { type SavedCluster, ScenarioRunner } from './support/scenario-runner.ts'
import { saveDirectory, saveKafka } from './support/snapshot.ts'
import { createTopics, GROUP, produce } from './support/topics.ts'

const DESCRIBED_SCENARIOS = [
  'window-stores',
  'fed-stores',
  'session-suppressed',
  'stream-outer-join',
  'foreign-key-join',
  'placement',
  'task-assignment',
  'time-to-live',
  'versioned-values',
]
const [outputDirectory, postgresUrl] = process.argv.slice(2) as [string, string]

function writeFixture(path: string, text: string): void {
  mkdirSync(dirname(join(outputDirectory, path)), { recursive: true })
  writeFileSync(join(outputDirectory, path), text)
}

/** JSON in which each short value, such as a record, has one line. */
function formatJson(value: unknown, indent = ''): string {
  const compact = JSON.stringify(value)
  if (typeof value !== 'object' || value === null || compact.length <= 200) return compact
  const isList = Array.isArray(value)
  const lines = Object.entries(value).map(
    ([key, item]) => `${indent} ${isList ? '' : `${JSON.stringify(key)}: `}${formatJson(item, `${indent} `)}`,
  )
  return `${isList ? '[' : '{'}\n${lines.join(',\n')}\n${indent}${isList ? ']' : '}'}`
}

async function runWithNewRunner<T>(action: (runner: ScenarioRunner) => Promise<T>): Promise<T> {
  const runner = ScenarioRunner.createEmpty()
  try {
    return await action(runner)
  } finally {
    await runner.dispose()
  }
}

async function recordApplication(scenario: Scenario): Promise<ApplicationFixture> {
  const { after } = scenario
  const before = scenario.before.split(' ')
  const expected = await runWithNewRunner(async (runner) => {
    await runner.start(scenario)
    await runner.runSteps([...before.filter((step) => !step.startsWith('hold:')), ...after.split(' ')])
    return runner.readOutput()
  })
  return runWithNewRunner(async (runner) => {
    const middleIndex = Math.floor(before.length / 2)
    await runner.start(scenario)
    await runner.runSteps(before.slice(0, middleIndex))
    const killedDisk = saveDirectory(runner.directory)
    await runner.runSteps(before.slice(middleIndex))
    await runner.stop()
    return {
      after,
      expected,
      memberClientId: runner.memberClientId,
      ...(await runner.save()),
      closedDisk: saveDirectory(runner.directory),
      killedDisk,
    }
  })
}

/** `crash` stops a second loader at one of the two offset commits of its batch. */
async function recordLoader(
  createSink: typeof createFileSink,
  crash?: Pick<Fault, 'skip' | 'when'>,
): Promise<LoaderFixture> {
  const cluster = new InProcessCluster()
  const directory = mkdtempSync(join(tmpdir(), 'millrace-release-'))
  try {
    createTopics(cluster)
    produce(cluster, LOADED_BEFORE)
    await loadAll(cluster, createSink(directory), cluster.connect())
    produce(cluster, LOADED_AT_CRASH)
    if (crash) {
      const ports = cluster.connect()
      const inject = (): unknown => ports.inject({ at: 'membership.commit', effect: 'crash', ...crash })
      await loadAll(cluster, createSink(directory), ports, inject).catch(() => {})
      if (ports.state !== 'crashed') throw new Error('The loader did not crash.')
    }
    return { kafka: await saveKafka(cluster, GROUP), disk: saveDirectory(directory) }
  } finally {
    rmSync(directory, { recursive: true })
  }
}

/** Leaves one replayed dead letter, one that is ready for replay, and a skip of a record that is not yet consumed. */
async function recordOperations(runner: ScenarioRunner): Promise<SavedCluster> {
  const { main }: { main: CommandMain } = await import(
    new URL('../../cli/src/main.js', import.meta.resolve('millrace')).href
  )
  runner.cluster.createTopic('dead-letters')
  await runner.start({
    ...FAILING_SCENARIO,
    config: { ...FAILING_SCENARIO.config, processingErrorHandler: 'continue' },
  })
  await runner.runSteps(FAILING_SCENARIO.before.split(' '))
  await runCommand(main, runner, FAILING_SCENARIO, ['dlq', 'replay'], ['--execute'])
  await runner.runSteps(['+100'])
  await runner.stop()
  produce(runner.cluster, 'a=invalid@3')
  const { partition, offset } = runner.cluster.read('in').at(-1)!
  await runCommand(main, runner, FAILING_SCENARIO, ['skip'], ['in', `${partition}`, `${offset}`, '--execute'])
  return runner.save()
}

// A dead letter holds the error's stack, whose frames would name the recording machine's paths.
Error.stackTraceLimit = 0
writeFixture('operations/skip-and-replay.json', `${formatJson(await runWithNewRunner(recordOperations))}\n`)

for (const [name, scenario] of Object.entries(SCENARIOS)) {
  writeFixture(`applications/${name}.json`, `${formatJson(await recordApplication(scenario))}\n`)
}

for (const name of DESCRIBED_SCENARIOS) {
  const description = SCENARIOS[name]!.topology('').describe({ ...SCENARIOS[name]!.config, applicationId: GROUP })
  writeFixture(`descriptions/${name}.json`, `${formatJson(JSON.parse(JSON.stringify(description)))}\n`)
  writeFixture(`descriptions/${name}.txt`, String(description))
}

const loaders: Record<string, LoaderFixture> = {
  sqlite: await recordLoader(createSqliteSink),
  postgres: await withSchema(postgresUrl, async (query, connection) => ({
    ...(await recordLoader(() => createPostgresSink(connection))),
    sql: await dumpSchema(query),
  })),
  'files-closed': await recordLoader(createFileSink),
  'files-staged': await recordLoader(createFileSink, { skip: 0, when: 'before' }),
  'files-decided': await recordLoader(createFileSink, { skip: 0, when: 'after' }),
  'files-published': await recordLoader(createFileSink, { skip: 1, when: 'before' }),
}
for (const [name, fixture] of Object.entries(loaders)) writeFixture(`loaders/${name}.json`, `${formatJson(fixture)}\n`)
