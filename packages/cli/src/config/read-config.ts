import { ConfigError, checkConfig, isObject } from '#common'
import { STREAMS_RULES } from '#core/internal'
import { createFileError } from '../errors.ts'
import { parseJson } from '../input/json.ts'
import { readTextFile } from '../input/text-file.ts'
import { parsePropertiesDocuments, parseYamlDocuments } from './documents.ts'
import { type ConfigFile, translateProperties } from './properties.ts'
import { VariableResolver } from './variables.ts'

const FILE_RULES = { ...STREAMS_RULES, applicationId: { ...STREAMS_RULES.applicationId, required: false } }

/**
 * Reads a JSON file of Millrace's settings, or the properties or YAML of a Java Streams application. In each,
 * `${NAME}` stands for an environment variable. No error shows a secret.
 *
 * @param path - The config file.
 * @param options - `env` has the variables to substitute. Default: `process.env`.
 * @throws CommandError if the file is unreadable, or has an invalid setting or an undefined variable.
 * @example
 * ```ts
 * import { readConfigFile } from 'millrace/cli'
 *
 * const { config, unmapped } = readConfigFile('kafka.properties')
 * for (const { message } of unmapped) console.warn(message)
 * console.log(config.applicationId)
 * ```
 */
export function readConfigFile(path: string, options: { readonly env?: NodeJS.ProcessEnv } = {}): ConfigFile {
  const { env = process.env } = options
  const text = readTextFile(path)
  if (text.trim() === '') throw createFileError(path, 1, 'the file is empty.')
  if (/\.(toml|xml)$/i.test(path)) throw createFileError(path, undefined, 'a config must be JSON, .properties or YAML.')
  if (/\.ya?ml$/i.test(path)) return translateProperties(path, parseYamlDocuments(path, text), env)
  if (!/\.jsonc?$/i.test(path) && !/^\s*(\{|\/[/*])/.test(text)) {
    return translateProperties(path, parsePropertiesDocuments(path, text), env)
  }

  const json = parseJson(path, text)
  if (!isObject(json)) throw createFileError(path, 1, 'a config must be a JSON object.')
  const variables = new VariableResolver(env)
  const config = substituteStrings(json, [], (value, keys) => {
    const createError = (problem: string): Error => createFileError(path, undefined, `${keys.at(-1)} ${problem}`)
    return keys[0] === 'custom'
      ? variables.resolveIfPossible(value, createError)
      : variables.resolve(value, createError)
  })
  try {
    checkConfig(config, FILE_RULES)
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error
    // Redact the value: even a short string may be a password under the wrong key.
    throw createFileError(path, undefined, error.message.replace(/, not "[^"]*"\.$/, ', not this text.'))
  }
  return { config, unmapped: [] }
}

function substituteStrings(value: unknown, keys: string[], replace: (text: string, keys: string[]) => string): any {
  if (typeof value === 'string') return replace(value, keys)
  if (Array.isArray(value)) return value.map((item) => substituteStrings(item, keys, replace))
  if (!isObject(value)) return value
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, substituteStrings(item, [...keys, name], replace)]),
  )
}
