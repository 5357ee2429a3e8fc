import type { Timer } from '#common'
import {
  type CommittedOffset,
  type Membership,
  type MembershipListener,
  type MembershipOptions,
  partitionKey,
  type TopicPartition,
} from '#kafka'
import type { Group, Member } from '../broker/group.ts'
import type { GroupOffsets } from '../broker/group-offsets.ts'
import { createKafkaError } from '../errors.ts'
import { Client, PENDING } from './client.ts'

const MAX_HEARTBEAT_INTERVAL_MS = 3000

function subtractPartitions(
  partitions: readonly TopicPartition[],
  others: readonly TopicPartition[],
): TopicPartition[] {
  const excluded = new Set(others.map(partitionKey))
  return partitions.filter((topicPartition) => !excluded.has(partitionKey(topicPartition)))
}

/** The membership port of the in-process cluster: the client side of the cooperative rebalance protocol. */
export class ClusterMembership extends Client<MembershipOptions> implements Membership {
  readonly pinsGeneration: boolean = true
  private readonly group: Group = this.broker.getGroup(this.options.groupId)
  private listener: MembershipListener | undefined
  private topics: readonly string[] = []
  private member: Member | undefined
  /** The member that was assigned `owned`. It differs from `member` after a static member has rejoined silently. */
  private pinnedMember: Member | undefined
  private owned: readonly TopicPartition[] = []
  /** The last generation that the client has received. */
  private generation = -1
  private mustRejoin = false
  private lost = false
  private failed = false
  /** The start time of the listener's running rebalance callback. */
  private busySinceMs: number | undefined
  private lastPollMs = 0
  private lastCommit: Promise<unknown> = Promise.resolve()
  private nextStep: Timer | undefined
  private nextPoll: Timer | undefined
  /** While isolated, the client-side session timeout. After reconnecting, the timer of the next heartbeat. */
  private heartbeat: Timer | undefined

  subscribe(topics: readonly string[], listener: MembershipListener): void {
    if (this.terminalError) {
      if (this.link.state === 'crashed') this.link.scheduleAfterLatency(() => listener.failed(this.terminalError!))
      return
    }
    const sorted = [...new Set(topics)].sort()
    this.mustRejoin ||= sorted.join() !== this.topics.join()
    this.topics = sorted
    if (!this.listener) this.schedulePoll()
    this.listener = listener
    this.schedule()
  }

  isLost(): boolean {
    this.checkPollInterval()
    return this.lost || this.failed
  }

  committed(partitions: readonly TopicPartition[]): Promise<(CommittedOffset | undefined)[]> {
    const { offsets } = this.group
    return this.request('membership.committed', () => {
      if (partitions.some((topicPartition) => offsets.isUnstable(topicPartition))) return PENDING
      this.group.expireOffsets()
      return partitions.map((topicPartition) => offsets.get(topicPartition))
    })
  }

  commit(offsets: readonly CommittedOffset[]): Promise<void> {
    const member = this.committingMember
    const send = (): Promise<void> =>
      this.request('membership.commit', () => {
        if (this.listener) this.checkMember(member)
        else if (!this.group.isEmpty)
          throw createKafkaError('rebalance', 'Only a member can commit to a group that has members.')
        this.group.offsets.commit(offsets)
      })
    const result = this.lastCommit.then(send, send)
    this.lastCommit = result
    return result
  }

  /**
   * Captures the current member and generation for a transaction. The broker calls the returned function to validate
   * them; partition ownership is not checked. Offsets from a client outside the group are not fenced.
   */
  createMemberValidator(): () => GroupOffsets {
    const { committingMember: member, generation } = this
    return () => {
      if (this.listener) this.checkMember(member)
      if (this.listener && generation !== this.group.generation) {
        throw createKafkaError(
          'rebalance',
          `Generation ${generation} is stale; the group is at ${this.group.generation}.`,
        )
      }
      return this.group.offsets
    }
  }

  override close({ leaveGroup = true }: { readonly leaveGroup?: boolean } = {}): Promise<void> {
    const shouldLeave = leaveGroup || !this.options.instanceId
    if (this.member && shouldLeave && this.link.isUp && !this.terminalError) this.group.remove(this.member)
    return super.close()
  }

  protected override onLinkChanged(): void {
    const { member } = this
    const { clock } = this.broker
    const { sessionTimeoutMs } = this.options
    this.heartbeat?.cancel()
    this.heartbeat = undefined
    if (member && this.link.isUp) {
      this.group.cancelSessionTimeout(member)
      const onHeartbeat = (): void => {
        this.heartbeat = undefined
        this.notify()
      }
      this.heartbeat = clock.setTimer(onHeartbeat, Math.min(sessionTimeoutMs / 3, MAX_HEARTBEAT_INTERVAL_MS))
    } else if (member) {
      this.group.startSessionTimeout(member)
      if (!this.link.unaware) this.heartbeat = clock.setTimer(() => this.markLost(), sessionTimeoutMs)
    }
    this.schedule()
  }

  protected override onStopped(): void {
    for (const timer of [this.nextStep, this.nextPoll, this.heartbeat]) timer?.cancel()
    if (this.member) this.group.startSessionTimeout(this.member)
    if (this.link.state === 'crashed') this.fail(this.terminalError!)
  }

  private get committingMember(): Member | undefined {
    return (this.pinsGeneration && this.pinnedMember) || this.member
  }

  private checkMember(member: Member | undefined): void {
    if (member?.status === 'active' && !this.isLost()) return
    if (member && member === this.member) this.updateStatus(member)
    throw createKafkaError('rebalance', 'This member is no longer in the group.')
  }

  private get isReceivingUpdates(): boolean {
    return this.link.isUp && !this.heartbeat
  }

  private readonly notify = (): void => {
    if (this.member && this.isReceivingUpdates) this.updateStatus(this.member)
    this.schedule()
  }

  private updateStatus(member: Member): void {
    if (member.status === 'active') this.generation = this.group.generation
    else if (member.status === 'evicted' && this.options.instanceId) {
      // Like librdkafka, an evicted static member rejoins under a new member id without reporting a loss.
      this.member = undefined
      this.schedule()
    } else this.markLost()
  }

  private markLost(): void {
    this.lost = true
    this.schedule()
  }

  private fail(error: Error): void {
    if (this.failed) return
    this.failed = true
    // Deferred, so that the listener does not run inside the call that crashed the instance.
    queueMicrotask(() => this.listener?.failed(error))
  }

  private schedulePoll(): void {
    this.lastPollMs = this.broker.clock.now()
    this.nextPoll = this.broker.clock.setTimer(() => {
      this.checkPollInterval()
      this.schedulePoll()
    }, this.options.maxPollIntervalMs / 10)
  }

  /** Leaves the group if a blocked event loop or a rebalance callback has exceeded `maxPollIntervalMs`. */
  private checkPollInterval(): void {
    if (!this.member || this.lost || this.terminalError) return
    const idleMs = this.broker.clock.now() - Math.min(this.lastPollMs, this.busySinceMs ?? this.lastPollMs)
    if (idleMs <= this.options.maxPollIntervalMs) return
    if (this.link.isUp) this.group.remove(this.member)
    this.markLost()
  }

  private schedule(): void {
    if (this.terminalError || this.failed) return
    this.nextStep ??= this.link.scheduleAfterLatency(() => {
      this.nextStep = undefined
      if (this.listener && !this.terminalError) this.step()
    })
  }

  /** Performs the next client action of the rebalance protocol. */
  private step(): void {
    const { member } = this
    if (this.lost && member?.status === 'replaced') {
      this.fail(createKafkaError('fatal', `Another member has taken the static id "${this.options.instanceId}".`))
    } else if (this.busySinceMs !== undefined) return
    else if (this.lost) this.trackCallback(this.handleMembershipLoss())
    else if (!this.isReceivingUpdates) return
    else if (member?.pendingAssignment) this.trackCallback(this.applyAssignment(member))
    else if (!member || (!member.joined && (this.mustRejoin || this.group.rebalancing))) this.join()
  }

  private join(): void {
    const subscription = { topics: this.topics, owned: this.member ? this.owned : [] }
    this.mustRejoin = false
    if (this.member) this.group.rejoin(this.member, subscription)
    else this.member = this.group.add(this.options, subscription, this.notify)
    this.notify()
  }

  private trackCallback(callbackResult: Promise<void>): void {
    this.busySinceMs = this.broker.clock.now()
    const onDone = (): void => {
      this.busySinceMs = undefined
      this.schedule()
    }
    callbackResult.then(onDone, (error) => this.fail(error))
  }

  private async applyAssignment(member: Member): Promise<void> {
    if (this.committingMember !== member && this.owned.length > 0) return this.markLost()
    this.pinnedMember = member
    const assignment = member.pendingAssignment!
    member.pendingAssignment = undefined
    const revoked = subtractPartitions(this.owned, assignment)
    if (revoked.length > 0) {
      await this.listener!.revoked(revoked)
      this.owned = subtractPartitions(this.owned, revoked)
      this.mustRejoin = true
      if (this.isLost() || this.terminalError) return
    }
    const added = subtractPartitions(assignment, this.owned)
    this.owned = assignment
    await this.listener!.assigned(added)
  }

  private async handleMembershipLoss(): Promise<void> {
    const { owned, member } = this
    if (member && this.link.isUp) this.group.remove(member)
    this.member = undefined
    this.pinnedMember = undefined
    this.owned = []
    if (owned.length > 0) await this.listener!.lost([...owned])
    this.lost = false
  }
}
