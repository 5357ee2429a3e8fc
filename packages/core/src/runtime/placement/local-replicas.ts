import { monotonicNow } from '#common'
import type { Admin } from '#kafka'
import { KafkaError } from '#kafka'
import type { PlacementConfig } from '../../config/placement.ts'
import type { ResolvedConfig } from '../../config/streams.ts'
import type { ReplicaStatus } from '../group/member-status.ts'
import type { TaskSlotMapping } from '../group/task-slot-mapping.ts'
import type { TopicCatalog } from '../kafka/topic-catalog.ts'
import { getReplicatedStores } from '../standby/standby-task.ts'
import type { Standbys } from '../standby/standbys.ts'
import type { StateDirectory } from '../state/state-directory.ts'
import type { TaskManager } from '../tasks/task-manager.ts'
import { getTaskName, type TaskRef } from '../tasks/task-ref.ts'

// Changelogs are written in bursts, and each transition between warm and cold causes a rebalance.
const WARM_HYSTERESIS_MS = 10_000

/** The dependencies of `LocalReplicas`. */
export interface LocalReplicasDependencies {
  readonly config: ResolvedConfig
  readonly settings: PlacementConfig
  readonly admin: Admin
  readonly catalog: TopicCatalog
  readonly stateDirectory: StateDirectory | undefined
  readonly taskManager: TaskManager
  readonly standbys: Standbys
}

/** Opens and closes this instance's replicas of each slot's state, and reports their status. */
export class LocalReplicas {
  private readonly dependencies: LocalReplicasDependencies
  private readonly slotMapping: TaskSlotMapping
  private readonly slotCount: number
  private openSlots = new Set<number>()
  private readonly warmAtMs = new Map<number, number>()
  private readonly closedAtMs = new Map<number, number>()
  private currentEmptySlots: readonly number[] = []
  private readonly nonEmptySlots = new Set<number>()

  constructor(dependencies: LocalReplicasDependencies, slotMapping: TaskSlotMapping, slotCount: number) {
    this.dependencies = dependencies
    this.slotMapping = slotMapping
    this.slotCount = slotCount
  }

  /** The slots whose changelogs were empty at the last `refreshEmptySlots`. */
  get emptySlots(): readonly number[] {
    return this.currentEmptySlots
  }

  /** Groups the tasks by slot index. Slots without tasks are omitted. */
  getTasksBySlot(): Map<number, TaskRef[]> {
    const tasksBySlot = new Map<number, TaskRef[]>()
    for (const task of this.slotMapping.getAllTasks()) {
      const slot = task.partition % this.slotCount
      tasksBySlot.set(slot, [...(tasksBySlot.get(slot) ?? []), task])
    }
    return tasksBySlot
  }

  /** Returns the slots that have a store file in the state directory. */
  getSlotsOnDisk(): number[] {
    const { stateDirectory } = this.dependencies
    const hasFiles = ({ subtopology, partition }: TaskRef): boolean =>
      subtopology.stores.some(({ name }) => stateDirectory?.has(name, partition))
    return [...this.getTasksBySlot()].flatMap(([slot, tasks]) => (tasks.some(hasFiles) ? slot : []))
  }

  /** Keeps the stores of `slots` open and up to date, as active or standby tasks, and closes all other standbys. */
  setOpenSlots(slots: readonly number[]): void {
    const openSlots = new Set(slots)
    for (const slot of [...this.openSlots].filter((other) => !openSlots.has(other))) {
      this.closedAtMs.set(slot, monotonicNow(this.dependencies.config.clock))
      this.warmAtMs.delete(slot)
    }
    this.openSlots = openSlots
    this.dependencies.standbys.setStandbyTasks(
      this.slotMapping.getAllTasks().filter(({ partition }) => openSlots.has(partition % this.slotCount)),
    )
  }

  getStatuses(): ReplicaStatus[] {
    const { config, settings, taskManager, standbys } = this.dependencies
    const nowMs = monotonicNow(config.clock)
    const isRecent = (timesMs: Map<number, number>, slot: number, durationMs: number): boolean =>
      nowMs - (timesMs.get(slot) ?? Number.NEGATIVE_INFINITY) < durationMs
    return [...this.getTasksBySlot()].flatMap(([slot, tasks]): ReplicaStatus | [] => {
      if (!this.openSlots.has(slot)) {
        return isRecent(this.closedAtMs, slot, config.stateCleanupDelayMs) ? { slot, state: 'closed' } : []
      }
      const taskNames = tasks.map(getTaskName)
      const standbyTasks = taskNames.flatMap((name) => standbys.find(name) ?? [])
      const lags = standbyTasks.flatMap((standby) => standby.lag ?? [])
      const lag = lags.length === taskNames.length ? Math.max(...lags) : undefined
      const isRunning = taskNames.every((name) => taskManager.find(name)?.state === 'running')
      if (standbyTasks.some(({ needsFullRestore }) => needsFullRestore)) this.warmAtMs.delete(slot)
      else if (isRunning || (lag !== undefined && lag <= settings.acceptableRecoveryLag)) this.warmAtMs.set(slot, nowMs)
      return { slot, state: isRecent(this.warmAtMs, slot, WARM_HYSTERESIS_MS) ? 'warm' : 'cold', lag }
    })
  }

  /**
   * Rechecks the changelogs not yet known to have records. After a `KafkaError`, only slots without a changelog count
   * as empty.
   */
  async refreshEmptySlots(): Promise<void> {
    const { admin, catalog } = this.dependencies
    const candidates = [...this.getTasksBySlot()].filter(([slot]) => !this.nonEmptySlots.has(slot))
    const changelogs = candidates.flatMap(([slot, tasks]) =>
      tasks.flatMap((task) =>
        getReplicatedStores(task, catalog).map(({ topic }) => ({
          slot,
          topicPartition: { topic, partition: task.partition },
        })),
      ),
    )
    const partitions = changelogs.map(({ topicPartition }) => topicPartition)
    const getCandidatesExcept = (slots: readonly { slot: number }[]): number[] =>
      candidates.flatMap(([slot]) => (slots.some((other) => other.slot === slot) ? [] : slot))
    try {
      const [startOffsets, endOffsets] =
        changelogs.length === 0
          ? [[], []]
          : await Promise.all([admin.startOffsets(partitions), admin.endOffsets(partitions)])
      const nonEmptyChangelogs = changelogs.filter((_, index) => endOffsets[index]! > startOffsets[index]!)
      for (const { slot } of nonEmptyChangelogs) this.nonEmptySlots.add(slot)
      this.currentEmptySlots = getCandidatesExcept(nonEmptyChangelogs)
    } catch (error) {
      if (!(error instanceof KafkaError)) throw error
      this.currentEmptySlots = getCandidatesExcept(changelogs)
    }
  }
}
