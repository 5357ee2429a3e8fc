import { setMaxListeners } from 'node:events'
import type { Logger } from '#common'
import { computeBackoffMs, getRedactedMessage, monotonicNow, redactError, sleep } from '#common'
import { isKafkaError } from '#kafka'
import type { StorePlan } from '../../topology/plan/plan-types.ts'
import type { TopicCatalog } from '../kafka/topic-catalog.ts'
import { isLostTopicError } from '../restore/topic-ids.ts'
import type { StoreResources } from '../state/local-store.ts'
import { TaskStores } from '../state/task-stores.ts'
import { getTaskName, type TaskRef } from '../tasks/task-ref.ts'
import type { SuspendReason } from './standby-listener.ts'
import { StandbyStore, type StandbyStoreDependencies } from './standby-store.ts'

const MAX_BACKOFF_MS = 30_000

/** The dependencies of a `StandbyTask`. */
export interface StandbyTaskDependencies extends StandbyStoreDependencies {
  readonly storeResources: StoreResources
  /** Stops the instance. */
  readonly onFailure: (error: unknown) => void
}

/**
 * Returns the task's stores that are restored from exactly one partition. The topic of a read-only store may have no
 * partition for the task, or several.
 */
export function getReplicatedStores({ subtopology, partition }: TaskRef, catalog: TopicCatalog): StorePlan[] {
  return subtopology.stores.filter(({ backing, topic }) =>
    backing === 'source'
      ? catalog.getInputs(subtopology, partition).filter((input) => input.topic === topic).length === 1
      : backing === 'changelog' && partition < (catalog.getTopicInfo(topic)?.partitionCount ?? 0),
  )
}

/**
 * Replicates the stores of a task that is active on another instance. It runs no processor, and restarts after a
 * failure.
 */
export class StandbyTask {
  readonly ref: TaskRef
  private readonly dependencies: StandbyTaskDependencies
  readonly name: string
  private readonly stores: TaskStores
  private readonly logger: Logger
  private readonly stopController = new AbortController()
  private attempt = new AbortController()
  private standbyStores: readonly StandbyStore[] | undefined
  private lastFailure: string | undefined

  /** `inheritedStores` are the open stores of a task that was active on this instance. */
  constructor(ref: TaskRef, dependencies: StandbyTaskDependencies, inheritedStores?: TaskStores) {
    this.ref = ref
    this.dependencies = dependencies
    this.name = getTaskName(ref)
    this.logger = dependencies.config.logger.child({ task: this.name })
    const onFailure = (error: Error): void => this.attempt.abort(error)
    const owner = { plans: ref.subtopology.stores, partition: ref.partition, logger: this.logger, onFailure }
    this.stores = inheritedStores?.transferTo(owner) ?? new TaskStores(dependencies.storeResources, owner)
    void this.run()
  }

  get storePlans(): StorePlan[] {
    return getReplicatedStores(this.ref, this.dependencies.catalog)
  }

  get runningStores(): readonly StandbyStore[] {
    const plans = this.storePlans
    return this.standbyStores?.filter(({ isRunning, store }) => isRunning && plans.includes(store.plan)) ?? []
  }

  /** How many offsets a promotion would have to replay. Undefined while that is unknown. */
  get lag(): number | undefined {
    const lags = this.standbyStores?.map(({ lag }) => lag)
    return lags?.every((lag) => lag !== undefined) ? lags.reduce((sum, lag) => sum + lag, 0) : undefined
  }

  /** The last error message, until the lag is known again. */
  get failure(): string | undefined {
    return this.lag === undefined ? this.lastFailure : undefined
  }

  /** Whether a promotion would have to restore a whole changelog. */
  get needsFullRestore(): boolean {
    return this.runningStores.some(({ needsFullRestore }) => needsFullRestore)
  }

  /** Stops synchronously, and returns the open stores with their files committed. */
  stop(reason: SuspendReason): TaskStores {
    const hasFailed = this.attempt.signal.aborted
    this.stopController.abort()
    this.endAttempt(hasFailed ? 'failed' : reason)
    return this.stores
  }

  private async run(): Promise<void> {
    const { clock } = this.dependencies.config
    const { signal } = this.stopController
    for (let failures = 1; !signal.aborted; failures++) {
      const startedMs = monotonicNow(clock)
      try {
        return await this.runAttempt()
      } catch (error) {
        if (signal.aborted) return
        this.endAttempt('failed')
        // This checkpoint may be the only evidence of the loss, and would be wiped once the task commits on another
        // instance.
        if (isLostTopicError(error)) return this.dependencies.onFailure(error)
        this.lastFailure = getRedactedMessage(error)
        if (monotonicNow(clock) - startedMs > MAX_BACKOFF_MS) failures = 1
        const level = isKafkaError(error, 'retriable') ? 'warn' : 'error'
        this.logger[level]({ err: redactError(error), failures }, 'A standby failed, and will start again')
      }
      await sleep(clock, computeBackoffMs(failures, 100, MAX_BACKOFF_MS), signal).catch(() => {})
    }
  }

  /** Resolves only if the task has no store to replicate. */
  private async runAttempt(): Promise<void> {
    const { catalog } = this.dependencies
    const { subtopology, partition } = this.ref
    this.attempt = new AbortController()
    const { signal } = this.attempt
    setMaxListeners(0, signal)
    this.stores.reset()
    for (const { plan, managed } of this.stores.all) {
      // An in-memory store without a changelog is cleared when its task is revoked, as it is without standbys.
      if (plan.backing === 'none' && !plan.description.persistent) managed.wipe()
    }
    const plans = this.storePlans
    const inputs = catalog.getInputs(subtopology, partition).map(({ topic, partition }) => ({ topic, partition }))
    this.standbyStores = this.stores.all
      .filter(({ plan }) => plans.includes(plan))
      .map((store) => new StandbyStore(this.dependencies, { store, partition, inputs, logger: this.logger, signal }))
    await Promise.all(this.standbyStores.map((standbyStore) => standbyStore.run()))
  }

  private endAttempt(reason: SuspendReason): void {
    const standbyStores = this.standbyStores ?? []
    this.standbyStores = undefined
    this.attempt.abort()
    for (const standbyStore of standbyStores) standbyStore.suspend(reason)
  }
}
