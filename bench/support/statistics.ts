/** Returns the value at index `floor(fraction * length)` of the sorted `values`. `fraction` must be below 1. */
export function computeQuantile(values: readonly number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * fraction)]!
}

/** Returns the median, or the greater of the two middle values. */
export function computeMedian(values: readonly number[]): number {
  return computeQuantile(values, 0.5)
}
