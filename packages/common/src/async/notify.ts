import { redactError } from '../errors/redaction.ts'
import type { Logger } from '../logger.ts'

/** Calls a user's listener. An exception or rejection is logged and not propagated. */
export function notifyListener(logger: Logger, listenerName: string, call: () => unknown): void {
  const logError = (err: unknown): void => logger.error({ err: redactError(err) }, `The ${listenerName} failed`)
  try {
    const result = call()
    if (result instanceof Promise) result.catch(logError)
  } catch (error) {
    logError(error)
  }
}
