export { batchRequests } from './async/batch-requests.ts'
export { notifyListener } from './async/notify.ts'
export { SerialQueue } from './async/serial-queue.ts'
export { abortable, computeBackoffMs, sleep } from './async/waiting.ts'
export { WakeupEvent } from './async/wakeup-event.ts'
export {
  cloneBytes,
  copyInto,
  copyRange,
  createBufferView,
  createDataView,
  heapAllocator,
  type Room,
  ScratchBuffer,
} from './bytes/bytes.ts'
export { readInt64, writeInt64 } from './bytes/int64.ts'
export { murmur2, partitionForKey } from './bytes/murmur2.ts'
export { Fifo } from './collections/fifo.ts'
export { Heap } from './collections/heap.ts'
export { type ItemKeys, sortByKey } from './collections/sort-by-key.ts'
export { assert, isAssertionFailure } from './errors/assert.ts'
export type { ErrorCode } from './errors/error-codes.ts'
export {
  ConfigError,
  type ErrorDetails,
  type ErrorPlace,
  getErrorMessage,
  InvalidStateStoreError,
  MillraceError,
  SerdeError,
  StoreCorruptedError,
  StoreError,
  StreamsError,
  TopologyError,
} from './errors/errors.ts'
export { allowsSensitiveData, getRedactedMessage, redactError } from './errors/redaction.ts'
export { type Logger, type LogMethod, silentLogger } from './logger.ts'
export {
  createTransientSerializer,
  getFastPath,
  inheritZeroCopy,
  isZeroCopy,
  lending,
  markZeroCopy,
  type WriteInto,
} from './records/buffer-reuse.ts'
export type {
  DeserializationErrorHandler,
  ErrorHandlerContext,
  ErrorResponse,
  FailedProduction,
  ProcessingErrorHandler,
  ProductionErrorHandler,
  UncaughtErrorHandler,
} from './records/handlers.ts'
export { createFetchedHeaders, type Header, type HeaderValue, RecordHeaders } from './records/headers.ts'
export type { Windowed } from './records/record.ts'
export {
  type ConsumerRecord,
  type DropNulls,
  type OffsetReset,
  type RecordMetadata,
  type StreamPartitioner,
  StreamRecord,
  type TimestampExtractor,
  type TopicNameExtractor,
} from './records/record.ts'
export { type SchemaChange, schemaComparers } from './records/schema-change.ts'
export type {
  Deserializer,
  PartialValues,
  Serde,
  SerdeContext,
  SerdeDescription,
  SerdeHookContext,
  SerdePair,
  SerdeResolver,
  Serializer,
} from './records/serde.ts'
export { hasBearerToken } from './system/bearer-token.ts'
export { requireFrom } from './system/packages.ts'
export { removeWithoutBlocking } from './system/remove-files.ts'
export { restrictToOwner } from './system/restrict-to-owner.ts'
export { type Clock, systemClock, type Timer } from './time/clock.ts'
export { type DurationMetrics, DurationRecorder } from './time/durations.ts'
export { createDeadlineCheck, monotonicNow } from './time/monotonic.ts'
export { getTopicNameError, isObject } from './validation/checks.ts'
export { checkConfig } from './validation/config-validator.ts'
export { findNearestName } from './validation/nearest-name.ts'
export { OFFSET_RESET_RULE, SERDES_RULE } from './validation/record-rules.ts'
export { type FieldRules, type Rule, Rules, type RulesOf } from './validation/rules.ts'
export { anchorPattern } from './validation/topic-pattern.ts'
export { createTopologyError, topologyValidator } from './validation/topology-validator.ts'
export { formatSuggestion, formatValue, quoteName, Validator } from './validation/validator.ts'
