import type { Logger, RecordHeaders } from '#common'
import type { ReaderKind } from './connection-config.ts'
import type { SendFailure } from './kafka-error.ts'

// Every promise that a port returns must settle in bounded time, and may reject only with a KafkaError.
// An optional method or flag is a capability: if it is absent, the implementation does not support it.

/** One partition of a topic. */
export interface TopicPartition {
  readonly topic: string
  readonly partition: number
}

/** The offset of the next record to read in a partition. */
export interface PartitionOffset extends TopicPartition {
  readonly offset: number
}

/** An offset that a group has committed, with its metadata. */
export interface CommittedOffset extends PartitionOffset {
  readonly metadata?: string | undefined
}

/**
 * A serialized record from the log. Its bytes may be views of a large fetch buffer, so copy any that you keep for long.
 */
export interface RawRecord {
  readonly offset: number
  readonly key: Buffer | null
  readonly value: Buffer | null
  /** The record's timestamp, or -1 if it has none. */
  readonly timestamp: number
  /** The record's headers. The property is absent if there are none. */
  readonly headers?: RecordHeaders | undefined
}

/** The result of one poll for one partition. It has no records if only the position or the lag changed. */
export interface PartitionBatch extends TopicPartition {
  /** The records in offset order. The caller owns the array. */
  readonly records: RawRecord[]
  /**
   * The reader has returned all readable records below this offset. The position also moves past transaction markers
   * and aborted records.
   */
  readonly position: number
  /**
   * The number of offsets after `position`. It is 0 when nothing more is readable, and undefined while it is unknown.
   */
  readonly lag: number | undefined
  /** Set if the position is outside the log. The partition returns no more records until it is assigned again. */
  readonly outOfRange?: true
}

/** Reads committed records from explicitly assigned partitions, without joining a consumer group. */
export interface Reader {
  /** Which of the built-in readers this is. It is absent if the reader does not use the Kafka client. */
  readonly kind?: ReaderKind | undefined
  /**
   * Starts reading each partition at the given offset, and resumes it if it was paused. For a partition that is already
   * assigned, this is a seek: no poll that resolves later, even one in progress, may return anything from the earlier
   * assignment. Every assignment must be followed by at least one batch, even for an empty partition, so that its lag
   * becomes known.
   */
  assign(starts: readonly PartitionOffset[]): void
  /**
   * Stops reading these partitions. No poll that resolves later may include them. Unassigned partitions are ignored.
   */
  unassign(partitions: readonly TopicPartition[]): void
  /**
   * Stops fetching these partitions. A poll in progress may still return their records. After `resume`, no record is
   * lost or repeated.
   */
  pause(partitions: readonly TopicPartition[]): void
  resume(partitions: readonly TopicPartition[]): void
  /**
   * Resolves as soon as there is a batch to return. After the timeout, or on `close`, it resolves with `[]`. Only one
   * poll may be in progress at a time.
   */
  poll(timeoutMs: number): Promise<PartitionBatch[]>
  close(): Promise<void>
}

/**
 * Receives rebalance events, one at a time and in order. The group waits until the returned promise resolves, and the
 * member stays alive meanwhile. The lists contain only the partitions that changed. Each rebalance ends with a call of
 * `assigned`, whose list may be empty.
 */
export interface MembershipListener {
  assigned(partitions: readonly TopicPartition[]): void | Promise<void>
  /** The member still owns the partitions, so it can commit until the returned promise resolves. */
  revoked(partitions: readonly TopicPartition[]): void | Promise<void>
  /**
   * The member was evicted, and other members may already own its partitions. It rejoins when the returned promise
   * resolves.
   */
  lost(partitions: readonly TopicPartition[]): void | Promise<void>
  /** The member cannot continue, because it is not authorized or another member has taken its static id. */
  failed(error: Error): void
}

/** A member of a consumer group that owns partitions and commits offsets, but fetches nothing. */
export interface Membership {
  /**
   * Whether `Writer.sendOffsets` uses a pinned generation: the one of the latest `assigned` or `revoked` call. The pin
   * advances only while the member id is unchanged and no partition was lost; otherwise `lost` is called first. So a
   * member that was replaced cannot commit, even if it rejoins. Static membership under exactly-once requires this.
   */
  readonly pinsGeneration?: boolean | undefined
  /** Joins the group. Calling it again replaces the topics. */
  subscribe(topics: readonly string[], listener: MembershipListener): void
  /** Returns true from the moment an eviction is known until `lost` has resolved, and after the member has failed. */
  isLost(): boolean
  /**
   * Returns the committed offset of each partition, in order, or undefined where there is none. It never returns an
   * offset that an open transaction may replace; instead it waits, or rejects with a `retriable` error. It works
   * without `subscribe`.
   */
  committed(partitions: readonly TopicPartition[]): Promise<(CommittedOffset | undefined)[]>
  /**
   * Commits offsets for any topic, and resolves when the broker has accepted them. For an evicted member, it rejects
   * with a `rebalance` error. Without `subscribe`, it works only while the group is empty. Overlapping calls run in
   * order.
   */
  commit(offsets: readonly CommittedOffset[]): Promise<void>
  /**
   * Closes the member, after which the listener is never called. Only a static member can stay in the group, with
   * `leaveGroup: false`.
   */
  close(options?: { readonly leaveGroup?: boolean }): Promise<void>
}

/** Writes records, idempotently and in order. A transactional writer is always inside a transaction. */
export interface Writer {
  /** Whether a header value of null is written as null. Otherwise `send` rejects the record. */
  readonly writesNullHeaderValues?: boolean | undefined
  /**
   * Copies a record into the send queue. For a record without a key, partition -1 lets the writer choose. If the queue
   * is full, the call blocks the thread until there is space.
   *
   * It throws, and sends nothing, if the writer is unusable or rejects the record immediately. A rejection has the kind
   * `record`, and means that the record is too large, or has a timestamp of 0 or an unsupported header value.
   */
  send(
    topic: string,
    partition: number,
    key: Uint8Array | null,
    value: Uint8Array | null,
    timestamp: number,
    headers: RecordHeaders,
  ): void
  /**
   * Validates a record without sending it, and throws what `send` would throw for that record. If the writer has this
   * method, a task's output can wait in memory while the task's calls are in flight. Otherwise such calls delay the
   * transaction of all tasks.
   */
  check?(
    topic: string,
    key: Uint8Array | null,
    value: Uint8Array | null,
    timestamp: number,
    headers: RecordHeaders,
  ): void
  /** Returns false when the send queue is nearly full. It must be cheap enough to call after every record. */
  hasRoom(): boolean
  /** Resolves when `hasRoom()` is true again, or the writer is closed. It never rejects. */
  waitForRoom(): Promise<void>
  /** Returns whether a send has failed since the last `flush`. It must be cheap to call. */
  hasFailures(): boolean
  /**
   * Waits until every queued record is acknowledged or has failed. Each failure is passed to `tolerate` once. If
   * `tolerate` does not return true for a failure, `flush` rejects with that failure's error.
   */
  flush(tolerate?: (failure: SendFailure) => boolean): Promise<void>
  /** Adds offsets to the transaction, fenced by the member's generation. The list must not be empty. */
  sendOffsets(offsets: readonly CommittedOffset[], member: Membership): Promise<void>
  /**
   * Commits the transaction and begins the next one. After a `retriable` error the outcome is unknown, so the caller
   * must call it again.
   */
  commitTransaction(): Promise<void>
  /** Discards the queued records and their failures, aborts the transaction and begins the next one. */
  abortTransaction(): Promise<void>
  /** Discards the records that are still queued. It does not commit an open transaction. */
  close(): Promise<void>
}

/** A topic that exists. */
export interface TopicInfo {
  readonly name: string
  readonly partitionCount: number
  /** The topic's unique id. It differs for a topic of the same name that was re-created or is in another cluster. */
  readonly id: string
  /** The smallest number of replicas that any of its partitions has, online or not. It is absent if it is unknown. */
  readonly replicationFactor?: number | undefined
}

/** A topic to create. */
export interface NewTopic {
  readonly name: string
  readonly partitionCount: number
  /** The number of replicas. If it is -1 or absent, the broker's default applies. */
  readonly replicationFactor?: number | undefined
  readonly config?: Readonly<Record<string, string>> | undefined
}

/** One member of a consumer group, as the broker lists it. */
export interface GroupMember {
  readonly memberId: string
  readonly clientId: string
  readonly host: string
  readonly instanceId?: string | undefined
  /** The member's partitions. The list is reliable only while the group is stable. */
  readonly partitions: readonly TopicPartition[]
}

/** The state of a consumer group. A group that does not exist is reported as stable and without members. */
export interface GroupInfo {
  readonly stable: boolean
  readonly members: readonly GroupMember[]
  /**
   * Set if the group has members under a protocol that Millrace cannot join, such as Java's `streams`. It is that
   * protocol's name. `members` may then be empty, although the group is in use.
   */
  readonly otherProtocol?: string | undefined
  /** The broker has no consumer group with this id. It may have a group of another type, such as `streams`. */
  readonly isNotFound?: boolean | undefined
}

/** Inspects and changes the cluster. Offsets are returned in the order of the partitions in the request. */
export interface Admin {
  /** Returns the names of all topics, except Kafka's internal ones. */
  listTopics(): Promise<string[]>
  /** Describes topics with fresh metadata from the broker. Topics that do not exist are omitted. */
  describeTopics(names: readonly string[]): Promise<Map<string, TopicInfo>>
  /**
   * Returns the effective settings of each topic, including the broker's defaults. Topics that do not exist are omitted.
   * Without the DescribeConfigs permission, it rejects with a `fatal` error.
   */
  describeTopicConfigs?(names: readonly string[]): Promise<Map<string, Readonly<Record<string, string>>>>
  /**
   * Changes the given settings of a topic, and keeps the others. Null restores the broker's default. The change may
   * take a moment to show in `describeTopicConfigs`.
   */
  alterTopicConfig?(name: string, changes: Readonly<Record<string, string | null>>): Promise<void>
  /** Returns the broker's `default.replication.factor`, or undefined if the broker does not disclose it. */
  defaultReplicationFactor?(): Promise<number | undefined>
  /** Creates a topic, and resolves once it can be described. An existing topic is left unchanged. */
  createTopic(topic: NewTopic): Promise<void>
  /** Increases a topic's partition count. A topic that already has that many partitions is left unchanged. */
  growTopic(name: string, partitionCount: number): Promise<void>
  /** Deletes a topic. A topic that does not exist is ignored. */
  deleteTopic(name: string): Promise<void>
  startOffsets(partitions: readonly TopicPartition[]): Promise<number[]>
  /** Returns the end offsets, which include open transactions. With `committed`, it returns the last stable offsets. */
  endOffsets(partitions: readonly TopicPartition[], isolation?: 'uncommitted' | 'committed'): Promise<number[]>
  /**
   * For each query, returns the first offset whose timestamp is at least the given one, or undefined if there is none.
   */
  offsetsForTimes(queries: readonly (TopicPartition & { timestamp: number })[]): Promise<(number | undefined)[]>
  /**
   * Returns the group's committed offset of each partition, or undefined where there is none. Unlike
   * `Membership.committed`, which is used in its absence, it does not wait for open transactions, and just after the
   * coordinator has moved it can miss the latest commits.
   */
  lastCommittedOffsets?(
    groupId: string,
    partitions: readonly TopicPartition[],
  ): Promise<(CommittedOffset | undefined)[]>
  /** Deletes the records below each offset. */
  deleteRecords(offsets: readonly PartitionOffset[]): Promise<void>
  describeGroup(groupId: string): Promise<GroupInfo>
  close(): Promise<void>
}

/** The options that all clients share. */
export interface ClientOptions {
  readonly clientId: string
  readonly logger: Logger
  /** The timeout for opening the client, and for each request. */
  readonly requestTimeoutMs: number
}

/** The options for opening a `Membership`. */
export interface MembershipOptions extends ClientOptions {
  readonly groupId: string
  /** Makes the member static. */
  readonly instanceId?: string | undefined
  readonly sessionTimeoutMs: number
  /** How long the event loop may be blocked, or a rebalance left unanswered, before the member is evicted. */
  readonly maxPollIntervalMs: number
}

/** The options for opening a `Reader`. */
export interface ReaderOptions extends ClientOptions {
  /**
   * The reader never joins this group or commits to it, but the Kafka client requires a group id that the ACLs allow.
   */
  readonly groupId: string
}

/**
 * The options for opening a `Writer`. Opening a transactional writer fences the previous writer with the same id, and
 * ends that writer's transaction.
 */
export interface WriterOptions extends ClientOptions {
  readonly transaction?: { readonly id: string; readonly timeoutMs: number } | undefined
}

/**
 * Opens the clients through which Millrace talks to one Kafka cluster. Each promise resolves once the brokers have
 * responded. To replace the Kafka client, pass your own implementation as `ports` in the config.
 *
 * @example
 * ```ts
 * import { type KafkaPorts, openPorts, type Writer } from 'millrace/spi'
 *
 * declare function countSends(writer: Writer): Writer
 *
 * const real = await openPorts({ bootstrapServers: 'localhost:9092' })
 * export const ports: KafkaPorts = {
 *   admin: (options) => real.admin(options),
 *   membership: (options) => real.membership(options),
 *   reader: (options) => real.reader(options),
 *   writer: async (options) => countSends(await real.writer(options)),
 * }
 * ```
 */
export interface KafkaPorts {
  admin(options: ClientOptions): Promise<Admin>
  membership(options: MembershipOptions): Promise<Membership>
  reader(options: ReaderOptions): Promise<Reader>
  writer(options: WriterOptions): Promise<Writer>
}

/** Returns a string that identifies a partition, for use as a map key. */
export function partitionKey({ topic, partition }: TopicPartition): string {
  return `${topic}:${partition}`
}
