/** In ascending severity. `unknown` may be a state loss, so it ranks above `waits`. */
const VERDICTS = ['safe', 'waits', 'unknown', 'one-way', 'loses-state'] as const

/** The classification of a change or an upgrade. */
export type Verdict = (typeof VERDICTS)[number]

/** One change and its effect. */
export interface Finding {
  readonly verdict: Verdict
  readonly change: string
  readonly effect: string
  /** The stores whose existing entries the change would misread or replace with an empty store, old name first. */
  readonly conflictingStores?: readonly string[]
}

/** Creates a finding. `change` and `effect` are complete sentences. */
export function createFinding(verdict: Verdict, change: string, effect: string): Finding {
  return { verdict, change, effect }
}

/** Returns the index of `verdict` in `VERDICTS`. */
export function getSeverity(verdict: Verdict): number {
  return VERDICTS.indexOf(verdict)
}

/** The items of `a` that are not in `b`. */
export function computeDifference(a: Iterable<string>, b: Iterable<string>): string[] {
  const excluded = new Set(b)
  return [...new Set(a)].filter((item) => !excluded.has(item))
}

/** Whether `a` and `b` contain the same names, in any order. */
export function haveSameNames(a: readonly string[], b: readonly string[]): boolean {
  return computeDifference(a, b).length === 0 && computeDifference(b, a).length === 0
}

/** Whether two of Java's generated names differ only in their numbers, which shift when an operator is added. */
export function isRenumbered(a: string, b: string): boolean {
  return a.replace(/\d{10}/g, '') === b.replace(/\d{10}/g, '')
}
