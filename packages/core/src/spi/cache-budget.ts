/** The memory budget that all caches of one instance share, including SQLite's page caches. */
export class CacheBudget {
  readonly maxBytes: number
  private cacheCount = 0

  constructor(maxBytes: number) {
    this.maxBytes = maxBytes
  }

  /** The number of bytes that each cache may hold now. */
  get shareBytes(): number {
    return Math.floor(this.maxBytes / Math.max(1, this.cacheCount))
  }

  /** Adds a cache to the budget. Call the returned function when that cache closes. */
  join(): () => void {
    this.cacheCount++
    return () => {
      this.cacheCount--
    }
  }
}
