import type { RecordHeaders } from '#common'
import type { TopicPartition } from '#kafka'
import type { TaskId } from '../api/processor.ts'
import type { ResolvedConfig } from '../config/streams.ts'
import type { ManagedStore } from '../spi/store.ts'
import type { SourcePlan, SubtopologyPlan } from '../topology/plan/plan-types.ts'

/** The destination of a task's records. */
export interface TaskOutput {
  /** Returns a promise if a metadata lookup is needed. For the dead-letter topic it must return synchronously. */
  partitionCount(topic: string): number | Promise<number>
  /**
   * `key` and `value` are valid only during the call. Partition -1 lets the output choose. `isInternalTopic` marks a
   * changelog, repartition or dead-letter record, which must be written regardless of its timestamp and headers.
   */
  send(
    topic: string,
    partition: number,
    key: Uint8Array | null,
    value: Uint8Array | null,
    timestamp: number,
    headers: RecordHeaders,
    isInternalTopic: boolean,
  ): void
  /** Throws if `send` would reject the record synchronously. */
  check?(...record: Parameters<TaskOutput['send']>): void
  hasRoom(): boolean
}

/** One partition that a task reads, and where it starts. */
export interface TaskInput {
  readonly source: SourcePlan
  readonly topic: string
  readonly partition: number
  /** The task's other partitions of `topic` that can hold earlier records of this partition's keys. */
  readonly ancestors?: readonly number[] | undefined
  /** While a global store loads, the end offset of the load. Below it, the task waits for this input's next record. */
  readonly loadEndOffset?: number | undefined
  readonly offset: number
  /** The committed offset metadata. */
  readonly metadata?: string | undefined
}

/** The record counters of one node in one task. */
export interface NodeCounters {
  processed: number
  failed: number
  /** Estimated by `TimeSampler`. */
  processingTimeMs: number
  /** The dropped records, by reason. */
  readonly dropped: Map<string, number>
  /** Present only for a join. */
  joinMisses?: number
}

/** The dependencies of a task. The stores are open and restored; the caller commits and closes them. */
export interface TaskOptions {
  readonly id: TaskId
  readonly plan: Pick<SubtopologyPlan, 'nodes' | 'stores'> & Partial<Pick<SubtopologyPlan, 'tableWaits'>>
  readonly inputs: readonly TaskInput[]
  readonly stores: ReadonlyMap<string, ManagedStore>
  readonly globalStores: ReadonlyMap<string, ManagedStore>
  readonly output: TaskOutput
  readonly config: ResolvedConfig
  readonly stateDir?: string | undefined
  /** The task fills this by node name. Pass the same map to a task's successor to keep counting. */
  readonly counters?: Map<string, NodeCounters> | undefined
  /** Whether the task feeds a global store: then it cannot schedule, ignores `maxTaskIdleMs`, and writes no dead letters. */
  readonly global?: boolean | undefined
  /**
   * Whether the first `rollback` from a handler function restarts the task, which only then records its work. That is
   * invisible only if the task's uncommitted output is discarded.
   */
  readonly enablesRollbackLazily?: boolean | undefined
  /** When the input was last known to have no more records, by the monotonic clock. Default: a lag of 0 is trusted. */
  readonly endConfirmedAtMs?: ((input: TopicPartition) => number) | undefined
  /** Called when a promise has settled, because the task may now be runnable or failed. */
  readonly wake: () => void
}

/** Creates a frozen `TaskId`. */
export function createTaskId(subtopology: number, partition: number): TaskId {
  return Object.freeze(
    Object.defineProperty({ subtopology, partition }, 'toString', { value: () => `${subtopology}_${partition}` }),
  )
}
