import { assert } from '#common'
import type { FetchListener } from '#kafka'
import type { CommitTimer } from './commit-timer.ts'
import type { RecoveredTask } from './recovery.ts'
import type { StoreCheckpointer } from './store-checkpointer.ts'

/** The objects that exist from the start of the processors until the task halts. */
export interface RunningState extends RecoveredTask {
  readonly name: 'running'
  readonly inputListener: FetchListener
  readonly commitTimer: CommitTimer
  readonly checkpointer: StoreCheckpointer
}

/** The life cycle state of a task, with the objects that exist only in that state. */
export type LifecycleState =
  /** Nothing runs. Every rollback, restart and close passes through this state. */
  | { readonly name: 'halted' }
  /** No source topic has the task's partition. */
  | { readonly name: 'dormant' }
  /** The task has failed, and waits for its retry. */
  | { readonly name: 'retrying' }
  | { readonly name: 'restoring' }
  /** The processors wait for the work loop to start them, since no user code may run during a commit. */
  | { readonly name: 'restored'; readonly recovered: RecoveredTask }
  | RunningState
  | { readonly name: 'closed' }

const TRANSITIONS: Readonly<Record<LifecycleState['name'], readonly LifecycleState['name'][]>> = {
  halted: ['dormant', 'retrying', 'restoring', 'closed'],
  dormant: ['halted'],
  retrying: ['restoring', 'halted'],
  restoring: ['restored', 'halted'],
  restored: ['running', 'halted'],
  running: ['halted'],
  closed: [],
}

/** The state machine of one task. */
export class TaskStateMachine {
  private current: LifecycleState = { name: 'halted' }

  get state(): LifecycleState {
    return this.current
  }

  transitionTo(next: LifecycleState): void {
    const from = this.current.name
    assert(TRANSITIONS[from].includes(next.name), `the task state transition from ${from} to ${next.name} is legal`)
    this.current = next
  }
}
