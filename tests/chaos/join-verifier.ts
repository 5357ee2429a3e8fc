import { GRACE_MS, getOrderNumber, isOrder, isPayment, JOIN_WINDOW_MS } from './orders.ts'

const MAX_EXAMPLES = 5
/** This many consecutive input records include an order for every task of the join. */
const RECORDS_FOR_ALL_TASKS = 500

function describeResults(problem: string, results: readonly string[]): string[] {
  if (results.length === 0) return []
  return [`${results.length} results of the join are ${problem}: ${results.slice(0, MAX_EXAMPLES).join(', ')}`]
}

/** Compares the left join of orders and payments with a batch computation over the whole input. */
export class JoinVerifier {
  /** The timestamp of each input record, by record number. */
  private readonly timestamps: number[] = []
  private readonly results: string[] = []

  get resultCount(): number {
    return this.results.length
  }

  /** Records the timestamp of the next input record. */
  recordSend(timestamp: number): void {
    this.timestamps.push(timestamp)
  }

  /** Records a result. `payment` is a record number, or `unpaid`. */
  verifyRecord(order: string, payment: string): void {
    this.results.push(`${order}:${payment}`)
  }

  /** Lists the differences from the batch computation. The input must have ended. */
  findViolations(): { missing: string[]; unexpected: string[] } {
    const { required, optional } = this.computeResults()
    const unexpected = this.results.filter((result) => !required.delete(result) && !optional.delete(result))
    return {
      missing: describeResults('missing', [...required]),
      unexpected: describeResults('wrong or duplicated', unexpected),
    }
  }

  /** An unpaid order is optional if the input ended before its window closed in every task. */
  private computeResults(): { required: Set<string>; optional: Set<string> } {
    const { timestamps } = this
    const [required, optional, paidOrders] = [new Set<string>(), new Set<string>(), new Set<number>()]
    for (const [payment, timestamp] of timestamps.entries()) {
      const order = getOrderNumber(payment)
      if (!isPayment(payment) || order < 0 || timestamp > timestamps[order]! + JOIN_WINDOW_MS) continue
      required.add(`${order}:${payment}`)
      paidOrders.add(order)
    }
    const clockMs = timestamps.at(-RECORDS_FOR_ALL_TASKS) ?? 0
    for (const [order, timestamp] of timestamps.entries()) {
      if (!isOrder(order) || paidOrders.has(order)) continue
      const results = timestamp + JOIN_WINDOW_MS + GRACE_MS < clockMs ? required : optional
      results.add(`${order}:unpaid`)
    }
    return { required, optional }
  }
}
