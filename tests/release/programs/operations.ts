import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import type { Scenario } from './scenario.ts'

function validateValue(value: string | null): string | null {
  if (value === 'invalid') throw new Error('The record value is invalid.')
  return value
}

/** Copies `in` to `out`, and fails on the value `invalid`. It is the subject of `millrace skip` and `millrace dlq`. */
export const FAILING_SCENARIO: Scenario = {
  topology(prefix) {
    const builder = new StreamsBuilder()
    builder
      .stream(`${prefix}in`, Serdes.string, Serdes.string)
      .mapValues(validateValue)
      .to(`${prefix}out`, Serdes.string, Serdes.string)
    return builder.build()
  },
  config: { deadLetterTopic: 'dead-letters' },
  before: 'a=1@1 a=invalid@2',
  after: 'a=2@4',
}
