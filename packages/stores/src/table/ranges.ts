import type { EntryCache } from '../cache/entry-cache.ts'
import { getRowBytes, isFullPage, MAX_PAGE_BYTES, type Range, type Row } from '../engine/engine.ts'
import { EMPTY, getSuccessorKey } from '../format/bytes.ts'

/** All rows, by key. */
export const ALL_KEYS: Range = { from: EMPTY, to: null, reverse: false }

/** The rows whose time is within these inclusive bounds, earliest first. */
export function createTimeRange(fromMs: number, toMs: number): Range {
  return { from: EMPTY, to: null, times: { fromMs, toMs }, reverse: false }
}

/** The rows that have a time, up to and including `toMs`, earliest first. */
export function createTimeRangeThrough(toMs: number): Range {
  return createTimeRange(Number.MIN_SAFE_INTEGER, toMs)
}

/** The rows of a range of keys up to `lastKey`, or up to the end of the range if that is undefined. */
export interface BoundedPage {
  readonly rows: readonly Row[]
  readonly lastKey: Buffer | undefined
}

/** Converts a page that was read with `limit`. */
export function toBoundedPage(rows: readonly Row[], limit: number): BoundedPage {
  return { rows, lastKey: isFullPage(rows, limit) ? rows.at(-1)!.key : undefined }
}

/** Returns the part of a range of keys that ends with `lastKey`, in scan order. */
export function truncateRange(range: Range, lastKey: Buffer): Range {
  return range.reverse ? { ...range, from: lastKey } : { ...range, to: getSuccessorKey(lastKey) }
}

/** Merges the first `limit` rows of `overlay` into a page, and removes the page's rows that `overlay` replaces. */
export function applyOverlay(
  range: Range,
  page: BoundedPage,
  overlay: Pick<EntryCache, 'readPage'>,
  isReplaced: (key: Buffer) => boolean,
  limit: number,
): BoundedPage {
  const overlayRows = overlay.readPage(page.lastKey ? truncateRange(range, page.lastKey) : range, undefined, limit)
  const keptRows = page.rows.filter(({ key }) => !isReplaced(key))
  const { rows, lastKey } = toBoundedPage(mergePages(range, overlayRows, keptRows, limit), limit)
  return { rows, lastKey: lastKey ?? page.lastKey }
}

/** Returns a negative number if `a` precedes `b` in the range's scan order. */
export function compareRows({ times, reverse }: Range, a: Row, b: Row): number {
  const order = (times ? a.time! - b.time! : 0) || a.key.compare(b.key)
  return reverse ? -order : order
}

/** Merges two pages of `range` without duplicates, up to `limit` rows or `MAX_PAGE_BYTES`. */
export function mergePages(range: Range, leftPage: Row[], rightPage: Row[], limit: number): Row[] {
  if (leftPage.length === 0 || rightPage.length === 0) return leftPage.length === 0 ? rightPage : leftPage
  const rows: Row[] = []
  for (
    let a = 0, b = 0, bytes = 0;
    rows.length < limit && bytes < MAX_PAGE_BYTES && (a < leftPage.length || b < rightPage.length);
  ) {
    const order =
      a === leftPage.length ? 1 : b === rightPage.length ? -1 : compareRows(range, leftPage[a]!, rightPage[b]!)
    rows.push(order <= 0 ? leftPage[a++]! : rightPage[b]!)
    if (order >= 0) b++
    bytes += getRowBytes(rows.at(-1)!)
  }
  return rows
}
