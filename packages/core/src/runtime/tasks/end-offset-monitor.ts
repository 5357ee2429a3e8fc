import type { Clock } from '#common'
import { monotonicNow, sleep } from '#common'
import { type OffsetLookups, partitionKey, type TopicPartition } from '#kafka'
import type { InputProgress } from '../../task/task.ts'

const INTERVAL_MS = 500

/** The dependencies of an `EndOffsetMonitor`. It polls until `signal` aborts. */
export interface EndOffsetMonitorOptions {
  readonly clock: Clock
  readonly offsets: OffsetLookups
  readonly getProgress: () => readonly InputProgress[]
  readonly signal: AbortSignal
}

/**
 * Polls the end offsets to confirm that a task has consumed its inputs. A reader receives nothing from an empty
 * partition, nor from one whose leader is down, so a last known lag of 0 does not prove that the input is idle.
 */
export class EndOffsetMonitor {
  private readonly options: EndOffsetMonitorOptions
  /** By `partitionKey`. */
  private readonly confirmedMs = new Map<string, number>()
  private isPolling = false

  constructor(options: EndOffsetMonitorOptions) {
    this.options = options
  }

  /**
   * Returns the monotonic time at which the input was last confirmed to be at its end. Polling starts with the first
   * call, so tasks that never call this send no requests.
   */
  getConfirmedAtMs(input: TopicPartition): number {
    // Polling rejects only with the signal's reason.
    if (!this.isPolling) this.pollEndOffsets().catch(() => {})
    return this.confirmedMs.get(partitionKey(input)) ?? Number.NEGATIVE_INFINITY
  }

  private async pollEndOffsets(): Promise<never> {
    const { clock, offsets, getProgress, signal } = this.options
    this.isPolling = true
    for (;;) {
      const inputs = getProgress().filter(({ lag }) => lag === 0)
      const requestedMs = monotonicNow(clock)
      const endOffsets = inputs.length > 0 ? await offsets.fetchLastStableOffsets(inputs, signal).catch(() => []) : []
      for (const [index, endOffset] of endOffsets.entries()) {
        if (endOffset <= inputs[index]!.offset) this.confirmedMs.set(partitionKey(inputs[index]!), requestedMs)
      }
      await sleep(clock, INTERVAL_MS, signal)
    }
  }
}
