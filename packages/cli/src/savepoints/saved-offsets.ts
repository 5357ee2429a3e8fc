import { findEntryValue, getResetTarget, hasOtherTopicId } from '#core/internal'
import { fetchResetOffsets, partitionKey } from '#kafka'
import { retrySessionRequest } from '../cluster/metadata-entries.ts'
import { listPartitions, type Session } from '../cluster/session.ts'
import { CommandError } from '../errors.ts'
import { quoteName } from '../text-format.ts'
import type { ApplicationState } from './consistent-cut.ts'
import type { InputTopic } from './layout.ts'
import type { SavedOffset } from './manifest.ts'

/** Returns the committed offset of each partition of an input, or the offset at which a task would start now. */
export async function resolveOffsets(
  session: Session,
  state: ApplicationState,
  { topic, source, subtopology }: InputTopic,
): Promise<(SavedOffset | null)[]> {
  const offsets: (SavedOffset | null)[] = []
  const { id } = state.topics.get(topic)!
  for (const partition of listPartitions([topic], state.topics)) {
    const committed = state.committed.get(partitionKey(partition))
    const history = findEntryValue(state.entries, ['committed', topic, partition.partition]) as
      | { topicId: string }
      | undefined
    if (committed ? committed.offset > 0 && hasOtherTopicId(committed.metadata, topic, id) : history?.topicId === id) {
      throw new CommandError(
        'SAVEPOINT_FAILED',
        `The committed offset of partition ${partition.partition} of ${quoteName(topic)} has expired, or belongs to a deleted ` +
          'topic. Set it first with `millrace reset --keep-state`.',
      )
    }
    const target =
      partition.partition >= state.taskCounts.get(subtopology)! ? 'earliest' : getResetTarget(source, session.config)
    if (committed) offsets.push({ offset: committed.offset, metadata: committed.metadata })
    else if (target === 'none') offsets.push(null)
    else
      offsets.push({
        offset: source.internal
          ? 0
          : (await retrySessionRequest(session, () => fetchResetOffsets(session.admin, [partition], target)))[0]!,
      })
  }
  return offsets
}
