import type { Change } from '../engine/engine.ts'
import type { GuardedEngine } from './guarded-engine.ts'
import { createTimeRangeThrough } from './ranges.ts'

/** The number of rows that one engine call of a removal handles. */
export const ROWS_PER_BATCH = 250

/** Modifies an engine's rows, and caches the row count and the earliest time, which are expensive to query. */
export class StoredRows {
  private readonly engine: GuardedEngine
  private rowCount: number | undefined
  private fromMs = Number.POSITIVE_INFINITY
  private deleteThroughMs = Number.NEGATIVE_INFINITY

  constructor(engine: GuardedEngine) {
    this.engine = engine
  }

  get knownCount(): number | undefined {
    this.engine.completeBulkLoad()
    return this.rowCount
  }

  /** A lower bound on the rows' times. */
  get earliestMs(): number {
    return this.fromMs
  }

  /** Reinitializes the cached values. Returns the earliest and latest row time, or `[]` if no row has a time. */
  reset(rowCount: number | undefined, timed: boolean): number[] {
    this.rowCount = rowCount
    this.deleteThroughMs = Number.NEGATIVE_INFINITY
    this.fromMs = timed && rowCount !== 0 ? this.queryBoundaryTimeMs(false) : Number.POSITIVE_INFINITY
    return Number.isFinite(this.fromMs) ? [this.fromMs, this.queryBoundaryTimeMs(true)] : []
  }

  /** Only a file that was last written by an earlier release has to be counted, and only once. */
  count(): number {
    this.rowCount = this.knownCount ?? this.engine.runGuarded((engine) => engine.count())
    return this.rowCount
  }

  /** Returns false if the engine has no bulk load. */
  beginBulkLoad(memoryBytes: number): boolean {
    return this.engine.beginBulkLoad(memoryBytes, (rowCountDelta) => this.adjustRowCount(rowCountDelta))
  }

  /** Call `applyDeferredDelete` first. */
  write(changes: readonly Change[]): void {
    this.adjustRowCount(this.engine.runGuarded((engine) => engine.write(changes)))
    for (const { time } of changes) if (time !== null && time < this.fromMs) this.fromMs = time
  }

  /** Deletes up to `limit` of the earliest rows with time <= `timeMs`, and returns the number deleted. */
  dropThrough(timeMs: number, limit: number): number {
    if (timeMs < this.fromMs) return 0
    const deletedCount = this.engine.runGuarded((engine) => engine.deleteThrough(timeMs, limit))
    this.adjustRowCount(-deletedCount)
    this.fromMs = this.queryBoundaryTimeMs(false)
    return deletedCount
  }

  /** Defers deleting rows with time <= `timeMs` to `applyDeferredDelete`. The caller must filter them until then. */
  deferDeleteThrough(timeMs: number): void {
    if (timeMs > this.deleteThroughMs) this.deleteThroughMs = timeMs
  }

  applyDeferredDelete(): void {
    this.dropThrough(this.deleteThroughMs, 2 ** 31 - 1)
    this.deleteThroughMs = Number.NEGATIVE_INFINITY
  }

  /** Deletes up to `maxRows` rows with time <= `timeMs` in batches, and yields their keys in a reused buffer. */
  *takeThrough(timeMs: number, maxRows: number): Generator<Uint8Array> {
    for (let count = ROWS_PER_BATCH, total = 0; count === ROWS_PER_BATCH && total < maxRows; total += count) {
      const keys = this.engine.runGuarded((engine) =>
        engine.takeThrough(timeMs, Math.min(ROWS_PER_BATCH, maxRows - total)),
      )
      count = keys.length
      this.adjustRowCount(-count)
      yield* keys
    }
    this.fromMs = this.queryBoundaryTimeMs(false)
  }

  private adjustRowCount(delta: number): void {
    if (this.rowCount !== undefined) this.rowCount += delta
  }

  private queryBoundaryTimeMs(reverse: boolean): number {
    const range = { ...createTimeRangeThrough(Number.MAX_SAFE_INTEGER), reverse }
    return this.engine.runGuarded((engine) => engine.scan(range, undefined, 1))[0]?.time ?? Number.POSITIVE_INFINITY
  }
}
