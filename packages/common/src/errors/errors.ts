import { inspect } from 'node:util'
import type { ErrorCode } from './error-codes.ts'

/** The location of an error. Each defined field is also appended to the message. */
export interface ErrorPlace {
  readonly taskId?: string | undefined
  readonly node?: string | undefined
  readonly store?: string | undefined
  readonly topic?: string | undefined
  readonly partition?: number | undefined
  readonly offset?: number | undefined
}

/** The optional location and cause of an error. */
export interface ErrorDetails extends ErrorPlace {
  readonly cause?: unknown
}

const LOCATION_LABELS = {
  taskId: 'task',
  node: 'node',
  store: 'store',
  topic: 'topic',
  partition: 'partition',
  offset: 'offset',
} as const

const LOCATION_FIELDS = Object.keys(LOCATION_LABELS) as (keyof ErrorPlace)[]

/** The base of every error that Millrace throws. Branch on `code`, which is stable; messages may change. */
export class MillraceError extends Error implements ErrorPlace {
  /** One of Millrace's codes, which editors suggest. An error that you create can have any string. */
  readonly code: ErrorCode | (string & {})
  declare readonly taskId?: string
  declare readonly node?: string
  declare readonly store?: string
  declare readonly topic?: string
  declare readonly partition?: number
  declare readonly offset?: number

  constructor(code: string, message: string, details: ErrorDetails = {}) {
    const definedFields = LOCATION_FIELDS.filter((field) => details[field] !== undefined)
    const location = definedFields.map((field) => `${LOCATION_LABELS[field]} ${details[field]}`).join(', ')
    super(location ? `${message} [${location}]` : message)
    const { cause } = details
    // Node prints an uncaught error's cause, which may quote a record, but does not call a getter.
    const property = cause instanceof MillraceError ? { value: cause } : { get: () => cause }
    if (cause !== undefined) Object.defineProperty(this, 'cause', { ...property, configurable: true })
    this.name = new.target.name
    this.code = code
    for (const field of definedFields) Object.assign(this, { [field]: details[field] })
  }
}

/** A topology that cannot run. Thrown by the builder call that causes it. */
export class TopologyError extends MillraceError {}

/** An invalid, missing or unknown setting or argument. */
export class ConfigError extends MillraceError {}

/** A value that a serde cannot write, or bytes that it cannot read. */
export class SerdeError extends MillraceError {}

/** A failure of a running application: in a processor, a commit or the set-up of topics. */
export class StreamsError extends MillraceError {}

/** A store that was misused, or whose file cannot be used. */
export class StoreError extends MillraceError {}

/** A store whose local contents are corrupted. Millrace deletes it and restores it from its changelog. */
export class StoreCorruptedError extends StoreError {}

/** A store that cannot be queried now: it is restoring or on another instance, or the instance is not running. */
export class InvalidStateStoreError extends StoreError {}

/** Returns the message of any thrown value. */
export function getErrorMessage(thrown: unknown): string {
  if (typeof thrown !== 'object' || thrown === null) return String(thrown)
  // Errors of the Kafka client or of another realm are not instances of Error.
  const { message } = thrown as { message?: unknown }
  return typeof message === 'string' ? message : inspect(thrown, { depth: 1, breakLength: Number.POSITIVE_INFINITY })
}
