import { getErrorMessage } from '#common'
import type { ReaderKind } from '../../ports/connection-config.ts'
import { KafkaError } from '../../ports/kafka-error.ts'
import {
  type Admin,
  type PartitionBatch,
  type PartitionOffset,
  partitionKey,
  type Reader,
  type TopicPartition,
} from '../../ports/ports.ts'
import { CODES, getErrorCode, isNotAuthorized, isTransient } from '../errors.ts'
import { Assignment } from './assignment.ts'
import type { Cursor } from './cursor.ts'
import { type ClientSpec, ReaderClient } from './reader-client.ts'
import type { ReadError, ReadResult } from './source.ts'
import { type PositionStatus, StallDetector } from './stall-detector.ts'
import { parseStableOffsets, parseStoppedOffsets } from './statistics.ts'

const STALL_CHECK_INTERVAL_MS = 500
const METADATA_TIMEOUT_MS = 1000
/** Fetching is suspended when batches stay unpolled for this long, so that the client's events can still be read. */
const UNPOLLED_TIMEOUT_MS = 10_000

/** After these the client skips the batch, so reading on would lose records. */
const UNREADABLE = new Set([CODES.ERR__BAD_MSG, CODES.ERR__BAD_COMPRESSION, CODES.ERR__NOT_IMPLEMENTED])

/** The Reader port on librdkafka, through either source. It stays one read ahead of its caller. */
export class ConfluentReader implements Reader {
  readonly kind: ReaderKind
  private readonly client: ReaderClient
  private readonly stallDetector: StallDetector
  private readonly assignment = new Assignment(() => this.wakePoll?.())
  private wakePoll: (() => void) | undefined
  private failure: KafkaError | undefined
  /** The offsets at which the client has stopped fetching, as of its latest statistics. */
  private stoppedOffsets = new Map<string, number>()
  private unpolledMs = 0
  private closing: Promise<unknown> | undefined
  private readonly stallCheckTimer: NodeJS.Timeout

  private constructor(kind: ReaderKind, client: ReaderClient, stallDetector: StallDetector) {
    this.kind = kind
    this.client = client
    this.stallDetector = stallDetector
    client.start({
      beforeRead: () => this.beforeRead(),
      getKnownLag: () => this.assignment.getKnownLag(),
      afterRead: (read) => this.afterRead(read),
      onStatistics: (json) => this.onStatistics(json),
      isBehind: () => this.assignment.isBehind,
      onReplaced: () => this.assignment.onClientReplaced(),
    })
    this.stallCheckTimer = setInterval(() => {
      if (this.assignment.hasReadyBatches) this.unpolledMs += STALL_CHECK_INTERVAL_MS
      this.checkStalls()
    }, STALL_CHECK_INTERVAL_MS)
  }

  /** `openAdmin` is called only if a partition stalls. */
  static async open(clientSpec: ClientSpec, openAdmin: () => Promise<Admin>): Promise<Reader> {
    return new ConfluentReader(
      clientSpec.options.driver.kind,
      await ReaderClient.open(clientSpec),
      new StallDetector(openAdmin, clientSpec.options.logger),
    )
  }

  assign(starts: readonly PartitionOffset[]): void {
    for (const start of starts) {
      this.client.registerTopic(start.topic)
      this.assignment.assign(start)
      this.stoppedOffsets.delete(partitionKey(start))
    }
    this.client.source.advance()
  }

  unassign(partitions: readonly TopicPartition[]): void {
    for (const partition of partitions) this.assignment.unassign(partition)
    this.client.source.advance()
  }

  pause(partitions: readonly TopicPartition[]): void {
    for (const partition of partitions) this.assignment.pause(partition)
    this.client.source.advance()
  }

  resume(partitions: readonly TopicPartition[]): void {
    for (const partition of partitions) this.assignment.resume(partition)
    this.client.source.advance()
  }

  async poll(timeoutMs: number): Promise<PartitionBatch[]> {
    if (!this.assignment.hasReadyBatches && !this.failure && !this.closing) await this.waitForBatches(timeoutMs)
    if (this.closing) return []
    if (this.failure) throw this.failure
    const batches = this.assignment.takeBatches()
    this.unpolledMs = 0
    this.client.source.advance()
    return batches
  }

  async close(): Promise<void> {
    clearInterval(this.stallCheckTimer)
    this.closing ??= Promise.all([this.client.close(), this.stallDetector.close()])
    this.wakePoll?.()
    await this.closing
  }

  private waitForBatches(timeoutMs: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer)
        this.wakePoll = undefined
        resolve()
      }
      const timer = setTimeout(wake, Math.min(timeoutMs, 2 ** 31 - 1))
      this.wakePoll = wake
    })
  }

  private fail(error: KafkaError): void {
    this.failure ??= error
    this.wakePoll?.()
  }

  private beforeRead(): boolean {
    if (this.closing) return false
    const { client, assignment } = this
    const isUnpolled = assignment.hasReadyBatches && this.unpolledMs >= UNPOLLED_TIMEOUT_MS
    const isSuspended = isUnpolled || client.isShrinking || this.failure !== undefined
    try {
      assignment.sync(client.source, isSuspended)
    } catch (error) {
      this.fail(client.connection.toKafkaError(error, 'assign partitions'))
    }
    return isSuspended || !assignment.hasReadyBatches
  }

  private afterRead(read: ReadResult): void {
    if (this.closing) return
    for (const error of read.errors) this.onError(error)
    this.assignment.accept(read, this.client.source)
  }

  private onError({ cause, topicPartition }: ReadError): void {
    const { connection } = this.client
    const topics =
      topicPartition?.topic ?? [...new Set(this.assignment.getFetchingCursors().map(({ topic }) => topic))].join(', ')
    if (isNotAuthorized(cause) || UNREADABLE.has(getErrorCode(cause)) || getErrorCode(cause) === CODES.ERR__FATAL) {
      const { code, message } = connection.toKafkaError(
        cause,
        `read ${topicPartition ? 'the topic' : 'one of the topics'} ${topics}`,
      )
      this.fail(new KafkaError(code, 'fatal', message, { ...topicPartition, cause }))
    } else if (getErrorCode(cause) === CODES.ERR__AUTO_OFFSET_RESET) {
      // The client also delivers this error for a previous assignment, so it only triggers a check.
      this.stallDetector.requestFullCheck()
      setImmediate(() => this.checkStalls())
    } else {
      connection.logger[isTransient(cause) ? 'debug' : 'warn'](
        topicPartition ?? { topics },
        `A fetch failed: ${getErrorMessage(cause)}`,
      )
    }
  }

  private onStatistics(json: string): void {
    if (this.assignment.isBehind) {
      this.assignment.updateStarvedCursors(parseStableOffsets(json), this.client.source.isDrained)
      this.client.source.advance()
    }
    const previousOffsets = this.stoppedOffsets
    this.stoppedOffsets = parseStoppedOffsets(json)
    if (this.stoppedOffsets.keys().some((key) => !previousOffsets.has(key))) this.stallDetector.requestFullCheck()
  }

  /** The client stops at a position inside the log only if the records before that position have been replaced. */
  private failTruncated({ topic, partition, position }: Cursor): void {
    const message =
      `The log was truncated below offset ${position} and has new records there, as after an unclean leader election. ` +
      'Records that were read are lost, and continuing would skip the new ones. Choose the offset to continue from.'
    this.fail(new KafkaError('LOG_TRUNCATED', 'fatal', message, { topic, partition, offset: position }))
  }

  private checkStalls(): void {
    if (this.closing) return
    const { source } = this.client
    this.stallDetector.run(this.assignment.getFetchingCursors(), source.isDrained, (cursor, status) =>
      this.onPositionStatus(cursor, status),
    )
    // Should a signal of the client ever be missed, this bounds the delay.
    source.wake()
  }

  private onPositionStatus(cursor: Cursor, status: PositionStatus): void {
    if (this.closing || !this.assignment.isCurrent(cursor)) return
    if (status !== 'outOfRange' && this.stoppedOffsets.get(cursor.key) === cursor.position) this.failTruncated(cursor)
    else if (status === 'atEnd') this.assignment.markAtEnd(cursor)
    else if (cursor.isPaused) return
    else if (status === 'outOfRange') this.assignment.markOutOfRange(cursor)
    else this.recoverStalledCursor(cursor)
    this.client.source.advance()
  }

  /** Handles a partition that has lag but no deliveries: the client's metadata is stale, or it stopped fetching. */
  private recoverStalledCursor(cursor: Cursor): void {
    const { source, connection, isShrinking } = this.client
    if (!source.isDrained || isShrinking || cursor.hasMoved) return
    // Clearing the lag shortens the partition's stall timeout.
    if (cursor.lag === 0) cursor.invalidateEnd()
    connection.call(() => source.fetchMetadata(cursor.topic, METADATA_TIMEOUT_MS)).catch(() => {})
    // A restart discards the in-flight fetch, so the timeout doubles with each restart to allow for a slow network.
    const stallTimeoutMs = connection.requestTimeoutMs * 2 ** cursor.restartCount
    if (performance.now() - cursor.movedAt < stallTimeoutMs) return
    if (this.stoppedOffsets.has(cursor.key)) {
      this.failTruncated(cursor)
      return
    }
    const { topic, partition } = cursor
    connection.logger.warn({ topic, partition }, 'A partition has lag but returns no records; restarting its fetch')
    this.assignment.restart(cursor)
  }
}
