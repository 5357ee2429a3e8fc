import type { GroupMember, NewTopic, PartitionOffset, TopicPartition } from '../../ports/ports.ts'
import type { Connection } from '../connection.ts'
import type {
  AdminClient,
  ConfigClient,
  ConfigResult,
  GroupResult,
  Metadata,
  PartitionResult,
  TopicResult,
} from '../driver.ts'
import { CODES, createClosedError } from '../errors.ts'
import type { AdminRequest } from './admin-requests.ts'
import type { Functions, NativeFunction } from './functions.ts'
import { createErrorBuffer, decodeCString, type Librdkafka } from './librdkafka.ts'
import { ReplaceableClient } from './replaceable-client.ts'
import { createPartitionList, readPartition, readPartitionList } from './structs.ts'

const RESOURCE_TYPES = { topic: 2, broker: 4 } as const
const CONFIG_OPERATIONS = { set: 0, delete: 1 } as const
const STABLE_STATE = 3
/** librdkafka reports the protocol type of a group only in this error message. */
const OTHER_PROTOCOL_ERROR = /is not a consumer group \((.*)\)\.$/

/** An admin client on librdkafka's C API. */
export class NativeAdmin implements AdminClient, ConfigClient {
  readonly configs: ConfigClient = this
  private readonly library: Librdkafka
  private readonly c: Functions
  private readonly connection: Connection
  private readonly sharedClient: ReplaceableClient
  /** The clients that fetch committed offsets, by group id. */
  private readonly groupClients = new Map<string, ReplaceableClient>()
  private isDisconnected = false

  private constructor(library: Librdkafka, connection: Connection) {
    this.library = library
    this.c = library.c
    this.connection = connection
    this.sharedClient = new ReplaceableClient(library, connection, { type: 'producer' })
  }

  static async create(library: Librdkafka, connection: Connection): Promise<AdminClient> {
    const admin = new NativeAdmin(library, connection)
    await admin.sharedClient.getRequests()
    return admin
  }

  async fetchMetadata(topic: string | undefined, timeoutMs: number, allTopics = false): Promise<Metadata> {
    const pendingRequests = this.sharedClient.getRequests()
    const { client } = await pendingRequests
    return this.connection.call(() => {
      if (!this.sharedClient.isCurrent(pendingRequests)) throw this.library.createError(CODES.ERR__DESTROY)
      return client.fetchMetadata(topic, timeoutMs, allTopics)
    })
  }

  async listTopics(timeoutMs: number): Promise<string[]> {
    return (await this.fetchMetadata(undefined, timeoutMs, true)).topics.map(({ name }) => name)
  }

  describeTopics(names: readonly string[], timeoutMs: number): Promise<TopicResult[]> {
    const { library, c } = this
    return this.run({
      timeoutMs,
      send({ client, options, queue }) {
        using topics = library.own(c.topicCollectionNew(names, names.length), c.topicCollectionDestroy)
        c.describeTopics(client, topics.address, options, queue)
      },
      decode: (event) =>
        library.readPointers(c.describeTopicsResults, event).map((topic) => ({
          name: c.descriptionName(topic),
          error: library.copyError(c.descriptionError(topic)),
          id: c.uuidText(c.descriptionId(topic)),
          replicaCounts: library
            .readPointers(c.descriptionPartitions, topic)
            .map((partition) => library.readPointers(c.partitionReplicas, partition).length),
        })),
    })
  }

  async createTopic(topic: Required<NewTopic>, timeoutMs: number): Promise<void> {
    const { library, c } = this
    const errorBuffer = createErrorBuffer()
    using newTopic = library.own(
      c.newTopicNew(topic.name, topic.partitionCount, topic.replicationFactor, errorBuffer, errorBuffer.length),
      c.newTopicDestroy,
    )
    if (newTopic.address === 0) throw library.createError(CODES.ERR__INVALID_ARG, decodeCString(errorBuffer))
    for (const [name, value] of Object.entries(topic.config!)) {
      library.checkCode(c.newTopicSetConfig(newTopic.address, name, String(value)))
    }
    await this.alterTopic(c.createTopics, c.createTopicsResults, newTopic.address, timeoutMs)
  }

  async createPartitions(name: string, partitionCount: number, timeoutMs: number): Promise<void> {
    const { library, c } = this
    const errorBuffer = createErrorBuffer()
    using partitions = library.own(
      c.newPartitionsNew(name, partitionCount, errorBuffer, errorBuffer.length),
      c.newPartitionsDestroy,
    )
    if (partitions.address === 0) throw library.createError(CODES.ERR__INVALID_ARG, decodeCString(errorBuffer))
    await this.alterTopic(c.createPartitions, c.createPartitionsResults, partitions.address, timeoutMs)
  }

  async deleteTopic(name: string, timeoutMs: number): Promise<void> {
    const { library, c } = this
    using topic = library.own(c.deleteTopicNew(name), c.deleteTopicDestroy)
    await this.alterTopic(c.deleteTopics, c.deleteTopicsResults, topic.address, timeoutMs)
  }

  listOffsets(
    partitions: readonly TopicPartition[],
    timestamp: number,
    isolationLevel: number,
    timeoutMs: number,
  ): Promise<PartitionResult[]> {
    const { library, c } = this
    const queries = partitions.map(({ topic, partition }) => ({ topic, partition, offset: timestamp }))
    return this.run({
      timeoutMs,
      send({ client, options, queue }) {
        library.checkError(c.setIsolationLevel(options, isolationLevel))
        using list = createPartitionList(library, queries)
        c.listOffsets(client, list.address, options, queue)
      },
      decode: (event) =>
        library
          .readPointers(c.listOffsetsResults, event)
          .map((result) => readPartition(library, c.listOffsetsPartition(result))),
    })
  }

  deleteRecords(offsets: readonly PartitionOffset[], timeoutMs: number): Promise<PartitionResult[]> {
    const { library, c } = this
    return this.run({
      timeoutMs,
      send({ client, options, queue }) {
        using list = createPartitionList(library, offsets)
        using records = library.own(c.deleteRecordsNew(list.address), c.deleteRecordsDestroy)
        c.deleteRecords(client, [records.address], 1, options, queue)
      },
      decode: (event) => readPartitionList(library, c.deleteRecordsResults(event)),
    })
  }

  describeConfigs(type: 'topic' | 'broker', names: readonly string[], timeoutMs: number): Promise<ConfigResult[]> {
    const { library, c } = this
    return this.run({
      timeoutMs,
      send: ({ client, options, queue }) => {
        using stack = new DisposableStack()
        const resources = names.map((name) => stack.use(this.createResource(type, name)).address)
        c.describeConfigs(client, resources, resources.length, options, queue)
      },
      decode: (event) => library.readPointers(c.describeConfigsResults, event).map((result) => this.readConfig(result)),
    })
  }

  async alterTopicConfig(
    name: string,
    changes: Readonly<Record<string, string | null>>,
    timeoutMs: number,
  ): Promise<void> {
    const { library, c } = this
    using resource = this.createResource('topic', name)
    for (const [setting, value] of Object.entries(changes)) {
      const operation = CONFIG_OPERATIONS[value === null ? 'delete' : 'set']
      library.checkError(c.resourceAddChange(resource.address, setting, operation, value))
    }
    const results = await this.run({
      timeoutMs,
      send: ({ client, options, queue }) => c.alterConfigs(client, [resource.address], 1, options, queue),
      decode: (event) => library.readPointers(c.alterConfigsResults, event).map((result) => this.readConfig(result)),
    })
    for (const { error } of results) if (error) throw error
  }

  describeGroup(groupId: string, timeoutMs: number): Promise<GroupResult> {
    const { library, c } = this
    return this.sharedClient.runOnCoordinator({
      timeoutMs,
      send: ({ client, options, queue }) => c.describeGroups(client, [groupId], 1, options, queue),
      decode: (event) => this.readGroup(library.readPointers(c.describeGroupsResults, event)[0]!),
    })
  }

  async listGroupOffsets(
    groupId: string,
    partitions: readonly TopicPartition[],
    timeoutMs: number,
  ): Promise<PartitionResult[]> {
    const { library, c } = this
    return this.getGroupClient(groupId).runOnCoordinator({
      timeoutMs,
      send({ client, options, queue }) {
        using list = createPartitionList(
          library,
          partitions.map(({ topic, partition }) => ({ topic, partition })),
        )
        using request = library.own(c.groupOffsetsNew(groupId, list.address), c.groupOffsetsDestroy)
        c.listGroupOffsets(client, [request.address], 1, options, queue)
      },
      decode(event) {
        const [group] = library.readPointers(c.listGroupOffsetsResults, event)
        const error = library.copyError(c.groupResultError(group))
        if (error) throw error
        return readPartitionList(library, c.groupResultPartitions(group))
      },
    })
  }

  async disconnect(): Promise<void> {
    this.isDisconnected = true
    await Promise.all([this.sharedClient, ...this.groupClients.values()].map((client) => client.disconnect()))
  }

  /**
   * In librdkafka 2.16.0, `rd_kafka_handle_OffsetFetch` dereferences the client's group handle after NOT_COORDINATOR,
   * which is null in a producer. So offsets are fetched by a consumer of the group, which never subscribes.
   */
  private getGroupClient(groupId: string): ReplaceableClient {
    if (this.isDisconnected) throw createClosedError()
    const settings = { 'group.id': groupId, 'enable.auto.commit': false }
    return this.groupClients.getOrInsertComputed(
      groupId,
      () => new ReplaceableClient(this.library, this.connection, { type: 'consumer', settings }),
    )
  }

  private async run<T>(request: AdminRequest<T>): Promise<T> {
    return (await this.sharedClient.getRequests()).run(request)
  }

  private alterTopic(
    send: NativeFunction,
    getResults: NativeFunction,
    change: number,
    timeoutMs: number,
  ): Promise<void> {
    const { library, c } = this
    return this.run({
      timeoutMs,
      send: ({ client, options, queue }) => send(client, [change], 1, options, queue),
      decode(event) {
        for (const result of library.readPointers(getResults, event)) {
          library.checkCode(c.topicResultError(result), c.topicResultErrorText(result))
        }
      },
    })
  }

  private createResource(type: keyof typeof RESOURCE_TYPES, name: string): ReturnType<Librdkafka['own']> {
    const resource = this.library.own(this.c.resourceNew(RESOURCE_TYPES[type], name), this.c.resourceDestroy)
    if (resource.address === 0) throw this.library.createError(CODES.ERR__INVALID_ARG, `The ${type} name is empty`)
    return resource
  }

  private readConfig(resource: number): ConfigResult {
    const { library, c } = this
    const code: number = c.resourceError(resource)
    const entries = library
      .readPointers(c.resourceEntries, resource)
      .map((entry) => [c.entryName(entry), c.entryValue(entry)])
    return {
      name: c.resourceName(resource),
      error: code === 0 ? undefined : library.createError(code, c.resourceErrorText(resource)),
      config: Object.fromEntries(entries.filter(([, value]) => value !== null)),
    }
  }

  private readGroup(group: number): GroupResult {
    const { library, c } = this
    const error = library.copyError(c.groupError(group))
    const otherProtocol = error && OTHER_PROTOCOL_ERROR.exec(error.message)?.[1]
    if (otherProtocol) return { state: STABLE_STATE, members: [], otherProtocol }
    if (error) throw error
    const members = Array.from({ length: c.groupMemberCount(group) }, (_, index): GroupMember => {
      const member: number = c.groupMember(group, index)
      return {
        memberId: c.memberConsumerId(member),
        clientId: c.memberClientId(member),
        host: c.memberHost(member),
        instanceId: c.memberInstanceId(member),
        partitions: readPartitionList(library, c.assignmentPartitions(c.memberAssignment(member))),
      }
    })
    return { state: c.groupState(group), members }
  }
}
