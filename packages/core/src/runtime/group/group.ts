import { abortable, ConfigError, sleep, WakeupEvent } from '#common'
import {
  type Admin,
  type GroupMember,
  type Membership,
  type MembershipListener,
  partitionKey,
  retryRequest,
  type TopicPartition,
} from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'
import type { TopologyPlan } from '../../topology/plan/plan-types.ts'
import type { Clients } from '../kafka/clients.ts'
import type { CurrentMember } from '../kafka/current-member.ts'
import type { TopicCatalog } from '../kafka/topic-catalog.ts'
import type { TaskManager } from '../tasks/task-manager.ts'
import { getTaskName } from '../tasks/task-ref.ts'
import { createGroupSnapshot, type GroupSnapshot } from './group-snapshot.ts'
import { areTokensCompatible, formatMemberId } from './member-id.ts'
import { getTaskLayout, TaskSlotMapping } from './task-slot-mapping.ts'
import { areValueVersionsCompatible, encodeValueVersions } from './value-versions.ts'

const DESCRIBE_INTERVAL_MS = 1000

/** In the phase `waiting`, the instance does not join until all incompatible members have left the group. */
export type GroupPhase = 'waiting' | 'joining' | 'stable'

/** Selects the slot topics that the member subscribes to. Kafka's assignor decides which of them it is assigned. */
export interface SubscriptionController {
  /** Whether this instance has had all of its planned tasks and replicas at least once. */
  readonly hasStabilized: boolean
  /** Starts a group session. Returns the status key for the member id. */
  prepare(slotMapping: TaskSlotMapping): string
  /** Calls `subscribe` with the initial subscription, and again whenever the subscription changes. */
  join(subscribe: (topics: readonly string[]) => void): Promise<void>
  /** Receives all of the member's partitions after each change. The rebalance invalidates the latest snapshot. */
  onRebalance(assignedPartitions: readonly TopicPartition[]): void
  /** Receives the snapshot taken after the latest rebalance. */
  onGroupSnapshot(group: GroupSnapshot): void
  onEvicted(): void
  leave(): void
}

/** The dependencies of `Group`. */
export interface GroupDependencies {
  readonly config: ResolvedConfig
  readonly plan: TopologyPlan
  readonly admin: Admin
  readonly catalog: TopicCatalog
  readonly clients: Clients
  /** Aborted when the instance begins to close. No task is started afterwards. */
  readonly signal: AbortSignal
  readonly member: CurrentMember
  readonly taskManager: TaskManager
  readonly subscriptionController: SubscriptionController | undefined
  /** Rejects if this release must not use the application's state. Awaited before a member starts its first task. */
  readonly verifyUpgrade: () => Promise<void>
  readonly refreshTopics: () => void
  readonly onChange: () => void
  readonly onFailure: (error: unknown) => void
}

/**
 * Maps the member's assigned partitions to tasks. Members with incompatible tokens could own the same state through
 * different partitions without being fenced, so no task starts while such a member is in the group.
 */
export class Group implements MembershipListener {
  private currentPhase: GroupPhase = 'joining'
  private readonly dependencies: GroupDependencies
  private readonly waker: WakeupEvent
  /** Replaced only while the instance is not a member and has no tasks. */
  private slotMapping: TaskSlotMapping
  /**
   * The assigned slots. A slot is verified, and its tasks start, once a group description requested after its
   * assignment shows no incompatible member.
   */
  private readonly slots = new Map<string, { readonly slot: TopicPartition; isVerified: boolean }>()
  private stableMembers: readonly GroupMember[] = []
  private needsDescribe = false
  private needsRejoin = false
  private isBlocked = false
  private wasFullyAssigned = false
  private instanceId: string | undefined
  private hasRejoinedForIdentity = false
  private readonly valueVersions: string
  /** Another release may run while this instance is not a member. */
  private needsUpgradeCheck = true

  constructor(dependencies: GroupDependencies) {
    this.dependencies = dependencies
    this.waker = new WakeupEvent(dependencies.config.clock, dependencies.signal)
    this.slotMapping = new TaskSlotMapping(dependencies)
    this.valueVersions = encodeValueVersions(dependencies.plan)
  }

  get phase(): GroupPhase {
    return this.currentPhase
  }

  /** The members in the latest description of a stable group. */
  get members(): readonly GroupMember[] {
    return this.stableMembers
  }

  /**
   * Whether every task has had an owner at least once. A new member's first assignment is often empty, because a
   * cooperative rebalance revokes partitions before it reassigns them.
   */
  get hasStabilized(): boolean {
    return (
      this.dependencies.subscriptionController?.hasStabilized ??
      (this.wasFullyAssigned || this.dependencies.plan.subtopologies.length === 0)
    )
  }

  /** Joins the group, and rejoins when necessary. Never resolves; rejects on close or failure. */
  async run(): Promise<never> {
    const { config, plan, taskManager, subscriptionController, signal } = this.dependencies
    for (;;) {
      await this.waitUntilCompatible()
      const member = await this.openMember()
      this.needsUpgradeCheck = true
      this.slots.clear()
      if (plan.subtopologies.length === 0) this.setPhase('stable')
      else if (subscriptionController) await subscriptionController.join((topics) => member.subscribe(topics, this))
      else member.subscribe(this.slotMapping.strategy.topics, this)
      await this.processAssignments()
      subscriptionController?.leave()
      this.slots.clear()
      this.setPhase('joining')
      await abortable(taskManager.revoke(), signal)
      await abortable(member.close({ leaveGroup: true }), signal)
      // If members of both layouts have left, different delays keep them from rejoining simultaneously.
      const delayMs = Number.parseInt(this.slotMapping.token.version.slice(0, 6), 16) % (2 * DESCRIBE_INTERVAL_MS)
      if (!this.needsRejoin) await sleep(config.clock, delayMs, signal)
    }
  }

  /** Called after a catalog refresh, which may add tasks to a slot or change the mapping. */
  onTopicsChanged(): void {
    if (this.phase === 'waiting') return
    if (new TaskSlotMapping(this.dependencies).token.version === this.slotMapping.token.version) this.startTasks()
    else if (!this.needsRejoin) {
      this.dependencies.config.logger.info(
        {},
        'Changed partition counts require another task assignment; rejoining the group',
      )
      this.needsRejoin = true
      this.waker.wake()
    }
  }

  assigned(partitions: readonly TopicPartition[]): void {
    const { config, plan, subscriptionController, refreshTopics } = this.dependencies
    for (const slot of partitions) this.slots.set(partitionKey(slot), { slot, isVerified: false })
    subscriptionController?.onRebalance(Array.from(this.slots.values(), ({ slot }) => slot))
    const addedTasks = this.slotMapping.getTasks(partitions)
    if (addedTasks.length > 0) {
      config.logger.info({ tasks: addedTasks.map(getTaskName) }, 'Tasks were assigned')
      this.setPhase('joining')
    }
    // The assignment may include new partitions that the catalog does not have yet.
    if (!subscriptionController && (addedTasks.length < partitions.length || plan.subtopologies.length > 1))
      refreshTopics()
    this.needsDescribe = true
    this.waker.wake()
  }

  async revoked(partitions: readonly TopicPartition[]): Promise<void> {
    const { config, taskManager, subscriptionController } = this.dependencies
    for (const slot of partitions) this.slots.delete(partitionKey(slot))
    subscriptionController?.onRebalance(Array.from(this.slots.values(), ({ slot }) => slot))
    const taskNames = this.getTaskNames(partitions)
    if (taskNames.length === 0) return
    this.setPhase('joining')
    await this.ignoreRejection(taskManager.revoke(taskNames))
    config.logger.info({ tasks: taskNames }, 'Tasks were revoked')
  }

  async lost(partitions: readonly TopicPartition[]): Promise<void> {
    const tasks = this.slotMapping.getTasks(partitions).map(getTaskName)
    this.dependencies.config.logger.warn(
      { tasks },
      'Fenced: the group evicted this instance; its uncommitted work is discarded',
    )
    for (const slot of partitions) this.slots.delete(partitionKey(slot))
    // The client also reports the partitions of a missing topic as lost. It retains the other partitions, whose tasks
    // would not be restarted without a rejoin.
    this.needsRejoin ||= this.slots.size > 0
    // An evicted member would otherwise rejoin with a subscription to slots whose replicas are no longer warm.
    this.needsRejoin ||= this.dependencies.subscriptionController !== undefined
    this.dependencies.subscriptionController?.onEvicted()
    this.needsUpgradeCheck = true
    this.slots.clear()
    this.waker.wake()
    this.setPhase('joining')
    await this.ignoreRejection(this.dependencies.taskManager.loseAll())
  }

  failed(error: Error): void {
    this.dependencies.onFailure(error)
  }

  /** `operation` rejects only if the instance has stopped, which also stops its tasks. */
  private ignoreRejection(operation: Promise<unknown>): Promise<unknown> {
    return operation.catch(() => {})
  }

  private getTaskNames(slots: readonly TopicPartition[]): string[] {
    const slotKeys = new Set(slots.map(partitionKey))
    return this.dependencies.taskManager.tasks
      .filter(({ plan, id }) =>
        slotKeys.has(this.slotMapping.getSlotKey({ subtopology: plan, partition: id.partition })),
      )
      .map(({ name }) => name)
  }

  private async waitUntilCompatible(): Promise<void> {
    const { config, signal } = this.dependencies
    for (;;) {
      const group = await this.describeGroup()
      this.slotMapping = new TaskSlotMapping(this.dependencies)
      this.needsRejoin = false
      const incompatibleMembers = this.findIncompatibleMembers(group)
      const { otherProtocol } = group
      if (incompatibleMembers.length === 0 && otherProtocol === undefined) return this.setPhase('joining')
      if (this.phase !== 'waiting' && otherProtocol !== undefined)
        config.logger.warn({ otherProtocol }, 'The group has members of another protocol. Waiting until they have left')
      else if (this.phase !== 'waiting')
        this.logIncompatibleMembers(incompatibleMembers, 'Waiting outside the group until they have left')
      this.setPhase('waiting')
      await sleep(config.clock, DESCRIBE_INTERVAL_MS, signal)
    }
  }

  private async openMember(): Promise<Membership> {
    const { config, clients, subscriptionController, signal } = this.dependencies
    const { clientId, clock, logger, userConfig } = config
    const { token } = this.slotMapping
    const statusKey = subscriptionController?.prepare(this.slotMapping) ?? ''
    const memberId = formatMemberId({
      ...token,
      clientId,
      applicationServer: userConfig.applicationServer,
      statusKey,
      valueVersions: this.valueVersions,
    })
    // The broker retains a static member's first client id, so a different token needs a different instance id.
    const instanceId = subscriptionController
      ? undefined
      : userConfig.groupInstanceId && `${userConfig.groupInstanceId}-${token.version}`
    const member = await retryRequest('join the group', { clock, logger, signal }, () =>
      clients.membership(memberId, instanceId),
    )
    if (instanceId !== undefined && config.exactlyOnce && !member.pinsGeneration) {
      throw new ConfigError(
        'INVALID_CONFIG',
        'groupInstanceId under exactly-once requires the native driver, or custom ports whose Membership has ' +
          'pinsGeneration. Otherwise an evicted static member can rejoin unnoticed and commit records twice. ' +
          'Replace it with numStandbyReplicas: 0, which also returns tasks to a restarted instance, or set ' +
          "processingGuarantee to 'at_least_once'.",
      )
    }
    this.instanceId = instanceId
    this.dependencies.member.replace(member)
    return member
  }

  /** Starts assigned tasks. Returns when the member must rejoin, or has no tasks and finds an incompatible member. */
  private async processAssignments(): Promise<void> {
    const { signal, taskManager, subscriptionController } = this.dependencies
    let awaitsStability = false
    this.isBlocked = false
    this.needsDescribe = false
    while (!this.needsRejoin) {
      const shouldPoll: boolean = this.isBlocked || awaitsStability
      if (!this.needsDescribe) await this.waker.wait(shouldPoll ? DESCRIBE_INTERVAL_MS : undefined)
      signal.throwIfAborted()
      if (!this.needsDescribe && !shouldPoll) continue
      this.needsDescribe = false
      const assignedBefore = [...this.slots.values()]
      const group = await this.describeGroup()
      const incompatibleMembers = this.findIncompatibleMembers(group)
      signal.throwIfAborted()
      if (incompatibleMembers.length > 0 && taskManager.tasks.length === 0) return
      if (this.rejoinIfIdentityIsStale(group)) return
      if (incompatibleMembers.length > 0 && !this.isBlocked)
        this.logIncompatibleMembers(incompatibleMembers, 'No further task starts until they have left')
      this.isBlocked = incompatibleMembers.length > 0
      if (this.isBlocked) continue
      if (this.needsUpgradeCheck) {
        this.needsUpgradeCheck = false
        await this.dependencies.verifyUpgrade()
      }
      for (const entry of assignedBefore) entry.isVerified = true
      this.startTasks()
      if ([...this.slots.values()].some(({ isVerified }) => !isVerified)) continue
      this.wasFullyAssigned ||= !this.needsDescribe && group.isFullyAssigned
      awaitsStability = subscriptionController ? !group.isStable : !this.wasFullyAssigned
      if (group.isStable) this.stableMembers = group.members
      if (group.isStable && !this.needsDescribe) subscriptionController?.onGroupSnapshot(group)
      this.setPhase('stable')
    }
  }

  /**
   * The broker retains a static member's first client id, with its `applicationServer` and value versions. Only leaving the
   * group replaces it. This is tried once, so that a failure to leave does not keep the tasks from starting.
   */
  private rejoinIfIdentityIsStale({ members }: GroupSnapshot): boolean {
    const { logger, userConfig } = this.dependencies.config
    if (this.instanceId === undefined || this.hasRejoinedForIdentity) return false
    const identity = members.find(({ instanceId }) => instanceId === this.instanceId)?.identity
    if (!identity) return false
    const hasSameAddress = identity.applicationServer === userConfig.applicationServer
    if (hasSameAddress && identity.valueVersions === this.valueVersions) return false
    const change = hasSameAddress ? 'The value versions have' : 'applicationServer has'
    logger.info({ previous: identity.applicationServer }, `${change} changed; rejoining the group`)
    this.hasRejoinedForIdentity = true
    this.needsRejoin = true
    return true
  }

  private startTasks(): void {
    if (this.isBlocked || this.needsRejoin || this.dependencies.signal.aborted) return
    const verifiedSlots = [...this.slots.values()].flatMap(({ slot, isVerified }) => (isVerified ? slot : []))
    for (const task of this.slotMapping.getTasks(verifiedSlots)) this.dependencies.taskManager.add(task)
  }

  private async describeGroup(): Promise<GroupSnapshot> {
    const { config, admin, signal } = this.dependencies
    const policy = { clock: config.clock, logger: config.logger, signal }
    const group = await retryRequest('describe the group', policy, () => admin.describeGroup(config.applicationId))
    return createGroupSnapshot(group, getTaskLayout(this.dependencies))
  }

  /** Returns the members whose token or value versions are incompatible, or whose client id is not a Millrace member id. */
  private findIncompatibleMembers({ members }: GroupSnapshot): GroupMember[] {
    const token = { ...this.slotMapping.token, valueVersions: this.valueVersions }
    return members.filter(
      ({ identity }) =>
        !identity || !areTokensCompatible(token, identity) || !areValueVersionsCompatible(token, identity),
    )
  }

  private logIncompatibleMembers(incompatibleMembers: readonly GroupMember[], action: string): void {
    const fields = {
      members: incompatibleMembers.map(({ clientId }) => clientId),
      version: this.slotMapping.token.version,
    }
    this.dependencies.config.logger.warn(
      fields,
      `Members of the group run another layout of the topology, or incompatible value versions. ${action}`,
    )
  }

  private setPhase(phase: GroupPhase): void {
    this.currentPhase = phase
    this.dependencies.onChange()
  }
}
