import { StreamsError } from '#common'
import type { TaskInput } from '../../task/options.ts'
import type { StorePlan } from '../../topology/plan/plan-types.ts'

/** A partition of a store's topic, of which a full restore has read `recordCount` records below `offset`. */
export interface RestoredPartition extends Pick<TaskInput, 'partition' | 'offset' | 'ancestors'> {
  readonly recordCount: number
}

/**
 * Throws if a full restore has applied records of an ancestor, and fewer records than offsets of the added partition.
 * Compaction removes a tombstone from the added partition, but never the key's earlier record from the ancestor.
 */
export function requireCompleteAddedPartitions(plan: StorePlan, partitions: readonly RestoredPartition[]): void {
  const recordCounts = new Map(partitions.map(({ partition, recordCount }) => [partition, recordCount]))
  const incomplete = partitions.find(
    ({ recordCount, offset, ancestors = [] }) =>
      recordCount < offset && ancestors.some((ancestor) => recordCounts.get(ancestor)! > 0),
  )
  if (!incomplete) return
  throw new StreamsError(
    'PARTITIONS_CHANGED',
    'The topic of a global or read-only store has gained this partition, and compaction may have removed its tombstones, ' +
      'so a full restore could bring back deleted rows from the older partitions. Write the current rows to a new topic ' +
      'and read that, or list the topic in expiringTopics to accept such rows.',
    { topic: plan.topic, partition: incomplete.partition, store: plan.name },
  )
}
