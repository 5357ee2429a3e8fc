import type { ProcessorContext } from '#core'
import { createStepRunner, OperatorClock } from './operator-clock.ts'
import type { TimeOrderedBuffer } from './time-ordered-buffer.ts'

/**
 * Advances the clock of a buffer, releases its due records in bounded steps, and holds the downstream watermark at the
 * oldest remaining one. The clock and the rows are stored, so an interrupted release resumes after a restart.
 */
export class BufferReleaser {
  readonly clock: OperatorClock
  private readonly buffer: TimeOrderedBuffer
  private readonly sectionCount: number
  private readonly runSteps: () => void

  /**
   * The first `sectionCount` sections hold records to emit. `releaseStep` releases a bounded number of the due ones,
   * and returns whether more may be due.
   */
  constructor(context: ProcessorContext, buffer: TimeOrderedBuffer, sectionCount: 1 | 2, releaseStep: () => boolean) {
    this.buffer = buffer
    this.sectionCount = sectionCount
    this.clock = new OperatorClock(context, buffer.name, () => buffer.clockMs)
    this.runSteps = createStepRunner(this.clock.eventTime, () => {
      const hasMore = releaseStep()
      this.updateHold()
      return hasMore
    })
    this.clock.eventTime.onLimitAdvance(() => {
      buffer.advanceClock(this.clock.timeMs)
      this.runSteps()
    })
    for (let section = 0; section < sectionCount; section++) buffer.refreshOldest(section)
    this.updateHold()
  }

  /** Advances the buffer's clock for a record with `timestamp`. */
  advanceClock(timestamp: number): void {
    this.clock.observe(timestamp)
    if (timestamp > this.buffer.clockMs) this.buffer.advanceClock(this.clock.limitTimestamp(timestamp))
  }

  releaseDue(): void {
    this.runSteps()
  }

  /** Call it after a record was buffered or removed. */
  updateHold(): void {
    const { buffer } = this
    const oldestMs = buffer.getOldestMs(0)
    this.clock.eventTime.setHold(this.sectionCount === 1 ? oldestMs : Math.min(oldestMs, buffer.getOldestMs(1)))
  }
}
