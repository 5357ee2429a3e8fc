import type { Clock, OffsetReset } from '#common'
import type { Admin, TopicPartition } from '../ports/ports.ts'

/** The log start, the last stable offset, or the first record at or after a timestamp in milliseconds. */
export type OffsetResetTarget = 'earliest' | 'latest' | number

/** Converts `byDurationMs` to a timestamp, and returns the other policies unchanged. */
export function resolveResetTarget(policy: OffsetReset, clock: Clock): OffsetResetTarget | 'none' {
  return typeof policy === 'string' ? policy : Math.max(0, clock.now() - policy.byDurationMs)
}

/** Fetches the offset of `target` in each partition. A timestamp after the last record resolves like `latest`. */
export async function fetchResetOffsets(
  admin: Admin,
  partitions: readonly TopicPartition[],
  target: OffsetResetTarget,
): Promise<number[]> {
  if (target === 'earliest') return admin.startOffsets(partitions)
  // The end offsets are fetched first, so that a record written between the two requests is not skipped.
  const endOffsets = await admin.endOffsets(partitions, 'committed')
  if (target === 'latest') return endOffsets
  const offsets = await admin.offsetsForTimes(partitions.map((partition) => ({ ...partition, timestamp: target })))
  return endOffsets.map((endOffset, index) => offsets[index] ?? endOffset)
}
