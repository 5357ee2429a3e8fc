// Instances of the last release run beside current ones in a rolling deploy, so they must read what the current code writes.
import { expect, onTestFinished, test } from 'vitest'
import { SCENARIOS } from './programs/index.ts'
import { listFixtures } from './support/fixtures.ts'
import { ScenarioRunner } from './support/scenario-runner.ts'

const fixtures = listFixtures('applications').filter(({ release }) => release !== 'cca0c52')
const selectFixtures = (...names) => fixtures.filter(({ name }) => names.includes(name))
const getRecords = ({ topics }, suffix) =>
  topics
    .filter(({ name }) => name.endsWith(suffix))
    .flatMap(({ partitions }) => partitions.flatMap(({ records }) => records))
const getValues = (kafka, suffix) => getRecords(kafka, suffix).map(([, , , value]) => value)

/** Runs the recorded steps with the current code, on an empty cluster. */
async function runScenario(name) {
  const runner = ScenarioRunner.createEmpty()
  onTestFinished(() => runner.dispose())
  await runner.start(SCENARIOS[name])
  await runner.runSteps(SCENARIOS[name].before.split(' '))
  await runner.stop()
  return { ...(await runner.save()), memberClientId: runner.memberClientId }
}

test.each(selectFixtures('count', 'task-assignment', 'placement', 'foreign-key-join', 'fed-stores'))(
  '$name has the member token of $release',
  async ({ name, read }) => {
    // The status key is random.
    const removeStatusKey = ({ memberClientId }) => memberClientId.replace(/\.[\da-f]+~/, '.~')
    // The list of value versions, empty here, extends the configured client id, which releases do not compare.
    const expected = removeStatusKey(read()).replace('app+', 'app@+')
    expect(removeStatusKey(await runScenario(name))).toBe(expected)
  },
)

test.each(selectFixtures('placement'))(
  'member statuses are encoded as in $release, with claims added',
  async ({ name, read }) => {
    const expected = getValues(read().kafka, '-placement-status').at(-1)
    expect(expected).toContain('"seat":1')
    const statuses = getValues((await runScenario(name)).kafka, '-placement-status')
    expect(statuses.map((status) => status.replace(/,"claims":\{[^}]*\}/, ''))).toContain(expected)
  },
)

test.each(selectFixtures('versioned-values'))('versioned values are encoded as in $release', async ({ name, read }) => {
  const expected = getValues(read().kafka, '-changelog')
  expect(expected).toContain('\xfeMRV\xff\xc0\x00\x0214')
  expect(getValues((await runScenario(name)).kafka, '-changelog')).toEqual(expected)
})

test.each(selectFixtures('buffered-table-join'))('overflow rows are encoded as in $release', async ({ name, read }) => {
  const getOverflowRows = ({ kafka }) =>
    getRecords(kafka, '-Buffer-changelog').filter(([, , key]) => key.charCodeAt(0) & 0x80)
  const expected = getOverflowRows(read())
  expect(expected).not.toEqual([])
  expect(getOverflowRows(await runScenario(name))).toEqual(expected)
})

test.each(selectFixtures('count'))(
  'the topic ids that $release stored detect a recreated changelog',
  async ({ name, read }) => {
    const fixture = read()
    fixture.kafka.topics.find((topic) => topic.name.endsWith('-changelog')).id = crypto.randomUUID()
    const runner = await ScenarioRunner.from(fixture)
    onTestFinished(() => runner.dispose())
    await expect(runner.start(SCENARIOS[name])).rejects.toMatchObject({ code: 'CHANGELOG_LOST' })
  },
)
