// Joins orders, keyed by customer, with payments, keyed by order. Paid orders are shipped, and unpaid ones expire.
import { ContextualProcessor, concurrent, type StreamRecord, type StreamsConfig, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { type Order, OrderSaga, type Payment, progress, type Settlement, timers } from './saga.ts'

/** A transient, retriable failure of the warehouse. */
export class Unavailable extends Error {}

/** Books a shipment and returns its tracking code. A crash can repeat the call, so it must be idempotent by order. */
export type Warehouse = (order: Order, signal: AbortSignal) => Promise<string>

export interface Outcome extends Settlement {
  tracking?: string
}

export const outcomeSerde = Serdes.json<Outcome>()
const orderSerde = Serdes.json<Order>()

export const config = {
  applicationId: 'orders',
  processingGuarantee: 'exactly_once_v2',
  // An order can expire once the other input has had no record for this long.
  inputIdleMs: 60_000,
  deadLetterTopic: 'orders-dead-letters',
  deserializationErrorHandler: 'continue',
  // A failed shipment becomes a dead letter for manual review. Any other failure is a bug, and stops the application.
  processingErrorHandler: (_error, { node }) => (node === 'ship' ? 'continue' : 'fail'),
} satisfies StreamsConfig

class KeyByOrder extends ContextualProcessor<string | null, Order, string, Order> {
  process(order: StreamRecord<string | null, Order>): void {
    this.context.forward(order.withKey(order.value.orderId))
  }
}

export function buildTopology(warehouse: Warehouse): Topology {
  const keyDeserializer = Serdes.string
  const ship = concurrent<string, Settlement, string, Outcome>(
    { limit: 32, retry: { attempts: 5, backoffMs: 100, when: (error) => error instanceof Unavailable } },
    async (record, call) => {
      if (record.value.status === 'expired') call.forward(record)
      else call.forward(record.withValue({ ...record.value, tracking: await warehouse(record.value, call.signal) }))
    },
  )
  return new Topology()
    .addSource({
      name: 'orders',
      topics: ['orders'],
      keyDeserializer,
      valueDeserializer: orderSerde,
      dropNulls: 'values',
      maxFutureMs: 60_000,
    })
    .addProcessor('key-by-order', () => new KeyByOrder(), 'orders')
    .addRepartition({ name: 'by-order', parents: ['key-by-order'], keySerde: Serdes.string, valueSerde: orderSerde })
    .addSource({
      name: 'payments',
      topics: ['payments'],
      keyDeserializer,
      valueDeserializer: Serdes.json<Payment>(),
      dropNulls: 'both',
      maxFutureMs: 60_000,
    })
    .requireCopartitioned('by-order', 'payments')
    .addProcessor({
      name: 'settle',
      supplier: () => new OrderSaga(),
      parents: ['by-order', 'payments'],
      stores: [progress, timers],
    })
    .addProcessor('ship', ship, 'settle')
    .addSink({
      name: 'outcomes',
      topic: 'outcomes',
      parents: ['ship'],
      keySerializer: Serdes.string,
      valueSerializer: outcomeSerde,
    })
}

const shipOverHttp: Warehouse = async ({ orderId, item }, signal) => {
  const url = new URL(`shipments/${encodeURIComponent(orderId)}`, process.env.WAREHOUSE_URL ?? 'http://127.0.0.1:8080/')
  const response = await fetch(url, { method: 'PUT', body: item, signal }).catch((cause) => {
    throw new Unavailable('The warehouse cannot be reached.', { cause })
  })
  if (response.ok) return response.text()
  const message = `The warehouse responded with status ${response.status}.`
  throw response.status >= 500 ? new Unavailable(message) : new Error(message)
}

export const topology: Topology = buildTopology(shipOverHttp)
