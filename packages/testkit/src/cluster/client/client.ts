import type { Timer } from '#common'
import type { ClientOptions } from '#kafka'
import { KafkaError } from '#kafka'
import type { Broker } from '../broker/broker.ts'
import { createKafkaError } from '../errors.ts'
import type { PortOperation } from '../faults.ts'
import type { Link } from './link.ts'

/** Returned by a request handler to be retried after the next state change. */
export const PENDING = Symbol('not yet')

interface Request {
  retry(): void
  fail(error: unknown): void
}

/** The base class of the four clients. Requests go through the link, time out, and fail if the instance crashes. */
export abstract class Client<Options extends ClientOptions = ClientOptions> {
  protected readonly link: Link
  protected readonly options: Options
  protected readonly broker: Broker
  /** Set once the client is closed or has crashed. */
  protected terminalError: KafkaError | undefined
  private readonly requests = new Set<Request>()

  constructor(link: Link, options: Options) {
    this.link = link
    this.options = options
    this.broker = link.broker
  }

  /** Resolves when the broker has responded. */
  async open(operation: PortOperation): Promise<this> {
    if (this.link.state === 'crashed') throw createCrashError()
    this.broker.deadlines.retain()
    this.broker.listeners.add(this.retryRequests)
    this.link.listeners.add(this.handleLinkChange)
    try {
      await this.request(operation, () => this.onConnected())
      return this
    } catch (error) {
      await this.close()
      throw error
    }
  }

  async close(): Promise<void> {
    this.terminate(new KafkaError('KAFKA_FAILED', 'fatal', 'The Kafka client is closed.'))
  }

  /** Runs on the broker when the client opens. */
  protected onConnected(): void {}

  /** Called when the link is isolated or reconnected, and before the client stops after a crash. */
  protected onLinkChanged(): void {}

  /** Called once, when the client is closed or has crashed. */
  protected onStopped(): void {}

  /** Retries all pending requests. */
  protected readonly retryRequests = (): void => {
    for (const request of this.requests) request.retry()
  }

  /**
   * Runs `handle` on the broker after the link's latency. An isolated link delays the request or its response until it
   * reconnects or `timeoutMs` elapses. On timeout, resolves with the result of `onTimeout`, or rejects without one.
   */
  protected request<T>(
    operation: PortOperation,
    handle: () => T | typeof PENDING,
    timeoutMs: number = this.options.requestTimeoutMs,
    onTimeout?: () => T,
  ): Promise<T> {
    if (this.terminalError) return Promise.reject(this.terminalError)
    return new Promise<T>((resolve, reject) => {
      const step = this.createRequestStep(operation, handle)
      let latencyTimer: Timer | undefined
      let wasAttempted = false
      let hasTimedOut = false
      const finish = (): void => {
        latencyTimer?.cancel()
        timeout.cancel()
        this.requests.delete(request)
      }
      const attemptRequest = (): void => {
        latencyTimer = undefined
        wasAttempted = true
        try {
          let result = step()
          if (result === PENDING && !hasTimedOut) return
          if (result === PENDING && !onTimeout) throw createKafkaError('retriable', `${operation} timed out.`)
          if (result === PENDING) result = onTimeout!()
          finish()
          resolve(result)
        } catch (error) {
          request.fail(error)
        }
      }
      const request: Request = {
        retry: () => {
          latencyTimer ??= this.link.scheduleAfterLatency(attemptRequest)
        },
        fail: (error) => {
          finish()
          reject(error)
        },
      }
      // A request is always attempted once, so that a busy process does not time out on a healthy link.
      const timeout = this.broker.clock.setTimer(() => {
        hasTimedOut = true
        if (wasAttempted && !latencyTimer) attemptRequest()
      }, timeoutMs)
      this.requests.add(request)
      request.retry()
    })
  }

  /** Returns a function that advances the request as far as the link and the broker allow. */
  private createRequestStep<T>(operation: PortOperation, handle: () => T | typeof PENDING): () => T | typeof PENDING {
    let started = false
    let result: T | typeof PENDING = PENDING
    const throwInjectedFault = (when: 'before' | 'after'): void => {
      const error = this.link.applyFaults(operation, when)
      if (error) throw error
    }
    return () => {
      if (this.link.isUp && !started) {
        started = true
        throwInjectedFault('before')
      }
      if (this.link.isUp && result === PENDING) {
        result = handle()
        if (result !== PENDING) throwInjectedFault('after')
      }
      return this.link.isUp ? result : PENDING
    }
  }

  private readonly handleLinkChange = (): void => {
    this.onLinkChanged()
    if (this.link.state === 'crashed') this.terminate(createCrashError())
    else this.retryRequests()
  }

  private terminate(reason: KafkaError): void {
    if (this.terminalError) return
    this.terminalError = reason
    this.broker.listeners.delete(this.retryRequests)
    this.link.listeners.delete(this.handleLinkChange)
    for (const request of this.requests) request.fail(reason)
    this.onStopped()
    this.broker.deadlines.release()
  }
}

function createCrashError(): KafkaError {
  return createKafkaError('fatal', 'The test crashed this instance.')
}
