import { createPropertyError, type Property, parseIntegerProperty } from './property.ts'

/** The clients to which a setting applies. `client` means all of them. */
export type Scope = 'client' | 'consumer' | 'producer' | 'admin'

type ValueParser = (property: Property) => string | number

/** The mapping of one Java client setting to librdkafka. */
export interface ClientSetting {
  /** The clients that support the setting. */
  readonly scope: Scope
  readonly name: string
  readonly parseValue: ValueParser
}

const INT_MAX = 2 ** 31 - 1

const parseText: ValueParser = ({ value }) => value

/** Clamps to librdkafka's narrower range. The nearest value is equivalent: batch.size=1 also disables batching. */
function createClampedParser(min: number, max = INT_MAX, unit = 1): ValueParser {
  return (property) => Math.min(Math.max(Math.ceil(parseIntegerProperty(property) / unit), min), max)
}

function createEnumParser(...allowedValues: string[]): ValueParser {
  return (property) => {
    if (allowedValues.some((allowedValue) => allowedValue.toLowerCase() === property.value.toLowerCase()))
      return property.value
    throw createPropertyError(property, `must be one of ${allowedValues.join(', ')}, without quotes or a comment.`)
  }
}

const parseMechanism: ValueParser = (property) =>
  String(createEnumParser('PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER', 'GSSAPI')(property)).toUpperCase()

const parseEndpointIdentification: ValueParser = (property) =>
  property.value ? String(createEnumParser('https', 'none')(property)).toLowerCase() : 'none'

// A properties file joins continuation lines, but OpenSSL requires the line breaks.
const parsePem: ValueParser = ({ value }) => {
  const parts = value.split(/(-----[A-Z0-9 ]+-----)/)
  const lines = parts.flatMap((part, i) => (i % 2 === 1 ? part : (part.replace(/\s/g, '').match(/.{1,64}/g) ?? [])))
  return `${lines.join('\n')}\n`
}

/** Java's name, the value parser, and librdkafka's name if it differs. */
type SettingRow = readonly [string, ValueParser, string?]

const createTextRows = (prefix: string, names: readonly string[]): SettingRow[] =>
  names.map((name) => [prefix + name, parseText])

const ROWS_BY_SCOPE: Readonly<Partial<Record<Scope, readonly SettingRow[]>>> = {
  client: [
    ['security.protocol', createEnumParser('PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL')],
    ['sasl.mechanism', parseMechanism],
    ['sasl.mechanisms', parseMechanism, 'sasl.mechanism'],
    ...createTextRows('sasl.', ['username', 'password']),
    ...createTextRows('sasl.oauthbearer.', ['client.id', 'client.secret', 'scope', 'extensions', 'sub.claim.name']),
    ['sasl.oauthbearer.method', createEnumParser('default', 'oidc')],
    ['sasl.oauthbearer.client.credentials.client.id', parseText, 'sasl.oauthbearer.client.id'],
    ['sasl.oauthbearer.client.credentials.client.secret', parseText, 'sasl.oauthbearer.client.secret'],
    ...createTextRows('sasl.oauthbearer.assertion.', ['file', 'private.key.file', 'private.key.passphrase']),
    ...createTextRows('sasl.oauthbearer.assertion.claim.', ['aud', 'iss', 'sub']),
    ['sasl.oauthbearer.assertion.algorithm', createEnumParser('RS256', 'ES256')],
    ['sasl.oauthbearer.assertion.claim.exp.seconds', createClampedParser(1)],
    ['sasl.oauthbearer.assertion.claim.nbf.seconds', createClampedParser(0)],
    ['sasl.oauthbearer.assertion.claim.jti.include', createEnumParser('true', 'false')],
    ['sasl.oauthbearer.assertion.template.file', parseText, 'sasl.oauthbearer.assertion.jwt.template.file'],
    ...createTextRows('ssl.', ['ca.location', 'certificate.location', 'crl.location', 'key.location', 'key.password']),
    ['ssl.truststore.certificates', parsePem, 'ssl.ca.pem'],
    ['ssl.keystore.certificate.chain', parsePem, 'ssl.certificate.pem'],
    ['ssl.keystore.key', parsePem, 'ssl.key.pem'],
    ['ssl.endpoint.identification.algorithm', parseEndpointIdentification],
    ['client.dns.lookup', createEnumParser('use_all_dns_ips', 'resolve_canonical_bootstrap_servers_only')],
    ['client.rack', parseText],
    // Java's -1 and librdkafka's 0 both mean no limit, or the operating system's default size.
    ['connections.max.idle.ms', createClampedParser(0)],
    ['send.buffer.bytes', createClampedParser(0, 1e8), 'socket.send.buffer.bytes'],
    ['receive.buffer.bytes', createClampedParser(0, 1e8), 'socket.receive.buffer.bytes'],
    ['reconnect.backoff.ms', createClampedParser(0, 3_600_000)],
    ['reconnect.backoff.max.ms', createClampedParser(0, 3_600_000)],
    ['retry.backoff.ms', createClampedParser(1, 300_000)],
    ['retry.backoff.max.ms', createClampedParser(1, 300_000)],
    ['socket.connection.setup.timeout.ms', createClampedParser(1000)],
  ],
  consumer: [
    ['fetch.min.bytes', createClampedParser(1, 1e8)],
    // librdkafka rejects a value below its message.max.bytes.
    ['fetch.max.bytes', createClampedParser(1_000_000, INT_MAX - 512)],
    ['fetch.max.wait.ms', createClampedParser(0, 300_000), 'fetch.wait.max.ms'],
    ['max.partition.fetch.bytes', createClampedParser(1, 1e9)],
    ['heartbeat.interval.ms', createClampedParser(1, 3_600_000)],
  ],
  producer: [
    ['linger.ms', createClampedParser(0, 900_000)],
    ['batch.size', createClampedParser(1)],
    ['compression.type', createEnumParser('none', 'gzip', 'snappy', 'lz4', 'zstd')],
    ['delivery.timeout.ms', createClampedParser(1), 'message.timeout.ms'],
    ['max.request.size', createClampedParser(1000, 1e9), 'message.max.bytes'],
    ['buffer.memory', createClampedParser(1, INT_MAX, 1024), 'queue.buffering.max.kbytes'],
  ],
}

/** Java's client settings that have a librdkafka equivalent, and librdkafka's names for credentials. */
export const CLIENT_SETTINGS: ReadonlyMap<string, ClientSetting> = new Map(
  Object.entries(ROWS_BY_SCOPE).flatMap(([scope, rows]) =>
    rows.map(
      ([javaName, parseValue, name = javaName]) => [javaName, { scope: scope as Scope, name, parseValue }] as const,
    ),
  ),
)
