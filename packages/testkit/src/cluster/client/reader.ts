import { type PartitionBatch, type PartitionOffset, partitionKey, type Reader, type TopicPartition } from '#kafka'
import { createKafkaError } from '../errors.ts'
import { Client, PENDING } from './client.ts'

interface Cursor extends TopicPartition {
  position: number
  /** Whether a batch has been returned since the partition was assigned. */
  reported: boolean
  paused: boolean
  outOfRange: boolean
}

/** The reader port of the in-process cluster. */
export class ClusterReader extends Client implements Reader {
  private readonly cursors = new Map<string, Cursor>()
  private closed = false
  private polling = false

  assign(starts: readonly PartitionOffset[]): void {
    for (const { topic, partition, offset } of starts) {
      const cursor = { topic, partition, position: offset, reported: false, paused: false, outOfRange: false }
      this.cursors.set(partitionKey(cursor), cursor)
    }
    this.retryRequests()
  }

  unassign(partitions: readonly TopicPartition[]): void {
    for (const topicPartition of partitions) this.cursors.delete(partitionKey(topicPartition))
  }

  pause(partitions: readonly TopicPartition[]): void {
    this.setPaused(partitions, true)
  }

  resume(partitions: readonly TopicPartition[]): void {
    this.setPaused(partitions, false)
    this.retryRequests()
  }

  async poll(timeoutMs: number): Promise<PartitionBatch[]> {
    if (this.polling) throw createKafkaError('fatal', 'A reader allows one poll at a time.')
    this.polling = true
    try {
      const checkFetchable = (): true | typeof PENDING =>
        this.cursors.values().some((cursor) => this.isFetchable(cursor)) || PENDING
      const hasData = await this.request<boolean>('reader.poll', checkFetchable, timeoutMs, () => false)
      // Cursors advance only here, so that neither a lost response nor a concurrent seek can skip or repeat a record.
      return hasData ? [...this.cursors.values()].filter(this.isFetchable, this).map(this.fetch, this) : []
    } catch (error) {
      if (this.closed) return []
      throw error
    } finally {
      this.polling = false
    }
  }

  override close(): Promise<void> {
    this.closed = true
    return super.close()
  }

  private setPaused(partitions: readonly TopicPartition[], paused: boolean): void {
    for (const topicPartition of partitions) {
      const cursor = this.cursors.get(partitionKey(topicPartition))
      if (cursor) cursor.paused = paused
    }
  }

  private isFetchable({ topic, partition, position, reported, paused, outOfRange }: Cursor): boolean {
    const log = this.broker.topics.get(topic)?.logs[partition]
    if (!log || paused || outOfRange) return false
    return !reported || position < log.lastStableOffset || position > log.endOffset
  }

  private fetch(cursor: Cursor): PartitionBatch {
    const { topic, partition } = cursor
    const log = this.broker.getLog(cursor)
    cursor.reported = true
    if (cursor.position < log.startOffset || cursor.position > log.endOffset) {
      cursor.outOfRange = true
      return { topic, partition, records: [], position: cursor.position, lag: undefined, outOfRange: true }
    }
    const { records, position } = log.read(cursor.position, this.broker.settings.maxPollRecords)
    cursor.position = position
    return { topic, partition, records, position, lag: Math.max(0, log.lastStableOffset - position) }
  }
}
