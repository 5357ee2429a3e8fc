import { KafkaError, type TopicPartition } from '#kafka'
import type { TaskId } from '../../api/processor.ts'
import type { SubtopologyPlan } from '../../topology/plan/plan-types.ts'
import { getTaskPartitions, isValidGrowth } from '../kafka/partition-history.ts'
import type { SourceTopic } from '../kafka/topic-catalog.ts'
import type { RuntimeContext } from './runtime-context.ts'

/** Creates the retriable error of a task that must roll back and recover with the current partition counts. */
export function createInputGrowthError(topic: string): KafkaError {
  return new KafkaError('PARTITIONS_CHANGED', 'retriable', 'An input topic has gained partitions.', { topic })
}

/**
 * Detects partitions that were added since a stateful task recovered. The catalog learns of them too late: meanwhile the
 * task may close windows without their records, or process keys that it does not own. Also detects a count that
 * reorders keys ahead of a repartition, both in the task that writes the repartition topic and in those downstream.
 */
export class InputGrowthCheck {
  private readonly context: RuntimeContext
  private readonly id: TaskId
  private readonly taskCount: number
  private readonly topics: readonly SourceTopic[]
  private readonly orderedTopics: readonly string[]

  constructor(context: RuntimeContext, plan: SubtopologyPlan, id: TaskId) {
    const { catalog } = context
    this.context = context
    this.id = id
    this.taskCount = catalog.getTaskCount(plan)
    this.topics = catalog.getSourceTopics(plan).filter(({ source }) => plan.stores.length > 0 && !source.internal)
    this.orderedTopics = catalog.getOrderedTopics(plan)
  }

  /** Rejects with a retriable error unless the work that the task did before this call is valid with the current counts. */
  async verify(signal: AbortSignal): Promise<void> {
    await Promise.all([this.verifyKeyOrder(signal), this.verifyPartitions(signal)])
  }

  /** The catalog rejects a count that reorders keys, so any multiple of its current count is valid. */
  private async verifyKeyOrder(signal: AbortSignal): Promise<void> {
    const { catalog, offsets, refreshTopics } = this.context
    if (this.orderedTopics.length === 0) return
    const partitions = this.orderedTopics.map((topic) => ({ topic, partition: 0 }))
    const counts = await offsets.fetchPartitionCounts(partitions, signal)
    for (const [index, topic] of this.orderedTopics.entries()) {
      const [count = 0, knownCount = count] = [counts[index], catalog.getTopicInfo(topic)?.partitionCount]
      if (count <= knownCount) continue
      refreshTopics()
      if (count % knownCount !== 0) throw createInputGrowthError(topic)
    }
  }

  private async verifyPartitions(signal: AbortSignal): Promise<void> {
    const { topics, taskCount, id } = this
    const { offsets, refreshTopics } = this.context
    if (topics.length === 0) return
    const counts = await offsets.fetchPartitionCounts(
      topics.map(({ topic }) => ({ topic, partition: 0 })),
      signal,
    )
    const newPartitions: TopicPartition[] = []
    for (const [index, { topic, partitionCount }] of topics.entries()) {
      const count = counts[index] ?? 0
      if (count <= partitionCount) continue
      refreshTopics()
      if (!isValidGrowth(partitionCount, count, taskCount)) throw createInputGrowthError(topic)
      for (const partition of getTaskPartitions(id.partition, taskCount, count))
        if (partition >= partitionCount) newPartitions.push({ topic, partition })
    }
    if (newPartitions.length === 0) return
    // The task has missed nothing while its new partitions are empty, so it need not repeat its work.
    const endOffsets = await offsets.fetchEndOffsets(newPartitions, signal)
    const unread = newPartitions.find((_, index) => endOffsets[index]! > 0)
    if (unread) throw createInputGrowthError(unread.topic)
  }
}
