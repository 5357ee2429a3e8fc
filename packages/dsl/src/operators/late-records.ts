import type { ProcessorContext } from '#core'
import { skipLateRecord } from '#core/internal'
import { type AnyRecord, createOperator, type Operator } from './operator.ts'

/** The value of a late record between its operator and the nodes that separate late records from results. */
class LateValue {
  readonly value: unknown
  readonly input: number

  constructor(value: unknown, input: number) {
    this.value = value
    this.input = input
  }
}

/** Counts `record` as late. With `hasLateStream` it goes to the late stream of `input`, else to the dead-letter topic. */
export function divertLateRecord(
  context: ProcessorContext,
  record: AnyRecord,
  hasLateStream: boolean,
  input = 0,
): void {
  skipLateRecord(context, hasLateStream)
  if (hasLateStream) context.forward(record.withValue(new LateValue(record.value, input)))
}

/** Forwards all records except late ones. */
export const resultsOperator: Operator = createOperator((context) => (record) => {
  if (!(record.value instanceof LateValue)) context.forward(record)
})

/** Forwards the late records of the operator's input with the index `input`. */
export function createLateRecordsOperator(input: number): Operator {
  return createOperator((context) => (record) => {
    const { value } = record
    if (value instanceof LateValue && value.input === input) context.forward(record.withValue(value.value))
  })
}
