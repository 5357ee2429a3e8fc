import type { ErrorPlace, RecordHeaders } from '#common'
import type { ClientSettings } from '../../ports/connection-config.ts'
import { KafkaError, type SendFailure } from '../../ports/kafka-error.ts'
import {
  type CommittedOffset,
  type Membership,
  partitionKey,
  type Writer,
  type WriterOptions,
} from '../../ports/ports.ts'
import { Connection, type ConnectionOptions } from '../connection.ts'
import type { FailureReport, ProducerClient } from '../driver.ts'
import {
  CODES,
  createAbortableError,
  createClosedError,
  getErrorCode,
  isPurged,
  isSequenceLost,
  isTooLarge,
} from '../errors.ts'
import { runBlocking } from '../thread-pool.ts'
import { RecordValidator } from './record-validator.ts'
import { SendQueue } from './send-queue.ts'
import { Transactions } from './transactions.ts'

const DEFAULT_BATCH_BYTES = 1_000_000
const BATCH_OVERHEAD_BYTES = 100

function countByPartition(reports: readonly FailureReport[]): Map<string, number> {
  const counts = new Map<string, number>()
  for (const key of reports.map(partitionKey)) counts.set(key, (counts.get(key) ?? 0) + 1)
  return counts
}

/** The Writer port on Confluent's client. */
export class ConfluentWriter implements Writer {
  readonly writesNullHeaderValues: boolean
  private readonly connection: Connection
  private readonly producer: ProducerClient
  private readonly queue: SendQueue
  private readonly transactions: Transactions | undefined
  private readonly validator: RecordValidator

  private constructor(connection: Connection, producer: ProducerClient, isTransactional: boolean) {
    this.connection = connection
    this.producer = producer
    this.writesNullHeaderValues = producer.writesNullHeaderValues
    this.validator = new RecordValidator(connection.settings, producer.writesNullHeaderValues)
    this.queue = new SendQueue(connection, producer)
    this.transactions = isTransactional ? new Transactions(connection, producer, this.queue) : undefined
  }

  static async open(settings: ClientSettings, options: WriterOptions & ConnectionOptions): Promise<Writer> {
    const connection = new Connection(settings, options)
    const producer = await connection.driver.openProducer(connection)
    const writer = new ConfluentWriter(connection, producer, options.transaction !== undefined)
    try {
      await writer.transactions?.start()
      return writer
    } catch (error) {
      await writer.close()
      throw error
    }
  }

  send(
    topic: string,
    partition: number,
    key: Uint8Array | null,
    value: Uint8Array | null,
    timestamp: number,
    headers: RecordHeaders,
  ): void {
    if (this.connection.isClosed) throw createClosedError()
    const bytes = this.validator.validate(topic, partition, key, value, timestamp, headers)
    try {
      this.queue.add(topic, partition, key, value, timestamp, headers, bytes)
    } catch (error) {
      throw this.toSendError(error, { topic, partition })
    }
  }

  check(
    topic: string,
    key: Uint8Array | null,
    value: Uint8Array | null,
    timestamp: number,
    headers: RecordHeaders,
  ): void {
    this.validator.validate(topic, undefined, key, value, timestamp, headers)
  }

  hasRoom(): boolean {
    return this.queue.hasRoom()
  }

  waitForRoom(): Promise<void> {
    return this.queue.waitForRoom()
  }

  hasFailures(): boolean {
    return this.queue.hasFailures()
  }

  async flush(tolerate?: (failure: SendFailure) => boolean): Promise<void> {
    if (this.connection.isClosed) throw createClosedError()
    try {
      await this.queue.waitUntilEmpty()
    } catch (error) {
      throw this.toSendError(error, {})
    }
    const reports = await this.queue.takeFailures()
    // Records that were purged because of another failure sort last, so that the root cause is thrown.
    reports.sort((a, b) => Number(isPurged(a.cause)) - Number(isPurged(b.cause)))
    const tooLargeCounts = countByPartition(reports.filter(({ cause }) => isTooLarge(cause)))
    let firstError: KafkaError | undefined
    for (const report of reports) {
      const failure = this.toFailure(report, tooLargeCounts)
      if (tolerate?.(failure) !== true) firstError ??= failure.error
      if (firstError && !tolerate) break
    }
    if (firstError) throw firstError
  }

  async sendOffsets(offsets: readonly CommittedOffset[], member: Membership): Promise<void> {
    await this.requireTransactions().sendOffsets(offsets, member)
  }

  async commitTransaction(): Promise<void> {
    await this.requireTransactions().commit()
  }

  async abortTransaction(): Promise<void> {
    await this.requireTransactions().abort()
  }

  close(): Promise<void> {
    const disconnect = async (): Promise<void> => {
      await this.transactions?.waitUntilIdle()
      await runBlocking(() => this.producer.disconnect())
    }
    // The replacement of a blocked writer must not wait for it.
    return this.connection.close(disconnect, this.transactions?.mayBeBlocked ? 0 : undefined)
  }

  /**
   * A broker rejects a whole batch, and the client does not split it. Unless a record is known to be the only one in
   * its batch, it may be valid, and must not be reported as skippable.
   */
  private toFailure(report: FailureReport, tooLargeCounts: ReadonlyMap<string, number>): SendFailure {
    const { cause, topic, partition, key, value } = report
    const error = this.toSendError(cause, { topic, partition })
    const batchBytes = Number(this.connection.settings['batch.size'] ?? DEFAULT_BATCH_BYTES)
    const fillsBatch = (key?.length ?? 0) + (value?.length ?? 0) + BATCH_OVERHEAD_BYTES > batchBytes
    if (!isTooLarge(cause) || fillsBatch || tooLargeCounts.get(partitionKey(report)) === 1) {
      return { topic, partition, key, value, error }
    }
    const message = `A batch of records is too large for the topic. Set the producer's "batch.size" to at most the topic's "max.message.bytes".`
    const batchError = new KafkaError('RECORD_REJECTED', 'fatal', message, { topic, partition, cause })
    return { topic, partition, key, value, error: batchError }
  }

  private toSendError(cause: unknown, location: ErrorPlace): KafkaError {
    const error = this.connection.toKafkaError(cause, 'write a record', location)
    // The client is in the wrong state for a record after any failure in the transaction. An abort gives it a new epoch.
    const requiresAbort =
      error.kind === 'retriable' || getErrorCode(cause) === CODES.ERR__STATE || isSequenceLost(cause)
    return this.transactions && requiresAbort ? createAbortableError(error.message, cause) : error
  }

  private requireTransactions(): Transactions {
    if (this.transactions) return this.transactions
    throw new KafkaError('KAFKA_FAILED', 'fatal', 'This writer was opened without a transactional id.')
  }
}
