import {
  findEntryValue,
  type PartitionCounts,
  RESTORE_MARKER_KEY,
  resolveChangelogConfig,
  resolveRepartitionConfig,
  resolveReplicationFactor,
  type SinkPlan,
  type SubtopologyPlan,
} from '#core/internal'
import type { NewTopic } from '#kafka'
import { readMetadataEntries, retrySessionRequest } from '../cluster/metadata-entries.ts'
import { listPartitions, type Session } from '../cluster/session.ts'
import { quoteName } from '../text-format.ts'
import { KeyRouter, type Resizing, type SplitOptions } from './key-router.ts'
import { type BoundTopology, fetchTopicLayout, getLoggedStores, type TopicLayout } from './layout.ts'
import type { Manifest } from './manifest.ts'
import { createRestoreError, NameMapping } from './name-mapping.ts'
import { findSavedTaskCounts, resolveRestoredCounts } from './restored-counts.ts'
import { checkRouting, requireNewKeyLayout, requireSplittableTasks } from './split-checks.ts'
import type { SavepointOptions } from './summary.ts'
import type { Transfer } from './transfer.ts'

/** The options that determine what a restore writes. */
export interface RestorePlanOptions extends SavepointOptions {
  /** New names of saved stores and repartition topics, by their old ones. A topic is named without the application id. */
  readonly rename?: Readonly<Record<string, string>> | undefined
  /** The saved stores and repartition topics to leave out. */
  readonly drop?: readonly string[] | undefined
  /** Deletes the state that the application has. Without it, such an application is rejected. */
  readonly replace?: boolean | undefined
  /** Keeps the saved number of tasks, even if the inputs have grown. */
  readonly keepTasks?: boolean | undefined
  readonly split?: SplitOptions | undefined
}

/** Everything that a restore writes. */
export interface RestorePlan {
  readonly directory: string
  readonly manifest: Manifest
  readonly names: NameMapping
  readonly layout: TopicLayout
  readonly counts: PartitionCounts
  /** The saved task count of each sub-topology that has a saved store. */
  readonly savedTaskCounts: ReadonlyMap<SubtopologyPlan, number>
  readonly transfers: readonly Transfer[]
  readonly newTopics: readonly NewTopic[]
  readonly replicationFactor: number
  /** The existing internal topics, with their ids. */
  readonly deletions: ReadonlyMap<string, string>
  /** Whether an earlier restore was interrupted. */
  readonly isResumed: boolean
}

/** Plans a restore, and runs every check that can reject it. It changes nothing. */
export async function planRestore(
  session: Session,
  topology: BoundTopology,
  directory: string,
  manifest: Manifest,
  options: RestorePlanOptions,
): Promise<RestorePlan> {
  const { plan } = topology
  const { admin, config } = session
  const names = new NameMapping(session, plan, manifest, options.rename ?? {}, options.drop ?? [])
  const layout = await fetchTopicLayout(session, topology)
  const savedTaskCounts = findSavedTaskCounts(topology, names)
  const counts = resolveRestoredCounts(topology, layout, names, savedTaskCounts, options.keepTasks ?? false)

  const sinks = plan.subtopologies
    .flatMap(({ nodes }) => nodes)
    .filter((node): node is SinkPlan => node.kind === 'sink' && node.internal)
  const resizings = new Map(
    plan.repartitions.map(({ topic }): [string, Resizing] => {
      const count = counts.byTopic.get(topic) ?? 0
      return [topic, { count, savedCount: names.inputs.get(topic)?.offsets.length ?? count }]
    }),
  )
  const keyRouter = new KeyRouter(session, layout.inputs, resizings, options.split ?? {})
  const countRecords = (files: readonly { recordCount: number }[]): number =>
    files.reduce((sum, { recordCount }) => sum + recordCount, 0)
  const transfers: Transfer[] = []
  const newTopics: NewTopic[] = []
  const inputFactors = layout.inputs.flatMap(({ topic, source }) =>
    source.internal ? [] : (layout.topics.get(topic)!.replicationFactor ?? 1),
  )
  const replicationFactor = await resolveReplicationFactor(config, admin, inputFactors)
  for (const subtopology of plan.subtopologies) {
    const count = counts.taskCounts.get(subtopology)!
    for (const store of getLoggedStores(subtopology)) {
      newTopics.push({
        name: store.topic,
        partitionCount: count,
        replicationFactor,
        config: resolveChangelogConfig(config, store),
      })
      const { name, files, isCompacted = false } = names.stores.get(store.name) ?? {}
      if (!files) continue
      const resizing = { savedCount: files.length, count }
      const router = keyRouter.createStoreRouter(store, subtopology, resizing)
      transfers.push({
        ...resizing,
        topic: store.topic,
        source: { name: name! },
        recordCount: countRecords(files),
        isCompacted,
        router,
      })
    }
  }
  for (const [topic, resizing] of resizings) {
    newTopics.push({
      name: topic,
      partitionCount: resizing.count,
      replicationFactor,
      config: resolveRepartitionConfig(config),
    })
    const saved = names.inputs.get(topic)
    if (!saved) continue
    const router = keyRouter.createRepartitionRouter(sinks.find((sink) => sink.topic === topic)!)
    transfers.push({
      ...resizing,
      topic,
      source: { topic: saved.topic },
      recordCount: countRecords(saved.files!),
      isCompacted: false,
      router,
    })
  }

  const isResumed = findEntryValue(await readMetadataEntries(session), RESTORE_MARKER_KEY) !== undefined
  const deletions = await findDeletions(session, manifest, newTopics)
  if (!isResumed && !options.replace) await requireNoState(session, layout, [...deletions.keys()])
  const restorePlan = {
    directory,
    manifest,
    names,
    layout,
    counts,
    savedTaskCounts,
    transfers,
    newTopics,
    replicationFactor,
    deletions,
    isResumed,
  }
  const inputEvidence = new Map<SubtopologyPlan, number>()
  for (const [subtopology, savedCount] of savedTaskCounts) {
    if (savedCount === counts.taskCounts.get(subtopology)) continue
    for (const sink of sinks)
      if (layout.getTopicNames(subtopology).includes(sink.topic as string)) keyRouter.requireKeyPartitioner(sink)
    requireSplittableTasks(restorePlan, subtopology)
    inputEvidence.set(
      subtopology,
      await requireNewKeyLayout(session, restorePlan, subtopology, keyRouter, options.onProgress),
    )
  }
  if (transfers.some(({ savedCount, count }) => savedCount !== count))
    await checkRouting(restorePlan, options.onProgress)
  for (const [subtopology, bits] of inputEvidence) keyRouter.requireKnownPartitioner(subtopology, bits)
  return restorePlan
}

async function findDeletions(
  session: Session,
  manifest: Manifest,
  newTopics: readonly NewTopic[],
): Promise<Map<string, string>> {
  const savedTopics = [
    ...manifest.stores.flatMap(({ files, definition }) => (files ? definition.description!.topic! : [])),
    ...manifest.inputs.flatMap(({ files, topic }) => (files ? topic : [])),
  ]
  const names = new Set([
    ...newTopics.map(({ name }) => name),
    ...(manifest.applicationId === session.applicationId ? savedTopics : []),
  ])
  const topics =
    names.size === 0 ? [] : await retrySessionRequest(session, () => session.admin.describeTopics([...names]))
  return new Map([...topics].map(([name, { id }]) => [name, id]))
}

/** Throws if an internal topic has records, or if a task has committed since the last reset. */
function requireNoState(session: Session, layout: TopicLayout, internalTopics: readonly string[]): Promise<void> {
  const { admin, offsets, applicationId } = session
  return retrySessionRequest(session, async () => {
    const internalPartitions =
      internalTopics.length === 0 ? [] : listPartitions(internalTopics, await admin.describeTopics(internalTopics))
    const inputPartitions = listPartitions(
      layout.inputs.map(({ topic }) => topic),
      layout.topics,
    )
    const hasRecords =
      internalPartitions.length > 0 &&
      (await admin.endOffsets(internalPartitions, 'uncommitted')).some((end) => end > 0)
    const hasCommits =
      inputPartitions.length > 0 && (await offsets.committed(inputPartitions)).some((offset) => offset?.metadata)
    if (hasRecords || hasCommits)
      throw createRestoreError(
        `The application ${quoteName(applicationId)} has state. Restore under another --application-id, or add --replace to delete that state.`,
      )
  })
}
