import { abortable, sleep } from '#common'
import type { Admin, TopicPartition } from '#kafka'
import { KafkaError } from '#kafka'
import type { CurrentMember } from '../kafka/current-member.ts'
import type { TaskStores } from '../state/task-stores.ts'
import type { StandbyStoreRegistry } from '../tasks/runtime-context.ts'
import { getTaskName, type TaskRef } from '../tasks/task-ref.ts'
import type { StandbyStore } from './standby-store.ts'
import { StandbyTask, type StandbyTaskDependencies } from './standby-task.ts'

const OFFSET_POLL_INTERVAL_MS = 1000
// A promotion waits for a group description, which must first spawn a process if none was requested for 10 s.
const DESCRIBE_GROUP_INTERVAL_MS = 8000
// Standbys pause after an assignment, or each of the new task's first requests would wait for a standby's commit.
const PROMOTION_DELAY_MS = 2000
// Limits the standbys to about a tenth of the time while an active task restores.
const RESTORE_DELAY_MS = 100

const getTopicPartition = ({ topicPartition }: StandbyStore): TopicPartition => topicPartition

/** The dependencies of `Standbys`. */
export interface StandbysDependencies extends StandbyTaskDependencies {
  readonly admin: Admin
  readonly member: CurrentMember
}

/** The standby tasks of an instance. A task's stores are open either here or in the active task, never in both. */
export class Standbys implements StandbyStoreRegistry {
  private readonly dependencies: StandbysDependencies
  private readonly byName = new Map<string, StandbyTask>()
  private readonly active = new Set<string>()
  private requested = new Map<string, TaskRef>()

  constructor(dependencies: StandbysDependencies) {
    this.dependencies = dependencies
  }

  get tasks(): StandbyTask[] {
    return [...this.byName.values()]
  }

  find(name: string): StandbyTask | undefined {
    return this.byName.get(name)
  }

  /** Runs a standby for each of `tasks` that is not active on this instance, and closes all other standbys. */
  setStandbyTasks(tasks: readonly TaskRef[]): void {
    const { logger } = this.dependencies.config
    this.requested = new Map(tasks.map((task) => [getTaskName(task), task]))
    const removed = this.tasks.filter(({ name }) => !this.requested.has(name))
    const added = [...this.requested].filter(([name]) => !this.byName.has(name) && !this.active.has(name))
    for (const standby of removed) {
      this.byName.delete(standby.name)
      standby.stop('migrated').close()
    }
    for (const [name, task] of added) this.byName.set(name, new StandbyTask(task, this.dependencies))
    if (removed.length > 0) logger.info({ tasks: removed.map(({ name }) => name) }, 'No longer standing by for tasks')
    if (added.length > 0) logger.info({ tasks: added.map(([name]) => name) }, 'Standing by for tasks')
  }

  promote(name: string): TaskStores | undefined {
    const standby = this.byName.get(name)
    this.dependencies.throttle.deferSteps(PROMOTION_DELAY_MS)
    this.active.add(name)
    this.byName.delete(name)
    if (standby) this.dependencies.config.logger.info({ task: name, lag: standby.lag }, 'Promoting a standby')
    return standby?.stop('promoted')
  }

  /** Defers the standbys after each batch that an active task has restored. */
  onRestoreProgress(): void {
    this.dependencies.throttle.deferSteps(RESTORE_DELAY_MS)
  }

  demote(name: string, stores: TaskStores): void {
    const task = this.requested.get(name)
    this.active.delete(name)
    if (task) this.byName.set(name, new StandbyTask(task, this.dependencies, stores))
    else stores.close()
  }

  /** Polls the offsets for the lags, and keeps the group describer running. Never resolves. */
  run(signal: AbortSignal): Promise<never> {
    const { config, admin, member } = this.dependencies
    const readEnds = async (stores: readonly StandbyStore[]): Promise<void> => {
      const requestedAtMs = config.clock.now()
      const ends = await admin.endOffsets(stores.map(getTopicPartition), 'committed')
      for (const [index, store] of stores.entries()) store.recordEndOffset(ends[index]!, requestedAtMs)
    }
    const readCommitted = async (stores: readonly StandbyStore[]): Promise<void> => {
      const committed = await member.get().committed(stores.map(getTopicPartition))
      for (const [index, store] of stores.entries()) store.recordTargetOffset(committed[index]?.offset ?? 0)
    }
    const includeAll = (): boolean => true
    const describeGroup = (): Promise<unknown> => admin.describeGroup(config.applicationId)
    // Fetching a committed offset blocks while a transaction is open, so it is polled separately from the end offsets.
    return Promise.race([
      this.poll(OFFSET_POLL_INTERVAL_MS, readEnds, includeAll, signal),
      this.poll(OFFSET_POLL_INTERVAL_MS, readCommitted, ({ isSourceBacked }) => isSourceBacked, signal),
      this.poll(DESCRIBE_GROUP_INTERVAL_MS, describeGroup, includeAll, signal),
    ])
  }

  private async poll(
    intervalMs: number,
    read: (stores: readonly StandbyStore[]) => Promise<unknown>,
    filter: (store: StandbyStore) => boolean,
    signal: AbortSignal,
  ): Promise<never> {
    const { clock, logger } = this.dependencies.config
    for (;;) {
      await sleep(clock, intervalMs, signal)
      const stores = this.tasks.flatMap(({ runningStores }) => runningStores).filter(filter)
      try {
        if (stores.length > 0) await abortable(read(stores), signal)
      } catch (error) {
        if (!(error instanceof KafkaError)) throw error
        logger.debug({ cause: error.message }, 'A look-up for the standbys failed')
      }
    }
  }
}
