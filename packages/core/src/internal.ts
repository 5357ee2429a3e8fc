// Exports for sibling packages. Users cannot import this module, so it has no compatibility guarantee.

export { type ResolvedConfig, resolveConfig, STREAMS_RULES } from './config/streams.ts'
export { collectDiagnostics, type Diagnostics } from './diagnostics.ts'
export { formatPrometheusText } from './opentelemetry/prometheus.ts'
export type { EncodedRecord, TopicSender } from './producer.ts'
export { isLoopback } from './remote-queries/default-url.ts'
export { createScanStepQuery } from './remote-queries/scan-wire.ts'
export { createGroupSnapshot, type MemberSnapshot } from './runtime/group/group-snapshot.ts'
export { decodeMemberStatus, type MemberStatus, STATUS_TAIL_RECORD_COUNT } from './runtime/group/member-status.ts'
export { resolveCurrentCounts } from './runtime/kafka/growth-tracker.ts'
export type { MetadataEntry } from './runtime/kafka/metadata-topic.ts'
export { type PartitionCounts, resolvePartitionCounts } from './runtime/kafka/partition-counts.ts'
export {
  decodePartitionHistories,
  encodePartitionHistories,
  findPartitionHistory,
  findStatePartitionCount,
  getTaskPartitions,
  type PartitionHistories,
  updatePartitionHistory,
} from './runtime/kafka/partition-history.ts'
export {
  findEntryValue,
  getPausedTaskKey,
  MAX_PAUSE_MS,
  PAUSE_REQUEST_KEY,
  RESTORE_MARKER_KEY,
  requireCompleteRestore,
} from './runtime/kafka/savepoint-entries.ts'
export { encodeSkipKey } from './runtime/kafka/skip-list.ts'
export { TopicCatalog } from './runtime/kafka/topic-catalog.ts'
export {
  getConfiguredTombstoneRetentionMs,
  hadExpiringChangelog,
  isExpiryIntended,
  resolveChangelogConfig,
  resolveRepartitionConfig,
  resolveReplicationFactor,
} from './runtime/kafka/topic-settings.ts'
export { parseHost } from './runtime/queries/instance-list.ts'
export { findStore } from './runtime/queries/local-queries.ts'
export { getExpectedBounds } from './runtime/restore/changelog-bounds.ts'
export { getResetTarget } from './runtime/restore/start-offsets.ts'
export { decodeStoreHistory, encodeStoreHistory } from './runtime/restore/store-history.ts'
export { findCommittedBounds, hasOtherTopicId, withTopicIds } from './runtime/restore/topic-ids.ts'
export { PREFIX_BYTES, packRecord, readRecordLength, unpackRecord } from './runtime/sorting/packed-record.ts'
export { PairSorter } from './runtime/sorting/pair-sorter.ts'
export { SORTER_LIMITS } from './runtime/sorting/record-sorter.ts'
export { INCOMPLETE, LocalStore, type StoreResources } from './runtime/state/local-store.ts'
export { createGlobalTaskPlan } from './runtime/tasks/global-store.ts'
export { isBufferStore, markBufferStore } from './spi/buffer-store.ts'
export {
  declareKeyLayout,
  declareValueRelocator,
  getKeyLayout,
  getValueRelocator,
  isKeyPartitioner,
  type KeyLayout,
  markKeyPartitioner,
  type PartitionMapper,
  type ValueRelocator,
} from './spi/key-layout.ts'
export { type KeyPinner, PIN_KEY } from './spi/key-pinning.ts'
export {
  BULK_LOAD_STATE,
  type BulkLoadState,
  getBulkLoadState,
  SUPPORTS_SORTED_RESTORE,
  supportsSortedRestore,
} from './spi/sorted-restore.ts'
export type { EventTimeLimit, TentativeView } from './spi/store.ts'
export {
  getInspector,
  INSPECT,
  type NewStoreEntry,
  type StoreCopy,
  type StoreEditor,
  type StoreEntry,
  type StoreInspector,
  type StoreRow,
} from './spi/store-inspection.ts'
export * from './spi/store-scan.ts'
export { markTableStore } from './spi/table-store.ts'
export * from './spi/tracer.ts'
export { SCAN_WINDOW_STARTS, type WindowStartScanner } from './spi/window-starts.ts'
export { checkResultCount, isErrorResult } from './task/concurrent/batch.ts'
export { addReplayHeader, DEAD_LETTER_HEADERS, getOriginalOffset, hasReplayHeader } from './task/dead-letters.ts'
export { escapeHeaders, escapeTimestamp, unescapeRecord } from './task/escape.ts'
export {
  decodeOffsetMetadata,
  encodeOffsetMetadata,
  INHERITED_STREAM_TIME,
  type OffsetMetadata,
} from './task/input/offset-metadata.ts'
export { getEventTime, type NodeEventTime } from './task/nodes/event-time.ts'
export { bindContext } from './task/nodes/node-lookup.ts'
export { restoreOnRollback } from './task/nodes/operator-state.ts'
export { persistNumber } from './task/nodes/persisted-numbers.ts'
export {
  failTask,
  getJoinCounters,
  reportLateUnmatchedRecord,
  runForBufferedRecord,
  skipLateRecord,
  skipPartOfRecord,
  skipRecord,
  skipRepeatedFailure,
} from './task/nodes/skipping.ts'
export { createTaskId, type NodeCounters, type TaskInput, type TaskOptions, type TaskOutput } from './task/options.ts'
export { type InputProgress, Task } from './task/task.ts'
export { UpstreamTracker } from './task/time/upstream-tracker.ts'
export type { UpstreamWatermarks } from './task/time/upstream-watermarks.ts'
export { setSourceKeyAccess } from './topology/build/builder.ts'
export type { SourceKeyAccess } from './topology/graph/nodes.ts'
export { markTableLookup } from './topology/graph/suppliers.ts'
export {
  getChangelogTopicName,
  getMetadataTopicName,
  getReplaysTopicName,
  getSkipsTopicName,
  getStatusTopicName,
  isPlacementTopic,
} from './topology/graph/topic-names.ts'
export { isTopology, type PlanOptions, planTopology } from './topology/plan/plan.ts'
export type {
  GlobalStorePlan,
  NodePlan,
  ProcessorPlan,
  RepartitionPlan,
  SinkPlan,
  SourcePlan,
  StorePlan,
  SubtopologyPlan,
  TopologyPlan,
} from './topology/plan/plan-types.ts'
export { getInputNames, getStoreDefinitions } from './topology/plan/store-definitions.ts'
export { findTopicSerdes, findTopicSource } from './topology/plan/topic-serdes.ts'
export {
  computeDifference,
  createFinding,
  type Finding,
  getSeverity,
  haveSameNames,
  isRenumbered,
  type Verdict,
} from './topology/upgrade/finding.ts'
export { quoteName, quoteNames, replaceControlCharacters } from './topology/upgrade/quoting.ts'
export { compareSerdes, RECORD_PARTS, type SerdePair } from './topology/upgrade/serdes.ts'
export { compareStores, type StoreDefinition } from './topology/upgrade/stores.ts'
