const MAX_FINITE_LIMIT = 1_000_000

/**
 * The maximum record count of one task in one transaction. It is halved after a timeout, since the same records would
 * time out again, and doubled after each successful commit.
 */
export class AdmissionLimit {
  private limit = Number.POSITIVE_INFINITY
  private admittedCount = 0
  private workMs = 0

  /** The number of records processed since the last commit or recovery. */
  get recordCount(): number {
    return this.admittedCount
  }

  get remainingCount(): number {
    return this.limit - this.admittedCount
  }

  /** Adds `recordCount` records, and the `durationMs` spent processing them or awaiting their calls. */
  record(recordCount: number, durationMs: number): void {
    this.admittedCount += recordCount
    this.workMs += durationMs
  }

  /** Whether the limit is 1 and the task itself, as opposed to an outage, used at least half of `timeoutMs`. */
  isSingleRecordTooSlow(timeoutMs: number): boolean {
    return this.limit === 1 && this.workMs >= timeoutMs / 2
  }

  /** Returns the new limit. */
  onTimeout(): number {
    this.limit = Math.max(1, Math.floor(this.admittedCount / 2))
    return this.limit
  }

  onCommit(): void {
    if (this.admittedCount > 0) this.limit = this.limit > MAX_FINITE_LIMIT ? Number.POSITIVE_INFINITY : this.limit * 2
    this.reset()
  }

  /** Resets the record count and the duration, and keeps the limit. */
  reset(): void {
    this.admittedCount = 0
    this.workMs = 0
  }
}
