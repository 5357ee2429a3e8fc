import type { RecordHeaders } from '#common'
import { abortable } from '#common'
import type { Writer } from '#kafka'
import { isKafkaError, retryRequest, type SendFailure } from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'
import { escapeHeaders, escapeTimestamp } from '../../task/escape.ts'
import { logDrop, onAsyncRejection } from '../../task/failures.ts'
import type { TaskOutput } from '../../task/options.ts'
import type { TopicCatalog } from '../kafka/topic-catalog.ts'

/** The dependencies of an `Output`. */
export interface OutputOptions {
  readonly config: ResolvedConfig
  readonly catalog: TopicCatalog
  readonly signal: AbortSignal
  readonly openWriter: () => Promise<Writer>
  /** Called after each failed attempt to open a writer. */
  readonly onRetry: () => void
}

/** Wraps the writer that all tasks of an instance share, and replaces it after a failure. */
export class Output implements TaskOutput {
  private currentWriter: Writer
  private readonly options: OutputOptions
  private droppedCount = 0

  constructor(currentWriter: Writer, options: OutputOptions) {
    this.currentWriter = currentWriter
    this.options = options
  }

  get writer(): Writer {
    return this.currentWriter
  }

  /** The number of records that a broker rejected and the production error handler skipped. */
  get rejectedRecordCount(): number {
    return this.droppedCount
  }

  partitionCount(topic: string): number | Promise<number> {
    return this.options.catalog.getPartitionCount(topic)
  }

  hasRoom(): boolean {
    return this.currentWriter.hasRoom()
  }

  send(
    topic: string,
    partition: number,
    key: Uint8Array | null,
    value: Uint8Array | null,
    timestamp: number,
    headers: RecordHeaders,
    isInternalTopic: boolean,
  ): void {
    if (isInternalTopic)
      this.currentWriter.send(
        topic,
        partition,
        key,
        value,
        escapeTimestamp(timestamp),
        escapeHeaders(timestamp, headers),
      )
    else this.currentWriter.send(topic, partition, key, value, timestamp, headers)
  }

  /** Whether a send has failed since the last flush. */
  hasFailures(): boolean {
    return this.currentWriter.hasFailures()
  }

  /** Whether the writer supports `check`. */
  get canCheck(): boolean {
    return this.currentWriter.check !== undefined
  }

  /** Throws if `send` would reject the record synchronously. */
  check(...[topic, , key, value, timestamp, headers, isInternalTopic]: Parameters<Output['send']>): void {
    if (isInternalTopic)
      this.currentWriter.check?.(topic, key, value, escapeTimestamp(timestamp), escapeHeaders(timestamp, headers))
    else this.currentWriter.check?.(topic, key, value, timestamp, headers)
  }

  /** Waits until all sends are acknowledged. Rejects on any failure for which `tolerate` does not return true. */
  flush(tolerate?: (failure: SendFailure) => boolean): Promise<void> {
    return abortable(this.currentWriter.flush(tolerate), this.options.signal)
  }

  /** Like `flush`, but the production error handler may skip a sink's record that the broker rejected. */
  async flushOutput(): Promise<void> {
    const { config, catalog, signal } = this.options
    const rejected: SendFailure[] = []
    const isSkippable = ({ topic, error }: SendFailure): boolean =>
      error.kind === 'record' && topic !== config.userConfig.deadLetterTopic && !catalog.isInternal(topic)
    await abortable(
      this.currentWriter.flush((failure) => isSkippable(failure) && rejected.push(failure) > 0),
      signal,
    )
    for (const failure of rejected) {
      if (!onAsyncRejection({ config, output: this }, failure)) throw failure.error
      logDrop(config.logger, ++this.droppedCount, { topic: failure.topic, reason: 'production' }, failure.error)
    }
    if (rejected.length > 0) await this.flush()
  }

  /** Returns the non-retriable send error that made the transaction abortable, if any. An abort would discard it. */
  async takeRejection(): Promise<Error | undefined> {
    let rejection: Error | undefined
    const recordRejection = ({ error }: SendFailure): true => {
      if (isKafkaError(error, 'record', 'fatal')) rejection ??= error
      return true
    }
    await abortable(this.currentWriter.flush(recordRejection), this.options.signal).catch(() =>
      this.options.signal.throwIfAborted(),
    )
    return rejection
  }

  async replaceWriter(): Promise<void> {
    const { config, signal, openWriter } = this.options
    await abortable(this.currentWriter.close(), signal)
    const mayRetry = (): boolean => {
      this.options.onRetry()
      return true
    }
    const policy = {
      clock: config.clock,
      logger: config.logger,
      signal,
      mayRetry,
      kinds: ['retriable', 'fenced'] as const,
    }
    this.currentWriter = await retryRequest('open a producer', policy, openWriter)
    config.logger.info({}, 'Replaced the producer')
  }
}
