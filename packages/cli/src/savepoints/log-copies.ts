import { join } from 'node:path'
import { monotonicNow } from '#common'
import { unescapeRecord } from '#core/internal'
import { partitionKey, type TopicPartition } from '#kafka'
import { retrySessionRequest } from '../cluster/metadata-entries.ts'
import type { Session } from '../cluster/session.ts'
import { CommandError } from '../errors.ts'
import type { ProgressListener } from '../progress.ts'
import { RecordFileWriter } from '../records/record-file.ts'
import { quoteName } from '../text-format.ts'

/** A partition to copy. */
export interface CopiedPartition extends TopicPartition {
  /** The first offset that is needed. */
  readonly start: number
  /** How long the topic keeps tombstones. */
  readonly tombstoneRetentionMs: number
}

interface LogCopy extends CopiedPartition {
  readonly file: RecordFileWriter
  position: number
}

/** Follows changelogs and repartition topics, and appends their committed records to temporary files. */
export class LogCopies {
  readonly partitions: readonly TopicPartition[]
  private readonly session: Session
  private readonly onProgress: ProgressListener | undefined
  private readonly copies: ReadonlyMap<string, LogCopy>
  /** The monotonic time before which every record has been copied. */
  private caughtUpMs: number

  constructor(
    session: Session,
    partitions: readonly CopiedPartition[],
    directory: string,
    onProgress: ProgressListener | undefined,
  ) {
    this.session = session
    this.onProgress = onProgress
    this.partitions = partitions.map(({ topic, partition }) => ({ topic, partition }))
    this.caughtUpMs = monotonicNow(session.config.clock)
    this.copies = new Map(
      partitions.map((partition, index) => {
        const file = new RecordFileWriter(join(directory, `${index}.log`))
        return [partitionKey(partition), { ...partition, file, position: partition.start }]
      }),
    )
  }

  /** Returns the file of a copied partition. */
  getFile(partition: TopicPartition): RecordFileWriter {
    return this.copies.get(partitionKey(partition))!.file
  }

  /** Copies up to `endOffsets`, which are in the order of `partitions`. Default: the last stable offsets. */
  async catchUp(endOffsets?: readonly number[]): Promise<void> {
    const { session, partitions } = this
    if (partitions.length === 0) return
    const startedMs = monotonicNow(session.config.clock)
    const ends =
      endOffsets ?? (await retrySessionRequest(session, () => session.admin.endOffsets(partitions, 'committed')))
    const total = this.countRemaining(ends)
    // The deadline of the retries starts again after each attempt that has made progress.
    while (this.countRemaining(ends) > 0) {
      const remainingCount = this.countRemaining(ends)
      await retrySessionRequest(session, () =>
        this.copyRanges(ends, total).catch((error) => {
          if (this.countRemaining(ends) === remainingCount || error?.kind !== 'retriable') throw error
        }),
      )
    }
    this.requireTombstones()
    this.caughtUpMs = startedMs
  }

  private countRemaining(ends: readonly number[]): number {
    return this.copies.values().reduce((sum, { position }, index) => sum + Math.max(0, ends[index]! - position), 0)
  }

  /** Skips deleted records. A purge deletes only processed ones, and the caller checks the changelogs' start offsets. */
  private async copyRanges(ends: readonly number[], total: number): Promise<void> {
    const starts = await this.session.admin.startOffsets(this.partitions)
    const ranges = [...this.copies.values()].map((copy, index) => {
      copy.position = Math.max(copy.position, starts[index]!)
      return { ...this.partitions[index]!, start: copy.position, end: ends[index]! }
    })
    const cursor = await this.session.openCursor(ranges)
    for await (const batch of cursor) {
      const copy = this.copies.get(partitionKey(batch))!
      copy.file.append(batch.records.map(unescapeRecord))
      copy.position = batch.position
      this.onProgress?.({ step: 'Reading changelogs', completed: total - cursor.remainingOffsetCount, total })
    }
  }

  private requireTombstones(): void {
    const durationMs = monotonicNow(this.session.config.clock) - this.caughtUpMs
    const copy = this.copies.values().find(({ tombstoneRetentionMs }) => durationMs > tombstoneRetentionMs)
    if (!copy) return
    throw new CommandError(
      'SAVEPOINT_FAILED',
      `Reading ${quoteName(copy.topic)} took longer than its delete.retention.ms (${copy.tombstoneRetentionMs}), so ` +
        'deleted keys could reappear. Increase that setting, and create the savepoint again.',
    )
  }
}
