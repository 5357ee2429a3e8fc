import { cpSync, existsSync, mkdtempSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { StoreCorruptedError } from '#common'
import {
  findCommittedBounds,
  getInspector,
  hasOtherTopicId,
  INCOMPLETE,
  type StoreCopy,
  type StorePlan,
  type SubtopologyPlan,
} from '#core/internal'
import type { StoreCheckpoint } from '#core/spi'
import { type CommittedOffset, isZeroTopicId, partitionKey } from '#kafka'
import type { Session } from '../cluster/session.ts'
import { CommandError } from '../errors.ts'
import type { RecordFileWriter } from '../records/record-file.ts'
import { openStoreCopy } from '../records/store-copy.ts'
import { quoteName, quoteNames } from '../text-format.ts'
import type { CorruptedTask } from './corrupted-tasks.ts'
import { getLoggedStores } from './layout.ts'

const CACHE_BYTES = 8 * 1024 * 1024
const BATCH_BYTES = 256 * 1024

/** A temporary copy of the file of one store partition. */
export interface StoreFile {
  readonly store: StorePlan
  readonly partition: number
  readonly directory: string
  readonly checkpoint: StoreCheckpoint
}

/** How a corrupted task is saved. */
export interface TaskRecovery {
  /** The stores that are not read from their changelogs. A store without a file is saved empty. */
  readonly files: ReadonlyMap<StorePlan, StoreFile | undefined>
  /** The offsets that replace the committed ones. */
  readonly offsets: readonly CommittedOffset[]
  readonly warning?: string
}

/** The options of `recoverTask`. */
export interface RecoveryOptions {
  readonly stateDirs: readonly string[]
  readonly acceptDataLoss: boolean
  readonly temporaryDirectory: string
}

function withStoreCopy<T>(
  { config }: Session,
  { store, partition, directory }: Omit<StoreFile, 'checkpoint'>,
  callback: (copy: StoreCopy) => T,
): T {
  const inspector = getInspector(store.builder, config.userConfig.serdes)!
  const copy = openStoreCopy(inspector, config, {
    partition,
    changelogTopic: store.topic,
    directory,
    cacheBytes: CACHE_BYTES,
  })
  try {
    return callback(copy)
  } finally {
    copy.close()
  }
}

/** Appends the rows of `file` to `writer`, as changelog records. */
export function exportStoreFile(session: Session, file: StoreFile, writer: RecordFileWriter): void {
  withStoreCopy(session, file, (copy) => {
    const batch = []
    let bytes = 0
    for (const record of copy.scanChangelogRecords()) {
      batch.push(record)
      bytes += 64 + record.key!.length + (record.value?.length ?? 0)
      if (bytes < BATCH_BYTES) continue
      writer.append(batch.splice(0))
      bytes = 0
    }
    writer.append(batch)
  })
}

/** Returns the most advanced valid file of a store's partition. It opens copies, because opening can migrate or wipe a file. */
function findStoreFile(
  session: Session,
  store: StorePlan,
  { partition, committed }: CorruptedTask,
  options: RecoveryOptions,
): StoreFile | undefined {
  if (!getInspector(store.builder, session.config.userConfig.serdes)) return undefined
  const files = options.stateDirs
    .map((stateDir) => join(stateDir, session.applicationId))
    .flatMap((root) => readdirSync(root).map((name) => join(root, name, 'stores', store.name, `${partition}`)))
    .filter((path) => existsSync(path))
    .flatMap((path) => {
      const location = { store, partition, directory: mkdtempSync(join(options.temporaryDirectory, 'store-')) }
      cpSync(path, location.directory, { recursive: true })
      try {
        const checkpoint = withStoreCopy(session, location, (copy) => copy.checkpoint())
        return checkpoint && checkpoint.offset !== INCOMPLETE ? { ...location, checkpoint } : []
      } catch (error) {
        if (error instanceof StoreCorruptedError) return []
        throw error
      }
    })
    .filter(
      ({ checkpoint: { changelogId } }) =>
        isZeroTopicId(changelogId) ||
        !committed.some(({ metadata }) => hasOtherTopicId(metadata, store.topic, changelogId)),
    )
    .sort((a, b) => b.checkpoint.caughtUpAtMs - a.checkpoint.caughtUpAtMs)
  const currentFiles = files.filter(({ checkpoint }) => checkpoint.changelogId === files[0]!.checkpoint.changelogId)
  const getRank = ({ checkpoint }: StoreFile): number => checkpoint.offset + (checkpoint.inputOffsets ? 1.5 : 0)
  // A standby's checkpoint can be one transaction marker ahead of the active task's, and has no input offsets.
  return currentFiles.sort((a, b) => getRank(b) - getRank(a))[0]
}

/** Returns how far the checkpoint of `file` is beyond the one that the commit of `offsets` has recorded for its store. */
function getCheckpointLead({ store, checkpoint }: StoreFile, offsets: readonly CommittedOffset[]): number {
  return (
    checkpoint.offset -
    (findCommittedBounds(
      store.topic,
      offsets.flatMap(({ metadata }) => metadata ?? []),
    ).end ?? 0)
  )
}

/** Returns why the task cannot process its input again from `offsets`, if it cannot. */
async function findRewindObstacle(
  { admin }: Session,
  { nodes }: SubtopologyPlan,
  offsets: readonly CommittedOffset[],
): Promise<string | undefined> {
  if (nodes.some((node) => node.kind === 'sink' && node.internal))
    return 'processing the records since then again would send them through a repartition topic twice'
  const starts = await admin.startOffsets(offsets.map(({ topic, partition }) => ({ topic, partition })))
  return offsets.some(({ offset }, index) => offset < starts[index]!)
    ? 'the input records since then have been deleted'
    : undefined
}

/** Selects the files, and the input offsets that match them. Throws `SAVEPOINT_FAILED` if that would lose an update. */
export async function recoverTask(
  session: Session,
  task: CorruptedTask,
  options: RecoveryOptions,
): Promise<TaskRecovery> {
  const { subtopology, partition, lostStores, committed } = task
  const allFiles = new Map(
    getLoggedStores(subtopology).map((store) => [store, findStoreFile(session, store, task, options)]),
  )
  const lostFiles = new Map(lostStores.map((store) => [store, allFiles.get(store)]))
  const sumOffsets = (offsets: readonly CommittedOffset[]): number =>
    offsets.reduce((sum, { offset }) => sum + offset, 0)
  // A checkpoint omits the stores that have not changed, so the latest input offsets apply to all files of the task.
  const [offsets] = [...allFiles.values()]
    .filter((file) => file?.checkpoint.inputOffsets)
    .sort((a, b) => b!.checkpoint.caughtUpAtMs - a!.checkpoint.caughtUpAtMs)
    .map((file) => file!.checkpoint.inputOffsets!)
    .sort((a, b) => sumOffsets(b) - sumOffsets(a))
  const name = `partition ${partition} of ${quoteNames(lostStores.map((store) => store.name))}`
  const missingStore = lostStores.find((store) => !allFiles.get(store))
  let obstacle: string | undefined
  if (missingStore)
    obstacle = `no state directory has a valid SQLite file of partition ${partition} of ${quoteName(missingStore.name)}`
  else if (!offsets)
    obstacle = `the files of ${name} were last saved by a restore, a standby or an earlier release, so their input offsets are unknown`
  else {
    const savedOffsets = new Map(offsets.map((offset) => [partitionKey(offset), offset.offset]))
    const isCurrent =
      committed.length === offsets.length &&
      committed.every((offset) => savedOffsets.get(partitionKey(offset)) === offset.offset) &&
      lostFiles.values().every((file) => getCheckpointLead(file!, committed) >= 0)
    if (isCurrent) return { files: lostFiles, offsets: [] }
    const reason = allFiles.values().every((file) => file && getCheckpointLead(file, offsets) === 0)
      ? await findRewindObstacle(session, subtopology, offsets)
      : "the task's files are from different commits"
    const behind = `the files of ${name} are older than the last commit`
    if (!reason)
      return {
        files: allFiles,
        offsets,
        warning: `Some input will be processed again, and its output repeated: ${behind}.`,
      }
    obstacle = `${behind}, and ${reason}`
  }
  if (options.acceptDataLoss)
    return { files: lostFiles, offsets: [], warning: `The savepoint may lack updates: ${obstacle}.` }
  throw new CommandError(
    'SAVEPOINT_FAILED',
    `The savepoint could lack updates: ${obstacle}. Pass --from-state-dir once for each host's directory. To save the ` +
      'rows that remain, add --accept-data-loss.',
  )
}
