import { type Clock, type Logger, monotonicNow, WakeupEvent } from '#common'
import { retryRequest } from '../clients/retry.ts'
import {
  type PartitionBatch,
  type PartitionOffset,
  partitionKey,
  type Reader,
  type TopicPartition,
} from '../ports/ports.ts'

const BUFFER_BYTES = 8 * 1024 * 1024
// Records that survive two garbage collections cost far more to free, so the read-ahead is small.
const READ_AHEAD_BYTES = BUFFER_BYTES / 4
const MIN_UNPAUSED_BYTES = BUFFER_BYTES / 16
const DRAIN_TIMEOUT_MS = 250
const POLL_TIMEOUT_MS = 5000

interface FetcherConfig {
  readonly clock: Clock
  readonly logger: Logger
}

/** Receives the batches of the partitions that are assigned to it. */
export interface FetchListener {
  onBatch(batch: PartitionBatch): void
  /** Returns the size of the partition's records that it has received and not consumed. */
  bufferedBytes(partition: TopicPartition): number
}

interface AssignedPartition extends TopicPartition {
  readonly listener: FetchListener
  paused: boolean
}

/**
 * Polls one reader, and passes each batch to its partition's listener. It stops polling while the buffers are full.
 * Pausing a partition may discard the client's prefetched records, so it does that only if a buffer does not drain.
 */
export class Fetcher {
  private readonly reader: Reader
  private readonly config: FetcherConfig
  private readonly signal: AbortSignal
  private readonly waker: WakeupEvent
  private readonly assigned = new Map<string, AssignedPartition>()
  private readonly paused = new Set<AssignedPartition>()
  private isStalled = false

  constructor(reader: Reader, config: FetcherConfig, signal: AbortSignal) {
    this.reader = reader
    this.config = config
    this.signal = signal
    this.waker = new WakeupEvent(config.clock, signal)
  }

  get clock(): Clock {
    return this.config.clock
  }

  get readerKind(): Reader['kind'] {
    return this.reader.kind
  }

  assign(starts: readonly PartitionOffset[], listener: FetchListener): void {
    for (const { topic, partition } of starts) {
      this.assigned.set(partitionKey({ topic, partition }), { topic, partition, listener, paused: false })
    }
    this.reader.assign(starts.map(({ topic, partition, offset }) => ({ topic, partition, offset })))
  }

  /** Unassigns one of the listener's partitions, or by default all of them. */
  unassign(listener: FetchListener, partition?: TopicPartition): void {
    const candidates = partition ? [this.assigned.get(partitionKey(partition))] : [...this.assigned.values()]
    const removed = candidates.filter((entry): entry is AssignedPartition => entry?.listener === listener)
    for (const entry of removed) {
      this.assigned.delete(partitionKey(entry))
      this.paused.delete(entry)
    }
    if (removed.length > 0 && !this.signal.aborted) this.reader.unassign(removed.map(toTopicPartition))
    this.waker.wake()
  }

  /**
   * Called after the listeners have consumed records. `isStalled` means that none made progress, so a drain wait is
   * skipped.
   */
  onTimeSliceEnd(isStalled: boolean): void {
    this.isStalled = isStalled
    if (this.paused.size > 0) {
      const drained = [...this.paused].filter((entry) => getBufferedBytes(entry) <= this.getPartitionQuotaBytes() / 2)
      for (const entry of drained) {
        entry.paused = false
        this.paused.delete(entry)
      }
      if (drained.length > 0) this.reader.resume(drained.map(toTopicPartition))
    }
    this.waker.wake()
  }

  /** Never resolves. Rejects with the signal's reason or a non-retriable error. */
  async run(): Promise<never> {
    const { clock, logger } = this.config
    const policy = { clock, logger, signal: this.signal }
    for (;;) {
      if (this.isBufferAbove(READ_AHEAD_BYTES)) await this.waitForDrain()
      const batches = await retryRequest('fetch records', policy, () => this.reader.poll(POLL_TIMEOUT_MS))
      this.isStalled = false
      for (const batch of batches) this.assigned.get(partitionKey(batch))?.listener.onBatch(batch)
    }
  }

  private getPartitionQuotaBytes(): number {
    return BUFFER_BYTES / 2 / this.assigned.size
  }

  private isBufferAbove(limitBytes: number): boolean {
    let unpausedBytes = 0
    let pausedBytes = 0
    for (const entry of this.assigned.values()) {
      if (entry.paused) pausedBytes += getBufferedBytes(entry)
      else unpausedBytes += getBufferedBytes(entry)
    }
    return unpausedBytes > Math.max(MIN_UNPAUSED_BYTES, limitBytes - pausedBytes)
  }

  private async waitForDrain(): Promise<void> {
    const deadlineMs = monotonicNow(this.config.clock) + DRAIN_TIMEOUT_MS
    while (this.isBufferAbove(READ_AHEAD_BYTES) && !this.signal.aborted) {
      const remainingMs = deadlineMs - monotonicNow(this.config.clock)
      if (this.isStalled || remainingMs <= 0) {
        if (this.isBufferAbove(BUFFER_BYTES)) this.pauseOverQuota()
        return
      }
      await this.waker.wait(remainingMs)
    }
  }

  private pauseOverQuota(): void {
    const overQuota = [...this.assigned.values()].filter(
      (entry) => !entry.paused && getBufferedBytes(entry) > this.getPartitionQuotaBytes(),
    )
    for (const entry of overQuota) {
      entry.paused = true
      this.paused.add(entry)
    }
    if (overQuota.length > 0) this.reader.pause(overQuota.map(toTopicPartition))
  }
}

function getBufferedBytes(assigned: AssignedPartition): number {
  return assigned.listener.bufferedBytes(assigned)
}

function toTopicPartition({ topic, partition }: TopicPartition): TopicPartition {
  return { topic, partition }
}
