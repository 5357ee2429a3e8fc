import { join } from 'node:path'
import { createSavepoint, restoreSavepoint } from 'millrace/cli'
import { expect, onTestFinished, test } from 'vitest'
import { SCENARIOS } from './programs/index.ts'
import { ScenarioRunner } from './support/scenario-runner.ts'
import { GROUP } from './support/topics.ts'

/** Runs a scenario with a stop between its two inputs, and returns its output. */
async function runScenario(scenario, interrupt) {
  const runner = ScenarioRunner.createEmpty()
  onTestFinished(() => runner.dispose())
  await runner.start(scenario)
  await runner.runSteps(scenario.before.split(' '))
  await runner.stop()
  runner.pausedTopicPatterns.length = 0
  const resumeAtMs = runner.clock.now() + 100
  await interrupt(runner)
  await runner.clock.advance(resumeAtMs - runner.clock.now())
  await runner.start(scenario)
  await runner.runSteps(scenario.after.split(' '))
  await runner.stop()
  return runner.readOutput()
}

/** Its rows are not in a SQLite file. */
const CUSTOM_ENGINE_STORE = 'engine'
const scenarios = Object.entries(SCENARIOS).filter(([, { needsDisk }]) => !needsDisk)

test.each(scenarios)('%s continues from a savepoint', async (name, scenario) => {
  const topology = scenario.topology('')
  const diskChangelogs = topology
    .describe({ applicationId: GROUP })
    .stores.flatMap(
      ({ name, role, persistent, topic }) =>
        (role === 'task' && persistent && name !== CUSTOM_ENGINE_STORE && topic) || [],
    )
  const saveAndRestore =
    (losesChangelogs) =>
    async ({ cluster, clock, directory }) => {
      const createConfig = () => ({ ...scenario.config, applicationId: GROUP, clock, ports: cluster.connect() })
      const savepoint = join(directory, 'savepoint')
      for (const topic of losesChangelogs ? diskChangelogs : []) cluster.deleteTopic(topic)
      const { warnings } = await clock.run(
        createSavepoint(topology, createConfig(), savepoint, { fromStateDirs: losesChangelogs ? [directory] : [] }),
      )
      expect(warnings).toEqual([])
      await clock.run(restoreSavepoint(topology, createConfig(), savepoint, { replace: true, execute: true }))
    }
  const expected = await runScenario(scenario, () => {})
  // The simulation saves the changelogs of the DSL's operators.
  if (name.endsWith('-stores') || name === 'time-to-live')
    expect(await runScenario(scenario, saveAndRestore(false))).toEqual(expected)
  expect(await runScenario(scenario, saveAndRestore(true))).toEqual(expected)
})
