import { decodeOffsetMetadata, type SubtopologyPlan } from '#core/internal'
import { type OffsetRange, partitionKey } from '#kafka'
import { retrySessionRequest } from '../cluster/metadata-entries.ts'
import { fetchLogRanges, listPartitions, type Session } from '../cluster/session.ts'
import type { ProgressListener } from '../progress.ts'
import { quoteName } from '../text-format.ts'
import { createSplitError, type KeyRouter, MIN_EVIDENCE_BITS } from './key-router.ts'
import type { RestorePlan } from './restore-plan.ts'
import { routeRecords } from './transfer.ts'

/** How many processed records of each added partition are checked against the partitioner. */
const SAMPLE_RECORD_COUNT = 100

/** Throws if the tasks of `subtopology` have a read-only store, or were saved with unfinished work. */
export function requireSplittableTasks({ layout, names }: RestorePlan, subtopology: SubtopologyPlan): void {
  const readOnlyStore = subtopology.stores.find(({ backing }) => backing === 'source')
  if (readOnlyStore)
    throw createSplitError(
      `The read-only store ${quoteName(readOnlyStore.name)} is restored from its topic, whose older records are in the old partitions.`,
    )
  // The position of unfinished work counts rows of the parent task.
  const hasUnfinishedWork = layout
    .getTopicNames(subtopology)
    .flatMap((topic) => names.inputs.get(topic)?.offsets ?? [])
    .map((saved) => decodeOffsetMetadata(saved?.metadata))
    .some(
      ({ hasDeferredWork, watermarks }) =>
        hasDeferredWork || watermarks.entries().some(([name, count]) => name.endsWith(':n') && count > 0),
    )
  if (hasUnfinishedWork)
    throw createSplitError(
      `A task of ${quoteName(subtopology.stores[0]!.name)} was saved while it emitted closed windows or the updates of a foreign key. Create another savepoint.`,
    )
}

/**
 * Throws if an unprocessed input record is in a partition whose new task would not have the state of its key. Returns
 * the bits of evidence for the producers' partitioner, which are infinite if there is no external input.
 */
export async function requireNewKeyLayout(
  session: Session,
  { layout, names, counts }: RestorePlan,
  subtopology: SubtopologyPlan,
  keyRouter: KeyRouter,
  onProgress: ProgressListener | undefined,
): Promise<number> {
  const taskCount = counts.taskCounts.get(subtopology)!
  const sourceNames = subtopology.storeInputs.flatMap(({ sources }) => sources)
  const topics = layout.inputs.flatMap(({ topic, source }) =>
    !source.internal && sourceNames.includes(source.name) ? topic : [],
  )
  const partitions = listPartitions(topics, layout.topics)
  if (partitions.length === 0) return Number.POSITIVE_INFINITY
  const distinctKeys = new Set<string>()
  await retrySessionRequest(session, async () => {
    const logRanges = await fetchLogRanges(session.admin, partitions, 'committed')
    const ranges = logRanges.map(({ topic, partition, start, end }): OffsetRange => {
      const offset = names.inputs.get(topic)?.offsets[partition]?.offset ?? 0
      // The upper half of the partitions has no records from before the last growth, so it shows the producers' partitioner.
      const isNewest = 2 * partition >= layout.topics.get(topic)!.partitionCount
      return {
        topic,
        partition,
        start: Math.max(start, Math.min(offset, isNewest ? end - SAMPLE_RECORD_COUNT : end)),
        end,
      }
    })
    const startsByPartition = new Map(
      ranges.map((range) => [
        partitionKey(range),
        names.inputs.get(range.topic)?.offsets[range.partition]?.offset ?? 0,
      ]),
    )
    const cursor = await session.openCursor(ranges)
    const total = cursor.remainingOffsetCount
    for await (const { topic, partition, records } of cursor) {
      onProgress?.({ step: 'Checking unprocessed input', completed: total - cursor.remainingOffsetCount, total })
      const misplaced = records.findLast(
        ({ key }) => key !== null && keyRouter.getPartition(topic, key, taskCount) !== partition % taskCount,
      )
      for (const { key } of records)
        if (key && distinctKeys.size < MIN_EVIDENCE_BITS) distinctKeys.add(key.toString('latin1'))
      if (!misplaced) continue
      const remedy =
        misplaced.offset >= startsByPartition.get(partitionKey({ topic, partition }))!
          ? 'If it was produced before its producer saw the new partitions, let the application process it, and create another savepoint. Otherwise export'
          : 'Export'
      throw createSplitError(
        `The record at offset ${misplaced.offset} of partition ${partition} of ${quoteName(topic)} has a key of another task. ` +
          `${remedy} the producers' partitioner as split.partitioner.`,
      )
    }
  })
  return distinctKeys.size * Math.log2(taskCount)
}

/** Routes every saved record without writing it, so that a misplaced key throws before anything is changed. */
export async function checkRouting(
  { directory, transfers }: RestorePlan,
  onProgress: ProgressListener | undefined,
): Promise<void> {
  const total = transfers.reduce((sum, { recordCount }) => sum + recordCount, 0)
  let completed = 0
  for (const transfer of transfers) {
    for await (const [, records] of routeRecords(directory, transfer)) {
      completed += records.length
      onProgress?.({ step: 'Checking keys', completed, total })
    }
    transfer.router.requireEvidence()
  }
}
