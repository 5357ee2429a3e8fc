import type {
  DeserializationErrorHandler,
  ErrorResponse,
  OffsetReset,
  ProcessingErrorHandler,
  ProductionErrorHandler,
  SerdeResolver,
  StreamPartitioner,
  TimestampExtractor,
} from '#common'
import type { ConnectionConfig } from '#kafka'

/** Whether a crash can repeat output and state updates (`at_least_once`) or not (`exactly_once_v2`). */
export type ProcessingGuarantee = 'at_least_once' | 'exactly_once_v2'

/**
 * The settings of an application. Only `applicationId` and `bootstrapServers` are required, and an unknown key is an
 * error. Durations are whole milliseconds. `ConnectionConfig` and `BrokerConfig` have the settings for the connection,
 * the group's timeouts and logging.
 *
 * @example
 * ```ts
 * import type { StreamsConfig } from 'millrace'
 *
 * export const config: StreamsConfig = {
 *   applicationId: 'payments',
 *   bootstrapServers: 'localhost:9092',
 *   stateDir: '/var/lib/payments',
 * }
 * ```
 */
export interface StreamsConfig extends ConnectionConfig {
  /** The name of the consumer group and of the state directory, and the prefix of internal topics. */
  readonly applicationId: string
  /** Whether a crash can repeat output and state updates. Default `exactly_once_v2`. */
  readonly processingGuarantee?: ProcessingGuarantee | undefined
  /** Serdes for the sources, sinks and stores that have none of their own: a `SerdeRegistry`. */
  readonly serdes?: SerdeResolver | undefined
  /**
   * Where store files are kept, readable only by their owner. In production, use a persistent local disk. Default:
   * `millrace` in the system's temporary directory, with `-<uid>` appended if another user owns that directory.
   */
  readonly stateDir?: string | undefined
  /**
   * The time between commits, which grows on a backlog and when commits are slow. In exactly-once mode, output becomes
   * visible at a commit. Default 100. In at-least-once mode the default is 5,000, unless the task writes a repartition
   * topic.
   */
  readonly commitIntervalMs?: number | undefined
  /**
   * The minimum time between checkpoints, which are the commits that also save the store files. It grows to 20 times
   * the duration of the last checkpoint, up to a minute. After a crash, the changelog is replayed from the last
   * checkpoint. With 0, every commit is a checkpoint. Default 2,000.
   */
  readonly checkpointIntervalMs?: number | undefined
  /**
   * How long a transaction may stay open. A dead instance's transaction blocks consumers for this long, unless the
   * instance restarts. Default: 20,000, or twice `callTimeoutMs` or `commitIntervalMs` if that is more, up to 900,000.
   */
  readonly transactionTimeoutMs?: number | undefined
  /**
   * The timeout of each promise that a processor returns. If it expires while the event loop is blocked, it is extended
   * once, by at most its own length. Default 10,000. In exactly-once mode it must be below `transactionTimeoutMs`, and
   * the default is at most half of that.
   */
  readonly callTimeoutMs?: number | undefined
  /**
   * The memory budget that all store partitions of the instance share. It covers the entry caches, SQLite's page caches
   * and the writes that have not yet gone to the changelog. Default 64 MiB.
   *
   * A cache starts small and grows as it fills. When the budget is used up, it takes memory from caches that have been
   * idle for 10 seconds, or else from the largest one, so busy partitions end up with equal shares.
   */
  readonly cacheMaxBytes?: number | undefined
  /**
   * How long a task waits for an empty input that has no lag. With -1, it does not even wait for an input with lag, or
   * for a table's upstream tasks. Default 0.
   */
  readonly maxTaskIdleMs?: number | undefined
  /** How long an input must be empty before `SLOWEST_INPUT_TIME` ignores it. By default an input is never ignored. */
  readonly inputIdleMs?: number | undefined
  /** Has no effect, because `SLOWEST_INPUT_TIME` always crosses repartitions. */
  readonly repartitionTimeMarks?: boolean | undefined
  /**
   * Whether a timestamp more than 5 s ahead of the wall clock advances event time, as in Java. Default false, and true
   * in the test driver.
   */
  readonly trustFutureTimestamps?: boolean | undefined
  /** How long a task's files are kept after it has moved to another instance. Default 600,000. */
  readonly stateCleanupDelayMs?: number | undefined
  /**
   * What the group assigns to an instance. The default is a `partition` number across all sub-topologies with the
   * same partition count, which spreads each of them evenly. With `task`, more instances can work, but one of them
   * may get all of a heavy sub-topology. Static members default to `task`.
   */
  readonly assignmentUnit?: 'partition' | 'task' | undefined
  /**
   * The number of standby replicas per task. Setting it, even to 0, also makes tasks move only to instances that have
   * their state, and overrides `assignmentUnit` and `groupInstanceId`. Default: unset.
   */
  readonly numStandbyReplicas?: number | undefined
  /** The maximum lag, in offsets, at which a replica can take over the task. Default 10,000. */
  readonly acceptableRecoveryLag?: number | undefined
  /**
   * The maximum number of extra replicas that the application restores at a time to move tasks or standbys. Tasks that
   * move together count as one. Default 2.
   */
  readonly maxWarmupReplicas?: number | undefined
  /** How long tasks without a caught-up replica wait for their instance to rejoin. Default 30,000. */
  readonly restartGraceMs?: number | undefined
  /**
   * The instance's availability zone. A standby is assigned to a different zone than its active task, if there is one.
   */
  readonly zone?: string | undefined
  /**
   * Makes the instance a static member, so that a restart within the session timeout moves no task. In exactly-once
   * mode it requires the native driver.
   */
  readonly groupInstanceId?: string | undefined
  /** Whether queries see the writes of the open transaction, in exactly-once mode. Default `read_committed`. */
  readonly queryIsolationLevel?: 'read_committed' | 'read_uncommitted' | undefined
  /** `host:port` at which other instances can query this one. */
  readonly applicationServer?: string | undefined
  /**
   * The replication factor of new internal topics. -1 selects the broker's default. Default: the larger of the inputs'
   * replication factor and the broker's default.
   */
  readonly replicationFactor?: number | undefined
  /**
   * Topic settings for new changelog and repartition topics. A store's own settings take precedence. `null` omits a
   * setting from every internal topic, and is allowed for any setting but `cleanup.policy`.
   */
  readonly topicConfig?: Readonly<Record<string, string | null>> | undefined
  /** The changelogs and the topics of global or read-only stores whose rows retention may delete. Default: none. */
  readonly expiringTopics?: readonly string[] | undefined
  /**
   * The topics that may grow to a partition count that is not a multiple, although a key's records from before and after
   * can then reach a store out of order. It covers inputs without stores of their own, and global stores. Default: none.
   */
  readonly unorderedTopics?: readonly string[] | undefined
  /**
   * Where a source without its own `offsetReset` starts in a partition that was never committed: at `earliest`,
   * `latest` or `{ byDurationMs }`. With `none`, it fails. Default `earliest`.
   */
  readonly offsetReset?: OffsetReset | undefined
  /**
   * What to do if a committed offset has expired or is outside the log. `reset` applies `offsetReset`, which can skip
   * or repeat records. Default `fail`.
   */
  readonly lostOffsetPolicy?: 'fail' | 'reset' | undefined
  /** The stores whose incompatible change is intended. Each item confirms one change. Default: none. */
  readonly confirmedStoreChanges?: readonly string[] | undefined
  /** The extractor for sources that have none of their own. Default `TimestampExtractors.failOnInvalid`. */
  readonly timestampExtractor?: TimestampExtractor | undefined
  /** The partitioner for sinks that have none, but not for repartitioning. Default: murmur2 of the key's bytes. */
  readonly partitioner?: StreamPartitioner | undefined
  /** What to do with a source record that cannot be deserialized. Default `fail`. */
  readonly deserializationErrorHandler?: DeserializationErrorHandler | ErrorResponse | 'rollback' | undefined
  /** What to do when a processor or punctuator throws or rejects. Default `fail`. */
  readonly processingErrorHandler?: ProcessingErrorHandler | ErrorResponse | 'rollback' | undefined
  /** What to do with a record that cannot be serialized, or that Kafka rejects. Default `fail`. */
  readonly productionErrorHandler?: ProductionErrorHandler | ErrorResponse | 'rollback' | undefined
  /** An existing topic that gets the source record of each failure that reaches a handler. */
  readonly deadLetterTopic?: string | undefined
  /** Your own settings, for `context.appConfigs()`. */
  readonly custom?: Readonly<Record<string, unknown>> | undefined
}
