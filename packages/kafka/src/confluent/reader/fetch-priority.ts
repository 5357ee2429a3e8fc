import type { Cursor } from './cursor.ts'

/** A deferral discards prefetched records, so partitions with similar lags are read one after another instead. */
const LAG_RATIO = 4
const MIN_DEFERRED_LAG = 1000
/** A stalled partition is prioritized again after this many statistics, since it may have recovered and be starved. */
const STALL_RETRY_STATISTICS_COUNT = 10

/**
 * Keeps a backlog from starving other partitions. Whenever its queue has been full, librdkafka lists the partitions in
 * the same order, so the first one with a backlog fills every fetch. If a partition gets no records for a statistics
 * interval, those with much more lag are deferred until it has caught up, and for at most the next interval.
 */
export class FetchPriority {
  private readonly deferredCursors = new Set<Cursor>()
  /** The offset that each prioritized cursor is to reach. */
  private readonly targetOffsets = new Map<Cursor, number>()
  /** Each cursor's position at the previous statistics. */
  private readonly previousPositions = new WeakMap<Cursor, number>()
  /** The position at which priority brought no records, as for a partition without a leader, and when to retry. */
  private readonly stalls = new WeakMap<Cursor, { readonly position: number; readonly retryAtCount: number }>()
  private statisticsCount = 0

  isDeferred(cursor: Cursor): boolean {
    return this.deferredCursors.has(cursor)
  }

  /**
   * Begins or ends a deferral, and returns whether it did. `isDrained` means that the client's queue is empty, so
   * a prioritized partition does not wait for others.
   */
  onStatistics(cursors: readonly Cursor[], stableOffsets: ReadonlyMap<string, number>, isDrained: boolean): boolean {
    this.statisticsCount++
    const unmovedCursors = cursors.filter((cursor) => this.previousPositions.get(cursor) === cursor.position)
    for (const cursor of cursors) this.previousPositions.set(cursor, cursor.position)
    if (this.deferredCursors.size > 0) {
      const retryAtCount = this.statisticsCount + STALL_RETRY_STATISTICS_COUNT
      for (const cursor of unmovedCursors) {
        if (isDrained && this.targetOffsets.has(cursor))
          this.stalls.set(cursor, { position: cursor.position, retryAtCount })
      }
      this.endDeferral()
      return true
    }
    const getLag = ({ key, position }: Cursor): number => (stableOffsets.get(key) ?? 0) - position
    const starvedCursors = unmovedCursors.filter(
      (cursor) => cursor.state === 'flowing' && getLag(cursor) > 0 && !this.isStalled(cursor),
    )
    const maxLag = Math.max(MIN_DEFERRED_LAG, LAG_RATIO * Math.min(...starvedCursors.map(getLag)))
    for (const cursor of cursors) if (getLag(cursor) > maxLag) this.deferredCursors.add(cursor)
    if (this.deferredCursors.size === 0) return false
    for (const cursor of starvedCursors) {
      if (!this.isDeferred(cursor)) this.targetOffsets.set(cursor, stableOffsets.get(cursor.key)!)
    }
    return true
  }

  /** Ends the deferral if no prioritized partition needs records any more, and returns whether it did. */
  endIfCaughtUp(isCurrent: (cursor: Cursor) => boolean): boolean {
    if (this.deferredCursors.size === 0) return false
    for (const [cursor, offset] of this.targetOffsets) {
      if (cursor.position < offset && cursor.state === 'flowing' && isCurrent(cursor)) return false
    }
    this.endDeferral()
    return true
  }

  private isStalled(cursor: Cursor): boolean {
    const stall = this.stalls.get(cursor)
    return stall?.position === cursor.position && this.statisticsCount < stall.retryAtCount
  }

  private endDeferral(): void {
    this.deferredCursors.clear()
    this.targetOffsets.clear()
  }
}
