import type { StreamRecord } from '#common'
import { systemClock } from '#common'
import type { ProcessorContext } from '../../api/processor.ts'
import { isThenable } from '../scope.ts'
import type { ConcurrentHandler } from './concurrent.ts'
import { CallDeadline, type CallRetryOptions, type Retriable, runWithRetries } from './retry.ts'

/** The settings that apply without a task. */
export interface SequentialSettings {
  readonly handler: ConcurrentHandler<any, any, any, any>
  readonly retry?: CallRetryOptions | undefined
}

/**
 * Calls the handler with a context that is not a `NodeContext`, such as a mock. Sequential calls give the same output.
 * Such a context has no timers or rollback, so retries use the system clock, and stop once a store is accessed.
 */
export function callSequentially(
  context: ProcessorContext,
  signal: AbortSignal,
  { handler, retry }: SequentialSettings,
  record: StreamRecord<unknown, unknown>,
): void | Promise<void> {
  if (!retry) return handler(record, Object.create(context, { signal: { value: signal } }))
  let forwards: Parameters<ProcessorContext['forward']>[] = []
  let usedStore = false
  const getStateStore: ProcessorContext['getStateStore'] = (store) => {
    usedStore = true
    return context.getStateStore(store)
  }
  const attempt = (): unknown => {
    const attemptForwards: typeof forwards = []
    forwards = attemptForwards
    const forward: ProcessorContext['forward'] = (...forwardArguments) => void attemptForwards.push(forwardArguments)
    const overrides = {
      signal: { value: signal },
      forward: { value: forward },
      getStateStore: { value: getStateStore },
    }
    return handler(record, Object.create(context, overrides))
  }
  const call: Retriable = {
    signal,
    jitterSeed: `${record.timestamp}`,
    attempt,
    undo: () => !usedStore,
    selectForRepeat: (error, shouldRepeat) => shouldRepeat(error),
  }
  const result = runWithRetries(retry, call, new CallDeadline(systemClock, Number.POSITIVE_INFINITY, undefined))
  const releaseForwards = (): void => {
    for (const forwardArguments of forwards) context.forward(...forwardArguments)
  }
  return isThenable(result) ? Promise.resolve(result).then(releaseForwards) : releaseForwards()
}
