import type { TopicPartition } from '#kafka'

/** A map keyed by topic and partition. Lookups allocate no key, so they suit the per-record path. */
export class PartitionMap<T> {
  private readonly topics = new Map<string, Map<number, T>>()

  /** Indexes `values` by their `topic` and `partition`. */
  static of<T extends TopicPartition>(values: Iterable<T>): PartitionMap<T> {
    const map = new PartitionMap<T>()
    for (const value of values) map.set(value, value)
    return map
  }

  get({ topic, partition }: TopicPartition): T | undefined {
    return this.topics.get(topic)?.get(partition)
  }

  set({ topic, partition }: TopicPartition, value: T): void {
    const partitions = this.topics.get(topic) ?? new Map<number, T>()
    this.topics.set(topic, partitions.set(partition, value))
  }

  delete({ topic, partition }: TopicPartition): void {
    const partitions = this.topics.get(topic)
    if (partitions?.delete(partition) && partitions.size === 0) this.topics.delete(topic)
  }

  values(): T[] {
    const values: T[] = []
    for (const partitions of this.topics.values()) values.push(...partitions.values())
    return values
  }
}

/** Copies only `topic` and `partition`, so that other fields are not exposed. */
export function toTopicPartition({ topic, partition }: TopicPartition): TopicPartition {
  return { topic, partition }
}
