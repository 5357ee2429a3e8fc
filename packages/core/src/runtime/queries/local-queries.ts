import { InvalidStateStoreError, RecordHeaders, StoreError } from '#common'
import type { PartitionOffset } from '#kafka'
import type { StateStore, StoreAccess, StoreBuilder } from '../../spi/store.ts'
import type { Task } from '../../task/task.ts'
import type { StorePlan, SubtopologyPlan, TopologyPlan } from '../../topology/plan/plan-types.ts'
import type { Standbys } from '../standby/standbys.ts'
import type { LocalStore } from '../state/local-store.ts'
import type { GlobalStore } from '../tasks/global-store.ts'
import type { TaskManager } from '../tasks/task-manager.ts'

/** The components of a running instance that hold its stores. */
export interface LocalState {
  readonly taskManager: TaskManager
  readonly globals: readonly GlobalStore[]
  readonly standbys?: Standbys | undefined
  readonly instances: { getPartitionCount(subtopology: SubtopologyPlan): number }
  /** Aborted when the instance stops working. */
  readonly signal: AbortSignal
}

/** Selects the local partitions that a store view covers. */
export interface StoreQueryOptions {
  /** Default: all local partitions. */
  readonly partition?: number | undefined
  /** Also reads standbys, whose lag is unbounded: see `allLocalStorePartitionLags`. Default false. */
  readonly includeStandbys?: boolean | undefined
}

/** A query that runs on each local partition of a store. */
export interface QueryRequest<Q, R> {
  readonly store: StoreBuilder<any, Q> | string
  /**
   * Runs once per partition, on a read-only view. Consume iterators before returning: the partition may migrate later.
   */
  readonly run: (store: Q, partition: number) => R
  /** Default: all local partitions. A global store has only partition 0. */
  readonly partitions?: readonly number[] | undefined
  /** A partition that has not processed its inputs up to these offsets fails, with `STORE_BEHIND`. */
  readonly positionBound?: readonly PartitionOffset[] | undefined
  /**
   * Also queries standbys. They have no position, so they fail a `positionBound` for their partition. Default false.
   */
  readonly includeStandbys?: boolean | undefined
}

/** One partition's result. `position` holds, for each input, the offset of the next record to process. */
export type PartitionResult<R> =
  | {
      readonly ok: true
      readonly partition: number
      readonly result: R
      readonly position: readonly PartitionOffset[]
      /** Set if the result is from a standby: its lag in offsets, or infinity if the lag is unknown. */
      readonly standbyLag?: number
    }
  | { readonly ok: false; readonly partition: number; readonly error: Error }

/** A store of the topology, and its sub-topology unless it is global. */
export interface StoreLocation {
  readonly plan: StorePlan
  readonly subtopology: SubtopologyPlan | undefined
}

const locationsByPlan = new WeakMap<TopologyPlan, readonly StoreLocation[]>()

function listStoreLocations(plan: TopologyPlan): StoreLocation[] {
  return [
    ...plan.subtopologies.flatMap((subtopology) => subtopology.stores.map((store) => ({ plan: store, subtopology }))),
    ...plan.globalStores.map(({ store }) => ({ plan: store, subtopology: undefined })),
  ]
}

/** Looks up a store by builder or name. Throws `UNKNOWN_STORE` if the topology does not have it. */
export function findStore(plan: TopologyPlan, requestedStore: StoreBuilder<any, any> | string): StoreLocation {
  const name = typeof requestedStore === 'string' ? requestedStore : requestedStore?.name
  const locations = locationsByPlan.getOrInsertComputed(plan, listStoreLocations)
  const location = locations.find((candidate) => candidate.plan.name === name)
  if (location) return location
  const storeNames = locations.map((candidate) => candidate.plan.name).join(', ') || 'none'
  const message = `The store is not in the topology, or is not connected to a processor. Available stores: ${storeNames}.`
  throw new StoreError('UNKNOWN_STORE', message, { store: name })
}

/** Creates the retriable error for a query during `start()`. */
export function createStartingError(store: string): InvalidStateStoreError {
  return new InvalidStateStoreError('STORE_RESTORING', 'The instance is starting. Retry the query.', { store })
}

/** An open partition, with the input offsets that it reflects or its standby's lag. */
type OpenPartition = { readonly view: StateStore } & (
  | { readonly getInputs: () => readonly PartitionOffset[] }
  | { readonly standbyLag: number }
)

function createQueryAccess({ streamTimeMs }: { readonly streamTimeMs: number }): StoreAccess {
  return {
    timestamp: Math.max(0, streamTimeMs),
    headers: RecordHeaders.empty,
    streamTimeMs,
    assertWritable(store: string): never {
      throw new StoreError('STORE_READ_ONLY', 'A query cannot write to a store.', { store })
    },
  }
}

/** Queries the local partitions of one store. */
export class LocalQueries {
  private readonly location: StoreLocation
  private readonly getRunningState: () => LocalState | 'starting' | undefined
  private readonly includesStandbys: boolean

  constructor(
    location: StoreLocation,
    getRunningState: () => LocalState | 'starting' | undefined,
    includesStandbys: boolean,
  ) {
    this.includesStandbys = includesStandbys
    this.location = location
    this.getRunningState = getRunningState
  }

  /** Creates a view that throws, instead of returning partial results, once a covered partition is unavailable. */
  createView<Q>(requestedPartition: number | undefined): Q {
    const coveredPartitions = new Set(requestedPartition === undefined ? [] : [requestedPartition])
    const getPartitionViews = (): StateStore[] => {
      if (requestedPartition === undefined)
        for (const partition of this.getLocalPartitions()) coveredPartitions.add(partition)
      if (coveredPartitions.size === 0)
        throw this.createStoreError('STORE_MOVED', 'This instance has no partition of the store.')
      return [...coveredPartitions].sort((a, b) => a - b).map((partition) => this.openPartition(partition).view)
    }
    getPartitionViews()
    const { plan, subtopology } = this.location
    const getPartitionCount = (): number =>
      subtopology && requestedPartition === undefined
        ? this.getLocalState().instances.getPartitionCount(subtopology)
        : 1
    return plan.builder.queryView(getPartitionViews, getPartitionCount) as Q
  }

  query<Q, R>({ run, partitions, positionBound = [] }: QueryRequest<Q, R>): PartitionResult<R>[] {
    this.getLocalState()
    return (partitions ?? this.getLocalPartitions()).map((partition): PartitionResult<R> => {
      try {
        const openPartition = this.openPartition(partition)
        const inputs = 'getInputs' in openPartition ? openPartition.getInputs() : []
        const position = inputs.map((input) => ({
          topic: input.topic,
          partition: input.partition,
          offset: input.offset,
        }))
        const isBehind = (bound: PartitionOffset): boolean =>
          'standbyLag' in openPartition
            ? bound.partition % this.getLocalState().instances.getPartitionCount(this.location.subtopology!) ===
              partition
            : position.some(
                (current) =>
                  current.topic === bound.topic &&
                  current.partition === bound.partition &&
                  current.offset < bound.offset,
              )
        if (positionBound.some(isBehind)) {
          throw this.createStoreError(
            'STORE_BEHIND',
            'The partition has not reached positionBound. Retry the query.',
            partition,
          )
        }
        const response = {
          ok: true,
          partition,
          position,
          result: run(this.createView<Q>(partition), partition),
        } as const
        return 'standbyLag' in openPartition ? { ...response, standbyLag: openPartition.standbyLag } : response
      } catch (error) {
        return { ok: false, partition, error: error as Error }
      }
    })
  }

  private getLocalState(): LocalState {
    const localState = this.getRunningState()
    if (localState === 'starting') throw createStartingError(this.location.plan.name)
    if (localState && !localState.signal.aborted) return localState
    throw this.createStoreError(
      'STORE_NOT_RUNNING',
      'The instance is not running. Query it between start() and close().',
    )
  }

  private getLocalPartitions(): number[] {
    const { subtopology } = this.location
    const { taskManager, standbys } = this.getLocalState()
    if (!subtopology) return [0]
    const activeTasks = taskManager.tasks.filter(({ plan, state }) => plan === subtopology && state !== 'dormant')
    const standbyTasks = this.includesStandbys
      ? standbys?.tasks.filter(({ storePlans }) => storePlans.includes(this.location.plan))
      : []
    // A task that is being revoked can already be a standby.
    return [
      ...new Set([
        ...activeTasks.map(({ id }) => id.partition),
        ...(standbyTasks ?? []).map(({ ref }) => ref.partition),
      ]),
    ].sort((a, b) => a - b)
  }

  private openPartition(partition: number): OpenPartition {
    const { plan, subtopology } = this.location
    const { taskManager, globals, standbys } = this.getLocalState()
    let task: Task | undefined
    let store: LocalStore | undefined
    if (subtopology) {
      const name = `${subtopology.id}_${partition}`
      const ownedTask = taskManager.find(name)
      const standby = this.includesStandbys ? standbys?.find(name) : undefined
      const replica = standby?.runningStores.find(
        (candidate) => candidate.store.plan === plan && !candidate.needsFullRestore,
      )
      if (replica)
        return {
          view: replica.store.managed.view(createQueryAccess(replica)),
          standbyLag: replica.lag ?? Number.POSITIVE_INFINITY,
        }
      task = ownedTask?.failure ? undefined : ownedTask?.processor
      store = ownedTask?.stores.all.find((candidate) => candidate.plan === plan)
      if (!ownedTask && !standby?.storePlans.includes(plan)) throw this.createMovedError(partition)
      const committed = ownedTask?.committedProgress
      if (task && committed && store?.managed.committedView)
        return { getInputs: () => committed.inputs, view: store.managed.committedView(createQueryAccess(committed)) }
    } else {
      const global = globals.find((candidate) => candidate.store.plan === plan)
      task = global?.isLoaded ? global.task : undefined
      store = global?.store
      if (partition !== 0) throw this.createMovedError(partition)
    }
    if (task && store) return { getInputs: () => task.getProgress(), view: store.managed.view(createQueryAccess(task)) }
    throw this.createStoreError('STORE_RESTORING', 'The partition is being restored. Retry the query.', partition)
  }

  private createMovedError(partition: number): InvalidStateStoreError {
    const message =
      'The partition is not on this instance. Find its owner with queryMetadataForKey, or call store() again.'
    return this.createStoreError('STORE_MOVED', message, partition)
  }

  private createStoreError(code: string, message: string, partition?: number): InvalidStateStoreError {
    return new InvalidStateStoreError(code, message, { store: this.location.plan.name, partition })
  }
}
