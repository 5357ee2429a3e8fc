import { monotonicNow } from '#common'
import type { PartitionBatch, TopicPartition } from '#kafka'
import type { TaskScope } from '../scope.ts'
import { UpstreamWatermarks } from '../time/upstream-watermarks.ts'
import { AncestorBarrier } from './ancestor-barrier.ts'
import { createInputHeap, isEarliest, updateHeapRoot } from './input-heap.ts'
import type { InputQueue } from './input-queue.ts'

// A wait for a table discards the heap, so with few inputs a scan costs less than rebuilding it.
const MAX_SCANNED_QUEUES = 8

/** An input that fills a store which the records of another input read. */
interface TableInput {
  readonly queue: InputQueue
  readonly isMutual: boolean
}

function isAwaitedByLoad({ head, position, loadEndOffset }: InputQueue): boolean {
  return head === undefined && position < loadEndOffset
}

/** The inputs of a task. Selects the earliest record that waits for no table or ancestor, and applies `maxTaskIdleMs`. */
export class Inputs {
  readonly queues: readonly InputQueue[]
  /** Undefined unless the task reads a repartition topic. */
  readonly upstream: UpstreamWatermarks | undefined
  /**
   * Whether a record can be processed before an earlier one of another input. If not, no input limits closing. In a task
   * with only direct inputs, it becomes true when a record first waits for a table.
   */
  limitsClosing: boolean
  /** The tables of each input. */
  private readonly tables: readonly (readonly TableInput[])[]
  private readonly queuesByTopic: ReadonlyMap<string, readonly InputQueue[]>
  /** The queues with a head. It is defined while only its root, the last result of `next`, can have changed. */
  private heap: InputQueue[] | undefined
  private waitDeadlineMs = Number.POSITIVE_INFINITY
  private readonly scope: TaskScope
  private readonly maxIdleMs: number
  private lastBusyMs: number

  constructor(queues: readonly InputQueue[], scope: TaskScope) {
    this.queues = queues
    this.queuesByTopic = Map.groupBy(queues, (queue) => queue.topic)
    this.scope = scope
    this.maxIdleMs = scope.options.global ? -1 : scope.options.config.maxTaskIdleMs
    this.lastBusyMs = this.now()
    const { plan, global } = scope.options
    this.upstream = queues.some(({ watermark }) => watermark) ? new UpstreamWatermarks(queues, scope) : undefined
    this.limitsClosing = this.upstream !== undefined || (this.maxIdleMs < 0 && queues.length > 1 && !global)
    // A negative maxTaskIdleMs means that a record never waits for another input.
    const waits = this.maxIdleMs >= 0 ? (plan.tableWaits ?? []) : []
    this.tables = queues.map(({ source }) =>
      waits
        .filter((wait) => wait.source === source.name)
        .flatMap(({ table, isMutual }) =>
          queues.flatMap((queue) => (queue.source.name === table ? { queue, isMutual } : [])),
        ),
    )
    for (const [index, { topic, ancestors = [] }] of scope.options.inputs.entries()) {
      const partitions = ancestors.map((partition) => ({ topic, partition }))
      const ancestorQueues = partitions.flatMap((partition) => this.find(partition) ?? [])
      if (ancestors.length > 0) queues[index]!.barrier = new AncestorBarrier(queues[index]!, partitions, ancestorQueues)
    }
    // An ancestor may have been read ahead before the last commit, even if no record waits now.
    this.limitsClosing ||= queues.some(({ barrier }) => barrier)
    if (!this.limitsClosing) for (const queue of queues) queue.unreadTimeMs = Number.POSITIVE_INFINITY
  }

  /** Whether `limitsClosing` is true or can become true. */
  get mayLimitClosing(): boolean {
    return this.limitsClosing || this.tables.some((tables) => tables.length > 0)
  }

  /** The remaining time to wait for an empty input. */
  get remainingWaitMs(): number {
    return this.waitDeadlineMs - this.now()
  }

  find({ topic, partition }: TopicPartition): InputQueue | undefined {
    return this.queuesByTopic.get(topic)?.find((queue) => queue.partition === partition)
  }

  add(batch: PartitionBatch): void {
    this.heap = undefined
    if (this.find(batch)?.add(batch)) this.recordActivity()
  }

  recordActivity(): void {
    this.lastBusyMs = this.now()
  }

  idleTimeMs(): number {
    if (this.upstream) this.upstream.tracksIdleTime = true
    const emptyAtMs = Math.min(this.now(), ...this.queues.map((queue) => queue.knownEmptyAtMs))
    return Math.max(0, Math.floor(emptyAtMs - this.lastBusyMs))
  }

  /** Brings the inputs' closing limits up to date, if the task is drained. */
  advanceLimits(): void {
    if (!this.limitsClosing || !this.scope.sequencer.isDrained) return
    this.upstream?.advance()
    this.updateUnreadTimes()
    this.scope.eventTime.mayHaveAdvanced = true
  }

  /** The queue whose head is next, unless there is none or the task must wait. */
  next(): InputQueue | undefined {
    const root = this.heap && this.selectFromHeap(this.heap)
    if (root !== undefined) return root
    const queue = this.scanQueues()
    this.heap = queue !== undefined && this.canUseHeap(queue) ? createInputHeap(this.queues) : undefined
    return queue
  }

  /** `selected` must be the heap's root, which it is not if an earlier record waits for a table. */
  private canUseHeap(selected: InputQueue): boolean {
    if (!this.limitsClosing) return true
    return this.queues.length > MAX_SCANNED_QUEUES && isEarliest(selected, this.queues)
  }

  /** Returns what `scanQueues` would, in logarithmic time, or undefined if the task may have to wait. */
  private selectFromHeap(heap: InputQueue[]): InputQueue | undefined {
    const previous = heap[0]!
    previous.fillHead()
    if (previous.waitingForSerde) return undefined
    if (previous.head === undefined && (previous.lag !== 0 || this.maxIdleMs > 0)) return undefined
    if (this.limitsClosing) this.updateUnreadTime(previous)
    updateHeapRoot(heap)
    const root = heap[0]
    return root === undefined || this.isBlocked(root) ? undefined : root
  }

  private scanQueues(): InputQueue | undefined {
    const { queues } = this
    let earliest: InputQueue | undefined
    let hasEmptyQueue = false
    this.waitDeadlineMs = Number.POSITIVE_INFINITY
    for (let index = 0; index < queues.length; index++) {
      const queue = queues[index]!
      queue.fillHead()
      if (queue.waitingForSerde) return undefined
      if (queue.head === undefined) hasEmptyQueue = true
      else if (earliest === undefined || queue.headTimeMs < earliest.headTimeMs) earliest = queue
    }
    // A sample takes one request and usually releases the record, so later records do not overtake it meanwhile.
    const awaitsSample = earliest?.barrier !== undefined && !earliest.barrier.isHeadSampled
    this.limitsClosing ||= earliest !== undefined && this.waitsForTable(earliest)
    if (this.limitsClosing) {
      this.updateUnreadTimes()
      earliest = awaitsSample ? undefined : this.selectUnblocked()
    }
    return earliest !== undefined && hasEmptyQueue && this.mustWait() ? undefined : earliest
  }

  private updateUnreadTimes(): void {
    for (let index = 0; index < this.queues.length; index++) this.updateUnreadTime(this.queues[index]!)
  }

  private updateUnreadTime(queue: InputQueue): void {
    let timeMs = queue.partitionTimeMs
    if (queue.head !== undefined) timeMs = Math.max(timeMs, queue.headTimeMs)
    else if (queue.length === 0 && queue.lag === 0) timeMs = Number.POSITIVE_INFINITY
    // A record that is still inside the topology counts as unread.
    if (this.scope.sequencer.isDrained || timeMs < queue.unreadTimeMs) queue.unreadTimeMs = timeMs
  }

  private selectUnblocked(): InputQueue | undefined {
    let earliest: InputQueue | undefined
    if (this.upstream) this.upstream.recordBlocker = undefined
    for (let index = 0; index < this.queues.length; index++) {
      const queue = this.queues[index]!
      if (queue.head === undefined || (earliest !== undefined && earliest.headTimeMs <= queue.headTimeMs)) continue
      if (!this.isBlocked(queue)) earliest = queue
    }
    return earliest
  }

  private isBlocked(queue: InputQueue): boolean {
    return queue.barrier?.isBlocking() || this.waitsForTable(queue)
  }

  private waitsForTable(stream: InputQueue): boolean {
    const tables = this.tables[stream.index]!
    for (let index = 0; index < tables.length; index++) {
      const { queue: table, isMutual } = tables[index]!
      if (table.head !== undefined) {
        if (isMutual) continue
        // A record from the future must see the table as of its timestamp, which is above its `headTimeMs`.
        if (table.headTimeMs <= stream.head!.timestamp) return true
      }
      const blocker = table.watermark?.findBlocker(stream)
      if (blocker === undefined) continue
      this.upstream!.recordBlocker = blocker
      return true
    }
    return false
  }

  private mustWait(): boolean {
    if (this.maxIdleMs < 0) return this.queues.some(isAwaitedByLoad)
    let deadlineMs = Number.NEGATIVE_INFINITY
    for (const queue of this.queues) {
      if (queue.head !== undefined) continue
      if (queue.lag !== 0) return true
      if (this.maxIdleMs === 0) continue
      deadlineMs = Math.max(deadlineMs, queue.getWaitStartMs() + this.maxIdleMs)
    }
    if (this.maxIdleMs === 0 || this.now() >= deadlineMs) return false
    this.waitDeadlineMs = deadlineMs
    return true
  }

  private now(): number {
    return monotonicNow(this.scope.options.config.clock)
  }
}
