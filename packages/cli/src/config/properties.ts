import type { StreamsConfig } from '#core'
import { STREAMS_RULES } from '#core/internal'
import { resolveConnection } from '#kafka'
import { CLIENT_SETTINGS, type Scope } from './client-settings.ts'
import { extractKafkaProperties } from './frameworks.ts'
import { checkIgnoredProperty } from './ignored-settings.ts'
import { KEY_STORE_KEYS, translateKeyStoreSettings } from './key-stores.ts'
import { LOGIN_KEYS, translateLoginSettings } from './login.ts'
import { selectActiveEntries } from './profiles.ts'
import { createPropertyError, type Entry, type Property } from './property.ts'
import { clampToLimits, STREAMS_SETTINGS } from './streams-settings.ts'
import { checkUnmappedSetting, createWarning, isKafkaName, type UnmappedSetting } from './unmapped.ts'

/** The parsed contents of a config file. */
export interface ConfigFile {
  /** Validated, but possibly incomplete: add settings that the file lacks, such as `serdes`. */
  readonly config: Partial<StreamsConfig>
  /** Warnings for the user. Settings without an equivalent are in `config.custom`, where processors can read them. */
  readonly unmapped: readonly UnmappedSetting[]
}

/** Looks up `name` under each of `prefixes`, and marks the setting as used. */
type FindPrefixedProperty = (prefixes: readonly string[], name: string) => Property | undefined

/** The prefixes that apply to each client, highest precedence first. */
const PREFIXES: Readonly<Record<Scope, readonly string[]>> = {
  client: [''],
  consumer: ['main.consumer.', 'consumer.'],
  producer: ['producer.'],
  admin: ['admin.'],
}

/** Java client settings that are application-wide in Millrace, and the client whose prefixes apply to each. */
const SCOPE_BY_SETTING: Readonly<Record<string, Scope>> = {
  'auto.offset.reset': 'consumer',
  'group.instance.id': 'consumer',
  'max.poll.interval.ms': 'consumer',
  'metadata.max.age.ms': 'consumer',
  'session.timeout.ms': 'consumer',
  'transaction.timeout.ms': 'producer',
}

const TOPIC_PREFIX = 'topic.'

/** Translates the settings of a plain, Spring Boot or Quarkus Kafka Streams application. */
export function translateProperties(file: string, documents: readonly Entry[][], env: NodeJS.ProcessEnv): ConfigFile {
  const { byName, unrelated, referencedKeys, variables } = extractKafkaProperties(
    file,
    selectActiveEntries(file, documents, env),
    env,
    isKafkaName,
  )
  const unusedProperties = new Map(byName)
  const findProperty: FindPrefixedProperty = (prefixes, name) => {
    for (const prefix of prefixes) unusedProperties.delete(prefix + name)
    return prefixes.map((prefix) => byName.get(prefix + name)).find(Boolean)
  }
  const unmapped: UnmappedSetting[] = []
  const config = translateStreamsSettings(findProperty, unmapped)
  for (const scope of Object.keys(PREFIXES) as Scope[]) {
    const settings = translateClientSettings(scope, findProperty)
    if (Object.keys(settings).length > 0) config[scope] = settings
  }
  const topicConfig = new Map<string, string | null>()
  const custom = new Map(unrelated.map((property) => [property.key, property]))
  for (const [name, property] of unusedProperties) {
    if (name.startsWith(TOPIC_PREFIX)) {
      topicConfig.set(name.slice(TOPIC_PREFIX.length), property.value === 'null' ? null : property.value)
    } else if (!/^config\.providers(\.|$)/.test(name)) {
      const warning = checkUnmappedSetting(name, property)
      if (warning) unmapped.push(warning)
      custom.set(name, property)
    }
  }
  for (const property of custom.values()) if (!referencedKeys.has(property.key)) checkIgnoredProperty(property, byName)
  const resolveText = (customProperty: Property): string =>
    variables.resolveIfPossible(customProperty.text, (problem) => createPropertyError(customProperty, problem))
  if (topicConfig.size > 0) config.topicConfig = Object.fromEntries(topicConfig)
  if (custom.size > 0)
    config.custom = Object.fromEntries([...custom].map(([name, customProperty]) => [name, resolveText(customProperty)]))
  return { config, unmapped: unmapped.sort((a, b) => a.line - b.line) }
}

function translateStreamsSettings(
  findProperty: FindPrefixedProperty,
  warnings: UnmappedSetting[],
): Record<string, unknown> {
  const config: Record<string, unknown> = {}
  for (const [javaName, [key, parseValue]] of STREAMS_SETTINGS) {
    const scope = SCOPE_BY_SETTING[javaName]
    const property = findProperty([...(scope ? PREFIXES[scope] : []), ''], javaName)
    if (!property) continue
    if (/^(["']).*\1$/.test(property.value))
      throw createPropertyError(property, 'is in quotes, which would be part of its value.')
    const parsedValue = parseValue(property)
    if (parsedValue === undefined) continue
    const value = clampToLimits(key, parsedValue)
    if (value !== parsedValue)
      warnings.push(createWarning(property, `is outside Millrace's range, so ${value} is used.`))
    const { accepts, expected } = STREAMS_RULES[key]
    if (!accepts(value)) throw createPropertyError(property, `must be ${expected}.`)
    config[key] = value
  }
  // Java allows a session timeout greater than the poll interval, and librdkafka does not.
  const { maxPollIntervalMs = Infinity, sessionTimeoutMs } = config as Partial<StreamsConfig>
  const effectiveSessionTimeoutMs = resolveConnection({ sessionTimeoutMs, logLevel: 'silent' }, '').sessionTimeoutMs
  if (maxPollIntervalMs < effectiveSessionTimeoutMs) config.sessionTimeoutMs = maxPollIntervalMs
  return config
}

function translateClientSettings(scope: Scope, findProperty: FindPrefixedProperty): Record<string, string | number> {
  const inheritedPrefixes = scope === 'client' ? [''] : [...PREFIXES[scope], '']
  const hasScopedSetting = (names: readonly string[]): boolean =>
    names.filter((name) => findProperty(PREFIXES[scope], name)).length > 0
  const findInherited = (name: string): Property | undefined => findProperty(inheritedPrefixes, name)
  const settings: Record<string, string | number> = {
    ...((hasScopedSetting(LOGIN_KEYS) || hasScopedSetting(['sasl.mechanism'])) &&
      translateLoginSettings(findInherited)),
    ...(hasScopedSetting(KEY_STORE_KEYS) && translateKeyStoreSettings(findInherited)),
  }
  for (const [javaName, setting] of CLIENT_SETTINGS) {
    if (setting.scope !== scope && setting.scope !== 'client') continue
    const property = findProperty(setting.scope === scope ? inheritedPrefixes : PREFIXES[scope], javaName)
    if (property) settings[setting.name] = setting.parseValue(property)
  }
  // librdkafka rejects an initial backoff above the maximum. Java then uses the initial backoff for every retry.
  const initialBackoffMs = settings['reconnect.backoff.ms'] as number | undefined
  const maxBackoffMs = Number(
    settings['reconnect.backoff.max.ms'] ?? findInherited('reconnect.backoff.max.ms')?.value ?? 1000,
  )
  if (initialBackoffMs !== undefined && initialBackoffMs > maxBackoffMs)
    settings['reconnect.backoff.max.ms'] = initialBackoffMs
  return settings
}
