import type { Serde } from 'millrace'
import { Serdes } from 'millrace/serdes'

export const DAY_MS = 24 * 60 * 60 * 1000

/** One departure. Its record has the origin as key and the scheduled time as timestamp. */
export interface Flight {
  origin: string
  destination: string
  delayMinutes: number
}

export interface Airport {
  name: string
}

/** The running totals of one origin on one day. */
export interface DelayTotals {
  flights: number
  totalDelayMinutes: number
  worstDelayMinutes: number
}

/** A finished day of one origin. */
export interface DailyDelay extends DelayTotals {
  origin: string
  /** As in 2001-01-31. */
  day: string
  /** Null for an origin that is missing from the airport list. */
  airport: string | null
}

export const flightSerde: Serde<Flight> = Serdes.avro({
  type: 'record',
  name: 'Flight',
  fields: [
    { name: 'origin', type: 'string' },
    { name: 'destination', type: 'string' },
    { name: 'delayMinutes', type: 'int' },
  ],
})
export const airportSerde: Serde<Airport> = Serdes.json()
export const dailyDelaySerde: Serde<DailyDelay> = Serdes.json()
