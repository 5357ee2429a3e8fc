// Calendar windows, offsets and custom windows. The replay of Java's cases checks more bounds against java.time.
import * as fc from 'fast-check'
import { CalendarWindows, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { describe, expect, test } from 'vitest'
import { buildTopology, createDriver, labelWindows, TEXT } from '../fixture.ts'

const HOUR_MS = 3_600_000
const parseTime = Date.parse
const berlin = { timeZone: 'Europe/Berlin', graceMs: 0 }
const countByWindow = (builder, windows, options) =>
  builder.stream('in', TEXT, TEXT).groupByKey().windowedBy(windows, options).count('c')

describe('calendar windows', () => {
  test.each([
    ['a short day', CalendarWindows.days(berlin), '2024-03-31T12:00Z', '2024-03-31T00:00+01:00', 23],
    ['a long day', CalendarWindows.days(berlin), '2024-10-27T22:59Z', '2024-10-27T00:00+02:00', 25],
    ['a week', CalendarWindows.weeks(berlin), '2024-03-31T12:00Z', '2024-03-25T00:00+01:00', 167],
    [
      'a week from Sunday',
      CalendarWindows.weeks({ ...berlin, firstDay: 'sunday' }),
      '2024-03-30T23:00Z',
      '2024-03-31T00:00+01:00',
      167,
    ],
    ['a leap month', CalendarWindows.months(berlin), '2024-01-31T23:00Z', '2024-02-01T00:00+01:00', 29 * 24],
    ['the first day, cut at 1970', CalendarWindows.days(berlin), '1970-01-01T00:00Z', '1970-01-01T00:00Z', 23],
  ])('know %s', (_, windows, time, start, hours) => {
    expect(windows.windowsFor(parseTime(time))).toEqual([
      { start: parseTime(start), end: parseTime(start) + hours * HOUR_MS },
    ])
  })

  // Window starts are stored keys, so these must match release 0.2.0.
  test.each([
    ['a skipped midnight', 'America/Sao_Paulo', '2018-11-04T12:00Z', '2018-11-04T01:00-02:00'],
    ['a repeated first hour', 'America/Havana', '2023-11-05T12:00Z', '2023-11-05T00:00-04:00'],
    ['a skipped day', 'Pacific/Apia', '2011-12-30T12:00Z', '2011-12-31T00:00+14:00'],
    ['the second of two midnights', 'America/St_Johns', '2010-11-07T12:00Z', '2010-11-07T00:00-03:30'],
    ['the first of two midnights', 'America/Goose_Bay', '2010-11-07T12:00Z', '2010-11-07T00:00-03:00'],
    ['a three-hour transition', 'Antarctica/Casey', '2010-03-05T06:00Z', '2010-03-05T00:00+08:00'],
    ["one of Java's short zone ids", 'PST', '2024-07-01T12:00Z', '2024-07-01T00:00-07:00'],
  ])('keep the stored start for %s', (_, timeZone, time, expectedStart) => {
    expect(CalendarWindows.days({ timeZone, graceMs: 0 }).windowsFor(parseTime(time))[0].start).toBe(
      parseTime(expectedStart),
    )
  })

  test('follow each other without a gap in every zone', async () => {
    const zones = fc.constantFrom(...Intl.supportedValuesOf('timeZone'))
    const times = fc.integer({ min: parseTime('1971-01-01'), max: parseTime('2040-01-01') })
    const property = fc.property(zones, fc.constantFrom('days', 'weeks', 'months'), times, (timeZone, unit, timeMs) => {
      const windows = CalendarWindows[unit]({ timeZone, graceMs: 0 })
      const [{ start, end }] = windows.windowsFor(timeMs)
      const day = (instantMs) => new Date(instantMs).toLocaleDateString('en-US', { timeZone })
      expect([start <= timeMs, timeMs < end, windows.windowsFor(end)[0].start]).toEqual([true, true, end])
      expect(day(start - 1)).not.toBe(day(start))
    })
    await fc.assert(property, { seed: 1, numRuns: 60 })
  })

  test.each([
    ['emitOnClose', (builder, days) => countByWindow(builder, days, { emitOnClose: true })],
    ['suppress', (builder, days) => countByWindow(builder, days).suppress('s', Serdes.long, { until: 'windowCloses' })],
  ])('close at their true end, and keep it through a restore: %s', (_, finals) => {
    const { driver, pipe } = createDriver((builder) => labelWindows(finals(builder, CalendarWindows.days(berlin))))
    const [start, end] = [parseTime('2024-10-27T00:00+02:00'), parseTime('2024-10-28T00:00+01:00')]
    expect(pipe(`a=x@${start} a=x@${end - 1}`)).toEqual([])
    driver.restart({ disk: 'lost' })
    expect(pipe(`b=x@${end} a=x@${end - 1}`)).toEqual([`a[${start},${end}]=2@${end - 1}`])
    expect([...driver.getWindowStore('c').all()].map(({ key }) => key.key)).toEqual(['b'])
  })

  test.each([
    [() => CalendarWindows.days({ timeZone: 'Mars/Olympus', graceMs: 0 }), /IANA name.*Mars/],
    [() => CalendarWindows.days({ graceMs: 0 }), /IANA name.*undefined/],
    [() => CalendarWindows.months({ timeZone: 'UTC' }), /grace/],
    [() => CalendarWindows.weeks({ ...berlin, firstDay: 'Mon' }), /weekday/],
    [() => TimeWindows.ofSizeWithNoGrace(5).withOffset(0.5), /offset/],
  ])('reject an invalid argument %#', (create, message) => expect(create).toThrow(message))
})

test('a negative offset moves windows earlier, and a record before the first window is counted', () => {
  const { driver, pipe } = createDriver((builder) =>
    labelWindows(countByWindow(builder, TimeWindows.ofSizeWithNoGrace(10).withOffset(-3))),
  )
  expect(pipe('a=x@6 a=x@7 a=x@16 a=x@17')).toEqual(['a[7,17]=1@7', 'a[7,17]=2@16', 'a[17,27]=1@17'])
  expect(driver.metrics().nodes['count:c'].dropped).toEqual({ no_window: 1 })
})

describe('custom windows', () => {
  const createCustomWindows = (windowsFor) => ({ sizeMs: 5, graceMs: 0, windowsFor })
  const firstHalves = createCustomWindows((t) => (t % 10 < 5 ? [{ start: t - (t % 10), end: t - (t % 10) + 5 }] : []))

  test('may leave gaps, in which a record moves the clock and is not late', () => {
    const { driver, pipe } = createDriver((builder) =>
      labelWindows(countByWindow(builder, firstHalves, { emitOnClose: true })),
    )
    expect(pipe('a=x@1 a=x@4 a=x@7 a=x@4')).toEqual(['a[0,5]=2@4'])
    expect(driver.metrics().nodes['count:c'].dropped).toEqual({ no_window: 1, late: 1 })
  })

  test.each([
    [() => ({ start: 0, end: 5 }), /array/],
    [() => [{ start: 0, end: 3 }], /\[0, 3\) for 3.*contain/],
    [() => [{ start: -1, end: 5 }], /non-negative integers/],
    [
      () => [
        { start: 0, end: 9 },
        { start: 2, end: 5 },
      ],
      /end no earlier/,
    ],
  ])('are checked %#', (windowsFor, message) => {
    expect(() =>
      createDriver((builder) => labelWindows(countByWindow(builder, createCustomWindows(windowsFor)))).pipe('a=x@3'),
    ).toThrow(message)
  })

  test('need a size and a grace', () => {
    expect(() =>
      buildTopology((builder) => labelWindows(countByWindow(builder, { ...firstHalves, graceMs: undefined }))),
    ).toThrow(/graceMs/)
  })
})
