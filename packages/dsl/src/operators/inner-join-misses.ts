import { SCAN_WINDOW_STARTS, type WindowStartScanner } from '#core/internal'
import type { AnyRecord } from './operator.ts'

/** The number of time buckets across a join window. A miss is counted at most one bucket after its window closes. */
const BUCKETS_PER_WINDOW = 1024

/** The windows of a stream-stream join. */
interface JoinBounds {
  readonly sides: readonly { readonly lookaheadMs: number }[]
  readonly graceMs: number
}

/**
 * Counts the records of an inner join whose window closes without a match. An inner join stores no match flags, so this
 * keeps the number of unmatched records by side and closing time, in memory whose size is independent of the traffic.
 */
export class InnerJoinMisses {
  private readonly join: JoinBounds
  private readonly stores: readonly WindowStartScanner<unknown>[]
  private readonly counters: { joinMisses: number }
  /** Records up to this time may have been stored before the task started, so they are not tracked. */
  private readonly untrackedThroughMs: number
  private readonly bucketMs: number
  private readonly unmatchedCounts = new Map<number, number>()
  private firstOpenBucket = 0
  /** The record whose neighbours are cached. They are the nearest other records of its key and side. */
  private record: AnyRecord | undefined
  private previousMs = 0
  private nextMs = 0
  private largestMs: number

  constructor(
    join: JoinBounds,
    stores: readonly WindowStartScanner<unknown>[],
    counters: { joinMisses: number },
    untrackedThroughMs: number,
  ) {
    this.join = join
    this.stores = stores
    this.counters = counters
    this.untrackedThroughMs = untrackedThroughMs
    this.largestMs = untrackedThroughMs
    const spanMs = join.sides[0]!.lookaheadMs + join.sides[1]!.lookaheadMs + join.graceMs
    this.bucketMs = Math.max(1, Math.ceil(spanMs / BUCKETS_PER_WINDOW))
  }

  /** Tracks a record of the side `input` that has found no match on its arrival. */
  addUnmatched(input: number, timestamp: number): void {
    this.largestMs = Math.max(this.largestMs, timestamp)
    if (timestamp <= this.untrackedThroughMs) return
    const bucket = this.getBucket(input, timestamp)
    if (bucket < this.firstOpenBucket) this.counters.joinMisses++
    else this.unmatchedCounts.set(bucket, (this.unmatchedCounts.get(bucket) ?? 0) + 1)
  }

  /** Stops tracking the stored record of the side `input` at `timestamp`, if `record` is its first match. */
  noteMatch(record: AnyRecord, input: number, timestamp: number): void {
    this.largestMs = Math.max(this.largestMs, record.timestamp)
    const bucket = this.getBucket(input, timestamp)
    const unmatchedCount = this.unmatchedCounts.get(bucket)
    if (!unmatchedCount || timestamp <= this.untrackedThroughMs) return
    const { sides } = this.join
    if (record !== this.record) this.findNeighbours(record, 1 - input)
    const hadMatch =
      this.previousMs >= timestamp - sides[1 - input]!.lookaheadMs ||
      this.nextMs <= timestamp + sides[input]!.lookaheadMs
    if (!hadMatch) this.unmatchedCounts.set(bucket, unmatchedCount - 1)
  }

  /** Counts the tracked records whose window has closed at `clockMs`. */
  countClosed(clockMs: number): void {
    const { unmatchedCounts, firstOpenBucket } = this
    const endBucket = Math.floor(clockMs / this.bucketMs)
    if (endBucket <= firstOpenBucket) return
    this.firstOpenBucket = endBucket
    if (endBucket - firstOpenBucket <= unmatchedCounts.size) {
      for (let bucket = firstOpenBucket; bucket < endBucket; bucket++) this.countBucket(bucket)
    } else {
      for (const bucket of unmatchedCounts.keys()) if (bucket < endBucket) this.countBucket(bucket)
    }
  }

  private countBucket(bucket: number): void {
    this.counters.joinMisses += this.unmatchedCounts.get(bucket) ?? 0
    this.unmatchedCounts.delete(bucket)
  }

  private getBucket(input: number, timestamp: number): number {
    return Math.floor((timestamp + this.join.sides[input]!.lookaheadMs + this.join.graceMs) / this.bucketMs)
  }

  private findNeighbours(record: AnyRecord, input: number): void {
    const { key, timestamp } = record
    const store = this.stores[input]!
    // A more distant record cannot have a match in common with `record`.
    const spanMs = this.join.sides[0]!.lookaheadMs + this.join.sides[1]!.lookaheadMs
    const earlier = store[SCAN_WINDOW_STARTS](key, timestamp - spanMs, timestamp, true)
    // The first row is `record` itself.
    earlier.next()
    this.record = record
    this.previousMs = earlier.next().value ?? -Infinity
    const later =
      timestamp < this.largestMs ? store[SCAN_WINDOW_STARTS](key, timestamp + 1, timestamp + spanMs, false) : undefined
    this.nextMs = later?.next().value ?? Infinity
  }
}
