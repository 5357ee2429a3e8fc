import type { RecordHeaders } from '#common'
import type { CommittedOffset, TopicPartition } from '../../ports/ports.ts'
import type { FailureReport, GroupMetadata, MemberClient, Metadata, ProducerClient } from '../driver.ts'
import { CODES, createForeignMemberError } from '../errors.ts'
import { EVENT, type NativeClient } from './client.ts'
import type { Librdkafka } from './librdkafka.ts'
import { ProduceParameters } from './produce-parameters.ts'
import { createPartitionList, readFailureReport } from './structs.ts'

/** A producer on librdkafka's C API. Its client must have `EVENT.deliveryReport` enabled. */
export class NativeProducer implements ProducerClient {
  readonly writesNullHeaderValues = true
  private readonly client: NativeClient
  private readonly library: Librdkafka
  private readonly parameters: ProduceParameters
  private lastTopicName: string | undefined
  private lastTopic = 0

  constructor(client: NativeClient) {
    this.client = client
    this.library = client.library
    this.parameters = new ProduceParameters(client.library)
  }

  onFailure(listener: (report: FailureReport) => void): void {
    const { library } = this
    const { c } = library
    this.client.decodeEvent = (event, type) => {
      if (type !== EVENT.deliveryReport) return undefined
      const reports: FailureReport[] = []
      for (let message = c.eventNextMessage(event); message !== 0; message = c.eventNextMessage(event)) {
        reports.push(readFailureReport(library, message))
      }
      return () => {
        for (const report of reports) listener(report)
      }
    }
  }

  produce(
    topic: string,
    partition: number,
    key: Uint8Array | null,
    value: Uint8Array | null,
    timestamp: number,
    headers: RecordHeaders,
    bytes: number,
  ): boolean {
    const { client, library, parameters } = this
    if (topic !== this.lastTopicName) {
      this.lastTopic = client.getTopic(topic)
      this.lastTopicName = topic
    }
    const count = parameters.setRecord(this.lastTopic, partition, key, value, timestamp, headers, bytes)
    const error: number = library.c.produce(client.address, parameters.address, count)
    if (error === 0) return true
    if (library.c.errorCode(error) !== CODES.ERR__QUEUE_FULL) library.checkError(error)
    library.c.errorDestroy(error)
    // A failed record keeps its queue slot until its report is served, and the caller may be blocking the event loop.
    client.serveEvents()
    return false
  }

  async flush(timeoutMs: number): Promise<void> {
    this.library.checkCode(await this.client.callAsync(this.library.c.flush, timeoutMs))
  }

  flushSync(timeoutMs: number): void {
    this.library.c.flush(this.client.address, timeoutMs)
  }

  /** A flush ends only after the reports have been served. */
  async waitForFailureReports(): Promise<void> {}

  fetchMetadata(topic: string | undefined, timeoutMs: number): Promise<Metadata> {
    return this.client.fetchMetadata(topic, timeoutMs)
  }

  sendExpiredRequest({ topic, partition }: TopicPartition): Promise<unknown> {
    return this.client.callAsync(this.library.c.queryWatermarks, topic, partition, [0], [0], 0).catch(() => {})
  }

  async initTransactions(timeoutMs: number): Promise<void> {
    this.library.checkError(await this.client.callAsync(this.library.c.initTransactions, timeoutMs))
  }

  async beginTransaction(): Promise<void> {
    this.library.checkError(await this.client.callAsync(this.library.c.beginTransaction))
  }

  async sendOffsets(
    offsets: readonly CommittedOffset[],
    _member: MemberClient,
    metadata: GroupMetadata | undefined,
    timeoutMs: number,
  ): Promise<void> {
    if (!metadata) throw createForeignMemberError()
    const { library } = this
    const { c } = library
    const { groupId, generationId, memberId, instanceId } = metadata
    using group = library.own(c.groupMetadataNew(groupId, generationId, memberId, instanceId), c.groupMetadataDestroy)
    using list = createPartitionList(library, offsets)
    library.checkError(await this.client.callAsync(c.sendOffsets, list.address, group.address, timeoutMs))
  }

  async commitTransaction(timeoutMs: number): Promise<void> {
    this.library.checkError(await this.client.callAsync(this.library.c.commitTransaction, timeoutMs))
  }

  async abortTransaction(timeoutMs: number): Promise<void> {
    this.library.checkError(await this.client.callAsync(this.library.c.abortTransaction, timeoutMs))
  }

  disconnect(): Promise<void> {
    return this.client.destroy()
  }
}
