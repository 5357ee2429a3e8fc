import type { Clock, Logger } from '#common'
import { abortable, computeBackoffMs, sleep } from '#common'
import { isKafkaError, type KafkaErrorKind } from '../ports/kafka-error.ts'

const INITIAL_BACKOFF_MS = 25
const MAX_BACKOFF_MS = 1000

/** The options of `retryWithBackoff`. */
export interface BackoffPolicy {
  readonly clock: Clock
  /** Aborts the backoff, but not an attempt. */
  readonly signal: AbortSignal
  readonly initialBackoffMs: number
  readonly maxBackoffMs: number
  /** Called after each failed attempt. It throws to end the retries. */
  onFailure(error: unknown, attemptNumber: number, backoffMs: number): void
}

/** Calls `attempt` with its number, from 1, until it succeeds. The backoff doubles after each failure. */
export async function retryWithBackoff<T>(
  attempt: (attemptNumber: number) => T | Promise<T>,
  policy: BackoffPolicy,
): Promise<T> {
  for (let attemptNumber = 1; ; attemptNumber++) {
    try {
      return await attempt(attemptNumber)
    } catch (error) {
      const backoffMs = computeBackoffMs(attemptNumber, policy.initialBackoffMs, policy.maxBackoffMs)
      policy.onFailure(error, attemptNumber, backoffMs)
      await sleep(policy.clock, backoffMs, policy.signal)
    }
  }
}

/** The options of `retryRequest`. */
export interface RetryPolicy {
  readonly clock: Clock
  readonly logger: Logger
  readonly signal: AbortSignal
  /** Default: `retriable` alone. */
  readonly kinds?: readonly KafkaErrorKind[]
  /** Called after each failure; false ends the retries. Default: always retry. */
  readonly mayRetry?: () => boolean
}

/** Retries a request with backoff during an outage. `action` completes the sentence "Could not …". */
export function retryRequest<T>(action: string, policy: RetryPolicy, request: () => Promise<T>): Promise<T> {
  const { clock, logger, signal, kinds = ['retriable'], mayRetry } = policy
  const attempt = (): Promise<T> => {
    signal.throwIfAborted()
    return abortable(request(), signal)
  }
  return retryWithBackoff(attempt, {
    clock,
    signal,
    initialBackoffMs: INITIAL_BACKOFF_MS,
    maxBackoffMs: MAX_BACKOFF_MS,
    onFailure(error, failures): void {
      if (signal.aborted || !isKafkaError(error, ...kinds) || mayRetry?.() === false) throw error
      if (failures % 10 === 1) logger.warn({ cause: error.message, failures }, `Could not ${action}; retrying`)
    },
  })
}
