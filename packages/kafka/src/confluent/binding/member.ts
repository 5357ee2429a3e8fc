import type { CommittedOffset, TopicPartition } from '../../ports/ports.ts'
import type { Connection } from '../connection.ts'
import type { MemberClient, MemberHandler, Metadata, PartitionResult } from '../driver.ts'
import { CODES, createClosedError, getErrorCode } from '../errors.ts'
import { callBinding, fetchMetadata } from './client.ts'
import { type Consumer, ConsumerQueue } from './consumer-queue.ts'

/** A group member on the JavaScript binding, which cannot read the group metadata. */
export class BindingMember implements MemberClient {
  private queue!: ConsumerQueue
  private handler: MemberHandler | undefined
  private onCommitResult: ((error: unknown) => void) | undefined
  private isDisconnecting = false

  static async open(connection: Connection): Promise<MemberClient> {
    const member = new BindingMember()
    member.queue = await ConsumerQueue.open(connection, {
      rebalance_cb: (event: unknown, partitions: TopicPartition[]) =>
        member.handler?.onRebalance(getErrorCode(event) === CODES.ERR__ASSIGN_PARTITIONS, partitions),
      offset_commit_cb: (error: unknown) => member.onCommitResult?.(error),
    })
    return member
  }

  /** The binding crashes if offsets are sent with a disconnected consumer (1.11.1, src/producer.cc). */
  requireConsumer(): Consumer {
    if (this.isDisconnecting) throw createClosedError()
    return this.queue.consumer
  }

  start(handler: MemberHandler): void {
    this.handler = handler
    const afterRead = (error: unknown): void => void (error && handler.onError(error))
    this.queue.start({ beforeRead: () => true, getReadSize: () => 1, afterRead })
  }

  poll(): void {
    this.queue.wake()
  }

  subscribe(topics: readonly string[]): void {
    if (topics.length === 0) this.queue.consumer.unsubscribe()
    else this.queue.consumer.subscribe([...topics])
  }

  acknowledgeRebalance(isAssignment: boolean): void {
    const { consumer } = this.queue
    try {
      if (isAssignment) consumer.incrementalAssign([])
      else consumer.incrementalUnassign([])
    } catch (error) {
      // A disconnecting consumer accepts only `unassign()` (1.11.1, src/kafka-consumer.cc).
      if (!this.isDisconnecting) throw error
      consumer.unassign()
    }
  }

  isAssignmentLost(): boolean {
    // The binding dereferences a null pointer after a disconnect (1.11.1, src/kafka-consumer.cc).
    return !this.isDisconnecting && this.queue.consumer.assignmentLost()
  }

  hasRebalanceProtocol(): boolean {
    return this.queue.consumer.rebalanceProtocol() !== 'NONE'
  }

  fetchMetadata(topic: string | undefined, timeoutMs: number): Promise<Metadata> {
    return fetchMetadata(this.queue.consumer, topic, timeoutMs)
  }

  async fetchCommitted(partitions: readonly TopicPartition[], timeoutMs: number): Promise<PartitionResult[]> {
    const results = await callBinding<unknown[]>((done) =>
      this.queue.consumer.committed([...partitions], timeoutMs, done),
    )
    return results.map((result, index) => {
      const partition = { ...partitions[index]!, offset: -1 }
      if (!(result instanceof Error)) return { ...partition, ...(result as CommittedOffset) }
      // A partition's error has a message but no code (1.11.1, src/common.cc).
      const code = /authoriz/i.test(result.message) ? CODES.ERR_TOPIC_AUTHORIZATION_FAILED : CODES.ERR_UNKNOWN
      return { ...partition, error: Object.assign(result, { code }) }
    })
  }

  /**
   * Only the commit event has the broker's result, and it has an error only if all partitions failed (1.11.1,
   * src/callbacks.cc). Errors apply to whole topics, so each topic is committed separately.
   */
  async commit(offsets: readonly CommittedOffset[]): Promise<void> {
    const offsetsByTopic = Map.groupBy(offsets, ({ topic }) => topic)
    const results: unknown[] = []
    await new Promise<void>((resolve) => {
      this.onCommitResult = (error) => {
        if (results.push(error) === offsetsByTopic.size) resolve()
      }
      for (const topicOffsets of offsetsByTopic.values()) {
        try {
          this.queue.consumer.commit(topicOffsets)
        } catch (error) {
          this.onCommitResult(error)
        }
      }
    })
    const failure = results.find(Boolean)
    if (failure) throw failure
  }

  disconnect(): Promise<void> {
    this.isDisconnecting = true
    return this.queue.disconnect()
  }
}
