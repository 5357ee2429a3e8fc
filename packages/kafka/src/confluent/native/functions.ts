// The C functions that the native driver calls. `ptr` is an address, passed as a number to avoid a BigInt per call.
import type * as Koffi from 'koffi'

const LIBC = {
  memcpy: 'void memcpy(ptr, ptr, size_t)',
  readMemory: 'void memcpy(void *, ptr, size_t)',
  writeMemory: 'void memcpy(ptr, void *, size_t)',
  strlen: 'size_t strlen(ptr)',
  strcmp: 'int strcmp(ptr, str)',
  pipe: 'int pipe2(int *, int)',
  exit: 'void _exit(int)',
} as const

const CLIENT = {
  version: 'str rd_kafka_version_str()',
  malloc: 'ptr rd_kafka_mem_malloc(ptr, size_t)',
  errorText: 'str rd_kafka_err2str(int)',
  errorCode: 'int rd_kafka_error_code(ptr)',
  errorString: 'str rd_kafka_error_string(ptr)',
  errorIsFatal: 'int rd_kafka_error_is_fatal(ptr)',
  errorIsRetriable: 'int rd_kafka_error_is_retriable(ptr)',
  errorRequiresAbort: 'int rd_kafka_error_txn_requires_abort(ptr)',
  errorDestroy: 'void rd_kafka_error_destroy(ptr)',
  confNew: 'ptr rd_kafka_conf_new()',
  confSet: 'int rd_kafka_conf_set(ptr, str, str, void *, size_t)',
  confSetEvents: 'void rd_kafka_conf_set_events(ptr, int)',
  confDestroy: 'void rd_kafka_conf_destroy(ptr)',
  confSaslQueue: 'void rd_kafka_conf_enable_sasl_queue(ptr, int)',
  saslInBackground: 'ptr rd_kafka_sasl_background_callbacks_enable(ptr)',
  setToken: 'int rd_kafka_oauthbearer_set_token(ptr, str, int64_t, str, str *, size_t, void *, size_t)',
  setTokenFailure: 'int rd_kafka_oauthbearer_set_token_failure(ptr, str)',
  create: 'ptr rd_kafka_new(int, ptr, void *, size_t)',
  destroy: 'void rd_kafka_destroy_flags(ptr, int)',
  logToQueue: 'int rd_kafka_set_log_queue(ptr, ptr)',
  mainQueue: 'ptr rd_kafka_queue_get_main(ptr)',
  consumerQueue: 'ptr rd_kafka_queue_get_consumer(ptr)',
  queueSignal: 'void rd_kafka_queue_io_event_enable(ptr, int, str, size_t)',
  queueDestroy: 'void rd_kafka_queue_destroy(ptr)',
  nextEvent: 'ptr rd_kafka_queue_poll(ptr, int)',
  eventType: 'int rd_kafka_event_type(ptr)',
  eventLog: 'int rd_kafka_event_log(ptr, _Out_ str *, _Out_ str *, _Out_ int *)',
  eventError: 'int rd_kafka_event_error(ptr)',
  eventErrorText: 'str rd_kafka_event_error_string(ptr)',
  eventErrorIsFatal: 'int rd_kafka_event_error_is_fatal(ptr)',
  eventStatistics: 'str rd_kafka_event_stats(ptr)',
  eventPartitions: 'ptr rd_kafka_event_topic_partition_list(ptr)',
  eventNextMessage: 'ptr rd_kafka_event_message_next(ptr)',
  eventOpaque: 'ptr rd_kafka_event_opaque(ptr)',
  eventDestroy: 'void rd_kafka_event_destroy(ptr)',
  topicNew: 'ptr rd_kafka_topic_new(ptr, str, ptr)',
  topicName: 'str rd_kafka_topic_name(ptr)',
  topicDestroy: 'void rd_kafka_topic_destroy(ptr)',
  metadata: 'int rd_kafka_metadata(ptr, int, ptr, _Out_ ptr *, int)',
  metadataDestroy: 'void rd_kafka_metadata_destroy(ptr)',
  listNew: 'ptr rd_kafka_topic_partition_list_new(int)',
  listAdd: 'ptr rd_kafka_topic_partition_list_add(ptr, str, int32_t)',
  listDestroy: 'void rd_kafka_topic_partition_list_destroy(ptr)',
} as const

const CONSUMER = {
  assign: 'ptr rd_kafka_incremental_assign(ptr, ptr)',
  unassign: 'ptr rd_kafka_incremental_unassign(ptr, ptr)',
  position: 'int rd_kafka_position(ptr, ptr)',
  watermarks: 'int rd_kafka_get_watermark_offsets(ptr, str, int32_t, ptr, ptr)',
  consume: 'int64_t rd_kafka_consume_batch_queue(ptr, int, ptr, size_t)',
  timestamp: 'int64_t rd_kafka_message_timestamp(ptr, ptr)',
  headers: 'int rd_kafka_message_headers(ptr, ptr)',
  header: 'int rd_kafka_header_get_all(ptr, size_t, ptr, ptr, ptr)',
  messageDestroy: 'void rd_kafka_message_destroy(ptr)',
  subscribe: 'int rd_kafka_subscribe(ptr, ptr)',
  unsubscribe: 'int rd_kafka_unsubscribe(ptr)',
  assignmentLost: 'int rd_kafka_assignment_lost(ptr)',
  rebalanceProtocol: 'str rd_kafka_rebalance_protocol(ptr)',
  commit: 'int rd_kafka_commit_queue(ptr, ptr, ptr, ptr, ptr)',
  committed: 'int rd_kafka_committed(ptr, ptr, int)',
  groupMetadata: 'ptr rd_kafka_consumer_group_metadata(ptr)',
  groupMetadataNew: 'ptr rd_kafka_consumer_group_metadata_new_with_genid(str, int32_t, str, str)',
  groupId: 'str rd_kafka_consumer_group_metadata_group_id(ptr)',
  generationId: 'int32_t rd_kafka_consumer_group_metadata_generation_id(ptr)',
  memberId: 'str rd_kafka_consumer_group_metadata_member_id(ptr)',
  instanceId: 'str rd_kafka_consumer_group_metadata_group_instance_id(ptr)',
  groupMetadataDestroy: 'void rd_kafka_consumer_group_metadata_destroy(ptr)',
} as const

const PRODUCER = {
  produce: 'ptr rd_kafka_produceva(ptr, ptr, size_t)',
  flush: 'int rd_kafka_flush(ptr, int)',
  queryWatermarks: 'int rd_kafka_query_watermark_offsets(ptr, str, int32_t, _Out_ int64_t *, _Out_ int64_t *, int)',
  initTransactions: 'ptr rd_kafka_init_transactions(ptr, int)',
  beginTransaction: 'ptr rd_kafka_begin_transaction(ptr)',
  sendOffsets: 'ptr rd_kafka_send_offsets_to_transaction(ptr, ptr, ptr, int)',
  commitTransaction: 'ptr rd_kafka_commit_transaction(ptr, int)',
  abortTransaction: 'ptr rd_kafka_abort_transaction(ptr, int)',
} as const

const ADMIN = {
  optionsNew: 'ptr rd_kafka_AdminOptions_new(ptr, int)',
  setRequestTimeout: 'int rd_kafka_AdminOptions_set_request_timeout(ptr, int, ptr, size_t)',
  setOperationTimeout: 'int rd_kafka_AdminOptions_set_operation_timeout(ptr, int, ptr, size_t)',
  setIsolationLevel: 'ptr rd_kafka_AdminOptions_set_isolation_level(ptr, int)',
  setOpaque: 'void rd_kafka_AdminOptions_set_opaque(ptr, ptr)',
  optionsDestroy: 'void rd_kafka_AdminOptions_destroy(ptr)',
  topicResultError: 'int rd_kafka_topic_result_error(ptr)',
  topicResultErrorText: 'str rd_kafka_topic_result_error_string(ptr)',

  newTopicNew: 'ptr rd_kafka_NewTopic_new(str, int, int, void *, size_t)',
  newTopicSetConfig: 'int rd_kafka_NewTopic_set_config(ptr, str, str)',
  newTopicDestroy: 'void rd_kafka_NewTopic_destroy(ptr)',
  createTopics: 'void rd_kafka_CreateTopics(ptr, ptr *, size_t, ptr, ptr)',
  createTopicsResults: 'ptr rd_kafka_CreateTopics_result_topics(ptr, ptr)',
  newPartitionsNew: 'ptr rd_kafka_NewPartitions_new(str, size_t, void *, size_t)',
  newPartitionsDestroy: 'void rd_kafka_NewPartitions_destroy(ptr)',
  createPartitions: 'void rd_kafka_CreatePartitions(ptr, ptr *, size_t, ptr, ptr)',
  createPartitionsResults: 'ptr rd_kafka_CreatePartitions_result_topics(ptr, ptr)',
  deleteTopicNew: 'ptr rd_kafka_DeleteTopic_new(str)',
  deleteTopicDestroy: 'void rd_kafka_DeleteTopic_destroy(ptr)',
  deleteTopics: 'void rd_kafka_DeleteTopics(ptr, ptr *, size_t, ptr, ptr)',
  deleteTopicsResults: 'ptr rd_kafka_DeleteTopics_result_topics(ptr, ptr)',

  topicCollectionNew: 'ptr rd_kafka_TopicCollection_of_topic_names(str *, size_t)',
  topicCollectionDestroy: 'void rd_kafka_TopicCollection_destroy(ptr)',
  describeTopics: 'void rd_kafka_DescribeTopics(ptr, ptr, ptr, ptr)',
  describeTopicsResults: 'ptr rd_kafka_DescribeTopics_result_topics(ptr, ptr)',
  descriptionName: 'str rd_kafka_TopicDescription_name(ptr)',
  descriptionError: 'ptr rd_kafka_TopicDescription_error(ptr)',
  descriptionId: 'ptr rd_kafka_TopicDescription_topic_id(ptr)',
  descriptionPartitions: 'ptr rd_kafka_TopicDescription_partitions(ptr, ptr)',
  partitionReplicas: 'ptr rd_kafka_TopicPartitionInfo_replicas(ptr, ptr)',
  uuidText: 'str rd_kafka_Uuid_base64str(ptr)',

  listOffsets: 'void rd_kafka_ListOffsets(ptr, ptr, ptr, ptr)',
  listOffsetsResults: 'ptr rd_kafka_ListOffsets_result_infos(ptr, ptr)',
  listOffsetsPartition: 'ptr rd_kafka_ListOffsetsResultInfo_topic_partition(ptr)',
  groupOffsetsNew: 'ptr rd_kafka_ListConsumerGroupOffsets_new(str, ptr)',
  groupOffsetsDestroy: 'void rd_kafka_ListConsumerGroupOffsets_destroy(ptr)',
  listGroupOffsets: 'void rd_kafka_ListConsumerGroupOffsets(ptr, ptr *, size_t, ptr, ptr)',
  listGroupOffsetsResults: 'ptr rd_kafka_ListConsumerGroupOffsets_result_groups(ptr, ptr)',
  groupResultError: 'ptr rd_kafka_group_result_error(ptr)',
  groupResultPartitions: 'ptr rd_kafka_group_result_partitions(ptr)',
  deleteRecordsNew: 'ptr rd_kafka_DeleteRecords_new(ptr)',
  deleteRecordsDestroy: 'void rd_kafka_DeleteRecords_destroy(ptr)',
  deleteRecords: 'void rd_kafka_DeleteRecords(ptr, ptr *, size_t, ptr, ptr)',
  deleteRecordsResults: 'ptr rd_kafka_DeleteRecords_result_offsets(ptr)',

  resourceNew: 'ptr rd_kafka_ConfigResource_new(int, str)',
  resourceAddChange: 'ptr rd_kafka_ConfigResource_add_incremental_config(ptr, str, int, str)',
  resourceName: 'str rd_kafka_ConfigResource_name(ptr)',
  resourceError: 'int rd_kafka_ConfigResource_error(ptr)',
  resourceErrorText: 'str rd_kafka_ConfigResource_error_string(ptr)',
  resourceEntries: 'ptr rd_kafka_ConfigResource_configs(ptr, ptr)',
  resourceDestroy: 'void rd_kafka_ConfigResource_destroy(ptr)',
  entryName: 'str rd_kafka_ConfigEntry_name(ptr)',
  entryValue: 'str rd_kafka_ConfigEntry_value(ptr)',
  describeConfigs: 'void rd_kafka_DescribeConfigs(ptr, ptr *, size_t, ptr, ptr)',
  describeConfigsResults: 'ptr rd_kafka_DescribeConfigs_result_resources(ptr, ptr)',
  alterConfigs: 'void rd_kafka_IncrementalAlterConfigs(ptr, ptr *, size_t, ptr, ptr)',
  alterConfigsResults: 'ptr rd_kafka_IncrementalAlterConfigs_result_resources(ptr, ptr)',

  describeGroups: 'void rd_kafka_DescribeConsumerGroups(ptr, str *, size_t, ptr, ptr)',
  describeGroupsResults: 'ptr rd_kafka_DescribeConsumerGroups_result_groups(ptr, ptr)',
  groupError: 'ptr rd_kafka_ConsumerGroupDescription_error(ptr)',
  groupState: 'int rd_kafka_ConsumerGroupDescription_state(ptr)',
  groupMemberCount: 'size_t rd_kafka_ConsumerGroupDescription_member_count(ptr)',
  groupMember: 'ptr rd_kafka_ConsumerGroupDescription_member(ptr, size_t)',
  memberConsumerId: 'str rd_kafka_MemberDescription_consumer_id(ptr)',
  memberClientId: 'str rd_kafka_MemberDescription_client_id(ptr)',
  memberHost: 'str rd_kafka_MemberDescription_host(ptr)',
  memberInstanceId: 'str rd_kafka_MemberDescription_group_instance_id(ptr)',
  memberAssignment: 'ptr rd_kafka_MemberDescription_assignment(ptr)',
  assignmentPartitions: 'ptr rd_kafka_MemberAssignment_partitions(ptr)',
} as const

type FunctionName = keyof (typeof LIBC & typeof CLIENT & typeof CONSUMER & typeof PRODUCER & typeof ADMIN)

/** A C function. Its `async` method runs it on a pool thread. */
export type NativeFunction = ReturnType<Koffi.LibraryHandle['func']>

/** The C functions, by the names above. */
export type Functions = Record<FunctionName, NativeFunction>

/** Throws if a symbol is missing. */
export function declareFunctions(library: Koffi.LibraryHandle): Functions {
  const prototypes = Object.entries({ ...LIBC, ...CLIENT, ...CONSUMER, ...PRODUCER, ...ADMIN })
  return Object.fromEntries(
    prototypes.map(([name, prototype]) => [name, library.func(prototype.replaceAll(/\bptr\b/g, 'uint64_t'))]),
  ) as Functions
}
