import { sleep } from '#common'
import type { Admin, Fetcher, PartitionOffset, RawRecord, TopicPartition } from '#kafka'
import { isKafkaError, PartitionCursor, retryRequest } from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'

/** The dependencies of a `CompactedTopicReader`. */
export interface CompactedTopicDependencies {
  readonly config: ResolvedConfig
  readonly admin: Admin
  readonly fetcher: Fetcher
  readonly signal: AbortSignal
  /** Called before records are fetched. It throws if the fetch would be denied, which would stop the shared `fetcher`. */
  readonly verifyReadAccess?: (start: PartitionOffset) => Promise<void>
}

/** Reads a small topic with one partition and with text keys and values. A missing topic has no entries. */
export class CompactedTopicReader {
  private readonly dependencies: CompactedTopicDependencies
  private readonly topic: string
  private queuedRead: Promise<ReadonlyMap<string, string>> | undefined
  private lastRead: Promise<unknown> = Promise.resolve()

  constructor(dependencies: CompactedTopicDependencies, topic: string) {
    this.dependencies = dependencies
    this.topic = topic
  }

  /** Returns each key's latest value, from a read that begins after the call. Concurrent calls share one read. */
  readEntries(): Promise<ReadonlyMap<string, string>> {
    const { config, signal } = this.dependencies
    const { clock, logger } = config
    this.queuedRead ??= this.lastRead
      .then(() => sleep(clock, 0))
      .then(() => {
        this.queuedRead = undefined
        return retryRequest(`read the topic "${this.topic}"`, { clock, logger, signal }, () => this.fetchEntries())
      })
    this.lastRead = this.queuedRead.catch(() => {})
    return this.queuedRead
  }

  private async fetchEntries(): Promise<Map<string, string>> {
    const { topic } = this
    const topics = await this.dependencies.admin.describeTopics([topic]).catch((error) => {
      // ACLs that list the application's topics individually may not include this one.
      if (isKafkaError(error, 'fatal')) return undefined
      throw error
    })
    const entries = new Map<string, string>()
    for (const { key, value } of topics?.has(topic) ? await this.readRecords({ topic, partition: 0 }) : []) {
      if (value === null) entries.delete(String(key))
      else entries.set(String(key), String(value))
    }
    return entries
  }

  /** Reads up to the last stable offset, which the first batch with a lag of 0 has reached. */
  private async readRecords(topicPartition: TopicPartition): Promise<RawRecord[]> {
    const { config, admin, fetcher, signal } = this.dependencies
    const [[start], [end]] = await Promise.all([
      admin.startOffsets([topicPartition]),
      admin.endOffsets([topicPartition], 'uncommitted'),
    ])
    const range = { ...topicPartition, start: start!, end: end! }
    if (range.start < range.end) await this.dependencies.verifyReadAccess?.({ ...topicPartition, offset: range.start })
    const batches: RawRecord[][] = []
    // A topic that is deleted during the read returns no batch, and every later recovery waits for this read.
    for await (const batch of new PartitionCursor(fetcher, [range], { signal, timeoutMs: config.requestTimeoutMs })) {
      batches.push(batch.records)
      if (batch.lag === 0) break
    }
    return batches.flat()
  }
}
