import { abortable, monotonicNow, sleep, type Timer } from '#common'
import { isKafkaError } from '#kafka'
import { getMetadataTopicName } from '../../topology/graph/topic-names.ts'
import type { MetadataTopic } from '../kafka/metadata-topic.ts'
import { findEntryValue, getPausedTaskKey, MAX_PAUSE_MS, PAUSE_REQUEST_KEY } from '../kafka/savepoint-entries.ts'
import type { CommitTimer } from '../tasks/commit-timer.ts'
import type { RuntimeContext } from '../tasks/runtime-context.ts'
import type { TaskManager } from '../tasks/task-manager.ts'

const POLL_INTERVAL_MS = 1000
const PAUSED_POLL_INTERVAL_MS = 50

interface Pause {
  readonly requestId: unknown
  readonly timeout: Timer
  /** The runs of the tasks whose commit has been requested. */
  readonly commitTimers: Set<CommitTimer>
  readonly acknowledgedTasks: Set<string>
}

/**
 * Polls the metadata topic for the request of `millrace savepoint create`. It then pauses processing, commits every task
 * and acknowledges it. The pause ends when the request is deleted, or after `MAX_PAUSE_MS`.
 */
export class PauseMonitor {
  private readonly context: RuntimeContext
  private readonly taskManager: TaskManager
  private readonly metadata: MetadataTopic
  private pause: Pause | undefined
  private requestId: unknown
  private endOffset: number | undefined

  constructor(context: RuntimeContext, taskManager: TaskManager, metadata: MetadataTopic) {
    this.context = context
    this.taskManager = taskManager
    this.metadata = metadata
  }

  get isPaused(): boolean {
    return this.pause !== undefined
  }

  /** Resolves if the metadata topic may not be accessed. Otherwise rejects with the reason of `signal`. */
  async run(signal: AbortSignal): Promise<void> {
    const { clock } = this.context.config
    try {
      // A request that precedes the start may come from a command that has crashed.
      this.requestId = await this.readRequestId(signal)
      for (;;) {
        await sleep(clock, this.pause ? PAUSED_POLL_INTERVAL_MS : POLL_INTERVAL_MS, signal)
        if (await this.hasNewEntries(signal)) this.handleRequest(await this.readRequestId(signal))
        if (this.pause) await abortable(this.commitAndAcknowledge(this.pause), signal)
      }
    } catch (error) {
      if (!isKafkaError(error, 'fatal')) throw error
    } finally {
      this.resume()
    }
  }

  private async readRequestId(signal: AbortSignal): Promise<unknown> {
    return findEntryValue(await abortable(this.metadata.readEntries(), signal), PAUSE_REQUEST_KEY)
  }

  private async hasNewEntries(signal: AbortSignal): Promise<boolean> {
    const { admin, config } = this.context
    const partition = { topic: getMetadataTopicName(config.applicationId), partition: 0 }
    const previousOffset = this.endOffset
    // After a failure, the next poll is the retry.
    const endOffsets = await abortable(
      admin.endOffsets([partition], 'uncommitted').catch(() => undefined),
      signal,
    )
    this.endOffset = endOffsets?.[0] ?? previousOffset
    return this.endOffset !== previousOffset
  }

  private handleRequest(requestId: unknown): void {
    if (requestId === this.requestId) return
    this.requestId = requestId
    this.resume()
    if (requestId === undefined) return
    const { clock, logger } = this.context.config
    logger.info({ maxPauseMs: MAX_PAUSE_MS }, 'Pausing for a savepoint')
    const timeout = clock.setTimer(() => this.resume(), MAX_PAUSE_MS)
    this.pause = { requestId, timeout, commitTimers: new Set(), acknowledgedTasks: new Set() }
  }

  /** Tasks can be assigned or finish their recovery during a pause, so this is called at each poll. */
  private commitAndAcknowledge({ requestId, commitTimers, acknowledgedTasks }: Pause): Promise<void> {
    const { config, wakeup } = this.context
    const { tasks } = this.taskManager
    for (const task of tasks) task.interruptIfStalled()
    const runningTasks = tasks.filter(({ acceptsCommits }) => acceptsCommits)
    for (const { commitTimer, isDrained } of runningTasks) {
      if (!commitTimers.has(commitTimer)) commitTimer.markDue(monotonicNow(config.clock), isDrained)
      commitTimers.add(commitTimer)
    }
    wakeup.wake()
    if (runningTasks.some(({ commitTimer }) => commitTimer.dueSinceMs !== undefined)) return Promise.resolve()
    const names = tasks.flatMap(({ name }) => (acknowledgedTasks.has(name) ? [] : name))
    for (const name of names) acknowledgedTasks.add(name)
    return this.metadata.writeEntries(names.map((name) => ({ key: getPausedTaskKey(name), value: requestId })))
  }

  private resume(): void {
    if (!this.pause) return
    this.pause.timeout.cancel()
    this.pause = undefined
    this.context.config.logger.info({}, 'Resuming after the pause for a savepoint')
    this.context.wakeup.wake()
  }
}
