import { monotonicNow } from '#common'
import type { OffsetRange, RawRecord, TopicPartition } from '#kafka'
import { fetchLogRanges, listPartitions, type Session } from '../cluster/session.ts'
import { createNotFoundError, createUsageError } from '../errors.ts'
import { quoteName } from '../text-format.ts'

const PROGRESS_INTERVAL_MS = 2000

/** Records of one partition, in order. */
export interface Page extends TopicPartition {
  readonly records: readonly RawRecord[]
}

/** Fetches the read-committed offset range of each partition of `topic`, or only of `selectedPartition`. */
export async function fetchOffsetRanges(
  { admin }: Session,
  topic: string,
  selectedPartition?: number,
): Promise<OffsetRange[]> {
  const allPartitions = listPartitions([topic], await admin.describeTopics([topic]))
  if (allPartitions.length === 0)
    throw createNotFoundError(`The topic ${quoteName(topic)} does not exist on the brokers.`)
  if (selectedPartition !== undefined && selectedPartition >= allPartitions.length) {
    throw createUsageError(
      `The topic ${quoteName(topic)} has the partitions 0 to ${allPartitions.length - 1}, and no partition ${selectedPartition}.`,
    )
  }
  const partitions = selectedPartition === undefined ? allPartitions : [allPartitions[selectedPartition]!]
  return fetchLogRanges(admin, partitions, 'committed')
}

/** Moves the start of each range to its first record at or after `timestamp`. */
export async function seekToTimestamp(
  { admin }: Session,
  ranges: readonly OffsetRange[],
  timestamp: number,
): Promise<OffsetRange[]> {
  const offsets = await admin.offsetsForTimes(ranges.map(({ topic, partition }) => ({ topic, partition, timestamp })))
  return ranges.map((range, index) => ({ ...range, start: Math.min(offsets[index] ?? range.end, range.end) }))
}

/** Reads `ranges` concurrently. If they are finite, reports progress every `PROGRESS_INTERVAL_MS`. */
export async function* readRanges(
  session: Session,
  ranges: readonly OffsetRange[],
  reportProgress: (line: string) => void,
): AsyncGenerator<Page> {
  if (ranges.every(({ start, end }) => start >= end)) return
  const { clock } = session.config
  const cursor = await session.openCursor(ranges)
  const totalCount = cursor.remainingOffsetCount
  let reportedMs = monotonicNow(clock)
  for await (const { topic, partition, records } of cursor) {
    yield { topic, partition, records }
    if (!Number.isFinite(totalCount) || monotonicNow(clock) - reportedMs < PROGRESS_INTERVAL_MS) continue
    reportedMs = monotonicNow(clock)
    reportProgress(`Read ${Math.floor(100 * (1 - cursor.remainingOffsetCount / totalCount))}% of ${totalCount} offsets`)
  }
}

/** Reads the record at `offset`. Throws NOT_FOUND if there is none. */
export async function readRecordAt(session: Session, range: OffsetRange, offset: number): Promise<RawRecord> {
  const { topic, partition, start, end } = range
  const requestedRanges = offset >= start && offset < end ? [{ ...range, start: offset, end: offset + 1 }] : []
  for await (const { records } of readRanges(session, requestedRanges, () => {})) if (records[0]) return records[0]
  const reason =
    requestedRanges.length > 0
      ? "It was compacted or aborted, or is a transaction's marker."
      : start < end
        ? `The log has the offsets ${start} to ${end - 1}.`
        : 'The log is empty.'
  throw createNotFoundError(
    `Partition ${partition} of ${quoteName(topic)} has no record at offset ${offset}. ${reason}`,
  )
}
