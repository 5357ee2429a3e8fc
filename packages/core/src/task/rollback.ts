import { StreamsError } from '#common'
import type { ResolvedConfig } from '../config/streams.ts'
import type { Undoable } from '../spi/store.ts'
import type { TaskOptions } from './options.ts'

/** The instances, identified by their config, in which a handler has returned `rollback`. */
const rollingBackInstances = new WeakSet<object>()

/** Whether a task must record its work in rollback scopes. */
export function needsRollbackScopes({ config: { userConfig }, global, enablesRollbackLazily }: TaskOptions): boolean {
  if (global) return false
  const mayRollBack = (handler: unknown): boolean =>
    handler === 'rollback' || (typeof handler === 'function' && !enablesRollbackLazily)
  return (
    rollingBackInstances.has(userConfig) ||
    mayRollBack(userConfig.processingErrorHandler) ||
    mayRollBack(userConfig.productionErrorHandler)
  )
}

/** Makes every task that the instance creates from now on use rollback scopes. */
export function enableRollbackScopes({ userConfig }: ResolvedConfig): void {
  rollingBackInstances.add(userConfig)
}

/** Creates the error for a rollback of a write to `store`, which does not support one. */
export function createIrreversibleWriteError(taskId: string, store: string): StreamsError {
  const message = "The error handler returned 'rollback', but a custom store that was written cannot undo writes."
  return new StreamsError('HANDLER_FAILED', message, { taskId, store })
}

function doNothing(): void {}

/**
 * The effects of one call of a node: its store writes, its output, and the scopes of the calls that it caused. They
 * become final once the scope has ended and its parent's effects are final. The sequencer keeps later records away from
 * the stores and topics that an open call can reach, so no other record sees effects that may still be undone.
 */
export class RollbackScope implements Undoable {
  readonly parent: RollbackScope | undefined
  readonly node: string
  /** Whether a rollback of a failure within this scope leaves the parent's effects alone. */
  isBoundary: boolean
  /** Whether the call is asynchronous, and so outlives its caller. */
  isSuspended = false
  /** Whether this is a punctuator's scope, in which each forwarded record is rolled back separately. */
  isPunctuation = false
  isEnded = false
  private effects: Undoable[] = []
  private isAborted = false
  private isParentFinal: boolean

  constructor(parent: RollbackScope | undefined, node: string) {
    this.parent = parent
    this.node = node
    this.isBoundary = parent === undefined || parent.isPunctuation
    this.isParentFinal = parent === undefined
    parent?.add(this)
  }

  /** Whether the effects have been undone, or will be when this scope or an ancestor ends. */
  get isDiscarded(): boolean {
    return this.isAborted || (this.parent?.isDiscarded ?? false)
  }

  /** The scope that a failure within this one rolls back. */
  get boundary(): RollbackScope {
    return this.isBoundary ? this : this.parent!.boundary
  }

  add(effect: Undoable): void {
    if (this.isEnded && this.isAborted) effect.undo()
    else if (this.isEnded && this.isParentFinal) effect.keep()
    else this.effects.push(effect)
  }

  /** Runs `action` when the effects become final. */
  onKeep(action: () => void): void {
    this.add({ keep: action, undo: doNothing })
  }

  /** Runs `action` if the effects are undone. */
  onUndo(action: () => void): void {
    this.add({ keep: doNothing, undo: action })
  }

  /** Makes `end` undo the effects. Until then the callers on the stack continue, but their forwards are ignored. */
  abort(): void {
    this.isAborted = true
  }

  end(): void {
    this.isEnded = true
    if (this.isAborted) this.undo()
    else if (this.isParentFinal) this.keep()
  }

  keep(): void {
    this.isParentFinal = true
    if (this.isEnded) for (const effect of this.takeEffects()) effect.keep()
  }

  undo(): void {
    this.isAborted = true
    for (const effect of this.takeEffects().reverse()) effect.undo()
  }

  private takeEffects(): Undoable[] {
    const { effects } = this
    this.effects = []
    return effects
  }
}
