import { randomInt } from 'node:crypto'
import { murmur2, StreamsError } from '#common'
import type { CommittedOffset } from '#kafka'
import { isZeroTopicId } from '#kafka'
import { decodeOffsetMetadata, encodeOffsetMetadata } from '../../task/input/offset-metadata.ts'
import type { TaskInput } from '../../task/options.ts'
import type { LocalStore } from '../state/local-store.ts'

// A topic's identity is its id, so each committed offset's metadata holds the ids of its own topic and of the task's
// changelogs. Names and ids are hashed, because the metadata is limited to 4 KB.

/** Whether the error requires operator action, and so bypasses the error handlers. */
export function isLostTopicError(error: unknown): boolean {
  return error instanceof StreamsError && ['TOPIC_RECREATED', 'CHANGELOG_LOST', 'OFFSET_LOST'].includes(error.code)
}

const hashText = (text: string): number => murmur2(Buffer.from(text)) >>> 0

const GENERATION_PREFIX = 'generation:'

const isBrokerAssignedId = (id: string): boolean => !isZeroTopicId(id) && !id.startsWith(GENERATION_PREFIX)

/**
 * If the brokers have no topic ids, assigns each changelog a random generation instead, which persists in the task's
 * offset metadata. A reset clears that metadata, and so invalidates every earlier checkpoint on every host.
 */
export function withGenerations(
  ids: ReadonlyMap<string, string>,
  changelogs: readonly string[],
  inputs: readonly TaskInput[],
): ReadonlyMap<string, string> {
  const topicsWithoutId = changelogs.filter((topic) => isZeroTopicId(ids.get(topic)!))
  if (topicsWithoutId.length === 0) return ids
  const resolveGeneration = (topic: string): string =>
    findCommittedGeneration(topic, inputs) ?? GENERATION_PREFIX + randomInt(2 ** 32)
  return new Map([...ids, ...topicsWithoutId.map((topic) => [topic, resolveGeneration(topic)] as const)])
}

/** The generation of a changelog, if all of the task's committed offsets agree on one. */
export function findCommittedGeneration(
  topic: string,
  inputs: readonly Pick<TaskInput, 'metadata'>[],
): string | undefined {
  const recorded = inputs.flatMap(({ metadata }) => (metadata === undefined ? [] : decodeOffsetMetadata(metadata)))
  const [generation, ...others] = new Set(
    recorded.map(({ topicIds }) => topicIds?.get(hashText(GENERATION_PREFIX + topic))),
  )
  return generation !== undefined && others.length === 0 ? GENERATION_PREFIX + generation : undefined
}

// A generation has a separate key, so that a broker upgrade that introduces ids is not reported as a lost changelog.
function encodeTopicIdEntries(topic: string, id: string): [number, number][] {
  if (id.startsWith(GENERATION_PREFIX))
    return [[hashText(GENERATION_PREFIX + topic), Number(id.slice(GENERATION_PREFIX.length))]]
  return isZeroTopicId(id) ? [] : [[hashText(topic), hashText(id)]]
}

/** The largest log start offset and the smallest end offset with which a changelog partition has all of its rows. */
export interface ChangelogBounds {
  readonly start: number
  readonly end: number
}

/** Adds the ids of the offset's topic and of the changelogs to its metadata, and the changelogs' bounds if they fit. */
export function withTopicIds(
  offset: CommittedOffset,
  changelogs: ReadonlyMap<string, Partial<Record<keyof ChangelogBounds, number | undefined>>>,
  ids: ReadonlyMap<string, string>,
): CommittedOffset {
  const decoded = decodeOffsetMetadata(offset.metadata)
  const idEntries = [offset.topic, ...changelogs.keys()].flatMap((topic) =>
    encodeTopicIdEntries(topic, ids.get(topic)!),
  )
  const topicIds = new Map(idEntries)
  for (const [topic, { start, end }] of changelogs) {
    if (start !== undefined) topicIds.set(hashText(`start:${topic}`), start)
    if (end) topicIds.set(hashText(`end:${topic}`), end)
  }
  const metadata = encodeOffsetMetadata({ ...decoded, topicIds })
  if (decodeOffsetMetadata(metadata).topicIds) return { ...offset, metadata }
  return { ...offset, metadata: encodeOffsetMetadata({ ...decoded, topicIds: new Map(idEntries) }) }
}

/** Returns the widest bounds of a changelog that the metadata of a task's offsets records. */
export function findCommittedBounds(topic: string, metadata: readonly string[]): Partial<ChangelogBounds> {
  const entries = metadata.flatMap((text) => decodeOffsetMetadata(text).topicIds ?? [])
  const starts = entries.flatMap((values) => values.get(hashText(`start:${topic}`)) ?? [])
  const ends = entries.flatMap((values) => values.get(hashText(`end:${topic}`)) ?? [])
  return {
    ...(starts.length > 0 && { start: Math.max(...starts) }),
    ...(ends.length > 0 && { end: Math.min(...ends) }),
  }
}

/** Whether an offset's metadata records another id for `topic` than `id`. A deleted topic has the empty id. */
export function hasOtherTopicId(metadata: string | undefined, topic: string, id: string): boolean {
  const recordedHash = decodeOffsetMetadata(metadata).topicIds?.get(hashText(topic))
  return recordedHash !== undefined && recordedHash !== hashText(id)
}

/** Throws if the offset was committed for an earlier topic of the same name. */
export function requireSameInput(committed: CommittedOffset | undefined, id: string): void {
  // An offset of 0 has skipped nothing, whichever topic it was meant for.
  if (!committed || committed.offset === 0) return
  const { topic, partition, offset, metadata } = committed
  if (!hasOtherTopicId(metadata, topic, id)) return
  throw new StreamsError(
    'TOPIC_RECREATED',
    `The topic "${topic}" was deleted and re-created, and its committed offset belongs to the old one. Stop all ` +
      `instances. Then read the new topic from its start with \`millrace reset --keep-state --topic ${topic}=earliest\`.`,
    { topic, partition, offset },
  )
}

/**
 * Throws if `id` differs from the changelog id in the task's committed offsets. A reset leaves offsets without
 * metadata, after which the store may start empty.
 */
export function requireSameChangelog(
  store: LocalStore,
  id: string,
  inputs: readonly Pick<TaskInput, 'partition' | 'metadata'>[],
): void {
  const { name, topic, backing } = store.plan
  const committed = inputs.flatMap(({ metadata }) => metadata ?? [])
  if (backing !== 'changelog' || !isBrokerAssignedId(id) || committed.length === 0 || committed.includes('')) return
  const checkpoint = store.managed.checkpoint()
  const isLost = committed.some((metadata) => decodeOffsetMetadata(metadata).topicIds)
    ? committed.some((metadata) => hasOtherTopicId(metadata, topic, id))
    : // Java and release 0.1.0 record no ids, so only the checkpoint can reveal the loss.
      checkpoint !== undefined &&
      checkpoint.offset > 0 &&
      checkpoint.changelogId !== id &&
      isBrokerAssignedId(checkpoint.changelogId)
  if (!isLost) return
  throw new StreamsError(
    'CHANGELOG_LOST',
    `The changelog "${topic}" was deleted without a reset of the application. The store's files in stateDir are kept, ` +
      'and may be the last copy. Stop all instances, and recover the rows with `millrace savepoint create --from-state-dir` ' +
      '(docs/savepoints.md). Otherwise rebuild the state from the inputs with `millrace reset`, or accept an empty store with ' +
      '`millrace reset --keep-state --to current`.',
    { store: name, topic, partition: inputs[0]!.partition },
  )
}
