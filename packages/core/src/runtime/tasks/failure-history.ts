import { getRedactedMessage, MillraceError } from '#common'
import type { PartitionOffset } from '#kafka'

/** Why a task keeps failing, as plain data. */
export interface TaskFailure {
  /** Undefined for an error that is not Millrace's. */
  readonly code: string | undefined
  readonly message: string
  /** The input record that the task fails on, if that is known. */
  readonly record: PartitionOffset | undefined
  /** How often the task has failed since it last committed a record. */
  readonly attempt: number
}

function describeFailure(error: Error, attempt: number): TaskFailure {
  const { code, topic, partition, offset } = error instanceof MillraceError ? error : ({} as Partial<MillraceError>)
  const isKnown = topic !== undefined && partition !== undefined && offset !== undefined
  return {
    code,
    message: getRedactedMessage(error),
    record: isKnown ? { topic, partition, offset } : undefined,
    attempt,
  }
}

/** A task's failures since it last committed a record. They determine its backoff and whether it is isolated. */
export class FailureHistory {
  private consecutiveCount = 0
  private totalRestartCount = 0
  private lastFailure: TaskFailure | undefined
  private attemptCount = 0
  private isolated = false

  /** The number of rollbacks to the last commit, for any reason, since the task was assigned to this instance. */
  get restartCount(): number {
    return this.totalRestartCount
  }

  /** The last failure passed to the uncaught-error handler. Cleared when the task progresses or catches up. */
  get failure(): TaskFailure | undefined {
    return this.lastFailure
  }

  get isIsolated(): boolean {
    return this.isolated
  }

  /** Records a failure of any kind, and returns the number of consecutive failures. */
  recordFailure(): number {
    return ++this.consecutiveCount
  }

  /** Records a failure that is passed to the uncaught-error handler, and returns the attempt number. */
  recordAttempt(error: Error): number {
    this.lastFailure = describeFailure(error, ++this.attemptCount)
    return this.attemptCount
  }

  recordRestart(): void {
    this.totalRestartCount++
  }

  isolate(): void {
    this.isolated = true
  }

  /** Called after a commit with no input lag, which shows that no record blocks the task. */
  onCaughtUp(): void {
    this.lastFailure = undefined
  }

  /** Called after a commit that included a record. */
  onProgress(): void {
    this.consecutiveCount = 0
    this.attemptCount = 0
    this.lastFailure = undefined
    this.isolated = false
  }
}
