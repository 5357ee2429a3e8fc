import type { Serializer, StreamPartitioner } from '#common'
import {
  ConfigError,
  checkConfig,
  getRedactedMessage,
  partitionForKey,
  RecordHeaders,
  StreamsError,
  sleep,
} from '#common'
import type { Admin, ConnectionConfig, ResolvedConnection, SendFailure, Writer } from '#kafka'
import { ClientSet, openPorts, resolveConnection } from '#kafka'
import type { StreamsConfig } from './api/config.ts'
import { STREAMS_RULES } from './config/streams.ts'
import { HeaderChanges } from './task/header-changes.ts'
import { checkPartitions } from './task/nodes/partitions.ts'

/** The settings that a producer uses. It accepts an application's whole config, and ignores the other keys. */
export type ProducerConfig = ConnectionConfig & Partial<Pick<StreamsConfig, 'applicationId' | 'serdes' | 'partitioner'>>

/** The optional parts of a record. */
export interface SendOptions {
  /** In milliseconds since 1970. Default: now. */
  readonly timestamp?: number | undefined
  readonly headers?: RecordHeaders | undefined
}

/** Sends records to one topic. */
export interface TopicProducer<K, V> {
  /**
   * Queues a record, and resolves when the queue has room for the next. `Producer.flush` confirms the delivery.
   * A null `value` is a tombstone.
   *
   * @throws StreamsError with the record's number if it cannot be serialized or is too large. The producer stays usable.
   * @throws DeliveryError if an earlier record was not delivered.
   */
  send(key: K | null, value: V | null, options?: SendOptions): Promise<void>
}

/** A serialized record. Partition -1 lets the writer choose. */
export interface EncodedRecord {
  readonly partitions: readonly number[]
  readonly key: Uint8Array | null
  readonly value: Uint8Array | null
  readonly timestamp: number
  readonly headers: RecordHeaders
}

/** Reports the queued records that the brokers did not acknowledge. One that timed out may have been written. */
export class DeliveryError extends StreamsError {
  // Private, so that a logger does not print the records' contents.
  readonly #failures: readonly SendFailure[]

  constructor(failures: readonly SendFailure[]) {
    const { topic, partition, error } = failures[0]!
    const subject = failures.length === 1 ? '1 record was' : `${failures.length} records were`
    super('PRODUCTION_FAILED', `${subject} not delivered: ${error.message}`, { topic, partition, cause: error })
    this.#failures = failures
  }

  /** Returns the topic, partition, serialized key and value, and error of each failed record. */
  getFailures(): readonly SendFailure[] {
    return this.#failures
  }
}

const RESOLVED = Promise.resolve()

/** The context of a topic's key or value serializer. */
class FieldEncoder extends HeaderChanges {
  readonly topic: string
  readonly isKey: boolean
  headers: RecordHeaders = RecordHeaders.empty
  private readonly serializer: Serializer<any>

  constructor(serializer: Serializer<any>, topic: string, isKey: boolean) {
    super()
    this.serializer = serializer
    this.topic = topic
    this.isKey = isKey
  }

  encode(data: unknown, headers: RecordHeaders): Uint8Array | null {
    this.clearChanges()
    this.headers = headers
    return data === null || data === undefined ? null : this.serializer.serialize(data, this)
  }
}

/** The writer that a producer's topics share. A failed delivery is permanent, so that no caller can miss it. */
class SharedWriter {
  readonly writer: Writer
  failure: unknown
  isClosed = false
  private lastFlush = RESOLVED

  constructor(writer: Writer) {
    this.writer = writer
  }

  /** Flushes run one at a time, because the writer reports each failure to only one of them. */
  flush(): Promise<void> {
    const flush = this.lastFlush.then(async () => {
      if (this.failure) throw this.failure
      const failures: SendFailure[] = []
      await this.writer.flush((failure) => failures.push(failure) > 0)
      if (failures.length > 0) throw new DeliveryError(failures)
    })
    this.lastFlush = flush.catch((error) => {
      this.failure ??= error
    })
    return flush
  }
}

/** Implements `TopicProducer`. `millrace produce` encodes all records before it sends the first. */
export class TopicSender<K, V> implements TopicProducer<K, V> {
  partitionCount: number
  private recordCount = 0
  private readonly shared: SharedWriter
  private readonly keyEncoder: FieldEncoder
  private readonly valueEncoder: FieldEncoder
  private readonly settings: Pick<ResolvedConnection, 'clock'> & { partitioner: StreamPartitioner | undefined }

  constructor(
    shared: SharedWriter,
    [keyEncoder, valueEncoder]: readonly [FieldEncoder, FieldEncoder],
    partitionCount: number,
    settings: TopicSender<K, V>['settings'],
  ) {
    this.shared = shared
    this.keyEncoder = keyEncoder
    this.valueEncoder = valueEncoder
    this.partitionCount = partitionCount
    this.settings = settings
  }

  get topic(): string {
    return this.keyEncoder.topic
  }

  send(key: K | null, value: V | null, options?: SendOptions): Promise<void> {
    this.recordCount++
    try {
      return this.sendEncoded(this.encode(key, value, options))
    } catch (cause) {
      const message = `Cannot send record number ${this.recordCount}: ${getRedactedMessage(cause)}`
      return Promise.reject(new StreamsError('PRODUCTION_FAILED', message, { topic: this.topic, cause }))
    }
  }

  /** Serializes, partitions and validates a record. */
  encode(key: K | null, value: V | null, options?: SendOptions): EncodedRecord {
    const timestamp = options?.timestamp ?? Math.floor(this.settings.clock.now())
    const givenHeaders = options?.headers ?? RecordHeaders.empty
    if (!Number.isSafeInteger(timestamp) || timestamp < 0)
      throw new StreamsError('INVALID_TIMESTAMP', 'The timestamp must be an integer, in milliseconds since 1970.')
    if (!(givenHeaders instanceof RecordHeaders))
      throw new StreamsError('PRODUCTION_FAILED', 'The headers must be RecordHeaders. Use RecordHeaders.from().')
    if (value === undefined)
      throw new StreamsError('PRODUCTION_FAILED', 'The value is undefined. Pass null for a tombstone.')
    const keyBytes = this.keyEncoder.encode(key, givenHeaders)
    const valueBytes = this.valueEncoder.encode(value, givenHeaders)
    const headers = this.valueEncoder.applyChanges(this.keyEncoder.applyChanges(givenHeaders))
    this.shared.writer.check?.(this.topic, keyBytes, valueBytes, timestamp, headers)
    const selected = this.settings.partitioner?.(this.topic, key ?? null, value, this.partitionCount)
    const partitions =
      selected === undefined || selected === null
        ? [keyBytes === null ? -1 : partitionForKey(keyBytes, this.partitionCount)]
        : checkPartitions(selected, this.topic, this.partitionCount)
    return { partitions, key: keyBytes, value: valueBytes, timestamp, headers }
  }

  sendEncoded({ partitions, key, value, timestamp, headers }: EncodedRecord): Promise<void> {
    const { writer, failure } = this.shared
    if (this.shared.isClosed) return Promise.reject(new StreamsError('ILLEGAL_STATE', 'The producer is closed.'))
    if (failure || writer.hasFailures()) return this.shared.flush()
    for (const partition of partitions) writer.send(this.topic, partition, key, value, timestamp, headers)
    return writer.hasRoom() ? RESOLVED : writer.waitForRoom()
  }
}

/**
 * An idempotent producer with an application's connection settings, serdes and partitioner, which by default is Java's.
 *
 * @example
 * ```ts
 * import { Producer } from 'millrace'
 * import { Serdes } from 'millrace/serdes'
 *
 * await using producer = await Producer.connect({ bootstrapServers: 'localhost:9092' })
 * const payments = await producer.openTopic('payments', Serdes.string, Serdes.long)
 * await payments.send('alice', 1250)
 * ```
 */
export class Producer {
  readonly #config: ProducerConfig
  readonly #connection: ResolvedConnection
  readonly #clients: ClientSet
  readonly #admin: Admin
  readonly #shared: SharedWriter
  readonly #senders: TopicSender<any, any>[] = []
  readonly #closeController = new AbortController()
  #closing: Promise<void> | undefined

  private constructor(
    config: ProducerConfig,
    connection: ResolvedConnection,
    clients: ClientSet,
    admin: Admin,
    writer: Writer,
  ) {
    this.#config = config
    this.#connection = connection
    this.#clients = clients
    this.#admin = admin
    this.#shared = new SharedWriter(writer)
    // It rejects only when the producer closes.
    this.#refreshPartitionCounts().catch(() => {})
  }

  /**
   * Connects to the brokers.
   *
   * @throws ConfigError if `config` is invalid, and KafkaError if no broker responds within `requestTimeoutMs`.
   */
  static async connect(config: ProducerConfig): Promise<Producer> {
    const applicationId = config?.applicationId ?? 'millrace'
    checkConfig({ ...config, applicationId }, STREAMS_RULES)
    const connection = resolveConnection(config, applicationId)
    const clients = new ClientSet(await openPorts(config), connection, applicationId)
    try {
      const [admin, writer] = await Promise.all([clients.openAdmin('producer'), clients.openWriter('producer')])
      return new Producer(config, connection, clients, admin, writer)
    } catch (error) {
      await clients.closeAll(() => {})
      throw error
    }
  }

  /**
   * Looks up the partitions of `topic`, and registers its schemas. An omitted serializer comes from the config's `serdes`.
   *
   * @throws ConfigError if a serializer is missing, and StreamsError if `topic` does not exist.
   */
  async openTopic<K = unknown, V = unknown>(
    topic: string,
    keySerializer?: Serializer<K>,
    valueSerializer?: Serializer<V>,
  ): Promise<TopicProducer<K, V>> {
    const { serdes, partitioner } = this.#config
    const partitionCount = (await this.#admin.describeTopics([topic])).get(topic)?.partitionCount
    if (partitionCount === undefined)
      throw new StreamsError('MISSING_TOPIC', `The topic "${topic}" does not exist. Create it first.`, { topic })
    const createEncoder = async (field: 'key' | 'value', given?: Serializer<any>): Promise<FieldEncoder> => {
      const serializer = given ?? serdes?.forTopic(topic)[field]
      if (typeof serializer?.serialize !== 'function') {
        const message = `The topic "${topic}" has no ${field} serializer. Pass one, or bind it in the config's serdes.`
        throw new ConfigError('MISSING_SERDE', message)
      }
      await serializer.prepare?.({ topic, isKey: field === 'key', signal: this.#closeController.signal })
      return new FieldEncoder(serializer, topic, field === 'key')
    }
    const encoders = [await createEncoder('key', keySerializer), await createEncoder('value', valueSerializer)] as const
    const { clock } = this.#connection
    const sender = new TopicSender<K, V>(this.#shared, encoders, partitionCount, { clock, partitioner })
    this.#senders.push(sender)
    return sender
  }

  /**
   * Resolves when the brokers have acknowledged every queued record.
   *
   * @throws DeliveryError if a record has failed. Every later call then throws it too, so connect a new producer.
   */
  flush(): Promise<void> {
    return this.#shared.flush()
  }

  /** Flushes, and disconnects even if that throws. No `send` may follow the call. */
  close(): Promise<void> {
    this.#closing ??= this.#flushAndDisconnect()
    return this.#closing
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  async #flushAndDisconnect(): Promise<void> {
    this.#shared.isClosed = true
    try {
      await this.flush()
    } finally {
      this.#closeController.abort()
      await this.#clients.closeAll((err) => this.#connection.logger.warn({ err }, 'Could not close a client'))
    }
  }

  async #refreshPartitionCounts(): Promise<never> {
    const { clock, metadataRefreshMs, logger } = this.#connection
    for (;;) {
      await sleep(clock, metadataRefreshMs, this.#closeController.signal)
      try {
        const topics = await this.#admin.describeTopics([...new Set(this.#senders.map(({ topic }) => topic))])
        for (const sender of this.#senders)
          sender.partitionCount = topics.get(sender.topic)?.partitionCount ?? sender.partitionCount
      } catch (err) {
        if (!this.#shared.isClosed) logger.warn({ err }, 'Could not refresh the partition counts')
      }
    }
  }
}
