import { abortable, getErrorMessage, monotonicNow } from '#common'
import type { Admin, PartitionOffset, TopicPartition } from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'

const MIN_TIMEOUT_MS = 500

/**
 * Fetches changelog end offsets for a checkpoint. They are optional, so this has a short timeout and fails no commit.
 */
export class ChangelogEndOffsets {
  private readonly config: ResolvedConfig
  private readonly admin: Admin
  private readonly signal: AbortSignal
  private timeoutMs = MIN_TIMEOUT_MS

  constructor(config: ResolvedConfig, admin: Admin, signal: AbortSignal) {
    this.config = config
    this.admin = admin
    this.signal = signal
  }

  /** Resolves with an empty array on an error or a timeout. The store files are then saved at the next checkpoint. */
  async fetch(changelogs: readonly TopicPartition[]): Promise<PartitionOffset[]> {
    if (changelogs.length === 0) return []
    const { clock, logger, requestTimeoutMs } = this.config
    const startedMs = monotonicNow(clock)
    const deadline = new AbortController()
    const timer = clock.setTimer(
      () => deadline.abort(new Error(`The end offset request timed out after ${this.timeoutMs} ms.`)),
      this.timeoutMs,
    )
    try {
      const request = abortable(this.admin.endOffsets(changelogs, 'uncommitted'), deadline.signal)
      const endOffsets = await abortable(request, this.signal)
      return changelogs.map((changelog, index) => ({ ...changelog, offset: endOffsets[index]! }))
    } catch (error) {
      this.signal.throwIfAborted()
      logger.warn(
        { cause: getErrorMessage(error) },
        'Could not fetch the changelog end offsets; the checkpoint is deferred',
      )
      return []
    } finally {
      timer.cancel()
      // The timeout adapts to the latency, so that consistently slow brokers do not prevent checkpoints.
      this.timeoutMs = Math.max(MIN_TIMEOUT_MS, Math.min(2 * (monotonicNow(clock) - startedMs), requestTimeoutMs))
    }
  }
}
