import { type GroupInfo, type GroupMember, partitionKey } from '#kafka'
import { parseSlotNumber } from '../../topology/graph/topic-names.ts'
import { type AssignmentTopic, createAssignmentStrategy } from './assignment-strategy.ts'
import { computeVersion, type MemberId, parseMemberId } from './member-id.ts'
import type { MemberStatus, ReplicaStatus } from './member-status.ts'

/** The properties of a topology and its topics that determine task ownership. */
export interface TaskLayout {
  readonly applicationId: string
  readonly fingerprint: string
  readonly subtopologies: readonly {
    readonly id: number
    readonly assignmentTopic: AssignmentTopic
    readonly taskCount: number
  }[]
}

/** A task of a `TaskLayout`. */
export interface TaskSnapshot {
  /** `<sub-topology id>_<partition>` */
  readonly id: string
  /** An index into `TaskLayout.subtopologies`. */
  readonly subtopologyIndex: number
  readonly partition: number
}

/** A group member and its tasks. For a member with another layout, tasks are matched by assignment topic. */
export interface MemberSnapshot extends GroupMember {
  /** The parsed `clientId`. Undefined if it is not a Millrace member id; such a member has no tasks. */
  readonly identity: MemberId | undefined
  readonly hasSameLayout: boolean
  readonly status: MemberStatus | undefined
  /** The indexes of the slot topics that are assigned to the member. */
  readonly assignedSlots: ReadonlySet<number>
  readonly activeTasks: readonly TaskSnapshot[]
  /** The other tasks in the slots for which `status` reports an open replica, including stateless tasks. */
  readonly standbyTasks: readonly (TaskSnapshot & { readonly replica: ReplicaStatus })[]
}

/** Task ownership according to one description of the consumer group. It is reliable only if `isStable`. */
export interface GroupSnapshot {
  readonly isStable: boolean
  /** Whether the group is stable and every task has an owner. */
  readonly isFullyAssigned: boolean
  readonly members: readonly MemberSnapshot[]
  readonly otherProtocol?: string | undefined
}

/** Computes each member's tasks from its client id and its partitions. `getStatus` looks up a status by its key. */
export function createGroupSnapshot(
  group: GroupInfo,
  layout: TaskLayout,
  getStatus: (statusKey: string) => MemberStatus | undefined = () => undefined,
): GroupSnapshot {
  const tasks = layout.subtopologies.flatMap(({ id, taskCount }, subtopologyIndex) =>
    Array.from({ length: taskCount }, (_, partition) => ({ id: `${id}_${partition}`, subtopologyIndex, partition })),
  )
  const members = group.members.map((member): MemberSnapshot => {
    const identity = parseMemberId(member.clientId)
    const status = identity && getStatus(identity.statusKey)
    const assignedSlots = new Set(
      member.partitions.flatMap(({ topic }) => parseSlotNumber(layout.applicationId, topic) ?? []),
    )
    const ownership = identity ? computeOwnership(member, identity, status, layout, tasks) : NO_OWNERSHIP
    return { ...member, identity, status, assignedSlots, ...ownership }
  })
  const assignedTasks = new Set(members.flatMap(({ activeTasks }) => activeTasks))
  return {
    isStable: group.stable,
    isFullyAssigned: group.stable && assignedTasks.size === tasks.length,
    members,
    otherProtocol: group.otherProtocol,
  }
}

type Ownership = Pick<MemberSnapshot, 'hasSameLayout' | 'activeTasks' | 'standbyTasks'>

const NO_OWNERSHIP: Ownership = { hasSameLayout: false, activeTasks: [], standbyTasks: [] }

function computeOwnership(
  { partitions }: GroupMember,
  { strategyName, version }: MemberId,
  status: MemberStatus | undefined,
  { applicationId, fingerprint, subtopologies }: TaskLayout,
  tasks: readonly TaskSnapshot[],
): Ownership {
  const assignmentTopics = subtopologies.map(({ assignmentTopic }) => assignmentTopic)
  const expectedVersion = computeVersion(
    fingerprint,
    createAssignmentStrategy(strategyName, applicationId, assignmentTopics),
  )
  // A member with another layout may lack the assignment topic that sorts first in this one.
  const isSubscribed = (topic: string): boolean => partitions.some((partition) => partition.topic === topic)
  const strategy = createAssignmentStrategy(strategyName, applicationId, assignmentTopics, isSubscribed)
  const assignedKeys = new Set(partitions.map(partitionKey))
  const openReplicas = status?.replicas.filter(({ state }) => state !== 'closed') ?? []
  const activeTasks: TaskSnapshot[] = []
  const standbyTasks: Ownership['standbyTasks'][number][] = []
  for (const task of tasks) {
    const slot = strategy.getSlot(assignmentTopics[task.subtopologyIndex]!.topic, task.partition)
    if (assignedKeys.has(partitionKey(slot))) activeTasks.push(task)
    else if (openReplicas.length > 0) {
      const slotIndex = parseSlotNumber(applicationId, slot.topic)
      const replica = openReplicas.find(({ slot }) => slot === slotIndex)
      if (replica) standbyTasks.push({ ...task, replica })
    }
  }
  return { hasSameLayout: version === expectedVersion, activeTasks, standbyTasks }
}
