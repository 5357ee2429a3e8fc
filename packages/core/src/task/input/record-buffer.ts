import { Fifo } from '#common'
import type { RawRecord } from '#kafka'

// The memory overhead of a buffered record: its object and two Buffers.
const RECORD_OVERHEAD_BYTES = 400

function estimateRecordSize({ key, value }: RawRecord): number {
  return RECORD_OVERHEAD_BYTES + (key === null ? 0 : key.length) + (value === null ? 0 : value.length)
}

/** A FIFO queue of records. It stores the fetched arrays, to avoid copying each record. */
export class RecordBuffer {
  length = 0
  bytes = 0
  /** The next record. */
  first: RawRecord | undefined
  private currentBatch: (RawRecord | undefined)[] = []
  private index = 0
  private readonly queuedBatches = new Fifo<RawRecord[]>()

  /** Takes ownership of `records`. */
  add(records: RawRecord[]): void {
    if (records.length === 0) return
    let bytes = 0
    for (let index = 0; index < records.length; index++) bytes += estimateRecordSize(records[index]!)
    this.bytes += bytes
    this.length += records.length
    if (this.first === undefined) this.startBatch(records)
    else this.queuedBatches.push(records)
  }

  /** Removes the next record, which must exist. */
  shift(): RawRecord {
    const record = this.first!
    // Clear the element, so that the record can be garbage collected.
    this.currentBatch[this.index++] = undefined
    this.length--
    this.bytes -= estimateRecordSize(record)
    if (this.index < this.currentBatch.length) this.first = this.currentBatch[this.index]
    else this.startBatch(this.queuedBatches.shift() ?? [])
    return record
  }

  private startBatch(records: RawRecord[]): void {
    this.currentBatch = records
    this.index = 0
    this.first = records[0]
  }
}
