import {
  type Clock,
  ConfigError,
  type Logger,
  Rules,
  type RulesOf,
  requireFrom,
  silentLogger,
  systemClock,
} from '#common'
import type { ConnectionConfig, LogLevel } from '../ports/connection-config.ts'

/** A session must outlast the failover of the group's coordinator, which takes up to 14 s on default brokers. */
const SESSION_TIMEOUT_MS = 20_000

const CLIENT_SETTINGS = Rules.recordOf('string', 'number', 'boolean')

/** The rules for the keys of `ConnectionConfig`. */
export const CONNECTION_RULES: RulesOf<ConnectionConfig> = {
  bootstrapServers: Rules.either(Rules.text, Rules.listOf(Rules.text)),
  client: CLIENT_SETTINGS,
  oauthBearerProvider: Rules.callback,
  consumer: CLIENT_SETTINGS,
  producer: CLIENT_SETTINGS,
  admin: CLIENT_SETTINGS,
  reader: Rules.oneOf('auto', 'native', 'binding'),
  clientId: Rules.name,
  requestTimeoutMs: Rules.integer(100, 300_000),
  sessionTimeoutMs: Rules.integer(100, 3_600_000),
  maxPollIntervalMs: Rules.integer(100, 86_400_000),
  metadataRefreshMs: Rules.integer(10),
  logger: Rules.withMethods('a pino logger', 'debug', 'info', 'warn', 'error', 'child'),
  logLevel: Rules.oneOf('debug', 'info', 'warn', 'error', 'silent'),
  ports: Rules.withMethods('what cluster.connect() returns', 'admin', 'membership', 'reader', 'writer'),
  clock: Rules.withMethods('a Clock', 'now', 'setTimer'),
}

/** The shared settings, with their defaults filled in. */
export interface ResolvedConnection {
  readonly clientId: string
  readonly requestTimeoutMs: number
  readonly sessionTimeoutMs: number
  readonly maxPollIntervalMs: number
  readonly metadataRefreshMs: number
  readonly logger: Logger
  readonly clock: Clock
}

// Loaded lazily, so that describing or testing a topology does not import pino.
function loadPino(): (options: object) => Logger {
  try {
    // A bundler follows this call. Outside a bundle, an ES module has no `require`.
    return require('pino')
  } catch {
    return requireFrom(import.meta.url)('pino')
  }
}

function createDefaultLogger(level: LogLevel): Logger {
  if (level === 'silent') return silentLogger
  return loadPino()({ name: 'millrace', level })
}

/** Fills in the defaults of a checked config. `id` is the application or group id. */
export function resolveConnection(config: ConnectionConfig, id: string): ResolvedConnection {
  const sessionTimeoutMs =
    config.sessionTimeoutMs ?? Math.min(SESSION_TIMEOUT_MS, config.maxPollIntervalMs ?? SESSION_TIMEOUT_MS)
  const maxPollIntervalMs = config.maxPollIntervalMs ?? Math.max(300_000, sessionTimeoutMs)
  if (maxPollIntervalMs < sessionTimeoutMs) {
    throw new ConfigError(
      'INVALID_CONFIG',
      `maxPollIntervalMs (${maxPollIntervalMs}) must be at least sessionTimeoutMs (${sessionTimeoutMs}).`,
    )
  }
  return {
    clientId: config.clientId ?? id,
    requestTimeoutMs: config.requestTimeoutMs ?? 15_000,
    sessionTimeoutMs,
    maxPollIntervalMs,
    metadataRefreshMs: config.metadataRefreshMs ?? 30_000,
    logger: config.logger ?? createDefaultLogger(config.logLevel ?? 'info'),
    clock: config.clock ?? systemClock,
  }
}

/** Throws unless the config sets `bootstrapServers` or `ports`. */
export function requireBrokers(config: ConnectionConfig): void {
  if (config.ports === undefined && config.bootstrapServers === undefined) {
    throw new ConfigError('INVALID_CONFIG', `The setting "bootstrapServers" is missing. It must be like 'host:9092'.`)
  }
}
