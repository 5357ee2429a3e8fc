import type { TopicPartition } from '#kafka'
import { getSlotTopicName } from '../../topology/graph/topic-names.ts'

/** A sub-topology's own assignment topic. */
export interface AssignmentTopic {
  readonly topic: string
  /** 0 if the topic does not exist. */
  readonly partitionCount: number
}

/**
 * Maps each task to its assignment slot: the partition whose owner in the consumer group runs the task. Fencing
 * requires that all members with running tasks use the same mapping.
 */
export interface AssignmentStrategy {
  /** Identifies the strategy in a member id. `createAssignmentStrategy` accepts it. */
  readonly name: string
  /** The topics whose partitions are the slots. */
  readonly topics: readonly string[]
  /** Equal for two strategies if and only if their mappings are equal. Member ids contain its hash. */
  readonly signature: string
  /** Whether each task's slot is its own partition of its own assignment topic. */
  readonly isIdentityMapping: boolean
  /** Returns the slot of task `partition` of the sub-topology whose own assignment topic is `assignmentTopic`. */
  getSlot(assignmentTopic: string, partition: number): TopicPartition
}

/**
 * Uses the partitions of the assignment topics as slots. With the unit `partition`, sub-topologies with equal partition
 * counts share the assignment topic whose name sorts first.
 */
class AssignmentTopicStrategy implements AssignmentStrategy {
  readonly name: string
  readonly topics: readonly string[]
  readonly signature: string
  readonly isIdentityMapping: boolean
  private readonly sharedTopics: ReadonlyMap<string, string>

  constructor(
    unit: 'task' | 'partition',
    assignmentTopics: readonly AssignmentTopic[],
    isSubscribed: (topic: string) => boolean,
  ) {
    const candidates = assignmentTopics.filter(
      ({ topic, partitionCount }) => unit === 'partition' && partitionCount > 0 && isSubscribed(topic),
    )
    this.sharedTopics = new Map(
      assignmentTopics.map(({ topic, partitionCount }) => [
        topic,
        candidates.find((candidate) => candidate.partitionCount === partitionCount)?.topic ?? topic,
      ]),
    )
    this.name = unit
    this.topics = [...new Set(this.sharedTopics.values())]
    this.signature = JSON.stringify([0, [...this.sharedTopics]])
    this.isIdentityMapping = this.topics.length === this.sharedTopics.size
  }

  getSlot(assignmentTopic: string, partition: number): TopicPartition {
    return { topic: this.sharedTopics.get(assignmentTopic)!, partition }
  }
}

/** Uses one single-partition topic per slot, so that a member can select its slots through its subscription. */
class SlotTopicStrategy implements AssignmentStrategy {
  readonly name: string
  readonly signature: string
  readonly isIdentityMapping = false
  private readonly applicationId: string
  private readonly slotCount: number

  constructor(slotCount: number, applicationId: string, assignmentTopics: readonly AssignmentTopic[]) {
    this.applicationId = applicationId
    this.slotCount = slotCount
    this.name = String(slotCount)
    this.signature = JSON.stringify([slotCount, [...new Map(assignmentTopics.map(({ topic }) => [topic, topic]))]])
  }

  get topics(): readonly string[] {
    return Array.from({ length: this.slotCount }, (_, slot) => getSlotTopicName(this.applicationId, slot))
  }

  getSlot(_assignmentTopic: string, partition: number): TopicPartition {
    return { topic: getSlotTopicName(this.applicationId, partition % this.slotCount), partition: 0 }
  }
}

/**
 * Creates the strategy called `name`, which is an `assignmentUnit` or the number of slot topics. To interpret the
 * assignment of a member with another topology, pass the topics that it subscribes to as `isSubscribed`.
 */
export function createAssignmentStrategy(
  name: string,
  applicationId: string,
  assignmentTopics: readonly AssignmentTopic[],
  isSubscribed: (topic: string) => boolean = () => true,
): AssignmentStrategy {
  const sortedTopics = assignmentTopics.toSorted((a, b) => (a.topic < b.topic ? -1 : 1))
  return name === 'task' || name === 'partition'
    ? new AssignmentTopicStrategy(name, sortedTopics, isSubscribed)
    : new SlotTopicStrategy(Number(name), applicationId, sortedTopics)
}
