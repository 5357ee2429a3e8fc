import { expect, test } from 'vitest'
import { parseStableOffsets, parseStoppedOffsets } from '../src/confluent/reader/statistics.ts'
import { partitionKey } from '../src/ports/ports.ts'

const KEY = partitionKey({ topic: 'orders', partition: 3 })

/** Returns statistics of one partition, with librdkafka's spacing. */
function createStatistics(state, nextOffset) {
  const fields = `"partition":3, "fetch_state":"${state}", "query_offset":-1001, "next_offset":${nextOffset}, "ls_offset":25`
  return `{ "topics":{ "orders": { "partitions":{ "3": { ${fields} } } } } }`
}

test.for([
  ['none', 10, [[KEY, 10]]],
  ['none', -1001, [[KEY, -1001]]],
  ['none', 0, []],
  ['active', 10, []],
  ['stopped', -1001, []],
])('the fetch state %s at offset %d gives the stopped offsets %j', ([state, nextOffset, expected]) => {
  expect([...parseStoppedOffsets(createStatistics(state, nextOffset))]).toEqual(expected)
})

test('the last stable offset is read for each partition', () => {
  expect([...parseStableOffsets(createStatistics('active', 10))]).toEqual([[KEY, 25]])
})
