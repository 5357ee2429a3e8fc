import { topologyValidator } from '#common'
import { checkInteger, checkOptions } from '../graph/arguments.ts'
import type { TimeWindow, Windows } from './custom-windows.ts'

/** Settings of calendar windows. */
export interface CalendarOptions {
  /** An IANA name, such as `Europe/Berlin` or `UTC`. */
  readonly timeZone: string
  /** How long after its end a window accepts records. */
  readonly graceMs: number
}

/** The day on which a week starts. */
type Weekday = 'monday' | 'tuesday' | 'wednesday' | 'thursday' | 'friday' | 'saturday' | 'sunday'

const DAY_MS = 86_400_000
/** In the order of the days from 1 January 1970. */
const WEEKDAYS: readonly Weekday[] = ['thursday', 'friday', 'saturday', 'sunday', 'monday', 'tuesday', 'wednesday']
const MAX_CACHED_STARTS = 1024
const CALENDAR_OPTIONS = { timeZone: 'any', graceMs: 'any' } as const

/** Numbered periods of consecutive days. Day 0 is 1 January 1970. */
interface Periods {
  getPeriod(day: number): number
  getFirstDay(period: number): number
}

const MONTHS: Periods = {
  getPeriod(day) {
    const date = new Date(day * DAY_MS)
    return date.getUTCFullYear() * 12 + date.getUTCMonth()
  },
  getFirstDay: (month) => Date.UTC(Math.floor(month / 12), month % 12) / DAY_MS,
}

function createFixedPeriods(days: number, firstDay: number): Periods {
  return { getPeriod: (day) => Math.floor((day - firstDay) / days), getFirstDay: (period) => period * days + firstDay }
}

function createDateFormat(timeZone: string): Intl.DateTimeFormat {
  try {
    // Without a zone, each instance would use that of its machine.
    if (typeof timeZone !== 'string') throw new TypeError('No time zone is given.')
    return new Intl.DateTimeFormat('en-US', { timeZone, year: 'numeric', month: 'numeric', day: 'numeric' })
  } catch {
    throw topologyValidator.createValueError(
      'The timeZone of calendar windows',
      "an IANA name, such as 'Europe/Berlin'",
      timeZone,
    )
  }
}

/**
 * Days, weeks or months in a time zone. Each runs from local midnight to local midnight, so a day on which the clocks
 * change is shorter or longer than 24 hours.
 *
 * @example
 * ```ts
 * import { CalendarWindows, type KGroupedStream } from 'millrace/dsl'
 *
 * declare const payments: KGroupedStream<string, number>
 *
 * payments.windowedBy(CalendarWindows.days({ timeZone: 'Europe/Berlin', graceMs: 60_000 })).count('daily')
 * ```
 */
export class CalendarWindows implements Windows {
  readonly sizeMs: number
  readonly graceMs: number
  readonly #periods: Periods
  readonly #format: Intl.DateTimeFormat
  readonly #starts = new Map<number, number>()

  private constructor(periods: Periods, days: number, { timeZone, graceMs }: CalendarOptions) {
    this.sizeMs = days * DAY_MS
    this.graceMs = checkInteger("A window's grace", graceMs, 0)
    this.#periods = periods
    this.#format = createDateFormat(timeZone)
  }

  /** Calendar days. */
  static days(options: CalendarOptions): CalendarWindows {
    checkOptions('CalendarWindows.days', options, CALENDAR_OPTIONS)
    return new CalendarWindows(createFixedPeriods(1, 0), 1, options)
  }

  /** Calendar weeks, which start on Monday unless `firstDay` names another day. */
  static weeks(options: CalendarOptions & { readonly firstDay?: Weekday | undefined }): CalendarWindows {
    checkOptions('CalendarWindows.weeks', options, { ...CALENDAR_OPTIONS, firstDay: 'any' })
    const firstDay = WEEKDAYS.indexOf(options.firstDay ?? 'monday')
    if (firstDay < 0)
      throw topologyValidator.createValueError(
        'The firstDay of a week',
        "a weekday, such as 'sunday'",
        options.firstDay,
      )
    return new CalendarWindows(createFixedPeriods(7, firstDay), 7, options)
  }

  /** Calendar months. */
  static months(options: CalendarOptions): CalendarWindows {
    checkOptions('CalendarWindows.months', options, CALENDAR_OPTIONS)
    return new CalendarWindows(MONTHS, 31, options)
  }

  windowsFor(timestamp: number): readonly TimeWindow[] {
    // The period in UTC differs by at most one, but a time zone may have skipped a whole day.
    let period = this.#periods.getPeriod(Math.floor(timestamp / DAY_MS))
    while (timestamp < this.#getPeriodStart(period)) period--
    while (timestamp >= this.#getPeriodStart(period + 1)) period++
    return [{ start: Math.max(0, this.#getPeriodStart(period)), end: this.#getPeriodStart(period + 1) }]
  }

  /**
   * Returns the start of `period`, found by bisection because a zone transition can skip midnight. Starts are stored
   * keys, so Temporal cannot replace this: it picks another instant on some days whose midnight occurs twice.
   */
  #getPeriodStart(period: number): number {
    const cachedStart = this.#starts.get(period)
    if (cachedStart !== undefined) return cachedStart
    const day = this.#periods.getFirstDay(period)
    let low = (day - 1) * DAY_MS
    for (let high = (day + 1) * DAY_MS; low < high;) {
      const middle = low + Math.floor((high - low) / 2)
      if (this.#getLocalDay(middle) < day) low = middle + 1
      else high = middle
    }
    if (this.#starts.size >= MAX_CACHED_STARTS) this.#starts.clear()
    this.#starts.set(period, low)
    return low
  }

  #getLocalDay(timeMs: number): number {
    const { year, month, day } = Object.fromEntries(
      this.#format.formatToParts(timeMs).map((part) => [part.type, part.value]),
    )
    return Date.UTC(Number(year), Number(month) - 1, Number(day)) / DAY_MS
  }
}
