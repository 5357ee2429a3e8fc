import { randomUUID } from 'node:crypto'
import type { Clock } from '#common'
import { Rules } from '#common'
import type { NewTopic, TopicPartition } from '#kafka'
import { createKafkaError, createUnknownTopicError } from '../errors.ts'
import { Deadlines } from './deadlines.ts'
import { Group } from './group.ts'
import type { PartitionLog } from './partition-log.ts'
import { assignSticky } from './sticky-assignor.ts'
import { Topic } from './topic.ts'
import { TransactionalId } from './transactional-id.ts'

/** The cluster's options, with defaults filled in. */
export interface BrokerSettings {
  readonly clock: Clock
  readonly latencyMs: () => number
  readonly maxPollRecords: number
  readonly writerQueueRecords: number
  readonly offsetsRetentionMs: number
  readonly defaultReplicationFactor: number
}

const MAX_PARTITIONS = 10_000

/** The broker-side state of the simulated cluster. */
export class Broker {
  readonly settings: BrokerSettings
  readonly clock: Clock
  readonly deadlines: Deadlines
  readonly topics = new Map<string, Topic>()
  readonly groups = new Map<string, Group>()
  /** Called whenever a log or a transaction changes. */
  readonly listeners = new Set<() => void>()
  /** The assignor of every group. Tests replace it with librdkafka's. */
  assignPartitions: typeof assignSticky = assignSticky
  private readonly transactionalIds = new Map<string, TransactionalId>()

  constructor(settings: BrokerSettings) {
    this.settings = settings
    this.clock = settings.clock
    this.deadlines = new Deadlines(settings.clock)
  }

  createTopic({ name, partitionCount, replicationFactor = -1, config = {} }: NewTopic): void {
    if (this.topics.has(name)) return
    if (!Rules.name.accepts(name)) {
      throw createKafkaError('fatal', 'A topic\'s name is 1 to 249 letters, digits, ".", "_" and "-".', { topic: name })
    }
    const replicaCount = replicationFactor === -1 ? this.settings.defaultReplicationFactor : replicationFactor
    this.resize(new Topic(name, randomUUID(), replicaCount, config), partitionCount)
  }

  growTopic(name: string, partitionCount: number): void {
    this.resize(this.getTopic(name), partitionCount)
  }

  deleteTopic(name: string): void {
    if (!this.topics.delete(name)) return
    for (const group of this.groups.values()) {
      group.offsets.deleteTopic(name)
      group.onTopicChanged(name)
    }
  }

  deleteRecords(topicPartition: TopicPartition, offset: number): void {
    const log = this.getLog(topicPartition)
    if (!this.getTopic(topicPartition.topic).allowsDeletion) {
      throw createKafkaError(
        'fatal',
        'Records can be deleted only where cleanup.policy includes "delete".',
        topicPartition,
      )
    }
    if (!(offset >= 0 && offset <= log.endOffset)) {
      throw createKafkaError(
        'fatal',
        `offset must be from 0 to the log end offset ${log.endOffset}, not ${offset}.`,
        topicPartition,
      )
    }
    log.deleteBefore(offset)
    this.notifyListeners()
  }

  getTopic(name: string): Topic {
    const topic = this.topics.get(name)
    if (!topic) throw createUnknownTopicError({ topic: name })
    return topic
  }

  getLog({ topic, partition }: TopicPartition): PartitionLog {
    const log = this.getTopic(topic).logs[partition]
    if (!log) throw createUnknownTopicError({ topic, partition })
    return log
  }

  getGroup(id: string): Group {
    if (!this.groups.has(id)) this.groups.set(id, new Group(this))
    return this.groups.get(id)!
  }

  getTransactionalId(id: string): TransactionalId {
    if (!this.transactionalIds.has(id)) this.transactionalIds.set(id, new TransactionalId(this))
    return this.transactionalIds.get(id)!
  }

  notifyListeners(): void {
    for (const listener of this.listeners) listener()
  }

  private resize(topic: Topic, partitionCount: number): void {
    if (!Number.isInteger(partitionCount) || partitionCount < 1 || partitionCount > MAX_PARTITIONS) {
      const message = `A topic must have 1 to ${MAX_PARTITIONS} partitions, not ${partitionCount}.`
      throw createKafkaError('fatal', message, { topic: topic.name })
    }
    if (partitionCount <= topic.logs.length) return
    topic.growTo(partitionCount)
    this.topics.set(topic.name, topic)
    for (const group of this.groups.values()) group.onTopicChanged(topic.name)
    this.notifyListeners()
  }
}
