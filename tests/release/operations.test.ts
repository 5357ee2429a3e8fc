import { describe, expect, onTestFinished, test } from 'vitest'
import { main } from '../../packages/cli/src/main.ts'
import { FAILING_SCENARIO } from './programs/operations.ts'
import { listFixtures } from './support/fixtures.ts'
import { runCommand } from './support/run-command.ts'
import { ScenarioRunner } from './support/scenario-runner.ts'

describe.each(listFixtures('operations'))('$name of $release', ({ read }) => {
  async function loadFixture(excludedTopic?: string) {
    const fixture = read()
    fixture.kafka.topics = fixture.kafka.topics.filter(({ name }) => name !== excludedTopic)
    const runner = await ScenarioRunner.from(fixture)
    onTestFinished(() => runner.dispose())
    return runner
  }

  test('the task skips the record that the release marked', async () => {
    const runner = await loadFixture()
    await runner.start(FAILING_SCENARIO)
    await runner.runSteps([FAILING_SCENARIO.after])
    await runner.stop()
    expect(runner.readOutput()).toEqual(['a=1@1{at=1}', 'a=2@4{at=4}'])
  })

  test('the task fails on that record without the skips topic', async () => {
    const runner = await loadFixture('app-skips')
    await expect(runner.start(FAILING_SCENARIO)).rejects.toMatchObject({
      cause: { message: 'The record value is invalid.' },
    })
  })

  test.each([
    { excludedTopic: undefined, expectedCount: 1 },
    { excludedTopic: 'app-replays', expectedCount: 2 },
  ])(
    'dlq replay sends $expectedCount of 2 dead letters with excludedTopic $excludedTopic',
    async ({ excludedTopic, expectedCount }) => {
      const runner = await loadFixture(excludedTopic)
      const initialCount = runner.cluster.read('in').length
      await runCommand(main, runner, FAILING_SCENARIO, ['dlq', 'replay'], ['--execute'])
      expect(runner.cluster.read('in').length - initialCount).toBe(expectedCount)
    },
  )
})
