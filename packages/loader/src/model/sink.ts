import type { Clock, ConsumerRecord, Logger } from '#common'
import type { TopicPartition } from '#kafka'

/** A result that is returned either directly or as a promise. */
export type Awaitable<T> = T | Promise<T>

/** A position in a partition. */
export interface StreamPosition {
  /** The offset of the next record to read. */
  readonly offset: number
  /** The largest timestamp below that offset, or -1. */
  readonly watermark: number
}

/** A position, and the partition it is in. */
export interface PartitionPosition extends TopicPartition, StreamPosition {
  /** The result of `KafkaContext.topicId` when the position was stored. The loader fails if the current id differs. */
  readonly topicId?: string | undefined
}

/** The position at which a partition resumes. Without an offset, the loader's `offsetReset` applies. */
export interface ResumePoint extends TopicPartition, Partial<Omit<PartitionPosition, keyof TopicPartition>> {}

/** A position that the group keeps in Kafka. */
export interface CommittedPosition extends PartitionPosition {
  /** Sink-defined JSON. Brokers allow about 4,000 bytes. */
  readonly data?: unknown
}

/** A committed record, deserialized. A null value is a tombstone. */
export interface LoaderRecord<K, V> extends ConsumerRecord<K | null, V | null> {
  /** The largest timestamp in the partition up to and including this record, or -1. */
  readonly watermark: number
  /** The size of key and value in Kafka. */
  readonly sizeBytes: number
}

/** The stage at which a record failed. */
export type BadRecordStage = 'deserialization' | 'mapping' | 'storage'

/**
 * Why partitions are revoked. With `revoked`, the loader owns them until the call ends, so the sink may store
 * buffered records. With `lost`, the sink must discard those records, and the next owner reads them again.
 */
export type RevokeReason = 'revoked' | 'lost'

/** A sink's access to its loader and to Kafka. Lookups retry during a broker outage, until `signal` aborts. */
export interface KafkaContext {
  readonly groupId: string
  readonly logger: Logger
  readonly clock: Clock
  /** Whether `errorHandler` is a function. If not, `reportBadRecord` uses only a record's topic, partition and offset. */
  readonly hasErrorHandler: boolean
  /**
   * Aborted while a rebalance or `close()` waits for the sink; read it again in each call. A waiting call should
   * throw its `reason`. The loader then revokes all partitions as `lost`, and assigns those that it keeps again.
   */
  readonly signal: AbortSignal
  /** The id of an assigned topic, to store beside its positions. Undefined on brokers without topic ids. */
  topicId?(topic: string): string | undefined
  /** Fetches the group's committed positions. Omits partitions without one. */
  committed(partitions: readonly TopicPartition[]): Promise<CommittedPosition[]>
  /**
   * Commits positions, and resolves once the broker has accepted them. It rejects for partitions that the loader no
   * longer owns.
   */
  commit(positions: readonly CommittedPosition[]): Promise<void>
  /** For each query, the first offset with at least that timestamp; undefined if there is none. */
  offsetsForTimes(
    queries: readonly (TopicPartition & { readonly timestamp: number })[],
  ): Promise<(number | undefined)[]>
  /** For each partition, the first offset that is still in the log. */
  startOffsets(partitions: readonly TopicPartition[]): Promise<number[]>
  /**
   * Applies backpressure: the sink gets no record of these partitions until `resume`. Heartbeats and rebalances
   * continue.
   */
  pause(partitions: readonly TopicPartition[]): void
  resume(partitions: readonly TopicPartition[]): void
  /**
   * Revokes the partitions as `lost` and assigns them again, for example after another process has moved their stored
   * positions.
   */
  reassign(partitions: readonly TopicPartition[]): void
  /** Calls the loader's `errorHandler`. Resolves to skip the record; otherwise rejects with an error to throw. */
  reportBadRecord(record: ConsumerRecord<unknown, unknown>, stage: BadRecordStage, cause: unknown): Promise<void>
}

/**
 * Receives a loader's records, and supplies resume positions. Calls never overlap; an error stops the loader. To keep a
 * rebalance or `close()` from waiting, use `KafkaContext.pause` and `KafkaContext.signal` instead of a long wait in
 * `write`.
 *
 * @example
 * ```ts
 * import type { KafkaContext, Sink } from 'millrace/loader'
 *
 * declare function notify(text: string | null): Promise<void>
 *
 * // Commits its positions to Kafka separately from its side effects, so each record is delivered at least once.
 * export function createNotifyingSink(): Sink<string, string> {
 *   let kafka: KafkaContext
 *   let nextCommitMs = 0
 *   return {
 *     initialize(context) {
 *       kafka = context
 *     },
 *     assignPartitions: (partitions) => kafka.committed(partitions),
 *     revokePartitions() {},
 *     write: ({ value }) => notify(value),
 *     async heartbeat(progress) {
 *       if (kafka.clock.now() < nextCommitMs) return
 *       nextCommitMs = kafka.clock.now() + 5000
 *       await kafka.commit(progress).catch(() => kafka.logger.warn({}, 'The commit failed and will be repeated'))
 *     },
 *     close() {},
 *   }
 * }
 * ```
 */
export interface Sink<K, V> {
  /** The first call. An error rejects `start()`. */
  initialize(context: KafkaContext): Awaitable<void>
  /**
   * Returns the positions to seek to, in any partition that the sink has. New partitions that it omits start according
   * to `offsetReset`. The group's committed offset is used only if the sink returns it.
   */
  assignPartitions(partitions: readonly TopicPartition[]): Awaitable<readonly ResumePoint[] | void>
  /** Returns the positions to seek to in the remaining partitions. A stopping loader revokes all partitions. */
  revokePartitions(
    partitions: readonly TopicPartition[],
    reason: RevokeReason,
  ): Awaitable<readonly ResumePoint[] | void>
  /**
   * Receives one record. Offsets increase within a partition, but may have gaps. If it returns a promise, the next
   * record waits for it.
   */
  write: (record: LoaderRecord<K, V>) => Awaitable<void>
  /**
   * Called every `sinkHeartbeatMs`, busy or idle, and before an orderly revocation, with each partition's write
   * position. These positions also advance past transaction markers and skipped records.
   */
  heartbeat(progress: readonly PartitionPosition[]): Awaitable<void>
  /** The last call, made even if `initialize` failed. */
  close(): Awaitable<void>
}

/** Receives the records of a fixed set of partitions. When the set changes, it is closed and replaced. */
export interface PartitionGroupSinker<K, V> {
  /**
   * Returns the positions at which its partitions resume. Partitions that it omits start according to `offsetReset`.
   */
  initialize(context: KafkaContext): Awaitable<readonly PartitionPosition[]>
  write: (record: LoaderRecord<K, V>) => Awaitable<void>
  /** Works like `Sink.heartbeat`, but receives only the group's partitions. */
  heartbeat(progress: readonly PartitionPosition[]): Awaitable<void>
  /** The last call, made even if `initialize` failed. */
  close(reason: RevokeReason): Awaitable<void>
}
