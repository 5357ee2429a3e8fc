import { monotonicNow } from '#common'
import type { TopicPartition } from '#kafka'
import { PartitionMap } from '../model/partition-map.ts'
import type {
  Awaitable,
  KafkaContext,
  LoaderRecord,
  PartitionGroupSinker,
  PartitionPosition,
  RevokeReason,
  StreamPosition,
} from '../model/sink.ts'
import { BatchWriter } from './batch-writer.ts'
import { BATCHING_RULES, type BatchingOptions, type BatchLimits, checkOptions, resolveBatchLimits } from './options.ts'
import { Range } from './range.ts'

/** Maps records to items, collects those into batches, and stores one batch in the background while the next fills. */
export class BatchingPartitionGroupSinker<K, V, T> implements PartitionGroupSinker<K, V> {
  private readonly partitions: readonly TopicPartition[]
  private readonly options: BatchingOptions<K, V, T>
  private readonly limits: BatchLimits
  /** The start position of each partition's next range. */
  private readonly startPositions = new PartitionMap<StreamPosition>()
  private readonly queue: Range<T>[][] = []
  private openBatch = new PartitionMap<Range<T>>()
  private batchStartMs: number | undefined
  private recordCount = 0
  private byteCount = 0
  private drainPromise: Promise<void> | undefined
  /** Set when a batch was not stored. Later batches are discarded, because they would leave an offset gap. */
  private isHalted = false
  private isClosing = false
  private failure: { readonly error: unknown } | undefined
  private context!: KafkaContext
  private writer: BatchWriter<T> | undefined

  constructor(partitions: readonly TopicPartition[], options: BatchingOptions<K, V, T>) {
    this.partitions = partitions
    this.options = options
    checkOptions(options, BATCHING_RULES)
    this.limits = resolveBatchLimits(options.batch)
  }

  async initialize(context: KafkaContext): Promise<readonly PartitionPosition[]> {
    this.context = context
    this.writer = new BatchWriter(this.options.storage, this.options.retry ?? {}, context)
    const positions = await this.writer.recover(this.partitions)
    for (const position of positions) this.startPositions.set(position, position)
    return positions
  }

  write(record: LoaderRecord<K, V>): Awaitable<void> {
    let item: T | null | undefined
    try {
      item = this.options.toItem(record)
    } catch (error) {
      return this.context.reportBadRecord(record, 'mapping', error)
    }
    const range = this.getOrCreateRange(record, record.offset).extendTo(record.offset + 1, record.watermark)
    if (item === null || item === undefined) return
    range.add(record, item, this.context.hasErrorHandler)
    this.recordCount++
    this.byteCount += record.sizeBytes
    if (this.recordCount >= this.limits.maxRecords || this.byteCount >= this.limits.maxBytes) this.sealBatch()
  }

  heartbeat(progress: readonly PartitionPosition[]): void {
    this.throwFailure()
    // Also store positions that passed only transaction markers, or retention would appear to delete unread records.
    for (const position of progress) {
      const currentPosition = this.openBatch.get(position)?.end ?? this.startPositions.get(position)
      if (currentPosition && position.offset <= currentPosition.offset) continue
      this.getOrCreateRange(position, position.offset).extendTo(position.offset, position.watermark)
    }
    const isDue = monotonicNow(this.context.clock) - (this.batchStartMs ?? Infinity) >= this.limits.maxAgeMs
    if (isDue && !this.drainPromise) this.sealBatch()
    this.writer?.mirror?.send()
  }

  async close(reason: RevokeReason): Promise<void> {
    if (!this.writer) return
    this.isClosing = true
    this.writer.stopRetrying()
    if (reason === 'lost') this.queue.length = 0
    else this.sealBatch()
    await this.drainPromise
    if (reason === 'revoked') await this.writer.mirror?.flush()
    this.context.resume(this.partitions)
    this.throwFailure()
    // Signals to a closing loader that some records were not stored.
    if (reason === 'revoked' && this.isHalted) this.context.signal.throwIfAborted()
  }

  private getOrCreateRange(partition: TopicPartition, offset: number): Range<T> {
    let range = this.openBatch.get(partition)
    if (!range) {
      const start = this.startPositions.get(partition)
      range = new Range(partition, start, start?.offset ?? offset)
      this.openBatch.set(partition, range)
      this.batchStartMs ??= monotonicNow(this.context.clock)
    }
    return range
  }

  private sealBatch(): void {
    const batch = this.openBatch.values()
    this.openBatch = new PartitionMap()
    this.batchStartMs = undefined
    this.recordCount = 0
    this.byteCount = 0
    if (batch.length === 0 || this.isHalted) return
    for (const range of batch) this.startPositions.set(range, range.end)
    this.queue.push(batch)
    if (this.queue.length >= this.limits.maxQueued) this.context.pause(this.partitions)
    this.drainPromise ??= this.drainQueue()
  }

  private async drainQueue(): Promise<void> {
    try {
      for (let batch = this.queue.shift(); batch; batch = this.queue.shift()) {
        this.context.resume(this.partitions)
        if (!(await this.writer!.write(batch))) this.abortBatches()
        this.writer!.mirror?.send()
      }
    } catch (error) {
      this.failure = { error }
      this.halt()
    }
    this.drainPromise = undefined
  }

  private abortBatches(): void {
    this.halt()
    const reason = this.isClosing
      ? 'the last attempt to store a batch failed'
      : 'another writer changed the stored positions'
    this.context.logger.warn({ partitions: this.partitions }, `Buffered records will be read again, because ${reason}`)
    if (!this.isClosing) this.context.reassign(this.partitions)
  }

  private halt(): void {
    this.isHalted = true
    this.queue.length = 0
    this.context.pause(this.partitions)
  }

  private throwFailure(): void {
    if (this.failure) throw this.failure.error
  }
}
