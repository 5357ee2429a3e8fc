import client from '@confluentinc/kafka-javascript'
import { type ErrorPlace, getErrorMessage } from '#common'
import { KafkaError } from '../ports/kafka-error.ts'

/** The client's numeric error codes, by name. */
export const CODES: typeof client.CODES.ERRORS = client.CODES.ERRORS

/** What the client throws or passes to a callback. Only transaction calls set the flags. */
interface ClientError {
  readonly code?: number
  readonly isRetriable?: boolean
  readonly isTxnRequiresAbort?: boolean
  readonly isFatal?: boolean
}

/** Brokers send these codes, for which the client has no names. */
const INCONSISTENT_TOPIC_ID = 103
const FETCH_SESSION_TOPIC_ID_ERROR = 106

const TRANSIENT = new Set([
  // The client fails pending requests with this code on any authentication failure. Only its log shows a rejection.
  CODES.ERR__AUTHENTICATION,
  CODES.ERR__CRIT_SYS_RESOURCE,
  CODES.ERR__QUEUE_FULL,
  CODES.ERR__ISR_INSUFF,
  CODES.ERR__NODE_UPDATE,
  CODES.ERR__IN_PROGRESS,
  CODES.ERR__PREV_IN_PROGRESS,
  CODES.ERR__OUTDATED,
  CODES.ERR__INTR,
  CODES.ERR__PARTIAL,
  CODES.ERR__TIMED_OUT,
  CODES.ERR__TIMED_OUT_QUEUE,
  CODES.ERR__MSG_TIMED_OUT,
  CODES.ERR__TRANSPORT,
  CODES.ERR__RESOLVE,
  CODES.ERR__SSL,
  CODES.ERR__ALL_BROKERS_DOWN,
  CODES.ERR__WAIT_COORD,
  CODES.ERR__WAIT_CACHE,
  CODES.ERR__UNKNOWN_BROKER,
  CODES.ERR__DESTROY,
  CODES.ERR__DESTROY_BROKER,
  CODES.ERR__RETRY,
  CODES.ERR_REQUEST_TIMED_OUT,
  CODES.ERR_NETWORK_EXCEPTION,
  CODES.ERR_BROKER_NOT_AVAILABLE,
  CODES.ERR_LEADER_NOT_AVAILABLE,
  CODES.ERR_REPLICA_NOT_AVAILABLE,
  CODES.ERR_NOT_LEADER_FOR_PARTITION,
  CODES.ERR_FENCED_LEADER_EPOCH,
  CODES.ERR_UNKNOWN_LEADER_EPOCH,
  CODES.ERR_OFFSET_NOT_AVAILABLE,
  CODES.ERR_NOT_CONTROLLER,
  CODES.ERR_NOT_COORDINATOR,
  CODES.ERR_COORDINATOR_NOT_AVAILABLE,
  CODES.ERR_COORDINATOR_LOAD_IN_PROGRESS,
  CODES.ERR_NOT_ENOUGH_REPLICAS,
  CODES.ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND,
  CODES.ERR_KAFKA_STORAGE_ERROR,
  CODES.ERR_CONCURRENT_TRANSACTIONS,
  CODES.ERR_UNSTABLE_OFFSET_COMMIT,
  CODES.ERR_THROTTLING_QUOTA_EXCEEDED,
  CODES.ERR_INVALID_MSG,
  CODES.ERR_STALE_CTRL_EPOCH,
  CODES.ERR_STALE_BROKER_EPOCH,
  CODES.ERR_TRANSACTION_COORDINATOR_FENCED,
  CODES.ERR_OPERATION_NOT_ATTEMPTED,
  CODES.ERR_REASSIGNMENT_IN_PROGRESS,
  CODES.ERR_FETCH_SESSION_ID_NOT_FOUND,
  CODES.ERR_INVALID_FETCH_SESSION_EPOCH,
  CODES.ERR_LISTENER_NOT_FOUND,
  CODES.ERR_PREFERRED_LEADER_NOT_AVAILABLE,
  CODES.ERR_ELIGIBLE_LEADERS_NOT_AVAILABLE,
  CODES.ERR_REBOOTSTRAP_REQUIRED,
  INCONSISTENT_TOPIC_ID,
  FETCH_SESSION_TOPIC_ID_ERROR,
])

const UNKNOWN_TOPIC = new Set([
  CODES.ERR__NOENT,
  CODES.ERR__UNKNOWN_TOPIC,
  CODES.ERR__UNKNOWN_PARTITION,
  CODES.ERR_UNKNOWN_TOPIC_OR_PART,
  CODES.ERR_UNKNOWN_TOPIC_ID,
])

const NOT_AUTHORIZED = new Set([
  CODES.ERR_TOPIC_AUTHORIZATION_FAILED,
  CODES.ERR_GROUP_AUTHORIZATION_FAILED,
  CODES.ERR_CLUSTER_AUTHORIZATION_FAILED,
  CODES.ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
])

const STALE_MEMBER = new Set([
  CODES.ERR_ILLEGAL_GENERATION,
  CODES.ERR_UNKNOWN_MEMBER_ID,
  CODES.ERR_REBALANCE_IN_PROGRESS,
  CODES.ERR_FENCED_INSTANCE_ID,
  CODES.ERR_STALE_MEMBER_EPOCH,
  CODES.ERR_FENCED_MEMBER_EPOCH,
  CODES.ERR_MEMBER_ID_REQUIRED,
  CODES.ERR_GROUP_ID_NOT_FOUND,
  CODES.ERR__ASSIGNMENT_LOST,
  CODES.ERR__MAX_POLL_EXCEEDED,
])

const SEQUENCE_LOST = new Set([
  CODES.ERR_OUT_OF_ORDER_SEQUENCE_NUMBER,
  CODES.ERR_DUPLICATE_SEQUENCE_NUMBER,
  CODES.ERR_UNKNOWN_PRODUCER_ID,
  CODES.ERR_INVALID_PRODUCER_ID_MAPPING,
  CODES.ERR_INVALID_TXN_STATE,
  CODES.ERR__INCONSISTENT,
  CODES.ERR__GAPLESS_GUARANTEE,
])

const TOO_LARGE = new Set([CODES.ERR_MSG_SIZE_TOO_LARGE, CODES.ERR_RECORD_LIST_TOO_LARGE])
const BAD_RECORD = new Set([CODES.ERR_INVALID_RECORD, CODES.ERR_INVALID_TIMESTAMP, CODES.ERR_TOPIC_EXCEPTION])
const FENCED = new Set([
  CODES.ERR__FENCED,
  CODES.ERR__FATAL,
  CODES.ERR_PRODUCER_FENCED,
  CODES.ERR_INVALID_PRODUCER_EPOCH,
])
/** These are fatal for a producer, and would be for its replacement too. */
const NEVER_SUPPORTED = new Set([CODES.ERR_INVALID_TRANSACTION_TIMEOUT, CODES.ERR_UNSUPPORTED_FOR_MESSAGE_FORMAT])
const PURGED = new Set([CODES.ERR__PURGE_QUEUE, CODES.ERR__PURGE_INFLIGHT])

/** The numeric code of a client's error, or NaN. */
export function getErrorCode(error: unknown): number {
  const code = (error as ClientError | undefined)?.code
  return typeof code === 'number' ? code : Number.NaN
}

/** Whether the same request may succeed later. */
export function isTransient(error: unknown): boolean {
  return TRANSIENT.has(getErrorCode(error))
}

/** Whether the broker reported an unknown topic or partition. For a new one, its metadata may be stale. */
export function isUnknownTopic(error: unknown): boolean {
  return UNKNOWN_TOPIC.has(getErrorCode(error))
}

/** Whether a permission is missing. */
export function isNotAuthorized(error: unknown): boolean {
  return NOT_AUTHORIZED.has(getErrorCode(error))
}

/** Whether a record was dropped only because another failed. */
export function isPurged(error: unknown): boolean {
  return PURGED.has(getErrorCode(error)) || getErrorCode(error) === CODES.ERR__INVALID_DIFFERENT_RECORD
}

/** Whether the producer's id or sequence numbers differ from the broker's, as they can after a failover. */
export function isSequenceLost(error: unknown): boolean {
  return SEQUENCE_LOST.has(getErrorCode(error))
}

/** Whether a record, or the batch that held it, is too large. */
export function isTooLarge(error: unknown): boolean {
  return TOO_LARGE.has(getErrorCode(error))
}

/** Creates an error with the client's timeout code, for a timeout that the adapter enforces. */
export function createTimeoutError(): Error {
  return Object.assign(new Error('Timed out'), { code: CODES.ERR__TIMED_OUT })
}

/** Creates the error for a call on a closed client. */
export function createClosedError(): KafkaError {
  return new KafkaError('KAFKA_FAILED', 'fatal', 'The Kafka client is closed.')
}

/** Creates the error for offsets whose member the writer cannot use for fencing. */
export function createForeignMemberError(): KafkaError {
  const message = 'A transaction needs at least one offset, and a member opened by the same ports.'
  return new KafkaError('KAFKA_FAILED', 'fatal', message)
}

/** Creates the error for a commit with an unknown member id or a stale generation. */
export function createStaleMemberError(summary: string, cause?: unknown): KafkaError {
  const remedy = 'The group is rebalancing, or has evicted this member.'
  return new KafkaError('GROUP_REBALANCED', 'rebalance', `${summary} ${remedy}`, { cause })
}

/** Creates the error for a record that cannot be written by any retry. */
export function createRejectedRecordError(reason: string, location: ErrorPlace, cause?: unknown): KafkaError {
  return new KafkaError('RECORD_REJECTED', 'record', `A record was rejected. ${reason}`, { ...location, cause })
}

/** Creates the error for a transaction that must be aborted. */
export function createAbortableError(summary: string, cause: unknown, location?: ErrorPlace): KafkaError {
  const message = `${summary} The transaction must be aborted.`
  return new KafkaError('TRANSACTION_ABORTED', 'abortable', message, { ...location, cause })
}

/** Creates the error for a writer that must be replaced. */
export function createFencedWriterError(summary: string, cause?: unknown): KafkaError {
  return new KafkaError('PRODUCER_FENCED', 'fenced', `${summary} The writer must be replaced.`, { cause })
}

/** Creates the error for a writer whose client has no broker addresses. */
export function createNoBrokersError(): KafkaError {
  return createFencedWriterError('The Kafka client has lost the addresses of all brokers.')
}

/** Converts a client error to a `KafkaError`. `action` completes "Could not …". */
export function translateClientError(cause: unknown, action: string, location: ErrorPlace = {}, hint = ''): KafkaError {
  if (cause instanceof KafkaError) return cause
  const code = getErrorCode(cause)
  const { isRetriable, isTxnRequiresAbort, isFatal } = cause as ClientError
  const summary = `Could not ${action}: ${getErrorMessage(cause).replace(/\.$/, '')}.`
  const details = { ...location, cause }
  if (NOT_AUTHORIZED.has(code)) {
    return new KafkaError('KAFKA_NOT_AUTHORIZED', 'fatal', `${summary} Check this user's ACLs.`, details)
  }
  if (STALE_MEMBER.has(code)) return createStaleMemberError(summary, cause)
  if (isTxnRequiresAbort) return createAbortableError(summary, cause, location)
  if (FENCED.has(code)) {
    return createFencedWriterError(
      `${summary} Its transaction timed out, or another process uses its transactional id.`,
      cause,
    )
  }
  if (SEQUENCE_LOST.has(code) || (isFatal && !NEVER_SUPPORTED.has(code))) return createFencedWriterError(summary, cause)
  if (TOO_LARGE.has(code)) {
    const remedy = `It is too large for the topic's "max.message.bytes" or the producer's "message.max.bytes".`
    return createRejectedRecordError(remedy, location, cause)
  }
  if (BAD_RECORD.has(code)) return createRejectedRecordError(summary, location, cause)
  if (UNKNOWN_TOPIC.has(code)) {
    return new KafkaError(
      'KAFKA_UNKNOWN_TOPIC',
      'fatal',
      `${summary} Check that the topic and partition exist.`,
      details,
    )
  }
  if (isRetriable || TRANSIENT.has(code) || PURGED.has(code)) {
    return new KafkaError('KAFKA_UNAVAILABLE', 'retriable', `${summary} ${hint}`.trimEnd(), details)
  }
  return new KafkaError('KAFKA_FAILED', 'fatal', `${summary} ${hint}`.trimEnd(), details)
}
