import { setImmediate as nextTurn } from 'node:timers/promises'
import { cloneBytes, Fifo, type RecordHeaders } from '#common'
import type { Connection } from '../connection.ts'
import type { FailureReport, ProducerClient } from '../driver.ts'
import { CODES, createNoBrokersError, createTimeoutError, getErrorCode } from '../errors.ts'

/** A record that waits for space in the client's queue. It owns its key and value. */
interface OverflowRecord extends Omit<FailureReport, 'cause'> {
  readonly timestamp: number
  readonly headers: RecordHeaders
  readonly bytes: number
}

/** A flush detects an empty queue only when one of its waits ends, so the first waits are short. */
const FLUSH_GROWTH = 0.25
const MAX_FLUSH_WAIT_MS = 100
const MAX_REFILL_WAIT_MS = 10
const REFILL_INTERVAL_RECORDS = 1024
const BLOCKED_RETRY_MS = 2
const NEW_PARTITION_WAIT_MS = 2000
const NEVER_NOTIFIED = new Int32Array(new SharedArrayBuffer(4))

/** Blocks the thread for `BLOCKED_RETRY_MS`. The client's own threads keep running. */
function blockBriefly(): void {
  Atomics.wait(NEVER_NOTIFIED, 0, 0, BLOCKED_RETRY_MS)
}

/**
 * The unacknowledged records. Per-record delivery reports are costly, but the client
 * rejects a record when its queue is full. Such records go to an overflow queue of the same size, and `hasRoom`
 * is true whenever that is empty. So a slow partition uses only as much queue capacity as its own records need.
 */
export class SendQueue {
  private readonly connection: Connection
  private readonly producer: ProducerClient
  private readonly deliveryTimeoutMs: number
  private readonly maxCount: number
  private readonly maxBytes: number
  /** The client counts only the bytes of values. Its limit on records bounds keys and headers up to this size each. */
  private readonly keyAllowanceBytes: number
  /** Bytes of keys and headers beyond that allowance. They count until a flush has seen the queue empty. */
  private excessBytes = 0
  private readonly overflow = new Fifo<OverflowRecord>()
  private overflowBytes = 0
  private unflushedCount = 0
  private failures: FailureReport[] = []
  private isOverflowRejected = false
  private draining: Promise<void> | undefined
  private refilling: Promise<void> | undefined

  constructor(connection: Connection, producer: ProducerClient) {
    this.connection = connection
    this.producer = producer
    const { settings } = connection
    const getLimit = (name: string): number => Number(settings[name]) || Number.POSITIVE_INFINITY
    this.maxCount = getLimit('queue.buffering.max.messages')
    this.maxBytes = getLimit('queue.buffering.max.kbytes') * 1024
    this.keyAllowanceBytes = this.maxBytes / this.maxCount
    const timeoutName = 'delivery.timeout.ms' in settings ? 'delivery.timeout.ms' : 'message.timeout.ms'
    this.deliveryTimeoutMs = getLimit(timeoutName)
    producer.onFailure((report) => this.failures.push(report))
  }

  /** Copies the record. Throws the client's error if the client rejects it, and blocks while the overflow is full. */
  add(
    topic: string,
    partition: number,
    key: Uint8Array | null,
    value: Uint8Array | null,
    timestamp: number,
    headers: RecordHeaders,
    bytes: number,
  ): void {
    if (this.overflow.length === 0 && this.tryProduce(topic, partition, key, value, timestamp, headers, bytes)) return
    this.blockWhileFull()
    const [keyCopy, valueCopy] = [key && cloneBytes(key), value && cloneBytes(value)]
    this.overflow.push({ topic, partition, key: keyCopy, value: valueCopy, timestamp, headers, bytes })
    this.overflowBytes += bytes
    // A caller that sends without yielding, as a commit does, would otherwise pass all further records through the overflow.
    if (this.overflow.length % REFILL_INTERVAL_RECORDS === 0) this.refill()
    if (this.overflow.length > 0) this.refilling ??= this.refillUntilEmpty()
  }

  hasRoom(): boolean {
    if (this.excessBytes < this.maxBytes) return this.overflow.length === 0
    // The excess falls only by a flush, and the caller need not be waiting for one.
    if (!this.draining && !this.connection.isClosed) this.drain().catch(() => {})
    return false
  }

  async waitForRoom(): Promise<void> {
    while (!this.connection.isClosed && !this.hasRoom()) await (this.refilling ?? this.drain().catch(() => nextTurn()))
  }

  hasFailures(): boolean {
    return this.failures.length > 0 || this.connection.hasNoBrokers
  }

  /** Whether `takeFailures` would return a record that the client rejected when it left the overflow queue. */
  get hasRejectedOverflow(): boolean {
    return this.isOverflowRejected
  }

  /** Waits until every record sent so far is acknowledged or has failed. */
  async waitUntilEmpty(): Promise<void> {
    while (this.unflushedCount > 0 || this.overflow.length > 0) await this.drain()
  }

  /** Discards the records that have not been passed to the client yet. */
  dropOverflow(): void {
    this.overflow.takeAll()
    this.overflowBytes = 0
  }

  /** Returns and clears all failures, including those whose reports are still pending. */
  async takeFailures(): Promise<FailureReport[]> {
    await this.producer.waitForFailureReports()
    const { failures } = this
    this.failures = []
    this.isOverflowRejected = false
    return failures
  }

  /** Passes a record to the client. Returns false if its queue is full. */
  private tryProduce(
    topic: string,
    partition: number,
    key: Uint8Array | null,
    value: Uint8Array | null,
    timestamp: number,
    headers: RecordHeaders,
    bytes: number,
  ): boolean {
    for (let deadlineMs: number | undefined; ; blockBriefly()) {
      try {
        if (!this.producer.produce(topic, partition, key, value, timestamp, headers, bytes)) return false
        this.unflushedCount++
        this.excessBytes += Math.max(0, bytes - (value?.length ?? 0) - this.keyAllowanceBytes)
        return true
      } catch (error) {
        if (getErrorCode(error) !== CODES.ERR__UNKNOWN_PARTITION) throw error
        deadlineMs ??= this.refreshTopic(topic)
        if (performance.now() >= deadlineMs) throw error
      }
    }
  }

  /** Refreshes the topic's metadata, since it may have new partitions. Returns the deadline for the response. */
  private refreshTopic(topic: string): number {
    // The request cannot queue for a thread, because the caller blocks.
    this.producer.fetchMetadata(topic, NEW_PARTITION_WAIT_MS).catch(() => {})
    return performance.now() + NEW_PARTITION_WAIT_MS
  }

  /** Moves records from the overflow to the client until its queue is full. */
  private refill(): void {
    for (let record = this.overflow.peek(); record; record = this.overflow.peek()) {
      const { topic, partition, key, value, timestamp, headers, bytes } = record
      try {
        if (!this.tryProduce(topic, partition, key, value, timestamp, headers, bytes)) return
      } catch (cause) {
        this.failures.push({ topic, partition, key, value, cause })
        this.isOverflowRejected = true
      }
      this.overflow.shift()
      this.overflowBytes -= bytes
    }
  }

  private blockWhileFull(): void {
    const isFull = (): boolean => this.overflow.length >= this.maxCount || this.overflowBytes >= this.maxBytes
    if (!isFull()) return
    // A longer wait would gain capacity from records that time out, whose reports accumulate while the thread blocks.
    const deadlineMs = performance.now() + this.deliveryTimeoutMs * 0.9
    for (this.refill(); isFull(); this.refill()) {
      if (this.connection.hasNoBrokers) throw createNoBrokersError()
      if (performance.now() >= deadlineMs) throw createTimeoutError()
      if (this.producer.flushSync) this.producer.flushSync(BLOCKED_RETRY_MS)
      else blockBriefly()
    }
  }

  private async refillUntilEmpty(): Promise<void> {
    for (let waitMs = 1; this.overflow.length > 0; waitMs = Math.min(MAX_REFILL_WAIT_MS, waitMs + 1)) {
      // A flush serves as the delay, because it also overrides `linger.ms`.
      await this.flush(waitMs).catch(() => nextTurn())
      if (this.connection.isClosed) break
      this.refill()
    }
    this.refilling = undefined
  }

  private drain(): Promise<void> {
    this.draining ??= this.flushUntilEmpty().finally(() => {
      this.draining = undefined
    })
    return this.draining
  }

  private async flushUntilEmpty(): Promise<void> {
    const startedAt = performance.now()
    for (;;) {
      const waitedMs = performance.now() - startedAt
      const { unflushedCount, excessBytes } = this
      if (await this.flush(Math.min(MAX_FLUSH_WAIT_MS, 1 + Math.floor(waitedMs * FLUSH_GROWTH)))) {
        this.unflushedCount -= unflushedCount
        this.excessBytes -= excessBytes
        return
      }
      if (this.connection.hasNoBrokers) throw createNoBrokersError()
      // After rebootstrapping, the client may not time out any record until a broker is available.
      if (waitedMs > this.deliveryTimeoutMs + this.connection.requestTimeoutMs) throw createTimeoutError()
    }
  }

  /** Resolves with whether the client's queue became empty in this time. */
  private async flush(waitMs: number): Promise<boolean> {
    try {
      await this.connection.call(() => this.producer.flush(waitMs))
      return true
    } catch (error) {
      if (getErrorCode(error) !== CODES.ERR__TIMED_OUT) throw error
      return false
    }
  }
}
