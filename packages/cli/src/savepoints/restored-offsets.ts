import {
  decodeOffsetMetadata,
  encodeOffsetMetadata,
  getResetTarget,
  INHERITED_STREAM_TIME,
  type OffsetMetadata,
  type SubtopologyPlan,
} from '#core/internal'
import { type CommittedOffset, fetchResetOffsets } from '#kafka'
import { retrySessionRequest } from '../cluster/metadata-entries.ts'
import type { Session } from '../cluster/session.ts'
import { quoteName } from '../text-format.ts'
import type { InputTopic } from './layout.ts'
import type { SavedInput } from './manifest.ts'
import type { RestorePlan } from './restore-plan.ts'

/** The offsets that a restore commits, without the ids of topics. */
export interface RestoredOffsets {
  readonly offsets: readonly (CommittedOffset & { readonly subtopology: SubtopologyPlan })[]
  readonly warnings: readonly string[]
}

/** The metadata that all inputs of a task share. */
type TaskMetadata = Pick<OffsetMetadata, 'watermarks' | 'holds' | 'hasDeferredWork'> & { readonly streamTimeMs: number }

/** Merges the saved metadata of the tasks from which the task `partition` inherits stores or inputs, under the new names. */
function inheritTaskMetadata(
  { manifest, names, layout, counts, savedTaskCounts }: RestorePlan,
  subtopology: SubtopologyPlan,
  partition: number,
): TaskMetadata {
  const savedIds = subtopology.stores.flatMap(
    ({ name }) => names.stores.get(name)?.definition.description?.subtopology ?? [],
  )
  const ownInputs = layout.getTopicNames(subtopology).flatMap((topic) => names.inputs.get(topic) ?? [])
  const inputs = new Set([...ownInputs, ...manifest.inputs.filter((input) => savedIds.includes(input.subtopology))])
  const parents = [...inputs].flatMap(({ offsets }) => {
    const savedCount = savedTaskCounts.get(subtopology) ?? Math.min(offsets.length, counts.taskCounts.get(subtopology)!)
    return offsets.flatMap((saved, index) =>
      saved && index % savedCount === partition % savedCount ? decodeOffsetMetadata(saved.metadata) : [],
    )
  })
  const watermarks = new Map<string, number>()
  const holds = new Map<string, number>()
  for (const parent of parents) {
    for (const [entryName, value] of parent.watermarks) {
      // An operator's entries are named `<store>:<suffix>`.
      const [savedName] = entryName.split(':') as [string]
      const isStore = manifest.stores.some(({ name }) => name === savedName)
      const name = isStore ? names.mapStoreName(savedName) : savedName
      if (isStore && !subtopology.stores.some((store) => store.name === name)) continue
      const newEntryName = name + entryName.slice(savedName.length)
      watermarks.set(newEntryName, Math.max(value, watermarks.get(newEntryName) ?? value))
    }
    for (const [topic, saved] of names.inputs) {
      const timeMs = parent.holds?.get(saved.topic)
      if (timeMs !== undefined) holds.set(topic, Math.min(timeMs, holds.get(topic) ?? timeMs))
    }
  }
  return {
    watermarks,
    holds,
    hasDeferredWork: parents.some(({ hasDeferredWork }) => hasDeferredWork),
    streamTimeMs: Math.max(-1, ...parents.map(({ partitionTimeMs }) => partitionTimeMs)),
  }
}

/** Returns the offset of each partition of an external input, or undefined where `offsetReset` is `none`. */
async function resolveInputOffsets(
  session: Session,
  { layout }: RestorePlan,
  { topic, source }: InputTopic,
  saved: SavedInput | undefined,
  warnings: string[],
): Promise<(number | undefined)[]> {
  const { id, partitionCount } = layout.topics.get(topic)!
  const partitions = Array.from({ length: partitionCount }, (_, partition) => ({ topic, partition }))
  const target = getResetTarget(source, session.config)
  const [starts, ends, resets] = await retrySessionRequest(session, () =>
    Promise.all([
      session.admin.startOffsets(partitions),
      session.admin.endOffsets(partitions, 'uncommitted'),
      saved || target === 'none' ? [] : fetchResetOffsets(session.admin, partitions, target),
    ]),
  )
  if (!saved) return partitions.map((_, index) => resets[index])
  // A partition that was added after the savepoint has only newer records.
  const offsets = partitions.map((_, index) => (index < saved.offsets.length ? saved.offsets[index]?.offset : 0))
  const stopsWith = (code: string): string =>
    `so the application will stop with ${code} until \`millrace reset --keep-state\` has moved them`
  if (id !== saved.topicId)
    warnings.push(
      `The offsets of ${quoteName(topic)} were saved for another topic of that name, ${stopsWith('TOPIC_RECREATED')}.`,
    )
  else if (offsets.some((offset, index) => offset !== undefined && (offset < starts[index]! || offset > ends[index]!)))
    warnings.push(`Some saved offsets of ${quoteName(topic)} are outside its log, ${stopsWith('OFFSET_LOST')}.`)
  return offsets
}

/** Computes the offsets of all inputs. A task that was split inherits its parent's stream time and watermarks. */
export async function resolveRestoredOffsets(session: Session, plan: RestorePlan): Promise<RestoredOffsets> {
  const { layout, names, counts } = plan
  const warnings: string[] = []
  const offsets: RestoredOffsets['offsets'][number][] = []
  for (const input of layout.inputs) {
    const { topic, source, subtopology } = input
    const saved = names.inputs.get(topic)
    const positions = source.internal
      ? Array<number>(counts.byTopic.get(topic)!).fill(0)
      : await resolveInputOffsets(session, plan, input, saved, warnings)
    const taskCount = counts.taskCounts.get(subtopology)!
    for (const [partition, offset] of positions.entries()) {
      if (offset === undefined) continue
      const { streamTimeMs, ...shared } = inheritTaskMetadata(plan, subtopology, partition % taskCount)
      // A partition keeps its own time: a later one would close windows for which it still has records.
      const savedPartition = source.internal && saved ? partition % saved.offsets.length : partition
      const { partitionTimeMs } = decodeOffsetMetadata(saved?.offsets[savedPartition]?.metadata)
      const watermarks = new Map(shared.watermarks)
      const isSplit = taskCount !== (plan.savedTaskCounts.get(subtopology) ?? taskCount)
      if (isSplit && streamTimeMs > partitionTimeMs)
        watermarks.set(INHERITED_STREAM_TIME, Math.max(streamTimeMs, watermarks.get(INHERITED_STREAM_TIME) ?? -1))
      offsets.push({
        topic,
        partition,
        offset,
        subtopology,
        metadata: encodeOffsetMetadata({ ...shared, partitionTimeMs, watermarks }),
      })
    }
  }
  return { offsets, warnings }
}
