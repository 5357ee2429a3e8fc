import { type ErrorDetails, MillraceError } from '#common'

/**
 * What a caller should do about a failure of Kafka.
 * - `retriable`: a timeout or an outage. The request may or may not have taken effect.
 * - `rebalance`: the group rejected this member's generation. A transaction must be aborted.
 * - `abortable`: the transaction must be aborted, after which the writer works again.
 * - `fenced`: the writer is unusable and must be replaced.
 * - `record`: this record will never be accepted.
 * - `fatal`: no retry helps, as with a wrong password or a missing permission.
 */
export type KafkaErrorKind = 'retriable' | 'rebalance' | 'abortable' | 'fenced' | 'record' | 'fatal'

/** A failure of the brokers, the network or the Kafka client. */
export class KafkaError extends MillraceError {
  readonly kind: KafkaErrorKind

  constructor(code: string, kind: KafkaErrorKind, message: string, details?: ErrorDetails) {
    super(code, message, details)
    this.kind = kind
  }
}

/** A record that was queued but not written. */
export interface SendFailure {
  readonly topic: string
  readonly partition: number
  readonly key: Buffer | null
  readonly value: Buffer | null
  readonly error: KafkaError
}

/** Whether the error is a KafkaError of one of these kinds. */
export function isKafkaError(error: unknown, ...kinds: KafkaErrorKind[]): error is KafkaError {
  return error instanceof KafkaError && kinds.includes(error.kind)
}
