import type { Topology } from 'millrace'
import { JoinWindows, StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { GRACE_MS, getOrderNumber, getRecordNumber, isOrder, isPayment, JOIN_WINDOW_MS } from './orders.ts'

/** Builds a topology that repartitions the orders and payments of the source `in`, and joins them. */
export function buildJoinTopology(): Topology {
  const { string, long } = Serdes
  const builder = new StreamsBuilder()
  const recordNumbers = builder
    .stream('input', string, string, { dropNulls: 'both' })
    .named('in')
    .mapValues((sequence, key) => getRecordNumber(key, Number(sequence)))
  const payments = recordNumbers
    .filter((_, recordNumber) => isPayment(recordNumber))
    .selectKey((_, payment) => `${getOrderNumber(payment)}`)
    .repartition('payments', string, long)
  recordNumbers
    .filter((_, recordNumber) => isOrder(recordNumber))
    .selectKey((_, order) => `${order}`)
    .repartition('orders', string, long)
    .leftJoin(
      payments,
      (_, payment) => `${payment ?? 'unpaid'}`,
      JoinWindows.ofTimeDifferenceAndGrace(JOIN_WINDOW_MS, GRACE_MS).before(0),
      { name: 'order-payments', leftSerde: long, rightSerde: long },
    )
    .to('joined', string, string)
  return builder.build()
}
