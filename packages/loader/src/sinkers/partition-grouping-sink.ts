import type { TopicPartition } from '#kafka'
import { PartitionMap, toTopicPartition } from '../model/partition-map.ts'
import type {
  Awaitable,
  KafkaContext,
  LoaderRecord,
  PartitionGroupSinker,
  PartitionPosition,
  ResumePoint,
  RevokeReason,
  Sink,
} from '../model/sink.ts'

/** A named, fixed set of partitions. */
export interface PartitionGroup {
  readonly name: string
  readonly partitions: readonly TopicPartition[]
}

/** How a `PartitionGroupingSink` forms its groups. */
export interface PartitionGroupingOptions<K, V> {
  /** Names a partition's group. Default: one group for all. */
  readonly groupBy?: ((partition: TopicPartition) => string) | undefined
  readonly createSinker: (group: PartitionGroup) => PartitionGroupSinker<K, V>
}

interface OpenGroup<K, V> extends PartitionGroup {
  readonly sinker: PartitionGroupSinker<K, V>
}

/** Creates one sinker for each group of partitions, and replaces it whenever the group changes. */
export class PartitionGroupingSink<K, V> implements Sink<K, V> {
  private readonly grouping: PartitionGroupingOptions<K, V>
  private readonly groups = new Map<string, OpenGroup<K, V>>()
  private readonly groupByPartition = new PartitionMap<OpenGroup<K, V>>()
  private context!: KafkaContext

  constructor(grouping: PartitionGroupingOptions<K, V>) {
    this.grouping = grouping
  }

  initialize(context: KafkaContext): Awaitable<void> {
    this.context = context
  }

  assignPartitions(partitions: readonly TopicPartition[]): Promise<ResumePoint[]> {
    const changedGroups = new Map<string, readonly TopicPartition[]>()
    for (const partition of partitions) {
      const name = this.grouping.groupBy?.(partition) ?? 'all'
      changedGroups.set(name, [...(changedGroups.get(name) ?? this.groups.get(name)?.partitions ?? []), partition])
    }
    return this.replaceGroups(changedGroups, 'revoked')
  }

  revokePartitions(partitions: readonly TopicPartition[], reason: RevokeReason): Promise<ResumePoint[]> {
    const revoked = PartitionMap.of(partitions)
    const changedGroups = new Map<string, readonly TopicPartition[]>()
    for (const group of this.groups.values()) {
      const remainingPartitions = group.partitions.filter((partition) => !revoked.get(partition))
      if (remainingPartitions.length < group.partitions.length) changedGroups.set(group.name, remainingPartitions)
    }
    return this.replaceGroups(changedGroups, reason)
  }

  write(record: LoaderRecord<K, V>): Awaitable<void> {
    return this.groupByPartition.get(record)!.sinker.write(record)
  }

  async heartbeat(progress: readonly PartitionPosition[]): Promise<void> {
    const positions = PartitionMap.of(progress)
    for (const { partitions, sinker } of this.groups.values()) {
      await sinker.heartbeat(partitions.flatMap((partition) => positions.get(partition) ?? []))
    }
  }

  close(): Promise<void> {
    return this.closeGroups([...this.groups.keys()], 'lost')
  }

  private async replaceGroups(
    changedGroups: Map<string, readonly TopicPartition[]>,
    reason: RevokeReason,
  ): Promise<ResumePoint[]> {
    await this.closeGroups([...changedGroups.keys()], reason)
    const points: ResumePoint[] = []
    for (const [name, partitions] of changedGroups) {
      if (partitions.length > 0) points.push(...(await this.openGroup({ name, partitions })))
    }
    return points
  }

  private async openGroup(group: PartitionGroup): Promise<ResumePoint[]> {
    const openedGroup = { ...group, sinker: this.grouping.createSinker(group) }
    this.groups.set(group.name, openedGroup)
    for (const partition of group.partitions) this.groupByPartition.set(partition, openedGroup)
    const positions = PartitionMap.of(await openedGroup.sinker.initialize(this.context))
    // Also seek partitions without a position, because the previous sinker may have discarded their records.
    return group.partitions.map((partition) => positions.get(partition) ?? toTopicPartition(partition))
  }

  /** Closes all groups in `names`, even if one throws. */
  private async closeGroups(names: readonly string[], reason: RevokeReason): Promise<void> {
    const errors: unknown[] = []
    for (const group of names.flatMap((name) => this.groups.get(name) ?? [])) {
      this.groups.delete(group.name)
      for (const partition of group.partitions) this.groupByPartition.delete(partition)
      try {
        await group.sinker.close(reason)
      } catch (error) {
        errors.push(error)
      }
    }
    if (errors.length > 0) throw errors[0]
  }
}
