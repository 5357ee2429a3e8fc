import { type Logger, monotonicNow, sleep } from '#common'
import { PartitionCursor, type TopicPartition } from '#kafka'
import { getBulkLoadState } from '../../spi/sorted-restore.ts'
import type { TaskInput } from '../../task/options.ts'
import { CheckpointSchedule } from '../state/checkpoint-schedule.ts'
import type { LocalStore } from '../state/local-store.ts'
import type { RestoreListener } from '../state/restore-progress.ts'
import { requireCompleteAddedPartitions } from './added-partitions.ts'
import { ChangelogReader, type ChangelogReaderDependencies } from './changelog-reader.ts'

const MAX_BATCH_RECORDS = 1000
/** After a batch that took this long, the restore yields. Buffered batches would otherwise starve the event loop. */
const SLOW_BATCH_MS = 10

/** The dependencies of a `Restorer`. */
export interface RestorerDependencies extends ChangelogReaderDependencies {
  readonly listener: RestoreListener
  readonly onBatch: () => void
}

/** One store's restore, within the recovery of its task. */
export interface RestoreJob {
  readonly store: LocalStore
  readonly partition: number
  readonly inputs: readonly TaskInput[]
  readonly topicIds: ReadonlyMap<string, string>
  readonly logger: Logger
  readonly signal: AbortSignal
}

/** Replays changelogs into stores. */
export class Restorer {
  private readonly dependencies: RestorerDependencies

  constructor(dependencies: RestorerDependencies) {
    this.dependencies = dependencies
  }

  /**
   * Replays a store's changelog to its end offset, and commits the store. The caller must have fetched the task's
   * committed offsets first, so that the end offset covers all writes that they caused.
   */
  async restore(job: RestoreJob): Promise<void> {
    if (await this.restoreOnce(job, 'wipe')) return
    // Retry only once: a task whose restore always exceeds the retention would otherwise never run.
    if (await this.restoreOnce(job, 'keep')) return
    const message =
      'The restore took longer than delete.retention.ms, so deleted keys may have reappeared. Increase that setting'
    job.logger.error({ store: job.store.plan.name }, message)
  }

  /** Whether any of the changelog partitions has a committed record. */
  async hasRecords(changelogs: readonly TopicPartition[], signal: AbortSignal): Promise<boolean> {
    if (changelogs.length === 0) return false
    const { offsets, fetcher } = this.dependencies
    const [starts, ends] = await Promise.all([
      offsets.fetchStartOffsets(changelogs, signal),
      offsets.fetchEndOffsets(changelogs, signal),
    ])
    const ranges = changelogs.map((changelog, index) => ({ ...changelog, start: starts[index]!, end: ends[index]! }))
    for await (const { records } of new PartitionCursor(fetcher!, ranges, { signal }))
      if (records.length > 0) return true
    return false
  }

  /** Returns false if the restore exceeded `delete.retention.ms`, so that compaction may have removed a tombstone. */
  private async restoreOnce(job: RestoreJob, onRetentionExceeded: 'wipe' | 'keep'): Promise<boolean> {
    const { store, partition, inputs, signal } = job
    const { config, listener, onBatch } = this.dependencies
    const { topic, backing } = store.plan
    const sourceInputs = inputs.filter((candidate) => candidate.topic === topic)
    // The topic of a read-only store may have no partition for this task, or several.
    if (backing === 'none' || (backing === 'source' && sourceInputs.length === 0)) return true

    const partitions = backing === 'source' ? sourceInputs.map((input) => input.partition) : [partition]
    const readerOptions = { store, partitions, signal, maxBatchRecords: MAX_BATCH_RECORDS }
    const reader = new ChangelogReader(this.dependencies, readerOptions)
    const bounds = await reader.fetchBounds()
    signal.throwIfAborted()
    const endOffsets = backing === 'source' ? sourceInputs.map(({ offset }) => offset) : bounds.ends
    const seekOptions = { changelogId: job.topicIds.get(topic)!, committed: inputs, targetOffsets: endOffsets }
    const hasCheckpoint = reader.seek(bounds, seekOptions)
    // Such a restore saves no intermediate checkpoint, from which a later one would resume without the check.
    const checksAddedPartitions =
      !hasCheckpoint && !store.allowsExpiry && sourceInputs.some(({ ancestors }) => ancestors?.length)
    const reporters = store.beginRestore(
      partitions.map((partition, i) => ({
        topic,
        partition,
        startOffset: reader.offsets[i]!,
        endOffset: endOffsets[i]!,
      })),
      listener,
    )
    const saveCheckpoint = (offsets: readonly number[]): void =>
      reader.saveCheckpoint(offsets[0]!, offsets.length > 1 ? [...offsets] : undefined)
    try {
      if (reporters.every(({ isDone }) => isDone)) {
        if (store.isStale()) saveCheckpoint(endOffsets)
        return true
      }
      const checkpoints = new CheckpointSchedule(config)
      const flushAndSave = async (): Promise<void> => {
        const startedMs = monotonicNow(config.clock)
        await store.flush(signal)
        signal.throwIfAborted()
        saveCheckpoint(reader.offsets)
        checkpoints.recordCommit(monotonicNow(config.clock) - startedMs)
      }
      // In ascending order, each partition follows its ancestors, which hold the earlier records of its keys.
      for (const [index, reporter] of reporters.entries()) {
        if (reporter.isDone) continue
        reader.selectPartition(index)
        let batchStartedMs = Number.POSITIVE_INFINITY
        await reader.replay(endOffsets[index]!, {
          beforeApply() {
            batchStartedMs = monotonicNow(config.clock)
            // The wait for the first batch, behind other restores, is no work that a checkpoint could save.
            if (reporter.progress.offset === reporter.progress.startOffset) checkpoints.recordCommit(0)
          },
          afterApply: (records) => reporter.advance(reader.offset, records.length),
          afterBatch() {
            onBatch()
            const bulkLoad = getBulkLoadState(store.managed)
            const isDue = bulkLoad === 'open' ? checkpoints.isOverdue() : bulkLoad === 'full' || checkpoints.isDue()
            if (isDue && !reporter.isDone && !checksAddedPartitions) return flushAndSave()
            if (bulkLoad === 'full') return store.flush(signal)
            const isSlow = monotonicNow(config.clock) - batchStartedMs >= SLOW_BATCH_MS
            batchStartedMs = Number.POSITIVE_INFINITY
            return isSlow ? sleep(config.clock, 0) : undefined
          },
        })
      }
      signal.throwIfAborted()
      if (checksAddedPartitions)
        requireCompleteAddedPartitions(
          store.plan,
          sourceInputs.map((input, i) => ({ ...input, recordCount: reporters[i]!.progress.restoredRecords })),
        )
      const isRetentionExceeded = reader.mayHaveMissedTombstones()
      await store.flush(signal)
      signal.throwIfAborted()
      reader.updateCaughtUpTime()
      if (isRetentionExceeded && onRetentionExceeded === 'wipe')
        store.wipe('the restore exceeded delete.retention.ms, so tombstones may be missing')
      else saveCheckpoint(endOffsets)
      return !isRetentionExceeded
    } finally {
      for (const reporter of reporters) reporter.end()
    }
  }
}
