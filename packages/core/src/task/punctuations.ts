import { monotonicNow } from '#common'
import type { Inputs } from './input/inputs.ts'
import type { TaskScope } from './scope.ts'
import { getSlowestTime, type InputTime } from './time/input-time.ts'

// The two clocks are not read at the same instant, so a smaller difference may be a pause of the process.
const MIN_CLOCK_STEP_MS = 1000
const STALL_WARNING_MS = 60_000

/** Fires a task's schedules between its records. */
export class Punctuations {
  /** A stream-time schedule that a wall-clock punctuator makes waits for the next record, as in Java's driver. */
  wallFiredLast = false
  private readonly scope: TaskScope
  private readonly inputs: Inputs
  private wallTickMs = Number.NEGATIVE_INFINITY
  /** The wall clock minus the monotonic clock, at the last tick. */
  private clockOffsetMs: number
  private hasPolledRecords = true
  private stalledSinceMs: number | undefined
  private warnedTimeMs: number | undefined

  constructor(scope: TaskScope, inputs: Inputs) {
    const { clock } = scope.options.config
    this.scope = scope
    this.inputs = inputs
    this.clockOffsetMs = clock.now() - monotonicNow(clock)
  }

  onRecordsPolled(): void {
    this.hasPolledRecords = true
  }

  onRecord(): void {
    this.wallFiredLast = false
  }

  /** Reads the wall clock and fires the schedules that are due. */
  tick(): void {
    const { wallSchedules, sequencer, options } = this.scope
    const nowMs = options.config.clock.now()
    this.detectClockStep(nowMs)
    // Records are polled between two ticks, or a punctuator slower than its interval would starve them.
    if (wallSchedules.dueMs > nowMs || !this.hasPolledRecords) return
    this.wallTickMs = nowMs
    this.hasPolledRecords = this.fireDue() && sequencer.isDrained
  }

  /** Fires the due schedules. Returns false if one is due but must wait for earlier calls, or if work is deferred. */
  fireDue(): boolean {
    const { scope } = this
    const { streamSchedules, inputSchedules, wallSchedules, eventTime } = scope
    for (;;) {
      if (eventTime.hasDeferredWork) return false
      if (eventTime.mayHaveAdvanced && scope.sequencer.isDrained && !scope.ended) {
        eventTime.notifyNext()
        continue
      }
      const isStreamTimeDue =
        streamSchedules.dueMs <= scope.streamTimeMs && scope.streamTimeMs >= 0 && !this.wallFiredLast
      const isInputTimeDue =
        !isStreamTimeDue && inputSchedules.dueMs < Number.POSITIVE_INFINITY && this.isInputScheduleDue()
      if (!isStreamTimeDue && !isInputTimeDue && wallSchedules.dueMs > this.wallTickMs) return true
      if (!scope.sequencer.isDrained || scope.ended) return false
      if (isStreamTimeDue) streamSchedules.fireNext(scope.streamTimeMs)
      else if (isInputTimeDue) inputSchedules.fireNext(scope.slowestInputTimeMs)
      else {
        this.wallFiredLast = true
        wallSchedules.fireNext(this.wallTickMs)
      }
    }
  }

  private isInputScheduleDue(): boolean {
    const { scope } = this
    const inputTime = getSlowestTime(this.inputs.queues)
    const dueMs = Math.max(0, scope.inputSchedules.dueMs)
    scope.advanceSlowestInputTime(inputTime.timeMs)
    const isDue = scope.slowestInputTimeMs >= dueMs
    if (!isDue && inputTime.emptyPartition && inputTime.maxTimeMs >= dueMs) this.warnIfStalled(inputTime)
    else this.stalledSinceMs = undefined
    return isDue
  }

  /** Warns once each time that an empty input has held a schedule for `STALL_WARNING_MS`. */
  private warnIfStalled({ emptyPartition, timeMs }: InputTime): void {
    const { logger, options } = this.scope
    const nowMs = monotonicNow(options.config.clock)
    this.stalledSinceMs ??= nowMs
    if (nowMs - this.stalledSinceMs < STALL_WARNING_MS || this.warnedTimeMs === timeMs) return
    this.warnedTimeMs = timeMs
    logger.warn(
      { topic: emptyPartition!.topic, partition: emptyPartition!.partition, timeMs },
      'An empty input partition has held back a SLOWEST_INPUT_TIME schedule for a minute. If that partition can stay ' +
        'empty, set inputIdleMs.',
    )
  }

  private detectClockStep(nowMs: number): void {
    const offsetMs = nowMs - monotonicNow(this.scope.options.config.clock)
    const stepMs = Math.round(this.clockOffsetMs - offsetMs)
    this.clockOffsetMs = offsetMs
    // Under a tracer the wall clock is stopped between advances, while the monotonic one runs.
    if (stepMs < MIN_CLOCK_STEP_MS || this.scope.tracer) return
    this.scope.wallSchedules.adjustForClockStep(stepMs)
    this.wallTickMs -= stepMs
  }
}
