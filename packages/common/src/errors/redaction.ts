import { getErrorMessage, MillraceError } from './errors.ts'

const MAX_CAUSE_DEPTH = 8

/** Returns whether the user has allowed error messages that may quote records or secrets. */
export function allowsSensitiveData(): boolean {
  return process.env.MILLRACE_LOG_SENSITIVE_DATA === '1'
}

/** Returns the lines of a stack trace that follow the message. */
function getStackFrames(thrown: unknown): string[] {
  const { stack, message } = Object(thrown) as Record<string, unknown>
  if (typeof stack !== 'string' || typeof message !== 'string') return []
  const messageStart = stack.indexOf(message)
  // If the message has been replaced, the end of the original one is unknown.
  if (messageStart < 0) return []
  const lines = stack.slice(messageStart + message.length).split('\n')
  return lines.filter((line) => /^ {4}at /.test(line))
}

function getTypeAndCode(thrown: unknown): string {
  const { name, code } = Object(thrown) as Record<string, unknown>
  const type = typeof name === 'string' && /^\w*(Error|Exception)$/.test(name) ? name : `a thrown ${typeof thrown}`
  return typeof code === 'string' && /^[A-Z][A-Z_]+$/.test(code) ? `${type} ${code}` : type
}

/**
 * Like `getErrorMessage`, for a value that user code or its libraries may have thrown. Such a message may quote a
 * record or a secret, so only the type and the code are returned.
 */
export function getRedactedMessage(thrown: unknown): string {
  if (thrown instanceof MillraceError || allowsSensitiveData()) return getErrorMessage(thrown)
  return `${getTypeAndCode(thrown)} (MILLRACE_LOG_SENSITIVE_DATA=1 shows its message)`
}

/** Returns an error that is safe to log. Of each cause that is not Millrace's, it keeps the type and stack frames. */
export function redactError(thrown: unknown, depth = 0): unknown {
  if (allowsSensitiveData()) return thrown
  const { cause } = Object(thrown) as { cause?: unknown }
  const isOwn = thrown instanceof MillraceError
  if (isOwn && cause === undefined) return thrown
  const options = cause === undefined || depth === MAX_CAUSE_DEPTH ? {} : { cause: redactError(cause, depth + 1) }
  const copy = new Error(getRedactedMessage(thrown), options)
  if (isOwn)
    return Object.assign(Object.setPrototypeOf(copy, Object.getPrototypeOf(thrown)), thrown, { stack: thrown.stack })
  copy.stack = [copy.message, ...getStackFrames(thrown)].join('\n')
  return copy
}
