import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { KafkaStreams } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { InProcessCluster, ManualClock } from 'millrace/testkit'
import { expect, onTestFinished, test } from 'vitest'
import { PAY_WITHIN_MS } from './saga.ts'
import { buildTopology, config, outcomeSerde, Unavailable } from './topology.ts'

const DAY_MS = 86_400_000
const ORDER_COUNT = 360

/** An order every four minutes. One in ten is never paid, one in ten too late, and one in seven is sent twice. */
function createPreviousDay(nowMs) {
  const day = { orders: [], payments: [], expected: {} }
  for (let index = 0; index < ORDER_COUNT; index++) {
    const orderId = `order-${index}`
    const timestamp = nowMs - DAY_MS - PAY_WITHIN_MS + index * (DAY_MS / ORDER_COUNT)
    // The last orders are paid, since their deadlines lie beyond the day.
    const variant = index < ORDER_COUNT - 10 ? index % 10 : 9
    const isUnpaid = variant === 0
    const delayMs = variant === 1 ? PAY_WITHIN_MS + 1 : (index % 16) * 60_000
    const order = {
      key: `customer-${index % 23}`,
      value: JSON.stringify({ orderId, item: `item-${index}` }),
      timestamp,
    }
    day.orders.push(...(index % 7 === 0 ? [order, order] : [order]))
    if (!isUnpaid) day.payments.push({ key: orderId, value: '{"cents":100}', timestamp: timestamp + delayMs })
    day.expected[orderId] = isUnpaid || delayMs > PAY_WITHIN_MS ? 'expired' : `paid, tracking-${orderId}`
  }
  day.payments.sort((a, b) => a.timestamp - b.timestamp)
  return day
}

test.each(['orders', 'payments'])(
  'a replay of a day with delayed %s expires exactly the unpaid orders',
  async (delayedTopic) => {
    const clock = new ManualClock()
    const cluster = new InProcessCluster({ clock, latencyMs: 1 })
    for (const topic of ['orders', 'payments']) cluster.createTopic(topic, { partitions: 3 })
    for (const topic of ['outcomes', config.deadLetterTopic]) cluster.createTopic(topic)
    const day = createPreviousDay(clock.now())
    day.payments.unshift({ key: 'order-0', value: 'unreadable', timestamp: day.orders[0].timestamp })

    const rejectedOnce = new Set()
    const warehouse = async ({ orderId, item }) => {
      if (item === 'item-5') throw new Error('Discontinued')
      if (orderId.endsWith('33') && !rejectedOnce.has(orderId) && rejectedOnce.add(orderId)) throw new Unavailable()
      return `tracking-${orderId}`
    }
    delete day.expected['order-5']

    const stateDir = mkdtempSync(join(tmpdir(), 'orders-'))
    const streams = new KafkaStreams(buildTopology(warehouse), {
      ...config,
      ports: cluster.connect(),
      clock,
      stateDir,
      logLevel: 'silent',
    })
    onTestFinished(async () => {
      await clock.run(streams.close())
      rmSync(stateDir, { recursive: true })
    })
    await clock.run(streams.start())
    const firstTopic = delayedTopic === 'orders' ? 'payments' : 'orders'
    cluster.produce(firstTopic, day[firstTopic])
    await clock.advance(20_000)
    cluster.produce(delayedTopic, day[delayedTopic])

    const readOutcomes = () =>
      cluster.read('outcomes', { keyDeserializer: Serdes.string, valueDeserializer: outcomeSerde })
    await clock.runUntil(() => readOutcomes().length >= ORDER_COUNT - 1)
    await clock.advance(5000)
    const actual = readOutcomes().map(({ key, value }) => [key, [value.status, value.tracking ?? []].flat().join(', ')])
    expect(actual.sort()).toEqual(Object.entries(day.expected).sort())
    expect(rejectedOnce.size).toBe(4)
    const deadLetters = cluster.read(config.deadLetterTopic, { keyDeserializer: Serdes.string })
    expect(deadLetters.map(({ key }) => key).sort()).toEqual(['order-0', 'order-5'])
  },
)
