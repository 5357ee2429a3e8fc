import { existsSync } from 'node:fs'
import { basename, dirname, extname, join } from 'node:path'
import { createPropertyError, type Entry, parseList } from './property.ts'
import { VariableResolver } from './variables.ts'

const QUARKUS_PROFILE = /^%([\w,-]+)\.(.+)$/
const SPRING_CONDITION = /^spring\.(config\.activate\.on[-_]?profile|profiles)(\[\d+\])?$/i
const EXTERNAL_SOURCE_KEY =
  /^(spring\.(config\.(import|activate\.on[-_]?cloud)|profiles\.(include|group))|(quarkus|smallrye)\.config\.(locations|profile\.parent))/i
const EXTERNAL_SOURCE_VARIABLE =
  /^[A-Z]+_(APPLICATION_JSON|CONFIG_(IMPORT|ADDITIONAL_?LOCATION|LOCATIONS|PROFILE_PARENT)|PROFILES_(INCLUDE|GROUP_\w+))$/

/** An active entry, and its key without the profile prefix. */
export interface ActiveEntry extends Entry {
  readonly plainKey: string
}

/** Returns the entries that Spring or Quarkus would use, lowest precedence first. Throws if other files apply. */
export function selectActiveEntries(
  file: string,
  documents: readonly Entry[][],
  env: NodeJS.ProcessEnv,
): ActiveEntry[] {
  const getActiveProfiles = (key: string, variable: string, fallback: string[]): string[] => {
    const matches = documents.flat().filter((entry) => entry.key.replace(/\[\d+\]$/, '').toLowerCase() === key)
    // A later value replaces an earlier one, including a whole list.
    const entries = matches.slice(matches.findLastIndex((entry) => !/\[[1-9]\d*\]$/.test(entry.key)))
    const resolveEntry = (entry: Entry): string =>
      new VariableResolver(env, undefined, true).resolve(entry.text, (problem) =>
        createPropertyError({ file, ...entry }, problem),
      )
    const profiles = parseList(env[variable] || entries.map(resolveEntry).join())
    return profiles.length > 0 ? profiles : fallback
  }
  const defaultProfiles = getActiveProfiles('spring.profiles.default', 'SPRING_PROFILES_DEFAULT', ['default'])
  const springProfiles = getActiveProfiles('spring.profiles.active', 'SPRING_PROFILES_ACTIVE', defaultProfiles)
  const quarkusProfiles = getActiveProfiles('quarkus.profile', 'QUARKUS_PROFILE', ['prod'])
  const entries = documents.filter((document) => isActive(file, document, springProfiles)).flat()
  const activeEntries = [
    ...entries.filter(({ key }) => !QUARKUS_PROFILE.test(key)).map((entry) => ({ ...entry, plainKey: entry.key })),
    ...quarkusProfiles.flatMap((profile) =>
      entries.flatMap((entry) => {
        const [, profiles, plainKey] = QUARKUS_PROFILE.exec(entry.key) ?? []
        return plainKey && parseList(profiles).includes(profile) ? { ...entry, plainKey } : []
      }),
    ),
  ]
  const importEntry = activeEntries.find(({ plainKey }) => EXTERNAL_SOURCE_KEY.test(plainKey))
  if (importEntry)
    throw createPropertyError(
      { file, ...importEntry },
      'imports external settings. Copy the Kafka settings into this file.',
    )
  for (const [prefix, profiles] of [
    ['spring.', springProfiles],
    ['quarkus.', quarkusProfiles],
  ] as const) {
    const firstEntry = activeEntries.find(({ plainKey }) => plainKey.startsWith(prefix))
    const sourceVariable = Object.keys(env).find(
      (name) =>
        env[name] && name.toLowerCase().startsWith(prefix.replace('.', '_')) && EXTERNAL_SOURCE_VARIABLE.test(name),
    )
    if (firstEntry && sourceVariable)
      throw createPropertyError(
        { file, ...firstEntry },
        `is from a file that the variable ${sourceVariable} can override. Copy its Kafka settings into this file, and unset it.`,
      )
    const overrideFile =
      firstEntry && profiles.flatMap((profile) => getProfileFilePaths(file, profile)).find(existsSync)
    if (overrideFile)
      throw createPropertyError(
        { file, ...firstEntry },
        `is from a file that ${overrideFile} overrides. Merge the two into one.`,
      )
  }
  return activeEntries
}

function isActive(file: string, document: readonly Entry[], profiles: readonly string[]): boolean {
  const conditions = document.filter(({ key }) => SPRING_CONDITION.test(key))
  const isSatisfied = (condition: Entry): boolean => {
    if (/[&()]/.test(condition.text))
      throw createPropertyError({ file, ...condition }, 'must be a list of profiles, without "&".')
    const names = parseList(condition.text.replaceAll('|', ','))
    return names.some((name) => profiles.includes(name.replace(/^!/, '')) !== name.startsWith('!'))
  }
  return conditions.length === 0 || conditions.some(isSatisfied)
}

function getProfileFilePaths(file: string, profile: string): string[] {
  if (basename(file, extname(file)) !== 'application') return []
  return ['properties', 'yml', 'yaml'].map((extension) => join(dirname(file), `application-${profile}.${extension}`))
}
