import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { restrictToOwner } from '#common'
import type { StreamsConfig, Topology } from '#core'
import {
  decodePartitionHistories,
  decodeStoreHistory,
  encodePartitionHistories,
  getConfiguredTombstoneRetentionMs,
  getStoreDefinitions,
  resolveChangelogConfig,
  type StorePlan,
} from '#core/internal'
import { type CommittedOffset, partitionKey, type TopicPartition } from '#kafka'
import { assertGroupEmpty } from '../cluster/reset.ts'
import { listPartitions, type Session, withSession } from '../cluster/session.ts'
import { CommandError, createNotFoundError, createUsageError } from '../errors.ts'
import { type RecordFileSummary, RecordFileWriter, readRecordFile } from '../records/record-file.ts'
import { quoteName, quoteNames } from '../text-format.ts'
import { createCompactionFilter, type RecordFilter } from './compaction.ts'
import { type ApplicationState, fetchApplicationState, takeConsistentCut } from './consistent-cut.ts'
import { createChangelogLostError, findCorruptedTasks } from './corrupted-tasks.ts'
import { type BoundTopology, bindTopology, getLoggedStores, type InputTopic } from './layout.ts'
import { type CopiedPartition, LogCopies } from './log-copies.ts'
import {
  getRecordFilePath,
  MANIFEST_FILE,
  type Manifest,
  type SavedInput,
  type SavedStore,
  writeManifest,
} from './manifest.ts'
import { resolveOffsets } from './saved-offsets.ts'
import { exportStoreFile, recoverTask, type StoreFile } from './state-files.ts'
import { type SavepointOptions, type SavepointSummary, summarizeManifest } from './summary.ts'

/** Holds the temporary files, and marks a directory whose savepoint is not finished. */
const TEMPORARY_DIRECTORY = 'incomplete'
const SAVEPOINT_ENTRIES = ['stores', 'repartitions', TEMPORARY_DIRECTORY]

/** The options of `createSavepoint`. */
export interface CreateSavepointOptions extends SavepointOptions {
  /** The `stateDir` of each host, whose files replace changelogs that have lost records. The application must be stopped. */
  readonly fromStateDirs?: readonly string[] | undefined
  /** With `fromStateDirs`, saves the remaining rows even if some updates cannot be recovered. */
  readonly acceptDataLoss?: boolean | undefined
}

/** A savepoint that has been created. */
export interface CreatedSavepoint extends SavepointSummary {
  /** What is missing or will be repeated because of `fromStateDirs`. */
  readonly warnings: readonly string[]
}

/**
 * Saves the stores, the input offsets, the clocks and the unprocessed records of repartition topics, all from one
 * consistent point. Running instances pause for at most 10 s at a time.
 *
 * @param topology - The topology that the application runs.
 * @param config - The application's config.
 * @param directory - A directory that is missing or empty, or holds an unfinished savepoint.
 * @throws `SAVEPOINT_FAILED` if the instances do not pause, and `CHANGELOG_LOST` if a changelog has lost records.
 * @example
 * ```ts
 * import type { StreamsConfig, Topology } from 'millrace'
 * import { createSavepoint } from 'millrace/cli'
 *
 * declare const topology: Topology
 * declare const config: StreamsConfig
 *
 * await createSavepoint(topology, config, 'backups/monday', { onProgress: ({ step }) => console.log(step) })
 * ```
 */
export async function createSavepoint(
  topology: Topology<any>,
  config: StreamsConfig,
  directory: string,
  options: CreateSavepointOptions = {},
): Promise<CreatedSavepoint> {
  const boundTopology = bindTopology(topology, config)
  const invalidStateDir = options.fromStateDirs?.find((stateDir) => !existsSync(join(stateDir, config.applicationId)))
  if (invalidStateDir !== undefined)
    throw createUsageError(
      `The state directory ${invalidStateDir} has no subdirectory ${quoteName(config.applicationId)}.`,
    )
  if (options.acceptDataLoss && !options.fromStateDirs?.length)
    throw createUsageError('--accept-data-loss requires --from-state-dir.')
  const temporaryDirectory = join(directory, TEMPORARY_DIRECTORY)
  prepareDirectory(directory)
  try {
    const { manifest, warnings } = await withSession(
      config,
      (session) => saveApplication(session, boundTopology, directory, options),
      options.onProgress,
    )
    writeManifest(directory, temporaryDirectory, manifest)
    rmSync(temporaryDirectory, { recursive: true })
    return { ...summarizeManifest(manifest), warnings }
  } catch (error) {
    if (!existsSync(join(directory, MANIFEST_FILE))) removeSavepointFiles(directory)
    throw error
  }
}

function removeSavepointFiles(directory: string): void {
  for (const name of SAVEPOINT_ENTRIES) rmSync(join(directory, name), { recursive: true, force: true })
}

function prepareDirectory(directory: string): void {
  mkdirSync(directory, { recursive: true, mode: 0o700 })
  const names = readdirSync(directory)
  if (
    names.length > 0 &&
    !(names.includes(TEMPORARY_DIRECTORY) && names.every((name) => SAVEPOINT_ENTRIES.includes(name)))
  )
    throw createUsageError(`The directory ${directory} is not empty. Name a new one for each savepoint.`)
  restrictToOwner(directory, 'directory')
  removeSavepointFiles(directory)
  mkdirSync(join(directory, TEMPORARY_DIRECTORY), { mode: 0o700 })
}

async function saveApplication(
  session: Session,
  topology: BoundTopology,
  directory: string,
  options: CreateSavepointOptions,
): Promise<{ manifest: Manifest; warnings: string[] }> {
  const { fromStateDirs: stateDirs = [], acceptDataLoss = false, onProgress } = options
  const temporaryDirectory = join(directory, TEMPORARY_DIRECTORY)
  if (stateDirs.length > 0) await assertGroupEmpty(session)
  const initialState = await fetchApplicationState(session, topology)
  requireDeployedTopology(session, topology, initialState, stateDirs.length > 0)

  const storeFiles = new Map<string, StoreFile | undefined>()
  const rewoundOffsets = new Map<string, CommittedOffset>()
  const warnings: string[] = []
  for (const task of await findCorruptedTasks(session, initialState)) {
    if (stateDirs.length === 0) throw createChangelogLostError(task)
    const { files, offsets, warning } = await recoverTask(session, task, {
      stateDirs,
      acceptDataLoss,
      temporaryDirectory,
    })
    for (const [{ topic }, file] of files) storeFiles.set(partitionKey({ topic, partition: task.partition }), file)
    for (const offset of offsets) rewoundOffsets.set(partitionKey(offset), offset)
    if (warning) warnings.push(warning)
  }
  const withRewoundOffsets = (state: ApplicationState): ApplicationState => ({
    ...state,
    committed: new Map([...state.committed, ...rewoundOffsets]),
  })

  const partitions = await listCopiedPartitions(session, withRewoundOffsets(initialState))
  const copies = new LogCopies(
    session,
    partitions.filter((partition) => !storeFiles.has(partitionKey(partition))),
    temporaryDirectory,
    onProgress,
  )
  const cut = await takeConsistentCut(session, topology, copies)
  const createdAt = new Date(session.config.clock.now()).toISOString()
  const hasChanged = ({ topic }: TopicPartition): boolean =>
    (['id', 'partitionCount'] as const).some(
      (field) => cut.topics.get(topic)?.[field] !== initialState.topics.get(topic)?.[field],
    )
  if (
    copies.partitions.some(hasChanged) ||
    (storeFiles.size > 0 &&
      [...cut.committed].some(([key, { offset }]) => initialState.committed.get(key)?.offset !== offset))
  )
    throw new CommandError(
      'SAVEPOINT_FAILED',
      "The application's internal topics or offsets were changed during the savepoint. Create it again.",
    )
  for (const task of await findCorruptedTasks(session, cut)) {
    const lostStores = task.lostStores.filter(
      ({ topic }) => !storeFiles.has(partitionKey({ topic, partition: task.partition })),
    )
    if (lostStores.length > 0) throw createChangelogLostError({ ...task, lostStores })
  }

  const state = withRewoundOffsets(cut)
  // Compaction reads each record twice, and a third pass writes it.
  const total = 3 * copies.partitions.reduce((sum, partition) => sum + copies.getFile(partition).length, 0)
  let completed = 0
  const onRecords = (count: number): void => {
    completed += count
    onProgress?.({ step: 'Writing the savepoint', completed, total })
  }
  const saveStore = (store: StorePlan, taskCount: number): Pick<SavedStore, 'isCompacted' | 'files'> => {
    const settings = resolveChangelogConfig(session.config, store)
    const isCompacted =
      (settings['cleanup.policy']?.includes('compact') ?? false) &&
      !store.description.changelog!.overrides['min.compaction.lag.ms']
    const files = Array.from({ length: taskCount }, (_, partition) => {
      const path = getRecordFilePath(directory, { name: store.name }, partition)
      const changelog = { topic: store.topic, partition }
      if (!storeFiles.has(partitionKey(changelog))) {
        const copy = copies.getFile(changelog)
        return saveRecords(copy, path, isCompacted ? createCompactionFilter(copy, onRecords) : undefined, onRecords)
      }
      const writer = new RecordFileWriter(join(temporaryDirectory, 'exported.log'))
      const file = storeFiles.get(partitionKey(changelog))
      if (file) exportStoreFile(session, file, writer)
      return saveRecords(writer, path, undefined, onRecords)
    })
    return { isCompacted, files }
  }
  const saveInput = async (input: InputTopic): Promise<SavedInput> => {
    const { topic, source, subtopology } = input
    const offsets = await resolveOffsets(session, state, input)
    const saved = { topic, topicId: state.topics.get(topic)!.id, subtopology: subtopology.id, offsets }
    if (!source.internal) return saved
    const files = offsets.map((position, partition) => {
      const isPending: RecordFilter = ({ offset }) => offset >= position!.offset
      return saveRecords(
        copies.getFile({ topic, partition }),
        getRecordFilePath(directory, { topic }, partition),
        isPending,
        onRecords,
      )
    })
    return { ...saved, files }
  }

  const inputs: SavedInput[] = []
  for (const input of state.inputs) inputs.push(await saveInput(input))
  const stores = getStoreDefinitions(topology.plan).map((definition): SavedStore => {
    const { name } = definition
    const subtopology = topology.plan.subtopologies.find(({ id }) => id === definition.description!.subtopology)
    const store = subtopology && getLoggedStores(subtopology).find((candidate) => candidate.name === name)
    return { name, definition, ...(store && saveStore(store, state.taskCounts.get(subtopology)!)) }
  })
  const metadataEntries = encodePartitionHistories(decodePartitionHistories(state.entries))
  return {
    manifest: { id: randomUUID(), applicationId: session.applicationId, createdAt, stores, inputs, metadataEntries },
    warnings,
  }
}

/** Moves the records of a temporary file that pass `filter` to `path`. */
function saveRecords(
  source: RecordFileWriter,
  path: string,
  filter: RecordFilter | undefined,
  onRecords: (count: number) => void,
): RecordFileSummary {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
  if (!filter) {
    const summary = source.finish()
    renameSync(source.path, path)
    return summary
  }
  const target = new RecordFileWriter(path)
  let index = 0
  for (const records of readRecordFile(source.path)) {
    target.append(records.filter((record) => filter(record, index++)))
    onRecords(records.length)
  }
  rmSync(source.path)
  return target.finish()
}

/** Throws unless the application has run with the stores and repartition topics of `topology`. */
function requireDeployedTopology(
  { applicationId }: Session,
  { plan }: BoundTopology,
  { entries, committed, inputs, topics }: ApplicationState,
  usesFiles: boolean,
): void {
  if (committed.size === 0 && !usesFiles)
    throw createNotFoundError(`The application ${quoteName(applicationId)} has no committed offsets.`)
  const storeNames = new Set(getStoreDefinitions(plan).map(({ name }) => name))
  const deployedNames = decodeStoreHistory(entries)?.storeNames
  const differences = deployedNames ? [...storeNames.symmetricDifference(new Set(deployedNames))] : []
  const missingTopics = inputs.flatMap(({ topic }) => (topics.has(topic) ? [] : topic))
  if (differences.length + missingTopics.length === 0) return
  throw new CommandError(
    'SAVEPOINT_FAILED',
    `The topology differs from the one that ${quoteName(applicationId)} ran last, in ${quoteNames([...differences, ...missingTopics])}. ` +
      'Create the savepoint with the deployed release, and restore it with the new one.',
  )
}

async function listCopiedPartitions(
  { admin, config }: Session,
  { taskCounts, inputs, topics, committed }: ApplicationState,
): Promise<CopiedPartition[]> {
  const stores = [...taskCounts.keys()].flatMap(getLoggedStores).filter(({ topic }) => topics.has(topic))
  // Without the DescribeConfigs ACL, the configured value applies.
  const settings =
    stores.length === 0
      ? undefined
      : await admin.describeTopicConfigs?.(stores.map(({ topic }) => topic)).catch(() => undefined)
  const changelogs = stores.flatMap((store) => {
    const tombstoneRetentionMs = Number(
      settings?.get(store.topic)?.['delete.retention.ms'] ?? getConfiguredTombstoneRetentionMs(config, store),
    )
    return listPartitions([store.topic], topics).map((partition) => ({ ...partition, start: 0, tombstoneRetentionMs }))
  })
  const repartitions = listPartitions(
    inputs.flatMap(({ topic, source }) => (source.internal ? topic : [])),
    topics,
  ).map((partition) => ({
    ...partition,
    start: committed.get(partitionKey(partition))?.offset ?? 0,
    tombstoneRetentionMs: Number.POSITIVE_INFINITY,
  }))
  return [...changelogs, ...repartitions]
}
