// Orders joined with their payments. Each result continues the order's trace and links to the payment's.
import type { RecordHeaders, Topology } from 'millrace'
import { JoinWindows, StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'

export const MINUTE_MS = 60_000

export interface Order {
  item: string
}

export interface Payment {
  cents: number
}

/** `cents` is null for an order that was not paid in time. */
export interface Settlement extends Order {
  cents: number | null
}

export const orderSerde = Serdes.json<Order>()
export const paymentSerde = Serdes.json<Payment>()
export const settlementSerde = Serdes.json<Settlement>()

/** A record can have only one W3C `traceparent`, so the payment's is copied to `linked-traceparent`. */
function linkTraces(order: RecordHeaders, payment: RecordHeaders): RecordHeaders {
  const parent = payment.lastHeader('traceparent')
  return parent ? order.set('linked-traceparent', parent.value) : order
}

export function buildTopology(): Topology {
  const builder = new StreamsBuilder()
  const orders = builder.stream('orders', Serdes.string, orderSerde)
  const payments = builder.stream('payments', Serdes.string, paymentSerde)
  orders
    .leftJoin(
      payments,
      (order, payment): Settlement => ({ ...order, cents: payment?.cents ?? null }),
      JoinWindows.ofTimeDifferenceAndGrace(15 * MINUTE_MS, MINUTE_MS).before(MINUTE_MS),
      {
        name: 'settle',
        leftSerde: orderSerde,
        rightSerde: paymentSerde,
        headersMerger: linkTraces,
        closeWhenIdleMs: MINUTE_MS,
      },
    )
    .to('settlements', Serdes.string, settlementSerde)
  return builder.build()
}

export const topology: Topology = buildTopology()
