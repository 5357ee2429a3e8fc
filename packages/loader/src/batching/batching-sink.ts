import { retry } from '../model/retry.ts'
import type { KafkaContext } from '../model/sink.ts'
import { PartitionGroupingSink } from '../sinkers/partition-grouping-sink.ts'
import { BatchingPartitionGroupSinker } from './batching-sinker.ts'
import { BATCHING_RULES, type BatchingOptions, checkOptions, SINK_RULES, type SinkOptions } from './options.ts'
import type { BatchStorage } from './storage.ts'

// High enough for lock contention between instances at startup, and low enough that a wrong address fails fast.
const MAX_OPEN_ATTEMPTS = 4

/** A sink that loads into a `BatchStorage`, with one batching sinker for each group of partitions. */
export class BatchingSink<K, V, T> extends PartitionGroupingSink<K, V> {
  private readonly storage: BatchStorage<T>

  constructor(options: BatchingOptions<K, V, T> & SinkOptions<K, V>) {
    checkOptions(options, { ...BATCHING_RULES, ...SINK_RULES })
    const { groupBy, wrap, ...batchingOptions } = options
    super({
      groupBy,
      createSinker: (group) => {
        const sinker = new BatchingPartitionGroupSinker(group.partitions, batchingOptions)
        return wrap ? wrap(sinker, group) : sinker
      },
    })
    this.storage = options.storage
  }

  override async initialize(context: KafkaContext): Promise<void> {
    await super.initialize(context)
    await retry(() => this.storage.open?.(context), { maxAttempts: MAX_OPEN_ATTEMPTS }, context)
  }

  override async close(): Promise<void> {
    try {
      await super.close()
    } finally {
      await this.storage.close?.()
    }
  }
}
