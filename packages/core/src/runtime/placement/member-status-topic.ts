import { abortable, computeBackoffMs, getErrorMessage, monotonicNow, RecordHeaders, sleep, WakeupEvent } from '#common'
import type { Fetcher, OffsetLookups, Writer } from '#kafka'
import { isKafkaError, PartitionCursor } from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'
import { getStatusTopicName } from '../../topology/graph/topic-names.ts'
import {
  decodeMemberStatus,
  encodeMemberStatus,
  type MemberStatus,
  STATUS_TAIL_RECORD_COUNT,
} from '../group/member-status.ts'

const REPUBLISH_INTERVAL_MS = 5000
const STATUS_TTL_MS = 6 * REPUBLISH_INTERVAL_MS

/** The dependencies of `MemberStatusTopic`. */
export interface MemberStatusTopicDependencies {
  readonly config: ResolvedConfig
  readonly offsets: OffsetLookups
  readonly fetcher: Fetcher
  /** Opens a non-transactional writer. */
  readonly openWriter: () => Promise<Writer>
  readonly signal: AbortSignal
}

/** A JSON replacer. Plans do not depend on lags, so a changed lag is published only at the next interval. */
const omitLags = (name: string, value: unknown): unknown => (name === 'lag' ? undefined : value)

/** Publishes this member's status to the status topic, and caches the statuses of the other members. */
export class MemberStatusTopic {
  private readonly dependencies: MemberStatusTopicDependencies
  private readonly topic: string
  private readonly receivedStatuses = new Map<
    string,
    { readonly status: MemberStatus; readonly receivedAtMs: number }
  >()
  private readonly waker: WakeupEvent
  private localStatus: { readonly key: string; readonly status: MemberStatus } | undefined
  private writer: Writer | undefined

  constructor(dependencies: MemberStatusTopicDependencies) {
    this.dependencies = dependencies
    this.topic = getStatusTopicName(dependencies.config.applicationId)
    this.waker = new WakeupEvent(dependencies.config.clock, dependencies.signal)
  }

  /** Returns undefined if no status with `key` was received within `STATUS_TTL_MS`. */
  getStatus(key: string): MemberStatus | undefined {
    if (key === this.localStatus?.key) return this.localStatus.status
    const entry = this.receivedStatuses.get(key)
    return entry && monotonicNow(this.dependencies.config.clock) - entry.receivedAtMs < STATUS_TTL_MS
      ? entry.status
      : undefined
  }

  /** Returns the latest status of each key that was read from the topic, including this member's own. */
  getReceivedStatuses(): ReadonlyMap<string, { readonly status: MemberStatus; readonly receivedAtMs: number }> {
    return this.receivedStatuses
  }

  /** Publishes `status` immediately if it has changed, and again every `REPUBLISH_INTERVAL_MS`. */
  publishStatus(key: string, status: MemberStatus): void {
    const previousJson = JSON.stringify(this.localStatus, omitLags)
    this.localStatus = { key, status }
    if (JSON.stringify(this.localStatus, omitLags) !== previousJson) this.waker.wake()
  }

  /** Suspends publishing until the next `publishStatus`. */
  stopPublishing(): void {
    this.localStatus = undefined
  }

  /** Sends the latest status and waits for its acknowledgement. */
  async flush(): Promise<void> {
    if (!this.localStatus || !this.writer) return
    const { key, status } = this.localStatus
    const timestamp = Math.max(1, this.dependencies.config.clock.now())
    const value = encodeMemberStatus(status)
    this.writer.send(this.topic, 0, Buffer.from(key), value, timestamp, RecordHeaders.empty)
    await this.writer.flush()
  }

  /** Writes the status, retrying on failure. Never resolves; rejects when the instance stops. */
  async runPublisher(): Promise<never> {
    const { config, openWriter, signal } = this.dependencies
    for (let failureCount = 0; ;) {
      try {
        this.writer ??= await abortable(openWriter(), signal)
        await abortable(this.flush(), signal)
        failureCount = 0
        await this.waker.wait(REPUBLISH_INTERVAL_MS)
      } catch (error) {
        signal.throwIfAborted()
        config.logger.warn({ cause: getErrorMessage(error) }, "Could not write this instance's status; retrying")
        const failedWriter = this.writer
        this.writer = undefined
        await failedWriter?.close().catch(() => {})
        await sleep(config.clock, computeBackoffMs(++failureCount, 100, REPUBLISH_INTERVAL_MS), signal)
      }
      signal.throwIfAborted()
    }
  }

  /** Reads the topic and calls `onUpdate` after new records. Never resolves; rejects when the instance stops. */
  async runReader(onUpdate: () => void): Promise<never> {
    const { config, offsets, fetcher, signal } = this.dependencies
    const topicPartition = { topic: this.topic, partition: 0 }
    for (;;) {
      const [[start], [end]] = await Promise.all([
        offsets.fetchStartOffsets([topicPartition], signal),
        offsets.fetchEndOffsets([topicPartition], signal),
      ])
      const range = {
        ...topicPartition,
        start: Math.max(start!, end! - STATUS_TAIL_RECORD_COUNT),
        end: Number.POSITIVE_INFINITY,
      }
      try {
        for await (const { records } of new PartitionCursor(fetcher, [range], { signal })) {
          const receivedAtMs = monotonicNow(config.clock)
          for (const { key, status } of records.flatMap((record) => decodeMemberStatus(record) ?? [])) {
            this.receivedStatuses.set(key, { status, receivedAtMs })
          }
          for (const [key, entry] of this.receivedStatuses)
            if (receivedAtMs - entry.receivedAtMs >= STATUS_TTL_MS) this.receivedStatuses.delete(key)
          if (records.length > 0) onUpdate()
        }
      } catch (error) {
        // The position is out of range. Members republish their statuses, so the next read starts at the tail again.
        if (signal.aborted || !isKafkaError(error, 'retriable')) throw error
      }
    }
  }
}
