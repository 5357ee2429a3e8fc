import { Heap } from '#common'
import type { NodeDependencies } from '../../topology/plan/dependencies.ts'
import type { Origin } from '../origin.ts'
import { isBefore, type Position } from './position.ts'

/** A unit of work that is queued at a node. */
export interface Step {
  readonly origin: Origin
  readonly run: (origin: Origin) => void
}

/** The unfinished work of one node: its open calls and its queued steps. */
export class Backlog {
  private blockCount = 0
  private readonly steps = new Heap<Step>((a, b) => isBefore(a.origin.position, b.origin.position))
  private readonly calls = new Heap<Position>(isBefore)
  /** Calls that ended while an earlier one is open. They are removed lazily, when they reach the top of the heap. */
  private readonly endedCalls = new Set<Position>()
  private readonly findDependencies: () => NodeDependencies
  private cachedDependencies: NodeDependencies | undefined

  constructor(findDependencies: () => NodeDependencies) {
    this.findDependencies = findDependencies
  }

  get dependencies(): NodeDependencies {
    this.cachedDependencies ??= this.findDependencies()
    return this.cachedDependencies
  }

  /** Whether the node accepts no work now, at any position. */
  get isBlocked(): boolean {
    return this.blockCount > 0
  }

  get stepCount(): number {
    return this.steps.length
  }

  get firstStep(): Position | undefined {
    return this.steps.peek()?.origin.position
  }

  /** The position of the earliest call or step. */
  get first(): Position | undefined {
    const call = this.calls.peek()
    const step = this.firstStep
    return call === undefined || (step !== undefined && isBefore(step, call)) ? step : call
  }

  adjustBlockCount(delta: 1 | -1): void {
    this.blockCount += delta
  }

  addStep(step: Step): void {
    this.steps.push(step)
  }

  takeStep(): Step {
    return this.steps.pop()
  }

  addCall(position: Position): void {
    this.calls.push(position)
  }

  removeCall(position: Position): void {
    if (this.calls.peek() !== position) {
      this.endedCalls.add(position)
      return
    }
    do this.calls.pop()
    while (this.endedCalls.delete(this.calls.peek()!))
  }
}
