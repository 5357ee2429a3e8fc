import type { OffsetRange, RawRecord } from '#kafka'
import type { Session } from '../cluster/session.ts'
import { readRanges } from './log.ts'

/** A record and the partition that it was read from. */
export interface PartitionRecord {
  readonly partition: number
  readonly record: RawRecord
}

/** Returns whether a record is included in the result. */
export type RecordFilter = (record: RawRecord) => Promise<boolean>

/**
 * Reads backwards in growing steps, since markers, compaction and `matchesFilter` yield fewer records than offsets.
 * It retains the last `count` records so far, and about twice as many candidates from the current step.
 */
export async function findLastRecords(
  session: Session,
  ranges: readonly OffsetRange[],
  count: number,
  matchesFilter: RecordFilter,
  reportProgress: (line: string) => void,
): Promise<PartitionRecord[]> {
  let lastRecords: PartitionRecord[] = []
  let remainingRanges = ranges.filter(({ start, end }) => start < end && count > 0)
  let stepSize = 0
  while (remainingRanges.length > 0) {
    const quota = Math.min(count, Math.ceil((2 * count) / remainingRanges.length))
    stepSize = Math.max(stepSize, 2 * quota)
    const stepRanges = remainingRanges.map((range) => ({
      ...range,
      start: Math.max(range.start, range.end - stepSize),
    }))
    const candidates = new Map(ranges.map(({ partition }): [number, RawRecord[]] => [partition, []]))
    for await (const { partition, records } of readRanges(session, stepRanges, reportProgress)) {
      const partitionRecords = candidates.get(partition)!
      for (const record of records) if (await matchesFilter(record)) partitionRecords.push(record)
      partitionRecords.splice(0, partitionRecords.length - quota)
    }
    const unreadRanges = remainingRanges.map((range, index) => {
      const records = candidates.get(range.partition)!
      return { ...range, end: records.length === quota ? records[0]!.offset : stepRanges[index]!.start }
    })
    if (candidates.values().every((records) => records.length < quota)) stepSize *= 4
    for (const { partition, record } of lastRecords) candidates.get(partition)!.push(record)
    const fullPartition = candidates.keys().find((partition) => candidates.get(partition)!.length >= count)
    lastRecords = mergeFromEnd(candidates, count)
    // If a candidate was not selected, no earlier record of its partition can be.
    remainingRanges = unreadRanges.filter(
      ({ partition, start, end }) =>
        start < end && partition !== fullPartition && candidates.get(partition)!.length === 0,
    )
  }
  return lastRecords
}

/** Removes and returns the last `count` records by timestamp, preserving the order within each partition. */
function mergeFromEnd(recordsByPartition: ReadonlyMap<number, RawRecord[]>, count: number): PartitionRecord[] {
  const merged: PartitionRecord[] = []
  while (merged.length < count) {
    let latest: PartitionRecord | undefined
    for (const [partition, records] of recordsByPartition) {
      const record = records.at(-1)
      if (record && (!latest || record.timestamp >= latest.record.timestamp)) latest = { partition, record }
    }
    if (!latest) break
    recordsByPartition.get(latest.partition)!.pop()
    merged.push(latest)
  }
  return merged.reverse()
}
