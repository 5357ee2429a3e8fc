// Sample messages, and Confluent's serializers for them.
import { create, createMutableRegistry } from '@bufbuild/protobuf'
import * as confluent from '@confluentinc/schemaregistry'
import { Order_LineSchema, OrderSchema, RefundSchema, State } from './fixtures/generated/shop/order_pb.ts'
import { byTopic, createConfluentClient, VALUE } from './support.ts'

export { Order_LineSchema as LineSchema, OrderSchema, RefundSchema }

export const line = create(Order_LineSchema, { article: 'tea', price: { currency: 'EUR', cents: -250n } })
export const refund = create(RefundSchema, { orderId: 7n, amount: { cents: 1n } })
export const order = create(OrderSchema, {
  id: 2n ** 63n - 1n,
  customer: { name: 'Zoë', credit: { cents: 5n } },
  lines: [line, line],
  tags: { gift: 'yes' },
  at: { seconds: 1_700_000_000n, nanos: 1 },
  state: State.PAID,
  receipt: Uint8Array.of(0, 255),
  note: '',
  payment: { case: 'iban', value: 'DE00' },
})

export function createConfluentSerializer(url: string, options: object = {}): confluent.ProtobufSerializer {
  const registry = createMutableRegistry(OrderSchema, Order_LineSchema, RefundSchema)
  const settings = { autoRegisterSchemas: true, registry, ...byTopic, ...options }
  return new confluent.ProtobufSerializer(createConfluentClient(url), VALUE, settings)
}

export function createConfluentDeserializer(url: string): confluent.ProtobufDeserializer {
  return new confluent.ProtobufDeserializer(createConfluentClient(url), VALUE, byTopic)
}
