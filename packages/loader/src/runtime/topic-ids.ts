import type { Admin, TopicPartition } from '#kafka'
import { isZeroTopicId } from '#kafka'
import { createTopicRecreatedError } from '../model/errors.ts'
import { PartitionMap } from '../model/partition-map.ts'
import type { ResumePoint } from '../model/sink.ts'

const RECOVERY_HINT =
  'To load the new topic from its start, delete the positions that the sink has stored for it, or use a new "groupId".'

/** Maps topic names to topic ids. An offset in a deleted topic is invalid in a recreated topic of the same name. */
export class TopicIds {
  private readonly admin: Admin
  private readonly ids = new Map<string, string>()
  /** In-memory fallback for sinks that do not store the topic id. */
  private readonly lastReadTopicIds = new PartitionMap<string>()

  constructor(admin: Admin) {
    this.admin = admin
  }

  /** Returns the id of the topic that is being read under the name `topic`. */
  get(topic: string): string | undefined {
    return this.ids.get(topic)
  }

  /** Fetches topic ids. Throws if a topic of `activePartitions` was recreated, and records those of `newPartitions`. */
  async refresh(
    activePartitions: readonly TopicPartition[],
    newPartitions: readonly TopicPartition[] = [],
  ): Promise<void> {
    const expectedIds = new Map(activePartitions.map(({ topic }) => [topic, this.ids.get(topic)]))
    const names = new Set([...expectedIds.keys(), ...newPartitions.map(({ topic }) => topic)])
    if (names.size === 0) return
    for (const [topic, { id }] of await this.admin.describeTopics([...names])) {
      if (isZeroTopicId(id)) continue
      const expectedId = expectedIds.get(topic)
      if (expectedId === undefined) this.ids.set(topic, id)
      else if (expectedId !== id) throw createTopicRecreatedError(topic, RECOVERY_HINT)
    }
  }

  /** Throws if `point` belongs to a deleted topic of the same name. Offset 0 is valid in any topic. */
  checkResumePoint(point: ResumePoint): void {
    const id = this.ids.get(point.topic)
    if (id === undefined) return
    const storedId = point.topicId ?? this.lastReadTopicIds.get(point) ?? id
    if (point.offset && storedId !== id) throw createTopicRecreatedError(point.topic, RECOVERY_HINT)
    this.lastReadTopicIds.set(point, id)
  }
}
