import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { findLastRecords } from '../src/records/last-records.ts'

/** Runs `findLastRecords` on partitions that are arrays of timestamps, and counts the records that it reads. */
async function runSearch(partitions, count, matchesTimestamp = () => true) {
  let readCount = 0
  const openCursor = async (ranges) =>
    ranges.map(({ topic, partition, start, end }) => {
      readCount += end - start
      const timestamps = partitions[partition].slice(start, end)
      return { topic, partition, records: timestamps.map((timestamp, index) => ({ timestamp, offset: start + index })) }
    })
  const session = { config: { clock: { now: () => 0 } }, openCursor }
  const ranges = partitions.map(({ length }, partition) => ({ topic: 't', partition, start: 0, end: length }))
  const matchesFilter = async ({ timestamp }) => matchesTimestamp(timestamp)
  const records = await findLastRecords(session, ranges, count, matchesFilter, () => {})
  return { positions: records.map(({ partition, record }) => [partition, record.offset]), readCount }
}

test('the last 5,000 records of 100 partitions take reads in proportion to 5,000', async () => {
  const timestamps = Array.from({ length: 10_000 }, (_, index) => index)
  const { positions, readCount } = await runSearch(Array(100).fill(timestamps), 5000)
  expect(positions).toHaveLength(5000)
  expect(readCount).toBeLessThanOrEqual(20_000)
})

test('returns the same records as a merge of the whole partitions', async () => {
  const logs = fc.array(fc.array(fc.nat(20), { maxLength: 60, size: 'max' }), { minLength: 1 })
  const property = fc.asyncProperty(logs, fc.nat(25), fc.nat(20), async (partitions, count, maxMs) => {
    const remaining = partitions.map((timestamps, partition) =>
      timestamps.map((ms, offset) => ({ ms, partition, offset })).filter(({ ms }) => ms <= maxMs),
    )
    const expected = []
    while (expected.length < count && remaining.flat().length > 0) {
      const lastRecords = remaining.flatMap((records) => records.slice(-1))
      const { partition } = lastRecords.sort((a, b) => a.ms - b.ms).at(-1)
      expected.unshift([partition, remaining[partition].pop().offset])
    }
    expect((await runSearch(partitions, count, (ms) => ms <= maxMs)).positions).toEqual(expected)
  })
  await fc.assert(property, { seed: 1, numRuns: 200 })
})
