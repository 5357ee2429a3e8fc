import type { UncaughtErrorHandler } from '#common'
import { WakeupEvent } from '#common'
import type { Admin, Fetcher, ReaderKind, Writer } from '#kafka'
import { createOffsetLookups, TopicWatcher } from '#kafka'
import type { ResolvedConfig } from '../config/streams.ts'
import { CacheBudget } from '../spi/cache-budget.ts'
import type { ManagedStore } from '../spi/store.ts'
import type { TopologyPlan } from '../topology/plan/plan-types.ts'
import { assemblePlacement, type PlacementComponents } from './assemble-placement.ts'
import { CommitSchedule } from './commit/commit-schedule.ts'
import { Committer } from './commit/committer.ts'
import { OffsetRenewer } from './commit/offset-renewer.ts'
import { PauseMonitor } from './commit/pause-monitor.ts'
import { Group } from './group/group.ts'
import type { Clients, ReaderRole } from './kafka/clients.ts'
import { CurrentMember } from './kafka/current-member.ts'
import { MetadataTopic } from './kafka/metadata-topic.ts'
import { SkipList } from './kafka/skip-list.ts'
import type { TopicCatalog } from './kafka/topic-catalog.ts'
import { FailurePolicy } from './loop/failure-policy.ts'
import { LivenessMonitor } from './loop/liveness-monitor.ts'
import { WorkLoop } from './loop/work-loop.ts'
import { Output } from './output/output.ts'
import { Transaction } from './output/transaction.ts'
import { InstanceList } from './queries/instance-list.ts'
import { InputHistory } from './restore/input-history.ts'
import { Restorer } from './restore/restorer.ts'
import { UpgradeCheck } from './restore/upgrade-check.ts'
import type { StandbyUpdateListener } from './standby/standby-listener.ts'
import type { RestoreListener } from './state/restore-progress.ts'
import type { StateDirectory } from './state/state-directory.ts'
import { GlobalStore } from './tasks/global-store.ts'
import type { RuntimeContext } from './tasks/runtime-context.ts'
import { TaskManager } from './tasks/task-manager.ts'
import { WatermarkSampler } from './tasks/watermark-sampler.ts'

/** The callbacks through which an instance calls `KafkaStreams`. */
export interface InstanceHooks {
  readonly uncaughtErrorHandler: UncaughtErrorHandler
  readonly restoreListener: RestoreListener
  readonly standbyListener: StandbyUpdateListener
  readonly isPaused: () => boolean
  /** The instance's phase may have changed. */
  readonly onChange: () => void
  /** The instance has halted, and waits for `release`. */
  readonly onFailure: (error: unknown) => void
}

/** The clients and resources that an instance opens before `assemble`. */
export interface OpenedResources {
  readonly plan: TopologyPlan
  readonly config: ResolvedConfig
  readonly clients: Clients
  readonly admin: Admin
  readonly catalog: TopicCatalog
  readonly hasMetadataTopic: boolean
  readonly writer: Writer
  readonly openWriter: () => Promise<Writer>
  /** All but `data` exist only if the topology and the config require them. */
  readonly fetchers: { readonly data: Fetcher } & Readonly<Record<ReaderRole, Fetcher | undefined>>
  readonly stateDirectory: StateDirectory | undefined
  /** Aborted when the instance begins to close. */
  readonly closing: AbortSignal
  /** Aborted when the instance stops working. */
  readonly signal: AbortSignal
}

/** The components of a started instance. */
export interface RuntimeComponents extends Partial<PlacementComponents> {
  readonly taskManager: TaskManager
  readonly loop: WorkLoop
  readonly liveness: LivenessMonitor
  readonly committer: Committer
  readonly transaction: Transaction
  readonly output: Output
  readonly inputHistory: InputHistory
  readonly upgradeCheck: UpgradeCheck
  /** Undefined without the metadata topic. */
  readonly pauseMonitor: PauseMonitor | undefined
  readonly group: Group
  readonly watcher: TopicWatcher
  readonly instances: InstanceList
  readonly globals: readonly GlobalStore[]
  readonly readerKind: ReaderKind | undefined
  readonly signal: AbortSignal
  readonly wake: () => void
}

/**
 * Constructs the components without starting them. Adds each global store to `globals` at once, so a failure leaks
 * none.
 */
export function assemble(resources: OpenedResources, hooks: InstanceHooks, globals: GlobalStore[]): RuntimeComponents {
  const { plan, config, clients, admin, catalog, openWriter, fetchers, stateDirectory, closing, signal } = resources
  const { restoreListener, isPaused, onChange, onFailure } = hooks
  const wakeup = new WakeupEvent(config.clock, signal)
  const member = new CurrentMember()
  const offsets = createOffsetLookups(config, admin, member)
  const watcher = new TopicWatcher(config, catalog, signal)
  const refreshTopics = watcher.requestRefresh
  const budget = new CacheBudget(config.cacheMaxBytes)
  const storeResources = { config, stateDirectory, budget, topicSettings: catalog.settings }
  const stateDir = stateDirectory?.path
  const liveness = new LivenessMonitor(config)
  const output = new Output(resources.writer, { config, catalog, signal, openWriter, onRetry: liveness.markBusy })
  const transaction = new Transaction({ config, output, member, signal })

  const globalStores = new Map<string, ManagedStore>()
  for (const globalPlan of plan.globalStores) {
    const fetcher = fetchers.global!
    const parts = {
      config,
      admin,
      member,
      catalog,
      offsets,
      fetcher,
      storeResources,
      globalStores,
      stateDir,
      restoreListener,
      signal,
    }
    const global = new GlobalStore(globalPlan, parts, onFailure)
    globals.push(global)
    globalStores.set(globalPlan.store.name, global.store.managed)
  }

  const placementBuilder =
    config.placement &&
    fetchers.status &&
    assemblePlacement(resources, config.placement, {
      offsets,
      member,
      storeResources,
      listener: hooks.standbyListener,
      onFailure,
    })
  const standbys = placementBuilder?.standbys
  const onBatch = (): void => standbys?.onRestoreProgress()
  const fetcher = fetchers.data
  const metadata = new MetadataTopic({
    config,
    admin,
    fetcher,
    signal,
    isAvailable: resources.hasMetadataTopic,
    openWriter: () => clients.metadataWriter(),
    openReader: () => clients.metadataReader(),
  })
  catalog.useMetadataTopic(metadata, () => clients.keySampleReader())
  const inputHistory = new InputHistory(metadata)
  const context: RuntimeContext = {
    config,
    admin,
    catalog,
    offsets,
    member,
    fetcher,
    output,
    transaction,
    restorer: new Restorer({ config, offsets, fetcher: fetchers.restore, listener: restoreListener, onBatch }),
    skipList: new SkipList({ config, admin, fetcher: fetchers.data, signal }),
    inputHistory,
    storeResources,
    globalStores,
    standbyStores: standbys,
    stateDir,
    asynchronousPlans: new Set(),
    wakeup,
    signal,
    refreshTopics,
    isPaused: () => isPaused() || pauseMonitor.isPaused,
    isPausedForSavepoint: () => pauseMonitor.isPaused,
    onChange,
  }

  const taskManager = new TaskManager(context)
  const pauseMonitor: PauseMonitor = new PauseMonitor(context, taskManager, metadata)
  const schedule = new CommitSchedule(context, taskManager)
  const committer = new Committer(context, taskManager, schedule)
  const failurePolicy = new FailurePolicy(context, hooks.uncaughtErrorHandler)
  const samplers = plan.subtopologies
    .filter(({ sources }) => sources.some(({ internal }) => internal))
    .map((subtopology) => new WatermarkSampler(plan, subtopology, context, taskManager))
  const offsetRenewer = new OffsetRenewer(context)
  const loop = new WorkLoop(context, {
    offsetRenewer,
    taskManager,
    schedule,
    committer,
    failurePolicy,
    liveness,
    samplers,
  })
  const placementComponents = placementBuilder?.complete(taskManager, onChange)
  const upgradeCheck = new UpgradeCheck({ config, plan, admin, catalog, metadata, signal: closing })
  const group = new Group({
    config,
    plan,
    admin,
    catalog,
    clients,
    member,
    taskManager,
    signal: closing,
    subscriptionController: placementComponents?.placement,
    verifyUpgrade: () => upgradeCheck.verifyAndRecord((partitions) => offsets.fetchCommitted(partitions, closing)),
    refreshTopics,
    onChange,
    onFailure,
  })
  const instances = new InstanceList({
    config,
    plan,
    admin,
    catalog,
    statusTopic: placementComponents?.statusTopic,
    getLastStableMembers: () => group.members,
    signal,
  })
  return {
    ...placementComponents,
    liveness,
    taskManager,
    loop,
    committer,
    transaction,
    output,
    inputHistory,
    upgradeCheck,
    pauseMonitor: resources.hasMetadataTopic ? pauseMonitor : undefined,
    group,
    watcher,
    instances,
    globals,
    readerKind: fetcher.readerKind,
    signal,
    wake: wakeup.wake,
  }
}
