import type { ErrorPlace } from '#common'
import type {
  PositionRange,
  ScanBounds,
  ScannedRow,
  ScanPlanner,
  ScanStep,
  ScanStepRequest,
  StoreRow,
} from '#core/internal'
import type { StoreAccess } from '#core/spi'
import { getRowBytes, MAX_PAGE_BYTES } from './engine/engine.ts'
import { EMPTY, getPrefixUpperBound, getSuccessorKey } from './format/bytes.ts'
import { encodeKeyBounds, encodeTimedKey } from './format/timed-key.ts'
import { findIndexNumber, type IndexDefinition } from './indexes/index-definition.ts'
import { encodeIndexRange } from './indexes/index-key.ts'
import { getIndexPosition, getStoreKey } from './indexes/secondary-indexes.ts'
import { isVisible, parseStoredRow, type RowFormat } from './inspection.ts'
import type { Partition } from './partition/partition.ts'

/** The number of rows that a step reads at most, including those that it skips. */
const MAX_STEP_ROWS = 256
const VERSION_SUFFIX_BYTES = 8

function intersectRanges(a: PositionRange, b: PositionRange): PositionRange {
  return {
    from: a.from.compare(b.from) > 0 ? a.from : b.from,
    to: a.to === null || (b.to !== null && b.to.compare(a.to) < 0) ? b.to : a.to,
  }
}

/** `end` is the smallest position after all rows at `position`. */
function skipThrough(range: PositionRange, position: Buffer, end: Buffer, reverse: boolean): PositionRange {
  return intersectRanges(range, reverse ? { from: EMPTY, to: position } : { from: end, to: null })
}

/** A versioned row's position omits its timestamp, so that a key does not appear again with a later version. */
function getPositionEnd(kind: string, position: Buffer): Buffer {
  return (kind === 'versioned' && getPrefixUpperBound(position)) || getSuccessorKey(position)
}

/** Creates the planner for a store of `kind`. A position is a row's key in the table of the store or of an index. */
export function createScanPlanner(
  kind: string,
  indexes: readonly IndexDefinition[],
  location: ErrorPlace,
): ScanPlanner {
  const hasEscapedKeys = kind !== 'keyValue' && kind !== 'timer'
  return {
    createRange({ index, from, to, prefix }: ScanBounds): PositionRange {
      if (index !== undefined) {
        findIndexNumber(indexes, index, location)
        const prefixRange = encodeIndexRange(prefix, prefix, index, location)
        return intersectRanges(encodeIndexRange(from, to, index, location), prefixRange)
      }
      const [low = null, high = null, start = EMPTY] = [from, to, prefix] as (Buffer | undefined)[]
      const storedPrefix = hasEscapedKeys ? Buffer.from(encodeTimedKey(start!, 0).subarray(0, -2)) : start!
      return intersectRanges(
        hasEscapedKeys ? encodeKeyBounds(low, high) : { from: low ?? EMPTY, to: high && getSuccessorKey(high) },
        { from: storedPrefix, to: getPrefixUpperBound(storedPrefix) },
      )
    },

    resumeRange(range, position, reverse, isInclusive): PositionRange {
      const end = getPositionEnd(kind, position)
      return isInclusive ? skipThrough(range, end, position, reverse) : skipThrough(range, position, end, reverse)
    },
  }
}

/**
 * Reads the first rows of `request`, up to `MAX_STEP_ROWS` and `MAX_PAGE_BYTES`, without deserializing them. It
 * returns no row while the cache is being sorted.
 */
export function readScanStep(
  partition: Partition,
  access: StoreAccess,
  format: RowFormat,
  request: ScanStepRequest,
): ScanStep {
  const { index, from, to, reverse, fromMs, toMs, limit } = request
  const indexTable = index === undefined ? undefined : partition.indexes?.table
  if (!partition.table.prepareScanStep() || indexTable?.prepareScanStep() === false)
    return { rows: [], remainingRange: { from, to } }
  const { table, range } =
    index === undefined
      ? { table: partition.table, range: { from, to, reverse } }
      : partition.openIndexRange(index, request, reverse)
  const rows: ScannedRow[] = []
  const toPosition = (key: Buffer): Buffer => (index === undefined ? key : getIndexPosition(key))
  // Superseded versions and windows outside the time range do not count towards the limit.
  const isSparse = format.kind === 'versioned' || Number.isFinite(fromMs) || Number.isFinite(toMs)
  const page = table.readBoundedPage(range, isSparse ? MAX_STEP_ROWS : Math.min(limit, MAX_STEP_ROWS))
  let readBytes = 0
  for (const pageRow of page.rows) {
    const storeKey = index === undefined ? undefined : getStoreKey(pageRow)
    const row = storeKey ? { key: storeKey, entry: Buffer.from(partition.table.get(storeKey)!), time: null } : pageRow
    readBytes += getRowBytes(row)
    const isLive = isVisible(partition, row, access.streamTimeMs)
    if (!isLive && readBytes < MAX_PAGE_BYTES) continue
    const isVersion = isLive && format.kind === 'versioned'
    const position = isVersion ? pageRow.key.subarray(0, -VERSION_SUFFIX_BYTES) : toPosition(pageRow.key)
    const storeRow = isLive ? parseStoredRow(partition, format, row) : undefined
    if (storeRow && isInTimeRange(format.kind, storeRow, request)) rows.push({ ...storeRow, position })
    if (rows.length < limit && readBytes < MAX_PAGE_BYTES && pageRow.key !== page.lastKey) continue
    const end = isVersion ? getPositionEnd(format.kind, position) : getSuccessorKey(position)
    return { rows, remainingRange: skipThrough(request, position, end, reverse) }
  }
  const last = page.lastKey && toPosition(page.lastKey)
  return { rows, remainingRange: last && skipThrough(request, last, getSuccessorKey(last), reverse) }
}

function isInTimeRange(kind: string, { window }: StoreRow, { fromMs, toMs }: ScanStepRequest): boolean {
  return !window || (window.start <= toMs && (kind === 'session' ? window.end : window.start) >= fromMs)
}
