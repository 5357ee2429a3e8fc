import { expect, test } from 'vitest'
import { createTempDirectory, runCli } from '../cli/support.ts'
import { SCENARIOS } from './programs/index.ts'
import { listFixtures } from './support/fixtures.ts'
import { GROUP } from './support/topics.ts'

const STRICT = ['--fail-on', 'waits']

const { saveFile: save } = createTempDirectory()
const describeScenario = (name) =>
  SCENARIOS[name].topology('').describe({ ...SCENARIOS[name].config, applicationId: GROUP })
const savedDescriptions = listFixtures('descriptions')

test.each(savedDescriptions)(
  '$name, as $release saved it, is safe to upgrade, and a real change is not',
  async ({ name, path }) => {
    const isText = name.endsWith('.txt')
    const runDiff = (scenario, ...flags) => {
      const description = describeScenario(scenario)
      return runCli('diff', path, save(isText ? String(description) : JSON.stringify(description)), ...flags)
    }
    // Text lacks the stores' settings, so the most it can show is that no state is lost.
    expect(await runDiff(name.replace('.txt', ''), ...(isText ? [] : STRICT))).toMatchObject({ code: 0, err: '' })
    expect(await runDiff('count', ...STRICT)).toMatchObject({ code: 1 })
  },
)

// Instances with different fingerprints cannot run concurrently, so a changed one would break rolling upgrades.
test.each(savedDescriptions.filter(({ path }) => path.endsWith('.json')))(
  '$name has the fingerprint of $release',
  ({ name, read }) => {
    expect(describeScenario(name).fingerprint).toBe(read().fingerprint)
  },
)

test.each(savedDescriptions.filter(({ release, path }) => release !== 'cca0c52' && path.endsWith('.json')))(
  '$name is encoded to the same JSON as in $release',
  ({ name, read }) => {
    // The changelogs of window and session stores were `compact,delete` then, and are only compacted now.
    const compacted = {
      defaults: { 'cleanup.policy': 'compact' },
      overrides: { 'cleanup.policy': 'compact', 'retention.ms': '-1' },
    }
    const upgrade = (_, value) => {
      if (value?.defaults?.['cleanup.policy'] === 'compact,delete') return compacted
      const isWindowChangelogConfig = value?.['cleanup.policy'] === 'compact,delete' && value['message.timestamp.type']
      return isWindowChangelogConfig ? { ...value, ...compacted.overrides } : value
    }
    expect(JSON.stringify(describeScenario(name))).toBe(JSON.stringify(read(), upgrade))
  },
)
