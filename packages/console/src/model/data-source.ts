import type { Activity, TaskView } from './activity.ts'
import type { ApplicationView } from './application.ts'
import type {
  DeadLetterView,
  KeyRows,
  Page,
  RecordView,
  StorePage,
  StorePartitionView,
  TaskHotKeysView,
  TopicView,
} from './records.ts'

/** Selects one page of a listing. */
export interface PageQuery {
  /** Default: all partitions. */
  readonly partition?: number | undefined
  /** The `nextCursor` of the previous page. */
  readonly cursor?: string | undefined
}

/** Selects records of a topic, newest first. */
export interface RecordQuery extends PageQuery {
  /** The offset of the newest record to return. It requires `partition`. */
  readonly offset?: number | undefined
  /** The key's text, as a `Field` has it. */
  readonly key?: string | undefined
}

/** Selects dead letters, newest first. */
export interface DeadLetterQuery extends PageQuery {
  readonly node?: string | undefined
  readonly code?: string | undefined
  /** The topic that the record was read from. */
  readonly topic?: string | undefined
}

/** Reads an application for the page. No method changes anything. `signal` aborts when the page cancels its request. */
export interface DataSource {
  getApplication(): ApplicationView
  getActivity(): Promise<Activity>
  listTasks(): Promise<TaskView[]>
  listHotKeys(): Promise<TaskHotKeysView[]>
  listTopics(): Promise<TopicView[]>
  readRecords(topic: string, query: RecordQuery, signal: AbortSignal): Promise<Page<RecordView>>
  readDeadLetters(query: DeadLetterQuery, signal: AbortSignal): Promise<Page<DeadLetterView>>
  listStorePartitions(store: string): Promise<StorePartitionView[]>
  scanStore(store: string, query: PageQuery, signal: AbortSignal): Promise<StorePage>
  readKey(store: string, key: string, partition: number | undefined, signal: AbortSignal): Promise<KeyRows>
  readKeyHistory(store: string, key: string, partition: number | undefined, signal: AbortSignal): Promise<KeyRows>
}
