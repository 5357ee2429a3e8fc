import { computeBackoffMs, Fifo, monotonicNow, type Timer } from '#common'
import type { ProcessorNode } from '../nodes/processor-node.ts'
import type { Origin } from '../origin.ts'
import { isThenable } from '../scope.ts'
import type { CallPolicy } from './call-policy.ts'
import { getRateLimiter, type RateLimiter } from './rate-limiter.ts'
import { CallDeadline, type Retriable, requireSyncDecision, runWithRetries } from './retry.ts'

/** A remote call, for one record or for a batch. */
export interface RemoteCall extends Retriable {
  readonly origin: Origin
  /** Aborts `signal`, and ignores whatever the current attempt still does. */
  abort(reason: unknown): void
  /** Replaces `signal`, before the call is repeated after an outage. */
  resetSignal(): void
  /** Passes the failure to the processing error handler. */
  fail(error: unknown): void
}

/** The callbacks of a runner's owner. */
export interface CallListener<C> {
  /** Called for a call for which `submit` has returned false. */
  onEnd(call: C, durationMs: number): void
  /** Called when `isDelaying` may have changed. */
  onDelayChange(): void
}

/** Runs the calls of one node in one task, under its rate limit, retries, deadline and pause. */
export class CallRunner<C extends RemoteCall> {
  private readonly node: ProcessorNode
  private readonly policy: CallPolicy
  private readonly listener: CallListener<C>
  private readonly limiter: RateLimiter | undefined
  private readonly runningCalls = new Map<C, CallDeadline | undefined>()
  /** The calls that wait for a permit, or for the end of an outage. */
  private readonly delayedCalls = new Fifo<C>()
  private isAwaitingPermit = false
  private isStartingCalls = false
  /** The failed calls of the current outage, or 0. Only the first failure and those of probes count. */
  private failureCount = 0
  private backoffTimer: Timer | undefined
  /** The only call that has been started since the back-off ended. Its outcome ends or prolongs the outage. */
  private probe: C | undefined

  constructor(node: ProcessorNode, policy: CallPolicy, listener: CallListener<C>) {
    const { signal, options } = node.scope
    this.node = node
    this.policy = policy
    this.listener = listener
    this.limiter = policy.rateLimit && getRateLimiter(options.config, policy.rateLimit)
    if (this.limiter) node.scope.permitWaits.push(() => this.getPermitWaitMs())
    signal.addEventListener('abort', () => {
      this.backoffTimer?.cancel()
      for (const call of this.runningCalls.keys()) call.abort(signal.reason)
    })
  }

  /** Whether the node must accept no record, because calls are delayed. */
  get isDelaying(): boolean {
    return this.delayedCalls.length > 0 || this.failureCount > 0
  }

  /** Whether those of `unfinishedCount` calls that are not running would need a whole interval's permits. */
  exceedsRateLimit(unfinishedCount: number): boolean {
    return this.limiter !== undefined && unfinishedCount - this.runningCalls.size >= this.limiter.calls
  }

  /** Starts or delays `call`, and returns whether it has ended synchronously. */
  submit(call: C): boolean {
    if (!this.isDelaying && (this.limiter?.tryAcquire() ?? true)) return this.run(call)
    this.delayedCalls.push(call)
    this.startDelayedCalls()
    return false
  }

  /** A running call may need a permit too, for a retry. */
  private getPermitWaitMs(): number {
    const needsPermit = this.isAwaitingPermit || this.runningCalls.values().some((deadline) => deadline?.isSuspended)
    return needsPermit ? this.limiter!.getWaitMs() : 0
  }

  private get canStartDelayedCall(): boolean {
    return this.delayedCalls.length > 0 && !this.backoffTimer && !this.probe && !this.node.scope.ended
  }

  private startDelayedCalls(hasPermit = false): void {
    if (this.isStartingCalls) return
    const { limiter, node } = this
    this.isStartingCalls = true
    for (let isGranted = hasPermit; this.canStartDelayedCall && !this.isAwaitingPermit; isGranted = false) {
      if (isGranted || !limiter || limiter.tryAcquire()) {
        const call = this.delayedCalls.shift()!
        if (this.failureCount > 0) this.probe = call
        if (this.run(call)) this.listener.onEnd(call, 0)
      } else {
        this.isAwaitingPermit = true
        limiter.acquire(node.scope.signal, () => {
          this.isAwaitingPermit = false
          this.resumeFromTimer(true)
        })
      }
    }
    this.isStartingCalls = false
  }

  private resumeFromTimer(hasPermit: boolean): void {
    this.node.scope.runContinuation(() => {
      this.startDelayedCalls(hasPermit)
      this.listener.onDelayChange()
    })
  }

  /** Starts `call`, which has a permit, and returns whether it has ended synchronously. */
  private run(call: C): boolean {
    const { scope, name } = this.node
    const { clock, callTimeoutMs, userConfig } = scope.options.config
    const { retry } = this.policy
    const deadline = retry && new CallDeadline(clock, callTimeoutMs, this.limiter)
    let result: unknown
    this.runningCalls.set(call, deadline)
    try {
      result = retry ? runWithRetries(retry, call, deadline!) : call.attempt()
    } catch (error) {
      if (this.pauseOnOutage(call, error)) return false
      call.fail(error)
    }
    if (!isThenable(result)) {
      this.markEnded(call)
      return true
    }
    const startedMs = monotonicNow(clock)
    const resolved = (): void => {
      this.markEnded(call)
      this.listener.onEnd(call, monotonicNow(clock) - startedMs)
      if (this.canStartDelayedCall && !this.isAwaitingPermit) {
        this.startDelayedCalls()
        this.listener.onDelayChange()
      }
    }
    scope.track(result, name, call.origin, {
      resolved,
      rejected: (error) => {
        if (this.pauseOnOutage(call, error)) return this.listener.onDelayChange()
        call.fail(error)
        resolved()
      },
      // Unlike a plain processor's call, this one can be aborted, so an error handler may skip the record.
      timedOut: (error) => {
        call.abort(error)
        if (this.pauseOnOutage(call, error)) return this.listener.onDelayChange()
        if (userConfig.processingErrorHandler === undefined) throw error
        if (retry) call.undo()
        call.fail(error)
        resolved()
      },
      deadline: this.limiter && deadline,
    })
    return false
  }

  private markEnded(call: C): void {
    this.runningCalls.delete(call)
    if (call !== this.probe) return
    this.probe = undefined
    this.failureCount = 0
    this.node.scope.outages.delete(this.node.name)
    this.node.logger.info({}, 'The outage has ended, and the task resumes')
  }

  /** If `error` is an outage, delays `call` until after the back-off and returns true. */
  private pauseOnOutage(call: C, error: unknown): boolean {
    const { pause } = this.policy
    if (!pause) return false
    const { scope, name, logger } = this.node
    const { clock, formatUserError } = scope.options.config
    let outageError: unknown
    const isOutage = (recordError: unknown): boolean => {
      const decision = requireSyncDecision('pause.when', pause.when(recordError), recordError)
      if (decision) outageError = recordError
      return decision
    }
    try {
      if (!call.selectForRepeat(error, isOutage) || !call.undo()) return false
    } catch (predicateError) {
      // The record is not at fault, so no handler may skip it.
      throw scope.fail(predicateError)
    }
    call.resetSignal()
    this.runningCalls.delete(call)
    this.delayedCalls.push(call)
    if (this.failureCount > 0 && call !== this.probe) return true

    const { backoffMs = 1000, maxBackoffMs = Math.max(backoffMs, 30_000) } = pause
    const attempt = ++this.failureCount
    const delayMs = computeBackoffMs(attempt, backoffMs, maxBackoffMs)
    const message = formatUserError(outageError)
    const sinceMs = scope.outages.get(name)?.sinceMs ?? clock.now()
    scope.outages.set(name, { node: name, message, attempt, sinceMs, retryAtMs: clock.now() + delayMs })
    logger.warn({ cause: message, attempt, delayMs }, 'A call has met an outage, so the task pauses')
    this.probe = undefined
    this.backoffTimer = clock.setTimer(() => {
      this.backoffTimer = undefined
      this.resumeFromTimer(false)
    }, delayMs)
    return true
  }
}
