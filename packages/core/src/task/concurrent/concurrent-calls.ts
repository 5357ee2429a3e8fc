import { findConflictingProcessor } from '../../topology/plan/dependencies.ts'
import type { ProcessorPlan } from '../../topology/plan/plan-types.ts'
import type { AnyRecord } from '../nodes/node.ts'
import type { ProcessorNode } from '../nodes/processor-node.ts'
import type { RollbackScope } from '../rollback.ts'
import { Call, type CallDefinition } from './call.ts'
import type { CallPolicy } from './call-policy.ts'
import { CallRunner } from './call-runner.ts'
import type { ConcurrentHandler } from './concurrent.ts'
import { ForwardQueue } from './forward-queue.ts'
import { KeyQueues } from './key-queues.ts'

/** The handler and the limits of a concurrent node. */
export interface CallSettings extends CallPolicy {
  readonly handler: ConcurrentHandler<any, any, any, any>
  readonly limit: number
  readonly maxBuffered: number
}

const warnedPlans = new WeakSet<ProcessorPlan>()

/** Returns the processor, if any, whose stores keep the node's calls from overlapping, and warns once about it. */
export function warnIfStoresConflict({ plan, scope }: ProcessorNode): ProcessorPlan | undefined {
  const conflictingProcessor = findConflictingProcessor(scope.options.plan, plan)
  if (conflictingProcessor !== undefined && !warnedPlans.has(plan)) {
    warnedPlans.add(plan)
    scope.logger.warn(
      { node: plan.name, processor: conflictingProcessor.name, stores: conflictingProcessor.stores },
      'A store is used on both sides of a concurrent node, so its calls run one at a time to keep the result. ' +
        'Use the store on one side only, or only in the calls.',
    )
  }
  return conflictingProcessor
}

/**
 * Returns `limit`, or 1 if concurrency could change the result. A descendant that shares a store with the calls may
 * access any key, so no call may start before the previous call's forwards have been processed.
 */
function getEffectiveLimit(node: ProcessorNode, limit: number): number {
  return limit > 1 && warnIfStoresConflict(node) === node.plan ? 1 : limit
}

/** The concurrent calls of one node in one task. */
export class ConcurrentCalls {
  private readonly node: ProcessorNode
  private readonly settings: CallSettings
  private readonly definition: CallDefinition
  private readonly forwardQueue: ForwardQueue
  private readonly runner: CallRunner<Call>
  private readonly keyQueues: KeyQueues
  /** Includes calls that are queued for their key: a commit waits for them too, so they count against `limit`. */
  private unfinishedCount = 0

  constructor(node: ProcessorNode, settings: CallSettings) {
    const { sequencer, options, usesRollbackScopes } = node.scope
    const { handler, retry, pause } = settings
    this.node = node
    this.settings = { ...settings, limit: getEffectiveLimit(node, settings.limit) }
    this.definition = { node, handler, isTentative: retry !== undefined || pause !== undefined || usesRollbackScopes }
    this.forwardQueue = new ForwardQueue(node)
    this.runner = new CallRunner<Call>(node, settings, {
      onEnd: (call, durationMs) => this.advance(this.finish(call, durationMs)),
      onDelayChange: () => this.advance(undefined),
    })
    this.keyQueues = new KeyQueues(options.config)
    const hasCapacity = (queuedCallCount: number): boolean =>
      this.unfinishedCount + queuedCallCount < this.settings.limit &&
      this.keyQueues.fitsTimeBudget(queuedCallCount) &&
      !this.runner.exceedsRateLimit(this.unfinishedCount + queuedCallCount)
    sequencer.addCapacityLimit({ backlog: node.backlog, maxSteps: settings.maxBuffered, hasCapacity })
  }

  /** Creates a call for the node's current record. Calls with a null `key` have no per-key ordering. */
  admit(record: AnyRecord, key: unknown): void {
    const call = new Call(this.definition, record, this.forwardQueue.openOrigin(), key)
    this.forwardQueue.push(call)
    this.unfinishedCount++
    const { rollbackScope } = this.node.caller.origin
    if (rollbackScope) this.enqueueOnKeep(call, rollbackScope)
    else this.enqueue(call)
  }

  private enqueue(call: Call): void {
    this.advance(this.keyQueues.add(call) ? call : undefined)
  }

  /** A remote call cannot be undone, so it starts only when no rollback can discard its record. */
  private enqueueOnKeep(call: Call, rollbackScope: RollbackScope): void {
    rollbackScope.add({
      keep: () => this.enqueue(call),
      undo: () => {
        call.finish()
        this.unfinishedCount--
        this.advance(undefined)
      },
    })
    this.updateBlocking()
  }

  /** Runs the calls of one key until one is asynchronous, then releases the forwards of finished calls. */
  private advance(firstCall: Call | undefined): void {
    for (let call = firstCall; call && this.runner.submit(call);) call = this.finish(call, 0)
    this.forwardQueue.release()
    this.updateBlocking()
  }

  private updateBlocking(): void {
    const { unfinishedCount, forwardQueue, runner } = this
    const { limit, maxBuffered } = this.settings
    const isFull = unfinishedCount >= limit || forwardQueue.length >= maxBuffered || this.keyQueues.isFull
    forwardQueue.setFull(isFull || runner.isDelaying || runner.exceedsRateLimit(unfinishedCount))
  }

  /** Returns the next call of the same key. */
  private finish(call: Call, durationMs: number): Call | undefined {
    call.finish()
    this.unfinishedCount--
    return this.keyQueues.remove(call, durationMs)
  }
}
