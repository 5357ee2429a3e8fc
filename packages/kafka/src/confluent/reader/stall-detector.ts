import type { Logger } from '#common'
import { getErrorMessage } from '#common'
import type { Admin } from '../../ports/ports.ts'
import type { Cursor } from './cursor.ts'

/** A cursor's position relative to the log's start and end offsets. */
export type PositionStatus = 'outOfRange' | 'atEnd' | 'behind'

const STALL_TIMEOUT_MS = 1000
/** In a backlog, a partition's records may just be queued behind those of others. */
const BACKLOG_TIMEOUT_MS = 10_000
/** A partition that was at its end can go out of range unnoticed too, though rarely. */
const IDLE_TIMEOUT_MS = 60_000

/**
 * Diagnoses partitions that return no records. The binding drops an error that follows a record, omits the partition
 * from other errors, and loses adjacent end-of-partition events, so stalled positions are compared with log offsets.
 */
export class StallDetector {
  private readonly openAdmin: () => Promise<Admin>
  private readonly logger: Logger
  private admin: Promise<Admin> | undefined
  private isRunning = false
  private shouldCheckAll = false
  /** When each position was last compared with the log's start and end offsets. */
  private readonly checkedAt = new WeakMap<Cursor, number>()

  constructor(openAdmin: () => Promise<Admin>, logger: Logger) {
    this.openAdmin = openAdmin
    this.logger = logger
  }

  /** Makes the next run check every cursor, stalled or not. */
  requestFullCheck(): void {
    this.shouldCheckAll = true
  }

  /** Starts a check of the cursors whose stall timeout has expired, unless a check is in progress. */
  run(
    cursors: Iterable<Cursor>,
    isQueueDrained: boolean,
    report: (cursor: Cursor, status: PositionStatus) => void,
  ): void {
    if (this.isRunning) return
    const now = performance.now()
    const isDue = (cursor: Cursor): boolean => {
      const { lag, movedAt } = cursor
      const stallTimeoutMs =
        lag === 0 ? IDLE_TIMEOUT_MS : lag === undefined || isQueueDrained ? STALL_TIMEOUT_MS : BACKLOG_TIMEOUT_MS
      return this.shouldCheckAll || now - Math.max(movedAt, this.checkedAt.get(cursor) ?? 0) >= stallTimeoutMs
    }
    const dueCursors = [...cursors].filter((cursor) => cursor.isFetchable && isDue(cursor))
    this.shouldCheckAll = false
    if (dueCursors.length === 0) return
    this.isRunning = true
    this.checkPositions(dueCursors, report)
      .catch((error) => this.logger.debug({}, `Could not check stalled partitions: ${getErrorMessage(error)}`))
      .finally(() => {
        for (const cursor of dueCursors) this.checkedAt.set(cursor, performance.now())
        this.isRunning = false
      })
  }

  async close(): Promise<void> {
    const admin = await this.admin?.catch(() => undefined)
    await admin?.close()
  }

  private async checkPositions(
    cursors: Cursor[],
    report: (cursor: Cursor, status: PositionStatus) => void,
  ): Promise<void> {
    const positions = new Map(cursors.map((cursor) => [cursor, cursor.position]))
    this.admin ??= this.openAdmin()
    const admin = await this.admin.catch((error) => {
      this.admin = undefined
      throw error
    })
    // One deleted topic must not keep the others from being checked.
    const topics = await admin.describeTopics(cursors.map(({ topic }) => topic))
    const existing = cursors.filter(({ topic, partition }) => partition < (topics.get(topic)?.partitionCount ?? 0))
    const starts = await admin.startOffsets(existing)
    const readableEnds = await admin.endOffsets(existing, 'committed')
    const ends = await admin.endOffsets(existing)
    for (const [index, cursor] of existing.entries()) {
      const { position } = cursor
      if (position !== positions.get(cursor)) continue
      if (position < starts[index]! || position > ends[index]!) report(cursor, 'outOfRange')
      else report(cursor, position >= readableEnds[index]! ? 'atEnd' : 'behind')
    }
  }
}
