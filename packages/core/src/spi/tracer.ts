import type { RecordHeaders, StreamRecord } from '#common'
import type { RawRecord } from '#kafka'
import type { StateStore } from './store.ts'

/** The config key of a `Tracer`. Only `millrace dev` sets it. */
export const TRACER: unique symbol = Symbol('millrace.tracer')

/** A record that a sink has sent. `key` and `value` are valid only during the call that receives them. */
export interface TracedOutput {
  readonly topic: string
  readonly key: Uint8Array | null
  readonly value: Uint8Array | null
  readonly timestamp: number
  readonly headers: RecordHeaders
}

/** One call of a node. It is passed in the call's origin, so it stays correct across queues and promises. */
export interface TraceSpan {
  /** Starts the call of a child of this span's node. */
  startChild(node: string, record: StreamRecord<unknown, unknown>): TraceSpan
  addOutput(output: TracedOutput): void
  addDrop(reason: string): void
  addError(error: unknown): void
  addRetry(error: unknown): void
  addDeadLetter(topic: string): void
  markRolledBack(): void
}

/** The state from which a tracer can tell whether a task has work. */
export interface TracedTask {
  readonly isDrained: boolean
  readonly isWaitingForSerde: boolean
  readonly hasProgressed: boolean
  readonly wakeAtMs: number
  readonly upstream: { tracksIdleTime: boolean } | undefined
}

/** Observes one task. */
export interface TaskTracer {
  /** Starts the span of a source. Returns the same span for repeated calls with one `raw`. */
  startRecord(source: string, topic: string, raw: RawRecord, streamTimeMs: number): TraceSpan
  startInit(node: string): TraceSpan
  startPunctuation(node: string, timeMs: number, streamTimeMs: number): TraceSpan
  /** Returns a view that reports each call of `store` to the span that `getSpan` returns at that time. */
  wrapStore(name: string, store: StateStore, getSpan: () => TraceSpan | undefined): StateStore
  /** Called before a sink looks up the partitions of `topic`. */
  onSinkTopic(topic: string): void
}

/** Observes every call in the tasks of an instance. */
export interface Tracer {
  /** A later call with the same `taskId` replaces the task. */
  addTask(taskId: string, task: TracedTask): TaskTracer
}
