export type { ClusterConnection } from './cluster/connection.ts'
export type { Fault, InjectedFault, PortOperation } from './cluster/faults.ts'
export { type ClusterOptions, InProcessCluster, type TopicOptions } from './cluster/in-process-cluster.ts'
export type { ProducedRecord, ProduceOptions, ReadOptions } from './cluster/records.ts'
export type { RestartOptions, TestDriverConfig } from './driver/driver-session.ts'
export type { InputTimeOptions, TestInputTopic, TestRecord } from './driver/test-input-topic.ts'
export type { TestOutputRecord, TestOutputTopic } from './driver/test-output-topic.ts'
export type { PartitionCounts } from './driver/topic-logs.ts'
export { type TestDriverMetrics, type TestNodeMetrics, TopologyTestDriver } from './driver/topology-test-driver.ts'
export { TestkitError } from './errors.ts'
export { ManualClock, type WaitOptions } from './manual-clock.ts'
export {
  type CapturedForward,
  type CapturedPunctuator,
  type MockContextOptions,
  MockProcessorContext,
} from './mock-processor-context.ts'
