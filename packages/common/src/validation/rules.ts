import { getTopicNameError, isObject } from './checks.ts'

/** A constraint on a setting, an argument or a JSON field. */
export interface Rule {
  /** Completes the sentence "it must be …". */
  readonly expected: string
  readonly required?: boolean
  accepts(value: unknown): boolean
  /** Returns the nested values of an accepted value. A `Validator` checks them too; `accepts` does not. */
  getChildren?(value: any): readonly (readonly [pathSuffix: string, value: unknown, createRule: Rule])[]
}

/** One rule for each key of a config. */
export type RulesOf<Config> = { readonly [Key in keyof Config]-?: Rule }

/** Rules by field name. */
export type FieldRules = Readonly<Record<string, Rule>>

const MAX_TIMER_MS = 2 ** 31 - 1

function createRule(expected: string, accepts: (value: unknown) => boolean): Rule {
  return { expected, accepts }
}

/** Building blocks for the rules of a config. */
export const Rules = {
  text: createRule('a non-empty string', (value) => typeof value === 'string' && value !== ''),
  string: createRule('a string', (value) => typeof value === 'string'),
  number: createRule('a number', (value) => typeof value === 'number'),
  any: createRule('any value', () => true),
  flag: createRule('true or false', (value) => typeof value === 'boolean'),
  callback: createRule('a function', (value) => typeof value === 'function'),
  object: createRule('an object', isObject),
  /** A string that is valid in a topic name and in a directory name. */
  name: createRule(
    'up to 249 letters, digits, dots, underscores and hyphens',
    (value) => typeof value === 'string' && getTopicNameError(value) === undefined,
  ),
  integer: (min: number, max: number = MAX_TIMER_MS): Rule =>
    createRule(
      `an integer from ${min}${max === Number.MAX_SAFE_INTEGER ? '' : ` to ${max}`}`,
      (value) => typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max,
    ),
  oneOf: (...choices: readonly string[]): Rule =>
    createRule(choices.map((choice) => `'${choice}'`).join(' or '), (value) => choices.includes(value as string)),
  either: (...rules: readonly Rule[]): Rule =>
    createRule(rules.map((alternative) => alternative.expected).join(', or '), (value) =>
      rules.some((alternative) => alternative.accepts(value)),
    ),
  listOf: (item: Rule): Rule =>
    createRule(
      `a non-empty list, each entry ${item.expected}`,
      (value) => Array.isArray(value) && value.length > 0 && value.every((entry) => item.accepts(entry)),
    ),
  recordOf: (...types: readonly string[]): Rule =>
    createRule(
      `an object whose values are of type ${types.join(' or ')}`,
      (value) => isObject(value) && Object.values(value).every((entry) => types.includes(typeof entry)),
    ),
  withMethods: (expected: string, ...methods: readonly string[]): Rule =>
    createRule(expected, (value) => isObject(value) && methods.every((method) => typeof value[method] === 'function')),
  /** An array, which may be empty. */
  arrayOf: (item: Rule): Rule => ({
    expected: 'an array',
    accepts: Array.isArray,
    getChildren: (array: unknown[]) => array.map((value, index) => [`[${index}]`, value, item]),
  }),
  /** An object, which may have additional fields. A function selects the rules by the object's contents. */
  objectOf: (fields: FieldRules | ((object: Record<string, unknown>) => FieldRules)): Rule => ({
    expected: 'an object',
    accepts: isObject,
    getChildren: (object) =>
      Object.entries(typeof fields === 'function' ? fields(object) : fields).map(([name, field]) => [
        `.${name}`,
        object[name],
        field,
      ]),
  }),
  required: (inner: Rule): Rule => ({ ...inner, required: true }),
} as const
