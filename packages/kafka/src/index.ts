export { ClientSet } from './clients/client-set.ts'
export { CONNECTION_RULES, type ResolvedConnection, requireBrokers, resolveConnection } from './clients/connection.ts'
export { fetchResetOffsets, type OffsetResetTarget, resolveResetTarget } from './clients/offset-reset.ts'
export { retryRequest, retryWithBackoff } from './clients/retry.ts'
export { matchTopics } from './clients/topic-patterns.ts'
export { openPorts } from './open-ports.ts'
export type {
  BrokerConfig,
  ClientSettings,
  ConnectionConfig,
  LogLevel,
  OAuthBearerProvider,
  OAuthBearerToken,
  ReaderKind,
} from './ports/connection-config.ts'
export { isKafkaError, KafkaError, type KafkaErrorKind, type SendFailure } from './ports/kafka-error.ts'
export {
  type Admin,
  type ClientOptions,
  type CommittedOffset,
  type GroupInfo,
  type GroupMember,
  type KafkaPorts,
  type Membership,
  type MembershipListener,
  type MembershipOptions,
  type NewTopic,
  type PartitionBatch,
  type PartitionOffset,
  partitionKey,
  type RawRecord,
  type Reader,
  type ReaderOptions,
  type TopicInfo,
  type TopicPartition,
  type Writer,
  type WriterOptions,
} from './ports/ports.ts'
export { isZeroTopicId } from './ports/topic-id.ts'
export { Fetcher, type FetchListener } from './reading/fetcher.ts'
export { createOffsetLookups, type OffsetLookups } from './reading/offset-lookups.ts'
export {
  type CursorOptions,
  createOutOfRangeError,
  estimateRecordBytes,
  type OffsetRange,
  PartitionCursor,
} from './reading/partition-cursor.ts'
export { provisionTopics } from './topics/provision-topics.ts'
export { TopicWatcher } from './topics/topic-watcher.ts'
