import { abortable, getErrorMessage, monotonicNow } from '#common'
import { KafkaError } from '#kafka'
import type { RuntimeContext } from '../tasks/runtime-context.ts'
import type { StreamTask } from '../tasks/stream-task.ts'

// Twice the interval at which a running task commits unchanged offsets.
const RENEWAL_INTERVAL_MS = 2 * 60 * 60 * 1000

/**
 * Commits the unchanged offsets of tasks that keep failing or restoring, so that the brokers do not expire them. The
 * work loop calls it, so no commit or revocation can come between reading an offset and committing it.
 */
export class OffsetRenewer {
  private readonly context: RuntimeContext
  private readonly renewedTasks = new WeakSet<StreamTask>()
  private checkedMs: number

  constructor(context: RuntimeContext) {
    this.context = context
    this.checkedMs = monotonicNow(context.config.clock)
  }

  /** The time until `renewIdleTasks` is due. */
  get idleMs(): number {
    return this.checkedMs + RENEWAL_INTERVAL_MS - monotonicNow(this.context.config.clock)
  }

  /** Renews the offsets of the tasks that have not committed since the last call. */
  renewIdleTasks(tasks: readonly StreamTask[]): Promise<void> {
    const idleTasks = tasks.filter(({ lastCommitMs = Number.NEGATIVE_INFINITY }) => lastCommitMs < this.checkedMs)
    this.checkedMs = monotonicNow(this.context.config.clock)
    return this.renew(idleTasks)
  }

  /** Renews the offsets of tasks that fail before their first commit, as they do in a process that keeps restarting. */
  renewFailedTasks(tasks: readonly StreamTask[]): Promise<void> {
    const hasOwnFailure = ({ failure }: StreamTask): boolean =>
      failure !== undefined && !(failure instanceof KafkaError)
    return this.renew(
      tasks.filter((task) => hasOwnFailure(task) && task.lastCommitMs === undefined && !this.renewedTasks.has(task)),
    )
  }

  private async renew(tasks: readonly StreamTask[]): Promise<void> {
    const { config, catalog, member, signal } = this.context
    // The offsets of a commit that has begun may still be pending in a transaction.
    const renewable = tasks.filter(({ isCommitting }) => !isCommitting)
    const partitions = renewable.flatMap(({ plan, id: { partition } }) =>
      catalog.getInputs(plan, partition).map(({ topic, partition }) => ({ topic, partition })),
    )
    if (partitions.length === 0) return
    for (const task of renewable) this.renewedTasks.add(task)
    try {
      const committed = await abortable(member.get().committed(partitions), signal)
      const offsets = committed.filter((offset) => offset !== undefined)
      member.requireOwnership()
      if (offsets.length > 0) await abortable(member.get().commit(offsets), signal)
    } catch (error) {
      signal.throwIfAborted()
      config.logger.warn(
        { cause: getErrorMessage(error) },
        'Could not renew the offsets of tasks that are not committing',
      )
    }
  }
}
