import type { Cancellable } from '../../api/processor.ts'
import type { EventTimeLimit, ManagedStore } from '../../spi/store.ts'
import { getDependencies } from '../../topology/plan/dependencies.ts'
import type { NodeEventTime } from '../nodes/event-time.ts'
import type { ProcessorNode } from '../nodes/processor-node.ts'
import type { TaskScope } from '../scope.ts'

const FUTURE_TOLERANCE_MS = 5000

/** The limits that one input imposes on the nodes that it reaches. */
export interface InputLimits {
  readonly source: { readonly name: string }
  readonly closingLimitMs: number
  /** Undefined for a direct input. `holdMs` is the oldest hold in the upstream tasks. */
  readonly watermark: { readonly holdMs: number } | undefined
}

/** The minimum over a set of inputs and holds. */
class Limit implements EventTimeLimit {
  readonly holders: NodeTime[] = []
  protected readonly task: TaskEventTime
  protected readonly inputs: readonly InputLimits[]

  constructor(task: TaskEventTime, inputs: readonly InputLimits[]) {
    this.task = task
    this.inputs = inputs
  }

  get closingLimitMs(): number {
    return this.computeLimitMs()
  }

  /** The oldest hold in this task. */
  get localHoldMs(): number {
    let holdMs = Number.POSITIVE_INFINITY
    for (let index = 0; index < this.holders.length; index++) holdMs = Math.min(holdMs, this.holders[index]!.holdMs)
    return holdMs
  }

  clampFuture(timestamp: number): number {
    return this.task.clampFuture(timestamp)
  }

  protected computeLimitMs(): number {
    let limitMs = this.localHoldMs
    for (let index = 0; index < this.inputs.length; index++)
      limitMs = Math.min(limitMs, this.inputs[index]!.closingLimitMs)
    return limitMs
  }
}

/** A `SLOWEST_INPUT_TIME` schedule. While a hold upstream in the task limits it, `firedMs` is below `reachedMs`. */
interface InputSchedule {
  /** The slowest input's time when the schedule was last due. */
  reachedMs: number
  firedMs: number
  /** Fires with `reachedMs`, or with the oldest hold if that is earlier. */
  readonly fire: () => void
}

class NodeTime extends Limit implements NodeEventTime {
  readonly node: ProcessorNode
  appliedHoldMs = Number.POSITIVE_INFINITY
  /** The `SLOWEST_INPUT_TIME` schedules, which fire the timers of `timerStores`. */
  readonly inputSchedules = new Set<InputSchedule>()
  private readonly timerStores: readonly ManagedStore[]
  requestedHoldMs = Number.POSITIVE_INFINITY
  readonly steps = new Set<() => boolean>()
  private callback: (() => void) | undefined
  private lowestReadLimitMs = Number.NEGATIVE_INFINITY

  constructor(task: TaskEventTime, inputs: readonly InputLimits[], node: ProcessorNode) {
    super(task, inputs)
    this.node = node
    const stores = node.plan.stores.map((name) => node.scope.options.stores.get(name)!)
    this.timerStores = stores.filter((store) => store?.earliestDueMs)
    node.addStateCapture(() => {
      const holdMs = this.requestedHoldMs
      return () => this.setHold(holdMs)
    })
  }

  get holdMs(): number {
    let holdMs = this.appliedHoldMs
    if (this.inputSchedules.size === 0) return holdMs
    for (let index = 0; index < this.timerStores.length; index++)
      holdMs = Math.min(holdMs, this.timerStores[index]!.earliestDueMs!())
    return holdMs
  }

  override get closingLimitMs(): number {
    const limitMs = this.computeLimitMs()
    if (limitMs < this.lowestReadLimitMs) this.lowestReadLimitMs = limitMs
    return limitMs
  }

  get idleLimitMs(): number {
    return this.inputs.reduce((holdMs, input) => Math.min(holdMs, input.watermark?.holdMs ?? holdMs), this.localHoldMs)
  }

  onLimitAdvance(callback: () => void): void {
    this.callback = callback
    this.task.mayHaveAdvanced = true
  }

  defer(step: () => boolean): void {
    this.steps.add(step)
    this.task.hasDeferredWork = true
    this.node.scope.markProgress()
  }

  setHold(timeMs: number): void {
    this.requestedHoldMs = timeMs
    if (timeMs > this.appliedHoldMs) this.task.mayHaveAdvanced = true
    else this.appliedHoldMs = timeMs
  }

  exemptStore(store: string): void {
    const { holders } = this.task.storeLimits.get(store)!
    if (holders.includes(this)) holders.splice(holders.indexOf(this), 1)
  }

  /** Runs the callback if the limit has advanced, and returns whether it did. */
  notifyIfAdvanced(): boolean {
    const limitMs = this.computeLimitMs()
    if (this.callback === undefined || limitMs <= this.lowestReadLimitMs) return false
    this.lowestReadLimitMs = limitMs
    this.run(this.callback)
    return true
  }

  /** Fires a schedule whose hold has risen since it was due, and returns whether there was one. */
  resumeInputSchedule(): boolean {
    for (const schedule of this.inputSchedules) {
      if (Math.min(schedule.reachedMs, this.localHoldMs) <= schedule.firedMs) continue
      schedule.fire()
      return true
    }
    return false
  }

  runStep(): void {
    const [step] = this.steps
    this.steps.delete(step!)
    this.run(() => {
      if (step!()) this.steps.add(step!)
    })
  }

  private run(callback: () => void): void {
    this.node.punctuate(callback, Math.max(0, this.node.scope.streamTimeMs))
  }
}

/** The closing limits, holds and deferred work of one task's nodes and stores. */
export class TaskEventTime {
  hasDeferredWork = false
  /** Whether a limit may have risen since the callbacks last ran. */
  mayHaveAdvanced = false
  readonly storeLimits: Map<string, { readonly holders: unknown[] }> = new Map()
  private readonly scope: TaskScope
  private inputs: readonly InputLimits[] = []
  private maxTrustedMs = -1
  private readonly sinkLimits = new Map<string, Limit>()
  /** Ancestors precede their descendants, because processors are initialized in that order. */
  private readonly nodeTimes: NodeTime[] = []
  /** Each limit, and the nodes whose holds apply to it. */
  private readonly holderMasks = new Map<Limit, bigint>()

  constructor(scope: TaskScope) {
    this.scope = scope
  }

  get writesRepartition(): boolean {
    return this.sinkLimits.size > 0
  }

  /** Sets the inputs that can limit closing, and gives each store its limit. */
  connect(inputs: readonly InputLimits[]): void {
    const { plan, stores } = this.scope.options
    this.inputs = inputs
    for (const [name, store] of stores) {
      const users = plan.nodes.filter((node) => node.kind === 'processor' && node.stores.includes(name))
      const mask = users.reduce((nodes, user) => nodes | this.findAncestors(user.name) | this.getBit(user.name), 0n)
      const limit = this.register(new Limit(this, this.selectInputs(mask)), mask)
      this.storeLimits.set(name, limit)
      store.setEventTimeLimit?.(limit)
    }
    for (const node of plan.nodes) {
      if (node.kind === 'sink' && node.internal)
        this.sinkLimits.set(node.topic as string, this.register(new Limit(this, []), this.findAncestors(node.name)))
    }
  }

  /** Adds a `SLOWEST_INPUT_TIME` schedule. Until it is cancelled, the node's earliest timer is a hold. */
  addInputSchedule(
    node: ProcessorNode,
    dueMs: number,
    intervalMs: number,
    fire: (timeMs: number) => void,
  ): Cancellable {
    const nodeTime = this.getNodeTime(node)
    const inputSchedule: InputSchedule = {
      reachedMs: -1,
      firedMs: -1,
      fire: () => {
        // The hold of the fired timers lasts until their records have passed through the task.
        nodeTime.appliedHoldMs = nodeTime.holdMs
        this.mayHaveAdvanced = true
        inputSchedule.firedMs = Math.max(0, Math.min(inputSchedule.reachedMs, nodeTime.localHoldMs))
        fire(inputSchedule.firedMs)
      },
    }
    const schedule = this.scope.inputSchedules.add(dueMs, intervalMs, (timeMs) => {
      inputSchedule.reachedMs = timeMs
      inputSchedule.fire()
    })
    nodeTime.inputSchedules.add(inputSchedule)
    return {
      cancel: () => {
        nodeTime.inputSchedules.delete(inputSchedule)
        schedule.cancel()
      },
    }
  }

  getNodeTime(node: ProcessorNode): NodeTime {
    const existing = this.nodeTimes.find((nodeTime) => nodeTime.node === node)
    if (existing) return existing
    const ancestors = this.findAncestors(node.name)
    const nodeTime = this.register(new NodeTime(this, this.selectInputs(ancestors), node), ancestors)
    this.nodeTimes.push(nodeTime)
    for (const [limit, mask] of this.holderMasks)
      if ((mask & this.getBit(node.name)) !== 0n) limit.holders.push(nodeTime)
    return nodeTime
  }

  /** Whether `timestamp` may advance event time. The clock is read only if the last reading does not settle that. */
  isTrusted(timestamp: number): boolean {
    if (timestamp <= this.maxTrustedMs) return true
    const { clock, userConfig } = this.scope.options.config
    this.maxTrustedMs = userConfig.trustFutureTimestamps ? Number.POSITIVE_INFINITY : clock.now() + FUTURE_TOLERANCE_MS
    return timestamp <= this.maxTrustedMs
  }

  clampFuture(timestamp: number): number {
    return this.isTrusted(timestamp) ? timestamp : Math.min(timestamp, this.scope.streamTimeMs)
  }

  /** Returns the hold upstream of each repartition sink that has one, by topic. */
  getSinkHolds(): Map<string, number> {
    const holds = new Map<string, number>()
    for (const [topic, { localHoldMs }] of this.sinkLimits)
      if (localHoldMs < Number.POSITIVE_INFINITY) holds.set(topic, Math.max(-1, Math.floor(localHoldMs)))
    return holds
  }

  /** Runs one deferred step. Descendants go first, so that their pending work stays bounded. The task must be drained. */
  runDeferredStep(): void {
    this.nodeTimes.findLast(({ steps }) => steps.size > 0)?.runStep()
    this.hasDeferredWork = this.nodeTimes.some(({ steps }) => steps.size > 0)
    this.scope.markProgress()
  }

  /** Applies the raised holds, and runs at most one callback. The task must be drained. */
  notifyNext(): void {
    for (const nodeTime of this.nodeTimes) nodeTime.appliedHoldMs = nodeTime.requestedHoldMs
    this.mayHaveAdvanced = this.nodeTimes.some(
      (nodeTime) => nodeTime.notifyIfAdvanced() || nodeTime.resumeInputSchedule(),
    )
  }

  private register<L extends Limit>(limit: L, holderMask: bigint): L {
    limit.holders.push(...this.nodeTimes.filter(({ node }) => (holderMask & this.getBit(node.name)) !== 0n))
    this.holderMasks.set(limit, holderMask)
    return limit
  }

  private selectInputs(mask: bigint): InputLimits[] {
    const inputs = this.inputs.filter(({ source }) => (mask & this.getBit(source.name)) !== 0n)
    // A single direct input cannot be behind its own records.
    return inputs.length === 1 && inputs[0]!.watermark === undefined ? [] : inputs
  }

  private getBit(node: string): bigint {
    return getDependencies(this.scope.options.plan).get(node)!.self
  }

  private findAncestors(node: string): bigint {
    const bit = this.getBit(node)
    let mask = 0n
    for (const { self, reaches } of getDependencies(this.scope.options.plan).values())
      if (self !== bit && (reaches & bit) !== 0n) mask |= self
    return mask
  }
}
