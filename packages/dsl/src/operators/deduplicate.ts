import { murmur2, type RecordMetadata, readInt64, StreamRecord, writeInt64 } from '#common'
import type { ProcessorContext, WindowStore } from '#core'
import { getOriginalOffset, hasReplayHeader, skipRecord } from '#core/internal'
import { getOccurrence, IDENTIFIED_VALUE_UNWRAPPER, type IdentifiedValue } from '../formats/deduplication.ts'
import { encodeInt64 } from '../formats/fields.ts'
import type { ScopedKey } from '../formats/scoped-key.ts'
import { getInternalTopicName } from '../formats/wrapping.ts'
import { BufferReleaser } from './buffer-releaser.ts'
import { divertLateRecord } from './late-records.ts'
import {
  type AnyRecord,
  createCallbackError,
  createOperator,
  isNil,
  type Operator,
  requireSyncResult,
  scheduleIdleCallback,
} from './operator.ts'
import { type ReleasedRecord, TimeOrderedBuffer } from './time-ordered-buffer.ts'

type IdSelector = (value: any, key: any) => unknown

/** The configuration of a deduplicating processor. */
export interface Deduplication {
  readonly idStore: string
  readonly bufferStore: string
  /** Undefined if the records come from `createKeyByIdOperator`, whose keys are the ids. */
  readonly selectId: IdSelector | undefined
  readonly periodMs: number
  readonly graceMs: number
  readonly closeWhenIdleMs: number | undefined
  readonly hasLateStream: boolean
}

/** An int64 timestamp, an int32 hash of the topic and partition, an int64 offset and an int32 ordinal. */
const OCCURRENCE_SIZE = 24
const OFFSET_INDEX = 12
const NO_BYTES = Buffer.alloc(0)

/**
 * Forwards a record unless one with its key and id, less than `periodMs` away, has been forwarded. Records are decided
 * in timestamp order, so they are buffered while older ones may still arrive.
 *
 * The forwarded records of one id are at least `periodMs` apart. So the id store has at most one row in each aligned
 * window of that size, and a record needs at most three point lookups.
 */
export class Deduplicator {
  private readonly spec: Deduplication
  private context!: ProcessorContext
  private ids!: WindowStore<ScopedKey, Buffer>
  private buffer!: TimeOrderedBuffer
  private releaser!: BufferReleaser
  private repartitionTopic!: string
  /** The source of the previous record. */
  private readonly source = { topic: '', partition: -1, offset: -1, hash: 0 }
  /** The index of the current record among those that one input record has produced, for example with `flatMap`. */
  private ordinal = 0

  constructor(spec: Deduplication) {
    this.spec = spec
  }

  init(context: ProcessorContext): void {
    const { idStore, bufferStore, graceMs, closeWhenIdleMs } = this.spec
    const buffer = new TimeOrderedBuffer(context, bufferStore)
    const release = (released: ReleasedRecord): void => this.release(released)
    this.context = context
    this.ids = context.getStateStore(idStore)
    this.buffer = buffer
    this.repartitionTopic = getInternalTopicName(context, `${idStore}-repartition`)
    this.releaser = new BufferReleaser(context, buffer, 1, () => {
      const dueMs = buffer.clockMs - graceMs
      return buffer.mayHaveDueRecords(0, dueMs) && buffer.takeBatch(buffer.findDue(0, dueMs), release)
    })
    scheduleIdleCallback(context, closeWhenIdleMs, (idleMs) => {
      const { largestMs, eventTime } = this.releaser.clock
      buffer.advanceClock(Math.min(largestMs + Math.min(idleMs, graceMs), eventTime.idleLimitMs))
      this.releaser.releaseDue()
    })
  }

  process(record: AnyRecord): void {
    const { context, buffer, releaser } = this
    const { key, value, timestamp, headers } = record
    const occurrence = this.encodeOccurrence(record)
    if (isNil(key)) {
      context.recordDropped('null_key')
      return
    }
    const { selectId } = this.spec
    const id = selectId ? selectEncodedId(selectId, record) : key.length > 0 ? NO_BYTES : null
    releaser.advanceClock(timestamp)
    try {
      const isDue = timestamp <= buffer.clockMs - this.spec.graceMs && !buffer.mayHaveDueRecords(0, timestamp)
      // No clock follows a timestamp that is far in the future, so its record would stay in the buffer until then.
      if (isDue || releaser.clock.eventTime.clampFuture(timestamp) < timestamp)
        this.decide(record, id, occurrence, true)
      else
        buffer.append({ section: 0, timeMs: timestamp, key }, { value: { value, id, occurrence }, timestamp, headers })
    } catch (error) {
      // The clock has advanced even if the record is skipped, so due records are still released.
      skipRecord(context, error, record)
    }
    releaser.releaseDue()
  }

  private release(released: ReleasedRecord): void {
    const { bufferKey, record } = released
    const decide = (): void => {
      const { value, id, occurrence } = record.value as IdentifiedValue
      this.decide(new StreamRecord(bufferKey.key, value, record.timestamp, record.headers), id, occurrence, false)
    }
    this.buffer.release(released, decide, IDENTIFIED_VALUE_UNWRAPPER, this.getSource(record.valueBytes))
  }

  /** Returns the position of a buffered record in the operator's own repartition topic, if it has one. */
  private getSource(identifiedBytes: Buffer | null): RecordMetadata | undefined {
    if (this.spec.selectId || identifiedBytes === null) return undefined
    const offset = readInt64(getOccurrence(identifiedBytes), OFFSET_INDEX)
    return { topic: this.repartitionTopic, partition: this.context.taskId().partition, offset }
  }

  /** A buffered record cannot be late, because the buffer's hold keeps its ids from expiring. */
  private decide(record: AnyRecord, id: Buffer | null, occurrence: Buffer, mayBeLate: boolean): void {
    const { context } = this
    const original = this.spec.selectId
      ? record
      : new StreamRecord(record.value.key, record.value.value, record.timestamp, record.headers)
    if (id === null) {
      context.forward(original)
      return
    }
    const { periodMs, graceMs, hasLateStream } = this.spec
    const { timestamp } = record
    const idKey = { key: record.key, suffix: id }
    const startMs = timestamp - (timestamp % periodMs)
    const earlier =
      this.findWithinPeriod(idKey, startMs, timestamp) ??
      this.findWithinPeriod(idKey, startMs - periodMs, timestamp) ??
      this.findWithinPeriod(idKey, startMs + periodMs, timestamp)
    if (earlier !== null) {
      const isSameOccurrence = occurrence.length === OCCURRENCE_SIZE && earlier.equals(occurrence)
      if (isSameOccurrence && this.mayBeReplay(record)) context.forward(original)
      else context.recordDropped('duplicate')
    } else if (mayBeLate && timestamp < this.buffer.clockMs - graceMs - periodMs) {
      divertLateRecord(context, original, hasLateStream)
    } else {
      this.ids.put(idKey, occurrence, startMs)
      context.forward(original)
    }
  }

  /**
   * A savepoint's restore re-creates repartition topics, so a copy can get the offset of the forwarded record. In
   * exactly-once mode a crash discards the id too, so only `dlq replay` repeats a record whose id is stored.
   */
  private mayBeReplay({ headers }: AnyRecord): boolean {
    return this.context.appConfigs().processingGuarantee === 'at_least_once' || hasReplayHeader(headers)
  }

  /** Returns the occurrence in the window at `startMs`, if it is less than `periodMs` away from `timestamp`. */
  private findWithinPeriod(idKey: ScopedKey, startMs: number, timestamp: number): Buffer | null {
    const occurrence = startMs < 0 ? null : this.ids.fetch(idKey, startMs)
    return occurrence && Math.abs(readInt64(occurrence, 0) - timestamp) < this.spec.periodMs ? occurrence : null
  }

  /** Returns bytes that are equal only for two deliveries of the same record. */
  private encodeOccurrence({ timestamp, headers }: AnyRecord): Buffer {
    const metadata = this.context.recordMetadata()
    if (!metadata) return encodeInt64(timestamp)
    const { source } = this
    const { topic, partition, offset } = metadata
    if (topic !== source.topic || partition !== source.partition)
      Object.assign(source, { topic, partition, offset: -1, hash: murmur2(Buffer.from(`${topic}/${partition}`)) | 0 })
    this.ordinal = offset === source.offset ? this.ordinal + 1 : 0
    source.offset = offset
    const bytes = Buffer.allocUnsafe(OCCURRENCE_SIZE)
    writeInt64(bytes, 0, timestamp)
    bytes.writeInt32BE(source.hash, 8)
    writeInt64(bytes, OFFSET_INDEX, getOriginalOffset(headers, metadata))
    bytes.writeInt32BE(this.ordinal, 20)
    return bytes
  }
}

/** Keys each record by its id, or by no bytes if it has none, and moves its key into its value. */
export function createKeyByIdOperator(selectId: IdSelector): Operator {
  return createOperator((context) => (record) => {
    const { key, value, timestamp, headers } = record
    context.forward(new StreamRecord(selectEncodedId(selectId, record) ?? NO_BYTES, { key, value }, timestamp, headers))
  })
}

/** An empty id counts as none, because it is the default of an unset field in formats such as Protobuf. */
function selectEncodedId(selectId: IdSelector, { key, value }: AnyRecord): Buffer | null {
  const id = isNil(value) ? null : encodeId(requireSyncResult(selectId(value, key)))
  return id?.length ? id : null
}

function encodeId(id: unknown): Buffer | null {
  if (id === null) return null
  if (typeof id === 'string' || typeof id === 'bigint' || Number.isFinite(id)) return Buffer.from(String(id))
  if (id instanceof Uint8Array) return Buffer.from(id)
  throw createCallbackError('that selects an id must return a string, a finite number, a bigint, bytes or null')
}
