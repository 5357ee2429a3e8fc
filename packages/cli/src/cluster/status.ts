import type { TaskWatermark, TopologyDescription } from '#core'
import {
  createGroupSnapshot,
  decodeOffsetMetadata,
  findStatePartitionCount,
  getStatusTopicName,
  type MemberSnapshot,
} from '#core/internal'
import type { TopicPartition } from '#kafka'
import { readMemberStatuses } from './member-statuses.ts'
import { readPartitionHistories } from './partition-histories.ts'
import { getInputTopics, listPartitions, type Session } from './session.ts'

/** A member of the application's group. */
export interface InstanceStatus {
  readonly memberId: string
  readonly clientId: string
  readonly host: string
  readonly applicationServer: string | null
  readonly zone?: string | undefined
  /** `other`: its sub-topologies differ from those of the module. `foreign`: it is not Millrace. */
  readonly topology: 'same' | 'other' | 'foreign'
}

/** A task's progress in one input partition. */
export interface InputStatus {
  readonly topic: string
  readonly partition: number
  readonly committed: number | null
  readonly end: number
  readonly lag: number
  /** The task's upstream watermark at this commit. Absent unless the task reads a repartition topic. */
  readonly watermark?: TaskWatermark
}

/** A standby replica of a task's state, as last reported by its instance. */
export interface StandbyStatus {
  /** The `memberId` of the instance. */
  readonly instance: string
  /** Whether its lag is low enough for the task to be assigned to it. */
  readonly warm: boolean
  /** The maximum lag of the standby tasks in its assignment slot; null if unknown. */
  readonly lag: number | null
}

/** The owner, lag and standbys of one task. */
export interface TaskStatus {
  readonly id: string
  /** The `memberId` of an instance; null if it has no owner, or the group is rebalancing. */
  readonly owner: string | null
  readonly lag: number
  readonly inputs: readonly InputStatus[]
  /** Absent if there is none. */
  readonly standbys?: readonly StandbyStatus[]
}

/** The status of an application according to the brokers. */
export interface Status {
  readonly applicationId: string
  /** `unknown`: the group uses Java's `streams` protocol, and may or may not have members. */
  readonly state: 'stopped' | 'rebalancing' | 'stable' | 'unknown'
  /** Set if the group's members use another protocol. `instances` and the tasks' owners do not show them. */
  readonly otherProtocol?: string | undefined
  readonly lag: number
  readonly instances: readonly InstanceStatus[]
  readonly tasks: readonly TaskStatus[]
  readonly missingTopics: readonly string[]
}

/** Returns the task's committed upstream watermark, which each of its inputs has. */
export function getWatermark({ inputs }: TaskStatus): TaskWatermark | undefined {
  return inputs.find(({ watermark }) => watermark)?.watermark
}

/** Fetches each task's owner and the lag of its committed offsets. */
export async function readStatus(session: Session, description: TopologyDescription): Promise<Status> {
  const { admin, applicationId } = session
  const group = await admin.describeGroup(applicationId)
  const existingTopics = await admin.listTopics()
  const statuses = existingTopics.includes(getStatusTopicName(applicationId))
    ? await readMemberStatuses(session)
    : undefined
  const subtopologies = await Array.fromAsync(description.subtopologies, async (subtopology) => {
    const { id } = subtopology
    const topics = getInputTopics(subtopology, description, existingTopics)
    const internalTopic = description.internalTopics.find(
      ({ kind, subtopology }) => kind === 'lead' && subtopology === id,
    )
    const topic = internalTopic?.name ?? topics[0]!
    const stores = description.stores
      .filter((store) => store.subtopology === id && store.role !== 'global')
      .map(
        ({ name, role, topic = '' }) => ({ name, topic, backing: role === 'task' ? 'changelog' : 'source' }) as const,
      )
    const names = new Set([topic, ...topics, ...stores.map((store) => store.topic)])
    const topicInfos = await admin.describeTopics(existingTopics.filter((name) => names.has(name)))
    const stateCount =
      findStatePartitionCount(stores, topics, topicInfos, new Map()) ??
      (stores.length > 0
        ? findStatePartitionCount(stores, topics, topicInfos, await readPartitionHistories(session))
        : undefined)
    const taskInputs = await fetchInputStatuses(session, listPartitions(topics, topicInfos), stateCount)
    const partitionCount = internalTopic ? (topicInfos.get(topic)?.partitionCount ?? 0) : taskInputs.length
    const assignmentTopic = { topic, partitionCount }
    return { id, topics, assignmentTopic, taskInputs, taskCount: taskInputs.length }
  })
  const layout = { applicationId, fingerprint: description.fingerprint, subtopologies }
  const { members, isStable } = createGroupSnapshot(group, layout, (key) => statuses?.get(key))
  const comparableMembers = members.filter(({ hasSameLayout }) => isStable && hasSameLayout)
  const tasks = subtopologies.flatMap(({ id: subtopologyId, taskInputs }) => {
    const hasState = description.stores.some((store) => store.subtopology === subtopologyId && store.topic)
    return taskInputs.map((inputs, partition): TaskStatus => {
      const id = `${subtopologyId}_${partition}`
      const owner = comparableMembers.find(({ activeTasks }) => activeTasks.some((task) => task.id === id))
      const standbys = hasState ? comparableMembers.flatMap((member) => getStandbyStatus(member, id) ?? []) : []
      return {
        id,
        owner: owner?.memberId ?? null,
        lag: sumLags(inputs),
        inputs,
        ...(standbys.length > 0 && { standbys }),
      }
    })
  })
  const missingTopics = subtopologies.flatMap(({ topics }) => topics.filter((topic) => !existingTopics.includes(topic)))
  const instances = members.map(getInstanceStatus).sort((a, b) => (a.memberId < b.memberId ? -1 : 1))
  // librdkafka cannot describe a streams group, with or without members, but it can fetch the group's offsets.
  const isStreamsGroup =
    group.isNotFound && tasks.some(({ inputs }) => inputs.some(({ committed }) => committed !== null))
  const otherProtocol = isStreamsGroup ? 'streams' : group.otherProtocol
  const isStopped = instances.length === 0 && otherProtocol === undefined
  const state = isStreamsGroup ? 'unknown' : isStopped ? 'stopped' : isStable ? 'stable' : 'rebalancing'
  return { applicationId, state, otherProtocol, lag: sumLags(tasks), instances, tasks, missingTopics }
}

function getInstanceStatus({
  memberId,
  clientId,
  host,
  identity,
  hasSameLayout,
  status,
}: MemberSnapshot): InstanceStatus {
  return {
    memberId,
    clientId: identity?.clientId ?? clientId,
    host: host.replace(/^\//, ''),
    applicationServer: identity?.applicationServer ?? null,
    topology: !identity ? 'foreign' : hasSameLayout ? 'same' : 'other',
    zone: status?.zone,
  }
}

function getStandbyStatus({ memberId, standbyTasks }: MemberSnapshot, taskId: string): StandbyStatus | undefined {
  const replica = standbyTasks.find(({ id }) => id === taskId)?.replica
  return replica && { instance: memberId, warm: replica.state === 'warm', lag: replica.lag ?? null }
}

/** Returns the statuses of `partitions` by task. Without `taskCount`, each partition number has its own task. */
async function fetchInputStatuses(
  { admin, offsets }: Session,
  partitions: readonly TopicPartition[],
  taskCount = Number.POSITIVE_INFINITY,
): Promise<InputStatus[][]> {
  if (partitions.length === 0) return []
  // End offsets are fetched last, so that none is less than its committed offset.
  const commits = await offsets.committed(partitions)
  const startOffsets = await admin.startOffsets(partitions)
  const endOffsets = await admin.endOffsets(partitions, 'committed')
  const inputs: InputStatus[][] = []
  for (const [index, { topic, partition }] of partitions.entries()) {
    const [committed, end] = [commits[index]?.offset ?? null, endOffsets[index]!]
    const watermark = decodeOffsetMetadata(commits[index]?.metadata).upstream
    const taskPartition = partition % taskCount
    inputs[taskPartition] ??= []
    inputs[taskPartition].push({
      topic,
      partition,
      committed,
      end,
      lag: Math.max(0, end - Math.max(committed ?? 0, startOffsets[index]!)),
      ...(watermark && { watermark }),
    })
  }
  return inputs
}

function sumLags(items: readonly { readonly lag: number }[]): number {
  return items.reduce((sum, { lag }) => sum + lag, 0)
}
