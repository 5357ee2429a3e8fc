import type { ErrorPlace } from '#common'
import { KafkaError, type KafkaErrorKind } from '#kafka'

/** Creates an error with the code that the real client uses for `kind`. */
export function createKafkaError(kind: KafkaErrorKind, message: string, location?: ErrorPlace): KafkaError {
  switch (kind) {
    case 'retriable':
      return new KafkaError('KAFKA_UNAVAILABLE', kind, message, location)
    case 'rebalance':
      return new KafkaError('GROUP_REBALANCED', kind, message, location)
    case 'abortable':
      return new KafkaError('TRANSACTION_ABORTED', kind, message, location)
    case 'fenced':
      return new KafkaError('PRODUCER_FENCED', kind, message, location)
    case 'record':
      return new KafkaError('RECORD_REJECTED', kind, message, location)
    case 'fatal':
      return new KafkaError('KAFKA_FAILED', kind, message, location)
  }
}

/** Creates the error for a topic or partition that does not exist. */
export function createUnknownTopicError({ topic, partition }: ErrorPlace): KafkaError {
  const message = 'The topic or partition does not exist. Create it first.'
  return new KafkaError('KAFKA_UNKNOWN_TOPIC', 'fatal', message, { topic, partition })
}
