import type { ClientSettings } from '../ports/connection-config.ts'
import { KafkaError } from '../ports/kafka-error.ts'
import { maskSecrets } from './settings.ts'

/** One line of the client's log. Severities are syslog's. */
export interface LogEvent {
  readonly severity: number
  readonly fac: string
  readonly message: string
}

const SEVERITY_WARNING = 4
const MAX_ERROR_AGE_MS = 60_000
/** The log facilities for a failed connection, a failed token request, and a fatal client error. */
const ERROR_FACILITIES = new Set(['FAIL', 'OIDC', 'FATAL'])

/** The client logs the same prefix for a lost connection, but followed by a client error, which starts "Local:". */
const BROKER_REJECTION =
  /(SASL authentication error|SASL \S+ mechanism handshake failed): (?!(\S+ (parsing )?failed: )?Local: )/
/** A broker returns this if a session is renewed twice in a second, as happens just before a token expires. */
const EARLY_REAUTHENTICATION = /handshake failed: Broker: Request not valid in current SASL state/
const TOKEN_REJECTION = /^Failed to retrieve OIDC token .*\((400|401|403)\)$/s
const TLS_FAILURE = /certificate verify failed|SSL routines.*(alert|wrong version)|certificate could not be verified/i
/** A broker sends these alerts when it shuts down or has an internal error during a handshake. */
const TRANSIENT_TLS_ALERT = /alert (internal error|user cancel|close notify)/i

/** Returns a fatal error if `logMessage` reports a non-retriable authentication or TLS failure. */
export function parseSecurityError(
  logMessage: string,
  cause: unknown,
  credentials = '"sasl.username", "sasl.password" and "sasl.mechanisms"',
): KafkaError | undefined {
  const createFatalError = (code: string, summary: string, settings: string): KafkaError =>
    new KafkaError(code, 'fatal', `${summary} Check ${settings}. The client reported: ${logMessage}`, { cause })
  if (BROKER_REJECTION.test(logMessage) && !EARLY_REAUTHENTICATION.test(logMessage)) {
    return createFatalError('KAFKA_AUTHENTICATION_FAILED', 'The brokers refused the credentials.', credentials)
  }
  if (TOKEN_REJECTION.test(logMessage)) {
    const settings = '"sasl.oauthbearer.client.id", "sasl.oauthbearer.client.secret" and "sasl.oauthbearer.scope"'
    return createFatalError('KAFKA_AUTHENTICATION_FAILED', 'The token endpoint refused the credentials.', settings)
  }
  if (!TLS_FAILURE.test(logMessage) || TRANSIENT_TLS_ALERT.test(logMessage)) return undefined
  const settings = '"security.protocol", "ssl.ca.location" and the host name'
  return createFatalError('KAFKA_TLS_FAILED', 'TLS with the brokers failed.', settings)
}

/** Parses the client's log, which is the only source for the cause of a connection failure. */
export class ClientLog {
  private readonly settings: ClientSettings
  private lastError: { readonly text: string; readonly atMs: number } | undefined

  constructor(settings: ClientSettings) {
    this.settings = settings
  }

  /** Returns the line with secrets masked, and whether to log it as a warning. */
  parseEvent({ severity, fac: facility, message }: LogEvent): { readonly text: string; readonly isWarning: boolean } {
    const text = maskSecrets(message.replace(/^\[thrd:.*?\]: /, ''), this.settings)
    const isWarning = severity <= SEVERITY_WARNING && facility !== 'CONFWARN'
    // An authentication error is followed by a plain "Disconnected", which must not overwrite it.
    if (ERROR_FACILITIES.has(facility) && (isWarning || !this.getLastError())) {
      this.lastError = { text, atMs: performance.now() }
    }
    return { text, isWarning }
  }

  /** Returns the last logged connection or client error, unless it is older than `withinMs`. */
  getLastError(withinMs = MAX_ERROR_AGE_MS): string | undefined {
    return this.lastError && performance.now() - this.lastError.atMs < withinMs ? this.lastError.text : undefined
  }
}
