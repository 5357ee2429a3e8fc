import type { Child } from '../support/child.ts'
import { waitFor } from '../support/wait.ts'

/** The queries of worker.ts. `rollbacks` is the number of times that its current tasks have rolled back. */
export type WorkerQuery = 'rollbacks' | 'active rows' | 'all rows'

/** Sends `query` to `worker`, and resolves with the JSON response. */
export async function queryWorker(worker: Child, query: WorkerQuery): Promise<string> {
  const startIndex = worker.lines.length
  const prefix = `${query}: `
  worker.send(query)
  const findResponse = (): string | undefined => worker.lines.slice(startIndex).find((line) => line.startsWith(prefix))
  return (await waitFor(`the ${query} of an instance`, findResponse)).slice(prefix.length)
}
