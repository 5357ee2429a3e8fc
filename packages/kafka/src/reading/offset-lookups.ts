import { abortable, batchRequests, type Clock, type Logger } from '#common'
import { retryRequest } from '../clients/retry.ts'
import type { Admin, CommittedOffset, Membership, TopicPartition } from '../ports/ports.ts'

type Lookup<Result> = (partitions: readonly TopicPartition[], signal: AbortSignal) => Promise<Result[]>

/** Offset and metadata requests that retry through an outage. No result is older than the call that requested it. */
export interface OffsetLookups {
  readonly fetchCommitted: Lookup<CommittedOffset | undefined>
  readonly fetchStartOffsets: Lookup<number>
  /** The end offsets include open transactions. */
  readonly fetchEndOffsets: Lookup<number>
  /** Neither batched nor retried, so an unavailable partition affects only its own task. */
  readonly fetchLastStableOffsets: Lookup<number>
  /** The ids of the partitions' topics, or undefined for a topic that does not exist. */
  readonly fetchTopicIds: Lookup<string | undefined>
  /** The partition counts of the partitions' topics, or undefined for a topic that does not exist. */
  readonly fetchPartitionCounts: Lookup<number | undefined>
}

function toTopicPartitions(partitions: readonly TopicPartition[]): TopicPartition[] {
  return partitions.map(({ topic, partition }) => ({ topic, partition }))
}

/** Creates look-ups that batch concurrent calls into one request, and retry it. */
export function createOffsetLookups(
  { clock, logger }: { readonly clock: Clock; readonly logger: Logger },
  admin: Admin,
  member: { get(): Membership },
): OffsetLookups {
  function createLookup<Result>(
    action: string,
    request: (partitions: TopicPartition[]) => Promise<Result[]>,
  ): Lookup<Result> {
    const batchedRequest = batchRequests(clock, request)
    return (partitions, signal) => {
      const topicPartitions = toTopicPartitions(partitions)
      return retryRequest(action, { clock, logger, signal }, () => batchedRequest(topicPartitions))
    }
  }
  const fetchTopicInfos = createLookup('describe topics', async (partitions) => {
    const topics = await admin.describeTopics([...new Set(partitions.map(({ topic }) => topic))])
    return partitions.map(({ topic }) => topics.get(topic))
  })
  return {
    fetchCommitted: createLookup('read the committed offsets', (partitions) => member.get().committed(partitions)),
    fetchTopicIds: async (partitions, signal) => (await fetchTopicInfos(partitions, signal)).map((info) => info?.id),
    fetchPartitionCounts: async (partitions, signal) =>
      (await fetchTopicInfos(partitions, signal)).map((info) => info?.partitionCount),
    fetchLastStableOffsets: (partitions, signal) =>
      abortable(admin.endOffsets(toTopicPartitions(partitions), 'committed'), signal),
    fetchStartOffsets: createLookup('read the start offsets', (partitions) => admin.startOffsets(partitions)),
    fetchEndOffsets: createLookup('read the end offsets', (partitions) => admin.endOffsets(partitions, 'uncommitted')),
  }
}
