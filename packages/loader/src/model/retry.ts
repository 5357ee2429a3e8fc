import type { Clock } from '#common'
import { type Logger, MillraceError } from '#common'
import { KafkaError, retryWithBackoff } from '#kafka'
import { StorageError, summarizeError } from './errors.ts'

/** The retry policy for storage failures. The delay doubles after each attempt. */
export interface RetryOptions {
  /** The number of consecutive attempts after which the loader stops. Default: no limit. */
  readonly maxAttempts?: number | undefined
  /** The delay before the first retry. Default 100. */
  readonly initialBackoffMs?: number | undefined
  /** The maximum delay between attempts. Default 5,000. */
  readonly maxBackoffMs?: number | undefined
}

/** The dependencies of `retry`. */
export interface RetryDependencies {
  readonly clock: Clock
  readonly logger: Logger
  /** Cancels the backoff, but not an attempt. The first attempt runs even if it is already aborted. */
  readonly signal: AbortSignal
}

/** Unknown driver errors are retriable, because an outage is the most likely cause. */
function isRetriable(error: unknown): boolean {
  if (error instanceof StorageError) return error.kind === 'retriable'
  if (error instanceof KafkaError) return error.kind === 'retriable' || error.kind === 'rebalance'
  return !(error instanceof MillraceError) || error.code === 'SINK_INTERRUPTED'
}

/** Calls `attempt` with a 1-based attempt number until it succeeds or fails permanently. */
export function retry<T>(
  attempt: (count: number) => T | Promise<T>,
  { maxAttempts = Infinity, initialBackoffMs = 100, maxBackoffMs = 5000 }: RetryOptions,
  { clock, logger, signal }: RetryDependencies,
): Promise<T> {
  return retryWithBackoff(attempt, {
    clock,
    signal,
    initialBackoffMs,
    maxBackoffMs,
    onFailure(error, attemptNumber, backoffMs): void {
      if (!isRetriable(error) || attemptNumber >= maxAttempts) throw error
      signal.throwIfAborted()
      logger.warn(
        { attempt: attemptNumber, backoffMs, reason: summarizeError(error) },
        'An attempt failed and will be repeated',
      )
    },
  })
}
