import type { ErrorHandlerContext, RecordMetadata } from '#common'
import { getErrorMessage, partitionForKey, RecordHeaders } from '#common'
import { isKafkaError } from '#kafka'
import type { TaskOptions } from './options.ts'

/** The prefixes of a dead letter's error headers: Java's headers, and those that Millrace adds. */
export const DEAD_LETTER_HEADERS = { java: '__streams.errors.', millrace: '__millrace.errors.' } as const

const TRUNCATION_HEADER = `${DEAD_LETTER_HEADERS.millrace}cut`
const MAX_FIELD_CHARACTERS = 16_384
const TRUNCATED_FIELD_CHARACTERS = 200
// Since Kafka 4.0, a topic by default rejects a timestamp further in the future than this.
const MAX_FUTURE_MS = 60 * 60 * 1000

/** The failure that a dead letter describes. */
export interface DeadLetterContext extends ErrorHandlerContext {
  /** The node from which the record's effects were rolled back. */
  readonly rollbackNode?: string | undefined
}

/** The header of a replayed dead letter that has the record's first position, as `topic/partition/offset`. */
const REPLAY_HEADER = '__millrace.replay-of'

/** Whether a record is a replayed dead letter, or a result of one. */
export function hasReplayHeader(headers: RecordHeaders): boolean {
  return Boolean(headers.lastHeader(REPLAY_HEADER))
}

/** Returns the offset at which the record at `position` was first written to its partition, before any replay. */
export function getOriginalOffset(headers: RecordHeaders, position: RecordMetadata): number {
  const text = headers.size === 0 ? undefined : headers.lastHeader(REPLAY_HEADER)?.value?.toString()
  if (text === undefined) return position.offset
  // Results inherit the header, so it may describe a record of another topic.
  const prefix = `${position.topic}/${position.partition}/`
  const offset = text.startsWith(prefix) ? Number(text.slice(prefix.length)) : Number.NaN
  return Number.isSafeInteger(offset) ? offset : position.offset
}

/** Returns the headers with which the record at `position` is replayed. */
export function addReplayHeader(headers: RecordHeaders, position: RecordMetadata): RecordHeaders {
  const text = `${position.topic}/${position.partition}/${getOriginalOffset(headers, position)}`
  return headers.set(REPLAY_HEADER, text)
}

interface DeadLetter {
  readonly key: Buffer | null
  readonly value: Buffer | null
  readonly headers: RecordHeaders
}

function getHeadersSize(headers: RecordHeaders): number {
  return headers.toArray().reduce((bytes, { key, value }) => bytes + key.length + (value?.length ?? 0) + 2, 0)
}

/** Truncates each error field to `maxCharacters`, and the key, value and record headers to `maxBytes` each. */
function createDeadLetter(
  error: unknown,
  context: DeadLetterContext,
  maxCharacters: number,
  maxBytes: number,
): DeadLetter {
  const truncations: string[] = []
  const truncateBytes = (name: string, bytes: Buffer | null): Buffer | null => {
    if (bytes === null || bytes.length <= maxBytes) return bytes
    truncations.push(`${name}: kept ${maxBytes} of ${bytes.length} bytes`)
    return bytes.subarray(0, maxBytes)
  }
  const key = truncateBytes('key', context.sourceRawKey)
  const value = truncateBytes('value', context.sourceRawValue)
  let { headers } = context
  if (getHeadersSize(headers) > maxBytes) {
    truncations.push(`headers: kept 0 of ${headers.size}`)
    headers = RecordHeaders.empty
  }
  const errorFields = {
    exception: error instanceof Error ? error.name : typeof error,
    message: getErrorMessage(error),
    stacktrace: (error instanceof Error && error.stack) || getErrorMessage(error),
    topic: context.topic,
    partition: context.partition,
    offset: context.offset,
  }
  for (const [name, fieldValue] of Object.entries(errorFields)) {
    if (fieldValue === undefined) continue
    const fullText = `${fieldValue}`
    const text = name === 'topic' ? fullText : fullText.slice(0, maxCharacters)
    if (text.length < fullText.length) truncations.push(`${name}: kept ${text.length} of ${fullText.length} characters`)
    headers = headers.add(DEAD_LETTER_HEADERS.java + name, text)
  }
  const { code, store } = (error ?? {}) as { code?: unknown; store?: unknown }
  for (const [name, fieldValue] of Object.entries({
    node: context.node,
    store,
    code,
    rollback: context.rollbackNode,
  })) {
    if (typeof fieldValue === 'string')
      headers = headers.add(DEAD_LETTER_HEADERS.millrace + name, fieldValue.slice(0, maxCharacters))
  }
  return {
    key,
    value,
    headers: truncations.length > 0 ? headers.add(TRUNCATION_HEADER, truncations.join('; ')) : headers,
  }
}

/** Yields dead letters of decreasing size. Error fields are truncated first, since replay needs the complete record. */
function* generateCandidates(error: unknown, context: DeadLetterContext): Generator<DeadLetter> {
  yield createDeadLetter(error, context, MAX_FIELD_CHARACTERS, Number.POSITIVE_INFINITY)
  const { sourceRawKey, sourceRawValue, headers } = context
  for (
    let bytes = Math.max(sourceRawKey?.length ?? 0, sourceRawValue?.length ?? 0, getHeadersSize(headers));
    ;
    bytes >>>= 1
  ) {
    yield createDeadLetter(error, context, TRUNCATED_FIELD_CHARACTERS, bytes)
    if (bytes === 0) return
  }
}

/** Sends the dead letter of a failure, truncated until the writer accepts it. */
export function sendDeadLetter(
  { config, output }: Pick<TaskOptions, 'config' | 'output'>,
  topic: string,
  error: unknown,
  context: DeadLetterContext,
): void {
  const { sourceRawKey } = context
  const partition = sourceRawKey === null ? -1 : partitionForKey(sourceRawKey, output.partitionCount(topic) as number)
  const nowMs = config.clock.now()
  const timestamp = context.timestamp > nowMs + MAX_FUTURE_MS ? nowMs : context.timestamp
  let lastError: unknown
  for (const { key, value, headers } of generateCandidates(error, context)) {
    try {
      output.send(topic, partition, key, value, timestamp, headers, true)
      return
    } catch (sendError) {
      if (!isKafkaError(sendError, 'record')) throw sendError
      lastError = sendError
    }
  }
  throw lastError
}
