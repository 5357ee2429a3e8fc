import { type Header, RecordHeaders } from '#common'

/**
 * Merges two sets of headers. An aggregation passes the stored result's and the new record's. A join passes the left
 * and the right side's, whichever triggered it, and empty headers for a side that is missing.
 *
 * The first record of an aggregate keeps its own headers. When sessions merge, their headers are merged in order of end
 * time, and the record's come last.
 */
export type HeadersMerger = (a: RecordHeaders, b: RecordHeaders) => RecordHeaders

function getHeaderIdentity({ key, value }: Header): string {
  return `${value?.toString('hex')}:${key}`
}

function union(a: RecordHeaders, b: RecordHeaders): RecordHeaders {
  if (b.size === 0) return a
  if (a.size === 0) return b
  const present = new Set(a.toArray().map(getHeaderIdentity))
  const added = b.toArray().filter((header) => !present.has(getHeaderIdentity(header)))
  return added.length === 0 ? a : RecordHeaders.from([...a, ...added])
}

/** The members of `HeadersMergers`. */
export interface HeadersMergers {
  /** The left side's headers; for an aggregate, its first record's. */
  readonly keepLeft: HeadersMerger
  /** The right side's headers; for an aggregate, its latest record's. */
  readonly keepRight: HeadersMerger
  /** All of `a`, then those of `b` that `a` lacks, by name and value. In an aggregate, the set can grow without bound. */
  readonly union: HeadersMerger
}

/** The built-in mergers. */
export const HeadersMergers: HeadersMergers = Object.freeze({
  keepLeft: (a: RecordHeaders) => a,
  keepRight: (_: RecordHeaders, b: RecordHeaders) => b,
  union,
})
