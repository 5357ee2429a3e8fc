import type { Logger, RecordMetadata } from '#common'
import type { TaskId } from '../../api/processor.ts'
import type { ManagedStore, StateStore, StoreBuilder, TentativeView } from '../../spi/store.ts'
import { onProcessingError } from '../failures.ts'
import { Caller } from '../nodes/caller.ts'
import type { AnyRecord } from '../nodes/node.ts'
import type { ProcessorNode } from '../nodes/processor-node.ts'
import { getRecordMetadata, type Origin } from '../origin.ts'
import { createIrreversibleWriteError } from '../rollback.ts'
import type { RemoteCall } from './call-runner.ts'
import type { ConcurrentCall, ConcurrentHandler } from './concurrent.ts'
import type { AdmittedRecord, Forward } from './forward-queue.ts'

/** The caller of a retriable attempt, whose store writes can be rolled back. */
class TentativeCaller extends Caller {
  private readonly tentativeViews = new Map<string, TentativeView>()
  private irreversibleStore: string | undefined

  override assertWritable(store: string): void {
    super.assertWritable(store)
    if (!this.tentativeViews.has(store)) this.irreversibleStore = store
  }

  keepWrites(): void {
    for (const view of this.tentativeViews.values()) view.keep()
  }

  /** Rolls back the writes. Returns the name of a written store that does not support rollback, if any. */
  undoWrites(): string | undefined {
    for (const view of this.tentativeViews.values()) view.undo()
    return this.irreversibleStore
  }

  /** The tentative views record the writes instead. */
  protected override recordWrite(): void {}

  protected override createWritableView(name: string, store: ManagedStore): StateStore {
    const view = store.tentativeView?.(this)
    if (view) this.tentativeViews.set(name, view)
    return view?.store ?? store.view(this)
  }
}

/** One invocation of the handler. Each has its own context, so leftover work of a failed one cannot affect the next. */
class Attempt implements ConcurrentCall<any, any> {
  readonly forwards: Forward[] = []
  readonly dropReasons: string[] = []
  readonly caller: Caller
  private readonly call: Call

  constructor(call: Call, caller: Caller) {
    this.call = call
    this.caller = caller
    caller.enter(call.origin, call.record.timestamp, call.record.headers)
  }

  readonly forward = (record: AnyRecord, childName?: string): void => {
    const { node, origin } = this.call
    this.caller.assertMayForward()
    this.forwards.push({ record, child: node.children.select(record, childName, origin) })
  }

  get signal(): AbortSignal {
    return this.call.signal
  }

  getStateStore<S extends StateStore>(store: StoreBuilder<S> | string): S {
    return this.caller.getStore(store)
  }

  recordMetadata(): RecordMetadata | undefined {
    return getRecordMetadata(this.call.origin)
  }

  currentStreamTimeMs(): number {
    return this.call.origin.streamTimeMs
  }

  currentSystemTimeMs(): number {
    return this.call.node.scope.options.config.clock.now()
  }

  recordDropped(reason: string): void {
    this.dropReasons.push(reason)
  }

  logger(): Logger {
    return this.call.node.logger
  }

  taskId(): TaskId {
    return this.call.node.scope.options.id
  }
}

/** The settings that all calls of a node share. */
export interface CallDefinition {
  readonly node: ProcessorNode
  readonly handler: ConcurrentHandler<any, any, any, any>
  /** Whether an attempt's writes may have to be undone. */
  readonly isTentative: boolean
}

/** One record's call, from its admission until its forwards are released. */
export class Call implements RemoteCall, AdmittedRecord {
  readonly node: ProcessorNode
  readonly record: AnyRecord
  readonly origin: Origin
  readonly key: unknown
  isDone = false
  private readonly definition: CallDefinition
  private currentAttempt: Attempt | undefined
  private irreversibleStore: string | undefined
  private controller: AbortController | undefined

  constructor(definition: CallDefinition, record: AnyRecord, origin: Origin, key: unknown) {
    this.definition = definition
    this.node = definition.node
    this.record = record
    this.origin = origin
    this.key = key
  }

  get signal(): AbortSignal {
    this.controller ??= new AbortController()
    return this.controller.signal
  }

  get jitterSeed(): string {
    return `${this.node.scope.name} ${this.origin.position}`
  }

  /** The records that the current attempt has forwarded. */
  get forwards(): readonly Forward[] {
    return this.currentAttempt?.forwards ?? []
  }

  attempt(): unknown {
    const { plan, scope } = this.node
    this.currentAttempt = new Attempt(
      this,
      this.definition.isTentative ? new TentativeCaller(plan, scope) : new Caller(plan, scope),
    )
    return this.definition.handler(this.record, this.currentAttempt)
  }

  selectForRepeat(error: unknown, shouldRepeat: (error: unknown) => boolean): boolean {
    const isRepeated = shouldRepeat(error)
    if (isRepeated) this.origin.span?.addRetry(error)
    return isRepeated
  }

  undo(): boolean {
    const caller = this.currentAttempt?.caller
    if (caller instanceof TentativeCaller) {
      this.currentAttempt = undefined
      caller.leave()
      const store = caller.undoWrites()
      if (store !== undefined)
        this.node.logger.warn({ store }, 'A call is not retried, since its store cannot undo writes')
      this.irreversibleStore = store
    }
    return this.irreversibleStore === undefined
  }

  resetSignal(): void {
    this.controller = undefined
  }

  fail(error: unknown): void {
    const { node, record, origin } = this
    const site = { node: node.name, origin, timestamp: record.timestamp, headers: record.headers }
    onProcessingError(node.scope, error, site, record)
    if (origin.rollbackScope?.isDiscarded && !this.undo())
      throw node.scope.fail(createIrreversibleWriteError(node.scope.name, this.irreversibleStore!))
  }

  /** Stops a call that is still running: it can no longer forward or write. */
  abort(reason: unknown): void {
    this.currentAttempt?.caller.leave()
    this.controller ??= new AbortController()
    this.controller.abort(reason)
  }

  finish(): void {
    this.isDone = true
    if (!this.currentAttempt) return
    const { caller, dropReasons } = this.currentAttempt
    caller.leave()
    if (caller instanceof TentativeCaller) caller.keepWrites()
    for (const reason of dropReasons) this.node.scope.countDrop(this.node.name, reason, this.origin)
  }
}
