import { Heap } from '#common'
import type { Cancellable } from '../api/processor.ts'

interface Schedule {
  dueMs: number
  cancelled: boolean
  readonly intervalMs: number
  /** Whether it fires at given times of its clock, and not just at intervals. */
  readonly isAnchored: boolean
  readonly fire: (timeMs: number) => void
}

/** Returns the first time after `timeMs` that differs from `anchorMs` by a multiple of `intervalMs`. */
export function computeNextDueMs(anchorMs: number, intervalMs: number, timeMs: number): number {
  return anchorMs + (Math.floor((timeMs - anchorMs) / intervalMs) + 1) * intervalMs
}

/** The schedules of one clock. Ties fire in the same order as in Java. */
export class PunctuationQueue {
  /** When the earliest schedule is due. */
  dueMs = Number.POSITIVE_INFINITY
  private readonly heap = new Heap<Schedule>((a, b) => a.dueMs < b.dueMs)

  add(dueMs: number, intervalMs: number, fire: (timeMs: number) => void, isAnchored = false): Cancellable {
    const schedule: Schedule = { dueMs, intervalMs, isAnchored, fire, cancelled: false }
    this.push(schedule)
    return {
      cancel: () => {
        schedule.cancelled = true
      },
    }
  }

  /** Fires the earliest schedule, once, however many intervals it has missed. */
  fireNext(timeMs: number): void {
    const schedule = this.pop()
    if (!schedule.cancelled) schedule.fire(timeMs)
    if (schedule.cancelled) return
    schedule.dueMs = computeNextDueMs(schedule.dueMs, schedule.intervalMs, timeMs)
    this.push(schedule)
  }

  /** Shifts unanchored schedules after the clock was set back by `stepMs`. They would otherwise pause for that long. */
  adjustForClockStep(stepMs: number): void {
    for (const schedule of Array.from({ length: this.heap.length }, () => this.pop())) {
      if (!schedule.isAnchored) schedule.dueMs -= stepMs
      this.push(schedule)
    }
  }

  private push(schedule: Schedule): void {
    this.heap.push(schedule)
    this.dueMs = this.heap.peek()!.dueMs
  }

  private pop(): Schedule {
    const earliest = this.heap.pop()
    this.dueMs = this.heap.peek()?.dueMs ?? Number.POSITIVE_INFINITY
    return earliest
  }
}
