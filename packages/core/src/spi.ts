// Interfaces for custom ports, clocks, stores and serdes. Sibling packages use internal.ts.

export {
  type Clock,
  lending,
  murmur2,
  partitionForKey,
  type Room,
  silentLogger,
  systemClock,
  type Timer,
  type WriteInto,
} from '#common'
export {
  type Admin,
  type ClientOptions,
  type CommittedOffset,
  type GroupInfo,
  type GroupMember,
  isKafkaError,
  type KafkaPorts,
  type Membership,
  type MembershipListener,
  type MembershipOptions,
  type NewTopic,
  openPorts,
  type PartitionBatch,
  type PartitionOffset,
  partitionKey,
  type RawRecord,
  type Reader,
  type ReaderOptions,
  type SendFailure,
  type TopicInfo,
  type TopicPartition,
  type Writer,
  type WriterOptions,
} from '#kafka'
export { CacheBudget } from './spi/cache-budget.ts'
export type {
  ChangelogEmitter,
  ManagedStore,
  StoreAccess,
  StoreCheckpoint,
  StoreContext,
  StoreStatistics,
  Undoable,
} from './spi/store.ts'
