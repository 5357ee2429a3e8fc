// The workload "realistic" in Millrace. bench/java/RealisticTopology.java has the same operators.
import type { Topology } from 'millrace'
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { SchemaRegistryClient, SchemaRegistrySerdes } from 'millrace/serdes/schema-registry'
import type { Job } from '../job.ts'

export interface Customer {
  readonly name: string
  readonly email: string
  readonly tier: string
}

export interface Order {
  readonly id: string
  readonly customerId: string
  readonly createdAt: number
  readonly currency: string
  readonly note: string
  readonly lines: readonly { productId: string; description: string; quantity: number; unitPrice: number }[]
  /** Null until the join sets it. */
  readonly customer: Customer | null
}

/** Repartitions orders by customer, and adds the customer to each. `onResult` is called for each result. */
export function buildRealisticTopology({ input, output, registry, schema }: Job, onResult: () => void): Topology {
  const { string } = Serdes
  const client = new SchemaRegistryClient({ url: registry })
  const customerSchema = JSON.parse(schema).fields.at(-1).type[1]
  const orderSerde = SchemaRegistrySerdes.avro<Order>(client, { schema })
  const customerSerde = SchemaRegistrySerdes.avro<Customer>(client, { schema: customerSchema })
  const builder = new StreamsBuilder()
  const customers = builder.table(`${input}-customers`, 'customers', string, customerSerde)
  builder
    .stream(`${input}-orders`, string, orderSerde, { dropNulls: 'both' })
    .selectKey((_, order) => order.customerId)
    .repartition('by-customer', string, orderSerde)
    .join(customers, (order, customer): Order => ({ ...order, customer }))
    .peek(onResult)
    .to(output, string, orderSerde)
  return builder.build()
}
