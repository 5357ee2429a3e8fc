import { getRedactedMessage, type Serde, type StreamPartitioner, StreamsError } from '#common'
import { createWindowedPartitioner, getWindowDepth } from '../formats/key-bytes.ts'
import type { Node } from './graph.ts'

/** A topic with a user-defined partitioner. */
export interface PartitionedTopic {
  readonly partitioner: StreamPartitioner
  readonly keySerde: Serde<any>
  /** Returns the topic name that is passed to `partitioner`, given the prefix of internal topic names. */
  readonly topic: (internalPrefix: string) => string
}

/** Tracks the groups of topics that must be partitioned identically, and their declared partitioners. */
export class Partitioners {
  private readonly declared = new Map<Node, PartitionedTopic>()
  private readonly groups = new Map<Node, ReadonlySet<Node>>()

  declare(origin: Node, topic: PartitionedTopic): void {
    this.declared.set(origin, topic)
  }

  /** Puts `origins`, and all members of their current groups, into one group. */
  mergeGroups(origins: readonly Node[]): void {
    const group = new Set(origins.flatMap((origin) => [...(this.groups.get(origin) ?? [origin])]))
    for (const origin of group) this.groups.set(origin, group)
  }

  /** Returns the partitioner for an internal topic: a declared one from the group of `origin`, or the default. */
  getInheritedPartitioner(origin: Node, topicName: string, keySerde: Serde<any>): StreamPartitioner | undefined {
    const fallback = createWindowedPartitioner(keySerde)
    const depth = getWindowDepth(keySerde)
    const referenceTopic = [...(this.groups.get(origin) ?? [])]
      .map((other) => this.declared.get(other))
      .find((topic) => topic && getWindowDepth(topic.keySerde) <= depth)
    if (!referenceTopic) return fallback
    const addedWindows = depth - getWindowDepth(referenceTopic.keySerde)
    return (topic, key, value, partitionCount) => {
      let referenceKey = key
      for (let level = 0; level < addedWindows; level++) referenceKey = referenceKey?.key ?? null
      const referenceTopicName = referenceTopic.topic(topic.slice(0, -topicName.length))
      const selected =
        referenceKey === null
          ? undefined
          : selectPartition(referenceTopic.partitioner, referenceTopicName, referenceKey, partitionCount)
      return selected ?? fallback?.(topic, key, value, partitionCount)
    }
  }
}

/** Returns one partition that `partitioner` selects for `key`, or undefined if it selects none or all. */
function selectPartition(
  partitioner: StreamPartitioner,
  topic: string,
  key: unknown,
  partitionCount: number,
): number | undefined {
  try {
    const selected = partitioner(topic, key, null, partitionCount) ?? []
    if (typeof selected === 'number') return selected
    const distinct = [...new Set(selected)]
    return distinct.length < partitionCount ? distinct[0] : undefined
  } catch (cause) {
    const message =
      `The partitioner of "${topic}" also partitions the records that are joined with that topic. It gets null for ` +
      `their value, so it must choose by the key alone. It failed: ${getRedactedMessage(cause)}`
    throw new StreamsError('INVALID_PARTITION', message, { cause })
  }
}
