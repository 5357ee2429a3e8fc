import type { StoreRow } from './store-inspection.ts'

// The interface through which remote scans read built-in stores. It is not part of `millrace/spi`.

/** The key of the method `(request: ScanStepRequest) => ScanStep` on the query view of one built-in store partition. */
export const SCAN_STEP: unique symbol = Symbol.for('millrace.scan-step')

/** The rows that a scan selects. The bounds are index keys if `index` is set, and serialized keys otherwise. */
export interface ScanBounds {
  readonly index: string | undefined
  readonly from: unknown
  readonly to: unknown
  readonly prefix: unknown
}

/** A range of positions. A row's position is the same on every instance, and positions sort as unsigned bytes. */
export interface PositionRange {
  /** Inclusive. */
  readonly from: Buffer
  /** Exclusive; null is unbounded. */
  readonly to: Buffer | null
}

/** Computes the position ranges of one store's scans. */
export interface ScanPlanner {
  /** @throws StoreError if `bounds` names an unknown index, or has an invalid index key. */
  createRange(bounds: ScanBounds): PositionRange
  /** Returns the part of `range` that follows `position` in scan order. `isInclusive` keeps `position` itself. */
  resumeRange(range: PositionRange, position: Buffer, reverse: boolean, isInclusive: boolean): PositionRange
}

/** Requests the first rows of a range in one partition. */
export interface ScanStepRequest extends PositionRange {
  readonly index: string | undefined
  readonly reverse: boolean
  /** Selects the windows that start, or the sessions that overlap, from `fromMs` to `toMs`. */
  readonly fromMs: number
  readonly toMs: number
  readonly limit: number
}

/** A serialized row and its position. */
export interface ScannedRow extends StoreRow {
  readonly position: Buffer
}

/** The result of a bounded amount of work. It may have fewer rows than the limit, or none, although more remain. */
export interface ScanStep {
  readonly rows: readonly ScannedRow[]
  /** Undefined if the step reached the end of the range. */
  readonly remainingRange: PositionRange | undefined
}
