import { cloneBytes, RecordHeaders, type Serde, SerdeError } from '#common'
import type { RawRecord } from '#kafka'
import {
  encodeEntry,
  getEntryExpiry,
  getEntryHeaders,
  getEntryTimestamp,
  isNullEntry,
  readValueIntoScratch,
} from '../format/entry.ts'
import type { StoreSerdes } from './codec.ts'

/** Adapts the records of a store's source topic, if its serdes do not write the bytes that they read. */
export class SourceRecords {
  private readonly serdes: StoreSerdes
  private readonly topic: string

  constructor(serdes: StoreSerdes, topic: string) {
    this.serdes = serdes
    this.topic = topic
  }

  /** Returns `record` with the bytes that a `put` would have stored. Its key is null if the source has skipped it. */
  transcode(record: RawRecord): RawRecord {
    try {
      const key = this.transcodeField(this.serdes.key, record.key, true, record.headers)
      return {
        ...record,
        key,
        value: key && this.transcodeField(this.serdes.value, record.value, false, record.headers),
      }
    } catch (error) {
      // A restore ends at the committed offset, so the deserialization error handler has already skipped this record.
      if (error instanceof SerdeError && error.code === 'UNREADABLE_BYTES') return { ...record, key: null }
      throw error
    }
  }

  /** Returns a copy of `entry`, in which a partial value is completed from the entry that `getPrevious` returns. */
  complete(entry: Buffer, getPrevious: () => Buffer | null): Buffer {
    const serde = this.serdes.value
    const copy = cloneBytes(entry)
    const context = { topic: this.topic, isKey: false, inStore: true, headers: getEntryHeaders(copy) }
    const readValue = (bytes: Buffer): unknown => serde.deserialize(cloneBytes(readValueIntoScratch(bytes)), context)
    const value = readValue(copy)
    const partialValues = serde.partialValues!
    if (!partialValues.isPartial(value)) return copy
    const previous = getPrevious()
    const merged = previous === null || isNullEntry(previous) ? value : partialValues.merge(value, readValue(previous))
    partialValues.assertComplete?.(merged)
    const bytes = serde.serialize(merged, context)
    return cloneBytes(encodeEntry(bytes, getEntryTimestamp(copy), context.headers, getEntryExpiry(copy)))
  }

  get hasPartialValues(): boolean {
    return this.serdes.value.partialValues !== undefined
  }

  private transcodeField(
    serde: Serde<unknown>,
    bytes: Buffer | null,
    isKey: boolean,
    headers: RecordHeaders = RecordHeaders.empty,
  ): Buffer | null {
    if (bytes === null || !serde.isAsymmetric) return bytes
    const context = { topic: this.topic, isKey, inStore: true, headers }
    const data = serde.deserialize(bytes, context) ?? null
    const stored = data === null ? null : serde.serialize(data, context)
    return stored && cloneBytes(stored)
  }
}
