import type { Clock, Logger, SerialQueue } from '#common'
import { redactError, StoreError } from '#common'
import { estimateRecordBytes, type RawRecord } from '#kafka'
import type { ChangelogReader, ReplayListener } from '../restore/changelog-reader.ts'
import { RecordSorter } from '../sorting/record-sorter.ts'
import { Lease } from './lease.ts'

/** Applying this many records takes a small fraction of a time slice. */
export const RECORDS_PER_STEP = 500
// Sorted records touch few pages, so small commits cost no more in all than large ones, and block less.
const COMMIT_BYTES = 1024 * 1024

/** The standby store's dependencies and callbacks that a sorted load uses. */
export interface SortedLoadContext {
  readonly directory: string
  readonly reader: ChangelogReader
  readonly listener: ReplayListener
  readonly logger: Logger
  readonly clock: Clock
  readonly signal: AbortSignal
  /** One store sorts at a time, which bounds the memory and the temporary files. */
  readonly sortedLoads: SerialQueue
  /** Positions the reader again, and returns the offset range to load. */
  seek(): Promise<{ from: number; to: number }>
  /** Throws if the topic has been deleted or re-created. */
  requireSameTopic(): void
  save(): void
}

/**
 * Loads an empty store in key order. In offset order, each commit of a large file would rewrite most of its pages. The
 * store corresponds to no offset until the last record is applied.
 */
export class SortedLoad {
  private readonly context: SortedLoadContext
  private readonly sorter: RecordSorter
  private readonly lease: Lease

  constructor(context: SortedLoadContext) {
    this.context = context
    this.sorter = new RecordSorter(context.directory)
    this.lease = new Lease(context.sortedLoads, context.clock, context.signal, () =>
      context.logger.warn({}, "A new standby's sorted load has stalled, and has released its lease"),
    )
  }

  /** Loads a prefix of the changelog, which may be empty. The standby continues from the reader's offset. */
  async run(): Promise<void> {
    try {
      await this.lease.renew()
      const position = await this.collectRecords()
      if (position !== undefined) await this.mergeRuns(position)
    } finally {
      this.lease.end()
      this.sorter.close()
    }
  }

  /** Returns the offset after the collected records, or undefined if the temporary file cannot be written. */
  private async collectRecords(): Promise<number | undefined> {
    const { context, sorter } = this
    const { reader, logger } = context
    // Retention may have moved the log's start while other stores were loaded.
    const { from, to } = await context.seek()
    logger.info({ from, to }, "Sorting a new standby's changelog")
    let position = from
    try {
      for await (const batch of reader.readBatches(to)) {
        context.requireSameTopic()
        if (batch.position > position) await this.addRecords(batch.records)
        position = batch.position
        if (batch.lag === 0 || sorter.isFull) break
      }
      await context.reader.runStep(() => sorter.endRun())
      return position
    } catch (err) {
      if (!(err instanceof StoreError)) throw err
      logger.warn(
        { err: redactError(err) },
        'A new standby is loaded in the order of its changelog, which causes more disk writes',
      )
      return undefined
    }
  }

  private async addRecords(records: readonly RawRecord[]): Promise<void> {
    await this.lease.renew()
    await this.context.reader.runStep(() => this.sorter.add(records))
  }

  private async mergeRuns(position: number): Promise<void> {
    const { context, sorter } = this
    context.logger.info({}, 'Loading the sorted changelog into the standby')
    let uncommittedBytes = 0
    do {
      await this.lease.renew()
      const records = await context.reader.runStep(() => sorter.take(RECORDS_PER_STEP))
      await context.reader.apply(records, sorter.isEmpty ? position : undefined, context.listener)
      uncommittedBytes += estimateRecordBytes(records)
      if (uncommittedBytes < COMMIT_BYTES && !sorter.isEmpty) continue
      await context.reader.runStep(() => context.save())
      uncommittedBytes = 0
    } while (!sorter.isEmpty)
  }
}
