import { type Rule, Rules, type Serde, topologyValidator } from '#common'

/** Checks that each value of `functions`, keyed by parameter name, is a function. */
export function checkFunctions(call: string, functions: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(functions)) {
    topologyValidator.check(`The ${name} of ${call}`, value, Rules.callback)
  }
}

/** Checks that each value of `serdes`, keyed by parameter name, is a serde. The DSL has no default serdes. */
export function checkSerdes(
  call: string,
  serdes: Record<string, unknown>,
  ...requiredMethods: (keyof Serde<any>)[]
): void {
  const methods = requiredMethods.length > 0 ? requiredMethods : (['serialize', 'deserialize'] as const)
  for (const [name, serde] of Object.entries(serdes)) {
    if (methods.some((method) => typeof (serde as Serde<unknown> | undefined)?.[method] !== 'function')) {
      throw topologyValidator.createValueError(
        `The ${name} of ${call}`,
        'a serde, such as Serdes.string (the DSL has no default)',
        serde,
      )
    }
  }
}

/** Checks that `value` is a safe integer of at least `min`. */
export function checkInteger(label: string, value: unknown, min: number): number {
  return topologyValidator.check(label, value as number, Rules.integer(min, Number.MAX_SAFE_INTEGER))
}

const OPTION_RULES = {
  any: Rules.any,
  boolean: Rules.flag,
  function: Rules.callback,
  object: { expected: 'an object or an array', accepts: (value) => typeof value === 'object' && value !== null },
  positive: Rules.integer(1, Number.MAX_SAFE_INTEGER),
  whole: Rules.integer(0, Number.MAX_SAFE_INTEGER),
} satisfies Record<string, Rule>

/** The type of an option. With `any`, the code that uses the option checks it. */
export type OptionKind = keyof typeof OPTION_RULES

/** Checks the keys and values of an options object. */
export function checkOptions(call: string, options: unknown, kinds: Readonly<Record<string, OptionKind>>): void {
  const rules = Object.entries(kinds).map(([name, kind]) => [name, OPTION_RULES[kind]])
  topologyValidator.checkOptions(call, options, Object.fromEntries(rules))
}
