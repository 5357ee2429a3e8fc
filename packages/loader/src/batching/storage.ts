import type { TopicPartition } from '#kafka'
import type { Awaitable, KafkaContext, PartitionPosition, StreamPosition } from '../model/sink.ts'

/** The part of a batch that comes from one partition. */
export interface BatchRange<T> extends TopicPartition {
  /** The expected stored position; undefined if none is expected. */
  readonly start: StreamPosition | undefined
  /** The position to store with the items. */
  readonly end: StreamPosition
  /** The first offset covered: that of `start`, if there is one. */
  readonly firstOffset: number
  /**
   * The items in offset order. It is empty if the range covers only transaction markers, or records without an item.
   */
  readonly items: readonly T[]
}

/**
 * A storage system that saves items together with their end positions. Throw a `StorageError` to specify how a failure
 * is handled; errors that do not come from Millrace are retried. Calls for different partition groups may overlap.
 *
 * Each range must be stored atomically, but the batch as a whole need not be. A range without items must still advance
 * its position. Give every call a timeout, because a rebalance waits for the call in progress.
 *
 * @example
 * ```ts
 * import { BatchingSink, type BatchStorage, StorageError, type StreamPosition } from 'millrace/loader'
 *
 * type StoredPosition = StreamPosition & { topicId?: string }
 *
 * declare const db: {
 *   getPosition(id: string): Promise<StoredPosition | undefined>
 *   // A conditional write, which requires the stored offset to equal expectedOffset.
 *   putIf(
 *     id: string,
 *     expectedOffset: number | undefined,
 *     next: StoredPosition,
 *     items: readonly string[],
 *   ): Promise<'ok' | 'conflict' | 'invalid'>
 * }
 *
 * const storage: BatchStorage<string> = {
 *   async recover(partitions, { groupId }) {
 *     const positions = []
 *     for (const { topic, partition } of partitions) {
 *       const stored = await db.getPosition(`${groupId}/${topic}/${partition}`)
 *       if (stored) positions.push({ topic, partition, ...stored })
 *     }
 *     return positions
 *   },
 *
 *   async store(batch, context) {
 *     for (const { topic, partition, start, end, items } of batch) {
 *       const next = { ...end, topicId: context.topicId?.(topic) }
 *       const result = await db.putIf(`${context.groupId}/${topic}/${partition}`, start?.offset, next, items)
 *       if (result === 'conflict') throw new StorageError('POSITION_MOVED', 'retriable', 'The position has changed.')
 *       if (result === 'invalid') throw new StorageError('ROW_REJECTED', 'rejected', 'An item is invalid.')
 *     }
 *   },
 * }
 *
 * export const sink = new BatchingSink<string, string, string>({ storage, toItem: ({ value }) => value })
 * ```
 */
export interface BatchStorage<T> {
  /** Set if the storage commits its positions to Kafka itself. Otherwise they are mirrored there, for lag tools. */
  readonly commitsToKafka?: boolean | undefined
  /** Called by a `BatchingSink` when its loader starts. */
  open?(context: KafkaContext): Awaitable<void>
  /** Completes writes that a crash interrupted, and returns the stored positions. Omits partitions without one. */
  recover(partitions: readonly TopicPartition[], context: KafkaContext): Awaitable<readonly PartitionPosition[]>
  /** Stores each range's items and `end` atomically, and throws if the stored position is not the range's `start`. */
  store(batch: readonly BatchRange<T>[], context: KafkaContext): Awaitable<void>
  /** Called by a `BatchingSink` when its loader stops. */
  close?(): Awaitable<void>
}
