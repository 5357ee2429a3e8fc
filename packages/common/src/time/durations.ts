/** A summary of measured durations. */
export interface DurationMetrics {
  readonly count: number
  readonly totalMs: number
  readonly lastMs: number
  readonly maxMs: number
}

/** Collects durations in constant space. */
export class DurationRecorder {
  private count = 0
  private totalMs = 0
  private lastMs = 0
  private maxMs = 0

  add(durationMs: number): void {
    this.count++
    this.totalMs += durationMs
    this.lastMs = durationMs
    this.maxMs = Math.max(this.maxMs, durationMs)
  }

  getSummary(): DurationMetrics {
    return { count: this.count, totalMs: this.totalMs, lastMs: this.lastMs, maxMs: this.maxMs }
  }
}
