import type { TopicPartition } from '#kafka'
import type { InputQueue } from './input-queue.ts'

/** A request for the end offsets of `partitions`. They must include open transactions, and be read after its creation. */
export interface BarrierSample {
  readonly partitions: readonly TopicPartition[]
  /** Whether other tasks read `partitions`. The caller must then wait for them to commit the end offsets before `complete`. */
  readonly isRemote: boolean
  complete(endOffsets: readonly number[]): void
}

/**
 * Keeps each key's order in a partition that was added to its topic. A record waits until the ancestor partitions, which
 * hold the key's earlier records, have been read to end offsets that were sampled after the record was written. A task
 * with stores reads the ancestors itself. Without stores each partition has its own task, so they must have been committed.
 */
export class AncestorBarrier {
  private readonly queue: InputQueue
  private readonly partitions: readonly TopicPartition[]
  /** The queues of `partitions`, or none if other tasks read them. */
  private readonly ancestors: readonly InputQueue[]
  /** In the order of sampling. The records below `offset` may pass once the ancestors have reached `endOffsets`. */
  private readonly pending: { readonly offset: number; readonly endOffsets: readonly number[] }[] = []
  private releasedOffset = 0
  private sampledOffset = 0

  constructor(queue: InputQueue, partitions: readonly TopicPartition[], ancestors: readonly InputQueue[]) {
    this.partitions = partitions
    this.queue = queue
    this.ancestors = ancestors
  }

  get partition(): number {
    return this.queue.partition
  }

  /** Whether the queue has records that no sample covers. */
  get needsSample(): boolean {
    return this.queue.length > 0 && this.queue.position > this.sampledOffset
  }

  /** Whether a completed sample covers the queue's first record. */
  get isHeadSampled(): boolean {
    return this.queue.nextOffset < this.sampledOffset
  }

  /** Whether the queue's first record must wait. */
  isBlocking(): boolean {
    while (this.queue.nextOffset >= this.releasedOffset) {
      const sample = this.pending[0]
      if (sample === undefined) return true
      for (let index = 0; index < this.ancestors.length; index++)
        if (this.ancestors[index]!.nextOffset < sample.endOffsets[index]!) return true
      this.releasedOffset = sample.offset
      this.pending.shift()
    }
    return false
  }

  /** Replaces sampling: all records pass once the ancestors have reached `endOffsets`, which is indexed by partition. */
  releaseAt(endOffsets: readonly number[]): void {
    this.sampledOffset = Number.POSITIVE_INFINITY
    const ancestorEnds = this.partitions.map(({ partition }) => endOffsets[partition]!)
    this.pending.push({ offset: this.sampledOffset, endOffsets: ancestorEnds })
  }

  /** Starts a sample, which covers the records that are fetched or known from the lag. Samples must not overlap. */
  startSample(): BarrierSample {
    const offset = this.queue.position + (this.queue.lag ?? 0)
    return {
      partitions: this.partitions,
      isRemote: this.ancestors.length === 0,
      complete: (endOffsets) => {
        this.pending.push({ offset, endOffsets })
        this.sampledOffset = offset
      },
    }
  }
}
