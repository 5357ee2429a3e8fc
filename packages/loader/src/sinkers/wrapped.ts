import type { TopicPartition } from '#kafka'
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

/** Delegates all calls to another sink. Extend it to override some of them. */
export class WrappedSink<K, V> implements Sink<K, V> {
  protected readonly base: Sink<K, V>

  constructor(base: Sink<K, V>) {
    this.base = base
  }

  initialize(context: KafkaContext): Awaitable<void> {
    return this.base.initialize(context)
  }

  assignPartitions(partitions: readonly TopicPartition[]): Awaitable<readonly ResumePoint[] | void> {
    return this.base.assignPartitions(partitions)
  }

  revokePartitions(
    partitions: readonly TopicPartition[],
    reason: RevokeReason,
  ): Awaitable<readonly ResumePoint[] | void> {
    return this.base.revokePartitions(partitions, reason)
  }

  write(record: LoaderRecord<K, V>): Awaitable<void> {
    return this.base.write(record)
  }

  heartbeat(progress: readonly PartitionPosition[]): Awaitable<void> {
    return this.base.heartbeat(progress)
  }

  close(): Awaitable<void> {
    return this.base.close()
  }
}

/** Delegates all calls to another sinker. Extend it to override some of them. */
export class WrappedPartitionGroupSinker<K, V> implements PartitionGroupSinker<K, V> {
  protected readonly base: PartitionGroupSinker<K, V>

  constructor(base: PartitionGroupSinker<K, V>) {
    this.base = base
  }

  initialize(context: KafkaContext): Awaitable<readonly PartitionPosition[]> {
    return this.base.initialize(context)
  }

  write(record: LoaderRecord<K, V>): Awaitable<void> {
    return this.base.write(record)
  }

  heartbeat(progress: readonly PartitionPosition[]): Awaitable<void> {
    return this.base.heartbeat(progress)
  }

  close(reason: RevokeReason): Awaitable<void> {
    return this.base.close(reason)
  }
}
