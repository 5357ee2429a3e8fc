import { setTimeout as delay } from 'node:timers/promises'
import { getErrorMessage, SerialQueue } from '#common'
import { KafkaError } from '../../ports/kafka-error.ts'
import {
  type CommittedOffset,
  type Membership,
  type MembershipListener,
  type MembershipOptions,
  partitionKey,
  type TopicPartition,
} from '../../ports/ports.ts'
import type { Connection } from '../connection.ts'
import type { GroupMetadata, MemberClient } from '../driver.ts'
import {
  CODES,
  createClosedError,
  createStaleMemberError,
  getErrorCode,
  isNotAuthorized,
  isTransient,
} from '../errors.ts'
import { settlesWithin } from '../waiting.ts'
import { Subscription } from './subscription.ts'

const FATAL_JOIN_CODES = new Set([
  CODES.ERR_INVALID_SESSION_TIMEOUT,
  CODES.ERR_INVALID_GROUP_ID,
  CODES.ERR_INCONSISTENT_GROUP_PROTOCOL,
  CODES.ERR_GROUP_MAX_SIZE_REACHED,
])

const MAX_POLL_GAP_MS = 1000
const LEAVE_WAIT_MS = 2000
const CHECK_INTERVAL_MS = 5
/** How long a transaction waits for a rebalance to reach this member. After that, the broker rejects its offsets. */
const GENERATION_WAIT_MS = 3000

/** Adds offsets to a transaction. `metadata` is undefined if the driver cannot pin a generation. */
export type AddOffsets = (client: MemberClient, metadata: GroupMetadata | undefined) => Promise<void>

/** Validates and copies offsets. The client truncates metadata at a NUL, and commits 0 for a non-numeric offset. */
export function toClientOffsets(offsets: readonly CommittedOffset[]): CommittedOffset[] {
  return offsets.map(({ topic, partition, offset, metadata }) => {
    if (Number.isSafeInteger(offset) && offset >= 0 && !metadata?.includes('\0')) {
      return { topic, partition, offset, metadata }
    }
    const message = `offset (${offset}) must be a non-negative integer, and metadata must not contain a NUL character.`
    throw new KafkaError('KAFKA_FAILED', 'fatal', message, { topic, partition })
  })
}

/** The Membership port on Confluent's client: a consumer that acknowledges every assignment and fetches nothing. */
export class ConfluentMembership implements Membership {
  private readonly connection: Connection
  private readonly options: MembershipOptions
  private readonly client: MemberClient
  private readonly pollTimer: NodeJS.Timeout
  private listener: MembershipListener | undefined
  private readonly rebalances = new SerialQueue()
  /** Serializes commits and rebalance acknowledgements, which advance the client to the next generation. */
  private readonly commits = new SerialQueue()
  /** The partitions that the client regards as its own, by partition key. */
  private readonly ownedPartitions = new Map<string, TopicPartition>()
  /** The partitions that the listener regards as its own. They are fewer after an eviction that the client missed. */
  private readonly announcedPartitions = new Map<string, TopicPartition>()
  /** The group metadata of the latest rebalance, under which the announced partitions are owned. */
  private pinnedMetadata: GroupMetadata | undefined
  /** The client delivers one rebalance at a time, and cannot close until it is acknowledged. */
  private pendingRebalance: { readonly isAssignment: boolean } | undefined
  private acknowledgementCount = 0
  private evictionCount = 0
  /** Outside a generation the client commits as "no member", which the broker does not fence. */
  private state: 'unsubscribed' | 'joining' | 'joined' | 'lost' | 'failed' = 'unsubscribed'
  private readonly subscription: Subscription
  private hasFailedByFencing = false

  private constructor(connection: Connection, options: MembershipOptions, client: MemberClient) {
    this.connection = connection
    this.options = options
    this.client = client
    const onFailure = (error: unknown): void =>
      this.fail(connection.toKafkaError(error, `join the group "${options.groupId}"`))
    this.subscription = new Subscription(connection, client, onFailure)
    client.start({
      onRebalance: (isAssignment, partitions) => this.onRebalance(isAssignment, partitions),
      onError: (error) => this.onError(error),
    })
    // The client leaves the group unless it is polled, which is how a blocked event loop loses its partitions.
    this.pollTimer = setInterval(() => client.poll(), Math.min(MAX_POLL_GAP_MS, options.maxPollIntervalMs / 10))
  }

  static async open(connection: Connection, options: MembershipOptions): Promise<ConfluentMembership> {
    return new ConfluentMembership(connection, options, await connection.driver.openMember(connection))
  }

  get pinsGeneration(): boolean {
    return this.client.getGroupMetadata !== undefined
  }

  get hasNoBrokers(): boolean {
    return this.connection.hasNoBrokers
  }

  /** Whether this client failed because the broker gave its instance id to another member id. It cannot rejoin. */
  get isFenced(): boolean {
    return this.hasFailedByFencing
  }

  subscribe(topics: readonly string[], listener: MembershipListener): void {
    if (this.connection.isClosed) throw createClosedError()
    this.listener = listener
    if (this.state === 'unsubscribed') this.state = 'joining'
    try {
      this.subscription.set(topics)
    } catch (error) {
      throw this.connection.toKafkaError(error, `join the group "${this.options.groupId}"`)
    }
  }

  isLost(): boolean {
    if (this.state === 'lost' || this.state === 'failed') return true
    return this.client.isAssignmentLost()
  }

  async committed(partitions: readonly TopicPartition[]): Promise<(CommittedOffset | undefined)[]> {
    if (partitions.length === 0) return []
    const requestedPartitions = partitions.map(({ topic, partition }) => ({ topic, partition }))
    try {
      return await this.connection.retry((timeoutMs) => this.readOffsets(requestedPartitions, timeoutMs))
    } catch (error) {
      if (getErrorCode(error) === CODES.ERR__FATAL) throw createStaleMemberError('Offsets could not be read.', error)
      throw this.connection.toKafkaError(error, `read the offsets of the group "${this.options.groupId}"`)
    }
  }

  async commit(offsets: readonly CommittedOffset[]): Promise<void> {
    if (offsets.length === 0) return
    const clientOffsets = toClientOffsets(offsets)
    try {
      await this.enqueueCommit(() => this.client.commit(clientOffsets))
    } catch (error) {
      if (getErrorCode(error) === CODES.ERR__FATAL) throw createStaleMemberError('Offsets were rejected.', error)
      throw this.connection.toKafkaError(error, `commit the offsets of the group "${this.options.groupId}"`)
    }
  }

  /**
   * Calls `addOffsets` with the group metadata under which this member owns its partitions. Resolves with a
   * check to call just before the commit, which throws if the member has been evicted since.
   */
  async runInGeneration(addOffsets: AddOffsets): Promise<() => void> {
    const evictionsBefore = this.evictionCount
    const requireNotEvicted = (): void => {
      if (this.isLost() || this.evictionCount !== evictionsBefore)
        throw createStaleMemberError('Offsets were rejected.')
    }
    const deadlineMs = performance.now() + GENERATION_WAIT_MS
    while (this.isPinOutdated() && performance.now() < deadlineMs) await delay(CHECK_INTERVAL_MS)
    // The call may never return. In that case it must not block rebalances, and its transaction is never committed.
    await this.enqueueCommit((metadata) => this.connection.waitWithTimeout(addOffsets(this.client, metadata)))
    requireNotEvicted()
    return requireNotEvicted
  }

  close({ leaveGroup = true }: { readonly leaveGroup?: boolean } = {}): Promise<void> {
    this.listener = undefined
    return this.connection.close(() => this.disconnect(leaveGroup))
  }

  /** Disconnects the consumer. For callers that close the connection themselves instead of calling `close`. */
  async disconnect(leaveGroup: boolean): Promise<void> {
    // Wait for a pending commit before releasing the partitions.
    await settlesWithin(
      this.commits.run(() => {}),
      this.options.requestTimeoutMs,
    )
    this.acknowledgeRebalance()
    const isStatic = this.options.instanceId !== undefined
    if (isStatic ? leaveGroup && this.state !== 'failed' : this.ownedPartitions.size === 0) await this.leave()
    clearInterval(this.pollTimer)
    await this.client.disconnect()
  }

  /** The client enters a generation before it delivers that generation's rebalance, which advances the pin. */
  private isPinOutdated(): boolean {
    const pinned = this.pinnedMetadata
    if (!pinned || this.isLost() || this.connection.isClosed) return false
    const current = this.client.getGroupMetadata!()
    return current?.memberId === pinned.memberId && current.generationId !== pinned.generationId
  }

  /** Returns the group metadata for a commit, if the driver exposes it. Throws if the member has been replaced. */
  private requireGroupMetadata(): GroupMetadata | undefined {
    if (!this.client.getGroupMetadata) return undefined
    const current = this.client.getGroupMetadata()
    if (current && this.state === 'unsubscribed') return current
    const pinned = this.pinnedMetadata
    if (pinned && pinned.generationId >= 0 && pinned.memberId === current?.memberId) return pinned
    throw createStaleMemberError('Offsets were rejected.')
  }

  /** Queues `commit`. It is skipped if the caller has timed out by then, and rejects outside a generation. */
  private async enqueueCommit(commit: (metadata: GroupMetadata | undefined) => Promise<void>): Promise<void> {
    let isCancelled = false
    const queuedCommit = this.commits.run(() => {
      if (isCancelled) return
      if (this.connection.isClosed) throw createClosedError()
      if (this.state === 'joining' || this.isLost()) throw createStaleMemberError('Offsets were rejected.')
      return commit(this.requireGroupMetadata())
    })
    try {
      await this.connection.waitWithTimeout(queuedCommit)
    } finally {
      isCancelled = true
    }
  }

  private async readOffsets(
    requestedPartitions: TopicPartition[],
    timeoutMs: number,
  ): Promise<(CommittedOffset | undefined)[]> {
    const results = await this.connection.call(() => this.client.fetchCommitted(requestedPartitions, timeoutMs))
    return results.map(({ offset, metadata, error }, index) => {
      // Any other error of a partition, such as a pending transaction, ends without the caller's help.
      if (error) throw isNotAuthorized(error) ? error : Object.assign(error, { code: CODES.ERR__TIMED_OUT })
      if (offset < 0) return undefined
      return metadata
        ? { ...requestedPartitions[index]!, offset, metadata }
        : { ...requestedPartitions[index]!, offset }
    })
  }

  private onRebalance(isAssignment: boolean, partitions: readonly TopicPartition[]): void {
    for (const { topic, partition } of partitions) {
      if (isAssignment) this.ownedPartitions.set(partitionKey({ topic, partition }), { topic, partition })
      else this.ownedPartitions.delete(partitionKey({ topic, partition }))
    }
    this.pendingRebalance = { isAssignment }
    if (this.connection.isClosed) {
      this.acknowledgeRebalance()
      return
    }
    // A static member that is evicted during a join gets a new member id, and the client reports no loss.
    const metadata = this.client.getGroupMetadata?.()
    const isReplaced = this.announcedPartitions.size > 0 && metadata?.memberId !== this.pinnedMetadata?.memberId
    const isEviction = isReplaced || (!isAssignment && this.client.isAssignmentLost())
    if (isEviction) this.evictionCount++
    this.pinnedMetadata = isEviction ? undefined : metadata
    void this.rebalances.run(async () => {
      if (isEviction)
        await this.notify(
          'lost',
          this.withdrawPartitions((key) => isReplaced || !this.ownedPartitions.has(key)),
        )
      else if (!isAssignment)
        await this.notify(
          'revoked',
          this.withdrawPartitions((key) => !this.ownedPartitions.has(key)),
        )
      this.pinnedMetadata = metadata
      if (isAssignment) await this.notify('assigned', this.announcePartitions())
      await this.commits.run(() => this.acknowledgeRebalance())
    })
  }

  /** Returns the owned partitions that the listener does not have yet. */
  private announcePartitions(): TopicPartition[] {
    const entries = [...this.ownedPartitions].filter(([key]) => !this.announcedPartitions.has(key))
    for (const [key, partition] of entries) this.announcedPartitions.set(key, partition)
    return entries.map(([, partition]) => partition)
  }

  /** Returns the listener's partitions whose keys match, and removes them. */
  private withdrawPartitions(matches: (key: string) => boolean): TopicPartition[] {
    const entries = [...this.announcedPartitions].filter(([key]) => matches(key))
    for (const [key] of entries) this.announcedPartitions.delete(key)
    return entries.map(([, partition]) => partition)
  }

  private acknowledgeRebalance(): void {
    const rebalance = this.pendingRebalance
    this.pendingRebalance = undefined
    if (!rebalance) return
    this.acknowledgementCount++
    try {
      this.client.acknowledgeRebalance(rebalance.isAssignment)
    } catch (error) {
      this.fail(this.connection.toKafkaError(error, 'acknowledge a rebalance'))
    }
  }

  private async notify(event: 'assigned' | 'revoked' | 'lost', partitions: readonly TopicPartition[]): Promise<void> {
    if (this.state === 'failed') return
    if (event !== 'revoked') this.state = event === 'lost' ? 'lost' : 'joined'
    try {
      await this.listener?.[event](partitions)
    } catch (cause) {
      const message = `A rebalance could not be completed: ${getErrorMessage(cause)}`
      this.fail(new KafkaError('KAFKA_FAILED', 'fatal', message, { cause }))
    }
    if (this.state === 'lost') this.state = 'joining'
  }

  private onError(error: unknown): void {
    const code = getErrorCode(error)
    const action = `join the group "${this.options.groupId}"`
    if (isNotAuthorized(error)) this.fail(this.connection.toKafkaError(error, action))
    else if (code === CODES.ERR__FATAL) {
      this.hasFailedByFencing ||= this.state !== 'failed'
      const hint = 'Each running instance needs a group instance id of its own.'
      const message = `Could not stay in the group "${this.options.groupId}": another member has taken this one's static id. ${hint}`
      this.fail(new KafkaError('KAFKA_FAILED', 'fatal', message, { cause: error }))
    } else if (FATAL_JOIN_CODES.has(code)) {
      const hint =
        "Check sessionTimeoutMs against the brokers' limits, and that no other kind of consumer uses this group id."
      const message = `Could not ${action}: ${getErrorMessage(error)}. ${hint}`
      this.fail(new KafkaError('KAFKA_FAILED', 'fatal', message, { cause: error }))
    } else {
      this.connection.logger[isTransient(error) ? 'debug' : 'warn'](
        {},
        `The group member reports: ${getErrorMessage(error)}`,
      )
    }
  }

  private fail(error: KafkaError): void {
    if (this.state === 'failed') return
    this.state = 'failed'
    this.listener?.failed(error)
  }

  /**
   * A member that merely disconnects stays in the group if it is static or has no partition, and the next rebalance
   * waits for its session to end. One that has unsubscribed first leaves.
   */
  private async leave(): Promise<void> {
    const previousAcknowledgementCount = this.acknowledgementCount
    this.client.subscribe([])
    // During a rebalance the client defers the unsubscribe until the acknowledgement, and does not expose that state.
    // Before its first join completes it has no protocol, and leaves automatically.
    const mayBeDeferred = (): boolean =>
      this.acknowledgementCount === previousAcknowledgementCount && this.client.hasRebalanceProtocol()
    const deadline = performance.now() + LEAVE_WAIT_MS
    while ((this.ownedPartitions.size > 0 || mayBeDeferred()) && performance.now() < deadline)
      await delay(CHECK_INTERVAL_MS)
  }
}
