import type { ErrorHandlerContext, ErrorResponse, FailedProduction, Logger, StreamRecord } from '#common'
import {
  allowsSensitiveData,
  cloneBytes,
  getErrorMessage,
  getRedactedMessage,
  MillraceError,
  RecordHeaders,
  StreamsError,
} from '#common'
import { KafkaError, type SendFailure } from '#kafka'
import { type DeadLetterContext, sendDeadLetter } from './dead-letters.ts'
import type { TaskOptions } from './options.ts'
import { getErrorLocation, type Origin } from './origin.ts'
import { enableRollbackScopes, type RollbackScope } from './rollback.ts'
import type { TaskScope } from './scope.ts'

/** The node that failed, and the metadata of the record that it received. */
export interface FailureSite {
  readonly node: string
  readonly origin: Origin
  readonly timestamp: number
  readonly headers: RecordHeaders
}

type Stage = 'deserialization' | 'processing' | 'production'
type Response = ErrorResponse | 'rollback' | 'retry'
/** A `repeat` of an earlier failure gets no dead letter if it is skipped. Neither it nor a `part` is rolled back. */
type FailureKind = 'record' | 'part' | 'repeat'

const STAGE_CODES = {
  deserialization: 'DESERIALIZATION_FAILED',
  processing: 'PROCESSING_FAILED',
  production: 'PRODUCTION_FAILED',
} as const
const STAGE_MESSAGE_PREFIXES = {
  deserialization: 'Cannot deserialize a record',
  processing: 'A processor failed',
  production: 'Cannot write a record',
} as const
const LOG_SAMPLING_THRESHOLD = 10

/** Limits the log rate: returns whether `count` is at most 10 or a power of 10. */
function shouldLog(count: number): boolean {
  return count <= LOG_SAMPLING_THRESHOLD || Number.isInteger(Math.log10(count))
}

/** Logs a drop at a limited rate. Of a user's error, which may quote data, it logs only the name. */
export function logDrop(logger: Logger, count: number, fields: object, error?: unknown): void {
  if (!shouldLog(count)) return
  const isQuotable = error instanceof MillraceError || (error !== undefined && allowsSensitiveData())
  const cause = isQuotable ? getErrorMessage(error) : error instanceof Error ? error.name : undefined
  logger.warn({ ...fields, count, cause }, 'Dropped a record')
}

function callHandler(stage: Stage, getResponse: () => Response | undefined): Response {
  const response = getResponse() ?? 'undefined'
  if (response === 'continue' || response === 'rollback' || response === 'fail') return response
  if (response === 'retry' && stage === 'production') return response
  throw new StreamsError(
    'HANDLER_FAILED',
    `It must return 'continue', 'rollback' or 'fail' synchronously, but returned ${String(response)}.`,
  )
}

/** Returns the bytes of the record to which a failure is attributed. */
function getSourceBytes({ raw, buffered }: Origin): Pick<ErrorHandlerContext, 'sourceRawKey' | 'sourceRawValue'> {
  if (!buffered) return { sourceRawKey: raw?.key ?? null, sourceRawValue: raw?.value ?? null }
  const { key, value } = buffered.describe()
  return { sourceRawKey: key && cloneBytes(key), sourceRawValue: value && cloneBytes(value) }
}

function createHandlerContext(scope: TaskScope, site: FailureSite): ErrorHandlerContext {
  const { node, origin, timestamp } = site
  const headers = (origin.raw && origin.input?.headersForRawBytes?.(origin.raw, site.headers)) ?? site.headers
  const { topic, partition, offset } = getErrorLocation(scope.name, node, origin)
  return { taskId: scope.name, node, topic, partition, offset, timestamp, headers, ...getSourceBytes(origin) }
}

/** Returns the dead-letter topic, or undefined if the task writes no dead letters. */
export function getDeadLetterTopic({ options: { config, global } }: TaskScope): string | undefined {
  return global ? undefined : config.userConfig.deadLetterTopic
}

function sendDeadLetterOrFail(scope: TaskScope, topic: string, error: unknown, context: DeadLetterContext): void {
  try {
    sendDeadLetter(scope.options, topic, error, context)
  } catch (sendError) {
    throw scope.fail(sendError)
  }
}

/** Runs `send` in the order of a synchronous run, unless `rollbackScope` is rolled back. */
function submitDeadLetter(
  scope: TaskScope,
  origin: Origin,
  rollbackScope: RollbackScope | undefined,
  send: () => void,
): void {
  scope.sequencer.submit(scope.sequencer.deadLetters, origin, rollbackScope ? () => rollbackScope.onKeep(send) : send)
}

/** Aborts and returns the scope that a failure at `origin` rolls back. Returns undefined if its effects are final. */
function abortRollbackScope(scope: TaskScope, origin: Origin): RollbackScope | undefined {
  if (!scope.usesRollbackScopes) {
    enableRollbackScopes(scope.options.config)
    const message = "An error handler returned 'rollback', so the task repeats its uncommitted work with an undo log."
    throw scope.fail(new KafkaError('TASK_INTERRUPTED', 'retriable', message))
  }
  const boundary = origin.rollbackScope?.boundary
  if (boundary === undefined || boundary.isEnded) return undefined
  boundary.abort()
  return boundary
}

/** Logs a late record that has been counted. Sends its dead letter, unless the user's callback handles it. */
export function onLateRecord(scope: TaskScope, site: FailureSite, isHandled: boolean): void {
  const { node, origin, timestamp } = site
  const location = getErrorLocation(scope.name, node, origin)
  const count = scope.getCounters(node).dropped.get('late') ?? 0
  logDrop(scope.logger, count, { ...location, timestamp, reason: 'late' })
  const topic = getDeadLetterTopic(scope)
  if (isHandled || topic === undefined) return
  origin.span?.addDeadLetter(topic)
  const message = `The record with the timestamp ${timestamp} arrived after its grace period.`
  const error = new StreamsError('LATE_RECORD', message, location)
  const context = createHandlerContext(scope, site)
  submitDeadLetter(scope, origin, origin.rollbackScope, () => sendDeadLetterOrFail(scope, topic, error, context))
  scope.markProgress()
}

/** Logs, at a limited rate, the `count`th late record that a join emits as unmatched. */
export function logLateUnmatchedRecord(scope: TaskScope, site: FailureSite, count: number): void {
  if (!shouldLog(count)) return
  const { node, origin, timestamp } = site
  scope.logger.warn(
    { ...getErrorLocation(scope.name, node, origin), timestamp, reason: 'late', count },
    'Emitted a late record as unmatched, although its match may have expired. Raise the grace period, or set deadLetterTopic.',
  )
}

/** Calls the error handler and sends the dead letter. Returns to continue processing, or throws the task's failure. */
function handleFailure(
  scope: TaskScope,
  stage: Stage,
  error: unknown,
  site: FailureSite,
  getResponse: (context: ErrorHandlerContext) => Response,
  kind: FailureKind = 'record',
): void {
  if (scope.ended) throw scope.fail(error)
  const { node, origin } = site
  if (origin.rollbackScope?.isDiscarded) return
  const location = getErrorLocation(scope.name, node, origin)
  const context = createHandlerContext(scope, site)
  scope.getCounters(node).failed++
  origin.span?.addError(error)
  let response: Response
  try {
    response = callHandler(stage, () => getResponse(context))
  } catch (cause) {
    const { formatUserError } = scope.options.config
    const message = `The ${stage}ErrorHandler failed on "${formatUserError(error)}": ${formatUserError(cause)}`
    throw scope.fail(new StreamsError('HANDLER_FAILED', message, { ...location, cause }))
  }
  if (response === 'retry') throw scope.fail(createRetryError(error))
  if (response === 'rollback' && (stage === 'deserialization' || kind !== 'record')) response = 'continue'
  if (response === 'continue' && kind === 'repeat') return
  const abortedScope = response === 'rollback' ? abortRollbackScope(scope, origin) : undefined
  if (response === 'rollback') response = abortedScope ? 'continue' : 'fail'

  const deadLetterTopic = getDeadLetterTopic(scope)
  if (deadLetterTopic !== undefined) {
    origin.span?.addDeadLetter(deadLetterTopic)
    const send = (): void =>
      sendDeadLetterOrFail(scope, deadLetterTopic, error, { ...context, rollbackNode: abortedScope?.node })
    // A failed task runs no queued steps, so its last dead letter is sent immediately.
    if (response === 'fail') send()
    else submitDeadLetter(scope, origin, abortedScope ? abortedScope.parent : origin.rollbackScope, send)
  }
  scope.markProgress()
  if (response === 'continue') {
    logDrop(scope.logger, scope.countDrop(node, stage, origin), { ...location, reason: stage }, error)
    return
  }
  const hint = `Fix the cause, or skip such records with the ${stage}ErrorHandler.`
  const message = `${STAGE_MESSAGE_PREFIXES[stage]}: ${scope.options.config.formatUserError(error).replace(/\.?$/, '.')} ${hint}`
  throw scope.fail(new StreamsError(STAGE_CODES[stage], message, { ...location, cause: error }))
}

function createRetryError(cause: unknown): KafkaError {
  const message = `The productionErrorHandler asked to retry: ${getRedactedMessage(cause)}`
  return new KafkaError('PRODUCTION_RETRY', 'retriable', message, { cause })
}

/** A source record cannot be deserialized. */
export function onDeserializationError(scope: TaskScope, error: unknown, site: FailureSite): void {
  const handler = scope.options.config.userConfig.deserializationErrorHandler ?? 'fail'
  handleFailure(scope, 'deserialization', error, site, (context) =>
    typeof handler === 'string' ? handler : handler(error, context),
  )
}

/** A processor or a punctuator threw or rejected. */
export function onProcessingError(
  scope: TaskScope,
  error: unknown,
  site: FailureSite,
  record: StreamRecord<unknown, unknown> | undefined,
  kind: FailureKind = 'record',
): void {
  // Skipping an update would leave the instances with different global stores.
  const handler = (!scope.options.global && scope.options.config.userConfig.processingErrorHandler) || 'fail'
  const getResponse = (context: ErrorHandlerContext): Response =>
    typeof handler === 'string' ? handler : handler(error, context, record)
  handleFailure(scope, 'processing', error, site, getResponse, kind)
}

/** Handles a record that a sink cannot serialize, or that the writer rejects synchronously. */
export function onProductionError(
  scope: TaskScope,
  error: unknown,
  site: FailureSite,
  production: FailedProduction,
): void {
  const handler = scope.options.config.userConfig.productionErrorHandler ?? 'fail'
  handleFailure(scope, 'production', error, site, (context) =>
    typeof handler === 'string' ? handler : handler(error, context, production),
  )
}

/**
 * Handles a record that a broker rejected after its sink returned, so its source record is unknown. Returns whether to
 * continue; the dead letter then contains the rejected record itself.
 */
export function onAsyncRejection(
  { config, output }: Pick<TaskOptions, 'config' | 'output'>,
  { topic, key, value, error }: SendFailure,
): boolean {
  const { productionErrorHandler: handler = 'fail', deadLetterTopic } = config.userConfig
  const context: ErrorHandlerContext = {
    taskId: undefined,
    node: undefined,
    topic: undefined,
    partition: undefined,
    offset: undefined,
    timestamp: config.clock.now(),
    headers: RecordHeaders.empty,
    sourceRawKey: null,
    sourceRawValue: null,
  }
  const response = callHandler('production', () =>
    typeof handler === 'string' ? handler : handler(error, context, { topic, stage: 'send', key, value }),
  )
  if (response === 'retry') throw createRetryError(error)
  // The effects of the source record are final, so `rollback` cannot be carried out.
  if (response !== 'continue') return false
  if (deadLetterTopic !== undefined) {
    sendDeadLetter({ config, output }, deadLetterTopic, error, { ...context, sourceRawKey: key, sourceRawValue: value })
  }
  return true
}
