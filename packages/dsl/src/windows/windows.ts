import { createTopologyError, topologyValidator } from '#common'
import { checkInteger } from '../graph/arguments.ts'
import type { TimeWindow, Windows } from './custom-windows.ts'

/** A record updates each of its hopping windows, so their number is bounded. */
export const MAX_WINDOWS_PER_RECORD = 100_000

/** Windows of one size, aligned to the epoch or to an offset from it. They tumble, unless `advanceBy` makes them hop. */
export class TimeWindows implements Windows {
  readonly sizeMs: number
  readonly advanceMs: number
  readonly graceMs: number
  readonly offsetMs: number

  private constructor(sizeMs: number, advanceMs: number, graceMs: number, offsetMs = 0) {
    this.sizeMs = checkInteger("A window's size", sizeMs, 1)
    this.advanceMs = checkInteger("A window's advance", advanceMs, 1)
    this.graceMs = checkInteger("A window's grace", graceMs, 0)
    if (!Number.isSafeInteger(offsetMs))
      throw topologyValidator.createValueError("A window's offset", 'an integer', offsetMs)
    this.offsetMs = offsetMs
    if (advanceMs > sizeMs || sizeMs / advanceMs > MAX_WINDOWS_PER_RECORD) {
      const minAdvanceMs = Math.ceil(sizeMs / MAX_WINDOWS_PER_RECORD)
      throw createTopologyError(
        `Windows of ${sizeMs} ms must advance by ${minAdvanceMs} to ${sizeMs} ms, not ${advanceMs}.`,
      )
    }
  }

  /** Windows that accept records until `graceMs` after their end. */
  static ofSizeAndGrace(sizeMs: number, graceMs: number): TimeWindows {
    return new TimeWindows(sizeMs, sizeMs, graceMs)
  }

  /** Windows that close at their end. */
  static ofSizeWithNoGrace(sizeMs: number): TimeWindows {
    return new TimeWindows(sizeMs, sizeMs, 0)
  }

  /**
   * Overlapping windows, one starting at each multiple of `advanceMs`. A record can belong to at most 100,000 windows.
   */
  advanceBy(advanceMs: number): TimeWindows {
    return new TimeWindows(this.sizeMs, advanceMs, this.graceMs, this.offsetMs)
  }

  /** Shifts all windows by `offsetMs`. A negative value shifts them earlier. */
  withOffset(offsetMs: number): TimeWindows {
    return new TimeWindows(this.sizeMs, this.advanceMs, this.graceMs, offsetMs)
  }

  windowsFor(timestamp: number): readonly TimeWindow[] {
    const windows: TimeWindow[] = []
    for (let start = getFirstStartEndingAfter(this, timestamp); start <= timestamp; start += this.advanceMs) {
      windows.push({ start, end: start + this.sizeMs })
    }
    return windows
  }
}

/** The start of the earliest window that ends after a time. As in Java, no window starts before 1970. */
export function getFirstStartEndingAfter({ sizeMs, advanceMs, offsetMs }: TimeWindows, timeMs: number): number {
  const earliest = offsetMs === 0 ? 0 : ((offsetMs % advanceMs) + advanceMs) % advanceMs
  const lowest = Math.max(0, timeMs - sizeMs + advanceMs - earliest)
  // Exact for safe integers, and faster than `%`, which is a library call beyond 32 bits.
  return earliest + Math.floor(lowest / advanceMs) * advanceMs
}

/** One window for each distinct set of a key's records that lie at most a time difference apart. */
export class SlidingWindows {
  readonly timeDifferenceMs: number
  readonly graceMs: number

  private constructor(timeDifferenceMs: number, graceMs: number) {
    this.timeDifferenceMs = checkInteger("A sliding window's time difference", timeDifferenceMs, 0)
    this.graceMs = checkInteger("A sliding window's grace", graceMs, 0)
  }

  /** Windows that accept records until `graceMs` after their end. */
  static ofTimeDifferenceAndGrace(timeDifferenceMs: number, graceMs: number): SlidingWindows {
    return new SlidingWindows(timeDifferenceMs, graceMs)
  }

  /** Windows that close once time has passed their end. */
  static ofTimeDifferenceWithNoGrace(timeDifferenceMs: number): SlidingWindows {
    return new SlidingWindows(timeDifferenceMs, 0)
  }
}

/** Sessions: sequences of a key's records in which consecutive timestamps differ by at most `gapMs`. */
export class SessionWindows {
  readonly gapMs: number
  readonly graceMs: number

  private constructor(gapMs: number, graceMs: number) {
    this.gapMs = checkInteger("A session's gap", gapMs, 1)
    this.graceMs = checkInteger("A session's grace", graceMs, 0)
  }

  /** Sessions that accept records until `gapMs + graceMs` after their end. */
  static ofInactivityGapAndGrace(gapMs: number, graceMs: number): SessionWindows {
    return new SessionWindows(gapMs, graceMs)
  }

  /** Sessions that close once time has passed their end and the gap. */
  static ofInactivityGapWithNoGrace(gapMs: number): SessionWindows {
    return new SessionWindows(gapMs, 0)
  }
}

/** Which records of two streams pair up: left time − `beforeMs` ≤ right time ≤ left time + `afterMs`. */
export class JoinWindows {
  readonly beforeMs: number
  readonly afterMs: number
  readonly graceMs: number

  private constructor(beforeMs: number, afterMs: number, graceMs: number) {
    this.beforeMs = checkInteger("A join window's beforeMs", beforeMs, 0)
    this.afterMs = checkInteger("A join window's afterMs", afterMs, 0)
    this.graceMs = checkInteger("A join window's grace", graceMs, 0)
  }

  /** Pairs records at most this far apart, and waits `graceMs` longer for those out of order. */
  static ofTimeDifferenceAndGrace(timeDifferenceMs: number, graceMs: number): JoinWindows {
    return new JoinWindows(timeDifferenceMs, timeDifferenceMs, graceMs)
  }

  /** Pairs records at most this far apart. */
  static ofTimeDifferenceWithNoGrace(timeDifferenceMs: number): JoinWindows {
    return new JoinWindows(timeDifferenceMs, timeDifferenceMs, 0)
  }

  /** Changes how much earlier the right record may be. */
  before(beforeMs: number): JoinWindows {
    return new JoinWindows(beforeMs, this.afterMs, this.graceMs)
  }

  /** Changes how much later the right record may be. */
  after(afterMs: number): JoinWindows {
    return new JoinWindows(this.beforeMs, afterMs, this.graceMs)
  }
}
