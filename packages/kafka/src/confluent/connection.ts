import { setTimeout as delay } from 'node:timers/promises'
import type { Logger } from '#common'
import { type ErrorPlace, getErrorMessage } from '#common'
import type { ClientSettings } from '../ports/connection-config.ts'
import { KafkaError } from '../ports/kafka-error.ts'
import type { ClientOptions } from '../ports/ports.ts'
import { hasUsableBroker } from './broker-list.ts'
import { ClientLog, type LogEvent, parseSecurityError } from './client-log.ts'
import type { Driver } from './driver.ts'
import {
  CODES,
  createClosedError,
  createTimeoutError,
  getErrorCode,
  isTransient,
  translateClientError,
} from './errors.ts'
import { guardExit } from './exit-guard.ts'
import { maskSecrets } from './settings.ts'
import { runBlocking } from './thread-pool.ts'
import type { ClientToken, TokenSource } from './tokens.ts'
import { settlesWithin } from './waiting.ts'

/** The client's statistics, as JSON. */
export interface StatisticsEvent {
  readonly message: string
}

/** The client options, plus the driver, and the token source if `oauthBearerProvider` is set. */
export interface ConnectionOptions extends ClientOptions {
  readonly driver: Driver
  readonly tokens?: TokenSource | undefined
}

const FIRST_ATTEMPT_MS = 1000
const RETRY_DELAY_MS = 25
const MAX_CLOSE_WAIT_MS = 5000

/** Wraps a client's calls with timeouts, retries, logging, and a close that is safe and bounded in time. */
export class Connection {
  readonly settings: ClientSettings
  readonly driver: Driver
  private readonly options: ConnectionOptions
  readonly logger: Logger
  readonly requestTimeoutMs: number
  private readonly log: ClientLog
  readonly pendingCalls: Set<Promise<unknown>> = new Set()
  private readonly closeController = new AbortController()
  private closing: Promise<void> | undefined
  private hasBrokerAddress = true

  constructor(settings: ClientSettings, options: ConnectionOptions) {
    this.settings = settings
    this.options = options
    this.driver = options.driver
    this.log = new ClientLog(settings)
    this.logger = options.logger
    this.requestTimeoutMs = options.requestTimeoutMs
  }

  get isClosed(): boolean {
    return this.closing !== undefined
  }

  /**
   * Whether the client has no broker addresses and must be replaced. While a whole cluster stops or starts, its
   * metadata can list topics and no brokers. The client then discards every address, and may never bootstrap again.
   */
  get hasNoBrokers(): boolean {
    return !this.hasBrokerAddress
  }

  /** Whether a connection has failed within the last request timeout. */
  get hasLostBroker(): boolean {
    return this.log.getLastError(this.requestTimeoutMs) !== undefined
  }

  /** Aborts when the connection is closed, or has failed to open. */
  get closeSignal(): AbortSignal {
    return this.closeController.signal
  }

  /** Whether the application has an `oauthBearerProvider`. */
  get usesTokens(): boolean {
    return this.options.tokens !== undefined
  }

  /** Handles a client's token refresh request. */
  supplyToken(deliver: (token: ClientToken) => unknown): void {
    this.options.tokens?.supply(deliver, this.options, this.closeController.signal)
  }

  /** Forwards a client log event to the logger. */
  readonly onLog = (event: LogEvent): void => {
    const { text, isWarning } = this.log.parseEvent(event)
    this.logger[isWarning && !this.isClosed ? 'warn' : 'debug']({ facility: event.fac }, text)
  }

  /** Updates `hasNoBrokers`, a state that only the client's statistics report. */
  readonly onStatistics = ({ message }: StatisticsEvent): void => {
    if (this.hasNoBrokers || hasUsableBroker(message)) return
    this.hasBrokerAddress = false
    if (this.isClosed) return
    const fields = { clientId: this.settings['client.id'] }
    this.logger.warn(fields, 'The cluster listed no brokers, so a Kafka client has lost their addresses; replacing it')
  }

  /** Resets `hasNoBrokers` after the client has been replaced. */
  onNewClient(): void {
    this.hasBrokerAddress = true
  }

  /** Converts a client error to a `KafkaError`. `action` completes "Could not …". */
  toKafkaError(cause: unknown, action: string, location?: ErrorPlace): KafkaError {
    const lastError = this.log.getLastError()
    const securityError = getErrorCode(cause) === CODES.ERR__AUTHENTICATION ? this.getSecurityError(cause) : undefined
    return (
      securityError ??
      translateClientError(cause, action, location, lastError ? `The client last reported: ${lastError}` : '')
    )
  }

  /** Retries the first request until it succeeds. Fails immediately on an authentication or TLS error. */
  async open<T>(attempt: (timeoutMs: number) => Promise<T>): Promise<T> {
    const isRetriable = (error: unknown): boolean =>
      isTransient(error) && !this.isClosed && !this.getSecurityError(error)
    try {
      await this.options.tokens?.waitForToken(this.options)
      return await this.retry(attempt, isRetriable)
    } catch (cause) {
      this.closeController.abort()
      throw this.getSecurityError(cause) ?? this.createOpenError(cause)
    }
  }

  /** Runs one blocking call. The client is not destroyed while the call is pending. */
  call<T>(start: () => Promise<T>): Promise<T> {
    const result = runBlocking(() => (this.isClosed ? Promise.reject(createClosedError()) : start()))
    const removeCall = (): void => void this.pendingCalls.delete(result)
    this.pendingCalls.add(result)
    result.then(removeCall, removeCall)
    return result
  }

  /**
   * Retries `attempt` until `requestTimeoutMs`. The first attempts are short, since a call cannot be cancelled, and
   * both `close` and other clients may be waiting for its thread.
   */
  async retry<T>(
    attempt: (timeoutMs: number) => Promise<T>,
    isRetriable: (error: unknown) => boolean = isTransient,
    getMaxAttemptMs: () => number = () => Number.POSITIVE_INFINITY,
  ): Promise<T> {
    let remainingMs = this.requestTimeoutMs
    let attemptMs = FIRST_ATTEMPT_MS
    for (;;) {
      const timeoutMs = Math.ceil(Math.min(attemptMs, getMaxAttemptMs(), remainingMs))
      const startedAt = performance.now()
      try {
        return await attempt(timeoutMs)
      } catch (error) {
        // Time spent waiting for a thread or for a blocked event loop does not count towards the timeout.
        const elapsedMs = Math.min(performance.now() - startedAt, timeoutMs)
        remainingMs -= elapsedMs + RETRY_DELAY_MS
        if (remainingMs < RETRY_DELAY_MS || !isRetriable(error)) throw error
        if (elapsedMs > timeoutMs / 2) attemptMs = 2 * timeoutMs
      }
      await delay(RETRY_DELAY_MS)
    }
  }

  /** Rejects after `timeoutMs`, for calls whose client timeout is missing or too long. `work` is not cancelled. */
  async waitWithTimeout<T>(work: Promise<T>, timeoutMs = this.requestTimeoutMs): Promise<T> {
    if (await settlesWithin(work, timeoutMs)) return work
    throw createTimeoutError()
  }

  /**
   * Rejects new calls, waits for pending ones, and disconnects. If the brokers do not respond, it resolves after
   * `waitMs`, and the disconnect completes when they respond or the client's own timeouts expire.
   */
  close(disconnect: () => Promise<unknown> | void, waitMs = MAX_CLOSE_WAIT_MS): Promise<void> {
    this.closeController.abort()
    this.closing ??= this.shutDown(disconnect, waitMs)
    return this.closing
  }

  private async shutDown(disconnect: () => Promise<unknown> | void, waitMs: number): Promise<void> {
    // Adding offsets to a transaction may block until a broker is available, and a concurrent disconnect deadlocks.
    const finished = Promise.allSettled(this.pendingCalls)
      .then(disconnect)
      .catch((error) => this.logger.warn({}, `The Kafka client did not close cleanly: ${getErrorMessage(error)}`))
    if (await settlesWithin(finished, Math.min(this.requestTimeoutMs, waitMs))) return
    guardExit(this.driver, finished)
    this.logger.warn(
      { clientId: this.settings['client.id'] },
      'A closed Kafka client still waits for the brokers, and keeps the process alive; process.exit() ends it',
    )
  }

  private getSecurityError(cause: unknown): KafkaError | undefined {
    const { tokens } = this.options
    const credentials = tokens && 'the token that oauthBearerProvider gives'
    return tokens?.hasRecentlyExpired
      ? undefined
      : parseSecurityError(this.log.getLastError() ?? '', cause, credentials)
  }

  private createOpenError(cause: unknown): KafkaError {
    if (cause instanceof KafkaError) return cause
    const code = getErrorCode(cause)
    if (code === CODES.ERR__STATE || code === CODES.ERR_UNKNOWN || Number.isNaN(code)) {
      // An invalid combination of settings, or an unreadable file. The client may truncate `message`, but not `stack`.
      const stackTop = (cause as Error).stack?.split('\n')[0]?.replace(/^Error:? ?/, '')
      const reason = maskSecrets(stackTop || getErrorMessage(cause), this.settings)
      return new KafkaError('KAFKA_FAILED', 'fatal', `The Kafka client rejected its settings: ${reason}`)
    }
    if (!isTransient(cause)) return this.toKafkaError(cause, 'connect')
    const summary = `No broker at ${this.settings['bootstrap.servers']} answered within ${this.requestTimeoutMs} ms.`
    const lastError = this.log.getLastError()
    const reported = lastError ? ` The client reported: ${lastError}` : ''
    const hint = `Check bootstrapServers and "security.protocol".${reported}`
    return new KafkaError('KAFKA_UNAVAILABLE', 'retriable', `${summary} ${hint}`, { cause })
  }
}
