import type { Admin, CommittedOffset, GroupInfo, NewTopic, PartitionOffset, TopicInfo, TopicPartition } from '#kafka'
import { Client } from './client.ts'

/** The admin port of the in-process cluster. */
export class ClusterAdmin extends Client implements Admin {
  listTopics(): Promise<string[]> {
    return this.request('admin.listTopics', () => [...this.broker.topics.keys()])
  }

  describeTopics(names: readonly string[]): Promise<Map<string, TopicInfo>> {
    return this.request('admin.describeTopics', () => {
      const topics = names.flatMap((name) => this.broker.topics.get(name) ?? [])
      return new Map(
        topics.map(({ name, id, logs, replicationFactor }) => [
          name,
          { name, id, partitionCount: logs.length, replicationFactor },
        ]),
      )
    })
  }

  describeTopicConfigs(names: readonly string[]): Promise<Map<string, Readonly<Record<string, string>>>> {
    return this.request('admin.describeTopicConfigs', () => {
      const topics = names.flatMap((name) => this.broker.topics.get(name) ?? [])
      return new Map(topics.map(({ name, effectiveConfig }) => [name, { ...effectiveConfig }]))
    })
  }

  alterTopicConfig(name: string, changes: Readonly<Record<string, string | null>>): Promise<void> {
    return this.request('admin.alterTopicConfig', () => this.broker.getTopic(name).alterConfig(changes))
  }

  defaultReplicationFactor(): Promise<number | undefined> {
    return this.request('admin.defaultReplicationFactor', () => this.broker.settings.defaultReplicationFactor)
  }

  createTopic(topic: NewTopic): Promise<void> {
    return this.request('admin.createTopic', () => this.broker.createTopic(topic))
  }

  growTopic(name: string, partitionCount: number): Promise<void> {
    return this.request('admin.growTopic', () => this.broker.growTopic(name, partitionCount))
  }

  deleteTopic(name: string): Promise<void> {
    return this.request('admin.deleteTopic', () => this.broker.deleteTopic(name))
  }

  startOffsets(partitions: readonly TopicPartition[]): Promise<number[]> {
    return this.request('admin.startOffsets', () =>
      partitions.map((topicPartition) => this.broker.getLog(topicPartition).startOffset),
    )
  }

  endOffsets(partitions: readonly TopicPartition[], isolation?: 'uncommitted' | 'committed'): Promise<number[]> {
    const end = isolation === 'committed' ? 'lastStableOffset' : 'endOffset'
    return this.request('admin.endOffsets', () =>
      partitions.map((topicPartition) => this.broker.getLog(topicPartition)[end]),
    )
  }

  offsetsForTimes(queries: readonly (TopicPartition & { timestamp: number })[]): Promise<(number | undefined)[]> {
    return this.request('admin.offsetsForTimes', () =>
      queries.map((query) => this.broker.getLog(query).findOffsetForTime(query.timestamp)),
    )
  }

  lastCommittedOffsets(
    groupId: string,
    partitions: readonly TopicPartition[],
  ): Promise<(CommittedOffset | undefined)[]> {
    return this.request('admin.lastCommittedOffsets', () =>
      partitions.map((topicPartition) => this.broker.getGroup(groupId).offsets.get(topicPartition)),
    )
  }

  deleteRecords(offsets: readonly PartitionOffset[]): Promise<void> {
    return this.request('admin.deleteRecords', () => {
      for (const topicPartition of offsets) this.broker.deleteRecords(topicPartition, topicPartition.offset)
    })
  }

  describeGroup(groupId: string): Promise<GroupInfo> {
    return this.request('admin.describeGroup', () => this.broker.getGroup(groupId).describe())
  }
}
