import { setImmediate } from 'node:timers/promises'
import { TestkitError } from '../errors.ts'

/**
 * A coroutine that runs synchronously until it yields. It yields a promise to await it, or undefined to wait until a
 * task wakes the driver.
 */
export type Steps<Result = void> = Generator<PromiseLike<unknown> | undefined, Result, void>

/** The work that runs between a test's commands. */
export interface Background {
  run(): void
  isIdle(): boolean
}

/**
 * Runs a test's commands in order. A command that finishes synchronously returns or throws synchronously. Otherwise
 * the caller gets a promise, shared by all callers, that settles when all work is done.
 */
export class Scheduler {
  private readonly background: Background
  private commands: Steps[] = []
  /** The promise that the first command is waiting for. */
  private awaited: PromiseLike<unknown> | undefined
  private rejection: { readonly error: unknown } | undefined
  private waiter: PromiseWithResolvers<void> | undefined
  /** An error that occurred while no caller was waiting. The next call throws it. */
  private unreportedFailure: { readonly error: unknown } | undefined
  private isRunning = false
  private wakeCount = 0
  private allowsPendingReads = false
  private hasReportedMissingAwait = false

  constructor(background: Background) {
    this.background = background
  }

  /** Whether the test has not awaited a returned promise, and no error has reported that yet. */
  get hasMissingAwait(): boolean {
    return this.waiter !== undefined && !this.allowsPendingReads && !this.hasReportedMissingAwait
  }

  private get isBusy(): boolean {
    return this.commands.length > 0 || !this.background.isIdle()
  }

  /** Queues `command` without creating a promise for it. */
  enqueue(command: Steps): void {
    this.commands.push(command)
  }

  /** As `submit`, for a caller that cannot return a promise. */
  begin(command?: Steps): void {
    if (this.isRunning) {
      throw new TestkitError('DRIVER_BUSY', 'The driver cannot be called from inside the topology that it is running.')
    }
    this.throwUnreportedFailure()
    if (command) this.enqueue(command)
    this.allowsPendingReads = false
    this.runCommands()
  }

  submit(command?: Steps): void | Promise<void> {
    const pendingPromise = this.waiter?.promise
    try {
      this.begin(command)
    } catch (error) {
      // The error has already rejected the promise that the test holds, and must be reported only once.
      if (pendingPromise && !this.waiter) return pendingPromise
      throw error
    }
    if (!this.isBusy) return pendingPromise
    this.waiter ??= Promise.withResolvers<void>()
    return this.waiter.promise
  }

  /** Resumes work in a microtask, because a task calls this from inside user code. */
  readonly wake = (): void => {
    this.wakeCount++
    Promise.resolve().then(() => {
      const hasWaiter = this.waiter !== undefined
      try {
        this.runCommands()
      } catch (error) {
        if (!hasWaiter) this.unreportedFailure = { error }
      }
    })
  }

  async runUntilBlocked(): Promise<void> {
    for (let lastWakeCount = -1; lastWakeCount !== this.wakeCount;) {
      lastWakeCount = this.wakeCount
      await setImmediate()
    }
    this.throwUnreportedFailure()
    this.allowsPendingReads = true
  }

  /** Throws if work is pending, in which case the test would read incomplete results. */
  assertSettled(): void {
    this.throwUnreportedFailure()
    if (this.isRunning || this.allowsPendingReads || !this.isBusy) return
    this.hasReportedMissingAwait = true
    throw new TestkitError(
      'DRIVER_BUSY',
      'The topology is still working, so an await is missing. Await pipeInput, advanceWallClockTime and restart, or ' +
        'driver.idle(). To inspect it while a call is in flight, first await driver.runUntilBlocked().',
    )
  }

  /** Discards all commands, and resolves the callers' promise. */
  cancel(): void {
    this.dropCommands()
    this.unreportedFailure = undefined
    this.takeWaiter()?.resolve()
  }

  private runCommands(): void {
    this.isRunning = true
    try {
      this.background.run()
      while (this.commands.length > 0 && this.awaited === undefined && this.advance(this.commands[0]!)) {
        this.commands.shift()
        this.background.run()
      }
    } catch (error) {
      this.dropCommands()
      this.takeWaiter()?.reject(error)
      throw error
    } finally {
      this.isRunning = false
    }
    if (!this.isBusy) this.takeWaiter()?.resolve()
  }

  /** Returns whether the command is done. */
  private advance(command: Steps): boolean {
    const { rejection } = this
    this.rejection = undefined
    const step = rejection ? command.throw(rejection.error) : command.next()
    if (step.done) return true
    if (step.value) this.resumeAfter(step.value)
    return false
  }

  private resumeAfter(promise: PromiseLike<unknown>): void {
    const resume = (rejection?: { error: unknown }): void => {
      if (this.awaited !== promise) return
      this.awaited = undefined
      this.rejection = rejection
      this.wake()
    }
    this.awaited = promise
    promise.then(
      () => resume(),
      (error) => resume({ error }),
    )
  }

  private dropCommands(): void {
    this.commands = []
    this.awaited = undefined
    this.rejection = undefined
  }

  private takeWaiter(): PromiseWithResolvers<void> | undefined {
    const { waiter } = this
    this.waiter = undefined
    this.hasReportedMissingAwait = false
    return waiter
  }

  private throwUnreportedFailure(): void {
    const { unreportedFailure } = this
    this.unreportedFailure = undefined
    if (unreportedFailure) throw unreportedFailure.error
  }
}
