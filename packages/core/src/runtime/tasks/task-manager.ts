import { abortable } from '#common'
import { createMissingInputError } from '../kafka/topic-catalog.ts'
import type { RuntimeContext } from './runtime-context.ts'
import { StreamTask } from './stream-task.ts'
import { getTaskName, type TaskRef } from './task-ref.ts'
import { TIME_SLICE_MS } from './time-slice.ts'

/** A request to close tasks, which the work loop executes between two time slices. */
interface RevocationRequest {
  /** `lost` tasks may already have another owner, so they are not committed. */
  readonly kind: 'revoked' | 'lost'
  /** Undefined for all tasks. */
  readonly taskNames: readonly string[] | undefined
  readonly resolve: (isCommitted: boolean) => void
}

/** A request in progress. Its tasks are draining, while the others continue to process. */
interface Revocation extends RevocationRequest {
  readonly tasks: readonly StreamTask[]
  readonly initialRestartCount: number
}

const countRestarts = (tasks: readonly StreamTask[]): number =>
  tasks.reduce((sum, { history }) => sum + history.restartCount, 0)

const hasGainedInput = (task: StreamTask): boolean => task.detectInputChange() === 'gained'

/** Creates, runs and closes the active tasks of an instance. The group requests changes, and the work loop applies them. */
export class TaskManager {
  private readonly context: RuntimeContext
  private readonly tasksByName = new Map<string, StreamTask>()
  private taskList: readonly StreamTask[] = []
  private readonly revocationRequests: RevocationRequest[] = []
  private revocation: Revocation | undefined
  private hasNewInputs = false
  private roundRobinIndex = 0

  constructor(context: RuntimeContext) {
    this.context = context
  }

  /** An immutable snapshot. */
  get tasks(): readonly StreamTask[] {
    return this.taskList
  }

  get runningTasks(): StreamTask[] {
    return this.taskList.filter(({ isRunning }) => isRunning)
  }

  get hasFailedTasks(): boolean {
    return this.taskList.some(({ failure }) => failure)
  }

  find(name: string): StreamTask | undefined {
    return this.tasksByName.get(name)
  }

  /** Creates the task unless it exists, and starts its recovery. */
  add(ref: TaskRef): void {
    if (this.tasksByName.has(getTaskName(ref)) || this.context.signal.aborted) return
    const task = new StreamTask(ref.subtopology, ref.partition, this.context)
    this.tasksByName.set(task.name, task)
    this.taskList = [...this.taskList, task]
    task.recover()
  }

  /** Requests that the named tasks, or all, are committed and closed. Resolves with whether the commit succeeded. */
  revoke(taskNames?: readonly string[]): Promise<boolean> {
    return this.requestRevocation('revoked', taskNames)
  }

  /** Requests that all tasks are closed without a commit. */
  loseAll(): Promise<unknown> {
    return this.requestRevocation('lost', undefined)
  }

  /** Called after a catalog refresh. Schedules a recovery for each task whose input topics have changed. */
  onTopicsChanged(): void {
    // The offsets of a deleted topic cannot be committed.
    for (const task of this.taskList) if (task.detectInputChange() === 'lost') task.fail(createMissingInputError())
    if (!this.taskList.some(hasGainedInput)) return
    this.hasNewInputs = true
    this.context.wakeup.wake()
  }

  /** Restarts the tasks that have gained an input, and starts those whose recovery has completed. */
  startTasks(): void {
    if (this.hasNewInputs) this.restartTasksWithNewInputs()
    for (const task of this.taskList) task.startIfRestored()
  }

  /** Runs one time slice, in round-robin order. Returns whether more work may be available immediately. */
  process(): boolean {
    const { tasks } = this
    const { clock } = this.context.config
    const deadlineMs = clock.now() + TIME_SLICE_MS
    let hasProcessed = false
    for (let remainingCount = tasks.length; remainingCount > 0; remainingCount--) {
      this.roundRobinIndex = (this.roundRobinIndex + 1) % tasks.length
      hasProcessed = tasks[this.roundRobinIndex]!.process(deadlineMs) || hasProcessed
      if (remainingCount > 1 && clock.now() >= deadlineMs) return true
    }
    return hasProcessed
  }

  /** Begins to close the tasks of the oldest revocation request. Returns whether `completeRevocation` can be called. */
  prepareRevocation(): boolean {
    const request = this.revocation ? undefined : this.revocationRequests.shift()
    if (request) {
      const tasks = this.taskList.filter(({ name }) => request.taskNames?.includes(name) ?? true)
      this.revocation = { ...request, tasks, initialRestartCount: countRestarts(tasks) }
    }
    if (!this.revocation) return false
    const { kind, tasks } = this.revocation
    return kind === 'lost' || tasks.map((task) => task.beginClose()).every(Boolean)
  }

  /** Closes the tasks of the prepared revocation, and resolves its request. */
  async completeRevocation(): Promise<void> {
    const { config, transaction, signal, onChange } = this.context
    const { kind, tasks, initialRestartCount, resolve } = this.revocation!
    const mustAbort = config.exactlyOnce && tasks.some(({ isInTransaction }) => isInTransaction)
    await this.removeTasks(tasks, (task) => (kind === 'revoked' ? task.closeClean(signal) : task.closeDirty(signal)))
    onChange()
    if (mustAbort) await transaction.abort()
    this.revocation = undefined
    resolve(kind === 'revoked' && countRestarts(tasks) === initialRestartCount)
  }

  haltAll(): void {
    for (const task of this.taskList) task.halt()
  }

  /** Closes all tasks without a commit. Waits for their processors until `signal` aborts. */
  closeAllDirty(signal: AbortSignal): Promise<void> {
    return this.removeTasks(this.taskList, (task) => task.closeDirty(signal))
  }

  private async removeTasks(tasks: readonly StreamTask[], close: (task: StreamTask) => Promise<void>): Promise<void> {
    const results = await Promise.allSettled(tasks.map(close))
    for (const { name } of tasks) this.tasksByName.delete(name)
    this.taskList = [...this.tasksByName.values()]
    for (const result of results) if (result.status === 'rejected') throw result.reason
  }

  private restartTasksWithNewInputs(): void {
    // A task that has begun to close must recover even if its new input has been deleted since.
    const tasks = this.taskList.filter(
      (task) => (hasGainedInput(task) || task.isClosing) && !this.revocation?.tasks.includes(task),
    )
    this.hasNewInputs = tasks.length > 0
    for (const task of tasks) if (task.beginClose()) task.recover()
  }

  private requestRevocation(
    kind: RevocationRequest['kind'],
    taskNames: RevocationRequest['taskNames'],
  ): Promise<boolean> {
    const { promise, resolve } = Promise.withResolvers<boolean>()
    this.revocationRequests.push({ kind, taskNames, resolve })
    this.context.wakeup.wake()
    return abortable(promise, this.context.signal)
  }
}
