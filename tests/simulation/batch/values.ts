// The application's own callbacks. The topology and the batch model share these, and nothing else.

/** A record's value. Addition is commutative, so no aggregate depends on the order of its records. */
export interface Value {
  /** The number of input records that the value was computed from. */
  readonly count: number
  readonly checksum: number
  /** Only in the result of a join with a plain table: the checksum of the row, or null if there was none. */
  readonly row?: number | null
}

const MODULUS = 1_000_003

/** The identity of addition, and the value of flush records. No callback changes it, drops it or changes its key. */
export const ZERO: Value = { count: 0, checksum: 0 }

/** These keys cover every partition of a topic with one to four partitions. */
export const KEYS: readonly string[] = ['k5', 'k6', 'k8', 'k64']

/** These keys also cover every partition. They flush a plain table without overwriting its rows. */
export const FLUSH_KEYS: readonly string[] = ['flush7', 'flush2', 'flush6', 'flush0']

export function addValues(total: Value, value: Value): Value {
  return { count: total.count + value.count, checksum: (total.checksum + value.checksum) % MODULUS }
}

export function subtractValues(total: Value, value: Value): Value {
  return { count: total.count - value.count, checksum: (total.checksum + MODULUS - value.checksum) % MODULUS }
}

/** Combines the two sides of a join. The result changes if the sides are swapped. */
export function joinValues(left: Value | null, right: Value | null): Value {
  const [first, second] = [left ?? ZERO, right ?? ZERO]
  return { count: first.count + second.count, checksum: (3 * first.checksum + 7 * second.checksum) % MODULUS }
}

/** Combines a stream record with the row that it looked up. */
export function applyRow({ count, checksum }: Value, row: Value | null): Value {
  return { count, checksum: (checksum * (2 + (row?.checksum ?? 0))) % MODULUS }
}

export function isAccepted({ checksum }: Value): boolean {
  return checksum % 4 !== 1
}

/** Returns the key that is `distance` positions after `key` in `KEYS`. Other keys are unchanged. */
export function rotateKey(key: string, distance: number): string {
  const index = KEYS.indexOf(key)
  return index < 0 ? key : KEYS[(index + distance) % KEYS.length]!
}

/** Returns the key of the row that `value` refers to. */
export function getForeignKey({ checksum }: Value): string {
  return KEYS[checksum % KEYS.length]!
}

/** Formats a windowed key. */
export function formatWindow(key: string, start: number, end: number): string {
  return `${key}[${start},${end}]`
}

/** Returns the id by which `value` is deduplicated. A flush record has none. */
export function getDeduplicationId({ count, checksum }: Value): number | null {
  return count === 0 ? null : checksum % 2
}

/** Returns an id that records with different keys share. A flush record's is its key, so that it reaches every id's task. */
export function getSharedId(value: Value, key: string): string {
  const id = getDeduplicationId(value)
  return id === null ? key : KEYS[id]!
}

/** Keeps only the id of `value`, because it is unspecified which of two duplicates with one timestamp is forwarded. */
export function reduceToId(value: Value): Value {
  return value.count === 0 ? value : { count: 1, checksum: 1 + getDeduplicationId(value)! }
}

/** Returns the score of a row. Ties are frequent, and a flush row has no score. */
export function getScore({ count, checksum }: Value): number | null {
  return count === 0 ? null : checksum % 5
}

/** Returns the group of a row in a `topN`. */
export function getRankingGroup({ checksum }: Value): string {
  return KEYS[checksum % 2]!
}

/** Combines the rows of a `topN` result. The result depends on their order. */
export function combineRanked(rows: readonly { readonly value: Value | null }[]): Value {
  return rows.reduce((total, { value }) => joinValues(total, value), ZERO)
}

/** Returns the key that a `tableBy` selects from a row's value. A flush row keeps its key. */
export function selectRowKey(value: Value, key: string): string {
  return value.count === 0 ? key : getForeignKey(value)
}
