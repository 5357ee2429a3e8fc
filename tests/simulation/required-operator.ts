const ADDED_OPERATOR_INTERVAL = 11

/**
 * Returns the operator that the graph of `seed` must contain. Every 11th seed gets one of `addedOperators`, so a new
 * entry there leaves the graphs of all other seeds unchanged, including those that regression tests name.
 */
export function selectRequiredOperator(
  seed: number,
  baseOperators: readonly string[],
  addedOperators: readonly string[],
): string {
  if (seed % ADDED_OPERATOR_INTERVAL !== 0) return baseOperators[seed % baseOperators.length]!
  return addedOperators[(seed / ADDED_OPERATOR_INTERVAL) % addedOperators.length]!
}
