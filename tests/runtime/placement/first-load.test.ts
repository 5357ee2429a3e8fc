import { mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { AT_LEAST_ONCE, buildCountTopology, createTextStore, GUARANTEES } from '../fixture.ts'
import { InstanceGroup } from './instance-group.ts'

// 8 MB of keys, which the sorter splits into more than one run.
const KEYS = Array.from({ length: 2000 }, (_, key) => `${(key * 7919) % 2000}`.padEnd(4000, '.'))

/** Creates a group of one instance that has counted each key once. */
async function createPopulatedGroup(settings = {}, partitions = 1) {
  const config = { checkpointIntervalMs: 600_000, restartGraceMs: 1000, ...settings }
  const group = new InstanceGroup(partitions, config, () => buildCountTopology())
  await group.addInstances('a')
  for (let partition = 0; partition < partitions; partition++) await group.fixture.process(KEYS.join(' '), partition)
  return group
}

/** Starts instance `b`, and records its store's restored keys and commits. Stalls once, after `stallAfter` records. */
async function startObservedInstance(group, settings = {}, stallAfter = Number.POSITIVE_INFINITY) {
  const observed = { keys: [], commits: [], stallAfter, resume: () => {} }
  const store = createTextStore()
  const open = store.open.bind(store)
  store.open = (context) => {
    const managed = open(context)
    const [commit, restore] = [managed.commit.bind(managed), managed.restore.bind(managed)]
    managed.commit = (checkpoint) => {
      observed.commits.push(observed.keys.length)
      commit(checkpoint)
    }
    managed.restore = (records) => {
      observed.keys.push(...records.map(({ key }) => key.toString()))
      restore(records)
    }
    managed.ready = () => {
      if (observed.keys.length < observed.stallAfter) return undefined
      observed.stallAfter = Number.POSITIVE_INFINITY
      return new Promise((resolve) => {
        observed.resume = resolve
      })
    }
    return managed
  }
  const defaults = { numStandbyReplicas: 1, acceptableRecoveryLag: 2, checkpointIntervalMs: 600_000, disk: 'b' }
  const b = group.fixture.create(buildCountTopology(undefined, store), {
    ...defaults,
    restartGraceMs: 1000,
    ...settings,
  })
  await b.start()
  return { b, observed }
}

const getStandbyLag = (app) => app.streams.metrics().standbyTasks[0]?.lag
const expectedCounts = Object.fromEntries(KEYS.map((key) => [key, '1']))

test('a new standby fills its file in the order of the keys, and commits it in batches', async () => {
  const group = await createPopulatedGroup()
  const { b, observed } = await startObservedInstance(group)
  await group.fixture.clock.runUntil(() => getStandbyLag(b) === 0 && observed.commits.includes(2000))
  expect(observed.keys.join()).toBe(KEYS.toSorted().join())
  expect(observed.commits).toEqual([500, 1000, 1500, 2000])
})

test('a standby with a file catches up in the order of the log, and commits in batches too', async () => {
  const group = new InstanceGroup(1, {})
  await group.addInstances('a', 'b')
  await group.processRound(1)
  await group.waitUntilStable()
  await group.stop('b')
  await group.fixture.process(KEYS.join(' '))
  const { b, observed } = await startObservedInstance(group)
  await group.fixture.clock.runUntil(() => getStandbyLag(b) === 0)
  expect(observed.keys.join()).toBe(KEYS.join())
  expect(observed.commits.filter((count) => count < 2000)).not.toEqual([])
})

test('a standby that cannot write its temporary file is loaded in the order of the log', async () => {
  const group = await createPopulatedGroup()
  mkdirSync(join(dirname(group.fixture.getStoreFilePath('b')), 'sorting.tmp'), { recursive: true })
  const { b, observed } = await startObservedInstance(group)
  await group.fixture.clock.runUntil(() => getStandbyLag(b) === 0)
  expect(observed.keys.join()).toBe(KEYS.join())
  expect([b.findLogs(/in the order of its changelog/).length, b.findLogs(/A standby failed/).length]).toEqual([1, 0])
})

describe('a load that stalls', () => {
  const getStandbyLags = (app) => app.streams.metrics().standbyTasks.map(({ lag }) => lag)

  test('lets the next store load first, and resumes later', async () => {
    const group = await createPopulatedGroup(AT_LEAST_ONCE, 2)
    const { b, observed } = await startObservedInstance(group, AT_LEAST_ONCE, 500)
    await group.fixture.clock.runUntil(() => observed.keys.length === 2500)
    expect([getStandbyLags(b).includes(2000), b.findLogs(/has stalled/).length]).toEqual([true, 1])
    observed.resume()
    await group.fixture.clock.runUntil(() => b.streams.health().ready)
    expect([observed.keys.length, b.findLogs(/Wiping|A standby failed/).length]).toEqual([4000, 0])
  })

  test('does not fail the next store when retention shortens its log meanwhile', async () => {
    const settings = { topicConfig: { 'cleanup.policy': 'compact,delete' } }
    const group = await createPopulatedGroup(settings, 2)
    const { b, observed } = await startObservedInstance(group, settings, 500)
    await group.fixture.clock.runUntil(() => observed.keys.length === 500)
    for (const partition of [0, 1]) group.fixture.cluster.deleteRecords('app-counts-changelog', partition, 100)
    await group.fixture.clock.runUntil(() => observed.keys.length === 500 + 1900)
    expect(b.findLogs(/A standby failed/)).toEqual([])
  })
})

describe.each(GUARANTEES)('%s: a file whose first load was interrupted', (processingGuarantee) => {
  async function startHalfLoadedStandby() {
    const group = await createPopulatedGroup({ processingGuarantee })
    const { b, observed } = await startObservedInstance(group, { processingGuarantee }, 1000)
    await group.fixture.clock.runUntil(() => observed.stallAfter === Number.POSITIVE_INFINITY)
    return { group, b }
  }

  test('is not warm, and is fully restored if the task is assigned', async () => {
    const { group, b } = await startHalfLoadedStandby()
    await group.fixture.clock.advance(3000)
    expect([getStandbyLag(b) >= 2000, b.streams.health().ready]).toEqual([true, false])
    await group.stop('a')
    await group.fixture.clock.runUntil(() => b.streams.metrics().tasks[0]?.state === 'running')
    expect([b.getEntries(), b.findLogs(/Wiping/).length]).toEqual([expectedCounts, 1])
  })

  test('answers no query', async () => {
    const { b } = await startHalfLoadedStandby()
    const runQuery = () => b.streams.store('counts', { includeStandbys: true }).get(KEYS.toSorted().at(-1))
    expect(runQuery).toThrow(expect.objectContaining({ code: 'STORE_RESTORING' }))
  })

  test.each(['close', 'crash'])('is not trusted after a %s', async (end) => {
    const { group, b } = await startHalfLoadedStandby()
    await b[end]()
    await group.addInstances('b')
    await group.stop('a')
    await group.waitUntilStable()
    const restarted = group.apps.get('b')
    expect([restarted.getEntries(), restarted.findLogs(/Wiping/).length, group.fullRestoreCount]).toEqual([
      expectedCounts,
      1,
      0,
    ])
  })
})
