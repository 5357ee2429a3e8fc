import { checkEnvironmentOverrides, checkShadowedProperty } from './ignored-settings.ts'
import type { ActiveEntry } from './profiles.ts'
import { createLazyProperty, createPropertyError, type Property } from './property.ts'
import { VariableResolver } from './variables.ts'

/** The settings of a file, keyed by their Kafka names. */
export interface KafkaProperties {
  readonly byName: ReadonlyMap<string, Property>
  /** Settings for other components of the application, or targets of variable references. */
  readonly unrelated: readonly Property[]
  /** The keys that other settings refer to as variables. */
  readonly referencedKeys: ReadonlySet<string>
  readonly variables: VariableResolver
}

/** Framework keys with a common prefix. The suffix is the Kafka name, unless `rename` maps it. */
interface Section {
  readonly pattern: RegExp
  readonly rename?: (suffix: string) => string | undefined
}

/** Spring ignores case, dashes and underscores in its own names. */
const normalizeSpringName = (name: string): string => name.toLowerCase().replace(/[-_]/g, '')

const SPRING_NAMES: ReadonlyMap<string, string> = new Map([
  ...['application.id', 'bootstrap.servers', 'client.id', 'replication.factor', 'state.dir'].map(
    (name): [string, string] => [name.replace('.', ''), name],
  ),
  ['brokers', 'bootstrap.servers'],
  ['cachemaxsizebuffering', 'cache.max.bytes.buffering'],
  ['statestorecachemaxsize', 'statestore.cache.max.bytes'],
  ['security.protocol', 'security.protocol'],
  ['ssl.protocol', 'ssl.protocol'],
  ['ssl.keypassword', 'ssl.key.password'],
  ['ssl.keystorecertificatechain', 'ssl.keystore.certificate.chain'],
])

function translateSpringName(suffix: string): string | undefined {
  const name = normalizeSpringName(suffix)
  const [, store, part] = /^ssl\.(keystore|truststore)(location|password|type|key|certificates)$/.exec(name) ?? []
  return SPRING_NAMES.get(name) ?? (store && `ssl.${store}.${part}`)
}

/** In ascending order of the frameworks' precedence. */
const SECTIONS: readonly Section[] = [
  { pattern: /^(?:spring|quarkus)\.application\.(name)$/, rename: () => 'application.id' },
  { pattern: /^(?!spring\.|quarkus\.|kafka[.-])(.+)$/s },
  { pattern: /^spring\.kafka\.(.+)$/, rename: translateSpringName },
  { pattern: /^spring\.kafka\.properties\.(.+)$/ },
  { pattern: /^spring\.kafka\.streams\.(.+)$/, rename: translateSpringName },
  { pattern: /^spring\.kafka\.streams\.properties\.(.+)$/ },
  { pattern: /^spring\.cloud\.stream\.kafka\.streams\.binder\.(.+)$/, rename: translateSpringName },
  { pattern: /^spring\.cloud\.stream\.kafka\.streams\.binder\.configuration\.(.+)$/ },
  { pattern: /^kafka\.(.+)$/ },
  { pattern: /^kafka-streams\.(.+)$/ },
  { pattern: /^quarkus\.kafka-streams\.(.+)$/, rename: (suffix) => suffix.replaceAll('-', '.') },
]

const QUARKUS_KEY = /^(quarkus|kafka-streams)\.|^kafka\.bootstrap\.servers$/
const SPRING_VARIABLE = /^SPRING_(CLOUD_STREAM_)?KAFKA_/
const QUARKUS_VARIABLE = /^(QUARKUS_)?KAFKA_/
const SIZE_UNITS = ['B', 'KB', 'MB', 'GB', 'TB']

/** Strips Spring Boot and Quarkus prefixes. In a file without them, each key is a Kafka name. */
export function extractKafkaProperties(
  file: string,
  entries: readonly ActiveEntry[],
  env: NodeJS.ProcessEnv,
  isKafkaName: (name: string) => boolean,
): KafkaProperties {
  const entriesByKey = indexByPlainKey(entries)
  const keys = [...entriesByKey.keys()]
  const isSpring = keys.some((key) => key.startsWith('spring.'))
  const isFramework = isSpring || keys.some((key) => QUARKUS_KEY.test(key))
  // A framework's file declares Kafka's config providers under a prefix.
  const findKey = (key: string): string =>
    (key.startsWith('config.providers') && keys.findLast((candidate) => candidate.endsWith(`.${key}`))) || key
  const variables = new VariableResolver(env, (key) => entriesByKey.get(findKey(key))?.text, isFramework)
  const referencedKeys = new Set(entries.flatMap(({ text }) => text.match(/(?<=\$\{)[\w.-]+/g) ?? []))
  const rankedProperties: { rank: number; key: string; name: string; property: Property }[] = []
  const unrelated: Property[] = []
  for (const [key, entry] of entriesByKey) {
    const location = { file, ...entry }
    const resolveValue = (): string =>
      variables.resolve(entry.text, (problem) => createPropertyError(location, problem))
    const { rank, name } = (isFramework && matchSection(key, isSpring)) || { rank: 0, name: key }
    const isUnprefixedKey = name === key
    const property = createLazyProperty(
      location,
      isUnprefixedKey ? resolveValue : (): string => normalizeFrameworkValue(name, resolveValue()),
    )
    const isApplicationKey = referencedKeys.has(key) || (isFramework && !/kafka/i.test(key))
    if (isUnprefixedKey && isApplicationKey && !isKafkaName(key)) unrelated.push(property)
    else rankedProperties.push({ rank, key, name, property })
  }
  const byName = new Map(rankedProperties.sort((a, b) => a.rank - b.rank).map(({ name, property }) => [name, property]))
  if (isFramework) {
    for (const name of ['application.id', 'bootstrap.servers'])
      checkShadowedProperty(rankedProperties.filter((candidate) => candidate.name === name))
    checkEnvironmentOverrides(file, env, isSpring ? SPRING_VARIABLE : QUARKUS_VARIABLE, byName)
  }
  return { byName, unrelated, referencedKeys, variables }
}

/** As in Java, the last entry for a key wins. List items are joined, and Spring's `a[b.c]` becomes `a.b.c`. */
function indexByPlainKey(entries: readonly ActiveEntry[]): Map<string, ActiveEntry> {
  const entriesByKey = new Map<string, ActiveEntry>()
  for (const entry of entries) {
    const [, list, index] = /^((?:spring|quarkus|kafka|bootstrap)\b.+)\[(\d+)\]$/.exec(entry.plainKey) ?? []
    const rawKey = list ?? entry.plainKey
    const key = rawKey.startsWith('spring.') ? rawKey.replace(/\.?\[([^[\]]+)\]/g, '.$1') : rawKey
    const previousEntry = Number(index) > 0 ? entriesByKey.get(key) : undefined
    entriesByKey.set(key, previousEntry ? { ...previousEntry, text: `${previousEntry.text},${entry.text}` } : entry)
  }
  return entriesByKey
}

function matchSection(key: string, isSpring: boolean): { rank: number; name: string } | undefined {
  // In Spring, `kafka.*` keys are application-defined.
  if (isSpring && key.startsWith('kafka.')) return undefined
  for (let rank = SECTIONS.length - 1; rank >= 0; rank--) {
    const { pattern, rename } = SECTIONS[rank]!
    const suffix = pattern.exec(key)?.[1]
    const name = suffix && (rename ? rename(suffix) : suffix)
    if (name) return { rank, name }
  }
  return undefined
}

/** Converts the frameworks' sizes with units to bytes, and their file URLs to paths. */
function normalizeFrameworkValue(name: string, value: string): string {
  if (name.endsWith('.location')) return value.replace(/^file:(\/\/)?/, '')
  const [, digits, unit] = (name.includes('cache.max.bytes') && /^(\d+) *([KMGT]?B)$/i.exec(value)) || []
  return unit ? String(Number(digits) * 1024 ** SIZE_UNITS.indexOf(unit.toUpperCase())) : value
}
