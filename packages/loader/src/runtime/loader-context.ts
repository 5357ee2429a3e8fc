import type { Clock, ConsumerRecord, Logger } from '#common'
import type { Admin, Membership } from '#kafka'
import { KafkaError, type TopicPartition } from '#kafka'
import { LoaderError, summarizeError } from '../model/errors.ts'
import { PartitionMap, toTopicPartition } from '../model/partition-map.ts'
import { retry } from '../model/retry.ts'
import type { BadRecordStage, CommittedPosition, KafkaContext } from '../model/sink.ts'
import type { LoaderSettings } from './config.ts'
import { isFromDeletedTopic, toCommittedOffset, toCommittedPosition } from './offset-metadata.ts'
import type { PartitionFeed } from './partition-feed.ts'
import { TopicIds } from './topic-ids.ts'

const STAGE_MESSAGES: Record<BadRecordStage, string> = {
  deserialization: 'A record cannot be deserialized',
  mapping: 'A record cannot be mapped',
  storage: 'The storage rejects a record',
}

/** State that the load loop and the sink share: the owned partitions and the Kafka clients. */
export class LoaderContext<K, V> implements KafkaContext {
  private readonly settings: LoaderSettings<K, V>
  private readonly member: Membership
  private readonly admin: Admin
  readonly groupId: string
  readonly logger: Logger
  readonly clock: Clock
  readonly hasErrorHandler: boolean
  readonly feeds = new PartitionMap<PartitionFeed<K, V>>()
  readonly topicIds: TopicIds
  skippedRecords = 0
  private interruption = new AbortController()
  private wakeLoop: (() => void) | undefined

  constructor(settings: LoaderSettings<K, V>, member: Membership, admin: Admin) {
    this.settings = settings
    this.member = member
    this.admin = admin
    this.groupId = settings.config.groupId
    this.logger = settings.logger
    this.clock = settings.clock
    this.hasErrorHandler = typeof settings.config.errorHandler === 'function'
    this.topicIds = new TopicIds(admin)
  }

  get signal(): AbortSignal {
    return this.interruption.signal
  }

  /** Aborts `signal`, so that the sink stops waiting. */
  interrupt(): void {
    this.interruption.abort(new LoaderError('SINK_INTERRUPTED', 'The loader is rebalancing or closing.'))
    this.wake()
  }

  endInterruption(): void {
    if (this.signal.aborted) this.interruption = new AbortController()
  }

  wake(): void {
    this.wakeLoop?.()
  }

  /** Resolves at the next `wake`, or after the timeout. */
  waitForWakeup(timeoutMs: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = this.clock.setTimer(() => this.wake(), timeoutMs)
      this.wakeLoop = (): void => {
        this.wakeLoop = undefined
        timer.cancel()
        resolve()
      }
    })
  }

  /** Retries `request` while the brokers are unreachable. */
  requestWithRetry<T>(request: (admin: Admin) => Promise<T>): Promise<T> {
    return retry(() => request(this.admin), {}, this)
  }

  topicId(topic: string): string | undefined {
    return this.topicIds.get(topic)
  }

  /** Throws if the topic of an attached partition was recreated. Records the topic ids of `newPartitions`. */
  checkTopics(newPartitions?: readonly TopicPartition[]): Promise<void> {
    const attachedFeeds = this.feeds.values().filter((feed) => feed.status !== 'waiting')
    return this.topicIds.refresh(attachedFeeds, newPartitions)
  }

  async committed(partitions: readonly TopicPartition[]): Promise<CommittedPosition[]> {
    if (partitions.length === 0) return []
    const offsets = await this.requestWithRetry(() => this.member.committed(partitions.map(toTopicPartition)))
    return offsets.flatMap((offset) =>
      offset && !isFromDeletedTopic(offset, this.topicId(offset.topic)) ? toCommittedPosition(offset) : [],
    )
  }

  async commit(positions: readonly CommittedPosition[]): Promise<void> {
    if (positions.length === 0) return
    // The broker validates only group membership, not partition ownership.
    const unownedPosition = this.member.isLost()
      ? positions[0]
      : positions.find((position) => !this.feeds.get(position))
    if (unownedPosition) {
      const message = 'An offset was not committed, because this instance does not own the partition.'
      throw new KafkaError('PARTITION_NOT_OWNED', 'rebalance', message, toTopicPartition(unownedPosition))
    }
    await this.member.commit(
      positions.map((position) => toCommittedOffset(position, position.topicId ?? this.topicId(position.topic))),
    )
  }

  offsetsForTimes(queries: readonly (TopicPartition & { timestamp: number })[]): Promise<(number | undefined)[]> {
    const plainQueries = queries.map((query) => ({ ...toTopicPartition(query), timestamp: query.timestamp }))
    return this.requestWithRetry((admin) => admin.offsetsForTimes(plainQueries))
  }

  startOffsets(partitions: readonly TopicPartition[]): Promise<number[]> {
    return this.requestWithRetry((admin) => admin.startOffsets(partitions.map(toTopicPartition)))
  }

  pause(partitions: readonly TopicPartition[]): void {
    for (const feed of this.getFeeds(partitions)) feed.paused = true
  }

  resume(partitions: readonly TopicPartition[]): void {
    for (const feed of this.getFeeds(partitions)) feed.paused = false
    this.wake()
  }

  reassign(partitions: readonly TopicPartition[]): void {
    for (const feed of this.getFeeds(partitions)) if (feed.status === 'active') feed.status = 'stale'
    this.wake()
  }

  async reportBadRecord(
    record: ConsumerRecord<unknown, unknown>,
    stage: BadRecordStage,
    cause: unknown,
  ): Promise<void> {
    const location = { ...toTopicPartition(record), offset: record.offset }
    const message = `${STAGE_MESSAGES[stage]}: ${summarizeError(cause)} Fix that, or skip such records with "errorHandler".`
    const error = new LoaderError('BAD_RECORD', message, { ...location, cause })
    if ((await this.callErrorHandler(error, record, stage)) !== 'continue') throw error
    this.skippedRecords++
    this.logger.warn({ ...location, stage, reason: summarizeError(cause) }, 'Skipped a bad record')
  }

  getFeeds(partitions: readonly TopicPartition[]): PartitionFeed<K, V>[] {
    return partitions.flatMap((partition) => this.feeds.get(partition) ?? [])
  }

  private async callErrorHandler(
    error: LoaderError,
    record: ConsumerRecord<unknown, unknown>,
    stage: BadRecordStage,
  ): Promise<unknown> {
    const handler = this.settings.config.errorHandler
    try {
      return typeof handler === 'function' ? await handler(error, record, stage) : handler
    } catch (cause) {
      const location = { ...toTopicPartition(record), offset: record.offset }
      throw new LoaderError('BAD_RECORD', `${STAGE_MESSAGES[stage]}, and "errorHandler" threw.`, { ...location, cause })
    }
  }
}
