import { type RecordHeaders, StreamRecord } from '#common'
import type { ProcessorContext, WindowStore } from '#core'
import {
  getJoinCounters,
  reportLateUnmatchedRecord,
  skipRecord,
  skipRepeatedFailure,
  type WindowStartScanner,
} from '#core/internal'
import type { BufferedRecord } from '../formats/buffered-records.ts'
import { EITHER_SIDE_UNWRAPPER, type TaggedValue } from '../formats/either-side.ts'
import type { Row } from '../graph/flows.ts'
import type { HeadersMerger } from '../headers-mergers.ts'
import { BufferReleaser } from './buffer-releaser.ts'
import { InnerJoinMisses } from './inner-join-misses.ts'
import { divertLateRecord } from './late-records.ts'
import {
  type AnyRecord,
  dropIfNull,
  isNil,
  mergeHeaders,
  requireSyncResult,
  restoreFieldsOnRollback,
  scheduleIdleCallback,
} from './operator.ts'
import { OperatorClock } from './operator-clock.ts'
import { type DueRow, type ReleasedRecord, TimeOrderedBuffer } from './time-ordered-buffer.ts'

const LEFT = 0
const RIGHT = 1

/** One side of a stream-stream join. */
export interface JoinSide {
  readonly store: string
  /** The maximum time by which a matching record may be later than a record of this side. */
  readonly lookaheadMs: number
  readonly keepsUnmatched: boolean
  readonly hasLateStream: boolean
}

/** A stream-stream join. */
export interface StreamJoin {
  readonly sides: readonly [left: JoinSide, right: JoinSide]
  /** Absent in an inner join. */
  readonly unmatchedStore: string | undefined
  readonly graceMs: number
  readonly joiner: (left: any, right: any, key: any) => unknown
  readonly headersMerger: HeadersMerger | undefined
  readonly closeWhenIdleMs: number | undefined
}

/**
 * Joins two streams whose values are tagged with their side. Unmatched records are buffered in one section per
 * side. Both sides share one clock, which is the buffer's watermark.
 */
export class StreamJoiner {
  private readonly join: StreamJoin
  private context!: ProcessorContext
  private stores!: (WindowStore<unknown, any> & WindowStartScanner<unknown>)[]
  private counters!: { joinMisses: number }
  private unmatched: TimeOrderedBuffer | undefined
  private releaser: BufferReleaser | undefined
  /** Only an inner join has it. */
  private misses: InnerJoinMisses | undefined
  private clock!: OperatorClock
  /** The clock after the last record, disregarding the closing limit. Idle time is added to it. */
  private idleFromMs = -1
  /** The time that idleness has reached since the last record, or -1. */
  private idleClockMs = -1
  private lateUnmatchedCount = 0

  constructor(join: StreamJoin) {
    this.join = join
  }

  init(context: ProcessorContext): void {
    const { sides, unmatchedStore, closeWhenIdleMs } = this.join
    this.context = context
    restoreFieldsOnRollback(context, this)
    this.stores = sides.map((side) => context.getStateStore(side.store))
    this.counters = getJoinCounters(context)
    if (unmatchedStore === undefined) {
      this.clock = new OperatorClock(context, sides[LEFT].store, () => -1)
      const misses = new InnerJoinMisses(this.join, this.stores, this.counters, this.clock.largestMs)
      this.misses = misses
      restoreFieldsOnRollback(context, misses)
      this.clock.eventTime.onLimitAdvance(() => misses.countClosed(this.clock.timeMs))
      return
    }
    const buffer = new TimeOrderedBuffer(context, unmatchedStore)
    const releaser = new BufferReleaser(context, buffer, 2, () => this.releaseBatch(buffer))
    this.unmatched = buffer
    this.releaser = releaser
    this.clock = releaser.clock
    // Otherwise the matches of a late record would depend on when the hold was last raised.
    for (const { store } of sides) this.clock.eventTime.exemptStore(store)
    this.idleFromMs = Math.max(buffer.clockMs, this.clock.largestMs)
    scheduleIdleCallback(context, closeWhenIdleMs, (idleMs) => {
      this.idleClockMs = Math.min(this.idleFromMs + idleMs, this.clock.eventTime.idleLimitMs)
      releaser.releaseDue()
    })
  }

  process(record: AnyRecord): void {
    const { key, value: tagged, timestamp, headers } = record
    const { releaser, clock } = this
    if (releaser) {
      releaser.advanceClock(timestamp)
      this.idleFromMs = Math.max(this.unmatched!.clockMs, clock.largestMs)
      this.idleClockMs = -1
      releaser.releaseDue()
    } else {
      clock.observe(timestamp)
      this.misses!.countClosed(clock.limitTimestamp(timestamp))
    }
    if (isNil(tagged) || (isNil(key) && !this.join.sides[tagged.input]!.keepsUnmatched)) {
      dropIfNull(this.context, key, tagged)
      return
    }
    const { input, value } = tagged as TaggedValue
    const inputRow = { value, timestamp, headers }
    if (isNil(key)) {
      this.emit(null, input, inputRow, null, headers)
      return
    }
    this.stores[input]!.put(key, this.join.headersMerger ? inputRow : value, timestamp)
    if (!this.emitMatches(record, input, inputRow)) this.handleUnmatched(key, input, inputRow)
    releaser?.updateHold()
  }

  /**
   * Buffers an unmatched record if the join keeps its side. If its window has closed, a match may have expired, so it
   * is late. A late record of a kept side is emitted with null, unless it goes to the dead-letter topic.
   */
  private handleUnmatched(key: unknown, input: number, inputRow: BufferedRecord): void {
    const { value, timestamp, headers } = inputRow
    const { lookaheadMs, keepsUnmatched, hasLateStream } = this.join.sides[input]!
    const isClosed = timestamp + lookaheadMs + this.join.graceMs < (this.unmatched?.clockMs ?? this.clock.timeMs)
    if (isClosed && (hasLateStream || !keepsUnmatched))
      divertLateRecord(this.context, new StreamRecord(key, value, timestamp, headers), hasLateStream, input)
    else if (!keepsUnmatched) this.misses?.addUnmatched(input, timestamp)
    else if (isClosed) {
      const isSkipped = reportLateUnmatchedRecord(this.context, ++this.lateUnmatchedCount)
      if (!isSkipped) this.emit(key, input, inputRow, null, headers)
    } else
      this.unmatched!.append(
        { section: input, timeMs: timestamp, key },
        { value: { input, value }, timestamp, headers },
      )
  }

  /**
   * Emits the record with each match, and returns whether it had any. A failing pair is reported once, against the
   * incoming record. The other pairs are still emitted, and the stored record of the failing pair stays unmatched.
   */
  private emitMatches(record: AnyRecord, input: number, inputRow: Row): boolean {
    const { sides, headersMerger } = this.join
    const { key } = record
    const otherInput = input === LEFT ? RIGHT : LEFT
    const other = sides[otherInput]
    const fromMs = inputRow.timestamp - other.lookaheadMs
    const matches = this.stores[otherInput]!.fetch(key, fromMs, inputRow.timestamp + sides[input]!.lookaheadMs)
    let failed = false
    let matchedMs = -1
    for (let done = false; !done;) {
      try {
        // After a failure, the iterator resumes at the next match.
        for (const match of matches) {
          const timestamp = match.key
          const row = headersMerger ? { ...match.value, timestamp } : { value: match.value, timestamp }
          this.misses?.noteMatch(record, otherInput, timestamp)
          this.emit(key, input, inputRow, row, record.headers)
          if (other.keepsUnmatched && timestamp !== matchedMs) {
            const buffer = this.unmatched!
            const wasBuffered = buffer.clear({ section: otherInput, timeMs: timestamp, key }) !== undefined
            if (wasBuffered && timestamp === buffer.getOldestMs(otherInput)) buffer.refreshOldest(otherInput)
          }
          matchedMs = timestamp
        }
        done = true
      } catch (error) {
        const skip = failed ? skipRepeatedFailure : skipRecord
        skip(this.context, error, record.withValue(inputRow.value))
        failed = true
      }
    }
    return matchedMs >= 0 || failed
  }

  /** Emits one step's worth of the records whose window has closed, and returns whether more remain. */
  private releaseBatch(buffer: TimeOrderedBuffer): boolean {
    const { sides, graceMs } = this.join
    const clockMs = Math.max(buffer.clockMs, this.idleClockMs)
    const leftDueMs = clockMs - sides[LEFT].lookaheadMs - graceMs - 1
    const rightDueMs = clockMs - sides[RIGHT].lookaheadMs - graceMs - 1
    if (!buffer.mayHaveDueRecords(LEFT, leftDueMs) && !buffer.mayHaveDueRecords(RIGHT, rightDueMs)) return false
    const rows = mergeByTime(buffer.findDue(RIGHT, rightDueMs), buffer.findDue(LEFT, leftDueMs))
    return buffer.takeBatch(rows, (released) => this.emitReleased(buffer, released))
  }

  private emitReleased(buffer: TimeOrderedBuffer, released: ReleasedRecord): void {
    const { section: input, timeMs, key } = released.bufferKey
    const { record } = released
    const { timestamp, headers } = record
    // After idle time, the watermark advances only to the close time of the released record.
    buffer.advanceClock(timeMs + this.join.sides[input]!.lookaheadMs + this.join.graceMs + 1)
    const emit = (): void =>
      this.emit(key, input, { value: (record.value as TaggedValue).value, timestamp, headers }, null, headers)
    buffer.release(released, emit, EITHER_SIDE_UNWRAPPER)
  }

  private emit(key: unknown, input: number, inputRow: Row, match: Row | null, triggerHeaders: RecordHeaders): void {
    const { joiner, headersMerger } = this.join
    if (match === null) this.counters.joinMisses++
    const left = input === LEFT ? inputRow : match
    const right = input === LEFT ? match : inputRow
    const value = requireSyncResult(joiner(left ? left.value : null, right ? right.value : null, key))
    const headers = headersMerger ? mergeHeaders(headersMerger, left, right) : triggerHeaders
    this.context.forward(new StreamRecord(key, value, Math.max(inputRow.timestamp, match?.timestamp ?? 0), headers))
  }
}

/** Merges two sections by time. At equal times, records of `first` come first. */
function* mergeByTime(first: Generator<DueRow, void>, second: Generator<DueRow, void>): Generator<DueRow, void> {
  let head = first.next().value
  for (const row of second) {
    for (; head && head.key.timeMs <= row.key.timeMs; head = first.next().value) yield head
    yield row
  }
  for (; head; head = first.next().value) yield head
}
