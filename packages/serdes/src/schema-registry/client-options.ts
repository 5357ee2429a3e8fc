import { validateHeaderName, validateHeaderValue } from 'node:http'
import type { ConnectionOptions } from 'node:tls'
import type { Logger } from '#common'
import { createSerdeConfigError, requireOptions } from '../errors.ts'

/**
 * Credentials for basic authentication, or a bearer token. If the token is a function, the client calls it before every
 * request, so it can renew the token.
 */
export type SchemaRegistryAuth =
  | { readonly username: string; readonly password: string }
  | { readonly token: string | (() => string | Promise<string>) }

/** Options of `SchemaRegistryClient`. */
export interface SchemaRegistryClientOptions {
  /**
   * The registry's URL. To try several in turn, pass an array or a comma-separated string. Each URL may include a path
   * and `user:password@`.
   */
  readonly url: string | readonly string[]
  readonly auth?: SchemaRegistryAuth
  /** The registry context, such as `.staging`, for subjects that do not specify one. */
  readonly context?: string
  /**
   * Asks the registry to normalize a schema before registering it or looking it up, so that small differences do not
   * create a new version.
   */
  readonly normalize?: boolean
  /** HTTP headers to send with every request. */
  readonly headers?: Readonly<Record<string, string>>
  /** TLS settings, for a private certificate authority or a client certificate. */
  readonly tls?: Pick<ConnectionOptions, 'ca' | 'cert' | 'key' | 'passphrase' | 'pfx' | 'servername'>
  /** The timeout for one attempt. Default 10,000. */
  readonly requestTimeoutMs?: number
  /** The delay before the first retry. It doubles after each attempt. Default 100. */
  readonly initialBackoffMs?: number
  /**
   * The longest delay between attempts. Default 10,000. The client also honours a `Retry-After` header of up to 5
   * minutes.
   */
  readonly maxBackoffMs?: number
  /**
   * The client logs every failed attempt here. Without a logger, each request that has to wait emits one process
   * warning.
   */
  readonly logger?: Pick<Logger, 'warn'>
}

export type ClientSettings = SchemaRegistryClientOptions &
  Readonly<Record<keyof typeof DURATIONS, number>> & { readonly urls: readonly URL[] }

const DURATIONS = { requestTimeoutMs: 10_000, initialBackoffMs: 100, maxBackoffMs: 10_000 }
const MAX_TIMER_MS = 2 ** 31 - 1

// A password may contain a comma, so only a comma before a scheme or at the end is a separator.
function splitAddresses(text: unknown): unknown[] {
  return typeof text === 'string'
    ? text
        .replace(/,\s*$/, '')
        .split(/,\s*(?=https?:\/\/)/i)
        .map((address) => address.trim())
    : [text]
}

// These error messages omit the value, because a URL or a header may contain a secret.
function parseUrl(text: unknown): URL {
  const url = typeof text === 'string' && URL.canParse(text) ? new URL(text) : undefined
  if (url && /^https?:$/.test(url.protocol) && !url.host.includes(',')) return url
  throw createSerdeConfigError("Each address in SchemaRegistryClient's url must start with http:// or https://.")
}

function checkAuth(auth: any): void {
  requireOptions(auth, ['username', 'password', 'token'], "SchemaRegistryClient's auth")
  const isBasic = typeof auth.username === 'string' && typeof auth.password === 'string'
  const isBearer = typeof auth.token === 'string' || typeof auth.token === 'function'
  if (isBasic === isBearer)
    throw createSerdeConfigError("SchemaRegistryClient's auth needs a username and a password, or a token.")
}

/** Throws for an invalid header name or value, which is not a retriable failure. */
export function checkHeader(name: string, value: string): void {
  try {
    validateHeaderName(name)
    validateHeaderValue(name, value)
  } catch {
    throw createSerdeConfigError(
      `The header ${JSON.stringify(name)} for Schema Registry is missing or has an illegal character.`,
    )
  }
}

export function resolveClientOptions(options: SchemaRegistryClientOptions): ClientSettings {
  requireOptions(
    options,
    ['url', 'auth', 'context', 'normalize', 'headers', 'tls', 'logger', ...Object.keys(DURATIONS)],
    'SchemaRegistryClient',
  )
  const urls = [options.url].flat().flatMap(splitAddresses).map(parseUrl)
  if (urls.length === 0) throw createSerdeConfigError("SchemaRegistryClient's url must name at least one address.")
  if (options.auth !== undefined) checkAuth(options.auth)
  const { context = '.', normalize = false } = options
  if (typeof context !== 'string' || !/^[\w.-]+$/.test(context)) {
    throw createSerdeConfigError("SchemaRegistryClient's context must be a name such as .staging, without colons.")
  }
  if (typeof normalize !== 'boolean')
    throw createSerdeConfigError("SchemaRegistryClient's normalize must be true or false.")
  for (const [name, value] of Object.entries(options.headers ?? {})) checkHeader(name, value)
  const durations = { ...DURATIONS }
  for (const name of Object.keys(DURATIONS) as (keyof typeof DURATIONS)[]) {
    const value = options[name] ?? DURATIONS[name]
    if (!Number.isInteger(value) || value < 1 || value > MAX_TIMER_MS) {
      throw createSerdeConfigError(`SchemaRegistryClient's ${name} must be an integer from 1 to ${MAX_TIMER_MS}.`)
    }
    durations[name] = value
  }
  return { ...options, ...durations, urls }
}
