import { ConfigError } from '../errors/errors.ts'
import { isObject } from './checks.ts'
import { findNearestName } from './nearest-name.ts'
import type { FieldRules } from './rules.ts'
import { findUnknownKey, Validator } from './validator.ts'

const configValidator = new Validator((message) => new ConfigError('INVALID_CONFIG', message), formatRedacted)

function formatHint(key: string, knownKeys: readonly string[]): string {
  const camelCase = key.replace(/[._-](\w)/g, (_, letter: string) => letter.toUpperCase())
  const nearest = findNearestName(camelCase, knownKeys)
  if (nearest !== undefined) return `Did you mean "${nearest}"?`
  if (/^(sasl|ssl|security)\b/.test(key) && knownKeys.includes('client')) {
    return "Settings of the Kafka client go under `client`, by librdkafka's names."
  }
  return `The settings are ${knownKeys.join(', ')}.`
}

function formatRedacted(value: unknown, expected: string): string {
  // A value may contain a password, unless it is a short plain string where no object is expected.
  if (typeof value === 'string' && !expected.startsWith('an object') && /^[\w .-]{0,40}$/.test(value))
    return `"${value}"`
  return value === null || ['number', 'boolean'].includes(typeof value) ? String(value) : `this ${typeof value}`
}

/** Throws a ConfigError for the first unknown key, missing key or invalid value. */
export function checkConfig(config: unknown, rules: FieldRules): void {
  if (!isObject(config)) throw new ConfigError('INVALID_CONFIG', 'The config must be an object.')
  const key = findUnknownKey(config, rules)
  if (key !== undefined) {
    throw new ConfigError('UNKNOWN_CONFIG', `Unknown setting "${key}". ${formatHint(key, Object.keys(rules))}`)
  }
  configValidator.checkFields(config, rules, (name) => `The setting "${name}"`)
}
