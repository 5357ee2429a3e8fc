import { type PartitionOffset, partitionKey, type TopicPartition } from '#kafka'
import { getSkipsTopicName } from '../../topology/graph/topic-names.ts'
import { type CompactedTopicDependencies, CompactedTopicReader } from './compacted-topic-reader.ts'

/** Returns the key that identifies a record in the skips topic. */
export function encodeSkipKey({ topic, partition, offset }: PartitionOffset, topicId: string): string {
  return JSON.stringify([topic, topicId, partition, offset])
}

/**
 * The records that an operator has marked to be skipped. Moving the committed offset cannot do that: it would lose the
 * records between the last commit and the failing one, and only a member may commit while the group is active.
 */
export class SkipList {
  private readonly reader: CompactedTopicReader

  constructor(dependencies: CompactedTopicDependencies) {
    this.reader = new CompactedTopicReader(dependencies, getSkipsTopicName(dependencies.config.applicationId))
  }

  /** Returns the offsets to skip in `inputs`, by `partitionKey`. Concurrent calls share one read. */
  async find(
    inputs: readonly TopicPartition[],
    topicIds: ReadonlyMap<string, string>,
  ): Promise<Map<string, Set<number>>> {
    const skips = new Map<string, Set<number>>()
    for (const key of (await this.reader.readEntries()).keys()) {
      const offset = Number(/(\d+)\]$/.exec(key)?.[1])
      const input = inputs.find(
        (candidate) => encodeSkipKey({ ...candidate, offset }, topicIds.get(candidate.topic)!) === key,
      )
      if (input) skips.getOrInsert(partitionKey(input), new Set()).add(offset)
    }
    return skips
  }
}
