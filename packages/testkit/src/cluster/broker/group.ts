import type { Timer } from '#common'
import type { GroupInfo, MembershipOptions, TopicPartition } from '#kafka'
import type { Broker } from './broker.ts'
import { GroupOffsets } from './group-offsets.ts'
import type { Subscription } from './sticky-assignor.ts'

/** The coordinator's state for one group member. */
export interface Member {
  readonly id: string
  readonly clientId: string
  readonly options: MembershipOptions
  /** Notifies the client that this member or its group has changed. */
  readonly notify: () => void
  status: 'active' | 'evicted' | 'replaced'
  subscription: Subscription
  /** Whether the member has joined the current rebalance. */
  joined: boolean
  /** The assignment from the last rebalance, until the client applies it. */
  pendingAssignment: readonly TopicPartition[] | undefined
  assignment: readonly TopicPartition[]
  sessionTimer: Timer | undefined
}

/** The coordinator of one consumer group, under the classic protocol. */
export class Group {
  private readonly broker: Broker
  readonly offsets: GroupOffsets
  generation = 0
  rebalancing = false
  /** The protocol of a simulated foreign application that uses this group. */
  otherProtocol: string | undefined
  private readonly members = new Set<Member>()
  private memberSequence = 0
  private emptySinceMs = Number.NEGATIVE_INFINITY
  /** Whether the last rebalance left partitions unassigned, which requires a follow-up rebalance. */
  private needsFollowUpRebalance = false

  constructor(broker: Broker) {
    this.broker = broker
    this.offsets = new GroupOffsets(broker.clock)
  }

  get isEmpty(): boolean {
    return this.members.size === 0
  }

  /** Adds a member. A static member replaces its predecessor, without a rebalance if nothing else has changed. */
  add(options: MembershipOptions, subscription: Subscription, notify: () => void): Member {
    this.expireOffsets()
    const { instanceId } = options
    const previous = [...this.members].find((other) => instanceId && other.options.instanceId === instanceId)
    const member: Member = {
      id: `${instanceId ?? options.clientId}-${++this.memberSequence}`,
      clientId: previous?.clientId ?? options.clientId,
      options,
      notify,
      status: 'active',
      subscription,
      joined: false,
      pendingAssignment: undefined,
      assignment: previous?.assignment ?? [],
      sessionTimer: undefined,
    }
    this.members.add(member)
    if (previous) this.removeWithStatus(previous, 'replaced')
    const sameTopics = previous?.subscription.topics.join() === subscription.topics.join()
    if (sameTopics && !this.rebalancing && !this.needsFollowUpRebalance) member.pendingAssignment = member.assignment
    else this.rejoin(member, subscription)
    notify()
    return member
  }

  rejoin(member: Member, subscription: Subscription): void {
    member.subscription = subscription
    member.joined = true
    this.rebalance()
  }

  remove(member: Member): void {
    if (!this.members.has(member)) return
    this.expireOffsets()
    this.removeWithStatus(member, 'evicted')
    if (this.isEmpty) this.emptySinceMs = this.broker.clock.now()
    this.rebalance()
  }

  /** Starts the session timeout. Called when the member's heartbeats stop. */
  startSessionTimeout(member: Member): void {
    if (member.status !== 'active') return
    member.sessionTimer ??= this.broker.deadlines.set(() => this.remove(member), member.options.sessionTimeoutMs)
  }

  /** Cancels the session timeout. Called when the member's heartbeats resume. */
  cancelSessionTimeout(member: Member): void {
    member.sessionTimer?.cancel()
    member.sessionTimer = undefined
  }

  onTopicChanged(topic: string): void {
    if (this.getSubscribedTopics().includes(topic)) this.rebalance()
  }

  /** With members, only unsubscribed topics expire. In an empty group, retention starts at `emptySinceMs`. */
  expireOffsets(): void {
    const beforeMs = this.broker.clock.now() - this.broker.settings.offsetsRetentionMs
    if (!this.isEmpty || this.emptySinceMs < beforeMs) this.offsets.expire(beforeMs, this.getSubscribedTopics())
  }

  describe(): GroupInfo {
    return {
      stable: !this.rebalancing,
      ...(this.otherProtocol !== undefined && { otherProtocol: this.otherProtocol }),
      members: Array.from(this.members, ({ id, clientId, options, assignment }) => ({
        memberId: id,
        clientId,
        host: '127.0.0.1',
        instanceId: options.instanceId,
        partitions: [...assignment],
      })),
    }
  }

  private getSubscribedTopics(): string[] {
    return [...new Set([...this.members].flatMap((member) => member.subscription.topics))].sort()
  }

  private removeWithStatus(member: Member, status: Member['status']): void {
    this.cancelSessionTimeout(member)
    this.members.delete(member)
    member.status = status
    member.notify()
  }

  private rebalance(): void {
    const members = [...this.members]
    this.rebalancing = members.some((member) => !member.joined)
    if (!this.rebalancing) this.startGeneration(members)
    for (const member of members) member.notify()
  }

  private startGeneration(members: readonly Member[]): void {
    const partitions = this.getSubscribedTopics().flatMap(
      (topic) => this.broker.topics.get(topic)?.logs.map((_, partition) => ({ topic, partition })) ?? [],
    )
    const subscriptions = members.map((member) => member.subscription)
    const assignments = this.broker.assignPartitions(subscriptions, partitions)
    this.generation++
    this.needsFollowUpRebalance = assignments.flat().length < partitions.length
    members.forEach((member, index) => {
      member.joined = false
      member.assignment = assignments[index]!
      member.pendingAssignment = member.assignment
    })
  }
}
