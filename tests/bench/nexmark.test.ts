import { Serdes } from 'millrace/serdes'
import { TopologyTestDriver } from 'millrace/testkit'
import { describe, expect, test } from 'vitest'
import { NexmarkEvents } from '../../bench/streams/nexmark/events.ts'
import { buildNexmarkTopology } from '../../bench/streams/nexmark/queries.ts'
import { createNexmarkScenario, QUERY_NAMES } from '../../bench/streams/nexmark/scenarios.ts'
import { OutputDigest } from '../../bench/streams/scenario.ts'

const EVENT_COUNT = 2500
// The events span 250 ms, with the boundary of a day, and so of every window, in the middle.
const FIRST_TIMESTAMP = Date.UTC(2026, 0, 2) - 150

const formatRows = (rows) => Array.from(rows, ({ key, value }) => `${key} ${value}`).sort()

test.each(QUERY_NAMES)('Nexmark %s has the results of the batch computation', (query) => {
  const scenario = createNexmarkScenario(query, EVENT_COUNT, FIRST_TIMESTAMP)
  let resultCount = 0
  const topology = buildNexmarkTopology(query, 'in', 'out', () => resultCount++)
  using driver = new TopologyTestDriver(topology, { partitions: 2 })
  const records = Object.entries(scenario.inputs).flatMap(([name, generateRecords]) => {
    const topic = driver.createInputTopic(`in-${name}`, Serdes.string, Serdes.string)
    return Array.from(generateRecords(), (record) => ({ topic, record }))
  })
  for (const { topic, record } of records.sort((a, b) => a.record.timestamp - b.record.timestamp))
    topic.pipeInput(record)

  const { rows, updateCount } = scenario.computeExpectedOutput()
  const expectedRows = formatRows(rows)
  const output = driver.createOutputTopic('out', Serdes.string, Serdes.string).readKeyValuesToList()
  const finalRows = new Map(output.map((row) => [row.key, row])).values().filter(({ value }) => value !== null)
  expect(expectedRows.length).toBeGreaterThan(0)
  expect(formatRows(updateCount === undefined ? output : finalRows)).toEqual(expectedRows)
  expect(resultCount).toBe(updateCount ?? expectedRows.length)
})

describe('NexmarkEvents', () => {
  test('depends only on the seed', () => {
    const generateBids = (seed) => [...new NexmarkEvents(500, FIRST_TIMESTAMP, seed).generateBids()]
    expect(generateBids(1)).toEqual(generateBids(1))
    expect(generateBids(1)).not.toEqual(generateBids(2))
  })

  test('has the published proportions and skew', () => {
    const events = new NexmarkEvents(50_000, FIRST_TIMESTAMP)
    const auctions = [...events.generateAuctions()]
    const bids = [...events.generateBids()].filter(({ dateTime }) => dateTime < FIRST_TIMESTAMP + 5000)
    const computeFraction = (items, predicate) => items.filter(predicate).length / items.length
    expect([[...events.generatePersons()].length, auctions.length, bids.length]).toEqual([1000, 3000, 46_000])
    expect(computeFraction(bids, ({ auction }) => auction % 100 === 0)).toBeCloseTo(0.5, 1)
    expect(computeFraction(bids, ({ bidder }) => bidder % 100 === 1)).toBeCloseTo(0.75, 1)
    expect(computeFraction(auctions, ({ seller }) => seller % 100 === 0)).toBeCloseTo(0.75, 1)
  })
})

describe('OutputDigest', () => {
  function computeDigest(isTable, rows) {
    const digest = new OutputDigest(isTable)
    for (const row of rows.split(' ')) digest.add(row[0], row.slice(1) || null, undefined)
    return `${digest}`
  }

  test('of a stream ignores only the order', () => {
    expect(computeDigest(false, 'b2 a1')).toBe(computeDigest(false, 'a1 b2'))
    for (const rows of ['a1', 'a1 b3', 'a1 c2', 'a1 b2 b2']) {
      expect(computeDigest(false, rows)).not.toBe(computeDigest(false, 'a1 b2'))
    }
  })

  test("of a table depends on each key's last value", () => {
    expect(computeDigest(true, 'a0 c3 b2 a1 c')).toBe(computeDigest(true, 'a1 b2'))
    expect(computeDigest(true, 'a1 b2 a0')).not.toBe(computeDigest(true, 'a1 b2'))
  })
})
