import { setMaxListeners } from 'node:events'
import type { Logger, Timer } from '#common'
import { type ErrorPlace, getErrorMessage, StreamsError } from '#common'
import type { TaskTracer } from '../spi/tracer.ts'
import type { NodeCounters, TaskOptions } from './options.ts'
import { Sequencer } from './order/sequencer.ts'
import { getErrorLocation, type Origin } from './origin.ts'
import { PunctuationQueue } from './punctuation-queue.ts'
import { RejectionDiagnostics } from './rejection-diagnostics.ts'
import { needsRollbackScopes } from './rollback.ts'
import { HotKeySketch } from './sampling/hot-keys.ts'
import { TimeSampler } from './sampling/time-sampler.ts'
import { TaskEventTime } from './time/task-event-time.ts'

/** Whether a user's function returned a promise. */
export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | null | undefined)?.then === 'function'
}

/** Runs the steps. Returns a promise only if one of them does. If one throws, no earlier promise is left unhandled. */
export function runAll(steps: readonly (() => unknown)[]): Promise<unknown> | undefined {
  const pending: unknown[] = []
  try {
    for (const step of steps) {
      const result = step()
      if (isThenable(result)) pending.push(result)
    }
  } catch (error) {
    void Promise.allSettled(pending)
    throw error
  }
  return pending.length > 0 ? Promise.all(pending) : undefined
}

/** Tracks how long a task has been idle. */
export interface IdleTracker {
  idleTimeMs(): number
  recordActivity(): void
}

/** An outage of a called service, which has paused a task. */
export interface Outage {
  /** The node that makes the calls. */
  readonly node: string
  /** The error of the last call. */
  readonly message: string
  /** How many calls have failed in a row. */
  readonly attempt: number
  /** When the pause began, by the wall clock. */
  readonly sinceMs: number
  /** When the next call is due, by the wall clock. */
  readonly retryAtMs: number
}

/** The state that the nodes of one task share. They read its fields, and change them through its methods. */
export class TaskScope {
  readonly options: TaskOptions
  readonly name: string
  readonly logger: Logger
  readonly sequencer: Sequencer
  /** Whether each call records its effects in a `RollbackScope`. */
  readonly usesRollbackScopes: boolean
  readonly sampler: TimeSampler
  readonly tracer: TaskTracer | undefined
  readonly hotKeys = new HotKeySketch()
  readonly rejectionDiagnostics = new RejectionDiagnostics()
  readonly eventTime: TaskEventTime = new TaskEventTime(this)
  readonly streamSchedules = new PunctuationQueue()
  readonly inputSchedules = new PunctuationQueue()
  readonly wallSchedules = new PunctuationQueue()
  /** The state of `persistNumber`, by name. */
  readonly persistedNumbers = new Map<string, () => number | undefined>()
  readonly restoredNumbers = new Map<string, number>()
  /** The outages that pause the task, by node. */
  readonly outages = new Map<string, Outage>()
  /** One function per batched node, which ends the wait for more records. */
  readonly batchFlushers: (() => void)[] = []
  /** One function per rate-limited node, which returns how long its calls wait for the next permit. */
  readonly permitWaits: (() => number)[] = []
  streamTimeMs = -1
  /** It is kept up to date only while a schedule follows it. */
  slowestInputTimeMs = -1
  commitRequested = false
  /** Whether anything was read or sent since the last commit. */
  progressed = false
  /** The first failure. It is never cleared, so a processor that catches an error from `forward` cannot hide it. */
  failure: Error | undefined
  /** The task has failed or is closed: nothing may be forwarded or written any more. */
  ended = false
  readonly idleTracker: IdleTracker
  private readonly abortController = new AbortController()
  private readonly counters: Map<string, NodeCounters>
  private readonly deadlines = new Set<Timer>()

  constructor(options: TaskOptions, idleTracker: IdleTracker, tracer?: TaskTracer) {
    this.tracer = tracer
    this.idleTracker = idleTracker
    this.sequencer = new Sequencer(options.plan)
    this.sampler = new TimeSampler(options.config.clock)
    this.options = options
    this.usesRollbackScopes = needsRollbackScopes(options)
    this.name = options.id.toString()
    this.logger = options.config.logger.child({ task: this.name })
    this.counters = options.counters ?? new Map()
    setMaxListeners(0, this.abortController.signal)
  }

  /** The signal aborts when the task ends. */
  get signal(): AbortSignal {
    return this.abortController.signal
  }

  advanceStreamTime(timeMs: number): void {
    if (timeMs > this.streamTimeMs) this.streamTimeMs = timeMs
  }

  advanceSlowestInputTime(timeMs: number): void {
    if (timeMs > this.slowestInputTimeMs) this.slowestInputTimeMs = timeMs
  }

  markProgress(): void {
    this.progressed = true
  }

  requestCommit(): void {
    this.commitRequested = true
  }

  markCommitted(): void {
    this.rejectionDiagnostics.beginCommit()
    this.progressed = false
    this.commitRequested = false
  }

  get callsInFlight(): number {
    return this.deadlines.size
  }

  getCounters(node: string): NodeCounters {
    let counters = this.counters.get(node)
    if (!counters) {
      counters = { processed: 0, failed: 0, processingTimeMs: 0, dropped: new Map() }
      this.counters.set(node, counters)
    }
    return counters
  }

  /** Counts a dropped record, and returns how many this node has dropped for this reason. */
  countDrop(node: string, reason: string, origin?: Origin): number {
    origin?.span?.addDrop(reason)
    const { dropped } = this.getCounters(node)
    const count = (dropped.get(reason) ?? 0) + 1
    dropped.set(reason, count)
    return count
  }

  /** Ends the task, and returns the error to throw. */
  fail(error: unknown): Error {
    if (this.ended) return this.failure ?? this.signal.reason
    this.failure = error instanceof Error ? error : new Error(getErrorMessage(error), { cause: error })
    this.end()
    this.options.wake()
    return this.failure
  }

  end(): void {
    this.ended = true
    this.sequencer.stop()
    for (const deadline of this.deadlines) deadline.cancel()
    this.deadlines.clear()
    this.abortController.abort(new StreamsError('TASK_CLOSED', 'The task has ended.', { taskId: this.name }))
  }

  /** Runs `callback` for a timer or a promise, and then the steps that it has unblocked. An exception fails the task. */
  runContinuation(callback: () => void): void {
    if (this.ended) return
    try {
      callback()
      this.sequencer.runReady()
    } catch (error) {
      this.fail(error)
    }
    this.options.wake()
  }

  /**
   * Awaits a user's promise and calls exactly one callback of `outcome`, unless the task ends first. An exception from
   * the callback fails the task. Afterwards, the steps that were waiting for the call run.
   */
  track(promise: PromiseLike<unknown>, node: string, origin: Origin, outcome: CallOutcome): void {
    const { clock, callTimeoutMs } = this.options.config
    const settle = (callback: () => void): void => {
      if (!this.deadlines.delete(timer)) return
      timer.cancel()
      if (origin.raw !== undefined) this.idleTracker.recordActivity()
      this.runContinuation(callback)
    }
    const onTimer = (): void => {
      const remainingMs = outcome.deadline?.remainingMs ?? 0
      if (remainingMs <= 0)
        settle(() => outcome.timedOut(createCallTimeoutError(callTimeoutMs, getErrorLocation(this.name, node, origin))))
      else if (this.deadlines.delete(timer)) {
        timer = clock.setTimer(onTimer, Math.ceil(remainingMs))
        this.deadlines.add(timer)
      }
    }
    let timer = clock.setTimer(onTimer, callTimeoutMs)
    if (this.ended) timer.cancel()
    else this.deadlines.add(timer)
    promise.then(
      () => settle(outcome.resolved),
      (error) => settle(() => outcome.rejected(error)),
    )
  }
}

/** The callbacks for the three outcomes of an asynchronous call. */
export interface CallOutcome {
  readonly resolved: () => void
  readonly rejected: (error: unknown) => void
  readonly timedOut: (error: StreamsError) => void
  /** Can postpone the timeout beyond `callTimeoutMs`. */
  readonly deadline?: { readonly remainingMs: number } | undefined
}

/** Creates the error for a call that exceeded `timeoutMs`. */
export function createCallTimeoutError(timeoutMs: number, location: ErrorPlace): StreamsError {
  return new StreamsError(
    'CALL_TIMEOUT',
    `A call did not finish within ${timeoutMs} ms. Make sure that its promise settles, or raise callTimeoutMs.`,
    location,
  )
}
