import {
  getExpectedBounds,
  hasOtherTopicId,
  isExpiryIntended,
  type StorePlan,
  type SubtopologyPlan,
} from '#core/internal'
import { type CommittedOffset, partitionKey } from '#kafka'
import { retrySessionRequest } from '../cluster/metadata-entries.ts'
import { fetchLogRanges, listPartitions, type Session } from '../cluster/session.ts'
import { CommandError } from '../errors.ts'
import { quoteNames } from '../text-format.ts'
import type { ApplicationState } from './consistent-cut.ts'
import { getLoggedStores } from './layout.ts'

/** A task of which at least one changelog has lost records. */
export interface CorruptedTask {
  readonly subtopology: SubtopologyPlan
  readonly partition: number
  readonly lostStores: readonly StorePlan[]
  readonly committed: readonly CommittedOffset[]
}

/** Returns the error that names the lost changelogs of a task. */
export function createChangelogLostError({ lostStores, partition }: CorruptedTask): CommandError {
  return new CommandError(
    'CHANGELOG_LOST',
    `Partition ${partition} of ${quoteNames(lostStores.map(({ topic }) => topic))} was deleted or has lost records. ` +
      'Stop all instances, and add --from-state-dir to save their files instead.',
  )
}

/** Compares the bounds and ids of the changelogs with the committed ones, and returns the tasks that have lost records. */
export async function findCorruptedTasks(
  session: Session,
  { taskCounts, topics, committed, getTopicNames }: ApplicationState,
): Promise<CorruptedTask[]> {
  const changelogs = listPartitions(
    [...taskCounts.keys()].flatMap(getLoggedStores).map(({ topic }) => topic),
    topics,
  )
  const ranges = await retrySessionRequest(session, () => fetchLogRanges(session.admin, changelogs, 'uncommitted'))
  const bounds = new Map(ranges.map((range) => [partitionKey(range), range]))
  return [...taskCounts].flatMap(([subtopology, length]) => {
    const inputs = getTopicNames(subtopology)
    const offsetsByTask = Map.groupBy(
      committed.values().filter(({ topic }) => inputs.includes(topic)),
      ({ partition }) => partition % length,
    )
    return Array.from({ length }, (_, partition): CorruptedTask => {
      const offsets = offsetsByTask.get(partition) ?? []
      const isLost = (store: StorePlan): boolean => {
        const { topic } = store
        const actual = bounds.get(partitionKey({ topic, partition }))
        if (!actual || offsets.some(({ metadata }) => hasOtherTopicId(metadata, topic, topics.get(topic)!.id)))
          return true
        const expected = getExpectedBounds(store, offsets, actual.start)
        return actual.end < expected.end || (actual.start > expected.start && !isExpiryIntended(session.config, store))
      }
      return { subtopology, partition, committed: offsets, lostStores: getLoggedStores(subtopology).filter(isLost) }
    }).filter(({ lostStores }) => lostStores.length > 0)
  })
}
