// Prints the first flights, and their airports, as JSON Lines for `millrace dev --input`.
import { readData } from '../data.ts'
import { getTopicNames } from '../topology.ts'

const FLIGHT_COUNT = 500

const { airports, flights } = readData()
const topics = getTopicNames()
const firstFlights = flights.slice(0, FLIGHT_COUNT)
for (const origin of new Set(firstFlights.map(({ origin }) => origin)))
  console.log(JSON.stringify({ topic: topics.airports, key: origin, value: airports.get(origin) ?? null }))
for (const { timestamp, ...flight } of firstFlights)
  console.log(JSON.stringify({ topic: topics.flights, key: flight.origin, value: flight, timestamp }))
