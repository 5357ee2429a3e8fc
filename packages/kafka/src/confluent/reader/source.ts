import type { PartitionOffset, RawRecord, TopicPartition } from '../../ports/ports.ts'
import type { MetadataClient } from '../driver.ts'

/** A read stops at about this many uncompressed bytes, */
export const MAX_BYTES_PER_READ: number = 1024 * 1024
/** or at this many records, which take the event loop a few milliseconds at most. */
export const MAX_RECORDS_PER_READ = 1000

/** Consecutive records of one partition. */
export interface RecordRun extends TopicPartition {
  readonly records: RawRecord[]
  /** The total size of the keys and values. */
  bytes: number
}

/** A client error. `topicPartition` is set only if the client reported one. */
export interface ReadError {
  readonly cause: unknown
  readonly topicPartition?: TopicPartition | undefined
}

/** The result of one read from the client's queue. */
export interface ReadResult {
  readonly runs: RecordRun[]
  /** The offsets of end-of-partition events. */
  readonly ends: PartitionOffset[]
  readonly errors: ReadError[]
}

/** Controls a source's reads and receives their results. */
export interface SourceHandler {
  /** Called between reads, the only time at which the assignment may change. Returns whether to continue reading. */
  beforeRead(): boolean
  /** Returns the total lag of the fetched partitions whose lag is known. */
  getKnownLag(): number
  afterRead(read: ReadResult): void
  /** librdkafka's statistics, as JSON. */
  onStatistics(json: string): void
}

/** One connected consumer of librdkafka. */
export interface Source extends MetadataClient {
  /** Whether everything that the client has fetched has been read. */
  readonly isDrained: boolean
  start(handler: SourceHandler): void
  /** Calls `beforeRead` again, and starts a read if it returns true. */
  advance(): void
  /** Schedules at least one more read, which starts once `beforeRead` returns true. */
  wake(): void
  assign(starts: PartitionOffset[]): void
  unassign(partitions: TopicPartition[]): void
  /** The offsets after what has been read, transaction markers included. Negative where unknown. */
  getPositions(partitions: TopicPartition[]): number[]
  /** As of the last fetch. Negative if unknown. */
  getHighWatermark(partition: TopicPartition): number
  /** The handler is not called after this. */
  disconnect(): Promise<void>
}
