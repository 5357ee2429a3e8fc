import { setImmediate as nextTurn } from 'node:timers/promises'
import client from '@confluentinc/kafka-javascript'
import { RecordHeaders } from '#common'
import type { CommittedOffset, TopicPartition } from '../../ports/ports.ts'
import type { Connection } from '../connection.ts'
import type { FailureReport, GroupMetadata, MemberClient, Metadata, ProducerClient } from '../driver.ts'
import { CODES, createForeignMemberError, getErrorCode } from '../errors.ts'
import { callBinding, connectClient, fetchMetadata, getBindingSettings } from './client.ts'
import { type ClientHeader, toClientBytes, toClientHeaders } from './headers.ts'
import { BindingMember } from './member.ts'

/** The binding treats a timeout of 0 as "default", and truncates this value to 0 (1.11.1, lib/client.js). */
const ZERO_TIMEOUT_MS = 0.5

/** A producer on the JavaScript binding. */
export class BindingProducer implements ProducerClient {
  /** For a null value, the binding throws and still sends the record without the header (1.11.1, src/producer.cc). */
  readonly writesNullHeaderValues = false
  private readonly producer: InstanceType<typeof client.Producer>
  private reportCount = 0
  /** The conversion of the last record's headers is cached. All tombstones of a commit share their headers. */
  private lastHeaders = RecordHeaders.empty
  private lastClientHeaders: ClientHeader[] | undefined

  private constructor(producer: InstanceType<typeof client.Producer>) {
    this.producer = producer
    // The client frees a record's queue slot only when polled, so polling must continue while `send` blocks.
    producer.setPollInBackground(true)
  }

  static async open(connection: Connection): Promise<ProducerClient> {
    const settings = { ...getBindingSettings(connection), dr_msg_cb: true }
    return new BindingProducer(await connectClient(connection, () => new client.Producer({ ...settings })))
  }

  onFailure(listener: (report: FailureReport) => void): void {
    this.producer.on('delivery-report', (cause, { topic, partition, key, value }) => {
      this.reportCount++
      listener({ cause, topic, partition, key: (key as Buffer) ?? null, value: value ?? null })
    })
  }

  produce(
    topic: string,
    partition: number,
    key: Uint8Array | null,
    value: Uint8Array | null,
    timestamp: number,
    headers: RecordHeaders,
  ): boolean {
    if (headers !== this.lastHeaders) this.lastClientHeaders = toClientHeaders(headers)
    this.lastHeaders = headers
    try {
      const { producer, lastClientHeaders } = this
      producer.produce(
        topic,
        partition,
        toClientBytes(value),
        toClientBytes(key),
        timestamp,
        undefined,
        lastClientHeaders,
      )
      return true
    } catch (error) {
      if (getErrorCode(error) === CODES.ERR__QUEUE_FULL) return false
      throw error
    }
  }

  flush(timeoutMs: number): Promise<void> {
    return callBinding((done) => this.producer.flush(timeoutMs, done))
  }

  /**
   * A flush can end before its reports reach JavaScript, which gets up to a hundred in each event loop iteration
   * (1.11.1, src/callbacks.cc). So a full iteration without reports proves that none is pending.
   */
  async waitForFailureReports(): Promise<void> {
    let previousReportCount: number
    do {
      previousReportCount = this.reportCount
      await nextTurn()
      await nextTurn()
    } while (previousReportCount !== this.reportCount)
  }

  fetchMetadata(topic: string | undefined, timeoutMs: number): Promise<Metadata> {
    return fetchMetadata(this.producer, topic, timeoutMs)
  }

  sendExpiredRequest({ topic, partition }: TopicPartition): Promise<unknown> {
    return new Promise((resolve) => this.producer.queryWatermarkOffsets(topic, partition, ZERO_TIMEOUT_MS, resolve))
  }

  initTransactions(timeoutMs: number): Promise<void> {
    return callBinding((done) => this.producer.initTransactions(timeoutMs, done))
  }

  beginTransaction(): Promise<void> {
    return callBinding((done) => this.producer.beginTransaction(done))
  }

  async sendOffsets(
    offsets: readonly CommittedOffset[],
    member: MemberClient,
    _metadata: GroupMetadata | undefined,
    timeoutMs: number,
  ): Promise<void> {
    if (!(member instanceof BindingMember)) throw createForeignMemberError()
    const consumer = member.requireConsumer()
    await callBinding((done) => this.producer.sendOffsetsToTransaction([...offsets], consumer, timeoutMs, done))
  }

  commitTransaction(timeoutMs: number): Promise<void> {
    return callBinding((done) => this.producer.commitTransaction(timeoutMs, done))
  }

  abortTransaction(timeoutMs: number): Promise<void> {
    return callBinding((done) => this.producer.abortTransaction(timeoutMs, done))
  }

  async disconnect(): Promise<void> {
    await callBinding<unknown>((done) => this.producer.disconnect(0, done))
  }
}
