import type { Clock, Logger } from '#common'
import type { KafkaPorts } from './ports.ts'

/** Settings of the Kafka client, by librdkafka's names: `security.protocol`, `sasl.username` and so on. */
export type ClientSettings = Readonly<Record<string, string | number | boolean>>

/** The level of the built-in logger. */
export type LogLevel = 'debug' | 'info' | 'warn' | 'error' | 'silent'

/** The driver of all clients: librdkafka's C API, or the Kafka client's slower JavaScript binding. */
export type ReaderKind = 'native' | 'binding'

/** A token for SASL/OAUTHBEARER. */
export interface OAuthBearerToken {
  readonly token: string
  /** When the token expires, in milliseconds since 1970. */
  readonly expiresAtMs: number
  /** The name in the client's own log. The brokers take the principal from the token. */
  readonly principal?: string | undefined
  /** SASL extensions, such as Confluent Cloud's `logicalCluster`. */
  readonly extensions?: Readonly<Record<string, string>> | undefined
}

/** Fetches a token. `signal` aborts after `requestTimeoutMs`. If it fails, it is called again with back-off. */
export type OAuthBearerProvider = (context: { readonly signal: AbortSignal }) => Promise<OAuthBearerToken>

/** How to reach the brokers. Settings that the guarantees depend on cannot be overridden. */
export interface BrokerConfig {
  /** `host:port`, comma-separated or as a list. Required unless `ports` is given. */
  readonly bootstrapServers?: string | readonly string[] | undefined
  /** librdkafka settings for every client. TLS and SASL go here. */
  readonly client?: ClientSettings | undefined
  /**
   * Supplies tokens to every client, and is called again when a fifth of a token's lifetime is left. When it is set,
   * `security.protocol` defaults to SASL_SSL, and `sasl.mechanism` to OAUTHBEARER.
   */
  readonly oauthBearerProvider?: OAuthBearerProvider | undefined
  /** librdkafka settings for the consumers, which override `client`. */
  readonly consumer?: ClientSettings | undefined
  /** librdkafka settings for the producer, which override `client`. */
  readonly producer?: ClientSettings | undefined
  /** librdkafka settings for the admin client, which override `client`. */
  readonly admin?: ClientSettings | undefined
  /** Which driver all clients use. Default `auto`: the native driver where it can be loaded, else the binding. */
  readonly reader?: ReaderKind | 'auto' | undefined
}

/** The settings that applications and loaders share. */
export interface ConnectionConfig extends BrokerConfig {
  /** The prefix of the client ids that the brokers see. Default: the application or group id. */
  readonly clientId?: string | undefined
  /** The timeout for connecting and for each request. Default 15,000. */
  readonly requestTimeoutMs?: number | undefined
  /**
   * How long after a crash the group gives an instance's partitions to others. Brokers accept 6,000 or more by default,
   * but below 16,000 a broker crash can evict every instance. Default 20,000, or `maxPollIntervalMs` if that is less.
   */
  readonly sessionTimeoutMs?: number | undefined
  /** How long the event loop may be blocked before the instance leaves the group. Default 300,000. */
  readonly maxPollIntervalMs?: number | undefined
  /** How often to look for new topics and partitions. Default 30,000. */
  readonly metadataRefreshMs?: number | undefined
  /** A pino logger, or a compatible one. Default: pino, on standard output. */
  readonly logger?: Logger | undefined
  /** The level of the default logger. Default `info`. */
  readonly logLevel?: LogLevel | undefined
  /** Replaces the Kafka client, for example with testkit's in-process cluster. */
  readonly ports?: KafkaPorts | undefined
  /** Replaces the system clock. */
  readonly clock?: Clock | undefined
}
