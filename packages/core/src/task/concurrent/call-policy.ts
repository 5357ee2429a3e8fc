import { checkConfig, Rules, type RulesOf } from '#common'
import { checkRateLimit, type RateLimit } from './rate-limiter.ts'
import { type CallRetryOptions, checkRetry } from './retry.ts'

/**
 * Which failures are an outage of the called service, and how often a paused task tries again. In the test driver,
 * `advanceWallClockTime` ends a delay. A `MockProcessorContext` ignores these options.
 */
export interface CallPauseOptions {
  /** Whether `error` is an outage, as opposed to a fault of the record. It also receives `CALL_TIMEOUT` errors. */
  readonly when: (error: unknown) => boolean
  /** The first delay. It doubles after each failed call, up to `maxBackoffMs`. Default 1,000. */
  readonly backoffMs?: number | undefined
  /** Default 30,000. */
  readonly maxBackoffMs?: number | undefined
}

/** When remote calls start, and when they are repeated. */
export interface CallPolicy {
  /** Retries a failed call. A failed attempt then leaves no forward and no store write. */
  readonly retry?: CallRetryOptions | undefined
  /** Delays calls beyond this rate. The task stops reading meanwhile, and the wait is not part of `callTimeoutMs`. */
  readonly rateLimit?: RateLimit | undefined
  /** Pauses the task after a call's last attempt has met an outage, and repeats the call until the outage ends. */
  readonly pause?: CallPauseOptions | undefined
}

/** The rules for the keys of `CallPolicy`. `checkCallPolicy` checks their contents. */
export const CALL_POLICY_RULES: RulesOf<CallPolicy> = {
  retry: Rules.object,
  rateLimit: Rules.object,
  pause: Rules.object,
}

const PAUSE_RULES: RulesOf<CallPauseOptions> = {
  when: Rules.required(Rules.callback),
  backoffMs: Rules.integer(1),
  maxBackoffMs: Rules.integer(1),
}

/** Returns the policy's own keys, or throws a `ConfigError` if one is invalid. */
export function checkCallPolicy({ retry, rateLimit, pause }: CallPolicy): CallPolicy {
  if (pause) checkConfig(pause, PAUSE_RULES)
  return {
    retry: retry && checkRetry(retry),
    rateLimit: rateLimit && checkRateLimit(rateLimit),
    pause: pause && { ...pause },
  }
}
