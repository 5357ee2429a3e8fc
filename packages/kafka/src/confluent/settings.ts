import { readFileSync } from 'node:fs'
import client from '@confluentinc/kafka-javascript'
import { ConfigError, findNearestName, getErrorMessage, requireFrom } from '#common'
import type { BrokerConfig, ClientSettings } from '../ports/connection-config.ts'
import type { ClientOptions, MembershipOptions, ReaderOptions, WriterOptions } from '../ports/ports.ts'
import { checkTokenSettings, TOKEN_DEFAULTS } from './tokens.ts'

const SECTIONS = ['client', 'consumer', 'producer', 'admin'] as const

/** Client settings that are replaced by a Millrace option. */
const REPLACED_BY: Readonly<Record<string, string>> = {
  'bootstrap.servers': 'bootstrapServers',
  'metadata.broker.list': 'bootstrapServers',
  'client.id': 'clientId',
  'group.id': 'applicationId',
  'group.instance.id': 'groupInstanceId',
  'session.timeout.ms': 'sessionTimeoutMs',
  'max.poll.interval.ms': 'maxPollIntervalMs',
  'transaction.timeout.ms': 'transactionTimeoutMs',
  'transactional.id': 'processingGuarantee',
  'auto.offset.reset': "a source's offsetReset",
  log_level: 'logLevel',
}

/** Client settings that the guarantees depend on. */
const RESERVED = new Set([
  'acks',
  'request.required.acks',
  'allow.auto.create.topics',
  'auto.commit.enable',
  'enable.auto.commit',
  'enable.auto.offset.store',
  'enable.idempotence',
  'enable.partition.eof',
  'delivery.report.only.error',
  'group.protocol',
  'group.protocol.type',
  'group.remote.assignor',
  'partition.assignment.strategy',
  'isolation.level',
  'log.queue',
  'partitioner',
  'queuing.strategy',
])

const SECRET_NAME = /password|secret|passphrase|key\.pem|jaas|oauthbearer\.config/

/** Reads the setting names from the client's type declarations, which are its only list of them. */
function readSettingNames(): string[] {
  try {
    const file = requireFrom(import.meta.url).resolve('@confluentinc/kafka-javascript/types/config.d.ts')
    return Array.from(readFileSync(file, 'utf8').matchAll(/"([\w.]+)"\?:/g), (match) => match[1]!)
  } catch {
    // A bundler has left the file out.
    return []
  }
}

function checkSetting(section: string, name: string, value: unknown): void {
  const label = `The Kafka setting "${name}" in "${section}"`
  if (Object.hasOwn(REPLACED_BY, name)) {
    throw new ConfigError('RESERVED_CLIENT_SETTING', `${label} cannot be set there. Use ${REPLACED_BY[name]}.`)
  }
  const disablesChecksums = name === 'check.crcs' && String(value) !== 'true'
  if (RESERVED.has(name) || disablesChecksums || name.endsWith('_cb')) {
    throw new ConfigError('RESERVED_CLIENT_SETTING', `${label} cannot be changed: the guarantees depend on it.`)
  }
  if (!['string', 'number', 'boolean'].includes(typeof value)) {
    throw new ConfigError('INVALID_CLIENT_SETTING', `${label} must be a string, a number or a boolean.`)
  }
  try {
    // The constructor checks names and values, and connects to nothing.
    new client.KafkaConsumer({ [name]: value })
  } catch (error) {
    if (!getErrorMessage(error).startsWith('No such configuration property')) {
      const reason = maskSecrets(getErrorMessage(error), { [name]: value as string })
      throw new ConfigError('INVALID_CLIENT_SETTING', `${label} is not valid. ${reason}`)
    }
    const nearest = findNearestName(name, readSettingNames())
    const hint = nearest ? `Did you mean "${nearest}"?` : "Use librdkafka's names."
    throw new ConfigError('INVALID_CLIENT_SETTING', `${label} is unknown. ${hint}`)
  }
}

/** Throws if a client has TLS or SASL settings and no "security.protocol", with which it would connect in plaintext. */
function checkSecurityProtocol(config: BrokerConfig): void {
  if (config.oauthBearerProvider) return
  for (const section of SECTIONS.slice(1)) {
    const settings = { ...config.client, ...config[section] }
    const name = Object.keys(settings).find((candidate) => /^(ssl|sasl)\./.test(candidate))
    if (name === undefined || 'security.protocol' in settings) continue
    const hint = "Set it in \"client\" to 'ssl', 'sasl_ssl' or 'sasl_plaintext', or to 'plaintext' to confirm that."
    const message = `The Kafka setting "${name}" is set without "security.protocol", so the ${section} would connect in plaintext.`
    throw new ConfigError('INVALID_CONFIG', `${message} ${hint}`)
  }
}

/** Masks the values of secret settings, should the client have quoted one. */
export function maskSecrets(text: string, settings: ClientSettings): string {
  let masked = text
  for (const [name, value] of Object.entries(settings)) {
    if (SECRET_NAME.test(name) && value !== '') masked = masked.replaceAll(String(value), '***')
  }
  return masked
}

/** How long a record may take to be acknowledged, unless a transaction or the user sets the bound. */
const REQUESTS_PER_DELIVERY = 8

/** What the client adds to a record's key, value and headers before it compares them with "message.max.bytes". */
export const RECORD_OVERHEAD_BYTES = 36
/** A topic accepts batches of 1,048,588 bytes by default, and a one-record batch has at most 76 bytes of overhead. */
const MAX_RECORD_BYTES = 1_048_588 - 76
const LINGER_MS = 10
/**
 * A transaction's records are unreadable until its commit, whose flush ends the linger. The client sends one request per
 * partition, so small batches are costly for it, for the broker and for every reader.
 */
const TRANSACTION_LINGER_MS = 200
const QUEUE_KBYTES = 16_384
/** Statistics are needed to detect a client without brokers. They are costly with thousands of partitions. */
const MAX_STATISTICS_INTERVAL_MS = 5000
/** A task migration waits for every member's next heartbeat. An idle client checks for a due one every 500 ms. */
const HEARTBEAT_MS = 400

/** Builds the settings of each client type, in increasing precedence: defaults, user settings, fixed settings. */
export class Settings {
  private readonly config: BrokerConfig
  private readonly servers: string

  /** Throws a ConfigError for a setting that is unknown, invalid or reserved. */
  constructor(config: BrokerConfig) {
    this.config = config
    this.servers = [config.bootstrapServers ?? []].flat().join(',')
    if (this.servers.trim() === '') {
      throw new ConfigError('INVALID_CLIENT_SETTING', 'bootstrapServers must name at least one broker, as host:port.')
    }
    for (const section of SECTIONS) {
      for (const [name, value] of Object.entries(config[section] ?? {})) checkSetting(section, name, value)
    }
    checkSecurityProtocol(config)
    checkTokenSettings(config)
  }

  getAdminSettings(options: ClientOptions): ClientSettings {
    return this.mergeSettings(options, {}, this.config.admin, {})
  }

  getMemberSettings(options: MembershipOptions): ClientSettings {
    const defaults = {
      // Members detect a rebalance by heartbeat, and the group leader detects new partitions by metadata refresh.
      'heartbeat.interval.ms': Math.min(HEARTBEAT_MS, Math.ceil(options.sessionTimeoutMs / 4)),
      'topic.metadata.refresh.interval.ms': Math.min(10_000, options.sessionTimeoutMs),
    }
    return this.getConsumerSettings(options, defaults, {
      ...(options.instanceId === undefined ? {} : { 'group.instance.id': options.instanceId }),
      // The member fetches nothing, and with a rack the assignor would move partitions away from their state.
      'client.rack': '',
      'group.protocol': 'classic',
      'partition.assignment.strategy': 'cooperative-sticky',
      'session.timeout.ms': options.sessionTimeoutMs,
      'max.poll.interval.ms': options.maxPollIntervalMs,
    })
  }

  getReaderSettings(options: ReaderOptions): ClientSettings {
    const defaults = {
      // A newly assigned partition waits for the in-flight fetch.
      'fetch.wait.max.ms': 100,
      'fetch.queue.backoff.ms': 10,
      'fetch.error.backoff.ms': 100,
      // The client fetches no more while its queue holds this much, uncompressed.
      'queued.min.messages': 20_000,
      'queued.max.messages.kbytes': 4096,
    }
    return this.getConsumerSettings(options, defaults, { 'enable.partition.eof': true, 'auto.offset.reset': 'error' })
  }

  getWriterSettings(options: WriterOptions): ClientSettings {
    const { transaction, requestTimeoutMs } = options
    const userMaxBytes = this.config.producer?.['message.max.bytes'] ?? this.config.client?.['message.max.bytes']
    const defaults = {
      'linger.ms': transaction ? Math.min(TRANSACTION_LINGER_MS, transaction.timeoutMs / 10) : LINGER_MS,
      // The client fills batches only to its "batch.size" of 1,000,000, so a larger record gets its own batch.
      'message.max.bytes': MAX_RECORD_BYTES + RECORD_OVERHEAD_BYTES,
      'queue.buffering.max.messages': 50_000,
      // A record that is larger than the queue would never be accepted.
      'queue.buffering.max.kbytes': Math.max(QUEUE_KBYTES, Math.ceil(Number(userMaxBytes ?? 0) / 1024)),
      'message.timeout.ms': transaction?.timeoutMs ?? REQUESTS_PER_DELIVERY * requestTimeoutMs,
      'socket.timeout.ms': Math.min(requestTimeoutMs, transaction?.timeoutMs ?? requestTimeoutMs),
      // A missing topic must be reported before its records time out.
      'topic.metadata.propagation.max.ms': Math.ceil(Math.min(requestTimeoutMs, transaction?.timeoutMs ?? 30_000) / 3),
    }
    const settings = this.mergeSettings(options, defaults, this.config.producer, {
      ...(transaction && { 'transactional.id': transaction.id, 'transaction.timeout.ms': transaction.timeoutMs }),
      // After rebootstrapping, the client waits indefinitely for a group coordinator that it has discarded. A
      // writer without brokers is replaced anyway, and the replacement bootstraps.
      ...(transaction && { 'metadata.recovery.strategy': 'none' }),
      'enable.idempotence': true,
      'delivery.report.only.error': true,
      partitioner: 'murmur2_random',
    })
    if (!transaction) return settings
    // The client rejects a delivery timeout above the transaction timeout. In Java the transaction timeout caps it.
    const requestedTimeoutMs = Number(settings['delivery.timeout.ms'] ?? settings['message.timeout.ms']) || Infinity
    const timeoutMs = Math.min(requestedTimeoutMs, transaction.timeoutMs)
    return { ...settings, 'message.timeout.ms': timeoutMs, 'delivery.timeout.ms': timeoutMs }
  }

  private getConsumerSettings(options: ReaderOptions, defaults: ClientSettings, fixed: ClientSettings): ClientSettings {
    return this.mergeSettings(options, defaults, this.config.consumer, {
      'group.id': options.groupId,
      'check.crcs': true,
      'enable.auto.commit': false,
      'enable.auto.offset.store': false,
      'isolation.level': 'read_committed',
      ...fixed,
    })
  }

  private mergeSettings(
    options: ClientOptions,
    defaults: ClientSettings,
    userSettings: ClientSettings | undefined,
    fixed: ClientSettings,
  ): ClientSettings {
    return {
      'socket.timeout.ms': options.requestTimeoutMs,
      'socket.keepalive.enable': true,
      'reconnect.backoff.max.ms': 2000,
      // The next transaction's first request often comes before the broker has ended the last, and is retried.
      'retry.backoff.ms': 10,
      'topic.metadata.refresh.interval.ms': 30_000,
      'enable.metrics.push': false,
      ...(this.config.oauthBearerProvider && TOKEN_DEFAULTS),
      ...defaults,
      ...this.config.client,
      ...userSettings,
      'bootstrap.servers': this.servers,
      'client.id': options.clientId,
      'allow.auto.create.topics': false,
      'statistics.interval.ms': Math.min(MAX_STATISTICS_INTERVAL_MS, Math.ceil(options.requestTimeoutMs / 4)),
      ...fixed,
    }
  }
}
