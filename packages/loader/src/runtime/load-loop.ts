import { abortable, type ErrorPlace, MillraceError, monotonicNow, RecordHeaders } from '#common'
import { type Admin, isKafkaError, type Membership, type PartitionBatch, type Reader } from '#kafka'
import { LoaderError, summarizeError } from '../model/errors.ts'
import { toTopicPartition } from '../model/partition-map.ts'
import type { Awaitable, LoaderRecord, Sink } from '../model/sink.ts'
import { Assignment } from './assignment.ts'
import type { LoaderSettings } from './config.ts'
import { LoaderContext } from './loader-context.ts'
import type { PartitionFeed } from './partition-feed.ts'
import { Positioner } from './positioner.ts'

/** The clients of a running loader. */
export interface LoaderClients {
  readonly admin: Admin
  readonly member: Membership
  readonly reader: Reader
}

// Pausing the reader discards its prefetched records, so it is not paused during a short pause of the sink.
const PAUSE_READER_AFTER_MS = 1000
// The reader fetches by topic name, so it would continue at its old offset in a recreated topic.
const CHECK_TOPICS_AFTER_MS = 1000

/** Wraps a sink's error with a code and `location`, unless it is already a `MillraceError`. */
export function toLoaderError(error: unknown, location: ErrorPlace = {}): MillraceError {
  if (error instanceof MillraceError) return error
  return new LoaderError('SINK_FAILED', `The sink failed: ${summarizeError(error)}`, { ...location, cause: error })
}

/** Serializes all calls to the sink: rebalances, records and heartbeats. */
export class LoadLoop<K, V> {
  private readonly sink: Sink<K, V>
  private readonly settings: LoaderSettings<K, V>
  private readonly clients: LoaderClients
  private readonly stopSignal: AbortSignal
  readonly context: LoaderContext<K, V>
  readonly assignment: Assignment<K, V>
  readRecords = 0
  /** Whether the sink discarded records because the loader was stopping. */
  wasInterrupted = false
  private readonly positioner: Positioner<K, V>
  private nextHeartbeatMs = 0
  private lastPollMs = 0
  private lastTopicCheckMs = -Infinity

  constructor(
    sink: Sink<K, V>,
    settings: LoaderSettings<K, V>,
    clients: LoaderClients,
    stopSignal: AbortSignal,
    fail: (error: unknown) => void,
  ) {
    this.sink = sink
    this.settings = settings
    this.clients = clients
    this.stopSignal = stopSignal
    this.context = new LoaderContext(settings, clients.member, clients.admin)
    this.positioner = new Positioner(settings.config, this.context, clients.reader)
    this.assignment = new Assignment(settings.config, sink, this.context, clients.reader, this.positioner, fail)
    stopSignal.addEventListener('abort', () => this.context.interrupt())
  }

  /** Runs until the loader stops or the sink throws. Does not revoke the sink's partitions. */
  async run(): Promise<void> {
    while (!this.stopSignal.aborted) {
      if (!this.assignment.getRevokeReason()) this.context.endInterruption()
      await this.runStep(this.assignment.isPending() ? this.rebalance() : this.load())
    }
    await this.runStep(this.heartbeat())
  }

  /** Revokes all partitions from the sink, which may store its buffered records. */
  releasePartitions(): Promise<void> {
    return this.runStep(this.assignment.detachAll('revoked'))
  }

  /** Returns whether `error` is the abort reason of the context's signal. */
  isInterruption(error: unknown): boolean {
    return this.context.signal.aborted && error === this.context.signal.reason
  }

  private async runStep(operation: Promise<void>): Promise<void> {
    try {
      await operation
    } catch (error) {
      if (!this.isInterruption(error)) throw error
      // A call was interrupted, so the sink's state is unknown.
      this.wasInterrupted ||= this.stopSignal.aborted
      await this.assignment.detachAll('lost')
    }
  }

  private async rebalance(): Promise<void> {
    // The sink may store its buffer on revocation, and needs the latest positions for that.
    if (this.assignment.getRevokeReason() === 'revoked') await this.heartbeat()
    await this.assignment.reconcile()
    this.nextHeartbeatMs = 0
  }

  private async heartbeat(): Promise<void> {
    this.nextHeartbeatMs = monotonicNow(this.context.clock) + this.settings.sinkHeartbeatMs
    await this.sink.heartbeat(this.context.feeds.values().flatMap((feed) => feed.position()))
  }

  private async load(): Promise<void> {
    const { context, settings } = this
    const feeds = context.feeds.values()
    for (const feed of feeds) if (feed.head) await this.writeBacklog(feed)
    if (context.signal.aborted) return
    if (monotonicNow(context.clock) >= this.nextHeartbeatMs) await this.heartbeat()
    const hasWritableBacklog = feeds.some((feed) => feed.head && feed.isWritable) && !this.clients.member.isLost()
    if (hasWritableBacklog || context.signal.aborted || this.assignment.isPending()) return
    const waitMs = Math.max(this.nextHeartbeatMs - monotonicNow(context.clock), 1)
    await (this.preparePoll(feeds)
      ? this.poll(Math.min(waitMs, settings.sinkHeartbeatMs))
      : context.waitForWakeup(waitMs))
  }

  /** A poll must not append to a non-empty backlog, or memory would grow without bound while the sink is paused. */
  private preparePoll(feeds: readonly PartitionFeed<K, V>[]): boolean {
    const { reader } = this.clients
    const drainedFeeds = feeds.filter((feed) => feed.fetchPaused && !feed.head)
    for (const feed of drainedFeeds) feed.fetchPaused = false
    if (drainedFeeds.length > 0) reader.resume(drainedFeeds.map(toTopicPartition))
    const backloggedFeeds = feeds.filter((feed) => feed.head && !feed.fetchPaused)
    if (!feeds.some((feed) => feed.isWritable)) return false
    if (backloggedFeeds.length === 0) return true
    if (monotonicNow(this.context.clock) - this.lastPollMs < PAUSE_READER_AFTER_MS) return false
    for (const feed of backloggedFeeds) feed.fetchPaused = true
    reader.pause(backloggedFeeds.map(toTopicPartition))
    return true
  }

  private async poll(timeoutMs: number): Promise<void> {
    const { context } = this
    let batches: PartitionBatch[] = []
    try {
      batches = await abortable(this.clients.reader.poll(timeoutMs), this.stopSignal)
    } catch (error) {
      if (this.stopSignal.aborted) return
      if (!isKafkaError(error, 'retriable')) throw error
      context.logger.warn({ reason: error.message }, 'A fetch failed and will be repeated')
      await context.waitForWakeup(timeoutMs)
    }
    this.lastPollMs = monotonicNow(context.clock)
    if (batches.length > 0) await this.checkTopicsBefore(batches)
    for (const batch of batches) {
      const feed = context.feeds.get(batch)
      feed?.append(batch)
      if (feed && batch.outOfRange) await this.positioner.recoverOutOfRange(feed, batch.position)
    }
  }

  private async checkTopicsBefore(batches: readonly PartitionBatch[]): Promise<void> {
    const isDue = this.lastPollMs - this.lastTopicCheckMs >= CHECK_TOPICS_AFTER_MS
    if (!isDue && !batches.some((batch) => batch.outOfRange)) return
    await this.context.requestWithRetry(() => this.context.checkTopics())
    this.lastTopicCheckMs = this.lastPollMs
  }

  private async writeBacklog(feed: PartitionFeed<K, V>): Promise<void> {
    if (this.clients.member.isLost()) return
    const { signal, clock } = this.context
    const { key, value } = feed.decoder
    const latestTimeMs = clock.now() + this.settings.watermarkToleranceMs
    for (let rawRecord = feed.head; rawRecord && feed.isWritable && !signal.aborted; rawRecord = feed.head) {
      try {
        const keyReady = key.ready(rawRecord.key, rawRecord, signal)
        if (keyReady) await abortable(keyReady, signal)
        const valueReady = value.ready(rawRecord.value, rawRecord, signal)
        if (valueReady) await abortable(valueReady, signal)
        const pendingWrite = this.writeHead(feed, latestTimeMs)
        if (pendingWrite) await pendingWrite
        feed.advance()
        this.readRecords++
        // A sink with asynchronous writes must still receive heartbeats.
        if (pendingWrite && monotonicNow(clock) >= this.nextHeartbeatMs) return
      } catch (error) {
        throw toLoaderError(error, { ...toTopicPartition(feed), offset: rawRecord.offset })
      }
    }
  }

  private writeHead(feed: PartitionFeed<K, V>, latestTimeMs: number): Awaitable<void> {
    let record: LoaderRecord<K, V>
    try {
      record = feed.decodeHead(latestTimeMs)
    } catch (error) {
      const { offset, key, value, timestamp, headers = RecordHeaders.empty } = feed.head!
      const rawRecord = { ...toTopicPartition(feed), offset, key, value, timestamp, headers }
      return this.context.reportBadRecord(rawRecord, 'deserialization', error)
    }
    return this.sink.write(record)
  }
}
