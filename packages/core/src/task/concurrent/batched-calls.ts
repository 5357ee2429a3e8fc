import type { Timer } from '#common'
import type { AnyRecord } from '../nodes/node.ts'
import type { ProcessorNode } from '../nodes/processor-node.ts'
import { Batch, type BatchEntry } from './batch.ts'
import type { BatchHandler } from './batched.ts'
import type { CallPolicy } from './call-policy.ts'
import { CallRunner } from './call-runner.ts'
import { warnIfStoresConflict } from './concurrent-calls.ts'
import { ForwardQueue } from './forward-queue.ts'

/** How many times `limit` full batches may be buffered behind a slow one. */
const BUFFER_FACTOR = 8

/** The handler and the limits of a batched node. */
export interface BatchSettings extends CallPolicy {
  readonly handler: BatchHandler<any, any, any, any>
  readonly maxSize: number
  readonly lingerMs: number
  readonly limit: number
}

/** Collects the records of one node in one task into batches. Batches that share a key do not overlap. */
export class BatchedCalls {
  private readonly node: ProcessorNode
  private readonly settings: BatchSettings
  private readonly maxBuffered: number
  private readonly forwardQueue: ForwardQueue
  private readonly runner: CallRunner<Batch>
  /** The records that are in no batch yet. */
  private readonly pendingEntries: BatchEntry[] = []
  /** The number of pending entries, from the first, that must not linger. */
  private dueCount = 0
  private lingerTimer: Timer | undefined
  private unfinishedBatchCount = 0
  private readonly busyKeys = new Set<unknown>()
  private isAwaitingKey = false

  constructor(node: ProcessorNode, settings: BatchSettings) {
    const { scope, backlog } = node
    const { maxSize, limit } = settings
    this.node = node
    // With such a conflict, no second record can arrive before the first one's call has ended.
    this.settings = maxSize * limit > 1 && warnIfStoresConflict(node) ? { ...settings, maxSize: 1 } : settings
    this.maxBuffered = BUFFER_FACTOR * limit * maxSize
    this.forwardQueue = new ForwardQueue(node)
    this.runner = new CallRunner<Batch>(node, settings, {
      onEnd: (batch) => {
        this.finish(batch)
        this.advance()
      },
      onDelayChange: () => this.advance(),
    })
    const hasCapacity = (queuedCount: number): boolean => queuedCount < limit * maxSize
    scope.sequencer.addCapacityLimit({ backlog, maxSteps: this.maxBuffered, hasCapacity })
    scope.batchFlushers.push(() => this.flush())
    scope.signal.addEventListener('abort', () => this.lingerTimer?.cancel())
  }

  /** Adds the node's current record to the next batch. */
  admit(record: AnyRecord, key: unknown): void {
    const entry: BatchEntry = { record, key, origin: this.forwardQueue.openOrigin(), forwards: [], isDone: false }
    this.forwardQueue.push(entry)
    const { rollbackScope } = this.node.caller.origin
    if (!rollbackScope) this.enqueue(entry)
    else
      rollbackScope.add({
        keep: () => this.enqueue(entry),
        undo: () => {
          entry.isDone = true
          this.advance()
        },
      })
  }

  private enqueue(entry: BatchEntry): void {
    this.pendingEntries.push(entry)
    this.advance()
  }

  private flush(): void {
    if (this.dueCount === this.pendingEntries.length) return
    this.dueCount = this.pendingEntries.length
    this.node.scope.runContinuation(() => this.advance())
  }

  private advance(): void {
    const { pendingEntries, forwardQueue, runner, node } = this
    const { maxSize, lingerMs } = this.settings
    for (let batch = this.takeBatch(); batch; batch = this.takeBatch()) if (runner.submit(batch)) this.finish(batch)
    if (pendingEntries.length > this.dueCount && !node.scope.ended)
      this.lingerTimer ??= node.scope.options.config.clock.setTimer(() => {
        this.lingerTimer = undefined
        this.flush()
      }, lingerMs)
    forwardQueue.release()
    forwardQueue.setFull(
      pendingEntries.length >= maxSize || forwardQueue.length >= this.maxBuffered || runner.isDelaying,
    )
  }

  /** Returns the next batch, if it may start. */
  private takeBatch(): Batch | undefined {
    const { pendingEntries, busyKeys } = this
    const { maxSize, limit, handler } = this.settings
    if (pendingEntries.length < maxSize && this.dueCount === 0) return undefined
    if (this.unfinishedBatchCount >= limit || this.isAwaitingKey || this.runner.isDelaying) return undefined
    this.isAwaitingKey = pendingEntries.some(({ key }, index) => index < maxSize && busyKeys.has(key))
    if (this.isAwaitingKey) return undefined
    const entries = pendingEntries.splice(0, maxSize)
    for (const { key } of entries) if (key !== null) busyKeys.add(key)
    this.dueCount = Math.max(0, this.dueCount - entries.length)
    this.unfinishedBatchCount++
    this.lingerTimer?.cancel()
    this.lingerTimer = undefined
    return new Batch(this.node, handler, entries)
  }

  private finish({ entries }: Batch): void {
    this.unfinishedBatchCount--
    this.isAwaitingKey = false
    for (const entry of entries) {
      entry.isDone = true
      this.busyKeys.delete(entry.key)
    }
  }
}
