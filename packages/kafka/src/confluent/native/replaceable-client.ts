import type { Connection } from '../connection.ts'
import { createClosedError, createTimeoutError } from '../errors.ts'
import { settlesWithin } from '../waiting.ts'
import { type AdminRequest, AdminRequests } from './admin-requests.ts'
import type { ClientSpec } from './client.ts'
import type { Librdkafka } from './librdkafka.ts'

const MAX_REQUEST_TIMEOUT_MS = 3_600_000

/** A client for admin requests that is created on demand, and replaced after a failed request to a coordinator. */
export class ReplaceableClient {
  private readonly createRequests: () => Promise<AdminRequests>
  /** Undefined after a client has been discarded. The next call creates another. */
  private requests: Promise<AdminRequests> | undefined
  private pendingDestruction: Promise<unknown> | undefined
  private isDisconnected = false

  constructor(library: Librdkafka, connection: Connection, spec: ClientSpec) {
    this.createRequests = () => AdminRequests.create(library, connection, spec)
  }

  getRequests(): Promise<AdminRequests> {
    if (this.isDisconnected) return Promise.reject(createClosedError())
    this.requests ??= this.createRequests().catch((error) => {
      this.requests = undefined
      throw error
    })
    return this.requests
  }

  /** Whether `requests`, a result of `getRequests`, has not been discarded. */
  isCurrent(requests: Promise<AdminRequests>): boolean {
    return this.requests === requests
  }

  /**
   * Discards the client if the request fails, because of two faults of librdkafka 2.16.0. It keeps a cached coordinator
   * after NOT_COORDINATOR. And `rd_kafka_admin_coord_request` causes a use-after-free if the coordinator becomes
   * available after the request has timed out, so the request itself has the longest timeout.
   */
  async runOnCoordinator<T>(request: AdminRequest<T>): Promise<T> {
    const pendingRequests = this.getRequests()
    try {
      const result = (await pendingRequests).run({ ...request, timeoutMs: MAX_REQUEST_TIMEOUT_MS })
      if (!(await settlesWithin(result, request.timeoutMs))) throw createTimeoutError()
      return await result
    } catch (error) {
      if (this.isCurrent(pendingRequests)) this.discard()
      throw error
    }
  }

  async disconnect(): Promise<void> {
    this.isDisconnected = true
    this.discard()
    await this.pendingDestruction
  }

  private discard(): void {
    const destruction = this.requests?.then((requests) => requests.destroy())
    this.requests = undefined
    this.pendingDestruction = Promise.allSettled([this.pendingDestruction, destruction]).then(() => {})
  }
}
