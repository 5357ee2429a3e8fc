import { abortable, assert, createDeadlineCheck, getErrorMessage, monotonicNow } from '#common'
import type { CommittedOffset } from '#kafka'
import { isKafkaError, KafkaError, retryRequest } from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'
import type { CurrentMember } from '../kafka/current-member.ts'
import type { Output } from './output.ts'

/** The subset of the runtime context that a transaction uses. */
export interface TransactionContext {
  readonly config: ResolvedConfig
  readonly output: Output
  readonly member: CurrentMember
  readonly signal: AbortSignal
}

/**
 * The records that the tasks have sent since the last commit. Under exactly-once this is a Kafka transaction. In
 * at-least-once mode a commit only stores the offsets, and sent records cannot be rolled back.
 */
export class Transaction {
  private readonly context: TransactionContext
  private startedMs: number | undefined
  private ending = false
  /** Whether a commit request got no response, in which case the transaction must not be aborted. */
  private isOutcomeUnknown = false

  constructor(context: TransactionContext) {
    this.context = context
  }

  /** While the transaction is being committed or aborted, only the tasks in the commit may send. */
  get isEnding(): boolean {
    return this.ending
  }

  /** Whether it is older than `transactionTimeoutMs`, so that the broker may have aborted it. */
  get isOverdue(): boolean {
    const { clock, transactionTimeoutMs } = this.context.config
    return this.startedMs !== undefined && monotonicNow(clock) - this.startedMs >= transactionTimeoutMs
  }

  /** Called before a task sends. The broker measures the transaction's age from its first record. */
  begin(): void {
    this.startedMs ??= monotonicNow(this.context.config.clock)
  }

  /** Runs the `steps` of a commit or an abort. The output of calls that complete meanwhile is buffered. */
  async runExclusively<T>(steps: () => Promise<T>): Promise<T> {
    assert(!this.ending, 'commits and aborts do not overlap')
    this.ending = true
    try {
      return await steps()
    } finally {
      this.ending = false
    }
  }

  /** The fenced step of a commit: the broker rejects it if the member has been evicted. */
  async commit(offsets: readonly CommittedOffset[]): Promise<void> {
    assert(offsets.length > 0, 'every commit carries offsets, since only they are fenced')
    assert(!this.isOutcomeUnknown, 'no commit follows one whose outcome is unknown')
    this.context.member.requireOwnership()
    await (this.context.config.exactlyOnce ? this.commitTransaction(offsets) : this.commitOffsets(offsets))
    this.startedMs = undefined
  }

  /** Aborts the Kafka transaction. Replaces the writer if the abort fails or a commit has an unknown outcome. */
  async abort(): Promise<void> {
    const { config, output, signal } = this.context
    this.startedMs = undefined
    if (this.isOutcomeUnknown) return this.replaceWriter()
    try {
      await abortable(output.writer.abortTransaction(), signal)
    } catch (error) {
      if (!isKafkaError(error, 'retriable', 'rebalance', 'abortable', 'fenced')) throw error
      config.logger.warn({ cause: getErrorMessage(error) }, 'Could not abort the transaction')
      await this.replaceWriter()
    }
  }

  /** Discards the failures of sends that no running task depends on. */
  discardFailures(): Promise<void> {
    const { config, output } = this.context
    return config.exactlyOnce ? this.abort() : output.flush(() => true)
  }

  /** Opening a transactional writer makes the broker commit or abort the previous writer's transaction. */
  async replaceWriter(): Promise<void> {
    await this.context.output.replaceWriter()
    this.startedMs = undefined
    this.isOutcomeUnknown = false
  }

  /**
   * Called at shutdown. An abort saves the next owner the transaction timeout; a flush delivers pending dead letters.
   */
  async abandon(): Promise<void> {
    const { config, output } = this.context
    if (!config.exactlyOnce) await output.writer.flush()
    else if (!this.isOutcomeUnknown) await output.writer.abortTransaction()
  }

  private commitOffsets(offsets: readonly CommittedOffset[]): Promise<void> {
    const { config, member, signal } = this.context
    const { clock, logger, sessionTimeoutMs, requestTimeoutMs } = config
    const isWithinTimeout = createDeadlineCheck(clock, sessionTimeoutMs + requestTimeoutMs)
    const mayRetry = (): boolean => !member.get().isLost() && isWithinTimeout()
    const policy = { clock, logger, signal, mayRetry, kinds: ['retriable', 'rebalance'] as const }
    return retryRequest('commit the offsets', policy, () => {
      member.requireOwnership()
      return member.get().commit(offsets)
    })
  }

  private async commitTransaction(offsets: readonly CommittedOffset[]): Promise<void> {
    const { config, output, member, signal } = this.context
    const { clock, logger } = config
    await abortable(output.writer.sendOffsets(offsets, member.get()), signal)
    member.requireOwnership()
    // After a timeout the outcome is unknown, and only a retry can determine it.
    this.isOutcomeUnknown = true
    try {
      const policy = { clock, logger, signal, mayRetry: createDeadlineCheck(clock, config.transactionTimeoutMs) }
      await retryRequest('commit the transaction', policy, () => output.writer.commitTransaction())
      this.isOutcomeUnknown = false
    } catch (error) {
      this.isOutcomeUnknown = !(error instanceof KafkaError) || error.kind === 'retriable'
      throw error
    }
  }
}
