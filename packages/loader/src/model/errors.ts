import { type ErrorDetails, MillraceError } from '#common'
import type { TopicPartition } from '#kafka'
import { toTopicPartition } from './partition-map.ts'

/** A failure of a loader: a bad record, records missing from the log, or a sink that threw. */
export class LoaderError extends MillraceError {}

/**
 * Determines how a batching sinker handles an error from `BatchStorage.store`.
 *
 * - `retriable`: It waits, calls `recover`, and stores the ranges whose position is still at their `start`. If a
 *   position is at neither end of its range, it drops its buffers and resumes from the stored positions. With the code
 *   `STORAGE_TIMEOUT`, it continues with half the batch size.
 * - `rejected`: A record's contents caused the failure. It calls `recover`, and bisects the unstored items until it
 *   finds that record.
 * - `fatal`: It stops the loader.
 */
export type StorageErrorKind = 'retriable' | 'rejected' | 'fatal'

/** A failure of a database or file system. */
export class StorageError extends LoaderError {
  readonly kind: StorageErrorKind

  constructor(code: string, kind: StorageErrorKind, message: string, details?: ErrorDetails) {
    super(code, message, details)
    this.kind = kind
  }
}

/** Returns a description that is safe to log. Only a `MillraceError` message is known to exclude record contents. */
export function summarizeError(error: unknown): string {
  if (error instanceof MillraceError) return error.message
  const { code, name } = Object(error) as { code?: unknown; name?: unknown }
  return `${String(code ?? name ?? typeof error)} was thrown; see the cause.`
}

/**
 * Replaces a driver's error, whose message and details may quote a row, with one that is safe to print. The original
 * is in the non-enumerable property `driverError`.
 */
export function redactDriverError(driverError: unknown): Error {
  const { code, constraint, column } = Object(driverError) as Record<string, unknown>
  const error = new Error(`The database returned ${code}. Its message is in driverError, and may quote a row.`)
  return Object.defineProperty(Object.assign(error, { code, constraint, column }), 'driverError', {
    value: driverError,
  })
}

/** Creates the error for a position in a deleted topic. `hint` describes the recovery. */
export function createTopicRecreatedError(topic: string, hint: string): LoaderError {
  const message = `The topic "${topic}" was deleted and created again, or this is another cluster. ${hint}`
  return new LoaderError('TOPIC_RECREATED', message, { topic })
}

/** Creates the error for a batch that does not start at the stored position. The retry reads that position again. */
export function createPositionMovedError(partition?: TopicPartition): StorageError {
  const message = 'Batch rejected: its start offset differs from the stored offset.'
  return new StorageError('POSITION_MOVED', 'retriable', message, partition && toTopicPartition(partition))
}
