import type { UncaughtErrorHandler } from '#common'
import {
  computeBackoffMs,
  getRedactedMessage,
  isAssertionFailure,
  monotonicNow,
  redactError,
  StoreCorruptedError,
  StreamsError,
} from '#common'
import { isKafkaError } from '#kafka'
import { createMissingInputError } from '../kafka/topic-catalog.ts'
import { isLostTopicError } from '../restore/topic-ids.ts'
import type { RuntimeContext } from '../tasks/runtime-context.ts'
import type { StreamTask } from '../tasks/stream-task.ts'
import { attributeFailures } from './failure-attribution.ts'

const FENCING_LIMIT = 5
const FENCING_WINDOW_MS = 60_000

/** Whether the runtime recovers from `error` without calling the uncaught-error handler. */
function isRecoverable(error: Error): boolean {
  return error instanceof StoreCorruptedError || isKafkaError(error, 'retriable', 'rebalance', 'abortable', 'fenced')
}

function sendBufferedOutput(task: StreamTask): void {
  if (!task.isRunning) return
  const { output } = task
  try {
    if (output.bytes > 0) output.release()
  } catch {
    // The task has failed already, and will send these records again.
  }
}

/** Decides whether failed tasks recover or the instance stops. */
export class FailurePolicy {
  private readonly context: RuntimeContext
  private readonly handler: UncaughtErrorHandler
  private fencedAtMs: number[] = []

  constructor(context: RuntimeContext, handler: UncaughtErrorHandler) {
    this.context = context
    this.handler = handler
  }

  /**
   * Starts the recovery of the failed tasks, and of those that an abort rolls back. Throws if the instance must stop.
   */
  async handleFailures(tasks: readonly StreamTask[]): Promise<void> {
    const { config, transaction } = this.context
    const failed = await this.findCauses(tasks)
    // Without a transaction, the failing record's dead letter is valid, so it must not be discarded with the buffer.
    if (!config.exactlyOnce) for (const task of failed.keys()) sendBufferedOutput(task)
    const errors = [...failed.values()]
    const fatal = errors.find(
      (error) => isKafkaError(error, 'fatal') || isAssertionFailure(error) || isLostTopicError(error),
    )
    if (fatal) throw fatal
    const fenced = errors.find((error) => isKafkaError(error, 'fenced'))
    const mustAbort = config.exactlyOnce && [...failed.keys()].some((task) => task.isInTransaction)
    const hasTimedOut = mustAbort && transaction.isOverdue && errors.some(isRecoverable)
    // All tasks share one producer, so an abort rolls back every task that wrote to the transaction.
    const rolledBack =
      mustAbort || fenced ? tasks.filter((task) => task.isInTransaction || task.hasUnbufferedCalls) : []
    if (hasTimedOut) for (const task of rolledBack) this.shrinkTransactions(task, failed)
    else if (fenced && config.exactlyOnce) this.recordFencing(fenced)

    const delays = new Map([...rolledBack, ...failed.keys()].map((task) => [task, 0]))
    for (const [task, error] of attributeFailures(failed, rolledBack))
      delays.set(task, this.computeRetryDelayMs(task, error))
    for (const task of delays.keys()) task.halt()
    if (fenced) await transaction.runExclusively(() => transaction.replaceWriter())
    else if (mustAbort) await transaction.runExclusively(() => transaction.abort())
    for (const [task, delayMs] of delays) {
      task.history.recordRestart()
      task.recover(delayMs)
    }
  }

  /**
   * After a broker has rejected a record, later sends fail as `abortable`. Without the cause, tasks would retry
   * forever.
   */
  private async findCauses(tasks: readonly StreamTask[]): Promise<Map<StreamTask, Error>> {
    const isAbortable = ({ failure }: StreamTask): boolean => isKafkaError(failure, 'abortable')
    const rejection = tasks.some(isAbortable) ? await this.context.output.takeRejection() : undefined
    const failed = tasks.filter(({ failure }) => failure)
    return new Map(
      failed.map((task) => [task, rejection && isAbortable(task) ? rejection : this.resolveCause(task.failure!)]),
    )
  }

  /** A topic that matches a pattern may be deleted at any time. The refresh removes it, or fails if it is required. */
  private resolveCause(error: Error): Error {
    const { catalog, refreshTopics } = this.context
    if (
      !isKafkaError(error, 'fatal') ||
      error.code !== 'KAFKA_UNKNOWN_TOPIC' ||
      !catalog.mayBePatternInput(error.topic)
    )
      return error
    refreshTopics()
    return createMissingInputError(error)
  }

  private computeRetryDelayMs(task: StreamTask, error: Error): number {
    const consecutiveCount = task.history.recordFailure()
    if (isRecoverable(error)) {
      const event = isKafkaError(error, 'fenced', 'rebalance') ? 'Fenced' : 'Interrupted'
      task.logger.warn({ cause: getRedactedMessage(error) }, `${event}; the task rolls back to its last commit`)
      return consecutiveCount === 1 ? 0 : computeBackoffMs(consecutiveCount, 10, 2000)
    }
    const attempt = task.history.recordAttempt(error)
    // Its next failure must not abort the others' work again.
    if (this.context.config.exactlyOnce) task.history.isolate()
    if (!this.mayRestart(task, error, attempt)) throw error
    const delayMs = computeBackoffMs(attempt, 100, 30_000)
    task.logger.error({ err: redactError(error), attempt, delayMs }, 'A task failed; it restarts from its last commit')
    return delayMs
  }

  private mayRestart(task: StreamTask, error: Error, attempt: number): boolean {
    try {
      return this.handler(error, { taskId: task.name, attempt }) === 'restart_task'
    } catch (handlerError) {
      const message = `The uncaught-error handler failed on "${getRedactedMessage(error)}": ${getRedactedMessage(handlerError)}`
      throw new StreamsError('HANDLER_FAILED', message, { taskId: task.name, cause: handlerError })
    }
  }

  private shrinkTransactions(task: StreamTask, failed: Map<StreamTask, Error>): void {
    const { processor, admission } = task
    if (!processor) return
    const { transactionTimeoutMs } = this.context.config
    if (admission.isSingleRecordTooSlow(transactionTimeoutMs)) {
      const subject = admission.recordCount > 0 ? 'One record, with its punctuations,' : 'A punctuation or an init'
      const message = `${subject} exceeded the transaction timeout (${transactionTimeoutMs} ms). Reduce its processing time, or increase transactionTimeoutMs.`
      const location = { taskId: task.name, ...(admission.recordCount > 0 && processor.lastRecord) }
      failed.set(task, new StreamsError('TRANSACTION_TIMEOUT', message, { ...location, cause: task.failure }))
    }
    task.logger.warn({ records: admission.recordCount, nextLimit: admission.onTimeout() }, 'A transaction timed out')
  }

  private recordFencing(cause: Error): void {
    const nowMs = monotonicNow(this.context.config.clock)
    this.fencedAtMs = [...this.fencedAtMs.filter((atMs) => nowMs - atMs < FENCING_WINDOW_MS), nowMs]
    if (this.fencedAtMs.length < FENCING_LIMIT) return
    throw new StreamsError(
      'FENCED_REPEATEDLY',
      `The producer was fenced ${FENCING_LIMIT} times in ${FENCING_WINDOW_MS} ms, so another process uses its transactional id. This ` +
        `happens when a disk is cloned. Delete lock.sqlite in ${this.context.stateDir} on one of the copies.`,
      { cause },
    )
  }
}
