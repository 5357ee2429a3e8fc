import { StreamsError } from '../errors/errors.ts'
import { RecordHeaders } from './headers.ts'

function createTimestampError(timestamp: unknown): StreamsError {
  return new StreamsError(
    'INVALID_TIMESTAMP',
    `A record's timestamp must be a non-negative integer of milliseconds, not ${String(timestamp)}.`,
  )
}

function createHeadersError(): StreamsError {
  return new StreamsError('INVALID_HEADER', "A record's headers must be made with RecordHeaders.from().")
}

/**
 * An immutable record, as processors receive and forward it. Java calls it `Record`. The key and value are not copied,
 * so do not modify an object after you have forwarded it.
 *
 * @example
 * ```ts
 * import { RecordHeaders, StreamRecord } from 'millrace'
 *
 * const payment = new StreamRecord('ann', 500, Date.now(), RecordHeaders.from({ currency: 'EUR' }))
 * export const refund = payment.withValue(-500).withHeaders(payment.headers.add('reason', 'duplicate'))
 * ```
 */
export class StreamRecord<K, V> {
  // Without `declare`, each field would first be initialized to undefined, which costs an extra call per record.
  declare readonly key: K
  declare readonly value: V
  /** Milliseconds since the epoch, as a non-negative integer. */
  declare readonly timestamp: number
  declare readonly headers: RecordHeaders

  /**
   * Creates a record.
   *
   * @param timestamp Milliseconds since the epoch, as an integer from 0 to 2^53 − 1.
   * @throws StreamsError if `timestamp` is invalid, or `headers` is not a `RecordHeaders`.
   */
  constructor(key: K, value: V, timestamp: number, headers: RecordHeaders = RecordHeaders.empty) {
    if (!Number.isSafeInteger(timestamp) || timestamp < 0) throw createTimestampError(timestamp)
    if (!(headers instanceof RecordHeaders)) throw createHeadersError()
    this.key = key
    this.value = value
    this.timestamp = timestamp
    this.headers = headers
    Object.freeze(this)
  }

  /** A copy with another key. */
  withKey<NewK>(key: NewK): StreamRecord<NewK, V> {
    return new StreamRecord(key, this.value, this.timestamp, this.headers)
  }

  /** A copy with another value. */
  withValue<NewV>(value: NewV): StreamRecord<K, NewV> {
    return new StreamRecord(this.key, value, this.timestamp, this.headers)
  }

  /** A copy with another timestamp. */
  withTimestamp(timestamp: number): StreamRecord<K, V> {
    return new StreamRecord(this.key, this.value, timestamp, this.headers)
  }

  /** A copy with other headers. */
  withHeaders(headers: RecordHeaders): StreamRecord<K, V> {
    return new StreamRecord(this.key, this.value, this.timestamp, headers)
  }
}

/** Where the record being processed was read. */
export interface RecordMetadata {
  readonly topic: string
  readonly partition: number
  readonly offset: number
}

/** A deserialized record before timestamp extraction. */
export interface ConsumerRecord<K, V> extends RecordMetadata {
  readonly key: K
  readonly value: V
  /** The timestamp stored in Kafka, which is -1 if the record has none. */
  readonly timestamp: number
  readonly headers: RecordHeaders
}

/**
 * Returns a record's event time. A result that is negative or beyond 2^53 drops the record.
 * `partitionTimeMs` is the largest timestamp processed from this partition so far, or -1.
 */
export type TimestampExtractor<K = any, V = any> = (record: ConsumerRecord<K, V>, partitionTimeMs: number) => number

/** Picks the partitions of a record: one, several, none (`[]` drops it), or `undefined` for the default. */
export type StreamPartitioner<K = any, V = any> = (
  topic: string,
  key: K,
  value: V,
  partitionCount: number,
) => number | readonly number[] | undefined

/** Picks the topic of a record. `metadata` is absent for a record that a punctuator forwarded. */
export type TopicNameExtractor<K = any, V = any> = (
  record: StreamRecord<K, V>,
  metadata: RecordMetadata | undefined,
) => string

/** Where to start a partition that has no committed offset. `none` fails instead. */
export type OffsetReset = 'earliest' | 'latest' | 'none' | { readonly byDurationMs: number }

/** Which nulls a source drops and counts instead of passing them on. */
export type DropNulls = 'keys' | 'values' | 'both'

/** A key in a window, as plain data. A time window excludes its end; a session includes it. */
export interface Windowed<K> {
  readonly key: K
  readonly start: number
  readonly end: number
}
