import { RecordHeaders } from '#common'
import type { PartitionBatch, RawRecord, TopicPartition } from '#kafka'
import type { LoaderRecord, PartitionPosition } from '../model/sink.ts'
import type { TopicDecoder } from './decoder.ts'

/** The fetched records and the write position of one owned partition. */
export class PartitionFeed<K, V> implements TopicPartition {
  readonly decoder: TopicDecoder<K, V>
  readonly topic: string
  readonly partition: number
  /** `waiting`: not yet assigned to the sink. `stale`: the sink has requested a reassignment. */
  status: 'waiting' | 'active' | 'stale' = 'waiting'
  /** Whether the sink has paused the partition. */
  paused = false
  /** Whether the partition is also paused in the reader. */
  fetchPaused = false
  /** The cached result of `offsetReset`, so that a second reset to the latest offset skips no records. */
  resetOffset: number | undefined
  /** The next offset to write. Undefined until the first seek. */
  offset: number | undefined
  watermark = -1
  private backlog: RawRecord[] = []
  private cursor = 0
  private fetchPosition: number | undefined
  private fetchLag: number | undefined

  constructor({ topic, partition }: TopicPartition, decoder: TopicDecoder<K, V>) {
    this.decoder = decoder
    this.topic = topic
    this.partition = partition
  }

  /** The next record to write. */
  get head(): RawRecord | undefined {
    return this.backlog[this.cursor]
  }

  /** The number of unwritten offsets; undefined while unknown. */
  get lag(): number | undefined {
    return this.fetchLag === undefined ? undefined : this.fetchLag + this.fetchPosition! - this.offset!
  }

  get isWritable(): boolean {
    return this.status === 'active' && !this.paused
  }

  /** Empty until the first seek. */
  position(): PartitionPosition[] {
    const { topic, partition, offset, watermark } = this
    return offset === undefined ? [] : [{ topic, partition, offset, watermark }]
  }

  seek(offset: number | undefined, watermark: number): void {
    this.offset = offset
    this.watermark = watermark
    this.fetchPosition = offset
    this.fetchLag = undefined
    this.fetchPaused = false
    this.backlog = []
    this.cursor = 0
  }

  /** Advances the fetch position to `offset`. Records that were already fetched are still written. */
  fetchFrom(offset: number): void {
    this.fetchPaused = false
    this.append({ topic: this.topic, partition: this.partition, records: [], position: offset, lag: undefined })
  }

  append({ records, position, lag }: PartitionBatch): void {
    this.backlog = this.head ? this.backlog.slice(this.cursor).concat(records) : records
    this.cursor = 0
    this.fetchPosition = position
    this.fetchLag = lag
    if (!this.head) this.offset = position
  }

  /** Advances the watermark to the timestamp of `head`, and deserializes that record. */
  decodeHead(latestTimeMs: number): LoaderRecord<K, V> {
    const rawRecord = this.head!
    if (rawRecord.timestamp > this.watermark && rawRecord.timestamp <= latestTimeMs)
      this.watermark = rawRecord.timestamp
    return {
      topic: this.topic,
      partition: this.partition,
      offset: rawRecord.offset,
      key: this.decoder.key.decode(rawRecord.key, rawRecord),
      value: this.decoder.value.decode(rawRecord.value, rawRecord),
      timestamp: rawRecord.timestamp,
      headers: rawRecord.headers ?? RecordHeaders.empty,
      watermark: this.watermark,
      sizeBytes: (rawRecord.key?.length ?? 0) + (rawRecord.value?.length ?? 0),
    }
  }

  /** Called after `head` was written or skipped. */
  advance(): void {
    this.offset = this.backlog[this.cursor++]!.offset + 1
    if (this.cursor < this.backlog.length) return
    this.offset = this.fetchPosition
    this.backlog = []
    this.cursor = 0
  }
}
