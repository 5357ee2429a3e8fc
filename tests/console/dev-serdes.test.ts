import { join } from 'node:path'
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { expect, it, onTestFinished } from 'vitest'
import { exportTest } from '../../packages/cli/src/dev/export-test.ts'
import { Runner } from '../../packages/cli/src/dev/runner.ts'
import { parseRecordLine } from '../../packages/cli/src/dev/steps.ts'
import { createProject, runTestFile } from './dev-project.ts'
import * as registered from './fixtures/dev-registered.ts'

const START_MS = 1_800_000_000_000

async function runLines({ topology }, lines) {
  const steps = lines.map((line) => parseRecordLine(JSON.stringify(line), undefined))
  const runner = new Runner(
    { topology, config: { logLevel: 'silent' } },
    { stateDir: createProject({}), startTimeMs: START_MS },
  )
  onTestFinished(() => runner.streams.close())
  await runner.start(steps)
  await runner.runSteps(steps)
  return runner
}

it('runs and exports a topology with Avro and Protobuf serdes of an asynchronous registry', async () => {
  const runner = await runLines(registered, [
    { topic: 'payments', key: 'ann', value: { cents: 5, at: '2025-01-01T00:00:00Z', receipt: '0x01' } },
    { topic: 'orders', key: 'ann', value: { id: 7, receipt: '0x02', payment: { case: 'card', value: 'visa' } } },
  ])
  expect(runner.failure).toBeUndefined()
  expect(runner.recorder.outputs.map(({ view }) => view.record.value)).toEqual([
    expect.stringContaining('at: 2025-01-01T00:00:00.000Z'),
    expect.stringContaining('id: 7n'),
  ])
  const { fileName, source } = exportTest(runner, 'registered.ts', registered, START_MS)
  const modulePath = join(import.meta.dirname, 'fixtures/dev-registered.ts')
  const directory = createProject({
    'registered.ts': `export * from ${JSON.stringify(modulePath)}`,
    [fileName]: source,
  })
  expect(await runTestFile(directory, fileName)).toMatch(/# pass 1\n# fail 0/)
})

it('stops a topology that reads its own output endlessly', async () => {
  const builder = new StreamsBuilder()
  builder
    .stream('loop', Serdes.string, Serdes.string)
    .flatMapValues((value) => Array(500).fill(value))
    .to('loop', Serdes.string, Serdes.string)
  const runner = await runLines({ topology: builder.build() }, [{ topic: 'loop', key: 'a', value: 'b' }])
  expect(runner.failure.message).toContain('Check the topology for an endless loop')
})
