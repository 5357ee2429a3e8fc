import { getDependencies } from '../../topology/plan/dependencies.ts'
import type { TaskOptions } from '../options.ts'
import { createRecordlessOrigin, type Origin, withPosition } from '../origin.ts'
import { Backlog, type Step } from './backlog.ts'
import { isBefore, type Position } from './position.ts'
import { RecordBoundaries } from './record-boundaries.ts'

// Records without pending work count against no other limit, so this bounds the memory of their boundaries.
const MAX_RECORD_BOUNDARIES = 250_000
const AFTER_EVERY_NODE = { self: 0n, reaches: 0n, awaits: -1n }

/** The limits that a concurrent node imposes on its task while it has open calls. */
export interface CapacityLimit {
  readonly backlog: Backlog
  /** The maximum number of queued steps in the task. */
  readonly maxSteps: number
  /** Whether the task may dequeue a record while `queuedCallCount` steps may still become calls of the node. */
  readonly hasCapacity: (queuedCallCount: number) => boolean
}

/**
 * Preserves synchronous execution order where it is observable. Work runs at a node only when no earlier work can still
 * reach that node, a node that shares a store with it, or a sink of the same topic. Until then it waits in the node's
 * backlog. The earliest work never waits for other work, so there is no deadlock.
 */
export class Sequencer {
  /** No call is open, no step is queued and no node is blocked. The synchronous path checks only this flag. */
  isDrained = true
  /** Any node can write a dead letter, so these wait for all earlier work. */
  readonly deadLetters = new Backlog(() => AFTER_EVERY_NODE)
  private readonly plan: TaskOptions['plan']
  private readonly activeBacklogs = new Set<Backlog>()
  private readonly capacityLimits: CapacityLimit[] = []
  private readonly recordBoundaries = new RecordBoundaries()
  private blockCount = 0
  private stepCount = 0
  private maxSteps = 0
  private sequence = 0
  private stopped = false

  constructor(plan: TaskOptions['plan']) {
    this.plan = plan
  }

  createBacklog(node: string): Backlog {
    return new Backlog(() => getDependencies(this.plan).get(node)!)
  }

  addCapacityLimit(capacityLimit: CapacityLimit): void {
    this.capacityLimits.push(capacityLimit)
    this.maxSteps = Math.max(this.maxSteps, capacityLimit.maxSteps)
  }

  /** Whether the task may take another record. */
  admitsRecord(): boolean {
    if (this.isDrained) return true
    if (this.blockCount > 0 || this.recordBoundaries.length >= MAX_RECORD_BOUNDARIES) return false
    if (this.stepCount === 0) return true
    return (
      this.stepCount < this.maxSteps &&
      this.capacityLimits.every(({ backlog, hasCapacity }) => hasCapacity(this.countUpstreamSteps(backlog)))
    )
  }

  /** Called before the task dequeues a record while earlier work is unfinished. */
  addRecordBoundary(streamTimeMs: number): void {
    const { last } = this.recordBoundaries
    if (last?.sequence === this.sequence && last.streamTimeMs === streamTimeMs) return
    this.recordBoundaries.add(++this.sequence, streamTimeMs)
  }

  /** Whether work at this position may run at the node now. */
  mayRun(backlog: Backlog, position: Position): boolean {
    if (backlog.isBlocked) return false
    for (const other of this.activeBacklogs) {
      // A node's own open calls are ignored here: a node that allows no concurrency blocks itself.
      const first = other === backlog ? other.firstStep : other.first
      if (first === undefined || !isBefore(first, position)) continue
      if (other === backlog || (other.dependencies.reaches & backlog.dependencies.awaits) !== 0n) return false
    }
    return true
  }

  /** Calls `run` now if no earlier work conflicts with it, and otherwise queues it. */
  submit(backlog: Backlog, origin: Origin, run: Step['run']): void {
    if (this.mayRun(backlog, origin.position)) run(origin)
    else this.addStep(backlog, { origin: this.createChildOrigin(origin), run })
  }

  /**
   * If the task has passed the record boundary at which `dueMs` was reached, queues `run` there and returns true.
   * `position` is that of the call that made the schedule, or of its last punctuation.
   */
  submitOverdue(backlog: Backlog, position: Position, dueMs: number, run: Step['run']): boolean {
    const boundary = position.length > 0 && this.recordBoundaries.find(position[0]!, Math.max(0, dueMs))
    if (!boundary) return false
    this.addStep(backlog, {
      origin: withPosition(createRecordlessOrigin(boundary.streamTimeMs), [boundary.sequence, dueMs, ++this.sequence]),
      run,
    })
    return true
  }

  /** Registers a call that continues after its caller has returned. All its work must use the returned origin. */
  open(backlog: Backlog, origin: Origin): Origin {
    const callOrigin = this.createChildOrigin(origin)
    backlog.addCall(callOrigin.position)
    this.update(backlog)
    return callOrigin
  }

  /** Ends a call, given the origin that `open` returned. */
  close(backlog: Backlog, origin: Origin): void {
    backlog.removeCall(origin.position)
    this.update(backlog)
  }

  /** Until `unblock`, the node accepts no work and the task dequeues no record. */
  block(backlog: Backlog): void {
    this.blockCount++
    backlog.adjustBlockCount(1)
    this.update(backlog)
  }

  unblock(backlog: Backlog): void {
    this.blockCount--
    backlog.adjustBlockCount(-1)
    this.update(backlog)
  }

  /** Runs the queued steps that are ready. No processor may be on the call stack. */
  runReady(): void {
    for (let backlog = this.findNextReady(); backlog !== undefined && !this.stopped; backlog = this.findNextReady()) {
      const { origin, run } = backlog.takeStep()
      this.stepCount--
      this.update(backlog)
      run(origin)
    }
    let minSequence = Number.POSITIVE_INFINITY
    for (const { first } of this.activeBacklogs) minSequence = Math.min(minSequence, first![0]!)
    this.recordBoundaries.removeBefore(minSequence)
  }

  /** No waiting step runs from now on. */
  stop(): void {
    this.stopped = true
  }

  private findNextReady(): Backlog | undefined {
    let ready: Backlog | undefined
    for (const backlog of this.activeBacklogs) {
      const position = backlog.firstStep
      if (position === undefined || (ready !== undefined && isBefore(ready.firstStep!, position))) continue
      if (this.mayRun(backlog, position)) ready = backlog
    }
    return ready
  }

  private countUpstreamSteps({ dependencies }: Backlog): number {
    let count = 0
    for (const other of this.activeBacklogs)
      if ((other.dependencies.reaches & dependencies.self) !== 0n) count += other.stepCount
    return count
  }

  private addStep(backlog: Backlog, step: Step): void {
    backlog.addStep(step)
    this.stepCount++
    this.update(backlog)
  }

  private createChildOrigin(origin: Origin): Origin {
    return withPosition(origin, [...origin.position, ++this.sequence])
  }

  private update(backlog: Backlog): void {
    if (backlog.first === undefined) this.activeBacklogs.delete(backlog)
    else this.activeBacklogs.add(backlog)
    this.isDrained = this.blockCount === 0 && this.activeBacklogs.size === 0
  }
}
