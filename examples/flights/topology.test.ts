import { Serdes } from 'millrace/serdes'
import { TopologyTestDriver } from 'millrace/testkit'
import { expect, test } from 'vitest'
import { computeExpected, findDifferences, readData } from './data.ts'
import { topology as dslTopology } from './dsl-topology.ts'
import { airportSerde, DAY_MS, dailyDelaySerde, flightSerde } from './model.ts'
import { topology } from './topology.ts'

function createTopics(driver: TopologyTestDriver) {
  return {
    airports: driver.createInputTopic('airports', Serdes.string, airportSerde),
    flights: driver.createInputTopic('flights', Serdes.string, flightSerde),
    days: driver.createOutputTopic('daily-delays', Serdes.string, dailyDelaySerde),
  }
}

const versions = [
  ['Processor API', topology],
  ['DSL', dslTopology],
]

const createSfoFlight = (delayMinutes: number) => ({ origin: 'SFO', destination: 'JFK', delayMinutes })

test.each(versions)('%s: a day is emitted once, when the next begins, and a late flight is dropped', (_, version) => {
  using driver = new TopologyTestDriver(version)
  const { airports, flights, days } = createTopics(driver)
  airports.pipeInput('SFO', { name: 'San Francisco International' })

  flights.pipeInput('SFO', createSfoFlight(30), 1000)
  flights.pipeInput('SFO', createSfoFlight(-5), DAY_MS - 1)
  expect(days.isEmpty()).toBe(true)

  flights.pipeInput('SFO', createSfoFlight(1), DAY_MS)
  expect(days.readValuesToList()).toEqual([
    {
      origin: 'SFO',
      day: '1970-01-01',
      airport: 'San Francisco International',
      flights: 2,
      totalDelayMinutes: 25,
      worstDelayMinutes: 30,
    },
  ])

  driver.restart({ disk: 'lost' })
  flights.pipeInput('SFO', createSfoFlight(99), DAY_MS - 1)
  flights.pipeInput('SFO', null, 2 * DAY_MS)
  expect(days.readValuesToList()).toMatchObject([{ day: '1970-01-02', flights: 1 }])
  expect(driver.metrics().droppedRecords).toBe(1)
})

test.each(versions)(
  '%s: the real flights, on four partitions and through a lost disk, give the direct computation',
  (_, version) => {
    const data = readData()
    using driver = new TopologyTestDriver(version, { partitions: 4 })
    const { airports, flights, days } = createTopics(driver)
    for (const [code, airport] of data.airports) airports.pipeInput(code, airport)
    for (const [index, { timestamp, ...flight }] of data.flights.entries()) {
      if (index === 10_000) driver.restart({ disk: 'lost' })
      flights.pipeInput(flight.origin, flight, timestamp)
    }
    const timestamp = data.flights.at(-1).timestamp + DAY_MS
    flights.pipeRecordList([0, 1, 2, 3].map((partition) => ({ key: 'end', value: null, timestamp, partition })))

    const expected = computeExpected(data)
    const results = days.readValuesToList()
    expect(findDifferences(expected, results)).toEqual([])
    // The comparison detects a missing, a duplicated and an incorrect result.
    expect(
      findDifferences(expected, [results[1], { ...results[2], flights: 0 }, results[1], ...results.slice(3)]),
    ).toHaveLength(4)
  },
)
