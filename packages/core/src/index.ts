export type {
  DeserializationErrorHandler,
  Deserializer,
  DurationMetrics,
  ErrorCode,
  ErrorHandlerContext,
  ErrorResponse,
  FailedProduction,
  Logger,
  LogMethod,
  PartialValues,
  ProcessingErrorHandler,
  ProductionErrorHandler,
  Serde,
  SerdeContext,
  SerdeDescription,
  SerdeHookContext,
  SerdePair,
  SerdeResolver,
  Serializer,
  UncaughtErrorHandler,
} from '#common'
export {
  ConfigError,
  type ConsumerRecord,
  type DropNulls,
  type ErrorDetails,
  type ErrorPlace,
  type Header,
  type HeaderValue,
  InvalidStateStoreError,
  MillraceError,
  type OffsetReset,
  partitionForKey,
  RecordHeaders,
  type RecordMetadata,
  SerdeError,
  StoreCorruptedError,
  StoreError,
  type StreamPartitioner,
  StreamRecord,
  StreamsError,
  type TimestampExtractor,
  type TopicNameExtractor,
  TopologyError,
  type Windowed,
} from '#common'
export type {
  BrokerConfig,
  ClientSettings,
  ConnectionConfig,
  LogLevel,
  OAuthBearerProvider,
  OAuthBearerToken,
  ReaderKind,
  SendFailure,
  TopicPartition,
} from '#kafka'
export { KafkaError, type KafkaErrorKind } from '#kafka'
export type { ProcessingGuarantee, StreamsConfig } from './api/config.ts'
export {
  ContextualFixedKeyProcessor,
  type FixedKeyProcessor,
  type FixedKeyProcessorContext,
  type FixedKeyProcessorSupplier,
  type FixedKeyRecord,
  fixedKey,
} from './api/fixed-key.ts'
export { createCrc32Partitioner } from './api/partitioners.ts'
export {
  type Cancellable,
  ContextualProcessor,
  type ProcessingContext,
  type Processor,
  type ProcessorContext,
  type ProcessorSupplier,
  type ProcessorWrapper,
  PunctuationType,
  type Punctuator,
  type ScheduleOptions,
  type TaskId,
} from './api/processor.ts'
export * from './api/store-types.ts'
export type * from './api/store-types-indexed.ts'
export type * from './api/store-types-windowed.ts'
export { TimestampExtractors } from './api/timestamp-extractors.ts'
export type { DiagnosticsHandler, DiagnosticsOptions } from './diagnostics.ts'
export { type CloseOptions, KafkaStreams } from './kafka-streams.ts'
export { DeliveryError, Producer, type ProducerConfig, type SendOptions, type TopicProducer } from './producer.ts'
export type * from './remote-queries/types.ts'
export type {
  InputMetrics,
  NodeMetrics,
  StandbyMetrics,
  StoreMetrics,
  StreamsMetrics,
  TaskHotKeys,
  TaskMetrics,
} from './runtime/metrics.ts'
export type { HostInfo, KeyQueryMetadata, StreamsMetadata } from './runtime/queries/instance-list.ts'
export type { PartitionResult, QueryRequest, StoreQueryOptions } from './runtime/queries/local-queries.ts'
export type { StorePartitionLag } from './runtime/queries/partition-lags.ts'
export type { StandbyProgress, StandbyUpdateListener, SuspendReason } from './runtime/standby/standby-listener.ts'
export type { RestoreListener, RestoreProgress } from './runtime/state/restore-progress.ts'
export type { FailingTask, Health, PausedTask, StateListener, StreamsState } from './runtime/states.ts'
export type { TaskFailure } from './runtime/tasks/failure-history.ts'
export type { TaskState } from './runtime/tasks/stream-task.ts'
export type { ChangelogSettings, StateStore, StoreBuilder, StoreDescription } from './spi/store.ts'
export {
  type BatchCall,
  type BatchHandler,
  type BatchOptions,
  type BatchResult,
  batched,
} from './task/concurrent/batched.ts'
export type { CallPauseOptions, CallPolicy } from './task/concurrent/call-policy.ts'
export {
  type ConcurrentCall,
  type ConcurrentHandler,
  type ConcurrentOptions,
  concurrent,
} from './task/concurrent/concurrent.ts'
export type { RateLimit } from './task/concurrent/rate-limiter.ts'
export type { CallRetryOptions } from './task/concurrent/retry.ts'
export type { HotKey } from './task/sampling/hot-keys.ts'
export type { Outage } from './task/scope.ts'
export type { TaskWatermark } from './task/time/upstream-watermarks.ts'
export {
  type Emits,
  type FedStoreOptions,
  routed,
  type SourceOptions,
  Topology,
  type TopologyConfig,
} from './topology/build/topology.ts'
export type * from './topology/describe/description-types.ts'
