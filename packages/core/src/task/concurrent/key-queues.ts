import { Fifo } from '#common'
import type { ResolvedConfig } from '../../config/streams.ts'
import type { Call } from './call.ts'

/** The minimum estimated call duration, as a fraction of `callTimeoutMs`, until a call of the key has finished. */
const INITIAL_ESTIMATE_RATIO = 1 / 4
/** `maxDurationMs` is multiplied by this after each call, so that the effect of an outlier decays. */
const DECAY_FACTOR = 0.99

class KeyQueue {
  readonly calls = new Fifo<Call>()
  maxDurationMs: number | undefined

  removeFirst(durationMs: number): void {
    this.calls.shift()
    this.maxDurationMs = Math.max(durationMs, (this.maxDurationMs ?? 0) * DECAY_FACTOR)
  }
}

/**
 * The unfinished calls of each key, which run sequentially. A commit or a revocation waits for them all, so the
 * estimated duration of a queue is limited to half the transaction timeout or poll interval.
 */
export class KeyQueues {
  private readonly queues = new Map<unknown, KeyQueue>()
  private readonly budgetMs: number
  private readonly initialEstimateMs: number
  private maxDurationMs = 0
  /** Only this queue can exceed the budget, because the node accepts no records while a queue does. */
  private lastAppendedQueue: KeyQueue | undefined

  constructor({ exactlyOnce, transactionTimeoutMs, maxPollIntervalMs, callTimeoutMs }: ResolvedConfig) {
    this.budgetMs = (exactlyOnce ? Math.min(transactionTimeoutMs, maxPollIntervalMs) : maxPollIntervalMs) / 2
    this.initialEstimateMs = callTimeoutMs * INITIAL_ESTIMATE_RATIO
  }

  /** Whether the estimated duration of a key's queue has reached `budgetMs`. */
  get isFull(): boolean {
    const queue = this.lastAppendedQueue
    if (queue === undefined || queue.calls.length < 2) return false
    return (
      queue.calls.length * (queue.maxDurationMs ?? Math.max(this.initialEstimateMs, this.maxDurationMs)) >=
      this.budgetMs
    )
  }

  /** Whether `callCount` calls with unknown keys would finish within `budgetMs` if they ran sequentially. */
  fitsTimeBudget(callCount: number): boolean {
    return callCount * this.maxDurationMs < this.budgetMs
  }

  /** Enqueues `call`, and returns whether it may start now. A call with a null key always may. */
  add(call: Call): boolean {
    if (call.key === null) return true
    this.lastAppendedQueue = this.queues.get(call.key) ?? new KeyQueue()
    this.queues.set(call.key, this.lastAppendedQueue)
    this.lastAppendedQueue.calls.push(call)
    return this.lastAppendedQueue.calls.length === 1
  }

  /** Removes a call that has ended, and returns the next of its key. */
  remove({ key }: Call, durationMs: number): Call | undefined {
    this.maxDurationMs = Math.max(durationMs, this.maxDurationMs * DECAY_FACTOR)
    const queue = this.queues.get(key)
    queue?.removeFirst(durationMs)
    if (queue?.calls.length === 0) this.queues.delete(key)
    return queue?.calls.peek()
  }
}
