// Twice the items may take more than twice the time, and a timeout costs far more than a small batch.
const SAFE_TIMEOUT_FRACTION = 1 / 4

/** Adaptive limit on a batch's item count. It halves after a timeout, and doubles after a fast write. */
export class BatchSizeLimit {
  private maxItems = Infinity
  private timeoutMs = 0

  isWithinLimit(itemCount: number): boolean {
    return itemCount <= this.maxItems
  }

  recordTimeout(itemCount: number, elapsedMs: number): void {
    if (itemCount === 0) return
    this.maxItems = Math.ceil(itemCount / 2)
    this.timeoutMs = elapsedMs
  }

  recordSuccess(itemCount: number, elapsedMs: number): void {
    if (elapsedMs <= this.timeoutMs * SAFE_TIMEOUT_FRACTION) this.maxItems = Math.max(this.maxItems, 2 * itemCount)
  }
}
