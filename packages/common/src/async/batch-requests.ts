import type { Clock } from '../time/clock.ts'
import { sleep } from './waiting.ts'

/** Merges the calls of one event loop iteration into one request, so hundreds of tasks recover in one round trip. */
export function batchRequests<Item, Result>(
  clock: Clock,
  request: (items: Item[]) => Promise<Result[]>,
): (items: readonly Item[]) => Promise<Result[]> {
  let pendingBatch: { items: Item[]; results: Promise<Result[]> } | undefined
  return async (items) => {
    if (items.length === 0) return []
    if (!pendingBatch) {
      const batchItems: Item[] = []
      const results = sleep(clock, 0).then(() => {
        pendingBatch = undefined
        return request(batchItems)
      })
      pendingBatch = { items: batchItems, results }
    }
    const startIndex = pendingBatch.items.length
    pendingBatch.items.push(...items)
    return (await pendingBatch.results).slice(startIndex, startIndex + items.length)
  }
}
