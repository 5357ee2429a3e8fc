// A failed instance can leave a transaction open. Until the brokers abort it, they withhold the group's offsets and
// every later record of the partitions that it has written.
import { monotonicNow, sleep, type Timer } from '#common'
import type { ResolvedConfig } from '#core/internal'
import { type Admin, isKafkaError, type Membership, type TopicPartition } from '#kafka'
import { CommandError } from '../errors.ts'
import type { ProgressListener } from '../progress.ts'
import { quoteName } from '../text-format.ts'

/** Brokers look for expired transactions every 10 s by default, and then write the markers. */
const ABORT_DELAY_MS = 15_000
const REPORT_INTERVAL_MS = 2000
const POLL_INTERVAL_MS = 200

/** Waits for the open transactions of an application, for as long as its `transactionTimeoutMs` lets one last. */
export class TransactionWaiter {
  private readonly config: ResolvedConfig
  private readonly admin: Admin
  private readonly onWait: ProgressListener

  constructor(config: ResolvedConfig, admin: Admin, onWait: ProgressListener) {
    this.config = config
    this.admin = admin
    this.onWait = onWait
  }

  /** Like `member.committed`, but outlasts a transaction that holds one of the offsets. */
  fetchCommitted(member: Membership, partitions: readonly TopicPartition[]): ReturnType<Membership['committed']> {
    const { applicationId } = this.config
    return this.pollUntilDefined(`the offsets of the group ${quoteName(applicationId)}`, async () => {
      try {
        return await member.committed(partitions)
      } catch (error) {
        if (!isKafkaError(error, 'retriable')) throw error
        // The client reports a timeout both for withheld offsets and for an unreachable coordinator.
        await this.admin.describeGroup(applicationId).catch(() => Promise.reject(error))
        return undefined
      }
    })
  }

  /** Resolves when the transactions that are open in `partitions` at the call have ended. */
  async waitUntilStable(partitions: readonly TopicPartition[]): Promise<void> {
    if (partitions.length === 0) return
    const endOffsets = await this.admin.endOffsets(partitions, 'uncommitted')
    await this.pollUntilDefined(`the internal topics of ${quoteName(this.config.applicationId)}`, async () => {
      const stableOffsets = await this.admin.endOffsets(partitions, 'committed')
      return stableOffsets.every((offset, index) => offset >= endOffsets[index]!) || undefined
    })
  }

  private async pollUntilDefined<T>(subject: string, attempt: () => Promise<T | undefined>): Promise<T> {
    const { clock, transactionTimeoutMs } = this.config
    const timeoutMs = transactionTimeoutMs + ABORT_DELAY_MS
    const timeoutText = `${Math.ceil(timeoutMs / 1000)} s`
    const startedMs = monotonicNow(clock)
    const step = `Waiting up to ${timeoutText} for the brokers to end an open transaction, which blocks ${subject}`
    const reportWait = (): void => {
      timer = clock.setTimer(reportWait, REPORT_INTERVAL_MS)
      this.onWait({ step, completed: monotonicNow(clock) - startedMs, total: timeoutMs })
    }
    let timer: Timer = clock.setTimer(reportWait, REPORT_INTERVAL_MS)
    try {
      do {
        const result = await attempt()
        if (result !== undefined) return result
        await sleep(clock, POLL_INTERVAL_MS)
      } while (monotonicNow(clock) - startedMs < timeoutMs)
    } finally {
      timer.cancel()
    }
    throw new CommandError(
      'TRANSACTION_OPEN',
      `An open transaction still blocks ${subject} after ${timeoutText}. If the instances run with a longer ` +
        `transactionTimeoutMs than ${transactionTimeoutMs}, give the command the same setting. Otherwise look for a ` +
        'hanging transaction with "kafka-transactions.sh find-hanging".',
    )
  }
}
