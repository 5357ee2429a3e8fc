import { closeSync } from 'node:fs'
import { Socket } from 'node:net'
import { promisify } from 'node:util'
import type { Connection } from '../connection.ts'
import type { Metadata } from '../driver.ts'
import { CODES, createClosedError } from '../errors.ts'
import { runBlocking } from '../thread-pool.ts'
import type { ClientToken } from '../tokens.ts'
import type { NativeFunction } from './functions.ts'
import { createErrorBuffer, decodeCString, type Librdkafka } from './librdkafka.ts'
import { readMetadata } from './structs.ts'

/** The values of `rd_kafka_event_type_t`, other than the results of admin requests. */
export const EVENT = {
  deliveryReport: 0x1,
  log: 0x4,
  error: 0x8,
  rebalance: 0x10,
  offsetCommit: 0x20,
  statistics: 0x40,
  tokenRefresh: 0x100,
} as const

const CLIENT_TYPES = { producer: 0, consumer: 1 } as const
const SEVERITY_DEBUG = 7

/** Copies what it needs of an event, and returns the action to run after the event has been freed. */
export type EventDecoder = (event: number, type: number) => (() => void) | undefined

/** The type of a client, and the `EVENT` flags that it needs besides logs, errors and statistics. */
export interface ClientSpec {
  readonly type: keyof typeof CLIENT_TYPES
  readonly events?: number
  /** Overrides the connection's settings. */
  readonly settings?: Readonly<Record<string, string | boolean>>
}

/**
 * Owns one `rd_kafka_t`, its queues and its topic handles. Every getter of an address throws after `destroy`, and
 * `destroy` waits for the calls on pool threads, so no caller can use freed memory. librdkafka never calls JavaScript:
 * it writes to a pipe when a queue stops being empty.
 */
export class NativeClient {
  readonly library: Librdkafka
  /** Decodes the events of the main queue that are specific to the client's type. */
  decodeEvent: EventDecoder | undefined
  /** Called when a queue has stopped being empty, after the main queue has been served. */
  onSignal: (() => void) | undefined
  onStatistics: ((json: string) => void) | undefined
  private readonly connection: Connection
  private handle: number
  /** The main queue, and for a consumer the consumer queue. */
  private readonly queues: number[]
  private readonly topics = new Map<string, number>()
  private readonly pendingCalls = new Set<Promise<unknown>>()
  private readonly pipe: { readonly reading: Socket; readonly writingFd: number }
  private destruction: Promise<void> | undefined

  private constructor(library: Librdkafka, connection: Connection, handle: number, spec: ClientSpec, pipe: number[]) {
    const { c } = library
    this.library = library
    this.connection = connection
    this.handle = handle
    const onread = { buffer: Buffer.alloc(64), callback: () => this.handleSignal() }
    const reading = new Socket({ fd: pipe[0], readable: true, writable: false, onread } as object)
    this.pipe = { reading, writingFd: pipe[1]! }
    this.queues = spec.type === 'consumer' ? [c.mainQueue(handle), c.consumerQueue(handle)] : [c.mainQueue(handle)]
    c.logToQueue(handle, this.mainQueue)
    for (const queue of this.queues) c.queueSignal(queue, this.pipe.writingFd, '1', 1)
    // Events that were queued before the signal was enabled do not write to the pipe.
    this.serveEvents()
  }

  /** Creates a client without waiting for a broker. It blocks a pool thread. */
  static async create(library: Librdkafka, connection: Connection, spec: ClientSpec): Promise<NativeClient> {
    const { c } = library
    const settings = { ...connection.settings, ...spec.settings }
    const pipe = library.openPipe()
    const errorBuffer = createErrorBuffer()
    const conf: number = c.confNew()
    const isValid = Object.entries({ ...settings, 'log.queue': true }).every(
      ([name, value]) => c.confSet(conf, name, String(value), errorBuffer, errorBuffer.length) === 0,
    )
    c.confSetEvents(conf, EVENT.log | EVENT.error | EVENT.statistics | (spec.events ?? 0))
    // On the main queue, the client would delegate the refresh of its built-in unsecured token to the application.
    const makesTokens = /^(true|t|1)$/i.test(String(settings['enable.sasl.oauthbearer.unsecure.jwt']))
    if (makesTokens) c.confSaslQueue(conf, 1)
    const handle: number = isValid
      ? await promisify(c.create.async)(CLIENT_TYPES[spec.type], conf, errorBuffer, errorBuffer.length)
      : 0
    if (handle === 0) {
      c.confDestroy(conf)
      for (const fd of pipe) closeSync(fd)
      throw new Error(decodeCString(errorBuffer))
    }
    // It fails only if the mechanism is another, which needs no token.
    const saslError: number = makesTokens ? c.saslInBackground(handle) : 0
    if (saslError !== 0) c.errorDestroy(saslError)
    return new NativeClient(library, connection, handle, spec, pipe)
  }

  /** Creates a client for each retry, until a broker responds. */
  static open(library: Librdkafka, connection: Connection, spec: ClientSpec): Promise<NativeClient> {
    return connection.open((timeoutMs) =>
      runBlocking(async () => {
        const client = await NativeClient.create(library, connection, spec)
        try {
          await client.fetchMetadata(undefined, timeoutMs)
          return client
        } catch (error) {
          await client.destroy()
          throw error
        }
      }),
    )
  }

  get isDestroyed(): boolean {
    return this.handle === 0
  }

  get address(): number {
    if (this.handle === 0) throw createClosedError()
    return this.handle
  }

  get mainQueue(): number {
    return this.address && this.queues[0]!
  }

  get consumerQueue(): number {
    return this.address && this.queues[1]!
  }

  /** Returns a topic's `rd_kafka_topic_t`, which is valid until `destroy`. */
  getTopic(name: string): number {
    const { address } = this
    return this.topics.get(name) ?? this.topics.getOrInsert(name, this.createTopic(address, name))
  }

  /** Calls `nativeFunction` on a pool thread, with the client as its first argument. */
  callAsync(nativeFunction: NativeFunction, ...parameters: unknown[]): Promise<number> {
    return this.deferDestroy(() => promisify(nativeFunction.async)(this.address, ...parameters))
  }

  /** Fetches the metadata of the brokers and of `topicName`, or of all topics. It blocks a pool thread. */
  fetchMetadata(topicName: string | undefined, timeoutMs: number, allTopics = false): Promise<Metadata> {
    const { library } = this
    const { c } = library
    return this.deferDestroy(async () => {
      // The handle is not cached, because the client refreshes the metadata of every topic that has one.
      using topic = library.own(topicName === undefined ? 0 : this.createTopic(this.address, topicName), c.topicDestroy)
      const result = [0]
      library.checkCode(await this.callAsync(c.metadata, Number(allTopics), topic.address, result, timeoutMs))
      using metadata = library.own(result[0]!, c.metadataDestroy)
      return readMetadata(library, metadata.address)
    })
  }

  /** Empties the main queue. */
  serveEvents(): void {
    if (!this.isDestroyed) this.serveQueue(this.mainQueue, this.decodeMainEvent)
  }

  /** Empties one of the client's queues. An action may destroy the client. */
  serveQueue(queue: number, decode: EventDecoder): void {
    const { c } = this.library
    while (!this.isDestroyed) {
      const event: number = c.nextEvent(queue, 0)
      if (event === 0) return
      let action: (() => void) | undefined
      try {
        action = decode(event, c.eventType(event))
      } finally {
        c.eventDestroy(event)
      }
      action?.()
    }
  }

  /** Closes and frees the client. It blocks a pool thread. `flags` are those of `rd_kafka_destroy_flags`. */
  destroy(flags = 0): Promise<void> {
    this.destruction ??= this.release(flags)
    return this.destruction
  }

  private async release(flags: number): Promise<void> {
    const { c } = this.library
    // A pending flush ends only when its delivery reports are served, so the client stays usable until then.
    while (this.pendingCalls.size > 0) await Promise.allSettled(this.pendingCalls)
    // The remaining events may contain the cause of a connection failure.
    this.serveEvents()
    const { handle } = this
    this.handle = 0
    for (const queue of this.queues) {
      c.queueSignal(queue, -1, null, 0)
      c.queueDestroy(queue)
    }
    for (const topic of this.topics.values()) c.topicDestroy(topic)
    this.pipe.reading.destroy()
    closeSync(this.pipe.writingFd)
    await promisify(c.destroy.async)(handle, flags)
  }

  private async deferDestroy<T>(start: () => Promise<T>): Promise<T> {
    if (this.destruction) throw createClosedError()
    const call = start()
    this.pendingCalls.add(call)
    try {
      return await call
    } finally {
      this.pendingCalls.delete(call)
    }
  }

  private createTopic(address: number, name: string): number {
    const topic: number = this.library.c.topicNew(address, name, 0)
    if (topic === 0) throw this.library.createError(CODES.ERR_TOPIC_EXCEPTION)
    return topic
  }

  private handleSignal(): void {
    this.serveEvents()
    if (!this.isDestroyed) this.onSignal?.()
  }

  private readonly decodeMainEvent: EventDecoder = (event, type) => {
    const { connection } = this
    const { c } = this.library
    if (type === EVENT.log) {
      const [fac, message, severity] = [[''], [''], [0]]
      c.eventLog(event, fac, message, severity)
      return () => connection.onLog({ severity: severity[0]!, fac: fac[0]!, message: message[0]! })
    }
    if (type === EVENT.error) {
      // Each call reports its own errors, and connection failures are already logged.
      const message: string = c.eventErrorText(event)
      return () => connection.onLog({ severity: SEVERITY_DEBUG, fac: 'ERROR', message })
    }
    if (type === EVENT.tokenRefresh) return () => connection.supplyToken((token) => this.setToken(token))
    if (type !== EVENT.statistics) return this.decodeEvent?.(event, type)
    const json: string = c.eventStatistics(event)
    return () => {
      connection.onStatistics({ message: json })
      if (!connection.isClosed) this.onStatistics?.(json)
    }
  }

  private setToken({ tokenValue, lifetime, principal, extensions }: ClientToken): void {
    const { address } = this
    const { c } = this.library
    const pairs = Object.entries(extensions).flat()
    const errorBuffer = createErrorBuffer()
    const code = c.setToken(
      address,
      tokenValue,
      lifetime,
      principal,
      pairs,
      pairs.length,
      errorBuffer,
      errorBuffer.length,
    )
    // The client requests another token only after it has been notified of the failure. Its own text may quote the token.
    if (code !== 0) c.setTokenFailure(address, 'The token had expired when the client received it.')
  }
}
