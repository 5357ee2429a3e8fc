import type { Serializer, StreamPartitioner } from '#common'
import { monotonicNow, partitionForKey, RecordHeaders, StreamsError } from '#common'
import type { Admin, GroupMember, TopicPartition } from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'
import type { SubtopologyPlan, TopologyPlan } from '../../topology/plan/plan-types.ts'
import { createGroupSnapshot, type TaskSnapshot } from '../group/group-snapshot.ts'
import { getTaskLayout } from '../group/task-slot-mapping.ts'
import type { TopicCatalog } from '../kafka/topic-catalog.ts'
import type { MemberStatusTopic } from '../placement/member-status-topic.ts'
import { getTaskName, type TaskRef } from '../tasks/task-ref.ts'
import type { StoreLocation } from './local-queries.ts'

// Limits the rate of DescribeGroups requests under query load.
const MEMBER_CACHE_TTL_MS = 250

/** The address of an instance's `applicationServer`. */
export interface HostInfo {
  readonly host: string
  readonly port: number
}

/** The tasks and stores of one instance of the application. */
export interface StreamsMetadata {
  /** Undefined if it sets no `applicationServer`. */
  readonly hostInfo: HostInfo | undefined
  readonly tasks: readonly string[]
  readonly stateStoreNames: readonly string[]
  readonly topicPartitions: readonly TopicPartition[]
  /** Its standby tasks, including warm-up replicas. */
  readonly standbyTasks: readonly string[]
  readonly standbyStateStoreNames: readonly string[]
}

/** The partition and the hosts of a key's state. */
export interface KeyQueryMetadata {
  /** 0 for a global store. */
  readonly partition: number
  /** Undefined while the partition has no owner, or if its owner sets no `applicationServer`. */
  readonly activeHost: HostInfo | undefined
  /** The instances that have a standby of the partition and set an `applicationServer`. */
  readonly standbyHosts: readonly HostInfo[]
  /** Whether this instance owns the partition, regardless of the broker's group description. */
  readonly isLocal: boolean
}

/** Parses `host:port`. Returns undefined for any other format. */
export function parseHost(server: string | undefined): HostInfo | undefined {
  const [, host, port] = /^(.+):(\d+)$/.exec(server ?? '') ?? []
  return host === undefined ? undefined : { host, port: Number(port) }
}

function isSameHost(a: HostInfo | undefined, b: HostInfo | undefined): boolean {
  return a?.host === b?.host && a?.port === b?.port
}

function getRestorableStoreNames({ subtopology }: TaskRef): string[] {
  return subtopology.stores.flatMap(({ name, backing }) => (backing === 'none' ? [] : name))
}

/** The dependencies of `InstanceList`. */
export interface InstanceListDependencies {
  readonly config: ResolvedConfig
  readonly plan: TopologyPlan
  readonly admin: Admin
  readonly catalog: TopicCatalog
  readonly statusTopic: MemberStatusTopic | undefined
  /** Returns the members from the latest stable description that `Group` fetched, without a request. */
  readonly getLastStableMembers: () => readonly GroupMember[]
  readonly signal: AbortSignal
}

interface MemberCache {
  readonly requestedAtMs: number
  readonly members: Promise<readonly GroupMember[]>
  /** The metadata of `members`, once a key lookup has needed it. */
  instances?: readonly StreamsMetadata[]
}

/** Provides the metadata of all instances, from the broker's description of the group. */
export class InstanceList {
  private readonly dependencies: InstanceListDependencies
  private readonly localHost: HostInfo | undefined
  private stableMembers: readonly GroupMember[] = []
  private memberCache: MemberCache | undefined

  constructor(dependencies: InstanceListDependencies) {
    this.dependencies = dependencies
    this.localHost = parseHost(dependencies.config.userConfig.applicationServer)
  }

  getPartitionCount(subtopology: SubtopologyPlan): number {
    return this.dependencies.catalog.getTaskCount(subtopology)
  }

  async getAllMetadata(): Promise<StreamsMetadata[]> {
    return this.createMetadata(await this.getMemberCache().members)
  }

  private createMetadata(members: readonly GroupMember[]): StreamsMetadata[] {
    const { plan, catalog, statusTopic } = this.dependencies
    const layout = getTaskLayout(this.dependencies)
    const snapshot = createGroupSnapshot({ stable: true, members }, layout, (key) => statusTopic?.getStatus(key))
    const toTaskRef = ({ subtopologyIndex, partition }: TaskSnapshot): TaskRef => ({
      subtopology: plan.subtopologies[subtopologyIndex]!,
      partition,
    })
    return snapshot.members.flatMap(({ identity, activeTasks, standbyTasks }) => {
      if (!identity) return []
      const activeTaskRefs = activeTasks.map(toTaskRef)
      const standbyTaskRefs = standbyTasks.map(toTaskRef).filter((task) => getRestorableStoreNames(task).length > 0)
      const stores = [
        ...activeTaskRefs.flatMap(({ subtopology }) => subtopology.stores),
        ...plan.globalStores.map((globalStore) => globalStore.store),
      ]
      return {
        hostInfo: parseHost(identity.applicationServer),
        tasks: activeTaskRefs.map(getTaskName),
        standbyTasks: standbyTaskRefs.map(getTaskName),
        standbyStateStoreNames: [...new Set(standbyTaskRefs.flatMap(getRestorableStoreNames))],
        stateStoreNames: [...new Set(stores.map(({ name }) => name))],
        topicPartitions: activeTaskRefs.flatMap(({ subtopology, partition }) =>
          catalog.getInputs(subtopology, partition).map(({ topic, partition }) => ({ topic, partition })),
        ),
      }
    })
  }

  async getKeyMetadata<K>(
    location: StoreLocation,
    key: K,
    serializerOrPartitioner: Serializer<K> | StreamPartitioner<K, null>,
    isLocal: (task: string) => boolean,
  ): Promise<KeyQueryMetadata> {
    const { subtopology } = location
    const partition = subtopology ? await this.computePartition(subtopology, key, serializerOrPartitioner) : 0
    return this.getPartitionMetadata(location, partition, isLocal)
  }

  async getPartitionMetadata(
    { subtopology, plan: store }: StoreLocation,
    partition: number,
    isLocal: (task: string) => boolean,
  ): Promise<KeyQueryMetadata> {
    const { localHost } = this
    if (!subtopology) return { partition: 0, activeHost: localHost, standbyHosts: [], isLocal: true }
    const task = getTaskName({ subtopology, partition })
    const getStandbyHosts = (instances: readonly StreamsMetadata[]): HostInfo[] =>
      instances
        .filter(({ hostInfo, standbyTasks }) => hostInfo && store.backing !== 'none' && standbyTasks.includes(task))
        .map(({ hostInfo }) => hostInfo!)
    if (isLocal(task)) {
      // Makes no request, so that a local key can be queried while the brokers are unavailable.
      const { statusTopic, getLastStableMembers } = this.dependencies
      const standbyHosts = statusTopic ? getStandbyHosts(this.createMetadata(getLastStableMembers())) : []
      return {
        partition,
        activeHost: localHost,
        standbyHosts: standbyHosts.filter((host) => !isSameHost(host, localHost)),
        isLocal: true,
      }
    }
    const cache = this.getMemberCache()
    const members = await cache.members
    cache.instances ??= this.createMetadata(members)
    const { instances } = cache
    const reportedHost = instances.find(({ tasks }) => tasks.includes(task))?.hostInfo
    // A description that still names this instance is stale, and would cause a redirect loop.
    const activeHost = isSameHost(reportedHost, localHost) ? undefined : reportedHost
    return { partition, activeHost, standbyHosts: getStandbyHosts(instances), isLocal: false }
  }

  private async computePartition<K>(
    subtopology: SubtopologyPlan,
    key: K,
    serializerOrPartitioner: Serializer<K> | StreamPartitioner<K, null>,
  ): Promise<number> {
    const { catalog, signal } = this.dependencies
    const taskCount = catalog.getTaskCount(subtopology)
    const widestInput = catalog.getSourceTopics(subtopology).find((input) => input.partitionCount >= taskCount)
    const { topic, source, partitionCount = taskCount } = widestInput ?? {}
    let selectedPartition: unknown
    if (topic !== undefined && key !== null && key !== undefined) {
      if (typeof serializerOrPartitioner === 'function') {
        const partitions = [serializerOrPartitioner(topic, key, null, partitionCount)].flat()
        selectedPartition = partitions.length === 1 ? partitions[0] : undefined
      } else {
        if (serializerOrPartitioner.prepare) await serializerOrPartitioner.prepare({ topic, isKey: true, signal })
        const context = { topic, isKey: true, headers: RecordHeaders.empty, locatesInput: !source?.internal }
        const bytes = serializerOrPartitioner.serialize(key, context)
        selectedPartition = bytes && partitionForKey(bytes, partitionCount)
      }
    }
    if (
      typeof selectedPartition === 'number' &&
      Number.isInteger(selectedPartition) &&
      selectedPartition >= 0 &&
      selectedPartition < partitionCount
    )
      return selectedPartition % taskCount
    throw new StreamsError(
      'INVALID_PARTITION',
      `Cannot determine the key's partition: the key must not be null, and a partitioner must return exactly one partition from 0 to ${partitionCount - 1}.`,
    )
  }

  private getMemberCache(): MemberCache {
    const { admin, config } = this.dependencies
    const nowMs = monotonicNow(config.clock)
    if (!this.memberCache || nowMs - this.memberCache.requestedAtMs >= MEMBER_CACHE_TTL_MS) {
      const members = admin.describeGroup(config.applicationId).then((group) => {
        // During a rebalance the broker reports no partitions. Most tasks do not move, so the last result is reused.
        if (group.stable) this.stableMembers = group.members
        return this.stableMembers
      })
      this.memberCache = { requestedAtMs: nowMs, members }
    }
    return this.memberCache
  }
}
