import { fetchResetOffsets, type Reader, resolveResetTarget } from '#kafka'
import { LoaderError } from '../model/errors.ts'
import { PartitionMap, toTopicPartition } from '../model/partition-map.ts'
import type { ResumePoint } from '../model/sink.ts'
import type { LoaderConfig } from './config.ts'
import type { LoaderContext } from './loader-context.ts'
import type { PartitionFeed } from './partition-feed.ts'

/** Seeks the reader to the sink's resume points. */
export class Positioner<K, V> {
  private readonly config: LoaderConfig<K, V>
  private readonly context: LoaderContext<K, V>
  private readonly reader: Reader

  constructor(config: LoaderConfig<K, V>, context: LoaderContext<K, V>, reader: Reader) {
    this.config = config
    this.context = context
    this.reader = reader
  }

  /** Seeks to `points`. Applies `offsetReset` to partitions that have neither a resume point nor a position. */
  async seek(points: readonly ResumePoint[] | void): Promise<void> {
    for (const point of points ?? []) validateResumePoint(point)
    const requestedPoints = PartitionMap.of(points ?? [])
    const feeds = this.context.feeds
      .values()
      .filter((feed) => feed.status !== 'waiting' && (requestedPoints.get(feed) || feed.offset === undefined))
    if (feeds.length === 0) return
    for (const feed of feeds)
      this.context.topicIds.checkResumePoint(requestedPoints.get(feed) ?? toTopicPartition(feed))
    await this.findResetOffsets(
      feeds.filter((feed) => (requestedPoints.get(feed)?.offset ?? feed.resetOffset) === undefined),
    )
    for (const feed of feeds)
      feed.seek(requestedPoints.get(feed)?.offset ?? feed.resetOffset, requestedPoints.get(feed)?.watermark ?? -1)
    this.reader.assign(feeds.map((feed) => ({ ...toTopicPartition(feed), offset: feed.offset! })))
  }

  /** Handles a fetch `offset` that is outside the log's range. */
  async recoverOutOfRange(feed: PartitionFeed<K, V>, offset: number): Promise<void> {
    const location = { ...toTopicPartition(feed), offset }
    const [logStartOffset] = (await this.context.startOffsets([feed])) as [number]
    const [logEndOffset] = (await this.context.requestWithRetry((admin) =>
      admin.endOffsets([toTopicPartition(feed)]),
    )) as [number]
    if (offset > logEndOffset) {
      const message =
        `The stored position is ${offset - logEndOffset} offsets beyond the end of the log, which is at ${logEndOffset}. ` +
        'The log was truncated, or the topic created again. Correct the stored position, or load under a new "groupId".'
      throw new LoaderError('POSITION_BEYOND_LOG', message, location)
    }
    if (offset < logStartOffset) {
      const lossMessage = `${logStartOffset - offset} offsets (${offset} to ${logStartOffset - 1}) were deleted from the log before they were read.`
      if (this.config.onMissingRecords !== 'continue') {
        throw new LoaderError(
          'RECORDS_MISSING',
          `${lossMessage} To continue without them, set "onMissingRecords" to 'continue'.`,
          location,
        )
      }
      this.context.logger.warn(location, lossMessage)
    }
    feed.fetchFrom(Math.max(offset, logStartOffset))
    this.reader.assign([{ ...location, offset: Math.max(offset, logStartOffset) }])
  }

  private async findResetOffsets(feeds: readonly PartitionFeed<K, V>[]): Promise<void> {
    if (feeds.length === 0) return
    const { context } = this
    const target = resolveResetTarget(this.config.offsetReset ?? 'earliest', context.clock)
    const partitions = feeds.map(toTopicPartition)
    if (target === 'none') {
      const message = `The sink has no position for a partition, and "offsetReset" is 'none'.`
      throw new LoaderError('NO_VALID_OFFSET', message, partitions[0])
    }
    const offsets = await context.requestWithRetry((admin) => fetchResetOffsets(admin, partitions, target))
    for (const [index, feed] of feeds.entries()) feed.resetOffset = offsets[index]
  }
}

function validateResumePoint(point: ResumePoint): void {
  const { offset = 0, watermark = -1 } = point
  if (!Number.isSafeInteger(offset) || offset < 0 || !Number.isSafeInteger(watermark)) {
    const message =
      `The sink returned offset ${String(offset)} (${typeof offset}) and watermark ${String(watermark)} ` +
      `(${typeof watermark}). Both must be integers, and the offset must not be negative.`
    throw new LoaderError('SINK_FAILED', message, toTopicPartition(point))
  }
}
