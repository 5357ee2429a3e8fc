import { SerialQueue } from '#common'
import type { CommittedOffset, Membership } from '../../ports/ports.ts'
import type { Connection } from '../connection.ts'
import type { GroupMetadata, MemberClient, ProducerClient } from '../driver.ts'
import {
  CODES,
  createAbortableError,
  createFencedWriterError,
  createForeignMemberError,
  createNoBrokersError,
  getErrorCode,
} from '../errors.ts'
import { toClientOffsets } from '../member/membership.ts'
import { ReconnectingMembership } from '../member/reconnecting-membership.ts'
import { CoordinatorRefresher } from './coordinator-refresher.ts'
import type { SendQueue } from './send-queue.ts'

/** The client continues a call that timed out, and calling again resumes the wait. So waits can be short. */
const MAX_WAIT_MS = 250

const INVALID_STATE_CODES = new Set([CODES.ERR__STATE, CODES.ERR__CONFLICT])

const isResumable = (error: unknown): boolean => (error as { isRetriable?: boolean }).isRetriable === true

/** Runs a producer's transactions sequentially. */
export class Transactions {
  private readonly connection: Connection
  private readonly producer: ProducerClient
  private readonly queue: SendQueue
  /** The client rejects concurrent calls. */
  private readonly calls = new SerialQueue()
  private requireStillMember: (() => void) | undefined
  /** Set while the outcome of a commit is unknown. */
  private isCommitting = false
  /** Set when adding offsets timed out: they may or may not be in the transaction. */
  private areOffsetsInDoubt = false
  /**
   * Adding offsets ignores its timeout while the group coordinator is unavailable, and blocks every later call
   * (librdkafka 2.16.0, its issue 5456).
   */
  private isAddingOffsets = false
  private readonly coordinatorRefresher: CoordinatorRefresher
  private pendingRefresh: Promise<unknown> | undefined

  constructor(connection: Connection, producer: ProducerClient, queue: SendQueue) {
    this.connection = connection
    this.producer = producer
    this.queue = queue
    this.coordinatorRefresher = new CoordinatorRefresher(connection, producer)
  }

  /** Whether the client is in a call that may never return. */
  get mayBeBlocked(): boolean {
    return this.isAddingOffsets
  }

  /** Resolves when nothing here uses the producer beside the connection's own calls. */
  async waitUntilIdle(): Promise<void> {
    await this.pendingRefresh
  }

  /** Fences the predecessor, and begins the first transaction. */
  start(): Promise<void> {
    return this.runWithErrorMapping('start transactions', async () => {
      await this.callResumable('initTransactions')
      await this.coordinatorRefresher.start()
      await this.begin()
    })
  }

  sendOffsets(offsets: readonly CommittedOffset[], member: Membership): Promise<void> {
    return this.runWithErrorMapping('add offsets to the transaction', async () => {
      // In either case the broker would not validate the member's generation.
      if (offsets.length === 0 || !(member instanceof ReconnectingMembership)) throw createForeignMemberError()
      const clientOffsets = toClientOffsets(offsets)
      this.areOffsetsInDoubt = true
      this.requireStillMember = await member.runInGeneration((client, metadata) =>
        this.addOffsets(clientOffsets, client, metadata),
      )
      this.areOffsetsInDoubt = false
    })
  }

  commit(): Promise<void> {
    return this.runWithErrorMapping('commit the transaction', async () => {
      if (!this.isCommitting) {
        // The commit would flush too, but in steps of 10 ms.
        await this.queue.waitUntilEmpty()
        this.requireStillMember?.()
        // The client fails a commit only for the records that it has accepted.
        if (this.queue.hasRejectedOverflow) throw createAbortableError('A record could not be written.', undefined)
        if (this.areOffsetsInDoubt)
          throw createAbortableError('Offsets could not be added to the transaction.', undefined)
      }
      this.isCommitting = true
      try {
        await this.callResumable('commitTransaction')
      } catch (error) {
        this.isCommitting = isResumable(error) || getErrorCode(error) === CODES.ERR__TIMED_OUT
        throw error
      }
      // The commit has succeeded even if the next transaction cannot begin. The next call reports that error.
      await this.begin().catch(() => {})
    })
  }

  abort(): Promise<void> {
    return this.runWithErrorMapping('abort the transaction', async () => {
      // Only a new writer can resolve it: opening one waits for the transaction to commit or abort.
      if (this.isCommitting)
        throw createFencedWriterError('A transaction cannot be aborted while its commit is in progress.')
      if (this.isAddingOffsets)
        throw createFencedWriterError("The Kafka client still waits for the group's coordinator.")
      this.queue.dropOverflow()
      await this.callResumable('abortTransaction')
      await this.queue.waitUntilEmpty()
      await this.queue.takeFailures()
      await this.begin()
    })
  }

  private async addOffsets(
    offsets: CommittedOffset[],
    member: MemberClient,
    metadata: GroupMetadata | undefined,
  ): Promise<void> {
    const { requestTimeoutMs } = this.connection
    const adding = this.call(() => this.producer.sendOffsets(offsets, member, metadata, requestTimeoutMs))
    const previous = this.pendingRefresh
    this.pendingRefresh = this.coordinatorRefresher.refreshUntilSettled(adding, offsets[0]!.topic).then(() => previous)
    this.isAddingOffsets = true
    try {
      await adding
    } finally {
      this.isAddingOffsets = false
    }
  }

  private begin(): Promise<void> {
    this.requireStillMember = undefined
    this.isCommitting = false
    this.areOffsetsInDoubt = false
    return this.call(() => this.producer.beginTransaction())
  }

  private callResumable(method: 'initTransactions' | 'commitTransaction' | 'abortTransaction'): Promise<void> {
    const attempt = (timeoutMs: number): Promise<void> => this.call(() => this.producer[method](timeoutMs))
    return this.connection.retry(attempt, isResumable, () => MAX_WAIT_MS)
  }

  private call(start: () => Promise<void>): Promise<void> {
    return this.calls.run(() => {
      if (this.connection.hasNoBrokers) throw createNoBrokersError()
      return this.connection.call(start)
    })
  }

  private async runWithErrorMapping(action: string, work: () => Promise<void>): Promise<void> {
    try {
      await work()
    } catch (error) {
      const kafkaError = this.connection.toKafkaError(error, action)
      // The client is in an unexpected state, and only replacing it restores a known state.
      throw kafkaError.kind === 'fatal' && INVALID_STATE_CODES.has(getErrorCode(error))
        ? createFencedWriterError(kafkaError.message, error)
        : kafkaError
    }
  }
}
