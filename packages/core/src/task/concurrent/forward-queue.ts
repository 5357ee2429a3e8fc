import { Fifo } from '#common'
import type { AnyRecord, TaskNode } from '../nodes/node.ts'
import type { ProcessorNode } from '../nodes/processor-node.ts'
import { type Origin, withRollbackScope } from '../origin.ts'
import { RollbackScope } from '../rollback.ts'

/** A forwarded record, buffered until all earlier calls have finished. */
export interface Forward {
  readonly record: AnyRecord
  readonly child: TaskNode | undefined
}

/** A record from its admission until its forwards are released. */
export interface AdmittedRecord {
  readonly origin: Origin
  readonly forwards: readonly Forward[]
  isDone: boolean
}

/** Releases the forwards of a concurrent node's records in input order, and blocks the node while it is full. */
export class ForwardQueue {
  private readonly node: ProcessorNode
  private readonly records = new Fifo<AdmittedRecord>()
  private isBlockingNode = false

  constructor(node: ProcessorNode) {
    this.node = node
  }

  get length(): number {
    return this.records.length
  }

  /** Returns the origin for the call of the node's current record. The call is a rollback scope of its own. */
  openOrigin(): Origin {
    const { scope, backlog, caller, name } = this.node
    const origin = scope.sequencer.open(backlog, caller.origin)
    return origin.rollbackScope ? withRollbackScope(origin, new RollbackScope(undefined, name)) : origin
  }

  push(record: AdmittedRecord): void {
    this.records.push(record)
  }

  release(): void {
    const { scope, children, backlog } = this.node
    while (this.records.peek()?.isDone && !scope.ended) {
      const { forwards, origin } = this.records.shift()!
      for (const { record, child } of forwards) children.deliver(record, origin, child)
      origin.rollbackScope?.end()
      scope.sequencer.close(backlog, origin)
    }
  }

  setFull(isFull: boolean): void {
    if (isFull === this.isBlockingNode) return
    this.isBlockingNode = isFull
    if (isFull) this.node.block()
    else this.node.unblock()
  }
}
