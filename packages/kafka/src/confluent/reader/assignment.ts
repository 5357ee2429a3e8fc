import { type PartitionBatch, type PartitionOffset, partitionKey, type TopicPartition } from '../../ports/ports.ts'
import { Cursor } from './cursor.ts'
import { FetchPriority } from './fetch-priority.ts'
import type { ReadResult, RecordRun, Source } from './source.ts'

/** The limit on the total buffered bytes of all paused partitions. */
const MAX_PAUSED_BYTES = 4 * 1024 * 1024

const toPartition = ({ topic, partition }: TopicPartition): TopicPartition => ({ topic, partition })

/**
 * A reader's partitions and their buffered records. A paused partition is still fetched up to `MAX_PAUSED_BYTES`, so
 * that a short pause causes no refetch. Beyond that it is unassigned: the client's own pause also discards prefetched
 * records, and can lose a start offset.
 */
export class Assignment {
  private readonly onReady: () => void
  /** What the caller has assigned. */
  private readonly cursors = new Map<string, Cursor>()
  /** The client's current assignment. It changes only between reads, so that every message has a known cursor. */
  private readonly fetching = new Map<string, Cursor>()
  /** The cursors that have a batch for the caller. */
  private readonly readyCursors = new Set<Cursor>()
  private readonly priority = new FetchPriority()
  private isStale = false
  private isSuspended = false

  constructor(onReady: () => void) {
    this.onReady = onReady
  }

  get hasReadyBatches(): boolean {
    return this.readyCursors.size > 0
  }

  /** The cursors that the client fetches for. */
  getFetchingCursors(): Cursor[] {
    return [...this.fetching.values()]
  }

  /** Whether a partition has lag, even a deferred one. */
  get isBehind(): boolean {
    return this.cursors.values().some(({ isFetchable, lag = 0 }) => isFetchable && lag > 0)
  }

  getKnownLag(): number {
    let total = 0
    for (const { lag = 0 } of this.fetching.values()) total += lag
    return total
  }

  isCurrent(cursor: Cursor): boolean {
    return this.cursors.get(cursor.key) === cursor
  }

  assign(start: PartitionOffset): void {
    const cursor = new Cursor(start, start.offset)
    this.replace(cursor)
    // The client would interpret a negative offset as a logical offset.
    if (!(start.offset >= 0)) this.markOutOfRange(cursor)
  }

  unassign(partition: TopicPartition): void {
    const key = partitionKey(partition)
    const cursor = this.cursors.get(key)
    if (cursor) this.readyCursors.delete(cursor)
    this.cursors.delete(key)
    this.isStale = true
  }

  pause(partition: TopicPartition): void {
    const cursor = this.cursors.get(partitionKey(partition))
    if (cursor?.state !== 'flowing') return
    cursor.pause()
    this.readyCursors.delete(cursor)
    if (cursor.bufferedBytes > 0 && this.getPausedBytes() > MAX_PAUSED_BYTES) this.replace(cursor.createParked(false))
  }

  resume(partition: TopicPartition): void {
    const cursor = this.cursors.get(partitionKey(partition))
    if (!cursor?.isPaused) return
    if (cursor.state === 'parked') this.isStale = true
    cursor.resume()
    if (cursor.hasMoved || cursor.lag !== undefined) this.markReady(cursor)
  }

  markOutOfRange(cursor: Cursor): void {
    cursor.markOutOfRange()
    this.isStale = true
    this.markReady(cursor)
  }

  markAtEnd(cursor: Cursor): void {
    if (cursor.lag === 0) return
    cursor.recordEnd(cursor.position)
    this.markReady(cursor)
  }

  /**
   * Reports the lag of the partitions that another's backlog keeps out of the fetches, and prioritizes them. They must
   * not appear to be at their end, or a stream would be joined with a stale table.
   */
  updateStarvedCursors(stableOffsets: ReadonlyMap<string, number>, isDrained: boolean): void {
    if (this.priority.onStatistics(this.getFetchingCursors(), stableOffsets, isDrained)) this.isStale = true
    for (const cursor of this.fetching.values()) {
      const lag = (stableOffsets.get(cursor.key) ?? 0) - cursor.position
      if (lag <= (cursor.lag ?? 0)) continue
      if (!cursor.lag) cursor.invalidateEnd()
      cursor.lag = lag
      this.markReady(cursor)
    }
  }

  restart(cursor: Cursor): void {
    this.replace(cursor.createRestarted())
  }

  /** Called when the client has been replaced by one with an empty assignment. */
  onClientReplaced(): void {
    this.fetching.clear()
    this.isStale = true
  }

  /** Updates the client's assignment, which is empty while `isSuspended`. */
  sync(source: Source, isSuspended: boolean): void {
    if (this.priority.endIfCaughtUp((cursor) => this.isCurrent(cursor))) this.isStale = true
    if (!this.isStale && isSuspended === this.isSuspended) return
    this.isStale = false
    this.isSuspended = isSuspended
    const shouldFetch = (cursor: Cursor): boolean =>
      !isSuspended && cursor.isFetchable && this.isCurrent(cursor) && !this.priority.isDeferred(cursor)
    const removedCursors = this.getFetchingCursors().filter((cursor) => !shouldFetch(cursor))
    for (const { key } of removedCursors) this.fetching.delete(key)
    if (removedCursors.length > 0) source.unassign(removedCursors.map(toPartition))
    const addedCursors = [...this.cursors.values()].filter(
      (cursor) => shouldFetch(cursor) && !this.fetching.has(cursor.key),
    )
    for (const cursor of addedCursors) {
      cursor.invalidateEnd()
      this.fetching.set(cursor.key, cursor)
    }
    if (addedCursors.length > 0)
      source.assign(addedCursors.map((cursor) => ({ ...toPartition(cursor), offset: cursor.position })))
  }

  /** Distributes the records and end offsets of a read to the cursors. */
  accept({ runs, ends }: ReadResult, source: Source): void {
    const updatedCursors = new Set<Cursor>()
    for (const run of runs) {
      const cursor = this.findCursor(run)
      if (cursor === undefined) continue
      if (this.hasMemoryFor(run, cursor)) {
        cursor.add(run)
        updatedCursors.add(cursor)
      } else {
        this.replace(cursor.createParked(true))
      }
    }
    for (const end of ends) {
      const cursor = this.findCursor(end)
      cursor?.recordEnd(end.offset)
      if (cursor) updatedCursors.add(cursor)
    }
    if (updatedCursors.size > 0) this.updatePositions([...updatedCursors], source)
  }

  takeBatches(): PartitionBatch[] {
    const batches = Array.from(this.readyCursors, (cursor) => cursor.takeBatch())
    this.readyCursors.clear()
    return batches
  }

  private findCursor(partition: TopicPartition): Cursor | undefined {
    const cursor = this.fetching.get(partitionKey(partition))
    return cursor && this.isCurrent(cursor) ? cursor : undefined
  }

  private hasMemoryFor(run: RecordRun, cursor: Cursor): boolean {
    return !cursor.isPaused || this.getPausedBytes() + run.bytes <= MAX_PAUSED_BYTES
  }

  private getPausedBytes(): number {
    let total = 0
    for (const cursor of this.cursors.values()) if (cursor.isPaused) total += cursor.bufferedBytes
    return total
  }

  /**
   * The client's position also skips the transaction markers after the last record. It is queried only for cursors
   * that have received data; before that, it may be the position of a previous cursor for the partition.
   */
  private updatePositions(cursors: Cursor[], source: Source): void {
    const positions = source.getPositions(cursors.map(toPartition))
    for (const [index, cursor] of cursors.entries()) {
      cursor.afterRead(positions[index]!, source.getHighWatermark(cursor))
      this.markReady(cursor)
    }
  }

  private replace(next: Cursor): void {
    this.unassign(next)
    this.cursors.set(next.key, next)
  }

  private markReady(cursor: Cursor): void {
    if (cursor.isPaused || !this.isCurrent(cursor)) return
    this.readyCursors.add(cursor)
    this.onReady()
  }
}
