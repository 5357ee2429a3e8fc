import { randomUUID } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { monotonicNow, sleep } from '#common'
import {
  createTaskId,
  decodePartitionHistories,
  findEntryValue,
  getMetadataTopicName,
  getPausedTaskKey,
  MAX_PAUSE_MS,
  type MetadataEntry,
  PAUSE_REQUEST_KEY,
  type PartitionCounts,
  requireCompleteRestore,
  resolveCurrentCounts,
} from '#core/internal'
import { type CommittedOffset, partitionKey, type TopicPartition, type Writer } from '#kafka'
import { readMetadataEntries, retrySessionRequest, writeMetadataEntries } from '../cluster/metadata-entries.ts'
import { listPartitions, type Session } from '../cluster/session.ts'
import { CommandError } from '../errors.ts'
import { type BoundTopology, fetchTopicLayout, type TopicLayout } from './layout.ts'
import type { LogCopies } from './log-copies.ts'

const MAX_CATCH_UP_ROUNDS = 10
const MAX_TAIL_MS = 500
const MAX_ATTEMPTS = 3
/** Instances measure their pause from a later instant, so they are still paused at this deadline. */
const ATTEMPT_TIMEOUT_MS = MAX_PAUSE_MS - 1000
const BACKOFF_MS = 5000
const POLL_INTERVAL_MS = 50

/** An application's topics, metadata entries and committed offsets. */
export interface ApplicationState extends TopicLayout {
  readonly entries: readonly MetadataEntry[]
  readonly taskCounts: PartitionCounts['taskCounts']
  /** The committed offset of each input partition that has one, by `partitionKey`. */
  readonly committed: ReadonlyMap<string, CommittedOffset>
}

async function fetchCommitted(
  session: Session,
  { inputs, topics }: TopicLayout,
): Promise<ApplicationState['committed']> {
  const partitions = listPartitions(
    inputs.map(({ topic }) => topic),
    topics,
  )
  const offsets = partitions.length === 0 ? [] : await session.offsets.committed(partitions)
  return new Map(offsets.flatMap((offset) => (offset ? [[partitionKey(offset), offset]] : [])))
}

/** Fetches the application's state. Throws `RESTORE_INCOMPLETE` if a restore has begun and not finished. */
export async function fetchApplicationState(session: Session, topology: BoundTopology): Promise<ApplicationState> {
  const entries = await readMetadataEntries(session)
  requireCompleteRestore(entries)
  const layout = await fetchTopicLayout(session, topology)
  const { taskCounts } = resolveCurrentCounts(
    topology.plan,
    layout.getTopicNames,
    layout.topics,
    decodePartitionHistories(entries),
  )
  return { ...layout, entries, taskCounts, committed: await fetchCommitted(session, layout) }
}

function findUnpausedTasks({ taskCounts, entries }: ApplicationState, requestId: string): string[] {
  const isRequested = findEntryValue(entries, PAUSE_REQUEST_KEY) === requestId
  return [...taskCounts]
    .flatMap(([{ id }, length]) => Array.from({ length }, (_, partition) => createTaskId(id, partition).toString()))
    .filter((name) => !isRequested || findEntryValue(entries, getPausedTaskKey(name)) !== requestId)
}

/**
 * Returns the end offsets of `partitions` if they belong to the same instant as `state.committed`: no transaction is
 * open, and neither they nor the committed offsets differ between two reads.
 */
async function fetchQuiescentEnds(
  session: Session,
  state: ApplicationState,
  partitions: readonly TopicPartition[],
): Promise<number[] | undefined> {
  const fetchEnds = async (isolation: 'committed' | 'uncommitted'): Promise<number[]> =>
    partitions.length === 0 ? [] : retrySessionRequest(session, () => session.admin.endOffsets(partitions, isolation))
  const ends = await fetchEnds('uncommitted')
  const isQuiescent =
    isDeepStrictEqual(await fetchEnds('committed'), ends) &&
    isDeepStrictEqual(await fetchCommitted(session, state), state.committed) &&
    isDeepStrictEqual(await fetchEnds('uncommitted'), ends)
  return isQuiescent ? ends : undefined
}

async function hasMembers(session: Session): Promise<boolean> {
  const { members, otherProtocol } = await retrySessionRequest(session, () =>
    session.admin.describeGroup(session.applicationId),
  )
  return members.length > 0 || otherProtocol !== undefined
}

/** Returns the cut, or the reason why there was none within `ATTEMPT_TIMEOUT_MS`. A stopped application has no `requestId`. */
async function attemptCut(
  session: Session,
  topology: BoundTopology,
  copies: LogCopies,
  { requestId, deadlineMs }: { requestId: string | undefined; deadlineMs: number },
): Promise<ApplicationState | string> {
  const { clock } = session.config
  let obstacle = 'the brokers responded too slowly'
  for (; monotonicNow(clock) < deadlineMs; await sleep(clock, POLL_INTERVAL_MS)) {
    const state = await fetchApplicationState(session, topology)
    const unpausedTasks = requestId === undefined ? [] : findUnpausedTasks(state, requestId)
    const ends = unpausedTasks.length === 0 ? await fetchQuiescentEnds(session, state, copies.partitions) : undefined
    // After the pause, compaction or a purge could delete records below `ends`.
    await copies.catchUp(ends)
    if (requestId === undefined && (await hasMembers(session))) return 'an instance has started'
    if (ends) return monotonicNow(clock) < deadlineMs ? state : "the changelogs' last records were read too slowly"
    obstacle =
      unpausedTasks.length > 0
        ? `the tasks ${unpausedTasks.join(', ')} did not pause`
        : 'a transaction stayed open, or offsets kept moving'
    if (requestId !== undefined && !(await hasMembers(session))) break
  }
  return obstacle
}

/** Makes `copies` end at one consistent point of all tasks, and returns the state at that point. Pauses running instances. */
export async function takeConsistentCut(
  session: Session,
  topology: BoundTopology,
  copies: LogCopies,
): Promise<ApplicationState> {
  const { clock } = session.config
  let writer: Writer | undefined
  for (let attemptNumber = 1; ; attemptNumber++) {
    await retrySessionRequest(session, () => session.waitUntilStable(copies.partitions))
    for (
      let round = 0, durationMs = Number.POSITIVE_INFINITY;
      round < MAX_CATCH_UP_ROUNDS && durationMs > MAX_TAIL_MS;
      round++
    ) {
      const startedMs = monotonicNow(clock)
      await copies.catchUp()
      durationMs = monotonicNow(clock) - startedMs
    }
    const requestId = (await hasMembers(session)) ? randomUUID() : undefined
    if (requestId !== undefined) writer ??= await openRequestWriter(session)
    const writeRequest = async (value: string | undefined): Promise<void> => {
      if (requestId !== undefined) await writeMetadataEntries(session, writer!, [{ key: PAUSE_REQUEST_KEY, value }])
    }
    const deadlineMs = monotonicNow(clock) + ATTEMPT_TIMEOUT_MS
    let result: ApplicationState | string
    try {
      await writeRequest(requestId)
      result = await attemptCut(session, topology, copies, { requestId, deadlineMs })
    } finally {
      // If this fails, the instances resume after `MAX_PAUSE_MS`.
      await writeRequest(undefined).catch(() => {})
    }
    if (typeof result !== 'string') return result
    if (attemptNumber === MAX_ATTEMPTS) throw createPauseError(`${result} in ${MAX_ATTEMPTS} attempts`)
    await sleep(clock, BACKOFF_MS)
  }
}

async function openRequestWriter(session: Session): Promise<Writer> {
  const topic = getMetadataTopicName(session.applicationId)
  if ((await retrySessionRequest(session, () => session.admin.describeTopics([topic]))).has(topic))
    return session.openWriter()
  throw createPauseError(`the topic ${topic} does not exist`)
}

function createPauseError(reason: string): CommandError {
  return new CommandError(
    'SAVEPOINT_FAILED',
    `The application could not be paused: ${reason}. Its instances must run this topology on Millrace 0.3 or later, ` +
      'with access to the metadata topic. Try again, or stop all instances first.',
  )
}
