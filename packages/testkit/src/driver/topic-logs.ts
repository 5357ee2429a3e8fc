import { Fifo, partitionForKey, type RecordHeaders, StreamsError } from '#common'
import type { CommittedOffset, RawRecord, TopicPartition } from '#kafka'
import { TestkitError } from '../errors.ts'
import type { PipedRecord } from './test-input-topic.ts'

/** A record in one of the driver's topics. */
export interface LoggedRecord extends RawRecord, TopicPartition {
  readonly headers: RecordHeaders
  /** The record's index in the append order across all topics. */
  readonly sequence: number
}

/** One partition count for all topics, or counts by topic name. A topic that is not listed has one partition. */
export type PartitionCounts = number | Readonly<Record<string, number>>

interface TopicLog {
  readonly partitions: LoggedRecord[][]
  /** The output records that the test has not read. */
  readonly unread: Fifo<LoggedRecord>
  keylessCount: number
}

/** The driver's broker-side state: the topics and the committed offsets. It persists across restarts. */
export class TopicLogs {
  /** The topics that the topology has written to. */
  readonly produced = new Set<string>()
  readonly defaultCount: number
  private readonly logs = new Map<string, TopicLog>()
  private readonly offsets = new Map<string, CommittedOffset[]>()
  private sequence = 0

  constructor(counts: PartitionCounts) {
    this.defaultCount = typeof counts === 'number' ? counts : 1
    if (typeof counts !== 'number') for (const [topic, count] of Object.entries(counts)) this.create(topic, count)
  }

  getTopicNames(): string[] {
    return [...this.logs.keys()]
  }

  /** Creates `topic` if it is missing. Like the runtime, throws if it exists with a different `partitionCount`. */
  create(topic: string, partitionCount: number): void {
    const existing = this.logs.get(topic)?.partitions.length
    if (existing === undefined) {
      const partitions = Array.from({ length: partitionCount }, (): LoggedRecord[] => [])
      this.logs.set(topic, { partitions, unread: new Fifo(), keylessCount: 0 })
    } else if (existing !== partitionCount) {
      const message = `The topic has ${existing} partitions, but the topology needs ${partitionCount}.`
      throw new StreamsError('INTERNAL_TOPIC_MISMATCH', message, { topic })
    }
  }

  /** Returns the partition count of `topic`, creating the topic if it does not exist. */
  getPartitionCount(topic: string): number {
    return this.getOrCreateLog(topic).partitions.length
  }

  getRecords({ topic, partition }: TopicPartition): readonly LoggedRecord[] {
    return this.getOrCreateLog(topic).partitions[partition] ?? []
  }

  /** Does not create `topic`, so that reading never changes which topics a pattern matches. */
  getUnreadRecords(topic: string): Fifo<LoggedRecord> {
    return this.logs.get(topic)?.unread ?? new Fifo()
  }

  /** Appends a record that the test pipes. */
  append({ topic, partition: requestedPartition, key, value, timestamp, headers }: PipedRecord): LoggedRecord {
    const log = this.getOrCreateLog(topic)
    const count = log.partitions.length
    const partition = requestedPartition ?? (key === null ? log.keylessCount++ % count : partitionForKey(key, count))
    const records = Number.isInteger(partition) ? log.partitions[partition] : undefined
    if (!records) {
      const message = `The topic has partitions 0 to ${count - 1}. Set the driver's partitions option for more.`
      throw new TestkitError('INVALID_ARGUMENT', message, { topic, partition })
    }
    const offset = records.length
    const record = { topic, partition, offset, key, value, timestamp, headers, sequence: this.sequence++ }
    records.push(record)
    return record
  }

  /** Appends a record that the topology writes. */
  appendOutput(output: PipedRecord): LoggedRecord {
    const record = this.append(output)
    this.produced.add(record.topic)
    this.getOrCreateLog(record.topic).unread.push(record)
    return record
  }

  getCommittedOffset({ topic, partition }: TopicPartition): CommittedOffset | undefined {
    return this.offsets.get(topic)?.[partition]
  }

  commit(offsets: readonly CommittedOffset[]): void {
    for (const offset of offsets) {
      if (!this.offsets.has(offset.topic)) this.offsets.set(offset.topic, [])
      this.offsets.get(offset.topic)![offset.partition] = offset
    }
  }

  private getOrCreateLog(topic: string): TopicLog {
    const log = this.logs.get(topic)
    if (log) return log
    this.create(topic, this.defaultCount)
    return this.logs.get(topic)!
  }
}
