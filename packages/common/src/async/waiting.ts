import type { Clock } from '../time/clock.ts'

/** Resolves after the delay, or rejects with the signal's reason. */
export function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  const { promise: elapsed, resolve } = Promise.withResolvers<void>()
  const timer = clock.setTimer(resolve, delayMs)
  return signal ? abortable(elapsed, signal).finally(() => timer.cancel()) : elapsed
}

/** Settles like `promise`, but rejects with `signal.reason` as soon as `signal` aborts. */
export function abortable<T>(promise: PromiseLike<T>, signal: AbortSignal): Promise<T> {
  return new Promise<T>((resolve, reject) => {
    const abort = (): void => reject(signal.reason)
    if (signal.aborted) abort()
    else signal.addEventListener('abort', abort, { once: true })
    promise.then(
      (value) => {
        signal.removeEventListener('abort', abort)
        resolve(value)
      },
      (error) => {
        signal.removeEventListener('abort', abort)
        reject(error)
      },
    )
  })
}

/** Returns the delay after `failureCount` consecutive failures. It doubles from `initialMs` up to `maxMs`. */
export function computeBackoffMs(failureCount: number, initialMs: number, maxMs: number): number {
  return Math.min(maxMs, initialMs * 2 ** (failureCount - 1))
}
