import type { Standbys } from '../standby/standbys.ts'
import type { TaskManager } from '../tasks/task-manager.ts'

/** The changelog lag of one local store partition. */
export interface StorePartitionLag {
  readonly store: string
  readonly partition: number
  readonly role: 'active' | 'standby'
  /** In offsets. It is 0 for a running task, and undefined until the changelog's end offset is known. */
  readonly lag: number | undefined
}

/** Returns the lags of the restorable stores, sorted by store and partition. */
export function getPartitionLags(taskManager: TaskManager, standbys: Standbys | undefined): StorePartitionLag[] {
  const activeLags = taskManager.tasks.flatMap(({ id: { partition }, state, plan, stores }) =>
    (state === 'dormant' ? [] : plan.stores)
      .filter(({ backing }) => backing !== 'none')
      .map((store): StorePartitionLag => {
        const progress = stores.all.find((openStore) => openStore.plan === store)?.restores[0]?.progress
        const lag = state === 'running' ? 0 : progress && progress.endOffset - progress.offset
        return { store: store.name, partition, role: 'active', lag }
      }),
  )
  const standbyLags = (standbys?.tasks ?? []).flatMap(({ ref, storePlans, runningStores }) =>
    storePlans.map((store): StorePartitionLag => {
      const lag = runningStores.find((replica) => replica.store.plan === store)?.lag
      return { store: store.name, partition: ref.partition, role: 'standby', lag }
    }),
  )
  return [...activeLags, ...standbyLags].sort((a, b) => a.store.localeCompare(b.store) || a.partition - b.partition)
}
