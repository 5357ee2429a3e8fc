import { DebeziumSerdes, Serdes } from 'millrace/serdes'
import { z } from 'zod'

// Amounts are bigints in cents. A refund is a payment with a negative amount.
const paymentSchema = z.object({
  id: z.string().min(1),
  payer: z.string(),
  merchant: z.string(),
  category: z.string(),
  cents: z.bigint(),
})
export const statusSchema = z.enum(['approved', 'held', 'declined'])
const decisionSchema = paymentSchema.extend({ status: statusSchema })

export type Payment = z.infer<typeof paymentSchema>
export type Decision = z.infer<typeof decisionSchema>

export const paymentSerde = Serdes.json(paymentSchema)
export const decisionSerde = Serdes.json(decisionSchema)
export const rankingSerde = Serdes.json(z.array(z.object({ key: z.string(), value: z.bigint() })))
export const accountKeySerde = DebeziumSerdes.json.key({ columns: { id: 'integer' } })
export const accountSerde = DebeziumSerdes.json.row({
  columns: { number: 'string', is_frozen: 'boolean', limit_cents: 'bigint' },
})

/** The account that receives the marketplace's fees. */
export const FEE_ACCOUNT = 'fees'

const FEE_BASIS_POINTS = new Map([
  ['goods', 250n],
  ['services', 500n],
])

/** Returns the marketplace's share of `payment`, rounded towards zero. Throws if its category has no rate. */
export function calculateFee({ category, cents }: Payment): bigint {
  const basisPoints = FEE_BASIS_POINTS.get(category)
  if (basisPoints === undefined) throw new Error("The payment's category has no fee rate.")
  return (cents * basisPoints) / 10_000n
}
