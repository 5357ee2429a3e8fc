import { checkConfig, type Rule, Rules, type RulesOf } from '#common'
import type { TopicPartition } from '#kafka'
import type { RetryOptions } from '../model/retry.ts'
import type { LoaderRecord, PartitionGroupSinker } from '../model/sink.ts'
import type { PartitionGroup } from '../sinkers/partition-grouping-sink.ts'
import type { BatchStorage } from './storage.ts'

/** A batch is stored as soon as it reaches one of the first three limits. */
export interface BatchOptions {
  /** The maximum number of records in a batch. Default 10,000, or 100,000 for files. */
  readonly maxRecords?: number | undefined
  /** The maximum size of a batch's serialized keys and values, up to 256 MiB. Default 8 MiB, or 32 MiB for files. */
  readonly maxBytes?: number | undefined
  /** The maximum time since the batch was started. Default 1,000, or 60,000 for files. */
  readonly maxAgeMs?: number | undefined
  /** How many full batches may wait behind the one being stored before reading pauses. Default 1. */
  readonly maxQueued?: number | undefined
}

/** The settings of a batching sinker. */
export interface BatchingOptions<K, V, T> {
  readonly storage: BatchStorage<T>
  /**
   * Returns the item to store for a record, or null or undefined to store nothing. If it throws, the record is treated
   * as a bad record.
   */
  readonly toItem: (record: LoaderRecord<K, V>) => T | null | undefined
  readonly batch?: BatchOptions | undefined
  readonly retry?: RetryOptions | undefined
}

/** The settings that all batching sinks share, the built-in ones too. */
export interface SinkOptions<K, V> {
  readonly batch?: BatchOptions | undefined
  readonly retry?: RetryOptions | undefined
  /** Names a partition's group. Each group has its own batches and limits. Default: one group for all. */
  readonly groupBy?: ((partition: TopicPartition) => string) | undefined
  /** Decorates each new sinker, for example with a `DeduplicatingPartitionGroupSinker`. */
  readonly wrap?:
    | ((sinker: PartitionGroupSinker<K, V>, group: PartitionGroup) => PartitionGroupSinker<K, V>)
    | undefined
}

/** `BatchOptions` with all fields required. */
export type BatchLimits = Readonly<Record<keyof BatchOptions, number>>

const DEFAULT_LIMITS: BatchLimits = { maxRecords: 10_000, maxBytes: 8 * 2 ** 20, maxAgeMs: 1000, maxQueued: 1 }

const BATCH_RULES: RulesOf<BatchOptions> = {
  maxRecords: Rules.integer(1),
  maxBytes: Rules.integer(1, 256 * 2 ** 20),
  maxAgeMs: Rules.integer(0),
  maxQueued: Rules.integer(1, 1000),
}

const RETRY_RULES: RulesOf<RetryOptions> = {
  maxAttempts: Rules.integer(1),
  initialBackoffMs: Rules.integer(1),
  maxBackoffMs: Rules.integer(1),
}

/** The rules for `BatchingOptions`. */
export const BATCHING_RULES: RulesOf<BatchingOptions<unknown, unknown, unknown>> = {
  storage: Rules.required(Rules.withMethods('a BatchStorage', 'recover', 'store')),
  toItem: Rules.required(Rules.callback),
  batch: Rules.object,
  retry: Rules.object,
}

/** The rules for `SinkOptions`. */
export const SINK_RULES: RulesOf<SinkOptions<unknown, unknown>> = {
  batch: Rules.object,
  retry: Rules.object,
  groupBy: Rules.callback,
  wrap: Rules.callback,
}

/** Validates `options` against `rules`, then the nested `batch` and `retry` options. */
export function checkOptions(
  options: Pick<SinkOptions<unknown, unknown>, 'batch' | 'retry'>,
  rules: Readonly<Record<string, Rule>>,
): void {
  checkConfig(options, rules)
  checkConfig(options.batch ?? {}, BATCH_RULES)
  checkConfig(options.retry ?? {}, RETRY_RULES)
}

/** Merges `batch` with `defaults` and `DEFAULT_LIMITS`. */
export function resolveBatchLimits(batch: BatchOptions = {}, defaults: Partial<BatchLimits> = {}): BatchLimits {
  const userLimits = Object.entries(batch).filter(([, limit]) => limit !== undefined)
  return { ...DEFAULT_LIMITS, ...defaults, ...Object.fromEntries(userLimits) }
}
