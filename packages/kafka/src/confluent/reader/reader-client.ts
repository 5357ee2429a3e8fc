import { getErrorMessage } from '#common'
import type { ClientSettings } from '../../ports/connection-config.ts'
import { Connection, type ConnectionOptions } from '../connection.ts'
import { FetchSize } from './fetch-size.ts'
import type { Source, SourceHandler } from './source.ts'

const RETRY_AFTER_MS = 30_000

/** Receives the events of a `ReaderClient`. */
export interface ClientHandler extends SourceHandler {
  /** Returns whether any partition has lag. */
  isBehind(): boolean
  /** Called after `source` has been replaced by one with an empty assignment. */
  onReplaced(): void
}

/** The arguments for creating a client. */
export interface ClientSpec {
  readonly settings: ClientSettings
  readonly options: ConnectionOptions
}

interface ConnectAttempt {
  readonly connection: Connection
  readonly opening: Promise<Source>
  readonly fetchBytes: number
}

function connect({ options }: ClientSpec, size: FetchSize): ConnectAttempt {
  const connection = new Connection(size.getSettings(), options)
  return { connection, opening: options.driver.openSource(connection), fetchBytes: size.targetBytes }
}

function disconnect({ connection, opening }: ConnectAttempt): Promise<void> {
  return connection.close(async () => (await opening.catch(() => undefined))?.disconnect())
}

/** A reader's Kafka client. It is replaced when it has no brokers, or to change its immutable fetch size. */
export class ReaderClient {
  private readonly clientSpec: ClientSpec
  private readonly size: FetchSize
  private current: ConnectAttempt
  source: Source
  private handler!: ClientHandler
  private next: ConnectAttempt | undefined
  private retryAt = 0
  private readonly pendingCloses = new Set<Promise<void>>()

  private constructor(clientSpec: ClientSpec, size: FetchSize, current: ConnectAttempt, source: Source) {
    this.clientSpec = clientSpec
    this.size = size
    this.current = current
    this.source = source
  }

  static async open(clientSpec: ClientSpec): Promise<ReaderClient> {
    const size = new FetchSize(clientSpec.settings)
    const first = connect(clientSpec, size)
    return new ReaderClient(clientSpec, size, first, await first.opening)
  }

  get connection(): Connection {
    return this.current.connection
  }

  /** Whether fetching must wait for a replacement client with a smaller fetch size. */
  get isShrinking(): boolean {
    return this.next !== undefined && this.next.fetchBytes < this.current.fetchBytes
  }

  start(handler: ClientHandler): void {
    this.handler = handler
    const { source } = this
    // A source that was replaced may still finish a read.
    source.start({
      beforeRead: () => source === this.source && handler.beforeRead(),
      getKnownLag: () => handler.getKnownLag(),
      afterRead: (read) => source === this.source && handler.afterRead(read),
      onStatistics: (json) => {
        if (source === this.source) handler.onStatistics(json)
        this.size.onStatistics(json, handler.isBehind())
        this.replaceIfNeeded()
      },
    })
  }

  /** Must be called before `topic` is assigned. */
  registerTopic(topic: string): void {
    this.size.onTopic(topic)
    this.replaceIfNeeded()
  }

  async close(): Promise<void> {
    this.cancelReplacement()
    this.closeAttempt(this.current)
    await Promise.all(this.pendingCloses)
  }

  private replaceIfNeeded(): void {
    const { targetBytes } = this.size
    if (this.connection.isClosed || targetBytes === this.next?.fetchBytes) return
    this.cancelReplacement()
    const mayResize = targetBytes !== this.current.fetchBytes && performance.now() >= this.retryAt
    if (!mayResize && !this.connection.hasNoBrokers) return
    const next = connect(this.clientSpec, this.size)
    this.next = next
    next.opening.then(
      (source) => this.next === next && this.switchTo(next, source),
      (error) => this.next === next && this.onReplacementFailed(error),
    )
  }

  private switchTo(next: ConnectAttempt, source: Source): void {
    this.closeAttempt(this.current)
    this.current = next
    this.next = undefined
    this.source = source
    this.size.onNewClient()
    this.connection.logger.debug({ fetchBytes: next.fetchBytes }, "Replaced a reader's client")
    this.handler.onReplaced()
    this.start(this.handler)
  }

  private onReplacementFailed(error: unknown): void {
    this.cancelReplacement()
    this.retryAt = performance.now() + RETRY_AFTER_MS
    this.connection.logger.warn({ cause: getErrorMessage(error) }, "Could not replace a reader's client")
    this.source.advance()
  }

  private cancelReplacement(): void {
    if (this.next) this.closeAttempt(this.next)
    this.next = undefined
  }

  private closeAttempt(attempt: ConnectAttempt): void {
    const closing: Promise<void> = disconnect(attempt).then(() => void this.pendingCloses.delete(closing))
    this.pendingCloses.add(closing)
  }
}
