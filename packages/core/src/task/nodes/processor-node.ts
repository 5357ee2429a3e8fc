import type { Logger } from '#common'
import { RecordHeaders, StreamsError } from '#common'
import type { Processor, Punctuator } from '../../api/processor.ts'
import type { ProcessorPlan } from '../../topology/plan/plan-types.ts'
import { onProcessingError } from '../failures.ts'
import { createRecordlessOrigin, type Origin } from '../origin.ts'
import { createCallTimeoutError, isThenable, type TaskScope } from '../scope.ts'
import { Caller } from './caller.ts'
import { NodeContext } from './context.ts'
import { type AnyRecord, Children, TaskNode } from './node.ts'
import { type Initialization, runInitialization } from './node-lookup.ts'

/** Runs one user's processor. */
export class ProcessorNode extends TaskNode {
  readonly plan: ProcessorPlan
  readonly children: Children
  readonly caller: Caller
  /** A punctuation to repeat as soon as the deferred step that has set it returns. */
  private repetition: (() => void) | undefined
  /** The duration of the last punctuation that was timed. */
  private punctuationMs = Number.POSITIVE_INFINITY
  private nodeLogger: Logger | undefined
  private processor: Processor<any, any, any, any> | undefined

  constructor(plan: ProcessorPlan, scope: TaskScope) {
    super(plan.name, scope)
    this.plan = plan
    this.children = new Children(plan.name, scope)
    this.caller = new Caller(plan, scope)
  }

  get logger(): Logger {
    this.nodeLogger ??= this.scope.logger.child({ node: this.name })
    return this.nodeLogger
  }

  /** Creates and initializes the processor. If `init` is asynchronous, returns false and calls `onComplete` later. */
  init(onComplete: () => void): boolean {
    const { caller, scope } = this
    const initialization: Initialization = { node: this }
    const fail = (cause: unknown): never => {
      initialization.node = undefined
      throw scope.fail(this.createLifecycleError('init', cause))
    }
    // Writes before the first record must not get timestamp 0, or they would expire when that record arrives.
    const timestamp = scope.streamTimeMs >= 0 ? scope.streamTimeMs : scope.options.config.clock.now()
    caller.enter(
      createRecordlessOrigin(scope.streamTimeMs, scope.tracer?.startInit(this.name)),
      timestamp,
      RecordHeaders.empty,
    )
    let result: unknown
    try {
      this.processor = this.plan.supplier()
      result = runInitialization(initialization, () => this.processor!.init?.(new NodeContext(this)))
    } catch (error) {
      fail(error)
    }
    if (!isThenable(result)) {
      initialization.node = undefined
      caller.leave()
      return true
    }
    this.trackPromise(result, fail, () => {
      initialization.node = undefined
      onComplete()
    })
    return false
  }

  punctuate(
    punctuator: Punctuator,
    timeMs: number,
    origin: Origin = createRecordlessOrigin(this.scope.streamTimeMs),
  ): void {
    this.caller.enter(origin, timeMs, RecordHeaders.empty)
    if (this.scope.usesRollbackScopes) this.captureState(this.caller.beginPunctuationScope())
    // A deferred step cannot return the punctuator's promise, so the punctuator runs in a call of its own.
    const repeatStep = (): boolean => {
      this.repetition = () => this.punctuate(punctuator, timeMs)
      return false
    }
    this.caller.onRepeatRequested = () => this.scope.eventTime.getNodeTime(this).defer(repeatStep)
    const span = this.sampler.beginPunctuation(this.punctuationMs)
    let result: unknown
    try {
      result = punctuator(timeMs)
    } catch (error) {
      onProcessingError(this.scope, error, this.caller, undefined)
    }
    if (span) this.punctuationMs = this.sampler.endSpan(span, this.counters)
    const { rollbackScope } = this.caller.origin
    this.finish(result, undefined)
    if (rollbackScope && !rollbackScope.isSuspended) {
      rollbackScope.end()
      this.sequencer.runReady()
    }
    const { repetition } = this
    this.repetition = undefined
    repetition?.()
  }

  /** Closes the processor, after the task has ended. The promise, if any, settles within `callTimeoutMs`. */
  close(): void | Promise<void> {
    const { processor } = this
    this.processor = undefined
    let result: unknown
    try {
      result = processor?.close?.()
    } catch (error) {
      throw this.createLifecycleError('close', error)
    }
    if (!isThenable(result)) return
    const { clock, callTimeoutMs } = this.scope.options.config
    return new Promise((resolve, reject) => {
      const location = { taskId: this.scope.name, node: this.name }
      const deadline = clock.setTimer(() => reject(createCallTimeoutError(callTimeoutMs, location)), callTimeoutMs)
      Promise.resolve(result)
        .finally(() => deadline.cancel())
        .then(
          () => resolve(),
          (error) => reject(this.createLifecycleError('close', error)),
        )
    })
  }

  protected handle(record: AnyRecord, origin: Origin): void {
    const { caller } = this
    this.counters.processed++
    caller.enter(origin, record.timestamp, record.headers)
    let result: unknown
    try {
      result = this.processor!.process(record)
    } catch (error) {
      onProcessingError(this.scope, error, caller, record)
    }
    if (result === undefined) caller.leave()
    else this.finish(result, record)
  }

  private finish(result: unknown, record: AnyRecord | undefined): void {
    if (isThenable(result))
      this.trackPromise(result, (error) => onProcessingError(this.scope, error, this.caller, record))
    else this.caller.leave()
  }

  private trackPromise(
    promise: PromiseLike<unknown>,
    onError: (error: unknown) => void,
    onComplete?: () => void,
  ): void {
    const { caller, scope } = this
    const origin = this.suspend(caller.origin)
    caller.enter(origin, caller.timestamp, caller.headers)
    const waitSpan = this.sampler.beginWait()
    const resolved = (): void => {
      if (waitSpan) this.sampler.endWait(waitSpan, this.counters)
      // A punctuator that has fired timers is in a later rollback scope by now.
      const lastOrigin = caller.origin
      caller.leave()
      this.endSuspended(lastOrigin)
      onComplete?.()
    }
    scope.track(promise, this.name, origin, {
      resolved,
      rejected: (error) => {
        onError(error)
        resolved()
      },
      // Not skippable: the call is still running, and its effects would be attributed to the next record.
      timedOut: (error) => {
        this.counters.failed++
        origin.span?.addError(error)
        throw error
      },
    })
  }

  private createLifecycleError(method: 'init' | 'close', cause: unknown): StreamsError {
    const details = { taskId: this.scope.name, node: this.name, cause }
    return new StreamsError(
      'PROCESSING_FAILED',
      `A processor's ${method} failed: ${this.scope.options.config.formatUserError(cause)}`,
      details,
    )
  }
}
