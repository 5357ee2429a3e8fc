import type { ErrorPlace } from '#common'
import { SerialQueue } from '#common'
import type { ClientSettings } from '../ports/connection-config.ts'
import {
  type Admin,
  type CommittedOffset,
  type GroupInfo,
  type NewTopic,
  type PartitionOffset,
  partitionKey,
  type TopicInfo,
  type TopicPartition,
} from '../ports/ports.ts'
import { Connection, type ConnectionOptions } from './connection.ts'
import type { AdminClient, ConfigResult, PartitionResult } from './driver.ts'
import {
  CODES,
  createClosedError,
  createTimeoutError,
  getErrorCode,
  isTransient,
  isUnknownTopic,
  translateClientError,
} from './errors.ts'

const EARLIEST = -2
const LATEST = -1
const NO_OFFSET_FOR_TIMESTAMP = -1
const ISOLATION_LEVELS = { uncommitted: 0, committed: 1 } as const
/** The client waits for an unavailable leader until the attempt times out, even after a new leader is elected. */
const FAILOVER_ATTEMPT_MS = 500
/** The maximum delay until a new topic's metadata has reached every broker. */
const PROPAGATION_MS = 3000
const REBALANCING_STATES: readonly number[] = [1, 2]
const DEAD_STATE = 4
/** A failed attempt to describe a group replaces its client, and the next one has to connect again. */
const MIN_GROUP_ATTEMPT_MS = 3000
const KAFKA_INTERNAL_TOPICS = new Set(['__consumer_offsets', '__transaction_state', '__share_group_state'])

/** The Admin port on Confluent's client. */
export class ConfluentAdmin implements Admin {
  declare describeTopicConfigs?: NonNullable<Admin['describeTopicConfigs']>
  declare alterTopicConfig?: NonNullable<Admin['alterTopicConfig']>
  declare defaultReplicationFactor?: NonNullable<Admin['defaultReplicationFactor']>
  declare lastCommittedOffsets?: NonNullable<Admin['lastCommittedOffsets']>
  private readonly connection: Connection
  private client: AdminClient
  /** The client serves one call at a time, and is replaced only between calls. */
  private readonly requests = new SerialQueue()
  /** The creation time of each topic that this client created. */
  private readonly createdAtMs = new Map<string, number>()

  private constructor(connection: Connection, client: AdminClient) {
    this.connection = connection
    this.client = client
    if (client.listGroupOffsets)
      this.lastCommittedOffsets = (groupId, partitions) => this.fetchGroupOffsets(groupId, partitions)
    if (!client.configs) return
    this.describeTopicConfigs = (names) => this.fetchTopicConfigs(names)
    this.alterTopicConfig = (name, changes) => this.applyTopicConfig(name, changes)
    this.defaultReplicationFactor = () => this.fetchDefaultReplicationFactor()
  }

  static async open(settings: ClientSettings, options: ConnectionOptions): Promise<Admin> {
    const connection = new Connection(settings, options)
    let admin: ConfluentAdmin | undefined
    try {
      await connection.open(async (timeoutMs) => {
        admin ??= new ConfluentAdmin(connection, await connection.driver.createAdmin(connection))
        await admin.fetchBrokers(timeoutMs)
      })
      return admin!
    } catch (error) {
      await admin?.close()
      throw error
    }
  }

  listTopics(): Promise<string[]> {
    return this.request('list the topics', {}, async (timeoutMs) => {
      const names = await this.call((client) => client.listTopics(timeoutMs))
      return names.filter((name) => !KAFKA_INTERNAL_TOPICS.has(name))
    })
  }

  async describeTopics(names: readonly string[]): Promise<Map<string, TopicInfo>> {
    if (names.length === 0) return new Map()
    return this.request('describe topics', {}, (timeoutMs) => this.describeOnce([...new Set(names)], timeoutMs))
  }

  async createTopic({ name, partitionCount, replicationFactor = -1, config = {} }: NewTopic): Promise<void> {
    const topic = { name, partitionCount, replicationFactor, config }
    // A ZooKeeper cluster also returns TOPIC_ALREADY_EXISTS for a topic that is being deleted, so verify and retry.
    await this.request('create a topic', { topic: name }, async (timeoutMs) => {
      await this.call((client) => client.createTopic(topic, timeoutMs)).catch((error) => {
        if (getErrorCode(error) !== CODES.ERR_TOPIC_ALREADY_EXISTS) throw error
      })
      if (!(await this.describeOnce([name], timeoutMs)).has(name)) throw createTimeoutError()
    })
    this.createdAtMs.set(name, performance.now())
  }

  async growTopic(name: string, partitionCount: number): Promise<void> {
    await this.alterTopic('add partitions', name, CODES.ERR_INVALID_PARTITIONS, (client, timeoutMs) =>
      client.createPartitions(name, partitionCount, timeoutMs),
    )
    await this.waitForTopic(name, (info) => info !== undefined && info.partitionCount >= partitionCount)
  }

  async deleteTopic(name: string): Promise<void> {
    this.createdAtMs.delete(name)
    const existingTopic = (await this.describeTopics([name])).get(name)
    if (existingTopic === undefined) return
    await this.alterTopic('delete a topic', name, CODES.ERR_UNKNOWN_TOPIC_OR_PART, (client, timeoutMs) =>
      client.deleteTopic(name, timeoutMs),
    )
    await this.waitForTopic(name, (info) => info?.id !== existingTopic.id)
  }

  startOffsets(partitions: readonly TopicPartition[]): Promise<number[]> {
    return this.listOffsets(partitions, EARLIEST, 'uncommitted')
  }

  endOffsets(
    partitions: readonly TopicPartition[],
    isolation: keyof typeof ISOLATION_LEVELS = 'uncommitted',
  ): Promise<number[]> {
    return this.listOffsets(partitions, LATEST, isolation)
  }

  async offsetsForTimes(queries: readonly (TopicPartition & { timestamp: number })[]): Promise<(number | undefined)[]> {
    // One request can name a partition only once, so each timestamp gets its own.
    const offsets = new Array<number | undefined>(queries.length)
    for (const timestamp of new Set(queries.map((query) => query.timestamp))) {
      const indexes = queries.flatMap((query, index) => (query.timestamp === timestamp ? [index] : []))
      const matchingQueries = indexes.map((index) => queries[index]!)
      // Negative timestamps have special meanings.
      const matchingOffsets = await this.listOffsets(matchingQueries, Math.max(0, timestamp), 'uncommitted')
      for (const [resultIndex, index] of indexes.entries())
        offsets[index] = matchingOffsets[resultIndex]! < 0 ? undefined : matchingOffsets[resultIndex]
    }
    return offsets
  }

  async deleteRecords(offsets: readonly PartitionOffset[]): Promise<void> {
    if (offsets.length === 0) return
    const hasValidResult = ({ offset }: PartitionResult): boolean => offset >= 0
    await this.requestFromLeaders('delete records', offsets, hasValidResult, (client, timeoutMs) =>
      client.deleteRecords(offsets, timeoutMs),
    )
  }

  describeGroup(groupId: string): Promise<GroupInfo> {
    return this.request(`describe the group "${groupId}"`, {}, async (timeoutMs) => {
      // During an outage this fails first, which costs less than a failure of the next call.
      await this.fetchBrokers(timeoutMs)
      const attemptMs = Math.max(timeoutMs, MIN_GROUP_ATTEMPT_MS)
      const { state, members, otherProtocol } = await this.client.describeGroup(groupId, attemptMs)
      return {
        stable: !REBALANCING_STATES.includes(state),
        members: members.map(({ memberId, clientId, host, instanceId, partitions }) => ({
          memberId,
          clientId,
          host: host.replace(/^\//, ''),
          instanceId: instanceId || undefined,
          partitions: partitions.map(({ topic, partition }) => ({ topic, partition })),
        })),
        ...(otherProtocol !== undefined && { otherProtocol }),
        ...(state === DEAD_STATE && { isNotFound: true }),
      }
    })
  }

  close(): Promise<void> {
    return this.connection.close(() => this.client.disconnect())
  }

  private async fetchBrokers(timeoutMs: number): Promise<readonly { readonly id: number }[]> {
    return (await this.call((client) => client.fetchMetadata(undefined, timeoutMs))).brokers
  }

  private async fetchTopicConfigs(names: readonly string[]): Promise<Map<string, ConfigResult['config']>> {
    if (names.length === 0) return new Map()
    const action = 'read the settings of a topic'
    return this.request(action, {}, async (timeoutMs) => {
      const results = await this.call(({ configs }) =>
        configs!.describeConfigs('topic', [...new Set(names)], timeoutMs),
      )
      return new Map(this.filterExisting(action, results).map(({ name, config }) => [name, config]))
    })
  }

  private async applyTopicConfig(name: string, changes: Readonly<Record<string, string | null>>): Promise<void> {
    await this.request('change the settings of a topic', { topic: name }, (timeoutMs) =>
      this.call(({ configs }) => configs!.alterTopicConfig(name, changes, timeoutMs)),
    )
  }

  private fetchDefaultReplicationFactor(): Promise<number | undefined> {
    return this.request("read a broker's settings", {}, async (timeoutMs) => {
      const [broker] = await this.fetchBrokers(timeoutMs)
      if (!broker) throw createTimeoutError()
      const [result] = await this.call(({ configs }) =>
        configs!.describeConfigs('broker', [String(broker.id)], timeoutMs),
      )
      if (isTransient(result?.error)) throw result!.error
      return Number(result?.config['default.replication.factor']) || undefined
    })
  }

  private async describeOnce(names: string[], timeoutMs: number): Promise<Map<string, TopicInfo>> {
    const results = await this.call((client) => client.describeTopics(names, timeoutMs))
    const topics = new Map<string, TopicInfo>()
    for (const { name, id, replicaCounts } of this.filterExisting('describe a topic', results)) {
      const replicationFactor = replicaCounts.reduce((a, b) => Math.min(a, b), replicaCounts[0] ?? 0) || undefined
      topics.set(name, { name, partitionCount: replicaCounts.length, id, replicationFactor })
    }
    return topics
  }

  /** Returns the results of the topics that exist, and throws the error of any other result. */
  private filterExisting<T extends { readonly name: string; readonly error?: unknown }>(
    action: string,
    results: T[],
  ): T[] {
    return results.filter(({ name, error }) => {
      if (!error) return true
      if (isTransient(error)) throw error
      if (isUnknownTopic(error) && this.isRecentlyCreated(name)) throw createTimeoutError()
      if (isUnknownTopic(error) || getErrorCode(error) === CODES.ERR_TOPIC_EXCEPTION) return false
      throw translateClientError(error, action, { topic: name })
    })
  }

  private isRecentlyCreated(topic: string): boolean {
    const ageMs = performance.now() - (this.createdAtMs.get(topic) ?? Number.NEGATIVE_INFINITY)
    return ageMs < Math.min(PROPAGATION_MS, this.connection.requestTimeoutMs / 2)
  }

  /** Waits until `isChanged` is true. The controller responds before a change has propagated to the brokers. */
  private waitForTopic(name: string, isChanged: (info: TopicInfo | undefined) => boolean): Promise<void> {
    return this.request('see the change of a topic', { topic: name }, async (timeoutMs) => {
      if (!isChanged((await this.describeOnce([name], timeoutMs)).get(name))) throw createTimeoutError()
    })
  }

  /** `alreadyAppliedCode` is the error code for a change that was already applied, e.g. by a timed-out attempt. */
  private alterTopic(
    action: string,
    topic: string,
    alreadyAppliedCode: number,
    start: (client: AdminClient, timeoutMs: number) => Promise<void>,
  ): Promise<void> {
    return this.request(action, { topic }, async (timeoutMs) => {
      try {
        await this.call((client) => start(client, timeoutMs))
      } catch (error) {
        if (getErrorCode(error) !== alreadyAppliedCode) throw error
      }
    })
  }

  private async listOffsets(
    partitions: readonly TopicPartition[],
    timestamp: number,
    isolation: keyof typeof ISOLATION_LEVELS,
  ): Promise<number[]> {
    if (partitions.length === 0) return []
    const distinctPartitions = new Map(partitions.map((partition) => [partitionKey(partition), partition]))
    const queries = [...distinctPartitions.values()]
    const hasValidResult = ({ offset }: PartitionResult): boolean =>
      offset >= 0 || (timestamp >= 0 && offset === NO_OFFSET_FOR_TIMESTAMP)
    const isolationLevel = ISOLATION_LEVELS[isolation]
    const results = await this.requestFromLeaders('look up offsets', queries, hasValidResult, (client, timeoutMs) =>
      client.listOffsets(queries, timestamp, isolationLevel, timeoutMs),
    )
    const offsets = new Map(results.map((result) => [partitionKey(result), result.offset]))
    return partitions.map((partition) => offsets.get(partitionKey(partition))!)
  }

  /** Sends a request to the leaders of `partitions`, and returns one result per partition. */
  private requestFromLeaders(
    action: string,
    partitions: readonly TopicPartition[],
    hasValidResult: (result: PartitionResult) => boolean,
    start: (client: AdminClient, timeoutMs: number) => Promise<PartitionResult[]>,
  ): Promise<PartitionResult[]> {
    let isRetry = false
    const attempt = async (timeoutMs: number): Promise<PartitionResult[]> => {
      let failedResult: PartitionResult | undefined
      try {
        if (isRetry) await this.refreshLeaders(partitions, timeoutMs)
        isRetry = true
        const results = await this.call((client) => start(client, timeoutMs))
        failedResult = results.find((result) => result.error)
        if (failedResult) throw failedResult.error
        // When the request to a leader fails, the client reports no error, and leaves a placeholder for the offset.
        if (results.length !== partitions.length || !results.every(hasValidResult)) throw createTimeoutError()
        return results
      } catch (error) {
        if (isTransient(error)) throw error
        if (!isUnknownTopic(error))
          throw translateClientError(error, action, { topic: failedResult?.topic, partition: failedResult?.partition })
        await this.requireExisting(action, partitions, timeoutMs)
        throw createTimeoutError()
      }
    }
    const getMaxAttemptMs = (): number =>
      this.connection.hasLostBroker ? FAILOVER_ATTEMPT_MS : Number.POSITIVE_INFINITY
    return this.request(action, {}, attempt, getMaxAttemptMs)
  }

  /** Refreshes metadata, because the client keeps using its cached leaders even after NOT_LEADER errors. */
  private async refreshLeaders(partitions: readonly TopicPartition[], timeoutMs: number): Promise<void> {
    for (const topic of new Set(partitions.map((partition) => partition.topic))) {
      await this.call((client) => client.fetchMetadata(topic, timeoutMs))
    }
  }

  /** Throws if a partition does not exist, as opposed to having metadata that has not propagated yet. */
  private async requireExisting(
    action: string,
    partitions: readonly TopicPartition[],
    timeoutMs: number,
  ): Promise<void> {
    const topics = await this.describeOnce([...new Set(partitions.map(({ topic }) => topic))], timeoutMs)
    const missing = partitions.find(({ topic, partition }) => partition >= (topics.get(topic)?.partitionCount ?? 0))
    if (missing) {
      const cause = Object.assign(new Error('Unknown topic or partition'), { code: CODES.ERR_UNKNOWN_TOPIC_OR_PART })
      throw translateClientError(cause, action, { topic: missing.topic, partition: missing.partition })
    }
  }

  private async fetchGroupOffsets(
    groupId: string,
    partitions: readonly TopicPartition[],
  ): Promise<(CommittedOffset | undefined)[]> {
    if (partitions.length === 0) return []
    const results = await this.request(`read the offsets of the group "${groupId}"`, {}, async (timeoutMs) => {
      const attemptMs = Math.max(timeoutMs, MIN_GROUP_ATTEMPT_MS)
      // This bypasses the queue, so that an unavailable coordinator does not delay other requests.
      const offsets = await this.client.listGroupOffsets!(groupId, partitions, attemptMs)
      for (const { error } of offsets) if (error) throw error
      return new Map(offsets.map((result) => [partitionKey(result), result]))
    })
    return partitions.map(({ topic, partition }) => {
      const { offset = -1, metadata } = results.get(partitionKey({ topic, partition })) ?? {}
      return offset < 0 ? undefined : { topic, partition, offset, ...(metadata && { metadata }) }
    })
  }

  private async request<T>(
    action: string,
    location: ErrorPlace,
    attempt: (timeoutMs: number) => Promise<T>,
    getMaxAttemptMs?: () => number,
  ): Promise<T> {
    try {
      return await this.connection.retry(attempt, isTransient, getMaxAttemptMs)
    } catch (error) {
      throw this.connection.toKafkaError(error, action, location)
    }
  }

  private call<T>(start: (client: AdminClient) => Promise<T>): Promise<T> {
    return this.requests.run(async () => {
      if (this.connection.hasNoBrokers && !this.connection.isClosed) await this.replaceClient()
      if (this.connection.isClosed) throw createClosedError()
      return start(this.client)
    })
  }

  private async replaceClient(): Promise<void> {
    const next = await this.connection.driver.createAdmin(this.connection)
    if (this.connection.isClosed) return next.disconnect()
    const previous = this.client
    this.client = next
    await previous.disconnect()
    this.connection.onNewClient()
  }
}
