import { type PartitionOffset, partitionKey, type TopicPartition } from '../../ports/ports.ts'
import type { ReadResult } from '../reader/source.ts'

interface PartitionState {
  /** The offset up to which no error can have been dropped. */
  readonly position: number
  /** The value of `shortReadCount` when `position` was set. */
  readonly shortReadCount: number
}

/** The calls of a consumer that a `GapVerifier` needs. */
export interface VerifiedConsumer {
  getPositions(partitions: TopicPartition[]): number[]
  /** Discards what has been fetched of these partitions, and fetches from the given offsets. */
  refetch(starts: PartitionOffset[]): void
}

/**
 * The binding drops an error that follows a record in the same read, and returns fewer records than requested (1.11.1,
 * src/workers.cc). librdkafka continues after an unreadable batch, which then looks like a gap from compaction or a
 * transaction. So a gap that directly follows a short read is fetched again, in reads of one record, which drop no error.
 */
export class GapVerifier {
  private readonly consumer: VerifiedConsumer
  private readonly states = new Map<string, PartitionState>()
  private readonly refetchedKeys = new Set<string>()
  private shortReadCount = 0

  constructor(consumer: VerifiedConsumer) {
    this.consumer = consumer
  }

  /** Whether the next read must request only one record. */
  get isVerifying(): boolean {
    return this.refetchedKeys.size > 0
  }

  onAssign(starts: readonly PartitionOffset[]): void {
    for (const start of starts) this.setPosition(start, start.offset)
  }

  onUnassign(partitions: readonly TopicPartition[]): void {
    for (const key of partitions.map(partitionKey)) {
      this.states.delete(key)
      this.refetchedKeys.delete(key)
    }
  }

  /** Returns `read` without the partitions that start with an unverified gap. `requestedCount` is the read's size. */
  filter(read: ReadResult, requestedCount: number): ReadResult {
    const { runs, ends, errors } = read
    const partitions = Array.from(Map.groupBy([...runs, ...ends], partitionKey).values(), ([first]) => first!)
    const clientPositions = this.consumer.getPositions(partitions.map(({ topic, partition }) => ({ topic, partition })))
    const gaps = new Map<string, PartitionOffset>()
    for (const [index, first] of partitions.entries()) {
      const { topic, partition } = first
      const key = partitionKey(first)
      const state = this.states.get(key)
      if (!state) continue
      const endOffset = ends.findLast((end) => partitionKey(end) === key)?.offset ?? -1
      const position = Math.max(state.position, clientPositions[index]!, endOffset)
      const firstOffset = 'records' in first ? first.records[0]!.offset : position
      if (firstOffset > state.position && state.shortReadCount !== this.shortReadCount) {
        gaps.set(key, { topic, partition, offset: state.position })
      } else {
        this.setPosition(first, position)
        this.refetchedKeys.delete(key)
      }
    }
    const recordCount = runs.reduce((sum, { records }) => sum + records.length, 0)
    if (recordCount > 0 && recordCount < requestedCount) this.shortReadCount++
    if (gaps.size === 0) return read
    this.consumer.refetch([...gaps.values()])
    this.onAssign([...gaps.values()])
    for (const key of gaps.keys()) this.refetchedKeys.add(key)
    const isVerified = (partition: TopicPartition): boolean => !gaps.has(partitionKey(partition))
    return { runs: runs.filter(isVerified), ends: ends.filter(isVerified), errors }
  }

  private setPosition(partition: TopicPartition, position: number): void {
    this.states.set(partitionKey(partition), { position, shortReadCount: this.shortReadCount })
  }
}
