import type { ReadOnlyWindowStore, Windowed, WindowStore } from '#core'
import { SCAN_WINDOW_STARTS, type WindowStartScanner } from '#core/internal'
import type { Row, TableRows } from '../../graph/flows.ts'
import { getFirstStartEndingAfter, type TimeWindows } from '../../windows/windows.ts'
import type { AnyRecord } from '../operator.ts'
import { computeResultHeaders } from './aggregate.ts'
import { type StoredWindow, type WindowedAggregation, WindowedAggregator } from './windowed-aggregator.ts'

/** Base class of the aggregators whose windows are keyed by start time. */
export abstract class StartKeyedAggregator extends WindowedAggregator<
  WindowStore<unknown, Row> & WindowStartScanner<unknown>
> {
  /** Returns `stored` with `record` aggregated into it. The value is null if the aggregator deleted it. */
  protected aggregateRow(stored: Row | null, record: AnyRecord): Row {
    return {
      value: this.spec.fold.add(record.key, record.value, stored === null ? null : stored.value),
      timestamp: stored === null ? record.timestamp : Math.max(record.timestamp, stored.timestamp),
      headers: computeResultHeaders(this.spec.headersMerger, stored, record),
    }
  }

  /** Stores and forwards an open window's row. */
  protected write(key: unknown, start: number, end: number, row: Row): void {
    // Reads the store again, because the aggregator may have mutated its argument.
    const previous = this.spec.needs.previous ? (this.store.fetch(key, start)?.value ?? null) : null
    this.store.put(key, row.value === null ? null : row, start)
    this.forwardUpdate({ key, start, end }, row.value, previous, row)
  }

  protected deleteWindow({ key, start }: Windowed<unknown>): void {
    this.store.put(key, null, start)
  }

  protected findFirstEndAfter(endMs: number): number | undefined {
    const [first] = this.store.fetchAll(this.getMinTimestampAfter(endMs), Infinity)
    return first && this.getEnd(first.key)
  }

  /** Returns the true end of a window that was read from the store. */
  protected getEnd(window: Windowed<unknown>): number {
    return window.end
  }
}

/** Tumbling and hopping windows. */
export class TimeWindowAggregator extends StartKeyedAggregator {
  private readonly windows: TimeWindows
  /** Avoids a store call for the majority of records, which close no window. */
  private deletedBeforeStartMs = -1

  constructor(spec: WindowedAggregation, windows: TimeWindows) {
    super(spec, 0)
    this.windows = windows
  }

  protected add(record: AnyRecord, closedEndMs: number): boolean {
    const { key, timestamp } = record
    const { windows, store } = this
    const { sizeMs, advanceMs } = windows
    const first = getFirstStartEndingAfter(windows, Math.max(timestamp, closedEndMs))
    if (first > timestamp) {
      if (getFirstStartEndingAfter(windows, timestamp) <= timestamp) return false
      this.context.recordDropped('no_window')
    } else if (first + advanceMs > timestamp) {
      this.write(key, first, first + sizeMs, this.aggregateRow(store.fetch(key, first), record))
    } else {
      // All rows are computed before any is written, so an aggregator failure updates no window.
      const rows: Row[] = []
      for (let start = first; start <= timestamp; start += advanceMs)
        rows.push(this.aggregateRow(store.fetch(key, start), record))
      for (let index = 0, start = first; index < rows.length; index++, start += advanceMs)
        this.write(key, start, start + sizeMs, rows[index]!)
    }
    return true
  }

  protected findWindowsEndingBetween(afterEndMs: number, upToEndMs: number): Iterable<StoredWindow> {
    const { sizeMs } = this.windows
    if (!this.hasEndBetween(afterEndMs, upToEndMs)) return []
    return this.store.fetchAll(afterEndMs - sizeMs + 1, upToEndMs - sizeMs)
  }

  protected override findEndsBetween(afterEndMs: number, upToEndMs: number): Iterable<number> {
    const { sizeMs } = this.windows
    if (!this.hasEndBetween(afterEndMs, upToEndMs)) return []
    const starts = this.store[SCAN_WINDOW_STARTS](null, afterEndMs - sizeMs + 1, upToEndMs - sizeMs, false)
    return starts.map((startMs) => Math.min(startMs + sizeMs, Number.MAX_SAFE_INTEGER))
  }

  protected deleteThrough(endMs: number, maxRows: number): boolean {
    const firstKeptMs = getFirstStartEndingAfter(this.windows, endMs)
    if (firstKeptMs <= this.deletedBeforeStartMs) return true
    const isDone = this.store.deleteThrough(endMs - this.windows.sizeMs, maxRows)
    if (isDone) this.deletedBeforeStartMs = firstKeptMs
    return isDone
  }

  protected getMinTimestampAfter(endMs: number): number {
    return getFirstStartEndingAfter(this.windows, endMs)
  }

  private hasEndBetween(afterEndMs: number, upToEndMs: number): boolean {
    return getFirstStartEndingAfter(this.windows, afterEndMs) + this.windows.sizeMs <= upToEndMs
  }
}

/** The rows of the stored windows. */
export function createWindowRows(store: string, getEnd: (start: number) => number): TableRows {
  return {
    store,
    scansByKey: true,
    open(context) {
      const windows = context.getStateStore<WindowStore<unknown, Row>>(store)
      return (window) => windows.fetch(window.key, window.start)
    },
    *scan(windows: ReadOnlyWindowStore<unknown, Row>, span) {
      if (!span) {
        for (const { key, value } of windows.all()) yield { key: { ...key, end: getEnd(key.start) }, value }
        return
      }
      for (const { key: start, value } of windows.fetch(span.key, span.fromMs, span.toMs)) {
        yield { key: { key: span.key, start, end: getEnd(start) }, value }
      }
    },
  }
}
