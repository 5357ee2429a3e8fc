import type { StreamsConfig, SubtopologyDescription, TopologyDescription } from '#core'
import {
  getMetadataTopicName,
  getReplaysTopicName,
  getSkipsTopicName,
  isPlacementTopic,
  type ResolvedConfig,
  resolveConfig,
} from '#core/internal'
import type { TopicPartition } from '#kafka'
import {
  type Admin,
  ClientSet,
  Fetcher,
  type Membership,
  matchTopics,
  type OffsetRange,
  openPorts,
  PartitionCursor,
  type TopicInfo,
  type Writer,
} from '#kafka'
import type { ProgressListener } from '../progress.ts'
import { TransactionWaiter } from './open-transactions.ts'

const CLIENT_ROLE = 'cli'

/** Clients that inspect an application without joining its group. */
export interface Session {
  readonly applicationId: string
  readonly config: ResolvedConfig
  readonly admin: Admin
  /** Opens the session's one reader on first use. A cursor over a finite range times out after `requestTimeoutMs`. */
  openCursor(ranges: readonly OffsetRange[]): Promise<PartitionCursor>
  /** Runs `callback` with a session whose reader no other caller uses meanwhile. `signal` aborts its cursors. */
  withOwnReader<T>(signal: AbortSignal, callback: (session: Session) => Promise<T>): Promise<T>
  /** With an id, the writer is transactional. Call it at most once; the session closes the writer. */
  openWriter(transactionalId?: string): Promise<Writer>
  /** Does not join the group. `committed` waits for an open transaction, and throws `TRANSACTION_OPEN` if it does not expire. */
  readonly offsets: Pick<Membership, 'committed' | 'commit'>
  /** Waits in the same way for the transactions that are open in `partitions`. */
  waitUntilStable(partitions: readonly TopicPartition[]): Promise<void>
}

/** Creates cursors on one reader, which it opens on first use. */
type CursorFactory = (ranges: readonly OffsetRange[], signals: readonly AbortSignal[]) => Promise<PartitionCursor>

/** Opens the clients, runs `callback`, and closes them when it settles. `onWait` reports waits for open transactions. */
export async function withSession<T>(
  userConfig: StreamsConfig,
  callback: (session: Session) => Promise<T>,
  onWait: ProgressListener = () => {},
): Promise<T> {
  // Logging is disabled: failures are thrown, and log lines would obscure the command's output.
  const config = resolveConfig({ ...userConfig, logger: undefined, logLevel: 'silent' })
  const { applicationId, transactionTimeoutMs } = config
  const clientSet = new ClientSet(await openPorts(userConfig), config, applicationId)
  const fetchController = new AbortController()
  const { signal } = fetchController
  let readerCount = 0
  const startFetcher = async (failureController: AbortController): Promise<Fetcher> => {
    const reader = await clientSet.openReader(readerCount++ === 0 ? CLIENT_ROLE : `${CLIENT_ROLE}-${readerCount}`)
    const fetcher = new Fetcher(reader, config, signal)
    fetcher.run().catch((error) => failureController.abort(error))
    return fetcher
  }
  const createCursorFactory = (): CursorFactory => {
    let failureController = new AbortController()
    let pendingFetcher: Promise<Fetcher> | undefined
    return async (ranges, cursorSignals) => {
      // A session can outlive a failed reader, so the next cursor gets a new one.
      if (!pendingFetcher || failureController.signal.aborted) {
        const controller = new AbortController()
        failureController = controller
        pendingFetcher = startFetcher(controller)
        pendingFetcher.catch((error) => controller.abort(error))
      }
      const timeoutMs = ranges.every(({ end }) => Number.isFinite(end)) ? config.requestTimeoutMs : undefined
      const cursorSignal = AbortSignal.any([signal, failureController.signal, ...cursorSignals])
      return new PartitionCursor(await pendingFetcher, ranges, { signal: cursorSignal, timeoutMs })
    }
  }
  try {
    const admin = await clientSet.openAdmin(CLIENT_ROLE)
    const member = await clientSet.openMembership(CLIENT_ROLE)
    const waiter = new TransactionWaiter(config, admin, onWait)
    const createCursor = createCursorFactory()
    const idleFactories: CursorFactory[] = []
    const openWriter = (id?: string): Promise<Writer> =>
      clientSet.openWriter(CLIENT_ROLE, id === undefined ? undefined : { id, timeoutMs: transactionTimeoutMs })
    const session: Session = {
      applicationId,
      config,
      admin,
      offsets: {
        committed: (partitions) => waiter.fetchCommitted(member, partitions),
        commit: (offsets) => member.commit(offsets),
      },
      waitUntilStable: (partitions) => waiter.waitUntilStable(partitions),
      openWriter,
      openCursor: (ranges) => createCursor(ranges, []),
      async withOwnReader(callerSignal, readerCallback) {
        const createOwnCursor = idleFactories.pop() ?? createCursorFactory()
        try {
          return await readerCallback({ ...session, openCursor: (ranges) => createOwnCursor(ranges, [callerSignal]) })
        } finally {
          idleFactories.push(createOwnCursor)
        }
      },
    }
    return await callback(session)
  } finally {
    fetchController.abort()
    // A failure to close must not replace the command's result or error.
    await clientSet.closeAll(() => {})
  }
}

/** Creates a compacted single-partition topic for skip or replay markers, unless it exists. */
export async function ensureMarkerTopic({ admin, config }: Session, name: string): Promise<void> {
  // The application has chosen the replication factor of its metadata topic. ACLs may not include that topic.
  const metadataTopic = getMetadataTopicName(config.applicationId)
  const topics = await admin.describeTopics([metadataTopic]).catch(() => undefined)
  const { replicationFactor = topics?.get(metadataTopic)?.replicationFactor } = config.userConfig
  return admin.createTopic({ name, partitionCount: 1, replicationFactor, config: { 'cleanup.policy': 'compact' } })
}

/** Returns a sub-topology's input topics. Patterns match `existingTopics`; explicitly named topics may not exist. */
export function getInputTopics(
  { nodes }: SubtopologyDescription,
  { applicationId, internalTopics }: TopologyDescription,
  existingTopics: readonly string[],
): string[] {
  return nodes.flatMap((node) => {
    if (node.kind !== 'source') return []
    if (node.topics) return node.topics.map((topic) => (node.internal ? `${applicationId}-${topic}` : topic))
    const source = node.pattern!.replace(/^\(\?i\)/, '')
    const pattern = new RegExp(source, source === node.pattern ? '' : 'i')
    const applicationTopics = [
      ...internalTopics.map(({ name }) => name),
      getSkipsTopicName(applicationId!),
      getReplaysTopicName(applicationId!),
      getMetadataTopicName(applicationId!),
      ...existingTopics.filter((topic) => isPlacementTopic(applicationId!, topic)),
    ]
    return matchTopics(pattern, existingTopics).filter((topic) => !applicationTopics.includes(topic))
  })
}

/** Lists the partitions of `topics`, omitting topics that are not in `topicInfos`. */
export function listPartitions(
  topics: readonly string[],
  topicInfos: ReadonlyMap<string, TopicInfo>,
): TopicPartition[] {
  return topics.flatMap((topic) =>
    Array.from({ length: topicInfos.get(topic)?.partitionCount ?? 0 }, (_, partition) => ({ topic, partition })),
  )
}

/** Returns the start and end offset of each partition, in order. It sends no request for an empty list. */
export async function fetchLogRanges(
  admin: Admin,
  partitions: readonly TopicPartition[],
  isolation: 'committed' | 'uncommitted',
): Promise<OffsetRange[]> {
  if (partitions.length === 0) return []
  const [starts, ends] = await Promise.all([admin.startOffsets(partitions), admin.endOffsets(partitions, isolation)])
  return partitions.map((partition, index) => ({ ...partition, start: starts[index]!, end: ends[index]! }))
}
