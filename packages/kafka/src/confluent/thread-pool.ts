// Each call of the client that waits for a broker holds one thread of libuv's pool, which also serves files, DNS and
// our own non-blocking polls. So such calls share all threads but one, whatever the number of clients in the process.
import { KafkaError } from '../ports/kafka-error.ts'

const DEFAULT_POOL_SIZE = 4
const MAX_BLOCKING_THREADS = Math.max(1, (Number(process.env.UV_THREADPOOL_SIZE) || DEFAULT_POOL_SIZE) - 1)

let freeThreadCount = MAX_BLOCKING_THREADS
let blockedThreadCount = 0
const waiters: { readonly resolve: () => void; readonly reject: (error: Error) => void }[] = []

function createNoThreadError(): KafkaError {
  const message =
    'All available pool threads are permanently blocked by Kafka clients that lost all brokers. Restart the process.'
  return new KafkaError('KAFKA_FAILED', 'fatal', message)
}

/** Counts the thread of `call` as permanently blocked. Once all threads are, calls fail instead of waiting. */
export function markThreadBlocked(call: Promise<unknown>): void {
  const unmarkThread = (): void => void blockedThreadCount--
  call.then(unmarkThread, unmarkThread)
  if (++blockedThreadCount >= MAX_BLOCKING_THREADS)
    for (const { reject } of waiters.splice(0)) reject(createNoThreadError())
}

/** Runs a call that may block a pool thread, as soon as a thread is available. */
export async function runBlocking<T>(call: () => Promise<T>): Promise<T> {
  if (freeThreadCount > 0) freeThreadCount--
  else if (blockedThreadCount >= MAX_BLOCKING_THREADS) throw createNoThreadError()
  else await new Promise<void>((resolve, reject) => waiters.push({ resolve, reject }))
  try {
    return await call()
  } finally {
    const next = waiters.shift()
    if (next) next.resolve()
    else freeThreadCount++
  }
}
