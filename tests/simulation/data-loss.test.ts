// Simulates faults that destroy data in the cluster. Under them, a sum must be right, or the instance must stop with
// its files intact.
import { existsSync, readFileSync } from 'node:fs'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { CHANGELOG, GUARANTEES, RuntimeFixture } from '../runtime/fixture.ts'
import { buildSumTopology, DAY_MS, deleteChangelogRecords } from '../runtime/restore/sum-application.ts'

const PARTITIONS = [0, 1]
const HOUR_MS = 3_600_000

/** Each fault, and the error code with which it may stop an instance. `fraction` selects one of the log's records. */
const FAULTS = {
  none: { code: undefined, inject() {} },
  'expired offsets': { code: 'OFFSET_LOST', inject: ({ clock }) => clock.advance(8 * DAY_MS) },
  'input retention': {
    code: 'OFFSET_LOST',
    inject(fixture, partition, fraction) {
      // A partition that was never committed starts wherever its log does.
      if (fixture.getCommittedOffset('in', partition) === undefined) return
      fixture.cluster.deleteRecords('in', partition, selectOffset(fixture, 'in', partition, fraction))
    },
  },
  'truncated changelog': {
    code: 'CHANGELOG_LOST',
    inject(fixture, partition, fraction) {
      if (fixture.cluster.read(CHANGELOG, { partition }).length === 0) return
      fixture.cluster.truncateLog(CHANGELOG, partition, selectOffset(fixture, CHANGELOG, partition, fraction))
    },
  },
  'changelog retention': {
    code: 'CHANGELOG_LOST',
    inject: (fixture, partition, fraction) =>
      deleteChangelogRecords(fixture.cluster, selectOffset(fixture, CHANGELOG, partition, fraction), partition),
  },
  'changed cleanup.policy': {
    code: 'UNSAFE_TOPIC_CONFIG',
    inject: ({ cluster }) =>
      cluster.alterTopicConfig(CHANGELOG, { 'cleanup.policy': 'delete', 'retention.ms': '1000' }),
  },
  'changed delete.retention.ms': {
    code: undefined,
    async inject({ cluster, clock }) {
      cluster.alterTopicConfig(CHANGELOG, { 'delete.retention.ms': `${HOUR_MS}` })
      cluster.compact()
      await clock.advance(2 * HOUR_MS)
      cluster.compact()
    },
  },
}

function selectOffset({ cluster }, topic, partition, fraction) {
  const records = cluster.read(topic, { partition })
  return records[Math.floor(fraction * records.length)]?.offset ?? 0
}

const recordArbitrary = fc.record({
  partition: fc.constantFrom(...PARTITIONS),
  key: fc.constantFrom('a', 'b', 'c'),
  value: fc.constantFrom('1', '10', 'delete'),
})

/** One run of an instance: its input arrives, then the fault occurs, and then the instance starts. */
const roundArbitrary = fc.record({
  records: fc.array(recordArbitrary, { minLength: 2, maxLength: 8 }),
  fault: fc.constantFrom(...Object.keys(FAULTS)),
  partition: fc.constantFrom(...PARTITIONS),
  fraction: fc.constantFrom(0, 0.5, 0.99),
  disk: fc.constantFrom('a', 'b', 'c'),
})

function readFiles(fixture, disk) {
  const paths = PARTITIONS.map((partition) => fixture.getStoreFilePath(disk, partition))
  return paths.map((path) => (existsSync(path) ? readFileSync(path) : undefined))
}

/** Returns the code with which an instance stopped, or 'completed'. */
async function simulate(processingGuarantee, rounds) {
  const fixture = new RuntimeFixture(PARTITIONS.length)
  const { cluster, clock } = fixture
  const expectedSums = {}
  const expectedOutput = []
  const possibleCodes = []
  for (const [index, { records, fault, partition, fraction, disk }] of rounds.entries()) {
    for (const record of records) {
      const key = `${record.key}${record.partition}`
      fixture.send(`${key}=${record.value}`, 'in', record.partition)
      if (record.value === 'delete') delete expectedSums[key]
      else expectedSums[key] = String(Number(expectedSums[key] ?? 0) + Number(record.value))
      expectedOutput.push(`${key}=${expectedSums[key] ?? null}`)
    }
    if (index > 0) await FAULTS[fault].inject(fixture, partition, fraction)
    if (index > 0) possibleCodes.push(FAULTS[fault].code)
    const filesBefore = readFiles(fixture, disk)
    const app = fixture.create(buildSumTopology(), { processingGuarantee, disk })
    await app.start().catch(() => {})
    const isDone = () => app.streams.state() === 'RUNNING' && cluster.isCaughtUp('app', ['in'])
    await clock.runUntil(() => app.streams.state() === 'ERROR' || isDone())
    const output = fixture.read().split(' ')
    for (const key of new Set(expectedOutput.map((line) => line.slice(0, 3)))) {
      const [actual, expected] = [output, expectedOutput].map((lines) => lines.filter((line) => line.startsWith(key)))
      expect(actual).toEqual(isDone() ? expected : expected.slice(0, actual.length))
    }
    if (!isDone()) {
      const error = await app.waitForFailure()
      expect(possibleCodes).toContain(error.code)
      const filesAfter = readFiles(fixture, disk)
      for (const failed of error.partition === undefined ? PARTITIONS : [error.partition])
        expect(filesBefore[failed]?.equals(filesAfter[failed]) ?? true).toBe(true)
      return error.code
    }
    expect(app.getEntries()).toEqual(expectedSums)
    await app.close()
  }
  return 'completed'
}

test.each(GUARANTEES)('%s: sums are right, or the instance stops with its files intact', async (guarantee) => {
  const outcomes = new Set()
  const roundsArbitrary = fc.array(roundArbitrary, { minLength: 3, maxLength: 6 })
  const property = fc.asyncProperty(
    roundsArbitrary,
    async (rounds) => void outcomes.add(await simulate(guarantee, rounds)),
  )
  await fc.assert(property, { seed: 1, numRuns: 60 })
  expect(outcomes).toEqual(new Set(['completed', 'OFFSET_LOST', 'CHANGELOG_LOST', 'UNSAFE_TOPIC_CONFIG']))
})
