import type { ProcessingContext } from '../../api/processor.ts'
import { getNode } from './node-lookup.ts'

/**
 * Commits the integer that `getValue` returns, if any, in the metadata of the task's offsets. Returns the value of the
 * last commit before the task started. `name` must contain a colon, so that it differs from every store's name.
 */
export function persistNumber(
  context: ProcessingContext,
  name: string,
  getValue: () => number | undefined,
): number | undefined {
  const { scope } = getNode(context)
  scope.persistedNumbers.set(name, getValue)
  return scope.restoredNumbers.get(name)
}
