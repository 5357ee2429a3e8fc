import type { RecordHeaders } from './headers.ts'
import type { StreamRecord } from './record.ts'

/** The record and the topology location of a failure. */
export interface ErrorHandlerContext {
  readonly taskId: string | undefined
  /** The node that failed. It is absent when a broker rejects a record after its sink has returned. */
  readonly node: string | undefined
  /**
   * Where the source record was read. Absent in a punctuator, when a broker rejects a record later, and for a record
   * that the DSL buffered.
   */
  readonly topic: string | undefined
  readonly partition: number | undefined
  readonly offset: number | undefined
  readonly timestamp: number
  readonly headers: RecordHeaders
  /** The source record's bytes. For a record that the DSL buffered, they come from its operator's serdes. */
  readonly sourceRawKey: Buffer | null
  readonly sourceRawValue: Buffer | null
}

/** `continue` drops and counts the record; `fail` fails the task. */
export type ErrorResponse = 'continue' | 'fail'

/** Decides what to do with a source record that cannot be deserialized. A handler that throws fails the task. */
export type DeserializationErrorHandler = (error: unknown, context: ErrorHandlerContext) => ErrorResponse | 'rollback'

/**
 * Decides what to do when a processor or punctuator throws or rejects. A punctuator has no record. `rollback` is like
 * `continue`, but also discards the record's store writes and forwards.
 */
export type ProcessingErrorHandler = (
  error: unknown,
  context: ErrorHandlerContext,
  record: StreamRecord<unknown, unknown> | undefined,
) => ErrorResponse | 'rollback'

/** The record that could not be written. */
export interface FailedProduction {
  readonly topic: string
  /** In `serialize`, `key` and `value` are the objects; in `send`, the bytes. */
  readonly stage: 'serialize' | 'send'
  readonly key: unknown
  readonly value: unknown
}

/**
 * Decides what to do with a record that cannot be serialized, or that Kafka rejects. `retry` restarts the task from
 * its last commit.
 */
export type ProductionErrorHandler = (
  error: unknown,
  context: ErrorHandlerContext,
  record: FailedProduction,
) => ErrorResponse | 'rollback' | 'retry'

/** Decides whether to restart a failed task from its last commit, with backoff, or to stop the instance. */
export type UncaughtErrorHandler = (
  error: Error,
  context: { readonly taskId: string; readonly attempt: number },
) => 'restart_task' | 'shutdown_client'
