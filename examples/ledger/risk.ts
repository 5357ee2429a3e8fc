import { z } from 'zod'
import type { Payment } from './model.ts'

/** Returns a score from 0 to 100 for each payment, in the same order, or null for one that cannot be scored. */
export type RiskService = (payments: readonly Payment[], signal: AbortSignal) => Promise<(number | null)[]>

/** The risk service is unreachable or overloaded, which is no fault of a payment. */
export class RiskServiceUnavailable extends Error {}

const scoresSchema = z.array(z.number().nullable())

/** Creates a client that posts each batch to `url` as a JSON array. */
export function createRiskClient(url: string): RiskService {
  return async (payments, signal) => {
    const body = JSON.stringify(payments.map((payment) => ({ ...payment, cents: String(payment.cents) })))
    try {
      const response = await fetch(url, { method: 'POST', body, signal })
      if (!response.ok) throw new Error(`The response has the status ${response.status}.`)
      return scoresSchema.length(payments.length).parse(await response.json())
    } catch (cause) {
      throw new RiskServiceUnavailable('The risk service returned no scores.', { cause })
    }
  }
}
