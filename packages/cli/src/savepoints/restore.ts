import { crc32 } from 'node:zlib'
import type { StreamsConfig, Topology } from '#core'
import {
  encodeStoreHistory,
  getInputNames,
  getMetadataTopicName,
  getStoreDefinitions,
  RESTORE_MARKER_KEY,
  withTopicIds,
} from '#core/internal'
import {
  type CommittedOffset,
  isZeroTopicId,
  KafkaError,
  type NewTopic,
  partitionKey,
  type RawRecord,
  type TopicPartition,
  type Writer,
} from '#kafka'
import { readMetadataEntries, retrySessionRequest, writeMetadataEntries } from '../cluster/metadata-entries.ts'
import { assertGroupEmpty, commitAsNonMember } from '../cluster/reset.ts'
import { type Session, withSession } from '../cluster/session.ts'
import { CommandError } from '../errors.ts'
import type { ProgressListener } from '../progress.ts'
import { sendRecords } from '../records/send-records.ts'
import { quoteName } from '../text-format.ts'
import { bindTopology, getLoggedStores } from './layout.ts'
import { loadSavepoint } from './manifest.ts'
import { planRestore, type RestorePlan, type RestorePlanOptions } from './restore-plan.ts'
import { type RestoredOffsets, resolveRestoredOffsets } from './restored-offsets.ts'
import { routeRecords } from './transfer.ts'

/** What a restore does, or has done. */
export interface RestoreReport {
  readonly savepointId: string
  readonly applicationId: string
  /** The changelogs and repartition topics that receive records. `partitionCount` is larger if the tasks are split. */
  readonly topics: readonly {
    readonly topic: string
    readonly savedName: string
    readonly recordCount: number
    readonly savedPartitionCount: number
    readonly partitionCount: number
  }[]
  /** The stores of the topology that get no saved state. */
  readonly emptyStores: readonly string[]
  /** The existing internal topics that are deleted first. */
  readonly deletedTopics: readonly string[]
  /** The offsets at which the application continues in its inputs. */
  readonly offsets: readonly { readonly topic: string; readonly partition: number; readonly offset: number }[]
  readonly warnings: readonly string[]
  readonly isExecuted: boolean
}

/** The options of `restoreSavepoint`. */
export interface RestoreSavepointOptions extends RestorePlanOptions {
  /** Without it, the savepoint is only checked, and nothing is changed. */
  readonly execute?: boolean | undefined
  /** Called after all checks, before anything is changed. */
  readonly onPlan?: ((report: RestoreReport) => void) | undefined
}

/** The records of one partition, counted and summed regardless of their order. */
interface PartitionDigest extends TopicPartition {
  /** Whether the log cleaner may have removed some. */
  readonly mayShrink: boolean
  recordCount: number
  checksum: number
}

/**
 * Gives the state of a savepoint to a stopped application, under the same id or another. If the inputs now have a multiple
 * of the saved partitions, it splits the tasks. After a crash the application cannot start until this is called again.
 *
 * @param topology - The topology that the application will run.
 * @param config - The application's config.
 * @param directory - The directory that `createSavepoint` has written.
 * @throws `SAVEPOINT_CORRUPTED`, `APPLICATION_RUNNING`, `RESTORE_REFUSED` or `SPLIT_REFUSED`, before anything is changed.
 * @example
 * ```ts
 * import type { StreamsConfig, Topology } from 'millrace'
 * import { restoreSavepoint } from 'millrace/cli'
 *
 * declare const topology: Topology
 * declare const config: StreamsConfig
 *
 * await restoreSavepoint(topology, { ...config, applicationId: 'ledger-copy' }, 'backups/monday', { execute: true })
 * ```
 */
export async function restoreSavepoint(
  topology: Topology<any>,
  config: StreamsConfig,
  directory: string,
  options: RestoreSavepointOptions = {},
): Promise<RestoreReport> {
  const boundTopology = bindTopology(topology, config)
  const manifest = loadSavepoint(directory, options.onProgress)
  return withSession(
    config,
    async (session) => {
      await assertGroupEmpty(session)
      const plan = await planRestore(session, boundTopology, directory, manifest, options)
      const { offsets, warnings } = await resolveRestoredOffsets(session, plan)
      const report: RestoreReport = {
        savepointId: manifest.id,
        applicationId: session.applicationId,
        topics: plan.transfers.map(({ topic, source, recordCount, savedCount, count }) => ({
          topic,
          savedName: 'name' in source ? source.name : source.topic,
          recordCount,
          savedPartitionCount: savedCount,
          partitionCount: count,
        })),
        emptyStores: getStoreDefinitions(boundTopology.plan).flatMap(({ name, description }) =>
          description!.role === 'task' && !plan.names.stores.get(name)?.files ? name : [],
        ),
        deletedTopics: [...plan.deletions.keys()].sort(),
        offsets: offsets
          .filter(({ topic }) => !plan.newTopics.some(({ name }) => name === topic))
          .map(({ topic, partition, offset }) => ({ topic, partition, offset })),
        warnings,
        isExecuted: false,
      }
      options.onPlan?.(report)
      if (!options.execute) return report
      await executeRestore(session, plan, offsets, options.onProgress)
      return { ...report, isExecuted: true }
    },
    options.onProgress,
  )
}

/** The marker is written first and deleted last. While it exists, no instance starts, and a restore may start over. */
async function executeRestore(
  session: Session,
  plan: RestorePlan,
  offsets: RestoredOffsets['offsets'],
  onProgress: ProgressListener | undefined,
): Promise<void> {
  const { admin, applicationId } = session
  const { manifest, names, newTopics, deletions } = plan
  const metadataTopic = {
    name: getMetadataTopicName(applicationId),
    partitionCount: 1,
    replicationFactor: plan.replicationFactor,
    config: { 'cleanup.policy': 'compact' },
  }
  await retrySessionRequest(session, () => admin.createTopic(metadataTopic))
  const writer = await session.openWriter()
  const writeMarker = (value: string | undefined): Promise<void> =>
    writeMetadataEntries(session, writer, [{ key: RESTORE_MARKER_KEY, value }])
  await writeMarker(manifest.id)
  // An instance that joins after this check finds the marker before it starts a task.
  await assertGroupEmpty(session).catch(async (error) => {
    if (!plan.isResumed) await writeMarker(undefined)
    throw error
  })

  for (const topic of deletions.keys()) await retrySessionRequest(session, () => admin.deleteTopic(topic))
  const topicIds = new Map(
    [...plan.layout.topics].map(([topic, { id }]) => [topic, names.inputs.get(topic)?.topicId ?? id]),
  )
  for (const topic of newTopics)
    topicIds.set(topic.name, await createEmptyTopic(session, topic, deletions.get(topic.name)))
  const digests = await writeRecords(writer, plan, onProgress)
  await verifyRecords(session, digests, onProgress)

  const staleEntries = (await readMetadataEntries(session)).filter(({ key }) => key[0] !== RESTORE_MARKER_KEY[0])
  const inputs = getInputNames(
    plan.layout.inputs.flatMap(({ topic, source }) => (names.inputs.has(topic) ? source : [])),
  )
  await writeMetadataEntries(session, writer, [
    ...staleEntries.map(({ key }) => ({ key, value: undefined })),
    ...manifest.metadataEntries,
    ...encodeStoreHistory({
      storeNames: names.definitions.map(({ name }) => name),
      inputs,
      confirmations: [],
      definitions: names.definitions,
    }),
  ])
  const commits = offsets.map(({ subtopology, ...offset }): CommittedOffset => {
    const partition = offset.partition % plan.counts.taskCounts.get(subtopology)!
    const bounds = getLoggedStores(subtopology).map(
      ({ topic }) => [topic, { end: digests.get(partitionKey({ topic, partition }))?.recordCount }] as const,
    )
    return withTopicIds(offset, new Map(bounds), topicIds)
  })
  if (commits.length > 0) await retrySessionRequest(session, () => commitAsNonMember(session, commits))
  await writeMarker(undefined)
}

/** Creates a topic, and returns its id once the brokers no longer report a deleted topic of that name. */
function createEmptyTopic(session: Session, topic: NewTopic, deletedId: string | undefined): Promise<string> {
  const { admin } = session
  const { name, partitionCount } = topic
  return retrySessionRequest(session, async () => {
    await admin.createTopic(topic)
    const ends = await admin.endOffsets(
      Array.from({ length: partitionCount }, (_, partition) => ({ topic: name, partition })),
      'uncommitted',
    )
    const info = (await admin.describeTopics([name])).get(name)
    if (
      info?.partitionCount === partitionCount &&
      ends.every((end) => end === 0) &&
      (isZeroTopicId(info.id) || info.id !== deletedId)
    )
      return info.id
    throw new KafkaError('KAFKA_UNAVAILABLE', 'retriable', 'The topic was not created anew. Run the restore again.', {
      topic: name,
    })
  })
}

function updateDigest(digest: PartitionDigest, records: readonly RawRecord[]): void {
  digest.recordCount += records.length
  for (const { key, value } of records)
    digest.checksum = (digest.checksum + crc32(value ?? '', key ? crc32(key) : 0)) >>> 0
}

async function writeRecords(
  writer: Writer,
  { directory, transfers }: RestorePlan,
  onProgress: ProgressListener | undefined,
): Promise<Map<string, PartitionDigest>> {
  const digests = new Map<string, PartitionDigest>()
  const total = transfers.reduce((sum, { recordCount }) => sum + recordCount, 0)
  let completed = 0
  for (const transfer of transfers) {
    const { topic, source, isCompacted } = transfer
    for await (const [partition, records] of routeRecords(directory, transfer)) {
      const digest = digests.getOrInsertComputed(partitionKey({ topic, partition }), () => ({
        topic,
        partition,
        mayShrink: 'name' in source && !isCompacted,
        recordCount: 0,
        checksum: 0,
      }))
      await sendRecords(writer, digest, records)
      updateDigest(digest, records)
      completed += records.length
      onProgress?.({ step: 'Writing changelogs', completed, total })
    }
  }
  await writer.flush()
  return digests
}

/** Reads every written partition, and throws unless it has the records that were sent. */
function verifyRecords(
  session: Session,
  expectedDigests: ReadonlyMap<string, PartitionDigest>,
  onProgress: ProgressListener | undefined,
): Promise<void> {
  const partitions = Array.from(expectedDigests.values(), ({ topic, partition }) => ({ topic, partition }))
  return retrySessionRequest(session, async () => {
    if (partitions.length === 0) return
    const ends = await session.admin.endOffsets(partitions, 'uncommitted')
    const digests = new Map(
      Array.from(expectedDigests, ([key, digest]) => [key, { ...digest, recordCount: 0, checksum: 0 }]),
    )
    const cursor = await session.openCursor(
      partitions.map((partition, index) => ({ ...partition, start: 0, end: ends[index]! })),
    )
    const total = cursor.remainingOffsetCount
    for await (const batch of cursor) {
      updateDigest(digests.get(partitionKey(batch))!, batch.records)
      onProgress?.({ step: 'Verifying changelogs', completed: total - cursor.remainingOffsetCount, total })
    }
    for (const [index, [key, expected]] of [...expectedDigests].entries()) {
      const { recordCount, checksum } = digests.get(key)!
      const wasCleaned = expected.mayShrink && recordCount < expected.recordCount
      if (
        ends[index] === expected.recordCount &&
        (wasCleaned || (recordCount === expected.recordCount && checksum === expected.checksum))
      )
        continue
      throw new CommandError(
        'RESTORE_INCOMPLETE',
        `Partition ${expected.partition} of ${quoteName(expected.topic)} has other records than the ${expected.recordCount} that were written: ` +
          `it has ${recordCount}, and ends at offset ${ends[index]}. Stop whatever else writes to it, and run the restore again.`,
      )
    }
  })
}
