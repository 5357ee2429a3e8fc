import type { Admin } from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'
import {
  getSlotTopicName,
  getStatusTopicName,
  MAX_SLOTS,
  STATUS_TOPIC_CONFIG,
} from '../../topology/graph/topic-names.ts'

// Applies while the topology's patterns match no topic.
const DEFAULT_SLOT_COUNT = 16

/** Returns one slot per partition, or above the maximum, the slot count that divides the partitions most evenly. */
function computeSlotCount(partitions: number): number {
  return partitions === 0 ? DEFAULT_SLOT_COUNT : Math.ceil(partitions / Math.ceil(partitions / MAX_SLOTS))
}

/**
 * Creates the missing slot topics and the status topic, and returns the slot count. The highest slot topic defines that
 * count and is created first, so instances that start concurrently converge on one value.
 */
export async function provisionPlacementTopics(
  { applicationId, logger, userConfig: { topicConfig } }: ResolvedConfig,
  admin: Admin,
  known: { readonly partitionCount: number; readonly slotCount: number; readonly replicationFactor: number },
): Promise<number> {
  const status = getStatusTopicName(applicationId)
  const slotTopics = Array.from({ length: MAX_SLOTS }, (_, slot) => getSlotTopicName(applicationId, slot))
  // With ACLs that name each topic, describing a slot topic that does not exist is an authorization error.
  const existing = new Set(await admin.listTopics())
  const existingCount = slotTopics.findLastIndex((topic) => existing.has(topic)) + 1
  const count = Math.max(existingCount, known.slotCount) || computeSlotCount(known.partitionCount)
  const missing = [status, ...slotTopics.slice(0, count)].filter((topic) => !existing.has(topic)).reverse()
  const statusConfig = Object.fromEntries(
    Object.entries(STATUS_TOPIC_CONFIG).filter(([name]) => topicConfig?.[name] !== null),
  )
  const createTopic = (name: string): Promise<void> =>
    admin.createTopic({
      name,
      partitionCount: 1,
      replicationFactor: known.replicationFactor,
      config: name === status ? statusConfig : {},
    })
  if (missing.length === 0) return count
  await createTopic(missing[0]!)
  await Promise.all(missing.slice(1).map(createTopic))
  logger.info({ slotCount: count }, 'Set up the topics for placement')
  return count
}
