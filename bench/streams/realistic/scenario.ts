import avro from 'avsc'
import { RecordHeaders } from 'millrace'
import { Random } from '../random.ts'
import type { Scenario, ScenarioRecord } from '../scenario.ts'
import type { Customer, Order } from './topology.ts'

const ORDERS_PER_CUSTOMER = 10
const WORDS = Array.from({ length: 500 }, (_, index) => new Random(0, index).nextText(3 + (index % 7)))

function defineRecord(name: string, fields: Record<string, unknown>): object {
  return { type: 'record', name, fields: Object.entries(fields).map(([name, type]) => ({ name, type })) }
}

const CUSTOMER = defineRecord('Customer', { name: 'string', email: 'string', tier: 'string' })
const LINE = defineRecord('Line', { productId: 'string', description: 'string', quantity: 'int', unitPrice: 'double' })

/** The topologies take the customer's schema from the last field. */
export const ORDER_SCHEMA: string = JSON.stringify(
  defineRecord('Order', {
    id: 'string',
    customerId: 'string',
    createdAt: 'long',
    currency: 'string',
    note: 'string',
    lines: { type: 'array', items: LINE },
    customer: ['null', CUSTOMER],
  }),
)

function drawWords(random: Random, count: number): string {
  return Array.from({ length: count }, () => random.nextElement(WORDS)).join(' ')
}

/** Registers `schema`, and returns an encoder for Confluent's wire format that is independent of Millrace's serde. */
async function createEncoder(registryUrl: string, schema: string): Promise<(value: unknown) => Buffer> {
  const response = await fetch(`${registryUrl}/subjects/realistic-${JSON.parse(schema).name}/versions`, {
    method: 'POST',
    headers: { 'content-type': 'application/vnd.schemaregistry.v1+json' },
    body: JSON.stringify({ schema }),
  })
  const prefix = Buffer.alloc(5)
  prefix.writeInt32BE(((await response.json()) as { id: number }).id, 1)
  const type = avro.Type.forSchema(JSON.parse(schema))
  return (value) => Buffer.concat([prefix, type.toBuffer(value)])
}

/** Returns `orderCount` orders of about 2 KB with three headers each, their customers, and the joined orders. */
export async function createRealisticScenario(
  orderCount: number,
  firstTimestamp: number,
  registryUrl: string,
): Promise<Scenario> {
  const encodeOrder = await createEncoder(registryUrl, ORDER_SCHEMA)
  const encodeCustomer = await createEncoder(registryUrl, JSON.stringify(CUSTOMER))
  const products = Array.from({ length: 5000 }, (_, index) => {
    const random = new Random(1, index)
    return { productId: random.nextUuid(), description: drawWords(random, 13), price: random.nextInteger(50_000) / 100 }
  })
  const customers = Array.from({ length: Math.ceil(orderCount / ORDERS_PER_CUSTOMER) }, (_, index) => {
    const random = new Random(2, index)
    const tier = random.nextElement(['basic', 'silver', 'gold'])
    const customer: Customer = { name: drawWords(random, 2), email: `${random.nextText(12)}@example.com`, tier }
    return { id: random.nextUuid(), customer }
  })

  function* generateOrders(isJoined: boolean): Generator<ScenarioRecord> {
    for (let index = 0; index < orderCount; index++) {
      const random = new Random(3, index)
      const { id: customerId, customer } = random.nextElement(customers)
      const order: Order = {
        id: random.nextUuid(),
        customerId,
        createdAt: firstTimestamp + 1 + index,
        currency: 'EUR',
        note: drawWords(random, 12),
        lines: Array.from({ length: 10 + random.nextInteger(8) }, () => {
          const { productId, description, price } = random.nextElement(products)
          return { productId, description, quantity: 1 + random.nextInteger(5), unitPrice: price }
        }),
        customer: isJoined ? customer : null,
      }
      const traceId = random.nextUuid().replaceAll('-', '')
      const headers = RecordHeaders.empty
        .add('traceparent', `00-${traceId}-${traceId.slice(16)}-01`)
        .add('source', 'checkout')
        .add('event-type', 'order-placed')
      yield { key: isJoined ? customerId : order.id, value: encodeOrder(order), timestamp: order.createdAt, headers }
    }
  }

  return {
    datasetName: `realistic-${orderCount}`,
    compression: 'lz4',
    inputs: {
      // Older than all orders, so that each order finds its customer.
      customers: () =>
        customers.map(({ id, customer }) => ({ key: id, value: encodeCustomer(customer), timestamp: firstTimestamp })),
      orders: () => generateOrders(false),
    },
    computeExpectedOutput: () => ({ rows: generateOrders(true) }),
  }
}
