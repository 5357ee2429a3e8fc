import { expect, it } from 'vitest'
import { Rules, Validator } from '../src/index.ts'

const validator = new Validator((message) => new RangeError(message))
const RULES = { limit: Rules.integer(1, 9), items: Rules.arrayOf(Rules.objectOf({ id: Rules.required(Rules.string) })) }

it('accepts absent options, and additional fields in a nested object', () => {
  const options = { limit: undefined, items: [{ id: '', extra: 1 }] }
  expect(validator.checkOptions('run', options, RULES)).toBe(options)
})

it.each([
  [[], 'must be an object of options, not an array'],
  [{ limt: 1 }, 'run has no option "limt". Did you mean "limit"?'],
  [{ toString: 1 }, 'run has no option "toString"'],
  [{ limit: null }, 'from 1 to 9, not null'],
  [{ items: [{ id: 'a' }, {}] }, '[1].id is missing'],
  [{ items: [{ id: 1 }] }, '[0].id must be a string, not 1'],
])('throws the configured error class for %j', (options, message) => {
  expect(() => validator.checkOptions('run', options, RULES)).toThrow(RangeError)
  expect(() => validator.checkOptions('run', options, RULES)).toThrow(message)
})
