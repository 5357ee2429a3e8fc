import { setTimeout as delay } from 'node:timers/promises'
import { SerialQueue } from '#common'
import type { ClientSettings } from '../../ports/connection-config.ts'
import { isKafkaError } from '../../ports/kafka-error.ts'
import {
  type CommittedOffset,
  type Membership,
  type MembershipListener,
  type MembershipOptions,
  partitionKey,
  type TopicPartition,
} from '../../ports/ports.ts'
import { Connection, type ConnectionOptions } from '../connection.ts'
import { createStaleMemberError } from '../errors.ts'
import { type AddOffsets, ConfluentMembership } from './membership.ts'

const CHECK_INTERVAL_MS = 500
/** The number of consecutive fencings at which the member fails, because a live process shares its instance id. */
const FENCING_LIMIT = 3
/** Fencings are consecutive if they are less than `sessionTimeoutMs` plus this margin apart. */
const FENCING_MARGIN_MS = 30_000

/**
 * A member that replaces its client when that has no brokers or is fenced. Its listener receives an eviction, then a
 * new join.
 */
export class ReconnectingMembership implements Membership {
  private readonly settings: ClientSettings
  private readonly options: MembershipOptions & ConnectionOptions
  private member: ConfluentMembership
  private subscription: { readonly topics: readonly string[]; readonly listener: MembershipListener } | undefined
  private readonly ownedPartitions = new Map<string, TopicPartition>()
  private readonly events = new SerialQueue()
  /** A client that has not subscribed commits as "no member", which the broker does not fence. */
  private isSwitchingClients = false
  private failure: Error | undefined
  private fencingCount = 0
  private lastFencedAtMs = Number.NEGATIVE_INFINITY
  /** Cancels the opening of a replacement client. */
  private cancelReplacement: (() => Promise<void>) | undefined
  private pendingClose: Promise<unknown> | undefined
  private readonly closed = new AbortController()

  private constructor(
    settings: ClientSettings,
    options: MembershipOptions & ConnectionOptions,
    member: ConfluentMembership,
  ) {
    this.settings = settings
    this.options = options
    this.member = member
  }

  static async open(settings: ClientSettings, options: MembershipOptions & ConnectionOptions): Promise<Membership> {
    const initialMember = await ConfluentMembership.open(new Connection(settings, options), options)
    const membership = new ReconnectingMembership(settings, options, initialMember)
    membership.runReconnectLoop().catch((error) => {
      if (membership.closed.signal.aborted) return
      membership.failure = error
      membership.subscription?.listener.failed(error)
    })
    return membership
  }

  get pinsGeneration(): boolean {
    return this.member.pinsGeneration
  }

  subscribe(topics: readonly string[], listener: MembershipListener): void {
    if (this.failure) throw this.failure
    this.subscription = { topics, listener }
    if (!this.isSwitchingClients) this.member.subscribe(topics, this.createForwardingListener(this.member, listener))
  }

  isLost(): boolean {
    return this.isSwitchingClients || this.failure !== undefined || this.member.isLost()
  }

  async committed(partitions: readonly TopicPartition[]): Promise<(CommittedOffset | undefined)[]> {
    const { member } = this
    try {
      return await member.committed(partitions)
    } catch (error) {
      if (member === this.member) throw error
      return this.committed(partitions)
    }
  }

  commit(offsets: readonly CommittedOffset[]): Promise<void> {
    return this.runAsCurrentMember((member) => member.commit(offsets))
  }

  /** See `ConfluentMembership.runInGeneration`. */
  runInGeneration(addOffsets: AddOffsets): Promise<() => void> {
    return this.runAsCurrentMember(async (member) => {
      const requireNotEvicted = await member.runInGeneration(addOffsets)
      return () => {
        this.requireCurrent(member)
        requireNotEvicted()
      }
    })
  }

  async close(options?: { readonly leaveGroup?: boolean }): Promise<void> {
    this.closed.abort()
    await Promise.all([this.member.close(options), this.cancelReplacement?.(), this.pendingClose])
  }

  private async runAsCurrentMember<T>(commit: (member: ConfluentMembership) => Promise<T>): Promise<T> {
    const { member } = this
    this.requireCurrent(member)
    try {
      return await commit(member)
    } catch (error) {
      // A client that was replaced meanwhile is closed, which must not count as a fatal error.
      this.requireCurrent(member)
      throw error
    }
  }

  private requireCurrent(member: ConfluentMembership): void {
    if (this.isSwitchingClients || member !== this.member) throw createStaleMemberError('Offsets were rejected.')
  }

  private createForwardingListener(member: ConfluentMembership, listener: MembershipListener): MembershipListener {
    const forwardEvent =
      (event: 'assigned' | 'revoked' | 'lost') =>
      (partitions: readonly TopicPartition[]): Promise<void> =>
        this.events.run(() => {
          if (member !== this.member || this.closed.signal.aborted) return
          for (const partition of partitions) {
            if (event === 'assigned') this.ownedPartitions.set(partitionKey(partition), partition)
            else this.ownedPartitions.delete(partitionKey(partition))
          }
          return listener[event](partitions)
        })
    const failed = (error: Error): void => {
      if (member !== this.member) return
      if (member.isFenced && this.recordFencing() < FENCING_LIMIT) return
      this.failure = error
      listener.failed(error)
    }
    return { assigned: forwardEvent('assigned'), revoked: forwardEvent('revoked'), lost: forwardEvent('lost'), failed }
  }

  /**
   * Returns the number of consecutive fencings. One does not prove that a second process exists: a delayed request of
   * a dead predecessor, or of this member under an earlier member id, has the same effect. Only a live process rejoins
   * and fences this member again.
   */
  private recordFencing(): number {
    const { logger, instanceId, sessionTimeoutMs } = this.options
    const nowMs = performance.now()
    if (nowMs - this.lastFencedAtMs >= sessionTimeoutMs + FENCING_MARGIN_MS) this.fencingCount = 0
    this.lastFencedAtMs = nowMs
    const fencingCount = ++this.fencingCount
    logger.warn({ instanceId, fencingCount, limit: FENCING_LIMIT }, 'The broker fenced this static member')
    return fencingCount
  }

  /** Resolves once the member has failed. */
  private async runReconnectLoop(): Promise<void> {
    const { signal } = this.closed
    for (;;) {
      await delay(CHECK_INTERVAL_MS, undefined, { signal, ref: false })
      if (this.failure) return
      if (!this.member.hasNoBrokers && !this.member.isFenced) continue
      try {
        await this.switchTo(await this.openReplacement())
      } catch (error) {
        if (!isKafkaError(error, 'retriable')) throw error
      }
    }
  }

  private openReplacement(): Promise<ConfluentMembership> {
    const connection = new Connection(this.settings, this.options)
    const opening = ConfluentMembership.open(connection, this.options)
    this.cancelReplacement = () =>
      connection.close(async () => (await opening.catch(() => undefined))?.disconnect(false))
    return opening.finally(() => {
      this.cancelReplacement = undefined
    })
  }

  private async switchTo(next: ConfluentMembership): Promise<void> {
    if (this.closed.signal.aborted) return next.close()
    this.pendingClose = Promise.all([this.pendingClose, this.member.close({ leaveGroup: false })]).then(() => {})
    this.member = next
    this.isSwitchingClients = true
    await this.events.run(() => {
      const lost = [...this.ownedPartitions.values()]
      this.ownedPartitions.clear()
      if (lost.length > 0 && !this.closed.signal.aborted) return this.subscription?.listener.lost(lost)
    })
    this.isSwitchingClients = false
    if (this.subscription && !this.closed.signal.aborted)
      this.subscribe(this.subscription.topics, this.subscription.listener)
  }
}
