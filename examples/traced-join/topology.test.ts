import { RecordHeaders } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { TopologyTestDriver } from 'millrace/testkit'
import { expect, test } from 'vitest'
import { MINUTE_MS, orderSerde, paymentSerde, settlementSerde, topology } from './topology.ts'

const ORDER_TRACE = '00-11111111111111111111111111111111-1111111111111111-01'
const PAYMENT_TRACE = '00-22222222222222222222222222222222-2222222222222222-01'

function createSteps(driver) {
  const pipe = (topic, serde, value, traceparent) => (timestamp) =>
    driver
      .createInputTopic(topic, Serdes.string, serde)
      .pipeInput({ key: 'order-1', value, timestamp, headers: RecordHeaders.from({ traceparent }) })
  return {
    order: pipe('orders', orderSerde, { item: 'kettle' }, ORDER_TRACE),
    payment: pipe('payments', paymentSerde, { cents: 2500 }, PAYMENT_TRACE),
    results: () => driver.createOutputTopic('settlements', Serdes.string, settlementSerde).readRecordsToList(),
  }
}

test.each([
  ['order', 'payment'],
  ['payment', 'order'],
])('the result carries both traces: %s, a lost disk, then %s', (first, second) => {
  using driver = new TopologyTestDriver(topology)
  const run = createSteps(driver)
  run[first](1000)
  driver.restart({ disk: 'lost' })
  run[second](2000)
  expect(run.results().map(({ value, headers }) => [value, headers])).toEqual([
    [
      { item: 'kettle', cents: 2500 },
      RecordHeaders.from({ traceparent: ORDER_TRACE, 'linked-traceparent': PAYMENT_TRACE }),
    ],
  ])
})

test('an unpaid order is emitted with its own trace, even if no more records arrive', () => {
  using driver = new TopologyTestDriver(topology)
  const run = createSteps(driver)
  run.order(1000)
  driver.advanceWallClockTime(16 * MINUTE_MS)
  expect(run.results()).toEqual([])
  driver.advanceWallClockTime(MINUTE_MS)
  expect(run.results().map(({ value, headers }) => [value, headers])).toEqual([
    [{ item: 'kettle', cents: null }, RecordHeaders.from({ traceparent: ORDER_TRACE })],
  ])
})
