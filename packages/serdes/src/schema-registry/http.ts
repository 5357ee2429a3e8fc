import http from 'node:http'
import https from 'node:https'
import { setTimeout as delay } from 'node:timers/promises'
import { abortable, computeBackoffMs, getErrorMessage, MillraceError } from '#common'
import { type ClientSettings, checkHeader, type SchemaRegistryAuth } from './client-options.ts'
import { SchemaRegistryError } from './schema-registry.ts'

const CONTENT_TYPE = 'application/vnd.schemaregistry.v1+json'
const MAX_RESPONSE_BYTES = 16 * 2 ** 20
const MAX_RETRY_AFTER_MS = 300_000

export interface RegistryResponse {
  readonly status: number
  /** The parsed body, or undefined if it is not JSON. */
  readonly body: any
  /** The request, for messages. It holds no credentials. */
  readonly request: string
  readonly retryAfterMs: number
}

/** A retriable failure, with the delay from the `Retry-After` header. */
interface Outage {
  readonly reason: string
  readonly retryAfterMs?: number
}

/** `Retry-After` holds seconds or a date. */
function parseRetryAfterMs(header = ''): number {
  const waitMs = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now()
  return waitMs > 0 ? Math.min(waitMs, MAX_RETRY_AFTER_MS) : 0
}

async function createAuthorizationHeader(auth: SchemaRegistryAuth): Promise<string> {
  if (!('token' in auth)) return `Basic ${Buffer.from(`${auth.username}:${auth.password}`).toString('base64')}`
  const value = `Bearer ${typeof auth.token === 'function' ? await auth.token() : auth.token}`
  checkHeader('authorization', value)
  return value
}

async function readJson(response: http.IncomingMessage, request: string): Promise<unknown> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of response) {
    size += chunk.length
    if (size > MAX_RESPONSE_BYTES) {
      throw new SchemaRegistryError('SCHEMA_REGISTRY_REFUSED', `The response to ${request} is larger than 16 MiB.`)
    }
    chunks.push(chunk)
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString())
  } catch {
    return undefined
  }
}

/** Retries requests until a registry responds. Redirects are not followed, so credentials reach no other host. */
export class RegistryHttp {
  private readonly settings: ClientSettings
  private urlIndex = 0
  /** Indexed by URL. It delays every request to that URL, because a rate limit applies to all of them. */
  private readonly throttledUntilMs: number[] = []

  constructor(settings: ClientSettings) {
    this.settings = settings
  }

  /** Retries until a registry responds or `signal` aborts. Sends a POST if `body` is defined, otherwise a GET. */
  async request(path: string, body: string | undefined, signal: AbortSignal): Promise<RegistryResponse> {
    const { urls, initialBackoffMs, maxBackoffMs } = this.settings
    for (let attempt = 1; ; attempt++) {
      const index = this.urlIndex
      const throttleMs = (this.throttledUntilMs[index] ?? 0) - performance.now()
      if (throttleMs > 0) await delay(Math.ceil(throttleMs), undefined, { signal })
      const outcome = await this.attemptRequest(urls[index]!, path, body, signal)
      if (!('reason' in outcome)) return outcome
      if (outcome.retryAfterMs) this.throttledUntilMs[index] = performance.now() + outcome.retryAfterMs
      this.urlIndex = (index + 1) % urls.length
      this.logOutage(urls[index]!, outcome.reason, attempt)
      if (attempt % urls.length !== 0) continue
      const backoffMs = computeBackoffMs(attempt / urls.length, initialBackoffMs, maxBackoffMs)
      await delay(backoffMs * (0.5 + Math.random() / 2), undefined, { signal })
    }
  }

  private async attemptRequest(
    url: URL,
    path: string,
    body: string | undefined,
    signal: AbortSignal,
  ): Promise<RegistryResponse | Outage> {
    signal.throwIfAborted()
    const abortController = new AbortController()
    const abortAttempt = (): void => abortController.abort()
    const timer = setTimeout(abortAttempt, this.settings.requestTimeoutMs)
    signal.addEventListener('abort', abortAttempt)
    try {
      const response = await abortable(this.send(url, path, body, abortController.signal), abortController.signal)
      const { status, retryAfterMs } = response
      return status >= 500 || status === 408 || status === 429 ? { reason: `status ${status}`, retryAfterMs } : response
    } catch (error) {
      signal.throwIfAborted()
      if (error instanceof MillraceError) throw error
      if (abortController.signal.aborted) return { reason: `no response within ${this.settings.requestTimeoutMs} ms` }
      return { reason: getErrorMessage(error) || String((error as NodeJS.ErrnoException).code) }
    } finally {
      clearTimeout(timer)
      signal.removeEventListener('abort', abortAttempt)
    }
  }

  private async send(
    url: URL,
    endpoint: string,
    body: string | undefined,
    signal: AbortSignal,
  ): Promise<RegistryResponse> {
    const { auth, tls } = this.settings
    const method = body === undefined ? 'GET' : 'POST'
    const path = url.pathname.replace(/\/+$/, '') + endpoint
    const headers = {
      accept: `${CONTENT_TYPE}, application/json`,
      'content-type': CONTENT_TYPE,
      ...this.settings.headers,
      ...(auth && { authorization: await createAuthorizationHeader(auth) }),
    }
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const transport = url.protocol === 'https:' ? https : http
      transport
        .request(url, { ...tls, method, path, headers, signal }, resolve)
        .on('error', reject)
        .end(body)
    })
    const request = `${method} ${url.origin}${path}`
    const retryAfterMs = parseRetryAfterMs(response.headers['retry-after'])
    return { status: response.statusCode!, body: await readJson(response, request), request, retryAfterMs }
  }

  private logOutage({ origin }: URL, reason: string, attempt: number): void {
    const message = `Schema Registry at ${origin} is unavailable (${reason}). Waiting for it; no record is skipped.`
    if (this.settings.logger) this.settings.logger.warn({ registry: origin, attempt }, message)
    else if (attempt === 1) process.emitWarning(message, { code: 'SCHEMA_REGISTRY_UNAVAILABLE' })
  }
}
