import { describe, expect, onTestFinished, test } from 'vitest'
import { SCENARIOS } from './programs/index.ts'
import { type ApplicationFixture, getExpectedOutput, listFixtures } from './support/fixtures.ts'
import { ScenarioRunner } from './support/scenario-runner.ts'
import { loadDirectory } from './support/snapshot.ts'

// Skips versioned stores: a broker retains their history by `min.compaction.lag.ms`, which this cleaner may ignore.
function compactChangelogs({ cluster }) {
  for (const [topic, { config }] of cluster.topics()) {
    if (config['cleanup.policy']?.includes('compact') && !config['min.compaction.lag.ms']) cluster.compact(topic)
  }
}

describe.each(listFixtures<ApplicationFixture>('applications'))('$name of $release', ({ name, read }) => {
  const scenario = SCENARIOS[name]
  const fixture = read()
  const { stores } = scenario.topology('').describe()
  const isOnDisk = ({ store }) => stores.find((description) => description.name === store).persistent

  async function resumeApplication(prepare) {
    const runner = await ScenarioRunner.from(fixture)
    onTestFinished(() => runner.dispose())
    prepare(runner)
    await runner.start(scenario)
    await runner.runSteps(fixture.after.split(' '))
    await runner.stop()
    expect(runner.readOutput()).toEqual(getExpectedOutput(fixture))
    return runner.restores.filter(isOnDisk)
  }

  test('resumes from its store files without a restore', async () => {
    const restores = await resumeApplication(({ directory }) => loadDirectory(fixture.closedDisk, directory))
    expect(restores.filter(({ restoredRecords }) => restoredRecords > 0)).toEqual([])
  })

  if (scenario.needsDisk) return

  test('resumes from the files of a killed process, and the rest of the changelogs', async () => {
    const restores = await resumeApplication(({ directory }) => loadDirectory(fixture.killedDisk, directory))
    expect(restores.some(({ startOffset }) => startOffset > 0)).toBe(true)
  })

  test('resumes with the disk lost', () => resumeApplication(() => {}))

  test('resumes with the disk lost and the changelogs compacted', () => resumeApplication(compactChangelogs))
})
