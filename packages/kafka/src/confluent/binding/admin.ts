import client from '@confluentinc/kafka-javascript'
import type { NewTopic, PartitionOffset, TopicPartition } from '../../ports/ports.ts'
import type { Connection } from '../connection.ts'
import type { AdminClient, GroupResult, Metadata, PartitionResult, TopicResult } from '../driver.ts'
import { settlesWithin } from '../waiting.ts'
import { callBinding, connectClient, getBindingSettings } from './client.ts'
import { GroupDescriber } from './group-describer.ts'

/** The binding's admin API takes arguments that its declarations reject. */
type UntypedAdmin = Record<string, (...args: unknown[]) => void>

interface TopicDescription {
  readonly name: string
  readonly topicId?: { readonly base64: string }
  readonly partitions?: readonly { readonly replicas: readonly unknown[] }[]
  readonly error?: unknown
}

/** An admin client on the JavaScript binding, which has no calls for settings (1.11.1, its issue 444). */
export class BindingAdmin implements AdminClient {
  private readonly connection: Connection
  private readonly admin: UntypedAdmin
  private readonly groups: GroupDescriber

  private constructor(connection: Connection, admin: UntypedAdmin) {
    this.connection = connection
    this.admin = admin
    this.groups = new GroupDescriber(connection)
  }

  static async create(connection: Connection): Promise<AdminClient> {
    // Setting a token blocks the event loop on a lock that admin calls hold, possibly while they wait for that token
    // (1.11.1, src/admin.cc). So tokens are set between calls, and the first call waits for the first token.
    const firstToken = Promise.withResolvers<void>()
    const settings = getBindingSettings(connection, async (setToken) => {
      while (connection.pendingCalls.size > 0) await Promise.allSettled(connection.pendingCalls)
      firstToken.resolve()
      setToken()
    })
    if (!connection.usesTokens) firstToken.resolve()
    else connection.closeSignal.addEventListener('abort', () => firstToken.resolve())
    try {
      const listeners = { 'event.log': connection.onLog, 'event.stats': connection.onStatistics }
      const admin = client.AdminClient.create(settings, listeners)
      await settlesWithin(firstToken.promise, connection.requestTimeoutMs)
      return new BindingAdmin(connection, admin as unknown as UntypedAdmin)
    } catch (error) {
      // The admin client does not report why its settings are invalid (1.11.1, src/admin.cc). A producer does.
      const producer = await connectClient(connection, () => new client.Producer(getBindingSettings(connection)))
      producer.disconnect()
      throw error
    }
  }

  fetchMetadata(topic: string | undefined, timeout: number): Promise<Metadata> {
    return this.call('getMetadata', { topic: topic ?? '', allTopics: false, timeout })
  }

  listTopics(timeout: number): Promise<string[]> {
    return this.call('listTopics', { timeout })
  }

  async describeTopics(names: readonly string[], timeout: number): Promise<TopicResult[]> {
    const topics = await this.call<TopicDescription[]>('describeTopics', names, { timeout })
    return topics.map(({ name, error, topicId, partitions = [] }) => ({
      name,
      error,
      id: topicId?.base64 ?? '',
      replicaCounts: partitions.map(({ replicas }) => replicas.length),
    }))
  }

  createTopic(
    { name, partitionCount, replicationFactor, config }: Required<NewTopic>,
    timeoutMs: number,
  ): Promise<void> {
    const topic = { topic: name, num_partitions: partitionCount, replication_factor: replicationFactor, config }
    return this.call('createTopic', topic, timeoutMs)
  }

  createPartitions(name: string, partitionCount: number, timeoutMs: number): Promise<void> {
    return this.call('createPartitions', name, partitionCount, timeoutMs)
  }

  deleteTopic(name: string, timeoutMs: number): Promise<void> {
    return this.call('deleteTopic', name, timeoutMs)
  }

  listOffsets(
    partitions: readonly TopicPartition[],
    timestamp: number,
    isolationLevel: number,
    timeout: number,
  ): Promise<PartitionResult[]> {
    const queries = partitions.map(({ topic, partition }) => ({ topic, partition, offset: { timestamp } }))
    return this.call('listOffsets', queries, { timeout, isolationLevel })
  }

  async deleteRecords(offsets: readonly PartitionOffset[], timeout: number): Promise<PartitionResult[]> {
    const options = { timeout, operationTimeout: timeout }
    const results = await this.call<(PartitionResult & { lowWatermark: number })[]>('deleteRecords', offsets, options)
    return results.map((result) => ({ ...result, offset: result.lowWatermark }))
  }

  describeGroup(groupId: string, timeoutMs: number): Promise<GroupResult> {
    return this.groups.describe(groupId, timeoutMs)
  }

  async disconnect(): Promise<void> {
    this.groups.stop()
    this.admin.disconnect!()
  }

  private call<T>(method: string, ...parameters: unknown[]): Promise<T> {
    return this.connection.call(() => callBinding<T>((done) => this.admin[method]!(...parameters, done)))
  }
}
