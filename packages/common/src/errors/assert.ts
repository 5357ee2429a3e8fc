import { StreamsError } from './errors.ts'

/**
 * Checks an internal invariant, also in production, to avoid committing a wrong result. Do not call it per record.
 * `invariant` describes the condition, such as "offsets are read only from a drained task".
 */
export function assert(condition: unknown, invariant: string): asserts condition {
  if (condition) return
  throw new StreamsError('ASSERTION_FAILED', `Assertion failed: ${invariant}. Please report this as a bug.`)
}

/** Whether `error` is an assertion failure, which must be neither skipped nor retried. */
export function isAssertionFailure(error: unknown): boolean {
  return error instanceof StreamsError && error.code === 'ASSERTION_FAILED'
}
