import type { RecordMetadata } from '#common'
import { StreamRecord } from '#common'
import type { KeyValue, KeyValueStore, ProcessingContext, StoreBuilder } from '#core'
import { declareKeyLayout, failTask, markBufferStore, runForBufferedRecord } from '#core/internal'
import {
  type BufferedRecord,
  type BufferKey,
  type BufferRow,
  createBufferKeySerde,
  createBufferRowSerde,
  extractBufferedKey,
  type StoredRecord,
} from '../formats/buffered-records.ts'
import { assertDslFormat } from '../formats/fields.ts'
import type { Unwrapper } from '../formats/wrapping.ts'
import { createPlainStore, type StoreSpec } from '../graph/stores.ts'
import { restoreFieldsOnRollback } from './operator.ts'
import { MAX_ROWS_PER_STEP } from './operator-clock.ts'

/** A record that has been removed from a buffer. */
export interface ReleasedRecord {
  readonly bufferKey: BufferKey
  readonly record: StoredRecord
}

/** The first row of a section, time and key, which is still in the buffer. */
export type DueRow = KeyValue<BufferKey, BufferRow>

const MAX_TIME_MS = 2 ** 53

/** The store of a `TimeOrderedBuffer`, for records with the given serdes. */
export function createBufferStore(spec: StoreSpec): StoreBuilder {
  const builder = createPlainStore({
    ...spec,
    keySerde: createBufferKeySerde(spec.keySerde),
    valueSerde: createBufferRowSerde(spec.valueSerde),
  })
  return declareKeyLayout(markBufferStore(builder), { keySerde: spec.keySerde, extractKey: extractBufferedKey })
}

/**
 * Buffers records in two sections, each ordered by time, key and arrival. Each record is a separate store row,
 * so removing some records never reads the others.
 */
export class TimeOrderedBuffer {
  private readonly context: ProcessingContext
  private readonly store: KeyValueStore<BufferKey, BufferRow>
  /** For each section, a lower bound of its record times. It avoids a range scan for most records. */
  private readonly emptyBeforeMs = [0, 0]

  constructor(context: ProcessingContext, store: string) {
    this.context = context
    this.store = context.getStateStore(store)
    assertDslFormat(this.store.all())
    this.removeOrphans()
    restoreFieldsOnRollback(context, this.emptyBeforeMs)
  }

  get name(): string {
    return this.store.name
  }

  /** The largest time passed to `advanceClock`, including before a restart, or -1. */
  get clockMs(): number {
    return this.store.watermark()
  }

  advanceClock(timeMs: number): void {
    if (timeMs >= 0) this.store.raiseWatermark(timeMs)
  }

  /** Returns a lower bound on the times in `section`, or Infinity if it is known to be empty. */
  getOldestMs(section: number): number {
    const timeMs = this.emptyBeforeMs[section]!
    return timeMs === MAX_TIME_MS ? Infinity : timeMs
  }

  /** Makes `getOldestMs` exact. */
  refreshOldest(section: number): void {
    this.findDue(section, MAX_TIME_MS - 1).next()
  }

  /** Returns the first record stored under `bufferKey`. */
  get(bufferKey: BufferKey): StoredRecord | undefined {
    return this.store.get(bufferKey)?.records[0] as StoredRecord | undefined
  }

  /** Stores `record` under `bufferKey`, replacing the record of an earlier `set`. */
  set(bufferKey: BufferKey, record: BufferedRecord): void {
    this.store.put(bufferKey, { records: [record], overflowCount: 0 })
    const { section, timeMs } = bufferKey
    if (timeMs < this.emptyBeforeMs[section]!) this.emptyBeforeMs[section] = timeMs
  }

  /** Stores `record` after the existing records of `bufferKey`. */
  append(bufferKey: BufferKey, record: BufferedRecord): void {
    const first = this.store.get(bufferKey)
    if (first === null) {
      this.set(bufferKey, record)
      return
    }
    const overflowCount = first.overflowCount + 1
    this.store.put({ ...bufferKey, sequence: overflowCount }, { records: [record], overflowCount: 0 })
    this.store.put(bufferKey, { records: first.records, overflowCount })
  }

  /** Removes the records of `bufferKey` and returns the first. Writes no tombstone if there are none. */
  clear(bufferKey: BufferKey): StoredRecord | undefined {
    const first = this.store.get(bufferKey)
    if (first === null) return undefined
    for (let sequence = first.overflowCount; sequence > 0; sequence--) this.store.put({ ...bufferKey, sequence }, null)
    this.store.put(bufferKey, null)
    return first.records[0] as StoredRecord
  }

  /** Yields the first record of each key and time in `section`, without removing it. */
  *peekAll(section: number): Generator<ReleasedRecord, void> {
    for (const { key, value } of this.store.range({ section, timeMs: 0 }, { section, timeMs: MAX_TIME_MS })) {
      yield { bufferKey: key, record: value.records[0] as StoredRecord }
    }
  }

  /** Returns false if `findDue` with these arguments would certainly yield nothing. */
  mayHaveDueRecords(section: number, upToMs: number): boolean {
    return upToMs >= this.emptyBeforeMs[section]!
  }

  /** Yields the rows with time <= `upToMs`. The caller must `take` each one before it requests the next. */
  *findDue(section: number, upToMs: number): Generator<DueRow, void> {
    if (!this.mayHaveDueRecords(section, upToMs)) return
    const { store, emptyBeforeMs } = this
    try {
      for (const row of store.range({ section, timeMs: emptyBeforeMs[section]! }, { section, timeMs: MAX_TIME_MS })) {
        emptyBeforeMs[section] = row.key.timeMs
        if (row.key.timeMs > upToMs) return
        yield row
      }
      emptyBeforeMs[section] = MAX_TIME_MS
    } catch (error) {
      // An unreadable row is not caused by the current record, so skipping that record would not resolve it.
      failTask(this.context, error)
    }
  }

  /** Removes a row and its overflow rows, and passes each of their records to `consume`. Returns the record count. */
  take({ key: bufferKey, value: first }: DueRow, consume: (released: ReleasedRecord) => void): number {
    const { store } = this
    try {
      store.put(bufferKey, null)
      for (const record of first.records) consume({ bufferKey, record: record as StoredRecord })
      for (let sequence = 1; sequence <= first.overflowCount; sequence++) {
        // After a crash between two changelog writes, counted rows may be missing. Their records are reprocessed.
        const record = store.delete({ ...bufferKey, sequence })?.records[0]
        if (record) consume({ bufferKey, record: record as StoredRecord })
      }
    } catch (error) {
      failTask(this.context, error)
    }
    return first.records.length + first.overflowCount
  }

  /** Takes one step's worth of `rows`, and returns whether some remain. */
  takeBatch(rows: Iterable<DueRow>, consume: (released: ReleasedRecord) => void): boolean {
    let recordCount = 0
    for (const row of rows) {
      if (recordCount >= MAX_ROWS_PER_STEP) return true
      recordCount += this.take(row, consume)
    }
    return false
  }

  /**
   * Runs `action` for a released record. A failure is attributed to that record, not to the current input.
   *
   * @param source Where the record was read, if its key and unwrapped value are the bytes that were read there.
   */
  release(
    { bufferKey, record }: ReleasedRecord,
    action: () => void,
    unwrapper?: Unwrapper,
    source?: RecordMetadata,
  ): void {
    const { timestamp, headers, valueBytes } = record
    const describe = () => ({
      key: bufferKey.keyBytes ?? null,
      value: valueBytes && unwrapper ? unwrapper.bytes(valueBytes) : valueBytes,
      record: new StreamRecord(bufferKey.key, tryReadValue(record, unwrapper), timestamp, headers),
    })
    runForBufferedRecord(this.context, { store: this.store.name, source, describe }, action)
  }

  /** Deletes overflow rows beyond their `overflowCount`, which a crash between two changelog writes can leave. */
  private removeOrphans(): void {
    for (const { key } of this.store.range({ section: 0, timeMs: 0, sequence: 1 }, null)) {
      const overflowCount = this.store.get({ ...key, sequence: undefined })?.overflowCount ?? 0
      if (key.sequence! > overflowCount) this.store.put(key, null)
    }
  }
}

function tryReadValue(record: StoredRecord, unwrapper: Unwrapper | undefined): unknown {
  try {
    return unwrapper ? unwrapper.value(record.value) : record.value
  } catch {
    return null
  }
}
