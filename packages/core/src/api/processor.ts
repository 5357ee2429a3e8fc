import type { Logger, RecordMetadata, StreamRecord } from '#common'
import type { StateStore, StoreBuilder } from '../spi/store.ts'
import type { StreamsConfig } from './config.ts'

/**
 * The clocks that a punctuator can follow:
 *
 * - `STREAM_TIME` is the largest timestamp of the task's records. It does not advance while no records arrive.
 * - `SLOWEST_INPUT_TIME` is event time that does not run ahead of a lagging input. Use it for timeouts that must
 *   survive a replay.
 * - `WALL_CLOCK_TIME` is the system clock.
 *
 * For `SLOWEST_INPUT_TIME`, the time of a source partition is the largest timestamp processed from it. The partition is
 * idle if it has had no record for `inputIdleMs` and the brokers confirm that none is waiting, so it is not idle while
 * it has lag or its broker is down. A partition of a repartition topic has the time of the slowest source partition
 * that feeds it, in any task, and is idle if all of those are. The clock is the smallest time among the inputs that are
 * not idle. If all inputs are idle, it is the largest of their times, and stays there until a record arrives. It never
 * goes back while the task runs.
 */
export const PunctuationType = {
  STREAM_TIME: 'stream_time',
  WALL_CLOCK_TIME: 'wall_clock_time',
  /** Event time that does not run ahead of a lagging input. Use it for timeouts that must survive a replay. */
  SLOWEST_INPUT_TIME: 'slowest_input_time',
} as const
/** The clock that a punctuator follows. */
export type PunctuationType = (typeof PunctuationType)[keyof typeof PunctuationType]

/** Called on a schedule, with the current time of its clock. */
export type Punctuator = (timestampMs: number) => void | Promise<void>

/** A schedule that can be cancelled, also from inside its punctuator. */
export interface Cancellable {
  cancel(): void
}

/** A schedule with all its options. */
export interface ScheduleOptions {
  readonly intervalMs: number
  readonly type: PunctuationType
  /**
   * Anchors the schedule: it fires at this time and at multiples of `intervalMs` after it. If the system clock is set
   * back, an anchored wall-clock schedule waits until the clock reaches its next due time, whereas one without
   * `startMs` keeps its interval.
   */
  readonly startMs?: number | undefined
}

/** A task: one partition number of one sub-topology. It prints as `<subtopology>_<partition>`. */
export interface TaskId {
  readonly subtopology: number
  readonly partition: number
  toString(): string
}

/** The part of a processor's context that does not forward records. */
export interface ProcessingContext {
  applicationId(): string
  taskId(): TaskId
  /** The name of this processor's node. */
  nodeName(): string
  /** The config that the application was given. */
  appConfigs(): StreamsConfig
  /** The entries of the config's `custom` whose names start with the prefix, without it. */
  appConfigsWithPrefix(prefix: string): Record<string, unknown>
  /** The instance's state directory; undefined if state is kept in memory. */
  stateDir(): string | undefined
  /** Logs with the application, task and node as fields. */
  logger(): Logger
  /** Where the current record was read; undefined in `init`, `close` and punctuators. */
  recordMetadata(): RecordMetadata | undefined
  /**
   * Returns a store that is connected to this processor, or any global store. A global or read-only store can be
   * written only by its own processor.
   *
   * @param store The store's name, or its builder, which gives a typed result.
   * @throws StoreError with the code `STORE_NOT_CONNECTED` if this processor has no access to the store.
   */
  getStateStore<S extends StateStore>(store: StoreBuilder<S> | string): S
  /**
   * Calls a punctuator periodically. Schedules are not stored, so create them in `init`.
   *
   * On an event-time clock, the punctuator first fires as soon as the time is known, also after a restart, and then at
   * each multiple of the interval. On the wall clock, it fires one interval after this call, and after each further
   * interval. It fires only once even if several intervals were missed.
   *
   * @param intervalMs The interval, which is 1 ms or more.
   * @param type The clock that the schedule follows.
   * @param punctuator Receives the current time of that clock.
   * @throws StreamsError with the code `INVALID_SCHEDULE` if an argument is invalid, or the processor belongs to a
   * global store.
   */
  schedule(intervalMs: number, type: PunctuationType, punctuator: Punctuator): Cancellable
  /** Calls a punctuator periodically. This form also accepts a start time. */
  schedule(options: ScheduleOptions, punctuator: Punctuator): Cancellable
  /** Requests a commit as soon as possible. It returns before the commit. */
  commit(): void
  /** The wall-clock time. Prefer it to `Date.now()`, because tests can control it. */
  currentSystemTimeMs(): number
  /** The largest timestamp that the task had seen when it took the current record, or -1. It survives restarts. */
  currentStreamTimeMs(): number
  /**
   * How long the task has had nothing to read and no record in progress. Only time that the brokers have confirmed
   * counts, so it is 0 while any input has lag, or its lag is unknown. After the first call of this method, Millrace
   * asks the brokers twice a second.
   */
  idleTimeMs(): number
  /** Counts a dropped record in the metrics. Use a small, fixed set of values for `reason`. */
  recordDropped(reason: string): void
}

/** The context of one processor in one task. */
export interface ProcessorContext<K = any, V = any> extends ProcessingContext {
  /**
   * Sends a record to all children, or to the named one. Synchronous children have finished when it returns.
   *
   * @throws StreamsError with the code `NODE_IDLE` if no call of this processor is running, or `INVALID_FORWARD` if
   * `childName` is not a child.
   */
  forward: (record: StreamRecord<K, V>, childName?: string) => void
}

/** A node's logic. One instance serves one task, one call at a time; each call may return a promise. */
export interface Processor<KIn = any, VIn = any, KOut = never, VOut = never> {
  /** Runs once, after the stores are restored. Processors are initialized in the order in which they were added. */
  init?: (context: ProcessorContext<KOut, VOut>) => void | Promise<void>
  // A property, not a method, so that the parameter is checked strictly.
  process: (record: StreamRecord<KIn, VIn>) => void | Promise<void>
  /**
   * Runs when the task ends, in the same order as `init`. That is after the task's last commit, so it can neither
   * forward nor write to a store.
   */
  close?: () => void | Promise<void>
}

/** Returns a new processor on each call. The stores that it names are added and connected with it. */
export interface ProcessorSupplier<KIn = any, VIn = any, KOut = never, VOut = never> {
  (): Processor<KIn, VIn, KOut, VOut>
  stores?: () => readonly StoreBuilder[]
}

/**
 * Wraps every processor of a topology, for tracing, logging or timing. The wrapper must return what the inner methods
 * return, or Millrace cannot await their promises. The inner supplier's stores stay connected. A wrapper may pass a
 * context of its own to the inner `init`, if it calls that method from its own `init`.
 *
 * @example
 * ```ts
 * import { type ProcessorWrapper, Topology } from 'millrace'
 *
 * export const callCounts = new Map<string, number>()
 *
 * const countCalls: ProcessorWrapper = (name, supplier) => () => {
 *   const inner = supplier()
 *   return {
 *     init: (context) => inner.init?.(context),
 *     process(record) {
 *       callCounts.set(name, (callCounts.get(name) ?? 0) + 1)
 *       return inner.process(record)
 *     },
 *     close: () => inner.close?.(),
 *   }
 * }
 *
 * export const topology = new Topology({ processorWrapper: countCalls })
 * ```
 */
export type ProcessorWrapper = (
  name: string,
  supplier: ProcessorSupplier<any, any, any, any>,
) => ProcessorSupplier<any, any, any, any>

/**
 * A processor that keeps its context in `this.context`.
 *
 * @example
 * ```ts
 * import { ContextualProcessor, type StreamRecord } from 'millrace'
 *
 * export class SplitWords extends ContextualProcessor<string, string, string, string> {
 *   process(line: StreamRecord<string, string>) {
 *     for (const word of line.value.split(' ')) this.context.forward(line.withValue(word))
 *   }
 * }
 * ```
 */
export abstract class ContextualProcessor<KIn, VIn, KOut, VOut> implements Processor<KIn, VIn, KOut, VOut> {
  protected context!: ProcessorContext<KOut, VOut>

  init(context: ProcessorContext<KOut, VOut>): void | Promise<void> {
    this.context = context
  }

  abstract process(record: StreamRecord<KIn, VIn>): void | Promise<void>
}
