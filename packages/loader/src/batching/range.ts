import { type ConsumerRecord, RecordHeaders } from '#common'
import type { TopicPartition } from '#kafka'
import type { LoaderRecord, StreamPosition } from '../model/sink.ts'
import type { BatchRange } from './storage.ts'

/** A mutable batch range. It tracks each item's offset, so that a rejected item can be reported. */
export class Range<T> implements BatchRange<T> {
  readonly start: StreamPosition | undefined
  readonly firstOffset: number
  readonly topic: string
  readonly partition: number
  readonly end: { offset: number; watermark: number }
  items: T[] = []
  private offsets: number[] = []
  private watermarks: number[] = []
  /** Empty unless an error handler needs them, because retaining every record increases garbage collection time. */
  private records: ConsumerRecord<unknown, unknown>[] = []

  constructor({ topic, partition }: TopicPartition, start: StreamPosition | undefined, firstOffset: number) {
    this.start = start
    this.firstOffset = firstOffset
    this.topic = topic
    this.partition = partition
    this.end = { offset: firstOffset, watermark: start?.watermark ?? -1 }
  }

  add(record: LoaderRecord<unknown, unknown>, item: T, keepRecord: boolean): void {
    this.items.push(item)
    this.offsets.push(record.offset)
    this.watermarks.push(record.watermark)
    if (keepRecord) this.records.push(record)
  }

  extendTo(offset: number, watermark: number): this {
    this.end.offset = offset
    if (watermark > this.end.watermark) this.end.watermark = watermark
    return this
  }

  /** Returns the first item's record. It has only a topic, partition and offset if records were not retained. */
  getFirstRecord(): ConsumerRecord<unknown, unknown> {
    const location = { topic: this.topic, partition: this.partition, offset: this.offsets[0]! }
    return this.records[0] ?? { ...location, key: null, value: null, timestamp: -1, headers: RecordHeaders.empty }
  }

  /** Splits this range into two adjacent ranges. Requires at least two items. */
  splitInHalf(): [Range<T>, Range<T>] {
    const middleIndex = this.items.length >> 1
    const firstHalf = this.slice(this.start, 0, middleIndex).extendTo(
      this.offsets[middleIndex - 1]! + 1,
      this.watermarks[middleIndex - 1]!,
    )
    return [firstHalf, this.slice(firstHalf.end, middleIndex).extendTo(this.end.offset, this.end.watermark)]
  }

  withoutItems(): Range<T> {
    return this.slice(this.start, 0, 0).extendTo(this.end.offset, this.end.watermark)
  }

  private slice(start: StreamPosition | undefined, from: number, to?: number): Range<T> {
    const subrange = new Range<T>(this, start, start?.offset ?? this.firstOffset)
    subrange.items = this.items.slice(from, to)
    subrange.offsets = this.offsets.slice(from, to)
    subrange.watermarks = this.watermarks.slice(from, to)
    subrange.records = this.records.slice(from, to)
    return subrange
  }
}
