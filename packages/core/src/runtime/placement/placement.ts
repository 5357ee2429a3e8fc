import { randomBytes } from 'node:crypto'
import { abortable, createDeadlineCheck, monotonicNow, sleep, WakeupEvent } from '#common'
import type { TopicPartition } from '#kafka'
import { getSlotTopicName, getStatusTopicName, parseSlotNumber } from '../../topology/graph/topic-names.ts'
import type { SubscriptionController } from '../group/group.ts'
import type { GroupSnapshot } from '../group/group-snapshot.ts'
import type { MemberStatus } from '../group/member-status.ts'
import type { TaskSlotMapping } from '../group/task-slot-mapping.ts'
import { LocalReplicas, type LocalReplicasDependencies } from './local-replicas.ts'
import type { MemberStatusTopic } from './member-status-topic.ts'
import { createStatusKey, MembershipHistory } from './membership-history.ts'
import type { Candidate } from './placement-input.ts'
import { planSlots } from './plan-slots.ts'
import { type Claimant, SlotClaims } from './slot-claims.ts'

const PLAN_INTERVAL_MS = 250
const SHUTDOWN_STATUS_TIMEOUT_MS = 1000
const INITIAL_LAG_POLL = { intervalMs: 25, timeoutMs: 2000 }
// A new member's status normally arrives before the group description includes the member.
const STATUS_TIMEOUT_MS = 3000
// After this delay every member requests an overdue slot, since its planned owner may be unresponsive or have
// computed another plan.
const FALLBACK_SUBSCRIPTION_DELAY_MS = 5000
// A live member republishes its status twice within this time.
const NON_MEMBER_CLAIM_TTL_MS = 10_000

/** The dependencies of `Placement`. */
export interface PlacementDependencies extends LocalReplicasDependencies {
  readonly statusTopic: MemberStatusTopic
  /** Aborted when the instance begins to close. */
  readonly signal: AbortSignal
  readonly onChange: () => void
}

/** State of one group membership, from join to leave. */
interface GroupSession {
  readonly key: string
  readonly replicas: LocalReplicas
  readonly history: MembershipHistory
  readonly claims: SlotClaims
  /** The time of the latest rebalance, and of the latest one that `history` includes. */
  rebalancedAtMs: number
  historyAtMs: number
  subscribe: ((topics: readonly string[]) => void) | undefined
  subscribedSlots: readonly number[] | undefined
}

/**
 * Constrains Kafka's assignor through this member's subscription, and selects its standby tasks. It never starts or
 * stops an active task, so a wrong plan causes a delay but no data loss.
 */
export class Placement implements SubscriptionController {
  private readonly dependencies: PlacementDependencies
  private readonly waker: WakeupEvent
  private session: GroupSession | undefined
  /** Planning is suspended from the start of a rebalance until the empty slots have been refreshed after it. */
  private stage: 'rebalancing' | 'described' | 'fetchingOffsets' | 'planning' = 'rebalancing'
  private hasReachedPlan = false

  constructor(dependencies: PlacementDependencies) {
    this.dependencies = dependencies
    this.waker = new WakeupEvent(dependencies.config.clock, dependencies.signal)
  }

  get hasStabilized(): boolean {
    return this.hasReachedPlan
  }

  readonly wake = (): void => this.waker.wake()

  prepare(slotMapping: TaskSlotMapping): string {
    const { config } = this.dependencies
    const slotCount = slotMapping.strategy.topics.length
    const key = createStatusKey(config.clock.now(), randomBytes(4).toString('hex'))
    const replicas = new LocalReplicas(this.dependencies, slotMapping, slotCount)
    const history = new MembershipHistory(slotCount)
    this.session = {
      key,
      replicas,
      history,
      claims: new SlotClaims(key),
      rebalancedAtMs: 0,
      historyAtMs: 0,
      subscribe: undefined,
      subscribedSlots: undefined,
    }
    this.stage = 'rebalancing'
    return key
  }

  async join(subscribe: (topics: readonly string[]) => void): Promise<void> {
    const { config, signal } = this.dependencies
    const session = this.session!
    session.replicas.setOpenSlots(session.replicas.getSlotsOnDisk())
    // Otherwise each of several members that start concurrently would plan all empty slots for itself and open their
    // stores.
    await abortable(session.replicas.refreshEmptySlots(), signal)
    // The first status must show the warm replicas, or the other members would plan without them.
    const hasTime = createDeadlineCheck(config.clock, INITIAL_LAG_POLL.timeoutMs)
    while (hasTime() && session.replicas.getStatuses().some(({ lag }) => lag === undefined)) {
      await sleep(config.clock, INITIAL_LAG_POLL.intervalMs, signal)
    }
    session.subscribe = subscribe
    this.publishStatus(session)
    this.updateSubscription(session, [])
  }

  onRebalance(assignedPartitions: readonly TopicPartition[]): void {
    const { applicationId, clock } = this.dependencies.config
    if (!this.session) return
    const slots = assignedPartitions.flatMap(({ topic }) => parseSlotNumber(applicationId, topic) ?? [])
    this.session.claims.setAssignedSlots(new Set(slots))
    this.session.rebalancedAtMs = monotonicNow(clock)
    this.stage = 'rebalancing'
    this.waker.wake()
  }

  onGroupSnapshot(group: GroupSnapshot): void {
    if (!this.session) return
    this.session.history.update(group, monotonicNow(this.dependencies.config.clock))
    this.session.historyAtMs = this.session.rebalancedAtMs
    this.stage = 'described'
    this.waker.wake()
  }

  onEvicted(): void {
    if (!this.session?.subscribe) return
    // The client can rejoin before it is closed, when other members already subscribe to its slots.
    this.updateSubscription(this.session, [])
    this.leave()
  }

  leave(): void {
    this.session = undefined
    this.dependencies.statusTopic.stopPublishing()
  }

  /** Notifies the other members that this instance will not rejoin. */
  async publishShutdownStatus(): Promise<void> {
    if (!this.session) return
    const { statusTopic, config } = this.dependencies
    statusTopic.publishStatus(this.session.key, {
      ...this.publishStatus(this.session),
      replicas: [],
      hasLeftPermanently: true,
    })
    // A lost status only delays the other members, so the flush must not consume the timeout of the final commit.
    const flushed = new WakeupEvent(config.clock)
    statusTopic.flush().then(flushed.wake, flushed.wake)
    await flushed.wait(SHUTDOWN_STATUS_TIMEOUT_MS)
  }

  /** Publishes the status and applies the plan periodically. Never resolves; rejects on close or failure. */
  async run(): Promise<never> {
    const { signal } = this.dependencies
    for (;;) {
      await this.waker.wait(PLAN_INTERVAL_MS)
      signal.throwIfAborted()
      const { session } = this
      if (!session?.subscribe) continue
      if (this.stage === 'described') {
        this.stage = 'fetchingOffsets'
        await abortable(session.replicas.refreshEmptySlots(), signal)
        if (this.stage === 'fetchingOffsets') this.stage = 'planning'
        if (session !== this.session) continue
      }
      this.publishStatus(session)
      if (this.stage === 'planning') this.applyPlan(session)
      this.acquireSlots(session)
      this.publishStatus(session)
    }
  }

  private publishStatus({ key, replicas, history, claims }: GroupSession): MemberStatus {
    const { config, settings, statusTopic } = this.dependencies
    const sinceMs = monotonicNow(config.clock) - settings.restartGraceMs
    const status = {
      zone: settings.zone,
      numStandbyReplicas: settings.numStandbyReplicas,
      maxWarmupReplicas: settings.maxWarmupReplicas,
      replicas: replicas.getStatuses(),
      emptySlots: replicas.emptySlots,
      isAwaitingRejoin: history.updateAwaitedMembers(
        sinceMs,
        (statusKey) => statusTopic.getStatus(statusKey)?.hasLeftPermanently === true,
      ),
      hasLeftPermanently: false,
      claims: claims.status,
    }
    statusTopic.publishStatus(key, status)
    return status
  }

  private applyPlan(session: GroupSession): void {
    const { config, settings, statusTopic, onChange } = this.dependencies
    const { history, replicas } = session
    const nowMs = monotonicNow(config.clock)
    const reportingMembers = history.members.flatMap((member) => {
      const status = statusTopic.getStatus(member.key)
      return status ? { ...member, status } : []
    })
    const membersWithoutStatus = history.members.filter(({ key }) => !statusTopic.getStatus(key))
    if (membersWithoutStatus.some(({ key }) => nowMs - history.getFirstSeenMs(key) < STATUS_TIMEOUT_MS)) return
    const members = reportingMembers.map(({ assignedSlots, status }) => createCandidate(assignedSlots, status))
    const self = members[reportingMembers.findIndex(({ key }) => key === session.key)]
    if (!self) return

    const graceEndedMs = nowMs - settings.restartGraceMs
    const slots = [...replicas.getTasksBySlot().keys()].filter(
      (slot) => !membersWithoutStatus.some(({ assignedSlots }) => assignedSlots.has(slot)),
    )
    const plans = [
      ...planSlots({
        members,
        slots: slots.sort((a, b) => a - b),
        // All members must compute the same plan, even during a deploy that changes these settings.
        numStandbyReplicas: Math.max(...reportingMembers.map(({ status }) => status.numStandbyReplicas)),
        maxWarmupReplicas: Math.max(...reportingMembers.map(({ status }) => status.maxWarmupReplicas)),
        isAwaitingRejoin: reportingMembers.some(({ status }) => status.isAwaitingRejoin),
        overdueSlots: new Set([...history.getSlotsUnassignedSince(graceEndedMs), ...history.getOrphanedSlots()]),
      }),
    ]
    const fallbackSlots = history
      .getSlotsUnassignedSince(graceEndedMs - FALLBACK_SUBSCRIPTION_DELAY_MS)
      .filter((slot) => slots.includes(slot))
    replicas.setOpenSlots(plans.flatMap(([slot, { replicaHosts }]) => (replicaHosts.has(self) ? slot : [])))
    const plannedSlots = plans.flatMap(([slot, { subscriber }]) => (subscriber === self ? slot : []))
    session.claims.request(new Set([...fallbackSlots, ...plannedSlots]), this.getClaimants(session))
    const isAnyRunning = slots.length === 0 || members.some(({ assignedSlots }) => assignedSlots.size > 0)
    if (this.hasReachedPlan || !isAnyRunning || plans.some(([, { pendingMembers }]) => pendingMembers.includes(self)))
      return
    this.hasReachedPlan = true
    onChange()
  }

  private acquireSlots(session: GroupSession): void {
    const { config, statusTopic } = this.dependencies
    const { key, claims, history } = session
    claims.acquire({
      nowMs: monotonicNow(config.clock),
      readBackSequence: statusTopic.getReceivedStatuses().get(key)?.status.claims?.sequence,
      claimants: this.getClaimants(session),
      isFallbackOwner: (slot) => history.members[slot % history.members.length]?.key === key,
    })
    this.updateSubscription(session, claims.subscribedSlots)
  }

  /** Returns the claims of the other members, including those that may have joined since the latest snapshot. */
  private getClaimants({ key: ownKey, history, historyAtMs, rebalancedAtMs }: GroupSession): Claimant[] {
    const { config, statusTopic } = this.dependencies
    const claimants = new Map<string, Claimant>()
    const expiredMs = monotonicNow(config.clock) - NON_MEMBER_CLAIM_TTL_MS
    const sinceMs = Math.max(historyAtMs, expiredMs)
    // Each join causes a rebalance, so without a recent one, any claimant outside the snapshot was evicted. A client
    // that loses its coordinator during a rebalance does not detect its eviction, and keeps publishing its claims.
    const mayHaveNewMembers = rebalancedAtMs > expiredMs || rebalancedAtMs > historyAtMs
    for (const [key, { status, receivedAtMs }] of statusTopic.getReceivedStatuses()) {
      if (mayHaveNewMembers && receivedAtMs > sinceMs)
        claimants.set(key, { key, claimedSlots: status.claims?.slots ?? [], assignedSlots: new Set() })
    }
    for (const { key, assignedSlots } of history.members) {
      const claimedSlots = statusTopic.getStatus(key)?.claims?.slots ?? [...assignedSlots]
      claimants.set(key, { key, claimedSlots, assignedSlots })
    }
    claimants.delete(ownKey)
    return [...claimants.values()]
  }

  private updateSubscription(session: GroupSession, slots: Iterable<number>): void {
    const { applicationId, logger } = this.dependencies.config
    const sortedSlots = [...slots].sort((a, b) => a - b)
    if (session.subscribedSlots?.join() === sortedSlots.join()) return
    session.subscribedSlots = sortedSlots
    logger.debug({ slots: sortedSlots }, 'Subscribing to assignment slots')
    // The status topic keeps the subscription non-empty; a member with an empty one leaves the group.
    session.subscribe!([
      getStatusTopicName(applicationId),
      ...sortedSlots.map((slot) => getSlotTopicName(applicationId, slot)),
    ])
  }
}

function createCandidate(assignedSlots: ReadonlySet<number>, status: MemberStatus): Candidate {
  const { zone, replicas, emptySlots, claims } = status
  return {
    zone,
    assignedSlots,
    replicas: new Map(replicas.map(({ slot, state }) => [slot, state])),
    emptySlots: new Set(emptySlots),
    hasOtherPlanner: claims === undefined,
  }
}
