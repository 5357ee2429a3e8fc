import type { ConsumerRecord } from '#common'
import { type Clock, partitionForKey, sleep, systemClock } from '#common'
import type { CommittedOffset, GroupInfo } from '#kafka'
import { TestkitError } from '../errors.ts'
import { createWaitTimeoutError, DEFAULT_WAIT_TIMEOUT_MS, ManualClock, type WaitOptions } from '../manual-clock.ts'
import { Broker } from './broker/broker.ts'
import { type ClusterConnection, createConnection } from './connection.ts'
import { decodeRecord, encodeRecord, type ProducedRecord, type ProduceOptions, type ReadOptions } from './records.ts'

/** The settings of an in-process cluster. */
export interface ClusterOptions {
  /** The cluster's clock. Pass the same clock to the instances. Default: the system clock. */
  readonly clock?: Clock | undefined
  /** How long each request takes. If it is a function, it is called for each request. Default 0. */
  readonly latencyMs?: number | (() => number) | undefined
  /** The maximum number of records that a poll returns for one partition. Default 500. */
  readonly maxPollRecords?: number | undefined
  /** How many records a writer's queue holds. Default 100,000. */
  readonly writerQueueRecords?: number | undefined
  /** How long unused group offsets are kept. Default 7 days. */
  readonly offsetsRetentionMs?: number | undefined
  /** The broker's `default.replication.factor`. Default 1. */
  readonly defaultReplicationFactor?: number | undefined
}

/** The settings of a new topic. */
export interface TopicOptions {
  /** The number of partitions. Default 1. */
  readonly partitions?: number | undefined
  /** The number of replicas that the topic reports. Default: the cluster's `defaultReplicationFactor`. */
  readonly replicationFactor?: number | undefined
  /**
   * Kafka topic settings. The cluster honours `cleanup.policy`, `delete.retention.ms`, `min.compaction.lag.ms` and
   * `max.message.bytes`.
   */
  readonly config?: Readonly<Record<string, string>> | undefined
}

const WEEK_MS = 7 * 86_400_000
const CHECK_INTERVAL_MS = 5

function checkPositiveInteger(name: string, value: number): number {
  if (Number.isSafeInteger(value) && value > 0) return value
  throw new TestkitError('INVALID_ARGUMENT', `${name} must be a positive integer, not ${value}.`)
}

/**
 * A simulated Kafka cluster that runs in the test's process, for testing whole applications. It supports partitions,
 * consumer groups, transactions and compaction, and lets you inject faults. With a `ManualClock`, every run is
 * deterministic.
 *
 * @example
 * ```ts
 * import { KafkaStreams, type Topology } from 'millrace'
 * import { Serdes } from 'millrace/serdes'
 * import { InProcessCluster, ManualClock } from 'millrace/testkit'
 *
 * declare const topology: Topology
 * declare const stateDir: string
 *
 * const clock = new ManualClock()
 * const cluster = new InProcessCluster({ clock })
 * cluster.createTopic('payments', { partitions: 4 })
 * cluster.createTopic('totals', { partitions: 4 })
 * const streams = new KafkaStreams(topology, { applicationId: 'payments', stateDir, clock, ports: cluster.connect() })
 * await clock.run(streams.start())
 * cluster.produce('payments', [{ key: 'ann', value: 5 }], { valueSerializer: Serdes.long })
 * await cluster.waitUntilCaughtUp('payments', ['payments'])
 * await clock.run(streams.close())
 * const totals = cluster.read('totals', { valueDeserializer: Serdes.long })
 * ```
 */
export class InProcessCluster {
  private readonly broker: Broker

  constructor(options: ClusterOptions = {}) {
    const { clock = systemClock, latencyMs = 0 } = options
    this.broker = new Broker({
      clock,
      latencyMs: typeof latencyMs === 'function' ? latencyMs : (): number => latencyMs,
      maxPollRecords: checkPositiveInteger('maxPollRecords', options.maxPollRecords ?? 500),
      writerQueueRecords: checkPositiveInteger('writerQueueRecords', options.writerQueueRecords ?? 100_000),
      offsetsRetentionMs: checkPositiveInteger('offsetsRetentionMs', options.offsetsRetentionMs ?? WEEK_MS),
      defaultReplicationFactor: checkPositiveInteger('defaultReplicationFactor', options.defaultReplicationFactor ?? 1),
    })
  }

  /** Returns the `ports` for one instance. Call it again for each instance and for each restart. */
  connect(): ClusterConnection {
    return createConnection(this.broker)
  }

  /**
   * Creates a topic, with up to 10,000 partitions. The cluster never creates a topic automatically.
   *
   * @throws TestkitError `INVALID_ARGUMENT` if the topic already exists.
   */
  createTopic(name: string, { partitions = 1, replicationFactor, config }: TopicOptions = {}): void {
    if (this.broker.topics.has(name)) {
      throw new TestkitError('INVALID_ARGUMENT', 'The topic already exists.', { topic: name })
    }
    this.broker.createTopic({ name, partitionCount: partitions, replicationFactor, config })
  }

  /** Changes the given settings of a topic. Null restores a setting's default. */
  alterTopicConfig(name: string, changes: Readonly<Record<string, string | null>>): void {
    this.broker.getTopic(name).alterConfig(changes)
  }

  /** Increases a topic's partition count to `partitions`. */
  growTopic(name: string, partitions: number): void {
    this.broker.growTopic(name, partitions)
  }

  /** Deletes a topic, and the offsets that groups have committed for it. */
  deleteTopic(name: string): void {
    this.broker.deleteTopic(name)
  }

  /** Returns every topic by name, including those that applications have created. */
  topics(): Map<string, { readonly partitions: number; readonly config: Readonly<Record<string, string>> }> {
    const topics = [...this.broker.topics.values()]
    return new Map(topics.map(({ name, logs, config }) => [name, { partitions: logs.length, config: { ...config } }]))
  }

  /** Appends records immediately, outside any transaction. If one record is rejected, none is written. */
  produce<K = string | Uint8Array, V = string | Uint8Array>(
    topic: string,
    records: Iterable<ProducedRecord<NoInfer<K>, NoInfer<V>>>,
    options: ProduceOptions<K, V> = {},
  ): void {
    const target = this.broker.getTopic(topic)
    const partitionedRecords = Array.from(records, (inputRecord) => {
      const record = encodeRecord(topic, inputRecord, options, this.broker.clock.now())
      const { key } = record
      const partition =
        inputRecord.partition ?? (key ? partitionForKey(key, target.logs.length) : target.selectRoundRobinPartition())
      const rejection = target.validateRecord(partition, record)
      if (rejection) throw rejection
      return { record, partition }
    })
    for (const { record, partition } of partitionedRecords) target.logs[partition]!.append(record)
    this.broker.notifyListeners()
  }

  /** Returns the records that a `read_committed` consumer would see now, from the start of the topic. */
  read<K = Buffer, V = Buffer>(topic: string, options: ReadOptions<K, V> = {}): ConsumerRecord<K | null, V | null>[] {
    this.broker.deadlines.fireOverdue()
    const partitions =
      options.partition === undefined ? [...this.broker.getTopic(topic).logs.keys()] : [options.partition]
    return partitions.flatMap((partition) => {
      const topicPartition = { topic, partition }
      const { records } = this.broker.getLog(topicPartition).read(0, Number.POSITIVE_INFINITY)
      return records.map((record) => decodeRecord(topicPartition, record, options))
    })
  }

  /**
   * Runs the log cleaner once, on one compacted topic or on all of them. The cluster never compacts by itself. The
   * cleaner stops at the first record whose timestamp is within `min.compaction.lag.ms`. It removes a tombstone
   * `delete.retention.ms` after the first run that saw it.
   */
  compact(topic?: string): void {
    if (topic !== undefined && !this.broker.getTopic(topic).compacted) {
      throw new TestkitError('INVALID_ARGUMENT', 'The topic\'s cleanup.policy does not include "compact".', { topic })
    }
    for (const candidateTopic of this.broker.topics.values()) {
      if (candidateTopic.compacted && (topic ?? candidateTopic.name) === candidateTopic.name)
        candidateTopic.compact(this.broker.clock.now())
    }
  }

  /** Deletes a partition's records below an offset, as retention would. */
  deleteRecords(topic: string, partition: number, beforeOffset: number): void {
    this.broker.deleteRecords({ topic, partition }, beforeOffset)
  }

  /** Removes a partition's records from an offset on, as an unclean leader election would. */
  truncateLog(topic: string, partition: number, endOffset: number): void {
    this.broker.getLog({ topic, partition }).truncate(endOffset)
    this.broker.notifyListeners()
  }

  /** Returns the members of a group and their partitions. An application's group is named after its `applicationId`. */
  describeGroup(groupId: string): GroupInfo {
    this.broker.deadlines.fireOverdue()
    return this.broker.getGroup(groupId).describe()
  }

  /**
   * Simulates an application that uses the group under another protocol, such as Java's `streams`. Pass undefined to
   * stop it. It affects only the group's description.
   */
  setGroupProtocol(groupId: string, otherProtocol: string | undefined): void {
    this.broker.getGroup(groupId).otherProtocol = otherProtocol
  }

  /** Returns the offsets that a group has committed. */
  committedOffsets(groupId: string): CommittedOffset[] {
    const group = this.broker.getGroup(groupId)
    group.expireOffsets()
    return group.offsets.getAll()
  }

  /**
   * Returns whether the application has committed past every record of `topics` and of its own `-repartition` topics.
   * List other internal topics, such as those of a foreign-key join, in `topics`.
   */
  isCaughtUp(applicationId: string, topics: readonly string[]): boolean {
    const { offsets } = this.broker.getGroup(applicationId)
    return [...topics, ...this.getRepartitionTopics(applicationId)].every((topic) =>
      this.broker.getTopic(topic).logs.every((log, partition) => {
        const { records, position } = log.read(offsets.get({ topic, partition })?.offset ?? 0, 1)
        return records.length === 0 && position >= log.endOffset
      }),
    )
  }

  /** Waits until `isCaughtUp` returns true. */
  waitUntilCaughtUp(applicationId: string, topics: readonly string[], options?: WaitOptions): Promise<void> {
    return this.waitUntil(() => this.isCaughtUp(applicationId, topics), options)
  }

  /** Waits until the condition is true. With a `ManualClock`, it advances the clock while it waits. */
  async waitUntil(condition: () => boolean, { timeoutMs = DEFAULT_WAIT_TIMEOUT_MS }: WaitOptions = {}): Promise<void> {
    const { clock, deadlines } = this.broker
    deadlines.retain()
    try {
      if (clock instanceof ManualClock) return await clock.runUntil(condition, { timeoutMs })
      for (const endMs = clock.now() + timeoutMs; !condition(); await sleep(clock, CHECK_INTERVAL_MS)) {
        if (clock.now() >= endMs) throw createWaitTimeoutError(timeoutMs)
      }
    } finally {
      deadlines.release()
    }
  }

  private getRepartitionTopics(applicationId: string): string[] {
    // The id of another application may start with this one's.
    const otherApplicationIds = [...this.broker.groups.keys()].filter((id) => id.startsWith(`${applicationId}-`))
    return [...this.broker.topics.keys()].filter(
      (name) =>
        name.startsWith(`${applicationId}-`) &&
        name.endsWith('-repartition') &&
        !otherApplicationIds.some((id) => name.slice(0, -'-repartition'.length).startsWith(`${id}-`)),
    )
  }
}
