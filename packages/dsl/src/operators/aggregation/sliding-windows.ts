import type { KeyValue } from '#core'
import type { Row } from '../../graph/flows.ts'
import type { AnyRecord } from '../operator.ts'
import { StartKeyedAggregator } from './time-windows.ts'
import type { StoredWindow, WindowedAggregation } from './windowed-aggregator.ts'

type WindowAtStart = KeyValue<number, Row>

/** A window to create. `seed` is the start of the stored window whose aggregate initializes it, if any. */
interface NewWindow {
  readonly start: number
  readonly seed: number | undefined
}

/**
 * Aggregates by sliding windows. A window's contents change only where a record at time t enters (start = t − size)
 * or leaves (start = t + 1), and each such non-empty window is stored. A new window therefore starts as a copy of
 * the preceding stored one. That one may be closed, so closed windows are retained for another `sizeMs`. If the window
 * that ends at a record has closed, the last closed window stores the record instead, without being forwarded.
 */
export class SlidingWindowAggregator extends StartKeyedAggregator {
  private readonly sizeMs: number

  constructor(spec: WindowedAggregation, sizeMs: number) {
    super(spec, 1, sizeMs + 1)
    this.sizeMs = sizeMs
  }

  protected add(record: AnyRecord, closedEndMs: number): boolean {
    const { key, timestamp } = record
    const { sizeMs, store } = this
    if (timestamp + sizeMs <= closedEndMs) return false
    const firstOpenStart = closedEndMs - sizeMs + 1
    const firstStart = Math.max(0, timestamp - sizeMs, firstOpenStart - 1)
    if (firstStart < firstOpenStart) this.finishClosing()
    // Of the windows before `firstStart`, only the last can be a seed.
    const [precedingWindow] = store.backwardFetch(key, firstStart - sizeMs, firstStart - 1)
    const stored = [...(precedingWindow ? [precedingWindow] : []), ...store.fetch(key, firstStart, timestamp + 1)]
    const newWindows = this.computeNewWindows(stored, firstStart, timestamp)
    const isOpenAndContainsRecord = (start: number): boolean =>
      start >= Math.max(firstStart, firstOpenStart) && start <= timestamp
    const isAccepted =
      firstStart >= firstOpenStart ||
      newWindows.some(({ start }) => isOpenAndContainsRecord(start)) ||
      stored.some(({ key: start }) => isOpenAndContainsRecord(start))
    // All rows are computed before any is written: the copies must exclude this record, and an aggregator may throw.
    const rows: [start: number, row: Row][] = []
    for (const { start, seed } of newWindows) {
      if (start <= timestamp && !isAccepted) continue
      const copy = seed === undefined ? null : store.fetch(key, seed)
      if (start <= timestamp) rows.push([start, this.aggregateRow(copy, record)])
      else rows.push([start, this.spec.headersMerger ? copy! : { ...copy!, headers: record.headers }])
    }
    for (const { key: start, value: row } of stored) {
      if (isAccepted && start >= firstStart && start <= timestamp) rows.push([start, this.aggregateRow(row, record)])
    }
    for (const [start, row] of rows.sort(([a], [b]) => a - b)) {
      if (start >= firstOpenStart) this.write(key, start, start + sizeMs, row)
      else store.put(key, row.value === null ? null : row, start)
    }
    return isAccepted
  }

  protected findWindowsEndingBetween(afterEndMs: number, upToEndMs: number): Iterable<StoredWindow> {
    return this.store.fetchAll(afterEndMs - this.sizeMs + 1, upToEndMs - this.sizeMs)
  }

  protected deleteThrough(endMs: number, maxRows: number): boolean {
    return this.store.deleteThrough(endMs - this.sizeMs, maxRows)
  }

  protected getMinTimestampAfter(endMs: number): number {
    return Math.max(0, endMs - this.sizeMs + 1)
  }

  /** Returns the windows to create for a record at `timestamp`. The first two can be equal. */
  private computeNewWindows(
    stored: readonly WindowAtStart[],
    recordWindowStart: number,
    timestamp: number,
  ): NewWindow[] {
    const findStoredRow = (start: number): Row | undefined => stored.find((window) => window.key === start)?.value
    const recordWindow = findStoredRow(recordWindowStart)
    const precedingWindow = stored.findLast((window) => window.key < recordWindowStart)
    const previousMs = (recordWindow ?? precedingWindow?.value)?.timestamp ?? Infinity
    const windows: NewWindow[] = []

    // The window after the previous record, which has been empty until now.
    if (previousMs < timestamp && previousMs + 1 >= recordWindowStart && !findStoredRow(previousMs + 1)) {
      windows.push({ start: previousMs + 1, seed: undefined })
    }
    if (!recordWindow)
      windows.push({
        start: recordWindowStart,
        seed: previousMs >= recordWindowStart ? precedingWindow?.key : undefined,
      })
    // The window after this record, if records with later timestamps have already arrived.
    const latest = stored.findLast((window) => window.key <= timestamp)
    if (latest && latest.value.timestamp > timestamp && !findStoredRow(timestamp + 1)) {
      windows.push({ start: timestamp + 1, seed: latest.key })
    }
    return windows
  }
}
