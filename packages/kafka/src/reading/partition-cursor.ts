import { monotonicNow, WakeupEvent } from '#common'
import { KafkaError } from '../ports/kafka-error.ts'
import { type PartitionBatch, partitionKey, type RawRecord, type TopicPartition } from '../ports/ports.ts'
import type { Fetcher, FetchListener } from './fetcher.ts'

const RECORD_OVERHEAD_BYTES = 128

/** The offsets from `start` (inclusive) to `end` (exclusive). `end` may be infinite. */
export interface OffsetRange extends TopicPartition {
  readonly start: number
  readonly end: number
}

/** The options of a `PartitionCursor`. */
export interface CursorOptions {
  /** Aborting it unassigns the partitions synchronously, and rejects the iteration with its reason. */
  readonly signal: AbortSignal
  /** The maximum wait for the next batch. Default: no timeout, so the cursor waits through an outage. */
  readonly timeoutMs?: number | undefined
  /** Larger batches are split. Default: no limit. */
  readonly maxBatchRecords?: number | undefined
  /** Records at or above the returned offset stay buffered. Call `wake` after it has increased. */
  readonly getOffsetLimit?: (() => number) | undefined
}

interface PartitionState {
  readonly range: OffsetRange
  position: number
  bufferedBytes: number
}

interface BufferedBatch {
  readonly state: PartitionState
  readonly batch: PartitionBatch
  bytes: number
}

/** Returns the approximate heap size of the records. */
export function estimateRecordBytes(records: readonly RawRecord[]): number {
  let bytes = records.length * RECORD_OVERHEAD_BYTES
  for (const { key, value } of records) bytes += (key?.length ?? 0) + (value?.length ?? 0)
  return bytes
}

/** Creates the retriable error for a fetch position that is outside the log. */
export function createOutOfRangeError({ topic, partition }: TopicPartition, offset: number): KafkaError {
  const message = `Fetch offset ${offset} is out of range: the log was truncated or deleted during the read.`
  return new KafkaError('OFFSET_OUT_OF_RANGE', 'retriable', message, { topic, partition, offset })
}

/**
 * Reads an offset range of one or more partitions. Iterate it once, with `for await`.
 *
 * The iteration completes only when every partition's position has reached its `end`. Record counts cannot decide that,
 * because transaction markers and aborted records are never delivered. Otherwise it rejects with the signal's reason,
 * or with a retriable `KafkaError`: `OFFSET_OUT_OF_RANGE`, or `KAFKA_UNAVAILABLE` after `timeoutMs`.
 */
export class PartitionCursor implements AsyncIterable<PartitionBatch> {
  private readonly fetcher: Fetcher
  private readonly options: CursorOptions
  private readonly incomplete: Map<string, PartitionState>
  private readonly queue: BufferedBatch[] = []
  private readonly waker: WakeupEvent
  private failure: KafkaError | undefined
  private isWakeRequested = false

  constructor(fetcher: Fetcher, ranges: readonly OffsetRange[], options: CursorOptions) {
    this.fetcher = fetcher
    this.options = options
    this.waker = new WakeupEvent(fetcher.clock)
    this.incomplete = new Map(
      ranges
        .filter(({ start, end }) => start < end)
        .map((range) => [partitionKey(range), { range, position: range.start, bufferedBytes: 0 }]),
    )
  }

  /** The number of offsets that have not been yielded yet, over all ranges. */
  get remainingOffsetCount(): number {
    return this.incomplete.values().reduce((sum, { range, position }) => sum + range.end - position, 0)
  }

  /** Makes the iteration yield without waiting for a fetch: an empty batch, if no records are available. */
  wake(): void {
    this.isWakeRequested = true
    this.waker.wake()
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<PartitionBatch> {
    const { signal } = this.options
    signal.throwIfAborted()
    if (this.incomplete.size === 0) return
    const close = (): void => {
      this.fetcher.unassign(this.listener)
      this.waker.wake()
    }
    const starts = [...this.incomplete.values()].map(({ range }) => ({ ...range, offset: range.start }))
    signal.addEventListener('abort', close)
    try {
      this.fetcher.assign(starts, this.listener)
      while (this.incomplete.size > 0) yield await this.waitForBatch()
    } finally {
      signal.removeEventListener('abort', close)
      close()
    }
  }

  private readonly listener: FetchListener = {
    bufferedBytes: (partition) => this.incomplete.get(partitionKey(partition))?.bufferedBytes ?? 0,
    onBatch: (batch) => {
      const state = this.incomplete.get(partitionKey(batch))!
      if (batch.outOfRange) this.failure ??= createOutOfRangeError(batch, batch.position)
      else {
        const bytes = estimateRecordBytes(batch.records)
        state.bufferedBytes += bytes
        this.queue.push({ state, batch, bytes })
        if (batch.position >= state.range.end) this.fetcher.unassign(this.listener, batch)
      }
      this.waker.wake()
    },
  }

  private async waitForBatch(): Promise<PartitionBatch> {
    const { signal, timeoutMs = Number.POSITIVE_INFINITY } = this.options
    const deadlineMs = monotonicNow(this.fetcher.clock) + timeoutMs
    for (;;) {
      signal.throwIfAborted()
      if (this.failure) throw this.failure
      const { isWakeRequested } = this
      this.isWakeRequested = false
      const batch = this.dequeueBatch()
      this.fetcher.onTimeSliceEnd(false)
      if (batch) return batch
      const { range, position } = this.incomplete.values().next().value!
      const { topic, partition } = range
      if (isWakeRequested) return { topic, partition, position, records: [], lag: undefined }
      const remainingMs = deadlineMs - monotonicNow(this.fetcher.clock)
      if (remainingMs <= 0) {
        const message = `Fetch timed out after ${timeoutMs} ms at offset ${position}.`
        throw new KafkaError('KAFKA_UNAVAILABLE', 'retriable', message, { topic, partition, offset: position })
      }
      await this.waker.wait(remainingMs)
    }
  }

  /** Returns undefined if the queue is empty, or its first batch is at the offset limit. */
  private dequeueBatch(): PartitionBatch | undefined {
    const [head] = this.queue
    if (!head) return undefined
    const { state, batch } = head
    const { maxBatchRecords = Number.POSITIVE_INFINITY, getOffsetLimit } = this.options
    const limit = Math.min(state.range.end, getOffsetLimit?.() ?? Number.POSITIVE_INFINITY)
    if (state.position >= limit) return undefined
    if (batch.position <= limit && batch.records.length <= maxBatchRecords) {
      this.queue.shift()
      this.advance(state, batch.position, head.bytes)
      return batch
    }
    const count = batch.records.slice(0, maxBatchRecords).filter(({ offset }) => offset < limit).length
    const records = batch.records.splice(0, count)
    const position = Math.min(batch.records[0]?.offset ?? batch.position, limit)
    const bytes = estimateRecordBytes(records)
    head.bytes -= bytes
    if (position >= state.range.end) this.queue.shift()
    this.advance(state, position, bytes)
    const lag = batch.lag === undefined ? undefined : batch.lag + batch.position - position
    return { topic: batch.topic, partition: batch.partition, records, position, lag }
  }

  private advance(state: PartitionState, position: number, releasedBytes: number): void {
    state.position = position
    state.bufferedBytes -= releasedBytes
    if (position >= state.range.end) this.incomplete.delete(partitionKey(state.range))
  }
}
