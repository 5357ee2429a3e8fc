import { StreamRecord, StreamsError } from '#common'
import type { NodeCounters } from '../options.ts'
import type { Backlog } from '../order/backlog.ts'
import type { Sequencer } from '../order/sequencer.ts'
import { getErrorLocation, type Origin, withRollbackScope } from '../origin.ts'
import { RollbackScope } from '../rollback.ts'
import { IDLE, SAMPLING, SKIPPING, type TimeSampler } from '../sampling/time-sampler.ts'
import type { TaskScope } from '../scope.ts'

/** A record of any type. */
export type AnyRecord = StreamRecord<any, any>

/** A processor or a sink. It handles one record at a time, in the order that the sequencer gives. */
export abstract class TaskNode {
  readonly name: string
  readonly scope: TaskScope
  readonly backlog: Backlog
  protected readonly counters: NodeCounters
  protected readonly sequencer: Sequencer
  private readonly usesRollbackScopes: boolean
  private readonly stateCaptures: (() => () => void)[] = []
  protected readonly sampler: TimeSampler

  constructor(name: string, scope: TaskScope) {
    this.name = name
    this.scope = scope
    this.sequencer = scope.sequencer
    this.usesRollbackScopes = scope.usesRollbackScopes
    this.sampler = scope.sampler
    this.backlog = scope.sequencer.createBacklog(name)
    this.counters = scope.getCounters(name)
  }

  /** Throws only the task's failure. */
  receive(record: AnyRecord, origin: Origin): void {
    if (this.usesRollbackScopes) this.receiveInRollbackScope(record, origin)
    else if (!this.sequencer.isDrained) this.receiveInOrder(record, origin)
    else if (this.sampler.state === SKIPPING) this.handle(record, origin)
    else this.handleWithSampling(record, origin)
  }

  /** See `restoreOnRollback`. */
  addStateCapture(capture: () => () => void): void {
    this.stateCaptures.push(capture)
  }

  block(): void {
    this.sequencer.block(this.backlog)
  }

  unblock(): void {
    this.sequencer.unblock(this.backlog)
  }

  /** Blocks the node during an asynchronous call. The rest of that call must use the returned origin. */
  protected suspend(origin: Origin): Origin {
    this.block()
    if (origin.rollbackScope) origin.rollbackScope.isSuspended = origin.rollbackScope.isBoundary = true
    return this.sequencer.open(this.backlog, origin)
  }

  /** Ends the call for which `suspend` returned `origin`. */
  protected endSuspended(origin: Origin): void {
    origin.rollbackScope?.end()
    this.sequencer.close(this.backlog, origin)
    this.unblock()
  }

  protected captureState(rollbackScope: RollbackScope): void {
    for (const capture of this.stateCaptures) rollbackScope.onUndo(capture())
  }

  private receiveInRollbackScope(record: AnyRecord, origin: Origin): void {
    if (origin.rollbackScope?.isDiscarded) return
    const rollbackScope = new RollbackScope(origin.rollbackScope, this.name)
    // The caller of a queued step will have ended when the step runs.
    if (!this.sequencer.mayRun(this.backlog, origin.position)) rollbackScope.isBoundary = true
    this.sequencer.submit(this.backlog, withRollbackScope(origin, rollbackScope), (stepOrigin) => {
      if (rollbackScope.isDiscarded) return
      this.captureState(rollbackScope)
      this.handleWithSampling(record, stepOrigin)
      if (!rollbackScope.isSuspended) rollbackScope.end()
    })
  }

  // Inside `receive`, this closure would cost the synchronous path an allocation too.
  private receiveInOrder(record: AnyRecord, origin: Origin): void {
    this.sequencer.submit(this.backlog, origin, (stepOrigin) => this.handleWithSampling(record, stepOrigin))
  }

  // `handle` throws only when the task has ended, so the sampler needs no `finally`.
  private handleWithSampling(record: AnyRecord, origin: Origin): void {
    const { sampler } = this
    const { state } = sampler
    if (state === SKIPPING || (state === IDLE && --sampler.countdown > 0)) {
      sampler.state = SKIPPING
      this.handle(record, origin)
      sampler.state = state
    } else this.handleTimed(record, origin)
  }

  private handleTimed(record: AnyRecord, origin: Origin): void {
    const { sampler, counters } = this
    const parentCounters = sampler.state === SAMPLING ? sampler.switchTo(counters) : undefined
    if (!parentCounters) sampler.begin(counters)
    this.handle(record, origin)
    if (parentCounters) sampler.switchTo(parentCounters)
    else sampler.end()
  }

  protected abstract handle(record: AnyRecord, origin: Origin): void
}

/** The children of one node. */
export class Children {
  private readonly nodes: TaskNode[] = []
  private readonly parent: string
  private readonly scope: TaskScope

  constructor(parent: string, scope: TaskScope) {
    this.parent = parent
    this.scope = scope
  }

  add(child: TaskNode): void {
    this.nodes.push(child)
  }

  /** Checks the arguments of a `forward`, and returns the named child, if one is named. */
  select(record: unknown, childName: string | undefined, origin: Origin): TaskNode | undefined {
    if (!(record instanceof StreamRecord)) {
      throw this.createForwardError(
        'forward takes a StreamRecord: use record.withValue(…) or new StreamRecord(…).',
        origin,
      )
    }
    return childName === undefined ? undefined : this.getChild(childName, origin)
  }

  deliver(record: AnyRecord, origin: Origin, selectedChild: TaskNode | undefined): void {
    if (selectedChild) selectedChild.receive(record, origin)
    else for (let index = 0; index < this.nodes.length; index++) this.nodes[index]!.receive(record, origin)
  }

  private getChild(childName: string, origin: Origin): TaskNode {
    for (const child of this.nodes) if (child.name === childName) return child
    const names = this.nodes.map((child) => child.name).join(', ') || 'none'
    throw this.createForwardError(
      `Cannot forward to "${childName}", which is not a child. The children are: ${names}.`,
      origin,
    )
  }

  private createForwardError(message: string, origin: Origin): StreamsError {
    return new StreamsError('INVALID_FORWARD', message, getErrorLocation(this.scope.name, this.parent, origin))
  }
}
