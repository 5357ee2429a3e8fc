import type { Result } from './model.ts'
import { emitsUpdates, type Step } from './plan.ts'

const MAX_EXAMPLES = 3

function formatResult(step: Step, { key, value, timestamp }: Result): string {
  const hasFixedTimestamp = !emitsUpdates(step) || step.operator === 'windows'
  return `${key}=${value!.count}/${value!.checksum}${hasFixedTimestamp ? `@${timestamp}` : ''}`
}

function formatExamples(label: string, examples: readonly string[]): string[] {
  return examples.length === 0 ? [] : [`${examples.length} ${label} (${examples.slice(0, MAX_EXAMPLES).join(' ')})`]
}

/** Compares the records that `step` emitted with the model's results, and describes the difference if there is one. */
export function compareResults(
  step: Step,
  expected: readonly Result[],
  emitted: readonly Result[],
): string | undefined {
  const actual = emitsUpdates(step) ? [...new Map(emitted.map((record) => [record.key, record])).values()] : emitted
  // The last flush records stay buffered, so results that come from flush records alone are not compared.
  const isCompared = ({ value }: Result): boolean => value !== null && value.count > 0
  const remaining = Map.groupBy(expected.filter(isCompared), (result) => formatResult(step, result))
  const [unexpected, stale]: [string[], string[]] = [[], []]
  for (const result of actual.filter(isCompared)) {
    const text = formatResult(step, result)
    const match = remaining.get(text)?.pop()
    if (!match) unexpected.push(text)
    else if (step.operator === 'plain table join' && !match.allowedRows!.includes(result.value!.row ?? null))
      stale.push(text)
  }
  const isOptional = ({ allowedRows }: Result): boolean =>
    step.operator === 'plain table join' && step.type === 'join' && allowedRows!.includes(null)
  const missing = [...remaining.values()].flat().filter((result) => !isOptional(result))
  const differences = [
    ...formatExamples(
      'missing',
      missing.map((result) => formatResult(step, result)),
    ),
    ...formatExamples('unexpected', unexpected),
    ...formatExamples('joined with a stale row', stale),
  ]
  return differences.length === 0 ? undefined : `${step.name} (${step.operator}): ${differences.join(', ')}`
}
