/** The time bounds of the rows that are in the engine but not in the cache. Reads outside them skip the engine. */
export class UncachedRows {
  /** Whether an uncached row without a time may exist. */
  private hasUntimedRows = false
  /** The inclusive bounds of the uncached rows' times. `fromMs > toMs` if there are none. */
  private fromMs = Number.POSITIVE_INFINITY
  private toMs = Number.NEGATIVE_INFINITY

  get isEmpty(): boolean {
    return !this.hasUntimedRows && this.fromMs > this.toMs
  }

  get earliestMs(): number {
    return this.fromMs
  }

  /** Returns whether an uncached row may have a time from `fromMs` to `toMs`, inclusive. */
  overlaps(fromMs: number, toMs: number): boolean {
    return fromMs <= this.toMs && toMs >= this.fromMs
  }

  /** Records an uncached row. `timeMs` is NaN if the row has no time. */
  add(timeMs: number): void {
    if (Number.isNaN(timeMs)) this.hasUntimedRows = true
    if (timeMs < this.fromMs) this.fromMs = timeMs
    if (timeMs > this.toMs) this.toMs = timeMs
  }

  /** Records that no uncached row has a time before `timeMs`. */
  raiseLowerBound(timeMs: number): void {
    if (timeMs > this.fromMs) this.fromMs = timeMs
    if (this.fromMs <= this.toMs) return
    this.fromMs = Number.POSITIVE_INFINITY
    this.toMs = Number.NEGATIVE_INFINITY
  }

  clear(): void {
    this.hasUntimedRows = false
    this.raiseLowerBound(Number.POSITIVE_INFINITY)
  }
}
