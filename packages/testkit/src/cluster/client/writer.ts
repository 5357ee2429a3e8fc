import type { RecordHeaders, Timer } from '#common'
import type { KafkaError } from '#kafka'
import {
  type CommittedOffset,
  isKafkaError,
  type Membership,
  type SendFailure,
  type Writer,
  type WriterOptions,
} from '#kafka'
import type { NewRecord } from '../broker/partition-log.ts'
import { DEFAULT_MAX_MESSAGE_BYTES, estimateRecordSize } from '../broker/topic.ts'
import type { TransactionalId } from '../broker/transactional-id.ts'
import { createKafkaError, createUnknownTopicError } from '../errors.ts'
import type { PortOperation } from '../faults.ts'
import { Client, PENDING } from './client.ts'
import { ClusterMembership } from './membership.ts'

interface QueuedRecord extends NewRecord {
  readonly topic: string
  readonly partition: number
}

const DELIVERY_TIMEOUT_MS = 120_000
const HIGH_WATER_RATIO = 0.8

/** Returns the reason for which the client rejects `record` synchronously, or undefined if it is valid. */
function getRejectionReason(record: NewRecord): string | undefined {
  if (record.timestamp === 0) return 'The Kafka client cannot write a timestamp of 0.'
  return estimateRecordSize(record) > DEFAULT_MAX_MESSAGE_BYTES
    ? `The record is too large: over ${DEFAULT_MAX_MESSAGE_BYTES} bytes.`
    : undefined
}

/** The writer port of the in-process cluster. */
export class ClusterWriter extends Client<WriterOptions> implements Writer {
  readonly writesNullHeaderValues = true
  private readonly deliveryTimeoutMs = this.options.transaction?.timeoutMs ?? DELIVERY_TIMEOUT_MS
  private coordinator: TransactionalId | undefined
  private epoch = 0
  private queue: QueuedRecord[] = []
  private failures: SendFailure[] = []
  private capacityWaiters: (() => void)[] = []
  private deliveryTimer: Timer | undefined
  private expiryTimer: Timer | undefined
  /** Set while the transaction must be aborted, or permanently once the writer is fenced. */
  private transactionError: KafkaError | undefined
  /** From the start of a commit until its outcome is known. */
  private committing = false
  /** Set if `sendOffsets` received no response, so the offsets may or may not be in the transaction. */
  private offsetsInDoubt = false

  send(
    topic: string,
    partition: number,
    key: Uint8Array | null,
    value: Uint8Array | null,
    timestamp: number,
    headers: RecordHeaders,
  ): void {
    const record = {
      topic,
      partition,
      key: key && Buffer.from(key),
      value: value && Buffer.from(value),
      timestamp,
      headers,
    }
    const error = this.link.applyFaults('writer.send', 'before', topic) ?? this.terminalError ?? this.transactionError
    if (error) throw this.recordError(error)
    if (this.committing)
      throw createKafkaError('fatal', 'Nothing can be sent until the outcome of the commit is known.')
    const reason = getRejectionReason(record)
    if (reason) throw createKafkaError('record', reason, { topic })
    if (this.queue.length >= this.broker.settings.writerQueueRecords) this.drainQueueSynchronously()
    this.queue.push(record)
    this.scheduleDelivery()
    const lateError = this.link.applyFaults('writer.send', 'after', topic)
    if (lateError) this.reject(record, lateError)
  }

  check(
    topic: string,
    key: Uint8Array | null,
    value: Uint8Array | null,
    timestamp: number,
    headers: RecordHeaders,
  ): void {
    const reason = getRejectionReason({ key: key as Buffer | null, value: value as Buffer | null, timestamp, headers })
    if (reason) throw createKafkaError('record', reason, { topic })
  }

  hasRoom(): boolean {
    return this.queue.length < this.broker.settings.writerQueueRecords * HIGH_WATER_RATIO
  }

  waitForRoom(): Promise<void> {
    return this.hasRoom() ? Promise.resolve() : new Promise((resolve) => this.capacityWaiters.push(resolve))
  }

  hasFailures(): boolean {
    return this.failures.length > 0
  }

  async flush(tolerate?: (failure: SendFailure) => boolean): Promise<void> {
    const checkDrained = (): undefined | typeof PENDING => (this.queue.length > 0 ? PENDING : undefined)
    await this.request('writer.flush', checkDrained, this.deliveryTimeoutMs, () => this.expire()).catch((error) => {
      throw this.recordError(error)
    })
    const fatalFailures = this.failures.splice(0).filter((failure) => tolerate?.(failure) !== true)
    if (fatalFailures[0]) throw fatalFailures[0].error
  }

  async sendOffsets(offsets: readonly CommittedOffset[], member: Membership): Promise<void> {
    if (offsets.length === 0) throw createKafkaError('fatal', 'A transaction without offsets would not be fenced.')
    if (!(member instanceof ClusterMembership))
      throw createKafkaError('fatal', 'The member belongs to another cluster.')
    const checkMember = member.createMemberValidator()
    this.offsetsInDoubt = true
    await this.transact('writer.sendOffsets', (coordinator) => {
      if (this.transactionError) throw this.transactionError
      coordinator.addOffsets(checkMember(), offsets)
    })
    this.offsetsInDoubt = false
  }

  async commitTransaction(): Promise<void> {
    if (this.offsetsInDoubt) this.requireAbort()
    this.committing = true
    await this.transact('writer.commitTransaction', (coordinator) => {
      if (this.queue.length > 0) return PENDING
      if (this.transactionError) throw this.transactionError
      return coordinator.end('commit')
    })
    this.committing = false
  }

  async abortTransaction(): Promise<void> {
    if (this.committing && !this.transactionError && !this.terminalError) {
      throw this.recordError(createKafkaError('fenced', 'A transaction whose commit is under way cannot be aborted.'))
    }
    this.takeQueue()
    await this.transact('writer.abortTransaction', (coordinator) => coordinator.end('abort'))
    this.failures = []
    this.transactionError = undefined
    this.offsetsInDoubt = false
    this.committing = false
  }

  protected override onConnected(): void {
    const { transaction } = this.options
    if (!transaction) return
    this.coordinator = this.broker.getTransactionalId(transaction.id)
    this.epoch = this.coordinator.initialize(transaction.timeoutMs)
  }

  protected override onLinkChanged(): void {
    if (this.queue.length > 0) this.scheduleDelivery()
  }

  protected override onStopped(): void {
    this.takeQueue()
  }

  private async transact(
    operation: PortOperation,
    handle: (coordinator: TransactionalId) => void | typeof PENDING,
  ): Promise<void> {
    const { coordinator } = this
    if (!coordinator) throw createKafkaError('fatal', 'This writer was opened without a transactional id.')
    try {
      await this.request(operation, () => {
        const rejection =
          this.transactionError?.kind === 'fenced' ? this.transactionError : coordinator.validateEpoch(this.epoch)
        if (rejection) throw rejection
        return handle(coordinator)
      })
    } catch (error) {
      throw this.recordError(error)
    }
  }

  /** Updates the writer's error state according to the kind of `error`, and returns `error`. */
  private recordError(error: unknown): unknown {
    if (isKafkaError(error, 'fenced')) this.transactionError = error
    else if (isKafkaError(error, 'abortable', 'rebalance')) this.requireAbort()
    return error
  }

  private requireAbort(): void {
    if (this.coordinator)
      this.transactionError ??= createKafkaError('abortable', 'The transaction has failed and must be aborted.')
  }

  /** Simulates blocking the thread until the queue drains or times out. */
  private drainQueueSynchronously(): void {
    this.deliver()
    if (this.queue.length > 0) this.expire()
    const error = this.terminalError ?? this.transactionError
    if (error) throw error
  }

  private scheduleDelivery(): void {
    this.deliveryTimer ??= this.link.scheduleAfterLatency(() => this.deliver())
  }

  private deliver(): void {
    const records = this.queue
    let sentCount = 0
    while (sentCount < records.length && this.link.isUp) {
      const record = records[sentCount]!
      const injected = this.link.applyFaults('writer.deliver', 'before', record.topic)
      if (!this.link.isUp) break
      sentCount++
      const error = injected ?? this.append(record) ?? this.link.applyFaults('writer.deliver', 'after', record.topic)
      if (error) this.reject(record, error)
    }
    if (sentCount > 0) this.broker.notifyListeners()
    if (this.terminalError) return
    this.deliveryTimer?.cancel()
    this.deliveryTimer = undefined
    records.splice(0, sentCount)
    if (records.length === 0) this.takeQueue()
    else this.expiryTimer ??= this.broker.clock.setTimer(() => this.expire(), this.deliveryTimeoutMs)
  }

  private append(record: QueuedRecord): KafkaError | undefined {
    const topic = this.broker.topics.get(record.topic)
    if (!topic) return createUnknownTopicError({ topic: record.topic })
    const partition = record.partition < 0 ? topic.selectRoundRobinPartition() : record.partition
    const rejection =
      this.transactionError ?? this.coordinator?.validateEpoch(this.epoch) ?? topic.validateRecord(partition, record)
    if (rejection) return rejection
    if (this.coordinator) this.coordinator.append(topic.logs[partition]!, record)
    else topic.logs[partition]!.append(record)
    return undefined
  }

  /** One failed record fails its whole transaction. */
  private reject({ topic, partition, key, value }: QueuedRecord, error: KafkaError): void {
    this.failures.push({ topic, partition, key, value, error })
    this.recordError(error)
    this.requireAbort()
  }

  private expire(): undefined {
    const message = `The record was not delivered within the delivery timeout of ${this.deliveryTimeoutMs} ms.`
    const error = createKafkaError(this.coordinator ? 'abortable' : 'retriable', message)
    for (const record of this.takeQueue()) this.reject(record, error)
    return undefined
  }

  private takeQueue(): QueuedRecord[] {
    const records = this.queue
    this.queue = []
    this.deliveryTimer?.cancel()
    this.expiryTimer?.cancel()
    this.deliveryTimer = undefined
    this.expiryTimer = undefined
    for (const resolve of this.capacityWaiters.splice(0)) resolve()
    this.retryRequests()
    return records
  }
}
