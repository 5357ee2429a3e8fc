import { type DurationMetrics, DurationRecorder } from '#common'
import type { ReaderKind, TopicPartition } from '#kafka'
import type { NodeCounters } from '../task/options.ts'
import type { HotKey } from '../task/sampling/hot-keys.ts'
import type { Task } from '../task/task.ts'
import type { TaskWatermark } from '../task/time/upstream-watermarks.ts'
import type { RuntimeComponents } from './assemble.ts'
import type { StandbyTask } from './standby/standby-task.ts'
import type { LocalStore } from './state/local-store.ts'
import { getCompletedFraction } from './state/restore-progress.ts'
import type { StreamsState } from './states.ts'
import type { TaskFailure } from './tasks/failure-history.ts'
import type { StreamTask, TaskState } from './tasks/stream-task.ts'

/** The counters of one node of one task since the task was assigned to this instance. Replayed records count again. */
export interface NodeMetrics {
  readonly name: string
  readonly processed: number
  /** Failures that reached an error handler or a deadline. */
  readonly failed: number
  /**
   * The time in the node itself, estimated from a sample of the records. It includes its punctuations, its store
   * accesses and its waits for its own promises, and excludes its children. A source's time is that of deserializing.
   */
  readonly processingTimeMs: number
  /** Dropped records, by reason. */
  readonly dropped: Readonly<Record<string, number>>
  /** The records for which a join found no match. Present only for a join. */
  readonly joinMisses?: number
}

/** The position and the lag of one input partition. */
export interface InputMetrics extends TopicPartition {
  /** The offset of the next record to process. */
  readonly offset: number
  /** Undefined while unknown. */
  readonly lag: number | undefined
}

/** One partition of a store, or a global store. */
export interface StoreMetrics {
  readonly name: string
  readonly diskBytes: number
  readonly cacheHits: number
  readonly cacheMisses: number
  /** Undefined before the first read. */
  readonly cacheHitRate: number | undefined
  /** The progress of the latest restore: the fraction that is done, from 0 to 1, and the records replayed. */
  readonly restoreProgress: number
  readonly restoredRecords: number
  /** The event time up to which the store's operator has closed its windows. Undefined if it has closed none. */
  readonly watermarkMs: number | undefined
}

/** One task. */
export interface TaskMetrics {
  /** `global` for the task that fills a global store. */
  readonly id: string
  readonly state: TaskState
  /** The number of rollbacks to the last commit. */
  readonly restarts: number
  /** The cause of repeated failures. It remains set during retries, until the task makes progress. */
  readonly failure: TaskFailure | undefined
  /** Asynchronous calls that have begun and not ended. */
  readonly callsInFlight: number
  readonly streamTimeMs: number
  /** The upstream watermark. Absent unless the task runs and reads a repartition topic. */
  readonly watermark?: TaskWatermark | undefined
  /** The time from a record's timestamp until it was processed, sampled at the last record of each time slice. */
  readonly endToEndLatency: DurationMetrics
  /** Empty unless the task runs. */
  readonly inputs: readonly InputMetrics[]
  readonly nodes: readonly NodeMetrics[]
  readonly stores: readonly StoreMetrics[]
}

/** A task of another instance whose stores this one keeps up to date. */
export interface StandbyMetrics {
  readonly id: string
  /** How many offsets a promotion would have to replay. Undefined while unknown. */
  readonly lag: number | undefined
  /** The error message, if the standby has failed. */
  readonly failure: string | undefined
  readonly diskBytes: number
}

/** A snapshot of one instance, as plain data. */
export interface StreamsMetrics {
  readonly state: StreamsState
  readonly commits: DurationMetrics
  /** How long each commit waited for the calls in flight of its tasks. */
  readonly commitWaits: DurationMetrics
  readonly failedCommits: number
  /** Records that a broker rejected and the production error handler skipped. */
  readonly refusedRecords: number
  /** The reader implementation. Absent until the instance has started, and with custom `ports`. */
  readonly reader?: ReaderKind | undefined
  readonly tasks: readonly TaskMetrics[]
  readonly standbyTasks: readonly StandbyMetrics[]
  readonly globalStores: readonly TaskMetrics[]
}

/** The most frequent keys of one task's input. A record's weight halves every 30 s. */
export interface TaskHotKeys {
  readonly taskId: string
  /** The number of recent samples that the shares are estimated from. */
  readonly sampleCount: number
  /** Up to 10 keys with a share of at least 1%, the most frequent first. */
  readonly keys: readonly HotKey[]
}

const EMPTY_DURATIONS = new DurationRecorder().getSummary()

/** The counters of a task's nodes, as plain data. */
function getNodeMetrics(counters: ReadonlyMap<string, NodeCounters>): NodeMetrics[] {
  return [...counters].map(([name, { dropped, ...counts }]) => ({
    name,
    ...counts,
    dropped: Object.fromEntries(dropped),
  }))
}

function getStoreMetrics({ plan, managed, restores }: LocalStore): StoreMetrics {
  const { diskBytes, cacheHits, cacheMisses } = managed.statistics()
  const progress = restores.map((reporter) => reporter.progress)
  const initialProgress = plan.backing === 'none' ? 1 : 0
  return {
    name: plan.name,
    diskBytes,
    cacheHits,
    cacheMisses,
    cacheHitRate: cacheHits + cacheMisses > 0 ? cacheHits / (cacheHits + cacheMisses) : undefined,
    restoreProgress: progress.length > 0 ? Math.min(...progress.map(getCompletedFraction)) : initialProgress,
    watermarkMs: managed.watermark() >= 0 ? managed.watermark() : undefined,
    restoredRecords: progress.reduce((sum, { restoredRecords }) => sum + restoredRecords, 0),
  }
}

function getProgress(task: Task | undefined): Pick<TaskMetrics, 'streamTimeMs' | 'inputs' | 'callsInFlight'> {
  const inputs = task?.getProgress().map(({ topic, partition, offset, lag }) => ({ topic, partition, offset, lag }))
  return { streamTimeMs: task?.streamTimeMs ?? -1, inputs: inputs ?? [], callsInFlight: task?.callsInFlight ?? 0 }
}

function getTaskMetrics({ name, state, history, latency, processor, counters, stores }: StreamTask): TaskMetrics {
  return {
    id: name,
    state,
    restarts: history.restartCount,
    failure: history.failure,
    endToEndLatency: latency.getSummary(),
    ...getProgress(processor),
    ...(processor?.upstream && { watermark: processor.upstream.getWatermark() }),
    nodes: getNodeMetrics(counters),
    stores: stores.all.map(getStoreMetrics),
  }
}

function getStandbyMetrics(standbys: readonly StandbyTask[]): StandbyMetrics[] {
  return standbys
    .filter(({ storePlans }) => storePlans.length > 0)
    .sort(({ ref: a }, { ref: b }) => a.subtopology.id - b.subtopology.id || a.partition - b.partition)
    .map(({ name, lag, failure, runningStores }) => ({
      id: name,
      lag,
      failure,
      diskBytes: runningStores.reduce((sum, { store }) => sum + store.managed.statistics().diskBytes, 0),
    }))
}

/** Reads the counters. Nothing is computed until this is called. */
export function collectMetrics(state: StreamsState, components: RuntimeComponents | undefined): StreamsMetrics {
  const isOpen = components !== undefined && !components.signal.aborted
  const tasks = isOpen ? [...components.taskManager.tasks] : []
  tasks.sort((a, b) => a.id.subtopology - b.id.subtopology || a.id.partition - b.id.partition)
  return {
    state,
    ...(components?.committer.getStatistics() ?? {
      commits: EMPTY_DURATIONS,
      commitWaits: EMPTY_DURATIONS,
      failedCommits: 0,
    }),
    refusedRecords: components?.output.rejectedRecordCount ?? 0,
    ...(components?.readerKind && { reader: components.readerKind }),
    tasks: tasks.map(getTaskMetrics),
    standbyTasks: getStandbyMetrics((isOpen && components.standbys?.tasks) || []),
    globalStores: (isOpen ? components.globals : []).map(({ isLoaded, task, counters, store }) => ({
      id: 'global',
      restarts: 0,
      failure: undefined,
      endToEndLatency: EMPTY_DURATIONS,
      ...getProgress(task),
      state: isLoaded ? 'running' : 'restoring',
      nodes: getNodeMetrics(counters),
      stores: [getStoreMetrics(store)],
    })),
  }
}

/** Reads the hot keys of the running tasks. */
export function collectHotKeys(components: RuntimeComponents | undefined): TaskHotKeys[] {
  if (components === undefined || components.signal.aborted) return []
  return [...components.taskManager.tasks].flatMap(({ name, processor }) =>
    processor ? { taskId: name, ...processor.getHotKeys() } : [],
  )
}
