import { setTimeout as delay } from 'node:timers/promises'
import { abortable, ConfigError, computeBackoffMs, getRedactedMessage } from '#common'
import type { BrokerConfig, ClientSettings, OAuthBearerProvider, OAuthBearerToken } from '../ports/connection-config.ts'
import { KafkaError } from '../ports/kafka-error.ts'
import type { ClientOptions } from '../ports/ports.ts'

/** librdkafka requests a token when 20% of the lifetime remains, and must then receive a new one. */
const RENEWAL_REMAINING_FRACTION = 0.25
const MAX_BACKOFF_MS = 5000
/** How long after a period without a valid token an authentication error may be due to the expired token. */
const EXPIRY_GRACE_MS = 120_000

// The characters that RFC 7628 allows.
const TOKEN = /^[\w.~+/-]+=*$/
const EXTENSION_NAME = /^(?!auth$)[a-zA-Z]+$/
const EXTENSION_VALUE = /^[ -~\t\r\n]*$/

/** A token in the binding's format. */
export interface ClientToken {
  readonly tokenValue: string
  /** When it expires, in milliseconds since 1970. */
  readonly lifetime: number
  readonly principal: string
  readonly extensions: Readonly<Record<string, string>>
}

/** The default settings of every client when `oauthBearerProvider` is set. */
export const TOKEN_DEFAULTS: ClientSettings = { 'security.protocol': 'sasl_ssl', 'sasl.mechanism': 'OAUTHBEARER' }

/** Throws if a client would ignore `oauthBearerProvider`, or uses OAUTHBEARER without a token source. */
export function checkTokenSettings(config: BrokerConfig): void {
  for (const userSettings of [config.consumer, config.producer, config.admin]) {
    const settings = { ...(config.oauthBearerProvider && TOKEN_DEFAULTS), ...config.client, ...userSettings }
    const matchesSetting = (name: string, pattern: RegExp): boolean => pattern.test(String(settings[name]))
    const mechanismName = 'sasl.mechanisms' in settings ? 'sasl.mechanisms' : 'sasl.mechanism'
    const usesTokens = matchesSetting('security.protocol', /^sasl_/i) && matchesSetting(mechanismName, /^OAUTHBEARER$/)
    const makesTokens =
      matchesSetting('sasl.oauthbearer.method', /^oidc$/i) ||
      matchesSetting('enable.sasl.oauthbearer.unsecure.jwt', /^(true|t|1)$/i)
    if (config.oauthBearerProvider && (!usesTokens || makesTokens)) {
      const hint = 'It needs SASL_SSL or SASL_PLAINTEXT, the mechanism OAUTHBEARER, and no other source of tokens.'
      throw new ConfigError('INVALID_CLIENT_SETTING', `The client settings leave oauthBearerProvider unused. ${hint}`)
    }
    if (!config.oauthBearerProvider && usesTokens && !makesTokens) {
      const hint = `Set oauthBearerProvider, or "sasl.oauthbearer.method" to 'oidc'.`
      throw new ConfigError('INVALID_CLIENT_SETTING', `The mechanism OAUTHBEARER needs a source of tokens. ${hint}`)
    }
  }
}

/** Shares one provider's tokens among an instance's clients, with one call at a time. */
export class TokenSource {
  private readonly provider: OAuthBearerProvider
  private latest: { readonly token: ClientToken; readonly renewAtMs: number } | undefined
  private renewal: Promise<ClientToken> | undefined
  private failure: { readonly error: KafkaError; readonly count: number; readonly retryAtMs: number } | undefined
  private gapEndedAtMs = -Infinity

  constructor(provider: OAuthBearerProvider) {
    this.provider = provider
  }

  /** Whether a client may have sent an expired token, in which case an authentication error is transient. */
  get hasRecentlyExpired(): boolean {
    return (this.latest !== undefined && !this.getUnexpiredToken()) || Date.now() - this.gapEndedAtMs < EXPIRY_GRACE_MS
  }

  /** Waits until there is a token that has not expired, or rejects after the request timeout. */
  async waitForToken(options: ClientOptions): Promise<void> {
    if (this.getUnexpiredToken() ?? (await this.getFreshToken(options, AbortSignal.timeout(options.requestTimeoutMs))))
      return
    throw this.failure?.error ?? createUnavailableError(`gave no answer within ${options.requestTimeoutMs} ms.`)
  }

  /** Delivers a fresh token once one is available. While the provider fails, it first delivers the unexpired one. */
  supply(deliver: (token: ClientToken) => unknown, options: ClientOptions, signal: AbortSignal): void {
    const deliverToken = async (token: ClientToken | undefined): Promise<void> => {
      try {
        if (token && !signal.aborted) await deliver(token)
      } catch {
        options.logger.debug({}, 'A Kafka client was closed before it received its token')
      }
    }
    if (this.failure) void deliverToken(this.getUnexpiredToken())
    void this.getFreshToken(options, signal).then(deliverToken)
  }

  /** Returns a token that is not due for renewal, retrying as needed. Returns undefined if `signal` aborts. */
  private async getFreshToken(options: ClientOptions, signal: AbortSignal): Promise<ClientToken | undefined> {
    while (!signal.aborted) {
      if (this.latest && Date.now() < this.latest.renewAtMs) return this.latest.token
      try {
        const waitMs = (this.failure?.retryAtMs ?? 0) - performance.now()
        if (waitMs > 0) {
          await delay(waitMs, undefined, { signal })
          continue
        }
        this.renewal ??= this.renew(options).finally(() => {
          this.renewal = undefined
        })
        return await abortable(this.renewal, signal)
      } catch {
        // `renew` has logged it.
      }
    }
    return undefined
  }

  private getUnexpiredToken(): ClientToken | undefined {
    return this.latest && Date.now() < this.latest.token.lifetime ? this.latest.token : undefined
  }

  private async renew({ logger, requestTimeoutMs }: ClientOptions): Promise<ClientToken> {
    const signal = AbortSignal.timeout(requestTimeoutMs)
    try {
      const token = toClientToken(await abortable(Promise.resolve(this.provider({ signal })), signal))
      if (this.latest && !this.getUnexpiredToken()) this.gapEndedAtMs = Date.now()
      this.latest = { token, renewAtMs: token.lifetime - RENEWAL_REMAINING_FRACTION * (token.lifetime - Date.now()) }
      this.failure = undefined
      return token
    } catch (cause) {
      const reason = signal.aborted
        ? `gave no answer within ${requestTimeoutMs} ms.`
        : `failed: ${getRedactedMessage(cause)}`
      const [error, count] = [createUnavailableError(reason, cause), (this.failure?.count ?? 0) + 1]
      this.failure = { error, count, retryAtMs: performance.now() + computeBackoffMs(count, 100, MAX_BACKOFF_MS) }
      logger.warn({ attempt: count, expiresAtMs: this.latest?.token.lifetime }, error.message)
      throw error
    }
  }
}

function createUnavailableError(reason: string, cause?: unknown): KafkaError {
  return new KafkaError('TOKEN_UNAVAILABLE', 'retriable', `The oauthBearerProvider ${reason}`, { cause })
}

// The client's own checks would quote the token.
function toClientToken(providerToken: OAuthBearerToken): ClientToken {
  const { token, expiresAtMs, principal, extensions = {} } = Object(providerToken) as OAuthBearerToken
  if (typeof token !== 'string' || !TOKEN.test(token)) {
    throw new ConfigError(
      'INVALID_CONFIG',
      'it must return { token, expiresAtMs }, with a token that has no spaces and no "Bearer" before it.',
    )
  }
  if (typeof expiresAtMs !== 'number' || !(expiresAtMs > Date.now() && expiresAtMs < 2 ** 48)) {
    throw new ConfigError('INVALID_CONFIG', 'its expiresAtMs must be a time in the future, in milliseconds since 1970.')
  }
  const isValid = ([name, value]: [string, unknown]): boolean =>
    EXTENSION_NAME.test(name) && typeof value === 'string' && EXTENSION_VALUE.test(value)
  if (!Object.entries(extensions).every(isValid)) {
    throw new ConfigError(
      'INVALID_CONFIG',
      'its extensions must have names of letters other than "auth", and values of ASCII text.',
    )
  }
  return {
    tokenValue: token,
    lifetime: Math.floor(expiresAtMs),
    principal: String(principal ?? 'millrace'),
    extensions,
  }
}
