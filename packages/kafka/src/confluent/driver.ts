// The calls of librdkafka that the adapter needs. A driver makes one attempt per call, and rejects with an error that
// has librdkafka's numeric `code`. Retries, queueing and error classification are the adapter's.
import type { RecordHeaders } from '#common'
import type { ReaderKind } from '../ports/connection-config.ts'
import type { CommittedOffset, GroupMember, NewTopic, PartitionOffset, TopicPartition } from '../ports/ports.ts'
import type { Connection } from './connection.ts'
import type { Source } from './reader/source.ts'

/** Opens librdkafka clients with a connection's settings. Each promise resolves once a broker has responded. */
export interface Driver {
  readonly kind: ReaderKind
  /** Unlike the others, it resolves without waiting for a broker. */
  createAdmin(connection: Connection): Promise<AdminClient>
  openProducer(connection: Connection): Promise<ProducerClient>
  openMember(connection: Connection): Promise<MemberClient>
  openSource(connection: Connection): Promise<Source>
  /** A listener for the process's `exit` event, which ends the process although a pool thread is blocked. */
  forceExit(): void
}

/** The brokers of the cluster, and the leaders of the requested topics. */
export interface Metadata {
  readonly brokers: readonly { readonly id: number }[]
  readonly topics: readonly {
    readonly name: string
    readonly partitions: readonly { readonly id: number; readonly leader: number }[]
  }[]
}

/** The calls of every client type. */
export interface MetadataClient {
  /** Refreshes the metadata of the brokers, and of `topic` if it is set. It blocks a pool thread. */
  fetchMetadata(topic: string | undefined, timeoutMs: number): Promise<Metadata>
}

/** The result for one partition. `offset` is negative if there is none. */
export interface PartitionResult extends CommittedOffset {
  readonly error?: unknown
}

/** A record that failed. */
export interface FailureReport extends TopicPartition {
  readonly cause: unknown
  readonly key: Buffer | null
  readonly value: Buffer | null
}

/** The identity under which a member commits. Outside the group, `generationId` is -1 and `memberId` is empty. */
export interface GroupMetadata {
  readonly groupId: string
  readonly generationId: number
  readonly memberId: string
  readonly instanceId: string | null
}

/** A producer. Each asynchronous method blocks a pool thread. */
export interface ProducerClient extends MetadataClient {
  readonly writesNullHeaderValues: boolean
  onFailure(listener: (report: FailureReport) => void): void
  /**
   * Copies a record into the client's queue, or returns false if that is full. `bytes` is the encoded size of the key,
   * the value and the headers.
   */
  produce(
    topic: string,
    partition: number,
    key: Uint8Array | null,
    value: Uint8Array | null,
    timestamp: number,
    headers: RecordHeaders,
    bytes: number,
  ): boolean
  flush(timeoutMs: number): Promise<void>
  /** Blocks the thread until the queue is empty or `timeoutMs` has passed. Meanwhile, no record lingers. */
  flushSync?(timeoutMs: number): void
  /** Resolves when the listener has received the failures of all flushed records. It blocks no thread. */
  waitForFailureReports(): Promise<void>
  /** Sends a request with a timeout of 0 to the partition's leader, and ignores the result. */
  sendExpiredRequest(partition: TopicPartition): Promise<unknown>
  initTransactions(timeoutMs: number): Promise<void>
  beginTransaction(): Promise<void>
  /** Uses `metadata` if the member's driver exposes it, and otherwise the member's current generation. */
  sendOffsets(
    offsets: readonly CommittedOffset[],
    member: MemberClient,
    metadata: GroupMetadata | undefined,
    timeoutMs: number,
  ): Promise<void>
  commitTransaction(timeoutMs: number): Promise<void>
  abortTransaction(timeoutMs: number): Promise<void>
  /** Discards the queued records. */
  disconnect(): Promise<void>
}

/** Receives the events of a `MemberClient`. */
export interface MemberHandler {
  /** The client delivers no other rebalance, and cannot close, until `acknowledgeRebalance` is called. */
  onRebalance(isAssignment: boolean, partitions: readonly TopicPartition[]): void
  onError(error: unknown): void
}

/** A consumer that joins a group and fetches nothing. */
export interface MemberClient extends MetadataClient {
  start(handler: MemberHandler): void
  /** Serves pending events, and restarts the timer of `max.poll.interval.ms`. */
  poll(): void
  /** An empty list unsubscribes. */
  subscribe(topics: readonly string[]): void
  acknowledgeRebalance(isAssignment: boolean): void
  isAssignmentLost(): boolean
  /** Whether the first join has completed. */
  hasRebalanceProtocol(): boolean
  /** Absent if the driver cannot read the metadata. Returns undefined after the client has terminated. */
  getGroupMetadata?(): GroupMetadata | undefined
  /** Blocks a pool thread. */
  fetchCommitted(partitions: readonly TopicPartition[], timeoutMs: number): Promise<PartitionResult[]>
  /** Rejects if any partition fails. Calls must not overlap. It blocks no thread, and has no timeout. */
  commit(offsets: readonly CommittedOffset[]): Promise<void>
  /** Blocks a pool thread. */
  disconnect(): Promise<void>
}

/** The description of one topic. The other fields are valid only without `error`. */
export interface TopicResult {
  readonly name: string
  readonly error?: unknown
  readonly id: string
  /** The number of replicas of each partition. */
  readonly replicaCounts: readonly number[]
}

/** The description of a group. `state` is an `rd_kafka_consumer_group_state_t`. */
export interface GroupResult {
  readonly state: number
  readonly members: readonly GroupMember[]
  readonly otherProtocol?: string | undefined
}

/** The settings of one topic or broker. */
export interface ConfigResult {
  readonly name: string
  readonly error?: unknown
  readonly config: Readonly<Record<string, string>>
}

/** The admin calls for settings. */
export interface ConfigClient {
  describeConfigs(type: 'topic' | 'broker', names: readonly string[], timeoutMs: number): Promise<ConfigResult[]>
  alterTopicConfig(name: string, changes: Readonly<Record<string, string | null>>, timeoutMs: number): Promise<void>
}

/** An admin client. Only `describeGroup` may overlap with other calls. It limits its own use of pool threads. */
export interface AdminClient extends MetadataClient {
  /** Absent if the driver lacks these calls. */
  readonly configs?: ConfigClient | undefined
  listTopics(timeoutMs: number): Promise<string[]>
  describeTopics(names: readonly string[], timeoutMs: number): Promise<TopicResult[]>
  createTopic(topic: Required<NewTopic>, timeoutMs: number): Promise<void>
  createPartitions(name: string, partitionCount: number, timeoutMs: number): Promise<void>
  deleteTopic(name: string, timeoutMs: number): Promise<void>
  /** `timestamp` may be -1 for the end offsets, or -2 for the start offsets. */
  listOffsets(
    partitions: readonly TopicPartition[],
    timestamp: number,
    isolationLevel: number,
    timeoutMs: number,
  ): Promise<PartitionResult[]>
  /** Each result's `offset` is the new start offset. */
  deleteRecords(offsets: readonly PartitionOffset[], timeoutMs: number): Promise<PartitionResult[]>
  /**
   * Does not wait for open transactions. The binding lacks it, because it reads past the end of metadata that has no
   * final NUL byte (1.11.1, src/common.cc).
   */
  listGroupOffsets?(
    groupId: string,
    partitions: readonly TopicPartition[],
    timeoutMs: number,
  ): Promise<PartitionResult[]>
  describeGroup(groupId: string, timeoutMs: number): Promise<GroupResult>
  disconnect(): Promise<void>
}
