import { monotonicNow } from '#common'
import type { TopicPartition } from '#kafka'
import { StorageError } from '../model/errors.ts'
import { PartitionMap, toTopicPartition } from '../model/partition-map.ts'
import { type RetryOptions, retry } from '../model/retry.ts'
import type { KafkaContext, PartitionPosition } from '../model/sink.ts'
import { BatchSizeLimit } from './batch-size.ts'
import { OffsetMirror } from './offset-mirror.ts'
import type { Range } from './range.ts'
import type { BatchStorage } from './storage.ts'

/** Writes batches to a storage sequentially. Retries after outages and timeouts, and isolates rejected records. */
export class BatchWriter<T> {
  private readonly storage: BatchStorage<T>
  private readonly retryOptions: RetryOptions
  private readonly context: KafkaContext
  readonly mirror: OffsetMirror | undefined
  private readonly retryAbortController = new AbortController()
  private readonly sizeLimit = new BatchSizeLimit()

  constructor(storage: BatchStorage<T>, retryOptions: RetryOptions, context: KafkaContext) {
    this.storage = storage
    this.retryOptions = retryOptions
    this.context = context
    this.mirror = storage.commitsToKafka ? undefined : new OffsetMirror(context)
  }

  async recover(partitions: readonly TopicPartition[]): Promise<readonly PartitionPosition[]> {
    const { storage, context } = this
    const positions = await retry(() => storage.recover(partitions, context), this.retryOptions, context)
    this.mirror?.update(positions)
    return positions
  }

  /**
   * Returns false if the batch was aborted, because another writer changed a stored position or retries were stopped.
   * The caller must not write later batches in that case.
   */
  async write(batch: readonly Range<T>[], mayBeStored = false): Promise<boolean> {
    let oversizedRanges: readonly Range<T>[] | undefined
    try {
      oversizedRanges = await this.storeWithRetries(batch, mayBeStored)
    } catch (error) {
      if (error instanceof StorageError && error.kind === 'rejected') return this.isolateRejectedRecord(batch, error)
      if (error === this.retryAbortController.signal.reason) return false
      throw error
    }
    return oversizedRanges !== undefined && (oversizedRanges.length === 0 || this.writeHalves(oversizedRanges, false))
  }

  /** Limits each later batch to one attempt. */
  stopRetrying(): void {
    this.retryAbortController.abort()
  }

  /** Resolves with the unstored ranges that exceed `sizeLimit`, or with undefined if a stored position has changed. */
  private storeWithRetries(batch: readonly Range<T>[], mayBeStored: boolean): Promise<readonly Range<T>[] | undefined> {
    const attemptStore = async (count: number): Promise<readonly Range<T>[] | undefined> => {
      const unstoredRanges = count > 1 || mayBeStored ? await this.findUnstored(batch) : batch
      if (!unstoredRanges) return undefined
      const deferredRanges = this.sizeLimit.isWithinLimit(countItems(unstoredRanges)) ? [] : unstoredRanges
      if (unstoredRanges.length > deferredRanges.length) await this.storeOnce(unstoredRanges)
      const stored = batch.filter((range) => !deferredRanges.includes(range))
      this.mirror?.update(stored.map((range) => ({ ...toTopicPartition(range), ...range.end })))
      return deferredRanges
    }
    const { clock, logger } = this.context
    return retry(attemptStore, this.retryOptions, { clock, logger, signal: this.retryAbortController.signal })
  }

  private async storeOnce(batch: readonly Range<T>[]): Promise<void> {
    const { clock } = this.context
    const startedMs = monotonicNow(clock)
    try {
      await this.storage.store(batch, this.context)
      this.sizeLimit.recordSuccess(countItems(batch), monotonicNow(clock) - startedMs)
    } catch (error) {
      const isTimeout = error instanceof StorageError && error.code === 'STORAGE_TIMEOUT'
      if (isTimeout) this.sizeLimit.recordTimeout(countItems(batch), monotonicNow(clock) - startedMs)
      throw error
    }
  }

  /** A failed attempt may have committed. Returns undefined if a stored position equals neither `start` nor `end`. */
  private async findUnstored(batch: readonly Range<T>[]): Promise<Range<T>[] | undefined> {
    const stored = PartitionMap.of(await this.storage.recover(batch.map(toTopicPartition), this.context))
    const unstoredRanges = batch.filter((range) => stored.get(range)?.offset !== range.end.offset)
    return unstoredRanges.every((range) => stored.get(range)?.offset === range.start?.offset)
      ? unstoredRanges
      : undefined
  }

  /** Bisects a rejected batch to isolate the bad record. Earlier records are stored before it is reported. */
  private async isolateRejectedRecord(batch: readonly Range<T>[], rejection: StorageError): Promise<boolean> {
    // `store` need not be atomic across ranges, so the ranges before the rejected one may be stored.
    if (batch.length > 1 || countItems(batch) > 1) return this.writeHalves(batch, batch.length > 1)
    const range = batch[0]!
    if (range.items.length === 0) throw rejection
    await this.context.reportBadRecord(range.getFirstRecord(), 'storage', rejection)
    return this.write([range.withoutItems()])
  }

  private async writeHalves(batch: readonly Range<T>[], mayBeStored: boolean): Promise<boolean> {
    const ranges = batch.length > 1 ? batch : batch[0]!.splitInHalf()
    const middleIndex = ranges.length >> 1
    return (
      (await this.write(ranges.slice(0, middleIndex), mayBeStored)) &&
      this.write(ranges.slice(middleIndex), mayBeStored)
    )
  }
}

function countItems(batch: readonly Range<unknown>[]): number {
  return batch.reduce((count, { items }) => count + items.length, 0)
}
