import { RecordHeaders, StoreError, StreamsError } from '#common'
import type { ManagedStore, StateStore, StoreAccess, StoreBuilder } from '../../spi/store.ts'
import type { ProcessorPlan } from '../../topology/plan/plan-types.ts'
import type { FailureSite } from '../failures.ts'
import { type BufferedRecord, createRecordlessOrigin, type Origin, withRollbackScope } from '../origin.ts'
import { createIrreversibleWriteError, RollbackScope } from '../rollback.ts'
import type { TaskScope } from '../scope.ts'

const IDLE_ORIGIN = createRecordlessOrigin(-1)

/**
 * The state of the call in which user code forwards records and accesses stores. A plain processor reuses one instance
 * for all its calls; each concurrent call has its own.
 */
export class Caller implements StoreAccess, FailureSite {
  readonly node: string
  origin: Origin = IDLE_ORIGIN
  timestamp = 0
  headers: RecordHeaders = RecordHeaders.empty
  running = false
  /** Set while a punctuator runs. */
  onRepeatRequested: (() => void) | undefined
  private readonly plan: ProcessorPlan
  private readonly scope: TaskScope
  private views: Map<string, StateStore> | undefined

  constructor(plan: ProcessorPlan, scope: TaskScope) {
    this.node = plan.name
    this.plan = plan
    this.scope = scope
  }

  get streamTimeMs(): number {
    return this.running ? this.origin.streamTimeMs : this.scope.streamTimeMs
  }

  enter(origin: Origin, timestamp: number, headers: RecordHeaders): void {
    this.origin = origin
    this.timestamp = timestamp
    this.headers = headers
    this.running = true
  }

  /** Attributes the rest of the call to `buffered`, or to the call's own record if that is undefined. */
  attributeTo(buffered: BufferedRecord | undefined, rollbackScope: RollbackScope | undefined): void {
    this.origin = { ...this.origin, buffered, rollbackScope }
  }

  beginPunctuationScope(): RollbackScope {
    const rollbackScope = new RollbackScope(undefined, this.node)
    rollbackScope.isPunctuation = true
    this.origin = withRollbackScope(this.origin, rollbackScope)
    return rollbackScope
  }

  keepPunctuationWrites(): void {
    const { rollbackScope } = this.origin
    if (!rollbackScope?.isPunctuation) return
    rollbackScope.end()
    this.beginPunctuationScope()
  }

  /** Ends the call, and releases its input record, whose bytes are a view of a whole fetched block. */
  leave(): void {
    this.origin = IDLE_ORIGIN
    this.running = false
    this.onRepeatRequested = undefined
  }

  repeatPunctuation(): boolean {
    this.onRepeatRequested?.()
    return this.onRepeatRequested !== undefined
  }

  assertWritable(store: string): void {
    if (!this.running || this.scope.ended) throw this.createNotRunningError(`write to the store "${store}"`)
    if (this.origin.rollbackScope !== undefined) this.recordWrite(store, this.origin.rollbackScope)
  }

  noteLargeValue(store: string, bytes: number): void {
    this.scope.rejectionDiagnostics.recordValue(store, bytes, this.node, this.origin)
  }

  assertMayForward(): void {
    if (!this.running || this.scope.ended) throw this.createNotRunningError('forward')
  }

  getStore<S extends StateStore>(storeOrName: StoreBuilder<S> | string): S {
    const name = typeof storeOrName === 'string' ? storeOrName : storeOrName?.name
    this.views ??= new Map()
    let view = this.views.get(name)
    if (!view) {
      view = this.openView(name)
      if (this.scope.tracer) view = this.scope.tracer.wrapStore(name, view, this.getSpan.bind(this))
      this.views.set(name, view)
    }
    return view as S
  }

  protected recordWrite(store: string, rollbackScope: RollbackScope): void {
    const writes = this.scope.options.stores.get(store)?.beginUndoableWrites?.(this)
    if (writes) rollbackScope.add(writes)
    else
      rollbackScope.onUndo(() => {
        throw this.scope.fail(createIrreversibleWriteError(this.scope.name, store))
      })
  }

  protected createWritableView(_name: string, store: ManagedStore): StateStore {
    return store.view(this)
  }

  private getSpan(): Origin['span'] {
    return this.running ? this.origin.span : undefined
  }

  private openView(name: string): StateStore {
    const { stores, globalStores, plan } = this.scope.options
    const connected = this.plan.stores.includes(name) ? stores.get(name) : undefined
    if (connected) {
      const writer = plan.stores.find((store) => store.name === name)?.writer
      return writer === undefined || writer === this.node
        ? this.createWritableView(name, connected)
        : connected.view(this.createReadOnlyAccess())
    }
    const global = globalStores.get(name)
    if (global) return global.view(this.createReadOnlyAccess())
    throw new StoreError(
      'STORE_NOT_CONNECTED',
      'The store is not connected to this processor. Name the processor in addStateStore or connectProcessorAndStateStores.',
      { taskId: this.scope.name, node: this.node, store: name },
    )
  }

  private createReadOnlyAccess(): StoreAccess {
    const assertWritable = (store: string): never => {
      const message = 'A global or read-only store can be written only by the processor that feeds it.'
      throw new StoreError('STORE_READ_ONLY', message, { taskId: this.scope.name, node: this.node, store })
    }
    return Object.create(this, { assertWritable: { value: assertWritable } })
  }

  private createNotRunningError(action: string): Error {
    const location = { taskId: this.scope.name, node: this.node }
    if (this.scope.failure) return this.scope.failure
    if (this.scope.ended) return new StreamsError('TASK_CLOSED', `Cannot ${action}: the task is closed.`, location)
    return new StreamsError(
      'NODE_IDLE',
      `Cannot ${action}: the processor's call has ended. Await the work, or return its promise.`,
      location,
    )
  }
}
