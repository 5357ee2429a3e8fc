import { RecordHeaders, type Serde, StreamRecord } from '#common'
import type { KeyValue, ProcessorContext, WatermarkedStore, Windowed } from '#core'
import {
  failTask,
  getChangelogTopicName,
  type KeyPinner,
  PIN_KEY,
  persistNumber,
  restoreOnRollback,
  runForBufferedRecord,
  skipLateRecord,
} from '#core/internal'
import { serializeNullable } from '../../formats/wrapping.ts'
import type { Row } from '../../graph/flows.ts'
import { divertLateRecord } from '../late-records.ts'
import { type AnyRecord, dropIfNull, scheduleIdleCallback } from '../operator.ts'
import { createStepRunner, MAX_ROWS_PER_STEP, OperatorClock } from '../operator-clock.ts'
import { createUpdate, WindowCloseEvent, WindowExpiryEvent } from '../updates.ts'
import type { Aggregation } from './aggregate.ts'

/** The configuration of a windowed aggregation's processor. */
export interface WindowedAggregation extends Aggregation {
  readonly graceMs: number
  readonly emitOnClose: boolean
  readonly onLate: ((record: AnyRecord) => void | Promise<void>) | undefined
  readonly hasLateStream: boolean
  readonly closeWhenIdleMs: number | undefined
  /** How long a closed window is retained, if the user has set `retentionMs`. */
  readonly keepClosedMs: number | undefined
  /** The key serde of the results. */
  readonly keySerde: Serde<Windowed<unknown>>
  readonly valueSerde: Serde<unknown>
}

/** A window and its row. */
export type StoredWindow = KeyValue<Windowed<unknown>, Row>

/** Deleting a row costs far less than emitting it. */
const MAX_DELETIONS_PER_STEP = 10 * MAX_ROWS_PER_STEP

/** An emission of closed windows that takes several steps. They no longer change, so a count is a valid cursor. */
interface Closing {
  /** Unless `emitOnClose` is set, a window is represented by its end. */
  readonly windows: Iterator<StoredWindow | number>
  /** The watermark up to which windows are emitted. */
  toMs: number
  readCount: number
  /** It exceeds `readCount` after a restart. */
  emittedCount: number
  lastEndMs: number
}

/**
 * Handles late records and window closing for all window types. The watermark is the operator's clock minus `graceMs`.
 * A window is closed once the watermark has reached its end plus `closeDelayMs`. The store's watermark follows when
 * the closed windows have been emitted.
 */
export abstract class WindowedAggregator<Store extends WatermarkedStore> {
  protected readonly spec: WindowedAggregation
  protected context!: ProcessorContext
  protected store!: Store & KeyPinner
  private readonly closeDelayMs: number
  private readonly keepClosedMs: number
  /** Whether this operator or a downstream `suppress` emits each window when it closes. */
  private readonly emitsFinals: boolean
  private clock!: OperatorClock
  private runSteps!: () => void
  private watermarkMs = -1
  private storedWatermarkMs = -1
  private closing: Closing | undefined
  /** A lower bound on the timestamps of the final results that are still to be emitted. */
  private holdMs = Infinity
  /** The watermark after the last record, disregarding the closing limit. Idle time is added to it. */
  private idleFromMs = -1

  /** `minRetentionMs` is how long the aggregator itself needs a closed window. */
  constructor(spec: WindowedAggregation, closeDelayMs: number, minRetentionMs = 0) {
    this.spec = spec
    this.closeDelayMs = closeDelayMs
    this.emitsFinals = spec.emitOnClose || spec.needs.closings
    this.keepClosedMs = Math.max(minRetentionMs, spec.keepClosedMs ?? (spec.needs.closedWindows ? Infinity : 0))
  }

  /** Adds `record` to its windows that end after `closedEndMs`. Returns false if the record is late. */
  protected abstract add(record: AnyRecord, closedEndMs: number): boolean

  /** Returns the windows with `afterEndMs` < end <= `upToEndMs`, ordered by end. */
  protected abstract findWindowsEndingBetween(afterEndMs: number, upToEndMs: number): Iterable<StoredWindow>

  /** Deletes up to `maxRows` windows with end <= `endMs`, without reading them. Returns false if some may remain. */
  protected abstract deleteThrough(endMs: number, maxRows: number): boolean

  protected abstract deleteWindow(window: Windowed<unknown>): void

  /** Returns a lower bound on the timestamps of the windows that end after `endMs`. */
  protected abstract getMinTimestampAfter(endMs: number): number

  /** Returns the end of the first stored window that ends after `endMs`. */
  protected abstract findFirstEndAfter(endMs: number): number | undefined

  init(context: ProcessorContext): void {
    const { store, graceMs, closeWhenIdleMs } = this.spec
    this.context = context
    this.store = context.getStateStore(store)
    this.storedWatermarkMs = this.store.watermark()
    this.watermarkMs = this.storedWatermarkMs
    // The store has no watermark while all timestamps are smaller than `graceMs`.
    this.clock = new OperatorClock(context, store, () => this.storedWatermarkMs + graceMs)
    this.runSteps = createStepRunner(this.clock.eventTime, () => !this.emitClosedWindows() || !this.deleteExpired())
    this.resumeClosing()
    restoreOnRollback(context, () => this.captureState())
    this.idleFromMs = this.watermarkMs < 0 ? -graceMs : this.watermarkMs
    this.resetHold()
    this.clock.eventTime.onLimitAdvance(() => {
      this.watermarkMs = Math.max(this.watermarkMs, this.clock.timeMs - graceMs)
      this.runSteps()
    })
    scheduleIdleCallback(context, closeWhenIdleMs, (idleMs) => this.closeIdleWindows(idleMs))
  }

  process(record: AnyRecord): void | Promise<void> {
    if (dropIfNull(this.context, record.key, record.value)) return
    const { timestamp } = record
    const { graceMs, onLate } = this.spec
    let { watermarkMs } = this
    // A record ends idle time, so the windows that are still open stay open.
    if (this.closing) this.closing.toMs = Math.min(this.closing.toMs, watermarkMs)
    if (timestamp - graceMs > watermarkMs)
      watermarkMs = Math.max(watermarkMs, this.clock.limitTimestamp(timestamp) - graceMs)
    if (!this.addWithPinnedKey(record, watermarkMs - this.closeDelayMs)) {
      if (this.spec.hasLateStream) divertLateRecord(this.context, record, true)
      else skipLateRecord(this.context, onLate !== undefined)
      return onLate?.(record)
    }
    if (this.emitsFinals && timestamp < this.holdMs) this.setHold(timestamp)
    this.clock.observe(timestamp)
    if (watermarkMs >= 0) this.idleFromMs = watermarkMs
    if (watermarkMs === this.watermarkMs) return
    this.watermarkMs = watermarkMs
    this.runSteps()
  }

  /** Returns the ends of the windows that `findWindowsEndingBetween` returns. */
  protected findEndsBetween(afterEndMs: number, upToEndMs: number): Iterable<number> {
    return Iterator.from(this.findWindowsEndingBetween(afterEndMs, upToEndMs)).map(({ key }) => key.end)
  }

  /** Emits all closed windows now. Call it before a write to a closed window, which would invalidate the cursor. */
  protected finishClosing(): void {
    while (!this.emitClosedWindows());
  }

  /** Forwards an update of an open window, unless `emitOnClose` is set. */
  protected forwardUpdate(
    window: Windowed<unknown>,
    next: unknown,
    previous: unknown,
    metadata: Omit<Row, 'value'>,
  ): void {
    if (this.spec.emitOnClose) return
    const forwardUpdate = createUpdate(this.spec.needs, next, previous)
    this.context.forward(new StreamRecord(window, forwardUpdate, metadata.timestamp, metadata.headers))
  }

  /** Calls `add`, whose reads and writes of all windows then share one serialization of the key. */
  private addWithPinnedKey(record: AnyRecord, closedEndMs: number): boolean {
    this.store[PIN_KEY](record.key)
    try {
      return this.add(record, closedEndMs)
    } finally {
      this.store[PIN_KEY](undefined)
    }
  }

  /** Returns a function that restores the fields. An iterator cannot be rewound, so `closing` gets a new one. */
  private captureState(): () => void {
    const fields = { ...this }
    const closing = this.closing && { ...this.closing }
    return () => {
      Object.assign(this, fields)
      this.closing = closing && this.startClosing(closing.toMs, closing.emittedCount)
    }
  }

  /** Commits the cursor of an unfinished emission with the offsets, and continues the one that was committed last. */
  private resumeClosing(): void {
    const { context, spec } = this
    const getToMs = () => this.closing && Math.min(this.closing.toMs, this.watermarkMs)
    const toMs = persistNumber(context, `${spec.store}:w`, getToMs) ?? -1
    const emittedCount = persistNumber(context, `${spec.store}:n`, () => this.closing?.emittedCount) ?? 0
    if (toMs <= this.watermarkMs) return
    this.watermarkMs = toMs
    this.closing = this.startClosing(toMs, emittedCount)
  }

  /**
   * Skips a window that a crash between two changelog writes left below the store's watermark, because its result has
   * already been emitted.
   */
  private startClosing(toMs: number, emittedCount: number): Closing {
    const { storedWatermarkMs, closeDelayMs } = this
    const afterEndMs = storedWatermarkMs - closeDelayMs
    const windows = this.spec.emitOnClose
      ? this.findWindowsEndingBetween(afterEndMs, toMs - closeDelayMs)
      : this.findEndsBetween(afterEndMs, toMs - closeDelayMs)
    return { windows: windows[Symbol.iterator](), toMs, readCount: 0, emittedCount, lastEndMs: -1 }
  }

  /** Emits one step's worth of closed windows. Returns whether the store's watermark has reached the operator's. */
  private emitClosedWindows(): boolean {
    if (!this.closing && this.storedWatermarkMs === this.watermarkMs) return true
    if (!this.emitsFinals && !this.closing) {
      this.raiseStoredWatermark(this.watermarkMs)
      return true
    }
    const closing = this.closing ?? this.startClosing(this.watermarkMs, 0)
    const previousCount = closing.emittedCount
    const isDone = this.emitBatch(closing)
    this.closing = isDone ? undefined : closing
    if (this.spec.needs.closings && closing.lastEndMs >= 0) {
      const maxCount = isDone ? Infinity : closing.emittedCount - previousCount
      const event = new WindowCloseEvent(this.storedWatermarkMs - this.closeDelayMs, closing.lastEndMs, maxCount)
      this.context.forward(new StreamRecord(null, event, closing.lastEndMs))
    }
    if (!isDone) return false
    // Idle time advances only to the last closed window, so that as few records as possible are late after an outage.
    this.raiseStoredWatermark(Math.min(closing.toMs, this.watermarkMs))
    if (closing.toMs > this.clock.largestMs - this.spec.graceMs) this.resetHold()
    else if (this.holdMs !== Infinity) {
      const minTimestamp = this.getMinTimestampAfter(this.storedWatermarkMs - this.closeDelayMs)
      if (minTimestamp > this.holdMs) this.setHold(minTimestamp)
    }
    return this.storedWatermarkMs === this.watermarkMs
  }

  /** Returns whether `closing` has no more windows. */
  private emitBatch(closing: Closing): boolean {
    try {
      for (let rowCount = 0; rowCount < MAX_ROWS_PER_STEP; rowCount++) {
        const { done, value: window } = closing.windows.next()
        if (done) return true
        const endMs = typeof window === 'number' ? window : window.key.end
        if (endMs + this.closeDelayMs > closing.toMs) return true
        closing.lastEndMs = endMs
        if (closing.readCount++ < closing.emittedCount) continue
        closing.emittedCount++
        this.watermarkMs = Math.max(this.watermarkMs, endMs + this.closeDelayMs)
        if (typeof window !== 'number') this.emitFinal(window)
      }
    } catch (error) {
      // An unreadable row is not caused by the current record, so skipping that record would not resolve it.
      failTask(this.context, error)
    }
    return false
  }

  private emitFinal({ key: window, value: row }: StoredWindow): void {
    const { context, spec } = this
    const headers = (spec.headersMerger && row.headers) || RecordHeaders.empty
    const record = new StreamRecord(window, row.value, row.timestamp, headers)
    const describe = () => {
      const topic = getChangelogTopicName(context.applicationId(), spec.store)
      const key = serializeNullable(spec.keySerde, window, { topic, isKey: true, headers })
      return { key, value: serializeNullable(spec.valueSerde, row.value, { topic, isKey: false, headers }), record }
    }
    runForBufferedRecord(context, { store: spec.store, describe }, () => context.forward(record))
  }

  private closeIdleWindows(idleMs: number): void {
    const { graceMs } = this.spec
    const idleFromMs = Math.max(this.idleFromMs, this.clock.largestMs - graceMs)
    const toMs = Math.min(idleFromMs + idleMs, this.clock.eventTime.idleLimitMs - graceMs)
    if (this.closing || toMs <= this.watermarkMs) return
    this.closing = this.startClosing(toMs, 0)
    this.runSteps()
  }

  private raiseStoredWatermark(watermarkMs: number): void {
    if (watermarkMs <= this.storedWatermarkMs) return
    this.storedWatermarkMs = watermarkMs
    this.store.raiseWatermark(watermarkMs)
  }

  /** Deletes one step's worth of expired windows. Returns whether none remains. */
  private deleteExpired(): boolean {
    const expiredEndMs = this.storedWatermarkMs - this.closeDelayMs - this.keepClosedMs
    if (expiredEndMs < 0) return true
    if (!this.spec.needs.expirations) return this.deleteThrough(expiredEndMs, MAX_DELETIONS_PER_STEP)
    let rowCount = 0
    try {
      for (const { key: window } of this.findWindowsEndingBetween(-1, expiredEndMs)) {
        if (rowCount++ === MAX_ROWS_PER_STEP) return false
        this.context.forward(new StreamRecord(window, new WindowExpiryEvent(), window.end))
        this.deleteWindow(window)
      }
    } catch (error) {
      failTask(this.context, error)
    }
    return true
  }

  /** Derives the hold from the store. Unlike a record, a restart or idle time may leave no window open. */
  private resetHold(): void {
    if (!this.emitsFinals) return
    const closedEndMs = this.storedWatermarkMs - this.closeDelayMs
    try {
      const firstEndMs = this.findFirstEndAfter(closedEndMs)
      this.setHold(firstEndMs === undefined ? Infinity : this.getMinTimestampAfter(firstEndMs - 1))
    } catch (error) {
      failTask(this.context, error)
    }
  }

  private setHold(timeMs: number): void {
    this.holdMs = timeMs
    this.clock.eventTime.setHold(timeMs)
  }
}
