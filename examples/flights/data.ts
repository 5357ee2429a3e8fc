// The input: 20,000 flights of early 2001 from the US Bureau of Transportation Statistics, and a list of US airports,
// both as the npm package vega-datasets ships them.
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { parse } from 'csv-parse/sync'
import type { Airport, DailyDelay, Flight } from './model.ts'

export interface TimedFlight extends Flight {
  readonly timestamp: number
}

export interface Data {
  /** By IATA code. */
  readonly airports: ReadonlyMap<string, Airport>
  /** In order of time. */
  readonly flights: readonly TimedFlight[]
}

function readDataFile(name: string): string {
  const build = dirname(createRequire(import.meta.url).resolve('vega-datasets'))
  return readFileSync(join(build, '..', 'data', name), 'utf8')
}

export function readData(): Data {
  const airports = parse<{ iata: string; name: string }>(readDataFile('airports.csv'), { columns: true })
  const rows: { date: string; delay: number; origin: string; destination: string }[] = JSON.parse(
    readDataFile('flights-20k.json'),
  )
  const flights = rows.map(({ date, delay, origin, destination }) => ({
    origin,
    destination,
    delayMinutes: delay,
    // The file has local times without a zone. Read as UTC, each flight keeps its calendar day.
    timestamp: Date.parse(`${date.replaceAll('/', '-').replace(' ', 'T')}Z`),
  }))
  return {
    airports: new Map(airports.map(({ iata, name }) => [iata, { name }])),
    flights: flights.sort((a, b) => a.timestamp - b.timestamp),
  }
}

/** What the topology must emit, computed without Millrace. */
export function computeExpected({ airports, flights }: Data): DailyDelay[] {
  const delaysByDay = new Map<string, number[]>()
  for (const { origin, timestamp, delayMinutes } of flights) {
    const id = `${origin} ${new Date(timestamp).toISOString().slice(0, 10)}`
    delaysByDay.set(id, [...(delaysByDay.get(id) ?? []), delayMinutes])
  }
  return Array.from(delaysByDay, ([id, delays]) => {
    const [origin, day] = id.split(' ') as [string, string]
    return {
      origin,
      day,
      airport: airports.get(origin)?.name ?? null,
      flights: delays.length,
      totalDelayMinutes: delays.reduce((sum, delay) => sum + delay),
      worstDelayMinutes: Math.max(...delays),
    }
  })
}

/** Returns one line for each result that is missing, incorrect, duplicated or unexpected. */
export function findDifferences(expected: readonly DailyDelay[], actual: readonly DailyDelay[]): string[] {
  const formatResult = (result: DailyDelay): string => JSON.stringify(result, Object.keys(result).sort())
  const missing = new Set(expected.map(formatResult))
  const unexpected = actual.map(formatResult).filter((line) => !missing.delete(line))
  return [...Array.from(missing, (line) => `missing: ${line}`), ...unexpected.map((line) => `unexpected: ${line}`)]
}
