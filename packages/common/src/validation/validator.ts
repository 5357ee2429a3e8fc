import { isObject } from './checks.ts'
import { findNearestName } from './nearest-name.ts'
import type { FieldRules, Rule } from './rules.ts'

const MAX_QUOTED_LENGTH = 80

/** Quotes a name for an error message, truncated to 80 characters. */
export function quoteName(name: string): string {
  return JSON.stringify(name.length > MAX_QUOTED_LENGTH ? `${name.slice(0, MAX_QUOTED_LENGTH)}…` : name)
}

/** Formats an invalid value for an error message, without the contents of an object. */
export function formatValue(value: unknown): string {
  if (typeof value === 'string') return quoteName(value)
  if (Array.isArray(value)) return 'an array'
  if (value instanceof Promise) return 'a promise'
  if (typeof value === 'function') return 'a function'
  return isObject(value) ? 'an object' : String(value)
}

/** Returns a sentence that suggests the nearest known name, with a leading space, or '' if no name is similar. */
export function formatSuggestion(name: string, knownNames: Iterable<string>): string {
  const nearest = findNearestName(name, knownNames)
  return nearest === undefined ? '' : ` Did you mean ${quoteName(nearest)}?`
}

/** Checks values against rules. Each `label` is the subject of the error message, such as "The name of addSink". */
export class Validator<E extends Error = Error> {
  private readonly createError: (message: string) => E
  private readonly format: (value: unknown, expected: string) => string

  /** `createError` selects the class and code of the errors. Pass `format` to redact values that may be secrets. */
  constructor(createError: (message: string) => E, format: (value: unknown, expected: string) => string = formatValue) {
    this.createError = createError
    this.format = format
  }

  /** Creates the error for a value that fails a check which is not a `Rule`. */
  createValueError(label: string, expected: string, value: unknown): E {
    return this.createError(`${label} must be ${expected}, not ${this.format(value, expected)}.`)
  }

  /** Returns `value` if it and its nested values satisfy `rule`. */
  check<T>(label: string, value: T, rule: Rule): T {
    if (!rule.accepts(value)) throw this.createValueError(label, rule.expected, value)
    for (const [pathSuffix, child, childRule] of rule.getChildren?.(value) ?? []) {
      this.checkOptional(label + pathSuffix, child, childRule)
    }
    return value
  }

  /** Like `check`, but accepts undefined unless the rule is `required`. */
  checkOptional<T>(label: string, value: T, rule: Rule): T {
    if (value !== undefined) return this.check(label, value, rule)
    if (rule.required) throw this.createError(`${label} is missing. It must be ${rule.expected}.`)
    return value
  }

  /** Checks the fields that have a rule, and ignores the others. */
  checkFields(object: Record<string, unknown>, rules: FieldRules, getLabel: (name: string) => string): void {
    for (const [name, rule] of Object.entries(rules)) this.checkOptional(getLabel(name), object[name], rule)
  }

  /** Checks the options object of `call`. An unknown key is an error, so that a misspelled option is not ignored. */
  checkOptions(call: string, options: unknown, rules: FieldRules): Record<string, any> {
    if (!isObject(options)) throw this.createValueError(`The argument of ${call}`, 'an object of options', options)
    const unknownKey = findUnknownKey(options, rules)
    if (unknownKey !== undefined) {
      const names = Object.keys(rules)
      const suggestion = formatSuggestion(unknownKey, names)
      throw this.createError(
        `${call} has no option ${quoteName(unknownKey)}.${suggestion} Its options are ${names.join(', ')}.`,
      )
    }
    this.checkFields(options, rules, (name) => `The option ${name} of ${call}`)
    return options
  }
}

/** Returns the first key of `object` that has no rule. */
export function findUnknownKey(object: object, rules: FieldRules): string | undefined {
  return Object.keys(object).find((key) => !Object.hasOwn(rules, key))
}
