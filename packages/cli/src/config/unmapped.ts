import { closest, distance } from 'fastest-levenshtein'
import { CLIENT_SETTINGS } from './client-settings.ts'
import { KEY_STORE_KEYS } from './key-stores.ts'
import { LOGIN_KEYS } from './login.ts'
import { createPropertyError, type Property, parseList } from './property.ts'
import { STREAMS_SETTINGS } from './streams-settings.ts'

/** A setting of a properties file that has no counterpart in Millrace, or not with that value. */
export interface UnmappedSetting {
  readonly key: string
  readonly line: number
  /** A sentence for the log. It names the file, the line and the setting, but never a value. */
  readonly message: string
}

const KNOWN_KEYS = [...STREAMS_SETTINGS.keys(), ...CLIENT_SETTINGS.keys(), ...LOGIN_KEYS, ...KEY_STORE_KEYS]
const CLIENT_PREFIX = /^((main|restore|global)\.)?(consumer|producer|admin)\./

/** Settings that are fixed in Millrace: the values that match its behavior, and the warning for other values. */
const FIXED_SETTINGS: ReadonlyMap<string, readonly [RegExp, string]> = new Map([
  ['acks', [/^(all|-1)$/i, 'Millrace always waits for all in-sync replicas.']],
  ['allow.auto.create.topics', [/^false$/i, 'Millrace creates only its internal topics.']],
  ['enable.auto.commit', [/^false$/i, 'Millrace commits offsets together with its results.']],
  ['enable.idempotence', [/^true$/i, 'Millrace always writes idempotently.']],
  ['group.protocol', [/^classic$/i, 'Millrace uses the classic protocol.']],
  ['isolation.level', [/^read_committed$/i, 'Millrace reads only committed records.']],
  ['num.stream.threads', [/^1$/, 'An instance has one thread. Start more processes instead.']],
  ['retries', [/^2147483647$/, 'Millrace retries a record until delivery.timeout.ms has passed.']],
  ['ssl.protocol', [/^TLS(v1\.[23])?$/i, 'The client negotiates TLS 1.2 or 1.3.']],
])

const HINTS: readonly (readonly [RegExp, string])[] = [
  [/^spring\.kafka\.(consumer|producer|admin|listener|template)\./, "It is for Spring's own clients, not for Streams."],
  [/serde|serializer/, 'Give serdes to the nodes and stores, or export a SerdeRegistry in config.serdes.'],
  [/probing/, 'A task moves as soon as its new owner is warm.'],
  [/rack\.aware|client\.tag\./, 'Standbys are spread by client.tag.zone alone.'],
  [/^(group|transactional)\.id$/, 'It follows from application.id.'],
  [/^(schema\.registry|basic\.auth|bearer\.auth)\./, 'Pass it to the Schema Registry client in your module.'],
  [/rocksdb/, 'Stores are kept in SQLite.'],
]

/** In YAML, a setting without a space after its colon is parsed as the scalar value of one of these sections. */
const SECTION_PATTERN = /^spring\.(.*\.)?kafka(\..*)?\.(streams|properties|configuration|security|ssl)$/

/** Settings that affect authentication, encryption, the processing guarantee or partitioning. */
const CRITICAL_PATTERN = /^(ssl|sasl|security|jaas|tls)[.-]|^processing\.guarantee$|^partitioner\.(class|ignore\.keys)$/
const CRITICAL_KEYS = KNOWN_KEYS.filter((key) => CRITICAL_PATTERN.test(key))

/** Matches of `CRITICAL_PATTERN` that only tune the Java client, or that only a broker reads. */
const IGNORABLE_PATTERNS = [
  /^ssl\.(protocol|provider|(key|trust)manager\.algorithm|secure\.random\.implementation|client\.auth)$/,
  /^sasl\.(kerberos|login\.(refresh|retry|connect|read))\./,
  /^sasl\.oauthbearer\.(jwks|expected|clock|scope\.claim|header)\./,
]

/** Whether Kafka or Millrace has a setting of this name. */
export function isKafkaName(name: string): boolean {
  const unprefixedName = name.replace(CLIENT_PREFIX, '')
  return (
    KNOWN_KEYS.includes(unprefixedName) || FIXED_SETTINGS.has(unprefixedName) || name.startsWith('config.providers')
  )
}

/** Creates a warning about a setting. */
export function createWarning({ file, line, key }: Property, text: string): UnmappedSetting {
  return { key, line, message: `${file}, line ${line}: ${key} ${text}` }
}

/**
 * Checks an untranslated setting. Returns undefined if it matches Millrace's behavior, and otherwise a warning. Throws
 * if ignoring it would change the principal or weaken a guarantee.
 */
export function checkUnmappedSetting(name: string, property: Property): UnmappedSetting | undefined {
  const { file, line, key, text } = property
  const unprefixedName = name.replace(CLIENT_PREFIX, '')
  const fixedSetting = FIXED_SETTINGS.get(unprefixedName)
  if (fixedSetting)
    return fixedSetting[0].test(property.value)
      ? undefined
      : createWarning(property, `has no counterpart for this value, and no effect. ${fixedSetting[1]}`)
  if (isNoOp(unprefixedName, property)) return undefined
  if (SECTION_PATTERN.test(name) && text !== '')
    throw createPropertyError(property, 'must contain settings, each as "name: value".')
  assertNotCritical(unprefixedName, property)
  // A line after a missing "\" is parsed as a key, and may be a password or part of a private key.
  if (!/^[a-zA-Z][\w-]*(\.[\w-]+)+$/.test(name) || name.length > 100 || (text === '' && !/^[a-z.]+$/.test(name))) {
    return { key, line, message: `${file}, line ${line}: this is not a setting of Kafka Streams, and has no effect.` }
  }
  const hint =
    HINTS.find(([pattern]) => pattern.test(unprefixedName))?.[1] ?? suggestSettingName(unprefixedName, KNOWN_KEYS)
  return createWarning(property, `has no counterpart, and no effect.${hint ? ` ${hint}` : ''}`)
}

function isNoOp(name: string, property: Property): boolean {
  if (name === 'ssl.enabled.protocols') return parseList(property.value).includes('TLSv1.2')
  if (name === 'partitioner.class') return /^$|^org\.apache\.kafka\..*\.DefaultPartitioner$/.test(property.value)
  if (/^(partitioner\.ignore\.keys|spring\.kafka\.jaas\.enabled)$/.test(name)) return /^false$/i.test(property.value)
  return CRITICAL_PATTERN.test(name) && /^(null)?$/.test(property.text) && /^[a-z.]+$/.test(name)
}

function assertNotCritical(name: string, property: Property): void {
  if (name.length > 200 || /^spring\.kafka\.(consumer|producer|admin|listener|template)\.|schema.registry/.test(name))
    return
  // The setting may have an application-defined prefix, or that of another framework.
  const unprefixedName = name.replace(/^.*(kafka|streams?)([._-](properties|configuration|config|binder))*[._-]/i, '')
  if (IGNORABLE_PATTERNS.some((pattern) => pattern.test(unprefixedName))) return
  const hint = suggestSettingName(unprefixedName, CRITICAL_KEYS)
  if (!hint && !CRITICAL_PATTERN.test(unprefixedName) && !/^spring\..*application-?id$/i.test(name)) return
  const fallback = unprefixedName.startsWith('partitioner.')
    ? 'Remove it, and export config.partitioner instead.'
    : 'Remove it, or set its equivalent in a JSON config, which takes librdkafka\'s settings under "client".'
  throw createPropertyError(
    property,
    `has no counterpart, and ignoring it could affect security or processing guarantees. ${hint ?? fallback}`,
  )
}

function suggestSettingName(name: string, knownNames: readonly string[]): string | undefined {
  if (knownNames.includes(name)) return `Use ${name}, without this prefix.`
  const normalizeName = (text: string): string => text.toLowerCase().replace(/[._-]/g, '')
  const candidates = knownNames.map(normalizeName)
  const nearest = closest(normalizeName(name), candidates)
  return distance(normalizeName(name), nearest) <= 2
    ? `Did you mean ${knownNames[candidates.indexOf(nearest)]}?`
    : undefined
}
