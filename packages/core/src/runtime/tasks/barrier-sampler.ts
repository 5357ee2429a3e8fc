import { computeBackoffMs, sleep } from '#common'
import { type CommittedOffset, retryRequest, type TopicPartition } from '#kafka'
import type { AncestorBarrier, BarrierSample } from '../../task/input/ancestor-barrier.ts'
import type { RuntimeContext } from './runtime-context.ts'

// The minimum time between two samples of one task.
const INTERVAL_MS = 5
// The bounds of the back-off between two reads of other tasks' committed offsets.
const MIN_POLL_INTERVAL_MS = 20
const MAX_POLL_INTERVAL_MS = 200

type SamplerContext = Pick<RuntimeContext, 'config' | 'offsets' | 'admin' | 'member' | 'wakeup'>

/** Reads the end offsets that the ancestor barriers of one task need, until `signal` aborts. */
export class BarrierSampler {
  private readonly context: SamplerContext
  private readonly barriers: readonly AncestorBarrier[]
  private readonly signal: AbortSignal
  private readonly onFailure: (error: unknown) => void
  private isSampling = false

  constructor(
    context: SamplerContext,
    barriers: readonly AncestorBarrier[],
    signal: AbortSignal,
    onFailure: (error: unknown) => void,
  ) {
    this.context = context
    this.barriers = barriers
    this.signal = signal
    this.onFailure = onFailure
  }

  /** Call it after each fetched batch. */
  sampleIfNeeded(): void {
    if (!this.isSampling && this.barriers.some(({ needsSample }) => needsSample)) this.sample().catch(this.onFailure)
  }

  private async sample(): Promise<void> {
    const { config, wakeup } = this.context
    this.isSampling = true
    const samples = this.barriers.filter(({ needsSample }) => needsSample).map((barrier) => barrier.startSample())
    await Promise.all(samples.map((sample) => this.completeSample(sample)))
    wakeup.wake()
    await sleep(config.clock, INTERVAL_MS, this.signal)
    this.isSampling = false
    this.sampleIfNeeded()
  }

  private async completeSample({ partitions, isRemote, complete }: BarrierSample): Promise<void> {
    const { config, offsets } = this.context
    const endOffsets = await offsets.fetchEndOffsets(partitions, this.signal)
    const isCommitted = async (): Promise<boolean> => {
      const commits = await this.fetchLastCommitted(partitions)
      return endOffsets.every((endOffset, index) => (commits[index]?.offset ?? 0) >= endOffset)
    }
    for (let pollCount = 1; isRemote && !(await isCommitted()); pollCount++)
      await sleep(config.clock, computeBackoffMs(pollCount, MIN_POLL_INTERVAL_MS, MAX_POLL_INTERVAL_MS), this.signal)
    complete(endOffsets)
  }

  private fetchLastCommitted(partitions: readonly TopicPartition[]): Promise<(CommittedOffset | undefined)[]> {
    const { config, admin, member } = this.context
    return retryRequest(
      'read the committed offsets',
      { clock: config.clock, logger: config.logger, signal: this.signal },
      () => admin.lastCommittedOffsets?.(config.applicationId, partitions) ?? member.get().committed(partitions),
    )
  }
}
