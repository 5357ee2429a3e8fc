import { type ErrorPlace, InvalidStateStoreError } from '#common'
import type { BulkLoadState } from '#core/internal'
import type { BulkLoad, Engine } from '../engine/engine.ts'

/**
 * Mediates all access to an engine. A failure may have undone part of the open transaction, so all later calls throw
 * until a rollback or wipe. This prevents a commit from writing a checkpoint for incomplete contents. An access
 * first completes the bulk load, if there is one.
 */
export class GuardedEngine {
  /** Called with each error before it is thrown. */
  onFailure: (error: Error) => void = () => {}
  private readonly engine: Engine
  private readonly location: ErrorPlace
  private blockingError: Error | undefined
  private closed = false
  private bulkLoad: BulkLoad | undefined
  private onBulkLoaded: (rowCountDelta: number) => void = () => {}

  constructor(engine: Engine, location: ErrorPlace) {
    this.engine = engine
    this.location = location
  }

  get needsVacuum(): boolean {
    return this.engine.needsVacuum === true
  }

  assertUsable(): void {
    if (this.blockingError) throw this.blockingError
  }

  runGuarded<T>(action: (engine: Engine) => T): T {
    this.completeBulkLoad()
    return this.run(action)
  }

  setCacheSize(bytes: number): number {
    return this.run((engine) => engine.setCacheSize(bytes))
  }

  get bulkLoadState(): BulkLoadState {
    if (!this.bulkLoad) return 'none'
    return this.bulkLoad.isFull || this.bulkLoad.isWriting ? 'full' : 'open'
  }

  /** Whether `addToBulkLoad` may be called. */
  get acceptsBulkRows(): boolean {
    return this.bulkLoad?.isWriting === false
  }

  /** Starts a bulk load, unless one accepts rows. Returns false if the engine has none. */
  beginBulkLoad(memoryBytes: number, onLoaded: (rowCountDelta: number) => void): boolean {
    if (!this.acceptsBulkRows) this.bulkLoad = this.runGuarded((engine) => engine.beginBulkLoad?.(memoryBytes))
    this.onBulkLoaded = onLoaded
    return this.acceptsBulkRows
  }

  addToBulkLoad(key: Uint8Array, entry: Uint8Array | null): void {
    try {
      this.bulkLoad!.add(key, entry)
    } catch (thrown) {
      throw this.recordFailure(thrown)
    }
  }

  /** Writes a part of the bulk load. Returns false if there is none. */
  advanceBulkLoad(): boolean {
    const { bulkLoad } = this
    if (!bulkLoad) return false
    const rowCountDelta = this.run(() => bulkLoad.writeStep())
    if (rowCountDelta === undefined) return true
    this.closeBulkLoad()
    this.onBulkLoaded(rowCountDelta)
    return true
  }

  completeBulkLoad(): void {
    while (this.advanceBulkLoad());
  }

  /** Runs an action that returns the engine to a known state, even after a failure. */
  recover(action: (engine: Engine) => void): void {
    if (!this.closed) this.blockingError = undefined
    this.run((engine) => {
      this.closeBulkLoad()
      action(engine)
    })
  }

  getDiskBytes(): number {
    return this.closed ? 0 : this.engine.getDiskBytes()
  }

  close(): void {
    if (this.closed) return
    this.closed = true
    const message =
      'The store is closed because its task has ended. Get the store again instead of keeping a reference to it.'
    this.blockingError = new InvalidStateStoreError('STORE_CLOSED', message, this.location)
    try {
      this.closeBulkLoad()
    } finally {
      this.engine.close()
    }
  }

  private run<T>(action: (engine: Engine) => T): T {
    this.assertUsable()
    try {
      return action(this.engine)
    } catch (thrown) {
      throw this.recordFailure(thrown)
    }
  }

  private recordFailure(thrown: unknown): Error {
    this.blockingError = this.engine.translateError(thrown)
    this.onFailure(this.blockingError)
    return this.blockingError
  }

  private closeBulkLoad(): void {
    const { bulkLoad } = this
    this.bulkLoad = undefined
    bulkLoad?.close()
  }
}
