import type { PartitionOffset, TopicPartition } from '../../ports/ports.ts'
import type { Metadata } from '../driver.ts'
import {
  MAX_BYTES_PER_READ,
  MAX_RECORDS_PER_READ,
  type ReadResult,
  type Source,
  type SourceHandler,
} from '../reader/source.ts'
import { runBlocking } from '../thread-pool.ts'
import type { NativeClient } from './client.ts'
import type { Librdkafka } from './librdkafka.ts'
import { readInt64 } from './message-block.ts'
import { createPartitionList, readOffsets } from './structs.ts'

const INITIAL_BLOCK_SIZE = 8
const MAX_BLOCK_SIZE = 250

/** Reads on the event loop, since a batch read is not safe beside a change of the assignment on another thread. */
export class NativeSource implements Source {
  private readonly client: NativeClient
  private readonly library: Librdkafka
  private handler: SourceHandler | undefined
  private mayHaveMore = true
  private scheduledRead: NodeJS.Immediate | undefined
  /** A call is limited only by count, so the limit is estimated from the last call's record sizes. */
  private blockSize = INITIAL_BLOCK_SIZE

  constructor(client: NativeClient) {
    this.client = client
    this.library = client.library
    client.onSignal = () => this.wake()
    client.onStatistics = (json) => this.handler?.onStatistics(json)
  }

  get isDrained(): boolean {
    return !this.mayHaveMore
  }

  start(handler: SourceHandler): void {
    this.handler = handler
    this.advance()
  }

  advance(): void {
    // Yield to the event loop between reads, or a caller that polls in a loop would block it for a whole backlog.
    if (this.handler?.beforeRead() && this.mayHaveMore) this.scheduledRead ??= setImmediate(() => this.read())
  }

  wake(): void {
    this.mayHaveMore = true
    this.advance()
  }

  assign(starts: PartitionOffset[]): void {
    using list = createPartitionList(this.library, starts)
    this.library.checkError(this.library.c.assign(this.client.address, list.address))
  }

  unassign(partitions: TopicPartition[]): void {
    using list = createPartitionList(this.library, partitions)
    this.library.checkError(this.library.c.unassign(this.client.address, list.address))
  }

  getPositions(partitions: TopicPartition[]): number[] {
    using list = createPartitionList(this.library, partitions)
    this.library.c.position(this.client.address, list.address)
    return readOffsets(this.library, list.address)
  }

  getHighWatermark({ topic, partition }: TopicPartition): number {
    const { c, results, resultsAddress } = this.library
    const code: number = c.watermarks(this.client.address, topic, partition, resultsAddress, resultsAddress + 8)
    return code === 0 ? readInt64(results, 2) : -1
  }

  fetchMetadata(topic: string | undefined, timeoutMs: number): Promise<Metadata> {
    return this.client.fetchMetadata(topic, timeoutMs)
  }

  disconnect(): Promise<void> {
    this.handler = undefined
    return runBlocking(() => this.client.destroy())
  }

  private read(): void {
    this.scheduledRead = undefined
    const { handler } = this
    if (!handler?.beforeRead()) return
    const read: ReadResult = { runs: [], ends: [], errors: [] }
    let bytes = 0
    for (let count = 0; this.mayHaveMore && count < MAX_RECORDS_PER_READ && bytes < MAX_BYTES_PER_READ;) {
      const { blockSize } = this
      const consumedCount = this.library.consume(this.client.consumerQueue, blockSize, read)
      this.mayHaveMore = consumedCount === blockSize
      count += consumedCount
      const blockBytes = read.runs.reduce((sum, run) => sum + run.bytes, 0) - bytes
      bytes += blockBytes
      if (blockBytes > 0)
        this.blockSize = Math.min(MAX_BLOCK_SIZE, Math.ceil((MAX_BYTES_PER_READ / 2) * (consumedCount / blockBytes)))
    }
    handler.afterRead(read)
    this.advance()
  }
}
