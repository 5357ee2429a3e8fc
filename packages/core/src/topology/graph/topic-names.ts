/** The settings of every internal topic. Records must keep the timestamps that they were written with. */
export const INTERNAL_TOPIC_CONFIG: Readonly<Record<string, string>> = Object.freeze({
  'message.timestamp.type': 'CreateTime',
})

/** The settings of a repartition topic. Its records are purged once committed, so none may expire before. */
export const REPARTITION_TOPIC_CONFIG: Readonly<Record<string, string>> = Object.freeze({
  'cleanup.policy': 'delete',
  'retention.ms': '-1',
  'segment.bytes': '52428800',
})

/** The settings of the status topic. Only the records of the last few seconds are needed. */
export const STATUS_TOPIC_CONFIG: Readonly<Record<string, string>> = Object.freeze({
  'cleanup.policy': 'compact,delete',
  'retention.ms': '3600000',
  'segment.ms': '3600000',
})

/** Kafka's assignor is slow with many topics and unequal subscriptions. */
export const MAX_SLOTS = 64

/** The topic that a store is logged to. */
export function getChangelogTopicName(applicationId: string, store: string): string {
  return getInternalTopicName(applicationId, `${store}-changelog`)
}

/** The full name of an internal topic. */
export function getInternalTopicName(applicationId: string, name: string): string {
  return `${applicationId}-${name}`
}

/** The empty topic whose partitions represent the tasks of a sub-topology with several source topics. */
export function getAssignmentTopicName(applicationId: string, sourcesHash: string): string {
  return getInternalTopicName(applicationId, `${sourcesHash}-lead`)
}

/** The empty topic whose single partition represents an assignment slot, if `numStandbyReplicas` is set. */
export function getSlotTopicName(applicationId: string, slot: number): string {
  return `${getSlotTopicPrefix(applicationId)}${slot}`
}

/** The name of a slot topic, without its number. */
export function getSlotTopicPrefix(applicationId: string): string {
  return getInternalTopicName(applicationId, 'placement-seat-')
}

/** Returns the slot number of `topic`, or undefined if it is not a slot topic. */
export function parseSlotNumber(applicationId: string, topic: string): number | undefined {
  const prefix = getSlotTopicPrefix(applicationId)
  return topic.startsWith(prefix) && /^\d+$/.test(topic.slice(prefix.length))
    ? Number(topic.slice(prefix.length))
    : undefined
}

/** The topic in which instances publish the status of their local state, if `numStandbyReplicas` is set. */
export function getStatusTopicName(applicationId: string): string {
  return getInternalTopicName(applicationId, 'placement-status')
}

/** Whether `topic` is the status topic or a slot topic. */
export function isPlacementTopic(applicationId: string, topic: string): boolean {
  return topic === getStatusTopicName(applicationId) || parseSlotNumber(applicationId, topic) !== undefined
}

/** The topic in which `millrace skip` lists records. It exists only once that command has been used. */
export function getSkipsTopicName(applicationId: string): string {
  return `${applicationId}-skips`
}

/** The topic in which `millrace dlq replay` stores its progress. */
export function getReplaysTopicName(applicationId: string): string {
  return `${applicationId}-replays`
}

/** The compacted topic with the application's durable metadata, such as which inputs were ever committed. */
export function getMetadataTopicName(applicationId: string): string {
  return `${applicationId}-millrace-metadata`
}
