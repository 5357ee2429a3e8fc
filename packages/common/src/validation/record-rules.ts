import { type Rule, Rules } from './rules.ts'

/** The rule for the setting `serdes`. */
export const SERDES_RULE: Rule = Rules.withMethods('a SerdeRegistry', 'forTopic', 'forStore', 'forUnknownTopic')

/** The rule for the setting `offsetReset`. */
export const OFFSET_RESET_RULE: Rule = Rules.either(Rules.oneOf('earliest', 'latest', 'none'), {
  expected: '{ byDurationMs }',
  accepts: (value) =>
    Rules.integer(0, Number.MAX_SAFE_INTEGER).accepts((value as { byDurationMs?: unknown } | null)?.byDurationMs),
})
