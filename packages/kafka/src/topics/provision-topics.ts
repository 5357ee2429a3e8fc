import type { Logger } from '#common'
import { KafkaError } from '../ports/kafka-error.ts'
import type { Admin, NewTopic, TopicInfo } from '../ports/ports.ts'

/** A topic that the application creates, with the role under which it is logged. */
export interface RequiredTopic extends NewTopic {
  readonly role: string
}

/**
 * Creates the missing topics, grows those with too few partitions, and adds their metadata to `topics`. `validate` is
 * called for each existing topic before any change, and again for each topic that was changed.
 */
export async function provisionTopics<Topic extends RequiredTopic>(
  { admin, logger }: { readonly admin: Admin; readonly logger: Logger },
  requested: readonly Topic[],
  topics: Map<string, TopicInfo>,
  validate: (expected: Topic, actual: TopicInfo) => void,
): Promise<void> {
  const required = requested.filter(({ partitionCount }) => partitionCount > 0)
  for (const topic of required) if (topics.has(topic.name)) validate(topic, topics.get(topic.name)!)
  const missing = required.filter(
    ({ name, partitionCount }) => (topics.get(name)?.partitionCount ?? 0) < partitionCount,
  )
  if (missing.length === 0) return
  for (const { role, ...topic } of missing) {
    if (topics.has(topic.name)) await admin.growTopic(topic.name, topic.partitionCount)
    else await admin.createTopic(topic)
    logger.info({ topic: topic.name, role, partitions: topic.partitionCount }, 'Set up an internal topic')
  }
  const created = await admin.describeTopics(missing.map(({ name }) => name))
  for (const topic of missing) {
    const info = created.get(topic.name)
    if (!info)
      throw new KafkaError('MISSING_TOPIC', 'retriable', 'A new topic is not visible yet.', { topic: topic.name })
    validate(topic, info)
    topics.set(topic.name, info)
  }
}
