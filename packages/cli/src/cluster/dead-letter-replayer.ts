import { RecordHeaders } from '#common'
import { addReplayHeader, escapeHeaders, escapeTimestamp, getReplaysTopicName, type TopologyPlan } from '#core/internal'
import { type PartitionOffset, partitionKey, type RawRecord, type Writer } from '#kafka'
import { computeDeadLetterId, type Failure, getOriginalHeaders } from '../records/dead-letter.ts'
import { fetchOffsetRanges, readRanges } from '../records/log.ts'
import { findSource } from '../records/topic-decoders.ts'
import { ensureMarkerTopic, type Session } from './session.ts'

const RECORDS_PER_TRANSACTION = 500

/** Whether a dead letter can be replayed (`ready`), or the reason why not. */
export type ReplayState = 'ready' | 'replayed' | 'no origin' | 'not an input' | 'cut' | 'not passed'

/**
 * Replays dead letters to their source partitions. Each is sent in one transaction with a marker record, so that no
 * interruption causes a duplicate. Opening the writer fences any other replay of the application.
 */
export class DeadLetterReplayer {
  private readonly session: Session
  private readonly plan: TopologyPlan
  private readonly replayedIds = new Set<string>()
  private readonly committedOffsets = new Map<string, number | undefined>()
  private writer: Writer | undefined
  private uncommittedCount = 0

  private constructor(session: Session, plan: TopologyPlan) {
    this.session = session
    this.plan = plan
  }

  /** Without `execute`, nothing is created or sent. */
  static async open(
    session: Session,
    plan: TopologyPlan,
    shouldExecute: boolean,
    reportProgress: (line: string) => void,
  ): Promise<DeadLetterReplayer> {
    const replayer = new DeadLetterReplayer(session, plan)
    const topic = getReplaysTopicName(session.applicationId)
    if (shouldExecute) {
      await ensureMarkerTopic(session, topic)
      replayer.writer = await session.openWriter(topic)
    }
    if (!(await session.admin.describeTopics([topic])).has(topic)) return replayer
    // The last stable offset may still precede the commit marker of the most recent transaction.
    const [[range], [end]] = await Promise.all([
      fetchOffsetRanges(session, topic),
      session.admin.endOffsets([{ topic, partition: 0 }]),
    ])
    for await (const { records } of readRanges(
      session,
      [{ ...range!, end: shouldExecute ? end! : range!.end }],
      reportProgress,
    )) {
      for (const { key } of records) replayer.replayedIds.add(String(key))
    }
    return replayer
  }

  async getReplayState(record: RawRecord, { origin, isTruncated: isCut }: Failure): Promise<ReplayState> {
    if (!origin) return 'no origin'
    if (this.replayedIds.has(computeDeadLetterId(record, origin))) return 'replayed'
    if (!findSource(this.plan, origin.topic)) return 'not an input'
    if (isCut) return 'cut'
    const committed = await this.fetchCommittedOffset(origin)
    if (committed === undefined) return 'not an input'
    // A task that has not committed past the record will read it again without a replay.
    return origin.offset < committed ? 'ready' : 'not passed'
  }

  /** The state of `record` must be `ready`. */
  async sendRecord(record: RawRecord, origin: PartitionOffset): Promise<void> {
    const deadLetterId = computeDeadLetterId(record, origin)
    this.replayedIds.add(deadLetterId)
    if (!this.writer) return
    const { topic, partition } = origin
    const { key, value, timestamp } = record
    const isInternal = findSource(this.plan, topic)!.internal
    const replayHeaders = addReplayHeader(getOriginalHeaders(record), origin)
    const headers = isInternal ? escapeHeaders(timestamp, replayHeaders) : replayHeaders
    this.writer.send(topic, partition, key, value, escapeTimestamp(timestamp), headers)
    const { applicationId, config } = this.session
    this.writer.send(
      getReplaysTopicName(applicationId),
      0,
      Buffer.from(deadLetterId),
      Buffer.from('sent'),
      config.clock.now(),
      RecordHeaders.empty,
    )
    if (++this.uncommittedCount >= RECORDS_PER_TRANSACTION) await this.commit()
  }

  async commit(): Promise<void> {
    if (!this.writer || this.uncommittedCount === 0) return
    await this.writer.flush()
    await this.writer.commitTransaction()
    this.uncommittedCount = 0
  }

  /** Returns undefined if the partition no longer exists. */
  private async fetchCommittedOffset({ topic, partition }: PartitionOffset): Promise<number | undefined> {
    const key = partitionKey({ topic, partition })
    if (!this.committedOffsets.has(key)) {
      const { admin, offsets } = this.session
      const exists = partition < ((await admin.describeTopics([topic])).get(topic)?.partitionCount ?? 0)
      this.committedOffsets.set(
        key,
        exists ? ((await offsets.committed([{ topic, partition }]))[0]?.offset ?? 0) : undefined,
      )
    }
    return this.committedOffsets.get(key)
  }
}
