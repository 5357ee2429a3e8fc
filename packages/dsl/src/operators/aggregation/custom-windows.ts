import type { Serde } from '#common'
import type { Windowed } from '#core'
import { Serdes } from '#serdes'
import type { TimeWindow, Windows } from '../../windows/custom-windows.ts'
import { MAX_WINDOWS_PER_RECORD } from '../../windows/windows.ts'
import { type AnyRecord, createCallbackError } from '../operator.ts'
import { StartKeyedAggregator } from './time-windows.ts'
import type { StoredWindow, WindowedAggregation } from './windowed-aggregator.ts'

function getValidatedWindows(windows: Windows, timestamp: number): readonly TimeWindow[] {
  const matchingWindows = windows.windowsFor(timestamp)
  if (!Array.isArray(matchingWindows) || matchingWindows.length > MAX_WINDOWS_PER_RECORD) {
    throw createCallbackError(`named windowsFor must return an array of up to ${MAX_WINDOWS_PER_RECORD} windows`)
  }
  let previousWindow: TimeWindow = { start: -1, end: -1 }
  for (const window of matchingWindows as readonly TimeWindow[]) {
    const { start, end } = window ?? {}
    const createWindowError = (rule: string) =>
      createCallbackError(`named windowsFor gave [${start}, ${end}) for ${timestamp}, but ${rule}`)
    if (
      !Number.isSafeInteger(start) ||
      !Number.isSafeInteger(end) ||
      start < 0 ||
      start > timestamp ||
      end <= timestamp
    ) {
      throw createWindowError('a window must contain the timestamp, and its bounds must be non-negative integers')
    }
    if (start <= previousWindow.start || end < previousWindow.end) {
      throw createWindowError('each window must start after the one before it, and end no earlier')
    }
    previousWindow = window
  }
  return matchingWindows
}

/** Returns the end of the window at `start`, or `start + sizeMs` if `windows` no longer defines that window. */
export function getWindowEnd(windows: Windows, start: number): number {
  const last = getValidatedWindows(windows, start).at(-1)
  return last?.start === start ? last.end : start + windows.sizeMs
}

/** Creates a serde in Java's format, which stores only the start. The end is computed from `windows`. */
export function createCustomWindowedSerde(inner: Serde<unknown>, windows: Windows): Serde<Windowed<unknown>> {
  const fixedSizeSerde = Serdes.timeWindowed(inner, windows.sizeMs)
  return {
    ...fixedSizeSerde,
    deserialize(bytes, context) {
      const { key, start } = fixedSizeSerde.deserialize(bytes, context)
      return { key, start, end: getWindowEnd(windows, start) }
    },
  }
}

/** Aggregates by custom windows. Their ends are ordered like their starts, so closed windows sort first. */
export class CustomWindowAggregator extends StartKeyedAggregator {
  private readonly windows: Windows

  constructor(spec: WindowedAggregation, windows: Windows) {
    super(spec, 0)
    this.windows = windows
  }

  protected add(record: AnyRecord, closedEndMs: number): boolean {
    const { key, timestamp } = record
    const windows = getValidatedWindows(this.windows, timestamp)
    if (windows.length === 0) this.context.recordDropped('no_window')
    const openWindows = windows.filter(({ end }) => end > closedEndMs)
    // All rows are computed before any is written, so an aggregator failure updates no window.
    const rows = openWindows.map(({ start }) => this.aggregateRow(this.store.fetch(key, start), record))
    for (const [index, { start, end }] of openWindows.entries()) this.write(key, start, end, rows[index]!)
    return windows.length === 0 || openWindows.length > 0
  }

  protected *findWindowsEndingBetween(afterEndMs: number, upToEndMs: number): Iterable<StoredWindow> {
    const fromMs = this.getFirstOpenStart(afterEndMs)
    const toMs = this.getFirstOpenStart(upToEndMs) - 1
    if (fromMs > toMs) return
    for (const { key: window, value } of this.store.fetchAll(fromMs, toMs)) {
      yield { key: { ...window, end: Math.min(getWindowEnd(this.windows, window.start), upToEndMs) }, value }
    }
  }

  protected deleteThrough(endMs: number, maxRows: number): boolean {
    return this.store.deleteThrough(this.getFirstOpenStart(endMs) - 1, maxRows)
  }

  protected getMinTimestampAfter(endMs: number): number {
    return this.getFirstOpenStart(endMs)
  }

  protected override getEnd({ start }: Windowed<unknown>): number {
    return getWindowEnd(this.windows, start)
  }

  /** Returns the start time before which all windows have ended at `timeMs`. */
  private getFirstOpenStart(timeMs: number): number {
    return timeMs < 0 ? 0 : (getValidatedWindows(this.windows, timeMs)[0]?.start ?? timeMs + 1)
  }
}
