export { BatchingSink } from './batching/batching-sink.ts'
export { BatchingPartitionGroupSinker } from './batching/batching-sinker.ts'
export type { BatchingOptions, BatchOptions, SinkOptions } from './batching/options.ts'
export type { BatchRange, BatchStorage } from './batching/storage.ts'
export { LoaderError, StorageError, type StorageErrorKind } from './model/errors.ts'
export type { RetryOptions } from './model/retry.ts'
export type * from './model/sink.ts'
export type { BadRecordHandler, LoaderConfig } from './runtime/config.ts'
export { DeduplicatingPartitionGroupSinker, type DeduplicationOptions } from './sinkers/deduplicating.ts'
export {
  type PartitionGroup,
  type PartitionGroupingOptions,
  PartitionGroupingSink,
} from './sinkers/partition-grouping-sink.ts'
export type { DeduplicationKey } from './sinkers/recent-keys.ts'
export { RewindingPartitionGroupSinker, type StreamInterval } from './sinkers/rewinding.ts'
export { WrappedPartitionGroupSinker, WrappedSink } from './sinkers/wrapped.ts'
export type { SqlRow, SqlValue, TableSinkOptions } from './sql/table.ts'
export { type LoaderMetrics, type LoaderState, type PartitionProgress, StreamLoader } from './stream-loader.ts'
