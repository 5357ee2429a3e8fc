import type { Clock } from '#common'
import { checkConfig, computeBackoffMs, monotonicNow, murmur2, Rules, type RulesOf, StreamsError, sleep } from '#common'
import { isThenable } from '../scope.ts'
import type { RateLimiter } from './rate-limiter.ts'

/**
 * How a failed call is tried again. All attempts and delays share one deadline, `callTimeoutMs`, and one `signal`.
 * Millrace gives up rather than start a delay that would end after the deadline.
 *
 * A call that has written to a custom store is retried only if that store implements `tentativeView`. Delays use the
 * instance's clock, so in the test driver call `advanceWallClockTime` to get past one. A `MockProcessorContext` waits
 * in real time, and does not retry a call that has used a store.
 */
export interface CallRetryOptions {
  /** The maximum number of attempts, including the first, up to 1,000. */
  readonly attempts: number
  /** The delay after the first failure. It doubles per failure, and jitter subtracts up to half. Default 100. */
  readonly backoffMs?: number | undefined
  /** Whether to retry after `error`. `attempt` starts at 1. Default: always. */
  readonly when?: ((error: unknown, attempt: number) => boolean) | undefined
}

const RETRY_RULES: RulesOf<CallRetryOptions> = {
  attempts: Rules.required(Rules.integer(1, 1000)),
  backoffMs: Rules.integer(0),
  when: Rules.callback,
}

/** Returns a copy of `retry`, or throws a `ConfigError` if it is invalid. */
export function checkRetry(retry: CallRetryOptions): CallRetryOptions {
  checkConfig(retry, RETRY_RULES)
  return { ...retry }
}

/** A call that can be made several times. */
export interface Retriable {
  /** Aborts when the call is past its deadline, or its task has ended. */
  readonly signal: AbortSignal
  /** Differs between calls, so that calls that fail simultaneously retry at different times. */
  readonly jitterSeed: string
  attempt(): unknown
  /** Limits the next attempt to the failed records whose error satisfies `shouldRepeat`. Returns whether one does. */
  selectForRepeat(error: unknown, shouldRepeat: (error: unknown) => boolean): boolean
  /** Rolls back the last attempt. Returns false if the rollback is incomplete, which forbids a retry. */
  undo(): boolean
}

/** Returns the `decision` of the user's predicate `name` about `error`. Throws if it is a promise. */
export function requireSyncDecision(name: string, decision: unknown, error: unknown): boolean {
  if (!isThenable(decision)) return Boolean(decision)
  decision.then(undefined, () => {})
  throw new StreamsError('PROCESSING_FAILED', `${name} must be synchronous, but returned a promise.`, { cause: error })
}

function shouldRetry({ attempts, when }: CallRetryOptions, error: unknown, attempt: number): boolean {
  return attempt < attempts && (when === undefined || requireSyncDecision('retry.when', when(error, attempt), error))
}

/** The deadline that the attempts of a call share. It is suspended while a retry waits for the rate limit. */
export class CallDeadline {
  readonly clock: Clock
  private readonly limiter: RateLimiter | undefined
  private dueMs: number
  private suspendedAtMs: number | undefined

  constructor(clock: Clock, timeoutMs: number, limiter: RateLimiter | undefined) {
    this.clock = clock
    this.limiter = limiter
    this.dueMs = monotonicNow(clock) + timeoutMs
  }

  get isSuspended(): boolean {
    return this.suspendedAtMs !== undefined
  }

  get remainingMs(): number {
    return this.dueMs - (this.suspendedAtMs ?? monotonicNow(this.clock))
  }

  /** Takes a permit. Returns a promise if it has to wait, which never settles if `signal` aborts first. */
  acquirePermit(signal: AbortSignal): Promise<void> | undefined {
    const { limiter, clock } = this
    if (!limiter || limiter.tryAcquire()) return undefined
    this.suspendedAtMs = monotonicNow(clock)
    return new Promise((resolve) =>
      limiter.acquire(signal, () => {
        this.dueMs = monotonicNow(clock) + this.remainingMs
        this.suspendedAtMs = undefined
        resolve()
      }),
    )
  }
}

// The jitter is a hash and not a random number, so that a test or a simulation repeats exactly.
function computeRetryDelayMs({ backoffMs = 100 }: CallRetryOptions, call: Retriable, attempt: number): number {
  const fraction = (murmur2(Buffer.from(`${call.jitterSeed} ${attempt}`)) >>> 0) / 2 ** 32
  return Math.ceil(computeBackoffMs(attempt, backoffMs, Number.MAX_SAFE_INTEGER) * (1 - fraction / 2))
}

/** Retries until an attempt succeeds. Fails with the last error, also if the next delay would exceed `deadline`. */
export function runWithRetries(retry: CallRetryOptions, call: Retriable, deadline: CallDeadline): unknown {
  const { signal } = call
  const runAttempt = (attempt: number): unknown => {
    const runNextAttempt = (): unknown => {
      signal.throwIfAborted()
      return runAttempt(attempt + 1)
    }
    const handleError = (error: unknown): unknown => {
      if (signal.aborted || !call.undo()) throw error
      if (!call.selectForRepeat(error, (recordError) => shouldRetry(retry, recordError, attempt))) throw error
      const waitMs = computeRetryDelayMs(retry, call, attempt)
      if (waitMs >= deadline.remainingMs) throw error
      const delay = waitMs === 0 ? Promise.resolve() : sleep(deadline.clock, waitMs, signal)
      return delay.then(() => {
        signal.throwIfAborted()
        return deadline.acquirePermit(signal)?.then(runNextAttempt) ?? runNextAttempt()
      })
    }
    let result: unknown
    try {
      result = call.attempt()
    } catch (error) {
      return handleError(error)
    }
    return isThenable(result) ? result.then(undefined, handleError) : result
  }
  return runAttempt(1)
}
