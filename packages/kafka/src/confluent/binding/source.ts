import type { PartitionOffset, RawRecord, TopicPartition } from '../../ports/ports.ts'
import type { Connection } from '../connection.ts'
import type { Metadata } from '../driver.ts'
import {
  MAX_BYTES_PER_READ,
  MAX_RECORDS_PER_READ,
  type RecordRun,
  type Source,
  type SourceHandler,
} from '../reader/source.ts'
import { fetchMetadata } from './client.ts'
import { ConsumerQueue } from './consumer-queue.ts'
import { GapVerifier } from './gap-verifier.ts'
import { type ClientHeader, fromClientHeaders } from './headers.ts'

/** The client's message, which is returned as the record once its headers are converted. */
type Message = TopicPartition & Omit<RawRecord, 'headers'> & { headers?: unknown }

const INITIAL_READ_SIZE = 8

function toRuns(messages: readonly Message[]): RecordRun[] {
  const runs: RecordRun[] = []
  let run: RecordRun | undefined
  for (const message of messages) {
    const { topic, partition, key, value } = message
    if (run === undefined || partition !== run.partition || topic !== run.topic) {
      run = { topic, partition, records: [], bytes: 0 }
      runs.push(run)
    }
    if (message.headers !== undefined) message.headers = fromClientHeaders(message.headers as ClientHeader[])
    run.records.push(message as RawRecord)
    run.bytes += (key?.length ?? 0) + (value?.length ?? 0)
  }
  return runs
}

/** Reads through the client's JavaScript binding, which allocates an object and two buffers for each record. */
export class BindingSource implements Source {
  private readonly connection: Connection
  private readonly queue: ConsumerQueue
  private readonly ends: PartitionOffset[] = []
  /** The binding limits a read only by count, so the limit is estimated from the last read's record sizes. */
  private maxRecordsPerRead = INITIAL_READ_SIZE
  private readSize = 1
  private readonly gaps = new GapVerifier(this)

  private constructor(connection: Connection, queue: ConsumerQueue) {
    this.connection = connection
    this.queue = queue
  }

  static async open(connection: Connection): Promise<Source> {
    return new BindingSource(connection, await ConsumerQueue.open(connection))
  }

  get isDrained(): boolean {
    return this.queue.isDrained
  }

  start(handler: SourceHandler): void {
    const { consumer } = this.queue
    consumer.on('partition.eof', (end) => this.ends.push(end))
    consumer.on('event.stats', ({ message }) => this.connection.isClosed || handler.onStatistics(message))
    this.queue.start({
      beforeRead: () => handler.beforeRead(),
      // A read that reaches a partition's end continues while records arrive less than a millisecond apart, and
      // returns nothing until then (1.11.1, src/workers.cc). A short read also makes the next gap suspect. So the read
      // size stays below the known lag, which includes transaction markers.
      getReadSize: () => {
        const maxSize = this.gaps.isVerifying ? 1 : this.maxRecordsPerRead
        this.readSize = Math.max(1, Math.min(maxSize, Math.floor(handler.getKnownLag() / 2)))
        return this.readSize
      },
      afterRead: (cause, messages) => {
        const runs = toRuns(messages as Message[])
        if (runs.length > 0) this.adjustReadSize(runs)
        const read = { runs, ends: this.ends.splice(0), errors: cause ? [{ cause }] : [] }
        handler.afterRead(this.gaps.filter(read, this.readSize))
      },
    })
  }

  advance(): void {
    this.queue.advance()
  }

  wake(): void {
    this.queue.wake()
  }

  assign(starts: PartitionOffset[]): void {
    this.queue.consumer.incrementalAssign(starts)
    this.gaps.onAssign(starts)
  }

  unassign(partitions: TopicPartition[]): void {
    this.queue.consumer.incrementalUnassign(partitions)
    this.gaps.onUnassign(partitions)
  }

  refetch(starts: PartitionOffset[]): void {
    this.unassign(starts)
    this.assign(starts)
  }

  getPositions(partitions: TopicPartition[]): number[] {
    if (partitions.length === 0) return []
    const positions = this.queue.consumer.position(partitions)
    return partitions.map((_, index) => positions[index]?.offset ?? -1)
  }

  getHighWatermark({ topic, partition }: TopicPartition): number {
    try {
      return this.queue.consumer.getWatermarkOffsets(topic, partition).highOffset
    } catch {
      // The topic has just been deleted.
      return -1
    }
  }

  fetchMetadata(topic: string | undefined, timeoutMs: number): Promise<Metadata> {
    return fetchMetadata(this.queue.consumer, topic, timeoutMs)
  }

  disconnect(): Promise<void> {
    return this.queue.disconnect()
  }

  private adjustReadSize(runs: readonly RecordRun[]): void {
    const recordBytes = Math.max(...runs.map(({ bytes, records }) => bytes / records.length))
    this.maxRecordsPerRead = Math.min(MAX_RECORDS_PER_READ, Math.ceil(MAX_BYTES_PER_READ / recordBytes))
  }
}
