/**
 * The position of a unit of work in synchronous execution order. Work that is queued, or that continues after its
 * caller has returned, gets the caller's position with one number appended, so positions are paths in a tree.
 */
export type Position = readonly number[]

/** The position of work that the task starts itself: a source record or a punctuation. All other work is earlier. */
export const LATEST: Position = []

/** Whether a synchronous run would finish the work at `a` before that at `b`. A call ends after all that it caused. */
export function isBefore(a: Position, b: Position): boolean {
  const commonLength = Math.min(a.length, b.length)
  for (let index = 0; index < commonLength; index++) if (a[index] !== b[index]) return a[index]! < b[index]!
  return a.length > b.length
}
