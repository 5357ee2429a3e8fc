import client from '@confluentinc/kafka-javascript'
import type { PartitionOffset, TopicPartition } from '../../ports/ports.ts'
import type { Connection } from '../connection.ts'
import { runBlocking } from '../thread-pool.ts'
import { callBinding, connectClient, getBindingSettings } from './client.ts'

/** The client's consumer, with the methods that its declarations lack. */
export type Consumer = InstanceType<typeof client.KafkaConsumer> & {
  assignmentLost(): boolean
  incrementalAssign(starts: PartitionOffset[]): void
  incrementalUnassign(partitions: TopicPartition[]): void
  rebalanceProtocol(): string
}

/** Controls a queue's reads and receives their results. */
export interface QueueHandler {
  /** Called when no read is in progress. Returns whether to continue reading. */
  beforeRead(): boolean
  /** Returns the maximum message count of the next read. */
  getReadSize(): number
  /** A read yields an error or messages, not both. */
  afterRead(error: unknown, messages: unknown[]): void
}

/**
 * Reads a consumer's queue without ever waiting in a pool thread: the client signals when the queue stops being
 * empty, and it is then read until it is empty again. Callbacks such as rebalances are also served by these reads.
 */
export class ConsumerQueue {
  readonly consumer: Consumer
  private pendingRead: Promise<void> | undefined
  private mayHaveMore = true
  private handler: QueueHandler | undefined

  private constructor(consumer: Consumer) {
    this.consumer = consumer
    consumer.setDefaultConsumeTimeout(0)
  }

  /** Connects a consumer with the connection's settings and these callbacks of the client. */
  static async open(connection: Connection, callbacks: object = {}): Promise<ConsumerQueue> {
    let queue: ConsumerQueue | undefined
    const settings = { ...getBindingSettings(connection), ...callbacks, queue_non_empty_cb: () => queue?.wake() }
    const consumer = await connectClient(connection, () => new client.KafkaConsumer(settings as object) as Consumer)
    queue = new ConsumerQueue(consumer)
    return queue
  }

  /** Whether everything that the client has fetched has been read. */
  get isDrained(): boolean {
    return !this.mayHaveMore && !this.pendingRead
  }

  start(handler: QueueHandler): void {
    this.handler = handler
    this.advance()
  }

  /** Schedules at least one more read, which starts once `beforeRead` returns true. */
  wake(): void {
    this.mayHaveMore = true
    this.advance()
  }

  /** Calls `beforeRead` again, and starts a read if it returns true. */
  advance(): void {
    const { handler } = this
    if (this.pendingRead || !handler?.beforeRead() || !this.mayHaveMore) return
    this.mayHaveMore = false
    this.pendingRead = new Promise((resolve) => {
      this.consumer.consume(handler.getReadSize(), (error, messages = []) => {
        resolve()
        // An error ends a read early, unreported if it follows a record (1.11.1, src/workers.cc).
        // Only an empty read proves an empty queue.
        if (error || messages.length > 0) this.mayHaveMore = true
        this.handler?.afterRead(error, messages)
        this.pendingRead = undefined
        this.advance()
      })
    })
  }

  async disconnect(): Promise<void> {
    this.handler = undefined
    await this.pendingRead
    await runBlocking(() => callBinding<unknown>((done) => this.consumer.disconnect(done)))
  }
}
