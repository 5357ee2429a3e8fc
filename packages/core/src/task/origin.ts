import type { ErrorPlace, RecordHeaders, RecordMetadata, StreamRecord } from '#common'
import type { RawRecord, TopicPartition } from '#kafka'
import type { TraceSpan } from '../spi/tracer.ts'
import { LATEST, type Position } from './order/position.ts'
import type { RollbackScope } from './rollback.ts'

/** A record that an operator buffered in a store, and emits while it processes another record. */
export interface BufferedRecord {
  readonly store: string
  /** Where the record was read, if `describe` returns its source bytes. Its dead letter can then be replayed. */
  readonly source?: RecordMetadata | undefined
  /** The record, and its bytes as the store's serdes write them. It is called only after a failure. */
  describe(): { key: Uint8Array | null; value: Uint8Array | null; record: StreamRecord<unknown, unknown> }
}

/** The partition that a record came from. */
interface OriginInput extends TopicPartition {
  headersForRawBytes?(raw: RawRecord, headers: RecordHeaders): RecordHeaders
}

/**
 * The trigger of a call. It is passed with each record instead of being read from the task, because downstream of an
 * asynchronous node the task may already be at a later record.
 */
export interface Origin {
  /** Both are absent for `init`, `close` and punctuations. */
  readonly input: OriginInput | undefined
  readonly raw: RawRecord | undefined
  readonly streamTimeMs: number
  readonly position: Position
  /** If set, failures are attributed to this record instead of `raw`, which only triggered its emission. */
  readonly buffered: BufferedRecord | undefined
  /** Records the call's effects. Undefined unless a handler can return `rollback`. */
  readonly rollbackScope: RollbackScope | undefined
  /** Undefined unless the task has a tracer. */
  readonly span: TraceSpan | undefined
}

/** The origin of a call that no record caused. */
export function createRecordlessOrigin(streamTimeMs: number, span?: TraceSpan): Origin {
  return {
    input: undefined,
    raw: undefined,
    streamTimeMs,
    position: LATEST,
    buffered: undefined,
    rollbackScope: undefined,
    span,
  }
}

/** The same origin at another position. */
export function withPosition(
  { input, raw, streamTimeMs, buffered, rollbackScope, span }: Origin,
  position: Position,
): Origin {
  return { input, raw, streamTimeMs, position, buffered, rollbackScope, span }
}

/** The same origin in another rollback scope. */
export function withRollbackScope(
  { input, raw, streamTimeMs, position, buffered, span }: Origin,
  rollbackScope: RollbackScope | undefined,
): Origin {
  return { input, raw, streamTimeMs, position, buffered, rollbackScope, span }
}

/** Where the origin's record was read. */
export function getRecordMetadata({ input, raw }: Origin): RecordMetadata | undefined {
  return input && raw && { topic: input.topic, partition: input.partition, offset: raw.offset }
}

/** Returns the location fields for an error. */
export function getErrorLocation(taskId: string, node: string, origin: Origin): ErrorPlace {
  return origin.buffered
    ? { taskId, node, store: origin.buffered.store, ...origin.buffered.source }
    : { taskId, node, ...getRecordMetadata(origin) }
}
