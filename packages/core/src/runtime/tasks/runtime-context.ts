import type { WakeupEvent } from '#common'
import type { Admin, Fetcher, OffsetLookups } from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'
import type { ManagedStore } from '../../spi/store.ts'
import type { SubtopologyPlan } from '../../topology/plan/plan-types.ts'
import type { CurrentMember } from '../kafka/current-member.ts'
import type { SkipList } from '../kafka/skip-list.ts'
import type { TopicCatalog } from '../kafka/topic-catalog.ts'
import type { Output } from '../output/output.ts'
import type { Transaction } from '../output/transaction.ts'
import type { InputHistory } from '../restore/input-history.ts'
import type { Restorer } from '../restore/restorer.ts'
import type { StoreResources } from '../state/local-store.ts'
import type { TaskStores } from '../state/task-stores.ts'

/** Keeps a task's stores open while the task is not active on this instance. */
export interface StandbyStoreRegistry {
  /** Called when the task becomes active. Returns its stores if they are open. */
  promote(taskName: string): TaskStores | undefined
  /** Called when the task has closed. Takes ownership of `stores`, and closes them unless a standby needs them. */
  demote(taskName: string, stores: TaskStores): void
}

/** The services that the tasks, the commit and the work loop of one instance share. None of them references a task. */
export interface RuntimeContext {
  readonly config: ResolvedConfig
  readonly admin: Admin
  readonly catalog: TopicCatalog
  readonly offsets: OffsetLookups
  readonly member: CurrentMember
  /** Fetches the input partitions. */
  readonly fetcher: Fetcher
  readonly output: Output
  readonly transaction: Transaction
  readonly restorer: Restorer
  readonly skipList: SkipList
  readonly inputHistory: InputHistory
  readonly storeResources: StoreResources
  readonly globalStores: ReadonlyMap<string, ManagedStore>
  /** Undefined without `numStandbyReplicas`. */
  readonly standbyStores: StandbyStoreRegistry | undefined
  readonly stateDir: string | undefined
  /** The sub-topologies in which a task has awaited a promise. */
  readonly asynchronousPlans: Set<SubtopologyPlan>
  /** Wakes the work loop. */
  readonly wakeup: WakeupEvent
  /** Aborted when the instance halts. */
  readonly signal: AbortSignal
  /** Schedules a refresh of the topic catalog. */
  readonly refreshTopics: () => void
  readonly isPaused: () => boolean
  /** While it is true, `isPaused` is too, and the commit interval does not expire. */
  readonly isPausedForSavepoint: () => boolean
  /** Called when the set of tasks or their states may have changed. */
  readonly onChange: () => void
}
